"""Notebooks that stand alone in JupyterLab: downloads, and the worksheets of a course."""

import ast
import copy
import itertools
import textwrap
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode, v4

from txkin.book import references
from txkin.book.chapter import Chapter, tags
from txkin.book.parameters import Parameter
from txkin.page import marks

#: JupyterLab shows the first line of a folded cell, so each kind opens with a label.
_FOLDED = {
    "check": "# The check: press Shift+Enter again to run it. A click here shows the answer.",
    "prose": "# Run this cell for the text below.",
    "hide-input": "# Supporting code: run it, and unfold it if you are curious.",
}


def portable(notebook: NotebookNode, chosen: Sequence[Parameter]) -> NotebookNode:
    """A copy that needs no other page, and stays true when its parameters are changed."""
    notebook = copy.deepcopy(notebook)
    notebook.metadata.pop("papermill", None)
    references.settle(notebook)
    cells = []
    for cell in _with_headings(notebook.cells):
        cell.metadata.pop("papermill", None)
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop(marks.EXPLORABLE, None)
        if "example-only" in tags(cell):
            cell = _guarded(cell, executed="language_info" in notebook.metadata)
        labels = [label for tag, label in _FOLDED.items() if tag in tags(cell)]
        if cell.cell_type == "code" and labels:
            cell.source = f"{labels[0]}\n{cell.source}"
            cell.metadata["jupyter"] = {"source_hidden": True}
        cells.append(cell)
    if chosen or any("example-only" in tags(cell) for cell in cells):
        # A guarded cell cannot run before the parameters are known, so it waits for them.
        known = next((i + 1 for i, cell in enumerate(cells) if "parameters" in tags(cell)), 0)
        early = [cell for cell in cells[:known] if "example-only" in tags(cell)]
        cells[:known] = [*(c for c in cells[:known] if c not in early), _guard(chosen), *early]
    return _with_cells(notebook, cells)


def _with_headings(cells: Sequence[NotebookNode]) -> Iterator[NotebookNode]:
    """The cells, with a heading over each solution."""
    for solved, run in itertools.groupby(cells, key=lambda cell: "solution" in tags(cell)):
        group = list(run)
        if solved:
            kept = sorted(tags(group[0]) & {"example-only", "solution"})
            yield v4.new_markdown_cell("#### Solution", metadata={"tags": kept})
        yield from group


def worksheet(chapter: Chapter, chosen: Sequence[Parameter]) -> NotebookNode:
    """A student's notebook, not yet run, with a place to answer in place of each solution."""
    notebook = chapter.notebook(chosen)
    checks = [cell for cell in notebook.cells if "check" in tags(cell)]
    cells: list[NotebookNode] = []
    for solved, run in itertools.groupby(notebook.cells, key=lambda c: "solution" in tags(c)):
        group = list(run)
        if solved:
            after = notebook.cells[notebook.cells.index(group[-1]) + 1 :]
            own_checks = list(itertools.takewhile(checks.__contains__, after))
            source = "\n".join(["# Your answer", *dict.fromkeys(_stubs(group, own_checks))])
            kept = sorted(tags(group[0]) & {"example-only"})
            group = [v4.new_code_cell(source, metadata={"tags": ["answer", *kept]})]
        cells += group
    for cell in checks:
        cell.source = "with page.checking():\n" + textwrap.indent(cell.source, "    ")
    return portable(_with_cells(notebook, cells), chosen)


def _stubs(solution: Sequence[NotebookNode], checks: Sequence[NotebookNode]) -> Iterator[str]:
    """An empty definition of each name that the solution gives to its checks."""
    used = {node.id for node in _nodes(checks) if isinstance(node, ast.Name)}
    for cell in solution:
        for statement in ast.parse(cell.source).body if cell.cell_type == "code" else ():
            if isinstance(statement, ast.FunctionDef):
                if statement.name in used:
                    yield f"def {statement.name}({ast.unparse(statement.args)}):\n    ..."
                continue
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield from [f"{node.id} = ..."] * (node.id in used)


def _nodes(cells: Sequence[NotebookNode]) -> Iterator[ast.AST]:
    for cell in cells:
        yield from ast.walk(ast.parse(cell.source))


def _guard(chosen: Sequence[Parameter]) -> NotebookNode:
    same = ", ".join(f"{p.name} == {p.value!r}" for p in chosen if p.name != "seed")
    source = (
        "# Some cells are true only of the book's example, and show nothing for other values.\n"
        f"from txkin import page\n\nbook_example = all([{same}])\n"
        "page.renumber(not book_example)"
    )
    return v4.new_code_cell(source, metadata={"jupyter": {"source_hidden": True}})


def _guarded(cell: NotebookNode, *, executed: bool) -> NotebookNode:
    """A cell that does nothing unless the parameters are the book's own."""
    if "answer" in tags(cell):
        return cell
    if cell.cell_type == "markdown":
        shown = [v4.new_output("display_data", {"text/markdown": cell.source})] if executed else []
        metadata = {"tags": [*cell.metadata.tags, "prose"]}
        cell = v4.new_code_cell(f"page.say({cell.source!r})", outputs=shown, metadata=metadata)
    lines, last = cell.source.splitlines(), ast.parse(cell.source).body[-1]
    value = ""
    if isinstance(last, ast.Expr) and not lines[last.lineno - 1].startswith(("page.", "print(")):
        # Inside the `if`, the value of the last line would not be shown.
        lines = [*lines[: last.lineno - 1], "pass"]
        value = f"\n({ast.unparse(last)}) if book_example else None"
    cell.source = "if book_example:\n" + textwrap.indent("\n".join(lines), "    ") + value
    return cell


def _with_cells(notebook: NotebookNode, cells: list[NotebookNode]) -> NotebookNode:
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
    notebook.cells = cells
    return notebook
