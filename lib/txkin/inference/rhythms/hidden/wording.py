"""The findings of a search for a hidden factor, as sentences of plain text."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from txkin import words
from txkin.inference.rhythms.hidden.candidates import Candidate, tied
from txkin.inference.rhythms.hidden.evidence import MAX_ERROR
from txkin.inference.rhythms.hidden.likelihood import Array
from txkin.inference.rhythms.hidden.preparation import Setup
from txkin.inference.rhythms.hidden.unknowns import RIVAL
from txkin.inference.rhythms.hidden.verdict import CLAIM, Evidence, Lead, Leads
from txkin.words.numbers import round_number

ARTICLES = {"activator": "an activator", "repressor": "a repressor"}
NOT_CONVERGED = (
    "NOT CONVERGED: the calculation was cut short, or some model's log evidence is uncertain by "
    f"more than {MAX_ERROR}. Run again with more --live-points before you trust what follows."
)
#: More tied candidates than this are counted, and not listed.
_MAX_NAMED = 8


def model_name(setup: Setup, model: str) -> str:
    """Returns a model's name, as it would stand in a sentence."""
    gene, rival = setup.regulator.gene, setup.models[RIVAL]
    freedoms = ["a delay"] * (rival.max_delay > 0) + ["cooperative binding"] * (rival.max_hill > 1)
    names = {
        "constant": "a constant level",
        "regulator_only": f"{gene} alone",
        RIVAL: f"{gene} with {words.listed(freedoms)}" if freedoms else f"{gene} alone",
    }
    return names.get(model, f"{gene} with a hidden {model}")


def odds(lead: float) -> str:
    """Returns a lead in log evidence as odds, no more exactly than it is known."""
    if lead > math.log(1e6):
        return "over a million to 1"
    return f"{round_number(float(f'{math.exp(lead):.{1 if lead > math.log(100) else 2}g}'))} to 1"


def needed_by_best_of(tries: int) -> float:
    """Returns the lead that the best of several candidates needs."""
    # The models share one prior probability, so that trying more of them cannot make a claim.
    return CLAIM + math.log(tries)


def misfit(setup: Setup, chi2: float, p_value: float) -> str:
    """Returns the warning that the best model fails its test of fit."""
    return (
        f"No model fits {setup.target.gene}: even the best misses the means by more than the "
        f"replicates allow (χ² {chi2:.0f} on {len(setup.target.time)} times, "
        f"{words.p_value(p_value)}). Every model may be wrong, or the replicates may not be "
        "independent. What follows only ranks the models, and cannot say whether a hidden factor "
        "activates or represses."
    )


def finding(setup: Setup, leads: Leads, fits: bool | None) -> list[str]:
    """Returns the verdict, and the margins behind it."""
    target, regulator = setup.target.gene, setup.regulator.gene
    gain, plain = leads.gain, leads.plain_gain
    rival, simple = model_name(setup, gain.rival), model_name(setup, plain.rival)
    how = "better than" if gain.value < -CLAIM else "about as well as"
    headline = {
        "constant": f"The data do not call for a hidden factor in {target}: no model does clearly "
        "better than a constant level.",
        "regulator_suffices": f"The data do not call for a hidden factor in {target}: {rival} "
        + ("does as well." if fits is False else "suffices."),
        "delay_or_factor": f"No hidden factor is claimed for {target}. It needs more than "
        f"{simple}, but {rival} explains it {how} a hidden factor does.",
        "hidden_factor": f"Of these models, {target} favours a hidden factor besides {regulator}."
        if fits is False
        else f"{target} needs a hidden factor besides {regulator}.",
    }[leads.verdict]
    margins = [
        f"In log evidence, a hidden factor is {_ahead(gain.value, gain.error)} {rival}. To be "
        f"claimed, it must be more than {gain.needed:g} ahead."
    ]
    if gain.rival != plain.rival:
        margins.append(f"It is {_ahead(plain.value, plain.error)} {simple}.")
    return [headline, *margins]


def at_caps(setup: Setup, capped: list[str]) -> str:
    """Returns which of the regulator's delay and exponent reach the most that was allowed."""
    gene, rival = setup.regulator.gene, setup.models[RIVAL]
    ends = {
        "delay": f"delay reaches its cap of {rival.max_delay:g} h",
        "hill": f"Hill exponent reaches its cap of {rival.max_hill:g}",
    }
    return (
        f"Without a hidden factor, {gene}'s {' and its '.join(ends[name] for name in capped)}. The "
        "true value may be higher, so the fit cannot tell activation from repression."
    )


def caps(setup: Setup, capped: list[str], claimed: bool) -> str:
    """Returns the same, with what follows from it."""
    instead = f" With a higher cap, {setup.regulator.gene} might need no hidden factor." * claimed
    options = words.listed([f"--max-{name}" for name in capped])
    return f"{at_caps(setup, capped)}{instead} Run again with a higher {options}."


def unknown_effect(setup: Setup) -> str:
    """Returns what stands for the regulator's effect, when a cap leaves its direction open."""
    return (
        f"Whether {setup.regulator.gene} activates or represses {setup.target.gene} cannot be told "
        "while the fit is at a cap. If you know which it does, give --regulator-sign."
    )


def sign(lead: Lead, declared: str, fits: bool | None, capped: bool) -> str:
    """Returns what is known of a hidden factor's sign."""
    decided = (
        f"It looks like {ARTICLES[declared]}"
        if declared in ARTICLES
        else "Its sign is undetermined"
    )
    also = ", and a model must fit" if fits is False else ", with no cap reached" * capped
    return (
        f"{decided}: the {lead.model} is {_ahead(lead.value, lead.error)} the {lead.rival}. To "
        f"decide between them, one must be more than {lead.needed:g} ahead{also}."
    )


def peak(sign: str, hour: float, low: float, high: float) -> str:
    """Returns when a hidden factor of one sign would peak."""
    return (
        f"As {ARTICLES[sign]} it would peak at {hour:.1f} h in each 24 "
        f"(95% interval {low % 24:.1f} to {high % 24:.1f} h)."
    )


def regulator_effect(
    setup: Setup, model: str, effect: Array, parameters: pd.DataFrame
) -> list[str]:
    """Returns what the regulator does in one model, from draws of its effect."""
    gene = setup.regulator.gene
    low, median, high = np.quantile(effect, [0.025, 0.5, 0.975])
    role = "represses" if high < 1 else "activates" if low > 1 else "has no clear effect on"
    assumed = ", as was assumed" if setup.regulator_sign else ""
    sentences = [
        f"In the model of {model_name(setup, model)}, {gene} {role} {setup.target.gene}{assumed}: "
        f"from its trough to its peak it multiplies transcription by {words.number(median, 2)} "
        f"(95% interval {words.number(low, 2)} to {words.number(high, 2)})."
    ]
    for name, form in (
        ("delay", "Its delay is {} h ({})."),
        ("hill", "Its Hill exponent is {} ({})."),
    ):
        if name in parameters.index and (x := parameters.loc[name]).low < x.high:
            sentences.append(form.format(f"{x['median']:.1f}", f"{x.low:.1f} to {x.high:.1f}"))
    if not (assumed or low <= 1 <= high):
        # In a rhythm, a repressor that is half a cycle late looks like an activator.
        sentences.append(
            f"A delay of more than {setup.models[RIVAL].max_delay:g} h, which was not tried, could "
            "reverse that direction."
        )
    return sentences


def candidates(
    setup: Setup, ranking: list[Candidate], evidence: Mapping[str, Evidence], gain: Lead
) -> list[str]:
    """Returns which measured genes could be the factor."""
    first, *equals = tied(ranking)
    over_rival = first.evidence.value - evidence[gain.rival].value
    over_free = first.evidence.value - evidence[gain.model].value
    needed, rival = needed_by_best_of(len(ranking)), model_name(setup, gain.rival)
    sentences = [
        f"No measured gene is shown to explain {setup.target.gene} better than {rival} does."
    ] * (over_rival <= needed)
    sentences.append(
        f"The best candidate is {_role(first)}, whose log evidence is {_ahead(over_rival)} that of "
        f"{rival}. Since {len(ranking)} were tried, it needs to be over {needed:.1f} ahead."
    )
    if equals:
        named = [_role(one) for one in equals[:_MAX_NAMED]]
        named += [f"{len(equals) - _MAX_NAMED} more"] * (len(equals) > _MAX_NAMED)
        sentences.append(
            f"It cannot be told apart from {words.listed(named, 'or')}. Genes that peak "
            "together look alike, as do an activator and a repressor that peak half a cycle apart."
        )
    if over_free < -CLAIM:
        unmeasured = ", so the factor may be none of them" if gain.enough else ""
        sentences.append(
            "No candidate does as well as a hidden factor that may have any smooth rhythm (the "
            f"free-form factor). The best is {_ahead(over_free)} it{unmeasured}."
        )
    else:
        how = "better than" if over_free > CLAIM else "about as well as"
        sentences.append(
            f"{first.gene} does {how} a hidden factor that may have any smooth rhythm (the "
            f"free-form factor): it is {_ahead(over_free)} it."
        )
    return sentences


def rests_on_priors(setup: Setup, p_values: pd.Series) -> list[str]:
    """Returns the caveat to a claim, if a model with no hidden factor passes its test of fit."""
    return [
        f"{model_name(setup, name)} can also fit the data, but only with rates that were assumed "
        "to be unlikely. The claim of a hidden factor rests on that assumption."
        for name in ("regulator_only", RIVAL)
        if p_values[name] > words.LEVEL
    ][:1]


def cautions(
    setup: Setup, leads: Leads, declared: bool, capped: bool, p_values: pd.Series
) -> list[str]:
    """Returns what limits the verdict."""
    rival, verdict, found = setup.models[RIVAL], leads.verdict, []
    if leads.close_calls():
        found.append(
            "Two models differ by about as much as a decision needs, so another --seed could "
            "change it. Treat them as tied."
        )
    if verdict == "hidden_factor":
        found += rests_on_priors(setup, p_values)
    if declared:
        found.append(
            "The choice between activator and repressor assumes that the factor rises and falls "
            "smoothly. One of the other kind would fit as well, if it had a sharper peak half a "
            "cycle later."
        )
    if verdict == "hidden_factor":
        found.append(
            f"The claim allows for delays of up to {rival.max_delay:g} h and Hill exponents of up "
            f"to {rival.max_hill:g}. Three other things could pass for a hidden factor: a longer "
            "delay or steeper response, an error in the timing of the regulator's protein, and a "
            "rhythm in the decay of the target's mRNA."
        )
    elif verdict == "delay_or_factor" and leads.gain.value >= -CLAIM and not capped:
        found.append(
            "What you know of the regulator may settle the question: give --regulator-sign, or a "
            "lower --max-delay or --max-hill."
        )
    if verdict in ("regulator_suffices", "delay_or_factor") and not setup.decay_known:
        found.append(
            "The decay rate of the target's mRNA was fitted, and a wrong rate can mask a hidden "
            "factor. A measured one (--decay) would make the test more sensitive."
        )
    return found


def _role(candidate: Candidate) -> str:
    return f"{candidate.gene} as {ARTICLES[candidate.sign]}"


def _ahead(lead: float, error: float | None = None) -> str:
    size = f"{abs(lead):.1f}" + ("" if error is None else f" ± {error:.1f}")
    return f"{size} {'behind' if lead < 0 else 'ahead of'}"
