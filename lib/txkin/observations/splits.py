"""Whether a column that nobody asked for divides the cells into samples whose means differ.

Such a column, of days or of drugs, must not be passed over. One that measures each cell, as a size
class or a number of transcription sites does, may be. Only the shape of the data tells them apart.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

#: Labels with fewer cells than this number cells or fields of view, not samples.
FEWEST_CELLS = 5
#: No experiment has more samples of one condition.
MOST_SAMPLES = 100
#: A column is refused only if chance would split the cells so less often than this.
BEYOND_CHANCE = 0.001
# More values than this, in no order, are a measurement.
_MOST_MIXED = 12
# Samples take much the same share of each group. The share of, say, active cells shifts by more.
_MOST_SHIFT = 0.25


class Split(NamedTuple):
    """How a column's samples differ, with the clearest example.

    Attributes:
        p_value: The chance of such differences if the column meant nothing.
        rows: A row of the lowest sample and one of the highest, in the group where it is clearest.
        means: The means of those two samples.
    """

    p_value: float
    rows: tuple[int, int]
    means: tuple[float, float]


def find_split(
    column: ArrayLike,
    counts: ArrayLike,
    groups: ArrayLike = 0,
    cells: ArrayLike = 1,
    level: float = BEYOND_CHANCE,
) -> Split | None:
    """Returns how a column of labels splits the groups, or None if it may be passed over.

    Args:
        column: Each row's value, in the order of the file. Give numbers as numbers.
        counts: Each row's count, or any amount from 0 up. NaN leaves the row out.
        groups: A whole number for each row's group, such as its condition or time.
        cells: The cells that each row stands for.
        level: The largest p-value that counts as a difference.
    """
    values = np.asarray(column)
    rows = pd.DataFrame({"label": pd.factorize(values, use_na_sentinel=False)[0]})
    rows = rows.assign(count=np.asarray(counts, float), group=np.asarray(groups))
    rows = rows.assign(cells=np.asarray(cells, float)).query("count >= 0 and cells > 0")
    samples = _samples(rows)
    if samples is None:
        return None
    chi2 = (samples["weight"] * samples["shift"] ** 2).groupby(samples["group"]).sum()
    p_value = special.chdtrc(len(samples) - len(chi2), chi2.sum())
    if not p_value < level or _is_measurement(values, rows, samples):
        return None
    ends = samples[samples["group"] == chi2.idxmax()].sort_values("mean").iloc[[0, -1]]
    return Split(float(p_value), tuple(ends["row"].tolist()), tuple(ends["mean"].tolist()))


def exceeds_replicates(
    column: ArrayLike, counts: ArrayLike, groups: ArrayLike, replicates: ArrayLike, cells: ArrayLike
) -> bool:
    """Returns whether a column's labels differ by more than the replicates that share a label."""
    rows = pd.DataFrame({"group": groups, "label": column, "replicate": np.asarray(replicates)})
    rows = rows.assign(cells=np.asarray(cells), total=np.asarray(counts) * np.asarray(cells))
    sums = rows.dropna().query("cells > 0").groupby(["group", "label", "replicate"]).sum()
    level = np.log((sums["total"] + 0.5) / sums["cells"])
    by_group, by_label = level.groupby("group"), level.groupby(["group", "label"])
    between = ((by_label.transform("mean") - by_group.transform("mean")) ** 2).sum()
    within = ((level - by_label.transform("mean")) ** 2).sum()
    df = by_label.ngroups - by_group.ngroups, len(level) - by_label.ngroups
    if min(df) < 1 or not within:
        return False
    return bool(special.fdtrc(*df, between / df[0] / (within / df[1])) < BEYOND_CHANCE)


def _samples(rows: pd.DataFrame) -> pd.DataFrame | None:
    """A row for each sample of a group that is split, or None if no group has a few large ones.

    `shift` is how far a sample lies from its group, as a share of the group's mean, and `weight` is
    one over its variance. Both are of square roots, so that a few bright cells do not decide.
    """
    total = rows["count"] * rows["cells"]
    sums = rows.assign(total=total, roots=np.sqrt(rows["count"]) * rows["cells"], row=rows.index)
    samples = sums.groupby(["group", "label"], as_index=False).agg(
        {"cells": "sum", "total": "sum", "roots": "sum", "row": "first"}
    )
    if not len(samples) or samples["cells"].sum() < FEWEST_CELLS * len(samples):
        return None
    samples = samples[samples["cells"] >= FEWEST_CELLS]
    own = samples.groupby("group")
    cells, total, roots = (own[name].transform("sum") for name in ("cells", "total", "roots"))
    spread = (total - roots**2 / cells) / (cells - 1) / (roots / cells) ** 2
    is_split = (own["label"].transform("size") > 1) & (spread > 1e-12)
    if not is_split.any() or own.size().max() > MOST_SAMPLES:
        return None
    return samples.assign(
        mean=samples["total"] / samples["cells"],
        shift=samples["roots"] / samples["cells"] / (roots / cells) - 1,
        weight=samples["cells"] / spread,
    )[is_split]


def _is_measurement(values: NDArray[Any], rows: pd.DataFrame, samples: pd.DataFrame) -> bool:
    """Samples are entered one after another, and each differs in its own way.

    A measurement changes from one cell to the next, and acts alike in every group. If it is a
    number, the counts follow it, and its extreme values are rare.
    """
    in_blocks = _in_blocks(rows)
    if values.dtype.kind in "iuf":
        sizes = rows.groupby("label")["cells"].sum()
        has_tail = len(sizes) > 2 and sizes.max() > (5 if in_blocks else 2) * sizes.min()
        if has_tail and _follows(values[samples["row"]], samples):
            return True
        if not in_blocks and np.isnan(values).mean() > 0.1:
            return True
    if in_blocks:
        # A histogram has its rows in blocks whatever they are blocks of.
        return bool(rows["cells"].max() > 1) and _acts_alike(samples)
    sizes = rows.groupby(["group", "label"])["cells"].sum()
    if sizes.groupby("group").size().max() > _MOST_MIXED:
        return True
    sizes = sizes.loc[samples["group"].unique()]
    shares = (sizes / sizes.groupby("group").transform("sum")).groupby("label")
    shifts = (shares.max() - shares.min()).max() > _MOST_SHIFT
    return bool(shifts) or _ranks_alike(samples, rows["group"].nunique()) or _acts_alike(samples)


def _in_blocks(rows: pd.DataFrame) -> bool:
    """Whether a group's label changes from row to row under half as often as if shuffled."""
    changes = (rows.groupby("group")["label"].diff().abs() > 0).sum()
    sizes = rows.groupby(["group", "label"]).size()
    shuffled = (sizes * (1 - sizes / sizes.groupby("group").transform("sum"))).sum()
    return bool(2 * changes < shuffled)


def _follows(numbers: NDArray[Any], samples: pd.DataFrame) -> bool:
    """Whether a trend with the numbers explains half of what differs beyond chance."""
    weight, shift = samples["weight"], samples["shift"]
    rank = _centred(pd.Series(numbers, samples.index).rank(method="dense").fillna(0), samples)
    explained = (weight * rank * shift).sum() ** 2 / (weight * rank**2).sum()
    return bool(2 * explained > (weight * shift**2).sum() - len(samples))


def _ranks_alike(samples: pd.DataFrame, groups: int) -> bool:
    """Whether each of several groups clearly has the same label highest, and the same lowest."""
    clear = samples[samples["weight"] * samples["shift"] ** 2 > 1].groupby("group")["shift"]
    ends = [samples["label"][rows].tolist() for rows in (clear.idxmin(), clear.idxmax())]
    return 1 < groups == len(clear) and all(len(set(e)) == 1 for e in ends)


def _acts_alike(samples: pd.DataFrame) -> bool:
    """Whether labels recur in several groups, and shift the mean by much the same share in each."""
    weight, labels, left = samples["weight"], samples["label"], samples["shift"]
    df = len(samples) - samples["group"].nunique() - labels.nunique() + 1
    if df < 1:
        return False
    # Taking out the labels' and the groups' means in turn converges on least squares.
    for _ in range(20):
        left = _centred(_centred(left, samples, "label"), samples)
    unlike, whole = (weight * left**2).sum(), (weight * samples["shift"] ** 2).sum()
    return bool(special.chdtrc(df, unlike) > 0.01 or unlike - df < 0.05 * whole)


def _centred(values: pd.Series, samples: pd.DataFrame, by: str = "group") -> pd.Series:
    weight, key = samples["weight"], samples[by]
    sums = (weight * values).groupby(key).transform("sum")
    return values - sums / weight.groupby(key).transform("sum")
