"""The tables that ship with the book. ``data/README.md`` credits each one."""

from pathlib import Path

import pandas as pd

from txkin.errors import InputError
from txkin.locations import DATA


def path(name: str) -> Path:
    """Returns the file of a shipped table, such as ``"lacuv5_counts"``."""
    tables = {file.stem: file for file in sorted(DATA.glob("*.csv"))}
    if name not in tables:
        raise InputError(f"There is no table {name!r}. The tables are {', '.join(tables)}.")
    return tables[name]


def load(name: str) -> pd.DataFrame:
    """Returns a shipped table as it is stored."""
    return pd.read_csv(path(name))


def cells(name: str) -> pd.DataFrame:
    """Returns a shipped table of counts with one row per cell, expanding any frequencies."""
    table = load(name)
    if "cells" not in table:
        return table
    return table.loc[table.index.repeat(table.pop("cells"))].reset_index(drop=True)
