"""What a stimulus may do to a gene, and the coordinates in which that is fitted.

Cells rest in the steady state until a delay has passed. Then some rates change by a fold each, and
in a pulse they change again at a second time. Every fold is relative to the resting rate.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.errors import InputError
from txkin.models.bursts.charts import LIMIT, Values
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import BURST_FREQUENCY, BURST_SIZE, Kind, Quantity

#: Each protocol, and the number of times that its rates change.
PROTOCOLS = {"step": 1, "pulse": 2, "block": 1}
#: Time is counted so that the last sample is at this time. Well-planned samples span a few
#: lifetimes, which puts the decay rate near 1, where searches and priors are centred.
SPAN = 3.0

DECAY = Quantity("decay", r"$\gamma$", "mRNA decay")
HALF_LIFE = Quantity("half_life", "Half-life", "half-life", "time")
_TIMES = (
    Quantity("delay", "Delay", "delay", "time"),
    Quantity("second_time", "Second time", "time of the second change", "time"),
)
_FOLDS = (("fold", "fold"), ("second_fold", "second fold"))
_LOG_FOLDS = np.linspace(-8, 8, 129)

#: The rates that change.
Mechanism = tuple[str, ...]


class Hypothesis(NamedTuple):
    """A mechanism, and for each change the earliest and the latest time at which it may come."""

    mechanism: Mechanism
    windows: tuple[tuple[float, float], ...]


class Stimulus:
    """A model under a protocol.

    The coordinates x are those of the model's chart at rest, then ln(decay), then for each change
    the log odds of its place in its window, and then for each change the log of each fold.

    Args:
        rates: The rates that may change.
        slots: The most that change in one mechanism. One with fewer leaves coordinates idle.
    """

    def __init__(self, model: Model, protocol: str, rates: Sequence[str], slots: int) -> None:
        self.model, self.protocol, self.rates, self.slots = model, protocol, tuple(rates), slots
        self.changes, self.chart = PROTOCOLS[protocol], model.chart()
        self.decay_axis = first = len(model.parameters)
        self.time_axes = slice(first + 1, first + 1 + self.changes)
        self.fold_axes = slice(self.time_axes.stop, self.time_axes.stop + self.changes * slots)
        self.size = self.fold_axes.stop
        has_bursts = protocol != "block" and model.derived
        self._bursts = (BURST_SIZE.name, BURST_FREQUENCY.name) if has_bursts else ()

        #: What is reported, in the order of the columns of `scaled`.
        self.quantities = dict(model.quantities)
        added = [DECAY, *_TIMES[: self.changes]]
        kind: Kind = "share" if protocol == "block" else "factor"
        for ending, words in _FOLDS[: self.changes]:
            for q in (model.quantities[name] for name in (*self.rates, *self._bursts)):
                own = f"{q.symbol}, {words}", f"{q.words}, {words}"
                added.append(Quantity(f"{q.name}_{ending}", *own, kind))
        if taken := {HALF_LIFE.name, "size_power", "rate_per_copy", *(q.name for q in added)} & set(
            model.quantities
        ):
            raise InputError(
                f"The name {taken.pop()!r} is reserved. Give that parameter another name."
            )
        self.quantities |= {q.name: q for q in added}
        self.time_columns = [i for i, q in enumerate(self.quantities.values()) if q.kind == "time"]

    def parameters(self, mechanism: Mechanism) -> int:
        """Returns the number of free parameters. If nothing changes, no rate has a unit of time."""
        return self.decay_axis + bool(mechanism) * (1 + self.changes * (1 + len(mechanism)))

    def places(self, names: Sequence[str]) -> list[int]:
        """Returns the places of some quantities."""
        return [list(self.quantities).index(name) for name in names]

    def varies(self, mechanism: Mechanism) -> list[int]:
        """Returns the places of the quantities that a mechanism leaves free."""
        # One that is the same at two arbitrary points is the same everywhere.
        x = np.random.default_rng(0).uniform(-1, 1, (2, self.size))
        own = self.arrays([Hypothesis(mechanism, ((0.0, SPAN),) * self.changes)] * 2)
        change = np.ptp(self.scaled(x, *own, self.history(x, *own)), axis=0)
        return np.flatnonzero(change > 1e-9).tolist()

    def arrays(self, hypotheses: Sequence[Hypothesis]) -> tuple[np.ndarray, np.ndarray]:
        """Returns which rate each slot changes (hypothesis, slot, rate), and the windows."""
        changed = np.zeros((len(hypotheses), self.slots, len(self.rates)))
        for row, hypothesis in zip(changed, hypotheses, strict=True):
            for slot, name in enumerate(hypothesis.mechanism):
                row[slot, self.rates.index(name)] = 1
        return changed, np.array([hypothesis.windows for hypothesis in hypotheses])

    def times(self, x: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Returns the time of each change, by change and row. None comes before the last one."""
        times = np.zeros((self.changes + 1, len(x)))
        for k, place in enumerate(special.expit(x[:, self.time_axes].T)):
            low = np.maximum(windows[:, k, 0], times[k])
            times[k + 1] = low + (windows[:, k, 1] - low) * place
        return times[1:]

    def placed(
        self, x: np.ndarray, times: np.ndarray, windows: np.ndarray, gap: float
    ) -> np.ndarray:
        """Returns one x with its changes as near to these times as other windows allow.

        Each stays the share `gap` of its window from either end.
        """
        x, low = x.copy(), 0.0
        for k, (time, (begin, end)) in enumerate(zip(times, windows, strict=True)):
            low = max(begin, low)
            place = np.clip((time - low) / (end - low), gap, 1 - gap)
            x[self.time_axes.start + k], low = special.logit(place), low + (end - low) * place
        return x

    def history(self, x: np.ndarray, changed: np.ndarray, windows: np.ndarray) -> History:
        """Returns the rates over time for each row of x, `changed` and `windows`."""
        x = x.clip(-LIMIT, LIMIT)
        decay = np.exp(x[:, self.decay_axis])
        rest = self.model.scaled(self.chart.values(x[:, : self.decay_axis]), decay, decay)
        phases = [rest | {"decay": decay}]
        for logs in self._log_folds(x, changed):
            if self.protocol == "block":
                left = np.where(changed.any(axis=(1, 2)), special.expit(logs[0]), 1)
                phases.append(self.model.scaled(phases[0], left, 1.0))
            else:
                folds = zip(self.rates, np.exp(logs), strict=True)
                phases.append(phases[0] | {name: rest[name] * fold for name, fold in folds})
        return History(phases, np.vstack([0 * decay, self.times(x, windows)]))

    def scaled(
        self, x: np.ndarray, changed: np.ndarray, windows: np.ndarray, history: History
    ) -> np.ndarray:
        """Returns a row of the quantities, on their scales without ends, for each row of x."""
        bursts = [self.model.bursts(values) for values in history.phases]
        rest = history.phases[0] | bursts[0]
        columns = [q.scale(rest[q.name]) for q in (*self.model.quantities.values(), DECAY)]
        columns.append(x[:, self.time_axes.start])
        if self.changes > 1:
            # The same as its coordinate, unless the first change shares its window.
            shared = windows[:, 1, 0] < windows[:, 0, 1]
            first, second = x[:, self.time_axes].T
            rest_of = special.log_expit(-first) + special.log_expit(-second)
            columns.append(np.where(shared, np.log(-np.expm1(rest_of)) - rest_of, second))
        for logs, after in zip(self._log_folds(x, changed), bursts[1:], strict=True):
            columns += [*logs, *(np.log(after[name] / rest[name]) for name in self._bursts)]
        # A fold that differs from 1 only by rounding is 1.
        table = np.array(columns).T.clip(-100, 100)
        return np.where(np.abs(table) < 1e-13, 0, table)

    def _log_folds(self, x: np.ndarray, changed: np.ndarray) -> np.ndarray:
        """By change, rate and row."""
        slots = x[:, self.fold_axes].reshape(len(x), self.changes, self.slots)
        return (slots @ changed).transpose(1, 2, 0)


def mechanisms(model: Model, protocol: str, changes: Sequence[str] | None) -> list[Mechanism]:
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
            f"The rates that may change are {', '.join(rates)}; not {', '.join(map(str, changes))}."
        )
    return [tuple(name for name in rates if name in changes)]


def log_folds(model: Model, values: Values, mechanism: Mechanism, ratios: np.ndarray) -> np.ndarray:
    """Returns log folds that multiply the steady mean by about these ratios: by set, ratio, rate.

    The mechanism's rates all change by one fold, or by its inverse if that is what raises the mean.
    """
    rest = model.moments(values)[0]
    signs = {k: np.sign(model.moments(values | {k: 2 * values[k]})[0] - rest) for k in mechanism}
    many = {k: v.repeat(len(_LOG_FOLDS)) for k, v in values.items()}
    many |= {k: many[k] * np.exp(np.outer(signs[k], _LOG_FOLDS)).ravel() for k in mechanism}
    reached = np.log(model.moments(many)[0].reshape(len(rest), 1, -1) / rest[:, None, None])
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
