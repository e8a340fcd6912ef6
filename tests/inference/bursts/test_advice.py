"""What would help, tested by doing it. `benchmarks/study_advice.py` does so for many more genes."""

import numpy as np
import pytest
from scipy import stats
from study_advice import span
from study_claims import cells, slides

import txkin
from txkin.inference.bursts.analysis import forecast


def fit(counts, **how):
    return txkin.fit(counts, posterior=False, **how)


def test_the_expected_histogram_is_a_negative_binomial():
    expected = forecast.bursty(12, 7)
    np.testing.assert_allclose(expected, stats.nbinom.pmf(np.arange(len(expected)), 2, 1 / 7))
    assert expected.sum() == pytest.approx(1, abs=1e-6)


def test_the_cells_that_are_advised_show_bursts():
    rng = np.random.default_rng(0)
    advised = [fit(cells(rng, 50, 2, 50, 300)).advice() for _ in range(8)]
    amounts = [x.amount for x in advised if x and (x.step, x.question) == ("cells", "bursting")]
    shown = [fit(cells(rng, n, 2, 50, 300)).bursting_shown for n in amounts]
    assert len(shown) >= 4 and np.mean(shown) >= 0.75


def test_the_cells_that_are_advised_narrow_the_range():
    rng = np.random.default_rng(0)
    advised = [fit(cells(rng, 200, 1.5, 6, 45)).advice() for _ in range(8)]
    amounts = [x.amount for x in advised if x and (x.step, x.question) == ("cells", "range")]
    spans = [span(fit(cells(rng, n, 1.5, 6, 45))) for n in amounts]
    assert len(spans) >= 3 and np.median(spans) < 10


def test_sizes_are_advised_where_they_could_explain_the_spread():
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.25, 500)
    counts = rng.poisson(80 * size)
    assert fit(counts).advice().step == "sizes"
    assert fit(counts, size=size).findings().without_bursts == "Poisson"


def test_the_replicates_that_are_advised_give_a_t_test_its_power():
    rng, dish = np.random.default_rng(0), np.arange(6).repeat(200)
    counts = np.concatenate([cells(rng, 200, 5, 50, 500 * x) for x in (0.8, 1, 1.25) * 2])
    advice = txkin.fit_groups(counts, dish // 3, replicate=dish, rivals=False).advice()
    assert (advice.step, advice.gain) == ("replicates", 1.3)
    scatter = np.log(counts.reshape(2, 3, -1).mean(axis=-1)).var(axis=1, ddof=1).mean() ** 0.5
    logs = rng.normal(0, scatter, (2, 4000, advice.amount))
    power = (stats.ttest_ind(logs[0], logs[1] + np.log(1.3), axis=1).pvalue < 0.05).mean()
    assert 0.8 < power < 0.99


def test_replicates_come_first_and_a_half_life_last():
    rng, dish = np.random.default_rng(0), np.arange(6).repeat(600)
    counts = np.r_[slides(rng, 3, 600, 0.03, k_on=1), slides(rng, 3, 600, 0.03, k_on=3)]
    assert txkin.fit_groups(counts, dish // 3, rivals=False).advice().question == "conditions"
    how = {"replicate": dish, "rivals": False}
    assert txkin.fit_groups(counts, dish // 3, **how).advice().step == "half-life"
    assert txkin.fit_groups(counts, dish // 3, half_life={0: 60, 1: 61}, **how).advice() is None


def test_sizes_are_advised_where_cells_that_burst_also_differ():
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.4, 4000)
    counts = cells(rng, 4000, 1.5, 4, 40 * size)
    blind = fit(counts)
    assert (blind.advice().step, blind.advice().question) == ("sizes", "differences")
    assert span(fit(counts, size=size)) < span(blind)
