"""The columns of estimates for a block of genes, in all the cells or in one group."""

from collections.abc import Sequence

import numpy as np

from txkin.inference.bursts.analysis import replicates
from txkin.inference.bursts.analysis.fits import Fits
from txkin.inference.bursts.data import levels
from txkin.inference.bursts.data.gene_data import GeneData
from txkin.inference.bursts.genes import decay
from txkin.inference.bursts.genes.job import Columns
from txkin.models.bursts.model import Model

# A bound on the error in one cell's ln P of new molecules, as a fit computes it.
_ERROR = 1e-4


def fitted(model: Model, genes: Sequence[GeneData], rate: decay.Decay | None) -> Fits:
    """Returns the fits of some genes, whose molecules are new if they have a rate of decay."""
    fits = Fits(model, genes)
    if rate:
        settle_ties(fits)
    return fits


def settle_ties(fits: Fits) -> None:
    """Give the Poisson any steady gene whose best fit leads it only by the solver's error."""
    n, poisson = fits.summary["n_cells"], fits.summary["poisson_ll"]
    tied = ~fits.at_poisson & (fits.summary["dispersion"] < n) & (fits.ll < poisson + _ERROR * n)
    fits.at_poisson[tied], fits.ll[tied], fits.table[tied, :, 0] = True, poisson[tied], np.nan


def quantity_columns(
    fits: Fits, spreads: replicates.Spreads, rate: decay.Decay | None, names: list[str], prefix: str
) -> Columns:
    """Returns some quantities' estimates and intervals, in columns whose names have a prefix."""
    model, out = fits.model, Columns()
    table = replicates.widened(fits.table, model.quantities, spreads)
    if rate:
        table = rate.per_period(table, list(model.quantities.values()))
    for name in names:
        scaled = table[:, list(model.quantities).index(name)].T
        with np.errstate(over="ignore"):
            shown = model.quantities[name].unscale(scaled)
        out |= {prefix + name + end: x for end, x in zip(("", "_low", "_high"), shown, strict=True)}
        out |= {} if prefix else {f"{name}_identified": np.isfinite(scaled[1:]).all(axis=0)}
    return out | {prefix + name: x for name, x in (rate.columns() if rate else {}).items()}


def means(sums: levels.Levels) -> np.ndarray:
    """Returns each gene's mean count."""
    with np.errstate(invalid="ignore"):
        return sums.total.sum(axis=-1) / sums.cells.sum(axis=-1)
