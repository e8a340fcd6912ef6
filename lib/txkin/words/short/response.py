"""The short answer for a response to a stimulus."""

import math
from typing import Any

import pandas as pd

from txkin.rules import LEVEL
from txkin.words import advice as advising
from txkin.words import fit, response
from txkin.words.findings import Advice
from txkin.words.layout import Brief
from txkin.words.numbers import counted, listed, p_value, round_number
from txkin.words.response import Findings, at_time
from txkin.words.short import quoting
from txkin.words.short.gene import UNCONVERGED
from txkin.words.short.quoting import (
    ESTIMATE,
    RANGE,
    UNKNOWN,
    about,
    figure,
    in_brackets,
    quoted,
    quoted_fold,
    times,
)

IF_IDEAL = (
    "if the block was immediate and complete: a late or partial one would mean a shorter life"
)
# Past this dispersion, the means are missed by three standard errors as a rule.
_ROUGH = 9.0
# That a half-life is shorter than so many times the whole course is not worth saying.
_COURSES = 5
_TIMES = {
    "delay": "delay",
    "second_time": "stimulus starts to wear off",
    "half_life": "mRNA half-life",
}
_FOLDS = {
    "bursts_per_lifetime_fold": "bursts per mRNA lifetime",
    "burst_frequency_fold": "burst frequency",
    "burst_size_fold": "burst size",
    "decay_fold": "mRNA decay rate",
}
_SHAPES = {"gradual": "acts", "pulse": "acts and wears off"}


def brief(found: Findings, advice: Advice | None) -> Brief:
    """Returns the short answer."""
    said, caption, table, limits = response.sentences(found), "", pd.DataFrame(), []
    verdict = _conditions(found) if len(found.groups) else [_mean(found)]
    if found.misses_turn:
        verdict.append(
            "The fit has a single change, so it cannot follow the turn at "
            f"{at_time(found, found.turn or 0)}, and its rates should not be quoted."
        )
    elif "none" in found.plausible:
        verdict.append("No rate is shown to change, so the counts give no half-life or delay.")
    elif found.protocol == "block":
        verdict += [_half_life(found)]
        table, limits = _table(found), [_held(found)]
    elif len(found.groups):
        verdict += [*_rates(found), _half_life(found)]
        caption = "Each condition's delay, and its fold changes over rest, with 95% ranges."
        table, limits = _by_condition(found), [_held(found)]
    else:
        verdict += [*_dose(found), *_rates(found)]
        caption = f"Fold changes are those at {_at_dose(found, found.lead)}." if found.lead else ""
        table, limits = _table(found), [_held(found)]
    if found.dropped:
        limits.append(
            f"A change in {listed(found.dropped, 'or')} could not be fitted, so is untested."
        )
    if found.stray:
        where = f"{found.stray[1]:,} mRNAs at {at_time(found, found.stray[0])}"
        limits.append(f"Check the image of the cell with {where}: it may be two cells.")
    limits += [UNCONVERGED] * (found.unconverged is not None)
    if ESTIMATE in table:
        caption = f"{caption} {quoting.dashes(table[ESTIMATE])}".strip()
    assumed = [said[topic] for topic in ("misfit", "scope") if topic in said]
    rest = _measured(found), advising.sentence(advice), assumed
    return Brief(verdict, caption, table, limits, response.methods(found), *rest)


def estimate(found: Findings, name: str, table: pd.DataFrame | None = None) -> tuple[str, str]:
    """Returns the estimate and range to quote: across models, if that quantity has such a range."""
    (value, low, high), quantity = found.to_quote(name, table), found.quantities[name]
    if quantity.kind == "duration" and high > _COURSES * found.times.index.max() and low == 0:
        return "-", UNKNOWN
    if quantity.kind == "time":
        return quoted(value, low, high if high < response.most(found, quantity) else math.inf)
    return (
        quoted_fold(value, low, high)
        if name.endswith("fold") and quantity.kind != "share"
        else quoted(value, low, high, fit.most(quantity))
    )


def _measured(found: Findings) -> str:
    clock = found.times.index.unique().sort_values()
    text = f"{counted(found.times['cells'].sum(), 'cell')} at {len(clock)} times, from "
    text += f"{round_number(clock[0])} to {at_time(found, clock[-1])}"
    if "dose" in found.times:
        text += f", and {found.times['dose'].nunique() - 1} doses"
    elif "group" in found.times:
        text += f", under {found.times['group'].nunique()} conditions"
    return f"{text}{fit.replicates_and_missing(found, ',')}."


def _at_dose(found: Findings, dose: Any) -> str:
    return (
        f"{round_number(dose)} {found.dose_unit}"
        if found.dose_unit
        else f"dose {round_number(dose)}"
    )


def _fold(row: Any) -> tuple[float, float, float]:
    return row["fold"], row["low"], row["high"]


def _mean(found: Findings) -> str:
    row, when = found.furthest, at_time(found, found.furthest["time"])
    when += f" at {_at_dose(found, row.name)}" if found.lead else ""
    fold, is_clear = times(*_fold(row), " its resting level"), not row["low"] <= 1 <= row["high"]
    if "none" in found.plausible and not is_clear:
        return f"The mean count does not change significantly. After {when} it is {fold}."
    way = "rises" if row["mean"] > row["rest"] else "falls"
    is_clear = is_clear and ("none" not in found.plausible or found.misses_turn)
    text = f"The mean count {way if is_clear else f'seems to {way[:-1]}'} from "
    text += f"{figure(row['rest'])} to {figure(row['mean'])} mRNAs after {when}, which is {fold}"
    if found.turn is None or found.lead:
        return f"{text}."
    last, back = found.times.iloc[-1], "falls" if way == "rises" else "rises"
    return f"{text}. It then {back} back, to {figure(last['mean'])} at {at_time(found, last.name)}."


def _conditions(found: Findings) -> list[str]:
    seen, p = found.means_seen, found.difference["p_value"] if found.difference else math.nan
    ends = dict.fromkeys([seen["fold"].idxmax(), seen["fold"].idxmin()])
    sizes = listed([f"{times(*_fold(seen.loc[k]))} in {k}" for k in ends])
    if not p < LEVEL:
        first = f"The conditions do not respond significantly differently ({p_value(p)})."
    elif found.n_replicates == 1:
        first = (
            f"The conditions respond differently ({p_value(p)}), but with no replicates, that may "
            "be a difference between cultures."
        )
    else:
        first = f"The conditions respond differently ({p_value(p)})."
    return [first, f"Against its resting level, the mean count reaches {sizes}."]


def _dose(found: Findings) -> list[str]:
    if "ec50" not in found.quantities:
        return []
    value, low, high = found.to_quote("ec50")
    if high > found.times["dose"].max():
        return ["The doses may not reach a plateau, so the EC50 has only a lower bound."]
    amount = about(*quoted(value, low, high), found.dose_unit or "")
    return [f"Half of the effect is reached at a dose of {amount}."]


def _half_life(found: Findings) -> str:
    value, span = estimate(found, "half_life")
    if span == UNKNOWN:
        return "The counts do not fix the mRNA's half-life."
    unit = response.unit_of(found.quantities["half_life"], found.time_unit)
    caveat = f", {IF_IDEAL}" if found.shape.ideal else ""
    return f"The mRNA's half-life is {about(value, span, unit)}{caveat}."


def _rates(found: Findings) -> list[str]:
    # Conditions may move a rate in opposite directions, so for them no direction is named.
    either, said = [set(some) for some in found.either if found.groups.empty], []
    if {"k_on", "decay"} in either:
        is_up = found.to_quote("k_on_or_decay_fold")[0] > 1
        said.append(
            f"Either the promoter switches on {'faster' if is_up else 'more slowly'} (k_on), or "
            f"the mRNA lives {'longer' if is_up else 'less long'}: the counts cannot say which."
        )
    if {"k_off", "r"} in either:
        way = "larger" if found.to_quote("burst_size_fold")[0] > 1 else "smaller"
        said.append(
            f"Bursts {'also ' * bool(said or found.changed)}become {way}, through their length "
            "(k_off) or the rate of transcription in them (r)."
        )
    pairs = [some for some in found.either if len(some) == 2 and not said]
    said = quoting.rates_that_change(found.changed, pairs) + said
    if said and found.dispersion > _ROUGH:
        said[0] = f"The fit is only rough, but it suggests that {said[0][0].lower()}{said[0][1:]}"
    return said or [
        (
            "The counts cannot say whether the frequency of bursts, their size or the mRNA's "
            "life changes."
        )
    ]


def _held(found: Findings) -> str:
    models = "five models of the promoter" if found.rivals else f"the {found.model.name} model only"
    shape = ""
    if found.shape.gradual:
        shape = f", whether the stimulus {_SHAPES[found.shape.protocol]} suddenly or gradually"
    if found.shape.protocol == "step":
        shape = ", if the rates change all at once"
    text = f"The ranges allow for {models}{shape}."
    misses = found.goodness["p_value"] < LEVEL
    if found.dispersion > 1:
        too = ", and some detail of the histograms" * misses
        return f"{text} The fit misses some of the means{too}, so the ranges were widened."
    return f"{text} The fit misses some detail of the histograms." if misses else text


def _folds(found: Findings) -> dict[str, str]:
    """The folds that mean the same under every plausible mechanism."""
    by_decay = "decay_fold" in found.quantities
    if found.resting_half_life is None and by_decay and "k_on" in found.rates:
        names = [
            "bursts_per_lifetime_fold",
            "burst_size_fold",
            *["decay_fold"] * ("decay" in found.changed),
        ]
    else:
        names = ["burst_frequency_fold", "burst_size_fold", "decay_fold"]
    labels = {name: _FOLDS[name] for name in names if name in found.quantities}
    if not found.rivals:
        labels |= {f"{k}_fold": quoting.rate(k) for k in found.changed if k != "decay"}
    return labels


def _table(found: Findings) -> pd.DataFrame:
    unit = f" ({found.time_unit}s)" if found.time_unit else ""
    labels = {name: label + unit for name, label in _TIMES.items() if name in found.quantities}
    if "decay" in found.rates:
        labels["half_life"] = f"mRNA half-life afterwards{unit}"
    if found.protocol == "block":
        labels[f"{found.mechanism}_fold"] = "share of transcription left"
    else:
        labels |= {name: f"{label}, fold change" for name, label in _folds(found).items()}
    if "ec50" in found.quantities:
        labels |= {
            "ec50": "EC50" + f" ({found.dose_unit})" * bool(found.dose_unit),
            "hill": "Hill slope",
        }
    # What the shape or the user fixed is no finding.
    free = found.summary["profile_low"] < found.summary["profile_high"]
    if "second_time" in free:
        # A pulse's first change can shrink to a spike, so this time is often all but unknown.
        _, early, late = found.to_quote("second_time")
        free["second_time"] = late < 3 * early
    seen = found.furthest
    rows = {f"mean count at {at_time(found, seen['time'])}, fold change": quoted_fold(*_fold(seen))}
    rows = {} if found.lead else rows
    rows |= {label: estimate(found, name) for name, label in labels.items() if free[name]}
    return pd.DataFrame.from_dict(rows, "index", columns=[ESTIMATE, RANGE])


def _by_condition(found: Findings) -> pd.DataFrame:
    unit = f" ({found.time_unit}s)" if found.time_unit else ""
    labels = {"delay": f"delay{unit}"} | dict(list(_folds(found).items())[:2])
    rows = {
        group: {"mean": in_brackets(*quoted_fold(*_fold(seen)))}
        | {
            label: in_brackets(*estimate(found, k, found.groups.loc[group]))
            for k, label in labels.items()
        }
        for group, seen in found.means_seen.iterrows()
    }
    return pd.DataFrame(list(rows.values()), list(rows))
