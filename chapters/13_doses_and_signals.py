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
# # Doses and signals
#
# **Which rate does a dose tune, and what if the signal is slow?**
#
# A stimulus is seldom a switch. It comes in doses, and it takes time to reach the gene. A series of
# doses moves the histogram by degrees, and the way in which it moves says which rate is tuned. A
# signal that builds up slowly is a trap, because its slowness is easily taken for the mRNA's.

# %% [markdown] tags=["example-only"]
# We assume the [replicates](#term-replicate) and [mechanisms](#term-mechanism) of
# [Chapter 8](08_your_counts.py), and the response to a step of
# [Chapter 11](11_after_a_stimulus.py). You will take away:
#
# - where the Hill curve comes from, and how to fit one to slides that scatter;
# - what the noise along a series of doses can say about the rate that is tuned;
# - why a response gives an upper bound on the half-life, and which measurements give more;
# - why no counts can tell more frequent bursts from a longer-lived mRNA.
#
# This command writes the page as a report on your own file. Add `-p time minutes` if it has a
# column of times, and leave out the dose if it has times alone.
#
# ```bash
# txkin run 13 -p data cells.csv -p column mrna -p dose dose_nM --out report.html
# ```

# %% tags=["parameters"]
data = ""  # a file of mRNA counts in single cells, by dose or time; empty for the book's example
column = ""  # the column that holds the counts, if more than one could
dose = ""  # the column that holds each row's dose
time = ""  # the column that holds each row's time since the stimulus, if there are several times
frequency = ""  # the column that holds the number of cells in each row, if any
replicate = ""  # the column of replicates; empty to look for one, or "none" to pool them
paired = False  # with no times: whether a replicate's label means the same at every dose
size = ""  # the column of cell sizes, if any
copies = ""  # the column of gene copy numbers, or one number for every cell
where = ""  # conditions that rows must meet, such as "gene=MYC; minutes=75"
sheet = ""  # the sheet to read, if the file is a workbook with several
half_life = ""  # the mRNA's half-life in resting cells, such as 25min, if it is known
signal = ""  # with times: a file of the times and levels of a measured signal that drives the gene
rivals = True  # whether to weigh other promoter models too
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import interpolate, optimize

import txkin
from txkin import InputError, page, plots, telegraph
from txkin.plots import style
from txkin.words import estimate, interval, p_value

style.use()
rng = np.random.default_rng(seed)
if signal and not time:
    raise InputError("A signal drives a response over time. Name the column of times with -p time.")
named = {"dose": dose, "time": time, "frequency": frequency, "size": size, "copies": copies}
cells = page.load_doses(data, column, replicate=replicate, where=where, sheet=sheet, **named)
options = {name: cells.get(name) for name in ("dose", "replicate", "size", "copies")}
options |= {"half_life": half_life or None, "rivals": rivals, "posterior": False, "seed": seed}
if time:
    options |= {"signal": signal or None, "time_unit": cells.attrs["time_unit"]}
    result = txkin.fit_response(cells["count"], cells["time"], **options)
else:
    result = txkin.fit_groups(cells["count"], paired=paired, **options)

page.say("## In brief")
if not data:
    page.say("The example is the human gene *DUSP1*, 75 minutes after a dose of dexamethasone.")
page.answer(result, label="tab-brief")
if data:
    page.account(cells.attrs["input"])


def ends(fit, name):
    return fit.summary().loc[name, ["mle", "profile_low", "profile_high"]]


def symbols(mechanism):
    rates = plots.LABELS | {"decay": r"$\gamma$"}
    return " with ".join(rates[rate] for rate in mechanism.split("+"))


# %% [markdown] tags=["example-only"]
# ## More hormone makes more mRNA, up to a point
#
# Chapter 11 followed *DUSP1* after one large dose of dexamethasone.
# [Ron, Munsky and colleagues](https://github.com/MunskyGroup/SSIT) also tried nine doses, which
# span seven powers of ten, and counted the mRNAs in each nucleus by [smFISH](#term-smfish). Only at
# 75 minutes did they measure all nine, so we take that time, with the resting cells as the dose 0.
# We call the cells of one replicate at one dose a *slide*.

# %% tags=["hide-input", "example-only"]
every_time = txkin.datasets.load("dusp1_doses")
over_time = every_time.groupby(["dose_nM", "minutes"])["nuclear"].mean()
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.3))
for nanomolar, colour in zip((0, 1, 10, 100), style.DISTINCT, strict=False):
    seen = np.bincount(cells["count"][cells["dose"] == nanomolar].astype(int))
    plots.histogram(left, seen, width=10, fill=False, color=colour, lw=1.8, label=f"{nanomolar} nM")
    if nanomolar:
        course = pd.concat([over_time[0], over_time[nanomolar]])
        right.plot(course, "o-", color=colour, markersize=3.5, linewidth=1)
left.set_xlim(-0.5, 200)
left.legend()
right.axhline(over_time[0, 0], color=style.DISTINCT[0], linewidth=1)
right.axvline(75, color=style.GREY, linestyle=":", linewidth=1)
right.set(xlabel="Time (minutes)", ylabel="Mean mRNAs per cell", ylim=(0, None))
page.figure(
    fig,
    label="fig-doses",
    caption="""Nuclear *DUSP1* mRNA at rest and at three of the doses. Left: at 75 minutes, a higher
    dose moves the histogram to the right, and widens it. Right: by that time (dotted), the means
    have only just stopped rising.""",
    alt="Four histograms that move to higher counts with the dose, beside their means over time.",
)

# %% [markdown] tags=["lesson"]
# ## Three numbers describe the curve
#
# A hormone acts through a receptor. Suppose that $n$ molecules must bind to it together. At the
# dose $d$, free receptors are then bound at a rate in proportion to $d^n$, and bound ones come free
# at a constant rate. In balance, the bound share $\theta$ obeys $d^n (1 - \theta) = K^n \theta$,
# where $K^n$ is the ratio of the two rate constants. So
#
# $$
# \theta = \frac{d^n}{d^n + K^n}.
# $$ (eq-bound)
#
# Let the gene's output rise in step with $\theta$, from its resting mean $\mu_0$ to
# $F_\mathrm{max}$ times that. This gives the *Hill curve*:
#
# $$
# \mu(d) = \mu_0 \left[1 + (F_\mathrm{max} - 1)\, \frac{d^n}{d^n + K^n}\right].
# $$ (eq-hill)
#
# The dose $K$ has half of the greatest effect, and is called the [*EC50*](#term-ec50). The
# [*Hill slope*](#term-hill-exponent) $n$ says how switch-like the response is. Real cells have many
# steps between receptor and gene, so we let $n$ be any positive number, and do not read it as a
# count of molecules.


# %% tags=["lesson"]
def hill_curve(d, resting, max_fold, ec50, hill):
    return resting * (1 + (max_fold - 1) * d**hill / (d**hill + ec50**hill))


# %% [markdown] tags=["lesson"]
# ## A known curve, and a known rate, are recovered
#
# We first try a gene whose answer we know. The dose raises its $k_\mathrm{on}$ along a Hill curve.
# Its bursts are brief, so its mean follows nearly the same curve. Each of three replicates has 200
# cells at each of seven doses, and each slide's level is off by about 15%, as real ones are.

# %% tags=["lesson"]
true_curve = {"max_fold": 4, "ec50": 5, "hill": 1}
slide = np.repeat(np.arange(21), 200)
given = np.array([0, 0.1, 1, 3, 10, 100, 1000])[slide // 3]


def experiment():
    level = rng.lognormal(0, 0.15, 21)[slide]
    return telegraph.rvs(hill_curve(given, 1.5, **true_curve), 300, 3000 * level, random_state=rng)


simulated = experiment()

# %% [markdown] tags=["lesson"]
# The cells of a slide share its faults, so the curve is fitted to the slides' means, and not to the
# cells. Those faults multiply the mean, so we use least squares on its logarithm. The library does
# the same, but gives less weight to a slide whose mean is poorly counted. Its intervals take their
# width from the scatter of the slides about the curve.

# %% tags=["lesson"]
by_slide = pd.DataFrame({"dose": given, "count": simulated}).groupby(slide).mean()


def log_errors(logs):
    return np.log(by_slide["count"] / hill_curve(by_slide["dose"], *np.exp(logs)))


by_hand = np.exp(optimize.least_squares(log_errors, np.log([10, 2, 1, 1])).x)

quick = {"rivals": False, "posterior": False}
design = quick | {"dose": given, "replicate": slide % 3}
rehearsal = txkin.fit_groups(simulated, **design)
assert np.allclose(rehearsal.dose_response.curve(given), hill_curve(given, *by_hand), rtol=0.05)

# %% [markdown] tags=["lesson"]
# One experiment can be unlucky, so we repeat it. With `changes="none"`, only the curve is fitted.

# %% tags=["lesson"]
curves = [txkin.fit_groups(experiment(), changes="none", **design).dose_response for _ in range(50)]

# %% tags=["hide-input", "lesson"]
rows, labels = {}, [r"Greatest fold, $F_\mathrm{max}$", "EC50, $K$", "Hill slope, $n$"]
for label, (name, truth), ours in zip(labels, true_curve.items(), by_hand[1:], strict=True):
    best, low, high = np.transpose([getattr(curve, name) for curve in curves])
    rows[label] = {
        "Truth": page.number(truth),
        "Our fit": page.number(ours),
        "The library's": estimate(*getattr(rehearsal.dose_response, name)),
        "Median of the repeats": page.number(np.median(best)),
        "Truth held": f"{np.mean((low <= truth) & (truth <= high)):.0%}",
    }
page.table(
    pd.DataFrame(rows).T,
    math=True,
    label="tab-rehearsal",
    caption=f"""Two fits of one simulated experiment, the library's with its 95% intervals. The last
    two columns are for {len(curves)} repeats: the median estimate, and the share of intervals that
    hold the truth.""",
)
first = {truth: getattr(rehearsal.dose_response, name) for name, truth in true_curve.items()}
held = sum(low <= truth <= high for truth, (_, low, high) in first.items())
span = np.median([curve.ec50.profile_high / curve.ec50.profile_low for curve in curves])
page.say(rf"""The first experiment's intervals hold {held} of the {len(true_curve)} true values, and
the repeats show what is usual. A typical interval for the EC50 spans a factor of {span:.0f}. That
is wide for {len(simulated):,} cells, because the evidence is {len(by_slide)} slides.

For the first experiment, the library also fitted the histograms of all the doses together, under
each mechanism of one or two rates, as in Chapter 8. We tuned $k_\mathrm{{on}}$ alone, and it says:

> {page.typeset(rehearsal.sentences().get("rates", "The counts do not name the rate."))}""")

# %% tags=["hide-input"]
if not time:
    page.say("## The mean says how much, and at what dose")
    if not data:
        page.say("The same fit, of *DUSP1*, gave the answer in [Table](#tab-brief).")
    page.figure(
        plots.dose_figure(result),
        label="fig-hill",
        caption="""The mean count against the dose, on a logarithmic axis. The EC50 is the dose that
        gives half of the greatest effect. It is fixed only if the means level off, and only as well
        as the points at one dose agree.""",
        alt="Mean counts at each dose, with a curve through them.",
    )
    said = result.sentences()
    topics = ("mean", "reach", "misfit", "replicates")
    page.say(page.literal(" ".join(said[topic] for topic in topics if topic in said)))

# %% tags=["hide-input"]
keys = list(cells.columns.intersection(["dose", "time", "replicate"]))
slides = cells.groupby(keys, observed=True, as_index=False)["count"].agg(["mean", "var"])
slides = slides.assign(fano=slides["var"] / slides["mean"]).dropna()
if len(slides) and not time:
    page.say(r"""## The noise says which rate, but only in part

    Any rate can move the mean along that curve. The [Fano factor](#term-fano-factor), which is the
    variance over the mean, can tell them apart. Brief bursts of size $Y$ give it the value $1 + Y$.
    If the dose changes how often bursts come, through $k_\mathrm{on}$, it stays level. If the dose
    changes their size, through $k_\mathrm{off}$ or $r$, its excess over 1 follows the mean.""")
    lowest, highest = (
        slides[slides["dose"] == end][["mean", "fano"]].median()
        for end in (slides["dose"].min(), slides["dose"].max())
    )
    fig, ax = plt.subplots()
    ax.plot(slides["mean"], slides["fano"], label="a replicate at one dose", **style.DATA)
    span = np.array([0, 1.05 * slides["mean"].max()])
    ax.plot(span, [lowest["fano"]] * 2, label="if only the frequency changes", **style.FIT)
    larger = 1 + max(lowest["fano"] - 1, 0) * span / lowest["mean"]
    ax.plot(span, larger, label="if only the size changes", **style.RIVAL)
    ax.set(xlabel="Mean mRNAs per cell", ylabel="Fano factor", xlim=span)
    ax.set_ylim(0, 1.6 * slides["fano"].max())
    fig.legend(loc="outside lower center", ncols=2)
    page.figure(
        fig,
        label="fig-noise",
        caption="""Noise against the mean, as counted. The lines are not fits. They cross at the
        median of the lowest dose that has any mRNA, and show what brief bursts would do in cells
        that are all alike. The fits use whole histograms, and do not assume brief bursts.""",
        alt="Fano factors against means, with a level line and a rising line for comparison.",
    )
    if {"rates", "mechanism"} <= set(said):
        ranked = result.mechanisms()
        columns = {"AIC above the best": ranked["delta_aic"].map("{:,.1f}".format)}
        if rivals:
            columns["With rivals"] = ranked["any_delta_aic"].map("{:,.1f}".format)
        columns["Plausible"] = ranked["plausible"].map({True: "yes", False: "no"})
        page.table(
            pd.DataFrame(columns).rename(index=symbols),
            math=True,
            label="tab-tuned",
            caption="""Each choice of the rates that the dose tunes, under the two-state model and
            under the best of any [rivals](#term-rival). A lower [AIC](#term-aic) is better. A
            choice is ruled out only if it falls well behind under both.""",
        )
    page.say(page.typeset(said.get("rates", "These counts do not say which rate the dose tunes.")))

# %% tags=["example-only", "prose"]
assert set(ranked.index[:2]) == {"k_on+r", "k_on+k_off"}
assert ranked["any_delta_aic"].idxmin() == "k_off"
assert not ranked.loc[["k_on", "r"], "plausible"].any()
folds = highest / lowest
page.say(rf"""From no dose to the highest, a typical slide's mean rises {folds["mean"]:.1f}-fold and
its Fano factor {folds["fano"]:.1f}-fold. So in [Figure](#fig-noise), the high doses mostly lie
between the two lines. With two states, the best reading is the plain one: bursts become both more
frequent and larger. But if the cells may differ in their rate of transcription,
$k_\mathrm{{off}}$ alone does best. Bursts then grow so long that they run together, which holds the
noise below the rising line.

**We can claim** the curve, and that the noise rises with the dose. In a steady state, that would
rule out $k_\mathrm{{on}}$ alone, and the fits rule out $r$ alone too. **We cannot claim** that
$k_\mathrm{{on}}$ changes, or that it does not.

But these cells are not quite in a steady state. At 100 nM the mean is
{over_time[100, 50]:.0f} at 50 minutes, {over_time[100, 75]:.0f} at 75 and {over_time[100, 150]:.0f}
at 150 ([Figure](#fig-doses)). While a mean is still rising, the Fano factor
[overshoots](11_after_a_stimulus.py#fig-moving), and that passes for larger bursts. This command
fits all the times and doses together. It needs no steady state after the dose, and lets decay
change too, so expect it to rule out less:

```bash
txkin response data/dusp1_doses.csv --column nuclear --dose dose_nM --time minutes
```

The authors fitted times and doses together, with a model of their own. They rank
$k_\mathrm{{on}}$ with $k_\mathrm{{off}}$ first, as our two-state fit does in a tie, and then
$k_\mathrm{{on}}$ alone. So do not lean on a single time to reject that one.""")

# %% [markdown] tags=["lesson"]
# ## A slow signal passes for a slow mRNA
#
# To fit times, we must say how the rates change. Chapter 11 let them jump. Here is a gene for which
# that is hard to believe. Salt makes yeast cells switch on *STL1*, through a kinase that enters the
# nucleus and, as the cells adapt, leaves again ([Neuert et al. 2013](#cite-neuert2013)). Gregor
# Neuert's laboratory counted its mRNAs at sixteen times after 0.2 M salt, and we take the counts
# from the [same repository](https://github.com/MunskyGroup/SSIT).

# %% tags=["hide-input", "lesson"]
stl1 = txkin.datasets.cells("stl1_pulse")
stl1_means = stl1.groupby("seconds")["mrna"].mean()
fig, ax = plt.subplots(figsize=(6.4, 2.8))
ax.plot(stl1_means, **style.DATA | {"markersize": 5})
ax.set(xlabel="Time (seconds)", ylabel="Mean mRNAs per cell")
page.figure(
    fig,
    label="fig-stl1",
    caption=f"""*STL1* mRNA in {len(stl1):,} yeast cells, after salt. The rise starts slowly and
    then speeds up. After a jump in transcription, it would be steepest at its start.""",
    alt="Mean counts that rise from zero to a peak at ten minutes, and fall back by thirty.",
)

# %% [markdown] tags=["lesson"]
# Let mRNA be made at any rate $\nu(t)$, and decay at the rate $\gamma$. The mean obeys
#
# $$
# \frac{d\mu}{dt} = \nu(t) - \gamma\mu.
# $$ (eq-driven)
#
# Write $S(t) = (\mu - \mu_0)/(\mu_1 - \mu_0)$ for the share of its whole change that the mean has
# made, with $t$ counted from the end of any delay. After a step, $S = 1 - e^{-\gamma t}$, by
# [Equation](11_after_a_stimulus.py#eq-mean).
#
# Now let $\nu$ climb at a steady pace, over a [*rise time*](#term-rise-time) $T$. Such a *ramp* is
# a run of small steps: the share $du/T$ of the change is made at each time $u$ from 0 to $T$.
# [Equation](#eq-driven) is linear, so their effects add. By the time $t$, the steps up to
# $w = \min(t, T)$ have been made, and
#
# $$
# S(t) = \int_0^w \big[1 - e^{-\gamma (t - u)}\big] \frac{du}{T}
# = \frac{w}{T} - \frac{e^{-\gamma (t - w)} - e^{-\gamma t}}{\gamma T}.
# $$ (eq-ramp)
#
# We check that against the master equation, for a gene whose $k_\mathrm{on}$ rises sixfold in sixty
# small steps. They start after 10 minutes and take 120, and the mRNA's half-life is 25.


# %% tags=["lesson"]
def share_risen(t, rise_time, half_life):
    decay, t = np.log(2) / half_life, np.maximum(t, 0)
    w = np.minimum(t, rise_time)
    return (w - (np.exp(-decay * (t - w)) - np.exp(-decay * t)) / decay) / rise_time


rest = {"k_on": 0.04, "k_off": 1e4, "r": 6e4, "decay": np.log(2) / 25}
steps = {11 + 2 * i: {"k_on": 0.04 * (1 + 5 * (i + 1) / 60)} for i in range(60)}
ramp = txkin.Transient(rest, steps)

times = np.array([0, 15, 30, 60, 90, 120, 180, 240])
ours = ramp.mean(0) * (1 + 5 * share_risen(times - 10, 120, 25))
assert np.allclose(ramp.mean(times), ours, rtol=0.005)

# %% [markdown] tags=["lesson"]
# Read $S(t)$ as the chance that a wait is over by the time $t$. The wait has two independent parts:
# a uniform one for the signal, and an exponential one for the mRNA. Their variances add, to
#
# $$
# \frac{T^2}{12} + \frac{1}{\gamma^2}.
# $$ (eq-spread)
#
# The data show how spread out the rise is, which is this sum. They say much less about its two
# parts. A fit that assumes a step sets $T$ to zero, and so must charge all of the spread to the
# mRNA.

# %% tags=["hide-input", "lesson"]
clock = np.linspace(0, 400, 101)


def best_step(rise_time, half_life):
    def step(t, delay, apparent, top):
        return top * share_risen(t - delay, 1e-6, apparent)

    truth = share_risen(clock, rise_time, half_life)
    start = rise_time / 4, half_life + rise_time / 4, 1
    best, _ = optimize.curve_fit(step, clock, truth, start, bounds=([0, 1, 0], np.inf))
    return truth, step(clock, *best), best


def axes_of_a_ramp(left, right):
    left.set(xlabel="Time (minutes)", ylabel="Rise in transcription", ylim=(-0.05, 1.3))
    right.set(xlabel="Time (minutes)", ylabel="Rise in the mean", ylim=(-0.05, 1.3))


def fooled(left, right, rise_time, half_life):
    truth, fitted, (delay, apparent, top) = best_step(max(rise_time, 1e-6), half_life)
    left.plot([0, delay, delay, 400], [0, 0, top, top], **style.FIT)
    left.plot([0, rise_time, 400], [0, 1, 1], **style.TRUTH)
    right.plot(clock, fitted, label="the best step", **style.FIT)
    right.plot(clock, truth, label="the truth", **style.TRUTH)
    left.set_title(f"The half-life is {half_life} min")
    right.set_title(f"The step reports {apparent:.0f} min")


page.explore(
    fooled,
    panels=2,
    background=axes_of_a_ramp,
    sliders={
        "rise_time": page.Slider("Rise time (minutes)", range(0, 201, 20), start=120),
        "half_life": page.Slider("True half-life (minutes)", [2, 5, 10, 25, 50, 100], start=25),
    },
    stills=[{}, {"half_life": 2}],
    label="fig-ramp",
    caption="""A step fitted to the mean's response to a ramp, with both as shares of the true rise.
    The two signals differ plainly, and the two means much less. Lengthen the rise, and the reported
    half-life grows. Then shorten the true half-life: the reported one stops following it.""",
    alt="A ramp and a step in transcription, beside the two similar curves of the mean.",
)

# %% [markdown] tags=["lesson"]
# The library therefore fits the rise time too, unless it is told that the change is a step. We give
# it 250 cells of our ramp at each of the eight times, in four ways. Two of them add a second
# measurement: the half-life, or the signal itself. A measured signal, scaled to run from 0 to 1, is
# taken as the power to which the fold is raised, so ours is the logarithm of the ramp.

# %% tags=["lesson"]
sampled_at = np.repeat(times, 250)
counts = ramp.rvs(sampled_at, rng)
measured_at = np.arange(0, 241, 10)
measured = np.log1p(5 * np.minimum(measured_at / 120, 1))

ways = {
    "A step is assumed": {"protocol": "step"},
    "The rise time is fitted": {},
    "The half-life is known": {"half_life": "25min"},
    "The signal is measured": {"signal": (measured_at, measured)},
}
usual = quick | {"changes": "k_on", "time_unit": "minute"}
fits = {way: txkin.fit_response(counts, sampled_at, **usual, **own) for way, own in ways.items()}

# %% tags=["hide-input", "lesson"]
headings = {"half_life": "Half-life", "rise_time": "Rise time", "delay": "Delay"}
headings["k_on_fold"] = r"$k_\mathrm{on}$, fold"


def entry(fit, name):
    if name not in fit.mle:
        return "–"
    best, low, high = ends(fit, name)
    return estimate(best, low, high) if low < high else f"set to {best:.0f}"


rows = {"The truth": ["25", "120", "10", "6"]}
rows |= {way: [entry(fit, name) for name in headings] for way, fit in fits.items()}
page.table(
    pd.DataFrame(rows, headings.values()).T,
    math=True,
    label="tab-ramp",
    caption="Four fits of one simulated ramp, with 95% intervals. Times are in minutes.",
)
stepped, free, known, driven = fits.values()
spans = {
    name: [interval(*ends(fit, name).iloc[1:]) for fit in pair]
    for name, pair in {"half_life": (free, driven), "rise_time": (free, known)}.items()
}
page.say(f"""The step reports {stepped.mle["half_life"] / 25:.1f} times the true half-life. Its
histograms {"pass" if stepped.goodness_of_fit["p_value"] >= 0.05 else "fail"} their test of fit
({p_value(stepped.goodness_of_fit["p_value"])}), and its means
{"pass" if stepped.fit_of_means["p_value"] >= 0.05 else "fail"} theirs
({p_value(stepped.fit_of_means["p_value"])}). With real slides, a misfit of the means is easily put
down to scatter.

With the rise time fitted, the interval for the half-life is {spans["half_life"][0]} minutes.
Measuring either part of [Equation](#eq-spread) helps to fix the other. The measured signal makes
that interval {spans["half_life"][1]}. The interval for the rise time is
{spans["rise_time"][0]} minutes, and the known half-life makes it {spans["rise_time"][1]}.""")

# %% [markdown] tags=["lesson"]
# ## A response bounds the half-life from above
#
# Those fits had an advantage: the signal truly was a straight ramp. If its shape is unknown, turn
# [Equation](#eq-driven) around:
#
# $$
# \nu(t) = \frac{d\mu}{dt} + \gamma\mu.
# $$ (eq-needed)
#
# For *any* decay rate, this is a course of transcription that gives the observed means exactly. If
# the mRNA is very short-lived, the mean simply traces the signal. Only one thing rules a decay rate
# out: transcription cannot be negative. So $\gamma \ge -d \ln\mu / dt$ at all times. A mean cannot
# fall faster than its mRNA decays, and its steepest fall gives an upper bound on the half-life.

# %% tags=["hide-input", "lesson"]
seconds = np.arange(0, 2101, 15)
log_mean = interpolate.PchipInterpolator(stl1_means.index, np.log(stl1_means))
smooth, growth = np.exp(log_mean(seconds)), log_mean(seconds, 1)


def axes_of_stl1(left, right):
    left.plot(seconds, smooth, label="with any half-life", **style.FIT)
    left.plot(stl1_means.loc[: seconds[-1]], label="observed", **style.DATA | {"markersize": 6})
    left.set(xlabel="Time (seconds)", ylabel="Mean mRNAs per cell")
    right.axhline(0, color=style.GREY, linewidth=0.8)
    right.set(xlabel="Time (seconds)", ylabel="Transcription / peak", ylim=(-0.4, 1.1))


def needed(left, right, half_life):
    rate = smooth * (growth + np.log(2) / half_life)
    rate /= rate.max()
    right.plot(seconds, rate, **style.FIT)
    look = {"color": style.VERMILION, "linewidth": 0, "label": "below zero: impossible"}
    right.fill_between(seconds, np.minimum(rate, 0), **look)
    right.set_title(f"Its lowest value is {rate.min():.3f}".replace("-", "−"))


half_lives = [5, 10, 20, 40, 60, 80, 100, 130, 160, 200, 300, 450, 600]
page.explore(
    needed,
    panels=2,
    background=axes_of_stl1,
    sliders={"half_life": page.Slider("Half-life (seconds)", half_lives, start=100)},
    stills=[{"half_life": 10}, {"half_life": 450}],
    label="fig-needed",
    caption="""The transcription that *STL1* would need, for each half-life, to give the same smooth
    curve through its means. Every short half-life works, and only makes the pulse later. A long one
    needs negative transcription.""",
    alt="A fixed curve through mean counts, beside the pulse of transcription that would give it.",
)

# %% [markdown] tags=["lesson"]
# That curve trusts every mean exactly. A fit allows for their errors, and uses whole histograms,
# though what those add depends on the mechanism. We fit *STL1* three times, and assume less each
# time. The last fit is the library's default, without the rivals. It sees that the mean turns back,
# and so fits a pulse that rises and falls gradually.

# %% tags=["lesson"]
pulse = stl1["mrna"], stl1["seconds"]
sudden = txkin.fit_response(*pulse, protocol="pulse", changes="k_on", **quick)
gradual = txkin.fit_response(*pulse, changes="k_on", **quick)
any_rate = txkin.fit_response(*pulse, **quick)

# %% tags=["hide-input", "lesson"]
published = 0.0053
pulses = {r"Sudden, in $k_\mathrm{on}$": sudden, r"Gradual, in $k_\mathrm{on}$": gradual}
pulses["Gradual, in any rates"] = any_rate
rows = {
    name: {
        "Half-life (seconds)": estimate(*ends(fit, "half_life")),
        "Decay (per second)": estimate(*ends(fit, "decay")),
        "Misfit of the means, χ²": f"{fit.fit_of_means['chi2']:,.0f}",
    }
    for name, fit in pulses.items()
}
page.table(
    pd.DataFrame(rows).T.rename_axis("The pulse"),
    math=True,
    label="tab-stl1",
    caption="Three fits of *STL1*, with 95% intervals. The last follows the means best.",
)
_, at_least, at_most = ends(any_rate, "decay")
assert at_least < published < at_most == np.inf
assert any_rate.fit_of_means["chi2"] < min(fit.fit_of_means["chi2"] for fit in (sudden, gradual))
page.say(f"""The first two fits close the interval, but by their assumptions, and the third fits
better. It says only that the half-life is at most {np.log(2) / at_least:.0f} seconds, and that is
the answer to quote. The authors of these data give a decay rate of {published} per second, which is
a half-life of {np.log(2) / published:.0f} seconds, and lies within our bound.

Even the third fit is rough. Its means miss by {any_rate.dispersion**0.5:.0f} times what counting
allows, and its intervals have been [widened](#term-overdispersion) to match.""")

# %% [markdown] tags=["lesson"]
# ## Slower decay and more bursts give the same counts
#
# A signal may also act on the mRNA, and leave the promoter alone. Take two genes with brief bursts
# of one size $Y$. The first bursts at the frequency $f$, and a signal cuts its decay rate from
# $\gamma$ to $\gamma/3$. The second always had the decay rate $\gamma/3$, and a signal raises its
# frequency from $f/3$ to $f$.
#
# At rest, the counts depend only on $Y$ and on the number of bursts in a lifetime, which is
# $f/\gamma$ for both. After the signal, both have the rates $f$ and $\gamma/3$. They start from the
# same distribution and obey the same master equation, so they agree at every time.

# %% tags=["lesson"]
slower = rest["decay"] / 3
stabilised = txkin.Transient(rest, {10: {"decay": slower}})
activated = txkin.Transient(rest | {"k_on": 0.04 / 3, "decay": slower}, {10: {"k_on": 0.04}})

m = np.arange(200)[:, None]
gap = abs(stabilised.pmf(m, times) - activated.pmf(m, times)).max()
print(f"The largest difference in any probability, at any of the times, is {gap:.0e}")

# %% [markdown] tags=["lesson"]
# No number of cells will separate them. So the library counts decay among its mechanisms, and then
# says "$k_\mathrm{on}$ or decay". It reports what both readings share: the half-life
# *after* the signal, and the fold in the bursts per lifetime, `bursts_per_lifetime_fold`. The two
# genes differ only in their half-life at rest. Give the fit that `half_life`, and a sudden signal
# tells them apart, as in [Exercise](11_after_a_stimulus.py#ex-a-signal-that-spares-the-promoter).
# A slow one may not, since it can pass for the slower decay.

# %% tags=["prose"]
if time:
    page.say("""## The response over time

    A mean can be slow to move because the mRNA is long-lived, or because the signal is slow to
    build up. Unless the signal was measured, the fit allows for both, so the half-life may have
    only an upper bound.""")
    fig = plots.moments_figure(result)
    second = "the mean against the dose, at one time" if dose else "the noise (the Fano factor)"
    page.figure(
        fig,
        caption=f"""A: the mean over time. B: {second}. Points are data, and curves are the best
        fit. {plots.marks(fig)}""",
        alt=f"The mean against time, and {second}, as points under fitted curves.",
    )
    page.say(page.findings(result, "data", "timing", "misfit", "fit"))
    page.say("## Which rate changes")
    ranked = result.mechanisms()
    columns = {
        "AIC above the best": ranked["delta_aic"].map("{:,.1f}".format),
        "Plausible": ranked["plausible"].map({True: "yes", False: "no"}),
        "Half-life": ranked["half_life"].map(page.number),
    }
    page.table(
        pd.DataFrame(columns).rename(index=symbols),
        math=True,
        caption=r"""Each choice of the rates that change, where $\gamma$ is the mRNA's decay. A
        lower [AIC](#term-aic) is better. A choice is plausible if any model that was weighed allows
        it. The half-life is the one after the stimulus, in the unit of the times.""",
    )
    page.say(page.findings(result, "verdict", "rivals", "scope"))

# %% [markdown]
# ## What this does not show

# %% tags=["prose"]
has_doses, has_times = "dose" in cells, bool(time or not data)
limits = {
    """How tightly the drug binds. An EC50 belongs to the whole path from the drug to the mRNA, and
    a Hill slope does not count binding sites.""": has_doses,
    """Whether every cell responds by degrees. A dose that switches on a growing share of the cells
    can give the same means.""": has_doses,
    """That the cells had reached a steady state. One time cannot show it, and the rates rest on it.
    The EC50 is that of this time alone.""": not time,
    """That a dose acts on the promoter. A longer-lived mRNA looks like more frequent bursts, and a
    series of doses at one time takes the half-life to be the same at each.""": not time,
    """Whether a higher dose acts sooner. The fit gives every dose the same delay and the same rise
    time.""": has_doses and bool(time),
    """The true shape of the signal. A straight ramp stands in for any gradual change, so a fitted
    rise time is a summary, and a lower bound on the half-life leans on that shape.""": has_times
    and not signal,
    """That the measured signal is what drives the gene. The fit assumes that the rates follow it
    after a fixed delay, and the half-life is only as good as that assumption.""": bool(signal),
    """Whether all cells feel the signal at once. Cells that start at different times add noise,
    which can pass for larger bursts.""": has_times,
    "Which molecule is at work. A mechanism names a rate.": True,
}
page.say("\n".join(f"- {' '.join(text.split())}" for text, true in limits.items() if true))
if data:
    page.say(f"**Methods.** {page.literal(result.brief().methods)}")

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: how wide a series?
#
# A response follows [Equation](#eq-hill) with a Hill slope of 0.8. By what factor must the dose
# rise to take the effect from 10% of its greatest to 90%? Call it `dose_span`. How many tenfold
# dilutions does that take?

# %% [markdown] tags=["solution"]
# By [Equation](#eq-bound), the odds $\theta/(1 - \theta)$ are $(d/K)^n$. They must go from 1/9 to
# 9, so the dose must rise by $81^{1/n}$, whatever $K$ is. Three tenfold dilutions cover that. A
# series also needs doses beyond both ends, to fix the resting level and the plateau.

# %% tags=["solution"]
dose_span = 81 ** (1 / 0.8)
print(f"The dose must rise {dose_span:.0f}-fold, which is {np.log10(dose_span):.1f} powers of ten")

# %% tags=["check"]
tenth, nine_tenths = (
    optimize.brentq(lambda d, share=share: hill_curve(d, 1, 2, 1, 0.8) - 1 - share, 1e-6, 1e6)
    for share in (0.1, 0.9)
)
page.check(
    dose_span,
    nine_tenths / tenth,
    hint="Write the odds of being bound in terms of the dose.",
    wrong={
        "That is for a slope of 1.": 81,
        "A shallower curve needs a wider span.": 81**0.8,
        "That goes only from 50% to 90%.": 9 ** (1 / 0.8),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: the EC50 of the mean is not the receptor's
#
# A receptor is half bound at 5 nM, with $n = 1$. Binding lowers $k_\mathrm{off}$, in step with
# $\theta$, to a quarter of its resting value. Bursts stay brief, so the mean goes as
# $1/k_\mathrm{off}$. At what dose, in nM, has the mean made half of its rise? Call it `mean_ec50`.

# %% [markdown] tags=["solution"]
# The mean is $\mu_0/(1 - 3\theta/4)$, which rises fourfold. It is halfway at $2.5\,\mu_0$, where
# $\theta = 0.8$, and so $d = 4K$. The mean still follows a Hill curve exactly, but with four times
# the receptor's EC50. Nothing in the means would warn us.

# %% tags=["solution"]
bound = (1 - 1 / 2.5) / (3 / 4)
mean_ec50 = 5 * bound / (1 - bound)
print(f"The mean is halfway at {mean_ec50:.0f} nM")

# %% tags=["check"]
halfway = optimize.brentq(lambda d: 1 / hill_curve(d, 1, 1 / 4, 5, 1) - 2.5, 0, 1000)
page.check(
    mean_ec50,
    halfway,
    hint="Find the share of receptors that is bound when the mean is halfway.",
    wrong={
        "That is where the rate has made half of its change.": 5,
        "There the mean has doubled, but halfway from 1 to 4 is 2.5.": 10,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a bound from two samples
#
# `stl1_means` holds the mean count of *STL1* at each time in seconds, so that `stl1_means[1200]` is
# one of them. Use those at 1,200 and 1,500 seconds to bound the half-life, with no model of the
# promoter. Call the bound, in seconds, `longest`. How far would it move if the second slide had
# counted 15% too few?

# %% [markdown] tags=["solution"]
# By [Equation](#eq-needed), $\ln\mu$ can fall by at most $\gamma$ in each second. Any transcription
# that was still going on would mean a faster decay, so this is an upper bound. It is close to the
# published half-life, which suggests that transcription had all but stopped. One slide's error
# moves it by a tenth, so a bound needs an interval too.

# %% tags=["solution"]
halvings = np.log2(stl1_means[1200] / stl1_means[1500])
longest = 300 / halvings
print(f"The half-life is at most {longest:.1f} seconds")
print(f"If the second slide was 15% low, it is at most {300 / (halvings + np.log2(0.85)):.0f}")

# %% tags=["check"]
steepness = (log_mean(1200) - log_mean(1500)) / 300
page.check(
    longest,
    np.log(2) / steepness,
    hint="How many times does the mean halve between the two samples?",
    wrong={"That is a lifetime.": 1 / steepness, "That is a rate of decay.": steepness},
)

# %% [markdown] tags=["exercise"]
# ### Exercise: an mRNA that is too fast to see
#
# Give the mRNA of the gene `ramp` a half-life of 5 minutes, and keep its rise time of 120. Suppose
# that a step matches the variance in [Equation](#eq-spread). What half-life will it report, in
# minutes? Call that `apparent`. Then simulate 250 cells at each of `times`, and fit them with and
# without `protocol="step"`. To keep the same means, multiply every $k_\mathrm{on}$ by five. A fit's
# `summary()` has a row `half_life`, with its interval. Which fit would you publish?

# %% [markdown] tags=["solution"]
# The step's lifetime is the square root of the sum, and a half-life is $\ln 2$ times that. Nearly
# all of it is the signal's. The rule is rough, since a fit weighs eight samples and not the whole
# curve, and a fitted step is usually slower still. Its interval misses the truth. With the rise
# time fitted, the interval reaches down to short half-lives, and that is the fit to publish.

# %% tags=["solution"]
apparent = np.log(2) * np.sqrt(120**2 / 12 + (5 / np.log(2)) ** 2)
print(f"We predict {apparent:.1f} minutes")

faster = {t: {"k_on": 5 * new["k_on"]} for t, new in steps.items()}
fleeting = txkin.Transient(rest | {"k_on": 0.2, "decay": np.log(2) / 5}, faster)
fleeting_counts = fleeting.rvs(sampled_at, rng)
for protocol in ("step", "auto"):
    fit = txkin.fit_response(fleeting_counts, sampled_at, protocol=protocol, **usual)
    best, low, high = fit.summary().loc["half_life", ["mle", "profile_low", "profile_high"]]
    print(f"With {protocol=}, the half-life is {best:.0f} minutes ({low:.0f} to {high:.0f})")

# %% tags=["check"]
fine = np.linspace(0, 400, 40_001)
spread = np.cov(fine[1:], aweights=np.diff(share_risen(fine, 120, 5)).clip(0), ddof=0) ** 0.5
page.check(
    apparent,
    np.log(2) * spread,
    hint="Set the step's variance equal to the sum, and mind the factors of ln 2.",
    wrong={
        "That is the true half-life.": 5,
        "That is a lifetime.": spread,
        "Variances add, and standard deviations do not.": 5 + np.log(2) * 120 / 12**0.5,
    },
)
