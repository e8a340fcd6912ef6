"""Checks of the numbers that a caller passes. Each returns its value in the type that it needs."""

import contextlib
import numbers
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from txkin.errors import InputError


def real(value: Any, name: str) -> float:
    """Returns one number as a float, perhaps infinite or NaN. ``name`` begins the message."""
    number = _single(value)
    if not isinstance(number, numbers.Real):
        raise InputError(f"{name} must be a number, not {reprlib.repr(value)}.")
    return float(reals(number, name))


def whole(value: Any, name: str, low: int, high: int | None = None) -> int:
    """Returns a whole number from ``low`` to ``high``, as an int."""
    number = _single(value)
    if not isinstance(number, int) or number < low or (high is not None and number > high):
        span = f"from {low:,}" + (f" to {high:,}" if high is not None else "")
        raise InputError(f"{name} must be a whole number {span}, not {reprlib.repr(value)}.")
    return int(number)


def reals(values: Any, name: str) -> NDArray[np.float64]:
    """Returns numbers as a new array of floats, with NaN for any that are masked."""
    try:
        # NumPy would drop an imaginary part, and take a date or a duration for its ticks.
        if np.asarray(values).dtype.kind not in "cmM":
            return np.array(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan), order="C")
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be numbers, not {reprlib.repr(values)}.")


def generator(seed: Any) -> np.random.Generator:
    """Returns the generator for any seed that NumPy takes. A generator is returned as it is."""
    # NumPy would take a duration for its ticks.
    if getattr(getattr(seed, "dtype", None), "kind", None) != "m":
        with contextlib.suppress(TypeError, ValueError):
            return np.random.default_rng(seed)
    raise InputError(
        f"The seed must be a whole number from 0, or a generator, not {reprlib.repr(seed)}."
    )


def _single(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray | np.generic) and not value.ndim else value
