"""Which shapes of stimulus a course calls for, and what else its means show with no model."""

import numpy as np
import pandas as pd
from scipy import optimize, special

from txkin.inference.bursts.response.arms import Arms, Conditions, Doses
from txkin.inference.bursts.response.course import Course
from txkin.inference.engine.scatter import USUAL
from txkin.models.bursts.stimulus import Shape, Signal
from txkin.rules import LEVEL

#: The times after the stimulus that each change needs.
TIMES_PER_CHANGE = 2
# Slides differ by about this share at the least, however many cells they hold.
_LEAST_SCATTER = 0.05
# A turn must gain this much χ² over every curve that only rises or only falls. A level that is
# truly flat does so in under one course in a hundred.
_TURN = 9.0
# A mean that comes back by less than this share of its change cannot show a second change's rates.
# It counts as misfit instead, which widens the intervals.
_LEAST_RETURN = 0.25


def arms(course: Course) -> Arms:
    """Returns how the arms differ. The one that shows its response best leads."""
    (rest, _), (mean, error, _) = course.resting(), course.moments()
    # One sample that lies far out says less about a time course than several that lie nearer.
    seen = np.bincount(course.arm_of, np.abs(mean - rest) / error * (course.clock > 0))
    later = np.bincount(course.arm_of, course.clock > 0)
    lead = int(np.lexsort([seen, later >= min(later.max(), TIMES_PER_CHANGE)])[-1])
    if course.experiment.dose is not None:
        return Doses(course.labels, lead, (mean - rest)[course.samples(lead)].sum() > 0)
    return Conditions(len(seen), lead) if len(seen) > 1 else Arms()


def turn(course: Course) -> int | None:
    """Returns the place of the time at which one arm's mean clearly turns back, if it does."""
    mean, error, _ = course.moments()
    variance = np.maximum(
        (course.slide_scatter() or 1) * error**2, error**2 + (_LEAST_SCATTER * mean) ** 2
    )

    def fitted(part: slice, rising: bool) -> np.ndarray:
        return optimize.isotonic_regression(
            mean[part], weights=1 / variance[part], increasing=rising
        ).x

    def misfit(curve: np.ndarray) -> float:
        return float(((curve - mean) ** 2 / variance).sum())

    one_way = min(misfit(fitted(slice(None), rising)) for rising in (True, False))
    curves = [
        np.append(fitted(slice(j + 1), rising), fitted(slice(j + 1, None), not rising))
        for j in range(1, len(mean) - 1)
        for rising in (True, False)
    ]
    if not curves or one_way - misfit(curve := min(curves, key=misfit)) <= _TURN:
        return None
    peak = 1 + int(np.abs(curve - curve[0])[1:-1].argmax())
    is_large = abs(curve[-1] - curve[peak]) > _LEAST_RETURN * abs(curve[peak] - curve[0])
    return peak if is_large else None


def furthest(course: Course, dispersion: float) -> pd.DataFrame:
    """Returns, by arm, the `time` at which the mean is most clearly far from its level at `rest`.

    `mean` is the level then, and `low` and `high` are the 95% interval of that `fold`. With no
    replicates to show how far slides scatter, the fit's `dispersion` does.
    """
    (rest, rest_error), (mean, error, _) = course.resting(), course.moments()
    known, base = np.maximum(mean, error), max(rest, rest_error)
    logs, spread = np.log(known / base), np.hypot(error / known, rest_error / base)
    # A fit can miss the means for other reasons, so it is not believed past the usual scatter.
    most = np.hypot(spread, 2**0.5 * USUAL)
    seen = course.slide_scatter()
    spread = spread * seen**0.5 if seen else np.minimum(spread * dispersion**0.5, most)
    rows = {}
    for arm in np.unique(course.arm_of[course.clock > 0]):
        own = np.flatnonzero((course.arm_of == arm) & (course.clock > 0))
        # The furthest of several means is partly lucky, so its interval holds for all at once.
        half = special.ndtri(1 - LEVEL / 2 / len(own)) * spread
        j = own[(np.abs(logs) - half)[own].argmax()]
        low, high = np.exp(logs[j] + half[j] * np.array([-1, 1]))
        fold, high = (mean[j] / rest, high) if rest else (np.inf, np.inf)
        rows[arm] = course.clock[j], rest, mean[j], fold, low * (mean[j] > 0), high
    columns = ["time", "rest", "mean", "fold", "low", "high"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns)


def weighed(protocol: str, course: Course, signal: Signal | None) -> list[Shape]:
    """Returns the shapes to fit. The last contains the others."""
    later = [
        int((course.clock[course.samples(arm)] > 0).sum()) for arm in range(len(course.labels))
    ]
    if signal:
        return [Shape("signal", signal=signal)]
    if protocol != "auto":
        return [Shape(protocol, protocol == "gradual", ideal=protocol == "block" and later == [1])]
    # A low dose has a small response, in which the scatter of slides would pass for a turn.
    judged = range(len(later)) if course.experiment.dose is None else [arms(course).lead]
    allowed = (arm for arm in judged if later[arm] >= 2 * TIMES_PER_CHANGE)
    if any(turn(course.alone(arm)) for arm in allowed):
        return [Shape("gradual", gradual=True), Shape("pulse", gradual=True)]
    return [Shape("step")] * (len(later) == 1) + [Shape("gradual", gradual=True)]
