"""What one model's posterior says: its curves, its parameters, and whether it fits."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc, ndtr

from txkin.inference.rhythms.harmonics import harmonics
from txkin.inference.rhythms.hidden.likelihood import Array
from txkin.inference.rhythms.hidden.preparation import Setup
from txkin.inference.rhythms.hidden.target_model import TargetModel
from txkin.inference.rhythms.hidden.unknowns import DECAY, DELAY, FOLD_B, HILL, PRIORS, STATES
from txkin.models.rhythms import fourier
from txkin.models.rhythms.transcription import transcription_rate

#: What B's band is for, as files and JSON say beside it.
BAND = "harmonic part"
# The prior gives the top tenth of a range a tenth of the draws. Thrice that presses on the cap.
_TOP, _PRESSING = 0.1, 0.3
_QUANTILES = {"median": 0.5, "low": 0.025, "high": 0.975}


def band(draws: Array, index: ArrayLike, name: str = "time") -> pd.DataFrame:
    """The median and the central 95% interval of each column of ``draws``.

    Returns:
        One row per entry of ``index``, with ``median``, ``low`` and ``high``.
    """
    quantiles = np.quantile(draws, list(_QUANTILES.values()), axis=0)
    return pd.DataFrame(quantiles.T, pd.Index(index, name=name), list(_QUANTILES))


def _central(draws: Array) -> list[float]:
    return np.quantile(draws, [_QUANTILES["low"], _QUANTILES["high"]]).tolist()


@dataclass(frozen=True)
class Posterior:
    """Equally weighted points from one model's posterior."""

    #: The data and the options of the analysis.
    setup: Setup = field(repr=False)
    #: The model whose posterior this is.
    model: TargetModel = field(repr=False)
    #: The points, one a row, as the model's `curves` takes them.
    points: Array = field(repr=False)

    @cached_property
    def _curves(self) -> tuple[Array, Array, Array]:
        return self.model.curves(self.points)

    @property
    def states(self) -> Array:
        """Draws of B's Fourier states E, with time counted as in the data."""
        return self._curves[2]

    def target(self) -> pd.DataFrame:
        """The target's mean on a fine grid, relative to the mean of its data.

        Returns:
            A table indexed by time, with ``median`` and the 95% band's ``low`` and ``high``.
        """
        return band(self._curves[1], self.model.grid)

    def regulator(self) -> pd.DataFrame:
        """The regulator's protein on a fine grid, relative to its mean. The rival's is delayed.

        Returns:
            A table like that of `target`.
        """
        protein = self._curves[0]
        return band(protein / protein.mean(axis=1, keepdims=True), self.model.grid)

    def regulator_effect(self) -> Array:
        """The fold change in transcription from the regulator's trough to its peak.

        B is held at its mean. Unlike ``regulator_fold``, this needs no guess at how the promoter
        would behave at levels that the regulator never reached.

        Returns:
            One ratio for each point, below 1 if the regulator represses.
        """
        if self.model.own <= DECAY:
            return np.ones(len(self.points))
        low, high = (self._rate(end(self._curves[0], axis=1), 1) for end in (np.min, np.max))
        return high / low

    def hidden_effect(self) -> Array:
        """The fold change in transcription from B's trough to its peak, at the regulator's mean.

        Returns:
            One ratio for each point, below 1 if B represses.
        """
        levels, protein = self._smooth(self.model.grid), self._curves[0].mean(axis=1)
        low, high = (self._rate(protein, end(levels, axis=1)) for end in (np.min, np.max))
        return high / low

    def _rate(self, protein: Array, hidden: Array | float) -> Array:
        x = self.draws()
        b, R_L = x.get("hidden_binding", 0) * hidden, x.regulator_fold
        R_B = np.exp(x.get("hidden_log_fold", 0))
        R_LB = R_L * np.exp(x.get("hidden_log_fold_with_regulator", 0))
        bound = (x.regulator_binding * protein) ** x.get("hill", 1)
        return np.asarray(transcription_rate(bound, b, 1, R_L, R_B, R_LB, x.get("K_c", 1)))

    def _smooth(self, times: Array) -> Array:
        return np.maximum(1 + self.states @ fourier.basis(times, self.setup.periods).T, 0)

    def hidden(self, times: ArrayLike | None = None, roughness: float = 0.0) -> pd.DataFrame:
        """B's harmonic part, relative to its mean, by default at the target's times.

        The band is for the sum of the fitted periods. A real factor has corners that they miss.

        Args:
            times: The hours at which it is wanted.
            roughness: Widens the band by this relative scatter, if you know the corners' size.

        Returns:
            A table like that of `target`.
        """
        t = self.setup.target.time if times is None else np.asarray(times, dtype=float)
        smooth = self._smooth(t)
        # One factor per draw gives each time the right interval, and keeps the band's edge smooth.
        factor = np.exp(roughness * np.random.default_rng(0).standard_normal((len(smooth), 1)))
        return band(smooth * factor, t)

    def harmonics(self) -> pd.DataFrame:
        """The amplitude and the peak of each of B's periods, with central 95% intervals.

        A peak lies within one period of zero. Its interval runs on past either end, unwrapped.

        Returns:
            One row per period, with ``amplitude`` and ``peak_hour``, and the ``_low`` and ``_high``
            of each.
        """
        periods = np.array(self.setup.periods)
        turns = fourier.peak_times(self.states, self.setup.periods) / periods
        # The circular mean: the direction of the sum of unit vectors.
        centres = np.angle(np.exp(2j * np.pi * turns).mean(axis=0)) / (2 * np.pi) * periods
        return harmonics(
            self.states, self.setup.periods, centres=centres, interval=_central, peak="peak_hour"
        )

    def draws(self) -> pd.DataFrame:
        """The parameters, one row per point, named as in the table of priors.

        Returns:
            A table with one column for each of the model's parameters.
        """
        p = self.model
        count = DELAY if p.delayed else min(p.own, STATES)
        values = np.exp(p.prior[:count, 0] + p.prior[:count, 1] * self.points[:, :count])
        values[:, FOLD_B:] *= p.sign
        frame = pd.DataFrame(values, columns=list(PRIORS)[:count])
        if p.delayed:
            frame["delay"] = p.max_delay * ndtr(self.points[:, DELAY])
            frame["hill"] = 1 + (p.max_hill - 1) * ndtr(self.points[:, HILL])
        if len(p.protein):
            frame["protein_decay"] = np.exp(
                p.protein[0, 0] + p.protein[0, 1] * self.points[:, p.own]
            )
        return frame

    def parameters(self) -> pd.DataFrame:
        """Each parameter's median and central 95% interval.

        Returns:
            One row per parameter, with ``median``, ``low`` and ``high``.
        """
        draws = self.draws()
        return band(draws.to_numpy(), draws.columns, "parameter")

    def capped(self) -> list[str]:
        """Which of the rival's ``"delay"`` and ``"hill"`` pile up at the most that was allowed.

        Returns:
            Their names. The list is empty for any other model.
        """
        p = self.model
        free = {"delay": (DELAY, p.max_delay > 0), "hill": (HILL, p.max_hill > 1)}
        return [
            name
            for name, (axis, has_range) in free.items()
            if p.delayed and has_range and np.mean(ndtr(-self.points[:, axis]) < _TOP) > _PRESSING
        ]

    def misfit(self) -> tuple[float, float]:
        """χ² of the means against the replicates' scatter, and its posterior predictive p-value.

        χ² is the posterior median, near the number of times if the model fits. Both are NaN
        without replicates.

        Returns:
            χ² and the p-value.
        """
        target = self.setup.target
        m = self._curves[1][:, self.model.at]
        residuals = target.mean - (np.log(m) if self.model.log_noise else m)
        chi2 = residuals**2 @ target.n / target.pooled_sd**2
        p_values = fdtrc(len(target.n), np.sum(target.n - 1), chi2 / len(target.n))
        return float(np.median(chi2)), float(p_values.mean())
