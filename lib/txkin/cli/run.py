"""``txkin run``: execute a chapter with other parameters and write a report."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from txkin.errors import InputError

FAILED = 1


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    """Returns the command's parser."""
    parser = subparsers.add_parser(
        "run",
        help="re-run a chapter on your data and write a report",
        description="Repeat the analysis of one of the book's chapters on your own data or "
        "settings, and write it as one self-contained page. To see what file and parameters each "
        "chapter takes, run txkin chapters.",
        epilog="Example: txkin run 8 -p data cells.csv -p column mrna --out report.html",
    )
    add = parser.add_argument
    add("chapter", metavar="CHAPTER", help="a number or name from `txkin chapters`, or a .py file")
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter, as in -p data cells.csv; write a list as 48,24,12",
    )
    add(
        "-f",
        "--parameters-file",
        metavar="FILE.yaml",
        help="a file with one 'name: value' on each line; -p overrides it",
    )
    add(
        "--out",
        required=True,
        metavar="REPORT",
        help="the report to write: a web page (.html) or a notebook (.ipynb)",
    )
    add("--figures", metavar="DIR", help="also save each figure in this folder, as PNG")
    add(
        "--full",
        action="store_true",
        help="as in the book: show the code, keep the exercises, and fail on a warning",
    )
    return parser


def run(args: argparse.Namespace) -> int:
    """Check all that can be, execute the chapter and write the report. Returns the exit code."""
    import nbformat

    from txkin import writing
    from txkin.book import chapter as chapters
    from txkin.book import execute, notebooks, numbering, parameters, report

    ending = Path(args.out).suffix.lower()
    if ending not in (".html", ".htm", ".ipynb"):
        raise InputError(f"Cannot write {args.out}: the name must end in .html or .ipynb.")
    chapter = chapters.find(args.chapter)
    given = _from_file(args.parameters_file) if args.parameters_file else {}
    chosen = parameters.assign(chapter.defaults, given | dict(args.parameter))
    inputs = [chapter.path, *report.inputs(chosen), *filter(None, [args.parameters_file])]
    out = writing.check_output(args.out, inputs)
    if args.figures and writing.check_output(args.figures, folder=True).is_relative_to(out):
        raise InputError(f"{args.out} cannot be both the report and a folder for its figures.")

    notebook = chapter.notebook(chosen, exercises=args.full)
    notebook.metadata.txkin = report.provenance(chapter, chosen)
    print(f"Running {chapter.name}…", file=sys.stderr)
    try:
        notebook = execute.execute(notebook, chapter.name, progress=True)
        if args.full:
            execute.refuse_complaints(notebook, chapter.name)
    except execute.ChapterError as error:
        print(error, file=sys.stderr)
        return FAILED
    for complaint in execute.complaints(notebook):
        print(f"txkin: {complaint}", file=sys.stderr)

    numbering.number_captions(notebook)
    if ending == ".ipynb":
        notebook.cells.append(nbformat.v4.new_markdown_cell(report.record(notebook)))
        text = nbformat.writes(notebooks.portable(notebook, chosen))
    else:
        text = report.to_page(chapter, notebook, fold_code=not args.full)
    with writing.together():
        with writing.whole_file(args.out, inputs) as draft:
            writing.write_text(text, draft)
        if args.figures:
            with writing.whole_folder(args.figures, inputs) as draft:
                for number, picture in enumerate(report.pictures(notebook), start=1):
                    writing.write_bytes(picture, draft / f"figure-{number}.png")
    print(f"Wrote {args.out}", file=sys.stderr)
    return 0


def _from_file(name: str) -> dict[str, object]:
    import yaml

    path = Path(os.path.expanduser(name))
    try:
        # This loader leaves every value as text, so 007 is not 7 and `no` is not False.
        given = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{name} is not YAML: {error}") from None
    if not isinstance(given, dict):
        raise InputError(f"{name} should hold one `name: value` on each line.")
    return given
