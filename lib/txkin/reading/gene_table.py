"""A table with a row for each gene and a column for each cell, or the reverse."""

import dataclasses
import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.observations import formats
from txkin.observations.checks import check_counts
from txkin.observations.matrix import CountMatrix, build, numbered
from txkin.observations.matrix_checks import check_orientation, check_table
from txkin.reading.grid import Grid, read_grid
from txkin.reading.long_matrix import check_not_long
from txkin.reading.numbers import is_missing, is_number, is_word, parse_numbers
from txkin.reading.tables import Layout, find_layout, fold, is_summary

_CORNER = re.compile(r"|((gene|feature|cell|transcript)s? ?)?(id|name|symbol)?|barcode|index")
# So many counts in a row are never all different, as names are.
_JUDGED_ROWS = 40
# Values are kept in single precision, which ends a little above this.
_LARGEST = 1e30


class _Labels(NamedTuple):
    """The positions of the columns that hold no counts, and of those with a special use."""

    columns: list[int]
    #: Those that together name a row.
    name: list[int]
    gene_id: int | None
    feature_type: int | None


def read_gene_table(path: StrPath, sheet: str | None, transposed: bool) -> CountMatrix:
    """Returns the table's counts. It is read a row at a time, keeping only what is not zero."""
    grid = read_grid(path, sheet)
    layout = _layout(grid)
    labels = _label_columns(layout)
    check_not_long(layout, labels.columns, labels.name, transposed)
    columns = [name for i, name in enumerate(layout.names) if i not in labels.columns]
    if not layout.has_header:
        columns = numbered(len(columns))
    counts, rows, facts, left_out = _read_rows(layout, labels, columns)
    counts, columns = _without_spacers(counts, columns, left_out)
    if not rows or not columns:
        raise InputError(f"{grid.name} has no counts. It needs a row per gene, a column per cell.")
    for kind, name in (("row", rows[-1]), ("column", columns[-1])):
        if is_summary(name):
            raise InputError(
                f"{grid.name}: the last {kind}, {name!r}, is a summary, such as a total or a "
                "mean. Remove it."
            )
    left_out["columns of labels"] = [
        layout.names[i] or f"column {i + 1}" for i in labels.columns if i not in labels.name
    ]
    heading = layout.names[labels.name[-1]] if labels.name else ""
    if transposed:
        matrix = build(counts.T, columns, rows, source=grid.name, left_out=left_out)
        check_orientation(matrix, "Leave out --transposed.", above_cells=heading)
    else:
        ids, types = (facts.get(i) for i in (labels.gene_id, labels.feature_type))
        matrix = build(
            counts,
            rows,
            columns,
            source=grid.name,
            gene_ids=ids,
            feature_types=types,
            left_out=left_out,
        )
        check_orientation(matrix, "Add --transposed.", above_genes=heading)
    check_table(matrix)
    return matrix


def _read_rows(
    layout: Layout, labels: _Labels, columns: list[str]
) -> tuple[sparse.csr_array, list[str], dict[int | None, list[str]], dict[str, list[str]]]:
    """The counts, the rows' names, their IDs and types by column, and the rows left out."""
    grid = layout.grid
    names: list[str] = []
    facts: dict[int | None, list[str]] = {}
    rules, background = [], []
    values, indices = [np.empty(0, np.float32)], [np.empty(0, np.int32)]
    for line, cells in layout.body():
        parts = [cells[i].strip() for i in labels.name]
        name = "_".join(parts) if parts else str(len(names) + 1)
        if not any(map(str.isalnum, name)) and _holds_nothing(cells):
            rules.append(f"{grid.unit} {line}")
            continue
        if parts[1:] == [formats.COSMX_BACKGROUND]:
            background.append(name)
            continue
        for i in (labels.gene_id, labels.feature_type):
            if i is not None:
                facts.setdefault(i, []).append(cells[i].strip())
        if not name and labels.gene_id is not None:
            name = cells[labels.gene_id].strip()
        names.append(name or f"{grid.unit} {line}")
        for i in reversed(labels.columns):
            del cells[i]
        place = _place(f"{grid.place(line)} ({name!r})", columns)
        row = parse_numbers(cells, place, grid.separator)
        check_counts(row, place, limit=np.inf)
        stored = np.flatnonzero(row != 0)
        values.append(np.minimum(row[stored], _LARGEST).astype(np.float32))
        indices.append(stored.astype(np.int32))
    starts = np.cumsum([len(row) for row in values])
    starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
    parts_of_rows = np.concatenate(values), np.concatenate(indices), starts
    left_out = {"rows with no name and no values": rules, "CosMx's background rows": background}
    return sparse.csr_array(parts_of_rows, (len(names), len(columns))), names, facts, left_out


def _place(row: str, columns: list[str]) -> Callable[[int], str]:
    return lambda i: f"{row}, column {columns[i]!r}"


def _holds_nothing(cells: list[str]) -> bool:
    return all(is_missing(cell) or not any(map(str.isalnum, cell)) for cell in cells)


def _without_spacers(
    counts: sparse.csr_array, names: list[str], left_out: dict[str, list[str]]
) -> tuple[sparse.csr_array, list[str]]:
    """Drop the columns with no name and no values, and add them to ``left_out``."""
    spacers = [
        i for i, name in enumerate(names) if not name and np.isnan(counts[:, [i]].toarray()).all()
    ]
    if not spacers:
        return counts, names
    left_out["columns with no name and no values"] = [
        f"after {names[i - 1]!r}" if i else "the first" for i in spacers
    ]
    kept = np.delete(np.arange(len(names)), spacers)
    return counts[:, kept], [names[i] for i in kept]


def _layout(grid: Grid) -> Layout:
    """Cells may be named by numbers, so a first row of numbers may or may not be a gene."""
    layout = find_layout(grid)
    cells = layout.names[1:] or layout.names
    if layout.has_header and 2 * sum(map(is_word, cells)) >= len(cells):
        return layout
    headed = find_layout(grid, header=True)
    corner, *cells = headed.names
    in_order = [[str(i + first) for i in range(len(cells))] for first in (0, 1)]
    if _CORNER.fullmatch(fold(corner)) or (len(cells) >= 8 and cells in in_order):
        return headed
    if not layout.has_header:
        return layout
    names = numbered(len(layout.names))
    return dataclasses.replace(
        layout, names=names, has_header=False, first_line=layout.first_line - 1
    )


def _label_columns(layout: Layout) -> _Labels:
    """Find the columns that describe a row, from the top of the table."""
    filled = (cells for _, cells in layout.body() if not _holds_nothing(cells))
    top = list(zip(*itertools.islice(filled, _JUDGED_ROWS), strict=True))
    headings = [fold(name) if layout.has_header else None for name in layout.names]
    if set(formats.COSMX_HEADINGS) <= set(headings):
        name = [headings.index(heading) for heading in formats.COSMX_HEADINGS]
    else:
        name = []
    labels, distinct_words = [], []
    for i, (heading, column) in enumerate(zip(headings, top, strict=False)):
        named = heading is not None and (formats.GENE_FACTS if i else _CORNER).fullmatch(heading)
        # A word or two among blanks is a bad value, not a column of text.
        is_text = not any(map(is_number, column)) and sum(map(is_word, column)) > 2
        # Names may be numbers, but unlike counts they do not repeat.
        names = i == 0 and (
            sum(map(is_word, column)) >= sum(map(is_number, column))
            or len(set(column)) == _JUDGED_ROWS
        )
        if named or is_text or names or i in name:
            labels.append(i)
        if is_text and len(set(column)) == len(column):
            distinct_words.append(i)
    if labels and not name:
        # R and pandas put the rows' numbers before their names.
        first = [cell.strip() for cell in top[labels[0]]]
        is_index = first in (numbered(len(first)), ["0", *numbered(len(first) - 1)])
        name = [distinct_words[0] if is_index and distinct_words else labels[0]]
    type_headings = [fold(heading) for heading in formats.FEATURE_TYPE_COLUMNS]
    feature_type = next((i for i in labels if headings[i] in type_headings), None)
    gene_id = next((i for i in distinct_words if i not in (*name, feature_type)), None)
    return _Labels(labels, name, gene_id, feature_type)
