import matplotlib.pyplot as plt
import numpy as np
import pytest

import txkin
from txkin import plots


@pytest.fixture(scope="module")
def response():
    """A block with a half-life of 10, after which most cells soon have no mRNA."""
    rng, time = np.random.default_rng(0), np.repeat([0, 10, 20, 50, 60], 400)
    counts = rng.poisson(rng.gamma(2, 5, len(time)) * 0.5 ** (time / 10))
    yield txkin.fit_response(counts, time, "block", rivals=False, posterior=False)
    plt.close("all")


def test_the_arrow_runs_from_the_resting_mean_to_the_change_that_is_quoted(response):
    figure = plots.moments_figure(response)
    (arrow,) = (text for text in figure.axes[0].texts if text.get_label() == "_furthest")
    (time, level), (_, rest) = arrow.xy, arrow.xyann
    assert time >= 50
    assert [rest, level] == pytest.approx([10, 10 * 0.5 ** (time / 10)], rel=0.25)


def test_a_spike_at_zero_does_not_flatten_the_histograms(response):
    figure = plots.distributions_figure(response)
    assert {ax.get_yscale() for ax in figure.axes} == {"log"}
    empty = float(figure.axes[-1].texts[0].get_text().partition("%")[0])
    assert empty == pytest.approx(100 / (1 + 5 / 64) ** 2, abs=5)
    assert "logarithmic" in plots.marks(figure)
