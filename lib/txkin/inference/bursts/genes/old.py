"""The matrix of old molecules, matched by name to that of the new ones."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.errors import InputError
from txkin.inference.bursts.genes.decay import FromOld
from txkin.inference.bursts.genes.matrix import as_matrix
from txkin.observations.account import InputSummary
from txkin.observations.matrix import CountMatrix, numbered
from txkin.reading.matrix import is_file, read_matrix
from txkin.reading.names import as_seen

# If this many counts of new molecules exceed the old ones of another cell, some exceed their own.
_TELLING = 100


def read_old(old: Any, data: Any) -> CountMatrix:
    """Returns the checked counts of a matrix, of a file, or of a layer of the AnnData `data`."""
    if isinstance(old, str) and hasattr(data, "obs_names") and not is_file(old):
        return as_matrix(data, old)
    if isinstance(old, str | os.PathLike):
        return as_matrix(read_matrix(old))
    try:
        return as_matrix(old)
    except InputError as error:
        raise InputError(f"In the old molecules: {error}") from None


def matched(old: CountMatrix, new: CountMatrix) -> tuple[FromOld, InputSummary]:
    """Returns the old molecules of the new ones' genes and cells, and the account of them."""
    rows, columns = _places(old.genes, new.genes, "gene"), _places(old.cells, new.cells, "cell")
    if (absent := np.flatnonzero(columns < 0)).size:
        raise InputError(
            f"The old molecules lack {len(absent):,} of the {len(columns):,} cells of the new "
            f"ones, such as {new.cells[absent[0]]!r}. Keep only the cells that both matrices have."
        )
    listed = rows >= 0
    picks = np.ones(listed.sum(), np.int8), rows[listed], np.r_[0, np.cumsum(listed)]
    counts = sparse.csr_array(picks, (len(rows), len(old.genes))) @ old.counts
    if not np.array_equal(columns, np.arange(len(old.cells))):
        counts = counts[:, columns]
    counts.sort_indices()
    _refuse_mistaken(counts, new.counts, listed)
    unused = {
        "genes that the new molecules lack": _others(old.genes, rows),
        "cells that the new molecules lack": _others(old.cells, columns),
    }
    summary = dataclasses.replace(old.summary, left_out={**old.summary.left_out, **unused})
    return FromOld(counts, listed), summary


def _places(old: list[str], new: list[str], thing: str) -> np.ndarray:
    """Where each of the new molecules' names stands among the old ones', or -1."""
    if old == new:
        return np.arange(len(new))
    if set(old) != set(new) and any(names == numbered(len(names)) for names in (old, new)):
        raise InputError(
            f"The {thing}s of the new and old molecules cannot be matched: there are "
            f"{len(new):,} and {len(old):,}, and they are not named in both. Name them."
        )
    index, wanted = (pd.Index([as_seen(name) for name in names]) for names in (old, new))
    for names, which in ((index, "old"), (wanted, "new")):
        if not names.is_unique:
            raise InputError(
                f"The {which} molecules have the {thing} {names[names.duplicated()][0]!r} twice, "
                f"so the two matrices cannot be matched by name. Give both the same {thing}s, in "
                "the same order."
            )
    places = index.get_indexer(wanted)
    if (places < 0).all():
        raise InputError(
            f"The new and old molecules have no {thing} in common. Their first {thing}s are "
            f"{new[0]!r} and {old[0]!r}."
        )
    return places


def _others(names: Sequence[str], taken: np.ndarray) -> list[str]:
    return [names[i] for i in np.setdiff1d(np.arange(len(names)), taken)]


def _refuse_mistaken(old: sparse.csr_array, new: sparse.csr_array, listed: np.ndarray) -> None:
    if not np.any(old.data > 0):
        raise InputError("The matrix of old molecules has no counts, so it cannot show the decay.")
    # About a million values are enough to judge by, and cost no memory to speak of.
    some = np.flatnonzero(listed)[:: 1 + old.nnz // 1_000_000]
    old, new = old[some], new[some].astype(float)
    excess, by_chance = (old - new).data, (old[:, ::-1] - new).data
    if np.any(new.data > 0) and not np.any(np.abs(excess) > 0):
        raise InputError("The old molecules are the same counts as the new ones.")
    if np.sum(by_chance < 0) >= _TELLING and not np.any(excess < 0):
        raise InputError(
            "The old molecules are nowhere fewer than the new ones, so they seem to be the totals. "
            "Subtract the new ones first."
        )
