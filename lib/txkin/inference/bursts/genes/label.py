"""What `fit_genes`'s arguments say of a label on new RNA: how long it lasted, and in what unit."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.inference.bursts import units
from txkin.inference.bursts.genes import per_cell
from txkin.inference.bursts.genes.decay import Given
from txkin.models.bursts.model import Model
from txkin.models.bursts.scheme import Scheme
from txkin.observations.matrix import CountMatrix
from txkin.reading.label_times import MOST_TIMES, read_times
from txkin.words.numbers import listed

# Labels last from minutes to a day. Plain numbers outside that, in seconds, have another unit.
_SHORTEST, _LONGEST = 240, 86_400


class Label(NamedTuple):
    """A labelling period. If the cells' times differ, it is their geometric mean."""

    #: Its length in seconds or, if it is not in `real_time`, in the unit that it was given in.
    length: float
    real_time: bool
    #: The unit of rates, if that is not real time.
    unit: str = "labelling period"
    #: Each cell's time in periods, if it has its own: 0 for no label, and NaN if it is unknown.
    times: np.ndarray | None = None
    #: A sentence that says how those were read.
    reading: str = ""

    @property
    def seconds(self) -> float | None:
        """The period in real time, if that is known."""
        return self.length if self.real_time else None

    def decay(self, lifetimes: np.ndarray) -> Given:
        """Returns the decay for each gene's lifetimes in two groups, in the unit of the period."""
        together = np.sqrt(lifetimes.prod(axis=1))
        return Given(self.length / np.column_stack([together, lifetimes]))


def check_sources(labelled: Any, has_old: bool, half_life: Any, model: Model) -> None:
    """Raise an `InputError` unless new molecules have one source of decay, and a model to suit."""
    if labelled is None:
        if has_old:
            raise InputError(
                "With old molecules or totals, give the labelling time too, as in --labelled 2h."
            )
        return
    if has_old == (half_life is not None):
        raise InputError(
            "To fit labelled RNA, txkin needs to know how fast each mRNA decays. Give either the "
            "old molecules (--old, or --total for new and old together) or half-lives "
            f"(--half-life){', not both' * has_old}."
        )
    model.check_follows_time()
    if isinstance(model, Scheme) and not all(type(k) is str for k in model.transitions.values()):
        raise InputError(
            "With --labelled, the model's scheme cannot fix a rate at a number: such numbers are "
            "per mRNA lifetime, and this fit's rates are per labelling period. Give every rate a "
            "name, so that it is fitted."
        )


def read_label(labelled: Any, matrix: CountMatrix, per: str | None) -> Label:
    """Returns the label, from one time or from a time for each cell."""
    if isinstance(labelled, str) and labelled in matrix.annotations:
        return _of_each_cell(matrix.annotations[labelled], labelled, per)
    if pd.api.types.is_list_like(labelled):
        return _of_each_cell(per_cell.aligned(labelled, matrix, "labelled"), "labelled", per)
    number = plain_number(labelled)
    if isinstance(labelled, bool | np.bool_) or number not in (None, 1):
        raise InputError(
            f"The labelling time {labelled} needs a unit, as in 2h or 30min. Or give 1, to make "
            "the labelling period the unit of time."
        )
    if number and per is not None:
        raise InputError(f"Rates per {per} need a labelling time with its unit, such as 2h.")
    try:
        return Label(1.0, False) if number else Label(units.seconds(labelled), True)
    except InputError as error:
        raise InputError(
            f"{error} Or name a column of times. The cells' annotations{per_cell.listing(matrix)}."
        ) from None


def _of_each_cell(column: pd.Series, name: str, per: str | None) -> Label:
    times = read_times(column, name)
    if times.unread:
        raise InputError(
            f"The column {name!r} holds {times.unread[0]!r}, which is not a labelling time. Write "
            "times like 2h or 30min, and 0 for a cell that was not labelled."
        )
    values, real_time = times.values, times.has_unit or per is not None
    distinct = np.unique(values[values > 0])
    if not 0 < len(distinct) <= MOST_TIMES:
        raise InputError(
            f"The column {name!r} holds {len(distinct):,} labelling times above 0. It must hold "
            f"from 1 to {MOST_TIMES} different ones."
        )
    unit = per or ("hour" if times.has_unit else None)
    if per and not times.has_unit:
        values, distinct = values * units.SECONDS[per], distinct * units.SECONDS[per]
        if not _SHORTEST <= distinct[-1] <= _LONGEST:
            raise InputError(
                f"The labelling times in {name!r} have no unit, and {np.nanmax(times.values):g} "
                f"{per}s is not a likely one. Write the unit after each number, as in 30min, or in "
                f"the heading, as in '{name} (min)'."
            )
    period = float(np.exp(np.log(values[values > 0]).mean()))
    *each, typical = (f"{x / units.SECONDS[unit or 'second']:.3g}" for x in (*distinct, period))
    reading = f"The cells were labelled for {listed(each)} " + (
        f"{unit}s."
        if times.has_unit
        else f"{unit}s. The column {name!r} names no unit, so that of --per was assumed."
        if unit
        else (
            f"units of {name!r}. The column names no unit, so rates and half-lives are in the "
            "same unit as its numbers."
        )
    )
    if len(each) > 1:
        reading += f" The share of new molecules is reported for a labelling time of {typical}."
    return Label(period, real_time, f"unit of {name}", values / period, reading)


def plain_number(value: Any) -> float | None:
    """Returns a number, or text that is one with no unit, as a float. Otherwise None."""
    try:
        return float(value) if isinstance(value, Real | str) else None
    except (ValueError, OverflowError):
        return None


def periods(duration: Any) -> float:
    """Returns a half-life or a doubling time that is given in labelling periods."""
    number = plain_number(duration)
    if number is None or not 1e-9 < number < 1e12:
        raise InputError(
            f"The labelling period is the unit of time, so any other time must be a positive "
            f"number of periods, not {duration!r}. For real time, give units to both, as in "
            "--labelled 2h."
        )
    return number
