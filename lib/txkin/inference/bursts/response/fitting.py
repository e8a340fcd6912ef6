"""`txkin.fit_response`: which rates a stimulus changes, from counts at several times."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from txkin import progress as showing
from txkin.errors import InputError
from txkin.inference.bursts import priors
from txkin.inference.bursts.data.experiment import describing, experiment
from txkin.inference.bursts.fitting import check_sampling, resolve_model
from txkin.inference.bursts.response import predictions
from txkin.inference.bursts.response.analysis import Analysis
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.result import Response
from txkin.models.bursts import stimulus
from txkin.models.bursts.model import Model
from txkin.observations.checks import check_capture
from txkin.time_units import SECONDS
from txkin.words.numbers import counted, listed, number, round_number

#: The search grows with the number of times, and for a pulse with its square.
MAX_TIMES = 60
# Fewer cells than this at the usual time give no distribution, and fewer expressing ones no rates.
_FEWEST_CELLS = 5
# Spots that crowd each other can take a Poisson's Fano factor a little below 1, but not this far.
_LEAST_FANO = 0.8


def fit_response(
    counts: Any,
    time: Any,
    protocol: str = "step",
    *,
    changes: str | Sequence[str] | None = None,
    model: str | os.PathLike | Model = "two-state",
    rivals: bool = True,
    frequency: Any = None,
    replicate: Any = None,
    copies: Any = None,
    copy_model: str = "independent",
    rate_per_copy: str = "auto",
    size: Any = None,
    size_power: float | str | None = None,
    reference_size: float | None = None,
    relative_size: bool = False,
    capture: float | None = None,
    time_unit: str | None = None,
    per: str | None = None,
    prior: Any = "weak",
    posterior: bool = True,
    seed: int = 0,
    max_draws: int = 100_000,
    progress: bool = False,
) -> Response:
    """Fit counts at several times after a stimulus, and find out which rates it changes.

    The cells rest in a steady state until time 0, and each time is a fresh sample of them. The
    arguments that are not listed here mean what they do in `txkin.fit`.

    Args:
        counts: One count per cell.
        time: Each cell's time since the stimulus: numbers, text such as "30 min", or timedeltas.
            The resting cells have the time 0, or an earlier one.
        protocol: In a ``"step"``, some rates change after a delay and stay changed. In a
            ``"pulse"``, they change again at a second time. In a ``"block"``, transcription falls
            to a share of itself.
        changes: The rates that may change, such as ``["k_on", "k_off"]``. By default, every
            mechanism of one or two rates is compared.
        rivals: Whether a two-state fit is also weighed against the leaky, silent, extrinsic and
            refractory models, for ranges across models.
        replicate: Each cell's culture or day, with the same label at every time.
        time_unit: The unit of bare numbers: "second", "minute", "hour" or "day". By default, the
            one that a pandas Series has in its name, if any.
        per: The unit of time for the results. By default, that of the times.
        max_draws: Sampling stops here if it has not converged, and the result says so.

    Returns:
        The result. Print it for the findings in plain words.

    Example:
        >>> from txkin import datasets
        >>> cells = datasets.cells("dusp1_block")
        >>> result = fit_response(cells["mrna"], cells["minutes"], "block", posterior=False)
        >>> round(result.mle["half_life"]), result.unit
        (20, 'per minute')
    """
    if not (isinstance(protocol, str) and protocol in stimulus.PROTOCOLS):
        raise InputError(
            f"The protocol is {listed([*stimulus.PROTOCOLS], 'or')}; not {protocol!r}."
        )
    check_sampling(seed, max_draws=max_draws)
    capture, chosen = check_capture(capture), resolve_model(model)
    chosen.check_follows_time()
    changes = changes.split("+") if isinstance(changes, str) else changes
    mechanisms = stimulus.mechanisms(chosen, protocol, changes)
    if time is None:
        raise InputError("Give each cell's time.")
    given = experiment(counts, time=time, time_unit=time_unit, **describing(dict(locals())))
    clock, unit = np.asarray(given.time), given.time_unit
    if per is not None:
        if unit is None:
            raise InputError(
                f"Rates per {per} need the unit of the times. Give it with --time-unit, or in the "
                "name of their column, such as 'time (min)'."
            )
        if not (isinstance(per, str) and per in SECONDS):
            raise InputError(f"Rates can be per {', '.join(SECONDS)}; not per {per!r}.")
        clock, unit = clock * SECONDS[unit] / SECONDS[per], per
    used = given.cells.complete & (given.cells.frequency > 0) & ~np.isnan(clock)
    _refuse_too_little(clock[used], given.cells.counts[used], given.cells.frequency[used], protocol)
    course = Course(given, clock)
    _refuse_underdispersed(course)
    if protocol == "block":
        _refuse_rise(course)
    prior = priors.resolve(prior, two_classes=course.copies.max() > 1)
    whole_prior = priors.ModelPrior(prior, chosen)

    with showing.stages(progress) as announce:
        analysis = Analysis(course, chosen, protocol, mechanisms, bool(rivals), announce)
        announce("Sampling the posterior")
        draws = analysis.sample(whole_prior, capture or 1.0, seed, max_draws) if posterior else None
    return Response(analysis, draws, unit, capture, priors.name_of(prior), int(seed))


def _refuse_too_little(time: np.ndarray, m: np.ndarray, cells: np.ndarray, protocol: str) -> None:
    times, at = np.unique(time, return_inverse=True)
    if len(times) > MAX_TIMES:
        raise InputError(
            f"There are {len(times):,} different times; the limit is {MAX_TIMES}. Each time is a "
            "sample of many cells, so round them to the times at which the cells were fixed."
        )
    needed, after = 2 * stimulus.PROTOCOLS[protocol], int((times > 0).sum())
    if after < needed:
        raise InputError(
            f"There are too few times: a {protocol} needs resting cells and "
            f"at least {needed} later "
            f"times, and these counts have {counted(after, 'time')} after 0. To compare two steady "
            "states, use txkin fit --by."
        )
    if times[0] > 0:
        raise InputError(
            f"There is no resting sample: the first time is {round_number(times[0])}. Times count "
            "from the stimulus, so untreated cells have the time 0. If the first sample is "
            "untreated, subtract the time of the stimulus from every time."
        )
    if np.median(np.bincount(at, cells)) < _FEWEST_CELLS:
        raise InputError(
            f"Most times have fewer than {_FEWEST_CELLS} cells. Each row is one cell, and not the "
            "mean of a sample."
        )
    if (expressing := int(cells[m > 0].sum())) < _FEWEST_CELLS:
        raise InputError(f"There is nothing to fit: mRNA is seen in {counted(expressing, 'cell')}.")


def _refuse_underdispersed(course: Course) -> None:
    fano = course.moments()[2]
    free = (course.sums(1) - 1) * np.isfinite(fano)
    chi2 = np.nansum(fano * course.sums(1))
    if chi2 < _LEAST_FANO * free.sum() and special.chdtr(free.sum(), chi2) < 1e-3:
        raise InputError(
            "The counts vary less than a Poisson's (a Fano factor of "
            f"{number(chi2 / free.sum(), 2)}), "
            "which no promoter can explain. They must be raw counts, neither averaged nor scaled."
        )


def _refuse_rise(course: Course) -> None:
    mean, error, _ = course.moments()
    if mean[-1] - mean[0] > predictions.CLEARLY * np.hypot(error[0], error[-1]):
        raise InputError(
            f"A block cannot follow these means, which rise from {number(mean[0])} to "
            f"{number(mean[-1])}. Use the step or the pulse protocol."
        )
