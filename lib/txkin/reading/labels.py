"""Columns of labels: their spelling and order, and which plainly name replicates or genes."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from txkin.errors import InputError
from txkin.observations.splits import FEWEST_CELLS, MOST_SAMPLES
from txkin.reading.elapsed import parse, unit_in
from txkin.reading.names import as_seen, fold, label_key
from txkin.reading.numbers import is_error, is_missing, is_number, is_word
from txkin.words.numbers import counted

_SUFFIX = r"( ?(id|no|nr|num|number|name|label|#))?"
_REPLICATE = (
    rf"((bio|biol|biological|tech|technical) ?)?(rep|repl|replica|replicate|repeat)s?{_SUFFIX}"
)
# "day", "sample" and "experiment" are left out, since they name conditions just as often.
_UNIT = (
    r"((imaging|experiment|acquisition) )?"
    rf"(slide|coverslip|batch|date|donor|mouse|animal|embryo|culture){_SUFFIX}"
)
_REPLICATE_LABEL = re.compile(r"(bio ?)?(rep|replica|replicate)[ -]?\d+")
_GENE = re.compile(r"(target )?(gene|probe|transcript)s?( ?(id|name|symbol))?|symbol|target")
_CONDITION = re.compile(r"\b(time|timepoint|hours?|minutes?|days?|dose|conc|concentration)\b")
_TIME = re.compile(r"^(t|zt|ct|hpf)$|\btime|\bduration")
_SPACING = re.compile(r"(?<=[^\W\d])[ -](?=\w)|(?<=\d)[ -](?=[^\W\d])|(?<![\d.,])0+(?=\d)")
_MARKS = re.compile(r"[.,](?!\d)|[*`\"?!;:]")
_COUNTER = re.compile(r"(\d+|(?<![^\W\d])[a-z](?![^\W\d]))")
_DATE = re.compile(r"(?<![\d.])(\d{6}|\d{8}|\d+[-/. ]\d+[-/. ]\d+)(?!\d)")
# Among more labels than this, as among genes, some are a letter apart by right.
_MOST_COMPARED = 50


def ordered_labels(
    texts: Sequence[str], place: Callable[[int], str], noun: str, cells: ArrayLike | None = None
) -> pd.Categorical:
    """Returns `one_spelling`, in numerical order if all are numbers. Every row must have a label.

    Args:
        texts: Each row's label, as written.
        place: Says where row i is, for a message.
        noun: What is labelled, such as "group".
        cells: The cells that each row stands for, if not one.
    """
    found = one_spelling(texts)
    order = list(found.categories)
    for code, label in enumerate(order):
        if not (seen := as_seen(label)) or is_error(seen):
            where = place(int(np.argmax(found.codes == code)))
            raise InputError(f"{where}: the {noun} is {seen or 'blank'}. Every row needs one.")
    # Times are read as numbers, so 30min among 30 min does no harm.
    if noun != "time":
        refuse_stray_spelling(found, place, cells)
    if all(map(is_number, order)):
        values = pd.to_numeric(pd.Series(order).str.replace(",", "."), errors="coerce")
        order = [order[i] for i in np.argsort(values.to_numpy(), kind="stable")]
    return found.reorder_categories(order, ordered=True)


def one_spelling(texts: Sequence[str]) -> pd.Categorical:
    """Returns labels in order of first appearance, each in the first of its spellings."""
    codes, spellings = pd.factorize(np.array(texts, dtype=object))
    same = pd.factorize(np.array(list(map(label_key, spellings)), dtype=object))[0]
    names = [spellings[i].strip() for i in np.unique(same, return_index=True)[1]]
    return pd.Categorical.from_codes(same[codes], pd.Index(names, dtype=object))


def refuse_stray_spelling(
    labels: pd.Categorical, place: Callable[[int], str], cells: ArrayLike | None = None
) -> None:
    """Stop at a rare spelling of a common label. Two common ones, as Aa and aa, are two labels."""
    names = list(labels.categories)
    sizes = np.bincount(labels.codes, None if cells is None else np.asarray(cells), len(names))
    commonest: dict[str, int] = {}
    for code in np.argsort(-sizes, kind="stable"):
        loose, size = _SPACING.sub("", fold(names[code])), sizes[code]
        key = loose
        if loose not in commonest and size < FEWEST_CELLS and len(names) <= _MOST_COMPARED:
            key = next((other for other in commonest if _is_slip(loose, other)), loose)
        usual = commonest.setdefault(key, code)
        if size > 0 and sizes[usual] >= size * (5 if size < 10 else 100):
            raise InputError(
                f"{place(int(np.argmax(labels.codes == code)))}: {names[code]!r}, in "
                f"{counted(int(size), 'cell')}, looks like another spelling of {names[usual]!r}, "
                f"in {sizes[usual]:,.0f}. Correct it or, if it is something else, give it a name "
                "that is clearly different."
            )


def _is_slip(word: str, other: str) -> bool:
    """Whether only marks differ, or a long word has two letters swapped, or one more or less.

    B for A is no slip.
    """
    if _MARKS.sub("", word) == _MARKS.sub("", other):
        return True
    short, long = sorted((word, other), key=len)
    if len(short) < 5 or re.sub(r"[^\d+-]", "", word) != re.sub(r"[^\d+-]", "", other):
        return False
    return any(
        short in (long[:i] + long[i + 1 :], long[:i] + long[i + 1] + long[i] + long[i + 2 :])
        for i in range(len(long) - 1)
    ) or (long[:-1] == short)


def names_replicates(heading: str) -> bool:
    """Returns whether a column's name is one that labs give to replicates."""
    return re.fullmatch(f"{_REPLICATE}|{_UNIT}", _plain(heading)) is not None


def names_conditions(heading: str) -> bool:
    """Returns whether a column's numbers are likely to be conditions, such as times or doses."""
    return _CONDITION.search(_plain(heading)) is not None


def names_times(heading: str, texts: Sequence[str]) -> bool:
    """Returns whether a column holds the times of a course. Bare days may be replicates instead."""
    found = set(texts)
    if len(found) > MOST_SAMPLES or _plain(heading) in ("day", "days", "d"):
        return False
    units = [time[1] for text in found if (time := parse(text))]
    return len(units) > len(found) / 2 and bool(
        _TIME.search(_plain(heading)) or unit_in(heading) or all(units)
    )


def number_samples(heading: str, names: Sequence[str]) -> bool:
    """Returns whether labels only count samples off: 1, 2, 3; exp A, exp B; or dates.

    Names and amounts do not: DMSO and Dex; 0, 10, 100; 1 nM, 2 nM; or the flags 0 and 1.
    """
    if names_replicates(heading) or all(map(_DATE.search, names)):
        return True
    parts = [_COUNTER.split(fold(name)) for name in names]
    is_amount = names_conditions(re.sub("(?i)day", "", heading)) or any(
        re.fullmatch(r"\d+\.\d*[1-9]\d*|[\d.]+( ?[^\W\d]{2,}| \w|[h%])", name) for name in names
    )
    if is_amount or len({tuple(own[::2]) for own in parts}) > 1:
        return False
    for i, counters in enumerate(zip(*(own[1::2] for own in parts), strict=True)):
        if any(map(names_replicates, parts[0][2 * i].split()[-1:])):
            continue  # rep 1 and rep 4 need not be in a row.
        values = sorted({int(text[-9:]) if text.isdecimal() else ord(text) for text in counters})
        if values == [0, 1] or (values[1:] and np.median(np.diff(values)) > 1):
            return False
    return True


def names_genes(heading: str, texts: Sequence[str]) -> bool:
    """Returns whether a column holds the names of genes."""
    return _GENE.fullmatch(_plain(heading)) is not None and any(map(is_word, texts))


def distinct(texts: Sequence[str], strata: NDArray[np.intp]) -> NDArray[np.intp]:
    """Returns how many different labels each stratum holds, such as each gene in each group."""
    found = one_spelling(texts)
    labels = len(found.categories)
    return np.bincount(pd.unique(strata * labels + found.codes) // labels)


def replicate_column(
    columns: Mapping[str, Sequence[str]], strata: NDArray[np.intp], cells: int, file: str | None
) -> str | None:
    """Returns the heading of the column that plainly labels replicates, if one does.

    Its labels must differ within some stratum, or they would only repeat the groups. Of several,
    one that says "replicate" wins, and then the coarsest, whose scatter includes the others'.

    Args:
        columns: The columns that are not used otherwise.
        strata: A number for each row's gene and group.
        cells: The cells that the rows stand for.
        file: The heading of the files' names, which are replicates too if they share a group.
    """
    ranks = {}
    for heading, texts in columns.items():
        says_so = _REPLICATE_LABEL.fullmatch(fold(texts[0])) or re.fullmatch(
            _REPLICATE, _plain(heading)
        )
        if not (says_so or heading == file or names_replicates(heading)):
            continue
        if any(is_missing(text) or is_error(text) for text in set(texts)):
            continue
        labels = distinct(texts, strata)
        if 1 < labels.max() <= MOST_SAMPLES and cells >= FEWEST_CELLS * labels.sum():
            ranks[heading] = (not says_so, labels.sum())
    return min(ranks, key=ranks.__getitem__, default=None)


def _plain(heading: str) -> str:
    """A heading without its punctuation, or the prefix that CellProfiler gives to labels."""
    return fold(re.sub(r"[.()\[\]-]", " ", heading)).removeprefix("metadata ")
