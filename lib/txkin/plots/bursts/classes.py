"""Cells with one copy of a gene beside cells with two, and the areas that tell them apart."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from txkin.models.bursts import powell
from txkin.plots import style
from txkin.plots.bursts import counts

#: By number of copies.
CLASS_COLOURS = {1: style.ORANGE, 2: style.GREEN}
_DASHES = {1: "-", 2: "--"}
_COPIES = {1: "one copy", 2: "two copies"}


def classes_figure(
    classes: Mapping[int, np.ndarray],
    names: Mapping[int, str],
    predicted: np.ndarray | None = None,
) -> Figure:
    """Returns both classes' histograms and CDFs, under any rows of `predicted`."""
    fig, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.1))
    width = _width(classes)
    for n, sample in classes.items():
        cells, colour = np.bincount(sample), CLASS_COLOURS[n]
        counts.histogram(left, cells, width=width, color=colour, alpha=0.5)
        if predicted is None:
            look = {"linewidth": 2, "linestyle": _DASHES[n], "label": names[n]}
            counts.ecdf(right, cells, color=colour, **look)
        else:
            counts.ecdf(right, cells, color=colour, alpha=0.5, label=names[n])
            counts.pmf(left, predicted[n - 1], width=width, color=colour, linestyle=_DASHES[n])
            counts.cdf(right, predicted[n - 1], color=colour)
    right.legend(loc="lower right")
    return fig


def class_fits_figure(
    classes: Mapping[int, np.ndarray], names: Mapping[int, str], models: Mapping[str, np.ndarray]
) -> Figure:
    """Returns each class under two models' predictions (a row a class), above the residuals."""
    fig, axes = plt.subplots(2, 2, figsize=(7.4, 4.6), sharex="col", height_ratios=[2, 1])
    for (top, bottom), (n, sample) in zip(axes.T, classes.items(), strict=True):
        cells = np.bincount(sample)
        width = counts.histogram(top, cells)
        starts = np.arange(0, len(cells), width)
        for (label, p), look in zip(models.items(), (style.FIT, style.RIVAL), strict=True):
            expected = len(sample) * p[n - 1, : len(cells)]
            counts.pmf(top, p[n - 1, : len(cells)], width=width, label=label, **look)
            seen, due = np.add.reduceat(cells, starts), np.add.reduceat(expected, starts)
            # This residual, unlike Pearson's, stays near normal where few cells are expected.
            residual = np.sqrt(seen) + np.sqrt(seen + 1) - np.sqrt(4 * due + 1)
            bottom.plot(starts + (width - 1) / 2, residual, **look | {"linewidth": 1.2})
        bottom.axhspan(-2, 2, color=style.GREY, alpha=0.25, linewidth=0)
        top.set(title=f"{names[n]} cells", xlabel="")
        bottom.set(xlabel="mRNAs per cell", ylabel="Misfit (s.d.)")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return fig


def areas_figure(areas: ArrayLike, cuts: np.ndarray, share: float, label: str) -> Figure:
    """Returns the areas' CDF, the threshold at its quantile `share`, and the band left out."""
    fig, ax = plt.subplots()
    values = np.asarray(areas, dtype=float)
    left, right = np.quantile(values, [0.002, 0.998])
    sns.ecdfplot(x=values, color=style.GREY, linewidth=2, label="data", ax=ax)
    ax.axvspan(cuts[0], cuts[2], label="middle class", **style.BAND)
    ax.plot([left, cuts[1], cuts[1]], [share, share, 0], label="threshold", **style.FIT)
    ax.text(left, share + 0.02, rf"  $\phi$ = {share:.3f}")
    ax.set(xlabel=label, ylabel="Cumulative probability", xlim=(left, right), ylim=(0, 1.02))
    ax.legend(loc="lower right")
    return fig


def ages_figure(mrna: ArrayLike, age: ArrayLike, assumed: float) -> Figure:
    """Returns the mean count in groups of cells of similar age."""
    cells = pd.DataFrame({"mrna": mrna, "age": age}).dropna()
    bins = pd.qcut(cells["age"], np.clip(len(cells) // 30, 3, 20), duplicates="drop")
    groups = cells.groupby(bins, observed=True)
    fig, ax = plt.subplots()
    mean = groups.mean()
    ax.errorbar(mean["age"], mean["mrna"], 1.96 * groups["mrna"].sem(), label="data", **style.DATA)
    ax.axvline(assumed, label="assumed replication age", **style.RIVAL)
    ax.set(xlabel="Age judged from area (cell cycles)", ylabel="Mean mRNAs per cell")
    ax.set(xlim=(0, 1), ylim=(0, None))
    ax.legend(loc="lower right")
    return fig


def draw_ages(ax: Axes, replication_age: float) -> None:
    """Draw Powell's density, shaded by the number of copies."""
    for n, start, end in ((1, 0.0, replication_age), (2, replication_age, 1.0)):
        age = np.linspace(start, end, 12)
        ax.fill_between(
            age, powell.density(age), label=_COPIES[n], fc=CLASS_COLOURS[n], alpha=0.6, lw=0
        )
    ax.set(xlabel="Age (cell cycles)", ylabel="Density", xlim=(0, 1), ylim=(0, 1.5))


def draw_mixture(ax: Axes, predicted: np.ndarray, one_copy: float, width: int) -> None:
    """Draw two classes' distributions, each scaled by its share, and their sum."""
    parts = predicted * [[one_copy], [1 - one_copy]]
    for n, part in enumerate(parts, start=1):
        look = {"color": CLASS_COLOURS[n], "linewidth": 1.4, "linestyle": _DASHES[n]}
        counts.pmf(ax, part, width=width, label=_COPIES[n], **look)
    counts.pmf(ax, parts.sum(axis=0), width=width, label="mixture")


def _width(classes: Mapping[int, np.ndarray]) -> int:
    return max(counts.bin_width(np.bincount(sample)) for sample in classes.values())
