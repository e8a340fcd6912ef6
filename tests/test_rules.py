"""Each rule for a claim, against its definition."""

import numpy as np
import pytest

from txkin import rules


def test_holm_steps_down_and_passes_over_what_was_not_tested():
    adjusted = rules.holm([0.03, np.nan, 0.01, 0.02, 0.9])
    np.testing.assert_allclose(adjusted, [0.06, np.nan, 0.04, 0.06, 0.9])


def test_q_values_step_up_and_pass_over_what_was_not_tested():
    q = rules.benjamini_hochberg([0.03, np.nan, 0.01, 0.02, 0.9])
    np.testing.assert_allclose(q, [0.04, np.nan, 0.04, 0.04, 0.9])
    assert np.isnan(rules.benjamini_hochberg([np.nan])).all()


@pytest.mark.parametrize(("p", "named"), [(0.012, "leaky"), (0.013, None)])
def test_a_rival_must_be_significant_after_allowing_for_all_four(p, named):
    tests = dict.fromkeys(rules.RIVALS, 0.5) | {"leaky": p}
    assert rules.better_model(dict.fromkeys(tests, 2.5), tests) == named


@pytest.mark.parametrize(("each", "named"), [(0.5, None), (1.5, "silent")])
def test_small_gains_in_many_groups_do_not_add_up_to_a_rival(each, named):
    tests = {"silent": float(rules.chance_of_gain(200 * each, groups=200))}
    assert tests["silent"] < 1e-4
    assert rules.better_model({"silent": 200 * each}, tests, 200) == named


def test_a_mechanism_is_ruled_out_only_beyond_six_in_aic():
    aic = {("r",): 106.1, ("k_on", "r"): 105.9, ("k_on",): 100.0}
    assert rules.plausible(aic) == [("k_on",), ("k_on", "r")]
    assert rules.changed(["k_on", "k_off", "r"], rules.plausible(aic)) == ["k_on"]


def test_either_names_the_least_sets_that_every_mechanism_touches():
    rates = ["k_on", "k_off", "r"]
    assert rules.either(rates, [["k_off"], ["r"], ["k_on", "r"]]) == [["k_off", "r"]]
    assert rules.either(rates, [["k_on", "k_off"], ["k_on", "r"]]) == [["k_off", "r"]]
    assert rules.either(rates, [["k_on"], ["k_off"], ["r"]]) == [rates]
    assert rules.either(rates, [["k_on"], ["k_on", "r"]]) == []
    assert rules.either(rates, [[], ["k_off"], ["r"]]) == []
