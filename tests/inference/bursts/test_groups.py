import dataclasses

import numpy as np
import pytest
from scipy import stats

import txkin
from txkin import InputError, telegraph


def two_groups(second, cells=1500):
    rng = np.random.default_rng(0)
    counts = np.concatenate([telegraph.rvs(*rates, cells, rng) for rates in ((1, 4, 40), second)])
    return counts, np.repeat(["control", "treated"], cells)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ((2, 4, 40), "(k_on) is higher in group treated"),
        ((1, 4, 16), "burst size is lower in group treated"),
    ],
)
def test_the_parameter_that_changed_is_named(second, said):
    groups = txkin.fit_groups(*two_groups(second), rivals=False)
    assert said in groups.verdict()
    assert groups.verdict().count("No change") == 1


@pytest.mark.parametrize("name", ["k_on", "burst_size"])
@pytest.mark.parametrize(("second", "cells"), [((1.5, 4, 30), 1500), ((1, 50, 700), 100)])
def test_interval_and_test_agree_with_a_grid_over_both_profiles(name, second, cells):
    groups = txkin.fit_groups(*two_groups(second, cells), rivals=False)
    a, b = groups.fits.values()
    change = groups.changes.set_index("parameter").loc[name]
    grid = a.mle[name] * np.geomspace(0.1, 10, 2000)

    def chi2(fold):
        joint = a.profile(name, grid) + b.profile(name, grid * fold)
        return 2 * (a.max_log_likelihood + b.max_log_likelihood - joint["log_likelihood"].max())

    assert change["fold"] == pytest.approx(b.mle[name] / a.mle[name])
    assert [chi2(change["low"]), chi2(change["high"])] == pytest.approx([3.841] * 2, abs=0.01)
    assert stats.chi2.isf(change["p_value"], 1) == pytest.approx(chi2(1), abs=0.01)


def test_sizes_are_relative_to_all_groups():
    counts, labels = two_groups((1, 4, 80))
    size = np.where(labels == "treated", 2.0, 1.0)
    groups = txkin.fit_groups(counts, labels, size=size, rivals=False)
    assert groups.verdict().count("No change") == 2
    alone = txkin.fit(counts[:1500], rivals=False)
    assert groups.fits["control"].mle["r"] == pytest.approx(1.5 * alone.mle["r"], rel=1e-3)


def test_a_silent_group_is_reported_and_is_not_the_reference():
    counts, labels = two_groups((1, 4, 40), 100)
    groups = txkin.fit_groups([0] * 20 + [*counts], ["<b>"] * 20 + [*labels], rivals=False)
    assert groups.reference == "control"
    assert groups.changes["p_value"].isna().tolist() == [False, *[True] * 4, *[False] * 5]
    assert "Group &lt;b&gt;: The rates cannot be estimated" in groups.details()._repr_html_()


def test_one_group_has_nothing_to_compare():
    groups = txkin.fit_groups([0, 3, 9, 1, 14], ["a"] * 5, rivals=False)
    assert groups.to_dict()["changes"] == []
    assert "No change can be tested" in str(groups)


def test_bad_labels_are_refused():
    with pytest.raises(InputError, match="row 2: no label"):
        txkin.fit_groups([1, 2, 3], ["a", None, "b"])
    with pytest.raises(InputError, match="The groups are a, b"):
        txkin.fit_groups([1, 2, 3], ["a", "a", "b"], reference="c")


def test_a_change_that_cannot_be_assigned_is_still_reported():
    rng = np.random.default_rng(0)
    counts = np.concatenate([rng.poisson(10, 40), rng.poisson(20, 40)])
    groups = txkin.fit_groups(counts, np.repeat(["a", "b"], 40), rivals=False)
    assert groups.unresolved == ["b"]
    assert "mean count is higher in group b than in group a" in str(groups.verdict())


@pytest.mark.parametrize(("half_life", "explained"), [("3h", True), ("1.5h", False)])
def test_a_mean_that_decay_explains_is_not_put_down_to_bursts(half_life, explained):
    rng = np.random.default_rng(0)
    counts = np.concatenate([rng.poisson(10, 40), rng.poisson(30, 40)])
    half_lives = {"a": "1h", "b": half_life}
    said = txkin.fit_groups(counts, np.repeat(["a", "b"], 40), half_life=half_lives, rivals=False)
    assert ("no change in transcription" in said.verdict()) == explained
    assert ("cannot say whether" in said.verdict()) != explained


def test_an_interval_that_only_the_adjustment_overrules_is_explained():
    counts = np.tile([0, 1, 3, 5, 9, 14, 22, 2, 7, 4], 8)
    same = txkin.fit_groups(counts, np.repeat(["a", "b"], 40), rivals=False)
    assert "Taken alone" not in same.verdict() and "no star" not in same.brief().caption
    changes = same.changes.assign(fold=1.5, low=1.02, high=2.2, p_adjusted=0.08)
    marginal = dataclasses.replace(same, changes=changes)
    assert "suggests a higher k_on, but not once" in marginal.verdict()
    assert "no star" in marginal.brief().caption


def test_two_groups_with_no_mrna_have_no_fold_even_in_replicates():
    cells = np.arange(120)
    groups = txkin.fit_groups(0 * cells, cells // 60, replicate=cells % 3)
    assert groups.changes[["fold", "low", "high", "p_value"]].isna().all(axis=None)
