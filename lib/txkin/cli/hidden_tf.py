"""``txkin hidden-tf``: does a target gene need a second, unobserved factor?"""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from txkin.cli import options, results

if TYPE_CHECKING:
    from txkin.inference.rhythms.result import HiddenTF

# Arguments that the command handles itself. The others go to `txkin.hidden_tf` under their names.
_OWN = {"file", "details", "json", "out", "_run"}


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    """Describe the command."""
    parser = subparsers.add_parser(
        "hidden-tf",
        help="look for an unobserved regulator in a time course",
        description="Compare five models of a target gene by their evidence: a constant level, "
        "the known regulator alone, the same with a delay and cooperative binding, and the "
        "regulator with a hidden activator or repressor.",
        epilog="Example: txkin hidden-tf clock.csv --regulator LHY --target GI --decay 0.35",
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a tidy, wide or summary table, with times in hours")
    add("--regulator", required=True, metavar="GENE", help="the known regulator")
    add("--target", required=True, metavar="GENE", help="the gene to be explained")
    add("--regulator-is", choices=["mrna", "protein"], help="what was measured (default: mrna)")
    add("--decay", type=float, metavar="PER_HOUR", help="the target mRNA's decay rate, if known")
    add(
        "--protein-decay",
        type=float,
        metavar="PER_HOUR",
        help="the decay rate of the regulator's protein (default: 0.13 to 0.9)",
    )
    add(
        "--max-delay",
        type=float,
        metavar="HOURS",
        help="the regulator's longest delay (default: 6)",
    )
    add("--max-hill", type=float, metavar="N", help="its largest Hill exponent (default: 4)")
    add("--regulator-sign", choices=["activator", "repressor"], help="its effect, if known")
    add(
        "--candidates",
        nargs="*",
        metavar="GENE",
        help="try these measured genes as the factor, or all the others if none is named",
    )
    add(
        "--values",
        choices=["amount", "log2", "ln", "ct"],
        type=str.lower,
        help="what the table holds; ct is qPCR cycles (default: amount)",
    )
    add("--noise", choices=["log", "linear"], help="the scale of the errors (default: log)")
    add(
        "--periods",
        type=float,
        nargs="+",
        metavar="HOURS",
        help="the hidden factor's periods (default: 48 24 12)",
    )
    add("--molecules", type=float, metavar="N", help="the target's mean molecules per sample")
    options.add_sheet(parser)
    add("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    add("--live-points", type=int, metavar="N", help="more give smaller errors (default: 250)")
    add("--jobs", type=int, metavar="N", help="threads (default: one per core, up to four)")
    options.add_details(parser)
    add("--json", action="store_true", help="print JSON in place of the summary")
    add("--out", metavar="DIR", help="write figures and tables to this folder")
    return parser


def run(args: argparse.Namespace) -> None:
    """Fit, write the files if they are asked for, and print."""
    from txkin import writing
    from txkin.inference.rhythms.hidden.fitting import hidden_tf

    if args.out:
        writing.check_output(args.out, [args.file], folder=True)
    given = {k: v for k, v in vars(args).items() if k not in _OWN and v is not None}
    with results.optional_messages(), options.compile_notice():
        result = hidden_tf(args.file, **given, progress=True)
        text = results.printed(result, args.details, args.out)
        text = writing.to_json(result.to_dict()) if args.json else text
        results.deliver(text, partial(_write, result), args.out, args.file)


def _write(result: "HiddenTF", folder: Path) -> None:
    import pandas as pd

    from txkin import writing
    from txkin.inference.rhythms.hidden.unknowns import MODELS, SIGNS
    from txkin.inference.rhythms.posterior import BAND, Posterior
    from txkin.plots import style
    from txkin.plots.rhythms import hidden as plots

    writing.write_text(writing.to_json(result.to_dict()) + "\n", folder / "summary.json")
    paragraphs = [result.details(), str(result.input)]
    writing.write_text("\n\n".join(paragraphs) + "\n", folder / "summary.txt")
    writing.write_csv(result.summary(), folder / "evidence.csv", index=True)
    for name, models, table in (
        ("hidden_factor", SIGNS, lambda fit: fit.hidden().assign(band=BAND)),
        ("harmonics", SIGNS, Posterior.harmonics),
        ("parameters", MODELS, Posterior.parameters),
        ("fitted", MODELS, Posterior.target),
    ):
        frame = pd.concat({model: table(result[model]) for model in models}, names=["model"])
        writing.write_csv(frame, folder / f"{name}.csv", index=True)
    style.use()
    if not result.candidates.empty:
        writing.write_csv(result.candidates, folder / "candidates.csv", index=False)
        writing.write_figure(plots.candidates_figure(result), folder / "candidates.png")
    writing.write_figure(plots.target_figure(result), folder / "fits.png")
    writing.write_figure(plots.hidden_factor_figure(result), folder / "hidden_factor.png")
    writing.write_figure(plots.evidence_figure(result), folder / "evidence.png")
