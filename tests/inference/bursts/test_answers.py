"""Short answers: their length, their order, and the numbers that they quote."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from study_claims import cells, slides

import txkin
from txkin import words
from txkin.words.layout import Brief, Text

QUICK = {"posterior": False}
LONG = "a condition with a long name "


def checked(result, lines, most_words=None):
    """Returns the answer on one line, after checking what every answer must do."""
    text, brief = str(result), result.brief()
    assert len(text.splitlines()) <= lines
    assert len(text.split()) <= (most_words or 10 * lines)
    assert sum(isinstance(part, pd.DataFrame) for part in brief.parts()) <= 1
    assert text.startswith(brief.measured[:40])
    assert not re.search(
        r"\bnan\b|\binf\b|∞|undefined|× 10|chi-squared|\bat at\b|\d[eE][-+]\d", text
    )
    assert " ".join(" ".join(brief.verdict).split()) in " ".join(result.details().split())
    return " ".join(text.split())


def test_lacuv5_quotes_the_best_model_and_its_range():
    fit = txkin.fit(txkin.datasets.cells("lacuv5_counts")["mrna"], **QUICK)
    said = checked(fit, 20, 150)
    assert "bursts of about 19 mRNAs, and cells also differ by about 28%" in fit.brief().verdict[0]
    assert list(fit.brief().table.loc["mRNAs in a burst"]) == ["19", "8.8 to 44"]
    assert "k_off" not in said and "k_off" in fit.details()
    assert fit.advice().step == "sizes"


def test_one_model_is_quoted_only_if_it_is_the_only_one():
    fit = txkin.fit(txkin.datasets.cells("lacuv5_counts")["mrna"], rivals=False, **QUICK)
    assert "If the two-state model is true, a burst makes about 5.3" in checked(fit, 20, 150)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    k_on=st.sampled_from([0.05, 0.5, 3, 50]),
    size=st.sampled_from([0.05, 3, 20]),
    silent=st.sampled_from([0, 0.4]),
    n=st.sampled_from([2, 30, 500]),
    extras=st.booleans(),
)
def test_any_gene_gets_twenty_lines_and_150_words(k_on, size, silent, n, extras):
    rng = np.random.default_rng(0)
    counts = cells(rng, n, k_on, 20, 20 * size, silent).astype(float)
    counts[0] = 8 * counts.max() * extras
    how = (
        {"replicate": np.arange(n) % 2 * (n > 2), "half_life": "2h", "capture": 0.5}
        if extras
        else {}
    )
    checked(txkin.fit(counts, **how, **QUICK), 20, 150)


def test_no_burst_size_is_quoted_where_bursts_are_not_shown():
    rng = np.random.default_rng(0)
    counts = rng.poisson(50 * rng.lognormal(0, 0.3, 400))
    brief = txkin.fit(counts, **QUICK).brief()
    assert "does not prove bursts" in brief.verdict[0]
    assert list(brief.table["estimate"]) == [
        words.number(x, 2) for x in (counts.mean(), counts.var(ddof=1) / counts.mean())
    ]


@pytest.mark.parametrize("groups", [2, 5, 40])
def test_a_comparison_leads_with_the_mean_and_fits_thirty_lines(groups):
    rng, folds = np.random.default_rng(0), np.geomspace(1, 3, groups)
    counts = np.concatenate([cells(rng, 300, 2 * fold) for fold in folds])
    labels = np.repeat([f"{LONG}{i}" for i in range(groups)], 300)
    result = txkin.fit_groups(counts, labels, rivals=groups < 40)
    checked(result, 30, 400)
    first, most = (
        result.brief().verdict[0],
        result.changes.query("parameter == 'mean'")["fold"].max(),
    )
    assert "higher" in first and f"{words.number(most, 2)} times" in first
    assert "with no replicates" in first.partition(". ")[0]
    assert len(result.brief().table) >= max(4, groups)


def test_a_change_in_frequency_names_its_assumption_in_the_same_sentence():
    rng = np.random.default_rng(0)
    counts, labels = np.r_[cells(rng, 1500, 1), cells(rng, 1500, 3)], np.repeat(["a", "b"], 1500)
    (said,) = [
        x
        for x in txkin.fit_groups(counts, labels).brief().verdict
        if "frequent" in x or "switches on" in x
    ]
    assert said.endswith("if expression has settled and the mRNA's half-life is unchanged.")


def test_a_gene_with_one_dish_a_side_is_not_counted_among_the_findings():
    rng, tables = np.random.default_rng(0), []
    for gene, dishes in {"three": 3, "one": 1}.items():
        counts = np.r_[slides(rng, dishes, 100, 0.05), slides(rng, dishes, 100, 0.05, r=450)]
        dish = np.arange(2 * dishes).repeat(100)
        own = {"gene": gene, "count": counts, "replicate": dish}
        tables.append(pd.DataFrame(own | {"group": np.where(dish < dishes, "a", "b")}))
    panel = txkin.fit_panel(pd.concat(tables), rivals=False, jobs=1)
    assert "Of the 1 gene that could be compared with replicates" in checked(panel, 30)
    assert [cell[-1] for cell in panel.brief().table["mean"]] == ["*", "†"]


@pytest.mark.parametrize("compared", [False, True])
def test_a_matrix_fits_thirty_lines(compared):
    rng = np.random.default_rng(0)
    level = np.where(np.arange(400) < 200, 1, 3 if compared else 1)
    matrix = [cells(rng, 400, 1, 20, r * level) for r in (0, 2, 20, 200)]
    groups = np.repeat(["a", "b"], 200) if compared else None
    table = txkin.fit_genes(np.array(matrix), groups=groups, size=None, jobs=1)
    said = checked(txkin.overview(table), 30)
    if compared:
        assert f"higher in b than in a for {(table['mean_q'] < 0.05).sum()}" in said
    else:
        assert f"Bursting is shown in {table['bursting_shown'].sum()} of the 4 genes" in said


def test_a_long_table_is_cut_and_says_by_how_much():
    table = pd.DataFrame({"fold": ["2"] * 100})
    text = Text(Brief(["Found."], "Folds.", table, ["Open."], "", "Measured.").parts("More."))
    shown = len(re.findall(r"^\d+ +2$", text, re.M))
    assert len(text.splitlines()) == 30 and f"{100 - shown} more rows" in text


@given(st.floats(-14, 14), st.floats(0, 20))
def test_a_quoted_range_holds_the_true_one_and_spans_at_most_a_thousandfold(first, decades):
    low, high = 10**first, 10 ** (first + decades)
    shown = words.numbers.usable(low, high)
    assert shown[0] in (0, low) and shown[1] in (high, np.inf)
    assert shown[0] == 0 or shown[1] == np.inf or shown[1] <= 1000 * shown[0]
    assert shown == (low, high) or not (decades < 2.99 and -8 < first < 5)
