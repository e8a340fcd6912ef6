"""A gene's response to a series of doses, in plain words."""

import math

import pandas as pd

from txkin.rules import FEW_DF, LEVEL, PRIOR_SCATTER
from txkin.words import fit as fit_words
from txkin.words import groups, mechanisms, methods
from txkin.words.findings import DoseResponse, Estimate, Mechanisms
from txkin.words.groups import Comparison
from txkin.words.layout import Parts
from txkin.words.numbers import abridged, counted, listed, number, p_value, round_number
from txkin.words.short import quoting
from txkin.words.short.quoting import UNKNOWN, at, times

#: The topics of `sentences` that the short answer has, as its verdict and as its limits.
VERDICT, LIMITS = ("mean", "rates"), ("reach", "misfit", "no rates")
_FREE = (
    "The rates were fitted freely at each dose, and not tied to the Hill curve. Their folds are "
    "given for one dose only: the highest, or the one where the mean turns."
)


def label(dose: float, unit: str | None) -> str:
    """Returns a dose exactly, as the name of its group: "1,000 nM"."""
    return _with_unit(f"{dose:,.12g}", unit)


def named(dose: float, unit: str | None) -> str:
    """Returns a dose for a sentence, where a bare number would mean nothing."""
    return label(dose, unit) if unit else f"dose {label(dose, None)}"


def curve_of(result: Comparison) -> DoseResponse:
    """Returns what the means show, for groups that are doses."""
    assert result.dose_response is not None
    return result.dose_response


def quoted(found: Estimate, unit: str | None = None) -> tuple[str, str]:
    """Returns an estimate and its range, as `quoting.quoted` does, for a number of any size."""
    value, low, high = (_with_unit(quoting.factor(x), unit) for x in found)
    if not (found.profile_low > 0 or found.profile_high < math.inf):
        return "-", UNKNOWN
    if found.profile_low > 0 and found.profile_high < math.inf:
        return value, f"{quoting.factor(found.profile_low)} to {high}"
    return "-", f"{low} or more" if found.profile_low > 0 else f"{high} or less"


def sentences(result: Comparison) -> dict[str, str]:
    """Returns the findings by topic, in the order in which they are read."""
    curve, fitted = curve_of(result), [fit for fit in result.found.values() if fit.estimable]
    out = {"mean": _mean(result)} | _rates(result)
    out |= {"reach": reach(curve), "misfit": _misfit(curve), "replicates": _judged(result)}
    if result.together:
        out["mechanism"] = _FREE
    if result.changes["shown"][result.changes["parameter"] == "burst_size"].any():
        out["spells"] = groups.SPELLS
    if strays := [name for name, fit in result.found.items() if fit.stray]:
        out["stray"] = fit_words.strays(result.named(strays))
    out["scope"] = fit_words.scope(*fitted) if fitted else ""
    return {topic: text for topic, text in out.items() if text}


def finding(result: Comparison) -> str:
    """Returns the sentences of the short answer alone."""
    return " ".join(text for k, text in sentences(result).items() if k in VERDICT + LIMITS)


table = groups.table


def parts(result: Comparison) -> Parts:
    """Returns what the details add to the short answer."""
    said = {k: text for k, text in sentences(result).items() if k not in VERDICT + LIMITS}
    scope = [said.pop("scope")] if "scope" in said else []
    out: Parts = [*said.values(), *groups.numbers(in_counts(result))]
    if len(rates := result.changes[result.changes["model"] != "any"]):
        first = rates.iloc[0]
        out += [
            f"Fold changes in the rates and bursts over {result.named([first['reference']])}, "
            f"estimated under the {first['model']} model, with 95% intervals.",
            groups.folds(result._replace(changes=rates)).T,
        ]
    return [*out, *scope]


def in_counts(result: Comparison) -> Comparison:
    """Returns the same findings with only the changes that every dose has: its mean and noise."""
    return result._replace(changes=result.changes[result.changes["model"] == "any"])


def method(result: Comparison) -> list[str]:
    """Returns the sentences of a methods paragraph on the curve and the rates."""
    curve = curve_of(result)
    day = ", with a level for each replicate" * curve.paired
    against = "that scatter" if curve.replicate_df else "that scatter, as there were no replicates"
    said = [
        "The logarithm of each sample's mean count was fitted by weighted least squares to a Hill "
        f"curve, baseline × (1 + (F − 1) d^n / (d^n + EC50^n)) at the dose d{day}. Intervals are "
        "95% profile intervals, scaled by the samples' scatter about the curve with Student's t, "
        "and are left open where they pass the doses that were used. "
        f"The best of a family of sigmoid trends was tested against {against}, allowing for that "
        "choice.",
        _prior(curve),
    ]
    if result.together:
        said += [
            mechanisms.METHODS.replace("Groups", "Doses"),
            "Those rates were free at each dose.",
        ]
    return [text for text in said if text]


def reach(curve: DoseResponse) -> str:
    """Returns where the doses stop short of the curve's ends, if they do."""
    if not curve.is_monotonic or not curve.reaches_plateau or curve.ec50.profile_low > 0:
        return ""
    lowest = named(curve.doses[curve.doses > 0][0], curve.unit)
    fold = " and the greatest fold are only bounds" if curve.doses[0] else " is only a bound"
    return f"Even {lowest} may give over half of the effect, so the EC50{fold}."


def tuned(found: Mechanisms) -> list[list[str]]:
    """Returns the least sets of rates that can explain the doses, the simplest first."""
    sets = [set(name.split("+")) for name in found.plausible]
    least = [
        name
        for name, own in zip(found.plausible, sets, strict=True)
        if not any(other < own for other in sets)
    ]
    return sorted((name.split("+") for name in least), key=len)


def _with_unit(amount: str, unit: str | None) -> str:
    return f"{amount}{' ' * (unit != '%')}{unit}" if unit else amount


def _fold_at(result: Comparison, dose: float, what: str) -> str:
    """The mean at a dose over that at the lowest."""
    changes, name = result.changes, label(dose, curve_of(result).unit)
    row = changes[(changes["group"] == name) & (changes["parameter"] == "mean")].iloc[0]
    return times(row["fold"], row["low"], row["high"], what)


def _mean(result: Comparison) -> str:
    curve = curve_of(result)
    subject = "The mean count" + " per gene copy" * bool(result.found[result.reference].copies)
    lowest, highest = (named(dose, curve.unit) for dose in curve.doses[[0, -1]])
    base = f" its level at {lowest}" if curve.doses[0] else " its untreated level"
    alone = ", in one series with no replicates" * (not curve.replicate_df)
    test = p_value(curve.p_value)
    if not curve.slides["mean"].any():
        return "No cell holds any mRNA, at any dose."
    if curve.turn:
        means = curve.slides.groupby("dose")["mean"].mean()
        _, turn, after = curve.turn
        first, then = ("rises", "falls")[:: 1 if means[turn] > means[after] else -1]
        return (
            f"{subject} {first} and then {then} with the dose{alone}, so no EC50 is quoted. It "
            f"turns near {named(turn, curve.unit)}, {at(_fold_at(result, turn, base))}, and by "
            f"{named(after, curve.unit)} it is {_fold_at(result, after, ' that level')}."
        )
    last = _fold_at(result, curve.doses[-1], base)
    if not curve.is_monotonic:
        return (
            f"{subject} shows no significant trend with the dose ({test}){alone}, so there is no "
            f"EC50. At {highest} it is {last}."
        )
    text = f"{subject} {'rises' if curve.shape == 'rising' else 'falls'} with the dose ({test})"
    if curve.levels_off and not curve.reaches_plateau:
        half = _with_unit(quoting.factor(curve.ec50.mle), curve.unit)
        return (
            f"{text}{alone}. At {highest} it is {last}. It seems to level off, with an EC50 near "
            f"{half}, but the samples scatter too much to prove a plateau, so the EC50 and the "
            "greatest fold are only bounds."
        )
    if not curve.reaches_plateau:
        return (
            f"{text}{alone}, but the doses do not reach a plateau, so the EC50 and the greatest "
            f"fold are only bounds. At {highest} it is {last}."
        )
    fold = quoting.about(*quoted(curve.max_fold), "times its untreated level")
    half = quoting.about(*quoted(curve.ec50, curve.unit), "")
    return f"{text}, to {fold}{alone}. The dose that gives half of that effect (EC50) is {half}."


def _rates(result: Comparison) -> dict[str, str]:
    found, curve = result.together, curve_of(result)
    if found is None:
        left = [name for name, fit in result.found.items() if not fit.estimable]
        if len(result.found) - len(left) > 1 or not curve.slides["mean"].any():
            return {}
        return {"no rates": "There are too few cells or mRNAs to tell which rates the dose tunes."}
    cannot = "The counts cannot tell which rate the dose tunes"
    if "none" in found.plausible:
        return {} if curve.shape == "no trend" else {"no rates": f"{cannot}."}
    if far := [k for k, fit in result.found.items() if fit.rivals and not fit.fits]:
        return {"no rates": f"{cannot}: no model comes close to them at {result.named(far)}."}
    if found.restriction["p_value"] < LEVEL:
        rates = listed([quoting.rate(name) for name in found.tested.split("+")])
        best = "Even the best choice of rates" if found.table["asked"].sum() > 1 else "The choice"
        test = p_value(found.restriction["p_value"])
        return {"no rates": f"{cannot}. {best}, {rates}, does not explain them ({test})."}
    choices = [
        "both " * (len(rates) == 2) + listed([quoting.rate(name) for name in rates])
        for rates in tuned(found)
    ]
    if found.table["asked"].sum() == 1:
        return {"rates": f"A change in {choices[0]} can explain this, though other rates might."}
    assumed = ["expression is steady"]
    if len({fit.lifetime for fit in result.found.values()}) == 1:
        assumed.append("the mRNA's half-life is unchanged")
    if not any(fit.rivals for fit in result.found.values()):
        assumed.append(f"the {result.found[result.reference].name} model is true")
    if len(choices) > 2 and not found.changed and all(len(rates) == 1 for rates in tuned(found)):
        return {"no rates": f"{cannot}: any one of the promoter's rates would do."}
    which = ": the counts cannot say which" * (len(choices) > 1)
    text = f"If {listed(assumed)}, the dose tunes {', or else '.join(choices)}{which}."
    return {"rates": text}


def _misfit(curve: DoseResponse) -> str:
    if not (curve.is_monotonic and curve.lack_of_fit_p < LEVEL):
        return ""
    return (
        "The Hill curve misses the means by more than the replicates scatter "
        f"({p_value(curve.lack_of_fit_p)}), so read its numbers as rough."
    )


def _judged(result: Comparison) -> str:
    curve = curve_of(result)
    size = f"{number(100 * curve.scatter, 2)}% beyond counting error" if curve.scatter else ""
    said = [
        f"The samples' means scatter about the best Hill curve by {size or 'only counting error'}"
        f" ({curve.df} degrees of freedom), and its ranges and the test of trend allow for that."
    ] * bool(curve.df) + [_prior(curve)]
    if curve.replicate_df:
        said.append(f"Each dose's fold is judged against {methods.scatter(curve.paired)}.")
        if result.paired and not curve.paired:
            said.append("Too few doses share a replicate for the curve to be fitted as paired.")
    else:
        said.append(
            "There are no replicates, so nothing shows how far the experiment would repeat, and "
            "each dose's own fold allows only for counting error."
        )
    return " ".join(filter(None, said))


def _prior(curve: DoseResponse) -> str:
    return (curve.df <= FEW_DF) * (
        "With so few samples, their scatter was drawn towards a usual value of "
        f"{round_number(100 * PRIOR_SCATTER)}%."
    )


def across_genes(
    compared: dict[str, Comparison], q_values: pd.Series
) -> tuple[list[str], str, pd.DataFrame]:
    """Returns the verdict on several genes, and a captioned table with the clearest trend first."""
    rows, ways = {}, dict[str, list[str]]()
    for gene, q in q_values.sort_values(kind="stable").items():
        own, name = compared[str(gene)], str(gene)
        curve = curve_of(own)
        shape = curve.shape if q < LEVEL or curve.turn else "no trend"
        ways.setdefault(shape, []).append(name)
        rows[name] = {"mean": shape}
        if shape in ("rising", "falling"):
            ec50 = "EC50" + f", {curve.unit}" * bool(curve.unit)
            for heading, found in (("greatest fold", curve.max_fold), (ec50, curve.ec50)):
                rows[name][heading] = quoting.in_brackets(*quoted(found))
        if own.together and shape != "no trend" and "rates" in _rates(own):
            rows[name]["rates tuned"] = " or ".join(map("+".join, tuned(own.together)))
    verbs = {"rising": "rises", "falling": "falls", "non-monotonic": "both rises and falls"}
    clauses = [
        f"{verb} for {len(ways[shape])} ({abridged(ways[shape], 3, 2)})"
        for shape, verb in verbs.items()
        if shape in ways
    ]
    alone = not any(curve_of(own).replicate_df for own in compared.values())
    verdict = (
        f"Of {counted(len(rows), 'gene')}{' with no replicates' * alone}, as the dose increases, "
        f"the mean count {listed(clauses) or 'shows no significant trend for any'}."
    )
    table = pd.DataFrame(list(rows.values()), list(rows)).fillna("-")
    caption = "Trends at a false discovery rate of 5%, with 95% ranges."
    if table.stack().str.contains(" or (?:more|less)").any():
        caption += " A bound means that the doses may not span the whole response."
    if "rates tuned" in table:
        caption += " Rates assume steady expression, and an unchanged half-life."
    return [verdict], caption, table
