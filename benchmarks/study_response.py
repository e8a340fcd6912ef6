"""How often a response's intervals and verdicts are right, within its model and outside it.

The protocol is given. Usage: study_response.py [KIND...], to run only some kinds.
"""

import sys

import numpy as np
import pandas as pd
import simulate_response as simulated
from timing import report

import txkin

CELLS = 200
#: Each kind of truth, its protocol and its runs.
KINDS = {
    "step": ("step", 100),
    "pulse": ("pulse", 40),
    "block": ("block", 100),
    "no change": ("step", 40),
    "sizes and copies": ("step", 40),
    "replicates differ": ("step", 40),
    "slides differ": ("step", 40),
    "cells differ": ("step", 40),
    "some do not respond": ("step", 40),
    "late cells": ("step", 40),
}
#: The rivals take most of the time, so they are weighed only where the promoter's noise is wrong.
OUTSIDE = ("cells differ", "some do not respond", "late cells")


def experiment(kind, gene, rng):
    """The counts, their times, and any other arguments of the fit."""
    times = np.array(simulated.TIMES[KINDS[kind][0]], float)
    time = times.repeat(CELLS)
    if kind == "sizes and copies":
        size, copies = rng.lognormal(0, 0.3, len(time)), rng.integers(1, 3, len(time))
        one, other = (simulated.counts(rng, gene, time, level=size**0.8) for _ in range(2))
        known = {"size": size, "copies": copies, "reference_size": 1.0}
        return one + other * (copies - 1), time, known
    if kind == "replicates differ":
        # Each of three has its own rates and folds, and each of its slides its own level.
        time, parts = times.repeat(CELLS // 2), []
        for _ in range(3):
            rest = {k: v * rng.lognormal(0, 0.1) for k, v in gene.rest.items()}
            [(delay, folds)] = gene.changes
            own = [(delay, {k: v * rng.lognormal(0, 0.1) for k, v in folds.items()})]
            level = rng.lognormal(0, 0.1, len(times)).repeat(CELLS // 2)
            parts.append(simulated.counts(rng, simulated.Truth(rest, own), time, level=level))
        return np.hstack(parts), np.tile(time, 3), {"replicate": np.arange(3).repeat(len(time))}
    how = {}
    if kind == "slides differ":
        how["level"] = rng.lognormal(0, 0.15, len(times)).repeat(CELLS)
    if kind == "cells differ":
        how["level"] = rng.lognormal(-0.045, 0.3, len(time))
    if kind == "late cells":
        how["lateness"] = gene.changes[0][0] * (rng.standard_exponential(len(time)) - 1)
    if kind == "some do not respond":
        how["lateness"] = 1e3 * (rng.random(len(time)) < 0.15)
    return simulated.counts(rng, gene, time, **how), time, {}


def one(kind, seed):
    """The outcome of one simulated experiment."""
    rng, protocol = np.random.default_rng([list(KINDS).index(kind), seed]), KINDS[kind][0]
    gene = simulated.truth(rng, protocol, () if kind == "no change" else None)
    m, time, known = experiment(kind, gene, rng)
    fit = txkin.fit_response(m, time, protocol, posterior=False, rivals=kind in OUTSIDE, **known)
    table, values = fit.summary(), gene.values
    # With no change there is no delay to find.
    names = [k for k in table.index if k in values and (gene.changed or k != "delay")]
    low, high = table.loc[names, ["profile_low", "profile_high"]].to_numpy().T
    true = np.array([values[name] for name in names])
    ranged = table.loc[names].dropna(subset="any_low")
    claimed = [[rate] for rate in fit.changed] + fit.either
    rates = {"r"} if protocol == "block" else set(simulated.RATES)
    return {
        "covered": dict(zip(names, (low <= true) & (true <= high), strict=True)),
        "across": {k: row.any_low <= values[k] <= row.any_high for k, row in ranged.iterrows()},
        "false": [rate in fit.changed for rate in rates - gene.changed],
        "named": [any(len(some) < 3 and gene.changed & set(some) for some in claimed)]
        * bool(gene.changed),
        "misfit": "misfit" in fit.sentences() or bool(fit.better_model),
    }


def row(kind):
    runs = [one(kind, seed) for seed in range(KINDS[kind][1])]

    def coverage(key):
        each = pd.DataFrame([run[key] for run in runs]).mean()
        print(kind, key, each.round(2).to_dict(), file=sys.stderr)
        return f"{each.mean():.1%}; {each.idxmin()} {each.min():.1%}" if len(each) else "-"

    def share(key):
        every = np.hstack([run[key] for run in runs])
        return f"{every.mean():.1%} of {len(every)}" if len(every) else "-"

    covered = coverage("covered"), coverage("across")
    return kind, *covered, share("false"), share("named"), share("misfit")


if __name__ == "__main__":
    header = [
        "Truth",
        "Covered; least",
        "Across models",
        "False change",
        "True rate named, alone or as one of two",
        "Misfit said",
    ]
    for kind in sys.argv[1:] or KINDS:
        report(kind, header, [row(kind)])
