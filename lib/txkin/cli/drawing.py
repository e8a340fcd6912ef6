"""Draw the figures of a report, and save them."""

import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.text import Text

from txkin import writing
from txkin.cli.report import Drawn
from txkin.plots import style
from txkin.plots.marks import marks
from txkin.progress import stages

# Text stays text, so that it can be searched, and edited in a drawing program.
_EDITABLE: dict[Any, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none"}


class Picture(NamedTuple):
    """A figure that is yet to be drawn."""

    #: Its file, less the ending.
    name: str
    draw: Callable[[], Figure]
    #: Its marks explain themselves after this. With no caption, it is saved and not shown.
    caption: str
    folded: bool = False


def save(pictures: Iterable[Picture], folder: Path, ending: str = "pdf") -> list[Drawn]:
    """Save each figure as PNG, and with this ending. Returns those for the report."""
    plt.switch_backend("agg")
    drawn = []
    with plt.rc_context(style.RC | _EDITABLE), warnings.catch_warnings(), stages(True) as announce:
        # A label in another script is drawn as boxes, which is no reason to alarm anyone.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for name, draw, caption, folded in pictures:
            announce(f"Drawing {name}.png")
            figure, png = draw(), folder / f"{name}.png"
            png.parent.mkdir(exist_ok=True)
            for own in dict.fromkeys([png, png.with_suffix(f".{ending}")]):
                writing.write_figure(figure, own, dpi=150)
                figure.set_layout_engine("none")  # It is laid out now, which is the slow part.
            if caption:
                caption = f"{caption} {marks(figure)}".strip()
                labels = " ".join(text.get_text() for text in figure.findobj(Text))
                # A symbol such as $k_\mathrm{on}$ is explained under its name, k_on.
                labels = re.sub(r"\\mathrm|[${}]", "", labels)
                drawn.append(Drawn(png.read_bytes(), caption, f"{name}.{ending}", folded, labels))
            plt.close(figure)
    return drawn
