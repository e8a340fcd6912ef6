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
# # Recovering a hidden regulator
#
# **Can a factor that nobody measured be recovered from its target alone?**
#
# We know one regulator of a target gene, and have a time course of both. If the regulator cannot
# explain the target, something else may be acting on the promoter. But it may also be our model of
# the regulator that is too simple. This chapter asks when the data need a
# [second factor](#term-hidden-factor), B, and which measured gene it could be.

# %% [markdown] tags=["lesson"]
# We assume the transcription function and moment equations of [Chapter 5](05_diffusion_model.py),
# whose *child* is our target, the [harmonics](#term-harmonic) of [Chapter 6](06_fourier_tf.py), and
# the evidence from [the primer](primer.py). You will take away:
#
# - how a Gaussian process lets the noise of an input reach the conclusions;
# - how to compare models of different sizes by their [*evidence*](#term-evidence), and how to
#   compute it;
# - why a claim is only as strong as the best rival that it has beaten;
# - why a factor's presence is easier to establish than its sign or its name.

# %% tags=["parameters"]
data = ""  # a table of time courses, in hours; empty for the book's example
regulator = "LHY"  # the known regulator
target = "ELF4"  # the gene to be explained
control = ""  # a gene that should need no hidden factor; the book's example has its own
candidates = ""  # genes to try as the factor, with commas between, or all; the example tries all
values = "amount"  # what the table holds: amount, log2, ln or ct
regulator_is = "mrna"  # what was measured of the regulator: mrna or protein
noise = "log"  # the scale of the measurement errors: log or linear
decay = 0.0  # the target mRNA's decay rate per hour, or 0 if it is not known
protein_decay = 0.0  # the same for the regulator's protein
max_delay = 6.0  # the longest delay with which the regulator may act, in hours
max_hill = 4.0  # the largest Hill exponent with which it may bind
regulator_sign = ""  # activator or repressor, if the regulator is known to be one
periods = [48.0, 24.0, 12.0]  # the hidden factor's periods, in hours
sheet = ""  # the sheet, if the file is a workbook with several
live_points = 250  # more give smaller errors, and take longer
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import integrate, special, stats

import txkin
from txkin import page, plots
from txkin.inference.rhythms.posterior import Posterior
from txkin.models.rhythms import fourier
from txkin.plots import style
from txkin.rhythms import P_B

style.use()
rng = np.random.default_rng(seed)
source = data or txkin.datasets.path("arabidopsis_clock")
if not data and not control and "ELF3" not in (regulator.upper(), target.upper()):
    control = "ELF3"
course = txkin.read_time_course(source, sheet=sheet, values=values)
known, child = course.series(regulator, noise), course.series(target, noise)
if control:
    control = course.series(control, noise).gene
model = {"regulator_is": regulator_is, "protein_decay": protein_decay or None, "periods": periods}
model |= {"max_delay": max_delay, "max_hill": max_hill, "regulator_sign": regulator_sign or None}
effort = {"seed": seed, "live_points": live_points}
options = {"noise": noise, "values": values, "sheet": sheet, **model, **effort}
tried = [gene.strip() for gene in candidates.split(",") if gene.strip()] or not data
tried = True if candidates == "all" else tried
result = txkin.hidden_tf(
    source, regulator, target, decay=decay or None, candidates=tried, **options
)
setup = result.setup
known_name, child_name = page.literal(known.gene), page.literal(child.gene)
measured = "mRNA" if regulator_is == "mrna" else "protein"


VERDICTS = {
    "constant": "constant",
    "regulator_suffices": "regulator suffices",
    "delay_or_factor": "delay or factor",
    "hidden_factor": "hidden factor",
}


def sentences(texts):
    return page.literal(" ".join(texts))


def tenths(value):
    return f"{value:.1f}".replace("-", "−")


def show_evidence(result, caption, label, without=()):
    gene = result.setup.regulator.gene
    names = ["constant", f"{gene} alone", f"{gene} delayed", "B activates", "B represses"]
    table = result.summary().drop(columns="p_value").set_axis(names).drop(index=list(without))
    table["behind_best"] -= table.behind_best.min()
    table.columns = ["ln Z", "error", "behind the best", "χ²"]
    page.table(table.dropna(axis=1).map(tenths), label=label, caption=caption)


if data:
    page.say(f"## {child_name} in brief")
    page.answer(result)

# %% [markdown]
# ## The data are one regulator and one target

# %% tags=["hide-input"]
fig, axes = plt.subplots(2, sharex=True, figsize=(6.4, 4.6))
plots.draw_series(axes[0], setup.regulator, measured)
plots.draw_series(axes[1], setup.target)
axes[0].set(xlabel="")
bars = " Bars are standard errors, from the scatter of replicates." * bool(child.n.max() > 1)
scale = ", on logarithmic axes" if noise == "log" else ""
page.figure(
    fig,
    label="fig-data",
    caption=f"""The regulator {known_name} and the target {child_name}, each divided by its
    mean{scale}.{bars}
    Ask whether the lower series could be a late, smoothed or sharpened copy of the upper one,
    upright or inverted. That is all that one regulator can produce.""",
    alt="Two time courses, one above the other: the regulator and the target.",
)
origin = "" if data else "They are microarray measurements of leaves "
origin += "" if data else "([Windram et al. 2012](#cite-windram2012))."
page.say(f"""The target has {child.n.sum():.0f} samples at {len(child.time)} times, from
{child.time[0]:g} to {child.time[-1]:g} h. {origin} {sentences(setup.notes)}""")
if data:
    page.account(course.input)

# %% [markdown] tags=["example-only"]
# Both genes belong to the circadian clock of *Arabidopsis*, where LHY peaks near dawn and represses
# evening genes such as ELF4. Time counts from the start of the experiment, not from dawn.

# %% [markdown] tags=["lesson"]
# ## The target is a filtered copy of its transcription rate
#
# Write $l(t)$ and $b(t)$ for the known regulator's protein and for B, each in units of its
# dissociation constant. The target's mRNA is made at the rate $\nu(l, b)$ of
# [Equation](05_diffusion_model.py#eq-rate), and decays at the rate $\mu$ (there $\mu_{M_g}$). We
# take $l$ and $b$ as given curves, so this is the only random species. In
# [Equation](05_diffusion_model.py#eq-moments) it has $J = -\mu$ and $D = \nu + \mu m$, which give
# its mean $m$ and variance $v$:
#
# $$
# \frac{dm}{dt} = \nu - \mu m, \qquad \frac{dv}{dt} = \nu + \mu m - 2 \mu v .
# $$ (eq-target)
#
# Subtracting gives $d(v - m)/dt = -2\mu\,(v - m)$. Any difference dies away, so we take $v = m$.
# Our data are divided by their mean, which is some number $\Omega$ of molecules. That divides $m$
# by $\Omega$ and $v$ by $\Omega^2$, so in the new units $v = m/\Omega$. A piece of tissue holds
# tens of thousands of molecules or more, so the measurement's variance $\sigma^2$ swamps this
# molecular noise, and we leave it out.
#
# Each sample is destroyed by being measured, so samples are independent, and none tells us anything
# about another's fluctuations. We take each to be normal about $m$. If the $n_k$
# [replicates](#term-replicate) $y_{ki}$ at time $t_k$ have the mean $\bar y_k$ and the sum of
# squared deviations $S_k$, then $\sum_i (y_{ki} - m)^2 = S_k + n_k (\bar y_k - m)^2$, and the
# log-likelihood is
#
# $$
# \ell = -\sum_k \frac{S_k + n_k \left(\bar y_k - m(t_k)\right)^2}{2\sigma^2}
#        - \sum_k \frac{n_k}{2} \ln 2\pi\sigma^2 .
# $$ (eq-likelihood)
#
# Expression data usually have errors in proportion to the level. Then $y$ is the logarithm of a
# measurement, and $\ln m$ takes the place of $m$.
#
# That leaves the two inputs. For B we use the harmonics of
# [Equation](06_fourier_tf.py#eq-harmonics) about a mean of 1, times an unknown mean of $b$. We need
# only their coefficients $E$, since $\sigma$ takes the place of the variances.
#
# ## A Gaussian process fills in the regulator
#
# The known regulator is needed at all times, but was measured at a few, with noise. One smooth
# curve through those points would be slightly wrong, and the fit would call on B to repair the
# error. We need *all* the curves that the data allow, and four steps give them.
#
# 1. **A prior for curves.** Let the values $f$ of the curve at any set of times be jointly normal
#    about the data's average, which we subtract. Their covariance $k(t, t')$ is large for nearby
#    times, so a draw is smooth. This is a [*Gaussian process*](#term-gaussian-process). We use the
#    Matérn form $k = a^2 (1 + u + u^2/3)\, e^{-u}$, with $u = \sqrt{5}\,|t - t'|/\tau$, an
#    amplitude $a$ and a length scale $\tau$.
# 2. **The data are normal too.** The measured means are $y = f + \text{noise}$ at the sampled times
#    $s$. Their covariance is $C = k(s, s) + \mathrm{diag}(\sigma^2/n)$, and their covariance with
#    the curve at other times $t$ is $k(t, s)$.
# 3. **Take out what the data explain.** Let $W = k(t, s)\, C^{-1}$ and $r = f(t) - W y$. Then
#    $\mathrm{cov}(r, y) = k(t, s) - W C = 0$. Normal variables that are uncorrelated are
#    independent, so seeing $y$ tells us nothing about $r$.
# 4. **Read off the posterior.** Since $f(t) = W y + r$, the curve given the data is normal, with
#
# $$
# \text{mean} = W y, \qquad \text{covariance} = \mathrm{cov}(r) = k(t, t) - W\, k(s, t) .
# $$
#
# Here are those steps, with rough guesses for $a$, $\tau$ and $\sigma$.

# %% tags=["lesson", "hide-input"]
with_B, x = setup.models["activator"], setup.regulator
t, at = with_B.grid, with_B.at  # a fine grid of times, and the target's places in it
s, n, average = x.time, x.n, x.mean.mean()
y = x.mean - average
a, tau = y.std() + 1e-6, 4 * np.median(np.diff(s))
sigma = x.pooled_sd if x.pooled_sd > 0 else a / 5


# %% tags=["lesson"]
def k(first, second):
    u = np.sqrt(5) * np.abs(first[:, None] - second) / tau
    return a**2 * (1 + u + u**2 / 3) * np.exp(-u)


C = k(s, s) + np.diag(sigma**2 / n)
W = k(t, s) @ np.linalg.inv(C)
by_hand = average + W @ y
covariance = k(t, t) - W @ k(s, t)

# %% tags=["lesson", "hide-input"]
shown = np.exp if noise == "log" else np.asarray
fig, ax = plt.subplots(figsize=(6.4, 3.2))
plots.draw_series(ax, setup.regulator, measured)
drawn = with_B.curve + rng.standard_normal((12, len(with_B.modes))) @ with_B.modes
lines = ax.plot(t, shown(drawn.T), color=style.PURPLE, lw=0.7, alpha=0.6)
lines[0].set_label("the library's draws")
reach = 1.96 * np.sqrt(np.abs(np.diag(covariance)))
edges = shown(by_hand - reach), shown(by_hand + reach)
ax.fill_between(t, *edges, label="our four steps, 95%", **style.BAND)
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    label="fig-process",
    caption=f"""The Gaussian process for {known_name}: our band, and twelve curves from the library.
    They agree where the data pin them down. Every model below is averaged over such curves.""",
    alt="The regulator's data, with a band and a bundle of smooth curves running through them.",
)

# %% [markdown] tags=["lesson"]
# The library does not guess $a$, $\tau$ and $\sigma$, but averages over them. It writes a draw as
# the mean curve plus the covariance's eigenvectors, each with a random weight. Those weights join
# our unknowns.
#
# If only the regulator's mRNA $M$ was measured, its protein must be derived. We assume Chapter 5's
# $dP/dt = \alpha_M M - \mu_P P$. The constant $\alpha_M$ only sets the scale of $P$, which the
# unknown mean of $l$ absorbs. We treat $\mu_P$ and the first value of $P$ as unknowns too.

# %% [markdown] tags=["lesson"]
# ## The whole model takes a dozen lines
#
# Here is the whole model for one set of unknowns, `theta`, drawn at random. With it come a curve
# for the regulator's `protein`, and B's coefficients `E`. Dividing by the mean has removed the
# scale of $\nu$, so we set $R_0 = 1$ and rescale $\nu/\mu$ to a mean of `theta.level`. First the
# transcription rate, and then [Equation](#eq-target) for the mRNA and [Equation](#eq-likelihood).

# %% tags=["lesson", "hide-input"]
# The library writes each unknown as a function of a standard normal variable.
point = 0.5 * rng.standard_normal((1, with_B.ndim))
theta = Posterior(setup, with_B, point).draws().iloc[0]
protein, _, E = (rows[0] for rows in with_B.curves(point))

# %% tags=["lesson"]
lhy = theta.regulator_binding * protein / protein.mean()  # l, on a fine grid of times t
b = theta.hidden_binding * (1 + fourier.basis(t, setup.periods) @ E)
R_LHY, R_B = theta.regulator_fold, np.exp(theta.hidden_log_fold)
R_both = R_LHY * np.exp(theta.hidden_log_fold_with_regulator)
nu = txkin.transcription_rate(lhy, b, 1, R_LHY, R_B, R_both, theta.K_c)
nu *= theta.decay * theta.level / nu.mean()


# %% tags=["lesson"]
def slope(time, m):
    return np.interp(time, t, nu) - theta.decay * m


m = integrate.solve_ivp(slope, t[[0, -1]], [theta.start], t_eval=t[at], rtol=1e-9, atol=1e-9).y[0]
n, y_bar, S = setup.target.n, setup.target.mean, setup.target.scatter  # at the times t[at]
squares = S + n * (y_bar - (np.log(m) if noise == "log" else m)) ** 2
ll = -np.sum(squares / (2 * theta.sigma**2) + n / 2 * np.log(2 * np.pi * theta.sigma**2))

assert np.isclose(ll, with_B.log_likelihood(point)[0], rtol=1e-3, atol=0.01)

# %% [markdown] tags=["lesson"]
# The library's compiled version takes over from here, since we need millions of evaluations.
#
# ## Models compete on their evidence
#
# We start with four models: a constant level, the known regulator alone, and that regulator with B
# as an activator or as a repressor. B is an activator if its binding raises the rate whether or not
# the other factor is bound, and a repressor if it lowers both rates. We call this B's
# [*sign*](#term-sign).
#
# The larger models can always fit at least as well, so the best fit cannot choose between them. We
# use the *evidence*, the likelihood averaged over the prior $\pi$ of all the unknowns $\theta$:
#
# $$
# Z = \int L(\theta)\, \pi(\theta)\, d\theta .
# $$ (eq-evidence)
#
# It is the probability that the model gave to our data before seeing them. A model that could have
# explained anything has spread that probability thinly. If the data confine one parameter to a
# tenth of its prior range, $Z$ is about a tenth of the best $L$, so the parameter costs
# $\ln 10 \approx 2.3$ and must earn more than that in fit. The evidence therefore depends on the
# priors, and we must state them.

# %% tags=["lesson", "hide-input"]
meanings = [
    ("Mean level / mean of the data", "all"),
    (r"Noise $\sigma$", "all"),
    (r"Decay rate $\mu$, per hour", "all but the constant"),
    ("First value of $m$", "all but the constant"),
    ("Fold change by the known regulator", "all but the constant"),
    ("Mean of $l$", "all but the constant"),
    ("Mean of $b$", "with B"),
    ("$K_c$", "with B"),
    ("Size of ln(fold change) by B, alone", "with B"),
    ("The same, with the known regulator bound", "with B"),
    (r"Protein decay rate $\mu_P$, per hour", "all but the constant"),
    ("First value of $P$ / its mean", "all but the constant"),
]
centre, width = np.vstack([with_B.prior, with_B.protein]).T
priors = pd.DataFrame(meanings[: len(centre)], columns=["Unknown", "Models"])
priors["Median"] = np.exp(centre)
priors["2.5%"], priors["97.5%"] = np.exp(centre - 1.96 * width), np.exp(centre + 1.96 * width)
page.table(
    priors,
    digits=2,
    math=True,
    label="tab-priors",
    caption="""The priors, each log-normal. B's coefficients $E$ are normal, widest for the period
    nearest to a day, and are shrunk together just enough to keep B positive. The rival that we
    meet below starts from those of the regulator alone.
    [The methods page](../docs/methods_hidden_tf.md) gives the details.""",
)

# %% [markdown] tags=["lesson"]
# A lead of 3 in $\ln Z$ is odds of 20 to 1, and we ask that much of a claim.
#
# ### Nested sampling turns the integral into a sum
#
# Rank every $\theta$ by its likelihood, and let $X$ be the share of the prior that does better than
# it. So $X$ is 0 at the best fit and 1 at the worst. The points between $X$ and $X + dX$ have the
# same $L$ and hold a share $dX$ of the prior, so [Equation](#eq-evidence) becomes
# $Z = \int_0^1 L\, dX$. This integral has one dimension, however many unknowns there are.
#
# To trace $L$ against $X$, draw $N$ *live points* from the prior. Their values of $X$ are uniform
# from 0 to 1. The worst point has the largest, which averages $N/(N + 1) \approx e^{-1/N}$. Record
# its likelihood, and replace it by a draw from the prior that beats it. The live points are now
# uniform in the smaller range, so each replacement shrinks $X$ by about the same factor. The $i$th
# point removed has $X_i \approx e^{-i/N}$, and $Z \approx \sum_i L_i\,(X_{i-1} - X_i)$ ([Skilling
# 2006](#cite-skilling2006)). When we stop, the live points share the remaining $X$ equally.
#
# The constant model has two unknowns, the level and $\sigma$. So we can try this with plain draws
# from the prior and $N = 100$, and check it against the simple average of their likelihoods.

# %% tags=["lesson"]
pool = setup.models["constant"].log_likelihood(rng.standard_normal((1_000_000, 2)))
live, waiting, dead = list(pool[:100]), pool[100:], []
while (better := np.flatnonzero(waiting > min(live))).size:  # draws that beat the worst point
    dead.append(live.pop(int(np.argmin(live))))
    live.append(waiting[better[0]])
    waiting = waiting[better[0] + 1 :]

X = np.exp(-np.arange(len(dead) + 1) / 100)
by_nesting = special.logsumexp(dead + live, b=np.r_[-np.diff(X), np.full(100, X[-1] / 100)])
by_averaging = special.logsumexp(pool) - np.log(len(pool))

# %% tags=["lesson", "prose"]
page.say(f"""Nesting gives $\\ln Z = {by_nesting:.2f}$, and the average gives
${by_averaging:.2f}$. Each $X_i$ is only an estimate, so nested sampling has a random error, which
falls as $1/\\sqrt{{N}}$. Our loop used up a million draws in {len(dead):,} replacements, because
ever fewer draws beat the worst live point. The models with B have {with_B.ndim} unknowns, counting
the regulator's curve, and waiting for luck is hopeless. So the library finds each new point by a
random walk from a live one. It runs every model at least twice, and reports the larger of the
predicted error and the observed one.""")

# %% [markdown] tags=["example-only"]
# ## The obvious test finds a factor that does not exist
#
# The obvious rule is to claim B when it leads the constant and the regulator alone by more than 3.
# Before we trust it on real genes, we try it where we know the answer. This target has **one**
# regulator, a repressor. Its only quirk is that the protein acts four hours late, as it might if it
# had to be modified and carried into the nucleus first.

# %% tags=["example-only"]
day = np.arange(0, 24, 0.25)


def follow(goal, rate):
    """The daily rhythm that solves dx/dt = rate · (goal − x), one harmonic at a time."""
    omega = 2 * np.pi * np.fft.rfftfreq(day.size, 0.25)
    return np.fft.irfft(np.fft.rfft(goal) / (1 + 1j * omega / rate))


mrna = np.exp(1.5 * np.cos(2 * np.pi * (day - 1) / 24))
P = follow(mrna, 0.34) / mrna.mean()


def response(delay, hill):
    acting = np.interp(day - delay, day, P, period=24)
    return follow(0.02 + 1 / (1 + (acting / 0.15) ** hill), 0.7)


# %% tags=["example-only"]
hours = np.repeat(np.arange(2, 49, 2), 3)  # triplicates, with 15% noise
late = pd.DataFrame({"time": hours})
for gene, level in {"R": mrna, "G": response(delay=4, hill=1)}.items():
    late[gene] = np.interp(hours, day, level, period=24) * rng.lognormal(0, 0.15, hours.size)
fooled = txkin.hidden_tf(late, "R", "G", **effort)

# %% tags=["example-only", "hide-input"]
show_evidence(
    fooled,
    label="tab-fooled",
    caption="""Four models of a simulated target, G, whose only regulator is R. $Z$ is a density,
    so only differences mean anything. χ² sets the misses of the 24 means against the scatter of
    replicates, and is near 24 for a model that fits.""",
    without=["R delayed"],
)
page.say(f"""B gains {tenths(fooled.plain_gain.value)} over the regulator alone, where a claim takes
3. The arithmetic is right, and the conclusion is false. The evidence says only which of the models
*on offer* is best, and B's harmonics can supply any rhythm that the simple model lacks. Move the
delay below to see what was really missing.""")

# %% tags=["example-only", "hide-input"]
two_days, seen_G = np.arange(2, 48.1, 0.5), fooled.setup.target


def background(ax):
    ax.plot(seen_G.time, seen_G.level, label="simulated G", **style.DATA)
    ax.set(xlabel="Time (h)", ylabel="G / mean")


def draw(ax, delay, hill):
    level = response(delay, hill)
    level = np.interp(two_days, day, level / level.mean(), period=24)
    misses = seen_G.mean - np.log(np.interp(seen_G.time, two_days, level))
    ax.plot(two_days, level, label="R alone, true rates", **style.FIT)
    ax.set_title(f"χ² = {seen_G.n @ misses**2 / seen_G.pooled_sd**2:.0f}")


page.explore(
    draw,
    background=background,
    sliders={
        "delay": page.Slider("Delay (h)", np.arange(0, 6.1, 0.5), start=0),
        "hill": page.Slider("Hill exponent", [1, 1.5, 2, 3, 4], start=1),
    },
    stills=[{}, {"delay": 4}],
    label="fig-delay",
    caption="""The target that R alone would give, with every other rate at its true value. A delay
    slides the curve, and cooperative binding sharpens it. At 4 h no second factor is needed. With
    no delay, χ² is larger than for "R alone" in [Table](#tab-fooled), because that fit was free to
    change the rates, and slower decay makes up part of the lag.""",
    alt="A simulated target's data, with a curve that slides onto them as the delay grows.",
)

# %% [markdown] tags=["lesson"]
# ## A claim must beat a regulator that is late or cooperative
#
# A regulator that acts late, or whose molecules help each other to bind, leaves a pattern that the
# simple model cannot make and B can. So we add a fifth model, the [*rival*](#term-rival). It has no
# B, and puts
#
# $$
# l(t) \;\to\; l(t - d)^{\,h}
# $$
#
# in the transcription rate. The delay $d$ and the [*Hill exponent*](#term-hill-exponent) $h$ have
# uniform priors, by default from 0 to 6 hours and from 1 to 4. The five evidences give one of four
# verdicts.

# %% tags=["prose", "lesson"]
page.table(
    pd.DataFrame(
        [
            [
                "Hidden factor",
                "B leads every model without it by more than 3. Only this is a claim",
            ],
            [
                "Delay or factor",
                "B leads the constant and the simple regulator by as much, but not the rival",
            ],
            [
                "Regulator suffices",
                "B does neither, but some model leads the constant by more than 3",
            ],
            ["Constant", "No model does"],
        ],
        columns=["Verdict", "When"],
    ).set_index("Verdict"),
    label="tab-verdict-rules",
    caption="The four verdicts.",
)

# %% [markdown] tags=["lesson"]
# Evidence only ranks models, so we also test whether the best one *fits*: whether it misses the
# means by more than their replicates allow. We **declare a sign** only when a claimed factor fits,
# and that sign leads the other by more than 5.

# %% tags=["example-only", "hide-input"]
rival = fooled["regulator_delayed"].parameters()
d, h = rival.loc["delay"], rival.loc["hill"]
page.say(f"""Against the rival, the false factor's gain falls from {tenths(fooled.plain_gain.value)}
to {tenths(fooled.gain.value)}, and the verdict is *{VERDICTS[fooled.conclusion]}*. The rival finds
a delay of {d["median"]:.1f} h (95% interval {d.low:.1f} to {d.high:.1f}) and an exponent of
{h["median"]:.1f} ({h.low:.1f} to {h.high:.1f}). The truth is 4 h and 1. Both are loosely
fixed, because the unknown decay rates and binding can make up for them. A central interval never
reaches an exponent of 1, which is the edge of its prior.""")
page.figure(
    plots.evidence_figure(fooled),
    label="fig-rival",
    caption="""All five models of the simulated target. The models with B are far ahead of R alone,
    but must pass the vertical line, which the rival has moved.""",
    alt="Five log evidences on one axis, with a line that the models with B would have to pass.",
)

# %% [markdown] tags=["example-only"]
# ## A real factor survives the rival, unless it acts like a delay
#
# A stricter test is no use if nothing passes it. In Chapter 5's scenario 1 a hidden factor
# activates, and in scenario 2 it represses. The fit sees only the noisy LHY protein and child mRNA.
# We fit scenario 2 three times: knowing nothing more; knowing the child's decay rate to within
# about 30%; and knowing also that LHY acts at once and binds singly.

# %% tags=["example-only"]
seen = {name: txkin.observe(txkin.scenario(name), seed=rng) for name in ("1", "2")}


def trial(name, **knowledge):
    run = seen[name]
    table = pd.DataFrame({"time": run.time, "LHY": run.lhy, "child": run.child})
    as_simulated = {"regulator_is": "protein", "noise": "linear"}
    return txkin.hidden_tf(table, "LHY", "child", **as_simulated, **knowledge, **effort)


trials = {
    "Scenario 1": trial("1"),
    "Scenario 2": trial("2"),
    "2, decay known": trial("2", decay=1.2),
    "2, all known": trial("2", decay=1.2, max_delay=0, max_hill=1),
}


# %% tags=["example-only", "hide-input"]
def verdicts(results):
    rows = {
        name: {
            "Gain without the rival": tenths(found.plain_gain.value),
            "Gain with it": tenths(found.gain.value),
            "Verdict": VERDICTS[found.conclusion],
            "Sign": found.sign if found.needs_hidden_tf else "",
        }
        for name, found in results.items()
    }
    return pd.DataFrame(rows).T


page.table(
    verdicts(trials),
    label="tab-trials",
    caption="""Simulations in which B exists. A few trials prove little, so
    [a larger study](../docs/performance.md) counts how often each verdict is given.""",
)
gains = {name: tenths(found.gain.value) for name, found in trials.items()}
slow_decay = trials["Scenario 2"]["regulator_only"].parameters().loc["decay", "median"]
page.say(f"""In scenario 1 the factor gains {gains["Scenario 1"]} over every model without it. In
scenario 2 it gains {gains["Scenario 2"]}. There both factors repress and B peaks some hours after
LHY, so together they act much like one late repressor. Even the simple model can be late, through a
slow decay: it fits {slow_decay:.2f} per hour, where the truth is 1.2. With the decay known the gain
is {gains["2, decay known"]}, and with the delay and the exponent known too it is
{gains["2, all known"]}. It takes knowledge from outside to tell such a factor from a delay.""")

truth, first = seen["1"].truth(P_B), trials["Scenario 1"]
states = np.linalg.lstsq(fourier.basis(seen["1"].time), truth - 1)[0]
harmonic = 1 + fourier.basis(seen["1"].time) @ states
band, (peak, low, high) = first["activator"].hidden(), first.peak_hour("activator")
held = np.sum((band.low <= harmonic) & (harmonic <= band.high))
page.figure(
    plots.hidden_factor_figure(first, truth),
    label="fig-recovered",
    caption=f"""Scenario 1, where B truly activates. The band is for B's harmonic part, and not for
    the corners that three harmonics miss. Under the true sign it holds that part at {held} of
    {len(truth)} times. The 24 h harmonic peaks at {peak:.1f} h ({low % 24:.1f} to {high % 24:.1f}
    h), against a true {fourier.peak_times(states)[1]:.1f} h, all modulo 24. Compare the other
    panel with the truth upside down.""",
    alt="The inferred factor as an activator and as a repressor, each over the true profile.",
)

# %% [markdown] tags=["lesson"]
# One kind of factor can never be told from a delay. Suppose that the regulator and B are both pure
# sinusoids of one period, and swing little enough for $\nu$ to follow them linearly. Then
#
# $$
# \cos \omega t + c \cos(\omega t - \varphi) = A \cos \omega (t - d)
# $$
#
# for some $A$ and $d$, because sinusoids of one period add up to another. So a factor shows itself
# only by what a shift cannot make: a difference between days, a shape of its own, or a lag too long
# to believe.

# %% [markdown] tags=["lesson"]
# ## An activator has a mirror image that represses
#
# The target rises when an activator arrives, and also when a repressor leaves. The symmetry is
# exact. Leave out the known regulator for a moment, and divide the top and bottom of $\nu$ by $b$:
#
# $$
# \nu = \frac{R_0 + R_\mathrm{B}\, b}{1 + b} = \frac{R_\mathrm{B} + R_0\, (1/b)}{1 + (1/b)} .
# $$ (eq-mirror)
#
# A factor with the profile $1/b$, and the two rates exchanged, gives the same transcription at
# every moment. If B raised the rate, this factor lowers it. Only our assumptions tell the two
# apart: if $b$ is a few harmonics, its troughs become narrow peaks of $1/b$, which need more.
# A lead for one sign is therefore a statement about the *shape* that we expect of B. That is why
# declaring a sign takes the larger lead, and why we always report both.

# %% tags=["prose"]
headings = {
    "hidden_factor": f"{child_name} needs more than {known_name}",
    "delay_or_factor": f"{child_name} may need a factor, or only a late or cooperative regulator",
}
heading = headings.get(result.conclusion, f"{child_name} does not call for a hidden factor")
page.say(f"## No model fits {child_name}" if result.fits is False else f"## {heading}")
if data:
    page.say("""Each model is weighed by its [evidence](#term-evidence) $Z$, the probability that it
    gave to the data. In the *delayed* one, the regulator may act late or bind cooperatively. B is
    claimed only if it leads every model without it by more than 3 in $\\ln Z$.""")
    page.say(sentences(result.verdict()))
else:
    page.say(f"We can now turn to the measured genes. {sentences(result.verdict())}")
peaks = [result.peak_hour(sign) for sign in ("activator", "repressor")]
if result.needs_hidden_tf and any(low % 24 > high % 24 for _, low, high in peaks):
    page.say("An interval that ends before it starts runs through 24 h into the next day.")
caption = f"The five models of {child_name}."
if child.n.max() > 1:
    caption += f""" χ² sets the misses of the {len(child.time)} means against the scatter of
    replicates, and is near {len(child.time)} for a model that fits."""
show_evidence(result, caption, label="tab-evidence")
page.figure(
    plots.target_figure(result),
    label="fig-fits",
    caption=f"""Above, the protein of {known_name} as the better model with B infers it. Below, each
    model's posterior median for {child_name}. Look for stretches where one model misses several
    points in a row.""",
    alt="The regulator's data and protein, above the target's data and five fitted curves.",
)
page.figure(
    plots.hidden_factor_figure(result),
    label="fig-factor",
    caption=f"""What B's harmonic part would have to be under each sign, to explain {child_name}.
    The bands include the uncertainty of every rate and of the regulator's curve.""",
    alt="The inferred factor against time with a 95% band, as an activator and as a repressor.",
)
for paragraph in filter(None, (result.regulation(), result.cautions())):
    page.say(sentences(paragraph))

# %% [markdown] tags=["example-only"]
# ### The claim is only as good as the protein profile
#
# No measured series of LHY protein was available, so we derived one from its mRNA, with a prior on
# its decay rate $\mu_P$. What if the protein is short-lived? A new prior $\pi'$ needs no new fit.
# The posterior is $L\pi/Z$, so the new evidence is
#
# $$
# Z' = \int L\,\pi'\, d\theta = Z \int \frac{L\,\pi}{Z}\, \frac{\pi'}{\pi}\, d\theta ,
# $$
#
# which is $Z$ times the average of $\pi'/\pi$ over the posterior's draws. This works as long as
# enough draws fall where $\pi'$ is large. We centre $\pi'$ on 1 per hour, to within about 30%.

# %% tags=["example-only"]
short_lived = pd.Series(result.log_evidence)
for name in short_lived.index.drop("constant"):
    ln_mu = np.log(result[name].draws().protein_decay)
    weights = stats.norm.pdf(ln_mu, 0, 0.3) / stats.norm.pdf(ln_mu, *with_B.protein[0])
    short_lived[name] += np.log(weights.mean())

# %% tags=["example-only", "prose"]
needed = result["regulator_only"].parameters().loc["protein_decay"]
signs = ["activator", "repressor"]
new_gain = short_lived[signs].max() - short_lived.drop(signs).max()
outcome = "enough for a claim" if new_gain > 3 else "too little for a claim"
close = abs(new_gain - 3) < 2 * result.gain.error
narrowly = ", but within sampling error of the threshold" if close else ""
page.say(f"""Without B, the fit wants $\\mu_P = {needed["median"]:.2f}$ per hour
({needed.low:.2f} to {needed.high:.2f}), where the prior was centred on Chapter 5's
{np.exp(with_B.protein[0, 0]):.2f}. Under the new prior the gain goes from
{tenths(result.gain.value)} to {tenths(new_gain)}, which is {outcome}{narrowly}.
The next experiment should measure the protein, before anyone hunts for B.""")

# %% [markdown] tags=["example-only"]
# ## The rival sorts the evening genes
#
# LHY represses several other evening genes. We ask the same of three more.

# %% tags=["example-only"]
evening = {"ELF4": result}
for gene in ("GI", "TOC1", "LUX"):
    evening[gene] = txkin.hidden_tf(source, "LHY", gene, **effort)
repressed = {
    gene: txkin.hidden_tf(source, "LHY", gene, regulator_sign="repressor", **effort)
    for gene in ("TOC1", "LUX")
}


# %% tags=["example-only", "hide-input"]
def genes_that(test):
    *others, last = [gene for gene, found in evening.items() if test(found)] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


page.table(
    verdicts(evening).assign(Fits=[found.fits for found in evening.values()]),
    label="tab-evening",
    caption="Four targets of LHY. A claim takes a gain of more than 3.",
)
page.say(f"""The obvious test would claim a factor for
{genes_that(lambda found: found.plain_gain.enough)}. With the rival, the claim stands for
{genes_that(lambda found: found.needs_hidden_tf)}, and falls for
{genes_that(lambda found: found.plain_gain.enough and not found.needs_hidden_tf)}. A claim that
falls is not refuted: these data cannot tell that factor from a slow or cooperative LHY.""")
folds = [np.median(evening[gene]["regulator_delayed"].regulator_effect()) for gene in repressed]
page.say(f"""But look at what the rival does to get there. From trough to peak, its LHY multiplies
the transcription of TOC1 by {page.number(folds[0], 2)} and that of LUX by
{page.number(folds[1], 2)}, where a repressor would give less than 1. A late activator can imitate a
prompt repressor, which is why a summary gives no direction when the delay ends at its cap.
If we insist that LHY represses, with `regulator_sign`, B gains
{tenths(repressed["TOC1"].gain.value)} for TOC1 and {tenths(repressed["LUX"].gain.value)} for LUX.
So always read the regulator's fitted effect, and tell the fit what you know.""")

# %% [markdown]
# ## A measured gene can take B's place
#
# If the factor is one of the genes that were measured, its profile is not free. We smooth each
# [*candidate*](#term-candidate) as we did the regulator, put it in place of the harmonics, and find
# its evidence under each sign. The right gene should beat the free-form B, because it gives the
# right shape without paying for coefficients. A wrong one cannot bend, and falls behind. This is
# also how to test two known regulators together.
#
# Trying $K$ models gives luck $K$ chances. So they share one prior probability, and the best must
# lead the models without B by $3 + \ln K$.

# %% tags=["prose"]
if result.candidates.empty:
    page.say("No candidates were tried. Set `candidates` to `all`, or to the names of some genes.")
else:
    page.figure(
        plots.candidates_figure(result),
        label="fig-candidates",
        caption=f"""Measured genes as the second regulator of {child_name}. A gene near the dotted
        line, or beyond it, does as well as a factor of any shape. Bars are sampling errors, and are
        wider for genes that were dropped early.""",
        alt="The log evidence of each candidate gene as an activator and as a repressor.",
    )
    page.say(sentences(result.naming()))

# %% [markdown]
# A ranking of candidates is one of *profiles*. A gene that shares the target's own regulators will
# follow it closely without ever touching its promoter, so a high rank proposes an experiment and
# does not replace one.

# %% tags=["hide-input"]
if control:
    negative = txkin.hidden_tf(source, regulator, control, **options)
    finding = "also asks for" if negative.needs_hidden_tf else "does not ask for"
    page.say(f"## The control, {page.literal(control)}, {finding} a hidden factor")
    page.say(f"""A method that found a factor everywhere would be worthless, so we give it a gene
    that should need none. {sentences(negative.verdict())}""")
    show_evidence(
        negative, f"The five models of the control, {page.literal(control)}.", label="tab-control"
    )
    page.figure(
        plots.target_figure(negative),
        label="fig-control",
        caption="""The same analysis of the control. A larger model whose curve stays near the
        constant has found nothing to explain, and still pays for its freedom.""",
        alt="The regulator's data and protein, above the control's data and five fitted curves.",
    )

# %% [markdown] tags=["example-only"]
# ## Where we go beyond the source
#
# The source states this model, with the observed LHY and a Fourier B driving the child, and stops
# there. The fit is **our own step**. So are the priors, the smoothing of the regulator, the protein
# derived from mRNA, the rival, the candidates, the thresholds, and the choice of real genes.

# %% [markdown]
# ## What this does not show
#
# - **That a second factor exists.** A claim shows that none of our models of the known regulator is
#   enough. A longer delay than the rival is allowed, a wrong protein profile or a rhythm in decay
#   could still imitate B, and B may stand for several factors at once.
# - **That there is none.** A factor that is constant, or that keeps step with the known regulator,
#   leaves no trace of its own.
# - **That the known regulator acts at all.** The models with B can set its effect to nothing, which
#   is why its fitted effect is reported.
# - **That a candidate binds the promoter.** Genes of one phase are hard to tell apart.
# - **How much B there is.** A small swing with a strong effect resembles a large swing with a weak
#   one. The band's height owes much to the prior; its timing comes from the data and the decay
#   rate.
#
# To run this analysis on your own genes, see [the how-to page](../docs/time_courses.md).

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: from evidence to probability
#
# Suppose that the five models were equally probable beforehand. From `result.log_evidence`, find
# the posterior probability that B is an activator, and call it `p_activator`. How far would it move
# if that model's $\ln Z$ were lower by 1?

# %% [markdown] tags=["solution"]
# By Bayes' theorem each model's probability is its $Z$ over the sum of all five. Subtract the
# largest $\ln Z$ first, so that nothing underflows. A fall of 1 divides the odds by $e$, and modest
# changes of prior can do that much.

# %% tags=["solution"]
ln_Z = pd.Series(result.log_evidence)
Z = np.exp(ln_Z - ln_Z.max())
p_activator = Z.activator / Z.sum()
odds = p_activator / (1 - p_activator) / np.e
print(f"The probability is {p_activator:.3g}, and would fall to {odds / (1 + odds):.3g}")

# %% tags=["check"]
logs = np.array(list(result.log_evidence.values()))
page.check(
    p_activator,
    special.softmax(logs)[3],
    wrong={
        "Take the exponential of each ln Z before you add them.": logs[3] / logs.sum(),
        "That is the repressor.": special.softmax(logs)[4],
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: the mirror image with both factors
#
# Extend [Equation](#eq-mirror) to the full transcription function,
# [Equation](05_diffusion_model.py#eq-rate). For the promoter
# $(R_0, R_\mathrm{LHY}, R_\mathrm{B}, R_\mathrm{LHY,B}, K_c) = (5, 1, 20, 4, 2)$, find the five
# constants, in that order, of the promoter that gives the same rate from $1/b$. Call the list
# `mirror`. You will need to multiply $l$ by a constant.

# %% [markdown] tags=["solution"]
# Divide the four weights $1,\ l,\ b,\ lb/K_c$ by $b$, and write $b' = 1/b$ and $l' = l/K_c$. They
# become $b',\ K_c\, l' b',\ 1,\ l'$. So the states with and without B exchange their rates, and
# $K_c' = 1/K_c$.

# %% tags=["solution"]
mirror = [20, 4, 5, 1, 1 / 2]
some_l, some_b = rng.lognormal(size=(2, 100))
original = txkin.transcription_rate(some_l, some_b, 5, 1, 20, 4, 2)
assert np.allclose(original, txkin.transcription_rate(some_l / 2, 1 / some_b, *mirror))
print(f"The promoter {mirror} gives the same rate at {len(original)} random pairs of levels")

# %% tags=["check"]
page.check(
    mirror,
    [20, 4, 5, 1, 0.5],
    hint="Divide the top and bottom by b, and match terms.",
    wrong={
        "The rates are right, but $K_c$ changes too.": [20, 4, 5, 1, 2],
        "The two states with LHY exchange their rates too.": [20, 1, 5, 4, 0.5],
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: decay shifts the clock
#
# Let $\nu = 1 + a \cos \omega t$, with a period of 24 h. Once the start is forgotten, by how many
# hours does $m$ peak after $\nu$? Evaluate it for $\mu = 1.2$ and $0.2$ per hour, and call the pair
# `lags`. What does an unknown decay rate do to B's [peak hour](#term-peak-hour)?

# %% [markdown] tags=["solution"]
# Try $m = 1/\mu + \mathrm{Re}(c\, e^{i\omega t})$. Then $(i\omega + \mu)\, c = a$, so $m$ lags by
# the angle $\arctan(\omega/\mu)$. That is anything from nothing to a quarter of a period. Unless
# the shape of the data fixes $\mu$, B's peak is uncertain by that much, however small the noise.

# %% tags=["solution"]
omega = 2 * np.pi / 24
lags = np.arctan(omega / np.array([1.2, 0.2])) / omega
print(f"The lags are {lags[0]:.1f} h and {lags[1]:.1f} h")

# %% tags=["check"]
angles = np.angle(np.array([1.2, 0.2]) + 1j * np.pi / 12)
page.check(
    lags,
    angles * 12 / np.pi,
    rtol=0,
    atol=0.05,
    wrong={
        "Those are angles. Turn them into hours.": angles,
        "The lag is one lifetime only when decay is fast.": [1 / 1.2, 1 / 0.2],
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: the delay that imitates a factor
#
# A regulator contributes $\cos \omega t$ to the transcription rate, with a period of 24 h. A second
# factor contributes as much again, but peaks 8 h later. What delay of the regulator alone gives the
# same rhythm? Call it `imitation`, in hours. Would the default rival cover it?

# %% [markdown] tags=["solution"]
# Write each cosine as the real part of a complex exponential. The sum is
# $e^{i\omega t}(1 + e^{-8i\omega})$, and the angle of the bracket is $-\omega d$. Two equal arrows
# add up to one that points midway between them.

# %% tags=["solution"]
imitation = -np.angle(1 + np.exp(-8j * np.pi / 12)) * 12 / np.pi
print(f"The delay is {imitation:.0f} h, within the rival's range, so B would not be claimed")

# %% tags=["check"]
page.check(
    imitation,
    4,
    wrong={"That is the second factor alone.": 8, "A later peak is a positive delay.": -4},
)

# %% [markdown] tags=["exercise"]
# ### Exercise: fool the rival
#
# Make a table with triplicates every 2 h for two days and 10% log noise. Let a regulator's protein
# be $e^{\cos \omega t}$, and its target the same curve 9 h later. Fit it by `txkin.hidden_tf`, with
# `regulator_is="protein"`, `regulator_sign="activator"` and a fast `decay=5`: once as it stands,
# and once with `max_delay=12`. Each result's `needs_hidden_tf` says whether it claims a factor, and
# its `gain.value` is B's lead. Put the two answers in a list, `claims`.

# %% [markdown] tags=["solution"]
# A fast decay adds almost no lag, and an activator cannot borrow half a period by changing its
# sign. So the default rival falls three hours short, and B makes up the difference. A claim always
# means "more than the rivals that we tried".

# %% tags=["solution"]
when = np.repeat(np.arange(0, 48, 2), 3)
slow = pd.DataFrame({"time": when})
for gene, lag in {"R": 0, "G": 9}.items():
    slow[gene] = rng.lognormal(np.cos((when - lag) * np.pi / 12), 0.1)
told = {"regulator_is": "protein", "regulator_sign": "activator", "decay": 5, "live_points": 100}
claims = []
for limit in (6, 12):
    found = txkin.hidden_tf(slow, "R", "G", max_delay=limit, **told)
    claims.append(found.needs_hidden_tf)
    print(f"With delays up to {limit} h, B gains {found.gain.value:.1f}. Claimed: {claims[-1]}")

# %% tags=["check"]
page.check(
    claims,
    [True, False],
    wrong={
        "Did the second fit allow the longer delay?": [True, True],
        "Did you give the regulator's sign and the decay rate?": [False, False],
    },
)
