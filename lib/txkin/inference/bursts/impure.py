"""Two classes of cells, each a mixture of cells with one copy of the gene and cells with two."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from txkin.errors import InputError
from txkin.inference.bursts.data.experiment import Experiment, describing, experiment
from txkin.inference.bursts.fitting import fit_experiment
from txkin.inference.bursts.result import Fit
from txkin.models.bursts.catalogue.two_state import MODEL as TWO_STATE
from txkin.models.bursts.conditions import Impure
from txkin.models.bursts.copies import mixture_logpmf
from txkin.progress import silent


@dataclass(frozen=True)
class ImpureFit:
    """The mode of the posterior, with flat priors on the two shares."""

    #: k_on, k_off and r of one copy, in units of the decay rate.
    rates: tuple[float, float, float]
    #: The share of cells that truly have two copies, among those labelled 1 and those labelled 2.
    two_copy: tuple[float, float]
    #: That of both classes, at the mode.
    log_likelihood: float
    #: "independent" or "synchronised".
    copy_model: str
    #: The whole fit, with intervals. It calls the shares `two_copy_1` and `two_copy_2`.
    fit: Fit = field(repr=False)

    def pmf(self, m: ArrayLike, copies: int) -> np.ndarray:
        """Returns the probability of m in the class labelled with so many copies, at size 1."""
        return np.exp(mixture_logpmf(m, *self.rates, self.two_copy[copies - 1], self.copy_model))


def fit_impure(
    counts: Any,
    copies: Any,
    *,
    frequency: Any = None,
    copy_model: str = "independent",
    prior: Any = "weak",
    size: Any = None,
    size_power: float | str | None = None,
    seed: int = 0,
) -> ImpureFit:
    """Fit counts whose copy numbers, 1 or 2 for each cell, may be wrong for some of the cells.

    The arguments are those of `fit`.

    Returns:
        The posterior's mode, and the whole fit.
    """
    given = experiment(counts, rate_per_copy="same", **describing(dict(locals())))
    return impure_fit(given, prior, seed)


def impure_fit(given: Experiment, prior: Any, seed: int) -> ImpureFit:
    """Returns `fit_impure` of checked cells."""
    cells = given.cells.rows(given.cells.complete & (given.cells.frequency > 0))
    found = None
    if set(cells.copies) == {1, 2}:
        found = fit_experiment(
            given, silent, model=Impure(TWO_STATE), rivals=False, prior=prior, seed=seed
        )
    if found is None or found.posterior is None:
        raise InputError(
            "Impure classes need cells in both classes, 1 and 2, and counts that can be fitted."
        )
    mode = found.map
    rates, shares = (
        (mode["k_on"], mode["k_off"], mode["r"]),
        (mode["two_copy_1"], mode["two_copy_2"]),
    )
    return ImpureFit(rates, shares, found.posterior.log_likelihood_at_mode, given.copy_model, found)
