import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import telegraph


def fit(counts):
    return txkin.fit(counts, rivals=False, posterior=False)


def test_the_chance_is_that_of_simulated_experiments():
    found = fit(telegraph.rvs(1, 4, 60, 300, random_state=0))
    rates = [found.mle[name] for name in ("k_on", "k_off", "r")]
    largest = telegraph.rvs(*rates, (4000, 300), random_state=1).max(axis=1)
    simulated = np.mean(largest >= len(found.histogram()) - 1)
    assert txkin.largest_count_p(found) == pytest.approx(simulated, abs=0.03)


def test_a_stray_cell_stands_out():
    counts = telegraph.rvs(1, 4, 60, 1000, random_state=0)
    assert txkin.largest_count_p(fit(np.r_[counts, 4 * counts.max()])) < 0.001


def test_counts_with_no_fit_have_no_chance():
    assert np.isnan(txkin.largest_count_p(fit([0] * 20)))


def test_a_stray_cell_is_named_alone_among_groups_and_among_genes():
    sound = telegraph.rvs(1, 4, 60, 1000, random_state=0)
    spoilt = np.r_[sound[1:], 4 * sound.max()]
    assert "stray" not in fit(sound).sentences()
    assert f"the cell with {spoilt.max()} mRNAs" in " ".join(fit(spoilt).brief().limits)
    counts, labels = np.r_[sound, spoilt], np.repeat(["a", "b"], 1000)
    assert "above the rest in group b." in txkin.fit_groups(counts, labels, rivals=False).verdict()
    panel = txkin.fit_panel(pd.DataFrame({"count": counts, "gene": labels}), rivals=False, jobs=1)
    assert "brightest cell of b:" in " ".join(panel.brief().limits)


def test_a_lead_that_rests_on_one_cell_is_told_from_a_real_tail():
    sound = telegraph.rvs(1, 1, 40, 500, random_state=0)
    # The two-state fit ignores the nearer cell, and is dragged to its bursty limit by the farther.
    for times in (2, 3):
        spoilt = txkin.fit(np.r_[sound, times * sound.max()], posterior=False)
        assert "extrinsic model's lead may rest on that one cell" in spoilt.sentences()["stray"]
    rng = np.random.default_rng(0)
    varied = rng.poisson(20 * rng.lognormal(0, 0.8, 2000))
    found = txkin.fit(varied, posterior=False)
    assert found.better_model == "extrinsic" and "stray" not in found.sentences()
