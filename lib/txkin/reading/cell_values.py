"""A value for each cell of a matrix, or several, from a file of their own."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.observations.checks import Place
from txkin.observations.matrix import numbered
from txkin.reading.frames import frame_table
from txkin.reading.labels import one_spelling, refuse_stray_spelling
from txkin.reading.numbers import is_missing, is_number, parse_numbers
from txkin.reading.tables import Table, read_table

# Fewer than among numbers, since a group may well be called "none" or "-".
_BLANKS = ["", "NA", "nan", "NaN", "<NA>"]


def read_cell_labels(path: StrPath, cells: Sequence[str]) -> list[str | None]:
    """Returns each cell's label, or None if it is blank or the file does not name the cell."""
    table, column, rows = _rows_by_cell(path, cells)
    found = one_spelling([" ".join(label.split()) for label in table.text(column)])
    refuse_stray_spelling(found, table.place)
    labels = list(found)
    return [None if row is None else labels[row] or None for row in rows]


def read_cell_numbers(
    path: StrPath, cells: Sequence[str], check: Callable[[NDArray, Place], None]
) -> NDArray[np.float64]:
    """Returns each cell's number, NaN if it is blank. The file must have a row for every cell."""
    table, column, found = _rows_by_cell(path, cells)
    rows = [row for row in found if row is not None]
    if len(rows) < len(cells):
        raise InputError(f"{path} has no row for the cell {cells[found.index(None)]!r}.")

    def place(i: int) -> str:
        return table.place(rows[i])

    values = parse_numbers(table.text(column, rows), place, table.grid.separator)
    check(values, place)
    return values


def read_cell_table(source: StrPath | pd.DataFrame, cells: Sequence[str]) -> pd.DataFrame:
    """Returns a table's columns with a row for each cell, which is blank if the table has none.

    Rows are matched by the cells' names. With no column of names, they go in order.
    """
    is_frame = isinstance(source, pd.DataFrame)
    table = frame_table(source) if is_frame else read_table(source, header=True)
    key, rows = _column_of_names(table, cells), list(range(len(cells)))
    if key is not None:
        found = _match(table.text(key), cells, table.grid.name, repeats=True)
        rows = [-1 if row is None else row for row in found]
    elif len(table.lines) != len(cells):
        raise InputError(
            f"{table.grid.name} has {len(table.lines):,} rows, but the matrix has {len(cells):,} "
            f"cells, and no column holds their names, such as {cells[0]!r}."
        )
    blanks = [*_BLANKS, "None"] if is_frame else _BLANKS
    columns = {n: _typed(table, i, blanks) for i, n in enumerate(table.names) if n and i != key}
    return pd.DataFrame(columns).reindex(rows).reset_index(drop=True)


def _column_of_names(table: Table, cells: Sequence[str]) -> int | None:
    """The column that names most cells; or else one of other names, which then fails to match."""
    known, values = set(cells), [set(table.text(i)) for i in range(len(table.names))]
    # Where cells are numbered, a column of batches or of counts also holds some of their names.
    distinct = [i for i, own in enumerate(values) if len(own) == len(table.lines)]
    words = [i for i in range(len(values)) if not table.holds_numbers(i)]
    best = max({*distinct, *words}, key=lambda i: len(known & values[i]), default=None)
    if list(cells) == numbered(len(cells)):
        return best if best is not None and known <= values[best] else None
    if best is not None and not known.isdisjoint(values[best]):
        return best
    return next((i for i in distinct if i in words), None)


def _typed(table: Table, column: int, blanks: list[str]) -> pd.Series:
    """Numbers if all are numbers, and otherwise text."""
    texts = pd.Series(table.text(column), dtype=object)
    if all(is_missing(text) or is_number(text) for text in texts.unique()):
        with contextlib.suppress(InputError):
            numbers = pd.Series(table.numbers(column))
            # Whole numbers must read as 1 and not 1.0 when they serve as labels.
            whole = numbers.convert_dtypes()
            return whole if pd.api.types.is_integer_dtype(whole) else numbers
    return texts.mask(texts.isin(blanks))


def _rows_by_cell(path: StrPath, cells: Sequence[str]) -> tuple[Table, int, list[int | None]]:
    """The table, its column of values, and each cell's row.

    One column is in the order of the matrix. Two are a cell's name and its value.
    """
    table = read_table(path)
    if len(table.names) > 2:
        raise InputError(
            f"{path} has the columns {table.listing()}. It needs one, with a value for each cell "
            "in order, or two, with a cell's name and its value. For a table of several columns, "
            f"give --cells {path}, and name the column in place of the file."
        )
    # In a file of words alone, only the matrix can tell whether the first row is a header.
    if len(table.names) == 1:
        if len(table.lines) == len(cells) - 1 and table.names[0] in table.text(0):
            table = table.without_header()
        if len(table.lines) != len(cells):
            raise InputError(
                f"{path} has {len(table.lines):,} values, but the matrix has {len(cells):,} cells."
            )
        return table, 0, list(range(len(cells)))
    known = set(cells)
    naming = int(known.isdisjoint(table.text(0)) and known <= {table.names[1], *table.text(1)})
    if table.names[naming] in known:
        table = table.without_header()
    return table, 1 - naming, _match(table.text(naming), cells, path)


def _match(
    names: list[str], cells: Sequence[str], path: StrPath, repeats: bool = False
) -> list[int | None]:
    """Each cell's row. With `repeats` a cell may recur in the matrix, as for each allele."""
    if names == list(cells):
        return list(range(len(cells)))
    for source, listed in ((path, names), ("The matrix", cells))[: 2 - repeats]:
        name, times = Counter(listed).most_common(1)[0]
        if times > 1:
            raise InputError(
                f"{source} has {times} cells called {name!r}, so cells cannot be matched by name. "
                "Give each cell its own name."
            )
    if {*names, *cells} == {"0", *numbered(len(cells))} and len(names) == len(cells):
        raise InputError(
            f"{path} and the matrix number their cells differently, one from 0 and one from 1. "
            "Give the values alone, in the order of the matrix."
        )
    row_of = {name: row for row, name in enumerate(names)}
    if not any(cell in row_of for cell in cells):
        raise InputError(
            f"{path} names none of the matrix's cells: it starts with {names[0]!r}, and the "
            f"matrix with {cells[0]!r}."
        )
    return [row_of.get(cell) for cell in cells]
