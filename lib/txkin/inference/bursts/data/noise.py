"""The Fano factor, and its fold change, which need no model of the promoter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.inference.bursts.data.gene_data import GeneData, Replicate
from txkin.inference.engine import scatter
from txkin.rules import LEVEL

# Counts that are all alike have no logarithm of their variance.
_LEAST_FANO = 0.05


class Noise(NamedTuple):
    """By gene, and then replicate if there are any: ln(Fano factor), and how well that is known."""

    log_fano: np.ndarray
    variance: np.ndarray
    #: The degrees of freedom of that variance, which are few if one cell dominates it.
    df: np.ndarray

    @property
    def replicates(self) -> scatter.Replicates:
        """The same, as `scatter` takes it."""
        return scatter.Replicates(self.log_fano, self.variance)


def measure(genes: Sequence[GeneData]) -> Noise:
    """Returns the variance over the mean, for one gene copy in a cell of size 1. NaN if unknown."""
    rows = [[_of(part.data) for part in gene.replicates or [Replicate(gene)]] for gene in genes]
    return Noise(*np.moveaxis(np.array(rows), -1, 0))


def fold_change(first: Noise, second: Noise, spread: scatter.Scatter) -> np.ndarray:
    """Returns the second Fano factor over the first, its 95% interval and its p-value, by gene.

    Where replicates give no degrees of freedom, it is Welch's test between the samples.
    """
    with np.errstate(all="ignore"):
        variance, df = (np.hstack([noise[k] for noise in (first, second)]) for k in (1, 2))
        cells = np.nansum(variance, axis=1) ** 2 / np.nansum(variance**2 / df, axis=1)
        error, distance = np.sqrt(spread.chance), np.abs(spread.shift)
        # Replicates that happen to agree cannot make a few cells with many mRNAs any less rare.
        half = special.stdtrit(cells, 1 - LEVEL / 2) * error
        p = 2 * special.stdtr(cells, -distance / error)
        between = scatter.widened(np.zeros((len(p), 3)), spread)
        half = np.where(spread.df > 0, np.maximum(half, between[:, 2] - spread.shift), half)
        p = np.where(spread.df > 0, np.maximum(p, scatter.p_at(distance, 0.0, spread)), p)
    folds = np.exp(spread.shift[:, None] + half[:, None] * [0, -1, 1])
    known = np.isfinite(first.log_fano).any(axis=-1) & np.isfinite(second.log_fano).any(axis=-1)
    return np.where(known[:, None], np.column_stack([folds, p]), np.nan)


def _of(data: GeneData) -> tuple[float, float, float]:
    m, cells, copies, size, factor, *_ = data.rows
    n, total = cells.sum(), cells @ m
    if n < 3 or cells @ (m > 0) < 2:
        return np.nan, np.nan, np.nan
    level = data.level(copies, size, factor)
    # The variance beyond a Poisson's grows as the square of size, but only as the copies.
    spread = level**2 / (1 if data.cells.synchronised else copies)
    mean = total / (cells @ level)
    residual = m - mean * level
    beyond = residual**2 * n / (n - 1) - m
    excess = (cells @ beyond) / (cells @ spread) / mean
    fano = max(1 + excess, _LEAST_FANO)
    # Each cell's influence on ln(Fano), whose squares add up to its variance (the delta method).
    pull = ((beyond / mean - excess * spread) / (cells @ spread) - excess * residual / total) / fano
    # Few cells may have missed the large bursts, so it is no less than a negative binomial's.
    seen, bursty = cells @ pull**2, max(fano, 1)
    variance = max(seen, (2 + (3 * bursty - 1) * (1 - 1 / bursty) * n / total) / (n - 1))
    return (
        np.log(fano),
        variance,
        max(min(2 * variance**2 / (cells @ pull**4 + 1e-300), 2 / variance), 1),
    )
