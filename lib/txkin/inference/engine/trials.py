"""Climbs of a likelihood, each perhaps tied to a value of one quantity, run side by side.

A search is written as a generator, as if it were alone: it yields the trials that it needs next,
and is sent their results. `run` gathers the trials of all searches into one climb of many
functions.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar, cast

import numpy as np

from txkin.inference.engine import newton, scoring
from txkin.inference.engine.accuracy import Checked
from txkin.inference.engine.likelihood import FAR, Evaluate, Point, Sloped

#: A faint pull on each coordinate towards zero, as in an interior-point method. A climb towards a
#: limit stops this far below it, where it can still feel a reason to come back.
PULL = 1e-4


class Trial(NamedTuple):
    """A climb of ll - stiffness · (quantity - target)² / 2, from x.

    The spring stretches, but its end is still exactly on the quantity's profile: no point with the
    same value of the quantity can be higher. The tension there is the profile's slope.
    """

    dataset: int
    x: np.ndarray
    quantity: int = 0
    target: float = 0.0
    stiffness: float = 0.0
    #: Whether coordinates past `FAR` stay where they are.
    at_limit: bool = False
    #: How near to its top the climb must come. Only one below `PULL` can return from a limit.
    tolerance: float = PULL / 5


T = TypeVar("T")
Search = Generator[list[Trial], list[Point], T]


def settle(likelihood: Evaluate, trials: Sequence[Trial]) -> list[Point]:
    """Returns the point at which each trial comes to rest, with its accuracy checked."""
    columns = map(np.array, zip(*trials, strict=True))
    dataset, start, quantity, target, stiffness, at_limit, tolerance = columns
    fixed = at_limit[:, None] & (np.abs(start) > FAR)

    def loaded(x: np.ndarray, i: np.ndarray, ll: np.ndarray, quantities: np.ndarray) -> tuple:
        """The height that is climbed, and the spring's tension."""
        own = quantities[np.arange(len(i)), quantity[i]]
        stretch = np.where(stiffness[i] > 0, own - target[i], 0)
        # A fixed coordinate rests at zero in the climb, out of the others' way.
        pull = np.where(fixed[i], x * x, PULL * np.sqrt(1 + x * x)).sum(axis=1)
        height = ll - 0.5 * stiffness[i] * stretch**2 - pull
        return np.where(height < np.inf, height, -np.inf), stiffness[i] * stretch

    def heights(x: np.ndarray, i: np.ndarray) -> np.ndarray:
        return loaded(x, i, *likelihood(np.where(fixed[i], start[i], x), dataset[i]))[0]

    def local(x: np.ndarray, i: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        here = cast(Sloped, likelihood).slopes(np.where(fixed[i], start[i], x), dataset[i])
        height, tension = loaded(x, i, here.ll, here.quantities)
        along, free = here.quantity_gradients[np.arange(len(i)), :, quantity[i]], ~fixed[i]
        slope = here.gradient - tension[:, None] * along - PULL * x / np.sqrt(1 + x * x)
        bend = here.information + stiffness[i, None, None] * along[:, None] * along[..., None]
        bend += np.eye(x.shape[1]) * PULL / (1 + x * x)[:, None] ** 1.5
        return height, slope * free, bend * free[:, None] * free[..., None]

    first = np.where(fixed, 0.0, start)
    if isinstance(likelihood, Sloped):
        x = np.where(
            fixed, start, scoring.climb(local, first, tolerance.clip(min=likelihood.resolution))
        )
    else:
        x = np.where(fixed, start, newton.climb(heights, first, tolerance))
    ll, quantities = likelihood(x, dataset)
    points = list(map(Point, x, ll.tolist(), quantities))
    failed = isinstance(likelihood, Checked) and likelihood.refined(x, dataset, ll)
    if again := np.flatnonzero(failed).tolist():
        for i, point in zip(again, settle(likelihood, [trials[i] for i in again]), strict=True):
            points[i] = point
    return points


def together(searches: Sequence[Search[T]]) -> Search[list[T]]:
    """Several searches as one, which returns the list of their results."""
    results: dict[int, T] = {}
    replies: dict[int, list[Point] | None] = dict.fromkeys(range(len(searches)))
    while True:
        asked = {}
        for i, reply in replies.items():
            try:
                asked[i] = next(searches[i]) if reply is None else searches[i].send(reply)
            except StopIteration as stop:
                results[i] = stop.value
        if not asked:
            return [results[i] for i in range(len(searches))]
        points = iter((yield [trial for trials in asked.values() for trial in trials]))
        replies = {i: [next(points) for _ in trials] for i, trials in asked.items()}


def run(likelihood: Evaluate, searches: Sequence[Search[T]]) -> list[T]:
    """Returns the result of each search."""
    search = together(searches)
    try:
        trials = next(search)
        while True:
            trials = search.send(settle(likelihood, trials) if trials else [])
    except StopIteration as stop:
        return stop.value
