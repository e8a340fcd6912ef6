import numpy as np
import pytest
from scipy import stats

import txkin
from txkin import telegraph
from txkin.inference.engine.goodness import pearson


def test_bins_are_pooled_until_they_expect_five_cells():
    observed, expected = np.array([1.0, 6, 9, 2, 1, 0, 1]), np.array([2.0, 4, 7, 5.5, 1])
    assert pearson(observed, expected) == pytest.approx((1 / 6 + 4 / 7 + 9 / 7, 3))


@pytest.mark.parametrize("uneven", [False, True])
def test_true_models_are_rejected_at_the_stated_rate(uneven):
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 0.45 * uneven, 300)
    counts = telegraph.rvs(1, 3, 8 * size, (1500, 300), rng)
    p = txkin.fit_genes(counts, size=size if uneven else "none")["p_value"]
    assert 0.03 < (p < 0.05).mean() < 0.07


def test_a_third_peak_is_rejected():
    counts = stats.poisson.rvs(np.repeat([2, 20, 60], 100), random_state=0)
    fit = txkin.fit(counts, posterior=False)
    assert fit.goodness_of_fit["p_value"] < 1e-6
    assert (
        "no model comes close" in fit.brief().verdict[0]
        and "does not fit" in fit.sentences()["fit"]
    )
