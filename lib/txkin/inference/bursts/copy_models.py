"""Rival accounts of cells in two copy classes, each fitted under one prior and tested alike."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from txkin.errors import InputError
from txkin.inference.bursts.analysis.predictions import expected
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.fitting import fit_experiment
from txkin.inference.bursts.impure import impure_fit
from txkin.inference.bursts.result import Fit
from txkin.inference.engine.goodness import pearson
from txkin.models.bursts.copies import COPY_MODELS, mixture_logpmf
from txkin.progress import silent

#: Each copy model as it stands, and with either of two repairs; and their numbers of parameters.
VARIANTS = {"plain": 3, "impure classes": 5, "rate per copy": 4}
#: Six posteriors are sampled, and past this count that takes minutes.
MAX_COUNT = 2000


@dataclass(frozen=True, eq=False)
class Account:
    """One copy model at the mode of its posterior."""

    #: "independent" or "synchronised".
    copy_model: str
    #: "plain", "impure classes" or "rate per copy".
    variant: str
    #: Cells by class (rows) and count (columns).
    observed: np.ndarray = field(repr=False)
    #: k_on, k_off and r of a lone copy, in units of the decay rate.
    rates: tuple[float, ...]
    #: The whole fit, with intervals for every parameter.
    fit: Fit = field(repr=False)
    #: The share of each class that truly has two copies.
    two_copy: tuple[float, float] = (0.0, 1.0)
    #: What replication does to the r of each copy.
    q: float = 1.0

    def logpmf(self, m: ArrayLike) -> np.ndarray:
        """Returns ln P(m), with a row for each class, in a cell of the reference size."""
        k_on, k_off, r = self.rates
        rows = zip((r, self.q * r), self.two_copy, strict=True)
        return np.array([mixture_logpmf(m, k_on, k_off, *row, self.copy_model) for row in rows])

    def pmf(self, m: ArrayLike) -> np.ndarray:
        """Returns P(m), with a row for each class."""
        return np.exp(self.logpmf(m))

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of both classes."""
        return self.fit.posterior.log_likelihood_at_mode if self.fit.posterior else math.nan

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return 2 * len(self.fit.model.parameters) - 2 * self.log_likelihood

    @property
    def misfits(self) -> list[tuple[float, int]]:
        """Each class's χ² and its number of bins."""
        mode = {name: np.array([value]) for name, value in self.fit.map.items()}
        data, top = self.fit._analysis.data, self.observed.shape[1] - 1
        due = (expected(self.fit.model, mode, data, copies, top)[0] for copies in (1, 2))
        return list(map(pearson, self.observed, due))

    @property
    def p_value(self) -> float:
        """The test of both classes' χ² together; NaN with too few bins."""
        chi2, bins = np.sum(self.misfits, axis=0)
        df = bins - 2 - len(self.fit.model.parameters)
        return float(special.chdtrc(df, chi2)) if df > 0 else math.nan


def compare(
    counts: ArrayLike,
    copies: ArrayLike,
    *,
    prior: Any = "weak",
    seed: int = 0,
    size: Any = None,
    size_power: float | str | None = None,
) -> dict[tuple[str, str], Account]:
    """Fit cells with one copy and cells with two in six ways. Counts may reach 2,000.

    The arguments are those of `fit`.

    Returns:
        Each copy model in each of `VARIANTS`, keyed by those two names.
    """
    given = experiment(
        counts, copies=copies, size=size, size_power=size_power, rate_per_copy="same"
    )
    cells = given.cells.rows(given.cells.complete)
    if cells.counts.max(initial=0) > MAX_COUNT:
        raise InputError(
            f"Copy models are compared for counts up to {MAX_COUNT:,}, "
            f"and these reach {cells.counts.max():,.0f}."
        )
    if set(cells.copies[cells.counts > 0]) != {1, 2} or cells.copies.max() > 2:
        raise InputError(
            "Comparing copy models needs cells that hold mRNA in both classes, 1 and 2."
        )
    accounts = {}
    for variant in VARIANTS:
        for model in COPY_MODELS:
            own = replace(
                given,
                copy_model=model,
                rate_per_copy="fit" if variant == "rate per copy" else "same",
            )
            if variant == "impure classes":
                found = impure_fit(own, prior, seed).fit
            else:
                found = fit_experiment(own, silent, rivals=False, prior=prior, seed=seed)
            if found.posterior is None:
                raise InputError(f"Within the copy classes: {found.sentences()['status']}")
            mode = found.map
            rates = mode["k_on"], mode["k_off"], mode["r"]
            shares = mode.get("two_copy_1", 0.0), mode.get("two_copy_2", 1.0)
            observed, q = found.class_histograms(), mode.get("rate_per_copy", 1.0)
            accounts[model, variant] = Account(model, variant, observed, rates, found, shares, q)
    return accounts
