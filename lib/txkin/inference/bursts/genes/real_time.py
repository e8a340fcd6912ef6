"""Each gene's mRNA lifetime, and the table's columns in real time and in true mRNAs."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.inference.bursts import units
from txkin.inference.bursts.genes.blocks import SIDES
from txkin.inference.bursts.genes.label import Label
from txkin.models.bursts.model import Model
from txkin.observations.account import InputSummary
from txkin.observations.matrix import CountMatrix
from txkin.reading.half_lives import names_a_duration, read_half_lives


def from_file(
    half_life: Any, matrix: CountMatrix, groups: Sequence[str], periods: bool = False
) -> tuple[Any, InputSummary | None]:
    """Returns the half-lives in a file and its account. Any other value is left as it is."""
    is_name = isinstance(half_life, str) and not names_a_duration(half_life)
    if not (is_name or isinstance(half_life, os.PathLike)):
        return half_life, None
    table = read_half_lives(
        half_life, genes=matrix.genes, groups=groups, periods=periods, aliases=matrix.aliases
    )
    return table, table.attrs.pop("input")


def lifetimes(
    half_life: Any,
    genes: Sequence[str],
    groups: Sequence[str],
    length: Callable[[Any], float] = units.seconds,
    aliases: Sequence[Sequence[str]] = (),
) -> np.ndarray | None:
    """Returns each gene's lifetime in seconds, in each of two groups; NaN if unknown.

    Args:
        half_life: One duration; a dict or Series of them by gene or by group; or a DataFrame by
            gene, with a column for each group. A duration is seconds, or text with its unit.
        genes: The matrix's genes.
        groups: The two groups that are compared, or none.
        length: What reads a duration, if the unit is not the second.
        aliases: Other lists of names for the genes. The list that matches most of them is used.
    """
    if half_life is None:
        return None
    if not isinstance(half_life, Mapping | pd.Series | pd.DataFrame):
        return np.full((len(genes), 2), length(half_life) / math.log(2))
    if isinstance(half_life, Mapping):
        half_life = pd.Series(dict(half_life), dtype=object)
    if (
        isinstance(half_life, pd.Series)
        and groups
        and set(groups) <= set(map(str, half_life.index))
    ):
        by_group = half_life.rename(index=str)[list(groups)]
        half_life = pd.DataFrame([by_group.to_numpy()] * len(genes), list(genes), by_group.index)
    table = pd.DataFrame(half_life).rename(index=str, columns=str)
    if table.shape[1] != 1 and not (
        groups and set(groups) <= set(table) and table.columns.is_unique
    ):
        raise InputError(
            f"The half-lives have the columns {list(table)}. Give one column, or one for each of "
            "the two groups that are compared."
        )
    table = table.iloc[:, [0, 0]] if table.shape[1] == 1 else table[list(groups)]
    genes = max([genes, *aliases], key=lambda names: pd.Index(names).isin(table.index).sum())
    table = table[table.index.isin(genes)].map(length, na_action="ignore").astype(float)
    if table.isna().all(axis=None):
        raise InputError(
            "No gene of the matrix is given a half-life. The half-lives must use the matrix's "
            f"gene names, such as {genes[0]!r}."
        )
    if (twice := (table.groupby(level=0).nunique() > 1).any(axis=1)).any():
        raise InputError(f"The gene {twice.idxmax()!r} is given different half-lives. Keep one.")
    return table.groupby(level=0).first().reindex(genes).to_numpy() / math.log(2)


def converted(
    table: pd.DataFrame,
    model: Model,
    lifetime: np.ndarray | None,
    per: str | None,
    capture: float | None,
) -> pd.DataFrame:
    """Returns the table with its rates in real time, and its mRNAs corrected for capture.

    A gene with no lifetime has blank rates. Every gene keeps those per lifetime in new columns.
    """
    table = table.copy()
    added: dict[str, pd.Series] = {}
    # All cells together have no one lifetime if the groups differ, so they take the middle one.
    spans = [None] * 3 if lifetime is None else [np.sqrt(lifetime.prod(axis=1)), *lifetime.T]
    for prefix, seconds in zip(("", *(f"{side}_" for side in SIDES)), spans, strict=True):
        for name, quantity in model.quantities.items():
            for column in (
                c for end in ("", "_low", "_high") if (c := prefix + name + end) in table
            ):
                if capture and quantity.is_counted:
                    table[column] /= capture
                if seconds is not None and quantity.kind == "rate":
                    added |= {} if prefix else {f"{column}_per_lifetime": table[column].copy()}
                    table[column] *= units.SECONDS[per or "second"] / seconds
    if lifetime is None:
        return table
    return table.assign(rate_unit=f"per {per or 'second'}", lifetime_seconds=spans[0], **added)


def from_periods(table: pd.DataFrame, model: Model, label: Label, per: str | None) -> pd.DataFrame:
    """Returns a table of rates per labelling period in real time, or in the label's own unit."""
    table, unit = table.copy(), units.SECONDS[per or "second"] / label.length
    lifetime = label.length / table.get("total_loss", table["decay"])
    factors = {name: unit for name, quantity in model.quantities.items() if quantity.kind == "rate"}
    factors |= {"decay": unit, "total_loss": unit, "half_life": 1 / unit}
    for name, factor in factors.items():
        own = table.columns.str.fullmatch(f"(({'|'.join(SIDES)})_)?{name}(_low|_high)?")
        table.loc[:, own] *= factor
    if not label.real_time:
        return table.assign(rate_unit=f"per {label.unit}")
    return table.assign(rate_unit=f"per {per or 'second'}", lifetime_seconds=lifetime)
