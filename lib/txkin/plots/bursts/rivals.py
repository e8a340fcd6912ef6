"""Several promoter models side by side: their profiles, and their intervals in many experiments."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from txkin.inference.engine.profile import DROP
from txkin.plots import style

#: Each model's line.
MODEL_LOOKS: dict[str, dict[str, Any]] = {
    "two-state": style.FIT,
    "leaky": {"color": style.GREEN, "linestyle": "--", "linewidth": 1.6},
    "silent": {"color": style.PURPLE, "linestyle": ":", "linewidth": 2.0},
    "extrinsic": style.RIVAL,
    "refractory": {"color": style.BLACK, "linestyle": (0, (5, 2, 1, 2, 1, 2)), "linewidth": 1.1},
}


def union_figure(profiles: pd.DataFrame, best: float, label: str) -> Figure:
    """Returns several models' profiles of one quantity, with the range across them shaded.

    Args:
        profiles: Log-likelihoods, with a row for each value and a column for each model.
        best: The highest log-likelihood of any model.
        label: The quantity's name and unit.
    """
    fig, ax = plt.subplots(figsize=(6.8, 3.6))
    heights = profiles - best
    for name, height in heights.items():
        ax.plot(height, label=style.literal(name), **MODEL_LOOKS.get(name, {}))
    union = heights.max(axis=1)
    shade: dict[str, Any] = style.BAND | {"color": style.GREY, "label": "range across models"}
    ax.fill_between(union.index, -DROP, union, where=union >= -DROP, interpolate=True, **shade)
    ax.axhline(-DROP, color=style.GREY, linewidth=1)
    # Deep enough to show the peak of the worst model.
    floor = min(-6, 1.2 * heights.max().min() - 3)
    ax.set(xscale="log", xlabel=label, ylabel="Log-likelihood − best", ylim=(floor, -floor / 20))
    style.plain_log_ticks(ax.xaxis)
    fig.legend(loc="outside upper center", ncols=3)
    return fig


def draw_coverage(ax: Axes, low: ArrayLike, high: ArrayLike, truth: float, fold: float = 6) -> None:
    """Draw an interval for each experiment, on a log axis that spans `fold` each side of `truth`.

    Those that miss the truth are thicker, and in another colour. The title counts the others.
    """
    floor, ceiling = truth / fold, truth * fold
    ends = np.array([low, high], dtype=float)
    holds, place = (ends[0] <= truth) & (truth <= ends[1]), np.arange(ends.shape[1]) + 1
    for chosen, colour, width in ((holds, style.BLUE, 1.0), (~holds, style.VERMILION, 1.8)):
        ax.vlines(place[chosen], *ends[:, chosen].clip(floor, ceiling), color=colour, lw=width)
    ax.axhline(truth, **style.TRUTH)
    ax.set(yscale="log", ylim=(floor, ceiling), title=f"{holds.sum()} of {len(holds)} hold it")
    style.plain_log_ticks(ax.yaxis)
