"""The short answer of a search for a hidden factor."""

import math
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from txkin.inference.rhythms.hidden import wording
from txkin.inference.rhythms.hidden.likelihood import Array
from txkin.inference.rhythms.hidden.preparation import KNOWN_DECAY_SD
from txkin.inference.rhythms.hidden.unknowns import RIVAL, SIGNS
from txkin.inference.rhythms.hidden.verdict import CLAIM, DECLARE, MISFIT_LEVEL
from txkin.inference.rhythms.hidden.wording import ARTICLES, model_name, odds
from txkin.words.layout import Brief
from txkin.words.numbers import listed, number, round_number

if TYPE_CHECKING:
    from txkin.inference.rhythms.result import HiddenTF

#: Further notes on the input are left to the details.
_MOST_NOTES = 2
#: A fitted decay rate that spans more than a given one does is worth measuring.
_KNOWN_DECAY_SPAN = math.exp(2 * 1.96 * KNOWN_DECAY_SD)
#: Fewer samples than this in a period cannot show a rhythm's shape.
_SAMPLES_PER_PERIOD = 8


def brief(result: "HiddenTF") -> Brief:
    """Returns the short answer."""
    verdict = [_finding(result), *(_factor if result.needs_hidden_tf else _regulator)(result)]
    verdict += _candidate(result)
    caption = "The models, best first."
    limits = _limits(result)
    rests_on = [text for text in (*result.cautions(), *result.setup.notes) if text not in limits]
    said = _methods(result), _measured(result), _advice(result), rests_on
    return Brief(verdict, caption, _table(result), limits, *said)


def _measured(result: "HiddenTF") -> str:
    regulator, target = result.setup.regulator, result.setup.target
    each = " to ".join(dict.fromkeys(f"{n:.0f}" for n in (target.n.min(), target.n.max())))
    first, last = (round_number(time) for time in target.time[[0, -1]])
    return (
        f"{target.gene} at {len(target.time)} times, from {first} to {last} h, with "
        f"{each if target.n.max() > 1 else 'no'} replicates. Its known regulator is "
        f"{regulator.gene}."
    )


def _finding(result: "HiddenTF") -> str:
    setup, gain = result.setup, result.gain
    target, regulator, rival = (
        setup.target.gene,
        setup.regulator.gene,
        model_name(setup, gain.rival),
    )
    if result.needs_hidden_tf:
        text = (
            f"There is {'very ' * (gain.value > DECLARE)}strong evidence that {target} has a "
            f"second, hidden regulator besides {regulator} (odds of {odds(gain.value)})"
        )
    elif result.conclusion == "constant":
        text = (
            f"There is no sign of a hidden factor: no model explains {target} clearly better than "
            "a constant level"
        )
    else:
        how = "better" if gain.value < -CLAIM else "about as well"
        side = "for" if gain.value > 0 else "against"
        text = (
            f"No hidden factor is needed: {rival} explains {target} {how} (odds of "
            f"{odds(abs(gain.value))} {side} a hidden factor)"
        )
    if not result.converged:
        return f"{text}, but the calculation has NOT CONVERGED, so do not rely on this."
    if result.fits is False:
        return f"{text}, but no model fits {target} well, so all of them may be wrong."
    if result.needs_hidden_tf and result.capped:
        return f"{text}, unless {regulator} acts later or more steeply than was allowed."
    return f"{text}."


def _span(draws: Array) -> str:
    low, median, high = (number(x, 2) for x in np.quantile(draws, [0.025, 0.5, 0.975]))
    return f"{median}-fold (95% range {low} to {high})"


def _peak(result: "HiddenTF", sign: str) -> str:
    hour, low, high = result.peak_hour(sign)
    if math.isnan(hour):
        return ""
    if high - low > 12:
        return " with no clear peak time"
    return f" that peaks at {hour:.1f} h in each 24 ({low % 24:.1f} to {high % 24:.1f} h)"


def _factor(result: "HiddenTF") -> list[str]:
    if (sign := result.sign) not in SIGNS:
        return [f"It may be {', or '.join(ARTICLES[k] + _peak(result, k) for k in SIGNS)}."]
    effect = result[sign].hidden_effect()
    way, size = ("raises", effect) if sign == "activator" else ("lowers", 1 / effect)
    return [
        f"It looks like {ARTICLES[sign]}{_peak(result, sign)}.",
        f"From its trough to its peak, it {way} transcription {_span(size)}.",
    ]


def _regulator(result: "HiddenTF") -> list[str]:
    setup = result.setup
    if result.conclusion == "constant" or (result.capped and not setup.regulator_sign):
        return []
    effect = result[result.gain.rival].regulator_effect()
    low, high = np.quantile(effect, [0.025, 0.975])
    if low <= 1 <= high:
        return [f"{setup.regulator.gene} has no clear effect on {setup.target.gene}."]
    way, size = ("activates", effect) if low > 1 else ("represses", 1 / effect)
    text = f"At its peak, {setup.regulator.gene} {way} {setup.target.gene} {_span(size)}"
    if result.gain.rival == RIVAL and setup.models[RIVAL].max_delay:
        text += f", with a delay of about {result[RIVAL].draws()['delay'].median():.1f} h"
    return [f"{text}."]


def _named(result: "HiddenTF") -> pd.DataFrame:
    """The best candidate and those tied with it, if it is shown to help."""
    table = result.candidates
    shown = len(table) and table["gain"].iloc[0] > wording.needed_by_best_of(len(table))
    return table[table["tied"]] if shown else table[:0]


def _candidate(result: "HiddenTF") -> list[str]:
    if result.candidates.empty:
        return []
    if (named := _named(result)).empty:
        return ["None of the other measured genes is shown to be a second regulator."]
    best = named.iloc[0]
    others = [gene for gene in named["gene"].unique() if gene != best["gene"]]
    names = listed([*others[:2], *[f"{len(others) - 2} more"] * (len(others) > 2)], "or")
    role = f" as {ARTICLES[best['sign']]}" * (sum(named["gene"] == best["gene"]) == 1)
    text = f"The best measured candidate for a second regulator is {best['gene']}{role}"
    text += f" (odds of {odds(best['gain'])} over none)"
    if best["gain"] < result.gain.value - CLAIM:
        return [f"{text}, but an unmeasured factor fits better still."]
    return [f"{text}{f', but {names} would do as well' * bool(others)}."]


def _table(result: "HiddenTF") -> pd.DataFrame:
    table = result.summary().sort_values("behind_best", kind="stable")
    table.index = pd.Index([model_name(result.setup, str(name)) for name in table.index])
    table = table[~table.index.duplicated()]
    shown = {"odds against it": ["best", *map(odds, table["behind_best"].iloc[1:])]}
    if result.fits is not None:
        shown["fits the data"] = ["yes" if p >= MISFIT_LEVEL else "no" for p in table["p_value"]]
    return pd.DataFrame(shown, table.index)


def _limits(result: "HiddenTF") -> list[str]:
    said = []
    if result.capped:
        said.append(wording.at_caps(result.setup, result.capped))
    elif result.needs_hidden_tf and result.sign not in SIGNS:
        said.append("The data cannot tell whether the factor activates or represses.")
    elif result.conclusion == "delay_or_factor" and result.gain.value >= -CLAIM:
        said.append("The data cannot tell a late or cooperative regulator from a hidden factor.")
    if result.needs_hidden_tf:
        said += wording.rests_on_priors(result.setup, result.summary()["p_value"])
    if result.gain.borderline:
        said.append("The odds are close to the 20 to 1 that a claim needs, so treat this as a tie.")
    if result.fits is None:
        said.append("With no replicates, it cannot be tested whether any model fits.")
    return said + result.setup.notes[:_MOST_NOTES]


def _advice(result: "HiddenTF") -> str:
    step = _next_step(result)
    return step and f"What would help: {step}."


def _next_step(result: "HiddenTF") -> str:
    """The first thing that stands between this fit and a firm answer."""
    setup, target = result.setup, result.setup.target
    regulator = setup.regulator.gene
    if not result.converged:
        return "run again with more --live-points, such as four times as many"
    if result.capped:
        return f"run again with a higher {listed([f'--max-{name}' for name in result.capped])}"
    if result.fits is None:
        return "two or more replicates at each time, to tell a poor fit from scatter"
    if result.conclusion == "constant":
        return f"more replicates, since {target.gene} varies no more over time than they do"
    if result.fits and not setup.decay_known:
        decay = result[result.adopted].parameters().loc["decay"]
        if decay["high"] > _KNOWN_DECAY_SPAN * decay["low"]:
            return (
                f"measure the decay rate of {target.gene} mRNA (--decay). The fit allows "
                f"{number(decay['low'], 2)} to {number(decay['high'], 2)} per hour, and a wrong "
                "rate shifts the timing of every model"
            )
    if len(named := _named(result)) and result.fits:
        return f"knock out {named['gene'].iloc[0]}, and see whether {target.gene}'s rhythm changes"
    if result.needs_hidden_tf and result.fits and result.candidates.empty:
        return "measure likely regulators at the same times, and try them with --candidates"
    gap, period = np.median(np.diff(target.time)), min(setup.periods, key=lambda p: abs(p - 24))
    if gap > period / _SAMPLES_PER_PERIOD:
        hours = round_number(period / _SAMPLES_PER_PERIOD, 2)
        return f"sample at least every {hours} h, not every {round_number(gap, 2)} h"
    if setup.regulator_is == "mrna" and (
        result.conclusion != "regulator_suffices" or not result.fits
    ):
        return (
            f"measure {regulator}'s protein over time (--regulator-is protein). Its timing is now "
            "inferred from the mRNA, and an error there can pass for a delay or a hidden factor"
        )
    return ""


def _methods(result: "HiddenTF") -> str:
    setup, rival = result.setup, result.setup.models[RIVAL]
    regulator, target = setup.regulator.gene, setup.target.gene
    protein = "derived from its smoothed mRNA" if setup.regulator_is == "mrna" else "as measured"
    decay = "given, to within about 30%" if setup.decay_known else "fitted"
    said = [
        f"The time course of {target} mRNA was fitted with txkin {version('txkin')}, under five "
        f"models: a constant level; regulation by {regulator} alone; the same with a delay of "
        f"up to {rival.max_delay:g} h and a Hill exponent of up to {rival.max_hill:g}; and "
        f"regulation by {regulator} with a hidden activator, or a hidden repressor, made of "
        f"sinusoids with periods of {listed([f'{period:g}' for period in setup.periods])} h.",
        f"{regulator}'s protein was {protein}, and the decay rate of {target} mRNA was {decay}.",
        f"{regulator} was assumed to be {ARTICLES.get(setup.regulator_sign or '')}."
        * bool(setup.regulator_sign),
        f"Errors were taken to be {'log-normal' if setup.target.noise == 'log' else 'normal'}.",
        "Each model's evidence was computed by nested sampling (Skilling 2006). A hidden factor "
        f"was claimed if its log evidence exceeded that of every model without one by {CLAIM:g}, "
        f"and its sign if that led the other sign by {DECLARE:g}. Ranges are central 95% posterior "
        "intervals.",
        "Fit was tested against the scatter between replicates, by a posterior predictive p-value."
        * (result.fits is not None),
        f"Each of {result.candidates['gene'].nunique()} measured genes was also tried as the "
        "factor, with the threshold raised by the logarithm of the number of models tried."
        * (not result.candidates.empty),
    ]
    return " ".join(filter(None, said))
