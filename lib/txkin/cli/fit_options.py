"""The options of ``txkin fit``, and the groups of them that ``txkin response`` shares."""

import argparse
from typing import Any

from txkin.cli import options


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    """Describe the command, and return its parser."""
    parser = subparsers.add_parser(
        "fit",
        usage="%(prog)s FILE... [options]",
        help="fit the counts of one gene, or of a few, in single cells",
        description="Estimate how a gene bursts from mRNA counts, and compare conditions. "
        "In a file with no header, the columns are named 1, 2, ...",
        epilog="Example: txkin fit cells.csv --column mrna --by condition --out results",
    )
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, TSV, text or Excel: a row per cell, or a histogram. Several gain the column "
        "'file', and are compared unless --by or --replicate says otherwise",
    )
    table = parser.add_argument_group("the table")
    add_table(table)
    table.add_argument(
        "--gene", metavar="NAME", help="each row's gene, in a long table: fit each one"
    )
    _add_experiment(parser.add_argument_group("the experiment"))
    add_cells(cells := parser.add_argument_group("the cells"))
    units = cells.add_mutually_exclusive_group().add_argument
    units("--half-life", metavar="2h|NAME|FILE", help="mRNA half-life, for rates in real time")
    units("--lifetime", metavar="3min|NAME", help="mean mRNA lifetime, instead")
    add_model(model := parser.add_argument_group("the model"))
    model.add_argument(
        "--jobs", type=int, metavar="N", help="genes fitted at once (default: one a core)"
    )
    add_results(results := parser.add_argument_group("the results"))
    results.add_argument(
        "--group-figures",
        action="store_true",
        help="with --out, also draw each group's own figures, in a folder for each",
    )
    return parser


def add_table(group: Any) -> None:
    """Add the options that find the counts."""
    add = group.add_argument
    add("--column", metavar="NAME", help="the counts; needed if several columns could hold them")
    add("--frequency", metavar="NAME", help="the number of cells with that count")
    add(
        "--where",
        action="append",
        default=[],
        metavar="'NAME<=VALUE'",
        help="keep only these rows; takes = != < <= > >=, and may be repeated",
    )
    options.add_sheet(group)


def _add_experiment(group: Any) -> None:
    add = group.add_argument
    add("--by", metavar="NAME", help="the groups to compare")
    add("--reference", metavar="GROUP", help="the group to compare with (default: the first)")
    add_replicate(group)
    add("--paired", action="store_true", help="a replicate's label means the same in every group")
    add(
        "--changes",
        nargs="+",
        metavar="RATE|any",
        help="fit the groups together, with only these rates differing; any tries each choice",
    )


def add_replicate(group: Any) -> None:
    """Add the option that names the replicates."""
    group.add_argument(
        "--replicate",
        metavar="NAME|none",
        help="each cell's slide, culture or day (default: a column called slide, date, ...)",
    )


def add_cells(group: Any) -> None:
    """Add the options for copy numbers, sizes and detection."""
    add, copies = group.add_argument, group.add_mutually_exclusive_group().add_argument
    copies("--copies", metavar="NAME|N", help="gene copies, 1 to 8: of each cell, or of all")
    copies("--area", metavar="NAME", help="cell areas, to give copy numbers by Powell's rule")
    options.add_copy_model(group)
    add(
        "--rate-per-copy",
        choices=["auto", "fit", "same"],
        default="auto",
        help="whether the rate per copy changes on replication (auto: fitted for 2 against 4)",
    )
    add("--size", metavar="NAME", help="cell sizes, to scale each cell's transcription rate")
    add(
        "--size-power",
        type=_power,
        default="fit",
        metavar="fit|NUMBER",
        help="the exponent of size (default: fit)",
    )
    add(
        "--reference-size",
        type=float,
        metavar="NUMBER",
        help="the size of the cell that the rates describe (default: the mean)",
    )
    add("--capture", type=float, metavar="SHARE", help="the share of mRNAs that is detected")


def add_model(group: Any) -> None:
    """Add the options for the promoter and its posterior."""
    add = group.add_argument
    options.add_model(group)
    add("--no-rivals", dest="rivals", action="store_false", help="weigh no other model")
    add("--no-posterior", dest="posterior", action="store_false", help="sample no posterior")
    add(
        "--prior",
        choices=["weak", "thermodynamic"],
        default="weak",
        help="weak (default), or from RNA polymerase binding in E. coli",
    )
    add("--seed", type=int, default=0, metavar="N", help="for the random draws (default: 0)")


def add_results(group: Any) -> None:
    """Add the options for what is printed and written."""
    add = group.add_argument
    add("--per", choices=["second", "minute", "hour"], help="the unit of rates, in files too")
    options.add_details(group)
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--out", metavar="DIR", help="write a report, tables, figures and the posterior there")
    add("--title", metavar="TEXT", help="the report's title")
    add(
        "--figure-format",
        dest="figures",
        choices=["pdf", "svg", "png"],
        default="pdf",
        type=str.lower,
        help="each figure is saved as PNG, and in this format (default: pdf)",
    )


def _power(text: str) -> float | str:
    try:
        return "fit" if text.lower() == "fit" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give fit or a number, not {text!r}") from None
