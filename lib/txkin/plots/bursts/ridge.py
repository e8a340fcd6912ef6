"""The likelihood's ridge and a posterior, on a grid of k_on (rows) by k_off (columns)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from txkin.plots import style
from txkin.plots.bursts.estimates import label

#: Half the 95% point of χ², with two degrees of freedom and with one.
DROP, PROFILE_DROP = 2.996, 1.921
_UNIT = "per lifetime"
_REGION = "#999999"


def draw_likelihood_region(
    ax: Axes, k_on: np.ndarray, k_off: np.ndarray, height: np.ndarray
) -> None:
    """Shade the joint 95% confidence region, from the log-likelihood maximised over r.

    The dashed contour inside it is as wide and as tall as the two 95% profile intervals.
    """
    below = (height - height.max()).clip(min=-100)
    ax.contourf(k_off, k_on, below, levels=[-DROP, 1], colors=[_REGION])
    ax.plot([], [], linewidth=6, label="likelihood, joint 95%", color=_REGION)
    ax.contour(
        k_off,
        k_on,
        below,
        levels=[-PROFILE_DROP],
        colors=[style.BLACK],
        linestyles="--",
        linewidths=1,
    )
    ax.plot([], [], "--", color=style.BLACK, linewidth=1, label="each rate alone, 95%")
    ax.set(xscale="log", xlabel=label("k_off", _UNIT), xlim=k_off[[0, -1]])
    ax.set(ylabel=label("k_on", _UNIT), ylim=k_on[[0, -1]])
    if k_on[-1] > 10 * k_on[0]:
        ax.set_yscale("log")


def draw_prior_band(ax: Axes, k_on: np.ndarray, mu: float, sigma: float) -> None:
    """Shade where ln(k_on / k_off) is within two standard deviations of the prior's centre."""
    rows = np.geomspace(k_on[0], k_on[-1], 8)
    low, high = (np.clip(rows * np.exp(z * sigma - mu), *ax.get_xlim()) for z in (-2, 2))
    look: dict[str, Any] = {"fc": (style.VERMILION, 0.15), "ec": style.VERMILION, "lw": 1.2}
    ax.fill_betweenx(rows, low, high, label="prior, ±2σ", zorder=0, **look)


def draw_posterior_region(ax: Axes, k_on: np.ndarray, k_off: np.ndarray, mass: np.ndarray) -> None:
    """Outline the fewest cells of the grid that hold 95% of the posterior."""
    ranked = np.sort(mass, axis=None)
    level = ranked[np.searchsorted(ranked.cumsum(), 0.05 * ranked.sum())]
    ax.contour(k_off, k_on, mass, levels=[0.999 * level], colors=[style.BLUE], linewidths=1.8)
    ax.plot([], [], label="posterior, 95%", **style.FIT)
