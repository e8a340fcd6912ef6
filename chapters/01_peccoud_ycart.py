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
# # Bursts and the Peccoud–Ycart distribution
#
# **Why do identical cells hold such different numbers of mRNAs?**
#
# Take cells with the same genome, grow them in the same flask, and count the mRNAs of one gene in
# each. The counts differ, often tenfold. This chapter explains that spread with the simplest model
# that can: a promoter that switches on and off at random. We solve the model exactly, so that a
# histogram of dead cells can tell us about rates in living ones.

# %% [markdown] tags=["lesson"]
# We assume calculus, power series and the Poisson distribution. The [primer](primer.py)
# introduces [master equations](#term-master-equation). You will take away:
#
# - how a generating function turns a master equation into a distribution;
# - a picture of that distribution, as a Poisson whose mean differs from cell to cell;
# - three limits in which it becomes simpler, and what each one hides;
# - why a correct formula can give wrong numbers, and what to compute instead.
#
# Part I rebuilds an analysis by [Razo-Mejia (2020)](#cite-razomejia2020), which we call *the
# source*.

# %% tags=["parameters"]
data = ""  # a file of mRNA counts in single cells; empty for the book's example
column = ""  # the column that holds the counts, if more than one could
frequency = ""  # the column that holds the number of cells in each row, if any
where = ""  # conditions that rows must meet, such as "gene=MYC; area<=500"
sheet = ""  # the sheet to read, if the file is a workbook with several
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import mpmath
import numpy as np
import pandas as pd
from scipy import special, stats

import txkin
from txkin import page, plots, telegraph
from txkin.models.bursts import promoter
from txkin.plots import LABELS, style
from txkin.words import p_value

style.use()
rng = np.random.default_rng(seed)
cells = page.load_cells(data, column, frequency=frequency, where=where, sheet=sheet)
counts = cells["count"].dropna().to_numpy(int)

# %% [markdown]
# ## The Poisson distribution is the yardstick for noise
#
# The book's counts come from [smFISH](#term-smfish), which shows each mRNA as a spot
# ([Figure](#fig-smfish)). It kills the cells, so we get one count from each, and no history.

# %% tags=["prose"]
page.figure(
    plots.smfish_diagram(),
    label="fig-smfish",
    caption="""A snapshot by single-molecule fluorescence in situ hybridisation. Dozens of probes
    bind each mRNA, and together they are bright enough to see.""",
    alt="Three fixed cells with mRNAs; probes bound along one mRNA; the cells with counted spots.",
)

# %% [markdown]
# If a gene made mRNAs at a constant rate, its counts would be Poisson
# ([Equation](primer.py#eq-poisson)), with a variance equal to their mean. So the
# [*Fano factor*](#term-fano-factor), the variance over the mean, is 1 for a gene that is always on,
# however strong it is. That is a prediction with nothing to adjust. The array `counts` holds one
# number for each cell.

# %%
observed = np.bincount(counts)  # observed[m] cells hold m mRNAs
mean, fano = counts.mean(), counts.var(ddof=1) / counts.mean()

# %% tags=["prose"]
excess = stats.chi2.sf((len(counts) - 1) * fano, len(counts) - 1)
verdict = (
    "That is more than a constant rate of transcription can explain"
    if excess < 0.05
    else "That is no more than a constant rate of transcription could give"
)
page.say(f"""{page.introduce(cells)} The counts run from {counts.min():,} to {counts.max():,},
with a mean of {page.number(mean)} and a Fano factor of {page.number(fano)}. {verdict} (a test of
the Fano factor against 1 gives {p_value(excess)}).""")
if data:
    page.account(cells.attrs["input"])

# %% tags=["hide-input"]
fig, ax = plt.subplots()
width = plots.histogram(ax, observed)
span = np.arange(len(observed) + width)
poisson = stats.poisson.pmf(span, mean)
plots.pmf(ax, poisson, width=width, label="Poisson, same mean", **plots.RIVALS["Poisson"])
ax.legend()
page.figure(
    fig,
    label="fig-counts",
    caption="""The share of cells with each count, and what a gene that is always on would give.
    Compare the widths: any spread beyond the dotted curve needs another source of noise.""",
    alt="A histogram of mRNAs per cell, with a Poisson distribution of the same mean over it.",
)

# %% [markdown]
# ## A promoter that switches makes mRNA in bursts
#
# Give the promoter two states. It turns on at the rate $k_\mathrm{on}$ and off at the rate
# $k_\mathrm{off}$. While on, it makes mRNAs at the rate $r$. Each mRNA decays at the rate $\gamma$,
# so a cell with $m$ of them loses one at the rate $\gamma m$.

# %% tags=["prose"]
page.figure(
    plots.promoter_diagram(),
    label="fig-promoter",
    caption="The two states of the promoter, and the four reactions with their rates.",
    alt="A promoter switches between off and on. While on it makes mRNAs, each of which decays.",
)

# %% [markdown]
# This is the [*two-state*](#term-two-state-model) or *telegraph* model. Doubling all four constants
# would play the same film at twice the speed, and a snapshot could not tell. So we measure time in
# mean mRNA [lifetimes](#term-lifetime), $1/\gamma$, which sets $\gamma = 1$. Every rate in Part I
# is in this unit unless we say otherwise.

# %% [markdown] tags=["lesson"]
# To watch one cell, use the algorithm of [Gillespie (1977)](#cite-gillespie1977). Add up the rates
# of the reactions that can happen, wait an exponential time with that total rate, and pick one in
# proportion to its rate.


# %% tags=["lesson"]
def one_cell(k_on, k_off, r, duration):
    time, on, m = 0.0, 0, 0
    while time < duration:
        yield time, on, m
        switch, make, decay = (k_off if on else k_on), r * on, m
        time += rng.exponential(1 / (switch + make + decay))
        pick = rng.uniform(0, switch + make + decay)
        if pick < switch:
            on = 1 - on
        else:
            m += 1 if pick < switch + make else -1


events = list(one_cell(k_on=1, k_off=4, r=60, duration=15))

# %% tags=["lesson", "hide-input"]
history = promoter.Trace(*np.transpose(events))
fig, ax = plt.subplots(figsize=(6.4, 3))
plots.draw_history(ax, history, points=1500)
fig.legend(loc="outside upper center", ncols=2)
page.figure(
    fig,
    label="fig-one-cell",
    caption=r"""One simulated cell, with $k_\mathrm{on} = 1$, $k_\mathrm{off} = 4$ and $r = 60$. The
    count shoots up whenever the promoter is on, and decays in between. A snapshot catches each
    cell at a different point of such a history.""",
    alt="A saw-toothed mRNA count against time, above a strip that marks when the promoter is on.",
)

# %% [markdown]
# An on period lasts $1/k_\mathrm{off}$ on average, and so yields $r/k_\mathrm{off}$ mRNAs: the
# [*burst size*](#term-burst-size). With the off period before it, a whole cycle lasts
# $1/k_\mathrm{on} + 1/k_\mathrm{off}$. The number of cycles in a lifetime is the
# [*burst frequency*](#term-burst-frequency),
# $k_\mathrm{on} k_\mathrm{off}/(k_\mathrm{on} + k_\mathrm{off})$. It is close to $k_\mathrm{on}$
# only when on periods are brief. The [*share of time on*](#term-share-of-time-on) is
# $k_\mathrm{on}/(k_\mathrm{on} + k_\mathrm{off})$.

# %% [markdown] tags=["lesson"]
# ## A generating function solves the master equation
#
# **Step 1: keep the books.** To shorten the algebra, write $a = k_\mathrm{on}$ and
# $b = k_\mathrm{off}$. Let $p_0(m)$ be the probability that the promoter is off and the cell holds
# $m$ mRNAs, and $p_1(m)$ the same with the promoter on. The rate of change of each, marked by a
# dot, is what flows in less what flows out:
#
# $$
# \begin{aligned}
# \dot p_0(m) &= b\,p_1(m) - a\,p_0(m) \\
#             &\quad + (m + 1)\,p_0(m + 1) - m\,p_0(m), \\
# \dot p_1(m) &= a\,p_0(m) - b\,p_1(m) \\
#             &\quad + (m + 1)\,p_1(m + 1) - m\,p_1(m) \\
#             &\quad + r\,p_1(m - 1) - r\,p_1(m).
# \end{aligned}
# $$ (eq-master)
#
# In each equation the first line is switching and the second is decay. The last line is
# transcription, with $p_1(-1) = 0$. We cannot see the promoter, so what we want is
# $P(m) = p_0(m) + p_1(m)$ in the [steady state](#term-steady-state), where both derivatives are
# zero.
#
# **Step 2: trade infinitely many equations for two.** Define the
# [*generating functions*](#term-generating-function) $G_i(z) = \sum_m p_i(m)\,z^m$, and their sum
# $G(z) = \sum_m P(m)\,z^m$. Multiply each half of [Equation](#eq-master) by $z^m$ and sum over $m$.
# Only three kinds of sum are new, where a prime means $d/dz$:
#
# $$
# \begin{aligned}
# \sum_m (m + 1)\,p_i(m + 1)\,z^m &= G_i', \\
# \sum_m m\,p_i(m)\,z^m &= z\,G_i', \\
# \sum_m p_i(m - 1)\,z^m &= z\,G_i .
# \end{aligned}
# $$
#
# So decay gives $(1 - z)\,G_i'$, and transcription $r\,(z - 1)\,G_1$. With $w = z - 1$, the steady
# state becomes
#
# $$
# \begin{aligned}
# w\,G_0' &= b\,G_1 - a\,G_0, \\
# w\,G_1' &= a\,G_0 - b\,G_1 + r\,w\,G_1 .
# \end{aligned}
# $$
#
# **Step 3: eliminate the promoter.** Add the two equations. Switching cancels, and leaves
# $G' = r\,G_1$. So $G_1 = G'/r$ and $G_0 = G - G'/r$. Put both into the second equation and
# multiply by $r$:
#
# $$
# w\,G'' + (a + b - r w)\,G' - a r\,G = 0 .
# $$
#
# **Step 4: try a power series.** Write $G = \sum_n F_n\,w^n/n!$. Probabilities add up to one, so
# $F_0 = G(z = 1) = 1$. The coefficient of $w^n/n!$ is $F_{n+1}$ in $G'$, $n F_n$ in $wG'$, and
# $n F_{n+1}$ in $wG''$. In the whole equation it must vanish:
#
# $$
# n\,F_{n+1} + (a + b)\,F_{n+1} - r n\,F_n - a r\,F_n = 0 .
# $$
#
# Each $F_{n+1}$ is therefore $F_n$ times $r\,(a + n)/(a + b + n)$. With the *rising factorial*
# $(a)_n = a\,(a + 1) \cdots (a + n - 1)$, a ratio of gamma functions $\Gamma(a + n)/\Gamma(a)$,
#
# $$
# F_n = r^n\,\frac{(a)_n}{(a + b)_n} .
# $$ (eq-moments)
#
# The series $\sum_n \frac{(a)_n}{(c)_n} \frac{y^n}{n!}$ has a name, Kummer's function
# ${}_1F_1(a; c; y)$. We have found that $G = {}_1F_1(a; a + b; r w)$.
#
# **Step 5: read off the probabilities.** By Taylor's theorem, $m!\,P(m)$ is the derivative of order
# $m$ of $G$ at $z = 0$, which is $w = -1$. Differentiating the series $m$ times shifts its
# coefficients, so $m!\,P(m) = \sum_j F_{m+j}\,(-1)^j/j!$. Since $(a)_{m+j} = (a)_m\,(a + m)_j$, a
# factor $F_m$ comes out, and what remains is another Kummer series:
#
# $$
# \begin{aligned}
# P(m) &= \frac{r^m}{m!}\,\frac{(a)_m}{(a + b)_m} \\
#      &\quad \times {}_1F_1(a + m;\; a + b + m;\; -r) .
# \end{aligned}
# $$ (eq-peccoud-ycart)
#
# This is the distribution of [Peccoud and Ycart (1995)](#cite-peccoud1995). Here it is in mpmath's
# arithmetic of 40 digits, beside the library's version. We use Kummer's identity,
# ${}_1F_1(a; c; -r) = e^{-r}\,{}_1F_1(c - a; c; r)$, which makes every term of the series positive.


# %% tags=["lesson"]
@mpmath.workdps(40)
def exact(m, a, b, r):
    m, a, b, r = int(m), mpmath.mpf(a), mpmath.mpf(b), mpmath.mpf(r)
    F_m = r**m * mpmath.rf(a, m) / mpmath.rf(a + b, m)
    series = mpmath.exp(-r) * mpmath.hyp1f1(b, a + b + m, r, maxterms=10**5)
    return float(F_m / mpmath.factorial(m) * series)


assert np.isclose(exact(12, 1, 4, 60), telegraph.pmf(12, k_on=1, k_off=4, r=60))

# %% [markdown] tags=["lesson"]
# ## Switching can only add to the Poisson noise
#
# The coefficients $F_n$ are more than a means to an end. By Taylor's theorem $F_n$ is the
# derivative of order $n$ of $G = \sum_m P(m)\,z^m$ at $z = 1$. That is the average of
# $m\,(m - 1) \cdots (m - n + 1)$, a [*factorial moment*](#term-factorial-moment). Writing
# $\langle \cdot \rangle$ for an average over cells, the mean is
#
# $$
# \langle m \rangle = F_1 = r\,\frac{a}{a + b},
# $$
#
# the rate of transcription times the share of the time that the promoter is on. Since
# $\langle m^2 \rangle = F_2 + F_1$, the variance is $F_2 + F_1 - F_1^2$, and dividing it by $F_1$
# gives the Fano factor:
#
# $$
# \begin{aligned}
# \text{Fano} &= 1 + r\,\frac{a + 1}{a + b + 1} - r\,\frac{a}{a + b} \\
#             &= 1 + \frac{r\,b}{(a + b)(a + b + 1)} .
# \end{aligned}
# $$ (eq-fano)
#
# The 1 is the Poisson noise of making and losing single molecules. The rest comes from switching,
# and is never negative. No choice of rates can explain counts that vary *less* than a Poisson's.
#
# ## Each cell is Poisson, with a mean set by its promoter's past
#
# The ratio $(a)_n/(a + b)_n$ in [Equation](#eq-moments) may look familiar. It is the average of
# $x^n$ when $x$ has the *beta distribution*, whose density on $0 < x < 1$ is proportional to
# $x^{a-1}(1 - x)^{b-1}$. (That expression integrates to $\Gamma(a)\,\Gamma(b)/\Gamma(a + b)$, and
# multiplying it by $x^n$ only turns $a$ into $a + n$.) So $F_n = \langle (r x)^n \rangle$, and the
# series for $G$ sums to $\langle e^{r x (z - 1)} \rangle$. But $e^{\lambda (z - 1)}$ is the
# generating function of a Poisson with mean $\lambda$. So the counts arise as if each cell drew its
# own $x$, and then a Poisson count:
#
# $$
# m \sim \text{Poisson}(r x), \qquad x \sim \text{Beta}(a, b) .
# $$ (eq-poisson-beta)
#
# What is $x$? Fix one cell's history, and let $I(u)$ be 1 if its promoter was on a time $u$ ago
# and 0 if not. Its mRNAs were born independently at rate $r\,I(u)$, and each has survived with
# probability $e^{-u}$. The survivors are Poisson, with mean $r x$, where
#
# $$
# x = \int_0^\infty I(u)\,e^{-u}\,du .
# $$
#
# So $x$ is the share of the recent past that the promoter spent on. We call it the
# [*activity*](#term-activity). **The mRNAs are a record of the promoter, and the record fades over
# one lifetime.** This *Poisson–beta* reading also gives a way to simulate a snapshot in one line,
# which we can hold against cells simulated reaction by reaction.

# %% tags=["lesson"]
regimes = {"Slow": (0.2, 0.3, 30), "Brief bursts": (2, 20, 130), "Fast": (40, 60, 30)}
by_beta, by_reactions = {}, {}
for name, (a, b, r) in regimes.items():
    by_beta[name] = rng.poisson(r * rng.beta(a, b, size=10_000))
    by_reactions[name] = promoter.snapshot(a, b, r, cells=10_000, seed=rng.integers(2**32))

# %% tags=["lesson", "hide-input"]
fig, axes = plt.subplots(2, 3, figsize=(7.4, 4.6))
x, m = np.linspace(0.004, 0.996, 250), np.arange(50)
for (top, bottom), (name, (a, b, r)) in zip(axes.T, regimes.items(), strict=True):
    top.fill_between(x, stats.beta.pdf(x, a, b), color=style.BLUE, alpha=0.6)
    top.set(xlabel="Activity, $x$", ylim=(0, 9), title=f"{name}: ({a}, {b}, {r})")
    plots.histogram(bottom, np.bincount(by_reactions[name]), width=1, label="reaction by reaction")
    share = np.bincount(by_beta[name], minlength=50)[:50] / len(by_beta[name])
    bottom.plot(m, share, label="Poisson of a beta", **style.DATA | {"markersize": 2.5})
    plots.pmf(bottom, telegraph.pmf(m, a, b, r), label="formula", linewidth=1.2)
    bottom.set(xlim=(-1.5, 49), ylabel="")
axes[0, 0].set_ylabel("Density")
axes[1, 0].set_ylabel("Probability")
fig.legend(*axes[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
page.figure(
    fig,
    label="fig-regimes",
    caption=r"""Three promoters with nearly the same mean, headed by
    $(k_\mathrm{on}, k_\mathrm{off}, r)$. Each distribution of counts (below) is its beta density
    (above), stretched by $r$ and blurred by Poisson noise; the first density is infinite at both
    ends. The bars come from Gillespie's algorithm, which knows nothing of our algebra.""",
    alt="Three beta densities, U-shaped, skewed and narrow, above the counts that each gives.",
)
rows = {}
for name, rates in regimes.items():
    sample = by_reactions[name]
    chi2, bins = txkin.pearson(
        np.bincount(sample) * 1.0, len(sample) * telegraph.pmf(range(200), *rates)
    )
    rows[name] = {
        "Mean": sample.mean(),
        "by formula": telegraph.mean(*rates),
        "Fano factor": sample.var() / sample.mean(),
        "by formula ": telegraph.fano(*rates),
        "χ² / bins": f"{chi2:.0f} / {bins}",
    }
page.table(
    pd.DataFrame.from_dict(rows, orient="index"),
    label="tab-simulated",
    caption="""Gillespie's algorithm against the formulas. Pearson's χ² adds up
    (observed − expected)² / expected over the histogram, with neighbouring counts pooled until each
    bin expects five cells. For a correct distribution it is near the number of bins.""",
    digits=3,
)

# %% [markdown]
# ## Three limits each forget something
#
# The model has three edges. Brief bursts lie near the [*bursty*](#term-bursty-limit) limit, slow
# switching near the [*frozen*](#term-frozen-limit) one, and fast switching near the *Poisson*.

# %% [markdown] tags=["lesson"]
# [Figure](#fig-regimes) has a promoter near each. At each edge the factorial moments
# $F_n = r^n (a)_n/(a + b)_n$ simplify, and with them the distribution.
#
# **Bursty.** Let $b$ and $r$ grow at a fixed burst size $Y = r/b$. Then $(a + b)_n$ approaches
# $b^n$, so $F_n \to Y^n (a)_n$. The binomial series, $\sum_n (a)_n\,y^n/n! = (1 - y)^{-a}$, sums
# these to $G = (1 - Y w)^{-a}$. Write that as $(1 + Y)^{-a}\,[1 - Yz/(1 + Y)]^{-a}$, and the same
# series in powers of $z$ gives the [*negative binomial*](#term-negative-binomial),
#
# $$
# P(m) = \frac{(a)_m}{m!}\,\frac{Y^m}{(1 + Y)^{a + m}},
# $$ (eq-negative-binomial)
#
# with mean $a Y$ and Fano factor $1 + Y$. Bursts are over before any mRNA decays, so the counts
# record how large they were and not how long they took.
#
# **Frozen.** Let $a$ and $b$ shrink at a fixed share of time on, $p = a/(a + b)$. In
# $(a)_n/(a + b)_n$ the first factor is $p$, and each later one, $(a + j)/(a + b + j)$, tends to 1.
# So $F_n \to p\,r^n$ for $n \ge 1$, and $G = 1 - p + p\,e^{r w}$. A share $1 - p$ of the cells is
# empty and the rest are Poisson with mean $r$: a *zero-inflated Poisson*. No switch is recent
# enough to be on the record.
#
# **Poisson.** If $F_n \to \langle m \rangle^n$, then $G = e^{\langle m \rangle w}$. That happens
# whenever the activity is the same in every cell: if the promoter never turns off ($b \to 0$),
# turns back on at once ($a \to \infty$), or flickers so fast that the record shows only its
# average.


# %% tags=["prose"]
page.table(
    pd.DataFrame(
        [
            [
                "Bursty",
                r"$k_\mathrm{on}$ and the burst size",
                r"$k_\mathrm{off}$ and $r$ separately",
            ],
            ["Frozen", r"$k_\mathrm{on}/k_\mathrm{off}$ and $r$", "The speed of switching"],
            ["Poisson", "The mean", "Anything else"],
        ],
        columns=["Limit", "The counts fix", "They cannot fix"],
    ).set_index("Limit"),
    label="tab-limits",
    caption="What the counts can fix at each limit.",
    math=True,
)

# %% [markdown]
# These are not curiosities. Real genes often fit best at one of the limits, and a program that
# ignores them will report the edge of its search as if it were a measurement.

# %% tags=["hide-input"]
nearby = txkin.fit(counts, seed=seed, rivals=False).map
a_0, b_0 = min(nearby["k_on"], 20), nearby["k_off"]
a_0, b_0 = (float(f"{rate:.2g}") for rate in (a_0, b_0))


def with_the_mean(a, b):
    return {"k_on": a, "k_off": b, "r": float(f"{mean * (a + b) / a:.3g}")}


# The Fano factor less one is the mean times b / [a (a + b + 1)]. Hold that as b grows fourfold.
b_1 = float(f"{4 * b_0:.2g}")
a_1 = max(np.roots([1, b_1 + 1, -a_0 * (a_0 + b_0 + 1) * b_1 / b_0]))
start, briefer = with_the_mean(a_0, b_0), with_the_mean(float(f"{a_1:.2g}"), b_1)
change = (telegraph.logpmf(counts, **briefer) - telegraph.logpmf(counts, **start)).sum()


def slider(name, folds):
    values = {start[name], briefer[name], *(float(f"{start[name] * f:.2g}") for f in folds)}
    return page.Slider(LABELS[name], sorted(values), start=start[name])


def background(left, right):
    plots.histogram(left, observed)


def draw(left, right, k_on, k_off, r):
    rates = k_on, k_off, r
    possible = np.arange(r + 6 * np.sqrt(r) + 10, dtype=int)
    plots.pmf_in_view(left, observed, telegraph.pmf(possible, *rates), label="two-state")
    moments = telegraph.mean(*rates), telegraph.fano(*rates)
    left.set_title("mean {}, Fano factor {}".format(*map(page.number, moments)))
    plots.draw_steady_cell(right, *rates, seed=seed)


page.explore(
    draw,
    background=background,
    panels=2,
    sliders={
        "k_on": slider("k_on", [1 / 30, 1 / 10, 1 / 4, 1 / 2, 3]),
        "k_off": slider("k_off", [1 / 100, 1 / 20, 1 / 4, 1 / 2]),
        "r": slider("r", [1 / 4, 1 / 2, 2]),
    },
    stills=[{}, {"k_on": a_0 / 30, "k_off": b_0 / 100}, briefer],
    label="fig-explore",
    caption=rf"""The distribution over the data, beside one cell's history. The axes widen to hold
    the curve, and a square-root scale shows a low peak beside a high one. The sliders start near
    the best fit. Lower both switching rates to approach the frozen limit, with peaks at zero and
    near $r$. Then set $k_\mathrm{{on}}$ to {briefer["k_on"]:g}, $k_\mathrm{{off}}$ to {b_1:g} and
    $r$ to {briefer["r"]:g}. The bursts are now four times briefer than at the start, with about the
    same mean and Fano factor. See how much of that change the histogram reveals: over all
    {len(counts):,} cells, the log-likelihood {"falls" if change < 0 else "rises"} by
    {abs(change):,.1f}.""",
    alt="The two-state distribution over the histogram of counts, beside a simulated time course.",
)

# %% [markdown] tags=["lesson"]
# ## The obvious ways to compute the formula fail
#
# A fit needs [Equation](#eq-peccoud-ycart) for every count, at many thousands of trial rates.
# mpmath is right but far too slow for that. In ordinary floating point, with 16 digits, there are
# three obvious things to try.
#
# **Sum the series.** Its terms alternate in sign, and grow enormous before they shrink.

# %% tags=["lesson"]
a, b, r = 1, 4, 60
j = np.arange(400)
terms = np.cumprod([1, *(-r * (a + j) / ((a + b + j) * (j + 1)))])  # the series for P(0)

# %% tags=["lesson", "prose"]
page.say(f"""The largest term is {page.number(np.abs(terms).max(), 2)}, so its rounding error alone
swamps the true sum, {page.number(exact(0, a, b, r))}. We get {page.number(terms.sum())} for a
probability.""")

# %% [markdown] tags=["lesson"]
# **Call SciPy.** Its ${}_1F_1$ is cleverer than that. But $P(m)$ is a huge number, $F_m/m!$, times
# a tiny one, and the tiny one can fall below $10^{-308}$, where floating point ends. Taking
# logarithms afterwards is too late, and Kummer's identity only trades this underflow for an
# overflow.
#
# **Integrate over $x$.** A Gaussian quadrature rule averages the Poisson over a fixed set of values
# of $x$. When $r$ is large, the Poisson is a narrow spike in $x$ that falls between them.


# %% tags=["lesson"]
def by_scipy(m, a, b, r):
    log_F = m * np.log(r) + special.betaln(a + m, b) - special.betaln(a, b)
    return np.exp(log_F - special.gammaln(m + 1) + np.log(special.hyp1f1(a + m, a + b + m, -r)))


def by_quadrature(m, a, b, r):
    nodes, weights = special.roots_jacobi(50, b - 1, a - 1)  # on -1 < 2x - 1 < 1
    return stats.poisson.pmf(np.c_[m], r * (nodes + 1) / 2) @ weights / weights.sum()


# %% [markdown] tags=["lesson"]
# ## Run backwards, the master equation only adds
#
# The cure is to go back to where we began. In the steady state, cells pass from $m$ to $m + 1$ as
# often as they pass back, and only those that are on can go up. That is the first equation below.
# The second is [Equation](#eq-master) for $p_0$, with its derivative set to zero.
#
# $$
# \begin{aligned}
# r\,p_1(m) &= (m + 1)\,P(m + 1), \\
# (m + a)\,p_0(m) &= b\,p_1(m) + (m + 1)\,p_0(m + 1) .
# \end{aligned}
# $$ (eq-recurrence)
#
# They link each count to the next. Let $u_m = p_0(m)/P(m)$ be the chance that a cell with $m$ mRNAs
# is off. Divide the second equation by $p_1(m)$, and use the first to remove $P(m + 1)$:
#
# $$
# \frac{u_m}{1 - u_m} = \frac{b + r\,u_{m+1}}{m + a} .
# $$ (eq-odds)
#
# Once we have every $u_m$, the first equation gives each ratio
# $P(m + 1)/P(m) = r\,(1 - u_m)/(m + 1)$, and the probabilities must add up to one. We can follow
# the links upwards from $u_0$, or downwards from far out in the tail. In exact arithmetic it would
# make no difference. But see what one step down does to a small error in $u_{m+1}$, of say 1%:
#
# 1. The right side is a sum of two positive terms, and only one holds the error. So it is wrong by
# 1% times that term's share, $r\,u_{m+1}/(b + r\,u_{m+1})$.
# 2. The left side is the odds of being off. Since $d \ln u = (1 - u)\,d \ln(\text{odds})$, turning
# odds into a chance multiplies the relative error by $1 - u_m$.
#
# Both factors are below one, whatever the rates. **Every step down shrinks the error, so every step
# up magnifies it.** Going down, we need not even know where to start: any guess is forgotten. Going
# up, the rounding of the sixteenth digit soon takes over.


# %% tags=["lesson"]
def step_down(u, m, a, b, r):  # from u at m + 1 to u at m
    odds = (b + r * u) / (m + a)
    return odds / (1 + odds)


def step_up(u, m, a, b, r):  # from u at m to u at m + 1
    return ((m + a) * u / (1 - u) - b) / r


# %% tags=["lesson", "hide-input"]
m = np.arange(71)
true_u = np.array([1 - (n + 1) * exact(n + 1, a, b, r) / (r * exact(n, a, b, r)) for n in m])
fig, ax = plt.subplots(figsize=(5, 3.4))
for guess in (0, 0.6, 1):
    down = [guess]
    for n in m[-2::-1]:
        down.append(step_down(down[-1], n, a, b, r))
    (downwards,) = ax.plot(m[::-1], down, marker="<", markevery=[0], **style.FIT)
up = [true_u[0]]
while 0 < up[-1] < 1 and len(up) < len(m):
    up.append(step_up(up[-1], len(up) - 1, a, b, r))
(upwards,) = ax.plot(np.clip(up, 0, 1), marker="X", markevery=[-1], **style.RIVAL)
(true,) = ax.plot(m, true_u, **style.TRUTH)
ax.set(xlabel="mRNAs per cell, $m$", ylabel="Chance of being off, $u_m$")
names = ["exact", "down, from a guess", "up, from the exact start"]
fig.legend([true, downwards, upwards], names, loc="outside upper center", ncols=2)
page.figure(
    fig,
    label="fig-stability",
    caption=f"""[Equation](#eq-odds) in both directions, for the rates ({a}, {b}, {r}). Three wild
    guesses at $m = {m[-1]}$ all fall onto the exact curve. Going up from a start that is right to
    16 digits, the result stops being a probability at $m = {len(up) - 1}$ (the cross).""",
    alt="Three curves that start far apart on the right join the exact one as they move left. "
    "A curve that starts on it at the left breaks away.",
)

# %% [markdown] tags=["lesson"]
# Here are both directions as whole methods. The backward one adds, multiplies and divides positive
# numbers, and never subtracts.


# %% tags=["lesson"]
def forwards(m, a, b, r):
    P = [exact(0, a, b, r)]
    off = P[0] - exact(1, a, b, r) / r  # p_0(0): a perfect start, to give it every chance
    for n in range(max(m)):
        on = P[n] - off
        P.append(r * on / (n + 1))
        off = ((n + a) * off - b * on) / (n + 1)
    return np.array(P)[m]


def backwards(m, a, b, r):
    top = int(max(*m, r) + 10 * np.sqrt(r) + 40)  # far out in the tail
    log_P, u = np.zeros(top + 1), 0.0  # u is a guess
    for n in reversed(range(top)):
        odds = (b + r * u) / (n + a)
        u = odds / (1 + odds)
        log_P[n] = log_P[n + 1] + np.log((1 + odds) * (n + 1) / r)
    return special.softmax(log_P)[m]  # softmax exponentiates, and scales the sum to one


# %% tags=["lesson", "hide-input"]
methods = {
    "SciPy's ₁F₁": by_scipy,
    "50-point quadrature": by_quadrature,
    "recurrence, forwards": forwards,
    "recurrence, backwards": backwards,
    "txkin.telegraph": telegraph.pmf,
}


def errors(m, *rates):
    true = np.array([exact(n, *rates) for n in m])
    with np.errstate(all="ignore"):
        found = {name: np.abs(method(m, *rates) / true - 1) for name, method in methods.items()}
    return pd.DataFrame(found, index=m).fillna(1).clip(1e-16, 1)


hard = errors(np.r_[0:10, 10:1101:20], 0.5, 1.0, 1000.0)
fig, ax = plt.subplots(figsize=(6.8, 3.6))
colours = [style.VERMILION, style.GREEN, style.PURPLE, style.BLACK, style.BLUE]
for name, colour, dashes in zip(hard, colours, ["-.", ":", "--", "-", "-"], strict=True):
    ax.semilogy(hard[name], color=colour, linestyle=dashes, label=name)
ax.set(xlabel="mRNAs per cell, $m$", ylabel="Relative error of $P(m)$")
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    label="fig-errors",
    caption=r"""Five ways to compute one distribution, $(k_\mathrm{on}, k_\mathrm{off}, r) =
    (0.5, 1, 1000)$, against mpmath. An error of 1 or more is drawn at 1: no digit is right.""",
    alt="Relative error against count. Only the backward recurrence and the library stay small.",
)
trials = np.exp(rng.uniform(np.log([0.01, 0.01, 1]), np.log([100, 300, 3000]), (200, 3)))
largest = [
    telegraph.rvs(*rates, size=1000, random_state=rng).max(keepdims=True) for rates in trials
]
survey = pd.concat(errors(m, *rates) for m, rates in zip(largest, trials.tolist(), strict=True))
page.table(
    pd.DataFrame({"Failures": (survey > 1e-6).sum(), "Worst relative error": survey.max()}),
    label="tab-failures",
    caption=rf"""The same methods on {len(trials)} random promoters, with $k_\mathrm{{on}}$ from
    0.01 to 100, $k_\mathrm{{off}}$ from 0.01 to 300 and $r$ from 1 to 3,000. Each is tried at the
    largest count among 1,000 simulated cells. A failure is an error above one part in a
    million.""",
    digits=2,
)

# %% [markdown] tags=["lesson"]
# The danger in [Table](#tab-failures) is that a method which works on the easy cases gives no sign
# when it stops working. The library runs the backward recurrence in compiled code, and takes more
# care over where to start; see the [numerical methods](../docs/methods_counts.md). We use it from
# here on.
#
# ## Known rates test the fit before real counts do
#
# Cells are independent, so the probability of a whole data set is the product of $P(m)$ over its
# cells. If $n_m$ cells hold $m$ mRNAs, the [*log-likelihood*](#term-likelihood) of a set of rates
# is
#
# $$
# \ell(k_\mathrm{on}, k_\mathrm{off}, r) = \sum_m n_m \ln P(m) .
# $$
#
# `txkin.fit` finds the rates that maximise it, the three limits included. It also gives each rate a
# 95% interval, by a method that [Chapter 2](02_thermodynamic_prior.py) explains. Try it first where
# we know the answer, on cells simulated reaction by reaction. (By default it would also weigh
# rival models, which wait for [Chapter 10](10_other_promoters.py).)

# %% tags=["lesson"]
truth = {"k_on": 1.0, "k_off": 4.0, "r": 60.0}
simulated = promoter.snapshot(**truth, cells=2000, seed=seed)
recovered = txkin.fit(simulated, posterior=False, rivals=False)

at_truth = telegraph.logpmf(simulated, **truth).sum()
assert recovered.max_log_likelihood >= at_truth

# %% tags=["lesson", "hide-input"]
true_values = np.array([*truth.values(), *txkin.model("two-state").describe(**truth).values()])
repeats = [
    txkin.fit(sample, posterior=False, rivals=False).summary()
    for sample in telegraph.rvs(**truth, size=(200, len(simulated)), random_state=rng)
]
covered = np.mean(
    [(s["profile_low"] <= true_values) & (true_values <= s["profile_high"]) for s in repeats],
    axis=0,
)
shown = page.estimates(recovered).drop(columns="Identified")
shown.insert(0, "Truth", [f"{value:g}" for value in true_values])
shown["Coverage"] = [f"{share:.0%}" for share in covered]
page.table(
    shown,
    label="tab-recovery",
    caption=f"""The fit to {len(simulated):,} simulated cells. One interval can miss by chance, so
    the last column repeats the experiment {len(repeats)} times and counts the intervals that hold
    the truth. It should be 95%, give or take three points.""",
    math=True,
)

# %% [markdown]
# ## The measured counts test the model against its own limits
#
# We fit the negative binomial and the Poisson as well as the full model, to see whether the
# data need all three rates. The [*test of fit*](#term-test-of-fit) asks whether $\chi^2$ is too far
# above its [*degrees of freedom*](#term-degrees-of-freedom): the bins, less one for the total and
# one for each fitted rate. It uses a little less than Pearson's plain sum, to
# [allow for the fitting](../docs/methods_counts.md).

# %%
result = txkin.fit(counts, posterior=False, rivals=False)

# %% tags=["prose"]
_, against_bursty, against_poisson = result.models()["p_value"]
if against_poisson >= 0.05:
    heading = "These counts do not show that the promoter switches"
elif result.goodness_of_fit["p_value"] < 0.05:
    heading = "Switching explains the spread of these counts, but not their shape"
elif against_bursty >= 0.05:
    heading = "Bursts can explain these counts, and may be too brief to resolve"
else:
    heading = "A switching promoter can explain these counts"
page.say(f"## {heading}")
fig = plots.fit_figure(result)
fig.axes[0].set_ylim(0, 1.05 * max(fig.axes[0].dataLim.ymax, 1e-3))
page.figure(
    fig,
    label="fig-fit",
    caption="""The best fit of each model, over the histogram and over the cumulative distribution.
    A histogram shows the shape; the cumulative curve needs no bins, and shows small, steady
    departures. Curves that look alike can still differ in likelihood.""",
    alt="The histogram and cumulative distribution of the counts, with three fitted models.",
)
page.table(
    page.estimates(result),
    label="tab-estimates",
    caption="""Maximum-likelihood estimates. Rates are per mRNA lifetime, and the burst size is in
    mRNAs. A quantity is *identified* if its interval is closed at both ends.""",
    math=True,
)
page.say(page.findings(result, "identified", "fit", "models"))
models = result.models().set_axis(["Rates", "Log-likelihood", "ΔAIC", "p"], axis=1)
models["Log-likelihood"] = [f"−{-value:,.2f}" for value in models["Log-likelihood"]]
page.table(
    models.drop(columns="p").round(1),
    label="tab-models",
    caption="""The model and two of its limits. Akaike's criterion, AIC, is twice the number of
    rates less twice the log-likelihood; ΔAIC is its excess over the best model's.""",
    digits=2,
)

# %% tags=["prose"]
if all(result.identified.values()):
    k_on, k_off, r, burst_size, _, on_fraction = result.mle.values()
    page.say(f"""Taken at its word, the fit describes a promoter that is on for
    {on_fraction:.0%} of the time. It stays on for {page.number(1 / k_off, 2)} mRNA
    lifetimes, makes {page.number(burst_size, 2)} mRNAs, and rests for {page.number(1 / k_on, 2)}
    lifetimes, all on average.""")

# %% tags=["example-only", "prose"]
low, high = result.summary().loc["k_off", ["profile_low", "profile_high"]]
page.say("## Where we differ from the source")
page.table(
    pd.DataFrame(
        [[4.3, 19.8, 103.8], list(result.mle.values())[:3]],
        index=["Published, with a prior", "Ours, with none"],
        columns=list(LABELS.values())[:3],
    ).map("{:.1f}".format),
    label="tab-source",
    caption="The source's estimates for *lacUV5* beside ours, per mRNA lifetime.",
    math=True,
)
page.say(rf"""The small difference is the work of the source's prior. The larger matter is the
interval for $k_\mathrm{{off}}$, which spans a factor of {high / low:.1f} even with
{len(counts):,} cells. [Chapter 2](02_thermodynamic_prior.py) takes up both.

One **correction** belongs here. The source calls $\gamma$ the inverse of the half-life. It is the
inverse of the *mean lifetime*: survival falls as $e^{{-\gamma t}}$, so
$\gamma = \ln 2 / t_{{1/2}}$. Confusing the two makes every rate per second
{1 / np.log(2) - 1:.0%} too high.""")

# %% [markdown]
# ## What this does not show
#
# - A good fit does not show that the promoter switches. Anything that makes the rate of
#   transcription differ between cells also gives a Poisson with a varying mean: cell size, for
#   instance, or the number of gene copies ([Chapter 4](04_multi_promoter.py)). The fit credits all
#   of it to bursts.
# - "On" and "off" are not molecular states that anyone has seen here. A promoter with many states
#   can give nearly the same histogram, with other bursts ([Chapter 10](10_other_promoters.py)).
# - A snapshot has no clock. Rates per second need the mRNA's lifetime, from another experiment: a
#   response to a stimulus ([Chapter 11](11_after_a_stimulus.py)), or a label on new RNA
#   ([Chapter 12](12_new_rna.py)).
# - We assumed a steady state, and that every mRNA is counted.
#   [Exercise](#ex-the-mrnas-that-you-miss) relaxes the second.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: bursts from two moments
#
# Assume the bursty limit. From `mean` and `fano` alone, estimate the burst size and the burst
# frequency of the measured counts. Call them `size_estimate` and `frequency_estimate`. If the
# promoter is not really at that limit, is your burst size too large or too small?

# %% [markdown] tags=["solution"]
# At the limit the Fano factor is $1 + Y$ and the mean is $a Y$. Away from it, by
# [Equation](#eq-fano), the Fano factor less one is $Y\,b^2/[(a + b)(a + b + 1)]$, which is below
# $Y$. So the estimate is too small.

# %% tags=["solution"]
size_estimate = fano - 1
frequency_estimate = mean / size_estimate
print(f"Bursts of {size_estimate:.2f} mRNAs come {frequency_estimate:.2f} times in a lifetime.")

# %% tags=["check"]
slip = "Part of the Fano factor is Poisson noise, and not bursts."
page.check(size_estimate, counts.var(ddof=1) / mean - 1, wrong={slip: fano})
page.check(frequency_estimate, mean**2 / (counts.var(ddof=1) - mean), wrong={slip: mean / fano})

# %% [markdown] tags=["exercise"]
# ### Exercise: the mRNAs that you miss
#
# A probe detects each mRNA with probability 0.4, independently of the others. Show that the
# detected counts still follow the Peccoud–Ycart distribution. If the true rates are
# $(k_\mathrm{on}, k_\mathrm{off}, r) = (1, 4, 60)$, which rates will a fit find? Give them as a
# list, `apparent`, and test your answer on simulated cells.
# `telegraph.rvs(k_on, k_off, r, size=n, random_state=rng)` draws `n` cells quickly, and a fit keeps
# its estimates in the dictionary `mle`.

# %% [markdown] tags=["solution"]
# Given $x$, the count is Poisson with mean $r x$ ([Equation](#eq-poisson-beta)). Keeping each
# molecule with probability 0.4 leaves a Poisson with mean $0.4\,r x$. Only $r$ changes, and the
# burst size with it. The switching rates survive poor detection, and the test of fit gives no
# warning of it.

# %% tags=["solution"]
apparent = [1.0, 4.0, 0.4 * 60]
detected = rng.binomial(telegraph.rvs(1, 4, 60, size=200_000, random_state=rng), 0.4)
found = txkin.fit(detected, posterior=False, rivals=False).mle
print(f"We predict {apparent}.")
print(f"A fit finds {found['k_on']:.2f}, {found['k_off']:.2f} and {found['r']:.2f}.")

# %% tags=["check"]
page.check(
    apparent,
    [1, 4, 24],
    rtol=0.1,
    hint="Use the Poisson–beta reading.",
    wrong={
        "The probe cannot change how the promoter switches.": [0.4, 1.6, 24],
        "The mean falls, but not because bursts are rarer.": [0.4, 4, 60],
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: was the promoter on?
#
# A cell with rates $(1, 4, 60)$ is found to hold 30 mRNAs. What is the probability, `chance_on`,
# that its promoter was on at that moment? Use `telegraph.pmf` and no simulation. Compare it with
# the probability before you had counted.

# %% [markdown] tags=["solution"]
# We want $p_1(m)/P(m)$, and the first line of [Equation](#eq-recurrence) gives
# $p_1(m) = (m + 1)\,P(m + 1)/r$. Before counting, the probability was $a/(a + b) = 0.2$.

# %% tags=["solution"]
chance_on = 31 * telegraph.pmf(31, 1, 4, 60) / (60 * telegraph.pmf(30, 1, 4, 60))
print(f"The count raises it to {chance_on:.3f}.")

# %% tags=["check"]
expected = 31 / 60 * exact(31, 1, 4, 60) / exact(30, 1, 4, 60)
page.check(
    chance_on,
    expected,
    hint="Balance the flows between 30 mRNAs and 31.",
    wrong={
        "That is the probability before you had counted.": 0.2,
        "That is the probability that it was off.": 1 - expected,
        "That is the joint probability. Condition on the count.": 31 / 60 * exact(31, 1, 4, 60),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: three moments, three rates
#
# Peccoud and Ycart estimated the rates from the first three factorial moments. Write
# `from_moments(F1, F2, F3)`, which returns $(a, b, r)$. Start from the ratios $R_n = F_{n+1}/F_n$,
# with $F_0 = 1$. Then apply it to 200 simulated experiments of 500 cells with rates $(1, 4, 60)$,
# and compare its errors in $k_\mathrm{on}$ with those of maximum likelihood.

# %% [markdown] tags=["solution"]
# [Equation](#eq-moments) says that $R_n\,(c + n) = r\,(a + n)$, with $c = a + b$. The right side is
# linear in $n$, so its second difference vanishes: $R_0\,c - 2 R_1 (c + 1) + R_2 (c + 2) = 0$. That
# gives $c$. The first difference gives $r = R_1 (c + 1) - R_0\,c$, and $n = 0$ gives
# $a = R_0\,c/r$. Moments are a good first guess, but they give no interval, and near a limit of the
# model they can return negative rates.


# %% tags=["solution"]
def from_moments(F1, F2, F3):
    R0, R1, R2 = F1, F2 / F1, F3 / F2
    c = 2 * (R1 - R2) / (R0 - 2 * R1 + R2)
    r = R1 * (c + 1) - R0 * c
    return R0 * c / r, c - R0 * c / r, r


samples = telegraph.rvs(1, 4, 60, size=(200, 500), random_state=rng)
F1 = samples.mean(axis=1)
F2 = (samples * (samples - 1)).mean(axis=1)
F3 = (samples * (samples - 1) * (samples - 2)).mean(axis=1)
by_moments = from_moments(F1, F2, F3)[0]
by_likelihood = np.array([txkin.fit(s, posterior=False, rivals=False).mle["k_on"] for s in samples])
print(f"Median error by moments: {np.median(np.abs(by_moments - 1)):.1%}")
print(f"Median error by maximum likelihood: {np.median(np.abs(by_likelihood - 1)):.1%}")

# %% tags=["check"]
page.check(
    from_moments(12, 240, 43200 / 7),
    [1, 4, 60],
    hint="Solve for a + b first.",
    wrong={"Your second value is a + b.": [1, 5, 60]},
)
