"""Each allowance for chance, as a user meets it in a result."""

import labelled
import numpy as np
import pytest
from scipy import stats

import txkin
from txkin import telegraph


def expected_cells(pmf, cells):
    """Counts whose histogram is the expected one, so that no seed decides a test."""
    return np.cumsum(pmf).searchsorted((np.arange(cells) + 0.5) / cells)


def three_groups(*k_on):
    counts = [expected_cells(telegraph.pmf(np.arange(99), k, 10, 40), 200) for k in (1, *k_on)]
    labels = np.repeat(["a", "b", "c"], 200)
    return txkin.fit_groups(np.concatenate(counts), labels, rivals=False, posterior=False)


@pytest.fixture(scope="module")
def groups():
    return three_groups(1.15, 1.35)


def test_changes_in_several_groups_are_adjusted_by_holms_method(groups):
    means = groups.changes.query("parameter == 'mean'")
    larger, smaller = means["p_value"]
    assert 0 < 2 * smaller < larger
    assert list(means["p_adjusted"]) == pytest.approx([larger, 2 * smaller])


def test_a_panels_q_values_allow_for_every_gene(groups):
    panel = txkin.Panel({"x": groups, "y": three_groups(1.05, 1.25)}, {})
    means = panel.changes.query("parameter == 'mean'")
    assert (means["q_value"] > means["p_value"]).sum() == 3
    np.testing.assert_allclose(means["q_value"], stats.false_discovery_control(means["p_value"]))


def test_a_rival_that_would_be_significant_alone_is_not_as_the_best_of_four():
    pmf = 0.9 * telegraph.pmf(np.arange(99), 2, 10, 40) + 0.1 * (np.arange(99) == 0)
    fit = txkin.fit(expected_cells(pmf, 140), posterior=False)
    assert 0.05 / 4 < fit.models()["p_value"].iloc[3:].min() < 0.05
    assert fit.better_model is None


def test_doubt_about_the_decay_widens_the_folds():
    # So few molecules are old that they hardly fix the decay.
    truth = labelled.described(*np.array([[3.0], [60], [360], [6]]))
    new, old = labelled.simulate(truth, 2000, np.random.default_rng(0))
    known = {"groups": np.repeat(["a", "b"], 1000), "labelled": 1, "size": None, "rivals": False}
    measured = txkin.fit_genes(new, old=old, **known)
    lives = measured.filter(regex="._half_life$").set_axis(["a", "b"], axis=1).set_axis(["1"])
    exact = txkin.fit_genes(new, half_life=lives, **known)
    assert measured["k_on_fold"].item() == pytest.approx(exact["k_on_fold"].item(), rel=1e-3)
    wide, narrow = (
        np.log(table["k_on_fold_high"] / table["k_on_fold_low"]).item()
        for table in (measured, exact)
    )
    assert wide > 1.05 * narrow
