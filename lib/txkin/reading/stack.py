"""The rows of several files, one below another, and the labels that divide them."""

import itertools
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.observations.cells import refuse_tiny_replicates
from txkin.reading import labels
from txkin.reading.count_file import CountFile
from txkin.reading.doses import doses
from txkin.reading.elapsed import parse
from txkin.reading.names import fold
from txkin.reading.passed_over import splitting_columns
from txkin.words.numbers import listed

LABELS = ("gene", "group", "dose", "time", "replicate")
#: The labels that set the conditions of an experiment apart.
CONDITIONS = LABELS[:-1]


class SeveralGenes(InputError):
    """A table of several genes was to be read as one. A chapter gives its own way out."""

    def __init__(self, source: str, heading: str, genes: list[str]) -> None:
        super().__init__(source, heading, genes)
        self.heading = heading
        self.fault = (
            f"{source}: column {heading!r} names {len(genes):,} genes, which must not be fitted as "
            "one."
        )
        #: A condition on rows that picks the first gene.
        self.example = f"{heading}={genes[0]}"

    def __str__(self) -> str:
        return (
            f"{self.fault} Fit each with --gene {self.heading!r}, or pick one with --where "
            f"{self.example!r}. To pool them anyway, give --gene none."
        )


class Stack:
    """Files whose columns are matched by name. Rows are numbered through all of them, from 0."""

    def __init__(self, files: list[CountFile], file_column: str | None) -> None:
        self.files, self.file_column = files, file_column
        self.source = listed([file.table.grid.name for file in files])
        #: The purposes for which a column was taken without being asked for, and by what sign.
        self.unasked: dict[str, str] = {}
        self.dose_unit: str | None = None
        self._starts = np.cumsum([0, *(len(file.numbers) for file in files)])

    def has(self, role: str) -> bool:
        """Returns whether a column is taken for a purpose."""
        return role in self.files[0].at

    def name(self, role: str) -> str:
        """Returns the heading of the column that is taken for a purpose."""
        names = (table.names[at[role]] or str(at[role] + 1) for table, at, _ in self.files)
        return ", ".join(dict.fromkeys(names))

    def label(self, role: str) -> str:
        """Returns the same for a message."""
        if self.name(role) == self.file_column:
            return repr(self.file_column)
        return listed(list(dict.fromkeys(table.label(at[role]) for table, at, _ in self.files)))

    def place(self, row: int, role: str) -> str:
        """Returns the file, line and column of a value, for the start of a message."""
        number = int(np.searchsorted(self._starts, row, side="right")) - 1
        table, at, _ = self.files[number]
        return table.place(row - self._starts[number], at[role])

    def lines(self, rows: NDArray[np.intp]) -> list[str]:
        """Returns the lines of some rows as runs, with the file's name if there are several."""
        found = []
        for (table, _, _), span in zip(self.files, itertools.pairwise(self._starts), strict=True):
            own = rows[(rows >= span[0]) & (rows < span[1])] - span[0]
            found += self.runs(table.grid.name, table.line_ranges(table.lines[i] for i in own))
        return found

    def runs(self, source: str, runs: list[str]) -> list[str]:
        """Returns runs of lines in one file, with its name if there are several."""
        return [f"{source} {run}" for run in runs] if self.file_column else runs

    def text(self, role: str) -> list[str]:
        """Returns the column that is taken for a purpose, through all the files."""
        return [text for table, at, _ in self.files for text in table.columns[at[role]]]

    def unused(self) -> dict[str, list[str]]:
        """Returns by heading each column that serves no purpose; blank in a file without it."""
        found = {}
        for heading, places in self._places.items():
            own = list(zip(self.files, places, strict=True))
            if not any(i in file.at.values() for file, i in own):
                found[heading] = list(
                    itertools.chain.from_iterable(
                        [""] * len(file.numbers) if i is None else file.table.columns[i]
                        for file, i in own
                    )
                )
        return found

    def labelled(self, declined: Collection[str]) -> pd.DataFrame:
        """Returns the numbers with their labels: those asked for, and those that must not be lost.

        Args:
            declined: The purposes for which no column is to be looked for.
        """
        rows = pd.concat([file.numbers for file in self.files], ignore_index=True)
        for role in filter(self.has, LABELS):
            self._label(rows, role)
        has_groups = self.has("group") or self.has("dose")
        if self.file_column and not has_groups and "group" not in declined:
            names = self.unused().get(self.file_column)
            if names and labels.distinct(names, strata(rows, ["gene"])).max() > 1:
                self._take(rows, "group", self.file_column, "files")
        if not self.has("gene") and "gene" not in declined:
            self._refuse_pooled_genes(strata(rows, CONDITIONS))
        if self.has("dose") and not self.has("time"):
            self._refuse_pooled_times(rows["dose"].to_numpy(float) > 0)
        self._find_replicates(rows, "replicate" in declined)
        if "frequency" in rows:
            rows = rows[rows["frequency"] > 0].copy()
            for role in filter(self.has, LABELS):
                rows[role] = rows[role].cat.remove_unused_categories()
        return rows

    @cached_property
    def _places(self) -> dict[str, list[int | None]]:
        """Each heading's position in each file."""
        folded = [list(map(fold, file.table.names)) for file in self.files]
        headings: dict[str, str] = {}
        for name in (name for file in self.files for name in file.table.names if name):
            headings.setdefault(fold(name), name)
        return {
            heading: [names.index(key) if key in names else None for names in folded]
            for key, heading in headings.items()
        }

    def _find_replicates(self, rows: pd.DataFrame, declined: bool) -> None:
        """Take the column that labels them, and stop at any other that must not be pooled."""
        cells = rows["frequency"].sum() if "frequency" in rows else len(rows)
        within, unused = strata(rows, CONDITIONS), self.unused()
        if self.has("replicate"):
            if (found := labels.distinct(self.text("replicate"), within)).max() > 1:
                source = f"{self.source}: column {self.label('replicate')}"
                refuse_tiny_replicates(found.sum(), cells, source)
        elif not declined and (
            heading := labels.replicate_column(unused, within, cells, self.file_column)
        ):
            self._take(rows, "replicate", heading, "name")
            # Files are replicates for want of anything else, so they may yet prove conditions.
            if heading != self.file_column:
                del unused[heading]

        if self.has("time"):
            # A course has no groups to keep conditions apart, and they may be numbered too.
            for column in splitting_columns(unused, rows, within):
                is_file = column.heading == self.file_column
                if not declined or (column.is_named and not is_file):
                    raise InputError(f"{self.source}: {column.refusal(True, is_file)}")
        elif not (declined or self.has("replicate")):
            compares = strata(rows, ["group", "dose"]).any()
            for column in splitting_columns(unused, rows, within)[:1] if compares else []:
                if column.is_named:
                    raise InputError(f"{self.source}: {column.refusal(False, False)}")
                self._take(rows, "replicate", column.heading, "means")
        elif self.has("dose") and not declined:
            # One curve must not be drawn through two drugs or two cell lines.
            for column in splitting_columns(unused, rows, within):
                is_time = labels.names_times(column.heading, unused[column.heading])
                if column.is_named and not is_time:
                    raise InputError(f"{self.source}: {column.refusal(False, False)}")

    def _take(self, rows: pd.DataFrame, role: str, heading: str, sign: str) -> None:
        for file in self.files:
            file.at[role] = file.table.find(heading)
        self.unasked[role] = sign
        self._label(rows, role)

    def _label(self, rows: pd.DataFrame, role: str) -> None:
        def place(row: int) -> str:
            return self.place(row, role)

        if role == "dose":
            texts = pd.Series(self.text(role), name=self.name(role))
            values, self.dose_unit = doses(texts, place, self.files[0].table.grid.separator)
            rows[role] = pd.Categorical(values)
        else:
            rows[role] = labels.ordered_labels(self.text(role), place, role, rows.get("frequency"))

    def _refuse_pooled_times(self, treated: NDArray[np.bool_]) -> None:
        for heading, texts in self.unused().items():
            if not labels.names_times(heading, texts):
                continue
            own = pd.Series(texts)[treated].str.strip()
            if (times := own.map({text: parse(text) for text in own.unique()}).nunique()) > 1:
                raise InputError(
                    f"{self.source}: column {heading!r} holds {times} times of treatment, which "
                    "must not be pooled in one dose-response curve. Pick one, as in --where "
                    f"{f'{heading}={own.mode()[0]}'!r}. Or fit all the times and doses together, "
                    f"with txkin response --time {heading!r} --dose {self.name('dose')!r}."
                )

    def _refuse_pooled_genes(self, groups: NDArray[np.intp]) -> None:
        for heading, texts in self.unused().items():
            if labels.names_genes(heading, texts) and labels.distinct(texts, groups).max() > 1:
                genes = list(dict.fromkeys(map(str.strip, texts)))
                raise SeveralGenes(self.source, heading, genes)


def strata(rows: pd.DataFrame, roles: Collection[str]) -> NDArray[np.intp]:
    """Returns a number for each row's combination of labels, of those that the rows have."""
    present = [role for role in roles if role in rows]
    if not present:
        return np.zeros(len(rows), np.intp)
    return rows.groupby(present, observed=True).ngroup().to_numpy(np.intp)
