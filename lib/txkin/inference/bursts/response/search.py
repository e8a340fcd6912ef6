"""The maximum of every mechanism, over every window in which its changes may come.

One climb from one start often misses a maximum, and so names the wrong mechanism. Here each is
climbed in each likely window, then from the other mechanisms' fits, and then in neighbouring
windows for as long as those are any good. That is done on counts thinned to a few dozen, where it
is cheap. Only the peaks that it finds are climbed again on the counts themselves.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from txkin.inference.bursts.response import starts
from txkin.inference.bursts.response.coordinates import Hypothesis, Stimulus
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import ResponseLikelihood
from txkin.inference.bursts.response.tables import shares_of_course
from txkin.inference.engine.likelihood import Point
from txkin.inference.engine.maximum import Survey, softened
from txkin.inference.engine.profile import TIE
from txkin.inference.engine.trials import Trial, settle
from txkin.models.bursts.stimulus import Mechanism, steady_mean

# The choices of windows that the means favour most are all climbed in.
_WINDOWS = 8
# A peak this far below its mechanism's best on thinned counts may be the best on the whole counts.
_MARGIN = 6.0
_MOST_PEAKS = 4
# A smooth change is costly to follow, so a mechanism this far behind is climbed only roughly.
_HOPELESS = 25.0
# However flat the likelihood, a mechanism spreads from no more than this many of its windows.
_MOST_SPREADING = 12
# A fit that has gained less than this since it last seeded others does not seed them again.
_GAIN = 0.3
# Each mechanism is climbed from so many of the other mechanisms' fits: those that suit it best.
_BORROWED = 3
# A step is first made to take this long, and a start lies no further out than that.
_BRIEF, _INSIDE = 0.1, 6.0

Seed = tuple[Hypothesis, np.ndarray]


class Search:
    """What has been found out about each hypothesis, on one likelihood."""

    def __init__(self, likelihood: ResponseLikelihood, course: Course, tolerance: float) -> None:
        self.likelihood, self.stimulus = likelihood, likelihood.stimulus
        self.surveys: dict[Hypothesis, Survey] = {}
        self._course, self._tolerance = course, tolerance
        self._windows = (
            starts.windows(course) if self.stimulus.windowed else self.stimulus.whole[:1]
        )
        # The height of each hypothesis when it last seeded its neighbours.
        self._seeded: dict[Hypothesis, float] = {}

    def ranked(self, mechanisms: Iterable[Mechanism]) -> list[Hypothesis]:
        """Returns the hypotheses of some mechanisms, the most likely first."""
        wanted = set(mechanisms)
        own = (hypothesis for hypothesis in self.surveys if hypothesis.mechanism in wanted)
        return sorted(own, key=lambda hypothesis: -self.surveys[hypothesis].best.ll)

    def best(self, mechanism: Mechanism) -> tuple[Hypothesis, Point]:
        """Returns a mechanism's most likely hypothesis, and the best point under it."""
        hypothesis = self.ranked([mechanism])[0]
        return hypothesis, self.surveys[hypothesis].best

    def top(self, mechanisms: Iterable[Mechanism]) -> float:
        """Returns the highest log-likelihood of some mechanisms; -inf if none could be followed."""
        return max((self.surveys[h].best.ll for h in self.ranked(mechanisms)), default=-np.inf)

    def height(self, mechanism: Mechanism) -> float:
        """Returns a mechanism's maximum log-likelihood: at least that of any it contains."""
        return self.top(h.mechanism for h in self.surveys if set(h.mechanism) <= set(mechanism))

    def heights(self) -> dict[Mechanism, float]:
        """Returns the `height` of every mechanism that has been tried."""
        return {h.mechanism: self.height(h.mechanism) for h in self.surveys}

    def times(self, hypothesis: Hypothesis, x: np.ndarray) -> np.ndarray:
        """Returns the time of each change."""
        return self.stimulus.times(x[None], np.array([hypothesis.windows]))[:, 0]

    def at_best(self, mechanism: Mechanism) -> tuple[np.ndarray, int]:
        """Returns a mechanism's best x, and the number of its hypothesis."""
        hypothesis, point = self.best(mechanism)
        return point.x, self.likelihood.index(hypothesis)

    def best_over_course(self, mechanism: Mechanism) -> np.ndarray:
        """Returns the quantities at a mechanism's best fit, with times as shares of the course."""
        hypothesis, point = self.best(mechanism)
        return shares_of_course(self.stimulus, hypothesis, point.quantities[:, None])[:, 0]

    def explore(self, mechanisms: Sequence[Mechanism], seeds: Sequence[Seed] = ()) -> None:
        """Look for each mechanism's peaks, knowing only the means and any `seeds`."""
        curves = list(starts.curves(self._course, self.stimulus).items())
        rests, seeds = starts.shapes(self.stimulus, self._course), list(seeds)
        for mechanism in mechanisms:
            for rank, (windows, tried) in enumerate(curves[: _WINDOWS if mechanism else 1]):
                hypothesis = Hypothesis(mechanism, windows)
                x = starts.from_curves(self.stimulus, rests, mechanism, windows, tried)
                rows = x.reshape(-1, x.shape[-1])
                dataset = np.full(len(rows), self.likelihood.index(hypothesis))
                heights = self.likelihood(rows, dataset)[0].reshape(x.shape[:2])
                order = np.argsort(-heights.max(axis=1))[: len(x) if rank < 3 else 1]
                seeds += [(hypothesis, x[i, heights[i].argmax()]) for i in order]
        self.climb(seeds)
        found = [mechanism for mechanism in mechanisms if self.ranked([mechanism])]
        for mechanism in mechanisms:
            seeds = [seed for other in found for seed in self._borrowed(other, mechanism)]
            self.climb(self._highest(seeds, _BORROWED))
        self.spread(found, _MARGIN, each=True)

    def catch_up(self, abrupt: "Search") -> None:
        """Climb from the abrupt fit of each mechanism whose gradual one has fallen short of it."""
        seeds = abrupt.smoothed(self.stimulus, _BRIEF / 10)
        self.climb(
            [(h, x) for h, x in seeds if self.top([h.mechanism]) < abrupt.top([h.mechanism]) - TIE]
        )

    def smoothed(self, gradual: Stimulus, length: float = _BRIEF) -> Iterator[Seed]:
        """Yields each mechanism's best fit as a start in which its changes take a little time."""
        for mechanism in filter(None, self.heights()):
            hypothesis, best = self.best(mechanism)
            x = np.insert(best.x, self.stimulus.time_axes.stop, np.zeros(gradual.changes))
            times, lengths = self.times(hypothesis, best.x), np.full(gradual.changes, length)
            yield (
                Hypothesis(mechanism, gradual.whole),
                starts.timed(gradual, x, gradual.whole, times - lengths / 2, lengths),
            )

    def join(self, lead: "Search") -> None:
        """Climb all the arms at once, from the fits of the leading arm alone."""
        seeds = []
        for mechanism in lead.heights():
            hypothesis, x = lead.over_course(lead.best(mechanism)[0])
            rows = starts.for_arms(
                self.stimulus, self._course, x.clip(-_INSIDE, _INSIDE), mechanism
            )
            seeds += self._highest([(hypothesis, row) for row in rows], 2)
        self.climb(seeds)

    def refine(self, rough: "Search", mechanisms: Sequence[Mechanism]) -> None:
        """Climb from the peaks of a search on fewer mRNAs."""
        seeds, top = [], rough.top(mechanisms)
        for mechanism in mechanisms:
            peaks = [(h, p) for h in rough.ranked([mechanism]) for p in rough.surveys[h].peaks]
            peaks.sort(key=lambda pair: -pair[1].ll)
            # Peaks of one height in one window are usually one ridge.
            distinct = {(h, round(p.ll, 1)): (h, p) for h, p in peaks[::-1]}
            good = [(h, p) for h, p in distinct.values() if p.ll > peaks[0][1].ll - _MARGIN]
            good.sort(key=lambda pair: -pair[1].ll)
            own = [(h, inside(self.stimulus, p)) for h, p in good[:_MOST_PEAKS]]
            if self.stimulus.shape.abrupt or rough.top([mechanism]) > top - _HOPELESS:
                seeds += own
            else:
                self.climb(own[:1], _HOPELESS / 100)
        self.climb(seeds)
        found = [mechanism for mechanism in mechanisms if self.ranked([mechanism])]
        # A mechanism is at least as good as any that it contains.
        nested = [(a, b) for a in found for b in found if set(a) < set(b)]
        behind = [(a, b) for a, b in nested if self.best(b)[1].ll < self.best(a)[1].ll - TIE]
        self.climb([seed for a, b in behind for seed in self._borrowed(a, b)])

    def spread(self, mechanisms: Sequence[Mechanism], margin: float, each: bool) -> None:
        """Climb in the windows beside each hypothesis that is within a margin of the best.

        That is the best of its own mechanism if `each`, and else of all.
        """
        while True:
            seeds: list[Seed] = []
            for mechanism in filter(None, mechanisms):
                top = self.top([mechanism] if each else mechanisms)
                for hypothesis in self.ranked([mechanism])[:_MOST_SPREADING]:
                    ll = self.surveys[hypothesis].best.ll
                    if ll > max(top - margin, self._seeded.get(hypothesis, -np.inf) + _GAIN):
                        self._seeded[hypothesis] = ll
                        seeds += self._beside(hypothesis)
            if not seeds:
                return
            self.climb(seeds)

    def climb(self, seeds: Sequence[Seed], tolerance: float | None = None) -> None:
        """Add the peak that is reached from each seed."""
        index = self.likelihood.index
        trials = [Trial(index(h), x, tolerance=tolerance or self._tolerance) for h, x in seeds]
        points = settle(self.likelihood, trials) if trials else []
        for (hypothesis, _), point in zip(seeds, points, strict=True):
            if point.ll > -np.inf:
                self.surveys.setdefault(hypothesis, Survey(index(hypothesis))).add_peaks([point])

    def over_course(self, hypothesis: Hypothesis) -> tuple[Hypothesis, np.ndarray]:
        """Returns a hypothesis and its best fit again, with windows that span the whole course."""
        x = self.surveys[hypothesis].best.x
        whole = hypothesis._replace(windows=self.stimulus.whole)
        times = self.times(hypothesis, x)
        return whole, self.stimulus.placed(x, times, np.array(whole.windows), 1e-3)

    def _highest(self, seeds: Sequence[Seed], most: int) -> list[Seed]:
        if len(seeds) <= most:
            return list(seeds)
        datasets = np.array([self.likelihood.index(hypothesis) for hypothesis, _ in seeds])
        heights = self.likelihood(np.array([x for _, x in seeds]), datasets)[0]
        return [seeds[i] for i in np.argsort(-heights, kind="stable")[:most]]

    def _beside(self, hypothesis: Hypothesis) -> Iterator[Seed]:
        """Its best fit, with one change moved to a neighbouring window that is worse so far."""
        best = self.surveys[hypothesis].best
        places = np.array([self._windows.index(window) for window in hypothesis.windows])
        for move in np.vstack([np.eye(len(places), dtype=int), -np.eye(len(places), dtype=int)]):
            new = places + move
            if new.min() >= 0 and new.max() < len(self._windows) and (np.diff(new) >= 0).all():
                other = hypothesis._replace(windows=tuple(self._windows[i] for i in new))
                if other not in self.surveys or self.surveys[other].best.ll < best.ll - _GAIN:
                    times, windows = self.times(hypothesis, best.x), np.array(other.windows)
                    yield other, self.stimulus.placed(softened(best), times, windows, 0.1)

    def _borrowed(self, known: Mechanism, other: Mechanism) -> Iterator[Seed]:
        """One mechanism's best fit as a start for another, with the same effect on the mean."""
        if known == other or not (known and other):
            return
        (hypothesis, best), stimulus = self.best(known), self.stimulus
        x = inside(self.stimulus, best)
        if set(known) < set(other):
            # The folds of every arm move to the slots that the other mechanism keeps them in.
            for first in stimulus.fold_blocks:
                folds = x[first : first + stimulus.changes * stimulus.slots].reshape(
                    -1, stimulus.slots
                )
                own, folds[:] = folds[:, : len(known)].copy(), 0
                folds[:, [other.index(name) for name in known]] = own
        else:
            plateaus = stimulus.plateaus(x[None], stimulus.arrays([hypothesis])[0])
            means = np.hstack([steady_mean(stimulus.model, values) for values in plateaus])
            x[stimulus.decay_axis] = np.log(plateaus[-1]["decay"][0])
            x = starts.with_folds(stimulus, x[None], other, means[None, 1:] / means[0])[0]
        yield hypothesis._replace(mechanism=other), x


def inside(stimulus: Stimulus, point: Point) -> np.ndarray:
    """Returns a point's coordinates, with its changes drawn back from the ends of their windows."""
    x = point.x.copy()
    timing, most = (
        slice(stimulus.time_axes.start, stimulus.length_axes.stop),
        4 if stimulus.windowed else _INSIDE,
    )
    x[timing] = x[timing].clip(-most, most)
    return x
