"""Does `fit --dose` cover the EC50, find trends and no false ones, and blame the right rate?

Give "mean" or "rates" to run only that part.
"""

import sys

import numpy as np
import pandas as pd
import simulate
from scipy import optimize
from timing import report

import txkin
from txkin.inference.bursts.analysis import dose_response
from txkin.inference.bursts.data.experiment import experiment
from txkin.inference.bursts.data.sample import Sample

DOSES = np.array([0, 0.1, 1, 10, 100, 1000])
MODEL = txkin.model("two-state")


def hill(ec50, slope):
    return lambda dose: dose**slope / (dose**slope + ec50**slope)


def usual(rng):
    return hill(simulate.log_uniform(rng, 1, 30, 1)[0], rng.uniform(0.7, 2))


def skewed(rng):
    scale = simulate.log_uniform(rng, 1, 30, 1)[0]
    return lambda dose: -np.expm1(-dose / scale)


def two_sites(rng):
    ec50 = simulate.log_uniform(rng, 0.5, 3, 1)[0]
    return lambda dose: (hill(ec50, 1.5)(dose) + hill(30 * ec50, 1.5)(dose)) / 2


def beyond(rng):
    return hill(simulate.log_uniform(rng, 300, 3000, 1)[0], 1)


def bell(rng):
    return lambda dose: hill(1, 1.5)(dose) * (1 - 0.8 * hill(100, 1.5)(dose))


def cells(rates, tuned, fold, curve, rng, replicates=3, doses=DOSES, each=200, model=MODEL):
    """Each slide's k_on and r scatter by 15%, independently."""
    dose, replicate = (x.ravel() for x in np.meshgrid(doses, range(replicates)))
    values = {name: np.full(len(dose), value) for name, value in rates.items()}
    values[tuned] *= 1 + (fold - 1) * curve(dose)
    for name in ("k_on", "r"):
        values[name] *= rng.lognormal(0, 0.15, len(dose))
    counts = model.rvs(None, rng, **{name: x.repeat(each) for name, x in values.items()})
    return counts, {"dose": dose.repeat(each), "replicate": replicate.repeat(each)}


def mean_alone(rng, fold=4.0, shape=usual, **design):
    """The part of `fit_groups` that gives `dose_response`, which needs no promoter's fit."""
    curve = shape(rng)
    counts, labels = cells(simulate.promoter("two-state", rng), "r", fold, curve, rng, **design)
    given, doses = experiment(counts, **labels), np.unique(labels["dose"])
    found = dose_response.fit(
        doses, None, [Sample(given.rows(given.dose == d)) for d in doses], False
    )
    row = {"trend": found.p_value < 0.05, "turn": found.shape == "non-monotonic"}
    if fold == 1 or shape is bell or not found.is_monotonic:
        return row
    ec50 = np.exp(optimize.brentq(lambda x: curve(np.exp(x)) - 0.5, -10, 12))
    for name, truth in (("ec50", ec50), ("max_fold", fold)):
        _, low, high = getattr(found, name)
        row |= {name: low <= truth <= high, f"{name} span": high / low if low else np.inf}
    return row | {"open": not found.is_drawn}


def means(rng, runs=200):
    cases = {
        "Fourfold rise": {},
        "No response": {"fold": 1},
        "1.5-fold rise": {"fold": 1.5},
        "Fourfold fall": {"fold": 0.25},
        "Fiftyfold rise": {"fold": 50},
        "No dose 0": {"doses": np.append(0.01, DOSES[1:])},
        "No replicates": {"replicates": 1},
        "No replicates, no response": {"replicates": 1, "fold": 1},
        "Not Hill: exponential": {"shape": skewed},
        "Not Hill: two sites": {"shape": two_sites},
        "No plateau": {"shape": beyond},
        "Rise, then fall": {"shape": bell},
    }
    columns = ["trend", "turn", "open", "ec50", "ec50 span", "max_fold", "max_fold span"]
    rows = []
    for case, how in cases.items():
        found = pd.DataFrame([mean_alone(rng, **how) for _ in range(runs)], columns=columns)
        rows.append([case, *(summed(found[name].dropna().astype(float)) for name in columns)])
    header = [
        "Trend",
        "Non-monotonic",
        "No plateau",
        "EC50 covered",
        "Span",
        "Fold covered",
        "Span",
    ]
    report(f"The mean, in {runs} runs each; coverage is of those that quote", ["", *header], rows)


def summed(column):
    if column.empty:
        return "-"
    return (
        f"{np.sort(column)[len(column) // 2]:.2g}"
        if "span" in column.name
        else f"{column.mean():.1%}"
    )


def rates(rng, runs=10):
    cases = {
        "`k_on` × 4": ("k_on", 4, usual),
        "`k_off` / 4": ("k_off", 0.25, usual),
        "`r` × 4": ("r", 4, usual),
        "`k_on` × 4, at two sites": ("k_on", 4, two_sites),
    }
    rows = []
    for case, (tuned, fold, shape) in cases.items():
        found = []
        for _ in range(runs):
            counts, labels = cells(
                simulate.promoter("two-state", rng), tuned, fold, shape(rng), rng
            )
            result = txkin.fit_groups(counts, **labels)
            claims = [[name] for name in result.changed] + result.either
            claims *= "rates" in result.sentences()
            true = [names for names in claims if tuned in names]
            found.append(([tuned] in true, bool(true), len(true) < len(claims)))
        rows.append([case, runs, *np.sum(found, axis=0)])
    header = ["Tuned", "Runs", "Named", "Named, or one of two", "An untuned rate blamed"]
    report("The rates, with the defaults", header, rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["mean", "rates"]:
        {"mean": means, "rates": rates}[part](np.random.default_rng(0))
