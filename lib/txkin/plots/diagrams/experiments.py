"""Each experiment, as the steps from living cells to a table of numbers."""

from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from txkin.errors import InputError
from txkin.plots import style
from txkin.plots.diagrams.canvas import MRNA, NEW, OFF, ON, Canvas, Point

_COLUMNS = (0.8, 2.2, 3.6)
_CELL = (1.2, 0.62)
#: Where a cell's mRNAs lie, from its centre. The first few are well spread.
_SPOTS = np.array(
    [(-0.2, -0.16), (0.3, 0.03), (-0.15, 0.17), (0.17, -0.15), (-0.38, 0), (0.2, 0.19), (-0.03, 0)]
)


def smfish_diagram() -> Figure:
    """Returns a picture of a snapshot by single-molecule FISH."""
    canvas, counts = Canvas(), (2, 7, 4)
    canvas.heading(0.15, "1. Fix the cells, all at one moment")
    canvas.heading(1.3, "2. Bind fluorescent probes to one gene's mRNA")
    canvas.mrna((2.2, 1.8), 2.4)
    for x in np.linspace(1.2, 3.2, 7):
        canvas.line([x - 0.1, x + 0.1], [1.7, 1.7])
        canvas.dots((x + 0.1, 1.62), style.GREEN, marker="*", ms=10)
    canvas.heading(2.2, "3. Count the spots in each cell")
    for x, count in zip(_COLUMNS, counts, strict=True):
        _cell(canvas, (x, 0.68), [MRNA] * count)
        canvas.cell((x, 2.73), _CELL)
        canvas.dots(_SPOTS[:count] + np.array([x, 2.73]), style.GREEN, marker="*", ms=10)
        canvas.text((x, 3.22), f"$m = {count}$")
    return canvas.finish(3.4)


def sequencing_diagram() -> Figure:
    """Returns a picture of single-cell sequencing, which captures only some of the mRNAs."""
    canvas = Canvas()
    canvas.heading(0.15, "1. Put each cell in its own well or droplet")
    canvas.heading(1.55, "2. Capture each mRNA with chance $\\eta$")
    canvas.heading(2.7, "3. Sequence and count what was captured")
    for x, count, captured in zip(_COLUMNS, (5, 7, 3), (2, 3, 0), strict=True):
        _cell(canvas, (x, 0.68), [MRNA] * count)
        canvas.text((x, 1.17), f"$m = {count}$")
        canvas.box((x, 2.08), _CELL, OFF, facecolor="none", linestyle=":")
        for i, spot in enumerate(_SPOTS[:count] + np.array([x, 2.08])):
            canvas.mrna(spot, 0.22, MRNA if i < captured else OFF)
            if i < captured:
                canvas.dots(spot + np.array([0.13, 0]), style.BLACK, marker="s", ms=5)
        canvas.text((x, 3.02), f"$j = {captured}$")
    return canvas.finish(3.2)


def time_course_diagram() -> Figure:
    """Returns a picture of a bulk time course, in which each replicate is a pool of cells."""
    canvas = Canvas()
    times = np.linspace(1.35, 4.05, 5)
    canvas.heading(0.15, "1. At each time, harvest separate pools")
    canvas.heading(1.85, "2. Grind each pool, and measure its total")
    markers = "os^"
    for row, marker in enumerate(markers):
        y = 0.55 + 0.42 * row
        canvas.text((0.05, y), f"replicate {row + 1}", ha="left")
        for x in times:
            canvas.box((x, y), (0.5, 0.33), OFF)
            canvas.dots(0.4 * _SPOTS + np.array([x, y]), OFF, marker=marker)

    def level(x: np.ndarray) -> np.ndarray:
        return 2.65 - 0.33 * np.sin(2.2 * (x - times[0]))

    x = np.linspace(1.1, 4.25, 80)
    canvas.line(x, level(x), linestyle="--")
    for row, marker in enumerate(markers):
        scatter = 0.12 * np.sin(2.1 * row + 1.7 * np.arange(len(times)))
        canvas.dots(np.column_stack([times, level(times) + scatter]), OFF, marker=marker, ms=5)
    canvas.arrow((1.0, 3.25), (1.0, 2.1))
    canvas.text((0.55, 2.65), "mRNA\nlevel")
    _time_axis(canvas, 1.0, 3.25)
    return canvas.finish(3.55)


def stimulus_diagram(kind: Literal["step", "pulse", "block"] = "step") -> Figure:
    """Returns a picture of snapshots after a lasting signal, a pulse, or a block of transcription.

    Args:
        kind: ``"step"``, ``"pulse"`` or ``"block"``.
    """
    stories = {
        "step": ("Add a signal, and leave it on", "signal", 4.2, (1, 3, 6, 7)),
        "pulse": ("Add a signal, then wash it out", "signal", 2.0, (1, 6, 4, 2)),
        "block": ("Block transcription", "drug", 4.2, (7, 4, 2, 1)),
    }
    if kind not in stories:
        raise InputError(f"The kind must be step, pulse or block, not {kind!r}.")
    heading, cause, end, counts = stories[kind]
    canvas, start = Canvas(), 0.85
    canvas.heading(0.15, f"1. {heading}")
    canvas.box(((start + end) / 2, 0.55), (end - start, 0.3), ON, cause, radius=0.03)
    _time_axis(canvas, 0.1, 0.78)
    canvas.text((start, 0.95), "0")
    for i, count in enumerate(counts):
        x = 0.55 + 1.08 * i
        canvas.arrow((x, 0.78), (x, 1.25), OFF)
        for y, held in ((1.55, count), (2.1, count // 2)):
            canvas.cell((x, y), (0.95, 0.48))
            canvas.dots(0.8 * _SPOTS[:held] + np.array([x, y]), MRNA, ms=5)
    canvas.heading(2.6, "2. At each time, fix and count different cells")
    return canvas.finish(2.8)


def labelling_diagram() -> Figure:
    """Returns a picture of metabolic labelling, which tells new mRNA from old in each cell."""
    canvas = Canvas()
    canvas.heading(0.15, "1. Feed the cells a label for a set time")
    canvas.box((2.2, 0.55), (2.8, 0.3), NEW, "label", radius=0.03)
    _time_axis(canvas, 0.1, 0.78)
    stages = ((5, 0), (4, 2), (3, 4))
    for x, (old, new) in zip(_COLUMNS, stages, strict=True):
        canvas.arrow((x, 0.78), (x, 1.1), OFF)
        _cell(canvas, (x, 1.45), [MRNA] * old + [NEW] * new)
    canvas.text((2.2, 1.97), "Old mRNAs decay, and new ones carry the label.")
    canvas.heading(2.4, "2. Sequence each cell, and count both kinds")
    for x, colour, count, age in zip(
        (0.9, 2.7), (MRNA, NEW), stages[-1], ("old", "new"), strict=True
    ):
        _molecule(canvas, (x, 2.75), colour)
        canvas.text((x + 0.25, 2.75), f"{count} {age}", ha="left")
    return canvas.finish(2.95)


def _cell(canvas: Canvas, at: Point, colours: list[str]) -> None:
    canvas.cell(at, _CELL)
    for spot, colour in zip(_SPOTS + at, colours, strict=False):
        _molecule(canvas, spot, colour)


def _molecule(canvas: Canvas, at: Point, colour: str) -> None:
    canvas.mrna(at, 0.22, colour)
    if colour == NEW:
        canvas.dots(at, NEW, marker="D", ms=5)


def _time_axis(canvas: Canvas, start: float, y: float) -> None:
    canvas.arrow((start, y), (4.35, y))
    canvas.text((4.35, y + 0.17), "Time", ha="right")
