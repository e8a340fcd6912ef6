"""A measured signal, such as a kinase's level in the nucleus: a table of times and levels."""

import os
from typing import Any

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.reading.elapsed import elapsed, unit_in
from txkin.reading.tables import read_table
from txkin.time_units import SECONDS

_LAYOUT = "two columns: the time since the stimulus, and then the level"


def read_signal(given: Any, unit: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Returns the distinct times, in the counts' `unit`, and the mean level at each.

    Args:
        given: A file or a DataFrame of two columns, a Series indexed by time, or a pair of lists.
    """
    if isinstance(given, str | os.PathLike):
        name, (clock, own, levels) = os.fspath(given), _from_file(given)
    else:
        name, (clock, own, levels) = "The signal", _from_arrays(given)
    if own and not unit:
        raise InputError(
            f"{name} has its times in {own}s. Give those of the counts with --time-unit."
        )
    clock = clock * SECONDS[own] / SECONDS[unit] if own and unit else clock
    if np.isinf(levels).any():
        raise InputError(f"{name} has an infinite level.")
    means = pd.Series(levels).groupby(clock).mean().dropna()
    if not (len(means) > 1 and means.index[0] <= 0 < means.index[-1]):
        raise InputError(
            f"{name} needs a level at rest, at time 0 or before, and one or more later."
        )
    if (means[means.index > 0] == means[means.index <= 0].mean()).all():
        raise InputError(f"{name} never changes, so it cannot drive the gene.")
    return means.index.to_numpy(float), means.to_numpy(float)


def _from_file(path: Any) -> tuple[np.ndarray, str | None, np.ndarray]:
    table = read_table(path)
    used = [i for i in range(len(table.names)) if any(table.text(i))]
    if len(used) > 2:
        # Past the times, a column of text can only hold remarks.
        used = [i for i in used if i == used[0] or table.holds_numbers(i)]
    if len(used) != 2:
        raise InputError(
            f"{table.grid.name} has the columns {table.listing(used)}. It needs {_LAYOUT}."
        )
    headings = [table.names[i] if table.has_header else "" for i in used]
    is_time = [bool(unit_in(name)) or "time" in name.lower() for name in headings]
    first, second = used[::-1] if is_time == [False, True] else used
    times = table.numbers(first) if table.holds_numbers(first) else table.text(first)
    named = pd.Series(times, name=headings[used.index(first)])
    return *elapsed(named, None, lambda row: table.place(row, first)), table.numbers(second)


def _from_arrays(given: Any) -> tuple[np.ndarray, str | None, np.ndarray]:
    if isinstance(given, pd.Series):
        given = given.reset_index()
    try:
        times, levels = (
            (given.iloc[:, i] for i in range(given.shape[1]))
            if isinstance(given, pd.DataFrame)
            else given
        )
        levels = np.asarray(levels, float)
        if levels.shape != (len(times),):
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"The signal must be a file or a table with {_LAYOUT}.") from None
    return *elapsed(times), levels
