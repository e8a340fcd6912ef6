"""Counts over time beside LSODA, `expm_multiply` and L-BFGS-B, and the solver's accuracy.

Usage: bench_response.py [PART...], to run only some parts.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import baselines_course as baselines
import exact_course
import numpy as np
import pandas as pd
from bench_matrix import command
from timing import duration, report, seconds

import txkin
from txkin.models.bursts.history import History
from txkin.solvers.transient import DEEPEST, Wanted

NAMES = (*baselines.RATES, "decay")
#: k_off and r. In each case k_on steps from 0.03 to 0.12, and the decay rate is 0.025.
CASES = [(0.5, 7.0), (10.0, 140.0), (1e4, 1.4e5)]
TOLERANCES = list(itertools.product(10.0 ** -np.arange(4, 10), 10.0 ** -np.arange(9, 30, 3)))


def dusp1(until=np.inf):
    rows = txkin.datasets.load("dusp1_induction").query("minutes <= @until")
    rows = rows.groupby(["minutes", "mrna"], as_index=False)["cells"].sum()
    return (rows["minutes"].to_numpy(float), np.array(rows["mrna"])), np.array(rows["cells"])


def error(logs, exact):
    return np.max(np.abs(logs - exact) / np.maximum(1, np.abs(exact)))


def loosest(before, after, delay, table, exact):
    """LSODA's quickest tolerances that meet the accuracy that txkin promises."""
    timed = []
    for tolerances in TOLERANCES:
        start = time.process_time()
        logs = baselines.log_probabilities(
            baselines.by_lsoda, before, after, delay, table, tolerances
        )
        timed.append((error(logs, exact) > 1e-6, time.process_time() - start, tolerances))
    return min(timed)[2]


def ours(before, after, delay, table, sets=1):
    times, first = np.unique(table[0], return_index=True)
    wanted = Wanted(times, np.append(first, len(table[1])), table[1], 1, DEEPEST, 10_000, 1e9)
    # Neighbouring sets, as a search asks for them.
    near = np.exp(np.linspace(0, 0.01, sets))
    phases = [dict(zip(NAMES, np.outer(rates, near), strict=True)) for rates in (before, after)]
    history, model = History(phases, np.outer([0.0, delay], near)), txkin.model("two-state")
    return lambda: model.log_course(wanted, history)


def likelihood():
    table, rows = dusp1()[0], []
    for k_off, r in CASES:
        case = (0.03, k_off, r, 0.025), (0.12, k_off, r, 0.025), 0.0, table
        exact = baselines.log_probabilities(baselines.by_lsoda, *case, (1e-11, 1e-35))
        tolerances = loosest(*case, exact)

        def theirs(solver, case=case, tolerances=tolerances):
            return lambda: baselines.log_probabilities(solver, *case, tolerances)

        one, eight, lsoda = seconds(ours(*case), ours(*case, 8), theirs(baselines.by_lsoda))
        # Its work grows with the fastest rate, and near the bursty limit would take minutes.
        series = seconds(theirs(baselines.by_expm_multiply), rounds=1)[0] if r < 1e3 else np.inf
        best, wrong = min(lsoda, series), error(ours(*case)()[0], exact)
        times = map(duration, (one, lsoda))
        ratios = f"{best / one:.0f}×", f"{8 * best / eight:.0f}×"
        rows.append((f"{k_off:g}, {r:g}", *times, duration(series), *ratios, f"{wrong:.0e}"))
    header = ["k_off, r", "txkin", "LSODA", "expm_multiply", "One set", "Eight sets", "Error"]
    report("The DUSP1 likelihood at twelve times", header, rows)


def comparison():
    table, cells = dusp1(90)

    def fit(rivals=False):
        options = {"frequency": cells, "posterior": False, "rivals": rivals}
        return txkin.fit_response(table[1], table[0], "step", **options)

    heights, [time_taken] = fit().mechanisms()["log_likelihood"], seconds(fit, rounds=3)
    # txkin's time includes three more mechanisms, in which the decay changes.
    heights = heights[~heights.index.str.contains("decay")]
    best = (0.04, 1.3, 16, 0.026), (0.1, 0.6, 16, 0.026), 16.0, table
    tolerances = loosest(*best, ours(*best)()[0])
    start = time.process_time()
    # It is told which two windows hold the six maxima, and so is spared the other six.
    theirs = {
        name: max(
            baselines.maximum(name.split("+"), window, table, cells, tolerances)
            for window in ((10, 20), (20, 30))
        )
        for name in heights.index
    }
    taken = time.process_time() - start
    short = ", ".join(f"{heights[name] - ll:.2f}" for name, ll in theirs.items())
    row = duration(time_taken), duration(taken), f"{taken / time_taken:.0f}×", short
    header = ["txkin, with intervals", "L-BFGS-B on LSODA", "Ratio", "Its maxima fall short by"]
    report("Six mechanisms on DUSP1, to 90 minutes", header, [row])


def accuracy(sets=20):
    rng = np.random.default_rng(0)
    worst, deepest = np.array([exact_course.random_case(rng) for _ in range(sets)]).T
    rows = [(f"{sets} random schemes", f"{worst.max():.0e}", f"{deepest.min():.0f}")]
    exact = exact_course.bursty(400, (0.5, 0.4), (2, 1.5), 0.7, 0.4)
    rest = {"k_on": 0.5, "k_off": 1e20, "r": 0.4e20, "decay": 0.7}
    found = txkin.Transient(rest, {0: {"k_on": 2, "r": 1.5e20}}).logpmf(np.arange(401), 0.4)
    rows.append(("The bursty limit", f"{error(found, exact):.0e}", f"{exact.min():.0f}"))
    report("Against 40-digit arithmetic", ["Case", "Worst error", "Least ln P"], rows)


def commands():
    rng, minutes = np.random.default_rng(0), np.unique(dusp1()[0][0]).repeat(5000)
    rest = {"k_on": 0.04, "k_off": 1.3, "r": 4 * 16, "decay": 0.026}
    made = txkin.Transient(rest, {16: {"k_on": 0.1, "k_off": 0.6}}).rvs(minutes, rng)
    area = rng.lognormal(0, 0.3, len(minutes)).clip(max=4)
    cells = {"minutes": minutes, "mrna": rng.binomial(made, area / 4), "area": area}
    cells["replicate"] = rng.integers(3, size=len(minutes))
    induction, block = (
        [txkin.datasets.path(f"dusp1_{name}"), "--frequency", "cells"]
        for name in ("induction", "block")
    )
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(cells).to_csv(large := Path(folder, "cells.csv"), index=False)
        cases = {
            "The DUSP1 block": [*block, "--protocol", "block"],
            "The induction, to 90 minutes": [*induction, "--where", "minutes<=90"],
            "The whole induction": induction,
            "STL1": [
                txkin.datasets.path("stl1_pulse"),
                "--frequency",
                "cells",
                "--time",
                "seconds",
            ],
            "Nine doses at twelve times": [
                txkin.datasets.path("dusp1_doses"),
                "--column",
                "nuclear",
                "--dose",
                "dose_nM",
            ],
            "60,000 cells, with sizes and three replicates": [large, "--size", "area"],
        }
        usual = "--column", "mrna", "--time", "minutes"
        command("response", *cases["The DUSP1 block"], *usual)
        used = {name: command("response", *usual, *own) for name, own in cases.items()}
    rows = [(name, duration(taken), f"{peak / 1e9:.2f} GB") for name, (taken, peak) in used.items()]
    report("The command, with its defaults", ["Data", "Time", "Peak memory"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, likelihood, comparison, accuracy)}
    for name in sys.argv[1:] or parts:
        parts[name]()
