"""`txkin.Transient`: the counts of a gene whose rates change at known times."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from txkin.errors import InputError
from txkin.models.bursts import catalogue
from txkin.models.bursts.charts import Values
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.solvers.scaled import HIGHEST_RATE
from txkin.solvers.transient import DEEPEST, Wanted
from txkin.telegraph import check_copies, numbers

#: The most counts that are followed, and the most updates of them: about ten seconds' work.
MAX_LEVELS, MAX_WORK = 200_000, 1e9
# Probabilities below e to this power add nothing to a mean or a variance, nor to a sample.
_NEGLIGIBLE = -30.0


class Transient:
    """A gene's distribution of counts over time, when its rates change in steps.

    Args:
        rates: The model's parameters and the mRNA's `decay`, all rates in one unit of time. For the
            bursty limit, give `k_off=1e20` and `r` of 1e20 times the burst size.
        changes: For each time at which some rates change, their new values.
        model: A model's name, or a `Scheme`.
        start: The cells at time 0. They are ``"steady"``, in the steady state of `rates`; or
            ``"empty"``, with the promoter in that state but no mRNA, as for newly labelled RNA. An
            array gives the probability of each count (rows) and state (columns): off and then on,
            or a scheme's `states`.
        copies: The independent copies of the gene in each cell.

    Example:
        >>> rest = {"k_on": 0.04, "k_off": 1.3, "r": 16, "decay": 0.026}
        >>> induced = Transient(rest, {16: {"k_on": 0.1, "k_off": 0.6}})
        >>> round(float(induced.pmf(60, t=60)), 6)
        0.010021
    """

    def __init__(
        self,
        rates: Mapping[str, float],
        changes: Mapping[float, Mapping[str, float]] | None = None,
        *,
        model: str | Model = "two-state",
        start: str | ArrayLike = "steady",
        copies: int = 1,
    ) -> None:
        self.model = model if isinstance(model, Model) else catalogue.model(model)
        self.model.check_follows_time()
        self.copies = check_copies(copies)
        steps = {} if changes is None else changes
        if not all(isinstance(x, Mapping) for x in (rates, steps)) or not all(
            isinstance(new, Mapping) for new in steps.values()
        ):
            raise InputError(
                "The rates and the changes must each be a mapping. For r = 0 from time 10, the "
                'changes are {10: {"r": 0}}.'
            )
        begins, now, phases = _times([0, *steps]), dict(rates), []
        for new in ({}, *(steps[time] for time in sorted(steps))):
            if fixed := [
                p.name for p in self.model.parameters if p.kind != "rate" and p.name in new
            ]:
                raise InputError(f"Only rates can change over time, and {fixed[0]} is not one.")
            now |= new
            phases.append(self._phase(now))
        self._history = History(phases, np.sort(begins)[:, None], self._start(start))

    def logpmf(self, m: ArrayLike, t: ArrayLike) -> Any:
        """Returns ln P(m) at time t, which broadcast together.

        It is -inf where m is not a count, and where it would be below -900.
        """
        try:
            m, t = np.broadcast_arrays(numbers("m", m), _times(t))
        except ValueError:
            raise InputError("The shapes of m and t do not broadcast together.") from None
        whole = (m >= 0) & (m < np.inf) & (m == np.floor(m))
        out = np.where(np.isnan(m), np.nan, -np.inf)
        if whole.any():
            pairs, where = np.unique(t[whole] + 1j * m[whole], return_inverse=True)
            out[whole] = self._solved(pairs.real, pairs.imag, DEEPEST)[where]
        return np.where(out <= DEEPEST, -np.inf, out)[()]

    def pmf(self, m: ArrayLike, t: ArrayLike) -> Any:
        """Returns the probability of exactly m mRNAs at time t."""
        return np.exp(self.logpmf(m, t))

    def mean(self, t: ArrayLike) -> Any:
        """Returns the mean count at time t."""
        table, where = self._whole(t)
        return (table @ np.arange(table.shape[1]))[where][()]

    def var(self, t: ArrayLike) -> Any:
        """Returns the variance of the count at time t."""
        table, where = self._whole(t)
        m = np.arange(table.shape[1])
        return np.vecdot(table, (m - (table @ m)[:, None]) ** 2)[where][()]

    def rvs(self, t: ArrayLike, random_state: int | np.random.Generator | None = None) -> Any:
        """Returns the count of a fresh cell for each entry of t."""
        table, where = self._whole(t)
        drawn = np.random.default_rng(random_state).random(where.shape)
        counts = np.empty(where.shape, np.int64)
        for j, below in enumerate(table.cumsum(axis=1)):
            counts[where == j] = below.searchsorted(drawn[where == j] * below[-1])
        return counts[()]

    def _whole(self, t: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The whole distribution at each distinct time, and the row of each entry of t."""
        times, where = np.unique(t := _times(t), return_inverse=True)
        top = 64
        while len(times):
            m = np.arange(top)
            logs = self._solved(times.repeat(top), np.tile(m, len(times)), _NEGLIGIBLE)
            table = np.where(logs > _NEGLIGIBLE, np.exp(logs), 0).reshape(-1, top)
            if table.sum(axis=1).min() > 1 - 1e-6 and table[:, -1].max() < 1e-12:
                return table, where.reshape(t.shape)
            top *= 2
        return np.empty((0, top)), where.reshape(t.shape)

    def _solved(self, t: np.ndarray, m: np.ndarray, deepest: float) -> np.ndarray:
        """ln P for pairs that are sorted by time and then by count."""
        if m.max() + 2 > MAX_LEVELS:
            raise InputError(f"Over time, counts are limited to {MAX_LEVELS:,}.")
        times, first = np.unique(t, return_index=True)
        rows = np.append(first, len(t)), m.astype(np.int64)
        wanted = Wanted(times, *rows, self.copies, deepest, MAX_LEVELS, MAX_WORK)
        logs = self.model.log_course(wanted, self._history)[0]
        if math.isnan(logs[0]):
            raise InputError(
                f"At these rates the distribution passes the limit of {MAX_LEVELS:,} mRNAs, or is "
                "too narrow to compute accurately at such high counts."
            )
        return logs

    def _phase(self, rates: dict[str, Any]) -> Values:
        decay = numbers("decay", rates.get("decay", np.nan))
        if decay.shape or not 0 < decay < HIGHEST_RATE:
            raise InputError("The rates must include the mRNA's decay, a positive number.")
        values, shape = self.model.checked({k: v for k, v in rates.items() if k != "decay"})
        if shape:
            raise InputError("Each rate must be one number, not an array.")
        return values | {"decay": decay.reshape(1)}

    def _start(self, start: Any) -> Any:
        if isinstance(start, str) and start in ("steady", "empty"):
            return start
        states = len(getattr(self.model, "states", ("off", "on")))
        given = np.empty(0) if isinstance(start, str) else numbers("start", start)
        if not (
            given.shape[1:] == (states,)
            and len(given) < MAX_LEVELS
            and (given >= 0).all()
            and abs(given.sum() - 1) < 1e-6
        ):
            raise InputError(
                "The start must be 'steady', 'empty', or probabilities that sum to 1, with a row "
                f"for each count and {states} columns, one for each state."
            )
        return given


def _times(t: Any) -> np.ndarray:
    times = numbers("t", t)
    if not ((times >= 0) & (times < HIGHEST_RATE)).all():
        raise InputError("Times count from 0, and must be finite.")
    return times
