"""The short answer for a response to a stimulus."""

import pandas as pd

from txkin.models.bursts.stimulus import PROTOCOLS
from txkin.rules import LEVEL
from txkin.words import advice as advising
from txkin.words import fit, response
from txkin.words.findings import Advice
from txkin.words.layout import Brief
from txkin.words.numbers import counted, round_number
from txkin.words.response import Findings, at_time
from txkin.words.short import quoting
from txkin.words.short.quoting import ESTIMATE, RANGE, figure, quoted, quoted_fold, times

_ROWS = {
    "delay": "delay",
    "second_time": "time of the second change",
    "half_life": "mRNA half-life",
    "burst_frequency_fold": "burst frequency, fold change",
    "burst_size_fold": "burst size, fold change",
}


def brief(found: Findings, advice: Advice | None) -> Brief:
    """Returns the short answer."""
    said, responds = response.sentences(found), "none" not in found.plausible
    verdict, table, limits = [_mean(found)], pd.DataFrame(), []
    if responds:
        verdict += _block(found) if found.protocol == "block" else _rates(found)
        table, limits = _table(found), [_held(found)]
    else:
        verdict.append("No rate is shown to change, so the counts give no half-life or delay.")
    if found.stray:
        where = f"{found.stray[1]:,} mRNAs at {at_time(found, found.stray[0])}"
        limits.append(f"Check the image of the cell with {where}: it may be two cells.")
    limits += ["The posterior has not converged: do not use it."] * (found.unconverged is not None)
    assumed = [said[topic] for topic in ("misfit", "scope") if topic in said]
    rest = _measured(found), advising.sentence(advice), assumed
    return Brief(verdict, "", table, limits, response.methods(found), *rest)


def _measured(found: Findings) -> str:
    clock = found.times.index
    span = f"from {round_number(clock[0])} to {at_time(found, clock[-1])}"
    cells = counted(found.times["cells"].sum(), "cell")
    return f"{cells} at {len(clock)} times, {span}{fit.replicates_and_missing(found, ',')}."


def _mean(found: Findings) -> str:
    time, rest, level, low, high = found.furthest
    fold, when = times(level / rest if rest else high, low, high), at_time(found, time)
    if "none" in found.plausible and low <= 1 <= high:
        return f"The mean count does not change significantly. At {when} it is {fold} that at rest."
    way = "rises" if level > rest else "falls"
    way = f"seems to {way[:-1]}" if low <= 1 <= high else way
    return f"The mean count {way} from {figure(rest)} to {figure(level)} mRNAs by {when}, {fold}."


def _block(found: Findings) -> list[str]:
    value, span = _quoted(found, "half_life")
    unit = response.unit_of(found.quantities["half_life"], found.time_unit)
    if span == quoting.UNKNOWN:
        return ["The counts do not fix the mRNA's half-life."]
    return [f"The mRNA's half-life is {quoting.about(value, span, unit)}."]


def _rates(found: Findings) -> list[str]:
    if found.dispersion > 1 and len(found.turns) >= PROTOCOLS[found.protocol]:
        turn = at_time(found, found.turns[PROTOCOLS[found.protocol] - 1])
        return [
            f"A {found.protocol} cannot follow the mean, which turns at {turn}, so do not rely on "
            "the numbers below."
        ]
    if not found.changed and all(len(some) == len(found.rates) for some in found.either):
        return ["The counts cannot say which rate of the promoter changes."]
    return quoting.rates_that_change(found.changed, found.either)


def _held(found: Findings) -> str:
    models = "five models of the promoter" if found.rivals else f"the {found.model.name} model only"
    text = f"The ranges hold under {models}."
    if found.dispersion > 1:
        return f"{text} The fit misses some of the means, so they were widened to match."
    return text + " The fit misses some detail of the histograms." * (
        found.goodness["p_value"] < LEVEL
    )


def _quoted(found: Findings, name: str) -> tuple[str, str]:
    row, quantity = found.summary.loc[name], found.quantities[name]
    across = bool(found.rivals) and not pd.isna(row["any_low"])
    ends = row[
        ["any_mle", "any_low", "any_high"] if across else ["mle", "profile_low", "profile_high"]
    ]
    if quantity.kind == "factor":
        return quoted_fold(*ends)
    value, low, high = ends
    if quantity.kind == "time":
        return quoted(value, low, high if high < response.most(found, quantity) else float("inf"))
    return quoted(value, low, high, fit.most(quantity))


def _table(found: Findings) -> pd.DataFrame:
    labels = {name: label for name, label in _ROWS.items() if name in found.quantities}
    if found.protocol == "block":
        labels[f"{found.mechanism}_fold"] = "share of transcription left"
    elif not found.rivals:
        labels |= {f"{k}_fold": f"{quoting.rate(k)}, fold change" for k in found.changed}
    unit = f" ({found.time_unit}s)" if found.time_unit else ""
    rows = {
        label + unit * (found.quantities[name].kind == "time"): _quoted(found, name)
        for name, label in labels.items()
    }
    return pd.DataFrame.from_dict(rows, "index", columns=[ESTIMATE, RANGE])
