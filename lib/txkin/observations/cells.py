"""One gene's counts as a user gives them, with what is known about each cell."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.errors import InputError
from txkin.observations import checks
from txkin.observations.arrays import dense_column

#: Sizes must average within this factor of their reference, or priors and limits lose their sense.
MOST_RELATIVE_SIZE = 1000
# A count this many times any that was seen, once scaled to the largest cell, marks a faulty size.
_MOST_EXTRAPOLATION = 1000
# With fewer cells on average, a replicate's mean leaves too little to show how its cells vary.
_FEWEST_IN_REPLICATE = 3


class Cells(NamedTuple):
    """One checked value per row. NaN in any column leaves that row out of a fit."""

    counts: np.ndarray
    #: The number of cells that the row stands for.
    frequency: np.ndarray
    copies: np.ndarray
    size: np.ndarray

    def rows(self, chosen: np.ndarray) -> "Cells":
        """Returns some of the rows."""
        return Cells(*(column[chosen] for column in self))

    @property
    def complete(self) -> np.ndarray:
        """Which rows have a count, a copy number and a size."""
        return ~np.isnan(self.counts + self.copies + self.size)


def aligned(**columns: Any) -> list[Any]:
    """Returns the arguments, with every pandas object put in the order of the first one's index."""
    indexed = {k: v for k, v in columns.items() if isinstance(v, pd.Series | pd.DataFrame)}
    for name, column in list(indexed.items())[1:]:
        first, model = next(iter(indexed.items()))
        if column.index.equals(model.index):
            continue
        unique = column.index.is_unique and model.index.is_unique
        same = len(column) == len(model) and column.index.nlevels == model.index.nlevels
        if not (unique and same and model.index.isin(column.index).all()):
            raise InputError(
                f"The index of {name} does not match that of {first}: they must hold the same "
                f"labels, once each. To pair them by position instead, give {name}.to_numpy()."
            )
        columns[name] = column.iloc[column.index.get_indexer(model.index)]
    return list(columns.values())


def checked_cells(
    counts: Any,
    frequency: Any = None,
    copies: Any = None,
    size: Any = None,
    reference_size: Any = None,
) -> tuple[Cells, float | None]:
    """Returns a user's values, checked, and the size by which all sizes have been divided.

    That is `reference_size`, or by default their mean. It is None if there are no sizes.
    """
    counts, frequency, copies, size = aligned(
        counts=counts, frequency=frequency, copies=copies, size=size
    )
    counts = _floats("counts", counts)
    checks.check_counts(counts, _place("counts"))
    weights, numbers, sizes = (
        _floats(name, 1 if values is None else values, len(counts))
        for name, values in (("frequency", frequency), ("copies", copies), ("size", size))
    )
    if frequency is not None:
        checks.check_counts(weights, _place("frequency"), limit=1e12)
        checks.refuse_first(
            weights, {"is not a number of cells.": np.isnan(weights)}, _place("frequency")
        )
    if copies is not None:
        checks.check_copies(numbers, _place("copies"))
    known = ~np.isnan(sizes) & (weights > 0)
    if size is None or not known.any():
        return Cells(counts, weights, numbers, sizes), None
    checks.check_sizes(sizes, _place("size"))
    refuse_stray_size(np.where(known, counts, np.nan), sizes, _place("size"))
    with np.errstate(over="ignore"):
        mean = float(np.average(sizes[known], weights=weights[known]))
    reference = mean if reference_size is None else reference_size
    near = isinstance(reference, int | float | np.number) and 0 < reference < np.inf
    if not (near and 1 / MOST_RELATIVE_SIZE <= mean / reference <= MOST_RELATIVE_SIZE):
        raise InputError(
            f"The sizes average {mean:.3g}, which is too far from the reference size, "
            f"{reference!r}. The reference size must be in the same unit, and within a factor of "
            f"{MOST_RELATIVE_SIZE:,} of their mean. Leave it out to use the mean."
        )
    return Cells(counts, weights, numbers, sizes / reference), float(reference)


def checked_labels(name: str, values: Any, cells: Cells) -> pd.Categorical:
    """Returns a label for each row, in order of first appearance or of the user's own categories.

    Only a row with no count may lack one. Labels that read the same are one label.
    """
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    try:
        if isinstance(values, str | dict):
            raise TypeError(f"a {type(values).__name__} is not a column")
        labels = pd.Series(values)
        codes, found = pd.factorize(labels, sort=isinstance(labels.dtype, pd.CategoricalDtype))
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} must hold one label per cell: {error}.") from None
    if len(labels) != len(cells.counts):
        raise InputError(f"{name} has {len(labels):,} labels for {len(cells.counts):,} counts.")
    unlabelled = (codes < 0) & ~np.isnan(cells.counts)
    if unlabelled.any() or not len(found):
        raise InputError(f"{name}, row {unlabelled.argmax() + 1 if len(labels) else 1}: no label.")
    spelt = np.array([str(label) for label in found], object)
    merged = pd.factorize(np.array([unicodedata.normalize("NFC", x) for x in spelt], object))[0]
    names = spelt[np.unique(merged, return_index=True)[1]]
    return pd.Categorical.from_codes(np.where(codes < 0, -1, merged[codes]), names)


def checked_replicates(values: Any, cells: Cells) -> pd.Categorical:
    """Returns `checked_labels` for replicates, each of which must be a sample of several cells."""
    labels = checked_labels("replicate", values, cells)
    if (found := len(set(labels.codes[(labels.codes >= 0) & (cells.frequency > 0)]))) > 1:
        refuse_tiny_replicates(found, cells.frequency.sum(), "replicate")
    return labels


def refuse_tiny_replicates(replicates: int, cells: float, source: str) -> None:
    """Stop at labels that number the cells. Their means would take up the noise of bursting."""
    if cells < _FEWEST_IN_REPLICATE * replicates:
        raise InputError(
            f"{source} divides {cells:,.0f} cells into {replicates:,} replicates, so it labels "
            "cells rather than samples. A replicate is a slide, culture or day with many cells. "
            "Name such a column, or give --replicate none."
        )


def refuse_stray_size(counts: np.ndarray, sizes: np.ndarray, place: checks.Place) -> None:
    """Stop at a mistyped size, which would decide the whole fit, and take minutes to do so."""
    rows = np.flatnonzero(~np.isnan(counts + sizes))
    if not len(rows):
        return
    logs = np.log(sizes[rows])
    with np.errstate(divide="ignore"):
        density = np.log(counts[rows]) - logs
    if density.max() + logs.max() > np.log(_MOST_EXTRAPOLATION * max(counts[rows].max(), 10)):
        usual = np.median(logs)
        odd = max(logs.argmax(), density.argmax(), key=lambda i: abs(logs[i] - usual))
        raise InputError(
            f"{place(rows[odd])}: a cell of {np.exp(logs[odd] - usual):.3g} "
            "times the median "
            f"size holds {counts[rows[odd]]:,.0f} mRNAs, where the median cell holds "
            f"{np.median(counts[rows]):,.0f}. Correct that size, or leave it blank."
        )


def _place(name: str) -> checks.Place:
    return lambda i: f"{name}, row {i + 1}"


def _floats(name: str, values: Any, length: int | None = None) -> np.ndarray:
    """One column of numbers. A single value stands for every row if `length` is given."""
    if length is not None and np.isscalar(values):
        return np.broadcast_to(_floats(name, [values]), length)
    if sparse.issparse(values):
        values = dense_column(values, name)
    if isinstance(values, np.ndarray) and values.ndim == 0:
        return _floats(name, values.item(), length)
    if isinstance(values, str | bytes | dict | set | frozenset) or not hasattr(values, "__len__"):
        raise InputError(f"{name} must hold one number per cell, not a {type(values).__name__}.")
    if getattr(values, "ndim", 1) != 1:
        if values.ndim != 2 or values.shape[1] != 1:
            raise InputError(f"{name} must be one column, but has the shape {values.shape}.")
        values = pd.DataFrame(values).iloc[:, 0]
    try:
        series = pd.Series(values)
        numbers = pd.to_numeric(series, errors="coerce")
        if series.dtype.kind in "mMc" or numbers.dtype.kind == "c":
            raise TypeError(f"its values are of the type {series.dtype}")
        numbers = numbers.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise InputError(f"{name} must hold one number per cell: {error}.") from None
    if not pd.api.types.is_numeric_dtype(series):
        text = np.isnan(numbers) & series.notna().to_numpy()
        checks.refuse_first(series.to_numpy(), {"is not a number.": text}, _place(name))
    if length not in (None, len(numbers)):
        raise InputError(f"{name} has {len(numbers):,} values, but there are {length:,} counts.")
    return numbers
