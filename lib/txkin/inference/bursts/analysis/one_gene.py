"""Everything that is worked out for one group of cells, per mRNA lifetime and before any words."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from txkin import rules
from txkin.errors import InputError
from txkin.inference.bursts.analysis import predictions, replicates, rivals
from txkin.inference.bursts.analysis.fits import Fits
from txkin.inference.bursts.analysis.solution import Solution
from txkin.inference.bursts.data import summaries
from txkin.inference.bursts.data.sample import Sample
from txkin.models.bursts import catalogue, conditions
from txkin.models.bursts.catalogue.two_state import MODEL as TWO_STATE
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import BURSTS
from txkin.progress import Announce

#: The rival that lets the rate per copy change on replication, where the chosen model does not.
RATE_PER_COPY = "rate per copy"


class Analysis:
    """A model, the two-state model beside it, and perhaps their rivals, fitted to one sample."""

    def __init__(self, sample: Sample, model: Model, with_rivals: bool, announce: Announce) -> None:
        if taken := {"size_power", "rate_per_copy"} & set(model.quantities):
            raise InputError(f"The name {taken.pop()!r} is reserved. Give that parameter another.")
        announce(f"Fitting the {model.name} model")
        self.sample, self.fits = sample, Fits(model, [sample.data])
        self.model, self.data = self.fits.model, self.fits.genes[0]
        #: The chosen model's key in `solutions`.
        self.name = _name(model)
        #: By name: the two-state model, any rivals, and the chosen model. Empty if none was fitted.
        self.solutions: dict[str, Solution] = {}
        if self.fits.solutions:
            self.solutions[TWO_STATE.name] = self.fits.two_state[0]
            self.solutions[self.name] = self.fits.solutions[0]
        judged = summaries.judge(self.fits.summary, self.fits.at_poisson)
        #: `n_cells`, `mean`, `dispersion_p` and `status`.
        self.facts = {name: value.tolist()[0] for name, value in judged.items()}
        self._tests = {self.name: tuple(self.fits.goodness[0].tolist())}
        self.table = self._widened(self.fits.table, list(self.model.quantities))
        self.rivals: rivals.Rivals | None = None
        if with_rivals and self.estimable:
            models = self._rival_models()
            self.rivals = rivals.weigh(models, self.data.pooled, self.two_state, announce)
            self.solutions = self.solutions | self.rivals.solutions | self.solutions

    @property
    def estimable(self) -> bool:
        """Whether the model could be fitted, even if only at one of its limits."""
        return self.facts["status"] in (summaries.OK, summaries.AS_POISSON)

    @property
    def solution(self) -> Solution:
        """The chosen model's fit."""
        return self.solutions[self.name]

    @property
    def two_state(self) -> Solution:
        """The two-state model's fit."""
        return self.solutions[TWO_STATE.name]

    @property
    def limit(self) -> str | None:
        """The limit at which the chosen model's best fit lies, as its bursts show."""
        if not (self.solutions and self.model.derived):
            return None
        size, frequency, on = (
            self.table[list(self.model.quantities).index(q.name), 0] for q in BURSTS
        )
        if math.isnan(size) and math.isnan(on):
            return "Poisson"
        return "frozen" if frequency == -math.inf else "bursty" if on == -math.inf else None

    @property
    def thinned_to(self) -> float | None:
        """The lowest count to which the cells were thinned for any model, if they were."""
        lowest = min((one.highest for one in self.solutions.values()), default=math.inf)
        return lowest if lowest < math.inf else None

    def height(self, name: str) -> float:
        """Returns a model's maximum log-likelihood, which is at least that of any it contains."""
        one = self.solutions[name]
        return max(one.ll, self.two_state.ll) if one.model.contains_two_state else one.ll

    def added(self, name: str) -> int:
        """Returns how many more parameters a model has than the two-state one."""
        return len(self.solutions[name].model.parameters) - len(self.two_state.model.parameters)

    @cached_property
    def better(self) -> str | None:
        """The model that beats the two-state one most clearly, if any does after adjustment."""
        return rules.better_model(*gains([self]))

    @cached_property
    def across_models(self) -> np.ndarray:
        """For each of `BURSTS`, the best model's estimate and the range across models."""
        if self.rivals is None:
            return np.full((len(BURSTS), 3), np.nan)
        return self._widened(self.rivals.table[None], [quantity.name for quantity in BURSTS])

    def goodness(self, name: str) -> tuple[float, ...]:
        """Returns χ², its degrees of freedom and its p-value, for a model's best fit."""
        if name not in self._tests and self.solutions:
            self._tests[name] = predictions.goodness(self.solutions[name], self.data)
        return self._tests.get(name, self._tests[self.name])

    def _rival_models(self) -> dict[str, Model]:
        effects = self.sample.effects
        models = {name: self.data.extended(catalogue.model(name)) for name in rules.RIVALS}
        is_open = self.sample.experiment.rate_per_copy == "auto" and not effects.fits_rate_per_copy
        if effects.replicated and is_open:
            models[RATE_PER_COPY] = conditions.RatePerCopy(self.two_state.model, effects.replicated)
            models[RATE_PER_COPY].words = "copies that transcribe at another rate once replicated"
        return models if self.name == TWO_STATE.name else models | {self.name: self.model}

    def _widened(self, table: np.ndarray, names: list[str]) -> np.ndarray:
        own = self.fits.own if len(self.sample.replicates) > 1 else {}
        return replicates.widened(table, names, own)[0]


def gains(groups: Sequence[Analysis]) -> tuple[dict[str, float], dict[str, float]]:
    """Returns each wider model's gain over the two-state one in some groups, and its p-value."""
    gained, tests = {}, {}
    for name, solution in groups[0].solutions.items():
        everywhere = all(name in group.solutions for group in groups)
        if everywhere and name != TWO_STATE.name and solution.model.contains_two_state:
            gained[name] = sum(group.height(name) - group.two_state.ll for group in groups)
            # An unchanged rate per copy is inside its range, and not at an edge as the rivals' are.
            how = groups[0].added(name), len(groups), name != RATE_PER_COPY
            tests[name] = float(rules.chance_of_gain(gained[name], *how))
    return gained, tests


def _name(model: Model) -> str:
    """A user's model must not pass for another row of the results that has its name."""
    if model.name in catalogue.names() and model is catalogue.model(model.name):
        return model.name
    taken = (*catalogue.names(), RATE_PER_COPY, "Poisson", "negative binomial")
    return f"{model.name} (yours)" if model.name in taken else model.name
