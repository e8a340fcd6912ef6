"""A delimited text file or a spreadsheet, as rows of text with their line numbers."""

import csv
import datetime
import functools
import gzip
import io
import itertools
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.reading.names import fold

Row = tuple[int, list[str]]

SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
#: The layout of a file is judged from this many rows at its top.
SAMPLE = 200
# On a tie the earlier one wins, because commas also serve as decimal marks.
_SEPARATORS = "\t;,|"
# The most that the csv module takes everywhere. Its default is shorter than featureCounts' comment.
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Grid:
    """``rows()`` yields (line number, cells) afresh on each call, as the file has them."""

    name: str
    rows: Callable[[], Iterator[Row]]
    separator: str = ""
    unit: str = "line"

    def place(self, line: int) -> str:
        """Returns where a row is, for the start of a message."""
        return f"{self.name}, {self.unit} {line}"


class SeveralSheets(InputError):
    """A workbook has several tables, and none was chosen."""

    def __init__(self, file: Path, sheets: list[str]) -> None:
        super().__init__(file, sheets)
        self.file, self.sheets = file, sheets

    def __str__(self) -> str:
        listing = ", ".join(self.sheets)
        return f"{self.file} has several sheets with data: {listing}. Choose one with --sheet."


def existing(path: StrPath) -> Path:
    """Returns the path, which must exist."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The name of a file is needed, not a {type(path).__name__}.")
    found = Path(os.path.expanduser(path))
    if not os.path.exists(found):
        raise InputError(f"{path}: there is no such file.")
    return found


def read_grid(path: StrPath, sheet: str | None = None) -> Grid:
    """Returns the rows of CSV, TSV or text, gzipped or not, or of one sheet of a spreadsheet."""
    file = existing(path)
    if file.is_dir():
        raise InputError(f"{path} is a folder, not a table.")
    if file.suffix.lower() in SPREADSHEETS:
        return _spreadsheet(file, sheet)
    if sheet is not None:
        raise InputError(f"{path} is not a spreadsheet, so it has no sheet {sheet!r}.")
    content = _utf8(file)
    csv.field_size_limit(_LONGEST_CELL)

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")

    separator = _separator(lines())

    def rows() -> Iterator[Row]:
        source = map(str.strip, lines()) if separator == " " else lines()
        split = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
        opening = 0
        # Comments at the top are free text, whose quotation marks need not pair up.
        while (text := next(source, "")).startswith("#"):
            opening += 1
            yield opening, next(split([text]))
        reader, line = split(itertools.chain([text], source), strict=True), opening
        try:
            for cells in reader:
                yield line + 1, cells
                line = opening + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line + 1}: a quotation mark is out of place ({error})."
            ) from None

    return Grid(str(path), rows, separator)


def _utf8(file: Path) -> bytes:
    from bs4 import UnicodeDammit

    try:
        raw = file.read_bytes()
        if file.suffix.lower() == ".gz":
            raw = gzip.decompress(raw)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file} cannot be read: {error}.") from None
    # It would log a complaint about an empty file.
    text = UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{file} is not a text table. Save it as CSV, TSV or .xlsx.")
    return text.encode(errors="replace")


def _separator(lines: Iterator[str]) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    filled = (line for line in lines if line.strip() and not line.startswith("# "))
    sample = [line[:5000] for line in itertools.islice(filled, SAMPLE)]

    def agreement(separator: str) -> tuple[bool, int]:
        rows = [line.strip(" \r\n") for line in sample]
        widths = [
            # Very wide rows were cut short, so their exact widths mean nothing.
            min(len(next(csv.reader([row], delimiter=separator, skipinitialspace=True), [])), 100)
            for row in rows
        ]
        split = Counter(width for width in widths if width > 1)
        # Only the lower half is surely below any title.
        lower = widths[len(widths) // 2 :]
        return 2 * sum(width > 1 for width in lower) > len(lower), max(split.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    if agreement(best)[0]:
        return best
    return " " if agreement(" ")[0] else best


def _spreadsheet(file: Path, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file) as book:
            names = book.sheet_names
            chosen = [n for n in names if sheet is None or fold(n) == fold(sheet)]
            opened = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in chosen}
            sheets: dict[str, Any] = {
                n: cells.to_python(skip_empty_area=False, preserve_errors=True)
                for n, cells in opened.items()
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{file} cannot be read as a spreadsheet: {error}.") from None
    if not sheets:
        raise InputError(f"{file} has no sheet {sheet!r}. Its sheets are {', '.join(names)}.")
    # A sheet of notes holds no numbers.
    tables = [n for n, rows in sheets.items() if any(float in map(type, row) for row in rows)]
    tables = tables or [n for n, rows in sheets.items() if rows] or chosen[:1]
    if len(tables) > 1:
        raise SeveralSheets(file, tables)

    def rows() -> Iterator[Row]:
        for line, row in enumerate(sheets[tables[0]], start=1):
            yield line, [_text(value) for value in row]

    return Grid(f"{file}, sheet {tables[0]}" if len(names) > 1 else str(file), rows, unit="row")


def _text(value: object) -> str:
    """A spreadsheet's cell as it would be in a CSV file."""
    if isinstance(value, float):
        return str(int(value) if value.is_integer() else value)
    if isinstance(value, datetime.timedelta):
        return f"{value / datetime.timedelta(hours=1)}h"
    # An error keeps its text, such as #DIV/0!, under this name.
    return str(getattr(value, "value", value))
