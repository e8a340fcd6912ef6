"""Tables of a response's quantities: their times rescaled, their union, and their scatter."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import PRECISE, ResponseLikelihood
from txkin.inference.engine import scatter
from txkin.models.bursts.stimulus import SPAN, Hypothesis, Stimulus


def between_replicates(
    stimulus: Stimulus,
    whole: Hypothesis,
    x: np.ndarray,
    course: Course,
    highest: float,
    dispersion: float,
) -> scatter.Scatter:
    """Returns how the replicates scatter, from one step of scoring on each one's own cells."""
    counted = np.array([quantity.is_counted for quantity in stimulus.quantities.values()])
    is_mean, own = np.arange(len(x)) == stimulus.chart.mean_axis, []
    for i in course.following:
        conditions = course.conditions(highest, course.replicate == i)
        likelihood = ResponseLikelihood(stimulus, course.times, conditions, PRECISE)
        here = likelihood.slopes(x[None], np.array([likelihood.index(whole)]))
        moved, variance = scatter.scored(
            here.gradient[0], here.information[0], here.quantity_gradients[0], is_mean
        )
        own.append([moved + counted * np.log(course.factors[i]), variance * dispersion])
    return scatter.of_one(scatter.Replicates(*np.transpose(own, (1, 2, 0))))


def shares_of_course(stimulus: Stimulus, hypothesis: Hypothesis, table: np.ndarray) -> np.ndarray:
    """Returns a table of quantities, with times as shares of the course, not of windows."""
    table, (low, high) = table.copy(), np.array(hypothesis.windows).T[..., None]
    share = special.expit(table[stimulus.time_columns])
    table[stimulus.time_columns] = special.logit((low * (1 - share) + high * share) / SPAN)
    return table


def shares_of_windows(stimulus: Stimulus, hypothesis: Hypothesis, table: np.ndarray) -> np.ndarray:
    """Returns the inverse of `shares_of_course`. A time outside its window is at its end."""
    table, (low, high) = table.copy(), np.array(hypothesis.windows).T[..., None]
    time = SPAN * special.expit(table[stimulus.time_columns])
    table[stimulus.time_columns] = special.logit(((time - low) / (high - low)).clip(0, 1))
    return table


def union(tables: Sequence[np.ndarray]) -> np.ndarray:
    """Returns the least and the greatest of each row, over some tables."""
    every = np.hstack(tables)
    return np.column_stack([np.fmin.reduce(every, axis=1), np.fmax.reduce(every, axis=1)])
