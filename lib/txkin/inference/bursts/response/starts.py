"""Where to start looking for a response, from the means alone.

If the promoter switches quickly, the mean relaxes exponentially to a new level after each change.
That curve is linear in its levels, so it can be tried at every time and decay rate on a grid.
"""

import itertools
from typing import NamedTuple

import numpy as np

from txkin.inference.bursts.response.course import Course
from txkin.models.bursts.model import Query
from txkin.models.bursts.stimulus import Mechanism, Stimulus, log_folds

Windows = tuple[tuple[float, float], ...]

# Places within a window, and decay rates from a tenth of a lifetime in the course to two hundred.
_PLACES, _DECAYS = (0.15, 0.5, 0.85), np.geomspace(0.03, 70, 15)
# A slow promoter passes for slow decay, so a start is also made this many steps up that grid, and
# down it.
_OTHER_DECAYS = (0, 3, -2)
# The shapes of the resting distribution that are tried.
_SHAPES = 6


class Curve(NamedTuple):
    """A curve through the means."""

    chi2: float
    times: np.ndarray
    decay: float
    #: The resting mean, and the one that is approached after each change.
    means: np.ndarray


def windows(course: Course) -> list[tuple[float, float]]:
    """Returns the stretches between samples. The likelihood has a kink where two of them meet."""
    return list(itertools.pairwise([0.0, *course.times[course.times > 0].tolist()]))


def curves(course: Course, changes: int) -> dict[Windows, list[Curve]]:
    """Returns the best curve for each choice of windows, then two others, with the best first."""
    mean, error, _ = course.moments()
    grid = np.array(list(itertools.product(_PLACES, repeat=changes)))
    found = {}
    for chosen in itertools.combinations_with_replacement(windows(course), changes):
        low, high = np.transpose(chosen)
        times = np.sort(low + (high - low) * grid)
        since = (course.times[:, None] - times[:, None]).clip(min=0)
        arrived = -np.expm1(-_DECAYS[:, None, None, None] * since)
        ends = [(0, 0)] * 3 + [(1, 1)]
        shares = -np.diff(np.pad(arrived, ends, constant_values=(1, 0))) / error[:, None]
        # A level that no sample has felt is drawn faintly to the last mean.
        pull = 1e-2 / mean.max() ** 2
        normal = shares.mT @ shares + pull * np.eye(changes + 1)
        means = np.linalg.solve(normal, (shares.mT @ (mean / error) + pull * mean[-1])[..., None])
        means = means.clip(min=0.3 * error.min())
        chi2 = (((shares @ means)[..., 0] - mean / error) ** 2).sum(axis=-1)
        best = np.clip(chi2.min(axis=1).argmin() + np.array(_OTHER_DECAYS), 0, len(_DECAYS) - 1)
        best = best[np.sort(np.unique(best, return_index=True)[1])]
        found[chosen] = [
            Curve(chi2[i, j], times[j], _DECAYS[i], means[i, j, :, 0])
            for i, j in zip(best, chi2[best].argmin(axis=1), strict=True)
        ]
    return dict(sorted(found.items(), key=lambda item: item[1][0].chi2))


def shapes(stimulus: Stimulus, course: Course) -> np.ndarray:
    """Returns rows of the model's chart that suit the resting cells."""
    chart, (mean, error, fano) = stimulus.chart, course.moments()
    rest = max(mean[0], error[0])
    # A gene that is nearly off at rest shows the size of its bursts only later.
    excess = np.fmax(fano[[0, int(mean.argmax())]] - 1, 0.1)
    x = np.vstack([chart.starts(rest, variance / rest) for variance in excess])
    first = course.at == 0
    kept = min(1.0, 60 / max(course.m[first].max(), 1))
    cells = np.bincount(np.int64(course.m[first] * kept), course.cells[first])
    level = np.average((course.level * course.copies)[first], weights=course.cells[first])
    query = Query(np.arange(len(cells)), size=level * kept, reach=5000.0)
    with np.errstate(all="ignore"):
        heights = stimulus.model.under(query, chart.values(x)) @ cells
    return x[np.argsort(-heights)[:_SHAPES]]


def with_folds(
    stimulus: Stimulus, x: np.ndarray, mechanism: Mechanism, ratios: np.ndarray
) -> np.ndarray:
    """Returns the rows of x with folds that multiply the steady mean by each row of `ratios`."""
    x, model = x.copy(), stimulus.model
    folds = np.zeros((len(x), stimulus.changes, stimulus.slots))
    if stimulus.protocol == "block":
        folds[..., 0] = -np.log(1 / ratios.clip(0.01, 0.9) - 1)
    elif mechanism:
        values = stimulus.chart.values(x[:, : stimulus.decay_axis])
        folds[..., : len(mechanism)] = log_folds(model, values, mechanism, ratios)
    x[:, stimulus.fold_axes] = folds.reshape(len(x), -1)
    return x


def from_curves(
    stimulus: Stimulus, rests: np.ndarray, mechanism: Mechanism, chosen: Windows, tried: list[Curve]
) -> np.ndarray:
    """Returns starts, by curve, resting shape and coordinate."""
    x = np.zeros((len(tried), len(rests), stimulus.size))
    for rows, curve in zip(x, tried, strict=True):
        rows[:] = stimulus.placed(rows[0], curve.times, np.array(chosen), 0.1)
        rows[:, : stimulus.decay_axis], rows[:, stimulus.decay_axis] = rests, np.log(curve.decay)
    rest = np.exp(rests[0, stimulus.chart.mean_axis])
    ratios = np.array([curve.means[1:] / rest for curve in tried]).repeat(len(rests), axis=0)
    return with_folds(stimulus, x.reshape(-1, stimulus.size), mechanism, ratios).reshape(x.shape)
