# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What your counts say
#
# **What do my counts say, and can I trust it?**
#
# We start from the number of mRNAs of one gene in each of many cells. We ask how often the gene
# bursts, how many mRNAs a burst makes, and what differs between conditions. The verdict comes
# first, and the rest of the page shows what it rests on.

# %% [markdown] tags=["example-only"]
# We assume the [two-state promoter](#term-two-state-model) of [Chapter 1](01_peccoud_ycart.py), and
# the [profile likelihood](#term-profile-likelihood) of [the primer](primer.py) or
# [Chapter 2](02_thermodynamic_prior.py). You will take away:
#
# - a routine for any gene: look, rehearse, fit, test, compare, claim;
# - why to measure each cell's size, and why to fit its exponent;
# - why a thousand cells on one slide are one replicate;
# - what it takes to claim a change, and to name the rate behind it;
# - a way to choose the number of cells.
#
# The example is four genes in mouse embryonic stem cells, counted by
# [single-molecule FISH](#term-smfish) ([Singer et al. 2014](#cite-singer2014)); we follow Nanog in
# detail. This command puts your own file in their place, and writes the page as a report:
#
# ```bash
# txkin run 8 -p data cells.csv -p column mrna -p by condition -p size area --out report.html
# ```
#
# The parameters are options of `txkin fit`, and the numbers are the same. Only `data` is needed.
# This chapter compares doses only as separate groups. For a curve and its EC50, use
# [`txkin fit --dose`](../docs/doses.md), which is the subject of Chapter 13.

# %% tags=["parameters"]
data = ""  # a file with a row per cell, or a histogram; empty for the book's stem-cell genes
more_data = []  # further files with the same columns; unless by says otherwise, each is a group
column = ""  # the column of counts, or with no file, one of the book's genes
frequency = ""  # the column that holds the number of cells with each count
where = ""  # conditions that rows must meet, such as "gene=MYC; area<=500"
sheet = ""  # the sheet of a workbook with several
by = ""  # a column of conditions, to compare; for a dose-response curve, use Chapter 13
reference = ""  # the condition to compare with; by default the first that can be fitted
changes = ""  # to fit conditions together: the rates that may differ, such as k_on+r, or any
replicate = ""  # a column of slides, cultures or days, or none; by default one with such a name
paired = False  # whether a replicate's label means the same in every condition
size = ""  # a column of cell sizes, to scale each cell's transcription rate
size_power = "fit"  # the exponent of size: fit, or a number
reference_size = 0.0  # the size of the cell that the rates describe; 0 for the mean size
copies = ""  # the gene copies in every cell, 1 to 8, or a column of them
area = ""  # a column of cell areas, to give copy numbers by Powell's rule
copy_model = "independent"  # whether copies are independent or synchronised
rate_per_copy = "auto"  # whether the rate per copy changes on replication: auto, fit or same
capture = 0.0  # the share of mRNAs that is detected; 0 if it is unknown
lifetime = ""  # the mRNA's mean lifetime, such as 3min, to give rates in real time
half_life = ""  # or its half-life, such as 2h; either may be a column
per = ""  # the unit of real time: second, minute or hour; by default one that suits the rates
model = "two-state"  # or leaky, silent, extrinsic, refractory, deep-off, or a scheme's YAML file
rivals = True  # whether to weigh other promoter models too
prior = "weak"  # weak, or thermodynamic for a strong E. coli promoter
posterior = True  # whether to sample the posterior; with groups, only for a prior that is not weak
precision = 1.2  # the factor within which a future experiment should fix each parameter
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import txkin
from txkin import InputError, page, plots, telegraph
from txkin.plots import LABELS, style
from txkin.words import LEVEL, estimate, listed, p_value

style.use()
rng = np.random.default_rng(seed)
if not precision > 1:
    raise InputError(f"The precision is a factor above 1, such as 1.2, not {precision:g}.")

columns = {"frequency": frequency, "by": by, "replicate": replicate, "size": size}
columns |= {"copies": copies, "area": area, "lifetime": lifetime, "half_life": half_life}
files = [name for name in (data, *more_data) if name]
cells, options = page.load_experiment(files, column, where=where, sheet=sheet, **columns)
grouped = "group" in cells
if (reference or changes) and not grouped:
    raise InputError("reference and changes are about the groups of by, which is not given.")

power = pd.to_numeric(size_power, errors="coerce")
options |= {"size_power": size_power if np.isnan(power) else float(power)}
options |= {"reference_size": reference_size or None, "capture": capture or None}
options |= {"reference": reference or None, "paired": paired, "per": per or None, "seed": seed}
options |= {"copy_model": copy_model, "rate_per_copy": rate_per_copy, "prior": prior}
options |= {"changes": changes.replace("+", " ").replace(",", " ").split() or None}
options |= {"posterior": posterior and (prior != "weak" or not grouped)}
stem_cells = txkin.datasets.cells("stem_cell_counts").groupby("gene")["mrna"]

# %%
result = txkin.fit_rows(cells, model=model, rivals=rivals, **options).per()


# %% tags=["prose"]
def spread_out(one):
    return one.estimable and one.models().loc["Poisson", "p_value"] < LEVEL


fits = result.fits if grouped else {cells.attrs["column"]: result}
# One group is studied in detail: the reference, unless others say more about bursts.
order = sorted(fits, key=lambda name: grouped and name != result.reference)
focus = max(order, key=lambda name: (spread_out(fits[name]), fits[name].estimable))
fit, fitted = fits[focus], {name: one for name, one in fits.items() if one.estimable}
inside = f" in {page.literal(f'{result.noun} {focus}')}" if grouped else ""
_ = fit.posterior  # sampled now, so that the verdict can speak of it

page.say(f"## {page.literal(cells.attrs['column'])} in brief")
page.answer(result, label="tab-verdict")
if files:
    page.account(cells.attrs["input"])

# %% [markdown]
# ## The spread of the counts is the evidence for bursts

# %% tags=["lesson", "hide-input"]
page.figure(
    plots.smfish_diagram(),
    label="fig-smfish",
    caption="""Single-molecule FISH. Each mRNA becomes a spot, and each cell gives one count. The
    cells are fixed, so none is seen twice.""",
    alt="Cells are fixed, fluorescent probes bind one gene's mRNA, and the spots are counted.",
)

# %% [markdown]
# A gene that is always on, in cells that are all alike, gives counts whose variance equals their
# mean. So the first number to look at is the [*Fano factor*](#term-fano-factor) $F$, the variance
# over the mean. Whatever a model says about bursts comes from the excess of $F$ over one, and from
# the shape of the histogram.


# %% tags=["hide-input"]
def describe(m):
    fano = m.var() / m.mean() if m.mean() > 0 else np.nan
    empty = f"{(m == 0).mean():.1%}"
    return {
        "Cells": len(m),
        "Mean": m.mean(),
        "Fano factor": fano,
        "Largest": m.max(),
        "Empty": empty,
    }


complete = cells.dropna(subset=cells.columns.intersection(["count", "size", "copies"]))
samples = dict(list(complete.groupby("group", observed=True))) if grouped else {focus: complete}
overview = pd.DataFrame([describe(one["count"]) for one in samples.values()], index=list(samples))
page.table(
    overview, digits=3, label="tab-counts", caption="The counts, before any model is fitted."
)
caption = (
    """Counts by group. The line is the median, and the thickest box holds the middle half of the
    cells. Each thinner one holds half of those that remain; dots are far-out cells."""
    if grouped
    else "The counts. Look for a second peak, a spike at zero, or cells far from the rest."
)
page.figure(
    plots.samples_figure(complete),
    label="fig-counts",
    caption=caption + (" Right: see how steeply the counts rise with size." if size else ""),
    alt=f"The distribution of mRNA counts{', beside counts against cell size' if size else ''}.",
)

# %% [markdown]
# ## A rehearsal tests the method on rates that we know
#
# A two-state promoter turns on at the rate $k_\mathrm{on}$ and off at $k_\mathrm{off}$, and makes
# mRNA at the rate $r$ while on. A cell's count is then Poisson with mean $r x$. The
# [activity](#term-activity) $x$ is the share of the recent past that the promoter spent on, and has
# the distribution $\mathrm{Beta}(k_\mathrm{on}, k_\mathrm{off})$ when time is in mRNA
# [lifetimes](#term-lifetime). Each further gene copy adds its own activity, or the same one again
# if they are synchronised. That is a recipe for counts whose rates we know.


# %%
def simulate(k_on, k_off, r, shape, n_copies=1):
    x = rng.beta(k_on, k_off, (n_copies, *shape))
    return rng.poisson(r * (n_copies * x[0] if copy_model == "synchronised" else x.sum(axis=0)))


assert abs((simulate(1, 5, 100, [100_000]) <= 20).mean() - telegraph.cdf(20, 1, 5, 100)) < 0.01

# %% tags=["hide-input"]
truth, own = {}, samples.get(focus)
if spread_out(fit):
    described = {"copies": own.get("copies"), "copy_model": copy_model, "size": own.get("size")}
    if size:
        fixed = fit.mle.get("size_power", 1 if np.isnan(power) else power)
        described |= {"size_power": np.clip(fixed, -3, 3), "reference_size": fit.reference_size}
    plain = txkin.fit(own["count"], rivals=False, posterior=False, **described)
    # At a limit some rates are 0 or infinite, so we stop just short of it.
    a, b, r, Y, _, on = (plain.mle[name] for name in LABELS)
    near = {"bursty": (a, 100 + 50 * a, (100 + 51 * a) * Y), "frozen": (on / 50, (1 - on) / 50, r)}
    if plain.status == "ok":
        rates, n_copies = near.get(plain.limit, (a, b, r)), min(plain.copy_numbers)
        truth = dict(zip(LABELS, [*rates, rates[2] / rates[1]], strict=False))
        # The cost of a fit grows with the counts and the copies.
        repeats = int(np.clip(1e5 / (own["count"].max() * n_copies**2), 20, 200))


# %%
def rehearse(n_cells, repeats):
    counts = simulate(*rates, (repeats, n_cells), n_copies)
    return txkin.fit_genes(counts, size=None, copies=n_copies, copy_model=copy_model, rivals=False)


if truth:
    trials = rehearse(min(fit.n_cells, 5000), repeats)
    covered = {k: (trials[f"{k}_low"] <= x) & (x <= trials[f"{k}_high"]) for k, x in truth.items()}

# %% tags=["prose"]
if truth:
    page.say(f"""We simulate {repeats} experiments of {min(fit.n_cells, 5000):,} cells, all of one
    size and copy number, with two-state rates that fit the counts{inside}. Then we fit each one. A
    parameter is *identified* when its 95% interval is closed at both ends.""")
    recovery = {
        "Simulated": truth,
        "Median estimate": {name: trials[name].median() for name in truth},
        "Interval holds it": {name: f"{covered[name].mean():.0%}" for name in truth},
        "Identified": {name: f"{trials[f'{name}_identified'].mean():.0%}" for name in truth},
    }
    if not files:  # In a report, these rates could pass for results.
        page.table(
            pd.DataFrame(recovery).rename(index=LABELS),
            math=True,
            digits=3,
            label="tab-rehearsal",
            caption="A simulation: known rates per mRNA lifetime, and what the fits found.",
        )
    worst, least = min(hit.mean() for hit in covered.values()), 0.95 - 3 * np.sqrt(0.0475 / repeats)
    page.say(
        f"""Each interval holds the truth in at least {worst:.0%} of the experiments, and with
        {repeats} of them chance alone can take a true 95% down to {least:.0%}. So for such a gene
        the intervals can be trusted, provided that the model is right."""
        if worst >= least
        else f"""One interval holds the truth in only {worst:.0%} of the experiments. For counts
        like these, **take the intervals below to be too narrow**."""
    )
else:
    page.say("These counts give no two-state rates with which to rehearse.")


# %% tags=["hide-input"]
def to_quote(one, key):
    row = one.estimates().loc[key, ["any_mle", "any_low", "any_high"]]
    return estimate(*row, 1 if key == "on_fraction" else np.inf)


ranges = {
    name: {LABELS[key]: to_quote(one, key) for key in list(LABELS)[3:]}
    | {"Better rival": one.better_model or "none"}
    for name, one in fitted.items()
    if one.bursting_shown is not None and "burst_size" in one.mle
}
if ranges:
    page.say("""## Quote the range that holds across models

    A promoter that leaks, or that must rest after a burst, can give nearly the same histogram as a
    two-state one with other bursts. So can cells that are silent, or that differ in their rate of
    transcription. We fit these four *rivals* too, and keep every value at which some model fits
    nearly as well as the best. [Chapter 10](10_other_promoters.py) derives this *range across
    models*, and tests it. Quote that range, with the estimate of the model that fits best. Where a
    rival does better, the range may not even overlap the two-state interval of the next section.

    In two cases there are no bursts to quote, and we give only the mean and the noise. One is that
    a gene that is always on could give the counts, in cells that differ, grow or were counted
    twice. The other is that no model comes close to the histogram.""")
if ranges and grouped:
    page.table(
        pd.DataFrame(ranges).T.rename(index=style.literal),
        math=True,
        caption=f"""The best model's estimates with their 95% ranges across models, and any rival
        that fits significantly better than two states. The burst size is in mRNAs, and the
        frequency {fit.unit}. "Any value" means that the counts set no limit.""",
    )
elif ranges:
    fig = plots.ranges_figure(fit)
    quoted = "That model's bursts" if fit.bursting_shown else "The mean and the noise"
    page.figure(
        fig,
        label="fig-ranges",
        caption=f"""(A) The counts (grey), under the model that fits best. (B) {quoted}: the
        numbers to quote. {plots.marks(fig)}""",
        alt="A histogram under a fitted curve, beside estimates with their ranges.",
    )

# %% tags=["hide-input"]
if fit.estimable:
    page.say(f"""## One model gives rates, and narrower intervals

    In this section we take the {page.literal(fit.model.name)} model to be true, so its numbers hold
    only if it is. The *profile likelihood* of a quantity is the best fit that can be had with that
    quantity held fixed. Its 95% interval holds every value at which the profile is within 1.92 of
    its peak. If the profile never falls that far on one side, the data give only a bound. No prior
    on the rates enters.""")
    # Whole curves cost far more than their ends where cells differ, and replicates widen the ends.
    if not size and fit.n_replicates == 1 and own["count"].max() * max(fit.copy_numbers) < 3000:
        page.figure(
            plots.profiles_figure(fit),
            label="fig-profiles",
            caption=f"""Profile likelihoods{inside}. The 95% interval is the shaded range above the
            dashed line. A curve that levels off above the line leaves that end open.""",
            alt="A profile likelihood for each parameter, and for what follows from them.",
        )
    if grouped:
        caption = f"Each group's estimates and 95% intervals. Rates are {fit.unit}."
        page.table(result.table(), caption=f"{caption} A bound alone is all that the counts fix.")
        if fit.posterior:
            page.table(fit.table(), caption=f"The fit{inside}, with its {prior} prior's posterior.")
    else:
        page.say(page.findings(fit, "identified", "swaps"))
    if fit.posterior and prior != "weak":
        page.say("""The thermodynamic prior describes RNA polymerase at a strong promoter in
        *E. coli*, and has no standing for other genes. Only the posterior uses it.""")

# %% [markdown] tags=["example-only"]
# ### The same cells answer more for one gene than for another
#
# A promoter that stays on for long lets the count approach its ceiling, $r$, and so cuts the tail
# of the histogram short. That cut is the only trace of $k_\mathrm{off}$ and $r$ as separate
# numbers. Brief bursts leave no such trace: double both rates, and the histogram hardly changes.

# %% tags=["example-only"]
genes = {gene: txkin.fit(m, posterior=False, rivals=False) for gene, m in stem_cells}

# %% tags=["example-only", "prose"]
rows = {
    gene: {LABELS[name]: page.estimate(one, name) for name in list(LABELS)[:4]}
    | {"Test of fit": p_value(one.goodness_of_fit["p_value"])}
    for gene, one in genes.items()
}
page.table(
    pd.DataFrame(rows).T,
    math=True,
    label="tab-genes",
    caption="The four genes: two-state estimates and 95% intervals, with rates per mRNA lifetime.",
)
page.say(rf"""For Rest the optimiser's $k_\mathrm{{off}}$ is {genes["Rest"].mle["k_off"]:.1f}, but
all that may be reported is "{page.estimate(genes["Rest"], "k_off")}". Rex1 holds the opposite
lesson. Its intervals are all closed, yet it fails the test of fit that we describe next. A narrow
interval says nothing about whether the model is right.""")

# %% tags=["hide-input"]
if fitted:
    tests = pd.Series({name: one.goodness_of_fit["p_value"] for name, one in fitted.items()})
    if tests.isna().all():
        finding = "The counts are too few to test the model"
    elif grouped:
        finding = f"The model passes its test in {sum(tests >= LEVEL)} of {tests.count()} groups"
    else:
        finding = f"The model {'fails' if tests[focus] < LEVEL else 'passes'} its test of fit"
    page.say(rf"""## {finding}

    Pool neighbouring counts until each bin expects five cells, and add up
    $(\text{{observed}} - \text{{expected}})^2/\text{{expected}}$ over the bins. If the model is
    right, this sum, $\chi^2$, is near its *degrees of freedom*: the number of bins, less one for
    the total and one for each fitted parameter. The $p$-value is the chance of a larger sum, and
    the model fails if that is below {LEVEL}. (We [leave out](../docs/methods_counts.md) the part of
    the sum that a small change of rates would remove.) To pass is weak evidence: a model can pass
    while a rival fits better, and gives other bursts.""")
    page.figure(
        plots.histograms_figure(dict(list(fitted.items())[:24]))
        if grouped
        else plots.fit_figure(fit),
        label="fig-fit",
        caption=f"""The fit over the counts (grey){" of 24 groups" * (len(fitted) > 24)},
        with any rival that does better. Look for a run of bars on one side of a curve.
        {"" if grouped else "A narrow Poisson may run off the top."}""",
        alt="Histograms of the counts under the fitted distribution.",
    )
    if not grouped:
        page.say(page.findings(fit, "fit", "models"))
    if (tests < LEVEL).any():
        page.say("""One test in twenty fails by chance. A true misfit can come from a mixture of
        cell types or cycle stages, from faulty outlines of cells, or from another kind of promoter.
        The counts alone do not say which.""")

# %% [markdown]
# ## Differences in cell size pass for bursts
#
# Larger cells usually hold more mRNA. A fit that does not know their sizes has only bursts with
# which to explain that spread, and finds them larger and rarer than they are. So let each cell's
# $r$ be multiplied by $s^\alpha$, where $s$ is its size over a
# [reference size](#term-reference-size). The [*exponent*](#term-size-exponent) $\alpha$ is 1 if
# mRNA keeps a constant concentration, and 0 if size does not matter. It differs between genes, and
# between area and volume, so the library fits it.

# %% tags=["prose"]
if not size:
    page.say("These counts come with no sizes, so their bursts include whatever size contributes.")
elif "size_power" in fit.mle and fit.estimable:
    page.say(f"The exponent{inside} is {page.estimate(fit, 'size_power')}.")
elif fit.estimable:
    page.say("Here the exponent is not fitted, so the bursts are only as good as its fixed value.")

# %% [markdown] tags=["example-only"]
# How large is the error? Let a factor $u$ that the fit does not know multiply each cell's $r$. Give
# it mean 1 and standard deviation $c$, and write $\mu$ and $F$ for the mean and Fano factor without
# it.
#
# 1. A Poisson count $m$ of mean $\lambda$ has $\langle m(m-1) \rangle = \lambda^2$. With
#    $\lambda = r u x$, averaging over cells gives
#    $\langle m(m-1) \rangle = \langle u^2 \rangle\, r^2 \langle x^2 \rangle$.
# 2. For any count, $\langle m(m-1) \rangle$ is the variance plus $\mu^2 - \mu$. The variance is
#    $F\mu$, so this is $\mu\,(F - 1 + \mu)$.
# 3. The factor leaves $\mu$ alone and multiplies step 1 by $\langle u^2 \rangle = 1 + c^2$. So the
#    Fano factor $F'$ of all the cells obeys $F' - 1 + \mu = (1 + c^2)(F - 1 + \mu)$.
#
# Brief bursts of size $Y$ have $F - 1 = Y$ and $\mu = k_\mathrm{on} Y$. So the fit reports
#
# $$
# Y' = F' - 1 = Y\,\bigl[1 + c^2 (1 + k_\mathrm{on})\bigr] .
# $$ (eq-inflated)
#
# To ignore size leaves the factor $u = s^\alpha$ unexplained. To force an exponent of 1 leaves
# $u = s^{\alpha - 1}$, which varies *more* whenever $\alpha$ is below a half. **Forcing 1 can be
# worse than doing nothing.** We try all three choices on an invented gene with $k_\mathrm{on} = 4$
# and $Y = 10$, in cells whose log sizes have a standard deviation of 0.4.

# %% tags=["example-only"]
s = rng.lognormal(0, 0.4, 3000)
choices = {"size ignored": 0, "exponent forced to 1": 1, "exponent fitted": "fit"}
found = {}
for alpha in np.linspace(0, 1, 5):
    m = simulate(4, 400, 4000 * s**alpha, s.shape)
    for name, choice in choices.items():
        how = {"size": s, "size_power": choice, "relative_size": True}
        found[name, alpha] = txkin.fit(m, rivals=False, posterior=False, **how).summary()

# %% tags=["example-only", "hide-input"]
found = pd.concat(found)[["mle", "profile_low", "profile_high"]].sort_index()
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.3))
looks = [{"color": style.VERMILION, "marker": "s"}, {"color": style.GREEN, "marker": "^"}]
looks += [{"color": style.BLUE, "marker": "o"}]


def with_intervals(ax, name, quantity, shift=0, **look):
    rows = found.loc[name].xs(quantity, level=1)
    errors = rows[["profile_low", "profile_high"]].sub(rows["mle"], axis=0).abs().T
    ax.errorbar(rows.index + shift, rows["mle"], errors, linestyle="none", markersize=4, **look)


alpha = np.linspace(0, 1, 50)
for (name, choice), look, shift in zip(choices.items(), looks, (-0.02, 0.02, 0), strict=True):
    with_intervals(left, name, "burst_size", shift, label=name, **look)
    if choice != "fit":
        c_squared = np.expm1((0.4 * (alpha - choice)) ** 2)
        left.plot(alpha, 10 * (1 + 5 * c_squared), color=look["color"], linewidth=1)
with_intervals(right, "exponent fitted", "size_power", **looks[2])
left.axhline(10, label="truth", **style.TRUTH)
right.plot(alpha, alpha, **style.TRUTH)
left.set(xlabel=r"True exponent, $\alpha$", ylabel="Burst size (mRNAs)")
right.set(xlabel=r"True exponent, $\alpha$", ylabel="Fitted exponent")
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    label="fig-exponent",
    caption=f"""Simulated experiments of {len(s):,} cells, with 95% intervals. Either fixed exponent
    is right at one end and wrong at the other, by a bias that more cells do not reduce. The thin
    lines are [Equation](#eq-inflated), which matches two moments where the fit matches the whole
    histogram.""",
    alt="The burst size is too large if size is ignored and matters, or is forced and does not. "
    "With the exponent fitted, both it and the burst size stay near the truth.",
)

# %% [markdown]
# ## Cells on one slide are one replicate
#
# The cells of one culture, fixed on one day and stained on one slide, share that day's medium and
# that slide's probe. Counting more of them measures *that sample* better, and says no more about
# the next one. To claim that a condition changes a gene, the change must stand out from the scatter
# between independent [*replicates*](#term-replicate).

# %% tags=["prose"]
if any(one.n_replicates > 1 for one in fits.values()):
    means = {name: one.replicate_means() for name, one in fits.items() if one.n_cells}
    page.table(
        pd.concat(means, names=["Group", "Replicate"]).to_frame("Mean").reset_index(),
        digits=3,
        caption="""Each replicate's mean count, per gene copy and at the reference size where those
        are given. The intervals above allow for the scatter of the bursts as well.""",
    )
else:
    page.say("These counts have no replicates, so every interval here is about these cells alone.")

# %% [markdown] tags=["example-only"]
# To see how much that matters, let each replicate's log mean stray from its condition's by a
# standard deviation $\tau$. Let one cell's count vary by a share $\sigma$ of the mean. The average
# over $J$ replicates of $n$ cells each then has, on the log scale, the variance
#
# $$
# \frac{\tau^2}{J} + \frac{\sigma^2}{J n} .
# $$ (eq-replicates)
#
# A test that pools the cells knows only the second term. Its standard error is too small by the
# factor $\sqrt{1 + n\,\tau^2/\sigma^2}$, so **the more cells we count, the more often it finds a
# change that is not there**. We simulate two identical conditions, each with three replicates, and
# scatter $k_\mathrm{on}$ and $r$ between replicates by 15%.


# %% tags=["example-only"]
def experiments(repeats, n_cells, fold=1, scatter=0.15):
    """Returns counts with a row for each experiment, and each cell's condition and replicate."""
    slide = np.repeat(np.arange(6), n_cells)
    k_on, r = rng.lognormal(0, scatter, (2, repeats, 6))[..., slide]
    counts = simulate(2 * k_on * np.where(slide < 3, 1, fold), 20, 200 * r, k_on.shape)
    return counts, np.where(slide < 3, "control", "treated"), slide


def compare_each(counts, condition, labels):
    """Returns a row for each experiment. Twenty or more in one matrix would share their scatter."""
    how = {"groups": condition, "replicate": labels, "size": None, "rivals": False}
    return pd.concat(txkin.fit_genes(some, **how) for some in np.array_split(counts, 6))


alarms = {}
for n in (20, 100, 500):
    counts, condition, slide = experiments(100, n)
    for unit, labels in {"cells": None, "replicates": slide}.items():
        table = compare_each(counts, condition, labels)
        alarms[unit, n] = (table[["mean_p", "k_on_p"]] < LEVEL).mean()
alarms = pd.DataFrame(alarms).T

# %% tags=["example-only", "hide-input"]
fig, axes = plt.subplots(1, 2, figsize=(7.2, 3.2), sharey=True)
for ax, name, title in zip(axes, alarms, ["The mean", LABELS["k_on"]], strict=True):
    for unit, look in zip(("cells", "replicates"), looks[::2], strict=True):
        ax.plot(100 * alarms.loc[unit, name], label=f"judged against {unit}", **look)
    ax.axhline(100 * LEVEL, label="promised", **style.TRUTH)
    ax.set(xscale="log", xlabel="Cells in each replicate", title=title, ylim=(-3, 100))
    style.plain_log_ticks(ax.xaxis)
axes[0].set_ylabel("False changes (%)")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
page.figure(
    fig,
    label="fig-false-changes",
    caption=f"""How often a test at the 5% level finds a change between identical conditions, in
    {len(counts)} simulated experiments at each size. With so few, a true 5% can come out anywhere
    from 1% to 9%.""",
    alt="False changes rise with the number of cells if cells are pooled, and stay low if changes "
    "are judged against replicates.",
)
page.say(f"""With {n} cells in each replicate, pooling finds a false change in the mean
{alarms.loc[("cells", n), "mean_p"]:.0%} of the time. Given the labels, the library estimates the
scatter from the replicates themselves, much as a *t*-test on their means would, and finds one
{alarms.loc[("replicates", n), "mean_p"]:.0%} of the time. If each day holds both conditions, say so
with `paired`, and whatever they share on that day cancels.""")

# %% [markdown] tags=["example-only"]
# A few replicates measure $\tau$ poorly, so all the conditions measure it together. Its
# [degrees of freedom](#term-degrees-of-freedom) are the replicates less the conditions, and even a
# condition with a single slide can be judged by the scatter of the others. We repeat the last
# comparison as if two of the treated slides had been lost.

# %% tags=["example-only"]
kept = slide < 4
lone = compare_each(counts[:, kept], condition[kept], slide[kept])

# %% tags=["example-only", "prose"]
full, short = (np.sqrt(t["mean_fold_high"] / t["mean_fold_low"]).median() for t in (table, lone))
page.say(f"""The mean now shows a false change {(lone["mean_p"] < LEVEL).mean():.0%} of the time.
The cost is in precision: a typical fold is known to within a factor of {short:.1f}, where six
slides gave {full:.1f}. With one or two degrees of freedom, a 95% interval must reach
{stats.t.ppf(0.975, 1):.1f} or {stats.t.ppf(0.975, 2):.1f} standard errors each way, which would
leave little to say about bursts. So there the library adds a
[stated prior](../docs/methods_counts.md#replicates) on the scatter of the rates and the bursts. The
mean and the noise get none, since it would hide a small change in a careful experiment.""")

# %% tags=["prose"]
CHANGES = "(A) Each group's expression. (B) Its fold changes over the reference group."
RULES = r"""## A change shows in the mean and the noise first, and in the bursts only if it can

The mean needs no model, so its fold change is the surest thing that we can say. Nor does the
*noise*, by which we mean the Fano factor. The mean is burst frequency times burst size, and the
noise hints at which has changed: larger bursts raise it, and more frequent ones do not.

A hint is not a claim, for a treatment that silences some of the cells raises the noise too. So we
ask how much log-likelihood is lost when two groups must share $k_\mathrm{on}$, or the burst size,
and let the rivals try as well. **A change is claimed only if no weighed model can do without it**
([Chapter 10](10_other_promoters.py) shows why). That takes many more cells, so a large change in
the mean may be certain while its cause stays open.

The column `shown` of `changes` marks each claim, and tables give it a star. The $p$-values are
adjusted for their number by [Holm's method](#term-holms-method). The intervals are not, so one can
exclude 1 where no change is shown."""
TOGETHER = r"""## Fitting the groups together can name the rate that changed

Fitted apart, every group has rates of its own. A *mechanism* says that only some rates differ, and
that the groups share the rest. With `changes`, we fit all the groups at once under a mechanism, and
test it against the separate fits. With `any`, we try each choice of one or two rates, and rule out
those that fall more than 6 behind in [AIC](#term-aic), both under the chosen model and across
models. A rate is said to change only if every mechanism that remains needs it."""


def show_mechanisms(groups, **label):
    found = groups.mechanisms(simpler=True)
    columns = {
        "Parameters": found["parameters"],
        "AIC over the best": found["delta_aic"].map("{:,.1f}".format),
        "Across any rivals": found["any_delta_aic"].map("{:,.1f}".format),
        "Ruled out": found["plausible"].map({True: "no", False: "yes"}),
    }
    caption = 'Each choice of the rates that differ. Under "none", the groups share them all.'
    page.table(pd.DataFrame(columns).rename_axis("Mechanism"), caption=caption, **label)
    page.say(f"> {page.literal(groups.sentences()['mechanism'])}")


if grouped and result.changes["p_value"].notna().any():
    page.say(RULES)
    if not rivals:
        page.say("Here no rivals were weighed, so the changes in bursts rest on one model.")
    fig = plots.groups_figure(result)
    page.figure(
        fig,
        caption=f"{CHANGES} {plots.marks(fig)}",
        alt="Estimates in each group, and their fold changes, with intervals.",
    )
if changes:
    page.say(TOGETHER)
    show_mechanisms(result)

# %% tags=["example-only", "prose"]
page.say(RULES)

# %% [markdown] tags=["example-only"]
# We try these rules on two treatments, with three slides a side. One triples $k_\mathrm{on}$. The
# other holds the promoter on, at a rate that leaves the mean as it was.

# %% tags=["example-only"]
(counts,), condition, slide = experiments(1, 500, fold=3)
compared = txkin.fit_groups(counts, condition, replicate=slide, posterior=False)
held_on = rng.poisson(telegraph.mean(2, 20, 200) * rng.lognormal(0, 0.15, 6)[slide])
quiet = txkin.fit_groups(np.where(slide < 3, counts, held_on), condition, replicate=slide)

# %% tags=["example-only", "hide-input"]
page.table(
    pd.concat([compared.changes_table(), quiet.changes_table()])
    .set_axis(["k_on tripled", "Held on"])
    .drop(columns="burst frequency"),
    label="tab-treatments",
    caption="""Two simulated treatments: fold changes with 95% intervals, and a star on each that is
    shown. A gene that is held on has no bursts to measure, but its noise can still be compared.""",
)
fig = plots.groups_figure(compared)
page.figure(
    fig,
    label="fig-treatment",
    caption=rf"""The simulated treatment that triples $k_\mathrm{{on}}$. {CHANGES}
    {plots.marks(fig)}""",
    alt="Estimates in a simulated control and treatment, and their fold changes, with intervals.",
)
page.say(TOGETHER)

# %% tags=["example-only"]
together = txkin.fit_groups(counts, condition, replicate=slide, changes="any", posterior=False)

# %% tags=["example-only", "prose"]
show_mechanisms(together, label="tab-mechanisms")
page.say(r"""The truth here is $k_\mathrm{on}$ alone. A mechanism that adds a second rate to the
true one fits at least as well, and pays only 2 in AIC for each added parameter, so it is seldom
ruled out. The fit can show that a rate changes, but not that the others stay the same.""")

# %% [markdown]
# ## Halving an interval takes about four times the cells
#
# The log-likelihood is a sum over cells, so its curvature at the peak grows in proportion to their
# number, $n$. The distance over which a parabola falls by 1.92 goes as one over the square root of
# its curvature. So an interval shrinks as $1/\sqrt{n}$, but only once it has closed, and for
# $k_\mathrm{off}$ and $r$ that can take many cells. To find how many, we repeat the rehearsal, and
# measure each interval by the factor $\sqrt{\text{high}/\text{low}}$ from its middle to either end.

# %% tags=["hide-input"]
numbers = [30, 100, 300, 1000, 3000, 10_000] if truth else []
factor = pd.DataFrame(index=numbers)
for n in numbers:
    trials = rehearse(n, repeats // 2)
    for name in truth:
        spread = np.sqrt(trials[f"{name}_high"] / trials[f"{name}_low"])
        factor.loc[n, name] = spread.fillna(np.inf).quantile(0.5, interpolation="higher")


# %% tags=["prose"]
def cells_needed(name):
    width, target = np.log(factor[name]), np.log(precision)
    if not (width <= target).any():
        return f"over {numbers[-1]:,}"
    i = int(np.argmax(width <= target))
    if i == 0:
        return f"{numbers[0]} or fewer"
    # A straight line on log axes; after an open interval, the first number that is enough.
    back = np.log(target / width.iloc[i]) / np.log(width.iloc[i - 1] / width.iloc[i])
    return f"about {float(f'{numbers[i] * (numbers[i - 1] / numbers[i]) ** back:.2g}'):,.0f}"


if truth:
    page.table(
        factor.map(lambda x: page.number(x) if x < np.inf else "open")
        .rename(columns=LABELS, index="{:,}".format)
        .rename_axis("Cells"),
        math=True,
        label="tab-cells-needed",
        caption=f"""A forecast for a gene like this one: the factor within which each parameter
        would be known. Each entry is the median of {repeats // 2} simulated experiments.""",
    )
    names = LABELS | {"burst_size": "the burst size"}
    guess = r"""The counts do not identify $k_\mathrm{off}$, so the simulation rests on a guess at
    it, and more cells may be needed still."""
    page.say(f"""For half of all experiments to fix a parameter to within a factor of {precision:g},
    the cells needed are {listed([f"{cells_needed(name)} for {names[name]}" for name in truth])}.
    {"" if plain.identified["k_off"] else guess} Take these as the least: they assume two states,
    and no scatter between replicates.""")
else:
    page.say("With no rehearsal, we cannot say how many cells this gene would need.")

# %% [markdown]
# ## The claims stop where the intervals do

# %% tags=["prose"]
brief = result.brief()
if files:  # A report ends with all that a paper may say, in one place.
    page.say(f"**These counts support:** {page.literal(' '.join(brief.verdict))}")
    if brief.limits:
        page.say(f"**With these limits:** {page.literal(' '.join(brief.limits))}")
bursts = any(map(spread_out, fits.values()))
proved = any(one.bursting_shown is not False for one in fitted.values())
unshown = {
    "Any burst frequency, burst size or rate.": not bursts,
    """That the gene does not burst. Small or frequent bursts leave little trace, above all when
    cells are few or many mRNAs go undetected.""": not bursts and bool(fitted),
    """Whether the spread of the counts comes from bursts, or from cells that differ. One model's
    rates hold only if it comes from bursts.""": bursts and not proved,
    """Why counts should vary less than a Poisson's. Feedback can do that, but so can spots that
    merge, a filter on counts, or averaged values.""": any(
        one.status == "less variable than Poisson" for one in fits.values()
    ),
    "That the gene is silent where no mRNA was seen, unless the assay has a positive control.": any(
        one.status == "no expression" for one in fits.values()
    ),
    """What kind of promoter this is. Models that were not weighed give the same histogram with
    other bursts, and only time-lapse imaging sees one.""": bursts and proved,
    """Any rate per minute or hour. That needs the mRNA's lifetime, or counts at several times after
    a stimulus ([Chapter 11](11_after_a_stimulus.py)).""": bursts and not fit.lifetime,
    """That a change is a change at the promoter. A longer-lived mRNA also raises the mean, and
    looks like more frequent bursts.""": grouped and not ({"lifetime", "half_life"} & set(cells)),
}
if any(unshown.values()):
    page.say("**The counts do not show:**")
    page.say("\n".join(f"- {' '.join(text.split())}" for text, true in unshown.items() if true))
if files:
    page.say(f"**Methods.** {page.literal(brief.methods)}")

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: from lifetimes to minutes
#
# Fit the two-state model to `stem_cells.get_group("Nanog")`. Suppose that the mRNA's
# [half-life](#term-half-life) is 4 hours. For how many minutes does the promoter stay on, on
# average? Call the answer `minutes_on`. Could you answer the same question for Rest?
#
# *Hint:* `txkin.fit(counts).mle` holds the estimates by name, and `.summary()` their intervals.

# %% [markdown] tags=["solution"]
# The promoter stays on for $1/k_\mathrm{off}$ lifetimes, and a lifetime is the half-life over
# $\ln 2$. For Rest, $k_\mathrm{off}$ has only a lower bound, so the time has only an upper one.
# Both answers rest on the two-state model.

# %% tags=["solution"]
alone = {"rivals": False, "posterior": False}
nanog, rest = (txkin.fit(stem_cells.get_group(gene), **alone) for gene in ("Nanog", "Rest"))
minutes_on = 240 / np.log(2) / nanog.mle["k_off"]
at_most = 240 / np.log(2) / rest.summary().loc["k_off", "profile_low"]
print(f"Nanog stays on for {minutes_on:.1f} minutes, and Rest for at most {at_most:.0f}")

# %% tags=["check"]
timed = txkin.fit(stem_cells.get_group("Nanog"), half_life="4h", rivals=False, posterior=False)
stay, wait = (1 / timed.per("minute").mle[name] for name in ("k_off", "k_on"))
page.check(
    minutes_on,
    stay,
    wrong={
        "A half-life is not a lifetime.": stay * np.log(2),
        "That is how long it stays off.": wait,
        "That is in hours.": stay / 60,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: bursts from nothing
#
# A gene is always on, with a mean of 50 mRNAs, in proportion to cell sizes that vary by $c = 0.3$.
# What burst size will a two-state fit that ignores sizes report? Call your prediction
# `false_burst`. Test it on 5,000 cells whose sizes have a gamma distribution of mean 1. Does the
# [test of fit](#term-test-of-fit) give any warning? Do the rivals?
#
# *Hint:* the two-state burst size is `txkin.fit(counts).mle["burst_size"]`.

# %% [markdown] tags=["solution"]
# A gene that is always on has $F = 1$, so the fit finds $Y' = F' - 1 = c^2 \mu$. A Poisson whose
# mean has a gamma distribution is exactly a negative binomial, so no test on the counts alone can
# expose the error. The extrinsic rival comes close, but its factor is log-normal, and enough cells
# can tell that from a gamma. The allowance for growth helps only while nearly all the sizes lie
# within a factor of four.

# %% tags=["solution"]
false_burst = 0.3**2 * 50
sizes = rng.gamma(1 / 0.3**2, 0.3**2, 5000)
steady = rng.poisson(50 * sizes)
fooled = txkin.fit(steady, posterior=False)
informed = txkin.fit(steady, size=sizes, size_power=1, posterior=False)
print(f"Predicted: {false_burst:.1f}. Fitted: {fooled.mle['burst_size']:.1f}")

# %% tags=["solution", "prose"]
page.say(f"""{page.findings(fooled, "fit", "range", "bursting")}

Now give it the sizes. {page.findings(informed, "status", "range", "bursting")}""")

# %% tags=["check"]
page.check(
    false_burst,
    4.5,
    hint="A gene that is always on has a Fano factor of one.",
    wrong={"That is the Fano factor.": 5.5, "Variances go as the square of c.": 15},
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a drug that never touches the promoter
#
# A gene has the rates $(1, 50, 500)$ per mRNA lifetime. A drug doubles that lifetime and does
# nothing else. Simulate 2,000 cells with the drug and 2,000 without, and compare them with
# `txkin.fit_groups`. Which parameter seems to change? Set `seems_to_change` to `"k_on"` or
# `"burst_size"`. Then give the fit each group's `lifetime`, as a dict.
#
# *Hint:* `telegraph.rvs(k_on, k_off, r, cells, rng)` simulates counts, and the result's `changes`
# has a $p$-value for each parameter.

# %% [markdown] tags=["solution"]
# Every rate per lifetime doubles, and the ratio $r/k_\mathrm{off}$ stays as it was. So the drug
# looks like an activator that doubles the burst frequency. Only measured lifetimes tell them apart.

# %% tags=["solution"]
control = telegraph.rvs(1, 50, 500, 2000, rng)
drug = telegraph.rvs(2, 100, 1000, 2000, rng)
both, dosed = np.r_[control, drug], np.repeat(["control", "drug"], 2000)
blind = txkin.fit_groups(both, dosed, **alone)
aware = txkin.fit_groups(both, dosed, lifetime={"control": "1h", "drug": "2h"}, **alone)
p_values = blind.changes.set_index("parameter")["p_value"]
seems_to_change = p_values[["k_on", "burst_size"]].idxmin()
print(seems_to_change, "seems to change")

# %% tags=["solution", "prose"]
page.table(
    pd.concat([blind.changes_table(), aware.changes_table()])
    .set_axis(["Ignored", "Given"])
    .rename_axis("Lifetimes"),
    label="tab-drug",
    caption="Fold changes with the drug, and their 95% intervals. A star marks one that is shown.",
)

# %% tags=["check"]
page.check(
    seems_to_change, "k_on", wrong={"Does the lifetime enter the ratio of two rates?": "burst_size"}
)

# %% [markdown] tags=["exercise"]
# ### Exercise: longer bursts, or faster ones?
#
# A gene has the rates $(2, 200, 1000)$, and two doses of a drug multiply $r$ by 2 and by 4.
# Simulate 1,000 cells of each of the three groups, and fit them with `changes="any"` and
# `rivals=False`. Which of `"k_on"`, `"k_off"` and `"r"` cannot explain the groups alone? Call it
# `ruled_out`. Why can the fit not choose between the other two?
#
# *Hint:* `telegraph.rvs(k_on, k_off, r, random_state=rng)` takes an array with each cell's $r$. The
# result's `mechanisms()` ranks the choices by AIC, and its `changed` and `either` name the rates
# that must differ.

# %% [markdown] tags=["solution"]
# The noise rises with the dose, which more frequent bursts cannot do. But these bursts are brief,
# so the counts know only their size, $r/k_\mathrm{off}$, and halving $k_\mathrm{off}$ does what
# doubling $r$ does. A result lists such a pair under `either`: one of them must have changed.

# %% tags=["solution"]
dose = np.repeat([0, 1, 2], 1000)
dosed_counts = telegraph.rvs(2, 200, 1000 * 2**dose, random_state=rng)
joint = txkin.fit_groups(dosed_counts, dose, changes="any", **alone)
ruled_out = joint.mechanisms().loc[["k_on", "k_off", "r"], "delta_aic"].idxmax()
print(ruled_out, "is ruled out. At least one of these changes:", joint.either or joint.changed)

# %% tags=["check"]
page.check(
    ruled_out,
    "k_on",
    wrong={"That is the rate that changed.": "r", "Longer bursts are larger too.": "k_off"},
)

# %% [markdown] tags=["exercise"]
# ### Exercise: two slides are not two conditions
#
# Two slides hold 2,000 cells each from one culture. Counts vary between cells by 75% of the mean,
# and slides vary in their log mean by a standard deviation of 0.1. How often will a test that pools
# the cells call the means different at the 5% level? Call your prediction of that share
# `false_alarms`, and test it by simulation. At how many cells a slide, `cells_enough`, is the error
# from counting as small as the scatter between slides? What should you do with the time that you
# save?

# %% [markdown] tags=["solution"]
# By [Equation](#eq-replicates), the test's statistic is a standard normal stretched by
# $\sqrt{1 + n\,\tau^2/\sigma^2}$, and it raises an alarm beyond $\pm 1.96$. The two terms of the
# variance are equal at $n = \sigma^2/\tau^2$. Well beyond that, more cells do little for the mean,
# and more replicates do much. The bursts still gain from cells, since each one tells less about
# them.

# %% tags=["solution"]
false_alarms = 2 * stats.norm.sf(1.96 / np.sqrt(1 + 2000 * 0.1**2 / 0.75**2))
cells_enough = 0.75**2 / 0.1**2
level = rng.lognormal(np.log(100), 0.1, (2, 500, 1))
pair = rng.poisson(level * rng.gamma(1 / 0.5525, 0.5525, (2, 500, 2000)))  # 0.5525 + 1/100 = 0.75²
alarmed = stats.ttest_ind(pair[0], pair[1], axis=1).pvalue < 0.05
print(f"Share of false alarms: {false_alarms:.3f} predicted, {alarmed.mean():.3f} simulated")
print(f"The two errors are equal at {cells_enough:.0f} cells")

# %% tags=["check"]
page.check(
    false_alarms,
    0.746,
    rtol=0,
    atol=0.005,
    hint="Give the formula's value. By what factor is the standard error too small?",
    wrong={
        "That is what the test promises.": 0.05,
        "Alarms come from both tails.": 0.373,
        "Each slide has 2,000 cells, and that is n.": 2 * stats.norm.sf(1.96 / np.sqrt(72.1)),
        "A standard error is the square root of a variance.": 2 * stats.norm.sf(1.96 / 36.6),
    },
)
page.check(
    cells_enough,
    56.25,
    hint="Set the two terms of the variance equal.",
    wrong={"Compare variances, and not standard deviations.": 7.5},
)
