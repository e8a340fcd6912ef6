"""The layout whose headings are times."""

from collections.abc import Iterator

from txkin.errors import InputError
from txkin.reading import times as labelled
from txkin.reading.courses.arrangement import Arrangement, Samples, distinct_genes, near_ends
from txkin.reading.courses.headings import column_titles, find_column, is_label, refuse_untitled
from txkin.reading.courses.replicates import Labels, names_replicates, refuse_experiments
from txkin.reading.numbers import is_missing, is_number, is_word
from txkin.reading.tables import Cell, Table
from txkin.reading.times import parse_time


class GenesInRows(Arrangement):
    """Columns of names, and one or more for each time."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        headings = labelled.without_copy_numbers(column_titles(table), self.source)
        parsed = {i: parse_time(heading) for i, heading in enumerate(headings)}
        self._times = {i: time for i, time in parsed.items() if time}
        labels = [i for i in parsed if i not in self._times]
        self._check_headings(labels)
        main = find_column(table, "gene")
        self._labels = sorted(
            labels,
            key=lambda i: (i != main, is_label(table.names[i]), table.holds_numbers(i)),
        )
        self._names = table.text(self._labels[0])
        self.genes = distinct_genes(self._names)
        first, last = min(self._times), max(self._times)
        self.used = {
            "genes": f"column {table.label(self._labels[0])}",
            "times": f"headings {table.label(first)} to {table.label(last)}",
        }
        self.unused = sorted(self._labels[1:])

    def hours(self) -> list[float]:
        return [time.hours for time in self._times.values()]

    def samples(self, wanted: str) -> Samples:
        table = self.table
        gene, rows = self._find(wanted, (table.text(i) for i in self._labels))
        numbering = [i for i in self._labels if names_replicates(table.names[i])]
        names = [i for i in self._labels if i not in numbering and not table.holds_numbers(i)]
        self._refuse_nameless(gene, rows, [self._labels[0], *names], list(self._times))
        cells = [(row, column) for row in rows for column in self._times]
        times = [self._times[column] for _, column in cells]
        if len(rows) > 1 and not numbering:
            hours = [time.hours for time in times]
            by_row = [self._column_labels(i, [row for row, _ in cells]) for i in self.unused]
            refuse_experiments(self.source, hours, by_row)
            raise InputError(
                f"{table.place(rows[1])}: {gene!r} has more than one row. Keep one or, if they "
                f"are replicates, number them in a column called replicate."
            )
        return self._checked(gene, times, cells, self._row_labels(rows, cells))

    def _row_labels(self, own: list[int], cells: list[Cell]) -> Iterator[Labels]:
        """Other rows, any of which may describe the samples rather than be a gene."""
        rows = [row for row in near_ends(len(self.table.lines)) if row not in own]
        texts = {column: self.table.text(column, rows) for column in self._times}
        for i, row in enumerate(rows):
            where = f"{self.table.grid.unit} {self.table.lines[row]} ({self._names[row]!r})"
            labels = [texts[column][i] for _, column in cells]
            # Another gene may lack one replicate throughout.
            if not any(map(is_missing, labels)) or any(map(is_word, labels)):
                yield Labels(where, self._names[row], labels, may_be_gene=True)

    def _check_headings(self, labels: list[int]) -> None:
        table, times = self.table, self._times
        measured = [i for i in labels if i > 0 and table.holds_numbers(i)]
        if not times or not labels:
            cause = f" The heading {table.label(measured[0])} is not a time." if measured else ""
            raise InputError(
                f"{self.source} is not a time course that can be read.{cause} It needs columns "
                "called gene, time and value; or a column called time and one per gene; or a "
                f"column of gene names and one per time. Its columns are {table.listing()}."
            )
        for i in measured:
            name = table.names[i]
            if i - 1 in times:
                refuse_untitled(table, i - 1)
            among_times = min(times) < i < max(times) and not is_label(name)
            if among_times or not is_word(name) or any(map(str.isdigit, name)):
                raise InputError(
                    f"{self.source}: the heading {table.label(i)} cannot be read as a time. "
                    "Write it as 2, 2h or ZT2, or remove that column."
                )
        bare = all(is_number(table.names[i]) for i in times)
        if bare and find_column(table, "gene") is None and labelled.look_like_values(self.hours()):
            raise InputError(
                f"{self.source}: the first row, {table.listing()}, looks like a gene's values. "
                "Put a row of times above it or, if these are times, give the first column the "
                "heading 'gene'."
            )
