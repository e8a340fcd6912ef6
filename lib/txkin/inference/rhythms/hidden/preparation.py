"""From a regulator's and a target's time courses to the models that are compared."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from txkin.errors import InputError
from txkin.inference.rhythms.hidden.smoothing import smooth
from txkin.inference.rhythms.hidden.target_model import TargetModel
from txkin.inference.rhythms.hidden.unknowns import (
    BINDING_B,
    DECAY,
    DIRECTION,
    HILL,
    MAX_DELAY,
    MAX_HILL,
    PRIORS,
    RIVAL,
    SIGNS,
    STATES,
)
from txkin.inference.rhythms.series import supported_periods
from txkin.models.rhythms.child import refine
from txkin.models.rhythms.fourier import PERIODS, basis
from txkin.observations import arguments
from txkin.observations.series import Series

#: Limits on the work of one likelihood and of smoothing, which is cubic in the grid.
MAX_TIMES, MAX_STEPS, MAX_PERIODS = 300, 1500, 6
#: Straight lines between this many points follow a cosine to within 1% of its amplitude.
STEPS_PER_PERIOD = 24
#: Standard deviation of the logarithm of a decay rate that the user gives: about 30%.
KNOWN_DECAY_SD = 0.3
#: Log-normal priors for a protein that is derived from its mRNA. The decay is that of LHY.
PROTEIN_DECAY, PROTEIN_START = (0.34, 0.5), (1.0, 1.5)
#: Prior standard deviation of B's states: for the period nearest to a day, and for the others.
MAIN_STATE_SD, OTHER_STATE_SD = 1.0, 0.4
#: The most that a user may allow the rival. Beyond a day a rhythm repeats, and an exponent of 20
#: is already a switch.
_DELAY_LIMIT, _HILL_LIMIT = 24, 20


class Setup(NamedTuple):
    """What a search for a hidden factor starts from.

    Attributes:
        regulator: The regulator's series, divided by its mean.
        target: The target's, likewise.
        regulator_is: ``"mrna"`` or ``"protein"``.
        decay_known: Whether the target's decay rate was given.
        periods: Those that were kept, longest first.
        notes: A sentence on each thing that was dropped.
        models: A `TargetModel` under each of the five names.
        regulator_sign: ``"activator"`` or ``"repressor"`` if that was given, or None.
    """

    regulator: Series
    target: Series
    regulator_is: str
    decay_known: bool
    periods: tuple[float, ...]
    notes: list[str]
    models: dict[str, TargetModel]
    regulator_sign: str | None = None


def set_up(
    regulator: Series,
    target: Series,
    *,
    regulator_is: str = "mrna",
    decay: float | None = None,
    protein_decay: float | None = None,
    periods: Sequence[float] = PERIODS,
    molecules: float | None = None,
    max_delay: float = MAX_DELAY,
    max_hill: float = MAX_HILL,
    regulator_sign: str | None = None,
) -> Setup:
    """Check the inputs, smooth the regulator and state the priors. See `txkin.hidden_tf`.

    Returns:
        A `Setup`, with the five models ready to be sampled.
    """
    decay, protein_decay, molecules = (
        None if value is None else arguments.real(value, name)
        for name, value in (
            ("decay", decay),
            ("protein_decay", protein_decay),
            ("molecules", molecules),
        )
    )
    _check_options(regulator_is, decay, protein_decay, molecules)
    max_delay = arguments.real(max_delay, "The longest delay")
    max_hill = arguments.real(max_hill, "The largest Hill exponent")
    _check_regulation(max_delay, max_hill, regulator_sign)
    _check_input(regulator, target, "The regulator")
    _refuse_flat(target)
    kept, notes = supported_periods(target, periods)
    regulator, target = (_without_copies(s.relative(), notes) for s in (regulator, target))
    if len(kept) > MAX_PERIODS:
        raise InputError(f"There are {len(kept)} periods, and the limit is {MAX_PERIODS}.")
    step = min(kept[-1], kept[0] / 2) / STEPS_PER_PERIOD
    if (span := np.ptp(target.time)) > MAX_STEPS * step:
        raise InputError(
            f"The samples span {span:g} h, and with these periods the limit is "
            f"{MAX_STEPS * step:g} h. Are the times in hours?"
        )
    grid, at = refine(target.time, step)
    is_main = np.arange(len(kept)) == np.argmin(np.abs(np.log(np.array(kept) / 24)))
    state_sd = np.repeat(np.where(is_main, MAIN_STATE_SD, OTHER_STATE_SD), 2)
    priors = PRIORS | ({"decay": (decay, KNOWN_DECAY_SD)} if decay else {})
    protein = [(protein_decay, KNOWN_DECAY_SD) if protein_decay else PROTEIN_DECAY, PROTEIN_START]
    curve = smooth(regulator, grid)
    full = TargetModel(
        own=STATES + 2 * len(kept),
        sign=1.0,
        prior=_log_rows(list(priors.values())),
        log_noise=target.noise == "log",
        per_molecule=1 / molecules if molecules else 0.0,
        mean=target.mean,
        n=target.n,
        scatter=target.scatter,
        grid=grid,
        at=at,
        waves=np.ascontiguousarray((basis(grid, kept) * state_sd).T),
        state_sd=state_sd,
        curve=curve.mean,
        modes=curve.modes,
        protein=_log_rows(protein if regulator_is == "mrna" else []),
        history=grid,
        regulator_sign=DIRECTION[regulator_sign] if regulator_sign else 0.0,
        delayed=False,
        max_delay=max_delay,
        max_hill=max_hill,
        candidate_curve=np.empty(0),
        candidate_modes=np.empty((0, 0)),
        candidate_protein=_log_rows([]),
    )
    alone = full._replace(own=BINDING_B, sign=0.0)
    models = {
        "constant": alone._replace(
            own=DECAY, curve=np.empty(0), modes=np.empty((0, 0)), protein=_log_rows([])
        ),
        "regulator_only": alone,
        RIVAL: _rival(alone, regulator, step, kept[int(np.argmax(is_main))]),
        **{name: full._replace(sign=DIRECTION[name]) for name in SIGNS},
    }
    known = decay is not None
    return Setup(regulator, target, regulator_is, known, kept, notes, models, regulator_sign)


def candidate_models(setup: Setup, gene: Series) -> dict[str, TargetModel]:
    """Put a measured gene in B's place. It is taken to be measured as the regulator was.

    Returns:
        A `TargetModel` under each sign.
    """
    _check_input(gene, setup.target, "A candidate")
    _refuse_flat(gene)
    full = setup.models[SIGNS[0]]
    curve = smooth(_without_copies(gene.relative(), []), full.grid)
    protein = [PROTEIN_DECAY, PROTEIN_START] if setup.regulator_is == "mrna" else []
    measured = full._replace(
        own=STATES,
        candidate_curve=curve.mean,
        candidate_modes=curve.modes,
        candidate_protein=_log_rows(protein),
    )
    return {name: measured._replace(sign=DIRECTION[name]) for name in SIGNS}


def _rival(alone: TargetModel, regulator: Series, step: float, period: float) -> TargetModel:
    """The regulator with a delay and cooperative binding, or `alone` if both are ruled out."""
    if alone.max_delay == 0 and alone.max_hill == 1:
        return alone
    # The first samples answer to the regulator as it was before them, which is unknown too.
    history = refine([alone.grid[0] - alone.max_delay, alone.grid[-1]], step)[0]
    if len(history) > 2 * MAX_STEPS:
        raise InputError(
            f"A delay of {alone.max_delay:g} h is too long for periods this short. Lower "
            "--max-delay, or give longer --periods."
        )
    # B's harmonics repeat at no cost. Unless the regulator's curve may too, a long record of an
    # exact rhythm favours B a little more with every cycle.
    curve = smooth(regulator, history, period)
    return alone._replace(
        own=HILL + 1, delayed=True, history=history, curve=curve.mean, modes=curve.modes
    )


def _without_copies(series: Series, notes: list[str]) -> Series:
    """Replicates that never differ are one sample pasted twice, not proof that noise is absent."""
    if not series.pooled_sd < 1e-9:
        return series
    notes.append(
        f"The replicates of {series.gene} are identical, so they were treated as one sample at "
        "each time."
    )
    return replace(series, n=np.ones_like(series.n), scatter=np.zeros_like(series.n))


def _log_rows(priors: Sequence[tuple[float, float]]) -> np.ndarray:
    return np.array([(np.log(median), sd) for median, sd in priors]).reshape(-1, 2)


def _check_options(
    regulator_is: str, decay: float | None, protein_decay: float | None, molecules: float | None
) -> None:
    if not isinstance(regulator_is, str) or regulator_is not in ("mrna", "protein"):
        raise InputError(f"The regulator is 'mrna' or 'protein', not {regulator_is!r}.")
    for name, rate in (("decay", decay), ("protein decay", protein_decay)):
        if rate is not None and not 1e-3 <= rate <= 1e3:
            raise InputError(f"The {name} rate must be from 0.001 to 1000 per hour, not {rate:g}.")
    if protein_decay is not None and regulator_is == "protein":
        raise InputError(
            "A protein decay rate has no use when the protein itself was measured. Leave out "
            "--protein-decay."
        )
    if molecules is not None and not 1 <= molecules < np.inf:
        raise InputError(f"The mean number of molecules must be 1 or more, not {molecules:g}.")


def _check_regulation(max_delay: float, max_hill: float, sign: str | None) -> None:
    if not 0 <= max_delay <= _DELAY_LIMIT:
        raise InputError(
            f"The longest delay must be from 0 to {_DELAY_LIMIT} hours, not {max_delay:g}."
        )
    if not 1 <= max_hill <= _HILL_LIMIT:
        raise InputError(
            f"The largest Hill exponent must be from 1 to {_HILL_LIMIT}, not {max_hill:g}."
        )
    if sign is not None and (not isinstance(sign, str) or sign not in SIGNS):
        raise InputError(f"The regulator's sign is 'activator' or 'repressor', not {sign!r}.")


def _check_input(gene: Series, target: Series, role: str) -> None:
    """Refuse a gene that cannot drive the target. ``role`` begins the message."""
    if gene.noise != target.noise:
        raise InputError(f"{role} and the target must have the same kind of noise.")
    for series in (gene, target):
        if len(series.time) > MAX_TIMES:
            raise InputError(
                f"Gene {series.gene!r} has {len(series.time):,} distinct times, and the limit is "
                f"{MAX_TIMES}. Keep fewer time points, or analyse a part of the series."
            )
    first, last = max(gene.time[0], target.time[0]), min(gene.time[-1], target.time[-1])
    if last - first < 0.5 * np.ptp(target.time):
        spans = [f"{s.gene!r} from {s.time[0]:g} to {s.time[-1]:g} h" for s in (gene, target)]
        raise InputError(
            f"{role} must be measured over at least half of the target's span, but the "
            f"data hold {spans[0]} and {spans[1]}."
        )


def _refuse_flat(series: Series) -> None:
    if series.flat:
        raise InputError(f"Gene {series.gene!r} has the same value in every sample.")
