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
# # Many genes at once
#
# **What can thousands of genes in a few cells tell me?**
#
# Single-cell sequencing counts every gene at once, but it catches only some of each cell's mRNAs,
# and more of them in one cell than in the next. We fit each gene with the two-state model of
# [Chapter 1](01_peccoud_ycart.py): its promoter turns on at rate $k_\mathrm{on}$, turns off at rate
# $k_\mathrm{off}$, and makes mRNA at rate $r$ while on. The [*burst size*](#term-burst-size) is
# $Y = r/k_\mathrm{off}$. The [*burst frequency*](#term-burst-frequency) is
# $f = k_\mathrm{on} k_\mathrm{off}/(k_\mathrm{on} + k_\mathrm{off})$, which is close to
# $k_\mathrm{on}$ only when bursts are brief. Rates are per mRNA lifetime, unless half-lives are
# given. As in [Chapter 8](08_your_counts.py), a quantity is [*identified*](#term-identified) if its
# 95% profile interval is *closed*: finite, and not reaching zero.

# %% [markdown] tags=["example-only"]
# We assume both chapters, and the binomial distribution. You will take away:
#
# - which rates can be identified, for which genes;
# - why lost mRNAs shrink the burst size and leave the frequency alone;
# - why uneven sequencing looks like bursting, and how to correct for it;
# - which genes are shown to burst, and which another model describes better;
# - how to compare two groups across thousands of genes, and how many cells that takes.
#
# The example is simulated, so that we know the truth. To put a matrix of your own in its place, as
# a report or as a table with a row for each gene:
#
# ```bash
# txkin run 09 -p data matrix.h5 --out report.html
# txkin genes matrix.h5 --out rates.csv --figures figures
# ```

# %% tags=["parameters"]
data = ""  # a genes-by-cells table, 10x output, an .h5ad or a .loom; empty for a simulation
layer = ""  # the layer of an .h5ad or a .loom that holds the counts
transposed = False  # whether the table has cells in rows and genes in columns
sheet = ""  # the sheet of a workbook with several
size = "auto"  # size factors: auto (from the cells' totals, if uneven), none, or a file
copies = ""  # gene copies per cell: 1 to 8, a file or a column of an .h5ad; empty if unknown
copy_model = "independent"  # whether two copies are independent or synchronised
by = ""  # groups to compare: a file of labels, or a column of an .h5ad
compare = []  # the reference group and the other, if there are more than two
replicate = "auto"  # a file or a column of an .h5ad; auto finds a column such as donor
paired = False  # whether a replicate's label means the same donor or batch in both groups
half_life = ""  # for rates per hour: one such as 2h, or a file of them by gene or by group
n_genes = 2000  # genes in the simulation
n_cells = 300  # cells in the simulation
capture = 0.3  # the share of mRNAs that the simulated sequencing detects in an average cell
unevenness = 0.5  # the standard deviation of simulated depth, over its mean
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import txkin
from txkin import InputError, page, plots, telegraph, words
from txkin.plots import style

style.use()
rng = np.random.default_rng(seed)
if not data and (by or copies or size.lower() not in ("auto", "none")):
    raise InputError("Groups, copy numbers and a file of sizes need a matrix, given as data.")

SYMBOLS = {name: quantity.symbol for name, quantity in txkin.model("two-state").quantities.items()}
RATES = ["k_on", "k_off", "r", "burst_size"]
TESTED = {"mean": "Mean", "fano": "Noise", "k_on": "k_on", "burst_size": "Burst size"}
options = {"size": size, "copies": copies or None, "copy_model": copy_model}
options |= {
    "replicate": replicate,
    "half_life": half_life or None,
    "per": "hour" if half_life else None,
}
comparison = {"groups": by or None, "compare": compare or None, "paired": paired}
if data:
    matrix = txkin.read_matrix(
        data, layer=layer or None, transposed=transposed, sheet=sheet or None
    )

# %% tags=["lesson", "prose"]
if not (0.01 <= capture <= 0.5 and 0.1 <= unevenness <= 1):
    raise InputError("capture must be from 0.01 to 0.5, and unevenness from 0.1 to 1.")
if not (200 <= n_genes <= 20_000 and 30 <= n_cells <= 5000):
    raise InputError("The simulation takes 200 to 20,000 genes and 30 to 5,000 cells.")

# %% [markdown] tags=["lesson"]
# A simulated transcriptome serves throughout to test the method. Each gene draws its own rates, and
# each cell its own [*depth*](#term-depth) $s$, which has a mean of one. Sequencing then detects
# each mRNA with the probability $\eta s$, where $\eta$ is the
# [*capture efficiency*](#term-capture-efficiency). Depth acts as cell size did in Chapter 8, so an
# estimate of $s$ is called a [*size factor*](#term-size-factor). It is not the burst size.

# %% tags=["lesson", "hide-input"]
page.figure(
    plots.sequencing_diagram(),
    label="fig-sequencing",
    caption="""Single-cell sequencing, for one gene. Of the $m$ mRNAs in a cell, only $j$ are
    captured and counted.""",
    alt="Cells are put in separate droplets, a few mRNAs of each are captured, and those are read.",
)

# %% tags=["lesson"]
k_on, k_off, burst = rng.lognormal(np.log([1, 15, 8]), [1.0, 1.3, 1.0], (n_genes, 3)).T
truth = pd.DataFrame({"k_on": k_on, "k_off": k_off, "r": burst * k_off, "burst_size": burst})


def transcribe(rates):
    """The mRNAs in the cells: genes in rows, cells in columns."""
    k_on, k_off, r = rates[["k_on", "k_off", "r"]].to_numpy().T[..., None]
    return telegraph.rvs(k_on, k_off, r, (len(rates), n_cells), rng)


def sequence(mrnas, eta, spread=0.0):
    """The detected counts, and the share of mRNAs that is detected."""
    s = rng.lognormal(0, np.sqrt(np.log(1 + spread**2)), mrnas.shape[1])
    efficiency = np.minimum(eta * s / s.mean(), 1)
    return rng.binomial(mrnas, efficiency), efficiency.mean()


def quick_fit(counts, size=None, **options):
    """The three rates and the burst size, with no test of other models."""
    return txkin.fit_genes(counts, size=size, rivals=False, **options)


mrnas = transcribe(truth)
simulated, detected = sequence(mrnas, capture, unevenness)
corrected = quick_fit(simulated, size="auto")

# %% tags=["hide-input"]
matrix = matrix if data else simulated
table = txkin.fit_genes(matrix, **options, **comparison)


# %% tags=["prose"]
def both_identified(fits):
    return fits["k_on_identified"] & fits["burst_size_identified"]


def median_text(values):
    return page.number(values.median(), 2)


source = "" if data else "simulated "
placed = table[table["burst_frequency_identified"] & table["burst_size_identified"]]
placed = placed.dropna(subset="burst_frequency")
page.say("## In brief" if data else "## The simulated matrix in brief")
page.answer(txkin.overview(table), label="tab-verdict")
page.say(page.literal(table.attrs["depth"]))
if data:
    page.account(matrix.summary)
    for account in filter(None, (table.attrs["input"], table.attrs["half_lives"])):
        for purpose, origin in account["used"].items():
            page.say(page.literal(f"Took {purpose} from {origin}."))
else:
    page.say("""The two-state model is true of every gene here, so each failed test and each rival
    is a false alarm.""")

# %% [markdown]
# ## Only variation beyond a Poisson's says anything about bursts
#
# A gene that is always on has a [*Fano factor*](#term-fano-factor), the variance over the mean, of
# one. Bursts raise it. So do differences between cells that affect every gene at once, and those
# show in the totals.

# %% tags=["hide-input"]
page.figure(
    plots.depth_figure(matrix, txkin.measure_depth(matrix).sizes),
    label="fig-depth",
    caption="""Left: one dot for each expressed gene. Those near the dashed line look Poisson, and
    say little about their promoters. Right: each cell's total, in which bursty genes weigh less,
    over that of an average cell. At equal depth this would be a narrow peak at one.""",
    alt="Fano factor against mean count for every gene, beside a histogram of the cells' totals.",
)
statuses = table.groupby("status")["mean"].agg(["size", "median"]).sort_values("size")[::-1]
page.table(
    statuses.set_axis(["Genes", "Median of their mean counts"], axis=1).rename_axis("Status"),
    digits=2,
    label="tab-statuses",
    caption="""Every gene gets a row in the results: an estimate, or the reason for none. "ok" means
    that the gene was fitted, not that its rates are identified.""",
)
page.figure(
    plots.identified_figure(table),
    label="fig-identified",
    caption="""The share of genes with a closed interval, against their mean count. A gene's bursts
    can be counted and sized at far lower counts than it takes to tell how long they last. Several
    curves coincide.""",
    alt="The share of genes in which each quantity is identified rises with the mean count.",
)

# %% [markdown] tags=["lesson"]
# ## Lost mRNAs shrink the burst size and leave the frequency alone
#
# In the model a cell holds $m$ mRNAs, a Poisson number with mean $\lambda = rx$, where the
# [*activity*](#term-activity) $x$ has the distribution
# $\mathrm{Beta}(k_\mathrm{on}, k_\mathrm{off})$. Detect each mRNA with probability $\eta$,
# independently. The number detected, $j$, is binomial for a given $m$, so
#
# $$
# P(j \mid x) = \sum_{m \ge j} \frac{e^{-\lambda}\lambda^m}{m!}\,
#   \frac{m!}{j!\,(m-j)!}\, \eta^j (1-\eta)^{m-j} .
# $$
#
# Cancel $m!$, write $u = m - j$ for the undetected mRNAs, and split $\lambda^m$ into
# $\lambda^j \lambda^u$. What remains under the sum is the series of an exponential:
#
# $$
# P(j \mid x) = \frac{e^{-\lambda} (\eta\lambda)^j}{j!}
#   \sum_{u \ge 0} \frac{[(1-\eta)\lambda]^u}{u!}
#   = \frac{e^{-\lambda} (\eta\lambda)^j}{j!}\, e^{(1-\eta)\lambda}
#   = \frac{e^{-\eta\lambda} (\eta\lambda)^j}{j!} .
# $$ (eq-thinning)
#
# This is a Poisson with mean $\eta r x$, and $x$ is untouched. So the detected counts follow the
# *same* model, with the rates $(k_\mathrm{on}, k_\mathrm{off}, \eta r)$, the same frequency, and
# the burst size $\eta Y$. The loss, called [*thinning*](#term-thinning), cannot be seen in the
# counts or undone with them; if $\eta$ is known from elsewhere, `txkin genes --capture` divides it
# out. Let us check the sum, and then fit thinned counts.

# %% tags=["lesson"]
m, j = np.arange(400), np.arange(30)
thinned = stats.binom.pmf(j[:, None], m, 0.2) @ telegraph.pmf(m, 1, 5, 100)
assert np.allclose(thinned, telegraph.pmf(j, 1, 5, 0.2 * 100))

shares = np.array([1, 0.3, 0.1, 0.03])
by_capture = {eta: quick_fit(sequence(mrnas, eta)[0]) for eta in shares}

# %% tags=["lesson", "hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.2), sharex=True)
# The same genes at every efficiency, chosen by their true rates and not by how the fit came out.
clear = (truth["burst_size"] > 15) & (truth["k_on"] < 3)
for name, marker, colour in zip(RATES, "os^D", style.PALETTE, strict=False):
    look = {"marker": marker, "markersize": 4, "color": colour}
    if name in ("r", "burst_size"):  # hollow, to show the curve beneath
        look |= {"markersize": 8, "markerfacecolor": "none", "linestyle": ":"}
    if name in ("k_on", "burst_size"):
        ratios = [(fits[name] / truth[name])[clear].median() for fits in by_capture.values()]
        left.loglog(shares, ratios, **look | {"linestyle": "none"})
    known = [100 * fits[f"{name}_identified"].mean() for fits in by_capture.values()]
    right.plot(shares, known, label=SYMBOLS[name], **look)
left.plot(shares, np.c_[shares, np.ones(4)], **style.TRUTH)
left.set(xlabel=r"Capture efficiency, $\eta$", ylabel="Median estimate / truth")
right.set(xlabel=r"Capture efficiency, $\eta$", ylabel="Genes identified (%)", ylim=(-3, 103))
style.plain_log_ticks(left.xaxis)
style.plain_log_ticks(left.yaxis)
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    label="fig-thinning",
    caption=f"""The same {n_cells:,} simulated cells, sequenced evenly at four efficiencies. Left:
    the {clear.sum():,} genes with large, infrequent bursts, beside the predictions (dashes) of 1
    for $k_\\mathrm{{on}}$ and $\\eta$ for the size. Estimates stray where few mRNAs remain. Right:
    all genes; the curves nearly coincide in pairs.""",
    alt="Estimated burst size falls with capture efficiency while k on stays; fewer genes are "
    "identified.",
)
page.say(f"""Thinning also costs precision, because a burst that leaves less than one detected mRNA
is hardly a burst. Both $k_\\mathrm{{on}}$ and the burst size are identified for
{both_identified(by_capture[1]).mean():.0%} of the simulated genes with perfect capture, and for
{both_identified(by_capture[0.03]).mean():.0%} at $\\eta = 0.03$. From here on, burst sizes and $r$
are in *detected* mRNAs.""")

# %% [markdown] tags=["lesson"]
# ## Uneven depth looks like bursting
#
# Now let the efficiency differ from cell to cell. By the same argument, a cell of depth $s$ has the
# rate $\eta s r$. That is the problem of cell size in Chapter 8. If $s$ has the standard deviation
# $c$, then by [Equation](08_your_counts.py#eq-inflated) a fit that ignores it finds brief bursts
# too large, and too rare, by a factor of about $1 + c^2(1 + k_\mathrm{on})$.
#
# With many genes we can measure $s$, because it is shared and bursts are not. Take two genes with
# mean counts $\mu_g$ and $\mu_h$. At depth $s$ their counts are independent, with means $s\mu_g$
# and $s\mu_h$, so over all cells $\langle j_g j_h \rangle = \langle s^2 \rangle \mu_g \mu_h$. As
# $\langle s^2 \rangle = 1 + c^2$, their covariance is $c^2 \mu_g \mu_h$. The variance of a cell's
# total count $T$ is the sum of all the variances and covariances:
#
# $$
# \mathrm{Var}\,T = \sum_g \mathrm{Var}\,j_g + c^2 \sum_{g \ne h} \mu_g \mu_h .
# $$ (eq-total)
#
# Call $\mathrm{Var}\,T$ over the first sum the *variance ratio*. At equal depth it is about one.
# The second sum has a term for every *pair* of genes, so even a small $c$ makes the ratio large.
# Then each cell's total over the mean total estimates its $s$. This size factor multiplies $r$ in
# that cell's likelihood. The counts themselves are never divided, for that would spoil their
# Poisson noise.
#
# A plain total has two faults. One abundant, bursty gene can drown out all the others, so the
# library divides each gene by its Fano factor before it adds them up. And a gene that is part of
# its own size factor has some of its bursts explained away, so each is scaled by other genes only.

# %% tags=["lesson"]
expressed = simulated[simulated.any(axis=1)]
fano = expressed.var(axis=1) / expressed.mean(axis=1)
weighted = expressed / np.maximum(fano, 1)[:, None]
ratio = weighted.sum(axis=0).var() / weighted.var(axis=1).sum()
# The library also caps the few greatest weights, which changes little here.
assert np.isclose(ratio, txkin.measure_depth(simulated).ratio, rtol=0.1)

ignored = quick_fit(simulated)
target = truth * [1, 1, detected, detected]  # the true rates, in detected mRNAs

# %% tags=["lesson", "hide-input"]
page.say(f"""In the simulation depth varies by {unevenness:.0%}, and the variance ratio is
{page.number(ratio)}. By default the library uses size factors once it passes a small
[threshold](../docs/methods_matrices.md#sequencing-depth).""")
page.figure(
    plots.recovery_figure(target, {"Depth ignored": ignored, "With size factors": corrected}),
    label="fig-recovery",
    caption=f"""Estimates against the truth (dashes), for the simulated genes in {n_cells:,} cells
    whose interval is closed. Ignoring depth divides $k_\\mathrm{{on}}$ by
    $1 + c^2(1 + k_\\mathrm{{on}})$, so its estimates level off near $1/c^2$.""",
    alt="Estimated against true k on and burst size, without and with size factors.",
)


def covered(fits, name):
    return (fits[f"{name}_low"] <= target[name]) & (target[name] <= fits[f"{name}_high"])


had_fit = corrected["k_on_low"].notna()
coverage = pd.DataFrame(
    {
        title: {name: covered(fits, name)[had_fit].mean() for name in RATES}
        for title, fits in (("Depth ignored", ignored), ("With size factors", corrected))
    }
)
coverage["Identified, with size factors"] = [corrected[f"{k}_identified"].mean() for k in RATES]
page.table(
    coverage.map("{:.0%}".format).rename(index=SYMBOLS),
    math=True,
    label="tab-coverage",
    caption="""How often the 95% interval holds the truth, in the first two columns. An open
    interval counts if the truth is in it, so the last column gives the share that are closed.""",
)
worst = coverage["With size factors"].min()
page.say(f"""With size factors, every kind of interval holds the truth at least {worst:.0%} of the
time{", so we can turn to the results" if worst >= 0.92 else ", which is short of its promise"}.
Without them that falls as low as {coverage["Depth ignored"].min():.0%}.""")

# %% [markdown]
# ## One mean can come from rare, large bursts or from frequent, small ones
#
# The mean count is the burst frequency times the burst size, $fY$: so many bursts in a lifetime,
# each of so many mRNAs. On logarithmic axes, genes with the same mean therefore lie along a falling
# diagonal, and the fit's work is to place each gene along its own. At the top left is a promoter
# that seldom switches, whose "burst" may be a spell of many lifetimes.

# %% tags=["hide-input"]
if len(placed):
    page.figure(
        plots.frequency_and_size_figure(table),
        label="fig-bursts",
        caption=f"""The {len(placed):,} {source}genes whose frequency and size are both identified.
        The named ones are those whose whole interval lies furthest out.""",
        alt="Burst size against burst frequency for each identified gene, on logarithmic axes.",
    )
    top = placed.nlargest(8, "mean")
    shown = {"Gene": top["gene"], "Mean": top["mean"]} | {
        SYMBOLS[name]: [
            words.estimate(*row) for row in top[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
        for name in ("burst_frequency", "burst_size")
    }
    shown["Bursting shown"] = top["bursting_shown"].map({True: "yes", False: "no"})
    shown["Test of fit"] = top["p_value"].map(words.p_value, na_action="ignore")
    shown["Better rival"] = top["rival"].fillna("none")
    page.table(
        pd.DataFrame(shown).reset_index(drop=True),
        digits=3,
        label="tab-abundant",
        caption="""The most abundant of those genes, with 95% intervals. `txkin genes` writes the
        whole table. Where bursting is not shown, the test of fit has a small $p$, or a rival does
        better, the estimates are only a description.""",
    )
    page.say(f"""These intervals take bursts for granted. The column `bursting_shown` does not: it
    is true only if no gene that is always on could give the counts, even in cells that differ, grow
    or were counted twice ([Chapter 10](10_other_promoters.py)). It is true for
    {placed["bursting_shown"].sum():,} of these {len(placed):,} genes. False means "not shown",
    and not "always on"{"" if data else ": every simulated gene does switch on and off"}.""")
else:
    page.say("No gene here has both identified, so there is nothing to plot.")

# %% tags=["lesson", "prose"]
kept = both_identified(corrected)
misses = (corrected[RATES] / target)[kept].corr("spearman").loc["k_on", "burst_size"]
page.say(f"""Be slow to read a law into such a plot, for two reasons. The mean is known far better
than either factor, so errors run along the diagonals: in the simulation, those in
$k_\\mathrm{{on}}$ and in size have a rank correlation of {page.number(misses, 2)}. And the genes
that can be identified are not a random sample. Their true bursts have a median of
{median_text(target["burst_size"][kept])} detected mRNAs, against
{median_text(target["burst_size"][~kept])} for the rest.""")

# %% [markdown]
# ## A rival model may describe a gene better
#
# A promoter that leaks, a share of cells that are silent, or a rate of transcription that differs
# between cells can each move the estimates severalfold, and still pass the
# [test of fit](#term-test-of-fit). [Chapter 10](10_other_promoters.py) derives these
# [*rivals*](#term-rival). Each adds one parameter to the two-state model, so its gain in
# log-likelihood can be tested. The column `rival` names the best of them if $p < 0.05$, after
# allowing for their number. `txkin genes --model` then fits that model to every gene.

# %% tags=["hide-input"]
line = """Those on or above the dashed line remain at a
[false discovery rate](#term-false-discovery-rate) of 5%."""
none = "None is significant once the number of genes is allowed for."
page.figure(
    plots.rivals_figure(table),
    label="fig-rivals",
    caption=f"""The evidence for each {source}gene's best rival. Coloured genes have $p < 0.05$,
    as up to one in twenty will by chance.
    {line if (table["rival_q"] < words.LEVEL).any() else none}""",
    alt="The evidence for each gene's best rival model against its mean count, by rival.",
)

# %% [markdown]
# A gene with no rival is not thereby shown to have two states. With few cells or low counts, no
# model can be told from another.

# %% [markdown] tags=["lesson"]
# ## Each rate can be identified only in part of parameter space
#
# Fix the mean count, lay a grid over the two switching rates, and simulate several genes at each
# point. The share of them with a closed interval maps what an experiment of this size can learn.

# %% tags=["lesson"]
switching = np.geomspace(0.03, 100, 8)
on, off, _ = np.meshgrid(switching, switching, range(20))
maps = {}
for mean in (1, 20):
    rates = pd.DataFrame({"k_on": on.ravel(), "k_off": off.ravel()})
    rates["r"] = mean * (1 + rates["k_off"] / rates["k_on"])
    fits = quick_fit(transcribe(rates))
    maps[mean] = {k: fits[f"{k}_identified"].to_numpy().reshape(on.shape).mean(-1) for k in RATES}

# %% tags=["lesson", "hide-input"]
page.figure(
    plots.identified_maps_figure(switching, maps),
    label="fig-maps",
    caption=f"""The share of simulated genes in which each parameter is identified, from
    {n_cells:,} cells at even depth. The rows differ in the mean number
    of detected mRNAs.""",
    alt="Eight maps over the on and off rates, showing where each parameter is identified.",
)
page.say(f"""For comparison, the median expressed gene in the {source}matrix has a mean count of
{median_text(table.loc[table["mean"] > 0, "mean"])}.""")

# %% [markdown] tags=["lesson"]
# In each map, three regions are the model's limits from Chapter 1.
#
# - **Top left: brief bursts.** With $k_\mathrm{off}$ large, the counts are
#   [negative binomial](#term-negative-binomial). They fix the frequency and the size, but
#   $k_\mathrm{off}$ and $r$ only through their ratio.
# - **Bottom left: a frozen promoter.** With both rates small, most cells are simply on or off, and
#   the mean of those that are on fixes $r$. Only the few caught between the two states can time a
#   switch, and at low counts they are lost in the Poisson noise.
# - **Right: nearly Poisson.** With $k_\mathrm{on}$ large, the promoter is almost always on, or
#   switches so fast that the mRNA averages over it. Little but the mean is known.
#
# ## Comparing groups takes size factors and a limit on false discoveries
#
# For each gene we first ask whether two groups of cells differ in their mean count per unit of
# depth, and in their *noise*, the Fano factor. Neither needs a model of the promoter. Then we ask
# how much log-likelihood is lost if the groups must share $k_\mathrm{on}$, and likewise their burst
# size. If the gene has not changed, twice that loss is about $\chi^2$ with one degree of freedom,
# which gives a $p$-value. To *call* a gene is to report it as changed.
#
# If we call every one of $G$ genes that has $p \le t$, at most about $tG$ unchanged genes slip in.
# Sort the $p$-values, and take the $i$th as $t$: then $tG$ of $i$ calls may be false. So we choose
# the largest $i$ for which $tG/i \le 0.05$. The average share of false calls, the
# [*false discovery rate*](#term-false-discovery-rate), is then at most 5%
# ([Benjamini and Hochberg 1995](#cite-benjamini1995)).
#
# Genes that truly change also change their group's totals. So the library scales the two groups'
# size factors until the median gene is alike in both.
#
# To test all this, we change $k_\mathrm{on}$ in a tenth of some simulated genes threefold, up or
# down, and the burst size of another tenth. A twentieth are silenced in half of the cells, and keep
# their bursts in the rest. We also sequence the second group half as deeply. For now we leave out
# the rivals.

# %% tags=["lesson"]
KINDS = ["k_on changed", "Burst size changed", "Half of cells silenced", "Nothing changed"]
before = truth[:500]
change = np.array(KINDS)[np.digitize(np.arange(len(before)) % 20, [2, 4, 5])]
fold = rng.choice([1 / 3, 3], len(before))
after = before.copy()
after["k_on"] *= np.where(change == KINDS[0], fold, 1)
after["r"] *= np.where(change == KINDS[1], fold, 1)
silenced = np.outer(change == KINDS[2], rng.random(n_cells) < 0.5)

first, _ = sequence(transcribe(before), capture, unevenness)
second, _ = sequence(transcribe(after) * ~silenced, capture / 2, unevenness)
pooled, group = np.hstack([first, second]), np.repeat(["first", "second"], n_cells)
compared, blind = (quick_fit(pooled, size=how, groups=group) for how in ("auto", "none"))

# %% tags=["lesson", "hide-input"]
FDR = words.LEVEL
calls = {label: (compared[f"{k}_q"] < FDR).groupby(change).sum() for k, label in TESTED.items()}
page.table(
    pd.DataFrame({"Genes": pd.Series(change).value_counts()} | calls).loc[KINDS],
    label="tab-calls",
    caption=f"""Simulated genes by what truly changed, and how many were called at a false discovery
    rate of {FDR:.0%}, with size factors and {n_cells:,} cells in each group. The last two columns
    rest on the two-state model.""",
)
real = np.array([change == kind for kind in KINDS[:2]])
called, called_blind = (
    fits[["k_on_q", "burst_size_q"]].to_numpy().T < FDR for fits in (compared, blind)
)
found = (compared["mean_q"] < FDR)[real.any(axis=0)].mean()
page.say(f"""Where the bursts changed, the mean shows {found:.0%} of the changes, and
{called[real].mean():.0%} are traced to the right one of $k_\\mathrm{{on}}$ and the burst size. So a
gene that is not called may well have changed. Of {called.sum():,} calls of those two,
{called[~real].sum():,} are false, and {called[:, change == KINDS[2]].sum():,} of those are in
silenced genes: a limit on false discoveries is no guard against a wrong model. Without size
factors, the shallower group has smaller bursts in every gene, and {called_blind[~real].sum():,} of
{called_blind.sum():,} calls are false.""")
if shift := blind.attrs["findings"].get("shift"):
    page.say(f"That last fit comes with a warning. *{page.literal(shift)}*")

# %% tags=["lesson", "hide-input"]
page.figure(
    plots.changes_figure(compared),
    label="fig-changes",
    caption="""Fold changes in the second simulated group over the first: (A) in the mean and (B) in
    the noise. (C) How the mean's divides, for genes with a closed interval for both parts. Those
    that are not significant spread along the falling diagonal, where the mean is unchanged. Two
    states move the silenced genes towards the top left.""",
    alt="Fold changes in the mean, in the noise, and in burst size against k on.",
)

# %% [markdown] tags=["lesson"]
# ### Confirming a change in bursts takes far more cells
#
# Two states take silent cells for rarer, larger bursts. So by default, as in Chapter 8, a change in
# bursts counts only if no rival can do without it. The rivals are slow to fit, so they are tried
# only on the genes with $p < 0.05$ under two states, which then keep the larger of their two
# $p$-values.
#
# What does that cost? Take the simulation's median gene, and triple its $k_\mathrm{on}$, triple its
# burst size, or silence it in half of the cells. We repeat each experiment at even depth, with more
# and more cells.

# %% tags=["lesson"]
kind, passed = np.repeat(KINDS[:3], 8), {}
for n in (300, 1000, 3000):
    treated = np.arange(2 * n) >= n
    more, larger, off = (np.outer(kind == name, treated) for name in KINDS[:3])
    counts = telegraph.rvs(3**more, 15, 8 * 15 * capture * 3**larger, random_state=rng)
    counts[off & (rng.random(2 * n) < 0.5)] = 0
    for rivals, title in ((False, "Two states"), (True, "Across models")):
        fits = txkin.fit_genes(counts, groups=treated.astype(int), size=None, rivals=rivals)
        hits = fits["k_on_p"].where(kind == KINDS[0], fits["burst_size_p"]) < FDR
        passed[title, f"{n:,}"] = hits.groupby(kind).sum()

# %% tags=["lesson", "prose"]
passed, repeats = pd.DataFrame(passed).loc[KINDS[:3]], len(kind) // 3
page.table(
    passed[["Two states", "Across models"]],
    label="tab-power",
    caption=f"""How many of {repeats} simulated experiments give $p < {FDR}$, by the cells in each
    group. The first row tests $k_\\mathrm{{on}}$ and the others the burst size, so all in the last
    row are false. So few repeats are only a rough guide.""",
)
one_model, power = (passed[k].iloc[:2].mean() / repeats for k in ("Two states", "Across models"))
tried = power.index
brackets = [f"up to {tried[0]}", *(f"{a} to {b}" for a, b in pairwise(tried)), f"over {tried[-1]}"]
needed = brackets[np.argmax([*(power >= 0.75), True])]
page.say(f"""With {tried[0]} cells in each group, two states find {one_model.iloc[0]:.0%} of
the real changes, and {power.iloc[0]:.0%} hold across models. **To confirm three in four takes
{needed} cells in each group**, for this gene at a capture efficiency of {capture:g}. A call among
thousands of genes needs a smaller $p$, and so more cells still. With fewer, plan on reporting the
mean and the noise.""")

# %% [markdown] tags=["lesson"]
# ### Genes lend one another their scatter
#
# Cells are not [replicates](#term-replicate), so with `replicate` each change is judged against the
# scatter between samples. Two samples a side measure a gene's variance $v$ with only $d = 2$
# degrees of freedom. But the other genes show what is usual: a variance $v_0$, worth $d_0$ degrees
# of freedom, which are more if the genes are more alike. For the mean and the noise, the library
# uses
#
# $$
# \tilde v = \frac{d\,v + d_0\,v_0}{d + d_0} ,
# $$ (eq-borrowed)
#
# with $d + d_0$ degrees of freedom ([Smyth 2004](#cite-smyth2004)), and lets $d_0$ be at most ten.
# To test that, we scatter each gene's $r$ between four samples by 10%, and raise it by half in the
# last two for a quarter of the genes.

# %% tags=["lesson"]
genes = truth[:200].assign(r=truth["r"] * capture)
raised, sample = np.arange(len(genes)) % 4 == 0, np.repeat(np.arange(4), n_cells)
levels = rng.lognormal(0, 0.1, (4, len(genes))) * np.where(np.outer([0, 0, 1, 1], raised), 1.5, 1)
samples = [transcribe(genes.assign(r=genes["r"] * level)) for level in levels]
borrowing = quick_fit(np.hstack(samples), groups=sample // 2, replicate=sample)["mean_p"] < FDR
a, b, c, d = np.log([one.sum(axis=1) + 0.5 for one in samples])
error = np.sqrt(((a - b) ** 2 + (c - d) ** 2) / 4)
unaided = abs(c + d - a - b) / 2 > stats.t.isf(FDR / 2, df=2) * error

# %% tags=["lesson", "prose"]
page.say(f"""At $p < {FDR}$, a *t*-test on each gene's own four means finds {unaided[raised].sum()}
of the {raised.sum()} changes, and with borrowing the library finds {borrowing[raised].sum()}. Among
the {(~raised).sum()} unchanged genes, they raise {unaided[~raised].sum()} and
{borrowing[~raised].sum()} false alarms.""")

# %% tags=["prose"]
if by:
    page.say(f"""## Your groups: {page.literal(table["comparison"][0])}

    A gene is *called*, or reported as changed, at a false discovery rate of {words.LEVEL:.0%}. A
    change in the mean or the noise (the Fano factor) needs no model. One in $k_\\mathrm{{on}}$ or
    the burst size is called only if no rival can do without it, which takes far more cells.""")
    page.figure(
        plots.changes_figure(table),
        caption="""Fold changes (A) in the mean, and (B) in the noise. (C) How the mean's divides
        between the frequency and the size of bursts, for genes with a closed interval for both.""",
        alt="Fold changes in the mean, in the noise, and in burst size against k on.",
    )
    rows = [
        {
            "Gene": row["gene"],
            "Change in": label,
            "95% interval of the fold": words.interval(
                *row[[f"{name}_fold_low", f"{name}_fold_high"]]
            ),
            "Adjusted p": row[f"{name}_q"],
        }
        for name, label in TESTED.items()
        for _, row in table[table[f"{name}_q"] < words.LEVEL].nsmallest(5, f"{name}_q").iterrows()
    ]
    if rows:
        page.table(pd.DataFrame(rows), digits=2, caption="The clearest changes of each kind.")
    else:
        page.say("No gene is called, which does not show that the groups are alike.")

# %% [markdown]
# ## What this does not show
#
# A table of rates is not a table of mechanisms.
#
# - **Burst sizes are lower bounds**, by the unknown capture efficiency, which also differs between
#   genes and protocols. The counts must be of molecules, told apart by *unique molecular
#   identifiers* ([UMIs](#term-umi)), since raw reads count one mRNA many times.
# - **Frequencies are per lifetime.** Of two genes with the same promoter, the one with the more
#   stable mRNA seems to burst more often. `half_life` takes a table of half-lives, and gives rates
#   in real time. A label on new RNA measures them in the same cells ([Chapter 12](12_new_rna.py)).
# - **Cell types and the cell cycle pass for bursts.** A gene that is on in one type and off in
#   another looks like a frozen promoter. Fit one type of cell at a time.
# - **Both alleles are counted together**, unless the data tell them apart. Fitted as one copy, two
#   independent ones have about twice the frequency; the parameter `copies` allows for that.
# - **Size factors remove whatever all genes share**, real or not. If a treatment doubles every
#   gene's output, only *spike-ins*, foreign RNAs added in known amounts, can show it.
# - **Without `replicate`, a change is one between two samples**, and may be one between two
#   batches ([Chapter 8](08_your_counts.py)).

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: thinning and the Fano factor
#
# A gene has a Fano factor of 21 under the microscope, which we take to see every mRNA.
# Sequencing of the same cells, at even depth, gives 3. What is the capture efficiency? Call it
# `efficiency`.

# %% [markdown] tags=["solution"]
# The model's Fano factor is $F = 1 + r k_\mathrm{off}/[(k_\mathrm{on} + k_\mathrm{off})
# (k_\mathrm{on} + k_\mathrm{off} + 1)]$. By [Equation](#eq-thinning), thinning multiplies $r$ by
# $\eta$, so it multiplies $F - 1$, and not $F$, by $\eta$.

# %% tags=["solution"]
efficiency = (3 - 1) / (21 - 1)
fish = telegraph.rvs(2, 7, 1800 / 7, 200_000, rng)
seq = rng.binomial(fish, efficiency)
print(f"With an efficiency of {efficiency:g}, a simulated gene's Fano factor goes")
print(f"from {fish.var() / fish.mean():.1f} to {seq.var() / seq.mean():.1f}")

# %% tags=["check"]
page.check(efficiency, 0.1, wrong={"Poisson noise is not thinned away.": 3 / 21})

# %% [markdown] tags=["exercise"]
# ### Exercise: how uneven is uneven?
#
# Take 2,000 genes whose counts, in a cell of depth $s$, are Poisson with mean $2s$. At what
# standard deviation $c$ of the depth does the variance ratio reach 2? Call it `c_limit`. At that
# $c$, by what factor would ignoring depth inflate the bursts of a gene with $k_\mathrm{on} = 5$?

# %% [markdown] tags=["solution"]
# Each of $G$ genes has the variance $\mu + c^2\mu^2$: Poisson noise, plus the variance of its mean
# $s\mu$. There are $G(G - 1)$ covariances of $c^2\mu^2$ in [Equation](#eq-total), so the ratio is
# $1 + c^2 (G - 1)\mu/(1 + c^2\mu)$. It equals 2 when $c^2 = 1/[(G - 2)\mu]$. With many genes, the
# correction is switched on long before depth does any harm.

# %% tags=["solution"]
c_limit = 1 / np.sqrt(1998 * 2)
counts = rng.poisson(2 * rng.normal(1, c_limit, 4000), (2000, 4000))
print(f"At c = {c_limit:.3f} a simulation gives the ratio {txkin.measure_depth(counts).ratio:.2f}")
print(f"Bursts are inflated by {6 * c_limit**2:.2%}")

# %% tags=["check"]
page.check(
    c_limit,
    0.01582,
    hint="Use the formula for the variance of the total.",
    wrong={
        "That is c squared.": 0.00025,
        "Each covariance goes as the product of two means.": 0.02236,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: replicates that agree too well
#
# With two samples a side, one gene's log mean rises by 0.15, and its samples scatter by a standard
# deviation of only 0.02. The other genes suggest 0.1, worth ten degrees of freedom. Find the
# gene's standard deviation after borrowing, `borrowed_sd`. Is its change significant without
# borrowing, and with it?

# %% [markdown] tags=["solution"]
# [Equation](#eq-borrowed) averages variances. With two samples a side, the standard error of the
# difference equals their standard deviation. Among thousands of genes, some will have four samples
# that agree by luck, and borrowing keeps those from heading the list.

# %% tags=["solution"]
borrowed_sd = np.sqrt((2 * 0.02**2 + 10 * 0.1**2) / (2 + 10))
p_alone, p_borrowed = 2 * stats.t.sf([0.15 / 0.02, 0.15 / borrowed_sd], [2, 12])
print(f"The standard deviation is {borrowed_sd:.4f}")
print(f"The p-value goes from {p_alone:.3f} to {p_borrowed:.2f}")

# %% tags=["check"]
page.check(
    borrowed_sd,
    0.09165,
    wrong={
        "Average the variances, and not the standard deviations.": 0.08667,
        "Weight each variance by its degrees of freedom.": 0.07211,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: more cells, or more of each cell?
#
# A budget buys 40 cells at $\eta = 1$, 400 at $\eta = 0.1$ or 1,600 at $\eta = 0.025$, at even
# depth. For a gene with $(k_\mathrm{on}, k_\mathrm{off}, r) = (1, 100, 2000)$, which plan gives the
# narrowest interval for $k_\mathrm{on}$? Simulate 200 experiments of each, and fit them as the
# rows of a matrix, with `txkin.fit_genes` and `size=None`. Put each plan's median of
# `k_on_high / k_on_low` in the list `widths`, and explain the pattern.

# %% [markdown] tags=["solution"]
# While a burst leaves many detected mRNAs, Poisson noise hardly matters and more cells win. Once it
# leaves less than one, only the bursts that leave *two* differ from a Poisson's single arrivals.
# Their share falls as $\eta^2$, while the cells grow only as $1/\eta$. The best plan detects a few
# mRNAs per burst.

# %% tags=["solution"]
widths = []
for n in (40, 400, 1600):
    fits = quick_fit(telegraph.rvs(1, 100, 2000 * 40 / n, (200, n), rng))
    widths.append((fits["k_on_high"] / fits["k_on_low"]).median())
    print(f"{n} cells, {20 * 40 / n:g} mRNAs detected per burst: {widths[-1]:.2f}")

# %% tags=["check"]
page.check(
    widths,
    [2.86, 1.94, 3.03],
    rtol=0.2,
    wrong={
        "Thin the rate r by the efficiency of each plan.": [2.86, 1.39, 1.18],
        "Give the ratio of the two ends, and not its square root.": [1.69, 1.39, 1.74],
    },
)
