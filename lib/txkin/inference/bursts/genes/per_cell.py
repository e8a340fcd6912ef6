"""What is known about each cell of a matrix: its size, gene copies, group and replicate."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.inference.bursts.data.experiment import MAX_REPLICATES
from txkin.inference.bursts.genes.depth import Depth
from txkin.observations import checks
from txkin.observations.arguments import real
from txkin.observations.cells import refuse_tiny_replicates
from txkin.observations.joined import FILE
from txkin.observations.matrix import CountMatrix, numbered
from txkin.reading.cell_values import read_cell_labels, read_cell_numbers
from txkin.reading.labels import one_spelling, refuse_stray_spelling
from txkin.reading.names import fold, spelt_as_in
from txkin.reading.numbers import is_number, parse_numbers

# Annotations that plainly label replicates, the plainest first.
_REPLICATES = (
    r"(bio(logical)?[ .]?)?rep(licate)?",
    r"donor|patient|subject|individual|animal|mouse|embryo",
    r"sample|orig\.ident",
    FILE,
)
# These may as well label conditions, so they are only pointed out.
_PERHAPS_REPLICATES = r"batch|plate|library|experiment"
# A label that fewer cells share, on average, is more likely to number the cells.
_FEWEST_CELLS_PER_REPLICATE = 5


class Scaling(NamedTuple):
    """The size factors of a fit."""

    used: bool
    #: A sentence that says why they are used or not.
    reason: str
    #: The fold of each gene. The genes of a fold share their size factors.
    folds: NDArray[np.intp]
    #: Returns each cell's size for a fold. The same cells are NaN in every fold.
    sizes: Callable[[int], NDArray[np.float64]]
    #: Whether they come from the matrix's own counts.
    estimated: bool = False
    #: If so, those of an average cell.
    counts: float = np.nan


def is_keyword(value: Any, word: str) -> bool:
    """Returns whether an argument is a keyword, such as "auto", in any letter case."""
    return isinstance(value, str) and value.lower() == word


def origin(value: Any, matrix: CountMatrix) -> str | None:
    """Returns the annotation or the file that an argument names, in words for the account."""
    if isinstance(value, str) and value in matrix.annotations:
        return f"the annotation {value!r}"
    if isinstance(value, str) and (value.lower() in ("auto", "none") or is_number(value)):
        return None
    return os.fspath(value) if isinstance(value, str | os.PathLike) else None


def scaling(size: Any, matrix: CountMatrix, measure: Callable[[], Depth]) -> Scaling:
    """Returns the size factors that `fit_genes`'s argument ``size`` asks for."""
    one_fold, equal = np.zeros(len(matrix.genes), np.intp), np.ones(len(matrix.cells))
    if size is None or is_keyword(size, "none"):
        return Scaling(
            False,
            "No size factors, as asked: counts are not corrected for sequencing depth.",
            one_fold,
            lambda _: equal,
        )
    if is_keyword(size, "auto"):
        depth = measure()
        if depth.uneven:
            return Scaling(True, str(depth), depth.folds, depth.sizes_without, True, depth.counts)
        return Scaling(False, str(depth), one_fold, lambda _: equal)
    given = _numbers(size, matrix, "size", checks.check_sizes)
    factors = given / np.nanmean(given)
    reason = "Using the given size factors, divided by their mean."
    return Scaling(True, reason, one_fold, lambda _: factors)


def copy_numbers(copies: Any, matrix: CountMatrix) -> NDArray[np.float64]:
    """Returns each cell's gene copies, from one number or one for each cell."""
    if isinstance(copies, str) and is_number(copies):
        copies = parse_numbers([copies], lambda _: "copies")[0]
    if isinstance(copies, Real) or (isinstance(copies, np.ndarray) and copies.ndim == 0):
        checks.check_copies(np.nan_to_num([real(copies, "copies")]), lambda _: "copies")
        return np.full(len(matrix.cells), float(copies))
    return _numbers(copies, matrix, "copies", checks.check_copies)


def check_same_index(matrix: CountMatrix, **given: Any) -> None:
    """Where the cells have no names to match, refuse Series that disagree on their order."""
    indexes = {name: value.index for name, value in given.items() if isinstance(value, pd.Series)}
    for (name, first), (other, second) in itertools.pairwise(indexes.items()):
        if not first.equals(second) and matrix.cells == numbered(len(matrix.cells)):
            raise InputError(
                f"{name} and {other} have different indexes, and the matrix has no names for its "
                "cells. Name them, or pass arrays in the matrix's order."
            )


def two_groups(
    groups: Any, compare: Sequence[object] | None, matrix: CountMatrix
) -> dict[str, NDArray[np.intp]]:
    """Returns the cells of the reference group, then those of the other."""
    labels = _labels(groups, matrix, "groups")
    found = list(labels.dropna().unique())
    listed = ", ".join(map(repr, found[:20])) + (", …" if found[20:] else "")
    if compare is None and len(found) != 2:
        advice = " Choose two with --compare." if found[2:] else ""
        raise InputError(f"A comparison needs two groups, but the labels are {listed}.{advice}")
    if compare is not None and not isinstance(compare, Iterable):
        raise InputError(f"compare needs two of the groups {listed}.")
    chosen = found if compare is None else [spelt_as_in(found, str(x)) for x in compare]
    if len(chosen) != 2 or len(set(chosen) & set(found)) != 2:
        raise InputError(f"Cannot compare {chosen}: choose two of the groups {listed}.")
    return {label: np.flatnonzero(labels == label) for label in chosen}


def replicates(replicate: Any, matrix: CountMatrix) -> pd.Categorical:
    """Returns each cell's replicate, which is missing where it has no label."""
    labels = pd.Categorical(_labels(replicate, matrix, "replicate"))
    if not 0 < len(labels.categories) <= 2 * MAX_REPLICATES:
        raise InputError(
            f"There are {len(labels.categories):,} replicates; there must be from 1 to "
            f"{2 * MAX_REPLICATES}. A replicate is a sample, an animal or a batch, and not a cell."
        )
    refuse_tiny_replicates(len(labels.categories), labels.notna().sum(), "The replicates' column")
    return labels


def find_replicates(
    matrix: CountMatrix, members: Iterable[NDArray[np.intp]]
) -> tuple[str | None, list[str]]:
    """Returns the annotation that plainly labels replicates, if any, and others that might.

    It must split one of the groups, or else it would only be those groups under another name.
    """
    parts = list(members) or [np.arange(len(matrix.cells))]
    found = []
    for rank, pattern in enumerate((*_REPLICATES, _PERHAPS_REPLICATES)):
        for name, values in matrix.annotations.items():
            if not re.fullmatch(rf"({pattern})[ .]?(id|name|no|number)?", fold(str(name))):
                continue
            codes = pd.factorize(values.astype(str).where(values.notna()))[0]
            most = min(len(codes) // _FEWEST_CELLS_PER_REPLICATE, 2 * MAX_REPLICATES)
            if codes.max() < most and any(len(set(codes[part]) - {-1}) > 1 for part in parts):
                # No cell is dropped for want of a label that nobody asked for.
                found.append((name, rank < len(_REPLICATES) and codes.min() >= 0))
    chosen = next((str(name) for name, is_plain in found if is_plain), None)
    return chosen, [] if chosen else [str(name) for name, _ in found]


def _numbers(
    values: Any, matrix: CountMatrix, name: str, check: Callable[[NDArray, checks.Place], None]
) -> NDArray[np.float64]:
    if _is_file(values, matrix, name):
        values = read_cell_numbers(values, matrix.cells, check)
    given = aligned(values, matrix, name)
    try:
        numbers = given.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers ({error}).") from None
    if np.isnan(numbers).all():
        raise InputError(f"{name} is missing for every cell.")
    check(numbers, lambda i: f"{name}, cell {matrix.cells[i]!r}")
    return numbers


def _labels(values: Any, matrix: CountMatrix, name: str) -> pd.Series:
    if _is_file(values, matrix, name):
        values = read_cell_labels(values, matrix.cells)
    given = aligned(values, matrix, name).astype(object)
    known = np.flatnonzero(given.notna() & (given.map(str).str.strip() != ""))
    found = one_spelling([str(label) for label in given.iloc[known]])
    refuse_stray_spelling(found, lambda i: f"In {name}, cell {matrix.cells[known[i]]!r}")
    return pd.Series(found, known).astype(object).reindex(range(len(given)))


def _is_file(values: Any, matrix: CountMatrix, name: str) -> bool:
    if not isinstance(values, str) or values in matrix.annotations:
        return isinstance(values, os.PathLike)
    if not os.path.exists(os.path.expanduser(values)):
        raise InputError(
            f"Cannot find {values!r}, given as {name}: it is neither a file nor a column of the "
            f"cells' annotations. Their annotations{listing(matrix)}."
        )
    return True


def listing(matrix: CountMatrix) -> str:
    """Returns the end of a sentence on the cells' annotations."""
    if matrix.annotations.empty:
        return " can be given as a table, with --cells"
    return f" are {list(matrix.annotations)}"


def aligned(values: Any, matrix: CountMatrix, name: str) -> pd.Series:
    """Returns each cell's value: from an annotation, by the names in a Series, or by position."""
    if isinstance(values, str):
        return matrix.annotations[values]
    if isinstance(values, pd.Series):
        values = _by_index(values, matrix.cells, name)
    try:
        shape = np.shape(values)
    except ValueError:
        raise InputError(f"{name} needs one value for each cell, not lists of them.") from None
    if shape != (len(matrix.cells),):
        raise InputError(
            f"{name} needs one value for each of the {len(matrix.cells):,} cells, "
            f"but its shape is {shape}."
        )
    return pd.Series(values)


def _by_index(values: pd.Series, cells: list[str], name: str) -> pd.Series:
    """The Series in the order of the cells. Its order counts only if it has no names to match."""
    index, n = pd.Index([str(label) for label in values.index]), len(cells)
    if list(index) == cells:
        return values
    if index.is_unique and set(cells) <= set(index):
        return values.set_axis(index)[cells]
    positions = pd.Index([str(i) for i in range(len(index))])
    if index.equals(positions):
        return values
    # With no names in the matrix there is nothing to match, but shuffled positions are ambiguous.
    if cells == numbered(n) and set(index) != set(positions):
        return values
    known = set(index)
    absent = next((cell for cell in cells if cell not in known), None)
    cause = "repeats names" if absent is None else f"has no value for the cell {absent!r}"
    raise InputError(
        f"{name} {cause}: its index must match the names of the matrix's cells. "
        "If it is already in their order, pass its .to_numpy()."
    )
