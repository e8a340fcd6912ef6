"""``txkin hidden-tf``: does a target gene need a second, unobserved factor?"""

import argparse
from functools import partial
from typing import Any

from txkin.cli import options, results

# Arguments that the command handles itself. The others go to `txkin.hidden_tf` under their names.
_OWN = {"file", "details", "json", "out", "_run"}


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    """Describe the command."""
    parser = subparsers.add_parser(
        "hidden-tf",
        help="test whether a gene's time course needs a second, unmeasured regulator",
        description="Does a known regulator explain a target gene's rhythm, even allowing for a "
        "delay and cooperative binding, or is a second, unmeasured (hidden) activator or "
        "repressor needed? Needs a time course of both genes' expression, as from qPCR or RNA-seq.",
        epilog="Example: txkin hidden-tf clock.csv --regulator LHY --target GI --decay 0.35",
    )
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        help="a table with the columns gene, time (in hours) and value; or with a column for each "
        "gene, or for each time",
    )
    add("--regulator", required=True, metavar="GENE", help="the known regulator")
    add("--target", required=True, metavar="GENE", help="the gene that it regulates")
    add(
        "--regulator-is",
        choices=["mrna", "protein"],
        help="whether the regulator's mRNA or its protein was measured (default: mrna)",
    )
    add(
        "--decay",
        type=float,
        metavar="PER_HOUR",
        help="the target mRNA's decay rate, if known: 0.693 / its half-life in hours",
    )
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
        help="the longest delay to allow before the regulator acts (default: 6)",
    )
    add(
        "--max-hill",
        type=float,
        metavar="N",
        help="the most cooperative binding to allow, as a Hill coefficient (default: 4)",
    )
    add(
        "--regulator-sign",
        choices=["activator", "repressor"],
        help="the regulator's effect on the target, if known",
    )
    add(
        "--candidates",
        nargs="*",
        metavar="GENE",
        help="try these measured genes as the hidden factor, or all the others if none is named",
    )
    add(
        "--values",
        choices=["amount", "log2", "ln", "ct"],
        type=str.lower,
        help="what the values are: plain amounts (default), logarithms, or qPCR Ct values",
    )
    add(
        "--noise",
        choices=["log", "linear"],
        help="log if measurement errors grow with the level (default), linear if they do not",
    )
    add(
        "--periods",
        type=float,
        nargs="+",
        metavar="HOURS",
        help="the periods of the rhythms that the hidden factor may have (default: 48 24 12)",
    )
    add(
        "--molecules",
        type=float,
        metavar="N",
        help="the target's mean number of mRNAs per sample, to allow for the noise of low numbers",
    )
    options.add_sheet(parser)
    add("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    add(
        "--live-points",
        type=int,
        metavar="N",
        help="how thoroughly to compare the models: more is slower and more precise (default: 250)",
    )
    add("--jobs", type=int, metavar="N", help="CPU cores to use (default: all, up to four)")
    options.add_details(parser)
    add("--json", action="store_true", help="print all the results as JSON, for scripts")
    add("--out", metavar="DIR", help="write a report, figures and tables to this folder")
    return parser


def run(args: argparse.Namespace) -> None:
    """Fit, write the files if they are asked for, and print."""
    from txkin import writing
    from txkin.cli import hidden_tf_files
    from txkin.inference.rhythms.hidden.fitting import hidden_tf

    if args.out:
        writing.check_output(args.out, [args.file], folder=True)
    given = {k: v for k, v in vars(args).items() if k not in _OWN and v is not None}
    with results.optional_messages(), options.compile_notice():
        result = hidden_tf(args.file, **given, progress=True)
        if args.json:
            text = writing.to_json(result.to_dict())
        else:
            text = results.printed(result, args.details, args.out)
        title = f"Does {result.setup.target.gene} need a regulator besides "
        title += f"{result.setup.regulator.gene}?"
        writers = partial(hidden_tf_files.write, result), partial(hidden_tf_files.pictures, result)
        files = results.Files(title, str(result.input), *writers)
        if names := results.deliver(text, result, files, args.out, [args.file]):
            options.say(f"Wrote to {args.out}: {', '.join(names)}.")
