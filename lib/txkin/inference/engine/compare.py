"""How far quantities differ between two data sets, each of which keeps its own parameters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from txkin.inference.engine import profile
from txkin.inference.engine.accuracy import Checked
from txkin.inference.engine.likelihood import Evaluate, Point
from txkin.inference.engine.maximum import Survey


class Side(NamedTuple):
    """One side of some comparisons: a survey for each, and the quantities to compare."""

    likelihood: Evaluate
    surveys: Sequence[Survey]
    quantities: Sequence[int]


class _Joint:
    """The likelihood of both sides together. Its quantities are the second's less the first's."""

    def __init__(self, first: Side, second: Side) -> None:
        self._sides = first, second
        self._datasets = [np.array([s.dataset for s in side.surveys]) for side in self._sides]
        self._split = len(first.surveys[0].best.x)

    def __call__(self, x: np.ndarray, dataset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (ll_a, a), (ll_b, b) = (side(*own) for side, own in self._halves(x, dataset))
        return ll_a + ll_b, self._difference(a, b)

    def refined(self, x: np.ndarray, dataset: np.ndarray, _: object = None) -> np.ndarray:
        failed = np.zeros(len(x), bool)
        for side, own in self._halves(x, dataset):
            failed |= isinstance(side, Checked) and side.refined(*own)
        return failed

    def survey(self, i: int, null: np.ndarray) -> Survey:
        """Returns the pairs of the two sides' own points from which to look for each end and test.

        Each side's profiles have already followed all its branches, so no peaks are listed, and
        the joint walks look for no others.
        """
        a, b = (side.surveys[i].points for side in self._sides)
        ll = np.add.outer([p.ll for p in a], [p.ll for p in b]).ravel()
        gaps = self._difference(
            np.array([p.quantities for p in a])[:, None], np.array([p.quantities for p in b])
        )
        gaps = gaps.reshape(len(ll), -1)
        inside = np.where((ll >= ll.max() - profile.DROP)[:, None], gaps, np.nan)
        near_null = (ll[:, None] - stiffness * (gaps - null) ** 2 for stiffness in (1, 30))
        chosen = {ll.argmax(), *np.nanargmin(inside, axis=0), *np.nanargmax(inside, axis=0)}
        chosen.update(*(heights.argmax(axis=0) for heights in near_null))
        return Survey(i, points=[self._join(a[k // len(b)], b[k % len(b)]) for k in sorted(chosen)])

    def peaks(self, i: int) -> list[Point]:
        """Returns each side's peaks and limits, paired with the other's best fit or same limit."""
        a, b = (side.surveys[i] for side in self._sides)
        pairs = [*((peak, b.best) for peak in a.peaks), *((a.best, peak) for peak in b.peaks)]
        pairs += [(a.limits[name], b.limits[name]) for name in a.limits if name in b.limits]
        return [self._join(*pair) for pair in pairs]

    def _halves(self, x: np.ndarray, dataset: np.ndarray) -> Iterator[tuple[Evaluate, tuple]]:
        halves = np.split(x, [self._split], axis=1)
        for side, own, datasets in zip(self._sides, halves, self._datasets, strict=True):
            yield side.likelihood, (own, datasets[dataset])

    def _join(self, a: Point, b: Point) -> Point:
        difference = self._difference(a.quantities, b.quantities)
        return Point(np.concatenate([a.x, b.x]), a.ll + b.ll, difference)

    def _difference(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return b[..., self._sides[1].quantities] - a[..., self._sides[0].quantities]


def differences(
    first: Side, second: Side, own: np.ndarray, null: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each difference with its 95% interval, and the likelihood ratio's χ² against `null`.

    Args:
        own: Each side's (estimate, low, high), by side, comparison and quantity.
        null: The difference that means no change, by comparison and quantity.

    Returns:
        (estimate, low, high) and χ², each by comparison and quantity.
    """
    joint = _Joint(first, second)
    surveys = [joint.survey(i, null[i]) for i in range(len(first.surveys))]
    quantities = range(len(first.quantities))
    ends = profile.intervals(joint, surveys, quantities)
    # A quantity that is open on its own leaves the difference open, however far a walk got.
    with np.errstate(invalid="ignore"):
        table = own[1] - own[0][..., [0, 2, 1]]
    table[..., 1:] = np.where(np.isinf(table[..., 1:]), table[..., 1:], ends)
    # At a limit a quantity may take any value at no cost, so the null may be best met there.
    for i, survey in enumerate(surveys):
        survey.add_peaks(joint.peaks(i))
    wanted = [(s, j, null[i, j]) for i, s in enumerate(surveys) for j in quantities]
    at_null = profile.heights(joint, wanted).reshape(null.shape)
    tops = np.array([[survey.best.ll] for survey in surveys])
    covered = (table[..., 1] <= null) & (null <= table[..., 2])
    return table, (2 * (tops - at_null)).clip(0, np.where(covered, 2 * profile.DROP, np.inf))
