"""One gene's time course, reduced to what a Gaussian likelihood needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from txkin.errors import InputError
from txkin.observations import arguments

NOISES = ("log", "linear")
#: A mean, the two states of one harmonic and a noise are four unknowns. This leaves two to spare.
MIN_TIMES = 6
#: Beyond these sizes, the squares of times or values leave the range of a float.
_SMALLEST, _LARGEST = 1e-150, 1e150


@dataclass(frozen=True)
class Series:
    """At each distinct time, in order: the replicates' mean, number and sum of squared deviations.

    With ``noise="log"`` the mean and the scatter are those of the natural logarithm.
    """

    gene: str
    noise: str
    time: NDArray[np.float64]
    mean: NDArray[np.float64]
    n: NDArray[np.float64]
    scatter: NDArray[np.float64]

    def __post_init__(self) -> None:
        check_noise(self.noise)
        columns = _columns(self.gene, self.time, self.mean, self.n, self.scatter)
        for name, column in zip(("time", "mean", "n", "scatter"), columns, strict=True):
            object.__setattr__(self, name, column)
        if len(self.time) < MIN_TIMES:
            raise InputError(
                f"Gene {self.gene!r} has too few points: values at {len(self.time)} distinct "
                f"time{'s' * (len(self.time) != 1)}, where at least {MIN_TIMES} are needed."
            )
        # Compiled code takes these on trust.
        _check_size(self.gene, self.time, self.mean, np.sqrt(np.abs(self.scatter)), self.n)
        if np.any(np.diff(self.time) <= 0) or np.any(self.n < 1) or np.any(self.scatter < 0):
            raise InputError(
                f"Gene {self.gene!r} needs increasing times, each with at least one sample and a "
                f"scatter of zero or more. Series.from_values takes samples in any order."
            )

    @classmethod
    def from_values(cls, gene: str, time: ArrayLike, value: ArrayLike, noise: str) -> "Series":
        """From samples in any order. A repeated time is a replicate, and NaN is missing.

        Returns:
            A `Series` with one entry for each distinct time.
        """
        check_noise(noise)
        t, y = _columns(gene, time, _in_order_of(time, value))
        t, y = t[~np.isnan(y)], y[~np.isnan(y)]
        if not np.all(np.isfinite(t) & np.isfinite(y)):
            raise InputError(f"Gene {gene!r} has a time or a value that is not finite.")
        if noise == "log" and np.any(y <= 0):
            raise InputError(f"Gene {gene!r}: {no_logarithm(y[y <= 0][0])}")
        y = np.log(y) if noise == "log" else y
        return cls.from_groups(gene, t, y, np.ones(len(t)), np.zeros(len(t)), noise)

    @classmethod
    def from_groups(
        cls, gene: str, time: ArrayLike, mean: ArrayLike, n: ArrayLike, sd: ArrayLike, noise: str
    ) -> "Series":
        """From means of ``n`` samples, already on the noise's scale. Equal times are pooled.

        Returns:
            A `Series` with one entry for each distinct time.
        """
        rows = np.array(_columns(gene, time, mean, n, sd))
        _check_size(gene, *rows)
        # Sorting by value too makes the sums, to the last bit, blind to the order of replicates.
        t, y, size, spread = rows[:, np.lexsort(rows[::-1])]
        times, group = np.unique(t, return_inverse=True)
        total = np.bincount(group, size).astype(float)
        centre = np.bincount(group, size * y) / total
        scatter = np.bincount(group, (size - 1) * spread**2 + size * (y - centre[group]) ** 2)
        return cls(gene, noise, times, centre, total, scatter.astype(float))

    @property
    def level(self) -> NDArray[np.float64]:
        """The means on the linear scale. Under log noise they are geometric means."""
        return np.exp(self.mean) if self.noise == "log" else self.mean

    @property
    def pooled_sd(self) -> float:
        """The standard deviation among replicates, or NaN if there are none."""
        spare = np.sum(self.n - 1)
        return float(np.sqrt(self.scatter.sum() / spare)) if spare else np.nan

    @property
    def flat(self) -> bool:
        """Whether every sample has the same value, to within rounding."""
        spread = np.ptp(self.mean) + np.sqrt(self.scatter.sum())
        return bool(spread <= 1e-12 * np.abs(self.mean).max())

    def on_scale(self, noise: str) -> "Series":
        """The same summary for the other kind of noise, taking the samples to be log-normal.

        Returns:
            A `Series` with that noise.
        """
        if noise == self.noise:
            return self
        spare = np.maximum(self.n - 1, 1)
        if noise == "log":
            variance = np.log1p(self.scatter / spare / self.mean**2)
            mean = np.log(self.mean) - variance / 2
        else:
            mean = np.exp(self.mean + self.scatter / spare / 2)
            variance = mean**2 * np.expm1(self.scatter / spare)
        return replace(self, noise=noise, mean=mean, scatter=variance * spare)

    def relative(self) -> "Series":
        """The same series, divided by its mean level.

        Returns:
            A `Series` whose levels average one.
        """
        if self.noise == "log":
            shift = np.logaddexp.reduce(self.mean) - np.log(len(self.mean))
            return replace(self, mean=self.mean - shift)
        scale = self.mean.mean()
        # A mean under a tenth of the typical size is what is left when signs cancel.
        if not scale > 0.1 * np.abs(self.mean).mean():
            raise InputError(
                f"Gene {self.gene!r} has a mean of {scale:.3g}, so it cannot be divided by its "
                f"mean. Give amounts, not centred values or log ratios."
            )
        if scale < _SMALLEST:
            raise InputError(f"Gene {self.gene!r} has values too small to use. Change their unit.")
        return replace(self, mean=self.mean / scale, scatter=self.scatter / scale**2)


def no_logarithm(value: float) -> str:
    """Returns what to tell someone whose data hold ``value`` under log noise."""
    return (
        f"{value:g} has no logarithm. Errors are fitted on a log scale, which needs amounts above "
        "zero. Give --noise linear or, if these are logarithms already, --values log2, ln or ct."
    )


def check_noise(noise: str) -> None:
    """Refuse anything but one of `NOISES`."""
    if not isinstance(noise, str) or noise not in NOISES:
        raise InputError(f"The noise must be 'log' or 'linear', not {noise!r}.")


def _columns(gene: str, *given: ArrayLike) -> list[NDArray[np.float64]]:
    columns = [arguments.reals(values, f"The times and values of {gene!r}") for values in given]
    if any(column.ndim != 1 or column.shape != columns[0].shape for column in columns):
        raise InputError("Give a list of times and a list with one value for each.")
    return columns


def _check_size(gene: str, *columns: NDArray[np.float64]) -> None:
    if not np.all(np.abs(columns) <= _LARGEST):
        raise InputError(f"Gene {gene!r} has a time or a value that is not finite, or too large.")


def _in_order_of(time: Any, value: Any) -> Any:
    """Two pandas Series are matched by their index, and anything else by position."""
    if not all(hasattr(x, "reindex") for x in (time, value)) or time.index.equals(value.index):
        return value
    if time.index.is_unique and value.index.is_unique and set(time.index) == set(value.index):
        return value.reindex(time.index)
    raise InputError(
        "The indexes of the times and the values do not match. To pair them by position, "
        "pass arrays."
    )
