"""Cells sampled at several times, arranged so that a few solutions over time serve them all.

A cell's *level* multiplies its rates of transcription: its size to a power, times its replicate's
factor. Each level needs a solution of its own. So where there are many, or where counts are high,
cells are thinned to a few common levels, as in `thinning`.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from txkin.inference.bursts.data import levels
from txkin.inference.bursts.data.experiment import Experiment
from txkin.inference.bursts.data.sample import effects
from txkin.inference.bursts.data.thinning import classes, spread
from txkin.models.bursts.copies import is_synchronised
from txkin.models.bursts.stimulus import SPAN
from txkin.observations.cells import Cells

# So many different levels are each solved as they are.
_FEW_LEVELS = 3
# Otherwise a cell keeps at least this share of its mRNAs, unless it is among the largest tenth.
_RUNG, _LARGEST = 0.55, 0.9
# A thinned count that is expected in fewer cells than this would only lengthen the tail.
_NEGLIGIBLE = 1e-4


class Condition(NamedTuple):
    """The weighted counts of one arm's cells of one level and copy number."""

    arm: int
    times: np.ndarray
    level: float
    copies: int
    #: Time j has the counts m[first[j] : first[j + 1]], which rise. Each count that has a weight
    #: is followed by the next one up.
    first: np.ndarray
    m: np.ndarray
    weight: np.ndarray


class Course:
    """The rows that can be used. The stimulus comes at time 0.

    Attributes:
        clock, times: The time of each *sample*, which is one arm's cells at one time: in the
            user's unit, and with the last at `SPAN`. They rise within each arm.
        arm_of, labels: Each sample's arm, and each arm's condition or dose.
        at, replicate, slide: Each row's place among the samples, the replicates, and their pairs.
        copies, level: Each row's independent copies, and its level.
        following, crossed: The replicates that follow most of the course; whether two or more do.
        factors: Each replicate's factor over the average slide. They are 1 unless `crossed`.
        slopes: By name, the exponent of size and ln(rate per copy) if fitted, with their errors.
    """

    def __init__(self, given: Experiment, time: np.ndarray, last: float | None = None) -> None:
        arm, self._time = np.zeros(len(time)), time
        if given.group is not None:
            arm = np.where(given.group.codes < 0, np.nan, given.group.codes)
            # A label that only resting cells have, such as "untreated", is no condition.
            if len(treated := np.unique(arm[(time > 0) & (arm >= 0)])):
                arm = np.where(np.isin(arm, treated) | (time > 0), arm, treated[0])
        elif given.dose is not None:
            # Cells with no dose, and those that have had no time to feel theirs, are all at rest.
            arm, time = (
                np.where(time <= 0, 0, given.dose),
                np.where(given.dose == 0, 0, time.clip(0)),
            )
        known, self._arm = given.cells.complete & ~np.isnan(time + arm), arm
        self.experiment, self.n_missing = given, int(given.cells.frequency[~known].sum())
        usable = given.rows(rows := known & (given.cells.frequency > 0))
        self.replicates, replicate = usable.numbered()
        # Cells that are alike become one row, so that a file's layout cannot change any digit.
        counts, frequency, copies, size = usable.cells
        kinds = np.column_stack([arm[rows], time[rows], replicate, counts, copies, size])
        kinds, kind = np.unique(kinds, axis=0, return_inverse=True)
        replicate, counts, copies, size = kinds.T[2:]
        cells = Cells(counts, np.bincount(kind.ravel(), frequency), copies, size)
        self.m, self.cells = counts.astype(np.int64), cells.frequency
        self.replicate = replicate.astype(np.intp)
        samples, at = np.unique(kinds[:, :2], axis=0, return_inverse=True)
        self.clock, self.at = samples[:, 1], at.ravel()
        self._codes, self.arm_of = np.unique(samples[:, 0], return_inverse=True)
        self.labels = self._codes
        if given.group is not None:
            self.labels = np.array(given.group.categories.astype(str))[self._codes.astype(int)]
        #: The time, in the user's unit, that is `SPAN`.
        self.last = last or float(self.clock.max(initial=0)) or 1.0
        self.times = self.clock * SPAN / self.last
        shape = len(self.times), max(len(self.replicates), 1)
        pairs, self.slide = np.unique(self.at * shape[1] + self.replicate, return_inverse=True)
        self.slide_at, self.slide_replicate = np.divmod(pairs, shape[1])

        self.effects = effects(given, cells, self.slide)
        sums, slopes = levels.measure(cells, self.slide, self.effects.covariates)
        fitted = {"size_power": self.effects.fits_power}
        fitted["rate_per_copy"] = self.effects.fits_rate_per_copy
        names = [name for name in fitted if fitted[name]]
        self.slopes = {
            name: (slope + (name == "size_power"), error)
            for name, slope, error in zip(names, slopes.tolist(), sums.slope_errors, strict=True)
        }
        self.following = np.flatnonzero(2 * np.bincount(self.slide_replicate) > shape[0])
        self.crossed = len(self.following) > 1
        self.factors = self._factors(sums) if self.crossed else np.ones(shape[1])
        self.level = cells.size * np.exp(self.effects.covariates @ slopes)
        self.level *= self.factors[self.replicate]
        self.copies = cells.copies.astype(np.int64)
        if is_synchronised(given.copy_model):
            self.level, self.copies = self.level * self.copies, np.ones_like(self.copies)

    def samples(self, arm: int) -> np.ndarray:
        """Returns the places of one arm's samples."""
        return np.flatnonzero(self.arm_of == arm)

    def alone(self, arm: int) -> "Course":
        """Returns one arm as a course of its own, with every arm's resting cells."""
        if len(self.labels) == 1:
            return self
        rows = (self._arm == self._codes[arm]) | (self._time <= 0)
        given = replace(self.experiment.rows(rows), group=None, dose=None)
        return Course(given, self._time[rows].clip(min=0), self.last)

    def resting(self) -> tuple[float, float]:
        """Returns the mean count of all the resting cells, and its standard error."""
        mean, error, _ = self.moments((self.clock[self.at] > 0).astype(np.intp))
        return mean[0], error[0]

    def slide_scatter(self) -> float | None:
        """Returns the variance between slides of one sample over that of chance, if known."""
        free = len(self.slide_at) - len(self.times) - self.crossed * (len(self.factors) - 1)
        mean, error, _ = self.moments(self.slide)
        chi2 = (((mean - self.moments()[0][self.slide_at]) / error) ** 2).sum()
        return max(chi2 / free, 1.0) if free >= 2 else None

    def sums(self, values: np.ndarray | float, codes: np.ndarray | None = None) -> np.ndarray:
        """Returns the sum over the cells of each sample, or of each of some other `codes`."""
        return np.bincount(self.at if codes is None else codes, self.cells * values)

    def histogram(self, j: int, top: int = 0) -> np.ndarray:
        """Returns how many cells of the j-th sample hold 0, 1, 2, … mRNAs, up to `top` at least."""
        return np.bincount(self.m[self.at == j], self.cells[self.at == j], top + 1)

    def moments(self, codes: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the mean, its standard error and the Fano factor, as for one copy at level 1."""
        codes = self.at if codes is None else codes
        exposure = self.sums(self.level * self.copies, codes)
        total = self.sums(self.m, codes)
        mean = total / exposure
        squares = self.sums((self.m - mean[codes] * self.level * self.copies) ** 2, codes)
        # Counts vary at least as a Poisson's do, and an empty sample could have held one mRNA.
        error = np.sqrt(np.maximum(squares, total + 1)) / exposure
        excess = (squares - total) / self.sums(self.level**2 * self.copies, codes)
        with np.errstate(invalid="ignore"):
            return mean, error, 1 + excess / mean

    def is_thinned(self, highest: float) -> bool:
        """Returns whether `conditions` would give up any mRNA."""
        return self.m.max() > highest or len(np.unique(self.level)) > _FEW_LEVELS

    def conditions(self, highest: float, rows: np.ndarray | slice = slice(None)) -> list[Condition]:
        """Returns the counts of some rows, thinned if need be to about `highest` at most."""
        m, cells, at, copies, level = (
            x[rows] for x in (self.m, self.cells, self.at, self.copies, self.level)
        )
        rung, top = level, math.inf
        if self.is_thinned(highest):
            most = np.quantile(self.level, _LARGEST, weights=self.cells, method="inverted_cdf")
            top = min(highest / (self.m / self.level).max(), most)
            rung = np.floor(np.log(level / top) / math.log(_RUNG)).clip(min=0)
        found = []
        for cls, common in classes(level, top, rung, copies):
            for arm in np.unique(self.arm_of[at[cls]]).tolist():
                samples = self.samples(arm)
                weights = [
                    spread(m[now], cells[now], common / level[now])
                    for now in (cls[at[cls] == j] for j in samples)
                ]
                weights = [np.append(weight * (weight > _NEGLIGIBLE), 0) for weight in weights]
                counts = [np.flatnonzero(weight + np.roll(weight, 1)) for weight in weights]
                first = np.cumsum([0, *map(len, counts)])
                weight = np.concatenate([w[kept] for w, kept in zip(weights, counts, strict=True)])
                own = common, copies[cls[0]], first, np.concatenate(counts), weight
                found.append(Condition(arm, self.times[samples], *own))
        return found

    def _factors(self, sums: levels.Levels) -> np.ndarray:
        """Poisson regression of the slides' totals on time and replicate, by turns."""
        factors = np.ones(len(self.replicates))
        for _ in range(30):
            exposure = sums.exposure * factors[self.slide_replicate]
            means = np.bincount(self.slide_at, sums.total) / np.bincount(self.slide_at, exposure)
            due = np.bincount(self.slide_replicate, exposure * means[self.slide_at])
            factors *= (np.bincount(self.slide_replicate, sums.total) + 0.5) / (due + 0.5)
            factors /= np.exp(np.log(factors[self.slide_replicate]).mean())
        return factors
