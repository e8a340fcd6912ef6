"""Tell a table's title, its header and its data apart, by the shape of its first rows."""

import itertools
import re
from collections.abc import Collection
from typing import NamedTuple

from txkin.errors import InputError
from txkin.reading.grid import SAMPLE, Grid, Row
from txkin.reading.names import fold
from txkin.reading.numbers import is_error, is_missing, is_number, is_word

# Enough columns to tell a header from a title or from data.
_JUDGED_COLUMNS = 60
# No title or sentence is cut into this many cells.
_WIDE = 7
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_BARE_UNIT = re.compile(
    r"s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|([nµμu]m|px|pixels?)\^?[23²³]?|[fp]l"
    r"|a\.?u\.?|counts?|molecules|spots|#",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """What heads a table.

    Attributes:
        names: The names of the columns, or their numbers.
        line: The line of the names, or None if the file gives none.
        first_line: No data come before this line.
        other_rows: The rows just above and below the names, which may say more of each column.
    """

    names: list[str]
    line: int | None
    first_line: int
    other_rows: list[Row]


class _Columns(NamedTuple):
    """Which columns the data fill, and which of those hold numbers."""

    used: list[int]
    numeric: list[int]

    def words(self, cells: list[str]) -> int:
        return sum(is_word(_cell(cells, i)) for i in self.numeric or self.used)

    def filled(self, cells: list[str]) -> int:
        return sum(bool(_cell(cells, i)) for i in self.used)

    def is_data(self, cells: list[str]) -> bool:
        has_value = any(_cell(cells, i) for i in self.numeric)
        return has_value and not self.words(cells) and 2 * self.filled(cells) > len(self.used)


def find_header(grid: Grid, expect: Collection[str], required: bool) -> Header:
    """Find the header.

    Args:
        grid: The file's rows.
        expect: Folded names. A row that holds one is preferred.
        required: There is a header even if it is made of numbers, as a row of times is.

    Returns:
        The header. If the file has none, the columns are named 1, 2, …
    """
    top = list(itertools.islice((row for row in grid.rows() if "".join(row[1]).strip()), SAMPLE))
    rows = [(line, cells) for line, cells in top if not is_comment(cells)]
    if not rows:
        raise InputError(f"{grid.name} holds no data.")
    # Only the lower half is surely below any title.
    lower = [cells for _, cells in rows[len(rows) // 2 :]]
    width = max(map(filled_width, lower))
    used = [i for i in range(_JUDGED_COLUMNS) if any(_cell(cells, i) for cells in lower)]
    columns = _Columns(used, [i for i in used if _mostly_numbers([_cell(c, i) for c in lower])])

    # The heading above row names is often blank.
    full = [row for row in rows if columns.filled(row[1]) >= max(len(used) - 1, 1)] or rows
    # Times may each span the columns of their replicates.
    half_full = [row for row in rows if 2 * columns.filled(row[1]) > len(used)]
    found = _expected(half_full if required else full, columns, expect, required) or _above_data(
        rows, columns
    )
    if found is None:
        start = (
            full[0] if required else next((r for r in rows if _starts_data(r[1], width)), rows[0])
        )
        found = _behind_hash(top, start[0], width, expect, grid.separator, required)
        if found is None and not required:
            return Header([str(i + 1) for i in range(width)], None, start[0], [])
        found = found or start

    stack = [found, *_continuation(rows, found, columns)]
    # Of CellProfiler's two rows, the lower names the columns and the upper groups them.
    in_order = stack[::-1] if len(set(found[1])) < len(found[1]) else stack
    line, cells = found if required else max(in_order, key=lambda row: _naming(row[1], expect))
    names = [cell.strip() for cell in cells]
    if grid.separator == " " and names[0] == "#" and len(names) > width:
        del names[0]
    if grid.separator == " " and len(names) > width:
        raise InputError(
            f"{grid.place(line)}: the header has {len(names)} words, but the rows have {width} "
            "values. Put names that hold spaces in quotation marks, or separate columns by tabs."
        )
    if len(names) == width - 1 and names[-1] and _has_row_names(lower, width):
        names.insert(0, "")  # R writes no heading above its row names.
    names = names[: max(filled_width(names), width)]
    others = [row for row in [*_spanning(top, found[0]), *stack] if row[0] != line]
    return Header(names, line, stack[-1][0] + 1, others)


def is_comment(cells: list[str]) -> bool:
    """Returns whether a row is a comment. `#1` may label a cell, and `#N/A` is a value."""
    first = cells[0].strip()
    if not first.startswith("#") or is_missing(first) or is_error(first):
        return False
    return first.startswith(("# ", "##")) or not any(map(is_number, cells[1:]))


def filled_width(cells: list[str]) -> int:
    """Returns the number of cells in a row, without the empty ones at its end."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _expected(
    rows: list[Row], columns: _Columns, expect: Collection[str], required: bool
) -> Row | None:
    """The first row with an expected name, and unless numbers may head columns, only words."""
    for line, cells in rows:
        all_words = columns.words(cells) == len(columns.numeric or columns.used)
        if (required or all_words) and _has_expected(cells, expect):
            return line, cells
    return None


def _above_data(rows: list[Row], columns: _Columns) -> Row | None:
    """The fullest row of words above the first row of numbers."""
    start = next((line for line, cells in rows if columns.is_data(cells)), rows[-1][0] + 1)
    above = [row for row in rows if row[0] < start and columns.words(row[1])]
    most = max((columns.words(cells) for _, cells in above), default=0)
    # One word among numbers is a bad value, unless it stands in the table's first full row.
    above = [
        (line, cells)
        for line, cells in above
        if columns.words(cells) == most and 2 * columns.filled(cells) >= len(columns.used)
    ]
    if not above:
        return None
    most = max(columns.filled(cells) for _, cells in above)
    above = [row for row in above if columns.filled(row[1]) == most]
    if len(columns.used) == 1 and columns.numeric:
        return above[-1]
    # An empty row ends a title block.
    after_gap = [b for a, b in itertools.pairwise(above) if b[0] > a[0] + 1]
    return after_gap[-1] if after_gap and columns.numeric else above[0]


def _behind_hash(
    top: list[Row], start: int, width: int, expect: Collection[str], separator: str, required: bool
) -> Row | None:
    """A header that looks like a comment, as NumPy and many aligners write it."""
    comments = itertools.takewhile(
        lambda row: is_comment(row[1]), reversed([row for row in top if row[0] < start])
    )
    for line, cells in comments:
        names = [cells[0].strip().lstrip("# "), *cells[1:]]
        if not names[0] and filled_width(names) == width + 1:
            del names[0]
        # A sentence may happen to have as many commas as the table.
        is_prose = separator == "," and width < _WIDE and cells[0].startswith("# ")
        is_prose = is_prose and " " in "".join(names)
        if filled_width(names) != width or (is_prose and not _has_expected(names, expect)):
            continue
        if required and separator == " " and not any(map(str.isdigit, "".join(names[-2:]))):
            # Or as many words: only a row that names the time, or times, heads a time course.
            if _has_expected(names, expect):
                return line, names
        elif width > 1 or (line == start - 1 and " " not in names[0].strip()):
            return line, names
    return None


def _continuation(rows: list[Row], first: Row, columns: _Columns) -> list[Row]:
    """The rows of units or of subheadings that follow a header's first row."""

    def continues(row: Row) -> bool:
        cells = [cell.strip() for cell in row[1][:_JUDGED_COLUMNS]]
        words = [_cell(cells, i) for i in columns.numeric if is_word(_cell(cells, i))]
        if len(cells) > 1 and set(cells) <= {"", "-"}:
            return True  # Units, of which there are none.
        if not words or any(is_number(cell) or is_error(cell) for cell in cells):
            return False
        # One word, even if it fills the row, is more likely a bad value such as "failed".
        return len(set(words)) > 1 or any(unit.fullmatch(words[0]) for unit in (_UNIT, _BARE_UNIT))

    return list(itertools.takewhile(continues, (row for row in rows if row[0] > first[0])))


def _spanning(top: list[Row], header_line: int) -> list[Row]:
    """The rows above the header that, unlike a title, have something to say of its columns."""
    above = {line: cells for line, cells in top if line < header_line}
    touching = header_line - 1
    while filled_width(above.get(touching, [])) > 1 and not is_comment(above[touching]):
        touching -= 1
    return [row for row in above.items() if row[0] > touching or filled_width(row[1]) >= _WIDE]


def _naming(cells: list[str], expect: Collection[str]) -> tuple[bool, int]:
    """How well a row names the columns."""
    names = {cell.strip() for cell in cells if cell.strip() and not _UNIT.fullmatch(cell.strip())}
    return len(names) == filled_width(cells) and _has_expected(cells, expect), len(names)


def _has_expected(cells: list[str], expect: Collection[str]) -> bool:
    return any(is_word(cell) and fold(cell) in expect for cell in cells[:_JUDGED_COLUMNS])


def _starts_data(cells: list[str], width: int) -> bool:
    return any(is_number(cell) for cell in cells) or not any(map(is_word, cells[:width]))


def _has_row_names(lower: list[list[str]], width: int) -> bool:
    names = [cells[0].strip() for cells in lower]
    # Row numbers rise. Numbers that do not may be the left halves of values such as 2,37.
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 20]
    if len(numbers) == len(names) and (len(names) < 3 or numbers != sorted(numbers)):
        return False
    return len(set(names)) == len(names) and all(len(cells) >= width for cells in lower)


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(is_number(cell) or is_error(cell) for cell in cells) > sum(map(is_word, cells))


def _cell(cells: list[str], i: int) -> str:
    return cells[i].strip() if i < len(cells) else ""
