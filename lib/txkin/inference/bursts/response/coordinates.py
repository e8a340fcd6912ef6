"""The coordinates in which a stimulus is fitted, and the rates and quantities that they give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.errors import InputError
from txkin.inference.bursts.response.arms import Arms
from txkin.models.bursts import stimulus
from txkin.models.bursts.charts import LIMIT, Values
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import BURST_FREQUENCY, BURST_SIZE, Kind, Quantity
from txkin.models.bursts.stimulus import DECAY, HALF_LIFE, SPAN, Mechanism, Shape

Windows = tuple[tuple[float, float], ...]

#: A quantity that a shape holds at zero has this on its scale.
NOTHING = -100.0
_TIMES = (
    Quantity("delay", "Delay", "delay", "time"),
    Quantity("second_time", "Second time", "time of the second change", "time"),
)
_LENGTHS = (
    Quantity("rise_time", "Rise time", "time that the change takes", "duration"),
    Quantity("fall_time", "Fall time", "time that the second change takes", "duration"),
)
_FOLDS = (("fold", "fold"), ("second_fold", "second fold"))
# More frequent bursts and slower decay can give the same counts. These are the same in both.
_PER_LIFETIME = {
    Quantity("k_on_or_decay", r"$k_\mathrm{on}/\gamma$", "k_on over decay"): "k_on",
    Quantity(
        "bursts_per_lifetime", "Bursts per lifetime", "bursts per lifetime"
    ): "burst_frequency",
}


class Hypothesis(NamedTuple):
    """A mechanism, and for each change the earliest and the latest time at which it may begin."""

    mechanism: Mechanism
    windows: Windows


class Design(NamedTuple):
    """What may happen to any model in an experiment."""

    shape: Shape
    #: The rates that may change, and the most that change in one mechanism.
    rates: tuple[str, ...]
    slots: int
    arms: Arms
    #: The rate of decay at rest, if it is known.
    decay: float | None = None


class Stimulus:
    """A model under a design.

    One arm's coordinates are those of the model's chart at rest, then ln(decay) at rest, then for
    each change the log odds of its place in its window, then if they are gradual how long each
    takes (as the log odds of its share of the time until the next, or for the last as a log), and
    then for each change the log of each fold. The arms may add more. A mechanism with fewer rates
    than slots leaves some idle.
    """

    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design, self.chart = model, design, model.chart()
        self.shape, self.rates, self.slots, self.arms, _ = design
        self.changes = changes = self.shape.changes
        self.decay_axis = len(model.parameters)
        stops = self.decay_axis + 1 + np.cumsum([0, changes, changes * self.shape.gradual])
        self.time_axes, self.length_axes = slice(*stops[:2].tolist()), slice(*stops[1:].tolist())
        self.fold_axes = slice(int(stops[2]), int(stops[2]) + changes * self.slots)
        self.change_axes = slice(self.time_axes.start, self.fold_axes.stop)
        each = self.fold_axes.stop - self.time_axes.start
        self.size = self.fold_axes.stop + self.arms.added(each)
        #: Where the folds begin, for the lead and each other arm that has its own.
        self.fold_blocks = [
            self.fold_axes.start + each * i for i in range(len(self.arms.others) + 1)
        ]
        #: Whether the likelihood has kinks at the samples, so that each window is searched apart.
        self.windowed = self.shape.abrupt and self.arms.count == 1

        is_block = self.shape.protocol == "block"
        self._bursts = (
            (BURST_SIZE.name, BURST_FREQUENCY.name) if model.derived and not is_block else ()
        )
        known = dict(model.quantities) | {q.name: q for q in (DECAY, *_PER_LIFETIME)}
        self._folded = [*self.rates, *self._bursts]
        self._per_life = [q for q, k in _PER_LIFETIME.items() if {k, "decay"} <= set(self._folded)]
        self._lengths = _LENGTHS[: changes * (self.shape.protocol not in ("block", "signal"))]
        kind: Kind = "share" if is_block else "factor"
        own = [*_TIMES[:changes], *self._lengths] + [
            Quantity(f"{q.name}_{ending}", f"{q.symbol}, {words}", f"{q.words}, {words}", kind)
            for ending, words in _FOLDS[:changes]
            for q in map(
                known.__getitem__,
                self._folded + [q.name for q in self._per_life if ending == "fold"],
            )
        ]
        added = [DECAY, *own, *self.arms.quantities]
        reserved = {HALF_LIFE.name, "size_power", "rate_per_copy", *(q.name for q in added)}
        if taken := reserved & set(model.quantities):
            raise InputError(f"The name {taken.pop()!r} is reserved. Give that parameter another.")
        #: What is reported, in the order of the columns of `scaled`. Another arm's has its number.
        self.quantities = dict(model.quantities) | {q.name: q for q in added}
        self.quantities |= {f"{q.name}@{arm}": q for arm in self.arms.others for q in own}
        self.time_columns = self.places([q.name for q in _TIMES[:changes]])

    @property
    def whole(self) -> Windows:
        """The windows that let each change come at any time."""
        return ((0.0, SPAN),) * self.changes

    def but(self, **changes: object) -> "Stimulus":
        """Returns the same model under a design that differs in some of its fields."""
        return Stimulus(self.model, self.design._replace(**changes))  # type: ignore[arg-type]

    def parameters(self, mechanism: Mechanism) -> int:
        """Returns the number of free parameters. If nothing changes, no rate has a unit of time."""
        each = self.changes * (1 + self.shape.gradual + len(mechanism)) * (not self.shape.ideal)
        changing = (self.design.decay is None) + each + self.arms.added(each)
        return self.decay_axis + bool(mechanism) * changing

    def places(self, names: Sequence[str]) -> list[int]:
        """Returns the places of some quantities."""
        return [list(self.quantities).index(name) for name in names]

    def varies(self, mechanism: Mechanism) -> dict[int, tuple[int, float, float]]:
        """Returns the places of the quantities that a mechanism leaves free.

        Each has the first place that it equals, but for a sign and an offset, and then those two.
        """
        # What holds at three arbitrary points holds everywhere.
        x = np.random.default_rng(0).uniform(-1, 1, (3, self.size))
        table = self.scaled(x, *self.arrays([Hypothesis(mechanism, self.whole)] * 3)).T
        free = np.flatnonzero(np.ptp(table, axis=1) > 1e-9).tolist()
        return {
            i: next(
                (j, sign, (table[i] - sign * table[j])[0])
                for j in free
                for sign in (1.0, -1.0)
                if np.ptp(table[i] - sign * table[j]) < 1e-9
            )
            for i in free
        }

    def arrays(self, hypotheses: Sequence[Hypothesis]) -> tuple[np.ndarray, np.ndarray]:
        """Returns which rate each slot changes (hypothesis, slot, rate), and the windows."""
        changed = np.zeros((len(hypotheses), self.slots, len(self.rates)))
        for row, hypothesis in zip(changed, hypotheses, strict=True):
            for slot, name in enumerate(hypothesis.mechanism):
                row[slot, self.rates.index(name)] = 1
        return changed, np.array([hypothesis.windows for hypothesis in hypotheses])

    def own(self, x: np.ndarray) -> list[np.ndarray]:
        """Returns each arm's own coordinates."""
        return self.arms.own(x.clip(-LIMIT, LIMIT), self.change_axes, self.fold_axes)

    def times(self, x: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Returns when each change begins, by change and row. None comes before the last one."""
        times = np.zeros((self.changes + 1, len(x)))
        for k, place in enumerate(special.expit(x[:, self.time_axes].T) * (not self.shape.ideal)):
            low = np.maximum(windows[:, k, 0], times[k])
            times[k + 1] = low + (windows[:, k, 1] - low) * place
        return times[1:]

    def lengths(self, x: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Returns how long each change takes. Only the last may outlast the course."""
        if not self.shape.gradual:
            return np.zeros(times.shape)
        logs = x[:, self.length_axes].T
        return np.vstack([np.diff(times, axis=0) * special.expit(logs[:-1]), np.exp(logs[-1])])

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

    def plateaus(self, x: np.ndarray, changed: np.ndarray) -> list[Values]:
        """Returns one arm's rates at rest, and once each change is complete."""
        known = self.design.decay
        decay = np.exp(x[:, self.decay_axis]) if known is None else np.full(len(x), known)
        rest = self.model.scaled(self.chart.values(x[:, : self.decay_axis]), decay, decay)
        found = [rest := rest | {"decay": decay}]
        for logs in self._log_folds(x, changed):
            if self.shape.protocol == "block":
                left = np.where(changed.any(axis=(1, 2)), special.expit(logs[0].clip(min=-30)), 1)
                found.append(self.model.scaled(rest, left, 1.0))
            else:
                folds = zip(self.rates, np.exp(logs), strict=True)
                found.append(rest | {name: rest[name] * fold for name, fold in folds})
        return found

    def history(
        self, x: np.ndarray, changed: np.ndarray, windows: np.ndarray, samples: np.ndarray
    ) -> History:
        """Returns one arm's rates over time, which are most accurate at the times of `samples`."""
        times = self.times(x, windows)
        changing = [name for i, name in enumerate(self.rates) if changed[..., i].any()]
        plateaus = self.plateaus(x, changed)
        return stimulus.history(
            self.shape, plateaus, changing, times, self.lengths(x, times), samples
        )

    def scaled(self, x: np.ndarray, changed: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Returns a row of the quantities, on their scales without ends, for each row of x."""
        x = x.clip(-LIMIT, LIMIT)
        plateaus = self.plateaus(x, changed)
        rest = plateaus[0] | self.model.bursts(plateaus[0])
        columns = [q.scale(rest[q.name]) for q in self.model.quantities.values()]
        columns.append(np.log(plateaus[-1]["decay"]))
        columns += self._of_changes(x, changed, windows, plateaus) + self.arms.scaled(x)
        for own in map(self.own(x).__getitem__, self.arms.others) if self.arms.others else ():
            columns += self._of_changes(own, changed, windows, self.plateaus(own, changed))
        # A fold that differs from 1 only by rounding is 1.
        table = np.array(columns).T.clip(NOTHING, -NOTHING)
        return np.where(np.abs(table) < 1e-13, 0, table)

    def _of_changes(
        self, x: np.ndarray, changed: np.ndarray, windows: np.ndarray, plateaus: list[Values]
    ) -> list[np.ndarray]:
        columns = [np.full(len(x), NOTHING) if self.shape.ideal else x[:, self.time_axes.start]]
        if self.changes > 1:
            # The same as its coordinate, unless the first change shares its window.
            shared = windows[:, 1, 0] < windows[:, 0, 1]
            first, second = x[:, self.time_axes].T
            rest_of = special.log_expit(-first) + special.log_expit(-second)
            columns.append(np.where(shared, np.log(-np.expm1(rest_of)) - rest_of, second))
        lengths = self.lengths(x, self.times(x, windows))[: len(self._lengths)]
        columns += [*np.log(lengths.clip(min=1e-300))]
        bursts = [self.model.bursts(values) for values in plateaus] if self._bursts else plateaus
        for k, (logs, after) in enumerate(
            zip(self._log_folds(x, changed), bursts[1:], strict=True)
        ):
            own = [*logs, *(np.log(after[name] / bursts[0][name]) for name in self._bursts)]
            by_name = dict(zip(self._folded, own, strict=True))
            columns += own
            columns += [
                by_name[_PER_LIFETIME[q]] - by_name["decay"] for q in self._per_life if not k
            ]
        return columns

    def _log_folds(self, x: np.ndarray, changed: np.ndarray) -> np.ndarray:
        """By change, rate and row."""
        slots = x[:, self.fold_axes].reshape(len(x), self.changes, self.slots)
        slots = np.full(slots.shape, NOTHING) if self.shape.ideal else slots
        return (slots @ changed).transpose(1, 2, 0)
