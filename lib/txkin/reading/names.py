"""When two spellings are one name."""

import re
import unicodedata
from collections.abc import Iterable

# Zero-width spaces, joiners, soft hyphens and direction marks come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
# 1,000 may be a thousand, so a comma before three digits is not taken for a decimal mark.
_DECIMAL = re.compile(r"(?:\+|(-))?(?=\.?\d)0*(\d*)(?:(?:\.|,(?!\d{3}$))(\d*))?")
_SUMMARIES = {"total", "sum", "mean", "average", "median", "sd", "stdev", "sem", "grand total"}


def as_seen(label: str) -> str:
    """Returns a label without the differences that no reader can see, as between two forms of é."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label.translate(_INVISIBLE))
    return " ".join(label.split())


def with_plain_spaces(text: str) -> str:
    """Returns pasted text with its lines and indents, but no odd spaces or invisible marks."""
    return re.sub(r"[^\S\t\r\n]", " ", text.translate(_INVISIBLE))


def label_key(label: str) -> str:
    """Returns what the spellings of one label share: they look the same, or are equal numbers."""
    seen = as_seen(label)
    number = _DECIMAL.fullmatch(seen) if len(seen) < 40 else None
    return f"{number[1] or ''}{number[2] or 0}.{(number[3] or '').rstrip('0')}" if number else seen


def spelt_as_in(labels: Iterable[str], typed: str) -> str:
    """Returns the label that looks like what was typed, or what was typed if none does."""
    return next((label for label in labels if label_key(label) == label_key(typed)), typed)


def fold(name: str) -> str:
    """Returns a name without the differences of case and spacing that people do not mean."""
    return as_seen(name.replace("_", " ")).casefold()


def is_summary(label: str) -> bool:
    """Returns whether a label marks a total or the like, as at the foot of a spreadsheet."""
    return fold(label).rstrip(":") in _SUMMARIES
