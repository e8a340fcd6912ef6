"""One gene's counts, arranged as weights on a small table of log-probabilities.

Cells with the same count enter the likelihood as one term. Where sizes differ, ln P(m | r·size) is
interpolated in ln size between Chebyshev nodes, which turns the sum over cells into a weighted sum
over nodes. A small count is interpolated at fixed m. A large one is interpolated along a ray on
which it grows with size, as the distribution's sharp upper edge does, so it needs no more nodes.
The rays must follow the gene's own `power` of size, or they would cross that edge.
"""

import math

import numpy as np

from txkin.compiled import hot, inner, kernel
from txkin.inference.bursts.data.population import MAX_NODES, Gene, Population, add_moments
from txkin.observations.weighted import WeightedCounts

#: A ray passes between whole counts, and ln P is read off the polynomial through `_STENCIL` of
#: them. That is accurate from `_RAY_FROM` mRNAs up, so rays start there.
_STENCIL, _RAY_FROM = 8, 16
#: A tiny cell with a high count would otherwise call for a vast table.
_RAY_TO = 400_000
_LAGRANGE = tuple(1 / math.prod(i - j for j in range(_STENCIL) if j != i) for i in range(_STENCIL))


@hot
def first_nodes(cells: Population, n_cells: float, total: float) -> int:
    """Returns a guess at the nodes that a gene needs. One that is too low costs only time."""
    # An empirical rule: more cells, and higher counts, show finer detail across sizes.
    detail = cells.half_range * (1 + 0.25 * math.log(total) + 0.3 * math.log1p(total / n_cells))
    return min(3 + int(detail), 32) if cells.half_range > 0 else 1


@hot
def more_nodes(nodes: int) -> int:
    """Returns the next number of nodes, which is enough more to reveal the error of this one."""
    return min(nodes + 2 + nodes // 4, MAX_NODES)


@hot
def _ray_top(cells: Population, power: float, cell: int, count: float) -> float:
    """The highest count on a cell's ray, or 0 if the cell is held at its own count."""
    if not (count > _RAY_FROM and cells.half_range > 0):
        return 0.0
    top = _along_ray(cells, power, cell, count, math.copysign(1.0, power))
    return top if top < _RAY_TO else 0.0


@hot
def _along_ray(cells: Population, power: float, cell: int, count: float, position: float) -> float:
    """The count that stands for a cell's own at another position in the range of sizes."""
    growth = math.exp(power * cells.half_range * (position - cells.position[cell]))
    return _RAY_FROM + (count - _RAY_FROM) * growth


@hot
def _add_between(weights: np.ndarray, m: float, weight: float) -> None:
    """Spread a weight at a fractional count over the whole counts around it."""
    first = int(m) - _STENCIL // 2 + 1
    # The offset keeps a whole m from dividing zero by zero.
    place = m - first + 1e-11 * (m == int(m))
    for i in range(_STENCIL):
        weight *= place - i
    for i in range(_STENCIL):
        weights[first + i] += weight * _LAGRANGE[i] / (place - i)


@inner
def _gather(
    cells: Population, gene: Gene, nodes: int, power: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Moments of the cells held at fixed m, as moments[slot[class, m]], and the highest count read.

    The first rows are each class's zeros.
    """
    top, ray_top, classes = 0, 0.0, len(cells.moments)
    for i, cell in enumerate(gene.cells):
        count = gene.counts[i]
        highest = _ray_top(cells, power, cell, count)
        ray_top = max(ray_top, highest)
        if not highest and count > top:
            top = int(count)
    slot = np.zeros((classes, top + 1), np.int64)
    moments = np.zeros((classes + min(len(gene.cells), classes * top) + 1, nodes))
    used = classes
    for i, cell in enumerate(gene.cells):
        count, c = gene.counts[i], cells.kind[cell]
        if count == 0:
            continue
        # Whatever is listed is not a zero.
        add_moments(moments[c], cells.position[cell], -cells.frequency[cell])
        if count > 0 and not _ray_top(cells, power, cell, count):
            if slot[c, int(count)] == 0:
                slot[c, int(count)] = used
                used += 1
            add_moments(moments[slot[c, int(count)]], cells.position[cell], cells.frequency[cell])
    for c in range(classes):
        for j in range(nodes):
            moments[c, j] += cells.moments[c, j]
    return moments, slot, max(top, int(ray_top) + _STENCIL if ray_top > 0 else 0)


@kernel
def weighted_counts(cells: Population, gene: Gene, nodes: int, power: float) -> WeightedCounts:
    """Returns the counts, weighted for interpolation between `nodes` sizes."""
    moments, slot, top = _gather(cells, gene, nodes, power)
    rays, on_rays = np.empty(len(gene.cells), np.int64), 0
    total, exposure = 0.0, cells.total_exposure
    n, classes = cells.n_cells, len(cells.moments)
    for i, cell in enumerate(gene.cells):
        if gene.counts[i] >= 0:
            total += cells.frequency[cell] * gene.counts[i]
            rays[on_rays] = i
            on_rays += _ray_top(cells, power, cell, gene.counts[i]) > 0
        else:
            n -= cells.frequency[cell]
            exposure -= cells.frequency[cell] * cells.exposure[cell]

    room = nodes * min(len(moments) + _STENCIL * on_rays, classes * (top + 1))
    first, m, weight = (
        np.empty(classes * nodes + 1, np.int64),
        np.empty(room, np.int64),
        np.empty(room),
    )
    size, basis, by_count = np.empty(nodes), np.empty(nodes), np.empty(top + 1)
    first[0] = used = 0
    for block in range(classes * nodes):
        c, node = divmod(block, nodes)
        position = math.cos(math.pi * (node + 0.5) / nodes)
        size[node] = math.exp(cells.centre + cells.half_range * position)
        if cells.moments[c, 0] > 0:
            # The node's Lagrange polynomial, as a Chebyshev series.
            basis.fill(0.0)
            add_moments(basis, position, 2 / nodes)
            basis[0] /= 2
            by_count.fill(0.0)
            for count in range(slot.shape[1]):
                row = slot[c, count] if count else c
                for j in range(nodes if row or count == 0 else 0):
                    by_count[count] += basis[j] * moments[row, j]
            for i in rays[:on_rays]:
                cell = gene.cells[i]
                if cells.kind[cell] == c:
                    share = cells.frequency[cell] * _series(basis, cells.position[cell])
                    stand_in = _along_ray(cells, power, cell, gene.counts[i], position)
                    _add_between(by_count, stand_in, share)
            for count in range(top + 1):
                if by_count[count] != 0:
                    m[used], weight[used] = count, by_count[count]
                    used += 1
        first[block + 1] = used
    return WeightedCounts(first, m, weight, size, cells.synchronised, n, total / exposure)


@hot
def _series(coefficients: np.ndarray, x: float) -> float:
    """A Chebyshev series at x."""
    total, this, before = 0.0, 1.0, x
    for coefficient in coefficients:
        total += coefficient * this
        this, before = 2 * x * this - before, this
    return total
