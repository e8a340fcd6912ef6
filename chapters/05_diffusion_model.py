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
# # A gene with two regulators
#
# **How does a gene with two regulators behave across many cells?**
#
# Part I counted mRNAs in single cells at one moment. Clock genes are usually measured the other way
# round: in a piece of tissue, which pools many cells, every few hours. Here the plant clock protein
# [LHY](#term-lhy) and a second factor, B, control one target gene, the [*child*](#term-child-gene).
# We can measure LHY and the child, but not B. This chapter builds the simulator on which the next
# two test their methods.
#
# We assume the birth and death of molecules from [the primer](primer.py), and the mean
# and variance of a Poisson distribution. You will take away:
#
# - how four promoter states give a transcription rate, and how to read its logic;
# - how reactions become a diffusion, and a diffusion becomes equations for its moments;
# - how to tell whether a [pool](#term-pool) is large enough, and a time step small enough, to
#   trust.
#
# The model and its default values follow a thesis chapter on LHY, which we call *the source*. For
# a related model, see [Calderazzo, Brancaccio and Finkenstädt (2019)](#cite-calderazzo2019).

# %% tags=["parameters"]
scenario = "1"  # the scenario studied in detail: 1, 2, or null (1 with the factor B absent)
promoter_A = [5e4, 2.5e3, 2e5, 5e4, 1.5]  # scenario 1: R_0, R_LHY, R_B, R_LHY,B and K_c
promoter_B = [6e4, 3.5e4, 2.5e4, 5e2, 0.66]  # scenario 2; each R is per hour, for 100 cells
lhy_rates = [2.88e4, 8.7e2, 1.68e4, 2.16e3, 1.26e4]  # LHY mRNAs made per hour by 100 cells
lhy_switches = [27.0, 40.0, 50.0, 61.0]  # hours at which that rate changes
b_rates = [2.1e3, 1.71e4, 2.91e4, 9e2, 9e3, 1.68e4, 2.1e3]  # B mRNAs made per hour by 100 cells
b_switches = [21.0, 28.0, 30.0, 45.0, 52.0, 56.0]  # hours at which that rate changes
mu_M = 0.5  # decay rate of the regulators' mRNAs, per hour
alpha_M = 40.0  # proteins made per mRNA per hour
mu_P = 0.34  # decay rate of the proteins, per hour
mu_Mg = 1.2  # decay rate of the child mRNA, per hour
K_LHY = 2e6  # dissociation constant of LHY, in molecules per 100 cells
K_B = 2e6  # dissociation constant of B, in molecules per 100 cells
cells = 100.0  # cells in each sample
snr = 10.0  # signal-to-noise ratio: the mean over the measurement's standard deviation
dt = 0.01  # time step, in hours
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from txkin import (
    Circuit,
    InputError,
    Kinetics,
    Promoter,
    Schedule,
    gillespie,
    moments,
    observe,
    page,
    plots,
    simulate,
    transcription_rate,
)
from txkin.plots import style
from txkin.rhythms import (
    M_G,
    M_LHY,
    P_B,
    P_LHY,
    SAMPLE_TIMES,
    expected_events,
    occupancy,
    reactions,
    relative,
)

style.use()
rng = np.random.default_rng(seed)
studied = {"A": "1", "B": "2"}.get(scenario, str(scenario))  # the source names them by letters
if studied not in ("1", "2", "null"):
    raise InputError(f"The scenario must be 1, 2 or null, not {scenario!r}.")
if len(promoter_A) != 5 or len(promoter_B) != 5:
    raise InputError("A promoter has five constants: R_0, R_LHY, R_B, R_LHY,B and K_c.")
if not (any(lhy_rates) and promoter_A[0] and promoter_B[0]):
    raise InputError("This chapter needs some LHY, and each R_0 above zero.")

# %% [markdown]
# ## The experiment sees two of the three genes
#
# Start with what we are trying to explain. Sampling is [*destructive*](#term-destructive-sampling):
# tissue that has been ground up cannot be measured again, so each sample comes from a separate pool
# of cells.

# %% tags=["hide-input"]
page.figure(
    plots.time_course_diagram(),
    label="fig-time-course",
    caption="""A time course in tissue. Each sample gives one number for a whole pool of cells, and
    uses that pool up. Our simulations take one replicate at each time.""",
    alt="Separate pools of cells are harvested at successive times, and each gives one point.",
)

# %% [markdown]
# We simulate two *scenarios*. Both have the same two regulators, LHY and B, which are transcribed
# at rates that switch at set times. The scenarios differ only in the child's promoter.

# %%
kinetics = Kinetics(mu_M, alpha_M, mu_P, mu_Mg, K_LHY, K_B)
nu_LHY, nu_B = Schedule(lhy_rates, lhy_switches), Schedule(b_rates, b_switches)
circuits = {
    "1": Circuit(Promoter(*promoter_A), nu_LHY, nu_B, kinetics, cells),
    "2": Circuit(Promoter(*promoter_B), nu_LHY, nu_B, kinetics, cells),
}
if studied == "null":
    circuits["null"] = replace(circuits["1"], nu_B=Schedule([0]))
circuit = circuits[studied]
runs = {name: observe(c, SAMPLE_TIMES, snr=snr, dt=dt, seed=rng) for name, c in circuits.items()}

# %% tags=["hide-input"]
page.figure(
    plots.experiments_figure(runs),
    label="fig-scenarios",
    caption=f"""Simulated experiments: {SAMPLE_TIMES.size} samples of {cells:g} cells, two hours
    apart. Each series is divided by its mean, and measurements (dots) add Gaussian noise of
    standard deviation {1 / snr:.2g} to the truth (dashes). B has no dots because nobody measures
    it. Compare the bottom panels: any difference beyond the noise comes from the promoter.""",
    alt="Time courses of LHY protein, B protein and child mRNA, in one column per scenario.",
)

# %% [markdown]
# ## The promoter averages the rates of its four states
#
# The child's promoter can be empty, hold LHY, hold B, or hold both. Binding takes seconds and
# mRNAs live for much longer, so we treat binding as being at equilibrium. Write $p_0$,
# $p_\mathrm{LHY}$, $p_\mathrm{B}$ and $p_\mathrm{LHY,B}$ for the shares of time spent in each
# state, and $P_\mathrm{LHY}$ and $P_\mathrm{B}$ for the amounts of protein.

# %% tags=["hide-input"]
page.figure(
    plots.regulators_diagram(),
    label="fig-states",
    caption="""The four states of the child's promoter. Each has its own rate of transcription, and
    a weight, derived below, to which its share of the time is proportional.""",
    alt="A promoter that is empty, holds LHY, holds B or holds both, with each weight and rate.",
)

# %% [markdown]
# At equilibrium each binding reaction balances its reverse. If LHY binds at rate
# $k_+ P_\mathrm{LHY}$ and leaves at rate $k_-$, then
# $k_+ P_\mathrm{LHY}\,p_0 = k_-\,p_\mathrm{LHY}$. With the
# [*dissociation constant*](#term-dissociation-constant) $K_\mathrm{LHY} = k_-/k_+$, and likewise
# for B,
#
# $$
# \frac{p_\mathrm{LHY}}{p_0} = \frac{P_\mathrm{LHY}}{K_\mathrm{LHY}} \equiv l, \qquad
# \frac{p_\mathrm{B}}{p_0} = \frac{P_\mathrm{B}}{K_\mathrm{B}} \equiv b .
# $$
#
# A bound LHY may help or hinder B. Say that it multiplies B's dissociation constant by $K_c$, so
# that $K_c < 1$ means help. Then $p_\mathrm{LHY,B} = p_\mathrm{LHY}\, b/K_c = p_0\, l b/K_c$.
# The four shares add up to one, which fixes $p_0$. Each state
# transcribes at its own rate $R$, and the promoter's rate is their average, weighted by the shares:
#
# $$
# \nu = p_0\,(R_0 + R_\mathrm{LHY}\, l) + p_0\, b\,(R_\mathrm{B} + R_\mathrm{LHY,B}\, l / K_c),
# \qquad p_0 = \frac{1}{1 + l + b + l b / K_c} .
# $$ (eq-rate)

# %%
R_0, R_LHY, R_B, R_both, K_c = circuit.promoter
lhy, b = 1.5, 0.8
weights = np.array([1, lhy, b, lhy * b / K_c])
nu = np.average([R_0, R_LHY, R_B, R_both], weights=weights)

assert np.isclose(nu, transcription_rate(lhy, b, *circuit.promoter))

# %% [markdown]
# More LHY moves weight from the two states without it to the two states with it. So LHY represses
# if it lowers the rate both of the empty promoter ($R_\mathrm{LHY} < R_0$) and of the one that
# holds B ($R_\mathrm{LHY,B} < R_\mathrm{B}$), unless it also changes B's binding enough to outweigh
# that. The surest way to read the logic of [Equation](#eq-rate) is to draw it.

# %% tags=["hide-input"]
window = np.linspace(SAMPLE_TIMES[0], SAMPLE_TIMES[-1], 185)
page.figure(
    plots.logic_figure(circuits, window),
    label="fig-logic",
    caption="""The transcription rate of the pool as a surface over the two regulators; each panel
    has its own colour scale. The dashed line is the path that the regulators take during the
    experiment, starting from the dot. It is the only part of the surface that the data probe.""",
    alt="Filled contours of the transcription rate against LHY and B, with a path drawn over them.",
)


# %% tags=["prose"]
def role(change):
    if np.allclose(change, 0):
        return "has no effect"
    if np.all(change <= 0) or np.all(change >= 0):
        return "represses" if change.sum() < 0 else "activates"
    return "activates at some times and represses at others"


def logic_in_words(name):
    (lhy, b), p = occupancy(circuits[name], window), circuits[name].promoter
    nu = transcription_rate(lhy, b, *p)
    by_lhy = role(transcription_rate(lhy + 0.01, b, *p) - nu)
    by_b = role(transcription_rate(lhy, b + 0.01, *p) - nu) if b.any() else "is absent"
    return f"In scenario {name}, LHY {by_lhy} and B {by_b} along that path."


page.say(" ".join(map(logic_in_words, circuits)))

# %% tags=["hide-input"]
lhy_axis = np.linspace(0, max(1, occupancy(circuit, window)[0].max()), 30)


def background(left, right):
    left.set(xlabel="LHY, $l$", ylabel=r"$\nu / R_0$")
    right.set(xlabel="Time (h)", ylabel="Child mRNA / mean")


def draw(left, right, by_lhy, by_b, by_both, K_c):
    promoter = Promoter(R_0, by_lhy * R_0, by_b * R_0, by_both * R_0, K_c)
    for b, dashes in ((0, "-"), (0.5, "--"), (2, ":")):
        rate = transcription_rate(lhy_axis, b, *promoter) / R_0
        left.plot(lhy_axis, rate, linestyle=dashes, label=f"b = {b}")
    steady = replace(circuit, promoter=promoter, cells=1e9)
    child = simulate(steady, window[::2], dt=dt)[0, :, M_G]
    right.plot(window[::2], relative(child), color=style.BLACK)


folds = [0.05, 0.5, 1, 4]
page.explore(
    draw,
    background=background,
    panels=2,
    sliders={
        "by_lhy": page.Slider(r"$R_\mathrm{LHY}/R_0$", folds, start=0.05),
        "by_b": page.Slider(r"$R_\mathrm{B}/R_0$", folds, start=4),
        "by_both": page.Slider(r"$R_\mathrm{LHY,B}/R_0$", folds, start=1),
        "K_c": page.Slider("$K_c$", [0.1, 1.5, 10], start=1.5),
    },
    stills=[{}, {"by_lhy": 0.5, "by_b": 0.5, "by_both": 0.05}],
    label="fig-design",
    caption="""Design a promoter. The first panel is its logic, at three levels of B; the second is
    the child's response to the two regulators, without noise. Set all three ratios to 1 and the
    rhythm vanishes, though both factors still bind. Then look for two different promoters that
    give nearly the same response.""",
    alt="Transcription rate against LHY at three levels of B, beside the child's time course.",
)

# %% [markdown]
# ## Many small jumps add up to a diffusion
#
# There are five species: each regulator's mRNA $M$ and protein $P$, and the child's mRNA $M_g$.
# Each is born and dies one molecule at a time, at these rates:

# %% tags=["prose"]
page.table(
    pd.DataFrame(
        [
            ["mRNA of LHY; of B", r"$\nu_\mathrm{LHY}(t)$; $\nu_\mathrm{B}(t)$", r"$\mu_M M$"],
            ["Protein of LHY; of B", r"$\alpha_M M$", r"$\mu_P P$"],
            ["Child mRNA", r"$\nu(P_\mathrm{LHY}, P_\mathrm{B})$", r"$\mu_{M_g} M_g$"],
        ],
        columns=["Species", "Birth", "Death"],
    ).set_index("Species"),
    label="tab-reactions",
    caption="The rates of birth and death of each species.",
    math=True,
)

# %% [markdown]
# Here $\alpha_M$ is the rate of translation, and each $\mu$ is a decay rate. The library holds this
# table as the function `reactions`, and we shall use it in three ways. The first,
# [*Gillespie's algorithm*](#term-gillespies-algorithm) ([Gillespie 1977](#cite-gillespie1977)), is
# exact. It takes the ten reactions one at a time, as [Chapter 1](01_peccoud_ycart.py) did its four.

# %% tags=["prose"]
events = expected_events(circuit, SAMPLE_TIMES[-1])
affordable = 10 ** np.floor(np.log10(3e5 * cells / events))  # a pool for exact simulation
page.say(f"""One path of {cells:g} cells to {SAMPLE_TIMES[-1]:g} h takes about
{page.number(events, 2)} reactions. To cost less, a method must take many at once.""")

# %% [markdown]
# Take one species $X$, with birth rate $\beta$ and death rate $\delta$, and a step $\Delta t$.
#
# 1. If the step is so short that the rates hardly change, the numbers of births and deaths in it
#    are independent Poisson variables, with means $\beta\,\Delta t$ and $\delta\,\Delta t$.
# 2. A Poisson variable's variance equals its mean. Means subtract and variances add, so the change
#    in $X$ has mean $(\beta - \delta)\Delta t$ and variance $(\beta + \delta)\Delta t$.
# 3. If many reactions fire before the rates change much, their net effect is nearly normal.
#
# So we can replace the jumps by one normal step. The resulting continuous process is a
# [*diffusion*](#term-diffusion), the chemical Langevin equation
# ([Gillespie 2000](#cite-gillespie2000)), and this is its
# [*Euler–Maruyama* step](#term-euler-maruyama-step):
#
# $$
# X(t + \Delta t) = X(t) + (\beta - \delta)\,\Delta t + \sqrt{\beta + \delta}\;\Delta W,
# \qquad \Delta W \sim N(0, \Delta t).
# $$ (eq-step)
#
# The random number $\Delta W$ has the variance $\Delta t$. No reaction changes two species, so each
# species draws its own. We start in the [steady state](#term-steady-state) of the first
# transcription rates. If a step would take an amount below zero, we set it to zero.

# %%
x = np.tile(circuit.start()[:, None], 400)  # five species by 400 paths
constants, steps = circuit.constants(), round(30 / dt)
midpoints = (np.arange(steps) + 0.5) * dt
for inputs in circuit.inputs(midpoints):  # ν_LHY and ν_B at each step
    births, deaths = reactions(x, *inputs, *constants)
    for i in range(5):
        dW = rng.normal(0, np.sqrt(dt), 400)
        x[i] += (births[i] - deaths[i]) * dt + np.sqrt(births[i] + deaths[i]) * dW
    x = np.maximum(x, 0)

library = simulate(circuit, [steps * dt], paths=400, dt=dt, seed=rng)[:, 0]

# %% tags=["prose"]
page.say(f"""At {steps * dt:.3g} h this loop gives {page.number(x[M_G].mean(), 4)} child mRNAs on
average, with a standard deviation of {page.number(x[M_G].std(), 2)}. The library's `simulate` gives
{page.number(library[:, M_G].mean(), 4)} and {page.number(library[:, M_G].std(), 2)}, with other
random numbers. It takes the same steps in compiled code, so we use it from here on.""")

# %% [markdown]
# ## Means and variances need no random numbers
#
# Collect the five species in a vector $\mathbf{X}$, with mean $\mathbf{m}$ and covariance matrix
# $C$, and write $\mathbf{f} = \boldsymbol\beta - \boldsymbol\delta$. If fluctuations are small,
# $\mathbf{f}(\mathbf{X}) \approx \mathbf{f}(\mathbf{m}) + J(\mathbf{X} - \mathbf{m})$, where $J$
# holds the derivatives $\partial f_i/\partial X_j$ at the mean. Averaging [Equation](#eq-step)
# removes both the noise and the term in $J$, which leaves
# $d\mathbf{m}/dt = \mathbf{f}(\mathbf{m})$.
#
# Subtract that from the step. The deviation $\mathbf{X} - \mathbf{m}$ is multiplied by
# $I + J\Delta t$ and gains independent noise, of covariance $D\,\Delta t$ with
# $D = \mathrm{diag}(\boldsymbol\beta + \boldsymbol\delta)$. So $C$ becomes
# $(I + J\Delta t)\,C\,(I + J\Delta t)^\top + D\,\Delta t$. Drop the term in $\Delta t^2$:
#
# $$
# \frac{d\mathbf{m}}{dt} = \mathbf{f}(\mathbf{m}), \qquad \frac{dC}{dt} = JC + CJ^\top + D .
# $$ (eq-moments)
#
# This is the [*linear noise approximation*](#term-linear-noise-approximation). These *moment
# equations* are exact for the regulators, whose rates are linear in the amounts. For the child they
# leave out the curvature of $\nu$.

# %%
expected = moments(circuit, SAMPLE_TIMES)
paths = simulate(circuit, SAMPLE_TIMES, paths=2000, dt=dt, seed=rng)

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3))
smooth = moments(circuit, window)
left.plot(window, smooth.mean[:, M_G], label="moment equations", **style.FIT)
left.plot(SAMPLE_TIMES, paths[..., M_G].mean(axis=0), label="diffusion", **style.DATA)
right.plot(window, np.sqrt(smooth.variance[:, M_G]), **style.FIT)
right.plot(SAMPLE_TIMES, paths[..., M_G].std(axis=0), **style.DATA)
left.set(xlabel="Time (h)", ylabel="Mean (child mRNAs)")
right.set(xlabel="Time (h)", ylabel="s.d. (child mRNAs)")
fig.legend(loc="outside upper center", ncols=2)
page.figure(
    fig,
    label="fig-moments",
    caption=f"""The child mRNA in scenario {studied}, over {len(paths):,} simulated pools and from
    the moment equations. Compare the two vertical scales.""",
    alt="The child's mean and standard deviation against time, as curves and as simulated points.",
)

# %% tags=["prose"]
child_mean, child_variance = expected.mean[:, M_G].mean(), expected.variance[:, M_G].mean()
molecular = np.sqrt(child_variance) / child_mean
larger = "Measurement" if molecular < 1 / snr else "The randomness of the reactions"
page.say(f"""
The simulated variance is {paths[..., M_G].var(axis=0).mean() / child_variance:.2f} times the
predicted one. The child's variance is {child_variance / child_mean:.1f} times its mean; its own
births and deaths would give a ratio of one, and the rest is passed down from the regulators.

From pool to pool the child varies by {molecular:.1%} of its mean, against {1 / snr:.1%} for a
measurement. {larger} is the larger source of noise. Molecular noise falls as one over the square
root of the number of cells, so the two would be equal in a pool of about
{page.number(cells * (molecular * snr) ** 2, 2)} cells.
""")

# %% [markdown]
# ## The diffusion fails when a species runs down to a few molecules
#
# To find the limit, shrink the pool. We scale every transcription rate and dissociation constant
# by the same factor, so that concentrations stay as they were. A fraction of a cell has no
# biological meaning: it stands for a cell in which these genes are expressed that much less.
# We start from a pool that is small enough, `affordable`, to be simulated exactly.

# %%
small = {}
for size in affordable * np.array([1, 0.1, 0.01]):
    pool = circuit.resized(size)
    exact = gillespie(pool, SAMPLE_TIMES, paths=800, seed=rng)
    small[size] = exact, simulate(pool, SAMPLE_TIMES, paths=4000, dt=dt, seed=rng)

# %% tags=["hide-input"]
trough = expected.mean[:, M_G].argmin()
page.figure(
    plots.pools_figure(
        {size: (e[:, trough, M_G], d[:, trough, M_G]) for size, (e, d) in small.items()}
    ),
    label="fig-pools",
    caption=f"""The child at its lowest sample, {SAMPLE_TIMES[trough]:g} h, in ever smaller pools.
    The diffusion's values are rounded to whole molecules. Watch the bar at zero.""",
    alt="Three histograms of exact counts, each overlaid with the diffusion's histogram.",
)
page.table(
    pd.DataFrame(
        {
            "Cells": size,
            "Method": method,
            "Child mean": mean[:, M_G].mean(),
            "Child variance": variance[:, M_G].mean(),
            "LHY mRNA mean": mean[:, M_LHY].mean(),
        }
        for size, (e, d) in small.items()
        for m in [moments(circuit.resized(size), SAMPLE_TIMES)]
        for method, mean, variance in [
            ("exact", e.mean(axis=0), e.var(axis=0, ddof=1)),
            ("diffusion", d.mean(axis=0), d.var(axis=0, ddof=1)),
            ("moment equations", m.mean, m.variance),
        ]
    ),
    label="tab-pools",
    caption="Three methods from one set of reactions. Each entry is an average over the samples.",
    digits=3,
)

# %% [markdown]
# The trouble begins at zero. An exact path that reaches zero waits there for the next birth. A
# normal step takes no notice of the boundary, and each time we stop it at zero we add molecules
# that no reaction made. The moment equations have no such bias, though they too miss the child once
# the regulators fluctuate widely enough to feel the curvature of $\nu$. For LHY's mRNA they stay
# exact, so there we can measure the diffusion's bias without exact simulation.

# %% tags=["hide-input"]
fig, ax = plt.subplots()
true_means, ratios = [], []
for size, marker in zip(affordable * np.array([10, 1, 0.1, 0.01]), "os^v", strict=True):
    found = simulate(circuit.resized(size), SAMPLE_TIMES, paths=2000, dt=dt, seed=rng)
    true_mean = expected.mean[:, M_LHY] * size / cells
    shown = true_mean > 0.01
    true_means.extend(true_mean[shown])
    ratio = found[..., M_LHY].mean(axis=0)[shown] / true_mean[shown]
    ratios.extend(ratio)
    ax.plot(true_mean[shown], ratio, marker, markersize=4, label=f"pool of {size:g}")
ax.axhline(1, **style.TRUTH)
ax.set(xscale="log", xlabel="Exact mean (LHY mRNAs)", ylabel="Diffusion's mean / exact mean")
ax.legend()
page.figure(
    fig,
    label="fig-bias",
    caption="""One point for each sample time and pool size. The bias follows the number of
    molecules present, whatever the size of the pool.""",
    alt="The ratio of means against the number of molecules, rising above one for small numbers.",
)

# %% tags=["prose"]
biased = np.array(true_means)[np.array(ratios) > 1.1]
fewest = expected.mean[expected.mean > 1e-6].min()
limit = (
    f"The bias passes 10% only where the mean is {page.number(biased.max(), 2)} molecules or fewer."
    if biased.size
    else "The bias stays below 10% in all these pools."
)
verdict = (
    "so the diffusion is safe there"
    if fewest > 10
    else "which is too few for the diffusion: use `gillespie` for that species"
)
page.say(f"""{limit} In our pool of {cells:g} cells the scarcest species falls to a mean of
{page.number(fewest, 2)} molecules, {verdict}.""")

# %% [markdown]
# ## The error of the step shrinks in proportion to the step
#
# The other approximation was to hold the rates fixed during a step. To see its error alone, make
# the pool so large that the noise vanishes, and compare one path with the moment equations, which
# an adaptive solver integrates far more accurately.

# %%
vast = circuit.resized(1e12)
true_child = moments(vast, SAMPLE_TIMES).mean[:, M_G]
step_error = {}
for step in dt * np.array([8, 4, 2, 1, 0.5, 0.25]):
    if step * circuit.decay_rates().max() < 1:  # longer steps are refused
        child = simulate(vast, SAMPLE_TIMES, dt=step, seed=rng)[0, :, M_G]
        step_error[step] = np.abs(child - true_child).max() / true_child.mean()

# %% tags=["prose"]
page.table(
    pd.DataFrame({"Step (h)": list(step_error), "Error (%)": 100 * np.r_[*step_error.values()]}),
    label="tab-step",
    caption="The child's largest error at any sample, as a percentage of its mean.",
    digits=2,
)
verdict = "small enough" if step_error[dt] * snr < 0.1 else "too long: choose a smaller `dt`"
page.say(f"""Our step of {dt:g} h errs by at most {step_error[dt]:.2%} of the mean, which is
{step_error[dt] * snr:.1%} of the measurement's standard deviation. If we ask for less than a tenth
of that standard deviation, the step is {verdict}.""")

# %% [markdown] tags=["example-only"]
# ## Where we had to assume, and where we differ from the source
#
# These are **our assumptions**, not the source's statements.
#
# - The source lists seven rates for B and five switch times, one too few. We add a switch at 30 h.
#   The library refuses a schedule whose lengths do not match.
# - It gives no starting state and no sampling window. We start at 0 h in the steady state of the
#   first rates, and sample from 19 h to 65 h.
# - It calls our scenarios 1 and 2 by letters, which two parameters keep. It prints the second's
#   $R_\mathrm{B}$ as "2.5104". We read that as $2.5 \times 10^4$.
#
# The added switch and the window were chosen so that B resembles the source's fit of it. When
# [Chapter 6](06_fourier_tf.py) agrees with that fit, the agreement is not an independent check.
#
# We make one **correction**. The source writes a single $\Delta W$ for all five species, which
# would make their noise perfectly correlated. Separate reactions have independent noise.

# %% tags=["example-only", "prose"]
means = {name: run.molecules.mean(axis=0) for name, run in runs.items()}
page.say(f"""With these choices the samples hold, on average, {means["1"][P_LHY] / 1e6:.2f} million
molecules of LHY and {means["1"][P_B] / 1e6:.2f} million of B. They hold
{means["1"][M_G].round(-2):,.0f} child mRNAs in scenario 1 and {means["2"][M_G].round(-2):,.0f} in
scenario 2.""")

# %% [markdown]
# ## What this does not show
#
# - The checks compare three calculations of one model. None compares the model with a plant.
# - The pool is one well-mixed volume. Real cells keep their own proteins, and their clocks drift
#   out of step, which flattens the pooled rhythm.
# - Binding at equilibrium leaves out the slow promoter switching of Part I, and its bursts.
# - Nothing feeds back. The regulators follow a timetable, so this is a clock's output, not a clock.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: a steady state by hand
#
# Set births equal to deaths for LHY's mRNA, then for its protein. How many LHY proteins do 100
# cells hold if they transcribe it at the largest of `lhy_rates` for ever? Call it `protein`.

# %% [markdown] tags=["solution"]
# The mRNA settles at $M = \nu_\mathrm{LHY}/\mu_M$, and the protein at $P = \alpha_M M/\mu_P$.

# %% tags=["solution"]
protein = alpha_M * max(lhy_rates) / (mu_M * mu_P)
print(f"{protein:,.0f} proteins")

# %% tags=["check"]
settled = replace(circuit, nu_LHY=Schedule([max(lhy_rates)]), cells=100).start()
page.check(
    protein,
    settled[P_LHY],
    wrong={
        "That is the mRNA. Go on to the protein.": settled[M_LHY],
        "The rates are already those of 100 cells.": 100 * settled[P_LHY],
        "Proteins decay too.": alpha_M * settled[M_LHY],
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: two factors that ignore each other
#
# Let $K_c = 1$, $R_0 = 100$, $R_\mathrm{LHY} = 20$ and $R_\mathrm{B} = 300$. Find the
# $R_\mathrm{LHY,B}$ for which $\nu$ is a function of $l$ times a function of $b$, so that each
# factor has the same fold effect whatever the other does. Call it `R_independent`.

# %% [markdown] tags=["solution"]
# With $K_c = 1$ the denominator of $p_0$ in [Equation](#eq-rate) is $(1 + l)(1 + b)$. What
# multiplies $p_0$ factorises only as $R_0 (1 + l R_\mathrm{LHY}/R_0)(1 + b R_\mathrm{B}/R_0)$,
# whose term in $lb$ has the coefficient $R_\mathrm{LHY} R_\mathrm{B}/R_0$. The fold changes
# multiply.

# %% tags=["solution"]
R_independent = 20 * 300 / 100
print(f"R_independent = {R_independent:g}")
constants = 100, 20, 300, R_independent, 1
for b in (0, 1, 5):
    fold = transcription_rate(3, b, *constants) / transcription_rate(0, b, *constants)
    print(f"At b = {b}, raising l from 0 to 3 multiplies the rate by {fold:.2f}")

# %% tags=["check"]
page.check(
    R_independent,
    60,
    hint="Write the rate as one fraction, and factorise its top and its bottom.",
    wrong={
        "That makes the two effects add. They should multiply.": 220,
        "Multiply the fold changes, and not the rates.": 6000,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a long step inflates the noise
#
# An mRNA made at a constant rate has a Poisson distribution, so its variance equals its mean. Find
# the ratio of variance to mean that Euler–Maruyama steps of length $\Delta t$ settle to, by asking
# that one step leave the variance unchanged. Evaluate it for LHY's mRNA
# with the step `0.6 / circuit.decay_rates().max()`, call it `fano`, and test it by simulation.
# In the result of `simulate`, that species has the index `M_LHY`.

# %% [markdown] tags=["solution"]
# At the mean $m$, births and deaths both occur at rate $\mu_M m$. A step multiplies a deviation by
# $1 - \mu_M\Delta t$ and adds a variance of $2\mu_M m\,\Delta t$. So the steady variance obeys
# $v = (1 - \mu_M\Delta t)^2 v + 2\mu_M m\,\Delta t$, and $v/m = 1/(1 - \mu_M\Delta t/2)$.

# %% tags=["solution"]
long_step = 0.6 / circuit.decay_rates().max()
fano = 1 / (1 - mu_M * long_step / 2)
constant = replace(circuit, nu_LHY=Schedule([1e4]), nu_B=Schedule([0]), cells=100)
ends = simulate(constant, [200 * long_step], paths=40_000, dt=long_step, seed=seed)[:, 0, M_LHY]
print(f"Formula: {fano:.3f}. Simulation: {ends.var() / ends.mean():.3f}.")

# %% tags=["check"]
lost = 0.6 * mu_M / circuit.decay_rates().max()
page.check(
    fano,
    1 / (1 - lost / 2),
    wrong={
        "That is the exact process, whose steps are infinitely short.": 1,
        "Deaths add as much noise as births.": 1 / (2 - lost),
        "A variance is multiplied by the square of the factor on a deviation.": 2,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: is a pool the same as its cells?
#
# In a tissue each promoter sees only its own cell's proteins. Take cells that express everything
# a thousand times less than ours, `circuit.resized(0.001)`, and simulate 10,000 of them separately.
# Which simulator do they need? Average the child over the cells and over `SAMPLE_TIMES`, divide by
# the same average, per cell, in a large well-mixed pool of such cells, and call the result
# `separate`. Why is it not one?

# %% [markdown] tags=["solution"]
# These cells hold too few mRNAs for the diffusion, so they need exact simulation. Separate cells
# transcribe at the average of $\nu(l, b)$, and a pool at $\nu$ of the averages, as the moment
# equations do. The two differ by about half the curvature of $\nu$ times the variance of the
# regulators. Relative to the mean squared, that variance grows as molecules get scarcer.

# %% tags=["solution"]
dim = circuit.resized(0.001)
one_by_one = gillespie(dim, SAMPLE_TIMES, paths=10_000, seed=seed)[..., M_G]
separate = one_by_one.mean() / moments(dim, SAMPLE_TIMES).mean[:, M_G].mean()
print(f"Separate cells hold {separate:.2f} times as much as the pool")

# %% tags=["check"]
faint = circuit.resized(0.001)
per_cell = moments(faint, SAMPLE_TIMES).mean[:, M_G].mean()
each = gillespie(faint, SAMPLE_TIMES, paths=10_000, seed=seed + 1)[..., M_G].mean(axis=1) / per_cell
diffused = simulate(faint, SAMPLE_TIMES, paths=500, seed=seed)[..., M_G].mean() / per_cell
page.check(
    separate,
    each.mean(),
    atol=4 * each.std() * np.sqrt(2 / each.size),  # four standard errors of the difference
    wrong={
        "That is the pool itself.": 1,
        "The diffusion fails with so few molecules.": diffused,
        "Divide the separate cells by the pool.": 1 / each.mean(),
    },
)
