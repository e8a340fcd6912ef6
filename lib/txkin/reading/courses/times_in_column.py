"""The layouts with a column of times: tidy, summarised, and with genes in columns."""

from collections.abc import Sequence

from txkin.errors import InputError
from txkin.reading import times as labelled
from txkin.reading.courses.arrangement import (
    Arrangement,
    Samples,
    distinct,
    distinct_genes,
    near_ends,
)
from txkin.reading.courses.headings import (
    column_titles,
    find_column,
    refuse_untitled,
    summary_columns,
    titled_columns,
)
from txkin.reading.numbers import is_missing, is_number, is_word
from txkin.reading.tables import Cell, Table
from txkin.reading.times import Time, parse_time, time_unit


class _TimesInColumn(Arrangement):
    """A layout with a row for each time, or for each sample."""

    def __init__(self, table: Table, clock: int) -> None:
        super().__init__(table)
        self.clock, self.unit = clock, time_unit(table.names[clock]) or "h"
        in_unit = {"h": "hours", "m": "minutes", "d": "days"}[self.unit[0].casefold()]
        self.used = {f"times in {in_unit}": f"column {table.label(clock)}"}

    def hours(self) -> list[float]:
        return [time.hours for time in self._times(range(len(self.table.lines))) if time]

    def _times(self, rows: Sequence[int]) -> list[Time | None]:
        if self.table.stores_numbers(self.clock):
            values = self.table.numbers_at([(row, self.clock) for row in rows])
            hours = (values * labelled.hours_in(self.unit)).tolist()
            return [Time(h) if abs(h) < float("inf") else None for h in hours]
        texts = self.table.text(self.clock, rows)
        different = distinct(texts)
        # In a column, a bare 2.1 is the hour at which a sample was really taken.
        tagged = [text for text in different if not is_number(text)]
        plain = dict(zip(tagged, labelled.without_copy_numbers(tagged, self.source), strict=True))
        parsed = {text: parse_time(plain.get(text, text), self.unit) for text in different}
        return [parsed.get(text) for text in texts]

    def _down(self, rows: Sequence[int], columns: Sequence[int]) -> tuple[list[Time], list[Cell]]:
        """The samples in some rows and columns. A row with neither time nor value is none."""
        times: list[Time] = []
        cells: list[Cell] = []
        for row, time in zip(rows, self._times(rows), strict=True):
            if time is not None:
                times += [time] * len(columns)
                cells += [(row, i) for i in columns]
            elif not all(is_missing(self.table.text(i, [row])[0]) for i in columns):
                text = self.table.text(self.clock, [row])[0][:60]
                raise InputError(f"{self.table.place(row, self.clock)}: {text!r} is not a time.")
        return times, cells


class Tidy(_TimesInColumn):
    """One row per sample, or one per time with the mean of its replicates."""

    def __init__(self, table: Table, clock: int, gene: int) -> None:
        super().__init__(table, clock)
        self._gene, self._names = gene, table.text(gene)
        self.genes = distinct_genes(self._names)
        mean = find_column(table, "mean_log")
        self.summary = "linear" if mean is None else "log"
        mean = find_column(table, "mean") if mean is None else mean
        if mean is None:
            self.summary, self._value = None, self._value_column()
            at = {"genes": gene, "values": self._value}
        else:
            self._value = mean
            at = {"genes": gene, "means": mean}
            spread, count = summary_columns(table, self.summary)
            if spread is not None and count is not None:
                at |= {"spreads": spread, "numbers of replicates": count}
        self.used |= {purpose: f"column {table.label(i)}" for purpose, i in at.items()}
        self.unused = [i for i in range(len(table.names)) if i not in (clock, *at.values())]

    def samples(self, wanted: str) -> Samples:
        gene, rows = self._find(wanted, [self._names])
        self._refuse_nameless(gene, rows, [self._gene], [self._value])
        refuse_untitled(self.table, self._value)
        return self._checked(gene, *self._down(rows, [self._value]))

    def _value_column(self) -> int:
        table, named = self.table, find_column(self.table, "value")
        others = [i for i in titled_columns(table) if i not in (self._gene, self.clock)]
        others = [i for i in others if table.holds_numbers(i)] or others
        if named is None and len(others) != 1:
            raise InputError(
                f"{self.source}: cannot tell which column holds the measurements. Give it the "
                f"heading 'value'. The columns are {table.listing()}."
            )
        return others[0] if named is None else named


class GenesInColumns(_TimesInColumn):
    """A column of times, and one or more for each gene."""

    def __init__(self, table: Table, clock: int) -> None:
        super().__init__(table, clock)
        titles = column_titles(table)
        candidates = {i for i in titled_columns(table, titles) if i != clock}
        outer = near_ends(len(titles))
        candidates -= {i for i in outer if _holds_words(table, i)}
        self._names = [title if i in candidates else "" for i, title in enumerate(titles)]
        # pandas and R number the repeats of a heading.
        repeats: dict[str, int] = {}
        for i, name in enumerate(self._names):
            base, _, suffix = name.rpartition(".")
            if base in repeats and suffix == str(repeats[base]):
                self._names[i], repeats[base] = base, repeats[base] + 1
            elif name:
                repeats.setdefault(name, 1)
        self.genes = distinct_genes(self._names)
        self.unused = [i for i in range(len(titles)) if i != clock and i not in candidates]

    def samples(self, wanted: str) -> Samples:
        # A column that was taken for labels or for a copy is still read if it is asked for.
        own_names = [name if i != self.clock else "" for i, name in enumerate(self.table.names)]
        gene, columns = self._find(wanted, [self._names, own_names])
        for column in columns:
            refuse_untitled(self.table, column)
        times, cells = self._down(range(len(self.table.lines)), columns)
        rows = [row for row, _ in cells]
        others = [i for i in near_ends(len(own_names)) if self._names[i] and i not in columns]
        return self._checked(
            gene, times, cells, [self._column_labels(i, rows, True) for i in others]
        )


def _holds_words(table: Table, column: int) -> bool:
    some = table.text(column, near_ends(len(table.lines)))
    return any(map(is_word, some)) and not table.holds_numbers(column)
