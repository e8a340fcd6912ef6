"""One gene's counts, reduced to the distinct kinds of cell that a fit works with."""

from typing import NamedTuple

import numpy as np

from txkin.inference.bursts.population import Gene, Population, population
from txkin.inference.bursts.summaries import observed_cells
from txkin.observations.cells import Cells


class GeneData(NamedTuple):
    """The cells, and a gene's counts in them."""

    cells: Population
    gene: Gene
    #: The same cells by replicate, if those are labelled.
    replicates: tuple["Replicate", ...] = ()
    #: A first estimate of the exponent of size, if that is to be fitted.
    size_power: float | None = None
    #: The same cells by labelling time, if those differ. Each gene there has its own `period`.
    times: tuple["Replicate", ...] = ()

    @property
    def parts(self) -> list["Replicate"]:
        """The sets of cells that share a replicate and a labelling time, and so all their rates."""
        return [
            Replicate(own.data, whole.factor * own.factor, whole.speed * own.speed)
            for whole in self.replicates or [Replicate(self)]
            for own in whole.data.times or [Replicate(whole.data)]
        ]

    @property
    def top(self) -> int:
        """The highest count."""
        return int(np.nanmax(self.gene.counts, initial=0))

    @property
    def copy_numbers(self) -> list[int]:
        """The copy numbers that some cell has."""
        return (np.flatnonzero(self.cells.moments[:, 0]) + 1).tolist()

    @property
    def rows(self) -> np.ndarray:
        """The count, cells, copies, size, factor, speed and period (or 0) of each kind of cell."""
        parts = []
        for (cells, gene, *_), factor, speed in self.parts:
            m, copies = np.zeros(len(cells.kind)), cells.kind + 1
            m[gene.cells] = gene.counts
            size, period = cells.exposure / copies, gene.period or 0
            columns = m, cells.frequency, copies, size, factor, speed, period
            parts.append(np.array(np.broadcast_arrays(*columns))[:, ~np.isnan(m)])
        return np.hstack(parts)

    def histogram(self, copies: int) -> np.ndarray:
        """Returns how many of the cells with so many copies hold 0, 1, 2, … mRNAs."""
        if copies not in self.copy_numbers:
            return np.zeros(1)
        return observed_cells(self.cells, self.gene, copies - 1)


class Replicate(NamedTuple):
    """One replicate's cells, and what multiplies its rates of transcription and of switching."""

    data: GeneData
    factor: float = 1.0
    speed: float = 1.0


def gene_data(given: Cells, copy_model: str) -> GeneData:
    """Returns the complete rows, with cells that are alike merged."""
    counts, frequency, copies, size = given.rows(given.complete & (given.frequency > 0))
    if len(size) and size.min() == size.max():
        shape = int(counts.max()) + 1, int(copies.max()) + 1
        kinds = np.ravel_multi_index((counts.astype(np.int64), copies.astype(np.int64)), shape)
        frequency = np.bincount(kinds, frequency)
        kinds = np.flatnonzero(frequency)
        (counts, copies), frequency, size = (
            np.unravel_index(kinds, shape),
            frequency[kinds],
            size[0],
        )
    expressing = np.flatnonzero(counts)
    gene = Gene(expressing, counts[expressing].astype(float))
    return GeneData(population(len(counts), size, copies, copy_model, frequency), gene)
