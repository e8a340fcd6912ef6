"""Figures of counts over time, and of the responses fitted to them."""

import math
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from txkin.plots import style
from txkin.plots.bursts import counts, intervals
from txkin.plots.labels import add_title, short_labels
from txkin.words.numbers import p_value, round_number
from txkin.words.short.quoting import factor

if TYPE_CHECKING:
    from txkin.inference.bursts.response.genes import Responses
    from txkin.inference.bursts.response.result import Response

_MARKERS = "os^Dv<>P"


def _time_label(unit: str | None) -> str:
    return f"Time ({unit}s)" if unit else "Time"


def mechanism_label(response: "Response", mechanism: str) -> str:
    """Returns a mechanism's name, with its rates as symbols."""
    return " with ".join(response.quantities[rate].symbol for rate in mechanism.split("+"))


def distributions_figure(response: "Response", *, title: str = "") -> Figure:
    """Each time's histogram under the best fit, with the p-value of its test.

    If most cells have no mRNA at several times, the vertical axis is logarithmic, and each time has
    its own horizontal one.
    """
    cells, fitted, times = response.histograms(), response.pmfs(), response.times()
    columns = 2 if len(cells) <= 4 else 3 if len(cells) <= 9 else 4 if len(cells) <= 24 else 5
    rows = math.ceil(len(cells) / columns)
    size = max(6.4, 1.8 * columns), 0.7 + 0.3 * bool(title) + 1.45 * rows
    arms = _arm_names(response, times)
    empty = cells[:, 0] / cells.sum(axis=1)
    # On a linear axis, the bar at zero would flatten all the others.
    log = bool(np.mean(empty > 0.5) > 0.2)
    figure, axes = plt.subplots(
        rows, columns, figsize=size, sharex=not log, sharey=log, squeeze=False
    )
    # A few cells far out would squeeze every histogram into a corner.
    tops = [np.searchsorted(row.cumsum(), (0.999 if log else 0.995) * row.sum()) for row in cells]
    for i, (ax, seen, due) in enumerate(zip(axes.flat, cells, fitted, strict=False)):
        width = counts.histogram(ax, seen, width=counts.bin_width(np.trim_zeros(seen, "b")))
        counts.pmf(ax, due, width=width, label="fit", linewidth=1.5)
        unit = f" {response.time_unit}s" if response.time_unit else ""
        top = max(tops[i] + 2, 10) if log else max(tops) + 2
        title_here = f"{round_number(times.index[i], 4)}{unit}{arms[i] and f', {arms[i]}'}"
        ax.set(xlabel="", ylabel="", xlim=(-0.5 - 0.02 * top * log, top), title=title_here)
        notes = [f"{math.floor(1000 * empty[i]) / 10:g}% have none"] * log
        notes += [p_value(p) for p in times["p_value"].iloc[i : i + 1].dropna()]
        ax.text(0.99, 0.97, "\n".join(notes), transform=ax.transAxes, ha="right", va="top", size=8)
        ax.locator_params("x" if log else "both", nbins=3)
        ax.tick_params(labelbottom=log or i + columns >= len(cells))
    if log:
        axes[0, 0].set(yscale="log", ylim=(0.3 / cells.sum(axis=1).max(), 1.5))
        axes[0, 0].set_label("_logarithmic")
        axes[0, 0].set_yticks([y for y in (1, 1e-2, 1e-4) if y > axes[0, 0].get_ylim()[0]])
        axes[0, 0].yaxis.set_major_formatter("{x:g}")
        axes[0, 0].minorticks_off()
    for ax in axes.flat[len(cells) :]:
        ax.remove()
    figure.supxlabel("mRNAs per cell", size=10)
    figure.supylabel("Share of cells", size=10)
    add_title(figure, title)
    return figure


def moments_figure(response: "Response", rival: str | None = None, *, title: str = "") -> Figure:
    """The mean and the noise over time, under the best fit and any `rival` mechanism.

    Each replicate has its own marker, and bars are two standard errors. An arrow marks the
    clearest change in the mean, if there is one. Conditions each have a colour instead, and doses
    a shade, with the dose–response curve in place of the noise.
    """
    slides, size = response.slides(), (7.4, 3.5 + 0.3 * bool(title))
    if response.lead is not None:
        return _arms_figure(response, size, title)
    figure, (left, right) = plt.subplots(1, 2, figsize=size, sharex=True, width_ratios=[3, 2])
    replicates = slides.groupby("replicate", sort=False)
    names = [f"replicate {name}" for name in short_labels(slides["replicate"].unique())]
    if not 1 < len(names) <= len(_MARKERS):
        names = ["data"] + ["_data"] * len(names)
    for i, (_, own) in enumerate(replicates):
        look = style.DATA | {"marker": _MARKERS[i % len(_MARKERS)], "markersize": 4.5}
        look["markerfacecolor"] = "white" if i % 2 else style.GREY
        left.errorbar(own["time"], own["mean"], 2 * own["error"], elinewidth=1, **look)
        right.plot(own["time"], own["fano"], label=names[i], **look)
    time = np.linspace(min(slides["time"].min(), 0), slides["time"].max(), 121)
    for mechanism, look in ((response.mechanism, style.FIT), (rival, style.RIVAL)):
        if mechanism:
            curve = response.curve(time, mechanism)
            label = "best fit" if rival is None else mechanism_label(response, mechanism)
            left.plot(time, curve["mean"], **look)
            right.plot(time, curve["fano"], label=label, **look)
    _furthest(left, response)
    for ax, letter, quantity in (
        (left, "A", "Mean mRNAs per cell"),
        (right, "B", "Noise (variance / mean)"),
    ):
        ax.set(xlabel=_time_label(response.time_unit), ylabel=quantity, ylim=(0, None))
        ax.set_title(letter, loc="left", weight="bold")
    figure.legend(loc="outside lower center", ncols=3 if max(map(len, names)) > 16 else 4)
    add_title(figure, title)
    return figure


def half_lives_figure(responses: "Responses", *, title: str = "") -> Figure:
    """Each gene's half-life, with its range across models if rivals were fitted."""
    rows = {}
    for gene, own in responses.genes.items():
        life = own.findings().to_quote("half_life")
        rows[gene] = (math.nan,) * 3 if "none" in own.plausible else life
    figure, ax = plt.subplots(figsize=(5.0, 1.2 + 0.3 * bool(title) + 0.2 * len(rows)))
    intervals.intervals(ax, np.array(list(rows.values()), float))
    intervals.name_rows(ax, list(rows), "Gene")
    unit = next(iter(responses.genes.values())).time_unit
    ax.set_xlabel("mRNA half-life" + f" ({unit}s)" * bool(unit))
    add_title(figure, title)
    return figure


def _arm_names(response: "Response", rows: pd.DataFrame) -> list[str]:
    """What to call the condition or the dose of each row."""
    if "dose" in rows:
        unit = response.findings().dose_unit
        return [
            f"{round_number(d)} {unit}" if unit else f"dose {round_number(d)}" for d in rows["dose"]
        ]
    labels = rows["group"].unique() if "group" in rows else []
    names = dict(zip(labels, short_labels(labels), strict=True))
    return [names[label] for label in rows["group"]] if names else [""] * len(rows)


def _arms_figure(response: "Response", size: tuple[float, float], title: str) -> Figure:
    slides = response.slides()
    slides["name"], by = _arm_names(response, slides), "dose" if "dose" in slides else "group"
    figure, (left, right) = plt.subplots(1, 2, figsize=size, width_ratios=[3, 2])
    arms = slides.groupby(by, sort=False)
    shades = plt.get_cmap("viridis")(np.linspace(0.9, 0, arms.ngroups))
    time = np.linspace(min(slides["time"].min(), 0), slides["time"].max(), 61)
    for i, (arm, own) in enumerate(arms):
        colour = shades[i] if by == "dose" else style.DISTINCT[i % len(style.DISTINCT)]
        marker = "o" if by == "dose" else _MARKERS[i % len(_MARKERS)]
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "markersize": 3.5,
            "linestyle": "none",
        }
        left.plot(own["time"], own["mean"], label=own["name"].iloc[0], **look)
        curve = response.curve(time, group=arm)
        left.plot(time, curve["mean"], color=colour, linewidth=1.3)
        if by == "group":
            right.plot(own["time"], own["fano"], **look)
            right.plot(time, curve["fano"], color=colour, linewidth=1.3)
    left.set(xlabel=_time_label(response.time_unit), ylabel="Mean mRNAs per cell", ylim=(0, None))
    if by == "dose":
        _against_dose(right, response, slides)
    else:
        right.set(xlabel=left.get_xlabel(), ylabel="Noise (variance / mean)", ylim=(0, None))
    for ax, letter in ((left, "A"), (right, "B")):
        ax.set_title(letter, loc="left", weight="bold")
    figure.legend(loc="outside lower center", ncols=5 if by == "dose" else 4)
    add_title(figure, title)
    return figure


def _against_dose(ax: Axes, response: "Response", slides: pd.DataFrame) -> None:
    """The means at the time that has the most doses, and the fit at those doses."""
    time = slides.groupby("time")["dose"].nunique()[::-1].idxmax()
    own, doses = slides[slides["time"] == time], np.unique(slides["dose"])[1:]
    ax.plot(own["dose"], own["mean"], **style.DATA)
    ax.plot(
        doses, [response.curve([time], group=dose)["mean"].item() for dose in doses], **style.FIT
    )
    ax.axhline(response.curve([0])["mean"].item(), color=style.GREY, linestyle=":", linewidth=1)
    unit, when = (
        response.findings().dose_unit,
        f"{round_number(time)} {response.time_unit or 'time unit'}s",
    )
    ax.set(
        xscale="log",
        xlabel=f"Dose ({unit})" if unit else "Dose",
        ylabel=f"Mean at {when}",
        ylim=(0, None),
    )
    style.plain_log_ticks(ax.xaxis, crowded=True)


def _furthest(ax: Axes, response: "Response") -> None:
    """The change in the mean that the short answer quotes."""
    time, rest, level, fold, low, high = response.findings().furthest
    if low <= 1 <= high or "none" in response.plausible or not rest * level:
        return
    ax.axhline(rest, color=style.GREY, linestyle=":", linewidth=1)
    arrow = {"arrowstyle": "->", "color": style.VERMILION, "linewidth": 1.5, "shrinkA": 0}
    ax.annotate("", (time, level), (time, rest), arrowprops=arrow, label="_furthest")
    side = -1 if time > np.mean(ax.get_xlim()) else 1
    ax.annotate(
        f"× {factor(fold)}\n({factor(low)} to {factor(high)})",
        (time, 0.75 * rest + 0.25 * level),
        (5 * side, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        color=style.VERMILION,
        size=9,
    )
