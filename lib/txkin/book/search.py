"""The site's search index: every passage of prose, with the names that it defines.

Sphinx's own index knows only pages, and Pagefind's cannot be read from a disk.
"""

import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

_PASSAGES = "h1, h2, h3, p, dt[id], tbody tr"
_LEFT_OUT = "details *, .toctree-wrapper *, .notebook, tr *, .glossary dd *"
#: How much a passage counts, by the first of these that it matches.
_WEIGHTS = {".glossary dt": 4, "dl.py *": 0.8, "tr, .citation *": 0.5, "*": 1}
_OPTION = re.compile(r"--\w[\w-]*")
_GREEK = re.compile(r"\\(alpha|beta|gamma|delta|eta|mu|nu|rho|sigma|tau|phi|chi|omega)(?![a-z])")


class Index:
    """Gathers the passages of each page as it is written, and gives each an address."""

    def __init__(self) -> None:
        self._pages: dict[str, list[dict[str, object]]] = {}

    def read(self, app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
        if "body" in context:
            body = BeautifulSoup(context["body"], "html.parser")
            self._pages[name] = list(_passages(body, f"{name}.html"))
            context["body"] = str(body)

    def write(self, app: Sphinx, error: Exception | None) -> None:
        if not error:
            passages = [passage for name in sorted(self._pages) for passage in self._pages[name]]
            script = f"window.PASSAGES = {json.dumps(passages)};"
            Path(app.outdir, "passages.js").write_text(script, encoding="utf-8")
            # The theme would load Sphinx's index with every page.
            Path(app.outdir, "searchindex.js").write_text("")


def _passages(body: Any, page: str) -> Iterator[dict[str, object]]:
    left_out = {id(element) for element in body.select(_LEFT_OUT)}
    title = section = ""
    for index, element in enumerate(body.select(_PASSAGES)):
        if id(element) in left_out:
            continue
        markup = _markup(element)
        names = [_markup(name) for name in element.select("em:not(.sig *), .descname")]
        if element.name == "h1":
            title = markup
        if element.name.startswith("h"):
            section = markup
            names = [markup]
        if element.css.match(".glossary dt"):
            meaning = element.find_next_sibling("dd")
            names = [markup, *map(_markup, meaning.select("em"))]
            markup = f"<b>{markup}.</b> {_markup(meaning)}"
        yield {
            "page": page,
            "id": element.attrs.setdefault("id", f"p{index}"),
            "place": title if section == title else f"{title} › {section}",
            "markup": markup,
            "text": _words(markup),
            "names": [_words(name) for name in names],
            "options": _options(element),
            "weight": next(w for kind, w in _WEIGHTS.items() if element.css.match(kind)),
        }


def _options(element: Any) -> list[str]:
    """The command's options that a table's row, a term or a heading is about."""
    head = element.find(["th", "td"]) if element.name == "tr" else element
    codes = [] if element.name == "p" else [code.get_text() for code in head.select("code")]
    return [name for code in codes if code.startswith("-") for name in _OPTION.findall(code)]


def _markup(element: Any) -> str:
    """An element's text, with its mathematics and no other markup."""
    if element.name is None:
        return re.sub(r"\s+", " ", html.escape(element.get_text(), quote=False))
    classes = element.get("class", ())
    if "headerlink" in classes:
        return ""
    inner = "".join(map(_markup, element.children))
    if "math" in classes:
        return f'<span class="math">{inner}</span>'
    return f"{inner} · " if element.name in ("td", "th") else inner.removesuffix(" ·  ")


def _words(markup: str) -> str:
    markup = re.sub(r"\\hat\s*\{?R", "R̂", _GREEK.sub(r" \1 ", markup))
    return html.unescape(re.sub(r"<[^>]+>|\\[a-zA-Z]+|\\.|[{}]", "", markup))
