"""Conditions such as `area<=500`, which pick the rows of a table."""

import contextlib
import dataclasses
import itertools
import operator
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from txkin.errors import InputError
from txkin.reading.doses import is_untreated
from txkin.reading.elapsed import parse as parse_time
from txkin.reading.labels import names_times
from txkin.reading.names import as_seen
from txkin.reading.numbers import is_error, is_number, parse_numbers
from txkin.reading.tables import Table
from txkin.words.numbers import listed

_CONDITION = re.compile(r"(.+?)(<=|>=|!=|==|=|<|>)(.*)", re.DOTALL)
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A message lists no more of a column's values than this.
_MOST_LISTED = 12


class Condition(NamedTuple):
    """A column, a comparison and a value."""

    name: str
    sign: str
    value: str

    def __str__(self) -> str:
        return f"{self.name} {self.sign} {self.value}"


def parse(where: str | Sequence[str] | None) -> list[Condition]:
    """Returns the conditions that one text or several state."""
    conditions = []
    for text in [where] if isinstance(where, str) else where or []:
        if text == "":
            continue
        found = _CONDITION.fullmatch(str(text).replace("≤", "<=").replace("≥", ">="))
        if not found or not found[1].strip() or found[3][:1] in ("<", ">", "="):
            raise InputError(
                f"{text!r} is not a condition. Write a column, one of = != < <= > >=, and a "
                "value, in quotes, as in --where 'area<=500'."
            )
        conditions.append(
            Condition(found[1].strip(), found[2].replace("==", "="), found[3].strip())
        )
    return conditions


def select(tables: Sequence[Table], condition: Condition, dose: str | None = None) -> list[Table]:
    """Returns the tables with only the rows that meet a condition. Empty ones are dropped.

    If it picks a time at which the column `dose` has no untreated cells, those of time 0 are kept.
    """
    columns = [(table, table.find(condition.name)) for table in tables]
    if condition.sign in _ORDER:
        if not is_number(condition.value):
            raise InputError(f"In the condition {condition}, {condition.value!r} is not a number.")
        limit = parse_numbers([condition.value], lambda _: f"In the condition {condition}")[0]
        masks = [_ORDER[condition.sign](table.numbers(i), limit) for table, i in columns]
    else:
        masks = _equal(columns, condition)
    if dose and condition.sign == "=" and any(mask.any() for mask in masks):
        masks = _with_resting(columns, masks, dose)
    kept = [_rows(table, mask) for table, mask in zip(tables, masks, strict=True) if mask.any()]
    if not kept:
        values = list(dict.fromkeys(text for table, i in columns for text in table.text(i)))
        more = ["others"] if len(values) > _MOST_LISTED else []
        raise InputError(
            f"No row is left with {condition}. That column holds "
            f"{listed([*map(repr, values[:_MOST_LISTED]), *more])}."
        )
    return kept


def _with_resting(
    columns: list[tuple[Table, int]], masks: list[NDArray[np.bool_]], dose: str
) -> list[NDArray[np.bool_]]:
    def where(texts: list[str], test: Callable[[str], bool]) -> NDArray[np.bool_]:
        return pd.Series(texts).isin(list(filter(test, set(texts)))).to_numpy()

    found = []
    for (table, i), mask in zip(columns, masks, strict=True):
        untreated = where(table.columns[table.find(dose)], is_untreated)
        if (untreated & mask).any() or not names_times(table.names[i], table.columns[i]):
            return masks
        at_start = where(table.columns[i], lambda text: (parse_time(text) or [1])[0] == 0)
        found.append(mask | (untreated & at_start))
    return found


def _equal(columns: list[tuple[Table, int]], condition: Condition) -> list[NDArray[np.bool_]]:
    """A value that no cell holds may be a list of values, with commas between them."""

    def matches(value: str) -> list[NDArray[np.bool_]]:
        return [_holds(table, i, value) for table, i in columns]

    masks = matches(condition.value)
    if "," in condition.value and not any(mask.any() for mask in masks):
        for value in condition.value.split(","):
            own = matches(value)
            if condition.sign == "=" and not any(mask.any() for mask in own):
                raise InputError(f"In the condition {condition}, no row has {value.strip()!r}.")
            masks = [a | b for a, b in zip(masks, own, strict=True)]
    return masks if condition.sign == "=" else [~mask for mask in masks]


def _holds(table: Table, column: int, value: str) -> NDArray[np.bool_]:
    """Numbers are compared as numbers, so that 17 is 17.0, and anything else as it is spelt."""
    texts, wanted = table.columns[column], as_seen(value)
    spellings = dict.fromkeys(texts)
    if error := next(filter(is_error, spellings), None):
        raise InputError(
            f"{table.place(texts.index(error), column)}: {error!r} is a spreadsheet error, not a "
            "value. Correct it, or leave it blank."
        )
    same = {text for text in spellings if as_seen(text) == wanted}
    if is_number(value) and "," not in value:
        numbers = list(filter(is_number, spellings))
        # A label such as the date 1.2.2024 only looks like a number.
        with contextlib.suppress(InputError):
            values = parse_numbers(numbers, str, table.grid.separator)
            same |= set(itertools.compress(numbers, values == parse_numbers([value], str)[0]))
    return np.array([text in same for text in texts])


def _rows(table: Table, mask: NDArray[np.bool_]) -> Table:
    kept = mask.tolist()
    columns = [list(itertools.compress(column, kept)) for column in table.columns]
    lines = list(itertools.compress(table.lines, kept))
    return dataclasses.replace(table, lines=lines, columns=columns)
