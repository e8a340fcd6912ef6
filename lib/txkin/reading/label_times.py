"""A column of the times for which cells were labelled."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from txkin.reading.half_lives import UNIT, unit_in, unit_seconds
from txkin.reading.names import fold
from txkin.reading.numbers import is_missing

#: Each time adds to the work of a fit.
MOST_TIMES = 20

_NUMBER = r"\d*[.,]?\d+"
# A time may be part of a sample's name, as in 4sU_30min.
_WITH_UNIT = re.compile(rf"(?<![\d.,])(?<!^-)({_NUMBER}) ?({UNIT})(?![^\W_])")
_SAYS_TIME = re.compile(r"time|duration|pulse|labell?ing|4su")


class Times(NamedTuple):
    """Each cell's time, which is NaN if it is blank or is no time."""

    #: In seconds if they have a unit, and otherwise as written.
    values: np.ndarray
    has_unit: bool
    #: Whether a unit or the heading shows that they are times.
    says_time: bool
    #: The values that are neither blank nor a time.
    unread: list[str]


def read_times(column: pd.Series, heading: str) -> Times:
    """Returns times whose unit, if they have one, is in the heading or beside each number."""
    if column.dtype.kind == "m":
        return Times(column.dt.total_seconds().to_numpy(float, na_value=np.nan), True, True, [])
    codes, texts = pd.factorize(column.astype(str).where(column.notna(), "").to_numpy(object))
    common = unit_in(fold(heading))
    parts = [_parts(fold(text), common[0] if common else "") for text in texts]
    has_unit = any(unit for _, unit in parts)
    # Where some times have a unit, only 0 can do without.
    bare = np.nan if has_unit else 1
    values = np.array([n and n * (unit_seconds(unit) if unit else bare) for n, unit in parts])
    unread = [t for t, x in zip(texts, values, strict=True) if np.isnan(x) and not is_missing(t)]
    says_time = has_unit or _SAYS_TIME.search(fold(heading)) is not None
    return Times(values[codes], has_unit, says_time, unread)


def _parts(text: str, common_unit: str) -> tuple[float, str]:
    if re.fullmatch(_NUMBER, text):
        return float(text.replace(",", ".")), common_unit
    found = _WITH_UNIT.findall(text)
    if len(found) != 1 or re.search(r"\d(h|hr) ?\d", text):
        return np.nan, ""
    return float(found[0][0].replace(",", ".")), found[0][1]
