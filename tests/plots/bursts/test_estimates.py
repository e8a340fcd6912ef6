import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure

import txkin
from txkin import plots
from txkin.plots.bursts import estimates


def test_the_shaded_part_of_a_profile_is_the_interval():
    cells = txkin.datasets.cells("stem_cell_counts").query("gene == 'Nanog'")
    ax = Figure().add_subplot()
    estimates.profile(ax, txkin.fit(cells["mrna"], posterior=False), "k_off")
    x = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert [x.min(), x.max()] == pytest.approx([3.207, 8.977], rel=0.005)


def test_one_genes_figure_has_the_best_model_and_the_range_across_models():
    cells = txkin.datasets.cells("lacuv5_counts")["mrna"]
    fit = txkin.fit(cells, posterior=False)
    figure = plots.ranges_figure(fit)
    plt.close(figure)
    histogram, size, *_ = figure.axes
    (curve,) = histogram.lines
    assert curve.get_label() == "extrinsic model"
    assert curve.get_ydata() == pytest.approx(fit.rival_pmf(curve.get_xdata(), "extrinsic"))
    drawn = {line.get_label(): line.get_xdata() for line in size.lines}
    # The two-state model alone gives 5.3, from 4.1 to 6.7.
    assert [*drawn["_estimate"], *drawn["_range"]] == pytest.approx([19, 8.8, 44], rel=0.03)
    assert plots.marks(figure) == "Dots are estimates. Bars are 95% ranges."
