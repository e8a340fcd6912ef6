"""Numbers, intervals and lists as text."""

import math
from collections.abc import Sequence
from typing import SupportsFloat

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


def interval(low: float, high: float, most: float = math.inf) -> str:
    """Returns an interval whose ends may be open: at zero or -inf, and at `most`."""
    if math.isnan(low):
        return "-"
    if low in (0, -math.inf):
        return "any value" if high >= most else f"{number(high)} or less"
    return f"{number(low)} or more" if high >= most else f"{number(low)} to {number(high)}"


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
