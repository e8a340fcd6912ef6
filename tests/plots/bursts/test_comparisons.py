import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import txkin
from txkin import plots
from txkin.plots.bursts import comparisons


@pytest.fixture(scope="module")
def panel():
    """Two genes triple in the fed cells, and one of those has a single dish a side."""
    rng = np.random.default_rng(0)
    dishes = [
        pd.DataFrame(
            {"count": rng.poisson(rng.gamma(2, 5 * fold ** (group == "fed"), 200))}
            | {"gene": gene, "group": group, "replicate": f"{group}{dish}"}
        )
        for gene, fold, n in (("flat", 1, 3), ("up", 3, 3), ("lone", 3, 1))
        for group in ("starved", "fed")
        for dish in range(n)
    ]
    yield txkin.fit_panel(pd.concat(dishes, ignore_index=True), rivals=False, jobs=1)
    plt.close("all")


def test_a_panel_says_which_group_is_over_which_and_stars_only_what_replicates_confirm(panel):
    figure = comparisons.panel_figure(panel)
    means = figure.axes[0]
    genes = [text.get_text() for text in means.get_yticklabels()]
    assert figure.get_supxlabel() == "Fold change: fed over starved"
    assert {genes[x.get_position()[1]]: x.get_text() for x in means.texts} == {
        "up": "*",
        "lone": "†",
    }
    (hollow,) = (line for line in means.lines if line.get_label() == "_unreplicated")
    assert genes[hollow.get_ydata()[0]] == "lone"
    assert figure.axes[1].get_xlabel() == "Noise"


def test_groups_show_each_replicate_and_the_fold_in_the_noise(panel):
    figure = plots.groups_figure(panel.genes["up"], title="$Up", by="diet")
    means = figure.axes[0]
    circles = [line.get_xdata() for line in means.lines if line.get_label() == "_replicate"]
    assert np.array(circles) == pytest.approx(np.array([[10] * 3, [30] * 3]), rel=0.15)
    assert (figure.get_suptitle(), means.get_ylabel()) == (r"\$Up", "Diet")
    (noise,) = (ax for ax in figure.axes if ax.get_xlabel() == "Noise")
    (dot,) = (line for line in noise.lines if line.get_label() == "_estimate")
    assert dot.get_xdata()[0] == pytest.approx(16 / 6, rel=0.2)
