"""Gradual changes, signals, decay, conditions, doses and short blocks, on simulated cells."""

import numpy as np
import pandas as pd
import pytest
import simulate_response as simulated
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate

import txkin
from txkin import InputError, Transient, fit_response
from txkin.inference.bursts.response import analysis
from txkin.models.bursts.stairs import stairs

REST = {"k_on": 0.04, "k_off": 0.6, "r": 3.6, "decay": np.log(2) / 25}
TIMES = np.array([0.0, 10, 20, 30, 45, 60, 90, 120])
TIME = TIMES.repeat(200)
QUICK = {"posterior": False, "rivals": False}
FINE = np.arange(0.5, 130)


def cells(changes, time=TIME, seed=0):
    return simulated.counts(np.random.default_rng(seed), simulated.Truth(REST, changes), time)


def following(rate, fold_at):
    """A smooth change, as a step every minute."""
    return [(t - 0.5, {rate: fold_at(t)}) for t in FINE]


def holds(table, **truth):
    return all(
        table.at[k, "profile_low"] <= v <= table.at[k, "profile_high"] for k, v in truth.items()
    )


def short(result):
    assert len(str(result).splitlines()) <= 30
    return " ".join(str(result).split())


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.floats(0.01, 2), st.floats(-0.9, 5))
def test_two_phases_give_the_mean_and_the_variance_of_a_steady_rise(lifetimes, slope):
    steps = stairs(np.array([[0.0], [1.0]]), np.array([lifetimes]))
    (first,), (second,) = steps.levels(1 + slope * steps.nodes)
    for power in (1, 2):

        def left(rate, begin, end, power=power):
            return integrate.quad(
                lambda t: rate(t) * np.exp(power * lifetimes * (t - 1)), begin, end
            )[0]

        middle = steps.begins[1, 0]
        stepped = left(lambda _: first, 0, middle) + left(lambda _: second, middle, 1)
        assert stepped == pytest.approx(left(lambda t: 1 + slope * t, 0, 1), rel=3e-3)


@pytest.fixture(scope="module")
def ramped():
    return cells(following("k_on", lambda t: 1 + 5 * min(t / 80, 1)))


def test_a_slow_signal_is_not_taken_for_a_slow_mrna(ramped):
    step, auto = (
        fit_response(ramped, TIME, how, changes="k_on", **QUICK) for how in ("step", "auto")
    )
    assert step.summary().at["half_life", "profile_low"] > 25
    assert holds(auto.summary(), half_life=25, k_on_fold=6, rise_time=80)
    assert auto.shapes == ["step", "gradual"]


def test_a_gradual_fit_has_the_likelihood_of_many_small_steps(ramped):
    fit = fit_response(ramped, TIME, "gradual", changes="k_on", half_life=25, **QUICK)
    mle, share = fit.mle, (np.arange(400) + 0.5) / 400
    steps = {
        mle["delay"] + mle["rise_time"] * (s - share[0]): {
            "k_on": mle["k_on"] * (1 + (mle["k_on_fold"] - 1) * s)
        }
        for s in share
    }
    steps[mle["delay"] + mle["rise_time"]] = {"k_on": mle["k_on"] * mle["k_on_fold"]}
    exact = Transient({k: mle[k] for k in REST}, steps).logpmf(ramped, TIME).sum()
    assert fit.max_log_likelihood == pytest.approx(exact, abs=0.05)
    assert fit.identified["rise_time"] and fit.mle["half_life"] == pytest.approx(25)


def test_the_slopes_are_those_of_the_likelihood(ramped):
    how = {"groups": np.arange(len(TIME)) % 2, "changes": ["k_on", "r"]}
    search = fit_response(ramped, TIME, **how, **QUICK)._analysis.fits.search
    x, dataset = search.at_best(("k_on", "r"))
    x, at = x.clip(-3, 3) + 0.05, np.full(2 * len(x), dataset)
    steps = 1e-4 * np.vstack([np.eye(len(x)), -np.eye(len(x))])
    ahead, behind = search.likelihood(x + steps, at)[0].reshape(2, -1)
    slope = search.likelihood.slopes(x[None], at[:1]).gradient[0]
    np.testing.assert_allclose(slope, (ahead - behind) / 2e-4, rtol=0.01, atol=0.1)


def test_a_pulse_is_found_without_being_asked_for():
    fit = fit_response(cells([(5, {"r": 5}), (35, {})]), TIME, changes="r", **QUICK)
    assert fit.protocol == "pulse" and "It then falls back, to" in short(fit)
    assert holds(fit.summary(), half_life=25, r_fold=5, r_second_fold=1)


def test_a_measured_signal_gives_the_half_life_that_a_free_shape_cannot(tmp_path):
    def level(t):
        return t / 30 * np.exp(1 - t / 30)

    counts, path = (
        cells(following("k_on", lambda t: 8 ** level(max(t - 4, 0)))),
        tmp_path / "hog1.csv",
    )
    clock = np.arange(0, 126, 5)
    pd.DataFrame({"Hog1": 100 + 40 * level(clock), "time (h)": clock / 60}).to_csv(
        path, sep=";", index=False
    )
    fit = fit_response(counts, TIME, signal=path, time_unit="minute", changes="k_on", **QUICK)
    assert fit.protocol == "signal" and holds(fit.summary(), half_life=25, k_on_fold=8, delay=4)
    low, high = fit.summary().loc["half_life", ["profile_low", "profile_high"]]
    assert high < 1.6 * low
    pair = fit_response(counts, TIME, signal=(clock, level(clock)), changes="k_on", **QUICK)
    assert pair.max_log_likelihood == pytest.approx(fit.max_log_likelihood, abs=1e-3)


def test_faster_decay_is_not_blamed_on_the_promoter_and_the_advice_settles_it():
    counts = cells([(8, {"decay": 3})], time := TIMES.repeat(400))
    blind = fit_response(counts, time, time_unit="minute", **QUICK)
    assert blind.changed == [] and ["k_on", "decay"] in blind.either
    assert holds(blind.summary(), half_life=25 / 3, k_on_or_decay_fold=1 / 3)
    assert "or the mRNA lives less long" in short(blind) and blind.advice().step == "half-life"
    aware = fit_response(counts, time, time_unit="minute", half_life="25min", **QUICK)
    assert aware.changed == ["decay"] and holds(aware.summary(), decay_fold=3)
    assert "k_on+decay" in set(aware.mechanisms().index) - set(blind.mechanisms().index)


@pytest.mark.parametrize("fold", [4, 2])
def test_conditions_share_their_rest_and_are_compared(fold):
    counts = np.r_[cells([(8, {"k_on": 4})]), cells([(8, {"k_on": fold})], seed=1)]
    labels = np.repeat(["full", "other"], len(TIME))
    fit = fit_response(counts, np.tile(TIME, 2), groups=labels, changes="k_on", **QUICK)
    assert (
        (fit.difference["p_value"] < 0.05) == (fold != 4) == ("respond differently" in short(fit))
    )
    assert holds(fit.groups().loc["full"], k_on_fold=4, delay=8)
    assert holds(fit.groups().loc["other"], k_on_fold=fold)
    assert set(fit.to_dict()["groups"]) == set(fit.tidy()["group"]) == {"full", "other"}
    np.testing.assert_allclose(fit.times()["fitted_mean"], fit.times()["mean"], rtol=0.2)


def test_doses_share_one_curve():
    doses, later = [0.3, 1, 3, 10, 100], TIMES[[2, 4, 6]].repeat(150)
    parts = [cells([(8, {"r": 1 + 3 * d / (d + 2)})], later, i) for i, d in enumerate(doses)]
    counts = np.concatenate([cells([], np.zeros(400), 9), *parts])
    time, dose = (
        np.r_[np.zeros(400), np.tile(later, 5)],
        np.r_[np.zeros(400), np.repeat(doses, len(later))],
    )
    fit = fit_response(counts, time, dose=pd.Series(dose, name="dose (nM)"), changes="r", **QUICK)
    assert holds(fit.summary(), ec50=2, hill=1, r_fold=1 + 300 / 102) and fit.identified["ec50"]
    assert "Half of the effect is reached at a dose of about" in short(fit)
    assert " nM" in short(fit)
    saved = fit.to_dict()["dose_response"]
    assert saved["ec50"]["mle"] == fit.mle["ec50"] and saved["p_value"] < 1e-9


def test_a_block_with_two_times_gives_the_half_life_of_its_two_means():
    counts = cells([(0, {"r": 0})], time := np.repeat([0.0, 40], 500))
    fit = fit_response(counts, time, "block", **QUICK)
    ratio = counts[:500].mean() / counts[500:].mean()
    assert fit.mle["half_life"] == pytest.approx(40 * np.log(2) / np.log(ratio), rel=0.01)
    assert holds(fit.summary(), half_life=25) and fit.mle["delay"] == fit.mle["r_fold"] == 0
    assert "if the block was immediate and complete" in fit.brief().verdict[1]


def test_each_gene_of_a_table_of_blocks_is_fitted_as_it_is_alone():
    time = np.repeat([0.0, 40], 200)
    counts = {
        "a": cells([(0, {"r": 0})], time),
        "b": cells([(0, {"r": 0, "decay": 2})], time),
        "c": 0 * time,
    }
    table = pd.concat(
        pd.DataFrame({"gene": k, "count": m, "time": time}) for k, m in counts.items()
    )
    found = txkin.fit_responses(table, "block", rivals=False, jobs=1)
    alone = fit_response(counts["b"], time, "block", **QUICK)
    assert found.genes["b"].mle["half_life"] == alone.mle["half_life"]
    assert "c could not be fitted: There is nothing to fit" in short(found)
    assert set(found.tidy()["gene"]) == set(found.to_dict()["genes"]) == set(counts)


def test_a_mechanism_that_cannot_be_fitted_is_named_and_stops_no_other(monkeypatch):
    climb = analysis.Search.climb

    def without_k_off(self, seeds, *rest):
        climb(self, [seed for seed in seeds if seed[0].mechanism != ("k_off",)], *rest)

    monkeypatch.setattr(analysis.Search, "climb", without_k_off)
    fit = fit_response(cells([(8, {"k_on": 4})], TIME[::2]), TIME[::2], "step", **QUICK)
    assert fit.dropped == ["k_off"] and "k_on" in fit.plausible
    assert "A change in k_off could not be fitted" in short(fit)


RISING = np.random.default_rng(0).negative_binomial(2, 2 / (12 + TIME))
HALVES = np.arange(len(TIME)) % 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changes": ["k_on", "decay"]}, "unless the half-life at rest is known"),
        ({"half_life": 25, "time_unit": "minute"}, "with its unit"),
        ({"half_life": "25min"}, "The times have no unit"),
        ({"half_life": -1}, "above zero"),
        ({"protocol": "block", "half_life": 25}, "measures the half-life"),
        ({"protocol": "block", "groups": HALVES}, "--gene"),
        ({"groups": HALVES, "dose": HALVES}, "not both"),
        ({"dose": HALVES}, "from 3 to 30 doses"),
        ({"groups": np.arange(len(TIME)) % 9}, "limit is 8"),
        ({"groups": RISING > 2 * (5 + TIME / 2)}, "differ before the stimulus"),
        ({"signal": ([0, 60], [1, 2]), "protocol": "step"}, "leave out --protocol"),
        ({"signal": ([0, 60], [1, 1])}, "never changes"),
        ({"signal": ([5, 60], [1, 2])}, "needs a level at rest"),
        ({"signal": ([0, 2], [1, 2])}, "units of time seem to differ"),
        ({"signal": [1, 2, 3]}, "two columns"),
    ],
)
def test_what_cannot_be_fitted_is_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_response(RISING, TIME, **options)


def test_a_change_that_one_replicate_lacks_is_not_claimed():
    parts = [cells([(8, {"k_on": fold})], TIME[::2], seed) for seed, fold in enumerate([5, 1.5])]
    how = {"replicate": np.repeat([1, 2], len(TIME) // 2), "changes": "k_on", "half_life": 25}
    fit = fit_response(np.concatenate(parts), np.tile(TIME[::2], 2), "step", **how, **QUICK)
    assert fit.plausible == ["k_on"] and holds(fit.summary(), k_on_fold=1) and fit.changed == []
