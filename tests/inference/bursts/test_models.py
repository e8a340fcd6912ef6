"""Every model on the engine: maxima, intervals, posteriors and tests."""

import pickle

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import txkin
from txkin import InputError, Scheme, telegraph
from txkin.inference.bursts.analysis import predictions
from txkin.inference.bursts.analysis.solution import solve
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.data.sample import Sample
from txkin.inference.bursts.fast import solution as fast_solution
from txkin.inference.bursts.fast.solution import FastSolution

DROP = stats.chi2.ppf(0.95, 1) / 2
STEM = txkin.datasets.cells("stem_cell_counts").groupby("gene")["mrna"]
DATA = {"lacUV5": txkin.datasets.cells("lacuv5_counts")["mrna"], **dict(list(STEM))}
CYCLE = {("off", "on"): "k_on", ("on", "spent"): "k_off", ("spent", "off"): "k_recover"}
BASE = {"k_on": 1.5, "k_off": 3, "r": 45}
TRUTHS = {
    "two-state": BASE,
    "leaky": BASE | {"leak": 3},
    "silent": BASE | {"silent": 0.15},
    "extrinsic": BASE | {"k_on": 0.6, "k_off": 0.7, "cv": 0.3},
    "refractory": BASE | {"k_recover": 2},
    "deep-off": BASE | {"k_on": 4, "k_sleep": 0.5, "k_wake": 0.3},
}


def alone(counts, **options):
    return txkin.fit(counts, **{"rivals": False, "posterior": False} | options)


@settings(derandomize=True, deadline=None, max_examples=40, database=None, phases=[Phase.generate])
@given(
    st.tuples(st.floats(-2, 3), st.floats(-3, 5), st.floats(-1, 3)),
    st.integers(20, 3000),
    st.booleans(),
)
def test_the_fast_path_agrees_with_the_engine(logs, cells, varied):
    k_on, k_off, mean = np.exp(logs)
    rng = np.random.default_rng(cells)
    size, copies = rng.lognormal(0, 0.3 * varied, cells), rng.integers(1, 2 + varied, cells)
    counts = telegraph.rvs(k_on, k_off, mean * (1 + k_off / k_on) * size * copies, random_state=rng)
    assume(np.count_nonzero(counts) > 1 and counts.max() < 300)
    data = Sample(experiment(counts, copies=copies, size=size, size_power=1)).data
    fast = FastSolution(data)
    (slow,) = solve(txkin.model("two-state"), [data], [fast.nodes])
    assert slow.ll == pytest.approx(fast.ll, abs=0.002 + 0.006 * varied)
    # Where a profile is nearly flat its end is not sharp, so compare the heights there.
    for quantity, (ours, theirs) in enumerate(zip(slow.table, fast.table, strict=True)):
        for end in (1, 2):
            if np.isfinite(ours[end]) or np.isfinite(theirs[end]):
                places = np.clip([ours[end], theirs[end]], -15, 15)
                assert slow.heights(quantity, places) == pytest.approx(slow.ll - DROP, abs=0.02)


def test_the_fast_comparison_agrees_with_the_engine(monkeypatch):
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    k_on, k_off, mean = np.exp(rng.uniform([-1.5, -2, 0], [2, 4, 3], (40, 3))).T[..., None]
    k_on, r = k_on * rng.lognormal(0, 0.5, (40, 1)) ** groups, mean * (1 + k_off / k_on)
    options = {"groups": groups, "size": None, "rivals": False}
    fast = txkin.fit_genes(counts := telegraph.rvs(k_on, k_off, r, random_state=rng), **options)
    monkeypatch.setattr(fast_solution, "suits", lambda *_: False)
    slow = txkin.fit_genes(counts, **options)
    for name in ("k_on", "burst_size"):
        ends = [f"{name}_fold_low", f"{name}_fold_high"]
        np.testing.assert_allclose(slow[ends], fast[ends], rtol=0.11)
        chi2 = (stats.chi2.isf(table[f"{name}_p"], 1) for table in (slow, fast))
        np.testing.assert_allclose(*chi2, rtol=0.03, atol=0.3)


def test_the_fast_test_of_fit_agrees_with_the_engine():
    data = Sample(experiment(DATA["lacUV5"])).data
    fast, (slow,) = FastSolution(data), solve(txkin.model("two-state"), [data])
    assert predictions.goodness(slow, data) == pytest.approx(
        predictions.goodness(fast, data), abs=0.02
    )


@pytest.mark.parametrize(
    ("gene", "maxima", "extrinsic"),
    [
        (
            "lacUV5",
            (-9464.440, -9463.637, -9459.131, -9464.440, -9460.033),
            (2.906, 1.491, 28.33, 0.276),
        ),
        (
            "Rex1",
            (-1615.415, -1616.514, -1603.086, -1616.514, -1603.245),
            (0.706, 0.337, 205.7, 0.3125),
        ),
        (
            "Nanog",
            (-1518.430, -1517.367, -1512.365, -1518.430, -1512.535),
            (0.746, 0.612, 159.7, 0.404),
        ),
    ],
)
def test_reference_maxima(gene, maxima, extrinsic):
    fits = {name: alone(DATA[gene], model=name) for name in list(TRUTHS)[1:]}
    assert [fit.max_log_likelihood for fit in fits.values()] == pytest.approx(maxima, abs=0.01)
    assert list(fits["extrinsic"].mle.values())[:4] == pytest.approx(extrinsic, rel=0.003)
    assert (fits["deep-off"].limit, fits["deep-off"].mle["k_off"]) == ("bursty", np.inf)
    assert fits["refractory"].mle["k_recover"] == np.inf


@pytest.mark.parametrize("name", TRUTHS)
def test_the_ends_of_an_interval_agree_with_scipy(name):
    model, truth = txkin.model(name), TRUTHS[name]
    m, cells = np.unique(model.rvs(3000, 0, **truth), return_counts=True)
    fit = alone(m, frequency=cells, model=name)
    free = [key for key in truth if key != "r"]

    def cost(logs, burst_size):
        values = dict(zip(free, np.exp(logs.clip(-12, 12)), strict=True))
        if values.get("silent", 0) >= 1 or values.get("cv", 0) > 1:
            return np.inf
        return -cells @ model.logpmf(m, **values, r=burst_size * values["k_off"])

    for end in fit.summary().loc["burst_size", ["profile_low", "profile_high"]]:
        start, options = np.log([truth[key] for key in free]), {"fatol": 1e-4, "xatol": 1.0}
        for _ in range(3):
            found = optimize.minimize(cost, start, (end,), "Nelder-Mead", options=options)
            start = found.x
        assert -found.fun == pytest.approx(fit.max_log_likelihood - DROP, abs=0.02)


@pytest.mark.parametrize("name", TRUTHS)
@pytest.mark.parametrize("copy_model", ["independent", "synchronised"])
def test_sizes_and_copies_give_the_exact_sum(name, copy_model):
    model, truth, rng = txkin.model(name), TRUTHS[name] | {"r": 15}, np.random.default_rng(0)
    size = rng.lognormal(0, 0.25, 300)
    together = copy_model == "synchronised"

    def scaled(values):
        factor = size / size.mean() * (3 if together else 1)
        return values | {key: values[key] * factor for key in ("r", "leak") if key in values}

    counts = model.rvs(None, rng, copies=1 if together else 3, **scaled(truth))
    fit = alone(counts, model=name, size=size, size_power=1, copies=3, copy_model=copy_model)
    best = {key: value.item() for key, value in fit._analysis.solution.values.items()}
    exact = [
        model.logpmf(counts, copies=1 if together else 3, **scaled(v)).sum() for v in (best, truth)
    ]
    assert fit.max_log_likelihood == pytest.approx(exact[0], abs=0.01)
    assert 0 < exact[0] - exact[1] < stats.chi2.isf(1e-4, len(truth)) / 2
    assert fit.pmf(np.arange(600)).sum() == pytest.approx(1, abs=1e-4)


def test_a_scheme_in_python_or_yaml_is_the_named_model(tmp_path):
    counts = txkin.model("refractory").rvs(20_000, 0, k_on=1, k_off=3, r=60, k_recover=3)
    lines = [f"  {here} -> {there}: {rate}" for (here, there), rate in CYCLE.items()]
    (file := tmp_path / "cycle.yaml").write_text(
        "\n".join(["transitions:", *lines, "transcription: {on: r}"])
    )
    named = alone(counts, model="refractory")
    for model in (Scheme(CYCLE, {"on": "r"}), str(file)):
        fit = alone(counts, model=model)
        assert fit.max_log_likelihood == pytest.approx(named.max_log_likelihood, abs=0.002)
        ends = ["profile_low", "profile_high"]
        ours, theirs = fit.summary()[ends], named.summary()[ends].loc[fit.summary().index]
        np.testing.assert_allclose(ours, theirs, rtol=0.005)
        assert "Swapping k_on and k_recover changes nothing" in fit.sentences()["swaps"]


def test_a_scheme_with_no_off_state_is_fitted_and_compared():
    levels = Scheme(
        {("low", "high"): "up", ("high", "low"): "down"}, {"low": "r_low", "high": "r_high"}
    )
    counts = levels.rvs(2000, 0, up=0.5, down=0.5, r_low=5, r_high=40)
    fit = txkin.fit(counts, model=levels)
    assert fit.max_log_likelihood == pytest.approx(
        fit.models().at["leaky", "log_likelihood"], abs=0.01
    )
    assert "burst_size" not in fit.mle
    groups = txkin.fit_groups(counts, np.arange(2000) % 2, model=levels, rivals=False)
    assert groups.changes["parameter"].tolist() == ["mean", "fano"]
    assert "mean count does not differ significantly" in str(groups)


@pytest.mark.parametrize("name", ["leaky", "silent", "refractory"])
def test_true_models_pass_their_test_at_the_stated_rate_and_a_third_peak_does_not(name):
    counts = txkin.model(name).rvs((300, 300), 0, **TRUTHS[name] | {"r": 20})
    p = txkin.fit_genes(counts, model=name, size=None, jobs=1)["p_value"]
    assert stats.binomtest(int((p < 0.05).sum()), 300, 0.05).pvalue > 1e-3
    peaks = stats.poisson.rvs(np.repeat([2, 20, 60], 100), random_state=0)
    assert alone(peaks, model=name).goodness_of_fit["p_value"] < 1e-4


FEW = txkin.model("leaky").rvs(15, 0, k_on=1, k_off=3, r=12, leak=1)
OWN = {"k_on": stats.uniform(0.2, 4), "k_off": stats.gamma(3), "r": stats.lognorm(0.7, scale=15)}


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("leaky", {"leak": stats.expon()}),
        ("silent", {"silent": stats.beta(1, 4)}),
        ("extrinsic", {"cv": stats.uniform(0, 0.6)}),
        ("refractory", {"k_recover": stats.gamma(2, scale=0.5)}),
        ("refractory", {"k_recover": OWN["k_on"]}),
        ("deep-off", {"k_sleep": stats.expon(), "k_wake": stats.gamma(2)}),
    ],
)
def test_a_posterior_under_the_user_s_prior_agrees_with_weighted_draws_from_it(name, extra):
    """Importance sampling in the parameters themselves needs no Jacobian, so it checks ours."""
    model, prior, rng = txkin.model(name), OWN | extra, np.random.default_rng(0)
    draws = {key: one.rvs((40_000, 1), random_state=rng) for key, one in prior.items()}
    weight = special.softmax(model.logpmf(FEW, **draws).sum(axis=1))
    if extra.get("k_recover") is OWN["k_on"]:
        draws["k_on"], draws["k_recover"] = np.sort([draws["k_on"], draws["k_recover"]], axis=0)
    fit = alone(FEW, model=name, prior=prior, posterior=True)
    error = np.sqrt(weight @ weight + 1 / fit.effective_samples)
    assert fit.converged and error < 0.04
    for key, values in draws.items():
        for q in (0.1, 0.5, 0.9):
            below = weight @ (values[:, 0] < fit.posterior.draws[key].quantile(q))
            assert below == pytest.approx(q, abs=4 * error * np.sqrt(q * (1 - q)))


def test_a_prior_may_be_a_function_or_an_object():
    class Own:
        logarithmic = True

        def log_density(self, log_rates):
            return txkin.WeakPrior((1, 3, 12), 0.3).log_density(log_rates)

    def function(k_on, k_off, r):
        return stats.lognorm.logpdf([k_on, k_off / 3, r / 12], 0.3 * np.log(10)).sum(axis=0)

    fits = [
        alone(FEW, prior=p, posterior=True)
        for p in (txkin.WeakPrior((1, 3, 12), 0.3), Own(), function)
    ]
    for fit in fits[1:]:
        below = (fit.posterior.draws < fits[0].summary()["median"]).mean()
        assert below.to_numpy() == pytest.approx(0.5, abs=4 * 0.5 * np.sqrt(2 / 2000))
        assert fit.to_dict()["prior"] == "user's"


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ({"leak": stats.expon()}, "describes leak, but the parameters"),
        ({"k_on": 3}, "must give a log density"),
        (lambda k_on: 0, "must give a log density"),
        (7, "weak or thermodynamic"),
        ({"k_on": stats.uniform(-5, 1)}, "No rates that the prior allows"),
    ],
)
def test_a_faulty_prior_is_refused(prior, cause):
    with pytest.raises(InputError, match=cause):
        alone(FEW, prior=prior, posterior=True)


def test_a_result_survives_pickling():
    fit = txkin.fit(FEW)
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()
