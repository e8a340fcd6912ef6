"""Everything that is worked out for one time course, before any units or words."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from txkin import rules
from txkin.errors import InputError
from txkin.inference.bursts.priors import ModelPrior
from txkin.inference.bursts.response import predictions, rivals, tables
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import PRECISE, ROUGH, ResponseLikelihood
from txkin.inference.bursts.response.search import Search
from txkin.inference.engine import scatter
from txkin.inference.engine.profile import DROP
from txkin.models.bursts.catalogue.two_state import MODEL as TWO_STATE
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.models.bursts.stimulus import Mechanism, Stimulus, with_simpler
from txkin.progress import Announce

if TYPE_CHECKING:
    from txkin.inference.bursts.posterior import Posterior

# The counts that cells are thinned to for the first search, and the highest that are fitted whole.
_ROUGH_COUNTS, _WHOLE_COUNTS = 50.0, 500.0
# Each evaluation of the extrinsic model is some twenty of the two-state one.
_COSTLY_COUNTS = {"extrinsic": (20.0, 60.0)}
# Counts are thinned no further than this for intervals and the posterior.
_FEWEST_COUNTS = 100.0
_ROUGH_TOLERANCE, _TOLERANCE = 0.02, 1e-4


class Analysis:
    """The mechanisms of one model and protocol, fitted to a course.

    Attributes:
        mechanisms: Those that are compared.
        simpler: Those that they contain and that are not among them, down to no change at all.
        highest: The count to which cells are thinned, if theirs are higher.
        means: The test of whether the slides' means lie on the fitted curve.
        dispersion: The χ² per degree of freedom of that test if it fails, and otherwise 1. It
            divides the log-likelihood wherever a cut is applied (Wedderburn's quasi-likelihood).
    """

    def __init__(
        self,
        course: Course,
        model: Model,
        protocol: str,
        mechanisms: Sequence[Mechanism],
        with_rivals: bool,
        announce: Announce,
    ) -> None:
        self.course, self.mechanisms = course, list(mechanisms)
        self.simpler = [part for part in with_simpler(mechanisms) if part not in mechanisms]
        rates = list(dict.fromkeys(itertools.chain(*mechanisms)))
        self.stimulus = Stimulus(model, protocol, rates, max(map(len, mechanisms)))
        few, self.highest = _COSTLY_COUNTS.get(model.name, (_ROUGH_COUNTS, _WHOLE_COUNTS))

        announce("Searching the mechanisms")
        every = [*mechanisms, *self.simpler]
        rough = Search(self._likelihood(self.stimulus, few, ROUGH), course, _ROUGH_TOLERANCE)
        rough.likelihood.checked = False
        rough.explore(every)
        likelihood = self._likelihood(self.stimulus, self.highest, PRECISE)
        self.search = Search(likelihood, course, _TOLERANCE)
        self.search.refine(rough, every)
        if not all(self.search.ranked([mechanism]) for mechanism in every):
            raise InputError(
                f"No rates of the {model.name} model that can be followed give these counts. "
                f"Look for a mistyped count or size: the highest count is {course.m.max():,}."
            )
        self.search.spread(mechanisms, DROP + 1, each=False)
        self.means = predictions.means_test(likelihood, course, *self._at_best())
        self.dispersion = (
            self.means.chi2 / self.means.df if self.means.p_value < rules.LEVEL else 1.0
        )

        announce("Finding the intervals")
        # Thinning in the proportion of the dispersion loses far less than that has given up.
        self._enough = max(self.highest / self.dispersion, min(self.highest, _FEWEST_COUNTS))
        ends = self._intervals()
        #: Each quantity's estimate and 95% interval, on its scale without ends.
        self.table = self.search.table(self.best, ends)
        #: The same under the best model, with ranges across models. They are NaN where there is
        #: none.
        self.rivals, self.across_models = None, np.full(self.table.shape, np.nan)
        if with_rivals and model is TWO_STATE:
            announce("Trying other promoter models")
            self.rivals = rivals.search_rivals(
                self.search, course, mechanisms, self.table[:, 1:], self.dispersion
            )
            self.across_models = across = self.rivals.table
            own = np.isnan(across[:, 0]) & ~np.isnan(across[:, 1])
            across[own, 0] = self.table[own, 0]
        # How the replicates scatter in the coordinates, if any follow the course.
        self._scatter: tables.Directions | None = None
        if course.crossed:
            whole, x = self.search.over_course(self.search.best(self.best)[0])
            between, self._scatter = tables.between_replicates(
                self.stimulus, whole, x, course, self.highest, self.dispersion
            )
            self.table = _widened(self.table, between)
            self.across_models = _widened(self.across_models, between)

    @property
    def best(self) -> Mechanism:
        """The mechanism with the lowest AIC, of those that are compared."""
        return min(self.mechanisms, key=self.aic)

    def aic(self, mechanism: Mechanism) -> float:
        """Returns Akaike's information criterion."""
        return 2 * self.stimulus.parameters(mechanism) - 2 * self.search.height(mechanism)

    @cached_property
    def plausible(self) -> list[Mechanism]:
        """The mechanisms that cannot be ruled out, best first. One may be no change at all.

        Each is judged under whichever of the weighed models suits it best.
        """
        if self.rivals is None:
            return self._plausible(self.search.heights(), {})
        gains = self.rivals.gain_under
        whole = self._plausible(self.search.heights(), gains)
        # Thinning shrinks a gain, so one that makes up all of a mechanism's lag on the thinned
        # counts can fall short of its lag on the whole ones.
        thinned = self._plausible(self.rivals.heights, gains)
        return whole + [m for m in thinned if m not in whole and gains[m] > self.dispersion]

    @property
    def changed(self) -> list[str]:
        """The rates that change in every plausible mechanism."""
        return rules.changed(self.stimulus.rates, self.plausible)

    @property
    def either(self) -> list[list[str]]:
        """Sets of other rates, of which at least one changes in every plausible mechanism."""
        return rules.either(self.stimulus.rates, self.plausible)

    @property
    def thinned_to(self) -> float | None:
        """The highest count that was fitted, if the cells were thinned."""
        if not self.course.is_thinned(self.highest):
            return None
        return float(min(self.highest, self.course.m.max()))

    @cached_property
    def goodness(self) -> tuple[predictions.Test, list[predictions.Test]]:
        """The test of the best fit to all histograms, and to each time's."""
        likelihood = self.search.likelihood
        return predictions.histograms_test(likelihood, self.course, *self._at_best(), self.highest)

    def history(self, mechanism: Mechanism) -> History:
        """Returns the rates over time at a mechanism's best fit."""
        hypothesis, point = self.search.best(mechanism)
        dataset = np.array([self.search.likelihood.index(hypothesis)])
        return self.search.likelihood.history(point.x[None], dataset)[0]

    def best_over_course(self, mechanism: Mechanism) -> np.ndarray:
        """Returns the quantities at a mechanism's best fit, on the scales of `table`."""
        hypothesis, point = self.search.best(mechanism)
        column = point.quantities[:, None]
        return tables.shares_of_course(self.stimulus, hypothesis, column)[:, 0]

    def sample(self, prior: ModelPrior, capture: float, seed: int, max_draws: int) -> "Posterior":
        """Returns the posterior under the best mechanism, with its quantities on their scales."""
        # emcee and ArviZ take longer to import than a small fit takes to run.
        from txkin.inference.bursts.response import posterior

        search, usual = self.search, self.stimulus
        lowest = search.best(self.best)[1].ll - 3 * DROP * self.dispersion
        good = [h for h in search.ranked([self.best]) if search.surveys[h].best.ll > lowest]
        (whole, *_), peaks = zip(*map(search.over_course, good), strict=True)
        # An idle coordinate would only slow the sampler down.
        own = Stimulus(usual.model, usual.protocol, usual.rates, len(self.best))
        is_used = np.tile(np.arange(usual.slots) < own.slots, usual.changes)
        used = np.append([True] * own.fold_axes.start, is_used)
        between = self._scatter and self._scatter._replace(axes=self._scatter.axes[used])
        likelihood = self._likelihood(own, self._enough, ROUGH)
        density = posterior.Density(likelihood, whole, prior, capture, self.dispersion)
        return posterior.sample(density, np.array(peaks)[:, used], between, seed, max_draws)

    def _plausible(
        self, heights: Mapping[Mechanism, float], gains: Mapping[Mechanism, float]
    ) -> list[Mechanism]:
        aic = {}
        for mechanism, height in heights.items():
            # A rival has one more parameter, so it counts only where it gains more than that.
            earned = max(gains.get(mechanism, 0) / self.dispersion - 1, 0)
            count = self.stimulus.parameters(mechanism)
            aic[mechanism] = 2 * (count - height / self.dispersion - earned)
        return rules.plausible(aic)

    def _intervals(self) -> np.ndarray:
        """The ends across mechanisms. They also hold the best fit of each that is plausible."""
        search, drop = self.search, DROP * self.dispersion
        if self._enough < min(self.highest, self.course.m.max()):
            likelihood = self._likelihood(self.stimulus, self._enough, PRECISE)
            search = Search(likelihood, self.course, _ROUGH_TOLERANCE)
            search.refine(self.search, self.mechanisms)
        search.spread(self.mechanisms, drop + 1, each=False)
        ends = search.intervals(self.mechanisms, drop)
        plausible = filter(None, self._plausible(self.search.heights(), {}))
        return tables.union([ends, *(x[:, None] for x in map(self.best_over_course, plausible))])

    def _likelihood(self, stimulus: Stimulus, highest: float, slack: float) -> ResponseLikelihood:
        return ResponseLikelihood(
            stimulus, self.course.times, self.course.conditions(highest), slack
        )

    def _at_best(self) -> tuple[np.ndarray, int]:
        hypothesis, point = self.search.best(self.best)
        return point.x, self.search.likelihood.index(hypothesis)


def _widened(table: np.ndarray, between: scatter.Scatter) -> np.ndarray:
    """The scatter is known under the best mechanism alone, so it may not draw in another's end."""
    wide = scatter.widened(table, between)
    wide[:, 1], wide[:, 2] = np.minimum(wide, table)[:, 1], np.maximum(wide, table)[:, 2]
    return wide
