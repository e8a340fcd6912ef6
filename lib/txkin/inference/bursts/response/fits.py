"""The best fit of every mechanism to a time course, under the shapes that its means call for."""

from collections.abc import Mapping, Sequence

import numpy as np

from txkin import rules
from txkin.errors import InputError
from txkin.inference.bursts.response import predictions
from txkin.inference.bursts.response.arms import Arms
from txkin.inference.bursts.response.coordinates import Design, Stimulus
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import PRECISE, ROUGH, ResponseLikelihood
from txkin.inference.bursts.response.search import Search
from txkin.inference.engine.profile import DROP
from txkin.models.bursts.model import Model
from txkin.models.bursts.stimulus import Mechanism, Shape, with_simpler

# The counts that cells are thinned to for the first search, and the highest that are fitted whole.
_ROUGH_COUNTS, _WHOLE_COUNTS = 40.0, 500.0
# Each evaluation of the extrinsic model is some twenty of the two-state one.
_COSTLY_COUNTS = {"extrinsic": (20.0, 60.0)}
# Counts are thinned no further than this for intervals and the posterior.
_FEWEST_COUNTS = 30.0
# A smooth change is several times as costly as a step, and a smooth pulse has many more intervals.
# By the number of changes, those are found from no more mRNAs a cell than this.
_SMOOTH_COUNTS = {1: 120.0, 2: 60.0}
# Past this dispersion the means are missed by far, and a simpler shape is not worth its search.
_FAR_OFF = 4.0
ROUGH_TOLERANCE, _TOLERANCE = 0.02, 1e-4


class Fits:
    """The maxima of one model.

    Args:
        designs: One for each shape of stimulus, the simplest first. A pulse is kept only if it
            rules out a single change.

    Attributes:
        mechanisms: Those that are compared.
        simpler: Those that they contain and that are not among them, down to no change at all.
        dropped: Those that were asked for, but whose rates the solver could not follow.
        search, widest: The fits under the shape with the lowest AIC, and under the one that
            contains the others. The second's coordinates are those of `stimulus`.
        possible: The rough fits of a pulse that the means neither need nor rule out, if any.
        highest: The count to which cells are thinned, if theirs are higher.
        means: The test of whether the slides' means lie on the fitted curve.
        dispersion: The χ² per degree of freedom of that test if it fails, and otherwise 1. It
            divides the log-likelihood wherever a cut is applied (Wedderburn's quasi-likelihood).
    """

    def __init__(
        self, course: Course, model: Model, designs: Sequence[Design], asked: Sequence[Mechanism]
    ) -> None:
        self.course, self.tried = course, [design.shape for design in designs]
        self._few, self.highest = _COSTLY_COUNTS.get(model.name, (_ROUGH_COUNTS, _WHOLE_COUNTS))
        self.possible: Search | None = None
        every = with_simpler(asked)
        rough = self._shapes([Stimulus(model, design) for design in designs], asked)
        self.stimulus = rough[-1].stimulus
        if not self.stimulus.shape.abrupt:
            # Where the means are missed by far, more than a few mRNAs a cell would add nothing.
            useful = 2 * course.m.max() / self._dispersion(rough[-1])[1]
            self.highest = min(self.highest, max(useful, 2 * _FEWEST_COUNTS))
        self._searches = [self._refined(own, every) for own in rough]
        self.widest = self._searches[-1]
        for narrower in self._searches[:-1]:
            self.widest.catch_up(narrower)
        fitted = [m for m in every if all(own.ranked([m]) for own in self._searches)]
        self.mechanisms: list[Mechanism] = [m for m in asked if m in fitted]
        self.simpler = [m for m in fitted if m not in asked]
        self.dropped = [m for m in asked if m not in fitted]
        self._check(self.widest)
        for search in self._searches:
            search.spread(self.mechanisms, DROP + 1, each=False)
        self.means, self.dispersion = self._dispersion(self.widest)
        self.search = min(self._searches, key=self._lowest_aic)

    @property
    def best(self) -> Mechanism:
        """The mechanism with the lowest AIC, of those that are compared."""
        return min(self.mechanisms, key=self.aic)

    def aic(self, mechanism: Mechanism) -> float:
        """Returns Akaike's information criterion, under the best shape."""
        return 2 * self.search.stimulus.parameters(mechanism) - 2 * self.search.height(mechanism)

    def plausible(self, gains: Mapping[Mechanism, float]) -> list[Mechanism]:
        """Returns the mechanisms that some shape allows, given what a rival `gains` under each."""
        each = [self.aics(own.stimulus, own.heights(), gains) for own in self._searches]
        return rules.plausible({m: min(aic.get(m, np.inf) for aic in each) for m in each[-1]})

    def aics(
        self,
        stimulus: Stimulus,
        heights: Mapping[Mechanism, float],
        gains: Mapping[Mechanism, float],
    ) -> dict[Mechanism, float]:
        """Returns each mechanism's AIC, with its log-likelihood divided by the dispersion."""
        aic = {}
        for mechanism in (m for m in heights if m not in self.dropped):
            # A rival has one more parameter, so it counts only where it gains more than that.
            earned = max(gains.get(mechanism, 0) / self.dispersion - 1, 0)
            count = stimulus.parameters(mechanism)
            aic[mechanism] = 2 * (count - heights[mechanism] / self.dispersion - earned)
        return aic

    def enough(self) -> float:
        """Returns the count to which cells are thinned for intervals and the posterior.

        Thinning in the proportion of the dispersion loses far less than that has given up.
        """
        top, shape = min(self.highest, self.course.m.max()), self.stimulus.shape
        most = self.highest if shape.abrupt else min(self.highest, _SMOOTH_COUNTS[shape.changes])
        return (
            min(most, max(top / self.dispersion, _FEWEST_COUNTS)) if self.dispersion > 1 else most
        )

    def rough(self, stimulus: Stimulus, course: Course, highest: float) -> Search:
        """Returns a search that is quick, and whose accuracy is not checked."""
        likelihood = ResponseLikelihood(stimulus, course.conditions(highest), ROUGH)
        likelihood.checked = False
        return Search(likelihood, course, ROUGH_TOLERANCE)

    def likelihood(self, stimulus: Stimulus, highest: float, slack: float) -> ResponseLikelihood:
        """Returns the likelihood of the whole course, thinned to about `highest`."""
        return ResponseLikelihood(stimulus, self.course.conditions(highest), slack)

    def _shapes(self, stimuli: Sequence[Stimulus], asked: Sequence[Mechanism]) -> list[Search]:
        """The rough searches of the shapes that are kept. The last contains the others."""
        every, rough = with_simpler(asked), list[Search]()
        for stimulus in stimuli:
            rough.append(self._explored(stimulus, every, rough))
        self.mechanisms = [m for m in asked if all(own.ranked([m]) for own in rough)]
        self._check(rough[-1])
        if stimuli[0].changes < stimuli[-1].changes:
            lag = self._lag_of_single_change(*rough)
            self.possible = rough[-1] if abs(lag) <= rules.AIC_CUT else None
            rough = [rough[0] if lag <= rules.AIC_CUT else rough[-1]]
        if self._may_be_sudden(rough[-1]):
            rough.insert(0, self._explored(stimuli[-1].but(shape=Shape("pulse")), every, []))
        return rough

    def _explored(
        self, stimulus: Stimulus, mechanisms: Sequence[Mechanism], simpler: Sequence[Search]
    ) -> Search:
        """A first search, on few mRNAs: of the leading arm alone, and then of them all."""
        alone = self.course.alone(stimulus.arms.lead)
        lead = self.rough(stimulus.but(arms=Arms()), alone, self._few)
        steps = (own for own in simpler if own.stimulus.shape.abrupt)
        lead.explore(mechanisms, [seed for own in steps for seed in own.smoothed(lead.stimulus)])
        if stimulus.arms.count == 1:
            return lead
        whole = self.rough(stimulus, self.course, self._few)
        whole.join(lead)
        return whole

    def _refined(self, rough: Search, mechanisms: Sequence[Mechanism]) -> Search:
        likelihood = self.likelihood(rough.stimulus, self.highest, PRECISE)
        search = Search(likelihood, self.course, _TOLERANCE)
        search.refine(rough, mechanisms)
        return search

    def _check(self, search: Search) -> None:
        if not (self.mechanisms and search.ranked([()])):
            raise InputError(
                f"The {search.stimulus.model.name} model cannot give these counts, with any rates "
                "that txkin can follow. Look for a mistyped count or size: the highest count is "
                f"{self.course.m.max():,}."
            )

    def _may_be_sudden(self, search: Search) -> bool:
        """Whether it is a gradual pulse that follows the means, so that a sudden one might too."""
        shape, alone = search.stimulus.shape, search.stimulus.arms.count == 1
        return (
            shape.gradual and shape.changes > 1 and alone and self._dispersion(search)[1] < _FAR_OFF
        )

    def _lag_of_single_change(self, single: Search, pulse: Search) -> float:
        """Its AIC over the pulse's, on the means. It is NaN if they are too few to test."""
        (first, _), (second, dispersion) = self._dispersion(single), self._dispersion(pulse)
        added = pulse.stimulus.parameters(("r",)) - single.stimulus.parameters(("r",))
        return (first.chi2 - second.chi2) / dispersion - 2 * added

    def _dispersion(self, search: Search) -> tuple[predictions.Test, float]:
        best = min(self.mechanisms, key=lambda m: search.stimulus.parameters(m) - search.height(m))
        test = predictions.means_test(search.likelihood, self.course, *search.at_best(best))
        return test, test.chi2 / test.df if test.p_value < rules.LEVEL else 1.0

    def _lowest_aic(self, search: Search) -> float:
        aic = self.aics(search.stimulus, search.heights(), {})
        return min(aic[mechanism] for mechanism in self.mechanisms)

    @property
    def thinned_to(self) -> float | None:
        """The highest count that was fitted, if the cells were thinned."""
        if not self.course.is_thinned(self.highest):
            return None
        return float(min(self.highest, self.course.m.max()))
