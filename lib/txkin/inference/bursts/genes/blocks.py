"""What a worker does: fit a block of genes, and let no one gene stop the others."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.inference.bursts.analysis import changes, replicates
from txkin.inference.bursts.analysis.fits import Fits
from txkin.inference.bursts.analysis.screen import test_rivals
from txkin.inference.bursts.data import levels, summaries
from txkin.inference.bursts.fast import estimates
from txkin.inference.bursts.genes import decay
from txkin.inference.bursts.genes.compiled import fit_all
from txkin.inference.bursts.genes.subset import Subset, made_in
from txkin.models.bursts.model import Model
from txkin.observations.checks import MAX_COUNT

FAILED, NO_DECAY = "the fit failed", "no rate of decay"
#: The work for new molecules grows faster than the square of their highest count.
MAX_NEW_COUNT = 1000
#: What the columns of the two compared groups start with.
SIDES = ("reference", "other")
# A bound on the error in one cell's ln P of new molecules, as a fit computes it.
_ERROR = 1e-4

Columns = dict[str, np.ndarray]


class Job(NamedTuple):
    """What all blocks have in common."""

    model: Model
    rivals: bool
    fitted: Subset
    #: Two groups to compare, or none.
    groups: tuple[Subset, ...]
    #: A number for each replicate of those groups in turn, if they are paired.
    pairs: np.ndarray | None

    @property
    def quantities(self) -> list[str]:
        """The quantities that get intervals."""
        brief = self.model is estimates.MODEL and not self.rivals
        return list(self.model.quantities)[: estimates.RATES_AND_SIZE if brief else None]


class Task(NamedTuple):
    """A block of genes, and for each the log of its mRNA's lifetime in one group over the other."""

    counts: sparse.csr_array
    longer: np.ndarray
    #: If the counts are of new molecules, what tells their decay.
    label: decay.Given | decay.FromOld | None = None

    def rows(self, genes: Any) -> "Task":
        """Returns the same for some genes."""
        return Task(self.counts[genes], self.longer[genes], self.label and self.label.rows(genes))

    def decay_in(self, cells: Subset, group: int) -> decay.Decay | None:
        """Returns the decay of new molecules in all cells (group 0), or in one of two groups."""
        return self.label.decay(self.counts, cells, group) if self.label else None


def fit_block(job: Job, task: Task) -> pd.DataFrame:
    """Returns a row for each gene, in which `reason` is any cause for no fit.

    Rates are per lifetime, or per labelling period if the molecules are new.
    """
    block, limit = task.counts, MAX_NEW_COUNT if task.label else MAX_COUNT
    if np.any(block.data > limit) and np.any(job.fitted.of(block).data > limit):
        reason = f"a count above the limit of {limit:,}"
    else:
        try:
            return pd.DataFrame(_columns(job, task))
        except (ArithmeticError, LookupError, MemoryError, ValueError):
            reason = FAILED
    if block.shape[0] > 1:
        halves = slice(block.shape[0] // 2), slice(block.shape[0] // 2, None)
        return pd.concat([fit_block(job, task.rows(h)) for h in halves])
    # With its counts set to zero, the gene's cells are counted but nothing is fitted.
    emptied = block.copy()
    emptied.data = emptied.data * 0
    row = pd.DataFrame(_columns(job, task._replace(counts=emptied))).assign(reason=reason)
    for side, cells in zip(SIDES, job.groups, strict=False):
        row[f"{side}_mean"] = _means(cells.levels(block))
    if rate := task.decay_in(job.fitted, 0):
        row = row.assign(**rate.columns())
    return row.assign(mean=_means(job.fitted.levels(block)))


def _columns(job: Job, task: Task) -> Columns:
    rate = task.decay_in(job.fitted, 0)
    periods = rate.periods if rate else None
    fits = fit_all(job.model, job.fitted, task.counts, len(job.quantities), periods)
    if rate:
        _settle_ties(fits)
    out = summaries.judge(fits.summary, fits.at_poisson)
    del out["dispersion_p"]
    out |= {"max_log_likelihood": fits.ll, "p_value": fits.goodness[:, 2]}
    out |= _estimates(job.model, fits, rate, job.quantities, "")
    unknown = (out["status"] == summaries.OK) & (False if periods is None else np.isnan(periods))
    out["reason"] = np.where(unknown, NO_DECAY, "")
    if job.rivals and job.model is estimates.MODEL:
        tested = np.flatnonzero((out["status"] == summaries.OK) & ~unknown)
        out |= _rivals(fits, tested)
    return out | (_comparison(job, task) if job.groups else {})


def _settle_ties(fits: Fits) -> None:
    """Give the Poisson any steady gene whose best fit leads it only by the solver's error."""
    n, poisson = fits.summary["n_cells"], fits.summary["poisson_ll"]
    tied = ~fits.at_poisson & (fits.summary["dispersion"] < n) & (fits.ll < poisson + _ERROR * n)
    fits.at_poisson[tied], fits.ll[tied], fits.table[tied, :, 0] = True, poisson[tied], np.nan


def _estimates(
    model: Model, fits: Fits, rate: decay.Decay | None, names: list[str], prefix: str
) -> Columns:
    out: Columns = {}
    table = replicates.widened(fits.table, model.quantities, fits.own)
    if rate:
        table = rate.per_period(table, list(model.quantities.values()))
    for name in names:
        scaled = table[:, list(model.quantities).index(name)].T
        with np.errstate(over="ignore"):
            shown = model.quantities[name].unscale(scaled)
        out |= {prefix + name + end: x for end, x in zip(("", "_low", "_high"), shown, strict=True)}
        out |= {} if prefix else {f"{name}_identified": np.isfinite(scaled[1:]).all(axis=0)}
    return out | {prefix + name: x for name, x in (rate.columns() if rate else {}).items()}


def _rivals(fits: Fits, tested: np.ndarray) -> Columns:
    rival, p = np.full(len(fits.ll), "", object), np.full(len(fits.ll), np.nan)
    if len(tested):
        values = {name: value[tested] for name, value in fits.values.items()}
        joint = [fits.genes[i].pooled for i in tested]
        rival[tested], p[tested] = test_rivals(
            joint, values, fits.nodes[tested].astype(int).tolist()
        )
    return {"rival": rival, "rival_p": p}


def _means(sums: levels.Levels) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return sums.total.sum(axis=-1) / sums.cells.sum(axis=-1)


def _comparison(job: Job, task: Task) -> Columns:
    out, names = {}, [name for name in changes.compared(job.model) if name in job.quantities]
    rates = [task.decay_in(cells, group) for group, cells in enumerate(job.groups, start=1)]
    sums = [
        cells.levels(task.counts, made_in(rate.periods) if rate else None)
        for cells, rate in zip(job.groups, rates, strict=True)
    ]
    first, second = (
        Fits(job.model, cells.by_replicate(task.counts, rate.periods if rate else None))
        for cells, rate in zip(job.groups, rates, strict=True)
    )
    for side, own, fits, rate in zip(SIDES, sums, (first, second), rates, strict=True):
        if rate:
            _settle_ties(fits)
        out[f"{side}_mean"] = _means(own)
        out |= _estimates(job.model, fits, rate, job.quantities, f"{side}_")
    null = task.longer[:, None] * [name != "burst_size" for name in names]
    quantities = [job.model.quantities[name] for name in names]
    if gains := [rate.gains(quantities) for rate in rates if rate and names]:
        null = gains[0].used - gains[1].used
    bursts = changes.in_bursts(first, second, names, null, job.pairs)
    measured = isinstance(task.label, decay.FromOld)
    if measured and gains:
        bursts = decay.allow_for(bursts, *gains)
    folds = {"mean": levels.fold_change(sums[0], sums[1], job.pairs)}
    folds |= dict(zip(names, bursts.swapaxes(0, 1), strict=True))
    if measured and rates[0] and rates[1]:
        folds["decay"] = decay.fold_change(rates[0], rates[1])
    for name, numbers in folds.items():
        ends = ("_fold", "_fold_low", "_fold_high", "_p")
        out |= {name + end: column for end, column in zip(ends, numbers.T, strict=True)}
    return out
