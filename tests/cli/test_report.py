"""What ``report.html`` says, and in what order."""

import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import txkin
from txkin.cli import drawing
from txkin.cli.main import main
from txkin.cli.report import MOST_ROWS, Report
from txkin.words.layout import Brief
from txkin.words.terms import Glossary


@pytest.fixture
def counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = np.random.default_rng(0).negative_binomial(1, 0.1, 1500)
    np.savetxt("cells.txt", counts, fmt="%d")
    return counts


def read(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser").main


def test_the_finding_comes_first_then_its_figure_and_then_its_table(counts, tmp_path):
    options = ["--no-posterior", "--title", "<b>Myc", "--figure-format", "svg"]
    assert main(["fit", "cells.txt", "--out", "out", *options]) == 0
    report, brief = read(tmp_path / "out"), txkin.fit(counts, posterior=False).brief()
    title, measured, finding, terms, figure, under_it, table, *_ = report.find_all(recursive=False)
    assert [title.text, measured.text] == ["<b>Myc", brief.measured]
    assert finding.text == " ".join(brief.verdict)
    assert [term.text for term in terms("dfn")] == ["Burst"]
    assert "1,500 cells" in figure.text
    assert "mRNA lifetime" not in figure.text and "mRNA lifetime:" in under_it.text
    assert [cell.text for cell in table.tbody("th")] == list(brief.table.index)
    pictures = report.select("figure.txkin")
    assert [x.strong.text for x in pictures] == ["Figure 1.", "Figure 2.", "Figure 3."]
    assert [x.a["href"] for x in pictures] == ["ranges.svg", "fit.svg", "profiles.svg"]
    assert "&lt;b&gt;Myc</text>" in (tmp_path / "out/ranges.svg").read_text(encoding="utf-8")
    assert all(text in report.text for text in (*brief.assumptions, brief.methods))
    assert not report.details.has_attr("open") and "k_on" in report.details.table.text


@pytest.mark.parametrize("command", ["fit cells.txt --no-posterior --out", "genes m.csv --figures"])
def test_an_interrupted_drawing_loses_no_summary(counts, command, tmp_path, monkeypatch, capsys):
    matrix = pd.DataFrame(counts.reshape(3, -1), ["Myc", "Fos", "Jun"]).add_prefix("cell")
    matrix.to_csv("m.csv", index_label="gene")
    line = [*command.split(), "out", "--no-rivals", *["--out", "out/t.csv"] * ("genes" in command)]
    seen = []

    def interrupt(*_):
        seen.append(capsys.readouterr().out)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(drawing, "save", interrupt)
        assert main(line) == 130
    assert "two-state" in seen[0] and "not their figures" in capsys.readouterr().err
    assert "DETAILS" in (tmp_path / "out/summary.txt").read_text(encoding="utf-8")
    assert json.loads(next(tmp_path.rglob("*.json")).read_text(encoding="utf-8"))
    assert "has no figures" in read(tmp_path / "out").text

    assert main(line) == 0
    links = read(tmp_path / "out").select("figure a")
    assert links and all((tmp_path / "out" / link["href"]).exists() for link in links)
    assert "has no figures" not in read(tmp_path / "out").text


def test_a_table_of_genes_is_not_replaced_by_the_report(counts, capsys):
    assert main(["genes", "cells.txt", "--out", "f/summary.txt", "--figures", "f"]) == 2
    assert "replaced by the report" in capsys.readouterr().err


def test_each_term_is_explained_once_under_the_block_that_first_uses_it():
    table = pd.DataFrame({"95% range": ["1 to 2"]}, ["r_fold"])
    brief = Brief(["Bursts are larger."], "", table, ["The leaky model bursts."], "A posterior.")
    page = BeautifulSoup(Report("t", brief, ["leaky k_off"], "").html([]), "html.parser")
    explained = [
        ([term.text for term in terms("dfn")], terms.find_previous_sibling().text.split()[0])
        for terms in page.select(".terms")
    ]
    assert explained == [
        (["Burst"], "Bursts"),
        (["95% range", "Fold change", "r"], "Table"),
        (["Leaky model"], "The"),
        (["Posterior"], "A"),
        (["k_off"], "leaky"),
    ]


def test_a_term_is_not_found_inside_another_word():
    assert Glossary().new_in("Their mosaic folder has R in cells.r and stepped") == []


@pytest.mark.parametrize("rows", [MOST_ROWS, MOST_ROWS + 1])
def test_only_a_very_long_table_is_cut(rows):
    brief = Brief(["Found."], "Genes.", pd.DataFrame({"mean": ["1"] * rows}), [], "")
    page = Report("t", brief, [], "").html([])
    assert page.count("<td>1</td>") == MOST_ROWS
    assert (f"of {rows} rows in summary.csv" in page) == (rows > MOST_ROWS)
