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
# # The ridge and the thermodynamic prior
#
# **Which rates do the counts fix, and which need a prior?**
#
# The [two-state model](#term-two-state-model) has three rates, and a fit will always return three
# numbers. That does not mean that the data chose them. Here we find the direction in which the
# counts are nearly blind, build a [prior](#term-prior) from the physics of polymerase binding, and
# then keep careful track of which conclusions come from the cells and which from us.

# %% [markdown] tags=["lesson"]
# We assume [Chapter 1](01_peccoud_ycart.py), and Bayes' theorem as in the
# [primer](primer.py). You will take away:
#
# - why the [likelihood](#term-likelihood) has a [ridge](#term-ridge), and how a
#   [profile likelihood](#term-profile-likelihood) measures it;
# - how counting the arrangements of polymerases gives a prior on $k_\mathrm{on}/k_\mathrm{off}$;
# - why a "flat" prior is not a neutral one;
# - how to tell a measurement from a prior handed back to you.

# %% tags=["parameters"]
data = ""  # a file of mRNA counts in single cells; empty for the book's example
column = ""  # the column that holds the counts, if more than one could
frequency = ""  # the column that holds the number of cells in each row, if any
where = ""  # conditions that rows must meet, such as "gene=MYC; area<=500"
sheet = ""  # the sheet to read, if the file is a workbook with several
polymerases = [1000.0, 2000.0, 3000.0]  # RNA polymerases per cell: low, central and high
energies = [-5.0, -6.0, -7.0]  # their binding energy at the promoter, in kT: weak, central, strong
sites = 4.6e6  # other places where a polymerase can bind: the genome's length
bounds = [20.0, 1000.0, 1000.0]  # the prior's upper limits on k_on, k_off and r, per mRNA lifetime
lifetime = ""  # the mRNA's mean lifetime, such as 3min, for rates per second
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
from dataclasses import replace
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import special, stats

import txkin
from txkin import InputError, page, plots, telegraph
from txkin.models.bursts import promoter, thermodynamic
from txkin.plots import LABELS, style
from txkin.words import interval, listed

style.use()
rng = np.random.default_rng(seed)
RATES = ["k_on", "k_off", "r"]
NAMES = {name: LABELS[name] for name in RATES} | {"burst_size": "the burst size"}
if not len(polymerases) == len(energies) == len(bounds) == 3:
    raise InputError("polymerases, energies and bounds each take three numbers.")
if min(*polymerases, *bounds, sites) <= 0:
    raise InputError("polymerases, sites and bounds must be positive.")
if (np.diff(np.log(polymerases) - energies) <= 0).any():
    raise InputError("polymerases and energies must run from the weakest binding to the strongest.")
seconds = txkin.lifetime_seconds(lifetime or (None if data else "3min"))
cells = page.load_cells(data, column, frequency=frequency, where=where, sheet=sheet)
counts = cells["count"].dropna().to_numpy(int)
if counts.mean() >= bounds[2]:
    raise InputError(
        f"The mean count is {counts.mean():,.0f}, but the prior stops r at {bounds[2]:,.0f}, and "
        "no promoter's mean exceeds its r. Raise the third of the bounds."
    )

# %% [markdown]
# ## Very different promoters can share a mean and a variance
#
# A histogram shows its mean most clearly, then its width, and only faintly anything else. So ask
# which promoters agree on those two. As before, $a = k_\mathrm{on}$ and $b = k_\mathrm{off}$.
# Measure the width by the noise beyond a Poisson's, which by
# [Equation](01_peccoud_ycart.py#eq-fano) is
#
# $$
# v = \frac{\text{variance} - \text{mean}}{\text{mean}^2} = \frac{b}{a\,(a + b + 1)} .
# $$ (eq-noise)
#
# Choose any $b$ that you like. Then [Equation](#eq-noise) is a quadratic,
# $a^2 + (b + 1)\,a - b/v = 0$, with one positive root, and $r = \text{mean} \times (a + b)/a$
# restores the mean. Two conditions on three rates leave a whole family of promoters.

# %%
mean = counts.mean()
v = max(counts.var() - mean, 0.01 * mean) / mean**2  # the model needs v above zero


def matching(b):
    a = (np.sqrt((b + 1) ** 2 + 4 * b / v) - (b + 1)) / 2
    return a, b, mean * (a + b) / a


weak = txkin.fit(counts, seed=seed, rivals=False)  # Chapter 1's fit, with the default, weak prior

# %% tags=["hide-input"]
observed = np.bincount(counts)
spread = (
    f"and their $v$ of {page.number(v)}"
    if counts.var() > 1.01 * mean
    else "and, since they show no noise beyond a Poisson's, have almost none"
)
if data:
    page.account(cells.attrs["input"])
page.say(f"""{page.introduce(cells)} Here are three promoters that match their mean of
{page.number(mean)} {spread}.""")
fig, ax = plt.subplots()
width = plots.histogram(ax, observed)
span = np.arange(len(observed) + width)
first = 10 ** np.floor(np.log10(weak.map["k_off"]))
dotted = {"color": style.PURPLE, "linestyle": ":"}
trio = [matching(b) for b in first * np.array([1, 10, 100])]
for rates, look in zip(trio, [style.FIT, style.RIVAL, dotted], strict=True):
    words = ", ".join(page.number(rate).replace(",", "") for rate in rates)
    plots.pmf(ax, telegraph.pmf(span, *rates), width=width, label=f"({words})", **look)
ax.legend(title=r"$(k_\mathrm{on}, k_\mathrm{off}, r)$")
page.figure(
    fig,
    label="fig-ridge",
    caption=r"""The counts, and three promoters whose $k_\mathrm{off}$ spans a factor of 100. To
    measure $k_\mathrm{off}$ is to tell these curves apart.""",
    alt="A histogram of mRNAs per cell under three curves with the same mean and variance.",
)

# %% [markdown]
# The family is a curve in the space of rates. Along it the likelihood changes little, and across
# it, fast: it is a *ridge*. As $b$ grows, $a \to 1/v$ and $r/b \to \text{mean} \times v$, so the
# ridge runs out to the [bursty limit](#term-bursty-limit). Only the finer shape of the histogram
# says where on it we are. The [factorial moments](#term-factorial-moment) of
# [Equation](01_peccoud_ycart.py#eq-moments) show how faint that signal is. With the
# [burst size](#term-burst-size) $Y = r/b$, their ratio $F_{n+1}/F_n$ is $Y\,(a + n)$ divided by
# $1 + (a + n)/b$. That divisor is the only trace of $b$, and it tends to 1 as $b$ grows.
#
# ## A profile likelihood shows what the counts alone can say
#
# To walk along the ridge, fix one parameter and maximise the log-likelihood $\ell$ over the rest:
#
# $$
# \ell_\mathrm{p}(k_\mathrm{off}) = \max_{k_\mathrm{on},\,r}\;
# \ell(k_\mathrm{on}, k_\mathrm{off}, r) .
# $$
#
# This is the *profile* log-likelihood. With many cells, twice its drop from the maximum to the true
# value follows a $\chi^2$ distribution with one degree of freedom ([Wilks 1938](#cite-wilks1938)),
# which is below 3.84 in 95% of experiments. So the values whose profile lies within 1.92 of the
# maximum form a 95% interval. It uses no prior. If the profile never drops that far on one side,
# the interval is open there, and we say that the parameter is [*not identified*](#term-identified).

# %% tags=["hide-input"]
page.figure(
    plots.profiles_figure(weak),
    label="fig-profiles",
    caption="""The profile of each rate, and of what follows from them. The 95% interval is the
    shaded stretch above the dashed line. If a curve levels off at one side, it is nearing one of
    the model's limits.""",
    alt="Six profile log-likelihoods, each with a dashed line 1.92 below its maximum.",
)
page.table(
    page.estimates(weak),
    label="tab-no-prior",
    caption="The result with no prior. Rates are per mRNA lifetime; the burst size is in mRNAs.",
    math=True,
)

# %% tags=["prose"]
profile = weak.summary().loc[list(NAMES)]
spans = [
    f"{page.number(high / low, 2)} for {NAMES[name]}"
    for name, low, high in profile[["profile_low", "profile_high"]].itertuples()
    if weak.identified[name]
]
widths = f"From end to end, the intervals span a factor of {listed(spans)}." if spans else ""
lost = weak.max_log_likelihood - weak.models()["log_likelihood"]["negative binomial"]
far_end = "so the counts reject it" if lost > 1.92 else "so the counts cannot rule it out"
if 1.92 < lost < 10:
    far_end += (
        f", but only by odds of {page.number(np.exp(lost), 2)} to one. A prior can outweigh that"
    )
page.say(f"""{page.findings(weak, "identified")} {widths} The bursty end of the ridge lies
{lost:.1f} below the maximum, {far_end}.""")

# %% [markdown]
# ## Polymerase binding predicts the ratio of the switching rates
#
# A ridge can be cut by knowledge from elsewhere. For a bacterial promoter with no regulators, there
# is an older, equilibrium picture ([Bintu et al. 2005](#cite-bintu2005)): the gene is transcribed
# while an RNA polymerase is bound to it. We can work out how often that is.
#
# **Step 1: count the arrangements.** A cell has $N_\mathrm{P}$ polymerases. Each sits on one of
# $N_\mathrm{NS}$ non-specific sites on the genome, or on our promoter, where its energy differs by
# $\Delta\varepsilon$ (negative for a good promoter). At equilibrium, an arrangement has a
# probability proportional to $e^{-\beta \times \text{energy}}$, where $1/\beta = kT$ is
# the thermal energy.

# %% tags=["prose"]
page.table(
    pd.DataFrame(
        [
            ["Empty", r"$\binom{N_\mathrm{NS}}{N_\mathrm{P}}$", "$1$"],
            [
                "Bound",
                r"$\binom{N_\mathrm{NS}}{N_\mathrm{P} - 1}$",
                r"$e^{-\beta\Delta\varepsilon}$",
            ],
        ],
        columns=["Promoter", "Arrangements", "Weight of each"],
    ).set_index("Promoter"),
    label="tab-arrangements",
    caption="The two states of the promoter, and their statistical weights.",
    math=True,
)

# %% [markdown]
# **Step 2: take the odds.** The second binomial coefficient over the first is
# $N_\mathrm{P}/(N_\mathrm{NS} - N_\mathrm{P} + 1)$. Sites far outnumber polymerases, so the odds
# that the promoter is bound, and the probability, are
#
# $$
# K = \frac{N_\mathrm{P}}{N_\mathrm{NS}}\,e^{-\beta\Delta\varepsilon}, \qquad
# p_\mathrm{bound} = \frac{K}{1 + K} .
# $$ (eq-odds)
#
# **Step 3: match the two pictures.** At equilibrium the mean count is $r\,p_\mathrm{bound}$. In the
# two-state model it is $r\,k_\mathrm{on}/(k_\mathrm{on} + k_\mathrm{off})$. If "on" means "bound",
# with the same $r$, the two agree when
#
# $$
# \frac{k_\mathrm{on}}{k_\mathrm{off}} = K .
# $$
#
# Equilibrium gives a ratio and never a speed. But a ratio is what we lack: $k_\mathrm{on}$ changes
# little along the far part of the ridge, so to know $K$ is to know $k_\mathrm{off}$.
#
# **Step 4: admit what we do not know.** By [Equation](#eq-odds), an error in the energy multiplies
# $K$, so we put a normal distribution on $\ln K$. Its mean $\mu$ comes from central values of
# $N_\mathrm{P}$ and $\beta\Delta\varepsilon$. A low pair and a high pair mark two standard
# deviations on either side, so the gap between them is $4\sigma$.

# %%
log_K = np.log(np.array(polymerases) / sites) - np.array(energies)  # low, central, high
mu, sigma = log_K[1], (log_K[2] - log_K[0]) / 4
prior = txkin.ThermodynamicPrior(mu, sigma, tuple(bounds))

low, central, high = zip(polymerases, energies, strict=True)
assert np.allclose((mu, sigma), thermodynamic.log_ratio_prior(central, low, high, sites))

# %% tags=["prose"]
K = np.exp(log_K)
page.table(
    pd.DataFrame(
        {
            r"$N_\mathrm{P}$": polymerases,
            r"$\beta\Delta\varepsilon$": energies,
            "$K$": K,
            r"$p_\mathrm{bound}$": K / (1 + K),
        },
        index=["Low", "Central", "High"],
    ),
    label="tab-cases",
    caption=f"The three cases behind the prior, for a genome of {sites:,.0f} sites.",
    math=True,
    digits=3,
)
page.say(rf"""So $\mu$ = {page.number(mu, 5)} and $\sigma$ = {page.number(sigma, 4)}. The ratio says
nothing about the rates one by one, so the prior is otherwise flat, up to
{bounds[0]:,.0f} for $k_\mathrm{{on}}$, {bounds[1]:,.0f} for $k_\mathrm{{off}}$ and {bounds[2]:,.0f}
for $r$.""")
if data:
    page.say("""**This prior is an assumption about one organism.** Its default values describe a
    strong, unregulated promoter in *E. coli*, and nothing in your file says that they suit your
    gene. In a eukaryote, "on" is unlikely to mean one bound polymerase. [Table](#tab-no-prior)
    uses no prior, and below we test the prior against your counts.""")

# %% [markdown]
# Inside those bounds, the [*thermodynamic prior*](#term-thermodynamic-prior) is this density in the
# three rates:
#
# $$
# \pi(k_\mathrm{on}, k_\mathrm{off}, r) \propto
# \exp\left[ -\frac{\left(\ln(k_\mathrm{on}/k_\mathrm{off}) - \mu\right)^2}{2\sigma^2} \right] .
# $$ (eq-prior)
#
# ## A prior picks out a stretch of the ridge
#
# By Bayes' theorem the [posterior](#term-posterior) is proportional to $\pi\,e^{\ell}$. We
# summarise it by its highest point (the [*MAP*](#term-map), for maximum a posteriori), its median,
# and the shortest interval that holds 95% of it (the [*HPD*](#term-hpd-interval) interval, for
# highest posterior density). `txkin.fit` draws from the posterior by [MCMC](#term-mcmc) (with
# emcee; [Foreman-Mackey et al. 2013](#cite-foremanmackey2013)), in coordinates that straighten the
# ridge, until the draws have converged.

# %% [markdown] tags=["lesson"]
# First, two simulated genes. One has a ratio near the prior's centre. The other lies four standard
# deviations below it, as a promoter might if it were repressed and we did not know.

# %% tags=["lesson"]
typical = txkin.ThermodynamicPrior()  # with the default constants
truths = {"Prior right": (4, 20, 100), "Prior wrong": (4, 500, 900)}
recovered = {
    name: txkin.fit(
        promoter.snapshot(*rates, cells=2000, seed=seed), prior=typical, seed=seed, rivals=False
    )
    for name, rates in truths.items()
}

# %% tags=["lesson", "prose"]
shown = page.posteriors(recovered, "median")
shown.insert(0, "Truth", [str(rates) for rates in truths.values()])
page.table(
    shown,
    label="tab-simulated",
    caption="Posterior medians and 95% HPD intervals from 2,000 simulated cells of each gene.",
    math=True,
)


def outcome(name):
    s = recovered[name].summary().loc[RATES]
    missed = s.index[(s["low"] > truths[name]) | (s["high"] < truths[name])]
    return f"miss {listed([LABELS[rate] for rate in missed])}" if len(missed) else "hold the truth"


misled = recovered["Prior wrong"]
alarm = (
    "The library notices the conflict here, though it often cannot."
    if misled.prior_conflict
    else "Nothing in the fit gives that away, because the counts hardly care where on the ridge "
    "they are put."
)
no_prior = interval(*misled.summary().loc["k_off", ["profile_low", "profile_high"]])
page.say(rf"""With the prior right, the intervals {outcome("Prior right")}. With the prior wrong,
they {outcome("Prior wrong")}. {alarm} For that gene the profile interval of $k_\mathrm{{off}}$ is
{no_prior}. Always read the two intervals together.""")

# %% [markdown] tags=["lesson"]
# Now the measured counts.

# %%
result = txkin.fit(counts, prior=prior, seed=seed, rivals=False)

# %% tags=["hide-input"]
draws = result.posterior.draws
page.figure(
    plots.corner_plot(
        draws[RATES], [plots.label(name, "per lifetime") for name in RATES], log=True
    ),
    label="fig-corner",
    caption=r"""The posterior under the thermodynamic prior: each rate alone, and the regions that
    hold 50% and 95% of each pair. The ridge is plainest in the panel of $r$ against
    $k_\mathrm{off}$, where a line of slope one is a constant burst size. These peaks need not
    be at the MAP: [Figure](#fig-jacobian) shows why.""",
    alt="A corner plot of the posterior of the three rates, on logarithmic axes.",
)
rows = {"Per mRNA lifetime": result}
if seconds:
    rows[f"Per second, for a lifetime of {seconds:,.0f} s"] = result.per_second(seconds)
page.table(
    page.posteriors(rows), label="tab-map", caption="The MAP, with its 95% HPD interval.", math=True
)

# %% tags=["prose"]
best = [result.map[name] for name in RATES]
cost = result.max_log_likelihood - result.posterior.log_likelihood_at_mode
pull = (np.log(best[0] / best[1]) - mu) / sigma
evidence = f"""The MAP lies {page.number(cost, 2)} below the best log-likelihood, and its ratio of
switching rates is {abs(pull):.1f} standard deviations from the prior's centre."""
if result.prior_conflict:
    verdict = """**The prior conflicts with these counts.** Do not use this posterior: quote the
    profile intervals above."""
elif result.identified["k_off"]:
    verdict = "The prior and the counts do not conflict."
else:
    verdict = rf"""There is no conflict, but that is weak comfort: the counts do not identify
    {LABELS["k_off"]}, so its posterior interval is closed by the prior."""
pressed = [
    LABELS[name]
    for name, near in (draws[RATES] > 0.8 * np.array(bounds)).mean().items()
    if near > 0.05
]
if pressed:
    verdict += f""" The posterior presses against the prior's upper bound on {listed(pressed)}, so
    the upper ends of its intervals were set by `bounds`."""
sampler = page.findings(result, "sampler") or (
    f"The sampler converged, with {round(result.effective_samples, -2):,.0f} effective samples."
)
page.say(f"{sampler} {evidence} {verdict}")

# %% tags=["hide-input"]
predicted = telegraph.pmf(span, *best)
chi2, bins = txkin.pearson(observed * 1.0, len(counts) * predicted)
fig, (left, right) = plt.subplots(1, 2, figsize=(7.4, 3.1))
plots.histogram(left, observed)
plots.pmf(left, predicted, width=width)
plots.ecdf(right, observed)
plots.cdf(right, predicted, label="two-state, at the MAP")
right.legend(loc="lower right")
if bins <= 4:
    quality = "There are too few bins to test the fit."
elif special.chdtrc(bins - 4, chi2) >= 0.05:
    quality = "The counts do not contradict it at the 5% level."
else:
    quality = "The counts reject it at the 5% level."
page.figure(
    fig,
    label="fig-fit",
    caption=f"""The distribution at the MAP, over the histogram and over the empirical cumulative
    distribution. Pearson's plain χ² is {chi2:,.0f} on {bins} bins. {quality} (Chapter 1's χ² is
    for the maximum of the likelihood, and not for the MAP.)""",
    alt="The fitted distribution over the histogram of counts, and the two cumulative curves.",
)

# %% [markdown]
# ## A flat prior is not a neutral one
#
# The MAP and the median can lie far apart, and the reason is the same one that makes "flat" a
# slippery word. **A density is not a probability. It becomes one only when it is multiplied by a
# width.**
#
# Take a single rate $k$, with the density $p(k)$ in the upper panel of [Figure](#fig-jacobian), and
# cut its axis at each doubling. The density is highest in the narrow boxes on the left, so that is
# where the MAP is. But each box is twice as wide as the last, and the low, wide ones hold more
# probability. The median counts probability, so it lies well to the right.
#
# Now draw the same boxes against $\ln k$, where their widths are equal. Each must keep its
# probability, so a box that is squeezed must grow taller. Since $dk = k\;d\ln k$,
#
# $$
# p(k)\,dk = k\,p(k)\;d\ln k .
# $$ (eq-jacobian)
#
# The density of $\ln k$ is $k\,p(k)$. The extra factor $k$ is the [*Jacobian*](#term-jacobian) of
# the change of variables. It moves the peak. It cannot move the median, which has half of the
# probability on either side however we draw the axis.

# %% tags=["hide-input"]
toy = stats.lognorm(1, scale=40)
edges = 2.5 * 2 ** np.arange(9)
fig, axes = plt.subplots(2, figsize=(5, 4.8))
for ax, power in zip(axes, (0, 1), strict=True):  # the Jacobian is k to this power
    for box, (start, end) in enumerate(pairwise(edges)):
        k = np.geomspace(start, end, 30)
        height = k**power * toy.pdf(k)
        ax.fill_between(k, height, color=(style.BLUE, style.GREY)[box % 2], alpha=0.35, lw=0)
        if box in (2, 4):
            middle = np.sqrt(start * end) if power else (start + end) / 2
            share = toy.cdf(end) - toy.cdf(start)
            ax.text(middle, height.min() / 3, f"{share:.0%}", ha="center", rotation=90 * (box == 2))
    k = np.geomspace(edges[0] / 4, edges[-1], 400)
    height = k**power * toy.pdf(k)
    ax.plot(k, height, **style.FIT)
    ax.plot(k[height.argmax()], height.max(), "o", color=style.VERMILION, label="peak")
    ax.axvline(toy.median(), label="median", **style.TRUTH)
    ax.set_ylim(0, 1.1 * height.max())
axes[0].set(xlim=(0, 160), xticks=edges[2:7], xlabel="Rate, $k$", ylabel="Density of $k$")
axes[1].set(xscale="log", xlim=edges[[0, -1]], ylabel=r"Density of $\ln k$")
axes[1].set_xticks(edges, [f"{edge:g}" for edge in edges])
axes[1].set_xlabel("Rate, $k$, on a logarithmic axis")
axes[1].minorticks_off()
axes[0].legend()
page.figure(
    fig,
    label="fig-jacobian",
    caption=f"""One made-up posterior, drawn against a rate and against its logarithm. Each box has
    the same probability in both panels; two are marked. The peak moves from
    {k[toy.pdf(k).argmax()]:.0f} to {k[height.argmax()]:.0f}, and the median stays put.
    They meet in the lower panel only because this curve is symmetric there.""",
    alt="A skewed density cut into boxes of doubling width, above the same boxes at equal widths, "
    "where the density is a bell and its peak has moved right to the median.",
)

# %% [markdown]
# With only three rates we can do without a sampler, and add up such boxes for the real posterior.
# We space a grid evenly in $\ln k_\mathrm{on}$, $\ln k_\mathrm{off}$ and the logarithm of the mean.
# (At fixed switching rates, a step in that is the same step in $\ln r$.) The arrays `a`, `b` and
# `r` hold each box's rates, and `log_likelihood` its $\ell$.

# %% tags=["hide-input"]
both = pd.concat([draws, weak.posterior.draws])
both["mean"] = telegraph.mean(both["k_on"], both["k_off"], both["r"])
least, most = both.quantile(0.001), both.quantile(0.999)
k_on = np.geomspace(least["k_on"] / 1.15, most["k_on"] * 1.05, 70)
k_off = np.geomspace(min(least["k_off"], bounds[1] / 50) / 1.5, bounds[1], 80)
means = np.geomspace(least["mean"], most["mean"], 13)
m, n_m = np.unique(counts, return_counts=True)
a, b, level = np.meshgrid(k_on, k_off, means, indexing="ij")
r = level * (a + b) / a
rows_of_grid = zip(a[..., None], b[..., None], r[..., None], strict=True)
log_likelihood = np.array([telegraph.logpmf(m, *rates) @ n_m for rates in rows_of_grid])

# %% [markdown]
# The prior of [Equation](#eq-prior) is a density in the rates. So each rate brings its own factor
# from [Equation](#eq-jacobian), and a box's volume is proportional to
# $k_\mathrm{on}\,k_\mathrm{off}\,r$. Its probability is prior times likelihood times volume.


# %%
def on_grid(mu, sigma, jacobian=True):
    log_prior = -((np.log(a / b) - mu) ** 2) / (2 * sigma**2)
    log_volume = np.log(a * b * r) if jacobian else 0
    allowed = (a <= bounds[0]) & (r <= bounds[2])
    log_mass = np.where(allowed, log_likelihood + log_prior + log_volume, -np.inf)
    return special.softmax(log_mass).sum(axis=2)  # by k_on and k_off


def median_k_off(mass):
    share = mass.sum(axis=0)
    return np.exp(np.interp(0.5, share.cumsum() - share / 2, np.log(k_off)))


# %% tags=["prose"]
with_volume, without = (median_k_off(on_grid(mu, sigma, choice)) for choice in (True, False))
coarse = (
    "The grid is too coarse for a posterior of this shape, so take it only as a sketch."
    if abs(np.log(with_volume / draws["k_off"].median())) > 0.1
    else ""
)
page.say(rf"""The grid puts the median of $k_\mathrm{{off}}$ at {page.number(with_volume)}, and the
sampler at {page.number(draws["k_off"].median())}. Leave out the Jacobian and it becomes
{page.number(without)}. The MAP is {page.number(best[1])}. {coarse}""")

# %% [markdown]
# Leaving out the Jacobian does not approximate our prior. It gives a different one, flat in the
# logarithms. The difference matters because $r$ grows in step with $k_\mathrm{off}$ along the
# ridge, so the volume grows as $k_\mathrm{off}^2$. Before the normal factor has its say, a prior
# that is flat in the rates bets about a hundred to one on each decade of the ridge against the
# decade before. That is what carries the median up the ridge, away from the MAP.

# %% tags=["hide-input"]
step = np.log10(k_off[1] / k_off[0])


def background(left, right):
    plots.draw_likelihood_region(left, k_on, k_off, log_likelihood.max(axis=2))
    right.set(xscale="log", xlabel=left.get_xlabel(), ylabel="Probability per decade")


def draw(left, right, width, centre, flat_in):
    mass = on_grid(np.log(centre), width, jacobian=flat_in == "rates")
    plots.draw_prior_band(left, k_on, np.log(centre), width)
    plots.draw_posterior_region(left, k_on, k_off, mass)
    density = mass.sum(axis=0) / step
    right.plot(k_off, density, **style.FIT)
    right.set(ylim=(0, 1.1 * density.max()), title=f"median {page.number(median_k_off(mass))}")


page.explore(
    draw,
    background=background,
    panels=2,
    sliders={
        "width": page.Slider(r"$\sigma$", sigma * np.array([8, 4, 2, 1.4, 1, 0.5, 0.25]), sigma),
        "centre": page.Slider(r"$e^\mu$", K[1] * np.array([0.1, 0.3, 1, 2]), K[1]),
        "flat_in": page.Slider("Flat in", ["rates", "logarithms"], "rates"),
    },
    stills=[{"width": 8 * sigma}, {}, {"width": sigma / 4}],
    label="fig-explore",
    caption=r"""The ridge as the prior tightens, beside the posterior of $k_\mathrm{off}$. The grey
    region is what the counts allow for both rates at once: within 3.00 of the best log-likelihood.
    One rate alone is allowed 1.92 (dashed), which gives the intervals of [Table](#tab-no-prior).
    Widen the prior and see whether the posterior stays there; a sheer edge is the bound on $r$ or
    on $k_\mathrm{off}$. Then tighten it about another centre: a narrow posterior need not be the
    data's doing.""",
    alt="The likelihood's region, the prior's band and the posterior's outline in the plane of the "
    "switching rates, beside the posterior density of the off rate.",
)

# %% [markdown]
# The practical test is to fit again under other priors that a reasonable person might hold. What
# stays put has been measured. The library's default, the [*weak*](#term-weak-prior) prior, is
# log-normal in each rate with a standard deviation of one and a half decades, and assumes nothing
# about the organism. The *flat* prior is the thermodynamic one with its normal factor made so wide
# that only the bounds remain.

# %%
no_gaussian = replace(prior, sigma=1e3)
roomier = replace(no_gaussian, bounds=tuple(10 * np.array(bounds)))
under = {
    "Weak": weak,
    "Thermodynamic": result,
    "Flat": txkin.fit(counts, prior=no_gaussian, seed=seed, rivals=False),
    "Flat, bounds × 10": txkin.fit(counts, prior=roomier, seed=seed, rivals=False),
}

# %% tags=["prose"]
shown = page.posteriors(under, "median")
shown.index = [name + ("" if fit.converged else " (not converged)") for name, fit in under.items()]
page.table(
    shown,
    label="tab-priors",
    caption="Posterior medians and 95% HPD intervals, per mRNA lifetime, under four priors.",
    math=True,
)
medians = pd.DataFrame({name: fit.summary()["median"] for name, fit in under.items()})
medians = medians.loc[list(NAMES)]
fold = medians.max(axis=1) / medians.min(axis=1)
moves = [f"{page.number(value, 2)} for {NAMES[name]}" for name, value in fold.items()]
steady = [NAMES[name] for name in fold.index if fold[name] < 2 and weak.identified[name]]
moral = (
    f"Only {listed(steady)} can be quoted, to within a factor of two, without naming the prior."
    if steady
    else "No posterior here should be quoted without naming its prior."
)
if len(steady) == len(fold):
    moral = "Every parameter is steady to within a factor of two: the counts are in charge."
page.say(f"Across these priors the median moves by a factor of {listed(moves)}. {moral}")

# %% [markdown] tags=["example-only"]
# ## Where we differ from the source
#
# We reproduce the source's MAP and intervals ([Table](#tab-source)). Three **corrections** concern
# what they mean.
#
# - The source's MAP for *lacUV5* sits almost on the maximum of the likelihood, but its intervals
#   owe much to the prior. Their long upper tails are the flat prior's volume, pulling
#   $k_\mathrm{off}$ and $r$ up the ridge. The medians lie far above the MAP, and the HPD interval
#   of $k_\mathrm{off}$ reaches well past the profile interval. Here the prior has *widened* it.
# - Its option to sample in the logarithms of the rates leaves out the Jacobian, and so changes the
#   prior without saying so. The last slider of [Figure](#fig-explore) shows by how much.
# - It calls $\sigma$ a variance. It is a standard deviation.

# %% tags=["example-only", "prose"]
published = pd.DataFrame(
    [["4.3 [4.0, 5.3]", "19.8 [9.7, 140]", "103.8 [66, 527]"], ["0.024", "0.110", "0.577"]],
    index=["Published", "Published, per second"],
    columns=[LABELS[name] for name in RATES],
)
ours = page.posteriors({"Ours": result, "Ours, per second": result.per_second(180)})
page.table(
    pd.concat([published, ours]).iloc[[0, 2, 1, 3]],
    label="tab-source",
    caption="""The source's result for *lacUV5* beside ours: the MAP and 95% HPD interval, per mRNA
    lifetime and per second. Like the source, we take the lifetime to be three minutes. The far ends
    of the intervals rest on few draws, and move by several per cent from one run to the next.""",
    math=True,
)

# %% [markdown]
# ## What this does not show
#
# - Agreement between prior and counts does not show that "on" means "polymerase bound". The prior
#   spans more than a decade by default, and many mechanisms would land inside it.
# - Every interval here assumes that the model is right. In particular, it gives every cell one copy
#   of the gene. [Chapter 3](03_powell_ages.py) shows that a growing culture does not oblige.
# - Rates per second inherit all the error of the lifetime, which these intervals leave out.
# - A prior is not the only way to close the ridge. [Chapter 12](12_new_rna.py) asks which
#   experiment would measure $k_\mathrm{off}$.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: a weaker promoter
#
# A mutation weakens polymerase binding by $2\,kT$. Starting from the central case, find the new
# mean count over the old, `fold_change`. Why is it not $e^{-2}$? Can the equilibrium picture say
# whether bursts become rarer or smaller?

# %% [markdown] tags=["solution"]
# The odds $K$ fall by $e^{-2}$, but the mean follows $K/(1 + K)$, and the stronger promoter was
# partly saturated. Equilibrium fixes only the ratio, so it cannot say whether $k_\mathrm{on}$ fell
# (rarer bursts) or $k_\mathrm{off}$ rose (smaller ones). The mutant's histogram could.

# %% tags=["solution"]
before, after = np.exp(mu), np.exp(mu - 2)
fold_change = (after / (1 + after)) / (before / (1 + before))
print(f"The mean is multiplied by {fold_change:.3f}, against {np.exp(-2):.3f} for the odds.")

# %% tags=["check"]
page.check(
    fold_change,
    special.expit(mu - 2) / special.expit(mu),
    wrong={
        "That is the change in the odds, and odds are not a share.": np.exp(-2),
        "Weaker binding lowers the odds.": special.expit(mu + 2) / special.expit(mu),
        "Divide the new mean by the old.": special.expit(mu) / special.expit(mu - 2),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: the prior is not where it says it is
#
# Suppose that the counts fixed $k_\mathrm{on}$ and the burst size exactly, and were blind to
# $k_\mathrm{off}$. Ignore the bounds. Show that under the thermodynamic prior
# $y = \ln(k_\mathrm{on}/k_\mathrm{off})$ then has a normal posterior, and find its mean,
# `shifted_mean`. By what factor is the median of $k_\mathrm{off}$ above $k_\mathrm{on}/e^\mu$?

# %% [markdown] tags=["solution"]
# At a fixed $k_\mathrm{on}$ and burst size, the volume $k_\mathrm{on}\,k_\mathrm{off}\,r$ is
# proportional to $k_\mathrm{off}^2$, and so to $e^{-2y}$. The posterior of $y$ is proportional to
# $\exp[-(y - \mu)^2/2\sigma^2 - 2y]$. Completing the square gives a normal with the same $\sigma$
# and the mean $\mu - 2\sigma^2$. So the median of $k_\mathrm{off} = k_\mathrm{on}\,e^{-y}$ is
# raised by the factor $e^{2\sigma^2}$.

# %% tags=["solution"]
shifted_mean = mu - 2 * sigma**2
print(f"The mean of y moves from {mu:.2f} to {shifted_mean:.2f}.")
print(f"The volume alone multiplies the median by {np.exp(2 * sigma**2):.1f}.")

# %% tags=["check"]
y = mu + sigma * np.linspace(-30, 30, 6001)
weights = special.softmax(-((y - mu) ** 2) / (2 * sigma**2) - 2 * y)
page.check(
    shifted_mean,
    weights @ y,
    wrong={
        "How does a box's volume grow along the ridge?": mu,
        "At a fixed burst size, r grows along the ridge too.": mu - sigma**2,
        "The volume favours a large k_off, and so a small y.": mu + 2 * sigma**2,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a profile by hand
#
# Use `scipy.optimize.minimize` and `telegraph.logpmf` to find the profile log-likelihood of the
# measured counts at $k_\mathrm{off} = 100$. Set `drop` to its distance below the overall maximum,
# which the fit called `weak` holds as `weak.max_log_likelihood`. Is 100 inside the 95% interval?

# %% [markdown] tags=["solution"]
# Search over the logarithms of the other two rates, which keeps them positive, and start from the
# promoter that matches the mean and variance.

# %% tags=["solution"]
from scipy import optimize


def cost_at_100(logs):
    k_on, r = np.exp(logs)
    return -telegraph.logpmf(counts, k_on, 100, r).sum()


start_k_on, _, start_r = matching(100)
found = optimize.minimize(cost_at_100, np.log([start_k_on, start_r]), method="Nelder-Mead")
drop = weak.max_log_likelihood + found.fun
print(f"The drop is {drop:.2f}, so 100 is {'inside' if drop < 1.92 else 'outside'} it.")

# %% tags=["check"]
expected = weak.max_log_likelihood - weak.profile("k_off", 100)["log_likelihood"][0]
page.check(
    drop,
    expected,
    atol=0.02,
    hint="Maximise over both of the other rates.",
    wrong={
        "Take the profile from the maximum.": -expected,
        "That is twice the drop, which is what χ² describes.": 2 * expected,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: how many cells close the ridge?
#
# A gene has the rates $(4, 20, 100)$. For 300, 1,000, 3,000 and 10,000 cells, simulate 100
# experiments each, and find the share in which $k_\mathrm{off}$ is identified. Call the four shares
# `identified`. Then repeat with $(4, 80, 350)$, which has the same mean. How does the number of
# cells that you need grow with $k_\mathrm{off}$?
#
# `telegraph.rvs(k_on, k_off, r, size=(100, n), random_state=rng)` simulates 100 experiments of `n`
# cells. For one of them, `txkin.fit(sample, posterior=False, rivals=False).identified["k_off"]` is
# `True` or `False`. The two options skip the slow steps, which this question does not need.

# %% [markdown] tags=["solution"]
# The histogram departs from the bursty limit by an amount proportional to $1/k_\mathrm{off}$, and
# sampling error falls as one over the square root of the number of cells. So for large
# $k_\mathrm{off}$ the cells needed grow as $k_\mathrm{off}^2$: a promoter that is four times
# quicker costs up to sixteen times as many.


# %% tags=["solution"]
def share_identified(rates, n):
    samples = telegraph.rvs(*rates, size=(100, n), random_state=rng)
    return np.mean(
        [txkin.fit(s, posterior=False, rivals=False).identified["k_off"] for s in samples]
    )


sizes = [300, 1000, 3000, 10_000]
identified = [share_identified((4, 20, 100), n) for n in sizes]
quicker = [share_identified((4, 80, 350), n) for n in sizes]
for n, first, second in zip(sizes, identified, quicker, strict=True):
    print(f"{n:>6,} cells: {first:.2f} for k_off = 20, and {second:.2f} for k_off = 80")

# %% tags=["check"]
# Large-sample theory, from the gain per cell over the bursty limit in a noiseless histogram.
ideal = np.round(1e9 * telegraph.pmf(range(101), 4, 20, 100))
gain = (
    -txkin.fit(range(101), frequency=ideal, posterior=False, rivals=False)
    .models()["log_likelihood"]
    .diff()
)
z = np.sqrt(2 * gain["negative binomial"] / 1e9 * np.array([300, 1000, 3000, 10_000]))
page.check(
    identified,
    special.ndtr(z - 1.96),
    atol=0.2,
    hint="Use `fit.identified`.",
    wrong={
        "Ask about k_off, and not k_on.": [1, 1, 1, 1],
        "Those are the shares that are not identified.": special.ndtr(1.96 - z),
    },
)
