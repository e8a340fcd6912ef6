"""Some of a matrix's cells, and each gene's counts in them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from txkin.inference.bursts.gene_data import GeneData, Replicate
from txkin.inference.bursts.levels import Levels
from txkin.inference.bursts.population import MAX_SIZE_RATIO, Gene, Population, population


class Subset(NamedTuple):
    """Some columns of the matrix, in ascending order, and the cells that they are."""

    columns: np.ndarray
    population: Population
    #: The number of each of those cells' replicate, from zero up; empty if they are not labelled.
    replicate: np.ndarray
    #: The cells of each replicate.
    replicates: tuple["Subset", ...] = ()
    #: The cells of each labelling time, if those differ.
    times: tuple["Subset", ...] = ()

    def of(self, block: sparse.csr_array) -> sparse.csr_array:
        """Returns these cells' part of a block."""
        return block if len(self.columns) == block.shape[1] else block[:, self.columns]

    def genes(self, block: sparse.csr_array, periods: np.ndarray | None = None) -> list[GeneData]:
        """Returns each gene's counts in these cells. New molecules have `periods`."""
        own = self.of(block)
        cells, counts = own.indices.astype(np.int64), own.data.astype(float)
        rows = map(slice, own.indptr, own.indptr[1:])
        each = [None] * own.shape[0] if periods is None else periods.tolist()
        return [
            GeneData(self.population, Gene(cells[row], counts[row], period))
            for row, period in zip(rows, each, strict=True)
        ]

    def by_replicate(self, block: sparse.csr_array, periods: np.ndarray | None) -> list[GeneData]:
        """Returns `genes`, with each replicate's own level folded into its cells' sizes.

        Without that, the scatter between replicates would pass for bursts.
        """
        if not self.replicates:
            return self.genes(block, periods)
        logs = self.levels(block).log_means
        known = ~np.isnan(logs)
        centre = np.nansum(logs, axis=1) / np.maximum(known.sum(axis=1), 1)
        factors = np.exp(np.where(known, logs - centre[:, None], 0))
        copies = self.population.kind + 1
        model = "synchronised" if self.population.synchronised else "independent"
        out, parts = [], zip(*(one.genes(block, periods) for one in self.replicates), strict=True)
        for whole, own, factor in zip(self.genes(block, periods), parts, factors, strict=True):
            size = self.population.exposure / copies * factor[self.replicate]
            size = size.clip(min=size.max() / (MAX_SIZE_RATIO - 1))
            # A gene with no counts is not fitted, so its cells need not be described again.
            cells = population(len(size), size, copies, model) if whole.top else whole.cells
            out.append(GeneData(cells, whole.gene, tuple(map(Replicate, own, factor.tolist()))))
        return out

    def levels(self, block: sparse.csr_array) -> Levels:
        """Returns the sums that give each gene's mean in each replicate, or in all the cells."""
        sums = []
        for part in self.replicates or [self]:
            own, exposure = part.of(block).astype(float), part.population.exposure
            blank, counts = own.copy(), own
            blank.data, counts.data = np.isnan(own.data) * 1.0, np.nan_to_num(own.data)
            total, exposed = counts.sum(axis=1), exposure.sum() - blank @ exposure
            cells = len(exposure) - blank.sum(axis=1)
            mean = np.divide(total, exposed, out=np.zeros(len(total)), where=cells > 0)
            squares = counts.power(2).sum(axis=1) - 2 * mean * (counts @ exposure)
            squares += mean**2 * (exposure @ exposure - blank @ exposure**2)
            sums.append([cells, (counts > 0).sum(axis=1), total, exposed, squares.clip(min=0)])
        return Levels(*np.stack(sums, axis=-1))


def subset(
    columns: np.ndarray,
    size: np.ndarray,
    copies: np.ndarray,
    copy_model: str,
    replicate: np.ndarray | None = None,
) -> Subset:
    """Returns some cells, given the size, copy number and replicate of every cell of the matrix."""
    cells = population(len(columns), size[columns], copies[columns], copy_model)
    if replicate is None or not len(columns):
        return Subset(columns, cells, np.empty(0, np.intp))
    labels, codes = np.unique(replicate[columns], return_inverse=True)
    parts = (subset(columns[codes == i], size, copies, copy_model) for i in range(len(labels)))
    return Subset(columns, cells, codes, tuple(parts))
