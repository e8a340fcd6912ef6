"""Figures, with captions and alt text."""

import base64
import io

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

from txkin.page import marks
from txkin.page.prose import say_caption

# Figures are drawn finer than they are shown, to stay sharp on dense screens and on paper.
_DPI = 180
_SCREEN_DPI = 104


def figure(fig: Figure, *, caption: str, alt: str, label: str = "") -> None:
    """Show a figure, with a Markdown caption that says what to see, and alt text.

    A ``label`` such as ``"fig-ages"`` lets the text refer to it.
    """
    show(fig, caption, alt, {}, label)


def show(fig: Figure, caption: str, alt: str, other_forms: dict[str, str], label: str) -> None:
    """Show a figure as a picture, beside other forms of it keyed by media type."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    fig.savefig(drawn, format="png", dpi=_DPI, pil_kwargs={"compress_level": 0})
    plt.close(fig)
    picture = Image.open(drawn).convert("RGB")
    # A palette of 256 colours looks the same and weighs a third as much.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, format="png")
    alt = " ".join(alt.split())
    width, height = (round(side * _SCREEN_DPI / _DPI) for side in picture.size)
    display(
        {"image/png": base64.b64encode(packed.getvalue()).decode(), "text/plain": alt}
        | other_forms,
        raw=True,
        metadata={
            "image/png": {"alt": alt, "width": width, "height": height},
            marks.ROLE: marks.FIGURE,
        },
    )
    say_caption(marks.FIGURE, caption, label)
