import html
import re

import pandas as pd

from txkin import page
from txkin.book.standalone import to_html
from txkin.words.layout import Brief, Shown


class Found(Shown):
    def __init__(self, brief):
        self.brief = lambda: brief


def as_read(output):
    markup = output.get("text/html") or to_html(output["text/markdown"])
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def test_the_answer_is_in_the_terminals_order_and_labels_stay_text(outputs):
    table = pd.DataFrame({"fold": ["2.3 *"]}, index=["<i>drug</i>"])
    verdict, limits = ["Up in *drug*.", "Noisier in <b>$5$</b>."], ["No replicates."]
    brief = Brief(verdict, "* marks a change.", table, limits, "Methods.", "90 cells.", "Repeat.")
    page.answer(Found(brief))
    assert [as_read(output) for output in outputs] == [
        "90 cells. Up in *drug*. Noisier in <b>$5$</b>.",
        "fold <i>drug</i> 2.3 *",
        "* marks a change.",
        "No replicates. Repeat.",
    ]


def test_an_answer_with_no_table_or_limits_shows_neither(outputs):
    page.answer(Found(Brief(["No mRNA was seen."], "", pd.DataFrame(), [], "Methods.")))
    assert [as_read(output) for output in outputs] == ["No mRNA was seen."]
