"""mRNA half-lives from a file: by gene, by group of cells, or by both."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import geometric_mean

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.observations.account import InputSummary
from txkin.reading.names import as_seen, fold
from txkin.reading.numbers import is_missing, is_number, is_word, parse_numbers
from txkin.reading.tables import Table, read_table
from txkin.time_units import SECONDS, unit_named

UNIT = r"seconds?|secs?|s|minutes?|mins?|hours?|hrs?|h|days?|d"
_DURATION = re.compile(rf"(.*\d)\s*({UNIT})\.?", re.IGNORECASE)
_HEADING_UNIT = re.compile(rf"(?<![^\W_])(?<!\d )(?:{UNIT})(?![^\W_])")
_HALF_LIFE = re.compile(r"half[ .-]?li[fv]es?|\bt ?1[/⁄ .]2|\bt[ .-]?half|\bhl\b")
# What is saved beside a half-life, and must never be taken for it.
_OTHER_MEASURE = re.compile(
    r"err|\b(std|stdev|sd|sem?|ci|cv|var|low|high|lower|upper|k|p|q|r2|tau)\b"
    r"|log|\bln\b|rate|ratio|fold|square|life ?time|decay|deg|/ ?[a-z]|\bper\b"
)
_GROUP_HEADING = re.compile(r"condition|group|treatment|genotype|strain|cell (type|line)|tissue")
_GENE_HEADING = re.compile(r"gene|name|symbol|feature|transcript|ensembl|\bid\b")
_HEADINGS = ("gene", "name", "symbol", "condition", "group", "half life", "half-life")
_SYMBOL_AND_ID = re.compile(r"(.+) \((.+)\)")


def names_a_duration(text: str) -> bool:
    """Returns whether an option's value is meant as a length of time, and not as a file's name."""
    return re.fullmatch(rf"([\s+\d.,-]++({UNIT})?)+", text, re.IGNORECASE) is not None


def read_half_lives(
    path: StrPath,
    *,
    genes: Sequence[str] = (),
    groups: Sequence[str] = (),
    periods: bool = False,
    aliases: Sequence[Sequence[str]] = (),
) -> pd.DataFrame:
    """Read the half-lives of some genes, in some groups of cells.

    Genes and groups may each be named down a column or along the header. The unit stands with each
    value (``2h``), in the heading (``Half-life (h)``) or in a column called ``unit``. A gene that
    is listed more than once gets the geometric mean of its values.

    Args:
        path: A table or a spreadsheet.
        genes: The genes that are wanted, if they have names.
        groups: The groups that are wanted, if there are any.
        periods: Whether the values are plain numbers of labelling periods, and are returned so.
        aliases: Other lists of names for the same genes, which the file may use instead.

    Returns:
        Seconds, NaN if unknown, with a row for each gene and a column for each group. With no genes
        there is one row, and with no groups one column. ``attrs["input"]`` says what was used.
    """
    table = read_table(path, expect=_HEADINGS)
    by_gene, by_group = _Names(genes, aliases), _Names(groups)
    # Values with units are words, so a first row of data may have been taken for a header.
    if any(is_number(m[1]) for name in table.names if (m := _DURATION.fullmatch(name))):
        table = table.without_header()
    gene_column = by_gene.column(table, None)
    group_column = by_group.column(table, gene_column)
    free = [i for i in range(len(table.names)) if i not in (gene_column, group_column)]
    usable = [i for i in free if _holds_durations(table, i)]
    across_genes = {i: by_gene.find(_subject(table, i)) for i in usable if gene_column is None}
    across_groups = {i: by_group.find(_subject(table, i)) for i in usable if group_column is None}
    columns = [i for i in usable if across_genes.get(i) or across_groups.get(i)]
    columns = columns or [_only_column(table, usable)]
    for i in set(free) - set(columns):
        _refuse_unmatched(
            table, i, genes, groups, gene_column is None and not any(across_genes.values())
        )
    found: dict[tuple[int, int], list[float]] = defaultdict(list)
    units, unusable = set(), []
    row_genes, row_groups = by_gene.rows(table, gene_column), by_group.rows(table, group_column)
    rows = [i for i in range(len(table.lines)) if row_genes[i] and row_groups[i]]
    for column in columns:
        seconds, named = column_seconds(table, column, rows, periods)
        units |= named
        for row, value in zip(rows, seconds, strict=True):
            if value <= 0 or value == np.inf:
                unusable.append(table.lines[row])
            for gene in across_genes.get(column) or row_genes[row] if 0 < value < np.inf else ():
                for group in across_groups.get(column) or row_groups[row]:
                    found[gene, group].append(value)
    if not found:
        raise InputError(f"{table.grid.name} has no positive half-life for what is being fitted.")
    values = np.full((len(genes) or 1, len(groups) or 1), np.nan)
    for place, several in found.items():
        values[place] = geometric_mean(several) if several[1:] else several[0]
    for label, own in zip(groups, values.T, strict=False):
        if np.isnan(own).all():
            raise InputError(f"{table.grid.name} has no half-life for the group {label!r}.")
    repeated = sorted({gene for (gene, _), several in found.items() if several[1:]})
    if repeated and gene_column is None and group_column is None and len(rows) > 1:
        raise InputError(
            f"{table.grid.name} has {len(rows):,} half-lives, but names no gene or group that is "
            "being fitted. Add a column of those names, or give one half-life, such as 2h."
        )
    frame = pd.DataFrame(values, list(genes) or None, list(groups) or ["half_life"])
    keys = {"genes": gene_column, "groups": group_column}
    known = frame.notna().any(axis=1)
    frame.attrs["input"] = InputSummary(
        table.grid.name,
        {"rows": len(table.lines)} | ({"matching genes": int(known.sum())} if len(genes) else {}),
        used={f"half-lives in {' and '.join(sorted(units))}": table.listing(columns)}
        | {things: table.label(i) for things, i in keys.items() if i is not None},
        left_out={
            "half-lives that are not positive and finite": table.line_ranges(sorted({*unusable}))
        },
        pooled={
            "repeated half-lives, by their geometric mean": [
                genes[i] if len(genes) else "the gene" for i in repeated
            ]
        },
    )
    return frame


class _Names:
    """The genes or groups that are wanted, under each spelling that a file may have for them."""

    def __init__(self, names: Sequence[str], aliases: Sequence[Sequence[str]] = ()) -> None:
        self.all = list(range(len(names) or 1))
        self.exact: dict[str, list[int]] = defaultdict(list)
        self.folded: dict[str, list[int]] = defaultdict(list)
        for i, name in enumerate(map(str, names)):
            parts = _SYMBOL_AND_ID.fullmatch(name)
            for spelling in {name, *(parts.groups() if parts else ())}:
                self.exact[as_seen(spelling)].append(i)
                self.folded[fold(spelling)].append(i)
        # An alias never takes a name from the gene that bears it.
        self.others: dict[str, list[int]] = defaultdict(list)
        for i, own in enumerate(zip(*aliases, strict=True)):
            for spelling in {fold(name) for name in own if is_word(name)}:
                self.others[spelling].append(i)

    def find(self, text: str) -> list[int]:
        """Letter case decides only between names that differ in nothing else."""
        folded = fold(text)
        return (
            self.exact.get(as_seen(text)) or self.folded.get(folded) or self.others.get(folded, [])
        )

    def column(self, table: Table, taken: int | None) -> int | None:
        """The column that holds most of the names, if any holds one."""
        matches = {
            i: sum(bool(self.find(text)) for text in set(table.columns[i]))
            for i in range(len(table.names) if self.exact else 0)
            if i != taken and not _HALF_LIFE.search(fold(table.names[i]))
        }
        return max(matches, key=matches.__getitem__) if any(matches.values()) else None

    def rows(self, table: Table, column: int | None) -> list[list[int]]:
        """Which names each row is about: all of them, if no column says."""
        if column is None:
            return [self.all] * len(table.lines)
        return [self.find(text) for text in table.text(column)]


def _heading(table: Table, column: int) -> str:
    parts = [table.names[column], *(cells[column] for _, cells in table.other_headings)]
    return " ".join(parts) if table.has_header else ""


def _subject(table: Table, column: int) -> str:
    """What a heading names besides a half-life and its unit, as "ko" in "KO half-life (h)"."""
    rest = _HALF_LIFE.sub(" ", fold(_heading(table, column)))
    if unit := unit_in(rest):
        rest = rest[: unit.start()] + rest[unit.end() :]
    return re.sub(r"\bin\b|\(\s*(in\s*)?\)|\[\s*\]", "", rest).strip(" .,:-") or table.names[column]


def unit_in(heading: str) -> re.Match[str] | None:
    """Returns a heading's last unit of time, because a group may be called "S" or "D"."""
    return next(reversed(list(_HEADING_UNIT.finditer(heading))), None)


def unit_seconds(unit: str) -> float:
    """Returns the length of a `UNIT`."""
    return SECONDS[unit_named(unit) or "second"]


def _holds_durations(table: Table, column: int) -> bool:
    texts = [text for text in table.text(column) if not is_missing(text)]
    numbers = (m[1] if (m := _DURATION.fullmatch(text)) else text for text in texts)
    return 2 * sum(map(is_number, numbers)) > len(texts)


def _only_column(table: Table, usable: list[int]) -> int:
    headings = {i: fold(_heading(table, i)) for i in usable}
    plain = [i for i in usable if not _OTHER_MEASURE.search(_HALF_LIFE.sub(" ", headings[i]))]
    chosen = [i for i in plain if _HALF_LIFE.search(headings[i])] or plain
    if len(chosen) != 1:
        fault = "several columns that may hold" if chosen else "no column of"
        raise InputError(
            f"{table.grid.name} has {fault} half-lives, among {table.listing(chosen or None)}. "
            "Give just one column the heading 'half-life (h)', or give each column the name of "
            "its group."
        )
    return chosen[0]


def _refuse_unmatched(
    table: Table, column: int, genes: Sequence[str], groups: Sequence[str], no_gene: bool
) -> None:
    """Stop if a column shows the half-lives to be those of other genes, or of other groups."""
    labels, heading = list(dict.fromkeys(table.text(column))), fold(table.names[column])
    if _GROUP_HEADING.fullmatch(heading) and labels[1:]:
        wanted, way_out = groups, "Keep only the rows of one group."
    elif no_gene and len(genes) and _GENE_HEADING.search(heading):
        wanted, way_out = genes, ""
    else:
        return
    if len(wanted):
        way_out = f"None of these names matches those being fitted, such as {wanted[0]!r}."
    raise InputError(
        f"{table.grid.name} gives half-lives by {table.label(column)}, such as {labels[0]!r}. "
        + way_out
    )


def column_seconds(
    table: Table, column: int, rows: list[int], periods: bool = False
) -> tuple[np.ndarray, set[str]]:
    """Returns some rows of a column in seconds, and the names of the units that they were in."""
    common = unit_in(fold(_heading(table, column)))
    beside = [i for i, name in enumerate(table.names) if fold(name) in ("unit", "units")]
    texts = table.text(column)
    parts = [m.groups() if (m := _DURATION.fullmatch(text)) else (text, "") for text in texts]
    numbers = parse_numbers(
        [parts[row][0] for row in rows],
        lambda i: table.place(rows[i], column),
        table.grid.separator,
        (number for number, _ in parts),
    )
    names = set()
    for i in np.flatnonzero(~np.isnan(numbers)):
        row = rows[i]
        unit = parts[row][1] or "".join(table.columns[j][row] for j in beside[:1])
        unit = fold(unit) or (common[0] if common else "")
        if periods and re.fullmatch(UNIT, unit):
            raise InputError(
                f"{table.place(row, column)}: this half-life has a unit of time, so the labelling "
                "time needs its unit too, as in --labelled 2h."
            )
        if not (periods or re.fullmatch(UNIT, unit)):
            raise InputError(
                f"{table.place(row, column)}: {texts[row]!r} has no unit of time. Put one in the "
                "heading, as in 'half-life (h)', or after each value, as in 2.5h or 40min."
            )
        numbers[i] = float(numbers[i]) * (1 if periods else unit_seconds(unit))
        names.add("labelling periods" if periods else f"{unit_named(unit)}s")
    return numbers, names
