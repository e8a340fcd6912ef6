"""How each replicate differs from the joint fit of them all.

The joint fit lets a replicate's transcription differ by a factor, which matches its mean. Where
replicates also differ in their noise, pooling them would lengthen the tail and so bias k_off. Each
then gets a speed too, which multiplies all its rates of switching and leaves its mean alone.
"""

from collections.abc import Sequence

import numpy as np

from txkin.inference.bursts.dataset import dataset
from txkin.inference.bursts.gene_data import GeneData
from txkin.inference.bursts.likelihood import CountLikelihood
from txkin.inference.bursts.solution import Solution
from txkin.inference.engine import scatter
from txkin.models.bursts.charts import LIMIT

# Pooling biases the ridge's coordinate by about 0.2 τ² √n standard errors, if ln(speed) has the
# variance τ² among n cells. Below this value of τ² √n, that is too little to matter.
_HARMLESS = 0.7


def own_estimates(solutions: Sequence[Solution], genes: Sequence[GeneData]) -> scatter.Replicates:
    """Returns how far each replicate's estimates lie from the joint ones, and their variances.

    The axes are gene, quantity and replicate. The solutions are all of one model.
    """
    model, parts = solutions[0].model, [part for gene in genes for part in gene.replicates]
    each = len(parts) // len(genes)
    settings = [(one.nodes, one.highest) for one in solutions for _ in range(each)]
    datasets = [dataset(part.data, *how) for part, how in zip(parts, settings, strict=True)]
    likelihood, fits = CountLikelihood(model, datasets), [one.values for one in solutions]
    joint = {name: np.concatenate([values[name] for values in fits]) for name in fits[0]}
    factor, speed = np.array([(part.factor, part.speed) for part in parts]).T
    with np.errstate(all="ignore"):
        starts = model.scaled({k: v.repeat(each) for k, v in joint.items()}, factor, speed)
        x = likelihood.chart.coordinates(starts).clip(-LIMIT, LIMIT).reshape(len(genes), each, -1)
        centre = likelihood.chart.values(likelihood.chart.coordinates(joint).clip(-LIMIT, LIMIT))
    cells = np.reshape([one.n_cells for one in datasets], (len(genes), each))
    is_mean = np.arange(x.shape[-1]) == likelihood.chart.mean_axis
    own, variance = scatter.one_step(likelihood, x, np.arange(len(parts)), cells, is_mean)
    return scatter.Replicates(own - likelihood.quantities(centre)[..., None], variance)


def with_speeds(
    solutions: Sequence[Solution], genes: Sequence[GeneData], own: scatter.Replicates
) -> dict[int, GeneData]:
    """Returns, by their places in the list, the genes that need speeds and must be fitted again."""
    names = list(solutions[0].model.quantities)
    if "burst_frequency" not in names:
        return {}
    # The burst frequency is in proportion to the speed, in any model.
    logs, variance = scatter.shrunk(
        scatter.Replicates(*(x[:, names.index("burst_frequency")] for x in own))
    )
    changed = {}
    for i, gene in enumerate(genes):
        if variance[i] * gene.cells.n_cells**0.5 > _HARMLESS:
            parts = zip(gene.replicates, np.exp(logs[i]).tolist(), strict=True)
            changed[i] = gene._replace(replicates=tuple(p._replace(speed=s) for p, s in parts))
    return changed
