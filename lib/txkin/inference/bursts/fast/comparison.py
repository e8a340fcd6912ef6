"""Whether a quantity differs between two groups of cells.

Each group keeps its own rates. The fold change has a profile-likelihood interval, and the test is
the likelihood ratio against a fold change of one.
"""

import math
from collections.abc import Sequence

import numpy as np

from txkin.compiled import hot, inner, kernel
from txkin.inference.bursts.fast.estimates import (
    QUANTITIES,
    Found,
)
from txkin.inference.bursts.fast.profile import profile
from txkin.inference.bursts.fast.search import (
    bound,
    estimate,
    limit_height,
    narrowed,
    next_trial,
    point_at,
    trace,
)
from txkin.inference.engine.profile import DROP

#: Points in a first scan, which a parabola or Brent's method then refines.
_GRID = 7


@hot
def _reach(a: Found, b: Found, held: int, side: int, angle: float) -> float:
    """How far ln(b / a) goes when the allowed drop is shared between the groups at this angle."""
    out = bound(b.data, b.found, held, side, DROP * math.sin(angle) ** 2)[0]
    back = bound(a.data, a.found, held, -side, DROP * math.cos(angle) ** 2)[0]
    return side * (out - back)


@inner
def _fold_bound(a: Found, b: Found, held: int, side: int) -> float:
    if math.isinf(b.bounds[held, (1 + side) // 2]) or math.isinf(a.bounds[held, (1 - side) // 2]):
        return side * np.inf
    # The angle stops just short of 0 and π/2, where one group would have no drop at all.
    reach, spacing, best = np.empty(_GRID), 1.55 / (_GRID - 1), 0
    for i in range(_GRID):
        reach[i] = _reach(a, b, held, side, 0.01 + i * spacing)
        best = i if reach[i] > reach[best] else best
    i = min(max(best, 1), _GRID - 2)
    peak = i + (reach[i + 1] - reach[i - 1]) / (2 * (2 * reach[i] - reach[i + 1] - reach[i - 1]))
    furthest = reach[best]
    if 0 < peak < _GRID - 1:
        furthest = max(furthest, _reach(a, b, held, side, 0.01 + peak * spacing))
    return side * furthest


@inner
def _best_if_equal(a: Found, b: Found, held: int, null: float) -> float:
    """The highest joint log-likelihood where b's logarithm is a's plus `null`."""
    best, low, high = -np.inf, np.inf, -np.inf
    for side in (-1, 1):
        best = max(best, limit_height(a.found, held, side) + limit_height(b.found, held, side))
    for group, shift in ((a, 0.0), (b, null)):
        for s in (group.bounds[held, 0], estimate(group.found, held), group.bounds[held, 1]):
            if abs(s) < np.inf:
                low, high = min(low, s - shift), max(high, s - shift)
    if low > high:
        return best
    # A group whose best fit is at a limit may draw the shared value beyond every finite bound.
    grid, moved = np.empty(_GRID + 6), np.empty(_GRID + 6)
    for i in range(len(grid)):
        inside = min(max(i - 2, 0), _GRID + 1)
        grid[i] = low + (high - low + 0.01) * inside / (_GRID + 1) + 0.8 * (i - 2 - inside) ** 3
        moved[i] = grid[i] + null
    along_a, along_b = trace(a.data, a.found, held, grid), trace(b.data, b.found, held, moved)
    joint, top = np.empty(len(grid)), 0
    for i in range(len(grid)):
        joint[i] = along_a[i, 0] + along_b[i, 0]
        top = i if joint[i] > joint[top] else top
    if 0 < top < len(grid) - 1:
        bracket = (
            grid[top - 1],
            grid[top],
            grid[top + 1],
            joint[top - 1],
            joint[top],
            joint[top + 1],
        )
        for step in range(100):
            s = next_trial(bracket, step)
            if math.isnan(s):
                break
            ll = profile(a.data, held, s, point_at(along_a, top)).ll
            bracket = narrowed(
                bracket, s, ll + profile(b.data, held, s + null, point_at(along_b, top)).ll
            )
        best = max(best, bracket[4])
    return max(best, joint[top])


@kernel
def compare(a: Found, b: Found, helds: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Returns a row for each held quantity: ln(b / a), its interval, and χ² against `null`."""
    out = np.empty((len(helds), 4))
    for k, held in enumerate(helds):
        out[k, 0] = estimate(b.found, held) - estimate(a.found, held)
        for end in range(2):
            out[k, 1 + end] = _fold_bound(a, b, held, 2 * end - 1)
        lost = a.found.best.ll + b.found.best.ll - _best_if_equal(a, b, held, null[k])
        out[k, 3] = max(2 * lost, 0.0)
    return out


def places(names: Sequence[str]) -> np.ndarray:
    """Returns the numbers by which the fast path knows some quantities."""
    return np.array([QUANTITIES.index(name) for name in names])
