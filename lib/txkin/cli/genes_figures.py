"""The figures of ``txkin genes --figures``, with their captions."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from txkin import writing
from txkin.cli.drawing import Picture
from txkin.errors import InputError
from txkin.locations import StrPath
from txkin.plots.bursts import genes
from txkin.rules import LEVEL
from txkin.words.numbers import counted

_FIGURES = ("changes", "bursting", "frequency_and_size", "identified", "rivals")
_SUMMARIES = ("report.html", "summary.txt")


def check_folder(folder: StrPath, inputs: Sequence[StrPath], table: StrPath) -> None:
    """Refuse a folder in which the report and its figures cannot or must not be written."""
    place = writing.check_output(folder, inputs, folder=True)
    own = Path(os.path.realpath(os.path.expanduser(table)))
    if place.is_relative_to(own):
        raise InputError(f"{table} cannot be both the table and a folder for the figures.")
    if own in [place / name for name in _SUMMARIES]:
        raise InputError(f"{table} would be replaced by the report. Give the table another name.")
    for name in (*_SUMMARIES, *(f"{k}.{ending}" for k in _FIGURES for ending in ("png", "pdf"))):
        writing.check_output(Path(folder, name), inputs)


def pictures(table: pd.DataFrame, title: str) -> Iterator[Picture]:
    """Yields every figure that the table allows, with the one that shows its finding first."""
    cells = counted(int((table["n_cells"] + table["n_missing"]).max()), "cell")
    model = f"the {table.attrs['model']} model"
    if "comparison" in table:
        bursts = " (C) Changes in bursts, for genes in which both folds have a closed range."
        yield Picture(
            "changes",
            partial(genes.changes_figure, table, title=title),
            f"Fold changes in (A) the mean and (B) the noise of {counted(len(table), 'gene')} in "
            f"{cells}: {table['comparison'].iloc[0]}.{bursts * ('burst_size_fold' in table)} Each "
            "point is a gene, grey unless its change is significant. Dashed lines mark no change.",
        )
    else:
        caption = f"The mean counts of the genes that could be fitted (blue), in {cells}."
        if "bursting_shown" in table:
            caption = (
                f"The fitted noise against the mean count, for {counted(len(table), 'gene')} in "
                f"{cells}. Each point is a gene that could be fitted, and one that is always on "
                "in identical cells would lie on the dashed line."
            )
        spreads = _spreads(table, model)
        caption = f"(A) {caption}{spreads}" if spreads else caption
        yield Picture("bursting", partial(genes.bursting_figure, table, title=title), caption)
    if "burst_size" in table:
        yield Picture(
            "frequency_and_size",
            partial(genes.frequency_and_size_figure, table),
            f"Burst size against burst frequency, if {model} is true. Each point is a gene for "
            "which both are identified.",
            folded="bursting_shown" in table,
        )
    yield Picture(
        "identified",
        partial(genes.identified_figure, table),
        f"The share of genes for which each quantity of {model} is identified, by mean count.",
        folded="bursting_shown" in table,
    )
    if "rival" in table:
        yield Picture(
            "rivals",
            partial(genes.rivals_figure, table),
            "How clearly some rival fits each gene better than the two-state model. Higher is "
            "clearer. Colours name that rival where p < 0.05, which also happens by chance."
            + " Only genes on or above the dashed line are significant among so many."
            * bool((table["rival_q"] < LEVEL).any()),
        )


def _spreads(table: pd.DataFrame, model: str) -> str:
    said = {"burst_size": f"burst sizes, if {model} is true", "half_life": "half-lives"}
    said["half_life"] += ", with dilution by growth" * table.attrs["half_life_includes_dilution"]
    return "".join(
        f" ({letter}) The blue genes' {said[name]}. The line is the median of the {len(values):,} "
        "that could be estimated."
        for letter, (name, values) in zip("BC", genes.spreads(table).items(), strict=False)
    )
