"""An annotation that nobody asked for, but that divides a matrix's cells into unlike samples."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.inference.bursts.genes.shares import Shares, spread_out
from txkin.observations.matrix import CountMatrix
from txkin.observations.splits import BEYOND_CHANCE, FEWEST_CELLS, MOST_SAMPLES, find_split
from txkin.reading.labels import number_samples

# A column is judged by the most abundant genes, in a limited number of cells. It matters if it
# splits this share of them: any annotation, such as a cell's phase, has a few genes of its own.
_JUDGED_GENES, _JUDGED_CELLS, _MANY = 20, 20_000, 0.25
# Kinds of cell differ a little in their turnover. This factor is more likely a different label.
_OTHER_LABEL = 2


def find_samples(
    matrix: CountMatrix, cells: np.ndarray, strata: np.ndarray, sizes: np.ndarray
) -> str | None:
    """Returns a column that numbers samples whose means differ within the compared cells' groups.

    One that names them is refused, since they may as well be drugs or kinds of cell.
    """
    cells = spread_out(cells, _JUDGED_CELLS)
    columns = sorted(_columns(matrix, cells, strata), key=lambda c: len(pd.unique(c[1])))
    if not columns:
        return None
    expressing = np.zeros(len(matrix.genes))
    for block in matrix.blocks():
        expressing[block] = (matrix.counts[block] > 0).sum(axis=1)
    genes = np.argsort(-expressing, kind="stable")[: min(_JUDGED_GENES, np.sum(expressing > 0))]
    counts = matrix.counts[genes][:, cells].toarray() / sizes[cells]
    # Several genes must agree, so each needs less evidence than one alone would.
    needed = max(1, math.ceil(_MANY * len(genes)))
    level = (BEYOND_CHANCE / len(columns) / max(math.comb(len(genes), needed), 1)) ** (1 / needed)
    for name, values in columns:
        many = sum(bool(find_split(values, own, strata[cells], level=level)) for own in counts)
        if many < needed:
            continue
        column = matrix.annotations[name].iloc[cells]
        if column.notna().all() and number_samples(str(name), list(map(str, column.unique()))):
            return name
        raise InputError(
            f"The column {name!r} divides the groups into samples whose means differ, in {many} "
            f"of the {len(genes)} genes checked. If they are replicates, give --replicate "
            f"{name!r}. If they are conditions or kinds of cell, fit each alone. To pool them "
            "anyway, give --replicate none."
        )
    return None


def check_shares(
    matrix: CountMatrix, cells: np.ndarray, strata: np.ndarray, shares: Shares
) -> None:
    """Stop at a column whose samples differ so much in new molecules that their labels may have."""
    cells = spread_out(cells[shares.total[cells] > 0], _JUDGED_CELLS)
    periods = shares.periods(shares.new[cells], shares.total[cells])
    for name, values in _columns(matrix, cells, strata):
        split = find_split(values, periods, strata[cells])
        if split and split.means[1] > _OTHER_LABEL * split.means[0]:
            low, high = (values[row] for row in split.rows)
            few, many = -np.expm1(-np.array(split.means))
            raise InputError(
                f"The column {name!r} divides the cells into sets with different shares of new "
                f"molecules: {few:.0%} in {str(low)!r} and {many:.0%} in {str(high)!r}. If they "
                "were labelled for different times, name a column of labelling times (--labelled "
                f"COLUMN). Otherwise compare them with --by {name}, or pool them anyway with "
                "--replicate none."
            )


def _columns(
    matrix: CountMatrix, cells: np.ndarray, strata: np.ndarray
) -> Iterator[tuple[Any, np.ndarray]]:
    """Each annotation with few enough labels to name samples, and more than one in some group."""
    for name, column in matrix.annotations.items():
        column = column.iloc[cells]
        if pd.api.types.is_numeric_dtype(column.dtype):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values = column.astype(str).to_numpy(object)
        labels = pd.Series(values).groupby(strata[cells]).nunique()
        if 1 < labels.max() <= MOST_SAMPLES and FEWEST_CELLS * labels.sum() <= len(cells):
            yield name, values
