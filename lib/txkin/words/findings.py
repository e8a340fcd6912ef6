"""What a fit found, as plain facts. Its sentences and tables are made from nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import Parameter


class Advice(NamedTuple):
    """The one further measurement that is most likely to settle a question."""

    #: Such as "cells", "replicates", "sizes" or "half-life".
    step: str
    #: What it would settle, such as "bursting", "range", "change" or "cause".
    question: str
    #: The cells or replicates that are needed in each group, or the factor in depth.
    amount: int | None = None
    #: What they would give: a range's span, a fold that is detected, or a number of genes.
    gain: float = 0.0
    #: The gene for which this was worked out, if it stands for several.
    example: str = ""


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """What any fit finds, in the user's units. Fields that its result has too mean the same."""

    model: Model
    summary: pd.DataFrame
    goodness: dict[str, float]
    #: The rival that fits significantly better than the two-state model.
    better: str | None
    n_missing: int
    n_replicates: int
    #: The exponent of size, if it was fixed.
    size_power: float | None
    reference_size: float | None
    capture: float | None
    #: The count to which the cells were thinned for some model, if they were.
    thinned_to: float | None
    #: The prior's name, if there is a posterior.
    prior: str | None
    #: The effective samples of a run that has not converged.
    unconverged: float | None
    seed: int


@dataclass(frozen=True, kw_only=True)
class Findings(Fitted):
    """What is found in one group of cells at steady state."""

    #: The model's row in `models`.
    name: str
    status: str
    estimable: bool
    fits: bool
    n_cells: int
    mean: float
    #: With no model, for one gene copy at the reference size: the mean and the Fano factor, each
    #: with its 95% interval.
    level: tuple[float, float, float]
    noise: tuple[float, float, float]
    dispersion_p: float
    unit: str
    limit: str | None
    models: pd.DataFrame

    #: The models that were weighed beside the two-state one.
    rivals: list[str]
    #: One that does as well with no bursts.
    without_bursts: str | None
    #: The share of silent cells under that rival; NaN if it was not weighed.
    silent: float
    #: The `better` model's words, added parameters and test of fit.
    better_words: str
    better_values: dict[Parameter, float]
    better_goodness: dict[str, float]
    #: The largest count, if it stands so far above the rest that its cell deserves a look.
    stray: int | None
    prior_conflict: bool

    #: The copy numbers, if they were given.
    copies: list[int]
    copy_model: str
    #: In seconds, if it was given.
    lifetime: float | None


@dataclass(frozen=True, kw_only=True)
class Mechanisms:
    """What groups that are fitted together show. Fields that `Groups` has too mean the same."""

    #: Its `mechanisms`, with the simpler ones, and a column that says which were `asked` for.
    table: pd.DataFrame
    mechanism: str
    plausible: list[str]
    changed: list[str]
    either: list[list[str]]
    barred: list[str]
    #: The mechanism that `restriction` tests: the best one under the best model.
    tested: str
    restriction: dict[str, float]
    #: The reference's estimates and intervals, on their scales without ends.
    reference: dict[str, np.ndarray]
