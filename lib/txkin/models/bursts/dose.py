"""How much of its greatest effect a dose has: the Hill curve."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from txkin.models.bursts.quantities import Quantity

#: It is in the unit of the doses, which no lifetime or capture converts.
EC50 = Quantity("ec50", "EC50", "dose of half the greatest effect", "factor")
HILL = Quantity("hill", "Hill slope", "Hill slope", "factor")
MAX_FOLD = Quantity("max_fold", "Greatest fold", "greatest fold change", "factor")


def saturation(dose: ArrayLike, ec50: ArrayLike, hill: ArrayLike) -> np.ndarray:
    """Returns dⁿ / (dⁿ + Kⁿ), for the dose d, the EC50 K and the slope n, which broadcast.

    No dose has no effect, whatever K and n are, and the dose K has half.
    """
    dose, ec50 = np.asarray(dose, float), np.asarray(ec50, float)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        odds = np.asarray(hill, float) * (np.log(dose) - np.log(ec50))
    return np.where(dose == 0, 0.0, np.where(dose == ec50, 0.5, special.expit(odds)))


def log_fold(log_dose: ArrayLike, log_max: ArrayLike, log_ec50: ArrayLike, hill: Any) -> np.ndarray:
    """Returns ln(1 + (F - 1)·saturation), from the logarithms of the dose, of F and of the EC50.

    It stays exact where F and the EC50 grow without end, as they do short of a plateau.
    """
    odds = hill * np.subtract(log_dose, log_ec50)
    return np.logaddexp(special.log_expit(-odds), np.add(log_max, special.log_expit(odds)))
