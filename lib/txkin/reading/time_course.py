"""Time courses: tidy, summarised, with genes in rows, or with genes in columns."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.observations.account import InputSummary
from txkin.observations.series import Series
from txkin.reading.courses.arrangement import (
    Arrangement,
    Samples,
)
from txkin.reading.courses.genes_in_rows import GenesInRows
from txkin.reading.courses.headings import (
    HEADINGS,
    find_column,
)
from txkin.reading.courses.times_in_column import GenesInColumns, Tidy
from txkin.reading.courses.values import (
    KINDS,
    TO_LN,
    check_kind,
    from_means,
    from_values,
    read_values,
)
from txkin.reading.frames import frame_table
from txkin.reading.names import fold
from txkin.reading.tables import Cell, Table, read_table
from txkin.reading.times import time_unit

# The genes that a note on zeros names.
_NAMED = 5


class _Gene(NamedTuple):
    """What the account needs of a gene that has been read."""

    series: Series
    values: NDArray[np.float64]
    missing: list[Cell]
    #: How many of its values were zeros that had to be raised.
    zeros: int


class TimeCourse:
    """A table of time courses. Only the genes that are asked for are read as numbers.

    Attributes:
        genes: The names of all its genes.
    """

    def __init__(self, table: Table, values: str = "amount") -> None:
        self.table, self._kind = table, values
        self._layout = _arrange(table)
        self.genes = self._layout.genes
        self._read: dict[str, _Gene] = {}

    def series(self, gene: str, noise: str = "log") -> Series:
        """Returns one gene, by its name in any letter case, for "log" or "linear" noise."""
        try:
            return self._series(self._layout.samples(str(gene).strip()), noise)
        except InputError as error:
            name = self.table.grid.name
            message = str(error) if str(error).startswith(name) else f"{name}: {error}"
            raise InputError(message) from None

    @property
    def input(self) -> InputSummary:
        """What was read, left out and pooled, for the genes that `series` has returned so far.

        Before the first, it gives all the table's genes and times.
        """
        table, read = self.table, list(self._read.values())
        genes = list(self._read) or self.genes
        hours = sorted({t for gene in read for t in gene.series.time} or set(self._layout.hours()))
        counts = {"genes": len(genes), "times": len(hours)}
        names = {"genes": genes, "times": [f"{time:g} h" for time in hours]}
        value_range = None
        if read:
            counts["replicates"] = int(max(gene.series.n.max() for gene in read))
            counts["samples"] = int(sum(gene.series.n.sum() for gene in read))
            values = np.concatenate([gene.values for gene in read])
            value_range = (float(values.min()), float(values.max()))
        source = f"{table.grid.name}, "
        left_out = {
            "other genes": [gene for gene in self.genes if gene not in genes] if read else [],
            "columns": [
                table.label(i) for i in self._layout.unused if table.names[i] or any(table.text(i))
            ],
            "titles and comments": table.line_ranges(table.skipped),
            "missing values": [
                table.place(*cell).removeprefix(source) for gene in read for cell in gene.missing
            ],
        }
        repeated = (gene.series for gene in read if len(gene.values) > len(gene.series.time))
        pooled = {"samples at the same time, as replicates": list(map(_replicates, repeated))}
        used = self._layout.used | ({"amounts": KINDS[self._kind]} if self._kind in TO_LN else {})
        return InputSummary(table.grid.name, counts, names, value_range, used, left_out, pooled)

    @property
    def notes(self) -> list[str]:
        """A sentence on the zeros that `series` has had to raise so far, if there were any."""
        each = [f"{gene.zeros:,} in {name}" for name, gene in self._read.items() if gene.zeros]
        note = (
            "Zeros were taken as too low to detect, and set to half of the gene's lowest other "
            f"value: {', '.join(each[:_NAMED])}{', and more' * (len(each) > _NAMED)}. If a zero is "
            "a failed sample, leave it blank."
        )
        return [note] if each else []

    def _series(self, samples: Samples, noise: str) -> Series:
        values = read_values(self.table, samples.cells)
        known = ~np.isnan(values)
        missing = list(compress(samples.cells, ~known))
        hours, cells = list(compress(samples.hours, known)), list(compress(samples.cells, known))
        samples, values = Samples(samples.gene, hours, cells), values[known]
        if scale := self._layout.summary:
            series = from_means(self.table, samples, values, scale, noise, self._kind)
        else:
            series = from_values(self.table, samples, values, noise, self._kind)
        raised = noise == "log" and self._kind not in TO_LN and scale != "log"
        self._read[series.gene] = _Gene(series, values, missing, raised * int((values == 0).sum()))
        return series


def read_time_course(
    source: StrPath | pd.DataFrame, *, sheet: str | None = None, values: str = "amount"
) -> TimeCourse:
    """Read a file or a DataFrame, and tell from its headings which layout it has.

    Args:
        source: The table.
        sheet: The sheet of a workbook that holds several tables.
        values: What it holds: ``"amount"``, ``"log2"``, ``"ln"``, or ``"ct"`` for the cycles of
            qPCR. Logarithms are turned into amounts.

    Returns:
        The table, from which `series` reads a gene.
    """
    check_kind(values)
    if isinstance(source, pd.DataFrame):
        return TimeCourse(frame_table(source), values)
    # "name" also starts the lines of many a title block.
    expect = ("time", *(heading for heading in HEADINGS["gene"] if heading != "name"))
    return TimeCourse(read_table(source, expect=expect, header=True, sheet=sheet or None), values)


def _arrange(table: Table) -> Arrangement:
    """The layout that a table's headings show."""
    clocks = [i for i, name in enumerate(table.names) if time_unit(name)]
    # Beside hours, a column of days is not the time but a label, and is refused as one.
    clocks = [i for i in clocks if fold(table.names[i]) != "day"] or clocks
    if len(clocks) > 1:
        raise InputError(
            f"{table.grid.name}: columns {table.listing(clocks)} could each be the time. Keep one."
        )
    if not clocks:
        return GenesInRows(table)
    gene = find_column(table, "gene")
    return GenesInColumns(table, clocks[0]) if gene is None else Tidy(table, clocks[0], gene)


def _replicates(series: Series) -> str:
    fewest, most = int(series.n.min()), int(series.n.max())
    return f"{most if fewest == most else f'{fewest} to {most}'} of {series.gene}"
