"""One model, fitted to each gene of a block: by the fast path where that can, or by the engine."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse, special

from txkin.inference.bursts import predictions, summaries
from txkin.inference.bursts.fast import estimates, search
from txkin.inference.bursts.fast import solution as fast
from txkin.inference.bursts.gene_data import GeneData
from txkin.inference.bursts.genes.subset import Subset
from txkin.inference.bursts.population import MAX_NODES
from txkin.inference.bursts.replicates import own_estimates, with_speeds
from txkin.inference.bursts.solution import Solution, anchor, estimate, solve
from txkin.inference.engine import scatter
from txkin.inference.engine.profile import TIE
from txkin.models.bursts import ridge
from txkin.models.bursts.charts import Values
from txkin.models.bursts.model import Model


@dataclass
class Fits:
    """Arrays with a row for each gene, which is NaN if the gene could not be fitted."""

    #: Each of `summaries.SUMMARY`.
    summary: dict[str, np.ndarray]
    ll: np.ndarray
    p_value: np.ndarray
    at_poisson: np.ndarray
    #: Each quantity's estimate and interval, on its scale.
    table: np.ndarray
    #: The parameters at the maximum, and the nodes across sizes that they needed.
    values: Values
    nodes: np.ndarray
    #: The counts as they were fitted, and the fit, unless the whole block went to compiled code.
    genes: dict[int, GeneData] = field(default_factory=dict)
    solutions: dict[int, Solution] = field(default_factory=dict)
    #: By gene, quantity and replicate, if there are any.
    replicates: scatter.Replicates | None = None

    @property
    def intervals(self) -> np.ndarray:
        """The `table`, with any scatter between replicates allowed for."""
        if self.replicates is None:
            return self.table
        return scatter.widened(self.table, scatter.of_one(self.replicates))


def fit_all(
    model: Model,
    cells: Subset,
    block: sparse.csr_array,
    quantities: int,
    periods: np.ndarray | None,
) -> Fits:
    """Returns every gene's fit. The fast path gives intervals for only so many `quantities`.

    New molecules have `periods`, and are fitted in snapshot units. A gene with NaN is not fitted.
    """
    own = cells.of(block)
    top = int(np.nanmax(own.data, initial=0))
    if cells.replicates or cells.times or not fast.suits(model, cells.population, top):
        return fit_each(model, cells, block, periods)
    rows = estimates.estimate_rows(
        cells.population, own.indptr, own.indices, own.data, quantities, periods
    )
    fields = dict(zip(estimates.FIELDS, rows.T, strict=True))
    if (fields["nodes"] >= MAX_NODES).any():
        return fit_each(model, cells, block, periods)
    with np.errstate(all="ignore"):
        values = ridge.rates(*(fields[name] for name in ("mean_at", "v", "t", "u")))
    return Fits(
        {name: fields[name] for name in summaries.SUMMARY},
        fields["max_log_likelihood"],
        special.chdtrc(fields["df"], fields["chi2"]),
        fields["limit"] == search.POISSON,
        rows[:, estimates.FIELDS.index("k_on") :].reshape(len(rows), len(model.quantities), 3),
        values,
        fields["nodes"],
    )


def fit_each(
    model: Model, cells: Subset, block: sparse.csr_array, periods: np.ndarray | None
) -> Fits:
    """Returns every gene's fit, with its `Solution`, which a comparison needs."""
    genes, n = cells.by_replicate(block, periods), block.shape[0]
    rows = np.reshape(
        [summaries.summarise(*gene[:2]) for gene in genes], (n, len(summaries.SUMMARY))
    )
    summary = dict(zip(summaries.SUMMARY, rows.T, strict=True))
    unfitted = np.isnan(summary["poisson_ll"] + (0 if periods is None else periods))
    # Replicates' levels are already in the sizes, so the fit itself need not know of them.
    joint = {i: genes[i]._replace(replicates=()) for i in np.flatnonzero(~unfitted).tolist()}
    solutions: dict[int, Solution] = {
        i: one for i, gene in joint.items() if (one := fast.solved(model, gene))
    }
    quick = set(solutions)
    solutions |= _on_engine(model, {i: gene for i, gene in joint.items() if i not in quick})
    fitted, own = sorted(solutions), None
    if cells.replicates and fitted:
        first = [solutions[i] for i in fitted], [genes[i] for i in fitted]
        own = own_estimates(*first)
        again = {fitted[k]: gene for k, gene in with_speeds(*first, own).items()}
        joint, solutions, quick = (
            joint | again,
            solutions | _on_engine(model, again),
            quick - set(again),
        )
        if again:
            places = np.searchsorted(fitted, list(again))
            own.offset[places], own.variance[places] = own_estimates(
                [solutions[i] for i in again], list(again.values())
            )

    def blank(*shape: int) -> np.ndarray:
        return np.full((n, *shape), np.nan)

    values = {p.name: blank() for p in model.parameters}
    fits = Fits(
        summary,
        blank(),
        blank(),
        np.zeros(n, bool),
        blank(len(model.quantities), 3),
        values,
        blank(),
        joint,
        solutions,
    )
    for i, one in solutions.items():
        fits.ll[i], fits.table[i], fits.nodes[i] = one.ll, one.table, one.nodes
        fits.p_value[i] = predictions.goodness(one, joint[i])[2]
        fits.at_poisson[i] = one.ll <= summary["poisson_ll"][i] + TIE * (i not in quick)
        for name, value in one.values.items():
            values[name][i] = value[0]
    if cells.replicates:
        shape = len(model.quantities), len(cells.replicates)
        fits.replicates = scatter.Replicates(blank(*shape), blank(*shape))
    if fits.replicates and own:
        fits.replicates.offset[fitted], fits.replicates.variance[fitted] = own
    return fits


def _on_engine(model: Model, genes: dict[int, GeneData]) -> dict[int, Solution]:
    if not genes:
        return {}
    solutions = solve(model, list(genes.values()))
    estimate(solutions)
    for solution, gene in zip(solutions, genes.values(), strict=True):
        anchor(solution, gene)
    return dict(zip(genes, solutions, strict=True))
