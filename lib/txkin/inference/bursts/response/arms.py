"""How the conditions of one experiment differ. All of them share the rates at rest.

An *arm* is one condition or one dose. Its own coordinates are those of a `Stimulus` with a single
arm, and a design gives them as a function of the coordinates of the whole.
"""

import math
from collections.abc import Sequence

import numpy as np

from txkin.models.bursts import dose
from txkin.models.bursts.quantities import Quantity

# The Hill slope is sought between the inverse of this and this. A steeper one is a switch.
_STEEPEST = 8.0


class Arms:
    """Arms that all respond alike. The coordinates are one arm's.

    Args:
        lead: The arm whose changes are reported under their plain names.
    """

    #: What the design adds to one arm's quantities.
    quantities: Sequence[Quantity] = ()

    def __init__(self, count: int = 1, lead: int = 0) -> None:
        self.count, self.lead = count, lead

    @property
    def others(self) -> list[int]:
        """The arms besides the lead that have changes of their own."""
        return []

    def added(self, each: int) -> int:
        """Returns the coordinates that are added, if one arm's changes take so many."""
        return each * len(self.others) + len(self.quantities)

    def own(self, x: np.ndarray, changes: slice, folds: slice) -> list[np.ndarray]:
        """Returns each arm's rows, given where they hold the changes and the folds among those."""
        return [x] * self.count

    def scaled(self, x: np.ndarray) -> list[np.ndarray]:
        """Returns each of `quantities` on its scale."""
        return []


class Conditions(Arms):
    """Each arm has its own times and folds, which follow those of the lead."""

    @property
    def others(self) -> list[int]:
        return [arm for arm in range(self.count) if arm != self.lead]

    def own(self, x: np.ndarray, changes: slice, folds: slice) -> list[np.ndarray]:
        blocks = np.split(x[:, changes.start :], self.count, axis=1)
        order = np.argsort([self.lead, *self.others])
        return [np.hstack([x[:, : changes.start], blocks[place]]) for place in order]


class Doses(Arms):
    """The arms share their times, and each rate's change follows one Hill curve.

    The folds are those of the highest dose, which the data fix even where there is no plateau. If a
    rate moves against the mean, as k_off and the decay do, its inverse follows the curve. The EC50
    is then about that of the mean, whichever rate changes.
    """

    quantities = (dose.EC50, dose.HILL)

    def __init__(self, doses: np.ndarray, lead: int, rising: bool) -> None:
        super().__init__(len(doses), lead)
        #: The EC50 is sought as a multiple of this dose, so that the doses' unit does not matter.
        self.middle = float(np.exp(np.log(doses[doses > 0]).mean()))
        self.doses, self._way = doses / self.middle, 1 if rising else -1

    def own(self, x: np.ndarray, changes: slice, folds: slice) -> list[np.ndarray]:
        ec50, hill = np.exp(self.scaled(x))
        effect = dose.saturation(self.doses[:, None], ec50, hill)
        way = np.where(x[:, folds] < 0, -self._way, self._way)
        rows = [x[:, : changes.stop].copy() for _ in self.doses]
        for own, share in zip(rows, effect / np.maximum(effect[-1], 1e-300), strict=True):
            own[:, folds] = way * np.log1p(np.expm1(way * x[:, folds]) * share[:, None])
        return rows

    def scaled(self, x: np.ndarray) -> list[np.ndarray]:
        return [x[:, -2], math.log(_STEEPEST) * np.tanh(x[:, -1] / 2)]
