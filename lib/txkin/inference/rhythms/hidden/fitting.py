"""`txkin.hidden_tf`: from a table of time courses to a verdict on a hidden factor."""

import sys
from collections.abc import Iterable, Sequence

import pandas as pd

from txkin.errors import InputError
from txkin.inference.rhythms.hidden.candidates import prepare, rank
from txkin.inference.rhythms.hidden.evidence import evidences
from txkin.inference.rhythms.hidden.nested import LIVE_POINTS
from txkin.inference.rhythms.hidden.preparation import set_up
from txkin.inference.rhythms.hidden.runs import Effort
from txkin.inference.rhythms.hidden.unknowns import MAX_DELAY, MAX_HILL
from txkin.inference.rhythms.result import HiddenTF
from txkin.locations import StrPath
from txkin.models.rhythms.fourier import PERIODS
from txkin.observations.series import check_noise
from txkin.progress import stages
from txkin.reading.time_course import read_time_course


def hidden_tf(
    data: StrPath | pd.DataFrame,
    regulator: str,
    target: str,
    *,
    regulator_is: str = "mrna",
    decay: float | None = None,
    protein_decay: float | None = None,
    noise: str = "log",
    periods: Sequence[float] = PERIODS,
    molecules: float | None = None,
    max_delay: float = MAX_DELAY,
    max_hill: float = MAX_HILL,
    regulator_sign: str | None = None,
    candidates: bool | str | Iterable[str] | None = None,
    values: str = "amount",
    sheet: str | None = None,
    seed: int = 0,
    live_points: int = LIVE_POINTS,
    jobs: int | None = None,
    progress: bool = False,
) -> HiddenTF:
    """Ask whether a target gene needs a second, unobserved factor besides its known regulator.

    Args:
        data: A file or a DataFrame of time courses: tidy, wide or summarised. Times are hours.
        regulator: The gene whose protein is known to bind the target's promoter.
        target: The gene to be explained.
        regulator_is: What was measured of the regulator, ``"mrna"`` or ``"protein"``.
        decay: The target mRNA's decay rate per hour, if it is known to within about 30%.
        protein_decay: The same for the regulator's protein, when that is derived from its
            mRNA. Without it, the half-life is taken to lie between about 45 min and 5 h.
        noise: ``"log"`` if errors grow in proportion to the level, or ``"linear"``.
        periods: The hidden factor's periods in hours. Those that the times cannot support
            are dropped.
        molecules: The target's mean number of molecules per sample, to add intrinsic noise.
        max_delay: The longest delay, in hours, with which the regulator alone may act.
        max_hill: The largest Hill exponent with which it may bind.
        regulator_sign: ``"activator"`` or ``"repressor"``, if the regulator is known to be one.
        candidates: Measured genes to try in the hidden factor's place. ``True`` tries all the
            table's other genes, and so does an empty list, like the bare ``--candidates``.
        values: What the table holds: ``"amount"``, ``"log2"``, ``"ln"``, or ``"ct"`` for the
            cycles of qPCR.
        sheet: The sheet of a workbook that holds several tables.
        seed: The same seed gives the same result, whatever ``jobs`` is.
        live_points: Four times as many halve the errors, and take four times as long.
        jobs: The number of threads. The default is one per core, up to four.
        progress: Whether to show notes and the progress on standard error.

    Returns:
        A `HiddenTF`: the five models' evidences and posteriors, the verdict, and the candidates.
    """
    check_noise(noise)
    effort = Effort(seed, live_points, jobs).checked()
    course = read_time_course(data, sheet=sheet, values=values)
    known, child = course.series(regulator, noise), course.series(target, noise)
    if known.gene == child.gene:
        raise InputError(
            f"The regulator and the target are both {child.gene!r}. Name two different genes."
        )
    setup = set_up(
        known,
        child,
        regulator_is=regulator_is,
        decay=decay,
        protein_decay=protein_decay,
        periods=periods,
        molecules=molecules,
        max_delay=max_delay,
        max_hill=max_hill,
        regulator_sign=regulator_sign,
    )
    others, passed_over = prepare(course, setup, candidates)
    setup.notes.extend([*course.notes, *passed_over])
    account = course.input
    if progress:
        print(account, *setup.notes, sep="\n", file=sys.stderr)
    with stages(progress) as announce:
        effort = effort._replace(announce=announce)
        return HiddenTF(setup, evidences(setup.models, effort), account, rank(others, effort))
