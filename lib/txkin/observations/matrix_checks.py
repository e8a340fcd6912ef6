"""Refuse a matrix whose names or numbers show that a row is no gene, or a column no cell."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from txkin.errors import InputError
from txkin.observations import formats
from txkin.observations.matrix import CountMatrix, runs

# Depths differ by hundreds of times at most, and run smoothly up to the deepest cell. A column
# this far above the median, with such a gap below it, holds positions, lengths or IDs.
_OUTSIZED, _GAP = 1000, 10
# A pattern among fewer genes or cells than this could be chance.
_ENOUGH = 20
# A series counts up, or names follow a pattern, if this share does: numbering may start again.
_NEARLY_ALL = 0.9
# Counts that were sorted end in a few rare values. A batch has at least this many cells.
_SMALLEST_BATCH = 5
# Names are judged by this many of them, evenly spread, to save time.
_JUDGED_NAMES = 2000
# Counts that are often 1 are also 0: in any Poisson mixture of a modest mean, far more often than
# once for so many ones.
_ONES_PER_ZERO = 50

_SAYS_CELL = re.compile(
    r"(cell|barcode)s?([ _.-]?(id|name|index|label|barcode)s?|[ _.-]?\d+)?", re.I
)
_SAYS_GENE = re.compile(
    r"(gene|feature|transcript|symbol)s?([ _.-]?(id|name|symbol)s?|[ _.-]?\d+)?", re.I
)


def check_orientation(
    matrix: CountMatrix, way_out: str, *, above_genes: str = "", above_cells: str = ""
) -> None:
    """Refuse a matrix whose genes are named as cells are, or its cells as genes.

    Args:
        matrix: The matrix as it was read.
        way_out: How to turn it, in the user's terms.
        above_genes: The heading of the names that were taken for genes.
        above_cells: The heading of those that were taken for cells.
    """
    genes, cells = _likeness_to_cells(matrix.genes), _likeness_to_cells(matrix.cells)
    if _SAYS_GENE.fullmatch(above_genes) or _SAYS_CELL.fullmatch(above_cells):
        return
    # A heading only breaks a tie, because a table's corner may describe the names beside it.
    if genes == cells and (_SAYS_CELL.fullmatch(above_genes) or _SAYS_GENE.fullmatch(above_cells)):
        genes += 1
        right = "gene" if above_genes else "cell"
        way_out += (
            f" If they are the right way round, change the heading {above_genes or above_cells!r} "
            f"to {right!r}."
        )
    if genes > cells:
        raise InputError(
            f"In {matrix.summary.source}, genes and cells seem to be the wrong way round: the "
            f"genes would be {matrix.genes[0]!r} to {matrix.genes[-1]!r}, and the cells "
            f"{matrix.cells[0]!r} to {matrix.cells[-1]!r}. {way_out}"
        )


def check_table(matrix: CountMatrix) -> None:
    """Refuse a table in which labels, totals or other facts stand among the counts."""
    found = _outsized_cell(matrix) or _stray(matrix.counts, matrix.genes, "gene", "cell")
    found = found or _stray(matrix.counts.T.tocsr(), matrix.cells, "cell", "gene")
    if found:
        raise InputError(
            f"In {matrix.summary.source}, {found}. Remove it, and any other row or column that "
            "does not hold counts."
        )


def check_blanks(matrix: CountMatrix) -> None:
    """Refuse a matrix whose blanks stand where its zeros should be."""
    blanks = zeros = ones = 0
    for block in matrix.blocks() if "blanks" in matrix.summary.counts else ():
        rows = matrix.counts[block]
        with_blanks = np.searchsorted(rows.indptr, np.flatnonzero(np.isnan(rows.data)), "right")
        rows = rows[np.unique(with_blanks) - 1]
        blanks += int(np.isnan(rows.data).sum())
        ones += int(np.sum(rows.data == 1))
        zeros += rows.shape[0] * rows.shape[1] - int(np.count_nonzero(rows.data))
    if ones >= _ENOUGH and zeros * _ONES_PER_ZERO < ones < blanks * _ENOUGH:
        raise InputError(
            f"In {matrix.summary.source}, the blanks seem to stand for zeros: the genes that have "
            f"them have {blanks:,} blanks (or NA) and {ones:,} counts of 1, but {zeros or 'no'} "
            f"count{'s' * (zeros != 1)} of 0. A blank is left out as not measured, so write 0 "
            "wherever no molecule was found."
        )


def _likeness_to_cells(names: Sequence[str]) -> float:
    """Above zero for the names of cells, and below for those of genes."""
    some = names[:: len(names) // _JUDGED_NAMES + 1]

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(name)) for name in some) > len(some)

    if most(formats.CELL_NAME) or most(_SAYS_CELL):
        return 1
    # A sample may be named after a gene that was knocked down, so one symbol is not enough.
    symbols = sum(bool(formats.GENE_NAME.fullmatch(name)) for name in names)
    controls = len(formats.not_genes(names))
    return -1 if most(_SAYS_GENE) or symbols > 1 else -0.5 if controls > 1 else 0


def _outsized_cell(matrix: CountMatrix) -> str:
    n_genes, n_cells = matrix.counts.shape
    totals = np.zeros(n_cells)
    for block in matrix.blocks():
        rows = matrix.counts[block]
        totals += np.bincount(rows.indices, np.nan_to_num(rows.data), n_cells)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    if n_genes < 3 or len(order) < 2:
        return ""
    ranked, half = totals[order], len(order) // 2
    median = ranked[half]
    gaps = (ranked[:half] >= _OUTSIZED * median) & (ranked[:half] >= _GAP * ranked[1 : half + 1])
    suspects = list(order[:_ENOUGH][: gaps.argmax() + 1]) if gaps.any() else []
    # Among cells that are all numbered or barcoded, a plain word needs less to give it away.
    words = np.array([not re.search(r"\d|[ACGT]{8}", name) for name in matrix.cells])
    if words.mean() <= 1 - _NEARLY_ALL:
        suspects += [
            i for i in order[:_ENOUGH] if words[i] and totals[i] > 2 * totals[~words].max()
        ]
    for i in suspects:
        column = np.nan_to_num(matrix.counts[:, [i]].toarray())
        # A total that comes from one absurd count costs only that gene its fit.
        if np.median(column) * n_genes > totals[i] / _OUTSIZED + median:
            return (
                f"{matrix.cells[i]!r} is not a cell: its total is {totals[i] / median:,.0f} times "
                "that of the median cell"
            )
    return ""


def _stray(lines: sparse.csr_array, names: list[str], kind: str, across: str) -> str:
    """Words for the first row that holds something other than counts, if there is one."""
    if lines.shape[1] < _ENOUGH // 2:
        return ""
    sums, totals = np.zeros(len(names)), np.zeros(lines.shape[1])
    for block in runs(lines.indptr):
        rows = lines[block].astype(float)
        np.nan_to_num(rows.data, copy=False)
        sums[block] = rows.sum(axis=1)
        totals += rows.sum(axis=0)
        # Labels are mostly above zero, and rows that are so can be made dense at little cost.
        filled = np.flatnonzero(4 * np.diff(rows.indptr) >= rows.shape[1])
        steps = np.diff(rows[filled].toarray())
        counting = _counts_up(steps)
        for i in np.flatnonzero(counting | _labels_batches(steps))[:1]:
            does = (
                f"numbers the {across}s in order" if counting[i] else f"labels batches of {across}s"
            )
            return f"{names[block][filled[i]]!r} is not a {kind}: it {does}"
    top = int(sums.argmax())
    values = np.nan_to_num(lines[[top]].toarray()[0].astype(float))
    if np.count_nonzero(sums) > 3 and np.array_equal(2 * values, totals):
        return f"{names[top]!r} is not a {kind}: it is the sum of the others"
    outweighs = sums[top] > _OUTSIZED * (sums.sum() - sums[top]) / _GAP
    if (
        kind == "gene"
        and outweighs
        and min(lines.shape) >= _ENOUGH
        and np.median(values) > _OUTSIZED
    ):
        return (
            f"{names[top]!r} is not a gene: its values are far larger than those of all other "
            "genes together"
        )
    return ""


def _counts_up(steps: np.ndarray) -> np.ndarray:
    by_one = (steps == 1).mean(axis=1) >= _NEARLY_ALL
    # Numbers with gaps, as after a filter. Sorted counts differ from them in having ties.
    rising = ((steps > 0).mean(axis=1) >= _NEARLY_ALL) & (steps != 0).all(axis=1)
    return by_one | (rising & (steps.shape[1] >= _ENOUGH))


def _labels_batches(steps: np.ndarray) -> np.ndarray:
    found = np.zeros(len(steps), bool)
    n = steps.shape[1] + 1
    changes = np.count_nonzero(steps, axis=1)
    for i in np.flatnonzero((changes > 0) & (changes * _SMALLEST_BATCH < n) & (n >= _ENOUGH)):
        batches = np.diff([-1, *np.flatnonzero(steps[i]), n - 1])
        found[i] = batches.min() >= _SMALLEST_BATCH
    return found
