"""Tables, with captions."""

import html
from numbers import Integral, Real

import numpy as np
import pandas as pd
from IPython.display import display

from txkin.page import marks
from txkin.page.prose import say_caption
from txkin.page.text import label_html
from txkin.words.numbers import number


def table(
    frame: pd.DataFrame, *, caption: str, label: str = "", digits: int = 4, math: bool = False
) -> None:
    """Show a table, its floats to ``digits`` significant figures, with a Markdown caption.

    Text is shown as it stands, unless ``math`` asks for ``$…$`` to be typeset.
    """

    def cell(value: object) -> str:
        if value is None or value is pd.NA or value != value:
            return ""
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, Integral):
            return f"{int(value):,}".replace("-", "−")
        if isinstance(value, Real):
            return number(value, digits)
        return label_html(str(value)) if math else html.escape(str(value))

    def heading(value: object) -> str:
        return str(value) if isinstance(value, Integral) else cell(value)

    numbered_rows = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    shown = frame.astype(object).map(cell).rename(index=heading, columns=heading)
    if shown.columns.nlevels == 1:
        # Columns of words, with their headings, are marked to be aligned on the left.
        worded = [any(isinstance(value, str) for value in column) for _, column in frame.items()]
        marked = ['<span class="words">{}</span>' if words else "{}" for words in worded]
        shown.columns = pd.Index(map(str.format, marked, shown.columns))
        shown[:] = [list(map(str.format, marked, row)) for row in shown.to_numpy()] or shown
    shown.index.names = [cell(name) or None for name in frame.index.names]
    shown.columns.names = [cell(name) or None for name in frame.columns.names]
    if shown.index.nlevels == shown.columns.nlevels == 1 and shown.columns.name is None:
        # In the corner, the name of the rows needs no header row of its own.
        shown.columns.name, shown.index.name = shown.index.name, None
    with pd.option_context("display.max_colwidth", None):
        markup = shown.to_html(escape=False, index=not numbered_rows, border=0, justify="left")
    display(
        {"text/html": f'<div class="mathjax_ignore tex2jax_ignore">{markup}</div>'},
        raw=True,
        metadata={marks.ROLE: marks.TABLE},
    )
    say_caption(marks.TABLE, caption, label)
