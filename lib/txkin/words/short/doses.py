"""The short answer for one gene along a series of doses."""

import pandas as pd

from txkin.rules import AIC_CUT
from txkin.words import advice as advising
from txkin.words import doses, methods
from txkin.words.findings import Advice
from txkin.words.groups import Comparison
from txkin.words.layout import Brief
from txkin.words.numbers import counted
from txkin.words.short import groups, quoting
from txkin.words.short.quoting import CHANGES, ESTIMATE, RANGE


def brief(result: Comparison, advice: Advice | None) -> Brief:
    """Returns the short answer."""
    curve, said = doses.curve_of(result), doses.sentences(result)
    verdict, limits, assumed = (
        [said[topic] for topic in topics if topic in said]
        for topics in (doses.VERDICT, doses.LIMITS, ("replicates", "spells", "scope"))
    )
    if strays := [name for name, fit in result.found.items() if fit.stray]:
        limits.append(f"Check the brightest cell at {result.named(strays)}: it may be two cells.")
    if curve.is_monotonic:
        caption, table = "", _estimates(result)
    else:
        caption = f"Fold changes over {result.named([result.reference])}, with 95% ranges."
        counts = doses.in_counts(result)
        caption += f" {groups.SHOWN}" * bool(counts.changes["shown"].any())
        table = groups.overview(counts)
    paragraph = methods.paragraph(list(result.found.values()), *doses.method(result))
    span = f"{curve.doses[0]:,.12g} to {doses.label(curve.doses[-1], curve.unit)}"
    measured = groups.measured(result, f"at {counted(len(curve.doses), 'dose')} ({span})")
    next_step = advising.sentence(advice)
    return Brief(verdict, caption, table, limits, paragraph, measured, next_step, assumed)


def _estimates(result: Comparison) -> pd.DataFrame:
    curve = doses.curve_of(result)
    rows = {
        "EC50" + f", {curve.unit}" * bool(curve.unit): doses.quoted(curve.ec50),
        "greatest fold change in the mean": doses.quoted(curve.max_fold),
        "Hill slope (steepness)": doses.quoted(curve.hill),
    }
    claimed = result.changes[result.changes["shown"] & (result.changes["model"] != "any")]
    joint, named = result.together, "rates" in doses.sentences(result)
    # Where the models favour different rates, the folds are those of only one of the answers.
    agreed = joint and joint.table["any_delta_aic"][joint.mechanism] <= AIC_CUT
    wanted = groups.columns(claimed, joint.changed) if joint and agreed and named else []
    for _, row in claimed[claimed["parameter"].isin(wanted)].iterrows():
        what = CHANGES.get(row["parameter"]) or quoting.rate(row["parameter"])
        over = f" over {row['reference']}" * (row["reference"] != result.reference)
        fold = quoting.quoted_fold(row["fold"], row["low"], row["high"])
        rows[f"{what}, fold at {result.named([row['group']])}{over}"] = fold
    return pd.DataFrame.from_dict(rows, "index", columns=[ESTIMATE, RANGE])
