import numpy as np
import pandas as pd
import pytest
from simulate_hidden_tf import AS_THE_SOURCE, among_decoys, one_regulator

import txkin
from txkin.inference.rhythms.hidden.nested import sample
from txkin.inference.rhythms.hidden.preparation import set_up
from txkin.inference.rhythms.posterior import Posterior
from txkin.inference.rhythms.series import supported_periods
from txkin.observations.series import Series

T = np.arange(0, 48.0, 2)


def wave(t, peak, rng):
    return (1 + 0.6 * np.cos((t - peak) * np.pi / 12)) * rng.lognormal(0, 0.08, len(t))


@pytest.mark.parametrize("peak", [0, 3, 9, 15, 18, 21])
def test_peak_hours_come_back_on_the_files_own_axis(peak):
    rng = np.random.default_rng(peak)
    t = 7 + np.sort(rng.choice(np.arange(0, 48, 0.5), 24, replace=False))
    flat = Series.from_values("known", t, np.ones(len(t)), "log")
    setup = set_up(flat, Series.from_values("g", t, wave(t, peak, rng), "log"), decay=20.0)
    for sign, lag in (("activator", 0), ("repressor", 12)):
        points = sample(setup.models[sign], rng, 30).points
        posterior = Posterior(setup, setup.models[sign], points)
        # The target follows transcription at once, and swings from 0.4 to 1.6.
        swing = np.median(posterior.hidden_effect()) ** (1 if sign == "activator" else -1)
        assert swing == pytest.approx(4, rel=0.25)
        found = posterior.harmonics().loc[24]
        assert abs((found.peak_hour - peak - lag + 12) % 24 - 12) < 0.75
        assert 0 <= found.peak_hour < 24
        assert 0 < found.peak_hour_high - found.peak_hour_low < 3


@pytest.mark.parametrize(("scenario", "needed"), [("A", True), ("null", False)])
def test_b_is_found_only_where_it_is(scenario, needed):
    seen = txkin.observe(txkin.scenario(scenario), seed=0)
    data = pd.DataFrame({"time": seen.time, "LHY": seen.lhy, "child": seen.child})
    options = {"regulator_is": "protein", "noise": "linear"}
    assert txkin.hidden_tf(data, "LHY", "child", **options).needs_hidden_tf == needed


def fit(simulate, **options):
    data, _ = simulate(np.random.default_rng(0))
    return txkin.hidden_tf(data, "LHY", "child", jobs=1, **options)


def printed(found):
    assert str(found).count("\n") < 30
    return " ".join(str(found).split())


@pytest.mark.parametrize(("hill", "K", "delay"), [(3, 0.6, 0), (1, 0.15, 4)])
def test_a_late_or_cooperative_regulator_is_no_hidden_factor(hill, K, delay):
    found = fit(one_regulator(hill, K, delay), live_points=100, decay=0.7, protein_decay=0.34)
    assert found.plain_gain.enough
    assert (found.conclusion, found.needs_hidden_tf, found.fits) == ("delay_or_factor", False, True)
    fitted = found["regulator_delayed"].parameters()["median"]
    assert fitted.delay == pytest.approx(delay, abs=0.75)
    assert fitted.hill == pytest.approx(hill, abs=0.75)
    assert "LHY represses child" in found.regulation()[0]
    assert found.brief().verdict[0].startswith("No hidden factor is needed")
    assert "--decay" not in printed(found)


@pytest.mark.parametrize(
    ("truth", "name", "cap"), [((1, 0.15, 8), "delay", "6 h"), ((8, 0.8, 2), "hill", "4")]
)
def test_a_cap_that_is_reached_is_named_and_gives_no_direction(truth, name, cap):
    found = fit(one_regulator(*truth), live_points=60)
    assert found.to_dict()["capped"] == [name]
    text = printed(found)
    assert f"its cap of {cap}" in text and f"higher --max-{name}" in text
    assert "activates" not in text and "represses" not in text


def test_a_higher_cap_gives_the_direction_back():
    found = fit(one_regulator(8, 0.8, 2), live_points=60, max_hill=16)
    assert found.capped == []
    assert "LHY represses child" in printed(found)


def test_a_hidden_factor_has_no_sign_while_the_regulator_is_at_a_cap():
    clock = txkin.datasets.path("arabidopsis_clock")
    found = txkin.hidden_tf(clock, "LHY", "PRR5", max_delay=3, live_points=60, jobs=1)
    assert found.needs_hidden_tf and found.sign_lead.enough and found.fits
    assert "delay" in found.capped
    assert found.sign == "undetermined"


def test_amounts_too_low_to_detect_are_fitted_with_the_defaults():
    data, _ = one_regulator(3, 0.6)(np.random.default_rng(0))
    data["child"] = data.child.where(data.child > data.child.quantile(0.1), 0)
    found = txkin.hidden_tf(data, "LHY", "child", live_points=60, jobs=1)
    assert not found.needs_hidden_tf
    assert "LHY represses child" in printed(found)
    assert "8 in child" in printed(found)


def test_the_advice_to_measure_the_decay_narrows_the_factors_peak_and_is_not_repeated():
    clock = txkin.datasets.path("arabidopsis_clock")
    free, given = (
        txkin.hidden_tf(clock, "LHY", "ELF4", decay=decay, live_points=100, jobs=1)
        for decay in (None, 0.3)
    )
    assert "--decay" in free.brief().advice and "--decay" not in printed(given)
    before, after = (np.ptp(found.peak_hour("repressor")) for found in (free, given))
    assert after < before


def test_a_rival_with_no_freedom_is_the_plain_regulator():
    found = fit(one_regulator(), live_points=30, max_delay=0, max_hill=1)
    assert found.log_evidence["regulator_delayed"] == found.log_evidence["regulator_only"]
    assert found.gain == found.plain_gain


def test_the_right_sign_of_the_regulator_doubles_its_evidence_and_the_wrong_one_ruins_it():
    data, _ = one_regulator()(np.random.default_rng(0))
    pair = [Series.from_values(gene, data.time, data[gene], "log") for gene in ("LHY", "child")]
    free, right, wrong = (
        sample(
            set_up(*pair, regulator_sign=sign).models["regulator_only"],
            np.random.default_rng(0),
            2000,
        )
        for sign in (None, "repressor", "activator")
    )
    gain = right.log_evidence - free.log_evidence
    assert gain == pytest.approx(np.log(2), abs=3 * np.hypot(free.error, right.error))
    assert wrong.log_evidence < free.log_evidence - 10


def test_the_measured_factor_ranks_first_among_decoys_of_other_phases():
    data, _ = among_decoys(np.random.default_rng(0), apart=True)
    # The rest are in phase or in antiphase with B, to within 2.4 h.
    genes = ["decoy1", "decoy2", "B", "decoy6", "decoy7"]
    found = txkin.hidden_tf(data, "LHY", "child", candidates=genes, decay=1.2, **AS_THE_SOURCE)
    ranked = found.to_dict()["candidates"]
    assert len(ranked) == 10
    assert (ranked[0]["gene"], ranked[0]["sign"]) == ("B", "activator")
    assert np.all(np.diff([row["log_evidence"] for row in ranked]) <= 0)
    assert "for a second regulator is B" in printed(found)
    assert found["B", "activator"].parameters().loc["hidden_log_fold", "low"] > 0


def test_genes_that_cannot_be_candidates_are_passed_over_unless_they_are_named():
    rng = np.random.default_rng(0)
    genes = {name: wave(T, peak, rng) for name, peak in (("a", 0), ("b", 5), ("c", 9))}
    data = pd.DataFrame({"time": T, **genes, "off": 0.0, "level": 2.0})
    found = txkin.hidden_tf(data, "a", "b", candidates=True, live_points=20, jobs=1)
    assert set(found.candidates.gene) == {"c"}
    assert [note.split(".")[0].split()[-1] for note in found.setup.notes] == ["off", "level"]
    with pytest.raises(txkin.InputError, match="same value"):
        txkin.hidden_tf(data, "a", "b", candidates=["c", "level"])


def sampled_at(t):
    return Series.from_values("g", t, np.ones(len(t)), "log")


def test_periods_that_the_times_cannot_support_are_dropped():
    assert supported_periods(sampled_at(T), [12, 48, 24, 24]) == ((48, 24, 12), [])
    assert supported_periods(sampled_at(T[:-1]), [48])[0] == (48,)
    kept, notes = supported_periods(sampled_at(np.arange(0, 31, 6)), [48, 24, 12])
    assert kept == (24,)
    assert "48 h" in notes[0] and "span" in notes[0]
    assert "12 h" in notes[1] and "apart" in notes[1]


def test_rows_pasted_twice_do_not_count_as_replicates():
    values = wave(T, 3, np.random.default_rng(0))
    twice = Series.from_values("g", np.tile(T, 2), np.tile(values, 2), "log")
    setup = set_up(twice, twice)
    assert (setup.target.n == 1).all()
    assert "identical" in setup.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"decay": 0}, "decay rate"),
        ({}, {"decay": np.nan}, "decay rate"),
        ({}, {"periods": [-24]}, "above zero"),
        ({}, {"periods": [24, 12, 8, 6, 5, 16, 48]}, "limit is 6"),
        ({}, {"noise": "poisson"}, "'log' or 'linear'"),
        ({}, {"regulator_is": "rna"}, "'mrna' or 'protein'"),
        ({}, {"regulator_is": "protein", "protein_decay": 1}, "no use"),
        ({}, {"molecules": 0}, "molecules"),
        ({}, {"max_delay": -1}, "delay must be from 0 to 24"),
        ({}, {"max_hill": 0.5}, "exponent must be from 1"),
        ({}, {"regulator_sign": "up"}, "'activator' or 'repressor'"),
        ({}, {"values": "log10"}, "'log2', 'ln' or 'ct'"),
        ({}, {"candidates": True}, "no other gene"),
        ({}, {"candidates": ["A"]}, "is the regulator"),
        ({}, {"candidates": "c"}, "has no gene 'c'"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"target": "A"}, "both 'a'"),
        ({"time": 60 * T}, {}, "in hours"),
        ({"time": np.r_[T[:-1], 5000]}, {}, "limit is 750 h"),
        ({"b": 3.0}, {}, "same value"),
        ({"b": np.cos(T * np.pi / 12)}, {"noise": "linear"}, "centred"),
        ({"a": np.where(T < 14, 1 + T, np.nan)}, {}, "half of the target's span"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    data = pd.DataFrame({"time": T, "a": 1 + T, "b": 2 + np.sin(T)} | change)
    with pytest.raises(txkin.InputError, match=message):
        txkin.hidden_tf(data, **{"regulator": "a", "target": "b"} | options)
