import numpy as np
import pytest
from scipy import stats

from txkin import HiddenTF, InputError, Series
from txkin.inference.rhythms.hidden.nested import sample
from txkin.inference.rhythms.hidden.unknowns import BINDING_L
from txkin.inference.rhythms.hidden.verdict import Evidence
from txkin.inference.rhythms.posterior import Posterior
from txkin.models.rhythms.fourier import basis
from txkin.rhythms import set_up

T = np.arange(0, 48.0, 4)


def triplicates(amplitude):
    rng = np.random.default_rng(0)
    return (2 + amplitude * np.cos(T * np.pi / 12)) * rng.lognormal(0, 0.05, (3, T.size))


def setup_of(values, noise):
    series = Series.from_values("g", np.resize(T, values.size), values.ravel(), noise)
    return set_up(series, series)


def test_the_band_of_a_known_factor_has_no_width_unless_roughness_is_asked_for():
    setup = setup_of(triplicates(1), "log")
    model = setup.models["activator"]
    known = Posterior(setup, model, np.full((20_000, model.ndim), 0.3))
    smooth, rough = known.hidden(), known.hidden(roughness=0.1)
    np.testing.assert_allclose(smooth.low, smooth.high)
    # The 2.5% point of 20,000 normal draws has a standard error of 0.019, so this allows four.
    expected = np.broadcast_to([0, -0.196, 0.196], rough.shape)
    np.testing.assert_allclose(np.log(rough / smooth), expected, atol=0.008)


def test_the_band_and_the_test_of_fit_are_calibrated_on_data_from_the_model():
    """With the truth drawn from the prior, a 95% band holds it 95% of the time, exactly."""
    rng, t = np.random.default_rng(0), np.tile(T, 3)
    setup = set_up(
        Series.from_values("known", T, np.ones(T.size), "log"),
        setup_of(triplicates(1), "log").target,
    )
    model, covered, p_values = setup.models["activator"], [], []
    for _ in range(150):
        truth = Posterior(setup, model, rng.standard_normal((1, model.ndim)))
        m = truth.target()["median"].to_numpy()[model.at]
        values = np.tile(m, 3) * rng.lognormal(0, truth.draws().sigma[0], t.size)
        y = Series.from_values("g", t, values, "log")
        seen = model._replace(mean=y.mean, scatter=y.scatter)
        found = Posterior(setup._replace(target=y), seen, sample(seen, rng, 40).points)
        band, B = found.hidden(), 1 + basis(T, setup.periods) @ truth.states[0]
        covered.append(np.mean((band.low <= B) & (band.high >= B)))
        p_values.append(found.misfit()[1])
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * stats.sem(covered))
    assert np.mean(np.array(p_values) < 0.01) < 0.03


@pytest.mark.parametrize("noise", ["log", "linear"])
@pytest.mark.parametrize("amplitude", [0, 0.1])
def test_the_misfit_of_a_constant_is_the_analysis_of_variance(noise, amplitude):
    values = triplicates(amplitude)
    setup = setup_of(values, noise)
    model = setup.models["constant"]
    # The point whose level is the grand mean. Its prior is log-normal, about 1.
    log_level = setup.target.mean.mean() if noise == "log" else 0
    point = np.array([[log_level / model.prior[0, 1], 0]])
    chi2, p_value = Posterior(setup, model, point).misfit()
    f = stats.f_oneway(*(np.log(values) if noise == "log" else values).T).statistic
    assert chi2 == pytest.approx(f * (T.size - 1))
    assert p_value == pytest.approx(stats.f.sf(chi2 / T.size, T.size, 2 * T.size))


def test_there_is_no_misfit_without_replicates():
    setup = setup_of(triplicates(1)[0], "log")
    assert np.isnan(Posterior(setup, setup.models["constant"], np.zeros((1, 2))).misfit()).all()


@pytest.mark.parametrize(("amplitude", "fits"), [(0, True), (1, False)])
def test_a_best_model_that_misses_the_means_qualifies_the_finding_and_has_no_sign(amplitude, fits):
    setup = setup_of(triplicates(amplitude), "log")
    # At these points the target is level: the regulator has no effect, and B has no swing.
    evidence = {
        name: Evidence(10.0 * (name == "activator"), 0.1, np.zeros((1, model.ndim)), 2, True)
        for name, model in setup.models.items()
    }
    evidence["activator"].points[0, BINDING_L] = -20
    found = HiddenTF(setup, evidence)
    assert found.to_dict()["fits"] is fits
    assert found.sign == ("activator" if fits else "undetermined")
    assert ("but no model fits" in found.brief().verdict[0]) != fits


@pytest.mark.parametrize("shape", [(1, 2), (5,), (1, 500)])
def test_points_of_the_wrong_shape_do_not_reach_compiled_code(shape):
    model = setup_of(triplicates(1), "log").models["activator"]
    for method in (model.log_likelihood, model.curves):
        with pytest.raises(InputError, match="rows of"):
            method(np.zeros(shape))
