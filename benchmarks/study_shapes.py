"""How often is a response right with the defaults, when the stimulus has a shape of its own?

    python benchmarks/study_shapes.py [RUNS] [KIND...]

Cells are simulated reaction by reaction: 250 at each of eight times. A smooth change is forty
steps.
"""

import sys
import time

import numpy as np
import pandas as pd
import simulate_response as simulated
from timing import report

import txkin

CELLS, STEPS = 250, 40
TIMES = np.array([0.0, 10, 20, 30, 45, 60, 90, 120])
#: Each kind of truth, and its share of the runs. The first three are one row of the target.
KINDS = {
    "ramp": 0.5,
    "step": 0.25,
    "pulse": 0.25,
    "fourfold k_on": 1,
    "decay": 1,
    "decay, half-life known": 1,
    "saturating signal": 0.1,
    "cells differ": 0.1,
    "conditions alike": 0.1,
    "conditions differ": 0.05,
    "decay, half-life known, two hours": 0.1,
}


def experiment(kind, rng):
    """The gene, its counts, their times, and any other arguments of the fit."""
    times, how, known = TIMES, {}, {}
    mechanism = () if kind.startswith("decay") else {"fourfold k_on": ("k_on",)}.get(kind)
    gene = simulated.truth(rng, "pulse" if kind == "pulse" else "step", mechanism)
    (delay, folds), half_life = gene.changes[0], np.log(2) / gene.rest["decay"]
    if kind == "pulse":
        times = np.array(simulated.TIMES["pulse"], float)
    if kind == "fourfold k_on":
        folds["k_on"], times = 4.0, TIMES / TIMES[-1] * 5 * half_life
    if kind.startswith("decay"):
        folds["decay"] = 1 / 3 if rng.random() < 0.5 else 3
        known = {"half_life": half_life} if "known" in kind else {}
        # Five of the longer half-life, unless the course is to be the usual two hours.
        span = 5 * half_life / min(folds["decay"], 1)
        times = TIMES if "two hours" in kind else TIMES / TIMES[-1] * span
    path, share = gene, (np.arange(STEPS) + 0.5) / STEPS
    if kind in ("ramp", "saturating signal", "cells differ"):
        length = np.exp(rng.uniform(np.log(10), np.log(240 if kind == "ramp" else 80)))
        # A saturating signal approaches its end as 1 - exp(-t), with the same mean lag.
        begins = np.arange(STEPS) / STEPS * length
        begins = -length / 2 * np.log1p(-begins / length) if "saturating" in kind else begins
        steps = [{k: 1 + (fold - 1) * s for k, fold in folds.items()} for s in [*share[:-1], 1]]
        path = gene._replace(changes=list(zip(delay + begins, steps, strict=True)))
    if kind == "cells differ":
        how["level"] = rng.lognormal(-0.045, 0.3, CELLS * len(times))
    clock = times.repeat(CELLS)
    counts = simulated.counts(rng, path, clock, **how)
    if kind.startswith("conditions"):
        weaker = [
            (delay, {k: fold ** (1 if "alike" in kind else 0.7) for k, fold in folds.items()})
        ]
        counts = np.r_[counts, simulated.counts(rng, gene._replace(changes=weaker), clock)]
        clock, known = (
            np.tile(clock, 2),
            {"groups": np.repeat(["a", "b"], len(clock)), "rivals": False},
        )
    return gene, counts, clock, known


def one(kind, seed):
    """The outcome of one simulated experiment."""
    gene, counts, clock, known = experiment(
        kind, np.random.default_rng([list(KINDS).index(kind), seed])
    )
    start = time.process_time()
    fit = txkin.fit_response(counts, clock, posterior=False, **known)
    table, folds = fit.summary(), gene.changes[0][1]
    own = fit.groups().loc["a"] if "groups" in known else table
    truth = {f"{k}_fold": folds.get(k, 1.0) for k in (*simulated.RATES, "decay")}
    truth["half_life"] = np.log(2) / gene.rest["decay"] / truth["decay_fold"]
    rows = {k: (own if k in own.index else table).loc[k] for k in truth}
    covered = {k: row["profile_low"] <= truth[k] <= row["profile_high"] for k, row in rows.items()}
    life, shared = rows["half_life"], table.loc["k_on_or_decay_fold"]
    claimed = [[rate] for rate in fit.changed] + fit.either
    return {
        "half-life covered": covered.pop("half_life"),
        "half-life in range": life["any_low"] <= truth["half_life"] <= life["any_high"],
        "folds covered": np.mean(list(covered.values())),
        "every fold covered": all(covered.values()),
        "rate blamed": bool(set(fit.changed) - set(folds)),
        "set blamed": any(not set(some) & set(folds) for some in claimed),
        "true rate named": any(len(some) < 3 and set(some) & set(folds) for some in claimed),
        "decay found": "decay" in fit.changed,
        "slower decay found": "decay" in fit.changed if truth["decay_fold"] < 1 else np.nan,
        "k_on or decay, bounded": any(set(some) <= {"k_on", "decay"} for some in claimed)
        and bool(shared["identified"])
        and life["profile_high"] < np.inf,
        "half-life bounded": life["profile_high"] < np.inf,
        "upper end over truth": life["profile_high"] / truth["half_life"],
        "shared fold's span": shared["profile_high"] / max(shared["profile_low"], 1e-99),
        "pulse": fit.protocol == "pulse",
        "conditions differ": fit.difference["p_value"] < 0.05 if fit.difference else np.nan,
        "seconds": time.process_time() - start,
    }


def main(runs, kinds):
    medians = ["upper end over truth", "shared fold's span", "seconds"]
    for kind in kinds:
        table = pd.DataFrame([one(kind, seed) for seed in range(round(runs * KINDS[kind]))]).astype(
            float
        )
        rows = [
            [name, f"{column.median():.2f}" if name in medians else f"{column.mean():.1%}"]
            for name, column in table.dropna(axis=1, how="all").items()
        ]
        report(f"{kind}: {len(table)} runs", ["Outcome", "Share, or median"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or KINDS)
