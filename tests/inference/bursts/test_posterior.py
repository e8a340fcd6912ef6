import numpy as np
import pytest
import slow_search
from scipy import special

import txkin
from txkin import telegraph

COUNTS = telegraph.rvs(1.5, 4, 12, 25, random_state=0)


@pytest.mark.parametrize("name", ["weak", "thermodynamic"])
def test_the_chains_agree_with_weighted_draws_from_the_prior(name):
    """Importance sampling in the rates themselves needs no Jacobian, so it checks ours."""
    rng = np.random.default_rng(0)
    if name == "weak":
        prior = txkin.WeakPrior()
        logs = rng.normal(np.log([1, 10, 100]), 1.5 * np.log(10), (300_000, 3))
        log_weight = 0
    else:
        prior = txkin.ThermodynamicPrior(bounds=(10, 60, 100))
        logs = np.log(rng.uniform(0, prior.bounds, (300_000, 3)))
        log_weight = -0.5 * ((logs[:, 0] - logs[:, 1] - prior.mu) / prior.sigma) ** 2
    weight = special.softmax(log_weight + slow_search.log_likelihood(COUNTS, logs))
    fit = txkin.fit(COUNTS, prior=prior)
    error = np.sqrt(weight @ weight + 1 / fit.effective_samples)
    assert fit.converged
    assert error < 0.04
    for column, draws in zip(logs.T, fit.posterior.draws.to_numpy().T, strict=False):
        for q in (0.1, 0.5, 0.9):
            below = weight @ (np.exp(column) < np.quantile(draws, q))
            assert below == pytest.approx(q, abs=4 * error * np.sqrt(q * (1 - q)))


def test_a_chain_cut_short_says_so():
    fit = txkin.fit(COUNTS, max_steps=20)
    assert fit.to_dict()["converged"] is False
    assert fit.summary().columns[0] == "converged"
    assert "have not converged" in fit._repr_html_()
    assert fit.parts()[0].startswith("The sampler has NOT converged")


def test_a_prior_that_the_data_contradict_is_flagged():
    counts = telegraph.rvs(2, 0.5, 40, 2000, random_state=0)
    assert not txkin.fit(counts).prior_conflict
    assert "conflicts" in str(txkin.fit(counts, prior="thermodynamic"))


def test_the_mode_can_lie_on_a_bound_of_the_prior():
    counts = telegraph.rvs(2, 10, 400, 2000, random_state=0)
    fit = txkin.fit(counts, prior=txkin.ThermodynamicPrior(bounds=(20, 1000, 280)))
    assert fit.map["r"] == pytest.approx(280, rel=1e-3)
    assert fit.posterior.draws["r"].max() <= 280


def test_the_chains_reach_arviz_in_the_units_reported():
    fit = txkin.fit(COUNTS, lifetime="1min")
    chains = fit.posterior.to_arviz()["posterior"]
    assert chains["k_on"].dims == ("chain", "draw")
    assert float(chains["k_on"].median()) == pytest.approx(fit.summary()["median"]["k_on"])
    assert chains.attrs["rate_unit"] == "per second"
