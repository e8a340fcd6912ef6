"""Priors: the two that have names, and a user's own, laid over the parameters of any model."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from txkin.errors import InputError
from txkin.models.bursts import powell, thermodynamic
from txkin.models.bursts.charts import Values
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import K_OFF, K_ON, Parameter, R

_MU, _SIGMA = thermodynamic.log_ratio_prior()
_RATES = (K_ON.name, K_OFF.name, R.name)


@dataclass(frozen=True)
class WeakPrior:
    """Independent log-normal k_on, k_off and r, in units of the decay rate.

    By default each rate is, with 95% probability, within a factor of about 900 of its centre. Any
    other parameter has the weak prior that its model states.
    """

    centre: tuple[float, float, float] = (K_ON.centre, K_OFF.centre, R.centre)
    #: The standard deviation of each log10 rate.
    decades: float = K_ON.width

    name: ClassVar[str] = "weak"
    #: Whether `log_density` is a density in the logarithms of the rates, or in the rates.
    logarithmic: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if len(self.centre) != 3 or not all(0 < x < math.inf for x in (*self.centre, self.decades)):
            raise InputError("The prior's three centres and its width must be positive and finite.")

    def log_density(self, log_rates: np.ndarray) -> np.ndarray:
        """Returns the log density, up to a constant, for (k_on, k_off, r) along the last axis."""
        z = (log_rates - np.log(self.centre)) / (self.decades * math.log(10))
        return -0.5 * (z * z).sum(axis=-1)

    def scatter(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """Returns n rows of log rates drawn from the prior."""
        return rng.normal(np.log(self.centre), self.decades * math.log(10), (n, 3))


@dataclass(frozen=True)
class ThermodynamicPrior:
    """Flat in each rate up to its bound, times a Gaussian in ln(k_on / k_off).

    The defaults describe one copy of an E. coli promoter as strong as lacUV5.
    """

    mu: float = _MU
    sigma: float = _SIGMA
    bounds: tuple[float, float, float] = (20.0, 1000.0, 1000.0)

    name: ClassVar[str] = "thermodynamic"
    logarithmic: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if len(self.bounds) != 3 or not all(0 < x < math.inf for x in (*self.bounds, self.sigma)):
            raise InputError("The prior's three bounds and its width must be positive and finite.")

    def for_two_classes(self, age: float = powell.REPLICATION_AGE) -> "ThermodynamicPrior":
        """Returns the prior for one promoter among cells that copy the gene at this age."""
        shift = thermodynamic.rate_ratio(1.0, float(powell.cdf(age)), exact=False)
        return ThermodynamicPrior(self.mu + math.log(shift), self.sigma, (20.0, 2500.0, 2500.0))

    def log_density(self, log_rates: np.ndarray) -> np.ndarray:
        """Returns the log density, up to a constant, for (k_on, k_off, r) along the last axis."""
        z = (log_rates[..., 0] - log_rates[..., 1] - self.mu) / self.sigma
        return np.where((log_rates <= np.log(self.bounds)).all(axis=-1), -0.5 * z * z, -np.inf)

    def scatter(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """Returns n rows of log rates, spread over the decades that the prior allows."""
        return np.log(self.bounds) - rng.uniform(0, 10, (n, 3))


def resolve(prior: Any, two_classes: bool) -> Any:
    """Returns the prior that a name stands for. Anything else is the user's own."""
    if not isinstance(prior, str):
        return prior
    if prior == "weak":
        return WeakPrior()
    if prior == "thermodynamic":
        return ThermodynamicPrior().for_two_classes() if two_classes else ThermodynamicPrior()
    raise InputError(f"The prior is weak or thermodynamic, or one of your own; not {prior!r}.")


def name_of(prior: Any) -> str:
    """Returns what results call a prior."""
    return str(getattr(prior, "name", "user's"))


class ModelPrior:
    """A prior over all of a model's parameters: the given one, and the weak one for the rest."""

    def __init__(self, prior: Any, model: Model) -> None:
        self.prior, self.parameters = prior, {p.name: p for p in model.parameters}
        self._terms: list[Callable[[Values], np.ndarray]] = []
        self._joint: tuple[str, ...] = ()
        covered: tuple[str, ...]
        if prior == WeakPrior() and not set(_RATES) <= set(self.parameters):
            covered, logarithmic = (), True
        elif isinstance(prior, Mapping):
            covered, logarithmic = tuple(prior), False
            self._terms = [partial(_marginal, name, marginal) for name, marginal in prior.items()]
        elif hasattr(prior, "log_density"):
            covered = self._joint = tuple(getattr(prior, "parameters", _RATES))
            logarithmic, self._terms = getattr(prior, "logarithmic", True), [self._on_logs]
        elif callable(prior):
            covered, logarithmic = tuple(self.parameters), False
            self._terms = [partial(_called, prior)]
        else:
            raise InputError(
                "The prior is weak or thermodynamic, a dict of SciPy distributions, or a function; "
                f"not {prior!r}."
            )
        if strays := [name for name in covered if name not in self.parameters]:
            raise InputError(
                f"The {name_of(prior)} prior describes {strays[0]}, but the parameters of the "
                f"{model.name} model are {', '.join(self.parameters)}."
            )
        rest = [p for p in model.parameters if p.name not in covered]
        self._terms += [partial(_weak, p) for p in rest if p.kind != "share"]
        # These have a density in their values, and so need a Jacobian on their scales.
        self._linear = [p for p in rest if p.kind == "share"]
        self._linear += [] if logarithmic else [self.parameters[name] for name in covered]
        self._check()

    def log_density(self, values: Values, *, scaled: bool) -> np.ndarray:
        """Returns the log density: over the parameters' scales if `scaled`, or else as stated."""
        total = sum((term(values) for term in self._terms), 0 * values[next(iter(self.parameters))])
        for p in self._linear if scaled else ():
            if p.kind != "exponent":
                value = values[p.name]
                total = total + np.log(value * (1 - value) if p.kind == "share" else value)
        return np.where(total < np.inf, total, -np.inf)

    def scatter(self, rng: np.random.Generator, n: int) -> Values:
        """Returns n sets of values, spread over the prior as far as it can be drawn from."""
        values = {}
        if hasattr(self.prior, "scatter") and self._joint:
            values = dict(zip(self._joint, np.exp(self.prior.scatter(rng, n)).T, strict=True))
        elif isinstance(self.prior, Mapping):
            drawn = {
                name: marginal for name, marginal in self.prior.items() if hasattr(marginal, "rvs")
            }
            values = {
                name: marginal.rvs(size=n, random_state=rng) for name, marginal in drawn.items()
            }
        for name, p in self.parameters.items():
            if name not in values:
                centre = 0.0 if p.kind == "share" else p.scale(p.centre)
                values[name] = p.unscale(rng.normal(centre, _deviation(p), n))
        return values

    def is_symmetric(self, swaps: tuple[tuple[str, ...], ...]) -> bool:
        """Returns whether exchanging the parameters of each group leaves the density as it is."""
        values = self.scatter(np.random.default_rng(0), 50)
        with np.errstate(all="ignore"):
            density = self.log_density(values, scaled=True)
            return all(
                np.allclose(
                    self.log_density(values | {a: values[b], b: values[a]}, scaled=True), density
                )
                for a, *others in swaps
                for b in others
            )

    def _on_logs(self, values: Values) -> np.ndarray:
        return self.prior.log_density(np.log([values[name] for name in self._joint]).T)

    def _check(self) -> None:
        try:
            with np.errstate(all="ignore"):
                density = self.log_density(self.scatter(np.random.default_rng(0), 7), scaled=True)
            if density.shape != (7,):
                raise ValueError(f"it gave the shape {density.shape} for 7 sets of values")
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"The prior must give a log density for each entry of its arrays: {error}"
            ) from None


def _deviation(p: Parameter) -> float:
    return p.width if p.kind in ("exponent", "share") else p.width * math.log(10)


def _weak(p: Parameter, values: Values) -> np.ndarray:
    return -0.5 * ((p.scale(values[p.name]) - p.scale(p.centre)) / _deviation(p)) ** 2


def _marginal(name: str, distribution: Any, values: Values) -> np.ndarray:
    return distribution.logpdf(values[name])


def _called(function: Callable[..., np.ndarray], values: Values) -> np.ndarray:
    return function(**values)
