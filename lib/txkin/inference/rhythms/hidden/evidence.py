"""The evidence for each model, from as many independent runs as its error needs."""

import math
from collections.abc import Mapping

import numpy as np

from txkin.inference.rhythms.hidden.nested import Run
from txkin.inference.rhythms.hidden.runs import Effort, run_all
from txkin.inference.rhythms.hidden.target_model import TargetModel
from txkin.inference.rhythms.hidden.unknowns import MODELS, RIVAL
from txkin.inference.rhythms.hidden.verdict import Evidence, leads

#: With errors below this, two seeds differ by less than 1 at two standard errors.
MAX_ERROR = 0.35
#: A verdict can sit on its threshold for ever, so it earns fewer rounds than a large error does.
_RUNS_PER_ROUND, _ROUNDS, _ROUNDS_IF_CLOSE = 2, 8, 3


def pool(runs: list[Run]) -> Evidence:
    """Combine runs. The error is the larger of what they claim and what their scatter shows.

    Returns:
        Their mean log evidence, with all their points.
    """
    values = np.array([run.log_evidence for run in runs])
    claimed = np.mean([run.error**2 for run in runs])
    error = math.sqrt(max(claimed, values.var(ddof=1) if runs[1:] else 0) / len(runs))
    converged = error <= MAX_ERROR and all(run.finished for run in runs)
    points = np.concatenate([run.points for run in runs])
    return Evidence(float(values.mean()), error, points, len(runs), converged)


def evidences(models: Mapping[str, TargetModel], effort: Effort) -> dict[str, Evidence]:
    """Run each model twice, and again while its error is large or a verdict hangs on it.

    Returns:
        Each model's `Evidence`, under its name.
    """
    # A rival with no delay and no cooperativity is the plain regulator, and shares its runs.
    same = {name: name for name in MODELS}
    if not models[RIVAL].delayed:
        same[RIVAL] = "regulator_only"
    runs: dict[str, list[Run]] = {name: [] for name in same.values()}
    wanted = set(runs)
    for turn in range(_ROUNDS):
        # The largest models go first, so that the threads finish together.
        order = [(n, k) for n in reversed(MODELS) if n in wanted for k in range(_RUNS_PER_ROUND)]
        tasks = [(models[n], (MODELS.index(n), turn, k), effort.live_points) for n, k in order]
        title = "Narrowing the errors" if turn else "Weighing the models"
        for (name, _), run in zip(order, run_all(tasks, effort, title), strict=True):
            runs[name].append(run)
        evidence = {name: pool(runs[same[name]]) for name in MODELS}
        wanted = {name for name in runs if evidence[name].error > MAX_ERROR}
        if turn + 1 < _ROUNDS_IF_CLOSE:
            close = leads(evidence).close_calls()
            wanted |= {same[name] for lead in close for name in (lead.model, lead.rival)}
        if not wanted:
            break
    return evidence
