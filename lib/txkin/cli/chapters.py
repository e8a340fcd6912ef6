"""``txkin chapters``: the chapters, with their parameters."""

import argparse
import json
from typing import Any


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    """Returns the command's parser."""
    parser = subparsers.add_parser(
        "chapters",
        help="list the chapters and their parameters",
        description="List the book's chapters that txkin run can repeat on your data, with the "
        "type, default and meaning of each parameter.",
    )
    parser.add_argument(
        "chapter", nargs="?", metavar="CHAPTER", help="list only this chapter (a number or name)"
    )
    return parser


def run(args: argparse.Namespace) -> None:
    """Print the list."""
    from txkin.book.chapter import Chapter, find, paths

    for chapter in [find(args.chapter)] if args.chapter else map(Chapter, paths()):
        print(f"{chapter.name}: {chapter.title}")
        rows = [(p.name, p.kind, json.dumps(p.value), p.help) for p in chapter.defaults]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
        print()
