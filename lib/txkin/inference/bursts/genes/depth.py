"""Whether cells were sequenced to different depths, and their size factors if so.

A cell's depth shows in its total count, but a plain total can be mostly one gene's bursts. So each
gene is weighted by the inverse of its Fano factor, which gives the total with the least noise. A
gene's share of that total is then its mean squared over its variance, whatever its abundance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from txkin.inference.bursts.genes.matrix import as_matrix
from txkin.observations.checks import MAX_COUNT
from txkin.observations.matrix import CountMatrix

#: Size factors are used by default above this variance ratio, which chance seldom reaches…
RATIO_LIMIT = 2.0
#: …but only with this many expressed genes. With fewer, a total reflects their own bursts.
MIN_GENES = 20
# The genes are dealt into folds, and each fold is scaled by the others. Every fold costs time, so
# there are only enough to keep the variance that this adds to a size below `_ADDED_VARIANCE`: a
# hundredth of that of a gene with ten bursts in a lifetime. Past the most, little more is gained.
_FEWEST_FOLDS, _MOST_FOLDS, _ADDED_VARIANCE = 4, 20, 0.001
# No gene has a greater share of the totals than the gene of this rank, so that a few steady,
# abundant genes cannot outvote the rest.
_CAPPED_RANK = 5


@dataclass(frozen=True)
class Depth:
    """What the cells' weighted totals say about sequencing depth.

    Attributes:
        ratio: The variance of the totals over the sum of the weighted genes' variances. It is
            about 1 at equal depth.
        expressed_genes: How many genes have any counts.
        folds: The fold of each gene.
        totals: Each fold's part of each cell's total.
        expected: The same for a cell of average depth in which the same genes are blank.
        pseudocount: What is added to both, to draw a noisy size towards 1 and keep it above 0.
        counts: The plain total of an average cell.
        basis: A sentence on which molecules were counted, if there are both new and old ones.
    """

    ratio: float
    expressed_genes: int
    folds: NDArray[np.intp]
    totals: NDArray[np.float64]
    expected: NDArray[np.float64]
    pseudocount: float
    counts: float
    basis: str = ""

    @property
    def uneven(self) -> bool:
        """Whether size factors are used by default."""
        return self.expressed_genes >= MIN_GENES and self.ratio > RATIO_LIMIT

    @property
    def sizes(self) -> NDArray[np.float64]:
        """Each cell's total over its expected total, from all genes; NaN if the cell is empty."""
        return _divide(self.totals.sum(axis=0), self.expected.sum(axis=0), np.nan)

    def sizes_without(self, fold: int) -> NDArray[np.float64]:
        """Returns the sizes for the genes of one fold, from the counts of all the others."""
        others = np.arange(len(self.totals)) != fold
        total, expected = others @ self.totals, others @ self.expected
        sizes = (total + self.pseudocount) / (expected + self.pseudocount)
        return np.where(self.totals.any(axis=0), sizes, np.nan)

    def among(self, measured: NDArray[np.bool_], average: Any = False) -> "Depth":
        """Returns the same within more cells. The others are empty, unless they are `average`."""
        expected = np.ones((len(self.totals), len(measured)))
        totals = expected * average
        totals[:, measured], expected[:, measured] = self.totals, self.expected
        return replace(self, totals=totals, expected=expected)

    def __str__(self) -> str:
        if self.expressed_genes < MIN_GENES:
            return (
                "No size factors: sequencing depth cannot be estimated from fewer than "
                f"{MIN_GENES} expressed genes."
            )
        decision = (
            "Using size factors, because sequencing depth differs between cells"
            if self.uneven
            else "No size factors, because sequencing depth is about even"
        )
        return (
            f"{decision} (the variance of the cells' totals is {self.ratio:.3g} times that at "
            f"equal depth; the threshold is {RATIO_LIMIT:g}).{self.basis}"
        )


class _Genes(NamedTuple):
    """For each gene, given the cells' sizes. A gene with an absurd count has only zeros."""

    #: The mean count in a cell of size 1.
    means: NDArray[np.float64]
    #: The sum of its squared residuals, each over its cell's size.
    squares: NDArray[np.float64]
    weights: NDArray[np.float64]


def measure_depth(data: Any) -> Depth:
    """Returns the cells' sequencing depths, as `fit_genes` finds them in the same ``data``."""
    return depth_of(as_matrix(data))


def depth_of(matrix: CountMatrix) -> Depth:
    """Returns how each cell's weighted total compares with that expected of an average cell."""
    genes = _gene_sums(matrix, np.ones(len(matrix.cells)))
    totals, expected = (
        part[0] for part in _totals(matrix, genes, np.zeros(len(matrix.genes), int))
    )
    # Measured from its own expectation, a total does not vary merely because genes are blank.
    spread = float(np.sum((totals - expected) ** 2))
    own_spread = float(genes.weights**2 @ genes.squares)
    ratio = spread / own_spread if own_spread > 0 else 1.0

    # Those Fano factors include depth itself, which undervalues abundant genes. So weigh again.
    refined = _gene_sums(matrix, _divide(totals, expected, 0.0))
    weights, means = refined.weights, genes.means
    # Dealt by rank, so that the folds are alike and do not depend on the order of the rows.
    names = np.array(matrix.genes, dtype=object).argsort(kind="stable").argsort()
    mean_total = float(weights @ means)
    folds = np.lexsort((names, genes.squares, means)).argsort() % _n_folds(mean_total)
    # For Poisson counts, and depths with a gamma distribution of variance v, the expected depth
    # is (total + 1/v) / (expected + 1/v). Here a count is worth the mean weight.
    pseudocount = 0.0
    if ratio > 1:
        variance = (spread - own_spread) / float(expected @ expected)
        pseudocount = mean_total / float(means.sum()) / variance
    by_fold = _totals(matrix, genes._replace(weights=weights), folds)
    return Depth(ratio, int(np.count_nonzero(means)), folds, *by_fold, pseudocount, means.sum())


def depth_of_labelled(
    new: CountMatrix, old: CountMatrix, both: CountMatrix, *, comparable: bool = True
) -> Depth:
    """Returns the depth of all molecules, unless that of the new ones alone serves those better.

    Cells may differ in how well they are labelled, which only the new molecules show. Their own
    total is the better guide once its squared distance from the old ones' is twice that of chance.
    It is no guide unless the cells' new molecules are `comparable`.
    """
    together = replace(
        depth_of(both), basis=" Depth was measured from new and old molecules together."
    )
    if not comparable:
        return together
    own, other = depth_of(new), depth_of(old)
    x, y = np.nan_to_num([own.sizes, other.sizes])
    chance = x.var() / max(own.ratio, 1) + y.var() / max(other.ratio, 1)
    if own.uneven and np.var(x - y) > RATIO_LIMIT * chance:
        why = "because cells differ in how well they were labelled"
        return replace(own, basis=f" Depth was measured from new molecules alone, {why}.")
    return together


def depth_within(new: CountMatrix, times: NDArray[np.float64]) -> Depth:
    """Returns the depth of new molecules, each cell's against that of cells labelled as long."""
    whole, codes = depth_of(new), np.unique(times, return_inverse=True)[1]
    seen, due = (np.bincount(codes, x.sum(axis=0)) for x in (whole.totals, whole.expected))
    most = depth_of(in_cells(new, codes == np.bincount(codes).argmax()))
    expected = whole.expected * _divide(seen, due, 0.0)[codes]
    return replace(whole, expected=expected, ratio=most.ratio, pseudocount=most.pseudocount)


def in_cells(matrix: CountMatrix, chosen: NDArray[np.bool_]) -> CountMatrix:
    """Returns the counts of some cells."""
    if chosen.all():
        return matrix
    cells = np.flatnonzero(chosen)
    return CountMatrix(matrix.counts[:, cells], matrix.genes, [matrix.cells[i] for i in cells])


def typical_fold(matrix: CountMatrix, first: NDArray[np.intp], second: NDArray[np.intp]) -> float:
    """Returns the weighted median over genes of their mean in some cells over that in others.

    Genes that truly differ between two groups shift the groups' totals, so that all the others
    would seem to change. A median of ratios resists them (Anders and Huber 2010).
    """
    cells = np.arange(len(matrix.cells))
    a, b, both = (
        _gene_sums(matrix, np.isin(cells, some).astype(float))
        for some in (first, second, [*first, *second])
    )
    # A gene that one group lacks may be blank there, and says nothing of depth.
    seen = (a.means > 0) & (b.means > 0)
    if not seen.any():
        return np.nan
    shares = (both.weights * both.means)[seen]
    return float(
        np.quantile(b.means[seen] / a.means[seen], 0.5, weights=shares, method="inverted_cdf")
    )


def _n_folds(mean_total: float) -> int:
    """A size has the variance 1 / total. Leaving out one of n folds adds 1 / (n - 1) of that."""
    needed = 1 + np.ceil(1 / (_ADDED_VARIANCE * max(mean_total, 1)))
    return int(np.clip(needed, _FEWEST_FOLDS, _MOST_FOLDS))


def _gene_sums(matrix: CountMatrix, sizes: NDArray[np.float64]) -> _Genes:
    sums, exposure, observed, squares = np.zeros((4, len(matrix.genes)))
    inverse_sizes, filled = _divide(np.ones(len(sizes)), sizes, 0.0), (sizes > 0).astype(float)
    for block, counts, blanks in _blocks(matrix):
        # One absurd value must not set its cell's size for every other gene.
        absurd = np.searchsorted(counts.indptr, np.flatnonzero(counts.data > MAX_COUNT), "right")
        for gene in np.unique(absurd - 1):
            counts.data[counts.indptr[gene] : counts.indptr[gene + 1]] = 0
        sums[block] = counts @ filled
        exposure[block] = sizes.sum() - blanks @ sizes
        observed[block] = filled.sum() - blanks @ filled
        counts.data **= 2
        squares[block] = counts @ inverse_sizes
    means = _divide(sums, exposure, 0.0)
    squares = np.maximum(squares - sums * means, 0)
    # No gene is steadier than a Poisson, except by chance.
    variances = np.maximum(_divide(squares, observed, 0.0), means)
    shares = _divide(means**2, variances, 0.0)
    ranked = np.sort(shares[shares > 0])[-_CAPPED_RANK:]
    cap = ranked[0] if len(ranked) else 0.0
    return _Genes(means, squares, _divide(np.minimum(shares, cap), means, 0.0))


def _totals(
    matrix: CountMatrix, genes: _Genes, folds: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each fold and cell: the weighted total, and that expected from the genes not blank."""
    n_folds = folds.max() + 1
    totals, absent = np.zeros((2, n_folds, len(matrix.cells)))
    shares = genes.weights * genes.means
    for block, counts, blanks in _blocks(matrix):
        for sums, rows, factors in ((totals, counts, genes.weights), (absent, blanks, shares)):
            for fold in np.unique(folds[block]) if rows.nnz else ():
                these = np.flatnonzero(folds[block] == fold)
                sums[fold] += factors[block][these] @ rows[these]
    return totals, np.maximum(np.bincount(folds, shares, n_folds)[:, None] - absent, 0)


def _blocks(matrix: CountMatrix) -> Iterator[tuple[slice, sparse.csr_array, sparse.csr_array]]:
    """Runs of genes, with a copy of their counts in which blanks are 0, and a 1 for each blank."""
    for block in matrix.blocks():
        counts = _copy(matrix.counts, block)
        is_blank = np.isnan(counts.data)
        blanks = sparse.csr_array(counts.shape)
        if is_blank.any():
            blanks = sparse.csr_array((is_blank * 1.0, counts.indices, counts.indptr), counts.shape)
            counts.data[is_blank] = 0
        yield block, counts, blanks


def _copy(rows: sparse.csr_array, block: slice) -> sparse.csr_array:
    """Several times quicker than slicing, because only the values are copied."""
    starts = rows.indptr[block.start : block.stop + 1]
    stored = slice(starts[0], starts[-1])
    parts = rows.data[stored].astype(float), rows.indices[stored], starts - starts[0]
    return sparse.csr_array(parts, (len(starts) - 1, rows.shape[1]))


def _divide(top: NDArray, bottom: NDArray, otherwise: float) -> NDArray[np.float64]:
    """The quotient where both are above zero."""
    return np.divide(top, bottom, out=np.full(len(top), otherwise), where=(top > 0) & (bottom > 0))
