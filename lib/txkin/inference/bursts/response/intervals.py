"""Profile intervals across the mechanisms and windows of a search."""

from collections.abc import Sequence

import numpy as np

from txkin.inference.bursts.response.coordinates import Hypothesis
from txkin.inference.bursts.response.search import Search
from txkin.inference.bursts.response.tables import shares_of_course, shares_of_windows, union
from txkin.inference.engine import profile
from txkin.inference.engine.maximum import Survey
from txkin.models.bursts.stimulus import Mechanism

# Two fits are one if each quantity differs by less than this share of its interval.
_ALIKE = 0.2
# The rates of a smooth change are costly to follow far out, so an end is left open once it is a
# thousandfold from the estimate.
_REACH = 7.0

Free = dict[int, tuple[int, float, float]]


def across(
    search: Search,
    mechanisms: Sequence[Mechanism],
    drop: float,
    top: float = -np.inf,
    known: np.ndarray | None = None,
    windows: int = 3,
    most: int | None = None,
) -> np.ndarray:
    """Returns each quantity's ends on its scale, with times as shares of the whole course.

    An interval holds every value at which some hypothesis comes within `drop` of the best of
    all. The surveys keep any higher peak that is met on the way.

    Args:
        top: A higher log-likelihood to measure from, such as another model's.
        known: Ends to begin from. The quantities that are NaN there are not looked into.
        windows: Where the data hardly fix the time, a mechanism is profiled in this many. Its
            other windows count whole, and with their best fits.
        most: Only so many mechanisms are profiled. The others count with their best fits.
    """
    stimulus, surveys, ranked = search.stimulus, search.surveys, search.ranked(mechanisms)
    top = max(top, search.top(mechanisms))
    good = [hypothesis for hypothesis in ranked if surveys[hypothesis].best.ll > top - drop]
    # A mechanism that another contains adds nothing to that one's intervals.
    widest = [
        a
        for a in good
        if not any(set(a.mechanism) < set(b.mechanism) and a.windows == b.windows for b in good)
    ]
    profiled = list(dict.fromkeys(hypothesis.mechanism for hypothesis in widest))[:most]
    widest = [hypothesis for hypothesis in widest if hypothesis.mechanism in profiled]
    found = [shares_of_course(stimulus, h, surveys[h].best.quantities[:, None]) for h in good]
    ends = union(found if known is None else [*found, known])
    # Each end is found to within a hundredth of the drop, and needs no more exact climbs.
    search.likelihood.resolution = drop / (2000 if search.stimulus.shape.abrupt else 200)
    for rank, hypothesis in enumerate(widest):
        free = stimulus.varies(hypothesis.mechanism)
        free = {i: same for i, same in free.items() if known is None or not np.isnan(known[i, 0])}
        table = surveys[hypothesis].best.quantities[:, None].repeat(2, axis=1)
        if not stimulus.shape.abrupt:
            free = _not_repeated(search, hypothesis, widest[:rank], free, ends)
        if not free:
            continue
        if sum(other.mechanism == hypothesis.mechanism for other in widest[:rank]) < windows:
            so_far = shares_of_windows(stimulus, hypothesis, ends)
            table[list(free)] = _profiled(search, surveys[hypothesis], free, top, drop, so_far)
        else:
            table[stimulus.time_columns] = -np.inf, np.inf
        ends = union([ends, shares_of_course(stimulus, hypothesis, table)])
    return ends


def table(search: Search, mechanism: Mechanism, ends: np.ndarray) -> np.ndarray:
    """Returns the estimates under one mechanism, and beside them the ends from `across`."""
    hypothesis, best = search.best(mechanism)
    values, free = best.quantities.copy(), list(search.stimulus.varies(mechanism))
    survey = search.surveys[hypothesis]
    if search.stimulus.shape.abrupt:
        values[free] = profile.estimates(search.likelihood, [survey], free, ends[None, free])[0]
    else:
        outer = np.where(values > 0, ends[:, 1], ends[:, 0])
        values = np.where((np.abs(values) > _REACH) & np.isinf(outer), outer, values)
    values = shares_of_course(search.stimulus, hypothesis, values[:, None])
    return np.hstack([values, np.fmin(ends[:, :1], values), np.fmax(ends[:, 1:], values)])


def _not_repeated(
    search: Search,
    hypothesis: Hypothesis,
    earlier: Sequence[Hypothesis],
    free: Free,
    ends: np.ndarray,
) -> Free:
    """Leaves out what an earlier profile has settled, where two mechanisms give one fit.

    With brief bursts, a change in k_off does what one in r does. Their times and bursts agree.
    """
    own, rates = search.surveys[hypothesis].best.quantities, search.stimulus.rates
    names, width = list(search.stimulus.quantities), np.ptp(ends.clip(-6, 6), axis=1)
    shared = [i for i in free if names[i].partition("_fold")[0] not in rates or "decay" in names[i]]
    for other in earlier:
        gaps = np.abs(search.surveys[other].best.quantities.clip(-6, 6) - own.clip(-6, 6))
        same_kind = ("decay" in other.mechanism) == ("decay" in hypothesis.mechanism)
        if same_kind and (gaps[shared] <= _ALIKE * width[shared]).all():
            return {i: free[i] for i in free if i not in shared}
    return free


def _profiled(
    search: Search,
    survey: Survey,
    free: Free,
    top: float,
    drop: float,
    known: np.ndarray,
) -> np.ndarray:
    """The ends of some quantities. Those that are the same but for a sign are walked once."""
    reached: dict[int, np.ndarray] = {}
    for i, (j, sign, offset) in free.items():
        own = np.sort(sign * (known[i] - offset))
        low, high = reached.get(j, own)
        reached[j] = np.array([max(low, own[0]), min(high, own[1])])
    so_far = np.array(list(reached.values()))
    reach = np.inf if search.stimulus.shape.abrupt else _REACH
    (ends,) = profile.intervals(
        search.likelihood, [survey], list(reached), [top], drop, so_far, reach
    )
    found = dict(zip(reached, ends, strict=True))
    return np.array([np.sort(sign * found[j] + offset) for j, sign, offset in free.values()])
