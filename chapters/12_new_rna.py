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
# # Newly made RNA
#
# **What does a label on new RNA add to a snapshot?**
#
# A [*metabolic label*](#term-metabolic-label) marks the mRNAs that a cell makes during a chosen
# time $T$, the *labelling period*. Sequencing then counts each gene's *new* and *old* molecules
# apart. We fit the new ones with the two-state model of [Chapter 1](01_peccoud_ycart.py): a
# promoter turns on at rate $k_\mathrm{on}$, turns off at rate $k_\mathrm{off}$, and makes mRNA at
# rate $r$ while on. Each mRNA decays at rate $\gamma$. The [burst size](#term-burst-size) is
# $Y = r/k_\mathrm{off}$, and a quantity is [identified](#term-identified) if its 95% interval is
# finite and does not reach zero.

# %% [markdown] tags=["example-only"]
# We assume [Chapter 9](09_many_genes.py), and the master equation over time of
# [Chapter 11](11_after_a_stimulus.py). You will take away:
#
# - how the share of new molecules gives the decay rate, and so rates in real time;
# - how to compute the distribution of new molecules, and fit it;
# - why a label seldom tells how long a burst lasts;
# - how to choose an experiment that would.
#
# The example is 96 genes in human K562 cells ([Ramsköld et al. 2024](#cite-ramskold2024)). To put
# matrices of your own in its place, as a report or as a table with a row for each gene:
#
# ```bash
# txkin run 12 -p data new.csv -p old old.csv -p labelled 2h --out report.html
# txkin genes new.csv --old old.csv --labelled 2h --per hour --out rates.csv
# ```

# %% tags=["parameters"]
data = ""  # new molecules, in any matrix that Chapter 9 reads; empty for the example
labelled = "1"  # the labelling time, such as 2h; 1 makes it the unit of time
old = ""  # the old molecules: a file like the first, or the name of another layer of it
half_life = ""  # in place of old molecules: one such as 5h, or a file of them by gene
doubling_time = ""  # the cells' doubling time, such as 20h, to tell decay from dilution by growth
layer = ""  # the layer of an .h5ad or a .loom that holds the new molecules
transposed = False  # whether the tables have cells in rows and genes in columns
size = "auto"  # size factors: auto (from the cells' totals, if uneven), none, or a file
copies = ""  # gene copies per cell: 1 to 8, a file or a column of an .h5ad; empty if unknown
replicate = "auto"  # a file or a column of an .h5ad; auto finds a column such as donor
gene = ""  # the gene to plan an experiment for; empty for one with clear bursts
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import linalg

import txkin
from txkin import InputError, page, plots, words
from txkin.plots import style

style.use()
rng = np.random.default_rng(seed)
is_sized = size.lower() not in ("auto", "none")
if data:
    matrix, old_matrix = txkin.read_labelled(
        data, old or None, layer=layer or None, transposed=transposed
    )
    options = {"old": old_matrix, "half_life": half_life or None, "size": size}
    options |= {"copies": copies or None, "replicate": replicate}
    options |= {"doubling_time": doubling_time or None}
elif any([old, half_life, doubling_time, copies, labelled != "1", is_sized]):
    raise InputError("Times, decay, sizes and copies need a matrix, given as data.")
else:
    by_gene = txkin.datasets.cells("k562_new_counts").groupby("gene")
    # The table holds only histograms, so the order of the cells means nothing.
    matrix = pd.DataFrame({name: rng.permutation(own) for name, own in by_gene["mrna"]}).T
    options = {"half_life": np.log(2) / -np.log1p(-by_gene["share_new"].first()), "size": None}

in_hours = labelled.strip() not in ("1", "1.0")
table = txkin.fit_genes(matrix, labelled=labelled, per="hour" if in_hours else None, **options)
# The labelling time in the table's unit, and that unit's name.
period = table.attrs["labelling_seconds"] / 3600 if in_hours else 1.0
unit = "hour" if in_hours else "labelling period"
fitted = table[table["max_log_likelihood"].notna()]
fitted = fitted.assign(loss=fitted["total_loss" if doubling_time else "decay"])
clear = fitted[fitted["k_on_identified"] & fitted["burst_size_identified"]]

# %% tags=["prose"]
page.say("## In brief")
page.answer(txkin.overview(table), label="tab-verdict")
if data:
    page.say(page.literal(table.attrs["depth"]))
for source in (matrix, old_matrix) if data else ():
    if source is not None:
        page.account(source.summary)

# %% [markdown]
# ## The share of new molecules gives the decay rate

# %% tags=["lesson", "hide-input"]
page.figure(
    plots.labelling_diagram(),
    label="fig-labelling",
    caption="""A labelling experiment. Cells take up 4-thiouridine (4sU) and build it into new RNA.
    A chemical step later makes it read as another base, which marks the molecule in sequencing.""",
    alt="Over a labelling period a cell's old mRNAs decay and new, marked ones replace them.",
)

# %% [markdown] tags=["lesson"]
# The promoter is on for the share $\pi = k_\mathrm{on}/(k_\mathrm{on} + k_\mathrm{off})$ of the
# time, so it makes mRNAs at the mean rate $r\pi$. A molecule that was made a time $u$ ago has
# survived with probability $e^{-\gamma u}$. Summing over the ages up to $T$, and over those beyond,
# gives the two mean counts:
#
# $$
# \mu_\mathrm{new} = r\pi \int_0^T e^{-\gamma u}\,du = \frac{r\pi}{\gamma}\,(1 - e^{-\gamma T}),
# \qquad \mu_\mathrm{old} = \frac{r\pi}{\gamma}\, e^{-\gamma T} .
# $$ (eq-means)
#
# The promoter cancels from the share $\phi$ of new molecules, and so does the capture efficiency:
#
# $$
# \phi = 1 - e^{-\gamma T}, \qquad \gamma = -\frac{\ln(1 - \phi)}{T} .
# $$ (eq-share)
#
# This is the first thing that a label adds. A snapshot gives rates per mRNA lifetime, and cannot
# tell a gene that bursts often from one whose mRNA lives long. A label carries its own clock. The
# price is an assumption: the rates must have been the same for several lifetimes.
#
# A growing cell also dilutes its mRNA, at the rate $\ln 2/T_\mathrm{d}$ if it doubles in the time
# $T_\mathrm{d}$. Dilution and decay add up to $\gamma$, so **a half-life from a label includes
# dilution by growth**. In cells that double in 20 hours, a half-life of 24 hours reads as
# $1/(1/24 + 1/20) = 11$ hours. The parameter `doubling_time` takes dilution out of the half-lives.

# %% tags=["hide-input"]
if len(known := fitted[fitted["half_life"].between(0, np.inf, "neither")]):
    fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.1))
    left.semilogx(known["mean"], 100 * known["share_new"], **style.DATA, alpha=0.8)
    left.set(xlabel="Mean count of new molecules", ylabel="New molecules (%)", ylim=(0, 100))
    lives = known["half_life"]
    right.hist(lives, np.geomspace(lives.min() / 1.2, lives.max() * 1.2, 20), **style.DATA_BARS)
    right.set(xscale="log", xlabel=f"Half-life ({unit}s)", ylabel="Genes")
    style.plain_log_ticks(left.xaxis)
    style.plain_log_ticks(right.xaxis)
    page.figure(
        fig,
        label="fig-shares",
        caption=f"""The {len(known):,} fitted genes with a half-life. Each one's share of new
        molecules (left) and its half-life (right) determine each other.""",
        alt="The share of new molecules against the mean count, beside a histogram of half-lives.",
    )
    short, long = lives.quantile([0.05, 0.95])
    slow, fast = known["loss"].quantile([0.05, 0.95])
    growth = "They include any dilution by growth." * (not half_life)
    growth = "They leave out dilution by growth." if doubling_time else growth
    page.say(f"""Nine in ten of the half-lives lie between {page.number(short, 2)} and
    {page.number(long, 2)} {unit}s. {growth} Two genes at those ends, with the same promoter, would
    seem in a snapshot to differ in their burst frequency by a factor of
    {page.number(fast / slow, 2)}.""")

# %% [markdown] tags=["lesson"]
# ## New molecules are the same process, started empty
#
# When the label arrives, the promoter is on with its steady probability $\pi$, and the cell holds
# no new mRNA. From then on the new molecules are made and lost like any others, so they obey
# [Equation](11_after_a_stimulus.py#eq-master). No rate changes. Only the start is special:
#
# $$
# \mathbf{p}(T) = (1 - \pi,\ \pi,\ 0,\ 0,\ \dots)\, e^{T A} .
# $$
#
# As in Chapter 11, the row $\mathbf{p}$ lists the chances of being off and on with no mRNA, then
# with one, and so on, and $A$ holds the rates between them.


# %% tags=["lesson"]
def new_pmf(k_on, k_off, r, decay, T, levels=80):
    """The probabilities of 0, 1, 2, … new molecules."""
    Q, R = np.array([[-k_on, k_on], [k_off, -k_off]]), np.diag([0, r])
    same, m = np.eye(levels), np.arange(levels)[:, None]
    up, loss = np.eye(levels, k=1) - same, decay * m * (np.eye(levels, k=-1) - same)
    A = np.kron(same, Q) + np.kron(up, R) + np.kron(loss, np.eye(2))
    start = np.kron(same[0], [k_off, k_on]) / (k_on + k_off)
    return (start @ linalg.expm(T * A)).reshape(levels, 2).sum(axis=1)


def library_pmf(m, T, **rates):
    return txkin.Transient(rates, start="empty").pmf(m, T)


GENE = {"k_on": 0.5, "k_off": 4.0, "r": 40.0, "decay": 0.2}  # per hour, in detected mRNAs
assert np.allclose(new_pmf(**GENE, T=1)[:40], library_pmf(np.arange(40), 1, **GENE), rtol=1e-6)

# %% [markdown] tags=["lesson"]
# The library's solver agrees, and is far faster. It takes over from here.
#
# ## A burst's length shows best under a label that is about as short
#
# A burst that starts and ends within the period leaves a geometric number of mRNAs, with the mean
# $Y$, however long it took. So the sizes of whole bursts say nothing of $k_\mathrm{off}$. It shows
# mostly in the bursts that the start or the end of the label cuts short, and those are a small
# share if $k_\mathrm{off} T$ is large.
#
# The [Fano factor](#term-fano-factor) shows this. Neglect decay, and let $I(t)$ be 1 while the
# promoter is on and 0 otherwise. The count is Poisson with the mean $r \int_0^T I\,dt$. The
# promoter forgets its state at the rate $\lambda = k_\mathrm{on} + k_\mathrm{off}$, so two values
# of $I$ a time $u$ apart have the covariance $\pi(1 - \pi) e^{-\lambda u}$. The variance of the
# Poisson mean is then $2 r^2 \pi (1 - \pi) \int_0^T (T - u)\, e^{-\lambda u}\,du$. Add the
# Poisson's own variance, and divide by the mean $r \pi T$:
#
# $$
# F = 1 + 2 Y (1 - \pi)^2 \left[1 - \frac{1 - e^{-\lambda T}}{\lambda T}\right] .
# $$ (eq-fano)
#
# For $\lambda T \gg 1$ the bracket is 1, and instant bursts of a slightly smaller size would give
# the same $F$. For $\lambda T \ll 1$ it is $\lambda T/2$, so $F - 1 = r T (1 - \pi)$: each cell is
# simply on or off throughout, which shows $r$ and $\pi$ but no switch. To learn $k_\mathrm{off}$ we
# need a time in between, and more of the distribution than its first two moments.

# %% tags=["lesson", "hide-input"]
m = np.arange(260)


def with_twin(T):
    """The gene's distribution, and that of instant bursts with the same mean and variance."""
    true = library_pmf(m, T, **GENE)
    mean, kept = true @ m, np.exp(-GENE["decay"] * T)
    Y = (true @ m**2 / mean - mean - 1) / (1 + kept)
    k_on = mean * GENE["decay"] / (Y * (1 - kept))
    return true, library_pmf(m, T, k_on=k_on, k_off=1e12, r=1e12 * Y, decay=GENE["decay"])


def draw(ax, T):
    true, twin = with_twin(T)
    shown = np.flatnonzero(np.minimum(true, twin) > 1e-4)[-1] + 1
    ax.semilogy(m[:shown], twin[:shown], label="instant bursts", **style.RIVAL)
    ax.semilogy(m[:shown], true[:shown], label="truth", **style.TRUTH)
    ax.set(xlabel="New mRNAs per cell", ylabel="Probability", ylim=(1e-4, 1), xlim=(0, shown))


page.explore(
    draw,
    sliders={"T": page.Slider("Labelling time (hours)", [0.1, 0.2, 0.5, 1, 2, 4, 8], start=0.2)},
    stills=[{}, {"T": 4}],
    label="fig-twin",
    caption=f"""New molecules of a gene whose bursts last {60 / GENE["k_off"]:.0f} minutes, beside
    instant bursts with the same mean and variance. After a short label the two differ in shape.
    After a few hours they hardly do.""",
    alt="Two distributions of new molecules, which draw together as the labelling time grows.",
)

# %% [markdown] tags=["lesson"]
# ## The fit recovers known rates, in real time
#
# Before we trust a fit, we give it simulated cells, made with no master equation. Each cell's
# promoter is followed back in time, switch by switch. A spell on adds its surviving mRNAs to the
# Poisson mean of the new molecules, or of the old ones, as in [Equation](#eq-means).


# %% tags=["lesson"]
def simulate(k_on, k_off, r, decay, T, shape):
    """The new and the old molecules of independent cells, in two arrays of this shape."""
    on = rng.random(shape) < k_on / (k_on + k_off)
    age, means = np.zeros(shape), np.zeros((2, *shape))
    while age.min() < T + 8 / decay:  # older molecules are all but gone
        older = age + rng.exponential(1 / np.where(on, k_off, k_on))
        for mean, clip in zip(means, (np.minimum, np.maximum), strict=True):
            mean += (
                on * r / decay * (np.exp(-decay * clip(age, T)) - np.exp(-decay * clip(older, T)))
            )
        age, on = older, ~on
    return rng.poisson(means)


def quick_fit(counts, **options):
    return txkin.fit_genes(counts, size=None, rivals=False, **options)


# Each row is a repeat of the whole experiment, with a label of two hours.
new, rest = simulate(**GENE, T=2, shape=(100, 600))
as_new = quick_fit(new, old=rest, labelled="2h", per="hour")
as_snapshot = quick_fit(new, half_life=f"{np.log(2) / GENE['decay']:.4f}h", per="hour")

# %% tags=["lesson", "hide-input"]
truth = GENE | {"burst_size": GENE["r"] / GENE["k_off"]}
NAMES = {"decay": "Decay"} | {name: plots.LABELS[name] for name in ("k_on", "burst_size", "k_off")}


def summary(fits, name):
    if name not in fits:
        return ["", ""]
    holds = (fits[f"{name}_low"] <= truth[name]) & (truth[name] <= fits[f"{name}_high"])
    return [words.number(fits[name].median()), f"{holds.mean():.0%}"]


rows = {
    title: [words.number(truth[name]), *summary(as_new, name), *summary(as_snapshot, name)]
    for name, title in NAMES.items()
}
columns = [("", "Truth")]
columns += [(how, x) for how in ("As new molecules", "As a snapshot") for x in ("Median", "Holds")]
page.table(
    pd.DataFrame(rows, pd.MultiIndex.from_tuples(columns)).T,
    label="tab-recovery",
    math=True,
    caption=f"""Median estimates from {len(new)} simulated experiments of {new.shape[1]} cells, with
    rates per hour, and the share of 95% intervals that hold the truth. On the right, the same new
    molecules are mistaken for a steady state, with the true half-life given.""",
)
page.say(f"""Fitted as what they are, the new molecules give the decay, $k_\\mathrm{{on}}$ and the
burst size. Fitted as a snapshot, they put $k_\\mathrm{{on}}$ at
{as_snapshot["k_on"].median() / GENE["k_on"]:.0%} of its value, because the bursts of two hours
are spread over the mRNA's whole lifetime. As [Equation](#eq-fano) foretold for so long a label,
$k_\\mathrm{{off}}$ is identified in only {as_new["k_off_identified"].mean():.0%} of the
experiments.""")

# %% [markdown]
# ## How often the genes burst, and for how long
#
# Each gene's decay is fixed first, and its new molecules are then fitted by maximum likelihood. The
# [burst frequency](#term-burst-frequency) now counts bursts in a known time, so it can be compared
# between genes whose mRNAs differ in stability.

# %% tags=["hide-input"]
# The genes whose bursts are surest to be large, among those that the model fits.
plain = clear[~(clear["p_value"] < words.LEVEL) & clear["rival"].isna() & (clear["k_on"] > 0)]
shown = plain.nlargest(3, "burst_size_low")
if len(clear):
    page.figure(
        plots.frequency_and_size_figure(table),
        label="fig-bursts",
        caption="""The genes whose burst frequency and size are both identified. The named ones are
        those whose whole interval lies furthest out.""",
        alt="Burst size against burst frequency for each identified gene, on logarithmic axes.",
    )
else:
    page.say("No gene here has both its burst frequency and its burst size identified.")
if len(shown):
    typeset = "$" not in "".join(shown["gene"])  # a gene's name must stay as it is
    SYMBOLS = {x: plots.LABELS[x] if typeset else x for x in ("k_on", "burst_size", "k_off")}
    estimates = {"Gene": shown["gene"], "Mean": shown["mean"]} | {
        symbol: [
            words.estimate(*x) for x in shown[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
        for name, symbol in SYMBOLS.items()
    }
    page.table(
        pd.DataFrame(estimates).reset_index(drop=True),
        digits=3,
        label="tab-clearest",
        math=typeset,
        caption=f"""The genes with the clearest bursts, among those that pass the test of fit and
        have no better rival. Rates are per {unit}, with 95% intervals.""",
    )

# %% tags=["example-only", "hide-input"]
fig, axes = plt.subplots(1, len(shown), figsize=(7.2, 2.8), sharey=True)
for ax, row in zip(axes, shown.itertuples(), strict=True):
    seen = np.bincount(matrix.loc[row.gene])
    m = np.arange(len(seen))
    k_off = min(row.k_off, 1e12)
    rates = {"k_on": row.k_on, "k_off": k_off, "r": row.burst_size * k_off, "decay": row.loss}
    ax.bar(m, seen, label="cells", **style.DATA_BARS)
    ax.plot(m, seen.sum() * library_pmf(m, 1, **rates), label="fit", **style.FIT)
    ax.set(title=row.gene, xlabel="New mRNAs per cell", yscale="log", ylim=(0.3, 1000))
axes[0].set_ylabel("Cells")
style.plain_log_ticks(axes[0].yaxis)
axes[-1].legend()
page.figure(
    fig,
    label="fig-histograms",
    caption="The new molecules of the genes in [Table](#tab-clearest), under their fits.",
    alt="Three histograms of new molecules, each followed closely by its fitted curve.",
)

# %% tags=["hide-input"]
bounded = clear[clear["k_off_low"] > 0].sort_values("k_off_low")
if len(bounded):
    fig, ax = plt.subplots(figsize=(6.4, 3.4))
    rank, closed = np.arange(1, len(bounded) + 1), bounded["k_off_identified"]
    top = 3 * max(bounded["k_off_low"].max(), *bounded["k_off_high"][closed], 10 / period)
    for chosen, colour, name in ((~closed, style.GREY, "open"), (closed, style.BLUE, "identified")):
        ends = bounded["k_off_low"][chosen], bounded["k_off_high"][chosen].clip(upper=top)
        ax.vlines(rank[chosen], *ends, colour, label=f"{name} ({chosen.sum():,})")
    ax.axhline(1 / period, color=style.GREY, linestyle=":", label="a burst as long as the label")
    ax.set(yscale="log", xlabel="Genes, in order of the lower bound", ylim=(None, top))
    ax.set_ylabel(f"{plots.LABELS['k_off']} (per {unit})")
    style.plain_log_ticks(ax.yaxis)
    fig.legend(loc="outside upper center", ncols=3)
    page.figure(
        fig,
        label="fig-k-off",
        caption="""The 95% interval of $k_\\mathrm{off}$, for each gene with identified bursts. A
        line that runs off the top is open: instant bursts fit that gene about as well as any.""",
        alt="Intervals of k off, one for each gene. Most have a lower end and no upper one.",
    )
    page.say(f"""Of the {len(clear):,} genes with identified bursts, $k_\\mathrm{{off}}$ is
    identified in {clear["k_off_identified"].sum():,}. Even if every burst were instant, chance
    would close the interval of about one gene in forty. For {np.isinf(clear["k_off"]).sum():,}
    genes the best fit lies at the [bursty limit](#term-bursty-limit) itself.""")

# %% tags=["example-only", "prose"]
page.say(f"""These genes are hard in two ways. The median one has
{page.number(clear["burst_frequency"].median(), 2)} bursts in a period, so the label is long. And
its bursts leave only {page.number(clear["burst_size"].median(), 2)} detected mRNAs, so one that is
cut short looks like any other. A program that gave only a best fit would still print a
$k_\\mathrm{{off}}$ for every gene, and most would say no more than where its search stopped.""")

# %% [markdown]
# ## Which experiment would fix the length of a burst?
#
# `txkin.plan_experiment` answers before any cell is grown. For a guess at a gene's rates, it
# forecasts the chance that $k_\mathrm{off}$ will be identified by each of four experiments: a
# snapshot; a label; a *block* of transcription; and a *step* that multiplies $k_\mathrm{on}$ by
# four. The last two take half their cells at rest, and half after a wait.

# %% [markdown] tags=["lesson"]
# The forecast needs no simulation. In $N$ cells we expect $N P(m)$ to hold $m$ mRNAs. Fit that
# noiseless histogram with the best instant bursts, $P_\infty(m)$, and the truth leads in
# log-likelihood by
#
# $$
# \Delta = N \sum_m P(m) \ln \frac{P(m)}{P_\infty(m)} .
# $$ (eq-lead)
#
# With noise, the root of twice the lead is about normal, with the mean $\sqrt{2\Delta}$ and unit
# variance ([Cowan et al. 2011](#cite-cowan2011)). The interval closes when that root passes 1.96,
# which has the chance $\Phi(\sqrt{2\Delta} - 1.96)$, with $\Phi$ the normal's cumulative
# distribution. A promoter that never switches must be ruled out in the same way, and the two
# chances multiply. We try this on the simulated gene, and check it by fitting simulated labels.

# %% tags=["lesson"]
plan = txkin.plan_experiment(**GENE, cells=600, times=np.geomspace(0.03, 16, 19))

found = {2: as_new["k_off_identified"].mean()}
for T in (0.0625, 0.125, 0.25, 0.5, 1):
    counts = txkin.Transient(GENE, start="empty").rvs(np.full((100, 600), T), rng)
    fits = quick_fit(counts, labelled=f"{T}h", half_life=np.log(2) / GENE["decay"] * 3600)
    found[T] = fits["k_off_identified"].mean()

# %% tags=["lesson", "hide-input"]
fig = plots.plan_figure(plan, unit="hours")
fig.axes[0].plot(list(found), 100 * np.array(list(found.values())), **style.DATA)
page.figure(
    fig,
    label="fig-plan",
    caption=f"""The forecast for the simulated gene in 600 cells. Dots give the share of 100
    simulated labels of each length in which $k_\\mathrm{{off}}$ was identified. Its bursts last
    {1 / GENE["k_off"]:g} hours.""",
    alt="The chance of identifying k off peaks for a label about as long as a burst.",
)
labels = plan[plan["experiment"] == "label"]
best = labels.loc[labels["chance"].idxmax()]
known = txkin.plan_experiment(**GENE, cells=600, experiments="step", times=8, only_k_on=True)
page.say(f"""A label of about {60 * best["time"]:.0f} minutes has a chance of {best["chance"]:.0%},
where a snapshot has {plan["chance"][0]:.0%}. A shorter one catches too few switches. A block only
thins the snapshot, as [lost mRNAs](09_many_genes.py#eq-thinning) do: it measures the decay, and
nothing about the promoter. A step depends on what we dare assume. If it is known to change
$k_\\mathrm{{on}}$ alone, a wait of eight hours has a chance of {known["chance"][0]:.0%}, because
the mean then rises less than fourfold by an amount that shows the share of time on. The curve
allows for a change in $r$ too, which can imitate that.""")

# %% tags=["hide-input"]
candidates = table[table["gene"] == gene] if gene else shown
if gene and not (len(candidates) and gene in set(clear.query("k_on > 0")["gene"])):
    raise InputError(f"To plan for {gene!r}, it must be a gene whose bursts are identified.")
for row in candidates[:1].itertuples():
    # The data leave k_off open, so suppose two values, and keep the burst size and frequency.
    rows = {}
    for k_off in np.array([1, 3]) * max(row.k_off_low, 3 * row.burst_frequency):
        rates = {"k_on": 1 / (1 / row.burst_frequency - 1 / k_off), "k_off": k_off}
        rates |= {"r": row.burst_size * k_off, "decay": row.loss}
        for cells in np.array([1, 10]) * int(np.clip(row.n_cells, 10, 100_000)):
            own = txkin.plan_experiment(**rates, cells=cells, experiments=["snapshot", "label"])
            best = own.loc[own["chance"][1:].idxmax()]
            rows[words.number(k_off, 2), f"{cells:,}"] = {
                "Snapshot": f"{own['chance'][0]:.0%}",
                "Best label": f"{best['chance']:.0%}",
                f"Its length ({unit}s)": words.number(best["time"], 2),
            }
    page.say(f"### A plan for {page.literal(row.gene)}")
    page.table(
        pd.DataFrame(rows).T.rename_axis([f"{plots.LABELS['k_off']} per {unit}", "Cells"]),
        label="tab-plan",
        math=True,
        caption="""The chance of identifying $k_\\mathrm{off}$, for two guesses at it above
        its lower bound. The gene's burst frequency, burst size and decay are those that were
        fitted.""",
    )

# %% [markdown]
# ## What this does not show
#
# - **A label is not read without error.** A new molecule with few marked bases passes for old. That
#   thins the new ones, so bursts seem smaller and half-lives longer, and no test of fit can see it.
#   An old one with a sequencing error passes for new, and looks like a promoter that leaks. Short
#   labels, which the forecast favours, suffer most from that.
# - **The label takes time to reach the nucleus**, and a long gene takes time to transcribe. Both
#   blur the start of the period, by minutes that matter to a label of minutes.
# - **The cells must be at steady state.** A gene that has just been induced has too few old
#   molecules, and seems to decay fast.
# - **A half-life includes dilution by growth**, unless `doubling_time` is given.
# - **The forecast is a best case.** It takes the model as true and the cells as alike. The
#   [rivals](#term-rival) of [Chapter 10](10_other_promoters.py) can imitate bursts of finite length
#   here too.
# - **The limits of Chapter 9 remain.** Burst sizes are in detected mRNAs, and unless the number of
#   copies is given, the frequency is that of all of them together.

# %% [markdown] tags=["example-only"]
# Three more apply to the K562 table. It has no depths for its cells, so uneven sequencing adds to
# the bursts, which seem too large and too rare. It has no counts of old molecules, so each gene's
# share is taken as exact. And its labelling time could not be confirmed, so that is our unit.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: a half-life from two totals
#
# After a label of 2 hours, a gene has 300 new molecules and 900 old ones, summed over all cells.
# What is its half-life in hours? Call it `hours`. Then suppose that a fifth of its new molecules
# had passed for old. What is the true half-life? Call it `corrected`.

# %% [markdown] tags=["solution"]
# The share is $\phi = 300/1200$. By [Equation](#eq-share), the half-life $\ln 2/\gamma$ is
# $T \ln 2/[-\ln(1 - \phi)]$. If the 300 are four fifths of the new molecules, there were 375, among
# the same 1,200.

# %% tags=["solution"]
hours, corrected = 2 * np.log(2) / -np.log1p(-np.array([300, 375]) / 1200)
print(f"The half-life seems to be {hours:.2f} hours, and is truly {corrected:.2f}")

# %% tags=["check"]
page.check(
    hours,
    4.819,
    wrong={"That is the lifetime.": 6.952, "The share is of all molecules, not of the old.": 3.419},
)
page.check(corrected, 3.700, wrong={"The missed molecules were among the old ones.": 3.980})

# %% [markdown] tags=["exercise"]
# ### Exercise: a promoter that starts off
#
# It is tempting to start every promoter off, since no new mRNA has been made yet. Neglect decay.
# Take $k_\mathrm{on} = 0.5$ and $k_\mathrm{off} = 1$ per hour, and a label of one hour. What is the
# mistaken mean count of new molecules over the true one? Call it `factor`. When is the mistake
# harmless?

# %% [markdown] tags=["solution"]
# From off, the chance of being on rises as $\pi(1 - e^{-\lambda t})$. Its mean over the period is
# $\pi$ times the bracket of [Equation](#eq-fano). So the mistake is harmless only if
# $\lambda T \gg 1$, which is just when the label cannot see $k_\mathrm{off}$.

# %% tags=["solution"]
factor = 1 - (1 - np.exp(-1.5)) / 1.5
slow = {"k_on": 0.5, "k_off": 1, "r": 10, "decay": 1e-6}
off, steady = (txkin.Transient(slow, start=start).mean(1) for start in ([[1, 0]], "empty"))
print(f"The factor is {factor:.3f}, and the solver gives {off / steady:.3f}")

# %% tags=["check"]
page.check(
    factor,
    0.4821,
    wrong={
        "That is the factor at the end of the period, not its mean over it.": 0.7769,
        "The promoter forgets its start at the sum of both rates.": 0.2131,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: more cells, or a shorter label?
#
# Take the simulated gene, `GENE`, and a protocol that detects only a quarter of those mRNAs. With
# `txkin.plan_experiment`, find the chance of identifying $k_\mathrm{off}$ in three plans: 600 cells
# labelled for 2 hours; 6,000 cells labelled for 2 hours; and 600 cells labelled for half an hour.
# Put them in the list `chances`. Which change would you make?
#
# Besides the rates and `cells`, give it `experiments="label"`, the labelling time as `times`, and
# the share detected as `capture`. It returns a table with a row for each time, and the answer in
# the column `"chance"`.

# %% [markdown] tags=["solution"]
# The lead in [Equation](#eq-lead) is in proportion to the cells, so enough of them will always do.
# A shorter label raises the lead of each cell for free, but only while a burst leaves many detected
# mRNAs: a burst that is cut short must be told from one that is merely small. At this capture, the
# cells matter more. With every mRNA detected, the shorter label does nearly as well as they do.


# %% tags=["solution"]
def chance(cells, T, capture):
    plan = txkin.plan_experiment(**GENE, cells=cells, times=T, experiments="label", capture=capture)
    return plan["chance"][0]


plans = [(600, 2), (6000, 2), (600, 0.5)]
chances = [chance(cells, T, 0.25) for cells, T in plans]
print("The chances are", ", ".join(f"{x:.2f}" for x in chances))
print("With full capture they are", ", ".join(f"{chance(*x, 1):.2f}" for x in plans))

# %% tags=["check"]
page.check(
    chances,
    [0.185, 0.92, 0.35],
    atol=0.015,
    wrong={"Those are the chances if every mRNA is detected.": [0.395, 1.0, 0.861]},
)
