"""Whole experiments, drawn at random over what labs bring. No count comes from txkin's own code."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import simulate_response


class Experiment(NamedTuple):
    """A table of cells, the options that name its columns, and what is true of it."""

    cells: pd.DataFrame
    options: list[str]
    truth: dict[str, float]


def between(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def promoter(rng, mean):
    """Rates from near-frozen switching to near-Poisson counts."""
    k_on, k_off = between(rng, 0.2, 60), between(rng, 0.2, 300)
    return {"k_on": k_on, "k_off": k_off, "r": mean * (1 + k_off / k_on)}


def layout(rng, groups, cells):
    """Each cell's group and slide. Slides may be unequal, and a group may lack some days."""
    most = 1 if rng.random() < 0.45 else rng.integers(2, 7)
    unequal, paired = rng.random(2) < 0.5
    rows = []
    for group in groups:
        days = np.arange(most)
        if most > 2 and rng.random() < 0.4:
            days = np.sort(rng.choice(most, rng.integers(2, most), replace=False))
        shares = between(rng, 1, 8 if unequal else 1, len(days))
        for day, share in zip(days, shares / shares.sum(), strict=True):
            slide = f"day{day + 1}" if paired else f"{group}{day + 1}"
            rows += [(group, slide)] * max(5, round(cells * share))
    table = pd.DataFrame(rows, columns=["condition", "slide"])
    return table, bool(most > 1), bool(paired and most > 1 and len(groups) > 1)


def steady_counts(rng, rates, level, copies):
    """Each copy's count is Poisson, with a mean of r times a beta variable."""
    activity = rng.beta(rates["k_on"], rates["k_off"], (copies.max(), len(level)))
    return rng.poisson(
        rates["r"] * level * (activity * (np.arange(copies.max())[:, None] < copies)).sum(axis=0)
    )


def lognormal(rng, cv, size):
    """Factors with a mean of 1."""
    variance = np.log1p(cv**2)
    return rng.lognormal(-variance / 2, variance**0.5, size)


def describe_cells(rng, table, options, power):
    """Perhaps adds sizes and copies. Returns each cell's level and copies."""
    level, copies, n = np.ones(len(table)), np.ones(len(table), int), len(table)
    if rng.random() < 0.6:
        table["volume"] = (2000 * rng.lognormal(0, rng.uniform(0.1, 0.7), n)).round(2)
        level = (table["volume"] / table["volume"].mean()).to_numpy() ** power
        options += ["--size", "volume"]
    if rng.random() < 0.25:
        fewest = rng.integers(1, 3)
        table["copies"] = copies = fewest * rng.choice([1, 2], n, p=[0.65, 0.35])
        options += ["--copies", "copies"]
    return level, copies


def slide_factors(rng, table, scatter, paired):
    slides = table.groupby(["condition", "slide"]).ngroup().to_numpy()
    days = pd.factorize(table["slide"])[0]
    own = rng.lognormal(0, scatter, slides.max() + 1)[slides]
    return own * rng.lognormal(0, 0.2 * paired, days.max() + 1)[days]


def snapshot(rng):
    """One gene in one or two groups, for `txkin fit`. Only the second group's r may differ."""
    groups = ["control", "treated"][: rng.choice([1, 2], p=[0.7, 0.3])]
    table, replicated, paired = layout(rng, groups, between(rng, 20, 5000))
    options = ["--column", "mrna", *["--by", "condition"] * (len(groups) > 1)]
    options += ["--replicate", "slide"] * replicated + ["--paired"] * paired
    truth = {
        "size_power": rng.uniform(0.2, 1.3),
        "cv": rng.uniform(0.05, 0.5) * (rng.random() < 0.35),
        "fold": between(rng, 0.3, 3) if rng.random() < 0.5 else 1.0,
    }
    level, copies = describe_cells(rng, table, options, truth["size_power"])
    rates = promoter(rng, between(rng, 0.1, 10_000) / copies.mean())
    level *= lognormal(rng, truth["cv"], len(table))
    level *= slide_factors(rng, table, rng.uniform(0, 0.25) * replicated, paired)
    level *= np.where(table["condition"] == "treated", truth["fold"], 1)
    table["mrna"] = steady_counts(rng, rates, level, copies)
    return Experiment(table, options, truth | rates)


def matrix(rng, genes=4):
    """A few genes in the same cells, for `txkin genes`. The truth has a row for each gene."""
    table = layout(rng, ["control"], between(rng, 20, 5000))[0][[]]
    options = []
    level, copies = describe_cells(rng, table, options, 1.0)
    truth = pd.DataFrame([promoter(rng, mean) for mean in between(rng, 0.1, 10_000, genes)])
    truth["r"] /= copies.mean()
    truth["cv"] = rng.uniform(0.05, 0.5, genes) * (rng.random(genes) < 0.35)
    for i, rates in truth.iterrows():
        own = level * lognormal(rng, rates["cv"], len(table))
        table[f"gene{i}"] = steady_counts(rng, rates, own, copies)
    return Experiment(table, options, truth)


def course(rng):
    """One gene after a step, for `txkin response`, simulated reaction by reaction."""
    times = simulate_response.TIMES["step"]
    table = pd.DataFrame({"minutes": np.repeat(times, int(between(rng, 20, 700)))})
    options = ["--column", "mrna", "--time", "minutes"]
    gene, power = simulate_response.truth(rng, "step"), rng.uniform(0.2, 1.3)
    gene.rest["r"] *= between(rng, 0.03, 30)
    level, copies = describe_cells(rng, table, options, power)
    each = [
        simulate_response.counts(rng, gene, table["minutes"].to_numpy(), level=level) * (i < copies)
        for i in range(copies.max())
    ]
    table["mrna"] = np.sum(each, axis=0)
    return Experiment(table, options, gene.values | {"size_power": power})
