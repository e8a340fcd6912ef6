"""The tables in several files or sheets, and what their names say of their cells."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.reading.elapsed import times_in_names
from txkin.reading.grid import SeveralSheets
from txkin.reading.names import fold
from txkin.reading.tables import Table, read_table

#: The heading of what is left of the files' names without their times, such as "rep1".
REST = "rest of the name"


def read_tables(
    path: StrPath | Sequence[StrPath], expect: list[str], sheet: str | None, asked: Collection[str]
) -> tuple[list[Table], str | None]:
    """Returns the tables and, if there are several, the heading of a last column that names each.

    Args:
        path: One file or several.
        expect: Names that mark the header.
        sheet: The one sheet to read of each workbook.
        asked: The columns that are wanted. If "sheet" or "file" is one, every sheet is read.
    """
    paths = list(path) if isinstance(path, list | tuple) else [path]
    if not paths:
        raise InputError("No file is given.")
    by_sheet = next((name for name in ("sheet", "file") if name in map(fold, asked)), None)
    found: list[tuple[int, str, Table]] = []
    for i, one in enumerate(paths):
        try:
            found.append((i, "", read_table(one, expect=expect, sheet=sheet)))  # type: ignore[arg-type]
        except SeveralSheets as error:
            if not by_sheet or (by_sheet == "file" and paths[1:]):
                raise InputError(
                    f"{error} To read them all, give 'sheet' as the column of groups or of times."
                ) from None
            found += [(i, s, read_table(one, expect=expect, sheet=s)) for s in error.sheets]  # type: ignore[arg-type]
    if len(found) == 1:
        return [found[0][2]], None
    heading = by_sheet if by_sheet and len(found) > len(paths) else "file"
    if any(heading in map(fold, table.names) for _, _, table in found):
        heading = f"input {heading}"
    files = _short_names(paths) if paths[1:] else [""]
    return [
        table.with_column(heading, ["/".join(filter(None, (files[i], own)))] * len(table.lines))
        for i, own, table in found
    ], heading


def with_times_from_names(tables: list[Table]) -> list[Table]:
    """Returns the tables with each one's name cut down to its time, and the `REST` after it."""
    sources = [table.grid.name for table in tables]
    names = [table.columns[-1][0] for table in tables]
    parts = None
    # The files' own names may tell them apart although their folders hold the times.
    if all(map(os.path.isfile, sources)) and len({Path(one).parent for one in sources}) > 1:
        root = os.path.commonpath([os.path.abspath(one) for one in sources])
        with contextlib.suppress(InputError):
            parts = times_in_names([os.path.relpath(one, root) for one in sources], sources)
    parts = parts or times_in_names(names, sources)
    return [
        table.with_column(
            table.names[-1], [time] * len(table.lines), len(table.names) - 1
        ).with_column(REST, [rest or "unnamed"] * len(table.lines))
        for table, (time, rest) in zip(tables, parts, strict=True)
    ]


def _short_names(paths: Sequence[StrPath | Sequence[StrPath]]) -> list[str]:
    """As little of each path as tells it from the others."""
    whole = [Path(os.path.realpath(os.path.expanduser(str(one)))) for one in paths]
    if twice := [one for one, real in zip(paths, whole, strict=True) if whole.count(real) > 1]:
        raise InputError(f"{twice[-1]} is given twice, which would count its cells twice.")
    typed = [Path(str(one)) for one in paths]
    choices = (
        [Path(one.name.removesuffix(".gz")).stem for one in typed],
        [one.name for one in typed],
        [str(one.relative_to(os.path.commonpath(whole))) for one in whole],
    )
    return next(choice for choice in choices if len(set(choice)) == len(choice))
