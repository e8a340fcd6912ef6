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
# # After a stimulus
#
# **Which rate does a signal change, and how fast are the rates in real time?**
#
# A snapshot has no clock. Double every rate, decay included, and the histogram stays the same,
# which is why our rates have so far been per mRNA lifetime. But give the cells a signal, and count
# a fresh sample every few minutes, and the histogram moves. How it moves says which rate has
# changed. How fast it moves sets the clock.

# %% [markdown] tags=["example-only"]
# We assume the [master equation](#term-master-equation) in the matrix form of
# [Chapter 10](10_other_promoters.py), and the [profile likelihood](#term-profile-likelihood) of
# [Chapter 2](02_thermodynamic_prior.py). You will take away:
#
# - why the speed of the response to a sudden signal measures the mRNA's decay, and not the
#   signal's strength;
# - why the mean cannot say which rate has changed, and the Fano factor partly can;
# - how to solve a master equation over time, with a known error, however fast its rates;
# - what to do when the samples scatter more than any model allows.

# %% tags=["parameters"]
data = ""  # a file of mRNA counts in single cells at several times; empty for the book's example
column = ""  # the column that holds the counts, if more than one could
time = ""  # the column that holds each row's time since the stimulus
frequency = ""  # the column that holds the number of cells in each row, if any
replicate = ""  # the column of replicates; empty to look for one, or "none" to pool them
size = ""  # the column of cell sizes, if any
copies = ""  # the column of gene copy numbers, or one number for every cell
where = ""  # conditions that rows must meet, such as "gene=MYC; minutes<=90"
sheet = ""  # the sheet to read, if the file is a workbook with several
protocol = ""  # auto, step, gradual, pulse or block; by default auto, but step for the example
half_life = ""  # the mRNA's half-life in resting cells, such as 25min, if it is known
model = "two-state"  # the promoter: a model's name, or a YAML file with a scheme
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import linalg, special

import txkin
from txkin import page, plots
from txkin.plots import style
from txkin.words import estimate, p_value

style.use()
rng = np.random.default_rng(seed)
named = {"time": time, "frequency": frequency, "size": size, "copies": copies, "sheet": sheet}
cells = page.load_course(data, column, replicate=replicate, where=where, **named)
result = txkin.fit_response(
    cells["count"],
    cells["time"],
    protocol or ("auto" if data else "step"),
    half_life=half_life or None,
    model=model,
    time_unit=cells.attrs["time_unit"],
    posterior=False,
    **{name: cells.get(name) for name in ("replicate", "size", "copies")},
)
page.say("## In brief")
if not data:
    page.say("The example is the human gene *DUSP1*, after a dose of dexamethasone.")
page.answer(result, label="tab-brief")
if data:
    page.account(cells.attrs["input"])


def estimated(fit, name):
    return estimate(*fit.summary().loc[name, ["mle", "profile_low", "profile_high"]])


def ranking(fit):
    rows = fit.mechanisms()
    shown = {
        "AIC above the best": rows["delta_aic"].map("{:.1f}".format),
        "Plausible": rows["plausible"].map({True: "yes", False: "no"}),
        "Half-life": rows["half_life"].map(page.number),
        "Delay": rows["delay"].map(page.number),
    }
    return pd.DataFrame(shown).rename(index=lambda name: plots.mechanism_label(fit, name))


# %% [markdown] tags=["example-only"]
# ## A hormone moves the histogram
#
# Dexamethasone is a synthetic steroid. It sends its receptor into the nucleus, where that turns up
# genes such as *DUSP1*. [Ron, Munsky and colleagues](https://github.com/MunskyGroup/SSIT) gave it
# to human cells, fixed a sample at each of twelve times, and counted the *DUSP1* mRNAs in each
# nucleus by [smFISH](#term-smfish). They did so twice. No cell is seen more than once.

# %% tags=["hide-input", "example-only"]
page.figure(
    plots.stimulus_diagram("step"),
    label="fig-experiment",
    caption="A response is followed by snapshots. Each time takes a fresh sample of cells.",
    alt="A timeline on which a signal starts and stays, with a dish of cells at several times.",
)
induction = txkin.datasets.cells("dusp1_induction")
fig, ax = plt.subplots()
for minutes, colour in zip((0, 30, 50, 90), style.PALETTE, strict=False):
    seen = np.bincount(induction["mrna"][induction["minutes"] == minutes])
    look = {"fill": False, "color": colour, "linewidth": 1.8, "label": f"{minutes} min"}
    plots.histogram(ax, seen, width=8, **look)
ax.set_xlim(-0.5, 200)
ax.legend()
page.figure(
    fig,
    label="fig-dusp1",
    caption="""Nuclear *DUSP1* mRNA after dexamethasone. Within the hour the histogram has moved to
    the right, and it has also widened.""",
    alt="Four histograms of mRNAs per cell, which move to higher counts and widen with time.",
)

# %% [markdown] tags=["lesson"]
# ## The mean tells the time, but not the cause
#
# From now on the decay rate $\gamma$ is one more unknown, and every rate is per minute. Suppose
# that brief bursts of mean size $Y$ come at the frequency $f$. Then mRNA is made at the rate $fY$
# and lost at $\gamma \mu$, so the mean $\mu$ obeys $d\mu/dt = fY - \gamma\mu$. It rests at
# $\mu_0 = fY/\gamma$.
#
# A signal takes some time $t_0$ to reach the gene. Let it then change $fY$ all at once, so that the
# mean heads for a new level $\mu_1$. We call that a *step*. The solution is
#
# $$
# \mu(t) = \mu_1 + (\mu_0 - \mu_1)\, e^{-\gamma (t - t_0)}, \qquad t \ge t_0.
# $$ (eq-mean)
#
# Two things follow. The mean goes halfway in one [half-life](#term-half-life) of the mRNA, however
# strongly the gene is driven: a stronger signal makes it climb faster, but gives it just as much
# further to go. So a step measures $\gamma$, and with it every other rate. But only the product
# $fY$ appears. More bursts, longer bursts and faster transcription all give the same curve. So does
# a signal that raises $\mu_1$ by lowering $\gamma$, and the speed is then that of the new $\gamma$.
#
# The variance can tell more. Let $V$ be the variance less the mean, which is
# $\langle m(m - 1) \rangle - \mu^2$. The first term counts a cell's pairs of mRNAs, in both orders.
# Bursts are independent, so pairs from different bursts give just $\mu^2$. That leaves $V$ as the
# mean number of pairs that were born in *one* burst.
#
# A burst ends at a constant rate, so its number of mRNAs, $n$, is geometric. It makes
# $\langle n(n - 1) \rangle = 2Y^2$ pairs, and a pair is lost when either of its members decays:
#
# $$
# \frac{dV}{dt} = 2 f Y^2 - 2 \gamma V.
# $$ (eq-pairs)
#
# At rest $V = fY^2/\gamma$, so the [Fano factor](#term-fano-factor) is $1 + V/\mu = 1 + Y$, as in
# Chapter 1. If bursts become more frequent, it returns to that value. If they become larger, it
# stays up. In both cases it overshoots on the way, because $V$ settles twice as fast as the mean.
#
# We call the set of rates that a signal changes its [*mechanism*](#term-mechanism).
# `txkin.Transient` gives the whole distribution under any mechanism.

# %% tags=["lesson"]
rest = {"k_on": 0.04, "k_off": 0.8, "r": 5.0, "decay": 0.03}
# Each of these triples the share of time on, or the rate while on, and so triples the mean.
tripled = {"k_on": 0.04 / 0.3, "k_off": 0.24, "r": 15.0}
genes = {rate: txkin.Transient(rest, {10: {rate: new}}) for rate, new in tripled.items()}

# %% tags=["hide-input", "lesson"]
clock, m = np.linspace(0, 150, 76), np.arange(91)
fano = {rate: gene.var(clock) / gene.mean(clock) for rate, gene in genes.items()}
moments = [0, 10, 14, 18, 24, 30, 40, 50, 70, 100, 150]


def at_rest(left, right):
    plots.pmf(left, genes["r"].pmf(m, 0), label="at rest", **style.TRUTH)
    left.set(xlabel="mRNAs per cell", ylabel="Probability")
    for (rate, curve), colour in zip(fano.items(), style.PALETTE, strict=False):
        right.plot(clock, curve, color=colour, label=plots.LABELS[rate])
    right.set(xlabel="Time (minutes)", ylabel="Fano factor", ylim=(0, 22))


def moving(left, right, t, rate):
    gene, colour = genes[rate], style.PALETTE[list(genes).index(rate)]
    plots.pmf(left, gene.pmf(m, t), color=colour)
    left.set_title(f"The mean is {gene.mean(t):.1f}")
    right.plot([t], [gene.var(t) / gene.mean(t)], "o", color=colour, markersize=8)


page.explore(
    moving,
    panels=2,
    background=at_rest,
    sliders={
        "t": page.Slider("Minutes", moments, start=30),
        "rate": page.Slider("The rate that changes", list(genes), start="k_on"),
    },
    stills=[{}, {"t": 150}, {"t": 150, "rate": "r"}],
    label="fig-moving",
    caption="""A distribution moving in time, after a change at 10 minutes that triples the mean.
    Move the time, and then change the mechanism. The mean hardly notices which it is. The shape
    sets more frequent bursts well apart from the other two, which both make bursts larger. These
    bursts are not quite instant, so more of them leave the Fano factor just below its start.""",
    alt="A distribution of counts beside the Fano factor over time, for three mechanisms.",
)

# %% [markdown] tags=["lesson"]
# ## The master equation, with time left in
#
# To fit histograms we need all of $P(m)$ at each time. Take
# [Equation](10_other_promoters.py#eq-master), and put $\gamma$ back. As there, the row
# $\mathbf{p}(m)$ holds the probability of $m$ mRNAs with each state of the promoter, $Q$ holds the
# rates of switching, and $R$ those of transcription:
#
# $$
# \frac{d\mathbf{p}(m)}{dt} = \mathbf{p}(m)\, Q + \big[\mathbf{p}(m - 1) - \mathbf{p}(m)\big] R
# + \gamma \big[(m + 1)\, \mathbf{p}(m + 1) - m\, \mathbf{p}(m)\big].
# $$ (eq-master)
#
# Earlier chapters set the left side to zero. Now lay all the rows end to end, as one long row
# $\mathbf{p}$, and collect the rates in one matrix $A$. The equation becomes
# $d\mathbf{p}/dt = \mathbf{p} A$. While the rates stay the same, its solution is
#
# $$
# \mathbf{p}(t) = \mathbf{p}(t_0)\, e^{(t - t_0) A}.
# $$ (eq-exponential)
#
# The exponential of a matrix is defined by the usual power series. But our row has no end, so we
# cut it off at some count, and let a cell that passes the cut be lost. Every probability that we
# compute is then too small, and by no more than the total that is missing. The method thus reports
# its own error. It is called the [*finite state projection*](#term-finite-state-projection)
# ([Munsky and Khammash 2006](#cite-munsky2006)). Here it is 30 minutes after $k_\mathrm{on}$ has
# changed, beside the library, which has a small error of its own.


# %% tags=["lesson"]
def rates_matrix(k_on, k_off, r, decay, levels=150):
    Q, R = np.array([[-k_on, k_on], [k_off, -k_off]]), np.diag([0, r])
    up, down = np.eye(levels, k=1) - np.eye(levels), np.eye(levels, k=-1) - np.eye(levels)
    loss = decay * np.arange(levels)[:, None] * down
    return np.kron(np.eye(levels), Q) + np.kron(up, R) + np.kron(loss, np.eye(2))


# Any start forgets itself in thirty lifetimes, so take a cell that is off and empty.
resting = linalg.expm(1000 * rates_matrix(**rest))[0]
A = rates_matrix(**rest | {"k_on": tripled["k_on"]})
p = resting @ linalg.expm(30 * A)

library = genes["k_on"].pmf(np.arange(150), t=40)
print(f"Lost past the cut: {1 - p.sum():.1e}")
print(f"Largest difference from the library: {abs(p[0::2] + p[1::2] - library).max():.1e}")

# %% [markdown] tags=["lesson"]
# ## Long steps, however fast the promoter
#
# A fit needs that solution tens of thousands of times, and the exponential of a full matrix is far
# too slow. The usual remedy is to take many steps of a short length $h$, each
# $\mathbf{p} \to \mathbf{p}(I + hA)$, with $I$ the identity matrix. But $h$ must then be shorter
# than the wait for the fastest reaction, and real fits often run to the
# [bursty limit](#term-bursty-limit), where $k_\mathrm{off}$ and $r$ are infinite.
#
# Ask a different question: where is a cell after a *random* wait, exponential with mean $h$?
# Average [Equation](#eq-exponential) over the wait:
#
# $$
# W = \int_0^\infty \frac{e^{-s/h}}{h}\, e^{sA}\, ds = (I - hA)^{-1}.
# $$ (eq-wait)
#
# This is a matrix of probabilities for any $h$ and any rates, so it cannot blow up. And since the
# count moves by one at a time, applying it takes one sweep down the counts and one up, as in
# Chapter 10.
#
# After $q$ such waits, the time is about $qh$, but blurred. The blur can be undone exactly. The
# Laguerre polynomials $L_k^{(q-1)}$ are defined by the generating function
#
# $$
# e^{-xz/(1 - z)} = (1 - z)^q \sum_{k=0}^{\infty} L_k^{(q-1)}(x)\, z^k.
# $$
#
# Put $z = I - W$ and $x = t/h$. By [Equation](#eq-wait), $z/(1 - z)$ becomes $W^{-1} - I = -hA$, so
#
# $$
# e^{tA} = W^q \sum_{k=0}^{\infty} L_k^{(q-1)}(t/h)\, (I - W)^k.
# $$ (eq-series)
#
# $W^q$ wipes out whatever settles in much less than $h$. For what takes much longer, $I - W$ is
# small, so a few terms are enough. We choose $h$ to make $qh$ a little less than $t$.


# %% tags=["lesson"]
def long_step(p, A, t, terms, q=20, waits=24):  # waits is t / h
    W = linalg.inv(np.eye(len(A)) - t / waits * A)
    term, total = p @ np.linalg.matrix_power(W, q), 0
    for k in range(terms):
        total = total + special.eval_genlaguerre(k, q - 1, waits) * term
        term = term - term @ W
    return total


for terms in (2, 5, 15, 30):
    print(f"{terms:2} terms: the error is {abs(long_step(resting, A, 30, terms) - p).max():.0e}")

# %% [markdown] tags=["lesson"]
# That was a single step of 30 minutes. Short steps would take hundreds, merely to stay stable. The
# library adds terms until they no longer change any probability that is asked for, and raises the
# cut until the loss cannot either. [Its methods](../docs/methods_time.md) give the details.
#
# ## A known mechanism is recovered
#
# Each time is a fresh sample, so the log-likelihood is a sum over times and cells. Its unknowns are
# the three resting rates, $\gamma$, the delay $t_0$, and a fold for each rate that changes. It has
# a kink wherever the delay passes a sampling time, and often a peak on each side of it, so
# `txkin.fit_response` searches every gap between samples.
#
# It does so for nine mechanisms, each of which changes one or two of $k_\mathrm{on}$,
# $k_\mathrm{off}$, $r$ and $\gamma$. The tenth, $k_\mathrm{on}$ with $\gamma$, is left out, because
# slower decay gives the same counts as more frequent bursts
# ([Chapter 13](13_doses_and_signals.py) shows why).
#
# The mechanisms are ranked by [AIC](#term-aic). One that is within 6 of the best, under two states
# or any [rival](#term-rival) that is weighed, is *plausible*. A rate is said to change only if it
# does in every plausible mechanism, and an interval holds every value that any mechanism can
# support.
#
# Here we ask for the `protocol` of a step. Left to itself, the library also allows for a signal
# that builds up slowly. That is safer, and it is what this chapter does with your own file.

# %% tags=["lesson"]
sampled_at = np.repeat([0, 10, 20, 35, 50, 75, 120], 300)
simulated = genes["k_on"].rvs(sampled_at, rng)
quick = {"time_unit": "minute", "rivals": False, "posterior": False}
recovered = txkin.fit_response(simulated, sampled_at, protocol="step", **quick)

# %% tags=["hide-input", "lesson"]
true = {"burst_size": 5 / 0.8, "half_life": np.log(2) / 0.03, "delay": 10}
true |= dict.fromkeys(["k_on_or_decay_fold", "k_on_fold"], tripled["k_on"] / 0.04)
true |= {"decay_fold": 1, "burst_size_fold": 1}
rows = {
    recovered.quantities[name].symbol: [page.number(value), estimated(recovered, name)]
    for name, value in true.items()
}
page.table(
    pd.DataFrame(rows, ["Truth", "Estimate (95% interval)"]).T,
    label="tab-recovered",
    caption=r"""A simulated gene, in 300 cells at each of seven times. Times are in minutes. A fold
    is estimated as 1 if the best mechanism leaves that rate alone. The counts fix the fold in
    $k_\mathrm{on}/\gamma$ far better than the fold in either rate.""",
    math=True,
)
ends = recovered.summary().loc[list(true)]
held = ((ends["profile_low"] <= pd.Series(true)) & (pd.Series(true) <= ends["profile_high"])).sum()
page.say(f"""Here {held} of the {len(true)} intervals hold the truth. Over
[many simulations](../docs/performance.md), about 19 in 20 do, but rows that describe the same
change hit or miss together. The library's verdict reads:

> {page.typeset(" ".join(recovered.brief().verdict))}

To choose between $k_\\mathrm{{on}}$ and decay takes the half-life of resting cells, as
[Exercise](#ex-a-signal-that-spares-the-promoter) shows. And data can never show that a rate stays
exactly the same. They can only bound its change.""")

# %% [markdown]
# ## What the stimulus changes

# %% tags=["prose", "example-only"]
page.say("""The mean of *DUSP1* rises, levels off by 90 minutes, and then falls. One step cannot
do all that, so we fit the first 90 minutes, and return to the fall at the end.""")

# %% tags=["hide-input"]
page.say(page.findings(result, "data"))
ranked = list(result.mechanisms().index)
single = next((name for name in ranked[1:] if "+" not in name), None)
fig = plots.moments_figure(result, rival=single)
page.figure(
    fig,
    label="fig-moments",
    caption=f"""The mean and the noise (the Fano factor), under the best fit and under any other
    that is named. Bars on the means are two standard errors. {plots.marks(fig)}""",
    alt="The mean and the Fano factor against time, as points under fitted curves.",
)
page.table(
    ranking(result),
    label="tab-mechanisms",
    caption=r"""The mechanisms, each at its best, where $\gamma$ is the mRNA's decay. One is
    plausible if this model or any rival that was weighed allows it. The half-life is the one after
    the stimulus. It and the delay are in the unit of the times.""",
    math=True,
)
page.say(page.findings(result, "verdict", "timing", "rivals"))

# %% tags=["prose", "example-only"]
assert set(ranked[:4]) == {"r+decay", "k_off+decay", "k_on+r", "k_on+k_off"}
assert [name for name in ranked if name not in result.plausible] == ["k_on"]
inferred = result.mechanisms()["half_life"]
page.say(rf"""The four leaders in [Table](#tab-mechanisms) agree on all that [Equation](#eq-mean)
and [Equation](#eq-pairs) can see: there are more bursts in an mRNA's lifetime, and they are larger.
They differ on whether bursts come more often or the mRNA lasts longer, and on whether a burst is
longer or faster. Their lead is less than it looks. The slides scatter so much that each difference
in log-likelihood must be divided by {result.dispersion:.0f}, as the next section explains, and the
rivals help the others. In the end, only $k_\mathrm{{on}}$ alone is ruled out.

Notice the half-lives. They differ {inferred.max() / inferred.min():.0f}-fold. A mechanism that
cannot match the Fano factor bends the clock to make up for it, so a half-life from a response is
only as good as its mechanism.""")

# %% [markdown]
# ## Does the model fit?

# %% tags=["hide-input"]
page.figure(
    plots.distributions_figure(result),
    label="fig-distributions",
    caption="The counts at each time under the best fit, with the $p$-value of its test.",
    alt="A grid of histograms, one for each time, each under a fitted curve.",
)
page.say(page.findings(result, "misfit", "fit"))

# %% [markdown]
# Two tests are made. One compares whole histograms. The other asks only whether the means lie on
# the curve, and it is the more telling, because each time is its own slide, and slides differ in
# staining, in focus and in how well their cells were growing. If the means scatter $D$ times more
# than chance allows, in variance, each slide is worth only $1/D$ of its cells. The library then
# divides the log-likelihood by this [*overdispersion*](#term-overdispersion) before it draws an
# interval or rules out a mechanism ([Wedderburn 1974](#cite-wedderburn1974)). Where there are
# replicates, intervals also allow for the scatter between them, as in [Chapter
# 8](08_your_counts.py).

# %% tags=["hide-input"]
symbols = [quantity.symbol for quantity in result.quantities.values()]
table = result.table().replace("-", "–").rename(columns=str.capitalize).set_axis(symbols)
page.table(
    table.drop(index="Rise time", errors="ignore") if "gradual" not in result.shapes else table,
    math=True,
    label="tab-estimates",
    caption=rf"""Estimates under the best mechanism, with intervals across mechanisms. Rates are
    {result.unit}. The promoter's are those at rest, and folds are relative to rest, but $\gamma$
    and the half-life are those after the stimulus. With replicates, an estimate is an average over
    them, and can differ a little from that in [Table](#tab-mechanisms). Those of the opening
    summary are under whichever model fits best, and can differ more.""",
)
page.say(page.findings(result, "scope"))

# %% [markdown] tags=["example-only"]
# ## A second experiment checks the clock
#
# Triptolide stops transcription from starting. In unstimulated cells that were given it, the mean
# should fall by [Equation](#eq-mean), with $\mu_1$ near zero. That measures $\gamma$ with no need
# to know what dexamethasone does. Real blocks are late and incomplete, so we fit both a delay and
# the share of transcription that is left.

# %% tags=["example-only"]
blocked = txkin.datasets.cells("dusp1_block")
block = txkin.fit_response(blocked["mrna"], blocked["minutes"], "block", rivals=False, seed=seed)

# %% tags=["hide-input", "example-only"]
low, high = block.summary().loc["half_life", ["profile_low", "profile_high"]]
half_lives = result.mechanisms()["half_life"].filter(regex="^(?!.*decay)")
fig, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.3), sharey=True)
draws = block.posterior.draws[::8]
left.plot(draws["delay"], draws["half_life"], ".", color=style.BLUE, alpha=0.25, markersize=3)
left.set(xlabel="Delay of the block (minutes)", ylabel="Half-life (minutes)", yscale="log")
right.axhspan(low, high, **style.BAND)
right.plot(range(len(half_lives)), half_lives, **style.DATA | {"markersize": 6})
symbols = [plots.mechanism_label(result, name).replace(" with ", "\n") for name in half_lives.index]
right.set(xticks=range(len(symbols)), xticklabels=symbols, xlabel="Mechanism of the induction")
style.plain_log_ticks(left.yaxis)
page.figure(
    fig,
    label="fig-block",
    caption="""Left: the posterior of the block. With four times, a late block and a short half-life
    look much like an early one and a long half-life. Right: the block's 95% interval (band), and
    the half-life that the induction gives under each mechanism that leaves decay alone, the best
    first.""",
    alt="A cloud of half-life against delay, beside six half-lives compared with a band.",
)
at_start = [x["mrna"][x["minutes"] == 0].mean() for x in (blocked, induction)]
at_rest_if_decay = result.mle["half_life"] * result.mle["decay_fold"]
assert high < half_lives.iloc[:2].min() and low < at_rest_if_decay < high
page.say(f"""The block gives a half-life of {estimated(block, "half_life")} minutes, in resting
cells. Of the mechanisms that leave decay alone, the best two predicted
{page.number(half_lives.iloc[0])} and {page.number(half_lives.iloc[1])}, just above that interval.
The other four miss it by larger factors, so a separate experiment sides with the ranking.

Can it also say whether the hormone slows decay? Under the best mechanism of all, the half-life
rises from {page.number(at_rest_if_decay)} minutes at rest, which is inside the block's interval. So
it cannot. A sharper block could: here is the induction again, with the half-life at rest taken to
be exactly the block's estimate.""")

# %% tags=["example-only"]
known = {"half_life": f"{block.mle['half_life']}min", "replicate": cells["replicate"]}
settled = txkin.fit_response(cells["count"], cells["time"], protocol="step", **known, **quick)
print("The plausible mechanisms are", " and ".join(settled.plausible))

# %% tags=["prose", "example-only"]
assert set(settled.plausible) == {"k_on+r", "k_on+k_off"}
page.say(f"""With two states, that would leave only bursts that become both more frequent and
larger. But this block is too rough to lean on. It has one replicate and four times, and its
histograms also fail their test ({p_value(block.goodness_of_fit["p_value"])}). Nor are its cells
quite like the induction's: they rest at a mean of {at_start[0]:.0f} mRNAs, against
{at_start[1]:.0f}.""")

# %% [markdown] tags=["example-only"]
# ## Where the model fails
#
# A model that was fitted to the first 90 minutes makes a prediction for the next 90.

# %% tags=["hide-input", "example-only"]
slides = induction.groupby(["replicate", "minutes"])["mrna"].agg(["mean", "sem"])
fig, ax = plt.subplots()
for number, marker in ((1, "o"), (2, "s")):
    own, look = slides.loc[number], style.DATA | {"marker": marker, "elinewidth": 1}
    ax.errorbar(own.index, own["mean"], 2 * own["sem"], label=f"replicate {number}", **look)
ax.plot(result.curve(np.arange(91))["mean"], label="fitted", **style.FIT)
ax.plot(result.curve(np.arange(90, 181))["mean"], label="predicted", **style.RIVAL)
ax.set(xlabel="Time (minutes)", ylabel="Mean mRNAs per cell", ylim=(0, None))
ax.legend(loc="lower right")
page.figure(
    fig,
    label="fig-fails",
    caption="""The step predicts a plateau, and the gene turns itself down instead. The replicates
    also differ by more than their bars, which are two standard errors.""",
    alt="Mean counts that rise and then fall, under a fitted curve that goes on rising.",
)

# %% [markdown] tags=["example-only"]
# The prediction is wrong. Something turns the gene down again, and our model has nothing that
# could. `protocol="pulse"` lets the rates change a second time, which allows a fall but does not
# explain it. Nor does a receptor reach the nucleus all at once, as a step supposes, and
# [Chapter 13](13_doses_and_signals.py) shows what that does to a half-life. And these counts are of
# nuclei alone, so what we have called decay is probably mostly export to the cytoplasm.

# %% [markdown]
# ## What this does not show
#
# - The ranges across models allow for the four [rivals](#term-rival) of Chapter 10, one at a time.
#   None of those has cells that feel the signal at different times, or not at all, and that extra
#   noise can pass for larger bursts.
# - A fit that assumes a step takes a slow signal for a long-lived mRNA. One that allows for a
#   gradual change may give the half-life only an upper bound
#   ([Chapter 13](13_doses_and_signals.py)).
# - Unless the half-life at rest is known, more frequent bursts cannot be told from slower decay.
# - [Equation](#eq-mean) needs a promoter that switches much faster than the mRNA decays. A slower
#   one adds a lag of its own. The fit allows for that, and a curve through the means does not.
# - The cells must be in a steady state at time 0, and must not grow or divide much afterwards.
# - A mechanism names a rate, and not a molecule.
# - A gene that no signal moves needs another clock: the label of [Chapter 12](12_new_rna.py).

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: read the clock
#
# A gene rests at a mean of 10 mRNAs. A signal reaches it after 5 minutes, and its mean then heads
# for 50. At 35 minutes the mean is 40. Find the mRNA's half-life in minutes, `halving`.

# %% [markdown] tags=["solution"]
# By [Equation](#eq-mean), what decays is the distance to the new level. It has gone from 40 to 10,
# which is two halvings, in the 30 minutes since the signal arrived.

# %% tags=["solution"]
halving = (35 - 5) / np.log2((50 - 10) / (50 - 40))
print(f"The half-life is {halving:.0f} minutes")

# %% tags=["check"]
page.check(
    halving,
    30 * np.log(2) / np.log(4),
    hint="Follow the distance that is still to go.",
    wrong={
        "The clock starts when the signal arrives.": 17.5,
        "That is the mean lifetime.": 30 / np.log(4),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: the Fano factor after a block
#
# A gene with brief bursts of size 12 is blocked completely. What is its Fano factor two half-lives
# later, `blocked_fano`? Use [Equation](#eq-pairs).

# %% [markdown] tags=["solution"]
# With $f = 0$, the mean falls to a quarter, and $V$, which decays twice as fast, to a sixteenth. So
# $V/\mu$ falls from 12 to a quarter of that. A block is a [thinning](#term-thinning), and acts just
# as a lower capture efficiency would.

# %% tags=["solution"]
blocked_fano = 1 + 12 * (1 / 16) / (1 / 4)
print(f"The Fano factor is {blocked_fano:.0f}")

# %% tags=["check"]
stopped = txkin.Transient({"k_on": 1, "k_off": 1e9, "r": 12e9, "decay": np.log(2)}, {0: {"r": 0}})
page.check(
    blocked_fano,
    stopped.var(2) / stopped.mean(2),
    hint="Only the excess over a Poisson's variance comes from pairs.",
    wrong={
        "That is its value at rest.": 13,
        "The Poisson part of the Fano factor does not shrink.": 13 / 4,
        "The mean falls too.": 1 + 12 / 16,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a snapshot that is not at rest
#
# A gene with brief bursts of size 10 is silent until a signal starts it. Someone counts cells half
# a half-life later, assumes a steady state, and takes the burst size to be the Fano factor less
# one. What do they report, `apparent`? Then simulate 5,000 such cells, and see whether `txkin.fit`
# warns them. `txkin.Transient(rates, start="empty")` is a gene with no mRNA at time zero, and its
# bursts are brief if `k_off` is huge, say 1e9. A fit's `goodness_of_fit["p_value"]` is its test of
# fit, and `posterior=False, rivals=False` make it quick.

# %% [markdown] tags=["solution"]
# Write $x = e^{-\gamma t}$. From zero, the mean has reached the share $1 - x$ of its new level, and
# $V$ the share $1 - x^2$ of its own. Their ratio is $Y(1 + x)$. Young bursts have not yet been
# thinned by decay, so they look larger, by up to twofold. With this many cells the test of fit
# objects, but it cannot say why. So `txkin fit --by` is the wrong tool for a column of times.

# %% tags=["solution"]
apparent = 10 * (1 + 2**-0.5)
started = txkin.Transient({"k_on": 2, "k_off": 1e9, "r": 1e10, "decay": np.log(2)}, start="empty")
snapshot = txkin.fit(started.rvs(np.full(5000, 0.5), rng), posterior=False, rivals=False)
print(f"They report {apparent:.1f} mRNAs.")
print(f"The test of fit gives {p_value(snapshot.goodness_of_fit['p_value'])}.")

# %% tags=["check"]
young = txkin.Transient({"k_on": 1, "k_off": 1e9, "r": 1e10, "decay": np.log(2)}, start="empty")
page.check(
    apparent,
    young.var(0.5) / young.mean(0.5) - 1,
    hint="Solve the equations for the mean and for the pairs, both from zero.",
    wrong={
        "That is the true size.": 10,
        "The time is in half-lives, and not in lifetimes.": 10 * (1 + np.exp(-0.5)),
        "That is the Fano factor itself.": 11 + 10 * 2**-0.5,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a signal that spares the promoter
#
# Let a signal cut the decay rate of the gene `rest` to a third, at 10 minutes, and change nothing
# else. Predict the half-life that a fit will report, in minutes, and call it `reported`. Then
# simulate 300 cells at each of 0, 20, 40, 80, 160 and 320 minutes, with `txkin.Transient`, and fit
# them as a step. Can the fit tell that the promoter was spared? Give it the resting half-life, as
# in `half_life="23min"`, and ask again. A fit has its estimates in the dict `mle`, its best
# `mechanism`, the `plausible` ones, and the rates that are shown to have `changed`.

# %% [markdown] tags=["solution"]
# The response runs at the *new* decay rate, so the fit reports a half-life near $\ln 2 / 0.01$,
# three times that at rest. The mean triples and the burst size stays the same, just as if bursts
# had become three times as frequent. A snapshot at rest has no clock, and so cannot show that the
# old decay rate was another. So `k_on` and `decay` tie, and the best mechanism is a matter of
# chance: read `changed`, which names neither. The resting half-life, from a block of resting
# cells, supplies the missing clock.

# %% tags=["solution"]
reported = np.log(2) / 0.01
later = np.repeat([0, 20, 40, 80, 160, 320], 300)
stabilised = txkin.Transient(rest, {10: {"decay": 0.01}}).rvs(later, rng)
print(f"We predict {reported:.1f} minutes.")
for resting_life in (None, "23min"):
    fit = txkin.fit_response(stabilised, later, protocol="step", half_life=resting_life, **quick)
    print(f"With half_life={resting_life}, the fit reports {fit.mle['half_life']:.0f} minutes.")
    print(f"  The best mechanism is {fit.mechanism}, of {len(fit.plausible)} plausible ones.")
    print(f"  Shown to change: {fit.changed}")

# %% tags=["check"]
page.check(
    reported,
    3 * np.log(2) / rest["decay"],
    rtol=0.2,
    hint="Which decay rate sets the speed of the response?",
    wrong={
        "That is the half-life at rest, and the response runs at the new one.": np.log(2) / 0.03,
        "That is a lifetime.": 1 / 0.01,
    },
)
