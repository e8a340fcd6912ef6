"""How often is a change, or bursting, claimed: falsely, and when it is real?

    python benchmarks/study_claims.py [RUNS]

Each run goes through `fit` or `fit_groups`, and through `fit_genes`, with the defaults. The runs of
a case are the genes of one matrix, and each is judged there by its own p-values, as `fit` does.
"""

import sys

import numpy as np
import pandas as pd
from random_experiments import lognormal
from timing import report

import txkin
from txkin import rules

CELLS = 1500


def cells(rng, n, k_on=2, k_off=20, r=200, silent=0, cv=0, leak=0):
    """Counts at steady state, which are Poisson about r times a beta variable."""
    level = lognormal(rng, cv, n) * (rng.random(n) >= silent)
    return rng.poisson(level * (r * rng.beta(k_on, k_off, n) + leak))


def slides(rng, replicates, n, scatter, k_on=2, k_off=15, r=150):
    """Replicates in turn, whose k_on and r each scatter."""
    own = rng.lognormal(0, scatter, (replicates, 2))
    return np.concatenate([cells(rng, n, k_on * a, k_off, r * b) for a, b in own])


def changes_claimed(matrix, groups, replicate=None):
    """By run and command: whether each of the mean, the noise and the bursts is shown to change."""
    rows = []
    table = txkin.fit_genes(matrix, groups=groups, replicate=replicate, size=None, jobs=1)
    for counts, (_, gene) in zip(matrix, table.iterrows(), strict=True):
        changes = txkin.fit_groups(counts, groups, replicate=replicate).changes
        found = {"fit": changes.set_index("parameter")["shown"].to_dict()}
        bursts = rules.holm(gene[["k_on_p", "burst_size_p"]])
        p = {
            "mean": gene["mean_p"],
            "fano": gene["fano_p"],
            "k_on": bursts[0],
            "burst_size": bursts[1],
        }
        found["genes"] = {name: value < rules.LEVEL for name, value in p.items()}
        for command, shown in found.items():
            rows.append(
                shown | {"command": command, "bursts": shown["k_on"] or shown["burst_size"]}
            )
    return pd.DataFrame(rows).groupby("command")


def shares(table, column):
    return [f"{table[column].mean()[command]:.1%}" for command in ("fit", "genes")]


def changes(rng, runs):
    cases = {
        "30% of cells knocked out": ("bursts", {}, {"silent": 0.3}),
        "80% of cells knocked out": ("bursts", {}, {"silent": 0.8}),
        "Silent shares of 5% and 30%": ("bursts", {"silent": 0.05}, {"silent": 0.3}),
        "`cv` of 0.1 and 0.4": ("bursts", {"cv": 0.1}, {"cv": 0.4}),
        "A leak of 0 and 3": ("bursts", {}, {"leak": 3}),
        "`k_on` from 2 to 4": ("k_on", {}, {"k_on": 4}),
        "Burst size from 5 to 15": ("burst_size", {"r": 100}, {"r": 300}),
    }
    rows, groups = [], np.repeat(["a", "b"], CELLS)
    for name, (claim, *rates) in cases.items():
        matrix = np.array(
            [np.hstack([cells(rng, CELLS, **own) for own in rates]) for _ in range(runs)]
        )
        rows.append((name, claim, *shares(changes_claimed(matrix, groups), claim)))
    report(f"Two groups of {CELLS:,} cells", ["Truth", "Claim", "`fit`", "`genes`"], rows)


def model_free(rng, runs):
    rows, groups, slide = [], np.repeat(["a", "b"], CELLS), np.arange(2 * CELLS) // 500
    cases = {
        "Bursty against Poisson": (
            "fano",
            lambda: np.append(slides(rng, 3, 500, 0.05), rng.poisson(150 * 2 / 17, CELLS)),
        ),
        "A 1.3-fold mean": (
            "mean",
            lambda: np.hstack(
                [
                    cells(rng, 500, r=200 * fold * rng.lognormal(0, 0.05))
                    for fold in np.repeat([1, 1.3], 3)
                ]
            ),
        ),
    }
    for name, (claim, draw) in cases.items():
        matrix = np.array([draw() for _ in range(runs)])
        rows.append((name, claim, *shares(changes_claimed(matrix, groups, slide), claim)))
    title = "Three replicates of 500 cells in each group, with 5% scatter"
    report(title, ["Truth", "Claim", "`fit`", "`genes`"], rows)


def false_noise(rng, runs):
    rows = []
    for n in (20, 100, 1000):
        for name, rates in {
            "Rare, large bursts": (0.1, 20, 400),
            "Bursty": (2, 20, 200),
            "Nearly Poisson": (50, 5, 3),
        }.items():
            matrix = np.array([cells(rng, 3 * n, *rates) for _ in range(2 * runs)])
            table = txkin.fit_genes(
                matrix, groups=np.arange(3 * n) < n, size=None, rivals=False, jobs=1
            )
            rows.append(
                (name, f"{n:,} and {2 * n:,}", f"{(table['fano_p'] < rules.LEVEL).mean():.1%}")
            )
    report("Two identical groups", ["Gene", "Cells", "False change in the noise"], rows)


def bursting(rng, runs, n=1000):
    def dividing():
        # Powell's ages, in cells that double their size, and so their mean, before they divide.
        return 2 / (2 - rng.random(n))

    cases = {
        "Always on, with 3% doublets": lambda: rng.poisson(20 * (1 + (rng.random(n) < 0.03))),
        "Always on, in dividing cells": lambda: rng.poisson(50 * dividing()),
        "Both": lambda: rng.poisson(50 * (dividing() + dividing() * (rng.random(n) < 0.03))),
        "Bursts at (4, 20, 100)": lambda: cells(rng, n, 4, 20, 100),
    }
    rows = []
    for name, draw in cases.items():
        matrix = np.array([draw() for _ in range(runs)])
        alone = np.mean([bool(txkin.fit(m, posterior=False).bursting_shown) for m in matrix])
        together = txkin.fit_genes(matrix, size=None, jobs=1)["bursting_shown"].mean()
        rows.append((name, f"{alone:.1%}", f"{together:.1%}"))
    report(f"Bursting is shown, in {n:,} cells", ["Truth", "`fit`", "`genes`"], rows)


def two_replicates(rng, runs):
    rows, slide, truth = [], np.arange(800) // 400, {"k_on": 2, "burst_size": 10}
    for scatter in (0, 0.15, 0.3):
        matrix = np.array([slides(rng, 2, 400, scatter) for _ in range(runs)])
        fits = [
            txkin.fit(m, replicate=slide, posterior=False, rivals=False).estimates() for m in matrix
        ]
        genes = txkin.fit_genes(matrix, replicate=slide, size=None, rivals=False, jobs=1)
        for command in ("fit", "genes"):
            ends = {
                name: np.array(
                    [fit.loc[name, ["profile_low", "profile_high"]] for fit in fits], float
                ).T
                if command == "fit"
                else genes[[f"{name}_low", f"{name}_high"]].to_numpy().T
                for name in truth
            }
            held = [
                f"{np.mean((ends[k][0] <= x) & (x <= ends[k][1])):.1%}" for k, x in truth.items()
            ]
            low, high = ends["burst_size"]
            rows.append((f"{scatter:.0%}", f"`{command}`", *held, f"{np.median(high / low):.1f}"))
    header = ["Scatter", "Command", "`k_on` covered", "Burst size covered", "Its median span"]
    report("Two replicates of 400 cells at (2, 15, 150)", header, rows)


def shared_rates(rng, runs, n=600):
    rows, labels, rest = [], np.arange(3 * n) // n, {"k_on": 1, "k_off": 5, "r": 80}
    for rate in rest:
        found, folds = [], [1, 0.5, 0.25] if rate == "k_off" else [1, 2, 4]
        for _ in range(runs // 4):
            counts = np.hstack([cells(rng, n, **rest | {rate: rest[rate] * x}) for x in folds])
            named = txkin.fit_groups(counts, labels, changes=rate)
            own = named.changes[named.changes["parameter"] == rate]
            held = ((own["low"] <= folds[1:]) & (folds[1:] <= own["high"])).mean()
            free = txkin.fit_groups(counts, labels, changes="any")
            touched = rate in free.changed or any(rate in some for some in free.either)
            blamed = bool(set(free.changed) - {rate})
            rejected = named.restriction["p_value"] < rules.LEVEL
            found.append((rejected, held, rate in free.changed, touched, blamed))
        rows.append((f"`{rate}`", *(f"{share:.0%}" for share in np.mean(found, axis=0))))
    header = [
        "Rate",
        "Restriction rejected",
        "Folds covered",
        "Named",
        "Or one of two",
        "Another blamed",
    ]
    report(f"One rate changes two- and fourfold, in groups of {n} cells", header, rows)


def misfit(rng, runs, n=1000):
    def far_off(draw):
        return np.mean([not txkin.fit(draw(), posterior=False).fits for _ in range(runs // 4)])

    cases = {
        "Two states": lambda: cells(rng, n),
        "A leak and a factor on r": lambda: cells(rng, n, cv=0.3, leak=3),
        "Two kinds of cell, fivefold apart": lambda: cells(
            rng, n, 10, 20, 30 * rng.choice([1, 5], n)
        ),
        "Three kinds of cell": lambda: rng.poisson(rng.choice([3, 25, 70], n)),
    }
    rows = [(name, f"{far_off(draw):.0%}") for name, draw in cases.items()]
    report(f"No model comes close, in {n:,} cells", ["Truth", "Share of runs"], rows)


if __name__ == "__main__":
    for seed, study in enumerate(
        (changes, model_free, false_noise, bursting, two_replicates, misfit, shared_rates)
    ):
        study(np.random.default_rng([2029, seed]), int(sys.argv[1]) if sys.argv[1:] else 200)
