"""What holds whichever of several promoter models is the true one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from txkin.inference.bursts.analysis.solution import (
    EngineSolution,
    Solution,
    affordable,
    anchor,
    climb_from,
    solve,
)
from txkin.inference.bursts.data.gene_data import GeneData
from txkin.inference.engine import profile
from txkin.inference.engine.maximum import Survey
from txkin.models.bursts.model import Model
from txkin.models.bursts.quantities import BURSTS
from txkin.progress import Announce
from txkin.rules import PROOF

#: The nanoseconds allowed for one evaluation. Each rival takes some 5,000, without being asked for.
BUDGET = 3e5
# The limits at which no promoter switches.
_WITHOUT_BURSTS = ("Poisson", "no bursts")
_ANY = np.tile([-np.inf, np.inf], (len(BURSTS), 1))


@dataclass(frozen=True)
class Rivals:
    """Several models, fitted to the same counts."""

    solutions: dict[str, EngineSolution]
    #: For each of `BURSTS`, on its scale: the value in the best model, and the ends of the range in
    #: which some model comes within 1.92 of the best log-likelihood of any.
    table: np.ndarray
    #: A model with no bursts at all that is not rejected, if any. "Poisson" is among them.
    without_bursts: str | None


def weigh(
    models: Mapping[str, Model],
    data: GeneData,
    two_state: Solution,
    announce: Announce,
) -> Rivals:
    """Returns each model's maximum, and one profile over all of them for each of `BURSTS`."""
    # Log-likelihoods can be compared only on the same counts, thinned alike.
    highest = affordable(list(models.values()), data, two_state.nodes, BUDGET)
    solutions = {}
    for name, model in models.items():
        announce(f"Fitting the {name} model")
        solutions[name] = solve(model, [data], [two_state.nodes], [highest])[0]
        climb_from([solutions[name]], [two_state])

    def best() -> Survey:
        return max((one.survey for one in solutions.values()), key=lambda survey: survey.best.ll)

    top = -np.inf
    # A walk along one model's profile can find a higher maximum, which moves the cut for all.
    while best().best.ll > top + 0.01:
        top = best().best.ll
        steady = _without_bursts(solutions, top)
        ends = []
        for name, one in solutions.items():
            if one.model.derived and not steady:
                announce(f"Profiling the {name} model")
                ends += [profile.intervals(one.likelihood, [one.survey], _places(one), [top])[0]]
    leader = next(one for one in solutions.values() if one.survey is best())
    centre = leader.survey.best.quantities[_places(leader)] if leader.model.derived else np.nan
    # With no bursts needed, as in a scheme that has no off state, any value would do.
    known = np.array([one for one in ends if not np.isnan(one).any()] or [_ANY])
    table = np.empty((len(BURSTS), 3))
    table[:, 0] = np.where(np.abs(centre) < profile.FAR, centre, np.nan)
    table[:, 1], table[:, 2] = known[..., 0].min(axis=0), known[..., 1].max(axis=0)
    for one in solutions.values():
        anchor(one, data, two_state)
    return Rivals(solutions, table, steady)


def _places(solution: EngineSolution) -> list[int]:
    return [list(solution.model.quantities).index(quantity.name) for quantity in BURSTS]


def _without_bursts(solutions: Mapping[str, EngineSolution], top: float) -> str | None:
    for limit in _WITHOUT_BURSTS:
        heights = {
            name: one.survey.limits[limit].ll
            for name, one in solutions.items()
            if limit in one.survey.limits
        }
        name = max(heights, key=heights.__getitem__, default=None)
        if name and heights[name] >= top - PROOF:
            return "Poisson" if limit == "Poisson" else name
    return None
