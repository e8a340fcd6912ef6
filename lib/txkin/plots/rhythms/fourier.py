"""Figures of a fitted Fourier factor."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from txkin.inference.rhythms.fourier.fitting import FourierFit
from txkin.plots import style


def fourier_figure(fit: FourierFit, truth: tuple[ArrayLike, ArrayLike] | None = None) -> Figure:
    """The predictive mean and band over the data, and over a true curve of times and levels.

    Returns:
        The figure, with one panel.
    """
    time = fit.series.time
    band = fit.predict(np.linspace(time[0], time[-1], 200))
    fig, ax = plt.subplots()
    ax.fill_between(band.time, band.low, band.high, label="95% band", **style.BAND)
    ax.plot(band.time, band["mean"], label="predictive mean", **style.FIT)
    if truth is not None:
        ax.plot(*truth, label="truth", **style.TRUTH)
    ax.plot(time, fit.series.mean, label="data", **style.DATA)
    ax.set(xlabel="Time (h)", ylabel="Level / mean")
    fig.legend(loc="outside upper center", ncols=4)
    return fig


def modes_figure(fit: FourierFit) -> Figure:
    """The log variances that most often lead, and the share of each chain spent in each mode.

    Returns:
        The figure, with two panels.
    """
    in_mode = fit.mode[..., None] == np.arange(len(fit.states))
    first, second = np.argsort(-in_mode.mean(axis=(0, 1)))[:2]
    fig, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.3))
    draws = fit.log_V[:, :: max(1, fit.log_V.shape[1] // 500)]
    left.plot(draws[..., first].flat, draws[..., second].flat, ".", markersize=2, alpha=0.4)
    left.set(xlabel=f"ln V ({fit.states[first]})", ylabel=f"ln V ({fit.states[second]})")
    left.locator_params(nbins=5)
    chains, shares = np.arange(1, len(in_mode) + 1), in_mode.mean(axis=1)
    for i, state in enumerate(fit.states):
        lap, place = divmod(i, len(style.DISTINCT))
        bottom = shares[:, :i].sum(axis=1)
        look = {"color": style.DISTINCT[place], "hatch": "///" * lap}
        right.bar(chains, shares[:, i], bottom=bottom, label=state, ec="white", lw=0.4, **look)
    right.set(xlabel="Chain", ylabel="Share of draws", xticks=chains)
    fig.legend(loc="outside right upper", title="Largest V", reverse=True)
    return fig
