"""Replicates, changes in the mean, sizes, copies and capture."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import txkin
from txkin import InputError, telegraph

QUICK = {"rivals": False, "posterior": False}


def slides(rng, scatter, replicates=3, cells=300, fold=1, shared=0):
    """Counts, groups and replicates of two conditions, in which k_on and r scatter."""
    k_on, r = rng.lognormal(0, scatter, (2, 2, replicates, 1)) * rng.lognormal(
        0, shared, (2, 1, replicates, 1)
    )
    counts = telegraph.rvs(2 * k_on * [[[1]], [[fold]]], 20, 100 * r, (2, replicates, cells), rng)
    group, replicate, _ = np.indices(counts.shape)
    return counts.ravel(), group.ravel(), replicate.ravel()


def change(groups, name):
    return groups.changes.set_index("parameter").loc[name]


def test_scatter_between_replicates_is_not_taken_for_a_change():
    rng, found = np.random.default_rng(0), []
    for _ in range(30):
        counts, group, replicate = slides(rng, 0.25)
        both = (txkin.fit_groups(counts, group, replicate=r, **QUICK) for r in (None, replicate))
        found.append(
            [[change(one, name)["p_adjusted"] < 0.05 for name in ("mean", "k_on")] for one in both]
        )
    ignored, allowed = np.sum(found, axis=0)
    assert ignored.min() > 6 >= allowed.max()


def test_large_replicates_give_the_t_test_of_their_own_fits():
    counts, group, replicate = slides(np.random.default_rng(0), 0.2, 4, 20_000, fold=1.5)
    groups = txkin.fit_groups(counts, group, replicate=replicate, **QUICK)
    parts = counts.reshape(8, -1)
    own = {
        "mean": parts.mean(axis=1),
        "k_on": txkin.fit_genes(parts, size=None, rivals=False)["k_on"],
    }
    for name, values in own.items():
        exact = stats.ttest_ind(np.log(values[4:]), np.log(values[:4])).confidence_interval()
        assert np.log(change(groups, name)[["low", "high"]].tolist()) == pytest.approx(
            exact, abs=0.04
        )
    one = groups.fits["0"]
    # Both groups measure the scatter, on six degrees of freedom.
    logs = np.log(own["k_on"].to_numpy()).reshape(2, 4)
    exact = stats.t.interval(0.95, 6, logs[0].mean(), np.sqrt(logs.var(axis=1, ddof=1).mean() / 4))
    ends = one.summary().loc["k_on", ["profile_low", "profile_high"]].tolist()
    assert np.log(ends) == pytest.approx(exact, abs=0.04)
    assert one.n_replicates == 4


def test_replicates_that_differ_in_their_noise_do_not_bias_k_off():
    k_on = 2 * np.exp([-0.5, -0.3, 0, 0, 0.3, 0.5])[:, None]
    counts = telegraph.rvs(k_on, 20, 100, (6, 20_000), 0).ravel()
    fit = txkin.fit(counts, replicate=np.repeat(range(6), 20_000), **QUICK)
    assert fit.mle["k_off"] == pytest.approx(20, rel=0.25)


def test_pairing_finds_a_change_that_the_days_hide():
    counts, group, replicate = slides(np.random.default_rng(0), 0.02, 5, 1000, fold=1.3, shared=0.5)
    apart, paired = (
        txkin.fit_groups(counts, group, replicate=replicate, paired=p, **QUICK)
        for p in (False, True)
    )
    assert change(paired, "mean")["p_adjusted"] < 0.01 < 0.05 < change(apart, "mean")["p_adjusted"]
    assert [change(one, "mean")["replicate_df"] for one in (apart, paired)] == [8, 4]
    with pytest.raises(InputError, match="none can be paired"):
        txkin.fit_groups(counts, group, replicate=replicate + 10 * group, paired=True)


def test_one_sample_of_each_claims_nothing_about_conditions():
    counts, group, _ = slides(np.random.default_rng(0), 0, 1, fold=2)
    plain, labelled = (txkin.fit_groups(counts, group, replicate=r, **QUICK) for r in (None, group))
    assert "do not show that the conditions differ" in labelled.verdict()
    numbers = ["fold", "low", "high"]
    np.testing.assert_allclose(labelled.changes[numbers], plain.changes[numbers], rtol=0.005)


def test_tiny_and_empty_replicates_give_intervals_that_are_no_narrower():
    counts = np.r_[telegraph.rvs(2, 20, 100, 600, 0), 0, 0, 0, 9]
    labels = np.repeat(["a", "b", "empty", "one cell"], [300, 300, 3, 1])
    whole, good = (
        txkin.fit(counts[:n], replicate=labels[:n], **QUICK).summary() for n in (604, 600)
    )
    assert (
        whole.at["k_on", "profile_low"] < good.at["k_on", "mle"] < whole.at["k_on", "profile_high"]
    )


@pytest.mark.parametrize("cells", [30, 300])
def test_the_fold_of_the_mean_is_covered(cells):
    rates = np.repeat([[0.3, 30, 150], [3, 30, 300]], cells, axis=0).T
    counts = telegraph.rvs(*rates, (400, 2 * cells), 0)
    table = txkin.fit_genes(counts, groups=np.arange(2 * cells) >= cells, size=None, rivals=False)
    fold = telegraph.mean(3, 30, 300) / telegraph.mean(0.3, 30, 150)
    held = (table["mean_fold_low"] < fold) & (fold < table["mean_fold_high"])
    assert stats.binomtest(int(held.sum()), 400, 0.95).pvalue > 1e-3


def test_identical_groups_have_a_p_value_of_one():
    for counts in telegraph.rvs(1, 3, 30, (10, 40), 0):
        groups = txkin.fit_groups(np.tile(counts, 2), np.repeat([0, 1], 40), **QUICK)
        assert 1 - 1e-9 < change(groups, "mean")["p_value"] <= 1


def test_an_induction_and_a_knockout_lead_with_the_mean():
    rng = np.random.default_rng(0)
    counts = np.r_[rng.poisson(0.5, 200), telegraph.rvs(3, 20, 220, 200, rng), np.zeros(200)]
    groups = txkin.fit_groups(
        counts, np.repeat(["rest", "induced", "knockout"], 200), posterior=False
    )
    induced, knockout = groups.changes.query("parameter == 'mean'").itertuples()
    assert induced.fold == pytest.approx(counts[200:400].mean() / counts[:200].mean())
    assert (knockout.fold, knockout.low) == (0, 0) and knockout.high < 0.1
    assert groups.verdict().startswith(
        "The mean count is higher in group induced than in group rest"
    )
    assert "highest in induced, at" in groups.brief().verdict[0]
    assert "mean count is lower in group knockout" in groups.verdict()


def test_groups_are_compared_under_the_model_that_they_support():
    # A larger share of silent cells passes for rarer bursts in the two-state model.
    counts = (
        txkin.model("silent")
        .rvs((2, 1500), 0, k_on=3, k_off=9, r=60, silent=[[0.05], [0.3]])
        .ravel()
    )
    labels = np.repeat(["a", "b"], 1500)
    naive, weighed = (txkin.fit_groups(counts, labels, rivals=yes) for yes in (False, True))
    assert change(naive, "k_on")["p_adjusted"] < 1e-6
    assert weighed.model == "silent" and "under the silent model" in weighed.verdict()
    assert change(weighed, "k_on")["p_adjusted"] > 0.001


@pytest.mark.parametrize("model", ["two-state", "leaky"])
def test_a_longer_half_life_is_not_a_change_at_the_promoter(model):
    counts = telegraph.rvs(*np.multiply.outer([1, 20, 200], [[1], [2]]), (2, 2000), 0).ravel()
    labels, options = np.repeat(["a", "b"], 2000), QUICK | {"model": model}
    blind = txkin.fit_groups(counts, labels, **options)
    told = txkin.fit_groups(counts, labels, half_life={"a": "1h", "b": "2h"}, **options)
    assert change(blind, "k_on")["p_value"] < 1e-6 < 0.001 < change(told, "k_on")["p_value"]
    assert change(told, "k_on")["high"] == pytest.approx(change(blind, "k_on")["high"] / 2)
    assert change(told, "burst_size")["fold"] == change(blind, "burst_size")["fold"]


def test_groups_are_paired_with_counts_by_index():
    counts, group, _ = slides(np.random.default_rng(0), 0, 1, fold=2.5)
    frame = pd.DataFrame({"m": counts, "g": group})
    shuffled = txkin.fit_groups(frame["m"], frame["g"].sample(frac=1, random_state=0), **QUICK)
    assert shuffled.to_dict() == txkin.fit_groups(counts, group, **QUICK).to_dict()


def test_the_exponent_of_size_is_fitted_and_the_reference_size_only_rescales():
    rng = np.random.default_rng(0)
    size = rng.lognormal(7, 0.4, 3000)
    counts = telegraph.rvs(4, 10, 80 * (size / 1000) ** 0.5, random_state=rng)
    fit = txkin.fit(counts, size=size, **QUICK)
    power = fit.to_dict()["size_power"]
    assert abs(power["mle"] - 0.5) < power["profile_high"] - power["profile_low"] < 0.15
    assert fit.reference_size == pytest.approx(size.mean())
    for end in ("profile_low", "profile_high"):
        held = txkin.fit(counts, size=size, size_power=power[end], **QUICK)
        assert fit.max_log_likelihood - held.max_log_likelihood == pytest.approx(1.92, abs=0.02)
    moved = txkin.fit(counts, size=size, reference_size=4 * size.mean(), **QUICK)
    assert moved.mle["r"] == pytest.approx(fit.mle["r"] * 4 ** power["mle"], rel=0.01)
    assert moved.mle["k_on"] == pytest.approx(fit.mle["k_on"], rel=0.005)


def test_larger_cells_alone_are_no_change_in_the_mean():
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.3, (2, 800)) * [[1], [1.8]]
    counts, labels = (
        telegraph.rvs(4, 10, 60 * size**0.6, random_state=rng).ravel(),
        np.repeat([0, 1], 800),
    )
    blind, told = (txkin.fit_groups(counts, labels, size=s, **QUICK) for s in (None, size.ravel()))
    assert change(blind, "mean")["p_value"] < 1e-6 < 0.001 < change(told, "mean")["p_value"]


def test_the_rate_per_copy_is_fitted_for_two_against_four_and_weighed_for_one_against_two():
    model, rng = txkin.model("two-state"), np.random.default_rng(0)

    def cells(before):
        both = [
            model.rvs(1000, rng, copies=before * n, k_on=1, k_off=4, r=r)
            for n, r in ((1, 40), (2, 24))
        ]
        return {"counts": np.concatenate(both), "copies": np.repeat([before, 2 * before], 1000)}

    low, high = (
        txkin.fit(**cells(2), **QUICK)
        .summary()
        .loc["rate_per_copy", ["profile_low", "profile_high"]]
    )
    assert abs((low + high) / 2 - 0.6) < high - low < 0.1
    haploid = txkin.fit(**cells(1), posterior=False)
    assert "rate_per_copy" not in haploid.mle and haploid.better_model == "rate per copy"


def test_eight_copies_with_the_highest_counts():
    counts = txkin.model("two-state").rvs(150, 0, copies=8, k_on=1, k_off=3, r=22_000)
    fit = txkin.fit(counts, copies=8, **QUICK)
    truth = txkin.model("two-state").logpmf(counts, copies=8, k_on=1, k_off=3, r=22_000).sum()
    assert counts.max() > 70_000 and -0.1 < fit.max_log_likelihood - truth < 11
    assert fit.goodness_of_fit["p_value"] > 1e-3


def test_capture_undoes_missed_molecules():
    rng = np.random.default_rng(0)
    seen = rng.binomial(
        txkin.model("leaky").rvs(20_000, rng, k_on=0.5, k_off=1, r=100, leak=5), 0.25
    )
    raw, true = (txkin.fit(seen, model="leaky", rivals=False, capture=c) for c in (None, 0.25))
    assert [true.mle[k] for k in ("k_on", "r", "leak", "burst_size")] == pytest.approx(
        [0.5, 100, 5, 100], rel=0.1
    )
    assert true.map["r"] == pytest.approx(4 * raw.map["r"], rel=0.005)
    assert "detected" in raw.sentences()["scope"] and "25%" in true.sentences()["scope"]


def test_printed_rates_take_a_unit_that_suits_them_and_stored_ones_do_not():
    fit = txkin.fit(telegraph.rvs(1, 3, 30, 200, 0), half_life="4h", **QUICK)
    assert "per hour" in str(fit) and fit.to_dict()["rate_unit"] == "per second"
    assert fit.per("minute").mle["k_on"] == pytest.approx(60 * fit.mle["k_on"])


ODD = [None, 0, -1, 2, 0.5, 1e300, np.nan, np.inf, "fit", "x", True, [], [1, 2], {"a": 1}, 1j, b"1"]
COLUMN = st.one_of(
    st.lists(st.sampled_from([0, 0, 1, 2, 2, 4, 7, 30, np.nan]), min_size=8, max_size=8),
    st.lists(st.sampled_from([1, 2]), min_size=8, max_size=8),
    st.lists(st.sampled_from(ODD), min_size=8, max_size=8),
    st.sampled_from([*ODD, np.ones((8, 2)), np.zeros(8, "M8[D]"), np.arange(8, dtype="f2")]),
)
SETTINGS = ("model", "copy_model", "rate_per_copy", "size_power", "reference_size", "capture")
SETTINGS += ("prior", "lifetime", "half_life", "per", "seed", "max_steps")


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    COLUMN,
    st.dictionaries(
        st.sampled_from(["frequency", "copies", "size", "replicate", "groups"]), COLUMN, max_size=2
    ),
    st.dictionaries(st.sampled_from(SETTINGS), st.sampled_from(ODD), max_size=1),
)
def test_any_arguments_give_a_result_or_an_input_error(counts, columns, options):
    try:
        result = (txkin.fit_groups if "groups" in columns else txkin.fit)(
            counts, **columns, **options, posterior=False
        )
    except InputError:
        return
    assert " nan" not in str(result).lower().replace("group nan", "") and result.to_dict()
