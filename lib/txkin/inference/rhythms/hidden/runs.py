"""Independent runs of the sampler, shared among threads with their progress announced."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import numpy as np

from txkin.inference.rhythms.hidden.nested import LIVE_POINTS, LIVE_RANGE, Run, Sampler
from txkin.inference.rhythms.hidden.target_model import TargetModel
from txkin.machine import cores
from txkin.observations import arguments
from txkin.progress import Announce, silent

#: A model, the numbers that name its stream of random numbers, and its number of live points.
Task = tuple[TargetModel, Sequence[int], int]
# The first round has only four long runs, so more threads would mostly wait.
_MAX_THREADS = 4


class Effort(NamedTuple):
    """How the sampling is to be done. See `txkin.hidden_tf`."""

    seed: int = 0
    live_points: int = LIVE_POINTS
    jobs: int | None = None
    announce: Announce = silent

    def checked(self) -> "Effort":
        """Returns the same, if each value is one that can be used."""
        return Effort(
            arguments.whole(self.seed, "The seed", 0),
            arguments.whole(self.live_points, "The number of live points", *LIVE_RANGE),
            None if self.jobs is None else arguments.whole(self.jobs, "The number of jobs", 1),
            self.announce,
        )


def run_all(tasks: Sequence[Task], effort: Effort, title: str) -> list[Run]:
    """Returns a `Run` for each task. Each has its own stream, so the threads change nothing."""
    stop = threading.Event()
    # A run takes longer with more variables.
    shares, weights = np.zeros(len(tasks)), [model.ndim for model, _, _ in tasks]

    def run(i: int, model: TargetModel, stream: Sequence[int], live: int) -> Run | None:
        # SFC64 is the quickest of NumPy's generators.
        rng = np.random.Generator(np.random.SFC64([effort.seed, *stream]))
        sampler = Sampler(model, rng, live)
        for share in sampler.explore():
            if stop.is_set():
                return None
            shares[i] = max(share, shares[i])
            effort.announce(f"{title}: {shares @ weights / sum(weights):.0%}")
        return sampler.result()

    with ThreadPoolExecutor(effort.jobs or min(cores(), _MAX_THREADS)) as threads:
        try:
            futures = [threads.submit(run, i, *task) for i, task in enumerate(tasks)]
            for done in as_completed(futures):
                done.result()
        finally:
            stop.set()  # So that Ctrl-C need not wait for the runs.
    return [found for future in futures if (found := future.result())]
