"""Whether one cell lies far beyond a fit's tail, which a test on pooled counts can overlook."""

import math

import numpy as np

from txkin.inference.bursts.analysis import predictions
from txkin.inference.bursts.analysis.one_gene import Analysis
from txkin.rules import STRAY
from txkin.solvers.scaled import MAX_M

# The largest count stands alone if it is a standard deviation above the fifth largest. If more
# cells than that lie far out, they are a tail that the model lacks, which is for the test of fit.
_RANK = 5


def largest_count_p(analysis: Analysis) -> float:
    """Returns the chance, under the fit, of a largest count as high as the one seen."""
    if not analysis.estimable:
        return math.nan
    # One less the bulk would lose a small tail to rounding. A tail that is small at this count has
    # next to nothing left at twice it.
    largest, cells = analysis.data.top, analysis.facts["n_cells"]
    tail = _shares(analysis, analysis.name, min(2 * largest + 10, MAX_M))[largest:].sum()
    return float(-np.expm1(cells * np.log1p(-tail))) if tail < 1 else 1.0


def stray_count(analysis: Analysis) -> int | None:
    """Returns the largest count if its cell's image deserves a look, and otherwise None.

    It does if it gives a better rival most of its lead, or if neither that rival nor the fit has a
    tail that could hold it.
    """
    largest, better = analysis.data.top, analysis.better if analysis.estimable else None
    if not analysis.estimable or not _stands_alone(analysis.data.histograms().sum(axis=0)):
        return None
    if better:
        rival, plain = (_shares(analysis, name, largest)[-1] for name in (better, "two-state"))
        half_lead = (analysis.height(better) - analysis.two_state.ll) / 2
        if rival * math.exp(-half_lead) > plain:
            return largest
        if analysis.facts["n_cells"] * rival > STRAY:
            return None
    return largest if largest_count_p(analysis) < STRAY else None


def _shares(analysis: Analysis, name: str, top: int) -> np.ndarray:
    solution, data = analysis.solutions[name], analysis.data
    return predictions.shares(solution, solution.values, data, data.copy_numbers, top)


def _stands_alone(cells: np.ndarray) -> bool:
    counts = np.arange(len(cells))
    mean = np.average(counts, weights=cells)
    variance = np.average((counts - mean) ** 2, weights=cells)
    gap = np.searchsorted(np.cumsum(cells[::-1]), min(_RANK, cells.sum()))
    return bool(gap**2 > variance)
