"""The posterior of a response, under one mechanism.

The resting rates, per mRNA lifetime, have the prior that `txkin.fit` gives them. The decay rate and
each fold are log-normal. So is an EC50, about the middle of the doses. So is how long the last
change takes. The other times, and the share that a block leaves, are uniform.
"""

import math

import numpy as np
from scipy import special

from txkin.inference.bursts.posterior import Posterior
from txkin.inference.bursts.priors import ModelPrior
from txkin.inference.bursts.response.coordinates import Hypothesis
from txkin.inference.bursts.response.likelihood import ResponseLikelihood
from txkin.inference.bursts.response.tables import Directions
from txkin.inference.engine import importance, newton, scatter
from txkin.models.bursts.charts import LIMIT
from txkin.models.bursts.stimulus import SPAN

# The standard deviation of the logs of the decay rate and the folds: that of the weak prior.
_DEVIATION = 1.5 * math.log(10)
# The last change is expected to take between a hundredth of the course and ten times it.
_LENGTH_DEVIATION = 1.75
# The posterior lies well inside any limit that the likelihood's maximum has run to.
_INSIDE = 5.0


class Density:
    """Likelihood times prior, for a hypothesis whose windows span the course.

    Args:
        capture: The share of mRNAs that is detected. The prior is about all of them.
        dispersion: What the log-likelihood is divided by.
    """

    def __init__(
        self,
        likelihood: ResponseLikelihood,
        hypothesis: Hypothesis,
        prior: ModelPrior,
        capture: float,
        dispersion: float,
    ) -> None:
        self.likelihood, self.stimulus = likelihood, likelihood.stimulus
        self.dataset, self.dispersion = likelihood.index(hypothesis), dispersion
        self._prior, self._capture = prior, capture

    def __call__(self, x: np.ndarray, scaled: bool = True) -> np.ndarray:
        """Returns the log density at each row: over x if `scaled`, else as the prior is stated."""
        with np.errstate(all="ignore"):
            total = self._log_prior(x, scaled)
        allowed = np.flatnonzero((total > -np.inf) & (np.abs(x).max(axis=1) < LIMIT))
        # Rows that are solved together take the same steps, so it pays to put like with like.
        delay = special.expit(x[allowed, self.stimulus.time_axes.start]) * SPAN
        rows = allowed[
            np.lexsort(
                [
                    x[allowed, 2 % x.shape[1]],
                    self.likelihood.conditions[-1].times.searchsorted(delay),
                ]
            )
        ]
        ll = np.full(len(x), -np.inf)
        ll[rows] = self.likelihood(x[rows], np.full(len(rows), self.dataset))[0]
        return np.where(ll > -np.inf, total + ll / self.dispersion, -np.inf)

    def quantities(self, x: np.ndarray) -> np.ndarray:
        """Returns a row of the quantities, on their scales, for each row of x."""
        return self.likelihood.quantities(x, np.full(len(x), self.dataset))

    def _log_prior(self, x: np.ndarray, scaled: bool) -> np.ndarray:
        stimulus = self.stimulus
        rest = x[:, : stimulus.decay_axis]
        true = stimulus.model.scaled(stimulus.chart.values(rest), 1 / self._capture, 1.0)
        total = self._prior.log_density(true, scaled=scaled)
        total += stimulus.chart.log_volume(rest) if scaled else 0
        total -= 0.5 * (x[:, stimulus.decay_axis] / _DEVIATION) ** 2
        for first in stimulus.fold_blocks:
            total += self._of_changes(np.roll(x, stimulus.fold_axes.start - first, axis=1), scaled)
        if stimulus.arms.quantities:
            total -= 0.5 * (x[:, -2] / _DEVIATION) ** 2 + 0.5 * x[:, -1] ** 2
        return total

    def _of_changes(self, x: np.ndarray, scaled: bool) -> np.ndarray:
        stimulus, total = self.stimulus, np.zeros(len(x))
        shares = x[:, stimulus.time_axes.start : stimulus.length_axes.stop - stimulus.shape.gradual]
        if stimulus.shape.gradual:
            total -= 0.5 * (x[:, stimulus.length_axes.stop - 1] / _LENGTH_DEVIATION) ** 2
        if stimulus.shape.protocol == "block":
            shares = np.hstack([shares, x[:, stimulus.fold_axes]])
        else:
            total -= 0.5 * ((x[:, stimulus.fold_axes] / _DEVIATION) ** 2).sum(axis=1)
        if scaled:
            total += (special.log_expit(shares) + special.log_expit(-shares)).sum(axis=1)
            # A second change has only what the first has left of the course.
            total += (stimulus.changes - 1) * special.log_expit(-shares[:, 0])
        return total


def sample(
    density: Density, peaks: np.ndarray, between: Directions | None, seed: int, max_draws: int
) -> Posterior:
    """Returns draws of the quantities on their scales, given the likelihood's peaks, best first.

    Any scatter `between` replicates is added to the coordinates, so that the quantities of a draw
    still follow from one set of rates.
    """
    rng, at = np.random.default_rng(seed), np.array([density.dataset])
    centres = np.vstack([peaks[:1], peaks.clip(-_INSIDE, _INSIDE + 4)])
    information = density.likelihood.slopes(centres, at.repeat(len(centres))).information
    spreads = np.linalg.inv(information / density.dispersion + np.eye(peaks.shape[1]))
    run = importance.sample(density, centres, spreads, rng, max_draws)
    x = run.x.reshape(-1, peaks.shape[1])
    tried = x[:: len(x) // 200 + 1]
    start = tried[None, density(tried, scaled=False).argmax()]
    mode = newton.climb(lambda y, _: density(y, scaled=False), start, np.array([1e-3]))
    (ll,), _ = density.likelihood(mode, at)
    if between is not None:
        axes, along = between
        x = x + scatter.draws(along, (len(x), axes.shape[1]), rng) @ axes.T
        mode = mode + axes @ along.shift
    (at_mode,) = density.quantities(mode)
    chains = density.quantities(x).reshape(*run.x.shape[:2], -1)
    names = tuple(density.stimulus.quantities)
    return Posterior(names, chains, at_mode, float(ll), run.effective_samples, run.r_hat)
