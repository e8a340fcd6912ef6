"""The matrix of old molecules, or of totals, matched by name to that of the new ones."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from txkin.errors import InputError
from txkin.inference.bursts.genes.decay import FromOld
from txkin.inference.bursts.genes.matrix import as_matrix
from txkin.observations.account import InputSummary
from txkin.observations.layers import MAIN
from txkin.observations.matrix import CountMatrix, numbered
from txkin.reading.matrix import is_file, read_matrix
from txkin.reading.names import as_seen

# If this many counts of new molecules exceed the old ones of another cell, some exceed their own.
_TELLING = 100
# Of events that should happen so many times, at least one does.
_UNLIKELY = 15


def read_beside(given: Any, new: CountMatrix, is_total: bool) -> CountMatrix:
    """Returns the checked counts of a matrix, of a file, or of another layer of `new`'s source."""
    if isinstance(given, str) and not is_file(given) and (new.layers or new.layer):
        if given == (new.layer or MAIN):
            return new
        if given not in new.layers:
            raise InputError(f"There is no file or layer {given!r}.{_layers(new)}")
        return as_matrix(new.layers[given]())
    if isinstance(given, str | os.PathLike):
        return as_matrix(read_matrix(given))
    try:
        return as_matrix(given)
    except InputError as error:
        raise InputError(f"In the {'totals' if is_total else 'old molecules'}: {error}") from None


def check_main_is_new(matrix: CountMatrix) -> None:
    """Refuse a main matrix, taken by default, that has all the molecules of a layer and more."""
    for name, read in matrix.layers.items() if matrix.layer is None else ():
        try:
            other = read()
        except InputError:  # It holds no counts.
            continue
        every = np.ones(len(matrix.genes), bool)
        if other.genes == matrix.genes:
            whole, part = _some(matrix.counts, other.counts, every)
            if np.any((whole - part).data > 0) and _includes(whole, part):
                raise InputError(
                    f"The counts in {matrix.summary.source} seem to be the totals (new plus old), "
                    f"because none is below its count in the layer {name!r}. Name the layer of "
                    f"new molecules with --layer (--layer {MAIN} is the main "
                    f"matrix).{_layers(matrix)}"
                )


def matched(old: CountMatrix, new: CountMatrix, is_total: bool) -> tuple[FromOld, InputSummary]:
    """Returns the old molecules of the new ones' genes and cells, and the account of them.

    With `is_total`, the first matrix holds both kinds.
    """
    kind = "totals" if is_total else "old molecules"
    rows = _places(old.genes, new.genes, "gene", kind)
    columns = _places(old.cells, new.cells, "cell", kind)
    if (absent := np.flatnonzero(columns < 0)).size:
        raise InputError(
            f"The {kind} lack {len(absent):,} of the {len(columns):,} cells of the new "
            f"molecules, such as {new.cells[absent[0]]!r}. Keep only the cells that both have."
        )
    listed = rows >= 0
    picks = np.ones(listed.sum(), np.int8), rows[listed], np.r_[0, np.cumsum(listed)]
    counts = sparse.csr_array(picks, (len(rows), len(old.genes))) @ old.counts
    if not np.array_equal(columns, np.arange(len(old.cells))):
        counts = counts[:, columns]
    if is_total:
        counts = _less_new(counts, new, listed)
    else:
        _refuse_mistaken(counts, new, listed)
    counts.sort_indices()
    unused = {
        "genes that the new molecules lack": _others(old.genes, rows),
        "cells that the new molecules lack": _others(old.cells, columns),
    }
    summary = dataclasses.replace(old.summary, left_out={**old.summary.left_out, **unused})
    return FromOld(counts, listed), summary


def _places(old: list[str], new: list[str], thing: str, kind: str) -> np.ndarray:
    """Where each of the new molecules' names stands among the old ones', or -1."""
    if old == new:
        return np.arange(len(new))
    if set(old) != set(new) and any(names == numbered(len(names)) for names in (old, new)):
        raise InputError(
            f"The {thing}s of the new molecules and the {kind} cannot be matched: there are "
            f"{len(new):,} and {len(old):,}, and they are not named in both. Give the {thing}s "
            "names in both matrices."
        )
    index, wanted = (pd.Index([as_seen(name) for name in names]) for names in (old, new))
    for names, which in ((index, kind), (wanted, "new molecules")):
        if not names.is_unique:
            raise InputError(
                f"The {which} have the {thing} {names[names.duplicated()][0]!r} twice, "
                f"so the two matrices cannot be matched by name. Give both the same {thing}s, in "
                "the same order."
            )
    places = index.get_indexer(wanted)
    if (places < 0).all():
        raise InputError(
            f"The new molecules and the {kind} have no {thing} in common. Their first {thing}s "
            f"are {new[0]!r} and {old[0]!r}."
        )
    return places


def _others(names: Sequence[str], taken: np.ndarray) -> list[str]:
    return [names[i] for i in np.setdiff1d(np.arange(len(names)), taken)]


def _less_new(total: sparse.csr_array, new: CountMatrix, listed: np.ndarray) -> sparse.csr_array:
    """The old molecules, given the totals."""
    old = total.astype(np.result_type(total.dtype, new.counts.dtype, np.float32))
    old = old - sparse.diags_array(listed, dtype=old.dtype) @ new.counts
    if len(short := np.flatnonzero(old.data < 0)):
        gene = new.genes[np.searchsorted(old.indptr, short[0], "right") - 1]
        raise InputError(
            f"The totals are below the new molecules in {len(short):,} counts, such as that of "
            f"{gene!r} in cell {new.cells[old.indices[short[0]]]!r}. FILE or --layer must hold "
            "the new molecules, and --total new plus old. If that matrix holds only old "
            f"molecules, give it with --old.{_layers(new)}"
        )
    if not np.any(old.data > 0):
        raise InputError(
            "The totals are the same counts as the new molecules. FILE or --layer must hold only "
            f"the new ones.{_layers(new)}"
        )
    return old


def _refuse_mistaken(old: sparse.csr_array, new: CountMatrix, listed: np.ndarray) -> None:
    if not np.any(old.data > 0):
        raise InputError(
            "The matrix of old molecules has no counts, so it cannot show the decay. Check --old, "
            "or give --half-life in its place."
        )
    before, after = _some(old, new.counts, listed)
    varies = (after != after[:, ::-1]).nnz
    if varies and np.any(after.data > 0) and not np.any(np.abs((before - after).data) > 0):
        raise InputError(
            "The old molecules are the same counts as the new ones. Check that --old names a "
            "different file or layer."
        )
    if _includes(before, after):
        raise InputError(
            "The counts given with --old seem to be the totals (new plus old), because none is "
            "below its new count. Give them with --total, in place of --old."
        )
    if _includes(after, before):
        raise InputError(
            f"The counts in {new.summary.source} seem to be the totals (new plus old), because "
            "none is below its old count. FILE or --layer must hold only the new "
            f"molecules.{_layers(new)}"
        )


def _layers(matrix: CountMatrix) -> str:
    return f" The other layers are {', '.join(map(repr, matrix.layers))}." * bool(matrix.layers)


def _some(
    first: sparse.csr_array, other: sparse.csr_array, listed: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """About a million values of each, which are enough to judge by."""
    some = np.flatnonzero(listed)[:: 1 + max(first.nnz, other.nnz) // 1_000_000]
    return first[some].astype(float), other[some].astype(float)


def _includes(whole: sparse.csr_array, part: sparse.csr_array) -> bool:
    """Whether one count exceeds the other far less often than if they were different molecules."""
    both = whole + part
    np.nan_to_num(both.data, copy=False)
    seen = np.sum((part - whole).data > 0)
    # How often it exceeds that of another cell of about the same depth.
    order = np.argsort(both.sum(axis=0), kind="stable")
    in_others = np.sum((part[:, order[1:]] - whole[:, order[:-1]]).data > 0)
    # How often it would if each molecule were dealt to one or the other. Bursts only add to that.
    known = part.multiply(both > 0)
    np.nan_to_num(known.data, copy=False)
    share = known.sum(axis=1) / both.sum(axis=1).clip(min=1)
    n = both.data.astype(np.int64)
    by_chance = special.bdtrc(n // 2, n, share.clip(0, 1).repeat(np.diff(both.indptr))).sum()
    least = min(in_others, by_chance)
    return bool(least >= _UNLIKELY * (1 + seen) or (in_others >= _TELLING and not seen))
