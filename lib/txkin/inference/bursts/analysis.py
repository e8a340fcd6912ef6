"""Everything that is worked out for one group of cells, per mRNA lifetime and before any words."""

import math
from functools import cached_property

import numpy as np
from scipy import special

from txkin.inference.bursts import predictions, rivals, summaries
from txkin.inference.bursts.design import Sample
from txkin.inference.bursts.fast import solution as fast
from txkin.inference.bursts.replicates import own_estimates, with_speeds
from txkin.inference.bursts.solution import EngineSolution, Solution, anchor, solve
from txkin.inference.engine import scatter
from txkin.inference.engine.profile import TIE
from txkin.models.bursts import catalogue, conditions
from txkin.models.bursts.catalogue.two_state import MODEL as TWO_STATE
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import BURSTS
from txkin.progress import Announce
from txkin.words.numbers import LEVEL

#: The rival that lets the rate per copy change on replication, where the chosen model does not.
RATE_PER_COPY = "rate per copy"


class Analysis:
    """A model, the two-state model beside it, and perhaps their rivals, fitted to one sample."""

    def __init__(self, sample: Sample, model: Model, with_rivals: bool, announce: Announce) -> None:
        self.sample, self.model = sample, sample.extended(model)
        #: By name: the two-state model, any rivals, and the chosen model. Empty if none was fitted.
        self.solutions: dict[str, Solution] = {}
        self.rivals: rivals.Rivals | None = None
        #: The chosen model's key in `solutions`.
        self.name = _name(model)
        self._tests: dict[str, tuple[float, float, float]] = {}
        sums = summaries.summarise(sample.adjusted.cells, sample.adjusted.gene)
        summary = {name: np.array([x]) for name, x in zip(summaries.SUMMARY, sums, strict=True)}
        if not np.isnan(summary["poisson_ll"][0]):
            announce(f"Fitting the {model.name} model")
            self._fit_two_state()
            if model is not TWO_STATE:
                self.solutions[self.name] = self._solve(self.model)
        judged = summaries.judge(summary, np.array([self._at_poisson()]))
        #: `n_cells`, `mean`, `dispersion_p` and `status`.
        self.facts = {name: value.tolist()[0] for name, value in judged.items()}
        if self.solutions:
            self.table = self._widened(self.solution.table, self.name, list(self.model.quantities))
        if with_rivals and self.estimable:
            self.rivals = rivals.weigh(self._rival_models(), sample.data, self.two_state, announce)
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

    def p_value(self, name: str) -> float:
        """Returns the test of the two-state model against another; NaN unless that contains it."""
        if name == TWO_STATE.name or not self.solutions[name].model.contains_two_state:
            return math.nan
        return self.chance_of(self.height(name) - self.two_state.ll, name)

    def chance_of(self, gain: float, name: str, groups: int = 1) -> float:
        """Returns the chance that a model would gain so much, in all, over two-state groups."""
        # An unchanged rate per copy is inside its range, and not at an edge as the rivals' are.
        if name == RATE_PER_COPY:
            return float(special.chdtrc(groups, 2 * gain))
        return float(rivals.p_value(gain, self.added(name), groups))

    @cached_property
    def better(self) -> str | None:
        """The model that beats the two-state one most clearly, if any does after adjustment."""
        tests = {name: p for name in self.solutions if not math.isnan(p := self.p_value(name))}
        name = min(tests, key=lambda name: (tests[name], -self.height(name)), default=None)
        return name if name and tests[name] * len(tests) < LEVEL else None

    @cached_property
    def across_models(self) -> np.ndarray:
        """For each of `BURSTS`, the best model's estimate and the range across models."""
        if self.rivals is None:
            return np.full((len(BURSTS), 3), np.nan)
        name = max((k for k, one in self.solutions.items() if one.model.derived), key=self.height)
        return self._widened(self.rivals.table, name, [quantity.name for quantity in BURSTS])

    def goodness(self, name: str) -> tuple[float, float, float]:
        """Returns χ², its degrees of freedom and its p-value, for a model's best fit."""
        if name not in self._tests:
            self._tests[name] = predictions.goodness(self.solutions[name], self.sample.data)
        return self._tests[name]

    def replicates(self, name: str, quantities: list[str]) -> scatter.Replicates:
        """Returns each replicate's own estimates under a model, by quantity and replicate."""
        one = self.solutions[name]
        own = own_estimates([one], [self.sample.data])
        rows = [list(one.model.quantities).index(quantity) for quantity in quantities]
        return scatter.Replicates(own.offset[0, rows], own.variance[0, rows])

    def on_engine(self, name: str) -> EngineSolution:
        """Returns a model's fit as the engine has it, whichever way it was first found."""
        one = self.solutions[name]
        if isinstance(one, EngineSolution):
            return one
        return solve(one.model, [self.sample.data], [one.nodes])[0]

    def _fit_two_state(self) -> None:
        """Fit it, and again if that shows that the replicates need speeds of their own."""
        model = self.sample.extended(TWO_STATE)
        self.solutions[TWO_STATE.name] = self._solve(model)
        if len(self.sample.replicates) > 1:
            first = [self.two_state], [self.sample.data]
            if changed := with_speeds(*first, own_estimates(*first)):
                self.sample.data = changed[0]
                self.solutions[TWO_STATE.name] = self._solve(model)

    def _at_poisson(self) -> bool:
        if not self.solutions:
            return False
        # The fast path reports a fit that ties with the Poisson as the Poisson itself.
        tie = TIE if isinstance(self.solution, EngineSolution) else 0.0
        return max(self.solution.ll, self.two_state.ll) <= self.two_state.limit("Poisson")[0] + tie

    def _solve(self, model: Model) -> Solution:
        data, known = self.sample.data, self.solutions.get(TWO_STATE.name)
        if not data.replicates and (quick := fast.solved(model, data)):
            return quick
        (solution,) = solve(model, [data], [known.nodes] if known else None)
        anchor(solution, data, known)
        return solution

    def _rival_models(self) -> dict[str, Model]:
        sample = self.sample
        models = {name: sample.extended(catalogue.model(name)) for name in rivals.RIVALS}
        if (
            sample.replicated
            and not sample.fits_rate_per_copy
            and sample.design.rate_per_copy == "auto"
        ):
            models[RATE_PER_COPY] = conditions.RatePerCopy(self.two_state.model, sample.replicated)
            models[RATE_PER_COPY].words = "copies that transcribe at another rate once replicated"
        return models if self.name == TWO_STATE.name else models | {self.name: self.model}

    def _widened(self, table: np.ndarray, name: str, quantities: list[str]) -> np.ndarray:
        if len(self.sample.replicates) < 2:
            return table
        return scatter.widened(table, scatter.of_one(self.replicates(name, quantities)))


def _name(model: Model) -> str:
    """A user's model must not pass for another row of the results that has its name."""
    if model.name in catalogue.names() and model is catalogue.model(model.name):
        return model.name
    taken = (*catalogue.names(), RATE_PER_COPY, "Poisson", "negative binomial")
    return f"{model.name} (yours)" if model.name in taken else model.name
