"""How far quantities differ between data sets, whichever of several likelihoods is the right one.

A difference has an interval that holds every value at which some likelihood comes within the usual
drop of the best of any. Its test is the best of any with the difference, over the best without.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from txkin.inference.engine import profile
from txkin.inference.engine.accuracy import Checked
from txkin.inference.engine.likelihood import Evaluate, Local, Point, Slopes
from txkin.inference.engine.maximum import Survey, softened, well_inside
from txkin.inference.engine.trials import Trial, settle

# A spring this stiff holds a shared quantity to within about a tenth of itself.
_TIE = 100.0


class Side(NamedTuple):
    """One side of some comparisons: a survey for each, and the quantities to compare."""

    likelihood: Local
    surveys: Sequence[Survey]
    quantities: Sequence[int]
    #: A quantity that both sides share, unless their data reject that.
    shared: int | None = None


class Candidate(NamedTuple):
    """A likelihood whose quantities are differences, and a survey for each comparison."""

    likelihood: Evaluate
    surveys: Sequence[Survey]
    #: The differences that it leaves free. It holds the others at their null values.
    free: Sequence[int]
    #: By comparison: what it must gain before the others are measured against it.
    handicap: np.ndarray | float = 0.0

    @property
    def tops(self) -> np.ndarray:
        """The highest log-likelihood in each comparison."""
        return np.array([survey.best.ll for survey in self.surveys])


def across(candidates: Sequence[Candidate], null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each difference's 95% interval, and the likelihood ratio's χ² against `null`.

    All three are by comparison and quantity.
    """
    ranked = sorted(candidates, key=lambda candidate: -candidate.tops.sum())
    tops, at_null = standing(ranked).max(axis=0), np.full(null.shape, -np.inf)
    ends = np.full((*null.shape, 2), [np.inf, -np.inf])
    for candidate in ranked:
        likelihood, surveys, free, _ = candidate
        found = np.where(candidate.tops > tops - profile.DROP, null.T, np.nan).T[..., None] * [
            1,
            1,
        ]
        found[:, free] = profile.intervals(likelihood, surveys, free, tops, known=ends[:, free])
        ends = np.stack([np.fmin(ends, found)[..., 0], np.fmax(ends, found)[..., 1]], axis=-1)
    for candidate in ranked:
        likelihood, surveys, free, _ = candidate
        heights = candidate.tops[:, None].repeat(null.shape[1], axis=1)
        # Only a likelihood whose top is above the best so far can do better.
        asked = [(i, j) for i, j in np.argwhere(heights > at_null + 0.01).tolist() if j in free]
        if asked:
            wanted = [(surveys[i], j, null[i, j]) for i, j in asked]
            heights[*np.transpose(asked)] = profile.heights(likelihood, wanted)
        at_null = np.maximum(at_null, heights)
    tops = standing(ranked).max(axis=0)
    return ends, agreeing(2 * (tops[:, None] - at_null), ends, null)


def standing(candidates: Sequence[Candidate]) -> np.ndarray:
    """Returns each candidate's top less its handicap, by candidate and comparison."""
    return np.array([candidate.tops - candidate.handicap for candidate in candidates])


def agreeing(chi2: np.ndarray, ends: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Returns χ², kept from rejecting a value that its interval holds."""
    covered = (ends[..., 0] <= null) & (null <= ends[..., 1])
    return chi2.clip(0, np.where(covered, 2 * profile.DROP, np.inf))


def paired(first: Side, second: Side, null: np.ndarray) -> Candidate:
    """Returns two sides as one likelihood, whose quantities are the second's less the first's."""
    joint = _Joint(first, second)
    surveys = [joint.survey(i, null[i]) for i in range(len(null))]
    if first.shared is not None:
        joint.stiffness[:] = _TIE
        seeds = [joint.seeds(i) for i in range(len(null))]
        found = iter(settle(joint, [Trial(i, x) for i, own in enumerate(seeds) for x in own]))
        for i, own in enumerate(seeds):
            tied = Survey(i)
            tied.add_peaks([next(found) for _ in own])
            if tied.best.ll > surveys[i].best.ll - profile.DROP:
                surveys[i] = tied
            else:
                joint.stiffness[i] = 0
    # One that frees the shared quantity has a parameter more, with which it can lead by chance.
    freed = (first.shared is not None) & (joint.stiffness == 0)
    return Candidate(joint, surveys, range(null.shape[1]), profile.DROP * freed)


class _Joint:
    """The likelihood of both sides together, with a spring between their shared quantities."""

    resolution = 1e-4

    def __init__(self, first: Side, second: Side) -> None:
        self._sides, self.stiffness = (first, second), np.zeros(len(first.surveys))
        self._datasets = [np.array([s.dataset for s in side.surveys]) for side in self._sides]
        self._split = len(first.surveys[0].best.x)
        # The differences, and last the shared quantity.
        self._columns = [[*side.quantities, side.shared or 0] for side in self._sides]

    def __call__(self, x: np.ndarray, dataset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (ll_a, a), (ll_b, b) = (side(*own) for side, own in self._halves(x, dataset))
        gaps = self._gaps(a, b)
        return ll_a + ll_b - self.stiffness[dataset] * gaps[:, -1] ** 2 / 2, gaps

    def slopes(self, x: np.ndarray, dataset: np.ndarray) -> Slopes:
        a, b = (side.local(*own) for side, own in self._halves(x, dataset))
        (first, second), gaps = self._columns, self._gaps(a.quantities, b.quantities)
        along = np.hstack([-a.quantity_gradients[..., first], b.quantity_gradients[..., second]])
        stiffness, stretch, pull = self.stiffness[dataset], gaps[:, -1], along[..., -1]
        ll = a.ll + b.ll - stiffness * stretch**2 / 2
        gradient = np.hstack([a.gradient, b.gradient]) - (stiffness * stretch)[:, None] * pull
        information = stiffness[:, None, None] * pull[:, None] * pull[..., None]
        information[:, : self._split, : self._split] += a.information
        information[:, self._split :, self._split :] += b.information
        return Slopes(ll, gradient, information, gaps, along).where_known()

    def refined(self, x: np.ndarray, dataset: np.ndarray, _: object = None) -> np.ndarray:
        failed = np.zeros(len(x), bool)
        for side, own in self._halves(x, dataset):
            failed |= isinstance(side, Checked) and side.refined(*own)
        return failed

    def survey(self, i: int, null: np.ndarray) -> Survey:
        """Returns pairs of the two sides' own points, from which to look for each end and test."""
        a, b = (side.surveys[i] for side in self._sides)
        ll = np.add.outer([p.ll for p in a.points], [p.ll for p in b.points]).ravel()
        first, second = (np.array([p.quantities for p in survey.points]) for survey in (a, b))
        gaps = self._gaps(first[:, None], second).reshape(len(ll), -1)[:, :-1]
        inside = np.where((ll >= ll.max() - profile.DROP)[:, None], gaps, np.nan)
        near_null = (ll[:, None] - stiffness * (gaps - null) ** 2 for stiffness in (1, 30))
        chosen = {ll.argmax(), *np.nanargmin(inside, axis=0), *np.nanargmax(inside, axis=0)}
        chosen.update(*(heights.argmax(axis=0) for heights in near_null))
        places = (divmod(k, len(b.points)) for k in sorted(chosen))
        survey = Survey(i, points=[self._join(a.points[j], b.points[k]) for j, k in places])
        # At a limit a quantity may take any value at no cost, so the null may be best met there.
        pairs = [*((peak, b.best) for peak in a.peaks), *((a.best, peak) for peak in b.peaks)]
        pairs += [(a.limits[name], b.limits[name]) for name in a.limits if name in b.limits]
        survey.add_peaks([self._join(*pair) for pair in pairs])
        return survey

    def seeds(self, i: int) -> list[np.ndarray]:
        """Returns places from which to look for the peaks with the spring in place."""
        a, b = (side.surveys[i] for side in self._sides)
        best = self._join(a.best, b.best)
        limits = (self._join(a.limits[name], b.limits[name]) for name in a.limits)
        good = [point for point in limits if point.ll > best.ll - 4 * profile.DROP]
        return [well_inside(best), *map(softened, [best, *good])]

    def _halves(self, x: np.ndarray, dataset: np.ndarray) -> Iterator[tuple[Local, tuple]]:
        halves = np.split(x, [self._split], axis=1)
        for side, own, datasets in zip(self._sides, halves, self._datasets, strict=True):
            yield side.likelihood, (own, datasets[dataset])

    def _join(self, a: Point, b: Point) -> Point:
        gaps = self._gaps(a.quantities, b.quantities)
        return Point(np.concatenate([a.x, b.x]), a.ll + b.ll, gaps)

    def _gaps(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return b[..., self._columns[1]] - a[..., self._columns[0]]
