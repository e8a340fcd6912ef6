"""Every command's ``report.html``: the short answer with its figures, as one page."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from txkin.words.layout import Brief, Parts
from txkin.words.short.quoting import RANGE
from txkin.words.terms import Glossary

#: A longer table is cut here, since it would push all that follows it pages away.
MOST_ROWS = 60
_UNDRAWN = "This report has no figures, because the command stopped before it had drawn them."


class Drawn(NamedTuple):
    """A figure that has been saved."""

    png: bytes
    caption: str
    #: The file beside the report that suits a paper best.
    file: str
    #: Whether it belongs with the details.
    folded: bool
    #: Its labels and keys, whose terms need explaining too.
    labels: str


@dataclass(frozen=True)
class Report:
    """What a report says. All of it is escaped, since any of it may hold a user's labels."""

    title: str
    brief: Brief
    details: Parts
    #: What was read.
    account: str

    def html(self, figures: Sequence[Drawn] | None) -> str:
        """Returns the page. Its `figures` are None until they have been drawn."""
        brief, page = self.brief, _Page()
        shown = [figure for figure in figures or () if not figure.folded]
        page.add(f"<h1>{escape(self.title)}</h1>")
        page.text([brief.measured], explain=False)
        page.add(f'<p class="finding">{escape(" ".join(brief.verdict))}</p>')
        page.explain(brief.measured, *brief.verdict)
        page.text([_UNDRAWN] * (figures is None))
        page.figures(shown[:1])
        if not brief.table.empty:
            usual = "The numbers to quote." if RANGE in brief.table else "The result in numbers."
            page.table(brief.table, brief.caption or usual)
        page.text(brief.limits, "Limits of this result")
        heading, _, advice = brief.advice.partition(": ")
        page.text([advice[:1].upper() + advice[1:] if advice[:4] != "mRNA" else advice], heading)
        page.figures(shown[1:], "Further figures")
        page.text(brief.assumptions, "What the numbers rest on")
        page.text([brief.methods], "Methods")
        page.text(self.account.splitlines(), "Input", explain=False)
        page.add("<details><summary>Details</summary>")
        for part in self.details:
            page.text([part]) if isinstance(part, str) else page.table(part)
        page.figures([figure for figure in figures or () if figure.folded])
        page.add("</details>")
        return _document(self.title, "\n".join(page.body))


class _Page:
    """Numbers the figures, and explains each term under the block that first uses it."""

    def __init__(self) -> None:
        self.body: list[str] = []
        self._glossary, self._figures = Glossary(), 0

    def add(self, markup: str) -> None:
        self.body.append(markup)

    def explain(self, *texts: str) -> None:
        if terms := self._glossary.new_in(" ".join(texts)):
            items = (f"<li><dfn>{t.name}</dfn>: {escape(t.meaning)}</li>" for t in terms)
            self.add(f'<ul class="terms">{"".join(items)}</ul>')

    def text(self, paragraphs: Sequence[str], heading: str = "", explain: bool = True) -> None:
        if paragraphs := [text for text in paragraphs if text]:
            self.body += [f"<h2>{escape(heading)}</h2>"] * bool(heading)
            self.body += [f"<p>{escape(text)}</p>" for text in paragraphs]
            self.explain(*paragraphs * explain)

    def figures(self, figures: Sequence[Drawn], heading: str = "") -> None:
        self.body += [f"<h2>{heading}</h2>"] * bool(heading and figures)
        for png, caption, file, _, labels in figures:
            self._figures += 1
            source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            self.add(
                f'<figure class="txkin" id="figure-{self._figures}">'
                f'<img class="still" src="{source}" alt="{escape(caption.partition(". ")[0])}">'
                f"<figcaption><strong>Figure {self._figures}.</strong> {escape(caption)} "
                f'<a href="{file}">{file}</a></figcaption></figure>'
            )
            self.explain(caption, labels)

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        """A table of the details has no caption, and is never cut."""
        if caption and len(table) > MOST_ROWS:
            caption += f" These are the first {MOST_ROWS} of {len(table):,} rows in summary.csv."
            table = table.head(MOST_ROWS)
        with pd.option_context("display.max_colwidth", None):
            markup = table.map(_unbroken).to_html(border=0).replace("<th></th>", "<td></td>")
        heading = f"<figcaption><strong>Table 1.</strong> {escape(caption)}</figcaption>"
        self.add(f'<figure>{heading * bool(caption)}<div class="scroll">{markup}</div></figure>')
        self.explain(caption, *map(str, (*table.columns, *table.index)))


def _unbroken(cell: object) -> str:
    """A cell with a number in it can wrap only before its range, and before that range's end."""
    text = str(cell).strip()
    if not re.match(r"[−\d]", text):
        return text
    return re.sub(r"(?<!to) (?![(\[])", "\N{NO-BREAK SPACE}", text)


def _document(title: str, body: str) -> str:
    shared, own, script = (
        (files("txkin.book") / "static" / name).read_text(encoding="utf-8")
        for name in ("page.css", "answer.css", "wide.js")
    )
    lines = [
        '<!doctype html>\n<html lang="en-GB">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',
        f"<title>{escape(title)}</title>\n<style>{shared}{own}</style>\n</head>",
        f"<body>\n<main>\n{body}\n</main>",
        f'<script>{script}document.dispatchEvent(new Event("typeset"));</script>',
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)
