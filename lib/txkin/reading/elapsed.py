"""Times since a stimulus, as people give them: 30, "30 min", "1.5h", or under "time (min)"."""

import datetime
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.reading.names import as_seen
from txkin.reading.numbers import is_missing
from txkin.time_units import SECONDS, SPELT, unit_named

_TIME = re.compile(
    rf"(?:t ?=? ?)?(?P<number>[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)[ _]?(?P<unit>{SPELT})?\.?",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]+")
_TIME_WORD = re.compile(r"time|timepoints?|times|t|zt|ct", re.I)
# In a file's name, 0p5 is a half, and a hyphen is a minus only after another separator.
_AMOUNT = r"(?P<number>(?:(?<![^_ /=])-)?(?<![\d.])\d+(?:[.,p]\d+)?|(?<=[^\d]\.)\d+)"
_ENDS = r"(?![^\W\d_])(?!\d)"
# The surest way to write a time in a name comes first: 30min, then t30 or day3, then 30.
_IN_NAME = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_AMOUNT}[ _-]?(?P<unit>{SPELT})(?:{_ENDS}|(?=rep))",
        rf"(?<![^\W\d_])(?:time|t|(?P<unit>min|hour|day))[ _=-]?{_AMOUNT}{_ENDS}",
        rf"(?<![^\W_]){_AMOUNT}(?P<unit>){_ENDS}",
    )
]
# No label of a time is longer.
_LONGEST = 40


def elapsed(
    time: Any, unit: str | None = None, place: Callable[[int], str] | None = None
) -> tuple[np.ndarray, str | None]:
    """Returns each row's time, which is NaN where it is missing, and their unit if that is known.

    Bare numbers are in `unit`, or else in the one that a Series has in its name. Without either,
    the unit is the smallest that any time is written in. `place(i)` says where row i is.
    """
    if unit is not None and not (isinstance(unit, str) and unit in SECONDS):
        raise InputError(f"The unit of time is one of {', '.join(SECONDS)}; not {unit!r}.")
    if isinstance(time, pd.DataFrame) and time.shape[1] == 1:
        time = time.iloc[:, 0]
    try:
        if isinstance(time, str | dict) or np.ndim(time) != 1:
            raise TypeError(f"it is a {type(time).__name__} of the shape {np.shape(time)}")
        codes, labels = pd.factorize(series := pd.Series(time))
    except (TypeError, ValueError) as error:
        raise InputError(f"time must hold one time per cell, but {error}.") from None
    unit = unit or unit_in(str(series.name or ""))
    parsed = [parse(label) for label in labels]

    def refuse(label: int, cause: str) -> InputError:
        where = f"{place(int(np.argmax(codes == label)))}: the" if place else "The"
        return InputError(f"{where} time {cause}")

    if None in parsed:
        text = str(labels[parsed.index(None)])[:_LONGEST]
        raise refuse(
            parsed.index(None),
            f"is missing ({text!r}). Give the time, with 0 for untreated cells, or remove the row."
            if is_missing(text)
            else f"{text!r} is not a number, or a number with a unit such as 30 min or 1.5 h. "
            "Times count from the stimulus, so give untreated cells the time 0.",
        )
    known = [one for one in parsed if one]
    written = {own for _, own in known if own}
    if written and unit is None:
        if bare := [i for i, (value, own) in enumerate(known) if value and not own]:
            raise refuse(
                bare[0],
                f"{known[bare[0]][0]:g} has no unit, although others have. Give every time its "
                "unit, or put one in the name of the column, such as 'time (min)'.",
            )
        unit = min(written, key=SECONDS.__getitem__)
    values = [
        value * SECONDS[own] / SECONDS[unit] if own and unit else value for value, own in known
    ]
    # Rounding keeps 0.1 h and 6 min the same time.
    return np.array([*(float(f"{value:.12g}") for value in values), np.nan])[codes], unit


def unit_in(heading: str) -> str | None:
    """Returns the unit that a column's name gives, as in "minutes", "time_h" or "Time (min)"."""
    words = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    # A single letter is a unit only where it ends the name of a time.
    is_time = len(words) == 1 or any(map(_TIME_WORD.fullmatch, words))
    spelt = [word for word in words if len(word) > 1] + words[-1:] * is_time
    units = set(filter(None, map(unit_named, spelt)))
    return units.pop() if len(units) == 1 else None


def with_unit(times: list[str], heading: str, below: Sequence[str], source: str) -> list[str]:
    """Returns times with any unit that another row of their header gives, such as "h" or "[h]"."""
    unit = next(filter(None, (unit_named(text.strip("()[] ")) for text in below)), None)
    if unit is None:
        return times
    if unit_in(heading) not in (None, unit):
        raise InputError(f"{source}: column {heading!r} also has the unit {unit}. Correct one.")
    bare = {text for text in set(times) if (found := parse(text)) and not found[1]}
    return [f"{text.strip()} {unit}s" if text in bare else text for text in times]


def times_in_names(names: Sequence[str], sources: Sequence[str]) -> list[tuple[str, str]]:
    """Returns the time in each name, such as "rep1_30min", and what is left of the name."""
    if all(map(parse, names)):
        return [(name, "") for name in names]
    odd = 0
    for pattern in _IN_NAME:
        found = [list(pattern.finditer(name)) for name in names]
        numbers = list(map(len, found))
        if len(set(numbers)) > 1:
            odd = min(range(len(names)), key=lambda i: (numbers.count(numbers[i]), numbers[i]))
            break
        # A name may also hold a length of time that all share, such as that of a labelling.
        varying = [own for own in zip(*found, strict=True) if len({m[0] for m in own}) > 1]
        if len(varying) == 1 and _are_times(varying[0]):
            return list(map(_time_and_rest, varying[0]))
        if varying:
            break
    raise InputError(
        f"{sources[odd]}: cannot read a time from the name {names[odd]!r}. Give every name one "
        "time with its unit, as in rep1_0min and rep1_1.5h. Untreated cells have the time 0."
    )


def _are_times(found: Sequence[re.Match[str]]) -> bool:
    """Not if they may be the ends of 1h30min or 0_5h, or bare numbers that count the files."""
    before = [match.string[: match.start()] for match in found]
    if any(re.search(rf"\d(?:{SPELT})$", text, re.I) for text in before):
        return False
    if len({bool(re.search(r"(?<![^\W_])\d+[_-]$", text)) for text in before}) > 1:
        return False
    return found[0].re is not _IN_NAME[-1] or any(not match[0].strip("0.") for match in found)


def _time_and_rest(match: re.Match[str]) -> tuple[str, str]:
    time = f"{match['number'].replace('p', '.')} {match['unit'] or ''}"
    rest = match.string[: match.start()] + match.string[match.end() :]
    return time.strip(), re.sub(r"\.(csv|tsv|txt|xlsx?)\b", "", rest).strip(" _-./\\")


def parse(label: Any) -> tuple[float, str | None] | None:
    """Returns a time's number and its unit, if it has one; None for what is no time."""
    if isinstance(label, datetime.timedelta):
        return label.total_seconds() / SECONDS["minute"], "minute"
    text = as_seen(str(label)).replace("−", "-")
    match = _TIME.fullmatch(text) if len(text) <= _LONGEST else None
    # 1,440 could be a day in minutes, or not quite a minute and a half.
    if match is None or re.fullmatch(r"[1-9]\d{0,2},\d{3}", match["number"]):
        return None
    value = float(match["number"].replace(",", "."))
    return (value, unit_named(match["unit"] or "")) if abs(value) < 1e15 else None
