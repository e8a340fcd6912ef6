"""A gene's samples as a series: single values, or means with their spreads."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.observations.series import Series, no_logarithm
from txkin.reading.courses.arrangement import Samples
from txkin.reading.courses.headings import find_column, summary_columns
from txkin.reading.tables import Cell, Table

# The exponential of anything larger overflows.
_MAX_LOG = 700
# So does the square of anything larger, and no amount is near it.
_MAX_VALUE = 1e150
#: What turns each kind of logarithm into the natural one. A cycle of qPCR doubles the product, so
#: each cycle more means half the amount.
TO_LN = {"log2": math.log(2), "ln": 1.0, "ct": -math.log(2)}
#: Each kind of value, in words.
KINDS = {
    "amount": "amounts",
    "log2": "logarithms to base 2",
    "ln": "natural logarithms",
    "ct": "qPCR cycles",
}
# No instrument spans 2¹⁰⁰, so a larger value is an amount that was taken for a logarithm.
_MAX_DECLARED_LOG = 100


def check_kind(kind: str) -> None:
    """Refuse anything but one of `KINDS`."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"The values are 'amount', 'log2', 'ln' or 'ct', not {kind!r}.")


def read_values(table: Table, cells: list[Cell]) -> NDArray[np.float64]:
    """Returns some cells as finite numbers, NaN where missing."""
    values = table.numbers_at(cells)
    _refuse(table, cells, values, np.isinf(values), "{:g} is not finite.".format)
    _refuse(table, cells, values, np.abs(values) > _MAX_VALUE, "{:g} is too large.".format)
    return values


def from_values(
    table: Table, samples: Samples, values: NDArray[np.float64], noise: str, kind: str
) -> Series:
    """Returns the series of samples that each have one value, of one of the `KINDS`."""
    if kind in TO_LN:
        values = np.exp(_natural_logs(table, samples, values, kind))
    if noise == "log":
        values = _above_zero(table, samples, values)
    return Series.from_values(samples.gene, samples.hours, values, noise)


def from_means(
    table: Table, samples: Samples, mean: NDArray[np.float64], scale: str, noise: str, kind: str
) -> Series:
    """Returns the series of a summary, whose means are on the "log" or the "linear" `scale`.

    That is the scale that its headings give. If `kind` is a logarithm, the means and the spreads
    are those of such logarithms, under either heading.
    """
    spread, count = summary_columns(table, scale)
    if kind in TO_LN:
        mean, scale = _natural_logs(table, samples, mean, kind), "log"
    elif scale == "log":
        huge = np.abs(mean) > _MAX_LOG
        _refuse(table, samples.cells, mean, huge, "{:g} is too large for a logarithm.".format)
    elif noise == "log":
        mean = _above_zero(table, samples, mean)
    n, deviation = np.ones(len(mean)), np.zeros(len(mean))
    if spread is not None and count is not None:
        counts, spreads = ([(row, i) for row, _ in samples.cells] for i in (count, spread))
        n, deviation = read_values(table, counts), read_values(table, spreads)
        whole = (n >= 1) & (n == np.round(n))
        _refuse(table, counts, n, ~whole, "{:g} is not a number of replicates.".format)
        deviation = np.where(n == 1, 0, deviation)
        cause = "{:g} cannot be a standard deviation or standard error.".format
        _refuse(table, spreads, deviation, ~(deviation >= 0), cause)
        if spread == find_column(table, "sem"):
            deviation = deviation * np.sqrt(n)
    deviation = deviation * abs(TO_LN.get(kind, 1))
    with np.errstate(all="ignore"):
        series = Series.from_groups(samples.gene, samples.hours, mean, n, deviation, scale)
        series = series.on_scale(noise)
    if not np.isfinite([series.mean, series.scatter]).all():
        raise InputError(f"Gene {samples.gene!r} has a standard deviation too large for its mean.")
    return series


def _above_zero(table: Table, samples: Samples, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Amounts that have logarithms. A zero was too low to detect, and becomes half the lowest."""
    _refuse(table, samples.cells, values, values < 0, no_logarithm)
    if values.all():
        return values
    if not values.any():
        raise InputError(f"Gene {samples.gene!r} is zero in every sample.")
    return np.where(values > 0, values, values[values > 0].min() / 2)


def _natural_logs(
    table: Table, samples: Samples, values: NDArray[np.float64], kind: str
) -> NDArray[np.float64]:
    cause = f"{{:g}} is too large for --values {kind}. Leave that out for plain amounts.".format
    _refuse(table, samples.cells, values, np.abs(values) > _MAX_DECLARED_LOG, cause)
    return TO_LN[kind] * values


def _refuse(
    table: Table,
    cells: list[Cell],
    values: NDArray[np.float64],
    bad: NDArray[np.bool_],
    cause: Callable[[float], str],
) -> None:
    if bad.any():
        i = int(np.argmax(bad))
        why = "a value is missing." if np.isnan(values[i]) else cause(values[i])
        raise InputError(f"{table.place(*cells[i])}: {why}")
