"""Rows of estimates and fold changes with their ranges, drawn as the short answer quotes them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from txkin.plots import style
from txkin.plots.labels import short_labels
from txkin.words.numbers import usable
from txkin.words.short.panel import UNCONFIRMED
from txkin.words.short.quoting import UNKNOWN, quoted_fold

_DOT: dict[str, Any] = {"color": style.BLUE, "marker": "o", "ms": 5, "clip_on": False}
_DOT["label"] = "_estimate"
_POWERS = np.arange(-8.0, 9)
# Ticks for folds, from fine to coarse. Each set has 1 in it.
_FOLD_TICKS = (
    np.r_[10 ** _POWERS[:8], 0.25, 0.5, 1, 2, 4, 10 ** _POWERS[9:]],
    np.outer(10**_POWERS, [1, 3]).ravel(),
    *(base**_POWERS for base in (10, 100, 1e4)),
)


def worth_drawing(rows: ArrayLike) -> bool:
    """Returns whether a quarter of the rows of (estimate, low, high) have an end to quote."""
    limited = [any(0 < end < math.inf for end in usable(*row[1:])) for row in np.asarray(rows)]
    return 4 * sum(limited) >= len(limited)


def intervals(
    ax: Axes, rows: ArrayLike, *, hold: Sequence[float] = (), looks: Sequence[dict[str, Any]] = ()
) -> None:
    """Rows of (estimate, low, high) on a log axis: a dot if both ends close, or else an arrow.

    The axis also holds the values in `hold`. Each row may have its own look.
    """
    values = np.array([(x, *usable(low, high)) for x, low, high in np.asarray(rows, float)])
    closed = (values > 0) & (values < np.inf)
    closed[:, 0] &= closed[:, 1] & closed[:, 2]
    logs = np.log([*values[closed], *hold] or [1])
    has_arrow = (closed[:, 1] != closed[:, 2]).any()
    margin = max(0.1 * np.ptp(logs), 0.1) + 0.5 * has_arrow
    left, right = np.exp([logs.min() - margin, logs.max() + margin])
    for row, (estimate, low, high) in enumerate(values):
        if math.isnan(low):
            continue
        if low == 0 and high == np.inf:
            note: dict[str, Any] = {"ha": "center", "va": "center", "color": style.GREY, "size": 8}
            note["bbox"] = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
            ax.text(0.5, row, UNKNOWN, transform=ax.get_yaxis_transform(), label="_unknown", **note)
            continue
        look = _DOT | (looks[row] if looks else {})
        ends = np.clip([low, high], left, right)
        ax.plot(ends, [row, row], color=look["color"], linewidth=1.5, label="_range")
        if closed[row, 0]:
            ax.plot(estimate, row, **look)
        for is_open, x, marker in ((low == 0, left, "<"), (high == np.inf, right, ">")):
            if is_open:
                look.update(marker=marker, label="_open")
                ax.plot(x, row, **look)
    ax.set_xlim(left, right)
    log_axis(ax)


def fold_rows(changes: pd.DataFrame) -> np.ndarray:
    """Returns each change's fold and range. One that is too wide to quote is open at both ends."""
    rows = np.array(changes[["fold", "low", "high"]], float)
    for row in rows:
        if not np.isnan(row[1]) and quoted_fold(*row)[1] == UNKNOWN:
            row[1:] = 0, np.inf
    return rows


def folds(ax: Axes, changes: pd.DataFrame) -> None:
    """A row for each change. Those `shown` are starred, unless they are `unreplicated`."""
    looks = []
    for row, change in enumerate(changes.itertuples()):
        shown, lone = (getattr(change, name, False) is True for name in ("shown", "unreplicated"))
        look: dict[str, Any] = {"color": style.VERMILION if shown and not lone else style.BLUE}
        if lone:
            look = {"color": style.GREY, "marker": "s", "mfc": "white", "label": "_unreplicated"}
        looks.append(look)
        if shown:
            mark, label = (UNCONFIRMED, "_unconfirmed") if lone else ("*", "_shown")
            place: dict[str, Any] = {
                "transform": ax.get_yaxis_transform(),
                "va": "center_baseline",
                "ha": "right",
            }
            ax.text(0.985, row, mark, label=label, color=look["color"], weight="bold", **place)
    ax.axvline(1, color=style.GREY, linestyle="--", linewidth=1, label="_unchanged")
    intervals(ax, fold_rows(changes), hold=(0.5, 2), looks=looks)
    if "shown" in changes and changes["shown"].eq(True).any():
        # The marks stand inside their own panel, or they would seem to belong to the next.
        left, right = ax.get_xlim()
        ax.set_xlim(left, right * (right / left) ** 0.1)
    (left, right), most = ax.get_xlim(), 4 if ax.get_position().width < 0.3 else 5
    in_view = [ticks[(left < ticks) & (ticks < right)] for ticks in _FOLD_TICKS]
    ax.set_xticks(next((ticks for ticks in in_view if len(ticks) <= most), [1]))


def name_rows(ax: Axes, labels: Sequence[str], heading: str) -> None:
    """Give the rows their `short_labels`, from the top down, and say what they are."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_ylabel(short_labels([heading])[0])


def log_axis(ax: Axes) -> None:
    """Make the horizontal axis logarithmic, with a few ticks in plain numbers."""
    ax.set_xscale("log")
    narrow = ax.get_position().width < 0.2
    style.plain_log_ticks(ax.xaxis, crowded=narrow)
    if narrow and np.ptp(np.log10(ax.get_xlim())) > 3:
        # Ticks near the ends would run into those of the next panel.
        low, high = np.log10(ax.get_xlim())
        ax.set_xticks(10 ** np.unique(np.round(low + (high - low) * np.array([0.25, 0.75]))))
