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

ARTICLES = {"activator": "an activator", "repressor": "a repressor"}
NOT_CONVERGED = (
    f"NOT CONVERGED: a run was cut short, or a log evidence has an error above {MAX_ERROR}. "
    "Use more live points before you trust what follows."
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


def misfit(setup: Setup, chi2: float, p_value: float) -> str:
    """Returns the warning that the best model fails its test of fit."""
    return (
        f"No model fits {setup.target.gene}: even the best misses the means by more than the "
        f"replicates allow (χ² {chi2:.0f} on {len(setup.target.time)} times, "
        f"{words.p_value(p_value)}). All may be wrong, or replicates may share their errors. What "
        "follows only ranks them, and no sign is declared."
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
        f"Over {rival}, a hidden factor gains {_size(gain)} in log evidence, and a claim takes "
        f"more than {gain.needed:g}."
    ]
    if gain.rival != plain.rival:
        margins.append(f"Over {simple}, it gains {_size(plain)}.")
    return [headline, *margins]


def caps(setup: Setup, capped: list[str], claimed: bool) -> str:
    """Returns which of the regulator's delay and exponent end at their caps, and what follows."""
    gene, rival = setup.regulator.gene, setup.models[RIVAL]
    ends = {
        "delay": f"delay ends at its cap of {rival.max_delay:g} h",
        "hill": f"Hill exponent ends at its cap of {rival.max_hill:g}",
    }
    instead = f", and {gene} alone might do with more" if claimed else ""
    return (
        f"Without a hidden factor, {gene}'s {' and its '.join(ends[name] for name in capped)}"
        f"{instead}, so no sign is declared. Run again with a higher "
        f"{words.listed([f'--max-{name}' for name in capped])}."
    )


def unknown_effect(setup: Setup) -> str:
    """Returns what stands for the regulator's effect, when a cap leaves its direction open."""
    return (
        f"The direction of {setup.regulator.gene}'s effect on {setup.target.gene} cannot be told "
        "from a fit at its cap. If you know it, give --regulator-sign."
    )


def sign(lead: Lead, declared: str, fits: bool | None, capped: bool) -> str:
    """Returns what is known of a hidden factor's sign."""
    decided = f"that of {ARTICLES[declared]}" if declared in ARTICLES else declared
    return (
        f"Its sign is {decided}: the {lead.model} leads the {lead.rival} by {_size(lead)}, and a "
        f"declaration takes more than {lead.needed:g}"
        + (
            " from a model that fits."
            if fits is False
            else " with no cap reached."
            if capped
            else "."
        )
    )


def peak(sign: str, hour: float, low: float, high: float) -> str:
    """Returns when a hidden factor of one sign would peak."""
    return (
        f"As {ARTICLES[sign]} it would peak at {hour:.1f} h, modulo 24 "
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
    # The models share one prior probability, so that trying more of them cannot make a claim.
    needed = CLAIM + math.log(len(ranking))
    rival = model_name(setup, gain.rival)
    sentences = [
        f"The best candidate is {_role(first)}. It gains {_tenths(over_rival)} over {rival}, and "
        f"as the best of {len(ranking)} tries it needs more than {needed:.1f}."
    ]
    if over_rival <= needed:
        sentences.append("So no candidate is shown to be a second regulator.")
    if equals:
        named = [_role(one) for one in equals[:_MAX_NAMED]]
        named += [f"{len(equals) - _MAX_NAMED} more"] * (len(equals) > _MAX_NAMED)
        sentences.append(
            f"It cannot be told apart from {words.listed(named, 'or')}. Genes of one phase look "
            "alike, as do an activator and a repressor in antiphase."
        )
    if over_free < -CLAIM:
        unmeasured = ", so the factor may be none of them" if gain.enough else ""
        sentences.append(
            f"No candidate does as well as the free-form factor, which leads by "
            f"{_tenths(-over_free)}{unmeasured}."
        )
    else:
        how = "better than" if over_free > CLAIM else "about as well as"
        side = "ahead" if over_free > 0 else "behind"
        sentences.append(
            f"{first.gene} does {how} the free-form factor: it is {abs(over_free):.1f} {side}."
        )
    return sentences


def cautions(
    setup: Setup, leads: Leads, declared: bool, capped: bool, p_values: pd.Series
) -> list[str]:
    """Returns what limits the verdict."""
    rival, verdict, found = setup.models[RIVAL], leads.verdict, []
    if leads.close_calls():
        found.append("A lead is within sampling error of its threshold: treat it as a tie.")
    fitting = [name for name in ("regulator_only", RIVAL) if p_values[name] > words.LEVEL]
    if verdict == "hidden_factor" and fitting:
        found.append(
            f"{model_name(setup, fitting[0])} can also fit the means, with rates that the priors "
            "find unlikely, so the claim rests on those priors."
        )
    if declared:
        found.append(
            "The sign rests on the factor being a sum of a few harmonics. A factor of the other "
            "sign, with a sharper profile in antiphase, would fit as well."
        )
    if verdict == "hidden_factor":
        found.append(
            f"The claim allows for delays of up to {rival.max_delay:g} h and Hill exponents of up "
            f"to {rival.max_hill:g}. It does not allow for more, for a wrong profile of the "
            "regulator's protein, or for a rhythm in the target's decay."
        )
    elif verdict == "delay_or_factor" and leads.gain.value >= -CLAIM and not capped:
        found.append(
            "What you know of the regulator may settle the question: give --regulator-sign, or a "
            "lower --max-delay or --max-hill."
        )
    if verdict in ("regulator_suffices", "delay_or_factor") and not setup.decay_known:
        found.append(
            "The target's decay rate was fitted freely, and a wrong one can stand in for a "
            "hidden factor. A measured rate would sharpen the test."
        )
    return found


def _role(candidate: Candidate) -> str:
    return f"{candidate.gene} as {ARTICLES[candidate.sign]}"


def _tenths(value: float) -> str:
    return f"{value:.1f}".replace("-", "−")


def _size(lead: Lead) -> str:
    return f"{_tenths(lead.value)} ± {lead.error:.1f}"
