"""Users' names in figures: short enough to fit, still unlike, and never one over another."""

import itertools
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from txkin.plots import style

# A name is tried at each of these distances from its dot, in points, in each of these directions.
_DISTANCES = (8, 16, 28, 42, 60)
_ANGLES = np.radians([45, 135, -45, -135, 0, 180, 90, -90])
_POINTER: dict[str, Any] = {"color": style.BLACK, "linewidth": 0.5, "marker": "o", "markersize": 5}
_POINTER |= {"markerfacecolor": "none", "markeredgewidth": 0.6}
_LONGEST = 24
# How much of what two names share is kept beside the part in which they differ.
_CONTEXT = 3


def short_labels(names: Iterable[object]) -> list[str]:
    """Returns a label of about 24 letters at most for each name. Different names stay different."""
    whole = [str(name) for name in names]
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(whole):
        alike.setdefault(_ends(name, _LONGEST), []).append(name)
    short: dict[str, str] = {}
    for label, group in alike.items():
        for name, own in zip(group, _differences(group) if group[1:] else [label], strict=True):
            short[name] = f"{own} ({len(short) + 1})" if own in short.values() else own
    return [style.literal(short[name]) for name in whole]


def _ends(name: str, most: int) -> str:
    """A name less its middle, since identifiers mostly differ at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def _differences(names: list[str]) -> list[str]:
    """The start of each name, and the stretch in which it differs from the others."""
    start = _shared(names) - _CONTEXT
    end = _shared([name[::-1] for name in names]) - _CONTEXT
    return [f"{name[:6]}…{_ends(name[start:-end], _LONGEST - 8)}…" for name in names]


def _shared(names: list[str]) -> int:
    """How many letters all the names start with."""
    same = [len(set(letters)) == 1 for letters in zip(*names, strict=False)]
    return [*same, False].index(False)


def add_title(figure: Figure, title: str) -> None:
    """Head a figure with a user's title, if there is one, on as many lines as it needs."""
    if title:
        lines = textwrap.fill(title, int(10 * figure.get_figwidth()), max_lines=3)
        figure.suptitle(style.literal(lines), size=11)


def uncrowd(figure: Figure) -> None:
    """Stand on end the numbers of each horizontal axis where any two would touch."""
    figure.draw_without_rendering()
    boxes = []
    for ax in figure.axes:
        low, high = sorted(ax.get_xlim())
        shown = [text for text in ax.get_xticklabels() if low <= text.get_position()[0] <= high]
        boxes += [(ax, text.get_window_extent().padded(figure.dpi / 50)) for text in shown]
    for (left, box), (other, next_box) in itertools.pairwise(boxes):
        if box.overlaps(next_box):
            for ax in (left, other):
                ax.tick_params(axis="x", labelrotation=90)


def label_dots(ax: Axes, dots: Iterable[tuple[str, float, float]]) -> None:
    """Write each (name, x, y) at the nearest of the places where it hides the fewest marks.

    A name is left out if it would cover another name, or a named dot, wherever it went.
    Call it last: it fixes the figure's layout, so that the places stay free.
    """
    figure = ax.figure
    figure.draw_without_rendering()  # type: ignore[union-attr]
    figure.set_layout_engine("none")  # type: ignore[union-attr]
    dots, frame, point = list(dots), ax.get_window_extent(), figure.dpi / 72
    centres = [ax.transData.transform(dot[1:]) for dot in dots]
    taken = [Bbox([centre, centre]).padded(3 * point) for centre in centres]
    names, marks = short_labels(dot[0] for dot in dots), _marks(ax)
    for name, (_, x, y), centre in zip(names, dots, centres, strict=True):
        text = ax.annotate(
            name,
            (x, y),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=7.5,
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
            zorder=5,
        )
        box = text.get_window_extent().padded(point)
        places = []
        for step in (
            d * point * np.array([np.cos(a), np.sin(a)]) for d in _DISTANCES for a in _ANGLES
        ):
            shift = step + np.sign(step.round(6)) * box.size / 2
            moved = box.translated(*shift)
            inside = frame.contains(*moved.p0) and frame.contains(*moved.p1)
            if inside and not moved.count_overlaps(taken):
                places.append((moved.padded(2 * point).count_contains(marks), step, shift, moved))
        if not places:
            text.remove()
            continue
        _, step, shift, moved = min(places, key=lambda place: place[0])
        text.set_position(shift / point)
        ends = ax.transData.inverted().transform([centre, centre + step])
        ax.plot(*ends.T, markevery=[0], scalex=False, scaley=False, zorder=4, **_POINTER)
        taken.append(moved)


def _marks(ax: Axes) -> np.ndarray:
    """Where on the canvas the dots are, and points along each line."""
    found = [np.empty((0, 2))]
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() != "None" and len(path) > 1:
            path = path.interpolated(50)
        found.append(np.asarray(path.vertices))
    return np.concatenate(found)
