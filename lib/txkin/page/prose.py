"""Sentences that depend on the run."""

import inspect

from IPython.display import Markdown, display

from txkin.page.marks import CAPTION, FIGURE, LABEL, ROLE, TABLE

#: The figures and the tables shown since `renumber`.
_shown: dict[str, list[str]] = {}


def say(text: str) -> None:
    """Show Markdown whose numbers or wording come from the run."""
    display(Markdown(inspect.cleandoc(text)))


def say_as(role: str, text: str) -> None:
    """Show one paragraph of Markdown, marked with the part that it plays."""
    display(Markdown(" ".join(text.split())), metadata={ROLE: role})


def renumber(afresh: bool = True) -> None:
    """Number the figures and tables that follow from 1, or with `False`, by their labels.

    A downloaded notebook calls it, since other data bring out other figures than the book's.
    """
    _shown.clear()
    if afresh:
        _shown.update({FIGURE: [], TABLE: []})


def _number(kind: str, text: str, label: str) -> str:
    # A downloaded notebook has the number that its text uses, such as "Figure 3.2", as the label.
    in_text = label if " " in label else ""
    if kind not in _shown:
        return f"**{in_text}.** " if in_text else ""
    # A cell that is run again keeps its number.
    if (key := label or text) not in _shown[kind]:
        _shown[kind].append(key)
    number = f"{kind.capitalize()} {_shown[kind].index(key) + 1}"
    return f"**{number}.** " + (f"(The text calls it {in_text}.) " * (in_text not in ("", number)))


def say_caption(kind: str, text: str, label: str) -> None:
    """Show the caption of a figure or a table."""
    number = _number(kind, text, label)
    display(Markdown(number + " ".join(text.split())), metadata={ROLE: CAPTION, LABEL: label})
