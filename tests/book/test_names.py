"""Chapters use only documented names, so that a downloaded notebook goes on running."""

import ast
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

from txkin.book.chapter import paths

API = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")


def documented():
    """Every dotted name that the API page describes, and the modules on the way to each."""
    names = set()
    for kind, head, body in re.findall(r"^\.\. ([\w:]+):: (.*)((?:\n .+)*)", API, re.MULTILINE):
        names.update(re.findall(r"txkin[\w.]*", head))
        if kind.startswith("py:"):
            listed, module = (head + body).split(":module:")
            names.update(f"{module.strip()}.{name}" for name in listed.split())
        if kind == "automodule" and (members := re.search(r":members:([^:]*)", body)):
            listed = re.findall(r"\w+", members[1]) or [
                name
                for name, value in vars(pkgutil.resolve_name(head)).items()
                if getattr(value, "__module__", None) == head and not name.startswith("_")
            ]
            names.update(f"{head}.{name}" for name in listed)
    return {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}


def used(source):
    """Every dotted name that the source imports from txkin, or reaches through its modules."""
    nodes = list(ast.walk(ast.parse(source)))
    names, bound = set(), {}
    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            module = getattr(node, "module", None)
            name = f"{module}.{alias.name}" if module else alias.name
            if name.split(".")[0] == "txkin":
                names.add(name)
                local = alias.asname or alias.name.split(".")[0]
                bound[local] = name if module or alias.asname else local

    def dotted(node):
        if isinstance(node, ast.Attribute):
            owner = dotted(node.value)
            if owner and inspect.ismodule(pkgutil.resolve_name(owner)):
                return f"{owner}.{node.attr}"
        return bound.get(node.id) if isinstance(node, ast.Name) else None

    return names | set(filter(None, map(dotted, nodes)))


@pytest.mark.parametrize("path", paths(), ids=lambda path: path.stem)
def test_a_chapter_uses_only_documented_names(path):
    assert used(path.read_text(encoding="utf-8")) - documented() == set()


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from txkin.models.rhythms.diffusion import simulate", "diffusion.simulate"),
        ("import txkin.compiled", "txkin.compiled"),
        ("import txkin as t\nt.plots.style.RC['font.size']", "txkin.plots.style.RC"),
        ("from txkin.models.rhythms import fourier as f\nprint(f'{f.block_diag}')", "block_diag"),
    ],
)
def test_an_undocumented_name_is_noticed(source, name):
    (found,) = used(source) - documented()
    assert found.endswith(name)


def test_every_documented_name_exists():
    for name in documented():
        pkgutil.resolve_name(name)
