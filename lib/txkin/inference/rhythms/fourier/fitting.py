"""Fit the Fourier factor to one time course."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from txkin.errors import InputError
from txkin.inference.diagnostics import effective_samples, hpd, r_hat
from txkin.inference.rhythms.fourier.posterior import Array, Design
from txkin.inference.rhythms.fourier.sampler import run_chain
from txkin.inference.rhythms.harmonics import harmonics
from txkin.inference.rhythms.series import as_periods, supported_periods
from txkin.models.rhythms.fourier import PERIODS, basis, peak_times
from txkin.observations import arguments
from txkin.observations.series import Series

#: Limits on the work and memory of one fit. A chain is run for each state, of two per period.
MAX_TIMES, MAX_PERIODS, MAX_DRAWS, MAX_THIN = 1000, 6, 1_000_000, 4096
#: Converged chains: the usual bound on R̂, and enough draws to place the ends of a 95% interval.
MAX_R_HAT, MIN_EFFECTIVE = 1.01, 1000


@dataclass(frozen=True, repr=False)
class FourierFit:
    """Posterior draws of the initial state's means and log variances, as chains by draws by states.

    ``series`` is the data divided by their mean. The initial state is that at its first time.
    """

    series: Series
    #: The harmonics' periods, in hours.
    periods: tuple[float, ...]
    #: Draws of the means.
    E: Array
    #: Draws of the logarithms of the variances.
    log_V: Array
    #: Remarks on how the data and the periods were prepared.
    notes: tuple[str, ...] = ()

    @property
    def states(self) -> list[str]:
        """The names of the states, in the order of the last axis."""
        return [f"{wave}, {period:g} h" for period in self.periods for wave in ("cos", "sin")]

    @property
    def design(self) -> Design:
        """The data as the likelihood sees them."""
        return _design(self.series, self.periods)

    @property
    def mode(self) -> Array:
        """The state with the largest variance, as chains by draws."""
        return self.log_V.argmax(axis=-1)

    @cached_property
    def r_hat(self) -> float:
        """The largest R̂ of any parameter."""
        return float(np.max([r_hat(chains) for chains in self._parameters]))

    @cached_property
    def effective_samples(self) -> float:
        """The smallest effective sample size of any parameter."""
        return float(np.min([effective_samples(chains) for chains in self._parameters]))

    @property
    def converged(self) -> bool:
        """Whether chains that started in different modes agree, and are long enough."""
        return self.r_hat < MAX_R_HAT and self.effective_samples >= MIN_EFFECTIVE

    @property
    def _parameters(self) -> Array:
        return np.moveaxis(np.concatenate([self.E, self.log_V], axis=-1), -1, 0)

    def summary(self) -> pd.DataFrame:
        """Each state's E and ln V, as the median and 95% HPD interval.

        Returns:
            One row per state, with ``E`` and ``log_V``, and the ``_low`` and ``_high`` of each.
        """
        table = np.array([[np.median(chains), *hpd(chains)] for chains in self._parameters])
        columns = ["E", "E_low", "E_high", "log_V", "log_V_low", "log_V_high"]
        return pd.DataFrame(np.hstack(np.split(table, 2)), index=self.states, columns=columns)

    def harmonics(self) -> pd.DataFrame:
        """Each period's amplitude and peak, as the median and 95% HPD interval.

        Peaks are hours on the data's own time axis, modulo the period. An interval is given
        around its median, so it may pass either end of the cycle.

        Returns:
            One row per period, with ``amplitude`` and ``peak``, and the ``_low`` and ``_high`` of
            each.
        """
        centres = peak_times(self.E.mean(axis=(0, 1)), self.periods)
        return harmonics(
            self.E, self.periods, centres=centres, interval=hpd, origin=self.series.time[0]
        )

    def predict(self, time: ArrayLike, *, seed: Any = 0) -> pd.DataFrame:
        """The predictive mean, and the central 95% band for a new sample, at each time.

        Returns:
            One row per time, with ``time``, ``mean``, ``low`` and ``high``, relative to the mean.
        """
        t = np.ravel(arguments.reals(time, "The times"))
        if not (t.size and np.isfinite(t).all()):
            raise InputError("Give at least one time, and only finite ones.")
        X = basis(t - self.series.time[0], self.periods)
        drawn = arguments.generator(seed).normal(self.E, np.exp(self.log_V / 2))
        states = drawn.reshape(-1, X.shape[1])
        low, high = 1 + np.array([np.quantile(states @ row, [0.025, 0.975]) for row in X]).T
        mean = 1 + X @ self.E.mean(axis=(0, 1))
        return pd.DataFrame({"time": t, "mean": mean, "low": low, "high": high})

    def __repr__(self) -> str:
        verdict = "Converged" if self.converged else "NOT CONVERGED: do not use these estimates"
        checks = f"R̂ {self.r_hat:.3f}, {self.effective_samples:,.0f} effective samples"
        return "\n".join([f"{verdict} ({checks}).", *self.notes, str(self.summary().round(3))])


def fit_fourier(
    time: ArrayLike | Series,
    values: ArrayLike | None = None,
    *,
    periods: Sequence[float] = PERIODS,
    draws: int = 3000,
    max_thin: int = 16,
    seed: Any = 0,
) -> FourierFit:
    """Fit the Fourier factor to one time course, by MCMC with one chain started in each mode.

    Args:
        time: Times in hours, or a `Series` with linear noise. A repeated time is a replicate.
        values: The amount at each time. NaN is missing. Two pandas Series are matched by index.
        periods: In hours. Those that the times cannot support are dropped, with a line in
            ``notes``.
        draws: The number of draws that each chain keeps.
        max_thin: Until they converge the chains run on, four times as long and as thinned each
            time, up to this thinning.
        seed: The same seed gives the same result.

    Returns:
        A `FourierFit`. Look at its ``converged`` before you use it.
    """
    draws = arguments.whole(draws, "The number of draws", 10, MAX_DRAWS)
    max_thin = arguments.whole(max_thin, "max_thin", 1, MAX_THIN)
    rng = arguments.generator(seed)
    series, kept, notes = prepare_series(_series(time, values), periods)
    design = _design(series, kept)
    log_misfit, p = np.log(design.misfit()), design.X.shape[1]

    # Chain i starts with state i's variance at 1 and the others' at e⁻⁸, which is in mode i.
    ends = np.zeros((max(p, 4), 2, p))
    ends[:, 1] = np.where(np.arange(len(ends))[:, None] % p == np.arange(p), 0, -8)
    thin, warm_up = 1, draws // 5
    while True:
        runs = [run_chain(design, end, log_misfit, warm_up + draws, thin, rng) for end in ends]
        chains = np.array(runs)[:, warm_up:]
        fit = FourierFit(series, kept, chains[:, :, 0], chains[:, :, 1], tuple(notes))
        if 4 * thin > max_thin or fit.converged:
            return fit
        ends, thin, warm_up = chains[:, -1].copy(), 4 * thin, 0


def prepare_series(
    series: Series, periods: Sequence[float]
) -> tuple[Series, tuple[float, ...], list[str]]:
    """The series over its mean, the periods that it supports, and why each other was dropped.

    The mean is that of whole cycles, by least squares. It equals the mean of the samples when
    they cover the cycles evenly; when they do not, the latter would distort the harmonics.

    Returns:
        The new `Series`, the periods that are kept, and a sentence for each that is not.
    """
    periods = as_periods(periods)
    if series.time.size > MAX_TIMES or len(periods) > MAX_PERIODS:
        raise InputError(
            f"The limits are {MAX_TIMES:,} distinct times and {MAX_PERIODS} periods, but there "
            f"are {series.time.size:,} and {len(periods)}."
        )
    series = series.relative()
    kept, notes = supported_periods(series, periods)
    X = np.column_stack([np.ones(series.time.size), basis(series.time, kept)])
    # A direction that the times show a hundred times less well than the best counts as unseen.
    (mean, *_), _, rank, _ = np.linalg.lstsq(X, series.mean, rcond=0.01)
    if not len(X) > X.shape[1] == rank or mean < 0.1:
        listed = ", ".join(f"{period:g}" for period in kept)
        raise InputError(
            f"These {len(X)} times cannot separate the periods {listed} h and the mean. That takes "
            f"at least {X.shape[1] + 1} times, spread over each cycle. Choose fewer periods."
        )
    series = replace(series, mean=series.mean / mean, scatter=series.scatter / mean**2)
    if (misfit := _design(series, kept).misfit()) < 1e-20:
        raise InputError(
            "The series is constant, or exactly a sum of these harmonics, so there is no misfit "
            "from which to estimate the variances."
        )
    return _allow_for_rounding(series, misfit), kept, notes


def _allow_for_rounding(series: Series, misfit: float) -> Series:
    """Give tied values, such as zero counts, the scatter of rounding to the finest step seen.

    Otherwise a tie is taken as proof of no noise, and the variance there collapses to nothing.
    """
    values, index, repeats = np.unique(
        series.mean.round(12), return_inverse=True, return_counts=True
    )
    tied = (series.scatter < 1e-20) & ((series.n > 1) | (repeats[index] > 1))
    # An error that is uniform over one step has a variance of step² / 12.
    rounding = np.min(np.diff(values) ** 2 / 12, initial=misfit)
    return replace(series, scatter=np.where(tied, series.n * rounding, series.scatter))


def _series(time: ArrayLike | Series, values: ArrayLike | None) -> Series:
    if isinstance(time, Series):
        if time.noise != "linear" or values is not None:
            raise InputError("Give a series read with noise='linear', and no other values.")
        return time
    if values is None:
        raise InputError("Give a list of times and a list with one value for each.")
    return Series.from_values("the series", time, values, "linear")


def _design(series: Series, periods: Sequence[float]) -> Design:
    X = basis(series.time - series.time[0], periods)
    return Design(X, series.mean - 1, series.n.astype(float), series.scatter)
