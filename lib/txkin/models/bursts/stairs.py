"""Rates that change smoothly, as the few constant phases that give nearly the same counts.

An mRNA made at the time t is still there at T with the chance u = exp(-γ(T - t)). The mean count
weighs the past rates by u, and the variance by u². So each stretch becomes two phases, whose rates
keep both of those sums. With no decay this is the commutator-free Magnus method of order four
(Blanes and Moan 2006).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

_NODES, _WEIGHTS = special.roots_legendre(6)
# A promoter may remember its past for longer than the mRNA does. So however fast the decay, a
# stretch is weighed as if it lasted at most about so many lifetimes.
_MOST_LIFETIMES = 5.0


class Stairs(NamedTuple):
    """Two phases for each of some stretches of time. The last axis is the sets of values."""

    #: By phase.
    begins: np.ndarray
    #: By stretch and node: the times at which a rate must be known.
    nodes: np.ndarray

    def levels(self, at_nodes: np.ndarray) -> np.ndarray:
        """Returns a rate in each phase, given its values at the nodes."""
        mean, slope = _WEIGHTS / 2 @ at_nodes, _WEIGHTS * _NODES @ at_nodes
        # Neither phase leaves the rate's own range, so a positive rate stays positive.
        room = np.minimum(at_nodes.max(axis=1) - mean, mean - at_nodes.min(axis=1))
        slope = slope.clip(-room, room)
        return np.stack([mean - slope, mean + slope], axis=1).reshape(self.begins.shape)


def stairs(edges: np.ndarray, decay: np.ndarray) -> Stairs:
    """Returns the phases between some rising `edges`, which are by edge and set of values."""
    lengths = np.diff(edges, axis=0)
    used = (lengths > 0).any(axis=1)
    length, end = lengths[used], edges[1:][used]
    z = np.maximum(decay * length, 1e-9)
    z = (z / (1 + (z / _MOST_LIFETIMES) ** 4) ** 0.25)[:, None]
    # The places at which u has run these shares of its range: the nodes, and then the middle.
    before = (1 - np.append(_NODES, 0))[:, None] / 2
    times = end[:, None] + length[:, None] * np.log1p(before * np.expm1(-z)) / z
    begins = np.stack([end - length, times[:, -1]], axis=1).reshape(-1, edges.shape[1])
    return Stairs(begins, times[:, :-1])
