"""Figures of a search for a hidden factor."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from txkin.errors import InputError
from txkin.inference.rhythms.hidden.unknowns import MODELS, RIVAL, SIGNS
from txkin.inference.rhythms.hidden.wording import ARTICLES
from txkin.inference.rhythms.result import HiddenTF
from txkin.observations.series import Series
from txkin.plots import style
from txkin.plots.labels import short_labels

LOOKS: dict[str, dict[str, Any]] = {
    "constant": {"color": style.GREY, "linestyle": ":", "linewidth": 1.2},
    "regulator_only": style.RIVAL,
    RIVAL: {"color": style.BLACK, "linewidth": 1.1},
    "activator": style.FIT,
    "repressor": {**style.FIT, "color": style.GREEN, "linestyle": (0, (3, 1))},
}
#: More rows than this would not be legible.
_MAX_ROWS = 20
_GAIN = "Log evidence, relative to the best model without B"


def label(result: HiddenTF, model: str) -> str:
    """A model's name for a legend."""
    if model in SIGNS:
        return f"with a hidden {model}"
    gene = style.literal(result.setup.regulator.gene)
    return {"regulator_only": f"with {gene} alone", RIVAL: f"with {gene} delayed"}.get(model, model)


def draw_series(ax: Axes, series: Series, what: str = "mRNA") -> None:
    """A gene's means, with their standard errors if there are replicates, on the noise's scale."""
    error, bars = series.pooled_sd / np.sqrt(series.n), None
    if np.isfinite(series.pooled_sd):
        log_bars = series.level * np.abs(np.expm1([-error, error]))
        bars = log_bars if series.noise == "log" else error
    name = f"measured {what}"
    ax.errorbar(series.time, series.level, bars, elinewidth=0.8, label=name, **style.DATA)
    ax.set(xlabel="Time (h)", ylabel=f"{style.literal(series.gene)} {what} / mean")
    if series.noise == "log":
        ax.set_yscale("log", base=2)
        ax.yaxis.set_major_formatter("{x:.3g}")


def curve(ax: Axes, band: pd.DataFrame, look: dict[str, Any], name: str) -> None:
    """A median with its 95% band."""
    ax.fill_between(band.index, band.low, band.high, **{**style.BAND, "color": look["color"]})
    ax.plot(band.index, band["median"], label=name, **look)


def target_figure(result: HiddenTF, *, factor: bool = False) -> Figure:
    """The regulator's data and protein, above the target's data and each model's median.

    Returns:
        The figure, with two panels. With ``factor``, a third shows B under each sign that it may
        have.
    """
    fig = Figure(figsize=(7, 5.4 + 1.7 * factor))
    top, bottom, *more = fig.subplots(
        2 + factor, sharex=True, height_ratios=[2, 3, 2][: 2 + factor]
    )
    setup = result.setup
    draw_series(top, setup.regulator, "mRNA" if setup.regulator_is == "mrna" else "protein")
    protein = result[result.gain.model].regulator()
    curve(top, protein, {**style.FIT, "color": style.PURPLE}, "inferred protein, with 95% band")
    top.set(xlabel="", ylabel=f"{style.literal(setup.regulator.gene)} / mean")
    draw_series(bottom, setup.target)
    for model in MODELS:
        look = LOOKS[model] | {"linewidth": 2.8 if model == result.adopted else 1.2}
        bottom.plot(result[model].target()["median"], label=label(result, model), **look)
    for ax in more:
        for sign in [result.sign] if result.sign in SIGNS else SIGNS:
            levels = result[sign].hidden(result[sign].model.grid)
            curve(ax, levels, LOOKS[sign], f"as {ARTICLES[sign]}, with 95% band")
        ax.set(xlabel="Time (h)", ylabel="Hidden factor / mean", ylim=(0, None))
        bottom.set_xlabel("")
    for ax, letter in zip(fig.axes, "ABC", strict=False):
        _legend(ax)
        ax.text(-0.09, 1.04, letter, transform=ax.transAxes, weight="bold")
    return fig


def hidden_factor_figure(result: HiddenTF, truth: ArrayLike | None = None) -> Figure:
    """B's harmonic part under each sign, with its band. ``truth`` is B at the target's times.

    Returns:
        The figure, with one panel per sign.
    """
    fig = Figure(figsize=(7, 3.2))
    axes = fig.subplots(1, 2, sharey=True)
    for ax, sign in zip(axes, SIGNS, strict=True):
        curve(ax, result[sign].hidden(result[sign].model.grid), LOOKS[sign], "")
        if truth is not None:
            ax.plot(result.setup.target.time, truth, label="true B", **style.TRUTH)
        ax.set(xlabel="Time (h)", title=f"If B is {ARTICLES[sign]}")
    axes[0].set(ylabel="B's harmonic part / mean,\nwith 95% band", ylim=(0, None))
    if truth is not None:
        fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right")
    if not result.needs_hidden_tf:
        fig.suptitle("No hidden factor is shown, so these curves are not a finding", fontsize=10)
    return fig


def evidence_figure(result: HiddenTF) -> Figure:
    """Each model's log evidence above the best model without B, with the line that B must pass.

    Returns:
        The figure, with one row per model.
    """
    fig = Figure(figsize=(6.4, 2.7))
    ax = fig.subplots()
    table = result.summary()
    gains = table.log_evidence - table.log_evidence[result.gain.rival]
    for row, model in enumerate(MODELS):
        ax.errorbar(gains[model], row, xerr=table.error[model], fmt="o", c=LOOKS[model]["color"])
    ax.axvline(result.gain.needed, color=style.GREY, linewidth=1, label="needed to claim B")
    ax.set_yticks(range(len(MODELS)), [label(result, model) for model in MODELS])
    ax.set(xlabel=_GAIN, ylim=(len(MODELS) - 0.5, -0.5))
    _legend(ax)
    return fig


def candidates_figure(result: HiddenTF) -> Figure:
    """The twenty best candidates under each sign, beside the free-form factor and the rivals.

    Returns:
        The figure, with one row per gene.
    """
    table = result.candidates
    if table.empty:
        raise InputError("This result has no candidates. Ask for them with candidates=True.")
    genes = list(table.gene.unique()[:_MAX_ROWS])
    fig = Figure(figsize=(6.4, 1.5 + 0.25 * len(genes)))
    ax = fig.subplots()
    for sign, marker in zip(SIGNS, "^v", strict=True):
        shown = table[table.gene.isin(genes) & (table.sign == sign)]
        look = {"fmt": marker, "color": LOOKS[sign]["color"], "label": f"as {sign}"}
        ax.errorbar(shown.gain, shown.gene.map(genes.index), xerr=shown.error, **look)
    ax.axvline(0, color=style.GREY, linewidth=1, label=label(result, result.gain.rival))
    ax.axvline(result.gain.value, color=style.PURPLE, linestyle=":", label="free-form B")
    ax.set_yticks(range(len(genes)), short_labels(genes))
    ax.set(xlabel=_GAIN, ylim=(len(genes) - 0.5, -0.5))
    fig.legend(loc="outside upper center", ncols=4)
    return fig


def _legend(ax: Axes) -> None:
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
