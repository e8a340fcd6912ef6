import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import plots
from txkin.plots.labels import label_dots

GROUPS = np.repeat(["$a_", "b"], 1000)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    raised = np.concatenate([txkin.telegraph.rvs(k, 100, 2000, 1000, rng) for k in (0.5, 3)])
    counts = [
        raised,
        rng.binomial(10, 0.3, 2000),
        raised * (GROUPS != "b"),
        rng.poisson(rng.gamma(1, 9, 2000)),
    ]
    frame = pd.DataFrame(counts, ["$x^{$", "steady", "gone", "bursty"])
    return txkin.fit_genes(frame, groups=GROUPS, size=None, half_life="3h")


def drawn(ax):
    lines = (line for line in ax.lines if len(line.get_xdata()) and line.get_label()[0] != "_")
    return {line.get_label(): line.get_xydata() for line in lines}


def test_a_change_is_drawn_and_named_under_its_call(table):
    means, noise, bursts = plots.changes_figure(table).axes
    assert drawn(bursts)[r"$k_\mathrm{on}$ (1)"][0] == pytest.approx([6, 1], rel=0.25)
    assert drawn(means)["to zero: at most (1)"][0, 1] == table["mean_fold_high"][2]
    assert drawn(noise)["not significant (3)"][:, 1] == pytest.approx(1, abs=0.25)
    assert {text.get_text() for text in means.texts} == {"A", r"\$x^{\$", "gone"}


def test_the_frequency_is_drawn_in_a_unit_that_suits_it(table):
    (ax,) = plots.frequency_and_size_figure(table[3:].drop(columns="rival_q")).axes
    assert ax.get_xlabel() == "Burst frequency (per hour)"
    assert ax.lines[0].get_xydata()[0] == pytest.approx([np.log(2) / 3, 9], rel=0.25)


def test_a_bursting_gene_stands_apart_from_a_steady_one_and_its_size_is_drawn():
    rng = np.random.default_rng(0)
    counts = [rng.poisson(9, 3000), rng.poisson(rng.gamma(1, 9, 3000))]
    noise, sizes = plots.bursting_figure(txkin.fit_genes(np.array(counts), size=None)).axes
    assert drawn(noise)["shown to burst (1)"][0] == pytest.approx([9, 10], rel=0.1)
    assert drawn(noise)["not shown to burst (1)"][0] == pytest.approx([9, 1], rel=0.1)
    assert sizes.lines[0].get_xdata()[0] == pytest.approx(9, rel=0.2)


def test_a_table_with_nothing_fitted_can_be_drawn():
    empty = txkin.fit_genes(np.zeros((2, 6)), groups=list("ab") * 3)
    for name in ("bursting", "frequency_and_size", "identified", "rivals", "changes"):
        getattr(plots, f"{name}_figure")(empty).canvas.draw()


def test_crowded_names_are_not_printed_over_each_other():
    fig, ax = plt.subplots()
    label_dots(ax, [(f"gene {i}", 0.5 + i / 1000, 0.5) for i in range(40)])
    fig.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) >= 8
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
