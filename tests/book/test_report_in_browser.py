"""The tables of a command's report: on a wide screen, on a phone and on paper."""

import io
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

from txkin.book.standalone import STATIC
from txkin.cli.report import Report
from txkin.words.layout import Brief

pytestmark = pytest.mark.built
FAULTS = Path(__file__).with_name("faults.js").read_text(encoding="utf-8")
SCROLL = "document.querySelectorAll('.scroll').forEach((box) => (box.scrollLeft = 1e4))"
EDGES = """[...document.querySelector('tbody tr').cells]
    .map((cell) => cell.getBoundingClientRect()).map((box) => [box.left, box.right])"""


def report(columns):
    cells = {f"quantity_{i}": ["0.44 (0.29 to 0.69) *"] * 3 for i in range(columns)}
    table = pd.DataFrame(cells, ["IER2", "ACTN4", "DNMT1"])
    return Report("Title", Brief(["Found."], "Folds.", table, [], ""), [], "").html([])


@pytest.fixture
def visit(browser):
    def opened(markup, width):
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_content(markup)
        page.wait_for_selector("html.fitted")
        return page

    return opened


@pytest.mark.parametrize(("width", "columns"), [(1920, 9), (1280, 9), (360, 2)])
def test_a_table_is_seen_whole(visit, width, columns):
    page = visit(report(columns), width)
    edges = page.evaluate(EDGES)
    assert 0 <= edges[0][0] < edges[-1][1] <= width
    assert page.locator(".wide").count() == 0
    assert page.evaluate(FAULTS) == []


def printed_at(page, word):
    """How far from the left a word is printed. Only a real PDF keeps a box's scroll."""
    places = {}

    def note(text, matrix, own, *_):
        places[word in text] = matrix[4] + matrix[0] * own[4]

    PdfReader(io.BytesIO(page.pdf())).pages[0].extract_text(visitor_text=note)
    return places[True]


def test_a_table_that_was_scrolled_prints_no_label_over_its_numbers(visit):
    page = visit(report(6), 360)
    assert page.evaluate(FAULTS) == []
    page.evaluate(SCROLL)
    (_, label), (number, _), *_ = page.evaluate(EDGES)
    assert number < label - 10
    assert printed_at(page, "IER2") == pytest.approx(printed_at(visit(report(6), 360), "IER2"))


def test_all_the_labels_that_tell_rows_apart_stay_in_view(visit):
    labels = {"Truth": list("aabb"), "Fitted": list("abab")}
    table = pd.DataFrame(labels | {f"quantity_{i}": range(4) for i in range(8)})
    style, script = ((STATIC / x).read_text(encoding="utf-8") for x in ("page.css", "wide.js"))
    page = visit(
        f"<style>{style}</style>{table.to_html(index=False)}"
        f"<script>{script}document.dispatchEvent(new Event('typeset'))</script>",
        360,
    )
    page.evaluate(SCROLL)
    assert [left >= 0 for left, _ in page.evaluate(EDGES)[:3]] == [True, True, False]
