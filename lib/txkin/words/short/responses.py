"""The short answer for the time courses of several genes."""

from typing import NamedTuple

import pandas as pd

from txkin.words import advice as advising
from txkin.words import response
from txkin.words.findings import Advice
from txkin.words.layout import Brief
from txkin.words.numbers import abridged, counted, listed
from txkin.words.short import response as short
from txkin.words.short.quoting import figure, in_brackets, quoted_fold


class Courses(NamedTuple):
    """The facts that the words are made from."""

    found: dict[str, response.Findings]
    failures: dict[str, str]


def brief(result: Courses, advice: Advice | None) -> Brief:
    """Returns the short answer."""
    found, first = result.found, next(iter(result.found.values()))
    unit = response.unit_of(first.quantities["half_life"], first.time_unit)
    responding = {gene: own for gene, own in found.items() if "none" not in own.plausible}
    is_block, rows = first.protocol == "block", {}
    for gene, own in sorted(found.items(), key=lambda item: item[0] not in responding):
        row, life = own.furthest, short.estimate(own, "half_life")
        rows[gene] = {
            "cells": f"{own.times['cells'].sum():,}",
            "mean, fold change": in_brackets(*quoted_fold(*row[["fold", "low", "high"]])),
            f"half-life ({unit})": in_brackets(*life) if gene in responding else "-",
        }
        if not is_block:
            claims = [*own.changed, *(" or ".join(some) for some in own.either if len(some) == 2)]
            rows[gene]["what changes"] = "; ".join(claims) or "-"
    what = "falls after the block" if is_block else "responds"
    verdict = [f"The mRNA {what} for {len(responding)} of {counted(len(found), 'gene')}."]
    quoted = {gene: short.estimate(own, "half_life")[0] for gene, own in responding.items()}
    if lives := {k: float(text.replace(",", "")) for k, text in quoted.items() if text != "-"}:
        ends = dict.fromkeys(end(lives, key=lives.__getitem__) for end in (min, max))
        span = " to ".join(f"{figure(lives[gene])} {unit} ({gene})" for gene in ends)
        caveat = f", {short.IF_IDEAL}" * any(own.shape.ideal for own in responding.values())
        verdict.append(f"Where the half-life can be estimated, it is about {span}{caveat}.")
    limits = []
    if result.failures:
        gene, why = next(iter(result.failures.items()))
        others = list(result.failures)[1:]
        more = f", nor could {abridged(others, 4, 3)}" if others else ""
        limits.append(f"{gene} could not be fitted{more}: {why}")
    models = (
        "under "
        f"{'five models of the promoter' if first.rivals else f'the {first.model.name} model'}"
    )
    measured = (
        f"Time courses of {counted(len(found) + len(result.failures), 'gene')}, each fitted alone."
    )
    rough = [gene for gene, own in found.items() if own.dispersion > 1]
    assumed = [response.sentences(first)["scope"]]
    assumed += [f"The fit misses some means of {listed(rough)}, so those ranges are wider."] * bool(
        rough
    )
    table = pd.DataFrame(list(rows.values()), list(rows))
    rest = response.methods(first), measured, advising.sentence(advice), assumed
    return Brief(verdict, f"Estimates, with 95% ranges that hold {models}.", table, limits, *rest)
