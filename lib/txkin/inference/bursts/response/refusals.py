"""The time courses that cannot be fitted, and why."""

import numpy as np
from scipy import special

from txkin.errors import InputError
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.shapes import TIMES_PER_CHANGE
from txkin.words.numbers import counted, number, round_number

#: The search grows with the number of times, and for a pulse with its square.
MAX_TIMES = 60
# Fewer cells than this at the usual time give no distribution, and fewer expressing ones no rates.
_FEWEST_CELLS = 5
# Spots that crowd each other can take a Poisson's Fano factor a little below 1, but not this far.
_LEAST_FANO = 0.8
#: Each condition adds its own changes, and each of those is profiled across all of them.
MAX_CONDITIONS, MAX_DOSES = 8, 30
# Two means clearly differ if they are this many standard errors apart.
_CLEARLY = 4.0
# Slides of one culture seldom differ by this factor.
_OTHER_REST = 1.6


def too_little(time: np.ndarray, m: np.ndarray, cells: np.ndarray, protocol: str) -> None:
    """Refuse rows with too few times, cells or mRNAs, or with too many times."""
    times, at = np.unique(time, return_inverse=True)
    if len(times) > MAX_TIMES:
        raise InputError(
            f"There are {len(times):,} different times; the limit is {MAX_TIMES}. Each time is a "
            "sample of many cells, so round them to the times at which the cells were fixed."
        )
    needed = {"block": 1, "pulse": 2 * TIMES_PER_CHANGE}.get(protocol, TIMES_PER_CHANGE)
    after, what = int((times > 0).sum()), protocol if protocol in ("block", "pulse") else "response"
    if after < needed:
        raise InputError(
            f"There are too few times: a {what} needs resting cells and at least "
            f"{counted(needed, 'later time')}, and these counts have {counted(after, 'time')} "
            "after 0. To compare two steady states, use txkin fit --by."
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


def unfit(course: Course, protocol: str) -> None:
    """Refuse a course that no promoter could give, or whose arms cannot share their rest."""
    _underdispersed(course)
    if protocol == "block":
        _rise(course)
    if course.experiment.dose is not None:
        if not 3 <= (doses := len(course.labels) - 1) <= MAX_DOSES:
            raise InputError(
                f"A dose–response curve needs from 3 to {MAX_DOSES} doses above 0, and these "
                f"counts have {doses}. To treat a few doses as separate conditions, use --by."
            )
    elif len(course.labels) > 1:
        _conditions(course)


def short_signal(times: np.ndarray, course: Course) -> None:
    """Refuse a signal that was followed for so short a time that its unit is probably another."""
    if not course.last / 20 < times[-1] < course.last * 20:
        raise InputError(
            f"The signal ends at {round_number(times[-1])} and the counts at "
            f"{round_number(course.last)}, so their units of time seem to differ. Name each unit "
            "in its column's heading, as in 'time (min)'."
        )


def _conditions(course: Course) -> None:
    if len(course.labels) > MAX_CONDITIONS:
        raise InputError(
            f"There are {len(course.labels)} conditions; the limit is {MAX_CONDITIONS}."
        )
    later = np.bincount(course.arm_of, course.clock > 0)
    if later.max() < TIMES_PER_CHANGE:
        raise InputError("No condition has two times after 0. To compare them, use txkin fit --by.")
    rest = np.flatnonzero(course.clock <= 0)
    mean, error = (values[rest] for values in course.moments()[:2])
    low, high = mean.argmin(), mean.argmax()
    if mean[high] > _OTHER_REST * mean[low] + _CLEARLY * np.hypot(error[low], error[high]):
        first, second = course.labels[course.arm_of[rest[[low, high]]]]
        raise InputError(
            f"The conditions differ before the stimulus: {first} has a mean of "
            f"{number(mean[low])} mRNAs and {second} of {number(mean[high])}. So they cannot "
            "share their resting rates. To fit each one separately, name their column with --gene."
        )


def _underdispersed(course: Course) -> None:
    fano = course.moments()[2]
    free = (course.sums(1) - 1) * np.isfinite(fano)
    chi2 = np.nansum(fano * course.sums(1))
    if chi2 < _LEAST_FANO * free.sum() and special.chdtr(free.sum(), chi2) < 1e-3:
        raise InputError(
            "The counts vary less than a Poisson's (a Fano factor of "
            f"{number(chi2 / free.sum(), 2)}), which no promoter can explain. They must be raw "
            "counts, neither averaged nor scaled."
        )


def _rise(course: Course) -> None:
    mean, error, _ = course.moments()
    if mean[-1] - mean[0] > _CLEARLY * np.hypot(error[0], error[-1]):
        raise InputError(
            f"A block cannot follow these means, which rise from {number(mean[0])} to "
            f"{number(mean[-1])}. Leave out --protocol block."
        )
