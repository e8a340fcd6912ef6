"""How each group differs from a reference group: in its mean, and then in its bursts."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from txkin.inference.bursts.analysis.fits import Fits
from txkin.inference.bursts.analysis.solution import EngineSolution, gathered
from txkin.inference.bursts.fast import comparison
from txkin.inference.bursts.fast.solution import FastSolution
from txkin.inference.engine import compare, scatter
from txkin.models.bursts.model import Model


def compared(model: Model) -> list[str]:
    """Returns the quantities whose changes are reported. The first two are the ones tested."""
    names = ("k_on", "burst_size", "burst_frequency")
    return [name for name in names if name in model.quantities and model.derived]


def in_bursts(
    first: Fits,
    second: Fits,
    names: list[str],
    null: np.ndarray,
    pairs: np.ndarray | None,
    rival: Sequence[EngineSolution] = (),
) -> np.ndarray:
    """Returns the fold, its interval and its p-value, by gene and quantity."""
    out, rest = np.full((*null.shape, 4), np.nan), []
    for i in sorted(first.solutions.keys() & second.solutions.keys()) if names else ():
        a, b = rival or (first.solutions[i], second.solutions[i])
        if isinstance(a, FastSolution) and isinstance(b, FastSolution):
            out[i] = comparison.compare(a.found, b.found, comparison.places(names), null[i].copy())
        else:
            rest.append(i)
    if rest:
        sides, own = [], []
        for fits in [[one] for one in rival] or (first.on_engine(rest), second.on_engine(rest)):
            places = [list(fits[0].model.quantities).index(name) for name in names]
            own.append([one.table[places] for one in fits])
            sides.append(compare.Side(*gathered(fits), places))
        out[rest, :, :3], out[rest, :, 3] = compare.differences(
            sides[0], sides[1], np.array(own), null[rest]
        )
    replicated = first.own and second.own
    for j, name in enumerate(names):
        spread = replicated and scatter.of_difference(first.own[name], second.own[name], pairs)
        out[:, j] = with_scatter(out[:, j, :3], out[:, j, 3], null[:, j], spread or None)
    return out


def with_scatter(
    table: np.ndarray, chi2: np.ndarray, null: np.ndarray, spread: scatter.Scatter | None
) -> np.ndarray:
    """Returns folds, their intervals and p-values, from differences on the log scale."""
    if spread is None:
        p = special.chdtrc(1, chi2)
    else:
        p, table = (
            scatter.p_value(table[..., 0] - null, chi2, spread),
            scatter.widened(table, spread),
        )
    with np.errstate(over="ignore"):
        return np.concatenate([np.exp(table - null[..., None]), p[..., None]], axis=-1)
