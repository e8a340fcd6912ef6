"""A chapter re-run for a user, with a record of how."""

import ast
import base64
import datetime
import hashlib
import html
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from txkin.book import markdown, references, standalone
from txkin.book.chapter import Chapter, tags
from txkin.book.execute import complaints
from txkin.book.parameters import Parameter
from txkin.errors import InputError
from txkin.page.text import literal
from txkin.words import listed

#: Settings that do nothing to a user's data unless one of these others is given.
_NEEDS = {
    "size_power": {"size"},
    "copy_model": {"copies", "area"},
    "rate_per_copy": {"copies", "area"},
    "margin": {"area"},
}
_MOST_NAMED = 3


def inputs(chosen: Sequence[Parameter]) -> list[Path]:
    """The files that the parameters name. A folder given as ``data`` stands for its files."""
    found = []
    for parameter in chosen:
        values = parameter.value if isinstance(parameter.value, list | tuple) else [parameter.value]
        for name in (value for value in values if isinstance(value, str) and value):
            path = Path(os.path.expanduser(name))
            if parameter.name == "data" and os.path.isdir(path):
                found += sorted(file for file in path.iterdir() if file.is_file())
            elif os.path.isfile(path):  # Unlike Path.is_file, it takes text too long for a name.
                found.append(path)
            elif parameter.name == "data":
                raise InputError(f"There is no file {name} (looked in {Path.cwd()}).")
    return found


def provenance(chapter: Chapter, chosen: Sequence[Parameter]) -> dict[str, object]:
    """What another person needs to repeat the run."""
    return {
        "chapter": chapter.name,
        "version": version("txkin"),
        "date": datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC"),
        "parameters": {parameter.name: parameter.value for parameter in chosen},
        "given": [p.name for p in chosen if p not in chapter.defaults],
        "sha256": {str(file): _checksum(file) for file in inputs(chosen)},
    }


def record(notebook: NotebookNode) -> str:
    """The provenance in an executed notebook's metadata, and its warnings, as Markdown."""
    run = notebook.metadata.txkin
    rows = [(f"`{name}`", value) for name, value in _settings(notebook)]
    rows += [(f"SHA-256 of {literal(file)}", f"`{sha}`") for file, sha in run["sha256"].items()]
    lines = [
        "## How this report was made\n",
        f"txkin {run['version']} ran the chapter `{run['chapter']}` on {run['date']}.\n",
    ]
    if rows:
        lines += ["| Setting | Value |", "|---|---|", *(f"| {a} | {b} |" for a, b in rows), ""]
    if warnings := complaints(notebook):
        lines += ["The run gave these warnings.\n", *(f"- {literal(text)}" for text in warnings)]
    return "\n".join(lines)


def _settings(notebook: NotebookNode) -> Iterator[tuple[str, str]]:
    """Each setting that the user gave, and each default that bears on the result."""
    run, read = notebook.metadata.txkin, _names_read(notebook)
    given = set(run["given"])
    if "data" in given:
        read -= {name for name, others in _NEEDS.items() if not others & given}
    for name, value in run["parameters"].items():
        if name in given:
            yield name, (literal(value) or "(not set)") + " (not used here)" * (name not in read)
        elif name in read and (value or name == "seed"):
            yield name, literal(value)


def _names_read(notebook: NotebookNode) -> set[str]:
    """The names that the code reads, other than to set a name that it never reads."""
    read: set[str] = set()
    assignments = []
    for cell in notebook.cells:
        if cell.cell_type != "code" or "parameters" in tags(cell):
            continue
        try:
            statements = ast.parse(cell.source).body
        except SyntaxError:  # IPython's magics, in a chapter of the user's own.
            read.update(re.findall(r"\w+", cell.source))
            continue
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(target)], value):
                    assignments.append((target, _names(value)))
                case _:
                    read |= _names(statement)
    while more := {n for target, names in assignments if target in read for n in names} - read:
        read |= more
    return read


def _names(code: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def _subject(settings: Mapping[str, Any]) -> str:
    """The user's files, by name, or by path where names are alike."""
    files = [str(file) for file in (settings.get("data"), *settings.get("more_data", ())) if file]
    names = [Path(file).name or file for file in files]
    names = names if len(set(names)) == len(names) else files
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more files"]
    return listed(names) if names else ""


def to_page(chapter: Chapter, notebook: NotebookNode, *, fold_code: bool) -> str:
    """The report as one self-contained page."""
    link = references.alone(notebook, linked=True)
    text = markdown.document(notebook, link, fold_code=fold_code)
    heading, end, rest = standalone.to_html(text).partition("</h1>")
    data = _subject(notebook.metadata.txkin["parameters"])
    title = f"{data}: {chapter.title}" if data else chapter.title
    subject = f"<p>A txkin report on <b>{html.escape(data)}</b>.</p>" if data else ""
    footer = standalone.to_html(record(notebook))
    body = f"<main>{heading}{end}{subject}{rest}</main>\n<footer>{footer}</footer>"
    return standalone.page(title, body)


def pictures(notebook: NotebookNode) -> Iterator[bytes]:
    """Each figure, as PNG."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "image/png" in output.get("data", ()):
                yield base64.b64decode(output.data["image/png"])


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
