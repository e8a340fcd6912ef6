"""The tables and figures of ``txkin hidden-tf --out``."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from txkin import writing
from txkin.inference.rhythms.hidden.unknowns import MODELS, SIGNS
from txkin.inference.rhythms.posterior import BAND, Posterior
from txkin.inference.rhythms.result import HiddenTF

if TYPE_CHECKING:
    from txkin.cli.drawing import Picture


def write(result: HiddenTF, folder: Path) -> None:
    """Write the tables."""
    writing.write_text(writing.to_json(result.to_dict()) + "\n", folder / "summary.json")
    writing.write_csv(result.summary(), folder / "evidence.csv", index=True)
    for name, models, table in (
        ("hidden_factor", SIGNS, lambda fit: fit.hidden().assign(band=BAND)),
        ("harmonics", SIGNS, Posterior.harmonics),
        ("parameters", MODELS, Posterior.parameters),
        ("fitted", MODELS, Posterior.target),
    ):
        frame = pd.concat({model: table(result[model]) for model in models}, names=["model"])
        writing.write_csv(frame, folder / f"{name}.csv", index=True)
    if not result.candidates.empty:
        writing.write_csv(result.candidates, folder / "candidates.csv", index=False)


def pictures(result: HiddenTF) -> Iterator["Picture"]:
    """Yields the figures, with the one for a paper first."""
    from txkin.cli.drawing import Picture
    from txkin.plots.rhythms import hidden as plots

    regulator, target = result.setup.regulator, result.setup.target
    points = "single samples"
    if target.n.max() > 1:
        points = f"means of up to {target.n.max():.0f} replicates, with their standard errors"
    yield Picture(
        "fits",
        partial(plots.target_figure, result, factor=result.needs_hidden_tf),
        f"(A) The regulator, {regulator.gene}, and the level of its protein that was inferred, "
        f"with a 95% range. (B) The target, {target.gene}, at {len(target.time)} times, under each "
        "model (lines). The model that the finding rests on is "
        f"drawn thickest. Points are {points}, relative to the gene's mean."
        + " (C) The rhythm inferred for the hidden factor."
        * result.needs_hidden_tf,
    )
    yield Picture(
        "hidden_factor",
        partial(plots.hidden_factor_figure, result),
        "The rhythm that a hidden factor, B, would need as an activator (left) and as a repressor "
        "(right), with a 95% range. Only its smooth part can be inferred.",
        folded=True,
    )
    yield Picture(
        "evidence",
        partial(plots.evidence_figure, result),
        "Each model's log evidence, less that of the best model with no hidden factor. A hidden "
        "factor, B, is claimed only if it passes the line.",
    )
    if not result.candidates.empty:
        yield Picture(
            "candidates",
            partial(plots.candidates_figure, result),
            "The log evidence for each measured gene as the second regulator. Further right is "
            "better. The dotted line is a hidden factor that may have any smooth rhythm.",
        )
