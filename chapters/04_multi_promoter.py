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
# # One promoter or two
#
# **What changes when some cells carry two promoters?**
#
# A cell that has copied a gene should hold twice the mRNA. But twice the mean can come with very
# different noise, according to whether the two copies switch together or each goes its own way. We
# derive both, fit them to cells with one copy and with two, and ask whether either is good enough.
# Two classes of cells are a far harder test than one histogram, because the same three rates must
# now explain both.

# %% [markdown] tags=["lesson"]
# We assume the [generating function](#term-generating-function) of
# [Chapter 1](01_peccoud_ycart.py), the [ridge](#term-ridge) and the [prior](#term-prior) of
# [Chapter 2](02_thermodynamic_prior.py), and the classes of [Chapter 3](03_powell_ages.py). You
# will take away:
#
# - the difference between adding two promoters and mixing two kinds of cell;
# - how the [Fano factor](#term-fano-factor) tells independent copies from synchronised ones;
# - that the better of two models can still be wrong, and how to see where;
# - how a comparison can turn on an assumption that both models share.

# %% tags=["parameters"]
data = ""  # a file of mRNA counts in single cells; empty for the book's example
column = ""  # the column that holds the counts, if more than one could
frequency = ""  # the column that holds the number of cells in each row, if any
area = ""  # the column that holds each cell's area; give this or copies
copies = ""  # the column that holds each cell's gene copy number, 1 or 2
where = ""  # conditions that rows must meet, such as "gene=MYC; area<=500"
sheet = ""  # the sheet to read, if the file is a workbook with several
replication_age = 0.333333  # the age at which the gene is copied, as a share of the cell cycle
margin = 0.1  # cells within this much of that age are left unclassified
prior = ""  # weak or thermodynamic; if empty, weak for your data and thermodynamic for the example
lifetime = ""  # the mRNA's mean lifetime, such as 3min, for rates per second
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import txkin
from txkin import InputError, datasets, page, plots, telegraph
from txkin.inference.bursts import copy_models
from txkin.models.bursts import copies as two_copies
from txkin.models.bursts import powell, promoter, thermodynamic
from txkin.plots import LABELS, style
from txkin.words import p_value

style.use()
rng = np.random.default_rng(seed)
RATES, MODELS = ["k_on", "k_off", "r"], ["independent", "synchronised"]
prior_name = prior or ("weak" if data else "thermodynamic")
if prior_name not in ("weak", "thermodynamic"):
    raise InputError(f"The prior is weak or thermodynamic, not {prior!r}.")
seconds = txkin.lifetime_seconds(lifetime or (None if data else "3min"))
columns = {"frequency": frequency, "area": area, "copies": copies, "where": where, "sheet": sheet}
cells = page.load_classes(data, column, replication_age, margin, **columns)
names = page.class_names(cells)
classes = {n: cells["count"][cells["copies"] == n].dropna().to_numpy(int) for n in (1, 2)}

# %% [markdown]
# ## Two classes give two means and two Fano factors
#
# These four numbers are what any model of the second copy must explain. `classes[1]` and
# `classes[2]` hold the counts of the cells judged to have one copy and two.

# %%
means = np.array([c.mean() for c in classes.values()])
fanos = np.array([c.var(ddof=1) for c in classes.values()]) / means

# %% tags=["prose"]
page.say(f"""{page.introduce(cells)} We use {len(classes[1]):,} {names[1].lower()} cells and
{len(classes[2]):,} {names[2].lower()} ones. From the first class to the second, the mean goes from
{page.number(means[0])} to {page.number(means[1])}, a factor of {means[1] / means[0]:.2f}, and the
Fano factor from {page.number(fanos[0])} to {page.number(fanos[1])}.""")
if data:
    page.account(cells.attrs["input"])
    page.say(page.replication_check(cells, replication_age, margin))
elif (round(replication_age, 3), margin) != (0.333, 0.1):
    page.say("""**The classes do not follow your `replication_age` and `margin`.** The book's table
    records each cell's class and not its area, so it cannot be cut at another threshold. Only the
    mixture and the prior change.""")
page.figure(
    plots.classes_figure(classes, names),
    label="fig-classes",
    caption="The counts in the two classes. We shall fit both at once, with one set of rates.",
    alt="Histograms and cumulative distributions of mRNAs per cell, for two classes of cells.",
)

# %% [markdown]
# ## Independent copies keep the Fano factor, and synchronised ones raise it
#
# Write $P_1(m)$ for the distribution of one copy
# ([Equation](01_peccoud_ycart.py#eq-peccoud-ycart)), and $P_2(m)$ for that of a cell with two
# copies. In the Poisson–beta reading, each copy has its own [activity](#term-activity) $x$, and the
# cell's count is Poisson with mean $r\,(x_1 + x_2)$. Everything depends on how $x_1$ and $x_2$ are
# related.
#
# [*Synchronised copies*](#term-synchronised-copies) switch together, as they would if both
# followed one fluctuating signal. Then $x_1 = x_2$, and the pair is a single promoter of twice the
# strength:
#
# $$
# P_2(m) = P_1(m \mid k_\mathrm{on}, k_\mathrm{off}, 2r) .
# $$ (eq-synchronised)
#
# [*Independent copies*](#term-independent-copies) each switch on their own, as they would if
# switching were the chance arrival of molecules at that piece of DNA. The cell holds $m$ mRNAs if
# one copy made $j$ of them and the other made the rest, so $P_2$ is a
# [*convolution*](#term-convolution):
#
# $$
# P_2(m) = \sum_{j=0}^{m} P_1(j)\,P_1(m - j) .
# $$ (eq-convolution)
#
# Both double the mean. For independent copies the variances add as well, so the Fano factor does
# not change. For synchronised ones, recall from [Equation](01_peccoud_ycart.py#eq-fano) that the
# Fano factor less one is proportional to $r$:

# %% tags=["prose"]
page.table(
    pd.DataFrame(
        [
            ["Independent", "Unchanged", "Bursts come twice as often"],
            ["Synchronised", "Doubled", "Bursts are twice as large"],
        ],
        columns=["Two copies", "Fano factor, less one", "In the bursty limit"],
    ).set_index("Two copies"),
    label="tab-two-ways",
    caption="What a second copy does to the counts.",
)

# %% tags=["lesson"]
m, (k_on, k_off, r) = np.arange(120), (2, 10, 60)
one = telegraph.pmf(m, k_on, k_off, r)
together = telegraph.pmf(m, k_on, k_off, 2 * r)
apart = np.convolve(one, one)[: len(m)]

assert np.allclose(apart, telegraph.pmf(m, k_on, k_off, r, copies=2))

# %% tags=["lesson", "hide-input"]
fig, ax = plt.subplots(figsize=(6.4, 3.2))
plots.pmf(ax, one[:70], label="one copy", color=style.GREY, linestyle=":")
plots.pmf(ax, apart[:70], label="two, independent")
plots.pmf(ax, together[:70], label="two, synchronised", **style.RIVAL)
ax.set(xlabel="mRNAs per cell", ylabel="Probability")
ax.legend()
page.figure(
    fig,
    label="fig-two-ways",
    caption=f"""Two ways to double a promoter with the rates ({k_on}, {k_off}, {r}). The means are
    equal. Independent copies fill each other's silences, so they leave fewer cells nearly
    empty.""",
    alt="The distribution of one copy, and two of twice its mean; the synchronised one is wider.",
)

# %% tags=["prose"]
page.say(f"""From our first class's Fano factor, independent copies predict
{page.number(fanos[0])} for the second class and synchronised ones {page.number(2 * fanos[0] - 1)}.
We saw {page.number(fanos[1])}. That is only a hint, since it uses two numbers and has no error bar.
The likelihood will use every cell.""")

# %% [markdown]
# ## A population averages probabilities
#
# A cell picked from the whole culture has one copy with probability $\phi$
# ([Equation](03_powell_ages.py#eq-one-copy)), and two otherwise. The two cases exclude each other,
# so their probabilities add:
#
# $$
# P(m) = \phi\,P_1(m) + (1 - \phi)\,P_2(m) .
# $$ (eq-mixture)
#
# This is a [*mixture*](#term-mixture). Do not confuse it with [Equation](#eq-convolution): that
# adds the mRNAs of two promoters inside one cell, and this pools two kinds of cell. And when your
# code holds logarithms, do not average those. The result would be $P_1^\phi\,P_2^{1 - \phi}$, which
# is large only where *both* distributions are, and does not add up to one.

# %%
phi = float(powell.cdf(replication_age))

# %% tags=["lesson"]
mixture = phi * one + (1 - phi) * apart
mistake = np.exp(phi * np.log(one[:60]) + (1 - phi) * np.log(apart[:60]))

assert np.allclose(mixture, np.exp(two_copies.mixture_logpmf(m, k_on, k_off, r, 1 - phi)))

# %% tags=["lesson", "prose"]
page.say(rf"""For the promoter above and $\phi$ = {phi:.3f}, the mixture adds up to
{mixture.sum():.3f}, and the average of logarithms to {mistake.sum():.3f}.""")

# %% [markdown]
# ## A second copy shifts the prior
#
# The mixture also changes Chapter 2's prior. Take its odds of binding, $K$
# ([Equation](02_thermodynamic_prior.py#eq-odds)), to describe the mean of a whole culture, as if
# each cell had one promoter. There are really $2 - \phi$ per cell, so each must be on less often.
# With $\rho = k_\mathrm{on}/k_\mathrm{off}$, equate the two means and solve:
#
# $$
# \begin{aligned}
# (2 - \phi)\,\frac{\rho}{1 + \rho} &= \frac{K}{1 + K}, \\
# \rho &= \frac{K}{(2 - \phi)(1 + K) - K} .
# \end{aligned}
# $$ (eq-ratio)
#
# For $K \ll 1$, this is about $K/(2 - \phi)$, so the prior's centre moves down by $\ln(2 - \phi)$.
# We use that approximation, and widen the bounds on $k_\mathrm{off}$ and $r$ to
# 2,500.

# %%
shifted = txkin.ThermodynamicPrior().for_two_classes(replication_age)

# %% tags=["prose"]
chosen = shifted if prior_name == "thermodynamic" else txkin.WeakPrior()
K = np.exp(txkin.ThermodynamicPrior().mu)
gap = thermodynamic.rate_ratio(K, phi, exact=False) / thermodynamic.rate_ratio(K, phi) - 1
if prior_name == "weak":
    use = """That prior describes one promoter in *E. coli*, so the fits below **do not use it**.
    They use the weak prior, which assumes nothing about the organism."""
elif data:
    use = """The fits below use this prior, as you asked. **It describes one promoter in *E. coli*,
    and may not suit your gene**, so we also give the result with no prior."""
else:
    use = "The fits below use this prior, and we also give the result with no prior."
page.say(rf"""The centre becomes $\mu$ = {page.number(shifted.mu, 5)}. At $K$ = {K:.3f} the
approximate $\rho$ is {gap:.0%} above the exact one, which is small beside the prior's width.
{use}""")

# %% [markdown] tags=["lesson"]
# ## Simulated cells test whether the two models can be told apart
#
# Each cell's class says which distribution it came from, so the fit needs no mixture. If $n_{1,m}$
# and $n_{2,m}$ cells of the two classes hold $m$ mRNAs,
#
# $$
# \ell = \sum_m n_{1,m} \ln P_1(m) + \sum_m n_{2,m} \ln P_2(m) .
# $$
#
# Both copy models have the same three rates, so we can compare their
# [log-likelihoods](#term-likelihood) directly: a lead of 3 is odds of about 20 to 1. To test this,
# simulate 1,000 cells of each class, reaction by reaction and under each model in turn, and fit
# both models to both.


# %% tags=["lesson"]
def simulate(strength):
    return promoter.snapshot(k_on, k_off, strength, cells=1000, seed=rng.integers(2**32))


number = np.repeat([1, 2], 1000)
worlds = {
    "independent": np.r_[simulate(r), simulate(r) + simulate(r)],
    "synchronised": np.r_[simulate(r), simulate(2 * r)],
}
trials = {}
for truth, sample in worlds.items():
    for model in ("independent", "synchronised"):
        trials[truth, model] = txkin.fit(
            sample, copies=number, copy_model=model, posterior=False, rivals=False
        )

# %% tags=["lesson", "prose"]
rows = []
for (truth, model), trial in trials.items():
    intervals = page.estimates(trial)["95% interval"].iloc[[0, 3]]
    lead = trial.max_log_likelihood - trials[truth, truth].max_log_likelihood
    rows.append({"Truth": truth, "Fitted": model, **intervals, r"$\Delta\ell$": lead})
page.table(
    pd.DataFrame(rows),
    label="tab-simulated",
    caption=rf"""95% profile intervals, where the true $k_\mathrm{{on}}$ is {k_on} and the true
    burst size is {r / k_off:g}. The last column is the log-likelihood less that of the right model.
    See what the wrong model does to the estimates, as well as to the likelihood.""",
    math=True,
    digits=3,
)

# %% [markdown]
# ## Two choices make six accounts of the cells
#
# Real cells may break two assumptions that both copy models share, and that have nothing to do with
# switching: every cell is in the right class, and a copy works as hard with a partner as alone. So
# each copy model comes in three variants, and we call each of the six combinations an *account*
# ([Figure](#fig-accounts)).
#
# - **Plain.** Both assumptions hold, so the mean must double.
# - **[Impure classes](#term-impure-classes).** Sorting cells makes mistakes
#   ([Figure](03_powell_ages.py#fig-explore)). Let a share $w_i$ of class $i$ truly have two copies.
#   Each class is then a mixture, $(1 - w_i)\,P_1 + w_i\,P_2$, and we fit $w_1$ and $w_2$ with flat
#   priors.
# - **Another rate per copy.** A cell may turn each copy down once it has two, which is called
#   [*dosage compensation*](#term-dosage-compensation). Let each copy in a two-copy cell transcribe
#   at $q\,r$, and fit $q$.

# %% tags=["prose"]
page.figure(
    plots.copy_models_diagram(),
    label="fig-accounts",
    caption=r"""A map of the six accounts: choose one box from each half. Above, bars mark when each
    copy is on. Below, each square is a copy of the gene, drawn smaller if it is turned down. All
    six have the rates $k_\mathrm{on}$, $k_\mathrm{off}$ and $r$. The first choice sets the noise of
    two-copy cells, and the second their mean.""",
    alt="Two ways for copies to switch, independent or synchronised, times three variants of the "
    "classes: plain, impure, or with another rate per copy.",
)

# %% [markdown]
# `copy_models.compare` fits all six to the measured cells. We look at the two plain accounts first,
# and come back to the other four, the *repairs*, once we have seen whether they are needed.

# %%
accounts = copy_models.compare(cells["count"], cells["copies"], prior=chosen, seed=seed)

# %% tags=["prose"]
plain = {model: accounts[model, "plain"] for model in MODELS}
better, worse = sorted(plain.values(), key=lambda account: -account.log_likelihood)
lead = better.log_likelihood - worse.log_likelihood
if lead < 3:
    heading = "These counts do not tell the two copy models apart"
    heading += ", and reject both" if max(better.p_value, worse.p_value) < 0.05 else ""
else:
    heading = f"{better.copy_model.capitalize()} copies do better"
    heading += ", but not well enough" if better.p_value < 0.05 else ""
page.say(f"## {heading}")
fits = {model.capitalize(): account.fit for model, account in plain.items()}
in_seconds = f", and per second for a lifetime of {seconds:,.0f} s" if seconds else ""
if seconds:
    fits |= {f"{name}, per second": fit.per_second(seconds) for name, fit in fits.items()}
page.table(
    page.posteriors(fits),
    label="tab-rates",
    caption=f"""The rates of one copy under the {prior_name} prior: the MAP and 95% HPD interval,
    per mRNA lifetime{in_seconds}.""",
    math=True,
)
page.figure(
    plots.corner_plot(
        better.fit.posterior.draws[RATES],
        [plots.label(name, "per lifetime") for name in RATES],
        log=True,
    ),
    label="fig-corner",
    caption=f"""The posterior for {better.copy_model} copies, with the regions that hold 50% and 95%
    of each pair. Compare its ridge with the intervals of [Table](#tab-no-prior).""",
    alt="A corner plot of the posterior of the three rates, on logarithmic axes.",
)
no_prior = {model.capitalize(): account.fit for model, account in plain.items()}
no_prior["Copies ignored"] = txkin.fit(cells["count"], posterior=False, rivals=False)
page.table(
    pd.DataFrame({name: page.estimates(fit)["95% interval"] for name, fit in no_prior.items()}),
    label="tab-no-prior",
    caption="""The result with no prior: 95% profile intervals, per mRNA lifetime. The last column
    fits one promoter to all the cells, and so uses neither the classes nor a replication age.""",
    math=True,
)
found = {
    model: page.findings(account.fit, "sampler", "identified", "prior")
    for model, account in plain.items()
}
heights = [f"−{-account.fit.max_log_likelihood:,.2f}" for account in plain.values()]
page.say(f"""With no prior, independent copies reach a log-likelihood of {heights[0]}, and
synchronised ones {heights[1]}.""")
if len(set(found.values())) == 1:
    page.say(f"**Under both models.** {found['independent']}")
else:
    for model, sentences in found.items():
        page.say(f"**{model.capitalize()} copies.** {sentences}")

# %% [markdown]
# A comparison says which model is better, and not whether either is good. For that, set each class
# against its own prediction.

# %% tags=["hide-input"]
observed = np.bincount(cells["count"].dropna().to_numpy(int))
width = plots.bin_width(observed)
span = np.arange(len(observed) + width)
page.figure(
    plots.class_fits_figure(classes, names, {model: a.pmf(span) for model, a in plain.items()}),
    label="fig-misfits",
    caption="""Each class against both models, at their MAPs. Below is each bar's misfit, data less
    model, in standard deviations. A good model stays in the grey band about 19 times in 20, with no
    long runs on one side of zero.""",
    alt="Two histograms, each under two fitted curves, above the residuals of those curves.",
)
page.figure(
    plots.classes_figure(classes, names, better.pmf(span)),
    label="fig-side-by-side",
    caption=f"""The two classes together (shaded), with the fit for {better.copy_model} copies
    (lines). Compare the gap between the lines with the gap between the data.""",
    alt="Both classes' histograms and cumulative distributions, with one model's predictions.",
)


# %% tags=["prose"]
def test(account):
    if np.isnan(account.p_value):
        return "cannot be tested with so few bins"
    verdict = "fail" if account.p_value < 0.05 else "pass"
    return f"{verdict} the test of fit ({p_value(account.p_value)})"


fold = means[1] / means[0]
error = np.sqrt((fanos / means / [len(c) for c in classes.values()]).sum())
doubling = (
    "That is too far from 2 for either model, whatever its rates."
    if abs(np.log(fold / 2)) > 1.96 * error
    else "That is within sampling error of 2."
)
page.say(f"""At their MAPs, {better.copy_model} copies lead by {lead:.1f} in log-likelihood. They
{test(better)}, and {worse.copy_model} copies {test(worse)}. Both models insist that the mean
doubles. The measured factor is {fold:.2f}, with a standard error of {fold * error:.2f}.
{doubling}""")

# %% [markdown]
# ## The whole population tests the mixture, with nothing left to adjust
#
# The rates came from the classes, and $\phi$ owes nothing to the counts. Together they predict the
# histogram of *all* cells, including any that were set aside.

# %% tags=["hide-input"]
share = len(classes[1]) / (len(classes[1]) + len(classes[2])) if copies else phi
fig, ax = plt.subplots()
plots.histogram(ax, observed)
plots.draw_mixture(ax, better.pmf(span), share, width)
other = np.array([share, 1 - share]) @ worse.pmf(span)
look = style.RIVAL | {"color": style.BLACK}  # orange is taken by the one-copy part
plots.pmf(ax, other, width=width, label=f"mixture, if {worse.copy_model}", **look)
ax.legend()
origin = "the share of one-copy cells in the file" if copies else "from Powell's distribution"
page.figure(
    fig,
    label="fig-mixture",
    caption=rf"""All {observed.sum():,} cells against $\phi P_1 + (1 - \phi) P_2$ for
    {better.copy_model} copies, with its two parts. Here $\phi$ = {share:.3f}, {origin}. Pooling
    blurs the classes together, so this is a gentler test than [Figure](#fig-misfits).""",
    alt="The histogram of all cells, under a mixture and its one-copy and two-copy parts.",
)
level = (2 - share) * telegraph.mean(*better.rates)
noise = telegraph.fano(*better.rates) - 1
noise *= (4 - 3 * share) / (2 - share) if better.copy_model == "synchronised" else 1
noise += level * share * (1 - share) / (2 - share) ** 2  # from the gap between the classes
seen = cells["count"].var() / cells["count"].mean()
too_wide = (
    "The mixture is too wide, as we expect when the model sets the classes too far apart."
    if 1 + noise > 1.1 * seen and np.log(2 / fold) > 1.96 * error
    else ""
)
page.say(f"""This mixture has a mean of {page.number(level)} and a Fano factor of
{page.number(1 + noise)}. The cells have {page.number(cells["count"].mean())} and
{page.number(seen)}. {too_wide}""")

# %% tags=["hide-input"]
predictions = {model: account.pmf(span) for model, account in plain.items()}


def background(left, right):
    plots.histogram(right, observed)


def draw(left, right, age, model):
    one_copy = float(powell.cdf(age))
    plots.draw_ages(left, age)
    plots.draw_mixture(right, predictions[model], one_copy, width)
    left.set_title(f"{one_copy:.0%} have one copy")
    right.set_title(f"{2 - one_copy:.2f} copies per cell")


page.explore(
    draw,
    background=background,
    panels=2,
    sliders={
        "age": page.Slider("Replication age", np.arange(25) / 24, start=replication_age),
        "model": page.Slider("Copies", MODELS, start=better.copy_model),
    },
    stills=[{}, {"age": 0.75}],
    label="fig-explore",
    caption="""The age distribution and the mixture, as the replication age moves and the rates stay
    at their MAP. The later the gene is copied, the more weight the one-copy part takes. See how far
    the age can move before the mixture visibly leaves the data.""",
    alt="Powell's age distribution split at the replication age, beside the mixture that results.",
)

# %% [markdown]
# ## Two repairs let the mean do something other than double
#
# Now for the last two rows of [Figure](#fig-accounts). With impure classes, a cell of class $i$ has
# $1 + w_i$ copies on average, so the ratio of the means is $(1 + w_2)/(1 + w_1)$. With another rate
# per copy it is $2q$. To see what such a fit does, profile $q$ by hand. The argument `size` of
# `txkin.fit` scales $r$ cell by cell, so we give two-copy cells the size $q$. The library does the
# same when it is given `rate_per_copy="fit"`.


# %%
def best_log_likelihood(q):
    size = np.where(cells["copies"] == 2, q, 1)
    fit = txkin.fit(
        cells["count"],
        copies=cells["copies"],
        size=size,
        relative_size=True,
        posterior=False,
        rivals=False,
    )
    return fit.max_log_likelihood


best_q = accounts["independent", "rate per copy"].fit.mle["rate_per_copy"]
tried = best_q * np.array([0.9, 0.95, 1, 1.05, 1.1])
gains = [best_log_likelihood(q) - best_log_likelihood(1) for q in tried]

# %% tags=["prose"]
by_library = accounts["independent", "rate per copy"].fit.profile("rate_per_copy", tried)
assert np.allclose(np.diff(gains), np.diff(by_library["log_likelihood"]), atol=0.05)
page.table(
    pd.DataFrame({"$q$": tried, "Gain in log-likelihood": gains}),
    label="tab-profile",
    caption="""The profile of $q$ for independent copies, against $q = 1$ and with no prior. The
    middle row is the library's estimate, as in [Table](#tab-repairs).""",
    math=True,
    digits=3,
)


# %% tags=["prose"]
def compared(accounts, names):
    least = min(account.aic for account in accounts.values())
    rows = {}
    for (model, variant), account in accounts.items():
        extra = {
            "plain": "",
            "impure classes": ", $w$ = {:.2f} and {:.2f}".format(*account.two_copy),
            "rate per copy": f", $q$ = {account.q:.2f}",
        }
        misfits = zip(names.values(), account.misfits, strict=True)
        rows[model.capitalize() + extra[variant]] = {
            "MAP": ", ".join(map(page.number, account.rates)),
            r"$\ell$": f"−{-account.log_likelihood:,.1f}",
            "ΔAIC": f"{account.aic - least:,.1f}",
            **{name: f"{chi2:,.0f}/{bins}" for name, (chi2, bins) in misfits},
            "Test": "" if np.isnan(account.p_value) else p_value(account.p_value),
        }
    return pd.DataFrame(rows).T


def repairs(accounts):
    added = {"$w_1$": "two_copy_1", "$w_2$": "two_copy_2", "$q$": "rate_per_copy"}
    rows = {model.capitalize(): {} for model in MODELS}
    for (model, _), account in accounts.items():
        for symbol, name in added.items():
            if name in account.fit.mle:
                rows[model.capitalize()][symbol] = page.estimate(account.fit, name)
    return pd.DataFrame(rows).T


def leader(accounts, variant):
    pair = [accounts[model, variant] for model in MODELS]
    first, second = sorted(pair, key=lambda account: account.aic)
    lead = first.log_likelihood - second.log_likelihood
    doubt = ", too little to decide," if lead < 3 else ""
    return f"{first.copy_model} copies lead by {lead:.1f}{doubt} and {test(first)}"


page.table(
    compared(accounts, names),
    label="tab-accounts",
    caption=r"""Six accounts of the cells, each at its MAP $(k_\mathrm{on}, k_\mathrm{off}, r)$.
    Rows with $w$ have impure classes, and rows with $q$ another rate per copy. ΔAIC charges 2 for
    each extra parameter, and is 0 for the best row. Under each class is its χ² over its number of
    bins; the last column tests the two together.""",
    math=True,
)
page.table(
    repairs(accounts),
    label="tab-repairs",
    caption="""What the repairs add, with no prior: estimates and 95% profile intervals. Pure
    classes have $w_1 = 0$ and $w_2 = 1$, and an unchanged rate has $q = 1$. The values in
    [Table](#tab-accounts) are at the MAP, so the prior can move them a little from these. An
    interval means little where its model fails the test of fit.""",
    math=True,
)
best = min(accounts.values(), key=lambda account: account.aic)
if better.aic - best.aic < 4:
    moral = "Neither repair gains enough to be needed."
else:
    repair = "impure classes" if best.variant == "impure classes" else "another rate per copy"
    moral = f"The best account has {best.copy_model} copies and {repair}."
    if best.p_value < 0.05:
        moral += " **Even that one fails**, so read all these rates as a rough description."
    elif best.p_value < 0.1:
        moral += " It only just passes, and we chose it after seeing the data."
page.say(f"""With impure classes, {leader(accounts, "impure classes")}. With another rate per copy,
{leader(accounts, "rate per copy")}. {moral}""")

# %% tags=["example-only", "prose"]
before, after = (
    page.estimates(no_prior[name])["95% interval"].iloc[3]
    for name in ("Copies ignored", "Independent")
)
page.say(f"""So how much of Chapter 1's burst size survives? With copies ignored it was {before}
mRNAs. With independent copies it is {after}, and the best account puts it at
{page.number(best.rates[2] / best.rates[1], 2)}. Bursts are still needed, but smaller ones: the
first fit counted the gap between the classes as bursting.""")

# %% tags=["example-only", "prose"]
synchronised = plain["synchronised"].fit
published = pd.DataFrame(
    [
        ["6.4 [6.0, 7.2]", "132.1 [57, 870]", "257.2 [125, 1,565]"],
        ["0.036", "0.734", "1.429"],
    ],
    index=["Published", "Published, per second"],
    columns=[LABELS[name] for name in RATES],
)
ours = page.posteriors({"Ours": synchronised, "Ours, per second": synchronised.per_second(180)})
medians = page.posteriors({"Our median": synchronised}, "median")
page.say("""## Where we differ from the source

The source fits synchronised copies only.""")
page.table(
    pd.concat([published, ours, medians]).iloc[[0, 2, 4, 1, 3]],
    label="tab-source",
    caption="""The source's result for *lacUV5* beside ours, for synchronised copies: the MAP and
    95% HPD interval, per mRNA lifetime and per second for a lifetime of three minutes.""",
    math=True,
)
page.figure(
    plots.corner_plot(
        synchronised.posterior.draws[RATES],
        [plots.label(name, "per lifetime") for name in RATES],
        truths=[6.4, 132.1, 257.2],
        log=True,
    ),
    label="fig-source",
    caption="""Our posterior for synchronised copies, with the published MAP marked. The ridge
    runs on until the prior stops it, and most of the posterior lies beyond the MAP.""",
    alt="A corner plot of the three rates for synchronised copies, with the published values.",
)
page.say(rf"""We agree on the numbers, and make these **corrections**.

- The source calls the fit very good. Synchronised copies {test(plain["synchronised"])}, and
  independent ones beat them by {lead:.1f} in log-likelihood.
- Its $k_\mathrm{{off}}$ and $r$ come from the prior. Without one, both copy models run to the
  bursty limit. Chapter 2's upper limit on $k_\mathrm{{off}}$ did not survive splitting the cells.
- It mixes the two copy numbers by averaging log-probabilities. A mixture averages probabilities
  ([Equation](#eq-mixture)).
- It compares that mixture with a histogram that leaves out the middle class, though $\phi$
  describes all cells.
- Its exact relation between $K$ and the rates drops a term. [Equation](#eq-ratio) has it.
- Its fit loses the 19 cells that lie exactly on the upper threshold
  ([Chapter 3](03_powell_ages.py)), so the two fits are not to quite the same cells.""")

# %% [markdown] tags=["example-only"]
# ## In yeast the copies were measured, and the models still fail
#
# Area is a weak stand-in for copy number, so perhaps the classes are to blame.
# [Fu et al. (2022)](#cite-fu2022) counted *GAL10* mRNAs in budding yeast and staged each cell by
# its DNA content: G1 cells have one copy and G2 cells two. We repeat the comparison on their cells.
# The polymerase prior has no place in yeast, so we use the weak one.

# %% tags=["example-only"]
yeast = datasets.cells("yeast_gal10_counts")
in_yeast = copy_models.compare(yeast["mrna"], yeast["copies"], seed=seed)

# %% tags=["example-only", "hide-input"]
stages = {1: "G1", 2: "G2"}
staged = {n: yeast["mrna"][yeast["copies"] == n].to_numpy() for n in stages}
as_it_stands = in_yeast["independent", "plain"]
repaired = min(in_yeast.values(), key=lambda account: account.aic)
shown = {
    "independent": as_it_stands.pmf(range(40)),
    f"{repaired.copy_model}, $q$ = {repaired.q:.2f}": repaired.pmf(range(40)),
}
page.figure(
    plots.class_fits_figure(staged, stages, shown),
    label="fig-yeast",
    caption="""*GAL10* in yeast, under the better plain model and the best repaired one. The plain
    model must double the mean, so it sits to the left of the data in G1 and to the right in G2, and
    its misfits swing far outside the band.""",
    alt="Histograms of yeast counts in G1 and G2 under two fitted curves, above their residuals.",
)
page.table(
    compared(in_yeast, stages),
    label="tab-yeast",
    caption="The six accounts of [Table](#tab-accounts), for *GAL10* in yeast.",
    math=True,
)
page.table(
    repairs(in_yeast),
    label="tab-yeast-repairs",
    caption="What the repairs add in yeast.",
    math=True,
)

# %% tags=["example-only", "prose"]
gain = {
    variant: in_yeast["independent", variant].log_likelihood - as_it_stands.log_likelihood
    for variant in ("impure classes", "rate per copy")
}
zeros = len(staged[1]) * repaired.pmf([0])[0, 0]
page.say(f"""As they stand, {leader(in_yeast, "plain")}. That is no victory: **both copy models
fail**. The mean rises only {staged[2].mean() / staged[1].mean():.2f}-fold from G1 to G2, and no
choice of three rates can give that.

For independent copies, a lower rate per copy gains {gain["rate per copy"]:.0f} in log-likelihood
with one more parameter, and impure classes {gain["impure classes"]:.0f} with two. In the best
account each copy in G2 works at {repaired.q:.0%} of its G1 rate. But the repair also reverses
the verdict: now {leader(in_yeast, "rate per copy")}. So the first lead rested on a
wrong assumption about the mean, and told us little about how the copies switch.

Some of the remaining misfit is at zero. The best account expects {zeros:.1f} empty G1 cells, and
there are none, which has a probability of {page.number(np.exp(-zeros), 1)}.
The promoter may never be quite off, or empty cells may not have reached the table; the counts
cannot say which. We can conclude that two copies hold less than twice the mRNA. We cannot
conclude that the copies are independent, or that they are not.""")

# %% [markdown]
# ## What this does not show
#
# - Total counts are indirect evidence about whether two copies switch together. Anything else that
#   both copies share, such as the cell's size, looks like synchrony. The direct test is to watch
#   each copy's site of transcription, or to label two alleles differently.
# - A fitted $q$ below one does not prove dosage compensation. Impure classes, or an mRNA that has
#   not yet caught up with replication
#   ([Exercise](03_powell_ages.py#ex-mrna-takes-time-to-catch-up)), also shrink the ratio of the
#   means. And we let only $r$ change, though $k_\mathrm{on}$ might instead.
# - The fitted $w_1$ and $w_2$ are not measurements of copy number. They will absorb any other
#   reason why the classes overlap.
# - Every account here keeps the two-state promoter. [Chapter 10](10_other_promoters.py) lets it go.
# - Independent and synchronised are two ends of a range, as
#   [Exercise](#ex-partly-synchronised-copies) shows.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: empty cells
#
# One copy has the rates $(0.5, 5, 50)$. Find the probability that a two-copy cell is empty, if the
# copies are independent (`empty_apart`) and if they are synchronised (`empty_together`). Show that
# the second is never the smaller, for any rates.

# %% [markdown] tags=["solution"]
# Given $x$, one copy leaves no mRNA with probability $y = e^{-r x}$. Independent copies give
# $\langle y \rangle^2$, and synchronised ones $\langle y^2 \rangle$. The difference is the variance
# of $y$, which cannot be negative.

# %% tags=["solution"]
empty_apart = telegraph.pmf(0, 0.5, 5, 50) ** 2
empty_together = telegraph.pmf(0, 0.5, 5, 100)
print(f"The probabilities are {empty_apart:.4f} and {empty_together:.4f}.")

# %% tags=["check"]
single, double = (stats.beta(0.5, 5).expect(lambda x, r=r: np.exp(-r * x)) for r in (50, 100))
alone = {"That is for one copy.": single}
page.check(empty_apart, single**2, wrong=alone | {"That is for synchronised copies.": double})
page.check(empty_together, double, wrong=alone | {"That is for independent copies.": single**2})

# %% [markdown] tags=["exercise"]
# ### Exercise: two copies in disguise
#
# Show that in the [bursty limit](#term-bursty-limit) two independent copies cannot be told from one
# copy with other parameters. If each has $k_\mathrm{on} = 1.5$ and a burst size of 8, what
# $k_\mathrm{on}$ and burst size will a one-copy fit report? Give them as a list, `disguise`.
#
# To test your answer, draw each copy by `telegraph.rvs(k_on, k_off, r, size=n, random_state=rng)`,
# with a huge `k_off`. A fit's `negative_binomial` holds the `"shape"`, which is $k_\mathrm{on}$,
# and the `"burst_size"` at that limit.

# %% [markdown] tags=["solution"]
# The generating function of a sum of independent counts is the product of theirs. In the bursty
# limit one copy has $G = [1 - Y\,(z - 1)]^{-k_\mathrm{on}}$, and squaring doubles the exponent: the
# same burst size $Y$, at twice the frequency. So a diploid cell fitted as one copy gives a good fit
# and twice the true $k_\mathrm{on}$.

# %% tags=["solution"]
disguise = [2 * 1.5, 8.0]
pairs = telegraph.rvs(1.5, 1e4, 8e4, size=(2, 50_000), random_state=rng).sum(axis=0)
found = txkin.fit(pairs, posterior=False, rivals=False).negative_binomial
print(f"We predict {disguise}.")
print(f"A fit to simulated cells gives {found['shape']:.2f} and {found['burst_size']:.2f}.")

# %% tags=["check"]
page.check(
    disguise,
    [3, 8],
    rtol=0.05,
    hint="Multiply the generating functions.",
    wrong={"That is for synchronised copies.": [1.5, 16], "The mean only doubles.": [3, 16]},
)

# %% [markdown] tags=["exercise"]
# ### Exercise: impure classes in disguise
#
# Simulate 2,000 cells in each class, with independent copies and the rates $(2, 10, 60)$. Let 20%
# of the first class really have two copies, and 10% of the second really have one. Predict the $q$
# that a fit with another rate per copy will find, and call it `false_q`. Then run
# `copy_models.compare`. Does it recover the shares, and does it pick the right repair?
#
# `copy_models.compare(counts, classes)` takes each cell's count and its class, 1 or 2. It returns a
# dictionary of six accounts, with keys such as `("independent", "impure classes")` and
# `("independent", "rate per copy")`. Each account has its `q`, its `aic`, and the shares $w_1$ and
# $w_2$ as `two_copy`.

# %% [markdown] tags=["solution"]
# The class means are 1.2 and 1.9 times one copy's, and the fit will set $2q$ to about their ratio.

# %% tags=["solution"]
false_q = 1.9 / 1.2 / 2
labelled = np.repeat([1, 2], 2000)
second = rng.random(4000) < np.where(labelled == 1, 0.2, 0.9)
first_copy, second_copy = telegraph.rvs(2, 10, 60, size=(2, 4000), random_state=rng)
muddled = copy_models.compare(first_copy + second * second_copy, labelled, seed=seed)
right, wrong = muddled["independent", "impure classes"], muddled["independent", "rate per copy"]
print(
    f"We predicted q = {false_q:.3f}. The fit finds {wrong.q:.3f}, though no copy is turned down."
)
w_1, w_2 = right.two_copy
print(f"The impure fit finds shares of {w_1:.2f} and {w_2:.2f}, for a true 0.2 and 0.9.")
print(f"Its AIC is {right.aic:,.0f}, against {wrong.aic:,.0f}. The lower is the better.")

# %% tags=["check"]
page.check(
    false_q,
    19 / 24,
    rtol=0.05,
    hint="Find each class's mean number of copies.",
    wrong={
        "That is the ratio of the means, which two copies share.": 19 / 12,
        "The first class is impure too.": 0.95,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: partly synchronised copies
#
# Let the two copies' activities have a correlation $c$. Find the Fano factor of two-copy cells in
# terms of $c$ and that of one-copy cells. Write `correlation(fano_1, fano_2)`, which returns $c$.
# Apply it to the two classes, and get an interval by resampling the cells. Why might the answer
# fall outside the range from 0 to 1?

# %% [markdown] tags=["solution"]
# A Poisson with a random mean $\lambda$ has the variance
# $\langle\lambda\rangle + \mathrm{var}\,\lambda$. For $\lambda = r\,(x_1 + x_2)$ the first term is
# twice one copy's and the second is $2\,(1 + c)$ times. So the Fano factor less one is multiplied
# by $1 + c$. Sampling error can push the estimate out of range, and so can anything that this
# leaves out: a rate per copy $q$ multiplies $1 + c$ by $q$, and stray two-copy cells inflate the
# first class's Fano factor.


# %% tags=["solution"]
def correlation(fano_1, fano_2):
    return (fano_2 - 1) / (fano_1 - 1) - 1


resampled = [rng.choice(c, (1000, len(c))) for c in classes.values()]
spread = correlation(*(c.var(axis=1, ddof=1) / c.mean(axis=1) for c in resampled))
low, high = np.quantile(spread, [0.025, 0.975])
print(f"c = {correlation(*fanos):.2f}, with the 95% interval {low:.2f} to {high:.2f}")

# %% tags=["check"]
page.check(
    correlation(5, 6),
    0.25,
    hint="The variance of a sum includes twice the covariance.",
    wrong={"Take the Poisson noise out of each Fano factor.": 0.2, "That is 1 + c.": 1.25},
)
