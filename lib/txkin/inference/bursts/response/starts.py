"""Where to start looking for a response, from the means alone.

If the promoter switches quickly, the mean relaxes exponentially to a new level after each change.
That curve is linear in its levels, so it can be tried at every time and decay rate on a grid.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.inference.bursts.response.arms import Arms, Doses
from txkin.inference.bursts.response.coordinates import Stimulus, Windows
from txkin.inference.bursts.response.course import Course
from txkin.models.bursts.model import Query
from txkin.models.bursts.stimulus import Mechanism, Shape, log_folds

# Places within a window, and decay rates from a tenth of a lifetime in the course to two hundred.
_PLACES, _DECAYS = (0.15, 0.5, 0.85), np.geomspace(0.03, 70, 15)
# A slow promoter passes for slow decay, so a start is also made this many steps up that grid, and
# down it.
_OTHER_DECAYS = (0, 3, -2)
# The shapes of the resting distribution that are tried.
_SHAPES = 6
# By the number of changes: the most times at which a smooth change is tried to begin and end.
_GRID = {1: 30, 2: 15}


class Curve(NamedTuple):
    """A curve through the means."""

    chi2: float
    #: When each change begins, and how long it takes.
    times: np.ndarray
    lengths: np.ndarray
    #: The rate of decay after the stimulus.
    decay: float
    #: The resting mean, and the one that is approached after each change.
    means: np.ndarray


def windows(course: Course) -> list[tuple[float, float]]:
    """Returns the stretches between samples. The likelihood has a kink where two of them meet."""
    return list(itertools.pairwise([0.0, *course.times[course.times > 0].tolist()]))


def curves(course: Course, stimulus: Stimulus) -> dict[Windows, list[Curve]]:
    """Returns the best curve for each choice of windows, then a few others, with the best first."""
    found = {}
    for chosen, times, lengths in _timings(course, stimulus):
        chi2, means = _fitted(course, _arrived(course.times, times, lengths, stimulus.shape))
        best = chi2.min(axis=1).argmin() + np.array(_OTHER_DECAYS)
        if known := stimulus.design.decay:
            best = np.append(np.abs(np.log(_DECAYS / known)).argmin(), best[0])
        best = np.array([*dict.fromkeys(best.clip(0, len(_DECAYS) - 1).tolist())])
        found[chosen] = [
            Curve(chi2[i, j], times[j], lengths[j], _DECAYS[i], means[i, j])
            for i, j in zip(best, chi2[best].argmin(axis=1), strict=True)
        ]
    return dict(sorted(found.items(), key=lambda item: min(curve.chi2 for curve in item[1])))


def _timings(
    course: Course, stimulus: Stimulus
) -> Iterator[tuple[Windows, np.ndarray, np.ndarray]]:
    """Yields each choice of windows, and rows of times and lengths to try in it."""
    changes, between = stimulus.changes, np.array(windows(course))
    if stimulus.windowed:
        grid = np.array(list(itertools.product(_PLACES, repeat=changes)))
        for chosen in itertools.combinations_with_replacement(windows(course), changes):
            low, high = np.transpose(chosen)
            yield chosen, np.sort(low + (high - low) * grid), 0 * grid
        return
    places = (between @ np.array([[1 - x for x in _PLACES], _PLACES])).ravel()
    places = places[np.linspace(0, len(places) - 1, min(len(places), _GRID[changes])).astype(int)]
    edges = np.array(list(itertools.combinations(places, changes * (1 + stimulus.shape.gradual))))
    if not stimulus.shape.gradual:
        yield stimulus.whole, edges, 0 * edges
        return
    yield stimulus.whole, edges[:, ::2], edges[:, 1::2] - edges[:, ::2]


def _arrived(
    samples: np.ndarray, times: np.ndarray, lengths: np.ndarray, shape: Shape
) -> np.ndarray:
    """How much of each change has reached the mean: by decay, timing, sample and change."""
    decay = _DECAYS[:, None, None, None]
    since = (samples[:, None] - times[:, None]).clip(min=0)
    if shape.signal:
        ages = -np.log1p(-(np.arange(16) + 0.5) / 16)
        return np.mean([shape.signal.level(since - age / decay) for age in ages], axis=0)
    if not shape.gradual:
        return -np.expm1(-decay * since)
    ramps = [
        s + np.expm1(-decay * s) / decay for s in (since, (since - lengths[:, None]).clip(min=0))
    ]
    return (ramps[0] - ramps[1]) / lengths[:, None]


def _fitted(course: Course, arrived: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The χ² and the levels of each curve, by weighted least squares."""
    mean, error, _ = course.moments()
    ends = [(0, 0)] * 3 + [(1, 1)]
    shares = -np.diff(np.pad(arrived, ends, constant_values=(1, 0))) / error[:, None]
    # A level that no sample has felt is drawn faintly to the last mean.
    pull = 1e-2 / mean.max() ** 2
    normal = shares.mT @ shares + pull * np.eye(shares.shape[-1])
    means = np.linalg.solve(normal, (shares.mT @ (mean / error) + pull * mean[-1])[..., None])
    means = means.clip(min=0.3 * error.min())
    return (((shares @ means)[..., 0] - mean / error) ** 2).sum(axis=-1), means[..., 0]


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
    """Returns the rows of x with folds that multiply the steady mean by each row of `ratios`.

    The decay in x becomes the one after the stimulus, which is what the means show.
    """
    x, model = x.copy(), stimulus.model
    folds = np.zeros((len(x), stimulus.changes, stimulus.slots))
    if stimulus.shape.protocol == "block":
        folds[..., 0] = -np.log(1 / ratios.clip(0.01, 0.9) - 1)
    elif mechanism:
        values = stimulus.chart.values(x[:, : stimulus.decay_axis])
        folds[..., : len(mechanism)] = log_folds(model, values, mechanism, ratios)
    if "decay" in mechanism:
        x[:, stimulus.decay_axis] -= folds[:, -1, mechanism.index("decay")]
    x[:, stimulus.fold_axes] = folds.reshape(len(x), -1)
    return x


def timed(
    stimulus: Stimulus, x: np.ndarray, chosen: Windows, times: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Returns one x whose changes begin at these times, and take so long if they are gradual."""
    x = stimulus.placed(x, times, np.array(chosen), 0.1 if stimulus.windowed else 0.003)
    if stimulus.shape.gradual:
        room = np.diff(stimulus.times(x[None], np.array([chosen]))[:, 0])
        shares = special.logit((lengths[:-1] / room).clip(0.003, 0.95))
        x[stimulus.length_axes] = np.append(shares, np.log(lengths[-1]))
    return x


def from_curves(
    stimulus: Stimulus, rests: np.ndarray, mechanism: Mechanism, chosen: Windows, tried: list[Curve]
) -> np.ndarray:
    """Returns starts, by curve, resting shape and coordinate."""
    x = np.zeros((len(tried), len(rests), stimulus.size))
    for rows, curve in zip(x, tried, strict=True):
        rows[:] = timed(stimulus, rows[0], chosen, curve.times, curve.lengths)
        rows[:, : stimulus.decay_axis], rows[:, stimulus.decay_axis] = rests, np.log(curve.decay)
    rest = np.exp(rests[0, stimulus.chart.mean_axis])
    ratios = np.array([curve.means[1:] / rest for curve in tried]).repeat(len(rests), axis=0)
    return with_folds(stimulus, x.reshape(-1, stimulus.size), mechanism, ratios).reshape(x.shape)


def for_arms(stimulus: Stimulus, course: Course, x: np.ndarray, mechanism: Mechanism) -> np.ndarray:
    """Returns starts for all the arms, given the lead's own coordinates."""
    arms, one = stimulus.arms, stimulus.but(arms=Arms())
    if isinstance(arms, Doses):
        logs = np.log(arms.doses[arms.doses > 0])
        return np.array([[*x, ec50, 0.0] for ec50 in np.linspace(logs[0], logs[-1], 7)])
    rows = [[x], [x]]
    rest = np.exp(x[one.chart.mean_axis])
    for arm in arms.others:
        # Each gets the folds that its own means suggest: with the lead's times, and with its own.
        (tried, *_), *_ = curves(
            course.alone(arm), one.but(decay=np.exp(x[one.decay_axis]))
        ).values()
        own = with_folds(one, x[None], mechanism, tried.means[None, 1:] / rest)[0]
        rows[0].append(own[one.change_axes])
        rows[1].append(timed(one, own, one.whole, tried.times, tried.lengths)[one.change_axes])
    return np.array([np.concatenate(parts) for parts in rows])
