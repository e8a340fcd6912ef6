"""Paragraphs and tables, laid out for a terminal or a notebook."""

import html
import textwrap
from typing import NamedTuple

import pandas as pd

Parts = list[str | pd.DataFrame]

# Fits a terminal of 100 columns, with a margin.
_WIDTH = 96


class Brief(NamedTuple):
    """What a short report says, in the sentences that are printed."""

    verdict: list[str]
    caption: str
    table: pd.DataFrame
    #: What the verdict rests on, and what the counts leave open.
    limits: list[str]
    methods: str


class Shown:
    """A result that shows the same `parts` wherever it is printed."""

    def parts(self) -> Parts:
        """Returns its paragraphs and tables."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(
            fill(part) if isinstance(part, str) else part.to_string() for part in self.parts()
        )

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            body = "".join(
                f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(border=0)
                for part in self.parts()
            )
        # MathJax would otherwise typeset a user's text that has dollar signs in it.
        return f'<div class="txkin-result tex2jax_ignore mathjax_ignore">{body}</div>'


def split(said: dict[str, str], *first: str) -> tuple[list[str], list[str]]:
    """Returns the sentences on the topics that come `first`, and the rest."""
    return [said[k] for k in first if k in said], [said[k] for k in said if k not in first]


def fill(paragraph: str) -> str:
    """Returns a paragraph broken into lines for a terminal."""
    # A label, or a name such as two-state, must stay whole for anyone who searches for it.
    return textwrap.fill(paragraph, _WIDTH, break_on_hyphens=False, break_long_words=False)
