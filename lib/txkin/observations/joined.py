"""Several matrices side by side, as one whose cells know which they came from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from txkin.errors import InputError
from txkin.observations.matrix import CountMatrix, build, numbered

#: The annotation that names each cell's matrix.
FILE = "file"


def join(matrices: Mapping[str, CountMatrix]) -> tuple[CountMatrix, list[np.ndarray]]:
    """Returns the genes that all the matrices have, in all their cells, and each one's rows."""
    parts = list(matrices.values())
    places = np.array([_places(parts[0], part) for part in parts])
    rows = list(places[:, (places >= 0).all(axis=0)])
    if not len(rows[0]):
        firsts = " and ".join(repr(part.genes[0]) for part in parts)
        raise InputError(f"The matrices have no gene in common. Their first genes are {firsts}.")
    genes = [parts[0].genes[i] for i in rows[0]]
    # A gene that a matrix lacks may have been filtered out or never measured, so it is no zero.
    lacking = sorted({gene for part in parts for gene in part.genes} - set(genes))
    left_out = {"genes that not every matrix has": lacking}
    for part in parts:
        for reason, names in part.summary.left_out.items():
            left_out[reason] = list(dict.fromkeys([*left_out.get(reason, ()), *names]))
    described = [
        part.annotations.reset_index(drop=True).reindex(range(len(part.cells))) for part in parts
    ]
    labels = np.repeat(list(matrices), [len(part.cells) for part in parts])
    cells = [cell for part in parts for cell in part.cells]
    unnamed = all(part.cells == numbered(len(part.cells)) for part in parts)
    whole = build(
        sparse.hstack([part.counts[own] for part, own in zip(parts, rows, strict=True)], "csr"),
        genes,
        None if unnamed else cells,
        source=" and ".join(matrices),
        aliases=[[names[i] for i in rows[0]] for names in parts[0].aliases],
        annotations=pd.concat(described, ignore_index=True).assign(**{FILE: labels}),
        left_out=left_out,
    )
    return whole, rows


def _places(first: CountMatrix, other: CountMatrix) -> np.ndarray:
    """Where each gene of the first matrix stands in the other, or -1."""
    if first.genes == other.genes:
        return np.arange(len(first.genes))
    for matrix in (first, other):
        if len(set(matrix.genes)) < len(matrix.genes) or matrix.genes == numbered(
            len(matrix.genes)
        ):
            raise InputError(
                f"The genes of {matrix.summary.source} cannot be matched to those of the other "
                "matrices, as their names are missing or repeated. Give each gene a name of its "
                "own, or list the same genes in the same order."
            )
    return pd.Index(other.genes).get_indexer(first.genes)
