"""What a stimulus may do to a gene.

Cells rest in the steady state until a delay has passed. Then some rates change by a fold each: at
once, at a steady pace, or in step with a measured signal. In a pulse they change again at a second
time. Every fold is relative to the resting rate.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from txkin.errors import InputError
from txkin.models.bursts.charts import Values
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import Quantity
from txkin.models.bursts.stairs import stairs

#: What a user may ask for. "auto" lets the counts choose among the next three.
PROTOCOLS = ("auto", "step", "gradual", "pulse", "block")
#: Time is counted so that the last sample is at this time. Well-planned samples span a few
#: lifetimes, which puts the decay rate near 1, where searches and priors are centred.
SPAN = 3.0

DECAY = Quantity("decay", r"$\gamma$", "mRNA decay")
HALF_LIFE = Quantity("half_life", "Half-life", "half-life", "duration")
_LOG_FOLDS = np.linspace(-8, 8, 129)
# A signal's course is cut into so many stretches, over each of which it moves equally far.
_SIGNAL_STRETCHES = 8

#: The rates that change.
Mechanism = tuple[str, ...]


class Signal(NamedTuple):
    """A measured signal, which is 0 at rest and 1 where it is furthest from that."""

    level: Callable[[np.ndarray], np.ndarray]
    #: The times between which it is followed. It is constant before them and after.
    edges: np.ndarray

    @classmethod
    def through(cls, times: np.ndarray, levels: np.ndarray) -> "Signal":
        """Returns the smooth signal through some measurements, in rising order of time."""
        from scipy.interpolate import PchipInterpolator

        rest = levels[times <= max(times[0], 0)].mean()
        times, levels = np.append(0, times[times > 0]), np.append(0, levels[times > 0] - rest)
        curve = PchipInterpolator(times, levels / levels[np.abs(levels).argmax()])
        fine = np.interp(np.linspace(0, 1, 8 * len(times)), np.linspace(0, 1, len(times)), times)
        # The faint slope keeps the distance rising where the signal is flat.
        distance = np.append(0, np.abs(np.diff(curve(fine))).cumsum()) + 1e-6 * fine
        edges = np.interp(np.linspace(0, distance[-1], _SIGNAL_STRETCHES + 1), distance, fine)
        return cls(partial(_held, curve, times[-1]), edges)


def _held(curve: Callable[[np.ndarray], np.ndarray], last: float, time: np.ndarray) -> np.ndarray:
    return curve(time.clip(0, last))


class Shape(NamedTuple):
    """How the rates move from one level to the next."""

    #: "step", "gradual", "pulse", "block" or "signal".
    protocol: str
    #: Whether each change takes a time that is fitted.
    gradual: bool = False
    signal: Signal | None = None
    #: Whether a block is taken to be immediate and complete.
    ideal: bool = False

    @property
    def changes(self) -> int:
        """The number of times that the rates change."""
        return 2 if self.protocol == "pulse" else 1

    @property
    def abrupt(self) -> bool:
        """Whether each change is made at once."""
        return not (self.gradual or self.signal)


def history(
    shape: Shape,
    plateaus: Sequence[Values],
    changing: Sequence[str],
    times: np.ndarray,
    lengths: np.ndarray,
    samples: np.ndarray,
) -> History:
    """Returns the rates over time, as constant phases.

    Args:
        plateaus: The rates at rest, and once each change is complete.
        changing: The rates that differ between those.
        times, lengths: When each change begins and how long it takes, by change and set.
        samples: The rising times at which counts are wanted.
    """
    phases, begins = [plateaus[0]], [0 * times[0]]
    for before, after, begin, length in zip(plateaus, plateaus[1:], times, lengths, strict=False):
        if shape.abrupt or not changing:
            phases.append(after)
            begins.append(begin)
            continue
        own = begin + (shape.signal.edges[:, None] if shape.signal else np.outer([0, 1], length))
        edges = np.sort(np.vstack([own, samples[:, None].clip(own[0], own[-1])]), axis=0)
        decay = np.sqrt(before["decay"] * after["decay"])
        steps = stairs(edges.clip(max=max(samples[-1], 0)), decay)
        logs = {k: np.log(after[k] / before[k]) for k in changing}
        # Rates that come only after the last sample would make the solver keep room for them.
        moments = steps.nodes - begin, np.minimum(own[-1], samples[-1]) - begin
        if shape.signal:
            done, last = map(shape.signal.level, moments)
        else:
            done, last = (_paced(t / np.maximum(length, 1e-300), [*logs.values()]) for t in moments)
        rates = {k: before[k] * steps.levels(np.exp(logs[k] * done)) for k in changing}
        after = before | {k: before[k] * np.exp(logs[k] * last) for k in changing}
        phases += [before | {k: rates[k][i] for k in rates} for i in range(len(steps.begins))]
        phases.append(after)
        begins += [*steps.begins, own[-1]]
    return History(phases, np.maximum.accumulate(begins, axis=0))


def _paced(share: np.ndarray, logs: Sequence[np.ndarray]) -> np.ndarray:
    """The power to which each fold is raised, once a share of a gradual change's time has passed.

    The rate that changes most then moves in a straight line, and any other keeps in step with it.
    If each moved in its own line, one that rose and one that fell would make a pulse between them.
    """
    most = np.power(logs, 3).sum(axis=0) / (np.square(logs).sum(axis=0) + 1e-300)
    most, share = np.where(np.abs(most) < 1e-12, 1e-12, most), share.clip(0, 1)
    return np.where(share < 1, np.log1p(np.expm1(most) * share) / most, 1)


def mechanisms(
    model: Model, protocol: str, changes: Sequence[str] | None, also: Sequence[str] = ()
) -> list[Mechanism]:
    """Returns the mechanisms to compare: the one that is asked for, or all of one or two rates."""
    rates = [p.name for p in model.parameters if p.kind == "rate"]
    if protocol == "block":
        if changes is not None and list(changes) != ["r"]:
            raise InputError(
                "A block changes only transcription, so it takes no list of changes. Leave out "
                "--changes."
            )
        return [(next(p.name for p in model.parameters if p.transcribes),)]
    if changes is None:
        return [group for size in (1, 2) for group in itertools.combinations(rates, size)]
    if not changes or any(name not in rates for name in changes):
        raise InputError(
            f"The rates that may change are {', '.join([*rates, *also])}; not "
            f"{', '.join(map(str, changes))}."
        )
    return [tuple(name for name in rates if name in changes)]


def with_decay(model: Model, changes: Sequence[str] | None, known: bool) -> list[Mechanism]:
    """Returns the mechanisms of a response, in which the mRNA's decay may change too.

    Slower decay can give the same counts as a higher k_on. So the two change together only if the
    decay at rest is `known`.
    """
    if changes is None:
        singles, pairs = (
            [m for m in mechanisms(model, "step", None) if len(m) == n] for n in (1, 2)
        )
        partners = [m for m in singles if known or (m != ("k_on",) and ("k_on",) in singles)]
        return [*singles, ("decay",), *pairs, *((*m, "decay") for m in partners)]
    rates = [name for name in changes if name != "decay"]
    if len(rates) == len(changes):
        return mechanisms(model, "step", changes, ["decay"])
    if "k_on" in rates and not known:
        raise InputError(
            "A change in k_on and one in decay give the same counts, unless the half-life at rest "
            "is known. Give it with --half-life, or let only one of the two change."
        )
    return [(*(mechanisms(model, "step", rates, ["decay"])[0] if rates else ()), "decay")]


def steady_mean(model: Model, values: Values) -> np.ndarray:
    """Returns the mean count that some rates lead to. With no `decay`, they are per lifetime."""
    lifetime = 1 / values.get("decay", 1.0)
    return model.moments(model.scaled(values, lifetime, lifetime))[0]


def log_folds(model: Model, values: Values, mechanism: Mechanism, ratios: np.ndarray) -> np.ndarray:
    """Returns log folds that multiply the steady mean by about these ratios: by set, ratio, rate.

    The mechanism's rates all change by one fold, or by its inverse if that is what raises the mean.
    """
    rest = steady_mean(model, values)
    values = values | {"decay": np.ones(len(rest))}
    signs = {k: np.sign(steady_mean(model, values | {k: 2 * values[k]}) - rest) for k in mechanism}
    many = {k: v.repeat(len(_LOG_FOLDS)) for k, v in values.items()}
    many |= {k: many[k] * np.exp(np.outer(signs[k], _LOG_FOLDS)).ravel() for k in mechanism}
    reached = np.log(steady_mean(model, many).reshape(len(rest), 1, -1) / rest[:, None, None])
    # A rate that cannot reach the ratio is not sent to its limit in the attempt.
    cost = (reached - np.log(ratios)[..., None]) ** 2 + 0.002 * _LOG_FOLDS**2
    directions = np.reshape(list(signs.values()), (len(signs), len(rest))).T
    return _LOG_FOLDS[cost.argmin(axis=-1)][..., None] * directions[:, None]


def with_simpler(asked: Sequence[Mechanism]) -> list[Mechanism]:
    """Returns some mechanisms and all that they contain, down to no change, once each."""
    parts = (itertools.combinations(whole, n) for whole in asked for n in range(len(whole) + 1))
    return list(dict.fromkeys(itertools.chain(*parts)))


def mechanism_name(mechanism: Mechanism) -> str:
    """Returns what results call a mechanism, such as "k_on+r"."""
    return "+".join(mechanism) or "none"
