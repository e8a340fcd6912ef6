"""What a gene's counts show before any promoter is fitted, and whether one can be."""

import math

import numpy as np
from scipy import special

from txkin.compiled import kernel
from txkin.inference.bursts.data.population import SIZE_BINS, Gene, Population, add_to_histogram
from txkin.rules import UNDERDISPERSED

#: The fewest cells, and the fewest with any mRNA, from which rates are estimated.
LEAST_CELLS, LEAST_EXPRESSING = 3, 2

OK, NO_DATA, TOO_FEW_CELLS = "ok", "no data", "too few cells"
NO_EXPRESSION, TOO_FEW_EXPRESSING = "no expression", "too few expressing cells"
AS_POISSON, BELOW_POISSON = "no more variable than Poisson", "less variable than Poisson"

#: What `summarise` returns. The last three are NaN unless the gene can be fitted.
SUMMARY = (
    *("n_cells", "n_missing", "total", "expressing"),
    *("poisson_ll", "dispersion", "dispersion_variance"),
)
Summary = tuple[float, float, float, float, float, float, float]


@kernel
def summarise(cells: Population, gene: Gene) -> Summary:
    """Returns the `SUMMARY`: the cells, their mRNAs, and how far they are from a Poisson."""
    missing, total, expressing, ll, squares = 0.0, 0.0, 0.0, 0.0, 0.0
    exposed, inverse = cells.total_exposure, cells.total_inverse_exposure
    for i, cell in enumerate(gene.cells):
        count, frequency, exposure = gene.counts[i], cells.frequency[cell], cells.exposure[cell]
        if count > 0:
            total += frequency * count
            expressing += frequency
            ll += frequency * (count * math.log(exposure) - math.lgamma(count + 1))
            squares += frequency * count**2 / exposure
        elif count != 0:
            missing += frequency
            exposed -= frequency * exposure
            inverse -= frequency / exposure
    n = cells.n_cells - missing
    if n < LEAST_CELLS or expressing < LEAST_EXPRESSING:
        return n, missing, total, expressing, np.nan, np.nan, np.nan
    mean = total / exposed
    # Haldane's variance of the index of dispersion, for Poisson counts whose means differ.
    variance = 2 * (n - 1) + inverse / mean - n**2 / total
    ll += total * (math.log(mean) - 1)
    return n, missing, total, expressing, ll, squares / mean - total, variance


@kernel
def observed_cells(cells: Population, gene: Gene, c: int) -> np.ndarray:
    """Returns how many of class c's cells hold 0, 1, 2, … mRNAs."""
    top = 0
    for i, cell in enumerate(gene.cells):
        if cells.kind[cell] == c and gene.counts[i] > top:
            top = int(gene.counts[i])
    observed = np.zeros(top + 1)
    observed[0] = cells.moments[c, 0]
    for i, cell in enumerate(gene.cells):
        if cells.kind[cell] == c:
            observed[0] -= cells.frequency[cell]
            if gene.counts[i] >= 0:
                observed[int(gene.counts[i])] += cells.frequency[cell]
    return observed


@kernel
def observed_sizes(cells: Population, gene: Gene, c: int) -> np.ndarray:
    """Returns class c's histogram of sizes, without the cells whose count is missing."""
    sizes = np.zeros(SIZE_BINS)
    for j in range(SIZE_BINS):
        sizes[j] = cells.size_histogram[c, j]
    for i, cell in enumerate(gene.cells):
        if math.isnan(gene.counts[i]) and cells.kind[cell] == c:
            add_to_histogram(sizes, cells.position[cell], -cells.frequency[cell])
    return sizes


def judge(summary: dict[str, np.ndarray], at_poisson: np.ndarray) -> dict[str, np.ndarray]:
    """Returns `n_cells`, `n_missing`, `mean`, `dispersion_p` and `status`, for each gene.

    Args:
        summary: An array for each name of `SUMMARY`.
        at_poisson: Whether each gene's best fit is no better than a Poisson.
    """
    n = summary["n_cells"]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = summary["total"] / n
        # The usual χ² test, widened to a gamma distribution where sizes differ.
        scale = summary["dispersion_variance"] / (n - 1)
        dispersion_p = special.gammainc((n - 1) / scale, summary["dispersion"].clip(0) / scale)
    reasons = {
        NO_DATA: n == 0,
        NO_EXPRESSION: summary["total"] == 0,
        TOO_FEW_CELLS: n < LEAST_CELLS,
        TOO_FEW_EXPRESSING: summary["expressing"] < LEAST_EXPRESSING,
        BELOW_POISSON: at_poisson & (dispersion_p < UNDERDISPERSED),
        AS_POISSON: at_poisson,
    }
    status = np.select(list(reasons.values()), list(reasons), OK).astype(object)
    cells = {name: summary[name].round().astype(np.int64) for name in ("n_cells", "n_missing")}
    return cells | {"mean": mean, "dispersion_p": dispersion_p, "status": status}
