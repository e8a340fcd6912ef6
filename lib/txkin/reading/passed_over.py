"""A column that nobody asked for, but that divides the cells into samples that differ."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.observations import splits
from txkin.reading import labels
from txkin.reading.numbers import is_missing, is_word
from txkin.reading.sources import REST

# Taking numbered samples for replicates refuses nothing, so it needs less evidence.
_TO_TAKE = 0.01


class Splitting(NamedTuple):
    """Such a column.

    Attributes:
        samples: How many it makes, in all groups together.
        is_named: Its labels are names or amounts, as of drugs, and do not just number samples.
        heading: Its heading.
        example: The labels of two samples that differ.
        means: Their means.
    """

    samples: int
    is_named: bool
    heading: str
    example: list[str]
    means: tuple[float, float]

    def refusal(self, in_course: bool, is_file: bool) -> str:
        """Returns a message with the ways out."""
        (low, high), name = self.example, self.heading
        what = "the files or sheets hold" if is_file else f"column {name!r} divides the cells into"
        pick = f"pick one with --where {f'{name}={high}'!r}"
        if name == REST:
            name, pick = "file", "give only the files or sheets of one"
        if in_course:
            pick = f"compare them with --by {name!r}, or {pick}"
        pool = "give --replicate none"
        if in_course and self.is_named and not is_file:
            pool = "remove the column"
        return (
            f"{what} samples that differ: in one {'time point' if in_course else 'group'}, the "
            f"mean is {self.means[0]:,.4g} for {low!r} and {self.means[1]:,.4g} for {high!r}. If "
            f"they are conditions, {pick}. If they are replicates, give --replicate {name!r}. To "
            f"pool them anyway, {pool}."
        )


def splitting_columns(
    columns: Mapping[str, Sequence[str]], rows: pd.DataFrame, groups: NDArray[np.intp]
) -> list[Splitting]:
    """Returns the columns that must not be passed over, the coarsest first.

    Args:
        columns: The columns that serve no purpose, by heading.
        rows: Each row's `count`, and any `frequency`, `time` and `replicate`.
        groups: A number for each row's gene, group and time.
    """
    counts, cells = rows["count"], rows.get("frequency", 1)
    most = min(splits.MOST_SAMPLES * (groups.max() + 1), np.sum(cells * np.ones(len(rows))) / 2)
    few = {name: texts for name, texts in columns.items() if 1 < len(set(texts)) <= most}
    found = []
    for heading, texts in few.items():
        column = labels.one_spelling(texts)
        is_named = not labels.number_samples(heading, list(column.categories))
        level = (splits.BEYOND_CHANCE if is_named or "time" in rows else _TO_TAKE) / len(few)
        split = splits.find_split(_values(column), counts, groups, cells, level)
        if split and not is_named and "replicate" in rows:
            # Wells and fields of view differ too, but by no more than the replicates allow for.
            replicates = rows["replicate"].cat.codes
            if not splits.exceeds_replicates(column.codes, counts, groups, replicates, cells):
                continue
        if split:
            samples = int(labels.distinct(texts, groups).sum())
            example = [column[row] for row in split.rows]
            found.append(Splitting(samples, is_named, heading, example, split.means))
    return sorted(found)


def _values(column: pd.Categorical) -> NDArray[np.float64 | np.object_]:
    """Numbers as numbers, since their order helps to tell a measurement."""
    names = pd.Series(column.categories)
    numbers = pd.to_numeric(names.str.replace(",", "."), errors="coerce")
    if any(map(is_word, names)) or (numbers.isna() & ~names.map(is_missing)).any():
        return names.to_numpy(object)[column.codes]
    return numbers.to_numpy(float)[column.codes]
