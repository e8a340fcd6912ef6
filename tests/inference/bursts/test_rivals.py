"""The default answer, on counts that the two-state model did not make."""

import numpy as np
import pytest
from scipy import stats

import txkin
from txkin import rules, telegraph
from txkin.inference.bursts.data import thinning
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.data.sample import Sample

BASE = {"k_on": 1.5, "k_off": 6, "r": 90}
DROP = stats.chi2.ppf(0.95, 1) / 2


def span(fit, name, ends=("any_low", "any_high")):
    return fit.summary().loc[name, list(ends)].tolist()


def test_reference_ranges():
    lac = txkin.fit(txkin.datasets.cells("lacuv5_counts")["mrna"], posterior=False)
    assert span(lac, "burst_size") == pytest.approx([9, 44], abs=0.5)
    assert (lac.better_model, lac.bursting_shown) == ("extrinsic", True)
    assert list(lac.to_dict()["models"])[3:] == list(rules.RIVALS)
    text = " ".join(lac.details().split())
    assert (
        text.index("8.82 to 44.3") < text.index("rest on the two-state model") < text.index("4.11")
    )
    stem = txkin.datasets.cells("stem_cell_counts")
    nanog = txkin.fit(stem["mrna"][stem["gene"] == "Nanog"], posterior=False)
    assert span(nanog, "burst_size") == pytest.approx([145, 465], rel=0.01)


@pytest.mark.parametrize("name", ["burst_size", "burst_frequency", "on_fraction"])
def test_the_range_is_one_profile_over_the_union(name):
    counts = txkin.model("leaky").rvs(300, 0, k_on=0.5, k_off=1, r=30, leak=0.1)
    fit = txkin.fit(counts, posterior=False)
    each = [txkin.fit(counts, model=one, rivals=False, posterior=False) for one in rules.RIVALS]
    heights = np.max([one.profile(name, span(fit, name))["log_likelihood"] for one in each], axis=0)
    assert heights == pytest.approx(max(one.max_log_likelihood for one in each) - DROP, abs=0.02)


@pytest.mark.parametrize(("name", "extra"), [("leaky", {"leak": 2}), ("silent", {"silent": 0.1})])
def test_the_range_holds_the_truth_where_the_two_state_interval_does_not(name, extra):
    held = []
    for counts in txkin.model(name).rvs((12, 1000), 0, **BASE, **extra):
        fit = txkin.fit(counts, posterior=False)
        both = (
            span(fit, "burst_frequency"),
            span(fit, "burst_frequency", ("profile_low", "profile_high")),
        )
        held.append([low < 1.2 < high for low, high in both])
    across, two_state = np.sum(held, axis=0)
    assert across >= 9 and two_state <= 4
    many = txkin.model(name).rvs(20_000, 0, **BASE, **extra)
    assert txkin.fit(many, posterior=False).better_model == name


def test_cells_that_differ_but_never_burst_are_not_said_to_burst():
    rng = np.random.default_rng(0)
    fits = [
        txkin.fit(rng.poisson(20 * rng.lognormal(0, 0.4, 500)), posterior=False) for _ in range(6)
    ]
    # The two-state model alone is sure of bursts in every one.
    assert all(fit.identified["burst_size"] for fit in fits)
    unproved = [fit for fit in fits if not fit.bursting_shown]
    assert len(unproved) >= 4
    assert "do not prove that the gene bursts" in unproved[0].sentences()["bursting"]
    assert span(unproved[0], "burst_size") == [0, np.inf]


def test_without_rivals_there_is_no_range_and_no_claim():
    shown = txkin.fit(telegraph.rvs(1, 3, 30, 200, 0), rivals=False, posterior=False).to_dict()
    assert list(shown["models"]) == ["two-state", "negative binomial", "Poisson"]
    assert shown["parameters"]["burst_size"]["any_low"] is shown["bursting_shown"] is None


def test_the_chosen_model_joins_the_range():
    fit = txkin.fit(
        txkin.datasets.cells("lacuv5_counts")["mrna"], model="deep-off", posterior=False
    )
    assert span(fit, "burst_size")[0] < fit.mle["burst_size"] < 4


def test_the_test_at_an_edge_has_its_level():
    gains = np.maximum(np.random.default_rng(0).normal(size=(100_000, 3)), 0) ** 2 / 2
    for groups in (1, 3):
        p = rules.chance_of_gain(gains[:, :groups].sum(axis=1), groups=groups)
        assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.003)


def test_thinning_a_distribution_lowers_its_rate_of_transcription():
    m = np.arange(1500)
    left = thinning.spread(m, telegraph.pmf(m, 1, 2, 1000), np.full(1500, 0.1))
    assert left == pytest.approx(telegraph.pmf(np.arange(len(left)), 1, 2, 100), abs=1e-10)


@pytest.mark.parametrize("highest", [150, 900])
def test_cells_of_any_size_and_slide_are_thinned_to_the_level_that_their_block_states(highest):
    rng = np.random.default_rng(0)
    size, slide = rng.lognormal(0, 0.5, 3000), rng.integers(0, 3, 3000)
    counts = rng.poisson(400 * size**0.5 * 1.3 ** (slide - 1))
    data = Sample(experiment(counts, size=size, replicate=slide, reference_size=1)).data
    blocks = thinning.thinned_blocks(data, highest)
    assert sum(block.weight.sum() for block in blocks) == pytest.approx(3000)
    for block in (block for block in blocks if block.weight.sum() > 100):
        mean = block.m @ block.weight / block.weight.sum()
        assert mean == pytest.approx(400 * block.size**0.5 * block.factor, rel=0.02)
        assert (block.m - mean) ** 2 @ block.weight / block.weight.sum() == pytest.approx(
            mean, rel=0.4
        )


def test_high_counts_are_thinned_for_the_ranges_but_keep_their_own_maxima():
    counts = txkin.model("extrinsic").rvs(300, 0, k_on=0.7, k_off=0.4, r=1400, cv=0.3)
    fit = txkin.fit(counts, posterior=False)
    whole = txkin.fit(counts, model="extrinsic", rivals=False, posterior=False)
    assert fit.to_dict()["thinned_to"] < counts.max() and whole.to_dict()["thinned_to"] is None
    ll = fit.models().at["extrinsic", "log_likelihood"]
    assert ll == pytest.approx(whole.max_log_likelihood, abs=0.01)
    exact = span(whole, "burst_size", ("profile_low", "profile_high"))
    assert span(fit, "burst_size") == pytest.approx(exact, rel=0.1)


def test_the_screen_of_many_genes_names_what_whole_fits_name():
    extras = {
        "two-state": {},
        "leaky": {"leak": 1},
        "silent": {"silent": 0.1},
        "extrinsic": {"cv": 0.4},
    }
    rates = {"k_on": 1, "k_off": 1, "r": 15}
    counts = np.vstack([txkin.model(k).rvs((6, 1500), 0, **rates, **v) for k, v in extras.items()])
    table = txkin.fit_genes(counts, size=None)
    named = [txkin.fit(gene, posterior=False).better_model or "" for gene in counts]
    assert 8 < sum(map(bool, named)) < 22
    assert table["rival"].fillna("").tolist() == named


def test_a_few_cells_that_never_burst_are_seldom_said_to():
    rng = np.random.default_rng(0)
    counts = rng.poisson(100 * rng.lognormal(0, 0.35, (100, 10)))
    shown = sum(bool(txkin.fit(row, posterior=False).bursting_shown) for row in counts)
    # A true 5% gives more than 11 of 100 once in 200 runs.
    assert shown <= 11
