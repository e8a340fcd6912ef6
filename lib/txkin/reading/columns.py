"""Which column of a table holds the counts, and whether its rows are cells."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.reading.names import fold, is_summary
from txkin.reading.numbers import is_missing, is_number, parse_numbers
from txkin.reading.tables import Table

_IDENTIFIER = re.compile(r"|#|unnamed: 0|((cell|row) ?)?(id|index|no\.?|nr|number|label|)")
_FREQUENCY = re.compile(
    r"((n|no\.?|num|number|#) ?(of )?)?cells|cell (count|number)"
    r"|n|number|freq|frequency|frequencies|occurrences"
)
_NOT_COUNTS = re.compile(r"\b(area|size|volume|time|date|slide|replicate|copies|batch|fov)\b")
# A column is judged by this many of its values.
_JUDGED = 2000
# Values are judged as no larger than this, so that their sums and differences stay finite.
_HUGE = 1e300
# A spreadsheet's total, mean and spread take up no more than this many rows at its foot.
_FOOT = 5
# In fewer rows, counts could rise one by one, or end in their own sum, by chance.
_BEYOND_CHANCE = 12


def count_column(table: Table, taken: Collection[int]) -> int:
    """Returns the only column that could hold the counts. Among several, the user must choose."""
    free = [i for i in range(len(table.names)) if i not in taken]
    if len(free) == 1:
        return free[0]
    numeric = _numeric_columns(table, free)
    if not numeric:
        raise InputError(
            f"{table.grid.name} has no column of counts. Its columns are {table.listing()}."
        )
    whole = [i for i, values in numeric.items() if np.mean(values == np.floor(values)) > 0.5]
    # Without names, or with only a measurement left, elimination would be a guess.
    eliminated = table.has_header and not all(
        _NOT_COUNTS.search(fold(table.names[i])) for i in whole
    )
    candidates = whole if eliminated else list(numeric)
    if len(candidates) == 1 and not _NOT_COUNTS.search(fold(table.names[candidates[0]])):
        return candidates[0]
    raise InputError(
        f"{table.grid.name}: the counts could be in "
        f"{'column' if len(candidates) == 1 else 'any of the columns'} {table.listing(candidates)}"
        f"{'' if table.has_header else ' (there is no header, so they are numbered)'}. "
        "Name the counts with --column. If another column says how many cells had each count, "
        "name it with --frequency."
    )


def refuse_histogram(table: Table, column: int, taken: Collection[int], group: int | None) -> None:
    """Stop if the rows look like counts with their frequencies, rather than like cells."""
    free = [i for i in range(len(table.names)) if i != column and i not in taken]
    others = _numeric_columns(table, free)
    if not others:
        return
    named = [i for i in others if _FREQUENCY.fullmatch(fold(table.names[i]))]
    named = [i for i in named if not _numbers_cells(others[i], _sample(table, column))]
    weights = [i for i, values in others.items() if _could_be_frequencies(values)]
    bins = [i for i, values in others.items() if _lists_each_count_once(values)]
    samples = [_sample(table, column), _sample(table, column, group)]
    if named or (weights and any(map(_lists_each_count_once, samples))):
        advice = f"Name the frequencies (column {table.listing(named or weights)}) with --frequency"
    elif bins and (_FREQUENCY.fullmatch(fold(table.names[column])) or _is_bins(table, others)):
        advice = (
            f"If column {table.label(column)} holds the frequencies, name it with --frequency, "
            f"and column {table.label(bins[0])} with --column"
        )
    else:
        return
    raise InputError(
        f"{table.grid.name} looks like a histogram (counts and their frequencies), not one row "
        f"per cell. {advice}. If each row is one cell, give --frequency none."
    )


def refuse_summary_rows(table: Table) -> None:
    """Stop at a total at the foot of a spreadsheet, which would pass for a very bright cell."""
    for column, texts in enumerate(table.columns):
        for row in range(max(len(texts) - _FOOT, 0), len(texts)):
            if is_summary(texts[row]) and texts.count(texts[row]) == 1:
                raise InputError(
                    f"{table.place(row, column)}: {texts[row].strip()!r} marks a summary, not a "
                    "cell. Remove that row."
                )


def refuse_row_numbers_and_total(table: Table, column: int, counts: NDArray[np.float64]) -> None:
    """Stop if the counts number the rows or end in their own sum, whatever they are called."""
    if len(counts) < _BEYOND_CHANCE:
        return
    way_out = "If each row is one cell with that count, give --frequency none."
    if counts[-1] - counts[0] == len(counts) - 1 and np.all(np.diff(counts) == 1):
        raise InputError(
            f"{table.grid.name}: column {table.label(column)} seems to hold row numbers, from "
            f"{counts[0]:g} to {counts[-1]:g}. Name the counts with --column. {way_out}"
        )
    for row in range(len(counts) - _FOOT, len(counts)):
        if counts[row] == np.nansum(counts[:row]) and np.sum(counts[:row] > 0) >= _BEYOND_CHANCE:
            raise InputError(
                f"{table.place(row, column)}: {counts[row]:g} is the sum of the rows above it. "
                f"Remove that total. {way_out}"
            )


def refuse_untitled_neighbour(table: Table, column: int, taken: Collection[int]) -> None:
    """Stop if the counts go on in the next column, under a title that spans both."""
    after = column + 1
    if after in taken or table.names[after : after + 1] != [""] or not table.names[column]:
        return
    # A few numbers beside a table are a note, such as its mean.
    if 2 * len(_sample(table, after)) > len(_sample(table, column)):
        raise InputError(
            f"{table.grid.name}: column {after + 1} has numbers but no heading, so the counts of "
            f"{table.label(column)} may continue there. Put all the cells in one column or, to "
            f"use only column {column + 1}, give --column {column + 1}."
        )


def _numeric_columns(table: Table, columns: list[int]) -> dict[int, NDArray[np.float64]]:
    """A sample of each column that is mostly numbers, other than those that number the rows."""
    found = {}
    for i in columns:
        values = _sample(table, i)
        filled = sum(not is_missing(text) for text in table.columns[i][:_JUDGED])
        if 2 * len(values) > filled and not _numbers_rows(table, i, values):
            found[i] = values
    return found


def _sample(table: Table, column: int, group: int | None = None) -> NDArray[np.float64]:
    """The first numbers of a column, or those of its first group."""
    texts = table.columns[column][:_JUDGED]
    if group is not None:
        labels = table.columns[group]
        texts = [text for text, label in zip(texts, labels, strict=False) if label == labels[0]]
    texts = [text for text in texts if is_number(text)]
    try:
        return parse_numbers(texts, str, table.grid.separator).clip(-_HUGE, _HUGE)
    except InputError:
        # If this column is chosen, reading it in full names the place.
        return np.ones(len(texts))


def _numbers_rows(table: Table, column: int, values: NDArray[np.float64]) -> bool:
    name = fold(table.names[column])
    if _FREQUENCY.fullmatch(name) and (name == "cells" or _IDENTIFIER.fullmatch(name)):
        return len(values) > 2 and bool(np.all(np.diff(values) == 1))
    if not (table.has_header and _IDENTIFIER.fullmatch(name)):
        return False
    return name.startswith("cell") or len(set(values)) == len(values)


def _numbers_cells(values: NDArray[np.float64], counts: NDArray[np.float64]) -> bool:
    """In any order, cells' numbers are evenly spread. Frequencies crowd at the small ones."""
    _, times = np.unique(values, return_counts=True)
    is_even = times.max() <= 2 * np.median(times) and 4 * np.median(values) > values.max()
    return bool(len(times) >= _BEYOND_CHANCE and is_even and len(set(counts)) < len(counts))


def _is_bins(table: Table, others: dict[int, NDArray[np.float64]]) -> bool:
    """Whether the only other column runs 0, 1, 2, … under no name, or under a name for counts."""
    (column, values), *rest = others.items()
    if rest:
        return False
    if table.has_header:
        return re.search("rna|count|transcript|molecule", fold(table.names[column])) is not None
    return values[0] == 0


def _could_be_frequencies(values: NDArray[np.float64]) -> bool:
    shares = any(abs(values.sum() / total - 1) < 0.02 for total in (1, 100))
    return bool(np.all(values >= 0) and (shares or np.all(values == np.floor(values))))


def _lists_each_count_once(values: NDArray[np.float64]) -> bool:
    """Cells repeat their counts and come in no order. The rows of a histogram do neither."""
    steps, n = np.diff(values), len(values)
    if n < 3:
        return False
    if n == 3:
        return values.tolist() == [0, 1, 2]
    if np.all(steps == 1) or (n >= 6 and (np.all(steps > 0) or np.all(steps < 0))):
        return True
    in_runs = n >= 10 and np.all(steps != 0) and np.mean(steps > 0) >= 0.85
    crowded = n >= 15 and len(set(values)) == n and np.median(values) - values.min() < n
    return bool(in_runs or crowded)
