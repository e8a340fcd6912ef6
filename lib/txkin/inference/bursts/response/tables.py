"""Tables of a response's quantities: their times rescaled, their union, and their scatter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.inference.bursts.response.coordinates import Hypothesis, Stimulus
from txkin.inference.bursts.response.course import Course
from txkin.inference.bursts.response.likelihood import PRECISE, ResponseLikelihood
from txkin.inference.engine import scatter
from txkin.models.bursts.stimulus import SPAN


class Directions(NamedTuple):
    """Directions in which replicates scatter independently, as columns, and the scatter in each."""

    axes: np.ndarray
    along: scatter.Scatter


def between_replicates(
    stimulus: Stimulus,
    whole: Hypothesis,
    x: np.ndarray,
    course: Course,
    highest: float,
    dispersion: float,
) -> tuple[scatter.Scatter, Directions]:
    """Returns how the replicates scatter in each quantity, and in the coordinates.

    That comes from one step of scoring from x, on each one's own cells.
    """
    counted = np.array([quantity.is_counted for quantity in stimulus.quantities.values()])
    is_mean, slopes = np.arange(len(x)) == stimulus.chart.mean_axis, []
    for i in course.following:
        conditions = course.conditions(highest, course.replicate == i)
        likelihood = ResponseLikelihood(stimulus, conditions, PRECISE)
        slopes.append(likelihood.slopes(x[None], np.array([likelihood.index(whole)])))

    def moved(gradients: np.ndarray, with_level: np.ndarray) -> scatter.Replicates:
        own = [scatter.scored(s.gradient[0], s.information[0], gradients, is_mean) for s in slopes]
        offset, variance = np.transpose(own, (1, 2, 0))
        levels = np.outer(with_level, np.log(course.factors[course.following]))
        return scatter.Replicates(offset + levels, variance * dispersion)

    offset = np.nan_to_num(moved(np.eye(len(x)), is_mean).offset)
    axes = np.linalg.svd(offset - offset.mean(axis=1, keepdims=True))[0]
    directions = Directions(axes, scatter.steadied(scatter.of_one(moved(axes, is_mean @ axes))))
    # The quantities' gradients do not depend on the cells, but are zero where a likelihood is lost.
    gradients = max((s.quantity_gradients[0] for s in slopes), key=np.count_nonzero)
    return scatter.steadied(scatter.of_one(moved(gradients, counted))), directions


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
