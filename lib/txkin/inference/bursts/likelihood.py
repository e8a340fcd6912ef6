"""A model joined to weighted counts: the likelihood that the engine is given."""

import copy
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from txkin.inference.bursts import thinning
from txkin.inference.bursts.gene_data import GeneData
from txkin.inference.bursts.weights import weigh
from txkin.models.bursts.charts import Values
from txkin.models.bursts.model import Model, Query
from txkin.observations.weighted import Block, blocks

# Tables for more sets of values than this no longer fit in the processor's cache.
_MOST_SETS = 2048


class Dataset(NamedTuple):
    """One gene's counts in one group of cells."""

    blocks: list[Block]
    synchronised: bool
    n_cells: float
    #: The mean count of one copy in a cell of size 1.
    mean: float

    @property
    def top(self) -> int:
        """The highest count that a likelihood needs."""
        return max((int(block.m[-1]) for block in self.blocks if len(block.m)), default=0)

    @property
    def noise(self) -> float:
        """A rough estimate of one copy's v = (variance - mean) / mean², to start a search from."""
        pairs = chance = expected = 0.0
        for copies, size, m, weight, factor, *_ in self.blocks:
            mean, cells = self.mean * copies * size * factor, weight.sum()
            pairs += weight @ (m * (m - 1.0)) - cells * mean**2
            chance += cells * mean**2 / (1 if self.synchronised else copies)
            expected += cells * mean
        # A search cannot start at or below zero, so start where chance alone could have put it.
        return max(pairs / chance, math.sqrt(self.n_cells) / expected)


def dataset(data: GeneData, nodes: int, highest: float = math.inf) -> Dataset:
    """Returns a gene's counts: weighted for so many sizes, or else thinned to about `highest`."""
    parts, total, exposure = [], 0.0, 0.0
    for own, factor, speed in data.parts:
        counts = weigh(own.cells, own.gene, nodes if own.cells.half_range else 1)
        period = own.gene.period
        parts += [b._replace(factor=factor, speed=speed, period=period) for b in blocks(counts)]
        if counts.n_cells:
            total += counts.n_cells * counts.mean
            exposure += counts.n_cells * factor
    if highest < math.inf and exposure:
        parts = thinning.thinned_blocks(data, highest)
    n_cells = round(sum(float(block.weight.sum()) for block in parts), 3)
    mean = total / exposure if exposure else 0.0
    return Dataset(parts, data.cells.synchronised, n_cells, mean)


def work(model: Model, parts: Sequence[Block], synchronised: bool) -> float:
    """Returns roughly the nanoseconds that one evaluation of these blocks takes."""
    queries = (Query(b.m, 1 if synchronised else b.copies) for b in parts if len(b.m))
    return sum(map(model.work, queries))


class _Stack(NamedTuple):
    """One block of some data sets, on the union of their counts."""

    query: Query
    #: By data set.
    size: np.ndarray
    factor: np.ndarray
    speed: np.ndarray
    weight: np.ndarray


class CountLikelihood:
    """A model's likelihood for each of some data sets, as the engine's `Likelihood`.

    Its quantities are the model's, in their order.
    """

    def __init__(self, model: Model, datasets: Sequence[Dataset]) -> None:
        self.model, self.datasets, self.chart = model, datasets, model.chart()
        self.n_datasets, self.climbs = len(datasets), self.chart.climbs
        # Data sets of one layout, whose highest counts are alike, share their calls to the model.
        batches: dict[Hashable, list[int]] = {}
        for i, one in enumerate(datasets):
            layout = tuple(block.copies for block in one.blocks), one.synchronised
            batches.setdefault((layout, (one.top + 16).bit_length()), []).append(i)
        self._batches = [_stacks([datasets[i] for i in members]) for members in batches.values()]
        self._batch, self._row = np.empty((2, len(datasets)), np.int64)
        for batch, members in enumerate(batches.values()):
            self._batch[members], self._row[members] = batch, range(len(members))

    def of(self, model: Model) -> "CountLikelihood":
        """Returns another model's likelihood for the same data sets."""
        other = copy.copy(self)
        other.model, other.chart = model, model.chart()
        other.climbs = other.chart.climbs
        return other

    def __call__(self, x: np.ndarray, dataset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's log-likelihood, and its quantities on their scales without ends."""
        with np.errstate(all="ignore"):
            values = self.chart.values(x)
        return self.at(values, dataset), self.quantities(values)

    def quantities(self, values: Values) -> np.ndarray:
        """Returns a row of the model's quantities, on their scales, for each set of values."""
        with np.errstate(all="ignore"):
            reported = values | self.model.bursts(values)
            scaled = np.array([q.scale(reported[k]) for k, q in self.model.quantities.items()])
        # A share of exactly 0 or 1 is only rounding, and must stay a finite distance away.
        return scaled.T.clip(-100, 100)

    def at(self, values: Values, dataset: np.ndarray) -> np.ndarray:
        """Returns the log-likelihood of each set of values; -inf where they are out of reach."""
        ll = np.zeros(len(dataset))
        with np.errstate(all="ignore"):
            # A solver must not be sent after the tail of a distribution that overflowed.
            sane = np.abs(sum(values.values())) < np.inf
            for rows, table, weight in self._tables(values, dataset, sane):
                ll[rows] += np.vecdot(table, weight)
        return np.where(sane & (ll < np.inf), ll, -np.inf)

    def scores(self, x: np.ndarray, moved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each data set's score and Fisher information at its row of x.

        They are per step to each of the nearby places in `moved`: by place, data set and
        coordinate.
        """
        k, every = len(moved), np.arange(self.n_datasets)
        score, information = np.zeros((len(x), k)), np.zeros((len(x), k, k))
        with np.errstate(all="ignore"):
            places = (self._tables(self.chart.values(y), every, every >= 0) for y in (x, *moved))
            for (rows, table, weight), *others in zip(*places, strict=True):
                change = np.expm1([other[1] - table for other in others]).swapaxes(0, 1)
                expected = np.exp(table) * weight.sum(axis=-1, keepdims=True)
                score[rows] += np.vecdot(change, np.atleast_2d(weight)[:, None])
                information[rows] += (change * expected[:, None]) @ change.swapaxes(1, 2)
        usable = np.isfinite(information).all(axis=(1, 2)) & np.isfinite(score).all(axis=1)
        score[~usable], information[~usable] = 0, 0
        return score, information

    def starts(self, dataset: int) -> np.ndarray:
        """Returns rows of x that match the data set's mean and noise."""
        return self.chart.starts(self.datasets[dataset].mean, self.datasets[dataset].noise)

    def limits(self, dataset: int) -> dict[str, np.ndarray]:
        """Returns a start at each of the model's named limits."""
        return self.chart.limits(self.datasets[dataset].mean, self.datasets[dataset].noise)

    def _tables(
        self, values: Values, dataset: np.ndarray, wanted: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yields some of the wanted sets of values, their ln P in one block, and its weights."""
        for batch, stacks in enumerate(self._batches):
            chosen = np.flatnonzero(wanted & (self._batch[dataset] == batch))
            for first in range(0, len(chosen), _MOST_SETS):
                these = chosen[first : first + _MOST_SETS]
                own = {name: value[these] for name, value in values.items()}
                for query, size, factor, speed, weight in stacks:
                    rows = 0 if len(size) == 1 else self._row[dataset[these]]
                    condition = query._replace(
                        size=size[rows], factor=factor[rows], speed=speed[rows]
                    )
                    if query.period is not None:
                        condition = condition._replace(period=query.period[rows])
                    yield these, self.model.under(condition, own), weight[rows]


def _stacks(datasets: Sequence[Dataset]) -> list[_Stack]:
    # Bursts a few times the highest count stay in reach, and no evaluation takes long.
    reach, stacks = 5000.0 + 150 * max(one.top for one in datasets), []
    for alike in zip(*(one.blocks for one in datasets), strict=True):
        m = np.unique(np.concatenate([block.m for block in alike]))
        if len(m):
            weight = np.zeros((len(alike), len(m)))
            for row, block in zip(weight, alike, strict=True):
                row[np.searchsorted(m, block.m)] = block.weight
            periods = None if alike[0].period is None else np.array([b.period for b in alike])
            query = Query(m, alike[0].copies, datasets[0].synchronised, reach=reach, period=periods)
            size, factor, speed = np.array(
                [(block.size, block.factor, block.speed) for block in alike]
            ).T
            stacks.append(_Stack(query, size, factor, speed, weight))
    return stacks
