"""When a change, or bursting, is claimed: the same in one gene as in a matrix."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats
from study_claims import cells, slides

import txkin
from txkin import rules
from txkin.inference.bursts.analysis import growth
from txkin.inference.bursts.data.dataset import dataset
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.data.sample import Sample

GROUPS = np.repeat(["a", "b"], 1500)


def compare(first, second, **options):
    rng = np.random.default_rng(0)
    counts = np.append(cells(rng, 1500, **first), cells(rng, 1500, **second))
    return txkin.fit_groups(counts, GROUPS, **options)


def shown(groups):
    return set(groups.changes["parameter"][groups.changes["shown"]])


@pytest.mark.parametrize("silent", [0.3, 0.8])
def test_a_partial_knockout_changes_the_mean_and_the_noise_but_no_bursts(silent):
    assert "burst_size" in shown(compare({}, {"silent": silent}, rivals=False))
    groups = compare({}, {"silent": silent})
    assert shown(groups) == {"mean", "fano"}
    assert "the gene is silent in" in groups.verdict()
    assert groups.findings().found["b"].silent == pytest.approx(silent, abs=0.04)
    bursts = groups.changes[1:-1]
    assert (bursts["low"] <= 1).all() and (bursts["high"] >= 1).all()


def test_real_changes_survive_the_rivals():
    assert shown(compare({}, {"k_on": 4})) >= {"mean", "k_on"}
    larger = compare({"r": 100}, {"r": 300})
    assert "burst_size" in shown(larger) and "k_on" not in shown(larger)
    assert "a longer run of small ones" in larger.verdict()


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([{}, {"k_on": 5}, {"silent": 0.4}]), st.booleans())
def test_one_gene_gets_the_same_tests_alone_and_in_a_matrix(seed, change, replicated):
    rng = np.random.default_rng(seed)
    size, groups = rng.lognormal(0, 0.3, 1800), np.arange(1800) // 900
    size /= size.mean()
    counts = np.append(
        cells(rng, 900, r=150 * size[:900]), cells(rng, 900, r=150 * size[900:], **change)
    )
    both = {"size": size, "replicate": np.arange(1800) % 3 if replicated else None}
    alone = txkin.fit_groups(counts, groups, relative_size=True, **both).changes
    gene = txkin.fit_genes(counts[None], groups=groups, **both).iloc[0]
    scores = [
        special.ndtri(p / 2)
        for p in (alone["p_value"], gene[alone["parameter"] + "_p"].astype(float))
    ]
    np.testing.assert_allclose(*scores, rtol=0.01, atol=0.02)


@pytest.mark.parametrize("kind", ["doublets", "dividing"])
def test_growth_and_doublets_are_not_bursts(kind):
    rng = np.random.default_rng(0)
    level = 1 + (rng.random(3000) < 0.03) if kind == "doublets" else 2 / (2 - rng.random(3000))
    counts = rng.poisson(80 * level)
    fit = txkin.fit(counts, posterior=False)
    assert not fit.bursting_shown and "grow or were counted twice" in fit.sentences()["bursting"]
    assert fit.estimates().loc["burst_size", ["any_low", "any_high"]].tolist() == [0, np.inf]
    matrix = np.array([counts, cells(rng, 3000, 4, 20, 100)])
    assert txkin.fit_genes(matrix, size=None)["bursting_shown"].tolist() == [False, True]


@pytest.mark.parametrize("spread", [0, 0.3])
def test_the_best_mixture_is_that_of_a_plain_optimiser_on_each_cell(spread):
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, spread, 400)
    counts = cells(rng, 400, 3, 20, 60 * size)

    def loss(x):
        means = np.exp(x[0]) * rules.GROWTH ** np.linspace(0, 1, 9) * size[:, None]
        return -np.log(stats.poisson.pmf(counts[:, None], means) @ special.softmax(x[1:])).sum()

    best = -optimize.minimize(loss, np.append(np.log(counts.mean() / 2), np.zeros(9))).fun
    own = dataset(Sample(experiment(counts, size=size, relative_size=True)).data, 10)
    assert growth.explains(own, best - 1) and not growth.explains(own, best + 0.2)


def test_nothing_is_claimed_about_bursts_that_no_model_comes_close_to():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.choice([3, 25, 70], 3000) * np.where(GROUPS == "a", 1, 2))
    groups = txkin.fit_groups(counts, GROUPS)
    assert shown(groups) == {"mean", "fano"} and "no model comes close" in groups.verdict()
    saved = txkin.fit(counts[:1500], posterior=False).to_dict()
    assert (saved["fits"], saved["bursting_shown"]) == (False, False)
    assert saved["parameters"]["burst_size"]["any_high"] is None
    matrix = np.array([counts[:1500], cells(rng, 1500, silent=0.3)])
    assert txkin.fit_genes(matrix, size=None)["bursting_shown"].tolist() == [False, True]


def test_real_counts_that_miss_by_a_percent_or_two_keep_their_bursts():
    yeast = txkin.datasets.cells("yeast_gal10_counts")
    fit = txkin.fit(yeast["mrna"], frequency=np.full(len(yeast), 20), posterior=False)
    assert fit.goodness_of_fit["p_value"] < rules.MISFIT_P and fit.fits


def test_the_noise_is_compared_with_the_error_of_a_bootstrap():
    rng = np.random.default_rng(0)
    counts = np.array([cells(rng, 1500, cv=0.5), rng.poisson(18, 1500)])
    fano = txkin.fit_groups(counts.ravel(), GROUPS, rivals=False).changes.iloc[-1]
    drawn = np.array([rng.choice(own, (1000, 1500)) for own in counts])
    logs = np.diff(np.log(drawn.var(axis=2) / drawn.mean(axis=2)), axis=0)
    plain = counts.var(axis=1, ddof=1) / counts.mean(axis=1)
    assert fano["shown"] and fano["fold"] == pytest.approx(plain[1] / plain[0])
    assert np.log(fano["high"] / fano["low"]) == pytest.approx(3.92 * logs.std(), rel=0.15)


@pytest.fixture(scope="module")
def doses():
    """Days that scatter, of which one dose has only its own and another has only one."""
    rng = np.random.default_rng(0)
    days = {"0": "ABC", "1": "ABC", "10": "AB", "100": "C", "1000": "D"}
    effects = dict(zip("ABCD", rng.lognormal(0, 0.3, 4), strict=True))
    rows = [
        pd.DataFrame({"dose": dose, "day": day, "mrna": cells(rng, 800, r=r)})
        for i, dose in enumerate(days)
        for day in days[dose]
        for r in [100 * 1.5**i * effects[day] * rng.lognormal(0, 0.15)]
    ]
    table = pd.concat(rows, ignore_index=True)
    options = {"replicate": table["day"], "paired": True, "rivals": False}
    return table, txkin.fit_groups(table["mrna"], table["dose"], **options)


def test_means_are_judged_as_a_regression_on_dose_and_day_judges_them(doses):
    table, groups = doses
    means = np.log(table[table["dose"] != "1000"].groupby(["dose", "day"])["mrna"].mean())
    x = pd.get_dummies(means.index.to_frame(), drop_first=True).assign(one=1).to_numpy(float)
    slopes, (squares,), *_ = np.linalg.lstsq(x, means)
    errors = np.sqrt(squares / 3 * np.diag(np.linalg.inv(x.T @ x)))
    found = groups.changes.query("parameter == 'mean'")
    np.testing.assert_allclose(np.log(found["fold"][:3]), slopes[:3], atol=0.002)
    np.testing.assert_allclose(
        found["p_value"][:3], 2 * stats.t.sf(abs(slopes / errors), 3)[:3], rtol=0.03
    )
    # The dose that shares no day is compared unpaired, and never as cells.
    assert found["replicate_df"].tolist() == [3, 3, 3, 5]


def test_a_group_with_one_replicate_takes_its_scatter_from_the_rest(doses):
    table, groups = doses
    alone = txkin.fit(table["mrna"][table["dose"] == "1000"], rivals=False, posterior=False)
    spans = [
        fit.estimates().eval("profile_high / profile_low")["burst_size"]
        for fit in (alone, groups.fits["1000"])
    ]
    assert spans[1] > 1.5 * spans[0]


def test_two_replicates_give_a_usable_interval_and_a_posterior_to_match():
    counts, slide = slides(np.random.default_rng(0), 2, 4000, 0.15), np.arange(8000) // 4000
    row = txkin.fit(counts, replicate=slide, rivals=False).summary().loc["burst_size"]
    span = np.log(row["profile_high"] / row["profile_low"])
    assert row["profile_low"] < 10 < row["profile_high"] and np.log(2) < span < np.log(6)
    assert np.log(row["high"] / row["low"]) == pytest.approx(span, rel=0.15)


def test_genes_lend_one_another_their_scatter():
    rng = np.random.default_rng(0)
    level = rng.lognormal(0, 0.1, (120, 4)) * np.where(
        np.arange(120)[:, None] < 40, [1, 1, 1.5, 1.5], 1
    )
    counts, slide = rng.poisson(5 * level.repeat(200, axis=1)), np.arange(800) // 200
    table = txkin.fit_genes(counts, groups=slide // 2, replicate=slide, size=None, rivals=False)
    logs = np.log(counts.reshape(120, 4, 200).mean(axis=2))
    alone = stats.ttest_ind(logs[:, :2], logs[:, 2:], axis=1).pvalue < 0.05
    found = table["mean_p"] < 0.05
    assert found[:40].sum() > 1.3 * alone[:40].sum() and found[40:].sum() <= 8
