"""The details of a response to a stimulus, in plain words."""

import math
from dataclasses import dataclass

import pandas as pd

from txkin.models.bursts.quantities import Quantity
from txkin.models.bursts.stimulus import Shape
from txkin.rules import AIC_CUT, LEVEL
from txkin.time_units import SYMBOLS
from txkin.words import fit
from txkin.words.findings import Fitted
from txkin.words.fit import chi_squared
from txkin.words.layout import Parts, split
from txkin.words.methods import power, software
from txkin.words.numbers import estimate, interval, listed, number, p_value, round_number

_LEAD = ("misfit", "sampler", "data", "verdict", "timing", "conditions", "rivals")
_PROTOCOLS = {
    "step": "after a delay, some rates change at once and stay changed",
    "gradual": "after a delay, some rates change, at once or at a steady pace, and stay changed",
    "pulse": "after a delay, some rates change, and at a second time they change again",
    "block": "after a delay, transcription falls to a share of itself",
    "signal": "after a delay, some rates follow the measured signal",
}


@dataclass(frozen=True, kw_only=True)
class Findings(Fitted):
    """What is found in a response to a stimulus."""

    protocol: str
    time_unit: str | None
    quantities: dict[str, Quantity]
    #: With the simpler ones.
    mechanisms: pd.DataFrame
    times: pd.DataFrame
    mechanism: str
    plausible: list[str]
    #: The rates that were allowed to change.
    rates: list[str]
    changed: list[str]
    either: list[list[str]]
    #: Each rival's gain in log-likelihood.
    rivals: dict[str, float]
    means: dict[str, float]
    dispersion: float
    #: By condition or dose, with no model: the `time` at which the `mean` is most clearly far from
    #: that at `rest`, and that `fold` with its 95% interval (`low`, `high`).
    means_seen: pd.DataFrame
    #: The time at which the mean clearly turns back, if it does.
    turn: float | None
    #: The widest shape that was fitted, under which the intervals hold.
    shape: Shape
    #: The shapes that were tried. A signal counts as a pulse, since it may be one.
    tried: list[str]
    dropped: list[str]
    #: The half-life at rest, if it was given.
    resting_half_life: float | None
    groups: pd.DataFrame
    lead: str | float | None
    difference: dict[str, float] | None
    dose_unit: str | None
    #: The time and count of a cell that the fit all but forbids.
    stray: tuple[float, int] | None
    #: Whether two or more replicates follow most of the course.
    crossed: bool
    copies_given: bool

    @property
    def misses_turn(self) -> bool:
        """Whether the mean turns back, and the fit was given no way to follow it."""
        return bool(self.turn and self.dispersion > 1 and "pulse" not in self.tried)

    def to_quote(self, name: str, table: pd.DataFrame | None = None) -> tuple[float, float, float]:
        """Returns an estimate and its ends: across models, if that quantity has such a range."""
        row = (self.summary if table is None else table).loc[name]
        if pd.isna(row["any_low"]):
            return row["mle"], row["profile_low"], row["profile_high"]
        return row["any_mle"], row["any_low"], row["any_high"]

    @property
    def furthest(self) -> pd.Series:
        """The row of `means_seen` with the clearest change."""
        seen = self.means_seen
        least = seen["low"].where(seen["low"] > 1, 1 / seen["high"])
        return seen.iloc[least.argmax()]


def sentences(found: Findings) -> dict[str, str]:
    """Returns the findings by topic, in the order in which they are read. Any misfit is first."""
    out = {"misfit": misfit(found) or ""} | fit.warnings(found)
    out |= {"data": _data(found), "verdict": _verdict(found), "timing": _timing(found)}
    out |= {"conditions": _conditions(found), "rivals": _rivals(found)}
    out |= {"fit": "" if out["misfit"] else _fits(found), "scope": _scope(found)}
    return {topic: text for topic, text in out.items() if text}


def misfit(found: Findings) -> str | None:
    """Returns how the best fit fails, or None if it is not seen to."""
    said = []
    if found.dispersion > 1:
        test = chi_squared(found.means)
        if found.misses_turn:
            said.append(
                "A single change cannot follow the means, which turn at "
                f"{at_time(found, found.turn or 0)} ({test}). A pulse can, with four or more times "
                "after the stimulus and no --protocol."
            )
        else:
            said.append(
                f"The means lie further from the fitted curve than chance allows ({test}): slides "
                f"differ, or the shape of the stimulus is too simple."
            )
        said.append(
            "So read the fit's numbers as rough. To allow for that, its intervals were made about "
            f"{number(found.dispersion**0.5, 2)} times as wide."
        )
    if found.goodness["p_value"] < LEVEL:
        tests = found.times["p_value"]
        worst = [round_number(t) for t in tests.index[tests < LEVEL / len(tests)].unique()]
        where = f", most clearly at {listed(worst)} {_unit(found)}".rstrip() if worst else ""
        said.append(
            "Even the best mechanism does not fit the histograms "
            f"({chi_squared(found.goodness)}){where}. So the {found.model.name} model is only a "
            "rough description."
        )
    if found.stray:
        said.append(
            f"A cell with {found.stray[1]:,} mRNAs, at {at_time(found, found.stray[0])}, lies "
            "far outside the fit. Look at its image, and fit again without it."
        )
    return " ".join(said) or None


def unit_of(quantity: Quantity, time_unit: str | None) -> str:
    """Returns a quantity's unit, or nothing if it has none."""
    time = time_unit or "unit of time"
    lengths = f"{time_unit}s" if time_unit else "units of time"
    return {"rate": f"per {time}", "time": lengths, "duration": lengths, "mRNAs": "mRNAs"}.get(
        quantity.kind, ""
    )


def table(found: Findings) -> pd.DataFrame:
    """Returns the summary as text, with no number for an estimate that the data do not pin down."""
    rows, rates = {}, [p.name for p in found.model.parameters]
    for name, row in found.summary.iterrows():
        quantity = found.quantities[str(name)]
        # A rate is known by its name, and what follows from the rates by its words.
        is_named = quantity.name.split("_fold")[0].removesuffix("_second") in (*rates, "decay")
        own = fit.estimate_columns(row, most(found, quantity))
        rows[quantity.name if is_named else quantity.words] = own
        if row["profile_low"] == row["profile_high"]:
            own["95% interval"] = "-"
        if found.rivals:
            own["across models"] = _across(found, quantity.name)
        if found.prior:
            own[fit.POSTERIOR] = fit.drawn(row) if row["low"] < row["high"] else "-"
    return pd.DataFrame(rows).T


def parts(found: Findings) -> Parts:
    """Returns the whole account: any misfit, the verdict, and then the numbers behind it."""
    lead, rest = split(sentences(found), *_LEAD)
    allowed = " under two states. One is plausible if any model allows it" * bool(found.rivals)
    ranking = [f"The mechanisms, each at its best{allowed}:", _mechanisms(found)]
    groups: Parts = ["Each condition, with 95% intervals:", _groups(found)] * bool(
        len(found.groups)
    )
    return [
        *lead,
        _heading(found),
        table(found),
        *ranking,
        *groups,
        "Each time:",
        _times(found),
        *rest,
    ]


def methods(found: Findings) -> str:
    """Returns how the fit was made."""
    said = [
        f"The counts of single cells at {found.times.index.nunique()} times were fitted by "
        f"maximum likelihood to the {found.model.name} model ({found.model.words}), with "
        f"{software()}. Cells began in the steady state, and {_shape(found)}. The master equation "
        "was solved by finite state projection (Munsky and Khammash 2006).",
        f"A rate was taken to change if it did in every mechanism within {AIC_CUT:g} of the "
        "lowest AIC. Intervals are 95% profile-likelihood intervals across mechanisms. The "
        "histograms, and the means, were tested by chi-squared.",
    ]
    if not found.shape.abrupt:
        said.append("Smooth changes were followed by a Magnus method (Blanes and Moan 2006).")
    if found.resting_half_life:
        said.append(
            f"The half-life at rest was fixed at {at_time(found, found.resting_half_life)}."
        )
    if found.difference:
        said.append(
            "The conditions shared their resting rates, and were compared by likelihood ratio, "
            "scaled by the misfit of the means."
        )
    elif found.lead:
        said.append("The doses shared their times, and each fold followed one Hill curve.")
    if found.rivals:
        said.append(
            "The choice of mechanisms, and the ranges across models, also allow for the "
            f"{listed(list(found.rivals))} models, which were fitted to binomially thinned counts."
        )
    if found.dispersion > 1:
        said.append(
            f"The log-likelihood was divided by {number(found.dispersion, 2)}, the "
            "overdispersion of the means (Wedderburn 1974)."
        )
    if found.crossed:
        said.append(
            "Each replicate had its own level of transcription, and intervals were widened for the "
            "scatter between replicates (Hartung and Knapp 2001; Zou and Donner 2008)."
        )
    said += _cells(found)
    if found.prior:
        said.append(
            f"The posterior under the best mechanism and the {found.prior} prior was found by "
            f"adaptive importance sampling (Cornuet et al. 2012; seed {found.seed})."
            + " The scatter between replicates was added to its draws."
            * found.crossed
        )
    return " ".join(said)


def _data(found: Findings) -> str:
    times = found.times.index
    text = f"{found.times['cells'].sum():,} cells at {times.nunique()} times"
    text += f", from {round_number(times.min())} to {at_time(found, times.max())}"
    text += fit.replicates_and_missing(found, ",")
    best = " A sudden change fits best." * (found.protocol == "step" and found.shape.gradual)
    return f"{text}. In the fit, {_shape(found)}.{best}"


def _shape(found: Findings) -> str:
    if found.shape.ideal:
        return "transcription stops at once and completely"
    paced = ", each at once or at a steady pace" * (found.shape.gradual and found.shape.changes > 1)
    return _PROTOCOLS[found.shape.protocol] + paced


def _conditions(found: Findings) -> str:
    if not found.difference:
        return ""
    way = "differently" if found.difference["p_value"] < LEVEL else "alike, as far as can be told"
    return (
        f"The conditions respond {way} ({chi_squared(found.difference)}). The times and folds "
        f"given so far, and in the next table, are those of {found.lead}."
    )


def _groups(found: Findings) -> pd.DataFrame:
    def cell(name: str, row: pd.Series) -> str:
        ends = row[["mle", "profile_low", "profile_high"]]
        return estimate(
            ends.iloc[0], ends.iloc[1], ends.iloc[2], most(found, found.quantities[name])
        )

    rows: dict[str, dict[str, str]] = {}
    for (group, name), row in found.groups.iterrows():
        rows.setdefault(name, {})[group] = cell(name, row)
    return pd.DataFrame(rows).T


def _verdict(found: Findings) -> str:
    if "none" in found.plausible:
        return (
            "These counts do not show that any rate changes. With no change to follow, they cannot "
            "give rates in real time."
        )
    if found.shape.ideal:
        return "With one time after the block, it must be taken as immediate and complete."
    if found.protocol == "block":
        left = _estimate(found, f"{found.mechanism}_fold")
        return f"The block works. The share of transcription that it leaves is {left}."
    names = [
        name.replace("+", " with ") if "+" in name else f"{name} alone" for name in found.plausible
    ]
    rivals = ", or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    some = ", and ".join(f"at least one of {listed(rates)}" for rates in found.either)
    if found.changed:
        text = f"The stimulus changes {listed([_fold(found, rate) for rate in found.changed])}."
        unsure = [r for r in found.rates if r not in found.changed and _may_change(found, r)]
        if some:
            text += f" It also changes {some}: the mechanism may be {rivals}."
        elif unsure:
            text += f" The data cannot tell whether it also changes {listed(unsure, 'or')}"
            text += f": the mechanism may be {rivals}."
    else:
        text = (
            f"The gene responds, but the data cannot tell which rate changes: it may be {rivals}."
        )
        if any(len(rates) < len(found.rates) for rates in found.either):
            text += f" So the stimulus changes {some}."
    bursts = [
        (
            f"the {name.replace('bursts_', 'number of bursts_').replace('_', ' ')} is "
            f"multiplied by {_folds(found, name)}"
        )
        for name in ("burst_frequency", "bursts_per_lifetime", "burst_size")
        if f"{name}_fold" in found.quantities and _is_bounded(found.summary.loc[f"{name}_fold"])
    ]
    lead = "Whichever it is" if len(found.plausible) > 1 else "As a result"
    return f"{text} {lead}, {', and '.join(bursts)}." if bursts else text


def _timing(found: Findings) -> str:
    if "none" in found.plausible:
        return ""
    names = [k for k in ("delay", "rise_time", "second_time", "half_life") if k in found.quantities]
    if not (names := [k for k in names if found.summary.at[k, "profile_high"] > 0]):
        return ""
    said = [f"the {found.quantities[name].words} is {_estimate(found, name)}" for name in names]
    return f"In {unit_of(found.quantities['delay'], found.time_unit)}, {listed(said)}."


def _rivals(found: Findings) -> str:
    if not found.rivals or "none" in found.plausible:
        return ""
    models = listed(list(found.rivals))
    if found.better:
        return (
            f"The {found.better} model fits better than the two-state one, by "
            f"{found.rivals[found.better]:,.1f} in log-likelihood. So times and bursts are quoted "
            f"with ranges that also allow for the {models} models. Single rates have no such range."
        )
    names = ("half_life", "delay", "burst_frequency_fold", "burst_size_fold")
    ranges = [
        f"{found.quantities[name].words.replace(', fold', ' fold')}, {_across(found, name)}"
        for name in names
        if name in found.quantities
    ]
    return (
        f"Those intervals assume two states. The {models} models fit no better, but nor are they "
        f"ruled out. Allowing for them, the ranges are: {'; '.join(ranges)}."
    )


def _across(found: Findings, name: str) -> str:
    row = found.summary.loc[name]
    return interval(row["any_low"], row["any_high"], most(found, found.quantities[name]))


def _fits(found: Findings) -> str:
    if math.isnan(found.goodness["p_value"]):
        return "There are too few cells, or too few different counts, to test the fit."
    text = f"The histograms do not contradict the best fit ({chi_squared(found.goodness)})"
    if math.isnan(found.means["p_value"]):
        return f"{text}. There are too few times to test whether it follows the means."
    return f"{text}, and nor do the means ({chi_squared(found.means)})."


def _scope(found: Findings) -> str:
    models = "one of these models" if found.rivals else f"the {found.model.name} model"
    decay = ", and on a constant rate of decay" * ("decay" not in found.rates)
    said = [f"All of this rests on {models}{decay}."]
    if "decay" in found.rates:
        said.append("The half-life is the one after the stimulus.")
    if found.crossed:
        said.append(fit.ALLOW_FOR_SCATTER)
    elif found.n_replicates == 1:
        said.append("With no replicates, nothing here says how another culture would respond.")
    else:
        said.append("No two replicates follow most of the course, so each slide stands on its own.")
    said.append("Rates are those of one gene copy." if found.copies_given else fit.NO_COPIES)
    return " ".join([*said, *_cells(found), fit.detection(found.capture)])


def _cells(found: Findings) -> list[str]:
    said = []
    if found.reference_size is not None:
        said.append(
            f"Transcription scales as size to {power(found)}, and rates are those of a cell of "
            f"size {round_number(found.reference_size, 4)}."
        )
    if found.thinned_to:
        said.append(
            "For speed, the fit used a random share of each cell's mRNAs, up to about "
            f"{found.thinned_to:,.0f} a cell, and allowed for that. It widens the intervals "
            "a little."
        )
    return said


def _heading(found: Findings) -> str:
    unit = found.time_unit or "unit of time"
    text = f"Rates are those at rest, per {unit}, and folds are relative to them."
    if "decay" in found.rates:
        text += " But decay is the rate after the stimulus."
    if len(found.mechanisms) > 2:
        text += f" Estimates are those of the best mechanism, {found.mechanism}. Intervals hold "
        text += f"across mechanisms, if the {found.model.name} model is true."
        if found.mechanism not in found.plausible:
            text += " But a rival model rules that mechanism out, so read the estimates as rough."
    if found.prior:
        text += f" The posterior assumes that mechanism, and the {found.prior} prior."
    return text


def _mechanisms(found: Findings) -> pd.DataFrame:
    ranked = found.mechanisms
    return pd.DataFrame(
        {
            "log-likelihood": ranked["log_likelihood"].map("{:,.2f}".format),
            "AIC above the best": ranked["delta_aic"].map("{:,.1f}".format),
            "plausible": ranked["plausible"].map({True: "yes", False: "no"}),
            "half-life": ranked["half_life"].map(_or_dash),
            "delay": ranked["delay"].map(_or_dash),
        }
    )


def _times(found: Findings) -> pd.DataFrame:
    names = {
        "mean": "mean",
        "fitted_mean": "fitted mean",
        "fano": "Fano",
        "fitted_fano": "fitted Fano",
    }
    shown = found.times[list(names)].map(_or_dash).rename(columns=names)
    shown.insert(0, "cells", found.times["cells"].map("{:,}".format))
    shown["test of fit"] = found.times["p_value"].map(p_value)
    for name in found.times.columns.intersection(["group", "dose"]):
        shown.insert(0, name, found.times[name].map(str if name == "group" else round_number))
    return shown.rename(index=lambda t: at_time(found, t)).rename_axis(None)


def _or_dash(value: float) -> str:
    return "-" if math.isnan(value) else number(value)


def _is_bounded(row: pd.Series) -> bool:
    """Whether a fold has an interval to quote: one that is neither open nor fixed at 1."""
    return bool(row["identified"] and row["profile_low"] < row["profile_high"])


def _may_change(found: Findings, rate: str) -> bool:
    return any(rate in name.split("+") for name in found.plausible)


def _fold(found: Findings, rate: str) -> str:
    if rate not in found.mechanism.split("+"):
        return f"{rate} by an amount that only a rival model can give"
    return f"{rate} by a factor of {_folds(found, rate)}".replace("a factor of an", "an")


def _folds(found: Findings, name: str) -> str:
    text = _estimate(found, f"{name}_fold")
    if f"{name}_second_fold" in found.quantities:
        text += f" at first and {_estimate(found, f'{name}_second_fold')} later"
    return text


def most(found: Findings, quantity: Quantity) -> float:
    """Returns the highest value that a quantity can have."""
    return found.times.index.max() * (1 - 1e-12) if quantity.kind == "time" else fit.most(quantity)


def _estimate(found: Findings, name: str) -> str:
    row, highest = found.summary.loc[name], most(found, found.quantities[name])
    ends = "any" if found.better and not math.isnan(row["any_low"]) else "profile"
    text = estimate(row["mle"], row[f"{ends}_low"], row[f"{ends}_high"], highest)
    return text.replace("any value", "an unknown amount" if name.endswith("fold") else "not fixed")


def _unit(found: Findings) -> str:
    return SYMBOLS.get(found.time_unit or "", "")


def at_time(found: Findings, time: float) -> str:
    """Returns a time with its unit."""
    return f"{round_number(time, 4)} {_unit(found)}".rstrip()
