"""Every check takes the answer as its solution prints it, and refuses the likely wrong ones.

A right answer leaves its check's terms in the executed chapter, so nothing is run again.
"""

import ast
import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

from txkin.book import build, notebooks
from txkin.book.chapter import Chapter, paths, tags
from txkin.inference.bursts import copy_models
from txkin.page.answers import TERMS, fault

CHAPTERS = pytest.mark.parametrize("path", paths(), ids=lambda path: path.stem)
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)( ?%)?")
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
#: A longer answer is a curve, which a solution draws or sums up.
MOST_PRINTED = 6
#: What a reader who knows some Python can be expected to find, with the fields of SciPy's results.
USUAL = {"fun", "x", "y", "pvalue", "sf"}.union(
    *map(dir, [str, list, dict, np, np.ndarray, np.linalg, np.random.Generator]),
    *map(dir, [pd, pd.DataFrame, integrate, optimize, stats]),
) - {"fit"}


def as_printed(value, text):
    """The numbers in the text that are roundings of the value."""
    found = []
    for digits, percent in NUMBER.findall(text.translate(PLAIN).replace(" × 10", "e")):
        number = Decimal(digits.replace(",", "")).scaleb(-2 if percent else 0)
        if abs(float(number) - value) <= 0.5001 * 10.0 ** number.as_tuple().exponent:
            found.append(number)
    # A lone digit, such as the 1 of a formula, is the answer only if there is nothing finer.
    finer = [n for n in found if len(n.as_tuple().digits) > 1 or n.as_tuple().exponent < 0]
    return [float(number) for number in finer or found]


def problems(terms, solution, *, named=True):
    """What is wrong with a check, given the words and output of its solution."""

    def refused(answer):
        return fault(answer, terms["expected"], terms["rtol"], terms["atol"])

    if not terms["wrong"]:
        yield "it names no likely wrong answer, in `wrong=`"
    for why, slip in terms["wrong"].items():
        if not refused(slip):
            yield f"it accepts the wrong answer {slip!r} ({why})"
        elif np.size(slip) != np.size(terms["expected"]):
            yield f"the wrong answer {slip!r} is refused only for its shape"
    answer = np.ravel(terms["answer"])
    if answer.dtype.kind not in "fi" or answer.size > MOST_PRINTED:
        return
    for place, value in enumerate(answer):
        printed = as_printed(value, solution)
        if named and not printed:
            yield f"its solution never prints {value:g}"
        for number in printed:
            if refused(np.where(np.arange(answer.size) == place, number, answer)):
                yield f"it refuses {number:g}, which its solution prints"


def shown(cell):
    if cell.cell_type == "markdown":
        return cell.source
    kinds = ("text/markdown", "text/plain")
    data = [output.get("data") or {"text/plain": output.text} for output in cell.outputs]
    return " ".join(each.get(kind, "") for each in data for kind in kinds)


def asked(cell):
    """The first argument of each `page.check` in a cell."""
    calls = (node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Call))
    return [call.args[0] for call in calls if ast.unparse(call.func) == "page.check"]


@pytest.mark.built
@CHAPTERS
def test_each_check_takes_the_printed_answer_and_refuses_the_likely_wrong_ones(path):
    (notebook,) = build.executed([Chapter(path)], Path(__file__).parents[2])
    found, solution = [], ""
    for cell in notebook.cells:
        if "exercise" in tags(cell):
            solution = ""
        elif "solution" in tags(cell):
            solution += " " + shown(cell)
        elif "check" in tags(cell):
            for answer, output in zip(asked(cell), cell.outputs, strict=True):
                named = isinstance(answer, ast.Name)
                faults = problems(json.loads(output.metadata[TERMS]), solution, named=named)
                found += [f"{ast.unparse(answer)}: {each}" for each in faults]
    assert not found, "\n".join(found)


@CHAPTERS
def test_each_exercise_has_a_solution_that_shows_the_working_and_a_check(path):
    cells = Chapter(path).notebook().cells
    letters = {"exercise": "e", "solution": "s", "check": "c"}
    order = "".join(letters.get(tag, "") for cell in cells for tag in tags(cell))
    assert re.fullmatch("(es+c+)*", order)
    working = [c.source for c in cells if "solution" in tags(c) and "prose" not in tags(c)]
    assert [source for source in working if "page.say" in source] == []


def library_names(source):
    """The attributes and keywords in some code, less those of Python and its usual packages."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            found.add(node.attr)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") not in USUAL:
            found.update(keyword.arg for keyword in node.keywords if keyword.arg)
    return found - USUAL


def unshown(cells):
    """Each exercise, with each name in its solution that the page has not shown by then."""
    seen, title = set(), ""
    for cell in cells:
        if "exercise" in tags(cell):
            title = cell.source.splitlines()[0].partition(": ")[2]
        if "solution" in tags(cell):
            if cell.cell_type == "code" and "prose" not in tags(cell):
                yield from ((title, name) for name in library_names(cell.source) - seen)
        elif cell.cell_type == "markdown":
            seen.update(re.findall(r"\w+", " ".join(re.findall("`+([^`]+)`", cell.source))))
        elif not tags(cell) & {"prose", "hide-input", "check"}:
            seen.update(re.findall(r"\w+", cell.source))


@CHAPTERS
def test_an_exercise_needs_no_name_that_the_page_has_not_shown(path):
    assert set(unshown(Chapter(path).notebook().cells)) == set()


def test_a_name_that_first_appears_in_a_solution_is_noticed(tiny):
    cells = tiny.notebook().cells
    cells[-2].source += "\ntxkin.fit(counts.mean(axis=0), rivals=False).mle"
    assert {name for _, name in unshown(cells)} == {"fit", "rivals", "mle"}


def test_the_result_that_an_exercise_explores_prints_briefly():
    rng = np.random.default_rng(0)
    classes = np.repeat([1, 2], 100)
    accounts = copy_models.compare(rng.negative_binomial(2 * classes, 0.4), classes)
    assert len(repr(accounts)) < 2000


@CHAPTERS
def test_a_folded_cell_of_a_worksheet_shows_only_a_label(path):
    chapter = Chapter(path)
    for cell in notebooks.worksheet(chapter, chapter.defaults).cells:
        assert "solution" not in tags(cell)
        folded = cell.metadata.get("jupyter", {}).get("source_hidden")
        assert folded or "page.check(" not in cell.source
        if folded:
            assert re.fullmatch(r"# \D+", cell.source.splitlines()[0])


@pytest.mark.parametrize(
    ("answer", "wrong", "solution", "problem"),
    [
        (0.822, 4.5, "The lag is 0.82 h, or 1 h at most.", None),
        (0.822, 4.5, "It is 82%.", None),
        (6776470.6, 1, "They hold 6,776,471.", None),
        (-1.234e-7, 1, "It is −1.23 × 10⁻⁷.", None),
        (0.822, 4.5, "The lag is 0.822 h, or 0.8 h.", "refuses 0.8,"),
        ([3.51, 0.822], [1, 1], "They are 3.5 and 0.8.", "refuses 0.8,"),
        (0.822, 4.5, "The lag is short.", "never prints 0.822"),
        (0.822, 0.825, "0.82", "accepts the wrong answer"),
        (0.822, [1, 2], "0.82", "only for its shape"),
        (0.822, None, "0.82", "no likely wrong answer"),
    ],
)
def test_a_faulty_check_is_noticed(answer, wrong, solution, problem):
    terms = {"answer": answer, "expected": answer, "rtol": None, "atol": 0}
    found = list(problems(terms | {"wrong": {"A slip.": wrong} if wrong else {}}, solution))
    assert [problem in each for each in found] == [True] * bool(problem)
