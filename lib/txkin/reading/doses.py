"""Doses as people give them: 0.1, "10 nM", "Dex 1 µM", "vehicle", or under "dose (ng/ml)"."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.reading.names import as_seen, fold
from txkin.reading.numbers import is_error, is_missing, parse_numbers

_PREFIXES = {"": 1.0, "k": 1e3, "c": 1e-2, "m": 1e-3, "µ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_UNIT = (
    r"(?:(?P<top>[munpf]?)(?P<amount>mol|g|i?u|units?)(?: ?/ ?|[ _]per[ _]|_)(?P<under>[mu]?l|kg)"
    r"|(?P<molar>[munpf]m|(?-i:M))|(?P<gray>[cm]?)gy|%)(?![^\W_])"
)
_NUMBER = r"(?:(?<![^\s=:(])[-+])?(?:\d+(?:[.,]\d+| \d{3}(?!\d))*\.?|[.,]\d+)(?:e[-+]?\d+)?"
_WITH_UNIT = re.compile(rf"(?P<number>{_NUMBER})[ _]?{_UNIT}", re.I)
_BARE = re.compile(rf"(?P<number>{_NUMBER})(?: ?(?P<other>[^\W\d_]+(?:/[^\W_]+)?))?", re.I)
_IN_HEADING = re.compile(rf"(?:(?<![^\W_])|(?-i:(?<=[a-z])(?=[munpf]M))){_UNIT}", re.I)
_NOTHING = (
    r"(?:vehicle|veh|untreated|unstimulated|uninduced|control|ctrl|ctl|mock|none|dmso|etoh|"
    r"ethanol|pbs|water|h2o|no (?:drug|treatment))"
)
_UNTREATED = re.compile(rf"{_NOTHING}(?:[ (]+(?:{_NOTHING}|only|alone)\)?)?\.?")
_LOGARITHM = re.compile(r"(?<![^\W_])(?:log|ln)(?:2|10)?(?![^\W\d_])", re.I)
# No label of a dose is longer, and no dose in any unit is further from 1.
_LONGEST, _EXTREME = 60, 1e30


class _Unit(NamedTuple):
    """Units of one `kind` can be converted: each is `size` times the same amount."""

    name: str
    kind: str
    size: float = 1.0


class _Written(NamedTuple):
    number: str
    unit: _Unit | None = None
    #: What else the label says, such as the drug's name.
    rest: str = ""


def doses(
    dose: Any, place: Callable[[int], str] | None = None, separator: str = ""
) -> tuple[np.ndarray, str | None]:
    """Returns each row's dose, and their unit if that is known. Untreated cells have the dose 0.

    The unit is the one that a Series has in its name or from `read_counts`, or else the smallest
    that any dose is written in. `place(i)` says where row i is, and `separator` is that of the
    file's columns.
    """
    if isinstance(dose, pd.DataFrame) and dose.shape[1] == 1:
        dose = dose.iloc[:, 0]
    try:
        if isinstance(dose, str | dict) or np.ndim(dose) != 1:
            raise TypeError(f"it is a {type(dose).__name__} of the shape {np.shape(dose)}")
        codes, found = pd.factorize(series := pd.Series(dose), use_na_sentinel=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"dose must hold one dose per cell, but {error}.") from None
    heading = "" if series.name is None else str(series.name)
    labels = ["" if pd.isna(label) is True else _plain(str(label)) for label in found]

    def where(label: int) -> str:
        row = int(np.argmax(codes == label))
        return place(row) if place else f"dose, row {row + 1}"

    def refuse(label: int, cause: str) -> InputError:
        return InputError(f"{where(label)}: the dose {str(found[label])[:_LONGEST]!r} {cause}")

    if _LOGARITHM.search(heading):
        raise InputError(
            f"The column {heading!r} seems to hold logarithms. Give the doses themselves, with 0 "
            "for untreated cells."
        )
    written = []
    for i, label in enumerate(labels):
        if one := _parse(label):
            written.append(one)
        elif is_missing(label):
            raise InputError(
                f"{where(i)}: the dose is missing. Give it, with 0 for untreated cells, or remove "
                "the row."
            )
        else:
            raise refuse(
                i,
                "is not a number, or a number with a unit such as 10 nM. Give untreated cells the "
                "dose 0.",
            )
    values = parse_numbers([one.number for one in written], where, separator)
    for i, value in enumerate(values):
        if value < 0:
            raise refuse(i, "is negative. Give the doses themselves, and not their logarithms.")
        if value and not 1 / _EXTREME < value < _EXTREME:
            raise refuse(i, "is too far from 1 to be a dose in any unit.")

    given = {i: one for i, one in enumerate(written) if values[i]}
    units = [one.unit for one in given.values() if one.unit]
    named = unit_in(heading)
    if not named and (kept := getattr(dose, "attrs", {}).get("dose_unit")):
        named = unit_in(kept) or _Unit(kept, kept.casefold())
    unit = named or min(units, key=lambda own: own.size, default=None)
    for i, one in given.items():
        if one.rest != given[first := min(given)].rest:
            raise refuse(
                i,
                f"differs from {str(found[first])!r} in more than its amount. Put drugs and "
                "replicates in columns of their own.",
            )
        if unit and not (one.unit or named):
            raise refuse(
                i,
                "has no unit, although others have. Give every dose its unit, or put one in the "
                "name of the column, such as 'dose (nM)'.",
            )
        if unit and one.unit:
            if one.unit.kind != unit.kind:
                raise refuse(i, f"cannot be converted to {unit.name}. Give all in one unit.")
            values[i] *= one.unit.size / unit.size
    # Rounding keeps 0.1 µM and 100 nM the same dose.
    rounded = np.array([abs(float(f"{value:.12g}")) for value in values])
    return rounded[codes], unit.name if unit else None


def is_untreated(label: str) -> bool:
    """Returns whether a label is the dose 0."""
    written = _parse(_plain(label))
    return bool(written and not written.number.lower().partition("e")[0].strip("+-0.,"))


def unit_in(heading: str) -> _Unit | None:
    """Returns the unit that a column's name gives, as in "dose_nM" or "EGF (ng/ml)"."""
    units = {_unit(match) for match in _IN_HEADING.finditer(_plain(heading))}
    return units.pop() if len(units) == 1 else None


def _plain(text: str) -> str:
    # `as_seen` would make 10⁻³ into 10-3, and 10² into 102.
    text = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])", "^", text)
    return as_seen(text).replace("−", "-").replace("μ", "u")


def _parse(label: str) -> _Written | None:
    if len(label) > _LONGEST or is_error(label):
        return None
    if _UNTREATED.fullmatch(fold(label)):
        return _Written("0")
    if len(found := list(_WITH_UNIT.finditer(label))) == 1:
        before, after = label[: found[0].start()], label[found[0].end() :]
        # The number may be only the end of 1/2, 1-10, 0p5, 0_5, 10^-9 or <5.
        if re.search(r"(?:(?<![^\W_])\d+[ _/^px×*:-]+|[<>~≤≥^.,] ?)$", before):
            return None
        return _Written(found[0]["number"], _unit(found[0]), fold(f"{before} {after}"))
    if bare := _BARE.fullmatch(label):
        other = bare["other"]
        return _Written(bare["number"], _Unit(other, other.casefold()) if other else None)
    return None


def _unit(match: re.Match[str]) -> _Unit:
    def prefix(text: str) -> str:
        return text.lower().replace("u", "µ")

    if match["molar"]:
        top = prefix(match["molar"][:-1])
        return _Unit(f"{top}M", "mol/L", _PREFIXES[top])
    if match["gray"] is not None:
        return _Unit(f"{prefix(match['gray'])}Gy", "Gy", _PREFIXES[prefix(match["gray"])])
    if not match["amount"]:
        return _Unit("%", "%")
    amount = {"mol": "mol", "g": "g"}.get(match["amount"].lower(), "U")
    top, under = prefix(match["top"]), prefix(match["under"][:-1])
    per = "g" if under == "k" else "L"
    size = _PREFIXES[top] / _PREFIXES[under]
    return _Unit(f"{top}{amount}/{under}{per}", f"{amount}/{per}", size)
