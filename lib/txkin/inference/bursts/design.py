"""An experiment on one gene: its cells, and the choices that decide how they are fitted."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from txkin.errors import InputError
from txkin.inference.bursts import levels
from txkin.inference.bursts.gene_data import GeneData, Replicate, gene_data
from txkin.inference.bursts.population import MAX_SIZE_RATIO
from txkin.models.bursts import conditions
from txkin.models.bursts.copies import is_synchronised
from txkin.models.bursts.model import Model
from txkin.observations.cells import Cells, aligned, checked_cells, checked_replicates

#: Each replicate adds its own share of the work, and more than this are seldom true replicates.
MAX_REPLICATES = 100
# Sizes that vary by less than this share say nothing about their exponent.
_LEAST_SPREAD = 0.01
_RATE_PER_COPY = ("auto", "fit", "same")


@dataclass(frozen=True)
class Design:
    """Checked rows, with sizes relative to `reference_size` and raised to any fixed power."""

    cells: Cells
    #: Each row's replicate, if they are labelled.
    replicate: pd.Categorical | None
    copy_model: str
    #: The exponent of size: a number, "fit", or None if there are no sizes.
    size_power: float | str | None
    reference_size: float | None
    rate_per_copy: str
    copies_given: bool

    def rows(self, chosen: np.ndarray) -> "Design":
        """Returns the same design for some of the rows."""
        labels = None if self.replicate is None else self.replicate[chosen]
        return replace(self, cells=self.cells.rows(chosen), replicate=labels)


def design(
    counts: Any,
    frequency: Any = None,
    copies: Any = None,
    size: Any = None,
    replicate: Any = None,
    *,
    copy_model: str = "independent",
    relative_size: bool = False,
    reference_size: float | None = None,
    size_power: float | str | None = None,
    rate_per_copy: str = "auto",
) -> Design:
    """Returns a user's arguments, checked. They mean what they do in `txkin.fit`."""
    counts, frequency, copies, size, replicate = aligned(
        counts=counts, frequency=frequency, copies=copies, size=size, replicate=replicate
    )
    is_synchronised(copy_model)
    if not (isinstance(rate_per_copy, str) and rate_per_copy in _RATE_PER_COPY):
        raise InputError(f"rate_per_copy is {', '.join(_RATE_PER_COPY)}; not {rate_per_copy!r}.")
    if size is None and not (reference_size is None and size_power in (None, "fit", 1)):
        raise InputError("A reference size or an exponent of size needs the cells' sizes.")
    if relative_size and reference_size is not None:
        raise InputError("Relative sizes already have a reference, which is 1.")
    cells, reference = checked_cells(
        counts, frequency, copies, size, 1.0 if relative_size else reference_size
    )
    power = None if size is None else _power(size_power, relative_size)
    if isinstance(power, float):
        cells = cells._replace(size=np.where(np.isnan(cells.size), np.nan, cells.size**power))
    labels = None if replicate is None else checked_replicates(replicate, cells)
    return Design(cells, labels, copy_model, power, reference, rate_per_copy, copies is not None)


class Effects(NamedTuple):
    """Which effects on the mean are fitted. The fields that `Sample` has mean the same here."""

    fits_power: bool
    fixed_power: float | None
    replicated: int | None
    fits_rate_per_copy: bool
    #: A column for each one that is: ln(size), and then whether the gene is replicated.
    covariates: np.ndarray


def effects(given: Design, cells: Cells, codes: np.ndarray) -> Effects:
    """Returns the effects to fit among complete rows, within the slides that `codes` number."""
    log_size = np.log(cells.size)
    varies = len(codes) > 0 and _within(log_size, codes).std() > _LEAST_SPREAD
    fits_power = bool(given.size_power == "fit" and varies)
    fixed_power = given.size_power if isinstance(given.size_power, float) else None
    if given.size_power == "fit" and not varies:
        fixed_power = 1.0

    fewest = cells.copies.min(initial=np.inf)
    is_replicated = cells.copies >= 2 * fewest
    replicated = int(2 * fewest) if is_replicated.any() else None
    # One copy against two is the classic test of the copy models, which a free rate blunts.
    wanted = fewest > 1 if given.rate_per_copy == "auto" else given.rate_per_copy == "fit"
    fits_rate = bool(replicated and wanted)
    covariates = np.column_stack([log_size, is_replicated])[:, [fits_power, fits_rate]]
    return Effects(fits_power, fixed_power, replicated, fits_rate, covariates)


class Sample:
    """The cells of one group that can be used, arranged for fitting.

    Attributes:
        replicates: The replicates' names; empty if they are not labelled.
        fits_power, fits_rate_per_copy: Whether models gain those parameters.
        fixed_power: The exponent of size, if there are sizes and it is not fitted.
        replicated: Cells with this many copies have replicated the gene, if any cell has.
        levels: The sums that give each replicate's mean.
        data: The cells as models are fitted to them.
        adjusted: The same cells, with every fitted effect on the mean folded into their sizes.
    """

    def __init__(self, given: Design) -> None:
        self.design = given
        self.n_missing = int(given.cells.frequency[~given.cells.complete].sum())
        usable = given.rows(given.cells.complete & (given.cells.frequency > 0))
        cells, (self.replicates, codes) = usable.cells, numbered(usable)

        chosen = effects(given, cells, codes)
        self.fits_power, self.fixed_power = chosen.fits_power, chosen.fixed_power
        self.replicated, self.fits_rate_per_copy = chosen.replicated, chosen.fits_rate_per_copy
        covariates = chosen.covariates
        self.levels, slopes = levels.measure(cells, codes, covariates)
        factors = self.levels.factors
        power = 1 + float(slopes[0]) if self.fits_power else None

        def arranged(rows: Cells) -> GeneData:
            return gene_data(rows, given.copy_model)._replace(size_power=power)

        self.data = self.adjusted = arranged(cells)
        if len(slopes) or self.replicates:
            size = cells.size * np.exp(covariates @ slopes) * factors[codes]
            size = size.clip(min=size.max(initial=0) / (MAX_SIZE_RATIO - 1))
            self.adjusted = gene_data(cells._replace(size=size), given.copy_model)
        if self.replicates:
            parts = (arranged(cells.rows(codes == i)) for i in range(len(factors)))
            replicates = tuple(map(Replicate, parts, factors.tolist()))
            self.data = self.data._replace(replicates=replicates)

    def extended(self, model: Model) -> Model:
        """Returns a model with the parameters that these cells' sizes and copy numbers call for."""
        if taken := {"size_power", "rate_per_copy"} & set(model.quantities):
            raise InputError(f"The name {taken.pop()!r} is reserved. Give that parameter another.")
        if self.fits_rate_per_copy and self.replicated:
            model = conditions.RatePerCopy(model, self.replicated)
        power = self.data.size_power
        return model if power is None else conditions.SizePower(model, power)


def numbered(given: Design) -> tuple[list[str], np.ndarray]:
    """Returns the names of the replicates that have cells, and each row's place among them."""
    if given.replicate is None:
        return [], np.zeros(len(given.cells.counts), np.intp)
    labels = given.replicate.remove_unused_categories()
    if len(labels.categories) > MAX_REPLICATES:
        raise InputError(
            f"There are {len(labels.categories):,} replicates in one group; the limit is "
            f"{MAX_REPLICATES}. A replicate is a slide, a culture or a day, and not a cell."
        )
    return [str(name) for name in labels.categories], labels.codes.astype(np.intp)


def _within(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return values - (np.bincount(codes, values) / np.bincount(codes))[codes]


def _power(size_power: Any, relative_size: bool) -> float | str:
    if size_power is None:
        return 1.0 if relative_size else "fit"
    if isinstance(size_power, str) and size_power == "fit":
        return size_power
    # No gene's mRNA grows faster than the cube of any measure of size.
    if not (isinstance(size_power, Real) and abs(float(size_power)) <= 3):
        raise InputError(
            f"The exponent of size is fit, or a number from -3 to 3; not {size_power!r}."
        )
    return float(size_power)
