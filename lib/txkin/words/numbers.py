"""Numbers, intervals and lists as text."""

import math
from collections.abc import Callable, Sequence
from typing import SupportsFloat

from txkin.rules import TOO_WIDE

ANY_VALUE = "any value"
# No rate, size or fold is this far from 1 in any unit that is used: such an end is the search's.
_FAR = 1e8
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: SupportsFloat, digits: int = 3) -> str:
    """Returns a number to ``digits`` significant figures, or whole if that is finer.

    Only the very large and the very small take a power of ten, as in 1.2 × 10⁻⁷.
    """
    x = float(value)
    if math.isnan(x):
        return "undefined"
    sign, x = "−" if x < 0 else "", abs(x)
    if math.isinf(x):
        return f"{sign}∞"
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    power = int(exponent)
    if not -4 <= power < 7:
        return f"{sign}{float(mantissa):g} × 10{str(power).translate(_RAISED)}"
    decimals = 0 if x.is_integer() else max(digits - 1 - power, 0)
    return f"{sign}{x:,.{decimals}f}"


def round_number(value: SupportsFloat, digits: int = 3) -> str:
    """Returns the same without trailing zeros, for a setting or a tick and not a measurement."""
    text = number(value, digits).removeprefix("1 × ")
    return text.rstrip("0").rstrip(".") if "." in text and "×" not in text else text


def usable(low: float, high: float) -> tuple[float, float]:
    """Returns an interval with each end opened that lies too far out to be worth quoting."""
    if not low >= 0:
        return low, high
    low, high = low * (low > 1 / _FAR), high if high < _FAR else math.inf
    if low and TOO_WIDE * low < high < math.inf:
        # The end nearer to 1 is kept, unless it is far out too.
        keeps_low = low * high > 1 and low > 1 / TOO_WIDE
        return low * keeps_low, high if low * high <= 1 and high < TOO_WIDE else math.inf
    return low, high


def interval(
    low: float, high: float, most: float = math.inf, style: Callable[[float], str] = number
) -> str:
    """Returns an interval whose ends may be open: at zero or -inf, and at `most`.

    One that spans more than a thousandfold is given as a bound, or as "any value".
    """
    if math.isnan(low):
        return "-"
    low, high = usable(low, high)
    if low in (0, -math.inf):
        return ANY_VALUE if high >= most else f"{style(high)} or less"
    return f"{style(low)} or more" if high >= most else f"{style(low)} to {style(high)}"


def estimate(value: float, low: float, high: float, most: float = math.inf) -> str:
    """Returns an estimate with its interval in brackets, or the interval alone if it is open."""
    span = interval(low, high, most)
    return f"{number(value)} ({span})" if " to " in span and math.isfinite(value) else span


def p_value(p: float) -> str:
    """Returns a p-value as it is usually quoted, such as "p = 0.03"; "-" if there is none."""
    if math.isnan(p):
        return "-"
    if p < 1e-4:
        return "p < 0.0001"
    return f"p = {p:.1g}" if p < 0.01 else f"p = {p:.2g}"


def counted(how_many: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 gene" or "2,000 genes"."""
    return f"1 {noun}" if how_many == 1 else f"{how_many:,} {noun}s"


def listed(names: Sequence[str], last: str = "and") -> str:
    """Returns names joined by commas and a final "and"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def abridged(names: Sequence[str], most: int, kept: int) -> str:
    """Returns names `listed`. Of more than `most`, it names `kept` and counts the rest."""
    return listed([*names[:kept], f"{len(names) - kept} others"] if len(names) > most else names)
