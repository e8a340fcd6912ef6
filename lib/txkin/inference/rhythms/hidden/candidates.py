"""Measured genes in B's place, ranked by their evidence."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from txkin.errors import InputError
from txkin.inference.rhythms.hidden.evidence import pool
from txkin.inference.rhythms.hidden.nested import LIVE_RANGE
from txkin.inference.rhythms.hidden.preparation import Setup, candidate_models
from txkin.inference.rhythms.hidden.runs import Effort, run_all
from txkin.inference.rhythms.hidden.target_model import TargetModel
from txkin.inference.rhythms.hidden.unknowns import MODELS
from txkin.inference.rhythms.hidden.verdict import CLAIM, Evidence
from txkin.reading.time_course import TimeCourse

#: A gene and its sign.
Entry = tuple[str, str]
#: Each costs about a tenth of an analysis. And among more than this, some will fit by chance.
MAX_CANDIDATES = 500
#: A round shares out the live points of two full runs, but gives each model at least a tenth of
#: one. At most a third of the models go on to the next.
_RUNS_PER_ROUND, _LEAST_SHARE, _KEPT = 2, 0.1, 1 / 3
#: Standard errors of doubt that a model is given before it is dropped.
_BENEFIT = 3


class Candidate(NamedTuple):
    """One gene under one sign, with its model and its evidence."""

    gene: str
    sign: str
    model: TargetModel
    evidence: Evidence


def prepare(
    course: TimeCourse, setup: Setup, wanted: bool | str | Iterable[str] | None
) -> tuple[dict[Entry, TargetModel], list[str]]:
    """Read the candidates, and put each in B's place. See `txkin.hidden_tf`.

    Returns:
        A model for each gene and sign, and a note on each gene that was passed over.
    """
    if wanted is None or wanted is False:
        return {}, []
    named = _names(wanted)
    taken = {setup.regulator.gene: "regulator", setup.target.gene: "target"}
    genes = named or [gene for gene in course.genes if gene not in taken]
    if len(genes) > MAX_CANDIDATES:
        raise InputError(
            f"There are {len(genes):,} candidates, and the limit is {MAX_CANDIDATES}. Name those "
            "that could bind the target's promoter."
        )
    models, notes = {}, []
    for gene in genes:
        try:
            series = course.series(gene, setup.target.noise)
            if series.gene in taken:
                raise InputError(
                    f"{gene!r} is the {taken[series.gene]}, so it cannot also be a candidate."
                )
            for sign, model in candidate_models(setup, series).items():
                models[series.gene, sign] = model
        except InputError as error:
            if named:
                raise
            notes.append(f"Skipped the candidate {gene}. {error}")
    if not models:
        raise InputError(" ".join(["The table has no other gene to try as a candidate.", *notes]))
    return models, notes


def _names(wanted: bool | str | Iterable[str]) -> list[str]:
    """The genes that were named, or none if all are meant."""
    if isinstance(wanted, bool | str):
        return [wanted] if isinstance(wanted, str) else []
    try:
        return list(wanted)
    except TypeError:
        raise InputError(
            f"The candidates are a list of genes, or True for all, not {wanted!r}."
        ) from None


def rank(models: Mapping[Entry, TargetModel], effort: Effort) -> list[Candidate]:
    """Weigh every model roughly, and the leaders ever more exactly.

    This is successive halving. A model keeps only its last run, since the earlier ones chose it
    and so would flatter it.

    Returns:
        Each `Candidate`, best first.
    """
    evidence: dict[Entry, Evidence] = {}
    # A gene's stream of random numbers comes from its name, not from its place in the table.
    streams = {(g, sign): (MODELS.index(sign), *g.encode(errors="replace")) for g, sign in models}
    field, full = list(models), effort.live_points
    while field:
        share = min(max(_RUNS_PER_ROUND / len(field), _LEAST_SHARE), 1)
        live = max(round(share * full), LIVE_RANGE[0])
        tasks = [(models[entry], (len(field), *streams[entry]), live) for entry in field]
        runs = run_all(tasks, effort, f"Comparing candidate genes ({len(field)} left)")
        evidence |= {entry: pool([run]) for entry, run in zip(field, runs, strict=True)}
        field = [] if live == full else _contenders(evidence, int(_KEPT * len(field)))
    order = sorted(evidence, key=lambda entry: -evidence[entry].value)
    return [Candidate(*entry, models[entry], evidence[entry]) for entry in order]


def _contenders(evidence: Mapping[Entry, Evidence], most: int) -> list[Entry]:
    """The leaders that could yet prove as good as the best."""
    order = sorted(evidence, key=lambda entry: -evidence[entry].value)
    leaders = order[: max(most, _RUNS_PER_ROUND)]
    return [entry for entry in leaders if _level(evidence[order[0]], evidence[entry], _BENEFIT)]


def tied(ranking: list[Candidate]) -> list[Candidate]:
    """Returns the best candidate, and those that the evidence cannot tell from it."""
    return [one for one in ranking if _level(ranking[0].evidence, one.evidence, 1)]


def _level(best: Evidence, other: Evidence, errors: float) -> bool:
    """Whether a lead, less so many standard errors, is too small for a claim."""
    return best.value - other.value - errors * math.hypot(best.error, other.error) <= CLAIM
