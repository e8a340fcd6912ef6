"""Times as people label them: 2, 2h, 30 min, 02:30, ZT2, CT0.Rep1, WT_ZT04_b."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from txkin.errors import InputError
from txkin.reading.names import as_seen
from txkin.time_units import SECONDS, unit_named

# Fewer spellings than elsewhere, since a letter after a time may be a replicate's.
_UNIT = r"hours?|hrs?|h|minutes?|mins?|days?"
_REPLICATE = r"(?:replicate|rep|r)[ ._-]?\d+"
_TIME = re.compile(
    r"(?![\d.]+[ _]?d$)"  # 2d could be two days, or a fourth replicate.
    r"(?!\d+[-.]\d+[-.]\d+$)"  # A date.
    rf"(?:(?P<before>{_REPLICATE})[ ._-]?)?"
    r"(?:(?P<label>.+?)[ ._-](?=[zc]t))??"
    r"(?:(?:zt|ct|ll|dd|time|hour|t|x)[ _]?|(?P<minus>[-−]))?"
    r"(?:(?P<clock>\d{1,4}:[0-5]\d(?::[0-5]\d)?)|(?P<number>\d+(?:[.,]\d+)?(?:e[+-]\d\d?)?))"
    rf"(?:[ _]?(?P<unit>{_UNIT}))?"
    rf"(?P<after>(?:[ ._-]?(?:{_REPLICATE}|[a-g])|[ ._-]\d+|\.\.\.\d+)"
    rf"(?:[._-](?:{_REPLICATE}|s?\d+|[a-z])){{0,2}})?",
    re.IGNORECASE,
)
_HEADING = re.compile(
    rf"(?:time|time ?point|t|zt|ct|zeitgeber time|(?P<bare>{_UNIT}))"
    rf"(?:[ ._]*[(\[]?(?:in )?(?:(?P<unit>{_UNIT})|zt|ct|hh:mm)[)\].]?)?",
    re.IGNORECASE,
)
# With nine in a row, 2.1 … 2.9 may be tenths of an hour.
_TENTHS = 9
# No label of a time is longer, and the pattern is slow on long text.
_LONGEST = 200


class Time(NamedTuple):
    """A time, and what else its label says.

    Attributes:
        hours: The time.
        label: The name of a condition, if one was written before it.
        replicate: What tells the sample from others at that time, such as "rep2" or "1_A".
        on_clock: It was written as hours and minutes, so it may start again at midnight.
    """

    hours: float
    label: str = ""
    replicate: str = ""
    on_clock: bool = False


def parse_time(text: str, unit: str = "h") -> Time | None:
    """Returns the time that a cell or a heading names, or None. `unit` applies if it names none."""
    match = _TIME.fullmatch(as_seen(text)) if len(text) <= _LONGEST else None
    if match is None or (match["clock"] and hours_in(match["unit"] or unit) != 1):
        return None
    if match["clock"]:
        hours = sum(int(part) / 60**i for i, part in enumerate(match["clock"].split(":")))
    else:
        hours = float(match["number"].replace(",", ".")) * hours_in(match["unit"] or unit)
    replicate = f"{match['before'] or ''}{match['after'] or ''}".strip(" ._-")
    sign = -1 if match["minus"] else 1
    return Time(sign * hours, match["label"] or "", replicate, bool(match["clock"]))


def hours_in(unit: str) -> float:
    """Returns the hours in one of a unit that `time_unit` gave."""
    return SECONDS[unit_named(unit) or "hour"] / SECONDS["hour"]


def time_unit(heading: str) -> str | None:
    """Returns the unit of a column of times, from its heading, or None for any other heading."""
    match = _HEADING.fullmatch(as_seen(heading).lstrip("# "))
    return match and (match["unit"] or match["bare"] or "h")


def without_copy_numbers(names: Sequence[str], source: str) -> list[str]:
    """Returns labels without the numbers that, behind a full stop, count a time's replicates.

    pandas and R make `2, 2.1, 2.2` of a repeated heading, and people write `CT2.1, CT2.2, CT2.3`.
    """
    numbered: dict[str, dict[str, int]] = defaultdict(dict)
    written = {name for name in names if parse_time(name)}
    for name in dict.fromkeys(names):
        base, _, suffix = name.rpartition(".")
        if suffix.isdecimal() and len(suffix) < 5 and parse_time(base):
            numbered[base][name] = int(suffix)
    copies = {
        base: found
        for base, found in numbered.items()
        if _counts_up([0] * (base in written and 0 not in found.values()) + list(found.values()))
    }
    if not copies:
        return list(names)
    # Where most times are so numbered, one that has lost a replicate is numbered too.
    times = {name for name in written if not any(name in found for found in numbered.values())}
    if 2 * len(copies) <= len(times | set(numbered)) or _has_tenths(copies):
        if not any(base in written and 1 in found.values() for base, found in copies.items()):
            return list(names)
        base = next(iter(copies))
        raise InputError(
            f"{source}: '{base}.1' could be a time or a replicate of {base!r}. "
            f"Write '{base}.1h' for the time, or '{base}_rep2' for the replicate."
        )
    highest = max(max(found.values()) for found in copies.values())
    original = {
        name: base
        for base, found in numbered.items()
        for name, number in found.items()
        if number <= highest and name not in copies
    }
    return [original.get(name, name) for name in names]


def refuse_midnight(source: str, times: Sequence[Time], series: Sequence[object]) -> None:
    """Stop if times of day start again, which may be the next day or the next replicate.

    Args:
        source: The file, for the message.
        times: The samples' times, in the file's order.
        series: For each sample, whatever numbers its replicate.
    """
    if not all(time.on_clock and time.hours < 24 for time in times):
        return
    latest: dict[object, float] = {}
    for time, key in zip(times, series, strict=True):
        if time.hours < latest.get((key, time.replicate), 0):
            raise InputError(
                f"{source}: the times of day go back to {time.hours:g} h, which may be the next "
                "day or another replicate. Write hours from the start, counting on past 24."
            )
        latest[key, time.replicate] = time.hours


def look_like_values(hours: Sequence[float]) -> bool:
    """Returns whether numbers rise and fall, with no spacing in common, as no schedule does."""
    steps = [b - a for a, b in itertools.pairwise(hours)]
    gaps = {round(b - a, 6) for a, b in itertools.pairwise(sorted(set(hours)))}
    falls = sum(step < 0 for step in steps)
    unrepeated = 4 * len(set(hours)) > 3 * len(hours)
    return unrepeated and len(steps) < 4 * falls < 3 * len(steps) and 4 * len(gaps) > 3 * len(steps)


def _counts_up(numbers: list[int]) -> bool:
    ordered = sorted(numbers)
    return len(ordered) > 1 and all(b - a == 1 for a, b in itertools.pairwise(ordered))


def _has_tenths(copies: dict[str, dict[str, int]]) -> bool:
    return any(max(found.values()) == _TENTHS <= len(found) for found in copies.values())
