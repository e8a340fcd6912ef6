"""What the headings of a time course say of its columns."""

import re

from txkin.errors import InputError
from txkin.reading.courses.replicates import (
    names_conditions,
    names_replicates,
)
from txkin.reading.names import fold
from txkin.reading.tables import Table

#: The headings of each kind of column, as `fold` writes them. An earlier one is preferred.
HEADINGS = {
    "gene": ("gene", "gene name", "gene symbol", "symbol", "gene id", "geneid", "genes", "name"),
    "value": ("value", "expression", "level", "abundance", "intensity", "tpm", "fpkm", "count"),
    "mean_log": ("mean log", "log mean"),
    "sd_log": ("sd log", "log sd"),
    "mean": ("mean", "average"),
    "sd": ("sd", "std", "stdev"),
    "sem": ("sem", "se"),
    "replicates": ("replicates", "n"),
}
# What pandas and readr call a column that had no heading.
_UNTITLED = re.compile(r"|Unnamed: \d+(_level_\d)?|\.\.\.\d+")


def find_column(table: Table, kind: str) -> int | None:
    """Returns the column that has one of the `HEADINGS` of a kind, or None."""
    folded = {fold(name.lstrip("# ")): name for name in table.names}
    return next((table.find(folded[name]) for name in HEADINGS[kind] if name in folded), None)


def summary_columns(table: Table, scale: str) -> tuple[int | None, int | None]:
    """Returns a summary's columns of spreads and of numbers of replicates: both, or neither."""
    sd = "sd_log" if scale == "log" else "sd"
    spread, count = find_column(table, sd), find_column(table, "replicates")
    spread = find_column(table, "sem") if spread is None else spread
    if (spread is None) != (count is None):
        raise InputError(
            f"{table.grid.name}: a table of means needs both a column '{sd}' and a column "
            "'replicates' (how many were averaged), or neither. The columns are "
            f"{table.listing()}."
        )
    return spread, count


def column_titles(table: Table) -> list[str]:
    """Returns the headings. One spans the blanks after it if a second row names each column."""
    titles = ["" if _UNTITLED.fullmatch(name) else name for name in table.names]
    for i in range(1, len(titles)):
        if not titles[i] and any(row[i] and row[i - 1] for _, row in table.other_headings):
            titles[i] = titles[i - 1]
    return titles


def titled_columns(table: Table, titles: list[str] | None = None) -> list[int]:
    """Returns the columns whose headings could name something that was measured."""
    return [
        i for i, name in enumerate(titles or column_titles(table)) if name and not is_label(name)
    ]


def is_label(heading: str) -> bool:
    """Returns whether a heading names replicates or conditions."""
    return names_replicates(heading) or names_conditions(heading)


def spanned(headings: list[str]) -> list[str]:
    """Returns headings with each blank filled from the left, as a merged cell covers it."""
    filled = headings[:1]
    for heading in headings[1:]:
        filled.append(heading or filled[-1])
    return filled


def refuse_untitled(table: Table, column: int) -> None:
    """Stop at numbers with no heading beside some values. They may be replicates, or errors."""
    after = column + 1
    untitled = after < len(table.names) and _UNTITLED.fullmatch(table.names[after])
    if untitled and not column_titles(table)[after] and table.holds_numbers(after):
        raise InputError(
            f"{table.grid.name}: column {after + 1} has numbers but no heading. If they are "
            f"replicates of {table.label(column)}, repeat that heading over them. Otherwise, "
            "name the column or remove it."
        )
