"""`plan_experiment`'s forecasts, against fits to exactly simulated experiments."""

import labelled
import numpy as np
import pytest

import txkin

GENE = {"k_on": 1.0, "k_off": 3.0, "r": 24.0, "decay": 0.5}


def test_a_labels_forecast_holds_in_simulated_fits():
    (plan,) = txkin.plan_experiment(**GENE, cells=200, times=1, experiments="label").itertuples()
    truth = labelled.described(*(np.full(200, rate) for rate in GENE.values()))
    new, _ = labelled.simulate(truth, 200, np.random.default_rng(0))
    fits = txkin.fit_genes(new, labelled=1, half_life=2 * np.log(2), size=None, rivals=False)
    assert 0.3 < plan.chance < 0.85
    # Three standard errors of a share among 200.
    assert fits["k_off_identified"].mean() == pytest.approx(plan.chance, abs=0.1)
    assert fits["k_off_low"].median() == pytest.approx(plan.k_off_low, rel=0.1)
    assert new.mean() == pytest.approx(plan.mean, rel=0.02)


def test_long_and_short_waits_become_a_snapshot():
    table = txkin.plan_experiment(**GENE, cells=2000, times=[0.001, 30])
    snapshot, _, long_label, short_block, long_block, *_ = table.itertuples()
    for same in (long_label, short_block):
        assert (same.chance, same.k_off_low) == pytest.approx(
            (snapshot.chance, snapshot.k_off_low), rel=0.01
        )
    half = txkin.plan_experiment(**GENE, cells=1000, experiments=["snapshot"])
    assert long_block.chance == pytest.approx(half["chance"][0], rel=0.02)
    assert table["mean"].iloc[-1] == pytest.approx(24 / 0.5 * 4 / 7, rel=1e-3)


def test_a_step_says_more_if_its_mechanism_is_known():
    free, known = (
        txkin.plan_experiment(**GENE, cells=300, times=4, experiments="step", only_k_on=only)
        for only in (False, True)
    )
    assert known["chance"][0] > 0.8 > free["chance"][0]
    assert "the best experiment is a step" in known.attrs["advice"]
    assert "none of these" in free.attrs["advice"]


def test_the_unit_of_time_and_capture_only_rescale():
    options = {"cells": 500, "experiments": ["label", "snapshot"]}
    hours = txkin.plan_experiment(**GENE, times=[1], **options)
    slow = {name: rate / 60 for name, rate in GENE.items()} | {"r": 24 / 60 * 4}
    minutes = txkin.plan_experiment(**slow, times=[60], capture=0.25, **options)
    assert minutes["chance"].to_numpy() == pytest.approx(hours["chance"], abs=1e-3)
    assert minutes["k_off_low"].to_numpy() == pytest.approx(hours["k_off_low"] / 60, rel=1e-2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k_off": np.inf}, "k_off must be from"),
        ({"decay": "2h"}, "decay must be a number"),
        ({"cells": 2.5}, "cells must be a whole number"),
        ({"times": [0]}, "A time, in lifetimes"),
        ({"times": []}, "at least one time"),
        ({"experiments": ["pulse"]}, "The experiments are"),
        ({"r": 1e5}, "Set capture below 1"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(txkin.InputError, match=message):
        txkin.plan_experiment(**GENE | {"cells": 100} | change)
