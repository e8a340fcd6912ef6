"""What may stand as a count, a gene copy number or a cell size. NaN is a missing value."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.observations.arguments import real

#: Above any cell's count of one gene. A fit's time grows in proportion.
MAX_COUNT = 100_000
#: A tetraploid cell after replication.
MAX_COPIES = 8
RAW_COUNTS = (
    "Raw counts are needed, not normalised values. If these are estimated counts, such as smFISH "
    "spots in a cluster, round them first."
)

Place = Callable[[int], str]

# Long arrays are checked in pieces, so that the masks take little memory.
_PIECE = 1 << 20


def check_counts(values: NDArray, place: Place, *, limit: float = MAX_COUNT) -> None:
    """Refuse the first value that is no count. ``place(i)`` says where value i came from."""
    for start in range(0, len(values), _PIECE):
        piece = values[start : start + _PIECE]
        faults = {
            "is not a count: it is not finite.": np.isinf(piece),
            "is negative, which a count cannot be.": piece < 0,
            f"is not a whole number. {RAW_COUNTS}": piece > np.floor(piece),
            f"is above the limit of {limit:,.0f} for a count.": piece > limit,
        }
        refuse_first(values, faults, place, start)


def check_copies(values: NDArray, place: Place) -> None:
    """Refuse the first value that is no gene copy number."""
    bad = ~(np.isin(values, range(1, MAX_COPIES + 1)) | np.isnan(values))
    cause = f"is not a gene copy number, which must be a whole number from 1 to {MAX_COPIES}."
    refuse_first(values, {cause: bad}, place)


def check_capture(capture: object) -> float | None:
    """Returns the share of mRNAs that is detected, or None if it is not given."""
    if capture is not None and not 0 < real(capture, "The capture") <= 1:
        raise InputError(
            "The capture (the share of mRNAs that is detected) must be above 0 and at most 1, "
            f"such as 0.3, not {capture}."
        )
    return None if capture is None else real(capture, "The capture")


def check_sizes(values: NDArray, place: Place) -> None:
    """Refuse the first value that is not positive and finite."""
    bad = (values <= 0) | np.isinf(values)
    refuse_first(values, {"is not a size, which must be above zero and finite.": bad}, place)


def refuse_first(
    values: NDArray, faults: Mapping[str, NDArray[np.bool_]], place: Place, offset: int = 0
) -> None:
    """Raise for the earliest value that any mask marks, with that mask's wording."""
    found = {cause: int(mask.argmax()) + offset for cause, mask in faults.items() if mask.any()}
    if found:
        cause = min(found, key=found.__getitem__)
        shown = str(values[found[cause]]).removesuffix(".0")
        raise InputError(f"{place(found[cause])}: {shown} {cause}")
