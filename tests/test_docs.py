"""The examples in the README and the reference pages run as printed."""

import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import txkin
from txkin.cli.main import main

ROOT = Path(__file__).parents[1]
API = ROOT / "docs/api.md"


def examples(page):
    """Each Python block, pushed down to its own line so that a traceback points into the page."""
    return [
        "\n" * (token.map[0] + 1) + token.content
        for token in MarkdownIt().parse(page.read_text(encoding="utf-8"))
        if token.type == "fence" and token.info == "python"
    ]


@pytest.mark.parametrize(
    "page", [API, ROOT / "docs/models.md", ROOT / "README.md"], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for source in examples(page):
        exec(compile(source, page, "exec"), names)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_output_that_is_shown_is_what_the_command_prints(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = MarkdownIt().parse((ROOT / page).read_text(encoding="utf-8"))
    ((typed, shown),) = (p for p in pairwise(blocks) if (p[0].info, p[1].info) == ("bash", "text"))
    _, command, file, *options = shlex.split(typed.content.splitlines()[-1])
    assert main([command, str(ROOT / file), *options]) == 0
    # A page is narrower than a terminal, so its lines break elsewhere.
    assert capsys.readouterr().out.split() == shown.content.split()


def test_every_section_of_the_api_page_opens_with_an_example():
    sections = re.split(r"^## ", API.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    assert {re.search(r"```(.*)", section)[1] for section in sections} == {"python"}


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: txkin\.(\w+)", API.read_text(encoding="utf-8"), re.M)
    assert set(txkin.__all__) - set(listed) == set()
