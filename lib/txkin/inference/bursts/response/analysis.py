"""Everything that is worked out for one time course, before any units or words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from txkin import rules
from txkin.errors import InputError
from txkin.inference.bursts.priors import ModelPrior
from txkin.inference.bursts.response import predictions, rivals, tables
from txkin.inference.bursts.response.arms import Arms, Conditions
from txkin.inference.bursts.response.coordinates import NOTHING, Design, Stimulus
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import PRECISE, ROUGH, ResponseLikelihood
from txkin.inference.bursts.response.search import Search, inside
from txkin.inference.engine import scatter
from txkin.inference.engine.profile import DROP
from txkin.models.bursts.catalogue.two_state import MODEL as TWO_STATE
from txkin.models.bursts.model import Model
from txkin.models.bursts.stimulus import Mechanism, Shape, with_simpler
from txkin.progress import Announce

if TYPE_CHECKING:
    from txkin.inference.bursts.posterior import Posterior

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
_ROUGH_TOLERANCE, _TOLERANCE = 0.02, 1e-4


class Analysis:
    """The mechanisms of one model, fitted to a course under one or two shapes of stimulus.

    Args:
        designs: One for each shape. The last contains the others, and gives the intervals, but a
            pulse is kept only if it rules out a single change.

    Attributes:
        mechanisms: Those that are compared.
        simpler: Those that they contain and that are not among them, down to no change at all.
        dropped: Those that were asked for, but whose rates the solver could not follow.
        search: The fits under the shape with the lowest AIC.
        highest: The count to which cells are thinned, if theirs are higher.
        means: The test of whether the slides' means lie on the fitted curve.
        dispersion: The χ² per degree of freedom of that test if it fails, and otherwise 1. It
            divides the log-likelihood wherever a cut is applied (Wedderburn's quasi-likelihood).
    """

    def __init__(
        self,
        course: Course,
        model: Model,
        designs: Sequence[Design],
        mechanisms: Sequence[Mechanism],
        with_rivals: bool,
        announce: Announce,
    ) -> None:
        self.course, self.tried = course, [design.shape for design in designs]
        self._few, self.highest = _COSTLY_COUNTS.get(model.name, (_ROUGH_COUNTS, _WHOLE_COUNTS))
        announce("Searching the mechanisms")
        every, rough = with_simpler(mechanisms), list[Search]()
        for design in designs:
            rough.append(self._explored(Stimulus(model, design), every, rough))
        self.mechanisms = [m for m in mechanisms if all(own.ranked([m]) for own in rough)]
        self._check(rough[-1])
        # A pulse that the means neither need nor rule out.
        self._possible: Search | None = None
        if rough[0].stimulus.changes < rough[-1].stimulus.changes:
            lag = self._lag_of_single_change(*rough)
            self._possible = rough[-1] if abs(lag) <= rules.AIC_CUT else None
            rough = [rough[0] if lag <= rules.AIC_CUT else rough[-1]]
        self.stimulus = rough[-1].stimulus
        if self._may_be_sudden(rough[-1]):
            sudden = self.stimulus.but(shape=Shape("pulse"))
            rough.insert(0, self._explored(sudden, every, []))
        if not self.stimulus.shape.abrupt:
            # Where the means are missed by far, more than a few mRNAs a cell would add nothing.
            useful = 2 * course.m.max() / self._dispersion(rough[-1])[1]
            self.highest = min(self.highest, max(useful, 2 * _FEWEST_COUNTS))
        self._searches = [self._refined(own, every) for own in rough]
        self._widest = widest = self._searches[-1]
        for narrower in self._searches[:-1]:
            widest.catch_up(narrower)
        fitted = [m for m in every if all(own.ranked([m]) for own in self._searches)]
        self.mechanisms = [m for m in mechanisms if m in fitted]
        self.simpler = [m for m in fitted if m not in mechanisms]
        self.dropped = [m for m in mechanisms if m not in fitted]
        self._check(widest)
        for search in self._searches:
            search.spread(self.mechanisms, DROP + 1, each=False)
        self.means, self.dispersion = self._dispersion(widest)
        self.search = min(self._searches, key=self._lowest_aic)

        announce("Finding the intervals")
        # What further parameters gain by chance must not narrow the best fit's own interval.
        unearned = widest.top(self.mechanisms) - self.search.height(self.best)
        drop = DROP * self.dispersion + max(unearned, 0)
        ends = self._intervals(drop)
        #: Each quantity's estimate and 95% interval, on its scale without ends.
        self.table = self.search.table(self.best, ends)
        #: The same under the best model, with ranges across models, or NaN where there are none.
        self.rivals, self.across_models = None, np.full(self.table.shape, np.nan)
        if with_rivals and model is TWO_STATE:
            announce("Trying other promoter models")
            known = widest, course, self.mechanisms, self.table[:, 1:], self.dispersion, drop
            self.rivals = rivals.search_rivals(*known)
            self.across_models = across = self.rivals.table
            own = np.isnan(across[:, 0]) & ~np.isnan(across[:, 1])
            across[own, 0] = self.table[own, 0]
            # A fold may be 1 if a mechanism that only a rival makes plausible leaves it so.
            for mechanism in filter(None, self.plausible):
                same = (widest.best_over_course(mechanism) == 0) & ~np.isnan(across[:, 1])
                across[same, 1:] = across[same, 1:].clip([-np.inf, 0], [0, np.inf])
        # How the replicates scatter in the coordinates, if any follow the course.
        self._scatter: tables.Directions | None = None
        if course.crossed:
            whole, x = widest.over_course(widest.best(self.best)[0])
            between, self._scatter = tables.between_replicates(
                self.stimulus, whole, x, course, self.highest, self.dispersion
            )
            self.table = _widened(self.table, between)
            self.across_models = _widened(self.across_models, between)
        for table in (self.table, self.across_models):
            table[table < NOTHING / 2] = -np.inf

    @property
    def best(self) -> Mechanism:
        """The mechanism with the lowest AIC, of those that are compared."""
        return min(self.mechanisms, key=self.aic)

    def aic(self, mechanism: Mechanism) -> float:
        """Returns Akaike's information criterion, under the best shape."""
        return 2 * self.search.stimulus.parameters(mechanism) - 2 * self.search.height(mechanism)

    @cached_property
    def plausible(self) -> list[Mechanism]:
        """The mechanisms that cannot be ruled out, best first. One may be no change at all.

        Each is judged under whichever of the weighed shapes and models suits it best.
        """
        if self.rivals is None:
            return self._plausible({})
        gains = self.rivals.gain_under
        whole = self._plausible(gains)
        # Thinning shrinks a gain, so one that makes up all of a mechanism's lag on the thinned
        # counts can fall short of its lag on the whole ones.
        thinned = rules.plausible(self._aics(self.stimulus, self.rivals.heights, gains))
        return whole + [m for m in thinned if m not in whole and gains[m] > self.dispersion]

    @property
    def changed(self) -> list[str]:
        """The rates that change in every plausible mechanism, by more than replicates scatter."""
        names = list(self.stimulus.quantities)

        def recurs(rate: str) -> bool:
            rows = self.table[
                [name.startswith((f"{rate}_fold", f"{rate}_second_")) for name in names]
            ]
            return not self.course.crossed or bool(((rows[:, 1] > 0) | (rows[:, 2] < 0)).any())

        return list(filter(recurs, rules.changed(self.stimulus.rates, self.plausible)))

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
        """The test of the best fit to all histograms, and to each sample's."""
        likelihood, at_best = self.search.likelihood, self.search.at_best(self.best)
        return predictions.histograms_test(likelihood, self.course, *at_best, self.highest)

    @cached_property
    def difference(self) -> predictions.Test | None:
        """The test of whether conditions respond differently, if there are several."""
        arms, widest = self.stimulus.arms, self._widest
        if not isinstance(arms, Conditions):
            return None
        alike = self.stimulus.but(arms=Arms(arms.count))
        search = Search(
            self._likelihood(alike, self.highest, PRECISE), self.course, _ROUGH_TOLERANCE
        )
        for hypothesis, point in map(widest.best, self.mechanisms):
            each = self.stimulus.own(inside(self.stimulus, point)[None])
            search.climb([(hypothesis, x[0]) for x in (each[arms.lead], np.mean(each, axis=0))])
        df = self.stimulus.parameters(self.best) - alike.parameters(self.best)
        chi2 = max(2 * (widest.height(self.best) - search.top(self.mechanisms)), 0.0)
        # Slides that scatter would pass for a difference, so their misfit is the yardstick.
        scale, free = max(self.means.chi2 / self.means.df, 1.0), self.means.df
        if not free > 0:
            return predictions.tested(chi2, df)
        p = special.fdtrc(df, free, chi2 / df / scale) if scale > 1 else special.chdtrc(df, chi2)
        return predictions.Test(chi2 / scale, df, float(p))

    def sample(self, prior: ModelPrior, capture: float, seed: int, max_draws: int) -> "Posterior":
        """Returns the posterior under the best mechanism, with its quantities on their scales."""
        # emcee and ArviZ take longer to import than a small fit takes to run.
        from txkin.inference.bursts.response import posterior

        search, usual = self._widest, self.stimulus
        lowest = search.best(self.best)[1].ll - 3 * DROP * self.dispersion
        good = [h for h in search.ranked([self.best]) if search.surveys[h].best.ll > lowest]
        (whole, *_), peaks = zip(*map(search.over_course, good), strict=True)
        # An idle coordinate would only slow the sampler down.
        own, used = usual.but(slots=len(self.best)), np.ones(usual.size, bool)
        for first in usual.fold_blocks:
            is_used = np.tile(np.arange(usual.slots) < own.slots, usual.changes)
            used[first : first + len(is_used)] = is_used
        between = self._scatter and self._scatter._replace(axes=self._scatter.axes[used])
        likelihood = self._likelihood(own, self._enough(self.dispersion), ROUGH)
        density = posterior.Density(likelihood, whole, prior, capture, self.dispersion)
        return posterior.sample(density, np.array(peaks)[:, used], between, seed, max_draws)

    def _explored(
        self, stimulus: Stimulus, mechanisms: Sequence[Mechanism], simpler: Sequence[Search]
    ) -> Search:
        """A first search, on few mRNAs: of the leading arm alone, and then of them all."""
        alone = self.course.alone(stimulus.arms.lead)
        lead = self._rough(stimulus.but(arms=Arms()), alone, self._few)
        steps = (own for own in simpler if own.stimulus.shape.abrupt)
        lead.explore(mechanisms, [seed for own in steps for seed in own.smoothed(lead.stimulus)])
        if stimulus.arms.count == 1:
            return lead
        whole = self._rough(stimulus, self.course, self._few)
        whole.join(lead)
        return whole

    def _rough(self, stimulus: Stimulus, course: Course, highest: float) -> Search:
        likelihood = ResponseLikelihood(stimulus, course.conditions(highest), ROUGH)
        likelihood.checked = False
        return Search(likelihood, course, _ROUGH_TOLERANCE)

    def _refined(self, rough: Search, mechanisms: Sequence[Mechanism]) -> Search:
        likelihood = self._likelihood(rough.stimulus, self.highest, PRECISE)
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

    def _enough(self, dispersion: float) -> float:
        """Thinning in the proportion of the dispersion loses far less than that has given up."""
        top, shape = min(self.highest, self.course.m.max()), self.stimulus.shape
        most = self.highest if shape.abrupt else min(self.highest, _SMOOTH_COUNTS[shape.changes])
        return min(most, max(top / dispersion, _FEWEST_COUNTS)) if dispersion > 1 else most

    def _aics(
        self,
        stimulus: Stimulus,
        heights: Mapping[Mechanism, float],
        gains: Mapping[Mechanism, float],
    ) -> dict[Mechanism, float]:
        aic = {}
        for mechanism in (m for m in heights if m not in self.dropped):
            # A rival has one more parameter, so it counts only where it gains more than that.
            earned = max(gains.get(mechanism, 0) / self.dispersion - 1, 0)
            count = stimulus.parameters(mechanism)
            aic[mechanism] = 2 * (count - heights[mechanism] / self.dispersion - earned)
        return aic

    def _lowest_aic(self, search: Search) -> float:
        aic = self._aics(search.stimulus, search.heights(), {})
        return min(aic[mechanism] for mechanism in self.mechanisms)

    def _plausible(self, gains: Mapping[Mechanism, float]) -> list[Mechanism]:
        each = [self._aics(own.stimulus, own.heights(), gains) for own in self._searches]
        return rules.plausible({m: min(aic.get(m, np.inf) for aic in each) for m in each[-1]})

    def _intervals(self, drop: float) -> np.ndarray:
        """The ends across mechanisms. They also hold the best fit of each that is plausible."""
        search = self._widest
        if (enough := self._enough(self.dispersion)) < min(self.highest, self.course.m.max()):
            search, whole = self._rough(self.stimulus, self.course, enough), search
            search.refine(whole, self.mechanisms)
        search.spread(self.mechanisms, drop + 1, each=False)
        ends = search.intervals(self.mechanisms, drop)
        if pulse := self._possible:
            # A stimulus that wears off brings the plateau forward, as a short half-life would.
            (row,), wanted = (
                self.stimulus.places(["decay"]),
                np.full((len(pulse.stimulus.quantities), 2), np.nan),
            )
            wanted[row] = ends[row]
            ends[row] = pulse.intervals(self.mechanisms, drop, known=wanted, most=2)[row]
        plausible = filter(None, self._plausible({}))
        return tables.union([ends, *(self._widest.best_over_course(m)[:, None] for m in plausible)])

    def _likelihood(self, stimulus: Stimulus, highest: float, slack: float) -> ResponseLikelihood:
        return ResponseLikelihood(stimulus, self.course.conditions(highest), slack)


def _widened(table: np.ndarray, between: scatter.Scatter) -> np.ndarray:
    """The scatter is known under the best mechanism alone, so it may not draw in another's end."""
    wide = scatter.widened(table, between)
    wide[:, 1], wide[:, 2] = np.minimum(wide, table)[:, 1], np.maximum(wide, table)[:, 2]
    return wide
