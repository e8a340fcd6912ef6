"""Fits to counts, as words and tables for a page."""

import re
from collections.abc import Mapping

import pandas as pd

from txkin import words
from txkin.inference.bursts.response.result import Response
from txkin.inference.bursts.result import Fit
from txkin.page.prose import say
from txkin.page.tables import table
from txkin.page.text import escaped, literal
from txkin.plots.bursts.estimates import LABELS
from txkin.words.fit import most
from txkin.words.layout import Shown

_SYMBOLS = LABELS | {"k_recover": r"$k_\mathrm{recover}$"}


def answer(result: Shown, *, label: str = "") -> None:
    """Show the short answer that the commands print, with its table numbered under ``label``."""
    brief = result.brief()
    _say_as_typed(brief.measured, " ".join(brief.verdict))
    if len(brief.table):
        table(brief.table, caption=literal(brief.caption or "The result in numbers."), label=label)
    _say_as_typed(" ".join(brief.limits), brief.advice)


def _say_as_typed(*paragraphs: str) -> None:
    if any(paragraphs):
        say("\n\n".join(literal(text) for text in paragraphs if text))


def findings(result: Fit | Response, *topics: str) -> str:
    """Returns those of a fit's `sentences` that have these topics, with their symbols typeset."""
    chosen = (text for topic, text in result.sentences().items() if topic in topics)
    return typeset(" ".join(chosen))


def typeset(text: str) -> str:
    """Returns the library's words with their symbols as mathematics, for `say`."""
    # The names of a user's scheme must not be read as Markdown.
    pieces = re.split(r"\b(k_on|k_off|k_recover|r)\b", text.replace("chi-squared ", "χ² = "))
    pieces[::2] = [escaped(piece) for piece in pieces[::2]]
    pieces[1::2] = [_SYMBOLS[piece] for piece in pieces[1::2]]
    return "".join(pieces)


def estimate(result: Fit, name: str, *, across_models: bool = False) -> str:
    """Returns a quantity's estimate and 95% interval as text, or else its range across models."""
    row, top = result.estimates().loc[name], most(result.model.quantities[name])
    if across_models:
        return words.interval(row["any_low"], row["any_high"], top)
    return words.estimate(row["mle"], row["profile_low"], row["profile_high"], top)


def estimates(result: Fit) -> pd.DataFrame:
    """Returns the estimates and their profile intervals as text, for ``table(..., math=True)``."""
    rows = {}
    for name, row in result.estimates().iterrows():
        quantity = result.model.quantities[name]
        rows[quantity.symbol] = {
            "Estimate": words.number(row["mle"]) if row["identified"] else "–",
            "95% interval": words.interval(row["profile_low"], row["profile_high"], most(quantity)),
            "Identified": "yes" if row["identified"] else "no",
        }
    return pd.DataFrame(rows).T


def posteriors(results: Mapping[str, Fit], centre: str = "map") -> pd.DataFrame:
    """Returns a row of text for each fit: each rate's "map" or "median", and its HPD interval."""
    rows = {
        name: {
            LABELS[rate]: "{} [{}, {}]".format(*map(words.number, values))
            for rate, *values in result.summary()[[centre, "low", "high"]][:3].itertuples()
        }
        for name, result in results.items()
    }
    return pd.DataFrame(rows).T
