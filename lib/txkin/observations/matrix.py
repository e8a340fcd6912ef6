"""Counts of many genes in many cells, kept sparse."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.errors import InputError
from txkin.observations import formats
from txkin.observations.account import InputSummary
from txkin.observations.arrays import sparse_rows
from txkin.observations.checks import check_counts

# Whatever is computed per stored value is computed for about this many at a time, to save memory.
_BLOCK_VALUES = 500_000


@dataclass(frozen=True)
class CountMatrix:
    """Raw counts, with genes in rows and cells in columns.

    Attributes:
        counts: A stored NaN is a missing value. Whatever is not stored is zero.
        genes: Their names. Genes that share a symbol also have their IDs, in brackets.
        cells: Their names.
        annotations: What the source says about each cell, such as an AnnData's ``obs``.
        summary: What was read, and what was left out. Print it to see.
        places: Each gene's position in the source, from 0, counting what was left out.
        aliases: Other lists of names for the same genes, such as their IDs.
        layer: The layer of the source that was asked for, if one was.
        layers: What reads each of its other layers, by name.
    """

    counts: sparse.csr_array
    genes: list[str]
    cells: list[str]
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    summary: InputSummary = field(default=InputSummary("the matrix"), repr=False)
    places: Sequence[int] = field(default=(), repr=False)
    aliases: Sequence[Sequence[str]] = field(default=(), repr=False)
    layer: str | None = field(default=None, repr=False)
    layers: Mapping[str, Callable[[], "CountMatrix"]] = field(default_factory=dict, repr=False)

    def __repr__(self) -> str:
        return f"CountMatrix({len(self.genes):,} genes, {len(self.cells):,} cells)"

    def blocks(self) -> Iterator[slice]:
        """Yields runs of genes that together cover the matrix, each small enough to copy."""
        return runs(self.counts.indptr)


def runs(starts: np.ndarray, most_rows: int | None = None) -> Iterator[slice]:
    """Yields runs of rows that are small enough to copy, given where each row's values start."""
    first, n_rows = 0, len(starts) - 1
    while first < n_rows:
        fits = int(np.searchsorted(starts, int(starts[first]) + _BLOCK_VALUES, "right")) - 1
        last = min(max(fits, first + 1), first + (most_rows or n_rows))
        yield slice(first, last)
        first = last


def build(
    counts: Any,
    genes: Sequence[object] | None = None,
    cells: Sequence[object] | None = None,
    *,
    source: str = "the matrix",
    gene_ids: Sequence[object] | None = None,
    feature_types: Sequence[str] | None = None,
    aliases: Sequence[Sequence[str]] = (),
    annotations: pd.DataFrame | None = None,
    left_out: Mapping[str, Sequence[str]] | None = None,
) -> CountMatrix:
    """Check a genes-by-cells array and label it.

    Args:
        counts: A dense or sparse array.
        genes: The names of its rows; by default, their numbers from 1.
        cells: Likewise for its columns.
        source: Where it came from, for messages.
        gene_ids: An ID for each row, to tell apart the genes that share a name.
        feature_types: The 10x feature type of each row.
        aliases: Any other lists of names for the rows.
        annotations: A row of facts for each cell.
        left_out: What the reader has already left out, under the reason.

    Returns:
        The matrix, without the rows that a format defines as other than genes.
    """
    subject = f"T{source[1:]}" if source.startswith("the ") else source
    rows = sparse_rows(counts, subject)
    gene_names = _names(genes, rows.shape[0], f"{subject} has {rows.shape[0]:,} genes")
    cell_names = _names(cells, rows.shape[1], f"{subject} has {rows.shape[1]:,} cells")
    for facts in (gene_ids, feature_types, *aliases):
        if facts is not None and len(facts) != len(gene_names):
            raise InputError(f"{subject}: the lists that describe its genes differ in length.")

    others = formats.not_genes(gene_names, feature_types)
    dropped: dict[str, list[str]] = {}
    for i in sorted(others):
        dropped.setdefault(others[i], []).append(gene_names[i])
    if len(others) == len(gene_names):
        kinds = " and ".join(f"{kind}, such as {names[0]}" for kind, names in dropped.items())
        raise InputError(f"{subject} has no genes, only {kinds}. Give the matrix of mRNA counts.")
    kept = [i for i in range(len(gene_names)) if i not in others]
    if gene_ids is not None:
        gene_names = _told_apart(gene_names, gene_ids, kept)
    if others:
        rows, gene_names = rows[kept], [gene_names[i] for i in kept]

    def place(i: int) -> str:
        gene = gene_names[np.searchsorted(rows.indptr, i, "right") - 1]
        return f"{subject}, gene {gene!r}, cell {cell_names[rows.indices[i]]!r}"

    # A count past the limit costs only its own gene a fit.
    check_counts(rows.data, place, limit=np.inf)
    blanks = int(np.isnan(rows.data).sum()) if rows.dtype.kind == "f" else 0
    summary = InputSummary(
        source,
        counts={"genes": len(gene_names), "cells": len(cell_names)}
        | ({"blanks": blanks} if blanks else {}),
        names={"genes": (gene_names[0], gene_names[-1]), "cells": (cell_names[0], cell_names[-1])},
        value_range=_value_range(rows),
        left_out={**(left_out or {}), **dropped},
    )
    described = pd.DataFrame() if annotations is None else annotations
    namings = [*aliases] if gene_ids is None else [*aliases, gene_ids]
    aliases = [[str(names[i]) for i in kept] for names in namings]
    return CountMatrix(rows, gene_names, cell_names, described, summary, kept, aliases)


def numbered(n: int) -> list[str]:
    """Returns the names of genes or cells that have none: their numbers, from 1."""
    return [str(i + 1) for i in range(n)]


def _names(names: Sequence[object] | None, n: int, has: str) -> list[str]:
    if names is not None and len(names) != n:
        raise InputError(f"{has}, but {len(names):,} names for them.")
    return numbered(n) if names is None else [str(name) for name in names]


def _told_apart(names: list[str], ids: Sequence[object], kept: list[int]) -> list[str]:
    times = Counter(names[i] for i in kept)
    return [
        f"{name} ({gene_id})" if times[name] > 1 and gene_id != name else name or str(gene_id)
        for name, gene_id in zip(names, ids, strict=True)
    ]


def _value_range(rows: sparse.csr_array) -> tuple[float, float] | None:
    ends = [0.0] if rows.nnz < rows.shape[0] * rows.shape[1] else []
    if rows.nnz:
        ends += [float(pick.reduce(rows.data)) for pick in (np.fmin, np.fmax)]
    ends = [end for end in ends if not np.isnan(end)]
    return (min(ends), max(ends)) if ends else None
