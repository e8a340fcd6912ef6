"""The account of what was read from a user's file, so that no decision about it is silent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# More names than this no longer fit on a line of a terminal.
MOST_NAMES = 6


@dataclass(frozen=True)
class InputSummary:
    """What was read, and what was done with the rest. `str` gives it in a few lines.

    Attributes:
        source: The file's name, or words for an object in memory.
        counts: How many of each thing, by its plural, as in `{"cells": 200, "groups": 2}`.
            Only a long table, with a row for each gene in each cell, has `"rows"`.
        names: The names or times of each thing, in order. Only the first and last are kept
            in the text and in `to_dict`, so those two are all that need be given.
        value_range: The least and the greatest value.
        used: The column that was taken for each purpose, as in `{"counts": "mrna"}`.
        left_out: The columns or rows that were not used, under the reason, as in
            `{"columns not asked for": ["area", "slide"]}`.
        pooled: The columns or rows that were taken together, under the reason.
    """

    source: str
    counts: Mapping[str, int] = field(default_factory=dict)
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    value_range: tuple[float, float] | None = None
    used: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pooled: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __str__(self) -> str:
        facts = [self._count(things, number) for things, number in self._stated().items()]
        if self.value_range is not None:
            facts.append("values from {:,.6g} to {:,.6g}".format(*self.value_range))
        lines = [f"Read {self.source}: {', '.join(facts)}."]
        if self.used:
            uses = (f"{purpose} from {column}" for purpose, column in self.used.items())
            lines.append(f"  Took {', '.join(uses)}.")
        for verb, reasons in (("Left out", self.left_out), ("Pooled", self.pooled)):
            lines += [
                f"  {verb} {reason}: {_shorten(names)}."
                for reason, names in reasons.items()
                if len(names)
            ]
        return "\n".join(lines)

    def __deepcopy__(self, memo: object) -> "InputSummary":
        # pandas copies a table's `attrs` at every step, and nothing here changes.
        return self

    def to_dict(self) -> dict[str, Any]:
        """Returns the account as plain values for JSON, with all that was left out or pooled."""
        return {
            "source": self.source,
            "counts": {things: int(number) for things, number in self.counts.items()},
            "first_and_last": {
                things: [str(names[0]), str(names[-1])]
                for things, names in self.names.items()
                if len(names)
            },
            "value_range": self.value_range and [float(end) for end in self.value_range],
            "used": dict(self.used),
            "left_out": _as_lists(self.left_out),
            "pooled": _as_lists(self.pooled),
        }

    def _stated(self) -> dict[str, int]:
        """A long table's cells and replicates are counted once for each gene, and would mislead."""
        unstated = ("cells", "replicates") if "rows" in self.counts else ()
        return {things: n for things, n in self.counts.items() if things not in unstated}

    def _count(self, things: str, number: int) -> str:
        text = f"{number:,} {things.removesuffix('s') if number == 1 else things}"
        names = self.names.get(things, ())
        if not len(names):
            return text
        return f"{text} ({names[0]})" if number == 1 else f"{text} ({names[0]} to {names[-1]})"


def _shorten(names: Sequence[str]) -> str:
    if len(names) <= MOST_NAMES:
        return ", ".join(map(str, names))
    first = ", ".join(map(str, names[: MOST_NAMES - 1]))
    return f"{first}, ..., {names[-1]} ({len(names):,} in all)"


def _as_lists(reasons: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {reason: list(map(str, names)) for reason, names in reasons.items() if len(names)}
