"""The mean count along a series of doses: whether it has a trend, and its Hill curve.

This needs no model of the promoter. It is weighted least squares on the logarithm of each slide's
mean, where a slide is one replicate at one dose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from txkin import rules
from txkin.inference.bursts.data.sample import Sample
from txkin.inference.engine import profile, scatter
from txkin.inference.engine.likelihood import FAR, Point
from txkin.inference.engine.maximum import Survey
from txkin.inference.engine.trials import Trial, settle
from txkin.models.bursts.dose import log_fold
from txkin.words.findings import DoseResponse, Estimate

#: Fewer doses than this, 0 included, are only groups to compare.
FEWEST_DOSES = 3
# The Hill slope is sought between these. No series of doses tells a steeper one from a step.
_SLOPES = np.log([0.2, 20.0])
# Past these log odds, a slope is within a tenth of one of those.
_AT_LIMIT = 4.0
# The level at no dose, the greatest fold, the EC50 and the slope.
_PARAMETERS = 4
# The trends that are tried are sigmoids of ln(dose), with this share of its range as their scale.
_TREND_WIDTH = 1 / 8
_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class _Spread(NamedTuple):
    """The variance of a weighted residual: as seen, on so many df, and from counting alone."""

    seen: float
    df: float
    chance: float

    @property
    def enlarged(self) -> float:
        """The variance at which a normal's 95% interval is Student's, and no less than chance's."""
        t = special.stdtrit(self.df, 1 - rules.LEVEL / 2)
        return max(self.seen * (t / scatter.Z) ** 2, self.chance)


class _Slides:
    """Each slide's log mean, weighted, with the overall level or each day's level taken out.

    Attributes:
        doses: Those that have cells, in rising order.
        table: Each slide's `dose`, `replicate`, `mean`, and the counting `error` of its logarithm.
        effects: What each dose's log mean adds to `y`, in a column for each.
        pure: The spread between replicates of one dose. Its df are 0 if there are none.
    """

    def __init__(self, doses: Sequence[float], samples: Sequence[Sample], paired: bool) -> None:
        rows = pd.concat(map(_slides, doses, samples), ignore_index=True).dropna()
        self.doses, at = np.unique(rows["dose"], return_inverse=True)
        self.logs, self._variance = rows.pop("log").to_numpy(), rows["error"].to_numpy() ** 2
        self.table, self._member = rows, np.eye(len(self.doses))[at]
        days = pd.get_dummies(rows["replicate"]).to_numpy(float)
        rank = np.linalg.matrix_rank(np.hstack([self._member, days]))
        # Days must link all the doses, and leave some scatter to judge them against.
        self.paired = bool(paired and len(self.doses) + days.shape[1] - 1 == rank < len(rows))
        self._levels = days if self.paired else np.ones((len(rows), 1))
        self._weigh(scatter.USUAL**2)
        # Two more degrees of freedom keep a scatter that is small by luck out of the weights.
        df = self.pure.df
        self._weigh((df * self.between(self.pure.seen) + 2 * scatter.USUAL**2) / (df + 2))

    def _weigh(self, between: float) -> None:
        self.weights = 1 / (self._variance + between)
        root = np.sqrt(self.weights)
        basis = np.linalg.qr(root[:, None] * self._levels)[0]
        without_levels = (np.eye(len(root)) - basis @ basis.T) * root
        self.y, self.effects = without_levels @ self.logs, without_levels @ self._member
        self.lever = np.linalg.pinv(self.effects, rtol=1e-10)
        df = len(root) - basis.shape[1] - len(self.doses) + 1
        residual = self.y - self.effects @ self.lever @ self.y
        chance = float(np.mean(self.weights * self._variance))
        self.pure = _Spread(float(residual @ residual) / max(df, 1), df, chance)

    def between(self, seen: float) -> float:
        """Returns the variance between slides that gives weighted residuals this variance."""
        return max(seen - self.pure.chance, 0) / float(self.weights.mean())

    def spread(self, squares: float, df: float) -> _Spread:
        """Returns the spread that a sum of squares shows, with the stated prior if df are few."""
        if df > rules.FEW_DF:
            return _Spread(squares / df, df, self.pure.chance)
        expected = self.pure.chance + rules.PRIOR_SCATTER**2 * float(self.weights.mean())
        total = max(df, 0) + rules.PRIOR_DF
        return _Spread((squares + rules.PRIOR_DF * expected) / total, total, self.pure.chance)

    def level(self, curve: np.ndarray) -> float:
        """Returns the log mean at no dose that puts a curve of log folds through the slides."""
        return float(np.average(self.logs - self._member @ curve, weights=self.weights))


class _Hill:
    """The likelihood of ln(greatest fold), ln(EC50 / the middle dose) and the slope's log odds."""

    def __init__(self, slides: _Slides) -> None:
        with np.errstate(divide="ignore"):
            logs = np.log(slides.doses)
        given = logs[np.isfinite(logs)]
        self.slides, self.middle, self.reach = slides, given[[0, -1]].mean(), np.ptp(given) / 2
        self.log_doses, self.variance = logs - self.middle, 1.0

    def __call__(self, x: np.ndarray, dataset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's log-likelihood. The quantities are the coordinates."""
        return -self.squares(x) / (2 * self.variance), x

    def curves(self, x: np.ndarray) -> np.ndarray:
        """Returns the log fold at each dose, for each row."""
        return log_fold(self.log_doses, x[:, :1], x[:, 1:2], _slope(x[:, 2:]))

    def squares(self, x: np.ndarray) -> np.ndarray:
        """Returns each row's weighted sum of squared residuals."""
        residual = self.slides.y - self.curves(x) @ self.slides.effects.T
        return np.vecdot(residual, residual)

    def grid(self) -> np.ndarray:
        """Returns a grid of EC50s and slopes, each with the greatest fold that suits it best."""
        even, given = np.linspace(-4, 4, 9), self.log_doses[np.isfinite(self.log_doses)]
        wide, rows = np.linspace(-self.reach - 4, self.reach + 4, 31), []
        for odds in even:
            # A steep curve changes only where it passes through a dose.
            near = np.add.outer(given, even[2:-2] / _slope(odds)).ravel()
            rows += [(0, log_ec50, odds) for log_ec50 in (*wide, *near)]
        x = np.array(rows)
        for step in 16 * 0.6 ** np.arange(16):
            tried = x[:, None] + np.outer([0, -step, step], [1, 0, 0])
            best = self.squares(tried.reshape(-1, 3)).reshape(-1, 3).argmin(axis=1)
            x = tried[np.arange(len(x)), best]
        return x


def fit(
    doses: Sequence[float], unit: str | None, samples: Sequence[Sample], paired: bool
) -> DoseResponse:
    """Returns what the means of some samples show, one at each dose."""
    slides = _Slides(doses, samples, paired)
    hill = _Hill(slides)
    grid = hill.grid()
    # A steep curve has a peak between each two doses, so each slope gets a climb of its own.
    heights = pd.Series(hill.squares(grid)).groupby(grid[:, 2]).idxmin()
    peaks = settle(hill, [Trial(0, x) for x in grid[heights.to_numpy()]])
    best = max(peaks, key=lambda peak: peak.ll).x[None]
    squares, pure, df = hill.squares(best).item(), slides.pure, len(slides.doses) - _PARAMETERS
    spread = slides.spread(squares, pure.df + max(df, 0))
    hill.variance = spread.enlarged

    p_value, turn = _trend(hill, spread), _turn(slides)
    shape = "non-monotonic" if turn else "no trend" if p_value >= rules.LEVEL else ""
    found = [_UNKNOWN] * 3
    if not shape:
        shape = "rising" if best[0, 0] > 0 else "falling"
        found = _estimates(hill, np.array([peak.x for peak in peaks]), grid)
    misfit = np.nan
    if pure.df and df > 0:
        excess = max(squares - pure.seen * pure.df, 0)
        tests = special.fdtrc(df, pure.df, excess / df / max(pure.seen, 1e-12))
        misfit = max(tests, special.chdtrc(df, excess / pure.chance))
    (log_max, log_ec50, slope), level = best[0], slides.level(hill.curves(best)[0])
    return DoseResponse(
        unit=unit,
        slides=slides.table,
        shape=shape,
        p_value=p_value,
        turn=turn,
        **dict(zip(("max_fold", "ec50", "hill"), found, strict=True)),
        best=(level, float(log_max), float(log_ec50 + hill.middle), float(_slope(slope))),
        lack_of_fit_p=float(misfit),
        scatter=slides.between(spread.seen) ** 0.5,
        uncertain_scatter=slides.between(spread.enlarged) ** 0.5,
        df=int(pure.df + max(df, 0)),
        replicate_df=int(pure.df),
        paired=slides.paired,
    )


def _slides(dose: float, sample: Sample) -> pd.DataFrame:
    sums = sample.levels
    logs, variance = sums.replicates
    with np.errstate(invalid="ignore"):
        columns = {"replicate": sample.replicates or [""], "mean": sums.total / sums.exposure}
    error = np.sqrt(variance + sums.from_slopes)
    return pd.DataFrame({"dose": dose} | columns | {"error": error, "log": logs})


def _slope(odds: np.ndarray) -> np.ndarray:
    return np.exp(_SLOPES[0] + np.ptp(_SLOPES) * special.expit(odds))


def _trend(hill: _Hill, spread: _Spread) -> float:
    """The p-value of the best of a family of sigmoids, from the length of their path on a sphere.

    With no trend the EC50 means nothing, so a likelihood ratio is not χ². The length bounds the
    chance that the t statistic rises past its maximum somewhere along the path (Rice's formula).
    """
    centres = np.linspace(-2, 1.5, 200)[:, None]
    shapes = special.expit((hill.log_doses / hill.reach - centres) / (2 * _TREND_WIDTH))
    path = shapes @ hill.slides.effects.T
    path /= np.linalg.norm(path, axis=1, keepdims=True)
    length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum() / np.pi
    top = np.abs(path @ hill.slides.y).max()
    t, z, df = top / max(spread.seen, 1e-12) ** 0.5, top / spread.chance**0.5, spread.df
    by_scatter = 2 * special.stdtr(df, -t) + length * (1 + t**2 / df) ** (-df / 2)
    by_chance = 2 * special.ndtr(-z) + length * np.exp(-(z**2) / 2)
    return float(min(max(by_scatter, by_chance), 1))


def _turn(slides: _Slides) -> tuple[float, float, float] | None:
    """Three doses, if the mean is shown both to rise and to fall along them."""
    spread = slides.spread(slides.pure.seen * slides.pure.df, slides.pure.df)
    # With no replicates a turn would pass for scatter, so the prior's scatter is taken as known.
    df = spread.df if slides.pure.df else np.inf
    first, later = np.triu_indices(len(slides.doses), 1)
    contrasts = slides.lever[later] - slides.lever[first]
    steps = contrasts @ slides.y / np.linalg.norm(contrasts, axis=1)
    # Both must be shown, so each is tested on one side, for the best of all the pairs of doses.
    tail = 1 - rules.LEVEL / len(steps)
    needed = max(
        special.stdtrit(df, tail) * spread.seen**0.5,
        special.ndtri(tail) * spread.chance**0.5,
    )
    if min(steps.max(), -steps.min()) <= needed:
        return None
    one, other = sorted((steps.argmax(), steps.argmin()), key=lambda i: first[i] + later[i])
    means = np.sign(steps[one]) * (slides.lever @ slides.y)
    start, end = first[one], later[other]
    inside = np.arange(len(means))[start + 1 : end]
    before, at, after = slides.doses[[start, inside[means[inside].argmax()], end]].tolist()
    return before, at, after


def _estimates(hill: _Hill, peaks: np.ndarray, grid: np.ndarray) -> list[Estimate]:
    """The greatest fold, the EC50 and the slope. What lies beyond the doses is left open."""
    survey, slides = Survey(0), hill.slides
    survey.add_peaks(settle(hill, [Trial(0, x) for x in peaks]))
    # Smooth and steep curves are separate branches of a profile. Each walk starts on the furthest.
    cut = 2 * hill.variance * (profile.DROP - survey.best.ll)
    x = grid[hill.squares(grid) < cut].repeat(2, axis=0)
    for step in 0.5 ** np.arange(9):
        further = x + np.outer(np.resize([-step, step], len(x)), [1, 0, 0])
        x = np.where((hill.squares(further) < cut)[:, None], further, x)
    x = x[np.r_[x.argmin(axis=0), x.argmax(axis=0)]] if len(x) else x
    survey.points += map(Point, x, hill(x, np.zeros(len(x)))[0].tolist(), x)
    ends = profile.intervals(hill, [survey], range(3))[0]
    table = np.column_stack([survey.best.x, ends])
    fold, ec50, slope = table

    # An EC50 outside the doses rests on the formula alone, and so does the plateau beyond it.
    below, above = ec50[1] < -hill.reach, ec50[2] > hill.reach
    ec50[1:] = np.where([below, above], [-np.inf, np.inf], ec50[1:].clip(-hill.reach, hill.reach))
    # A dose with no mRNA at all bounds the fold on one side only.
    means = slides.table.groupby("dose")["mean"].sum().to_numpy()
    if above or (below and slides.doses[0] > 0) or not means[[0, -1]].all():
        fold[2 if fold[0] > 0 else 1] = np.copysign(np.inf, fold[0])
    slope[:] = np.where(np.abs(slope) > _AT_LIMIT, np.copysign(np.inf, slope), slope)
    table[np.abs(table[:, 0]) > [FAR, hill.reach, _AT_LIMIT], 0] = np.nan
    fold[0] = np.nan if np.isnan(ec50[0]) and np.isinf(fold[1:]).any() else fold[0]
    slopes = np.where(np.isinf(slope), np.exp(slope), _slope(slope))
    return [Estimate(*row.tolist()) for row in (np.exp(fold), np.exp(ec50 + hill.middle), slopes)]
