"""What `fit_genes` is given, as one matrix with its old molecules and its cells' annotations."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.errors import InputError
from txkin.inference.bursts.genes.decay import FromOld
from txkin.inference.bursts.genes.matrix import as_matrix
from txkin.inference.bursts.genes.old import check_main_is_new, matched, read_beside
from txkin.observations.account import InputSummary
from txkin.observations.joined import join
from txkin.observations.matrix import CountMatrix, numbered
from txkin.reading.cell_values import read_cell_table


class Inputs(NamedTuple):
    """The counts. If they are of new molecules, also any old ones and the account of those."""

    matrix: CountMatrix
    old: FromOld | None = None
    old_account: InputSummary | None = None
    #: Whether it is several matrices side by side.
    joined: bool = False


def gather(
    data: Any,
    layer: str | None,
    old: Any,
    total: Any,
    cells: Any,
    labelled: bool,
    say: Callable[[str], None],
) -> Inputs:
    """Returns what these arguments of `fit_genes` hold, checked against each other."""
    if old is not None and total is not None:
        raise InputError("Give the old molecules (--old) or the totals (--total), not both.")
    beside, parts = total if old is None else old, {}
    several = _by_name(data) or {"": data}
    for (name, own), other in zip(several.items(), _one_each(beside, several), strict=True):
        matrix = as_matrix(own, layer)
        if other is None:
            if labelled:
                check_main_is_new(matrix)
            parts[name] = Inputs(matrix)
        else:
            is_total = total is not None
            parts[name] = Inputs(
                matrix, *matched(read_beside(other, matrix, is_total), matrix, is_total)
            )
            say(str(parts[name].old_account))
    found = _side_by_side(parts) if len(parts) > 1 else next(iter(parts.values()))
    if found.joined:
        say(str(found.matrix.summary))
    return found if cells is None else found._replace(matrix=_annotated(found.matrix, cells))


def _by_name(data: Any) -> dict[str, Any]:
    """Each of several matrices; nothing if `data` is one, which may be a list of rows."""
    if isinstance(data, Mapping):
        named = {str(name): part for name, part in data.items()}
    elif isinstance(data, list | tuple):
        named = dict(zip(numbered(len(data)), data, strict=True))
    else:
        return {}
    kinds = CountMatrix | str | os.PathLike
    if all(isinstance(x, kinds) or len(getattr(x, "shape", ())) == 2 for x in named.values()):
        return named
    return {}


def _one_each(beside: Any, several: dict[str, Any]) -> list[Any]:
    """The old molecules or totals of each matrix. One layer's name serves for all."""
    given = _by_name(beside)
    if not given and (beside is None or len(several) == 1 or _is_name(beside)):
        return [beside] * len(several)
    if len(given) != len(several) or (isinstance(beside, Mapping) and set(given) != set(several)):
        raise InputError(
            "Each matrix needs its own old molecules or totals. Name a layer that all have, or "
            "give --old or --total once for each matrix, in the same order."
        )
    return [given[name] for name in several] if isinstance(beside, Mapping) else [*given.values()]


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and not os.path.exists(os.path.expanduser(value))


def _side_by_side(parts: dict[str, Inputs]) -> Inputs:
    matrix, rows = join({name: part.matrix for name, part in parts.items()})
    olds = [part.old.rows(own) for part, own in zip(parts.values(), rows, strict=True) if part.old]
    if not olds:
        return Inputs(matrix, joined=True)
    counts = sparse.hstack([old.counts for old in olds], "csr")
    accounts = [part.old_account for part in parts.values() if part.old_account]
    account = InputSummary(
        " and ".join(account.source for account in accounts),
        {"genes": counts.shape[0], "cells": counts.shape[1]},
        left_out={
            f"{why}, in {account.source}": x
            for account in accounts
            for why, x in account.left_out.items()
        },
    )
    return Inputs(matrix, FromOld(counts, np.all([o.listed for o in olds], axis=0)), account, True)


def _annotated(matrix: CountMatrix, cells: Any) -> CountMatrix:
    """The matrix with the table's columns, which replace any annotations of the same names."""
    if not isinstance(cells, pd.DataFrame | str | os.PathLike):
        raise InputError("cells must be a DataFrame or a file, with a row for each cell.")
    table = read_cell_table(cells, matrix.cells)
    own = matrix.annotations.reset_index(drop=True).drop(columns=list(table), errors="ignore")
    source = "a table" if isinstance(cells, pd.DataFrame) else os.fspath(cells)
    summary = dataclasses.replace(
        matrix.summary, used={**matrix.summary.used, "annotations": source}
    )
    annotations = pd.concat([own, table], axis=1).set_axis(matrix.cells)
    return dataclasses.replace(matrix, annotations=annotations, summary=summary)
