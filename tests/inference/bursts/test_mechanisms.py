"""Groups that are fitted together, against a plain optimiser and the truth."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from study_claims import cells

import txkin
from txkin import InputError, telegraph
from txkin.cli.main import main

REST = {"k_on": 1.0, "k_off": 3.0, "r": 60.0}


def groups_of(*changes, n=1000):
    rng = np.random.default_rng(0)
    counts = np.concatenate([cells(rng, n, **REST | change) for change in ({}, *changes)])
    return counts, np.arange(len(counts)) // n


def plain_loss(counts, labels, rates):
    """Minus the log-likelihood, in the log rates at rest and then each group's log folds."""
    histograms = [np.bincount(counts[labels == g]) for g in range(labels.max() + 1)]

    def loss(x):
        logs = np.tile(x[:3], (len(histograms), 1))
        logs[1:, [list(REST).index(rate) for rate in rates]] += x[3:].reshape(len(logs) - 1, -1)
        pairs = zip(histograms, np.exp(logs.clip(-20, 20)), strict=True)
        return -sum(h @ telegraph.logpmf(np.arange(len(h)), *own) for h, own in pairs)

    return loss, np.append(np.log([*REST.values()]), np.zeros(labels.max() * len(rates)))


@pytest.fixture(scope="module")
def doses():
    counts, labels = groups_of({"k_on": 2}, {"k_on": 4})
    return counts, labels, txkin.fit_groups(counts, labels, changes="any")


def test_every_mechanism_reaches_the_maximum_of_a_plain_optimiser(doses):
    counts, labels, groups = doses
    table = groups.mechanisms(simpler=True)
    assert len(table) == 7 and "none" not in groups.mechanisms().index
    for name, ll in table["log_likelihood"].items():
        loss, start = plain_loss(counts, labels, [] if name == "none" else name.split("+"))
        best = -optimize.minimize(loss, start, method="L-BFGS-B").fun
        assert best - 0.01 < ll < best + 0.5


def test_the_rate_that_changes_is_found(doses):
    groups = doses[2]
    assert "k_on" in groups.plausible and (groups.changed, groups.either) == (["k_on"], [])
    rates = groups.changes[groups.changes["parameter"].isin(REST)]
    assert set(rates["parameter"][rates["shown"]]) == {"k_on"}
    truth = [2, 1, 1, 4, 1, 1]
    assert ((rates["low"] <= truth) & (truth <= rates["high"])).all()
    assert groups.verdict().startswith("The groups differ in k_on.")


def test_an_interval_ends_where_a_plain_optimiser_has_lost_the_drop():
    counts, labels = groups_of({"r": 120}, n=300)
    groups = txkin.fit_groups(counts, labels, changes="r", rivals=False)
    loss, start = plain_loss(counts, labels, ["r"])
    top = groups.mechanisms().at["r", "log_likelihood"]
    for end in groups.changes.set_index("parameter").loc["r", ["low", "high"]]:
        held = optimize.minimize(lambda x, end=end: loss(np.append(x, np.log(end))), start[:3])
        assert top + held.fun == pytest.approx(1.92, abs=0.03)
    apart = sum(fit.max_log_likelihood for fit in groups.fits.values())
    assert groups.restriction["df"] == 2
    assert groups.restriction["chi2"] == pytest.approx(2 * (apart - top))
    shared = groups.shared().loc[list(REST)]
    assert (
        (shared["profile_low"] < pd.Series(REST)) & (pd.Series(REST) < shared["profile_high"])
    ).all()


def test_a_wrong_restriction_is_rejected_and_claims_no_rate():
    groups = txkin.fit_groups(*groups_of({"r": 150}), changes=["k_on"])
    assert groups.restriction["p_value"] < 1e-4
    assert set(groups.changes["parameter"][groups.changes["shown"]]) == {"mean", "fano"}


def test_brief_bursts_cannot_tell_k_off_from_r():
    rng = np.random.default_rng(0)
    counts = np.append(cells(rng, 1500, 2, 500, 2500), cells(rng, 1500, 2, 500, 7500))
    groups = txkin.fit_groups(counts, np.arange(3000) // 1500, changes="any")
    assert (groups.changed, groups.either) == ([], [["k_off", "r"]])


def test_a_partial_knockout_changes_no_rate():
    groups = txkin.fit_groups(*groups_of({"silent": 0.5}), changes="any")
    assert "none" in groups.plausible and groups.changed == groups.either == []
    assert not groups.mechanisms(simpler=True)["delta_aic"]["none"] < 100


def test_slides_that_scatter_are_not_a_change_in_r():
    counts, slide = groups_of(*({"r": r} for r in (75, 52, 85, 62, 77)))
    pooled, aware = (
        txkin.fit_groups(counts, slide // 3, replicate=labels, changes="any", rivals=False)
        for labels in (None, slide)
    )
    assert "none" not in pooled.plausible and "none" in aware.plausible


def test_a_longer_lifetime_is_not_a_change_in_any_rate():
    counts, labels = groups_of({name: 2 * rate for name, rate in REST.items()})
    groups = txkin.fit_groups(
        counts, labels, changes="any", lifetime={0: "1h", 1: "2h"}, rivals=False
    )
    assert groups.plausible[0] == "none"


def test_a_scheme_with_sizes_is_fitted_together():
    rng = np.random.default_rng(0)
    size, labels = rng.lognormal(0, 0.3, 1200), np.arange(1200) % 2
    scheme = txkin.Scheme({("shut", "open"): "a", ("open", "shut"): "b"}, {"open": "c"})
    counts = cells(rng, 1200, 1 + labels, 3, 60 * size**0.5)
    own, usual = (
        txkin.fit_groups(counts, labels, size=size, model=model, changes=rate, rivals=False)
        for model, rate in ((scheme, "a"), ("two-state", "k_on"))
    )
    assert own.mechanisms()["log_likelihood"].item() == pytest.approx(
        usual.mechanisms()["log_likelihood"].item(), abs=0.01
    )
    assert own.shared().at["size_power", "mle"] == pytest.approx(0.5, abs=0.15)
    assert own.changed == ["a"]


def test_the_command_saves_the_mechanisms(tmp_path, capsys):
    counts, labels = groups_of({"k_on": 3}, n=400)
    pd.DataFrame({"dose": labels, "mrna": counts}).to_csv(
        file := tmp_path / "cells.csv", index=False
    )
    command = ["fit", str(file), "--column", "mrna", "--no-posterior", "--no-rivals", "--json"]
    assert main([*command, "--by", "dose", "--changes", "k_on", "r"]) == 0
    saved = json.loads(capsys.readouterr().out)
    assert list(saved["mechanisms"]) == [saved["mechanism"]] == ["k_on+r"]
    assert set(saved["simpler"]) == {"k_on", "r", "none"} and saved["changed"] == ["k_on"]
    assert main([*command, "--changes", "k_on"]) == 2


@pytest.mark.parametrize(
    ("counts", "changes", "message"),
    [
        (np.arange(40) % 7, "decay", "rates that may change are k_on, k_off, r"),
        (np.arange(40) % 7 * (np.arange(40) % 2), "any", "0 has no estimates"),
    ],
)
def test_what_cannot_be_fitted_together_is_named(counts, changes, message):
    with pytest.raises(InputError, match=message):
        txkin.fit_groups(counts, np.arange(40) % 2, changes=changes, rivals=False)
