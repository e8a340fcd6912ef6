"""Find the cells that were never labelled, such as the controls that had no 4sU."""

from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.errors import InputError
from txkin.inference.bursts.genes.shares import Shares, spread_out
from txkin.observations.splits import FEWEST_CELLS

# Controls have only miscalled new molecules: at most this part of the labelled cells' share.
_BACKGROUND = 1 / 3
# With no old molecules to show each cell's depth, they must have fewer still.
_ALONE = 1 / 12
# They stand apart: a third as many cells, at most, lie within this part of the dividing share.
_NEAR, _APART = 0.25, 3
# Fewer molecules than this, or pairs of them, show nothing.
_ENOUGH = 30


class _Division(NamedTuple):
    low: np.ndarray
    #: The share of new molecules that divides the low cells from the others.
    share: float


def find_unlabelled(shares: Shares, cells: np.ndarray, names: list[str]) -> np.ndarray:
    """Returns those of some cells that stand apart by having almost no new molecules at all."""
    cells = cells[shares.total[cells] > 0]
    found = _divide(
        shares.new[cells], shares.total[cells], _BACKGROUND if shares.old is not None else _ALONE
    )
    if found is None:
        return cells[:0]
    low, high = cells[found.low], cells[~found.low]
    if not _holds_across_genes(shares, spread_out(low), spread_out(high), found.share):
        return cells[:0]
    if not _in_bursts(shares, low):
        return low
    # Without old molecules they may only be shallow, which size factors allow for.
    if shares.old is None:
        return cells[:0]
    few, many = (shares.new[x].sum() / shares.total[x].sum() for x in (low, high))
    raise InputError(
        f"The cells do not seem to have been labelled alike: {few:.1%} of the molecules are new in "
        f"{len(low):,} cells, such as {names[low[0]]!r}, and {many:.0%} in the other "
        f"{len(high):,}. Give each cell's labelling time in a column (--labelled COLUMN, with "
        "--cells TABLE). If they are two kinds of cell, compare them with --by."
    )


def _divide(new: np.ndarray, total: np.ndarray, background: float) -> _Division | None:
    """Two clusters of cells by their share of new molecules, if there is a gap between them."""
    if not new.any():
        return None
    share, best, widest = new / total, None, 0
    for line in np.quantile(share[new > 0], 0.95) * np.geomspace(1 / 50, 1 / 2, 20):
        if (below := share < line).sum() < FEWEST_CELLS:
            continue
        few, many = (new[x].sum() / total[x].sum() for x in (below, ~below))
        # A shallow cell may have few new molecules by chance.
        deep = special.pdtr(np.floor(line * total), many * total) < 0.01
        # Counts are whole, so the space between one count and the next is no gap.
        near = deep & (np.abs(new - line * total) < np.maximum(_NEAR * line * total, 2))
        margin = np.sum(below & deep) - max(_APART * near.sum(), FEWEST_CELLS - 1)
        if margin > widest and few <= background * many:
            # A cell in the gap goes with the cluster that it is nearer to.
            middle = np.sqrt(max(few, many / 50) * many)
            best, widest = _Division(below & deep & (share < middle), line), margin
    return best if best and best.low.sum() >= FEWEST_CELLS else None


def _holds_across_genes(shares: Shares, low: np.ndarray, high: np.ndarray, line: float) -> bool:
    """Whether each gene lacks new molecules in the cells where all the others do.

    Among few genes, a labelled cell may have had no burst. That says nothing of another gene.
    """
    cells = np.r_[low, high]
    new, total = shares.dense(cells)
    chosen = shares.new[cells] - new < line * (shares.total[cells] - total)
    usual = new.sum(axis=1, where=~chosen) / total.sum(axis=1, where=~chosen).clip(min=1e-9)
    due = usual @ total.sum(axis=1, where=chosen)
    return bool(due > _ENOUGH and new.sum(where=chosen) < _BACKGROUND * due)


def _in_bursts(shares: Shares, low: np.ndarray) -> bool:
    """Whether new molecules come several at once, as after a short label. Miscalls come singly."""
    # The highest tenth may be labelled cells that happened to make little.
    order = np.argsort(shares.new[low] / shares.total[low], kind="stable")
    new, total = shares.dense(spread_out(low[order[: 1 + len(low) * 9 // 10]]))
    due = total * (new.sum(axis=1) / total.sum(axis=1).clip(min=1e-9))[:, None]
    return bool(np.sum(new * (new - 1)) > 2 * np.sum(due**2) + max(_ENOUGH, new.sum() / 5))
