"""A stimulus joined to counts at several times: the likelihood that the engine is given."""

import copy
import math
from collections.abc import Iterator, Sequence

import numpy as np

from txkin.inference.bursts.response.course import Condition
from txkin.inference.engine.accuracy import Approximate
from txkin.inference.engine.likelihood import Slopes
from txkin.models.bursts.history import History
from txkin.models.bursts.model import Model
from txkin.models.bursts.stimulus import Hypothesis, Stimulus
from txkin.simd import WIDTH
from txkin.solvers.transient import FINEST, Wanted

#: How many times the solver's usual error is allowed, as a logarithm: for a maximum or an interval,
#: where a log-likelihood must be right to 1e-4, and for a first search or a posterior.
PRECISE, ROUGH = math.log(100), math.log(1e4)
# No cell costs more than this, so one that no rates can explain does not make the solver dig.
_DEEPEST = -60.0
# The step of the finite differences. Within one batch of lanes the solver's error is smooth.
_STEP = 1e-6
# Tables for more sets of values than this no longer fit in the processor's cache.
_MOST_SETS = 256


def log_course(
    model: Model,
    history: History,
    times: np.ndarray,
    condition: Condition,
    slack: float,
    deepest: float = _DEEPEST,
    fineness: int = 0,
) -> np.ndarray:
    """Returns ln P of a condition's counts for each set of values; NaN if it is out of reach."""
    level, copies, first, m, _ = condition
    if copies > 1:
        model.require("copies")
    # Bursts nearly as large as the highest count stay in reach, and no evaluation takes long.
    most = 10 * int(m.max()) + 500
    work = most * (800.0 + 30 * len(times))
    wanted = Wanted(times, first, m, int(copies), deepest, most, work, slack).finer(fineness)
    phases = [model.scaled(values, level, 1.0) for values in history.phases]
    return model.log_course(wanted, history._replace(phases=phases))


class ResponseLikelihood(Approximate):
    """The likelihood of some conditions' counts. The engine's data sets are hypotheses."""

    def __init__(
        self, stimulus: Stimulus, times: np.ndarray, conditions: Sequence[Condition], slack: float
    ) -> None:
        super().__init__()
        self.stimulus, self.times, self.conditions, self.slack = stimulus, times, conditions, slack
        #: The `Wanted.fineness`. A first search, of which nothing is reported, is not `checked`.
        self.fineness, self.checked = 0, True
        self.resolution = 0.0
        self.hypotheses: dict[Hypothesis, int] = {}
        self._changed = self._windows = np.empty(0)
        # Each batch of lanes has the point itself, and then its neighbours along some coordinates.
        batches = -(-stimulus.size // (WIDTH - 1))
        axes = np.eye(batches * (WIDTH - 1), stimulus.size).reshape(batches, WIDTH - 1, -1)
        self._steps = _STEP * np.pad(axes, [(0, 0), (1, 0), (0, 0)]).reshape(-1, stimulus.size)

    def index(self, hypothesis: Hypothesis) -> int:
        """Returns the number of a hypothesis, which is new if it has not been asked for before."""
        return self.hypotheses.setdefault(hypothesis, len(self.hypotheses))

    def history(self, x: np.ndarray, dataset: np.ndarray) -> tuple[History, np.ndarray]:
        """Returns the rates over time at each row, and its quantities."""
        if len(self._windows) < len(self.hypotheses):
            self._changed, self._windows = self.stimulus.arrays(list(self.hypotheses))
        own = self._changed[dataset], self._windows[dataset]
        with np.errstate(all="ignore"):
            history = self.stimulus.history(x, *own)
            return history, self.stimulus.scaled(x, *own, history)

    def __call__(self, x: np.ndarray, dataset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's log-likelihood, and its quantities on their scales without ends."""
        history, quantities = self.history(x, dataset)
        ll = np.zeros(len(x))
        for rows, condition, table in self._tables(history):
            ll[rows] += table @ condition.weight
        return np.where(ll < np.inf, ll, -np.inf), quantities

    def can_refine(self, dataset: np.ndarray) -> np.ndarray:
        """Returns whether the solver can take finer steps, for each of these hypotheses."""
        return np.full(len(dataset), self.checked and self.fineness < FINEST)

    def finer(self, x: np.ndarray, dataset: np.ndarray) -> np.ndarray:
        """Returns each row's log-likelihood with those steps."""
        finer = copy.copy(self)
        finer.refine([])
        return finer(x, dataset)[0]

    def refine(self, datasets: list[int]) -> None:
        """Take those steps from now on, under every hypothesis."""
        self.fineness += 1

    def neighbours(self, x: np.ndarray, dataset: np.ndarray) -> tuple[History, np.ndarray]:
        """Returns `history` at each row and its neighbours, as `differences` takes them."""
        points = (x[:, None] + self._steps).reshape(-1, x.shape[1])
        return self.history(points, dataset.repeat(len(self._steps)))

    def differences(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns a table's row at each point, and its slopes by point, axis and column."""
        batches = table.reshape(-1, len(self._steps) // WIDTH, WIDTH, table.shape[-1])
        rises = (batches[:, :, 1:] - batches[:, :, :1]).reshape(len(batches), -1, table.shape[-1])
        return batches[:, 0, 0], rises[:, : self.stimulus.size] / _STEP

    def slopes(self, x: np.ndarray, dataset: np.ndarray) -> Slopes:
        """Returns the slopes at each row. The information is the covariance of cells' scores."""
        history, quantities = self.neighbours(x, dataset)
        ll, gradient = np.zeros(len(x)), np.zeros(x.shape)
        information = np.zeros((*x.shape, x.shape[1]))
        for lanes, (_, _, first, _, weight), table in self._tables(history):
            rows = slice(lanes.start // len(self._steps), lanes.stop // len(self._steps))
            logs, scores = self.differences(table)
            weighted, starts = scores * weight, first[:-1][np.diff(first) > 0]
            by_time = np.add.reduceat(weighted, starts, axis=-1)
            ll[rows] += logs @ weight
            gradient[rows] += by_time.sum(axis=-1)
            information[rows] += weighted @ scores.mT
            information[rows] -= by_time / np.add.reduceat(weight, starts) @ by_time.mT
        # A forward difference gives the slope half a step ahead.
        gradient += _STEP / 2 * np.diagonal(information, axis1=1, axis2=2)
        quantities, along = self.differences(quantities)
        lost = ~np.isfinite(information.sum(axis=(1, 2)) + along.sum(axis=(1, 2)))
        ll[lost], gradient[lost], information[lost], along[lost] = -np.inf, 0, 0, 0
        return Slopes(ll, gradient, information, quantities, along)

    def _tables(self, history: History) -> Iterator[tuple[slice, Condition, np.ndarray]]:
        """Yields some of the sets of values, a condition, and their ln P of its counts."""
        each = _MOST_SETS - _MOST_SETS % len(self._steps)
        for first in range(0, history.begins.shape[1], each):
            rows = slice(first, first + each)
            phases = [{k: v[rows] for k, v in values.items()} for values in history.phases]
            # A solver must not be sent after rates that overflowed.
            sane = sum(sum(values.values()) for values in phases) < np.inf
            phases = [{k: np.where(sane, v, 0.5) for k, v in values.items()} for values in phases]
            own = History(phases, history.begins[:, rows].copy())
            for condition in self.conditions:
                table = log_course(
                    self.stimulus.model,
                    own,
                    self.times,
                    condition,
                    self.slack,
                    fineness=self.fineness,
                )
                table[~sane] = np.nan
                yield rows, condition, table
