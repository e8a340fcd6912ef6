"""Tables whose rows would pass for all the cells: molecules, frequencies, or no zeros."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from txkin.errors import InputError
from txkin.observations.splits import FEWEST_CELLS
from txkin.reading.labels import names_genes
from txkin.reading.names import fold
from txkin.reading.tables import Table

_CELL = re.compile(r"(parent )?(cells?|nucleus|nuclei)( ?(id|index|label|number))?|barcode")
_AXIS = r"(^|[ .]){}($|[ .(\[])"
# A table is judged by this many rows.
_JUDGED = 20_000
# Up to this many rows are too few to test for a trend.
_FEWEST_FOR_TREND = 15
# Real counts fall a little short of any model's zeros, so only a plain gap is refused.
_ZEROS_BY_CHANCE = 1e-6


def refuse_molecules(table: Table) -> None:
    """Stop if the rows that share a cell lie close together, each at a place of its own."""
    names = list(map(fold, table.names))
    cell = next((i for i, name in enumerate(names) if _CELL.fullmatch(name)), None)
    axes = [
        [i for i, name in enumerate(names) if re.search(_AXIS.format(axis), name)] for axis in "xy"
    ]
    if cell is None or not all(axes):
        return
    cells = np.array(table.columns[cell][:_JUDGED], object)

    def clusters(column: int) -> bool:
        at = pd.Series(table.loose_numbers(column)[:_JUDGED])
        own = at.groupby(cells).var()
        return bool(2 * len(own) < len(at) and 0 < own.mean() < 0.5 * at.var())

    if all(any(map(clusters, columns)) for columns in axes):
        first, again = _repeat(cells)
        raise InputError(
            f"{table.place(again)}: this table has a row for each molecule, not for each cell: "
            f"cell {cells[again].strip()!r} is also in {table.grid.unit} {table.lines[first]}, at "
            "another position. Give txkin genes the instrument's matrix of cells by genes, or "
            "count each cell's molecules first, with 0 for none. If each row is one cell, give "
            "--frequency none."
        )


def refuse_bare_histogram(table: Table, column: int, values: NDArray[np.float64]) -> None:
    """Stop if the values die away down the rows as frequencies do, with only counting noise."""
    tail = np.trim_zeros(np.nan_to_num(values), "b")
    tail = tail[tail.argmax() :] if len(tail) else tail
    if len(set(tail)) < 3 or len(tail) < 5:
        return
    # Counting noise gives the rises of square roots a mean square of 1/4.
    rises = np.diff(np.sqrt(tail)).clip(0)
    if len(tail) <= _FEWEST_FOR_TREND:
        # Cells do not fall steadily from dozens to almost none.
        falls = tail[0] >= 25 * tail[-1] and np.all(np.diff(tail[:5]) < 0)
        falls = falls and 2 * len(tail) >= len(values)
    else:
        trend = np.corrcoef(np.arange(len(tail)), pd.Series(tail).rank())[0, 1]
        fifth = len(tail) // 5
        is_sorted = np.mean(rises > 0) < 0.05 and tail[0] < 30 * len(tail)
        falls = trend * np.sqrt(len(tail)) < -3.5 and not is_sorted
        falls = falls and 4 * tail[-fifth:].mean() < tail[:fifth].mean()
    if falls and np.mean(rises**2) < 0.5:
        raise InputError(
            f"{table.grid.name}: column {table.label(column)} looks like a histogram, not like "
            f"one count per cell: its values fall steadily down the rows, from {tail[0]:,.0f}. If "
            "the rows are the numbers of cells with 0, 1, 2, ... mRNAs, give --frequency "
            f"{column + 1} and no --column. If each row is one cell, give --frequency none."
        )


def refuse_missing_zeros(whole: Table, kept: Table, at: Mapping[str, int]) -> None:
    """Stop if no count is 0 although some must have been, as when only molecules make a row.

    Args:
        whole: The file's table.
        kept: The rows of it that are to be fitted.
        at: The column for each purpose.
    """
    if (whole.loose_numbers(at["count"]) == 0).any():
        return
    counts = kept.loose_numbers(at["count"])
    cells = kept.loose_numbers(at["frequency"]) if "frequency" in at else np.ones(len(counts))
    ones, twos = (int(cells[counts == n].sum()) for n in (1, 2))
    if not ones:
        return
    sign = _absent_cells(whole, kept, at, counts == 1)
    # Ones and hardly any twos are a flag, or a gene too faint to fit.
    if not sign and twos >= FEWEST_CELLS and _chance_of_no_zero(ones, twos) < _ZEROS_BY_CHANCE:
        sign = f"{ones:,} are 1"
    if not sign:
        return
    if "frequency" in at:
        way_out = "Add a row with the number of cells that have no mRNA, even if that is 0."
    else:
        way_out = (
            "If a blank means no mRNA, write 0 there."
            if np.isnan(counts).sum() * 4 > ones
            else "Add a row with the count 0 for each cell in which a gene was not seen."
        )
        way_out += " If no cell is missing, give --frequency none."
    raise InputError(
        f"{whole.grid.name}: the cells with no mRNA seem to be missing, which would make the "
        f"burst size and frequency wrong. No count in column {whole.label(at['count'])} is 0, yet "
        f"{sign}. {way_out}"
    )


def _chance_of_no_zero(ones: int, twos: int) -> float:
    """Poisson counts have the fewest zeros for their ones and twos of any promoter's.

    Given the number and the sum of the counts up to 2, the zeros do not depend on the mean.
    """
    zeros = np.arange(ones // 2 + 1)
    ways = special.gammaln([zeros + 1, ones - 2 * zeros + 1, twos + zeros + 1]).sum(axis=0)
    return float(special.softmax(-ways - zeros * np.log(2))[0])


def _absent_cells(
    whole: Table, kept: Table, at: Mapping[str, int], is_one: NDArray[np.bool_]
) -> str | None:
    """Words for a faint gene that lacks cells which the other genes of a long table have."""
    # The genes may also have been picked with a condition, or be compared as groups.
    columns = range(len(whole.names))
    named = [i for i in columns if names_genes(whole.names[i], whole.columns[i])]
    picked = [i for i in columns if len(set(kept.columns[i])) == 1 < len(set(whole.columns[i]))]
    gene = at.get("gene", [*named, *picked, at.get("group")][0])
    if gene is None:
        return None
    genes = np.array(whole.columns[gene], object)
    samples = [whole.columns[at[r]] for r in ("group", "dose", "time", "replicate") if r in at]
    faint = pd.Series(kept.columns[gene])[is_one].value_counts().index[0]
    for column in sorted(set(columns) - {gene, *at.values()}):
        cells = np.array(whole.columns[column], object)
        own = set(cells[genes == faint])
        pairs = set(zip(cells, genes, *samples, strict=True))
        if len(pairs) < len(cells) or len(set(cells)) > 0.8 * len(cells):
            continue
        # Genes that were stained in other cells say nothing of this one's.
        beside = set(genes[pd.Series(cells).isin(own)])
        every = set(cells[pd.Series(genes).isin(beside)])
        # Cells that are numbered afresh for each gene leave no gaps.
        if own != set(sorted(every, key=lambda name: (len(name), name))[: len(own)]):
            return (
                f"{faint.strip()} has rows for only {len(own):,} of the {len(every):,} cells in "
                f"column {whole.label(column)}"
            )
    return None


def _repeat(labels: NDArray[np.object_]) -> tuple[int, int]:
    """The first two rows of the first label to come twice."""
    again = int(pd.Series(labels).duplicated().argmax())
    return int(np.argmax(labels == labels[again])), again
