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
# # Cell ages and gene copies
#
# **How many cells in a growing culture have already copied the gene?**
#
# So far every cell has had one promoter. But a growing cell copies its genome before it divides, so
# part of any culture carries two, and makes more mRNA. A fit that does not know this will blame the
# extra spread on bursts. Here we work out how large that part is, and how to find its cells in a
# picture that shows only their sizes.

# %% [markdown] tags=["lesson"]
# We assume exponential growth, cumulative distributions, and the [Fano factor](#term-fano-factor)
# of [Chapter 1](01_peccoud_ycart.py). You will take away:
#
# - why a growing culture holds twice as many newborn cells as dividing ones;
# - the share of cells with one copy of a gene, from the age at which it is copied;
# - how to turn that share into a threshold on cell area, and how often the threshold is wrong;
# - how much noise the two kinds of cell add, merely by being mixed.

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
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import integrate

import txkin
from txkin import datasets, page, plots
from txkin.models.bursts import powell
from txkin.plots import style

style.use()
rng = np.random.default_rng(seed)
columns = {"frequency": frequency, "area": area, "copies": copies, "where": where, "sheet": sheet}
cells = page.load_classes(data, column, replication_age, margin, **columns)
areas = cells["area"].dropna() if area else None if data else datasets.cells("ecoli_areas")["area"]
classes = {n: cells["count"][cells["copies"] == n].dropna().to_numpy(int) for n in (1, 2)}
area_label = f"Cell area ({'units of the file' if data else 'pixels'})"

# %% [markdown]
# ## Cells from one culture are not all alike
#
# A cell is born with one copy of a gene, copies it as it grows, and hands one to each daughter
# ([Figure](#fig-cycle)). So small cells should mostly have one copy, and large ones two. Before any
# theory, sort the cells into such classes and look at their counts.

# %% tags=["prose"]
page.figure(
    plots.cell_cycle_diagram(replication_age),
    label="fig-cycle",
    caption="""One cell cycle. Age runs from 0 at birth to 1 at division, and each square is a copy
    of the gene. A snapshot catches cells of every age.""",
    alt="Five cells of growing length along an axis of age. Those past the replication age have "
    "two copies of the gene, and the last divides into two cells with one copy each.",
)

# %% tags=["hide-input"]
ratio = classes[2].mean() / classes[1].mean()
names = page.class_names(cells)
split = "by their gene copy number" if copies else "by their area, with a rule that we derive below"
page.say(f"{page.introduce(cells)} We have split them {split}.")
if data:
    page.account(cells.attrs["input"])
page.figure(
    plots.classes_figure(classes, names),
    label="fig-classes",
    caption="""The distribution of counts in each class, and its cumulative form. If the classes
    differed only by chance, the curves would lie on top of each other.""",
    alt="Histograms and cumulative distributions of mRNAs per cell, for two classes of cells.",
)
labels = cells["copies"].map(names).fillna("Unknown" if copies else "Middle")
summary = cells["count"].groupby(labels).agg(["count", "mean", "std"])
summary = summary.reindex([names[1], "Middle", names[2], "Unknown"]).dropna()
summary.loc["All"] = cells["count"].agg(["count", "mean", "std"])
summary["fano"] = summary["std"] ** 2 / summary["mean"]
summary = summary.set_axis(["Cells", "Mean", "s.d.", "Fano factor"], axis=1).rename_axis(None)
page.table(summary, label="tab-classes", caption="mRNAs per cell in each class.")

# %% tags=["prose"]
error = 1.96 * np.sqrt(sum(c.var(ddof=1) / len(c) / c.mean() ** 2 for c in classes.values()))
low, high = ratio * np.exp([-error, error])
if low <= 1 and high >= 2:
    verdict = "That is too uncertain to tell a doubling from no change."
elif low <= 2 <= high:
    verdict = "That is consistent with twice the genes making twice the mRNA."
elif low > 2:
    verdict = "That is more than a second copy of the gene can explain by itself."
elif low > 1:
    verdict = "A second copy of the gene could explain the rise, but it falls short of a doubling."
else:
    verdict = "There is no sign here that a second copy of the gene adds any mRNA."
page.say(f"""{names[2]} cells hold {ratio:.2f} times as many mRNAs as {names[1].lower()} ones (95%
interval {low:.2f} to {high:.2f}). {verdict}""")

# %% [markdown] tags=["lesson"]
# ## Newborn cells outnumber dividing ones two to one
#
# Measure time in cell cycles, and call a cell's age $\tau$. It is tempting to think that all ages
# are equally common. They are not, because every division takes away one old cell and adds two
# young ones. [Powell (1956)](#cite-powell1956) worked out the consequence.
#
# **Step 1: count the cells.** In steady growth their number doubles every cycle, so
# $N(t) = N_0\,2^t$ and $dN/dt = \ln 2 \cdot N(t)$.
#
# **Step 2: count the births.** Each division raises $N$ by one, so divisions happen at the rate
# $dN/dt$. Each makes two newborn cells, so births happen at the rate $2 \ln 2 \cdot N(t)$.
#
# **Step 3: look back.** The cells that now have an age between $\tau$ and $\tau + d\tau$ are those
# born in a window of length $d\tau$, a time $\tau$ ago. None has divided yet, so there are
# $2 \ln 2 \cdot N(t - \tau)\,d\tau$ of them. Divide by $N(t)$, and the time drops out:
#
# $$
# p(\tau) = 2 \ln 2\,\frac{N(t - \tau)}{N(t)} = \ln 2 \cdot 2^{1 - \tau} .
# $$ (eq-ages)
#
# Old cells are rarer because they were born when the culture was smaller. Integrating gives the
# share of cells younger than $\tau$,
#
# $$
# C(\tau) = 2\,(1 - 2^{-\tau}),
# $$ (eq-younger)
#
# and $C(1) = 1$, as it must. To test [Equation](#eq-ages), grow a culture. We start it as far from
# steady growth as we can, with every cell newborn, and let cycles vary in length by 10% so that the
# lineages drift out of step.

# %% tags=["lesson"]
born, cycle, ages = np.zeros(20_000), rng.lognormal(0, 0.1, 20_000), {}
for now in np.arange(0.25, 30.1, 0.25):
    due = born + cycle <= now
    daughters = np.repeat((born + cycle)[due], 2)
    born = np.r_[born[~due], daughters]
    cycle = np.r_[cycle[~due], rng.lognormal(0, 0.1, len(daughters))]
    kept = rng.choice(len(born), 20_000, replace=False)  # dilute the culture
    born, cycle = born[kept], cycle[kept]
    ages[now] = (now - born) / cycle

tau = np.linspace(0, 1, 101)
assert np.allclose(np.log(2) * 2 ** (1 - tau), powell.density(tau))

# %% tags=["lesson", "hide-input"]
fig, axes = plt.subplots(1, 3, figsize=(7.4, 2.8), sharey=True)
for ax, now in zip(axes, (2.5, 10, 30), strict=True):
    ax.hist(ages[now], tau[::5], density=True, label="simulated culture", **style.DATA_BARS)
    ax.plot(tau, powell.density(tau), label="Powell's distribution", **style.FIT)
    ax.set(xlabel="Age (cell cycles)", title=f"After {now:g} cycles")
axes[0].set_ylabel("Density")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
page.figure(
    fig,
    label="fig-ages",
    caption="""A culture forgets that it began in step, and settles to a distribution that halves
    from birth to division. Each age is a share of that cell's own cycle.""",
    alt="Three histograms of age: a single peak, then a wave, then a smooth decline on the curve.",
)

# %% [markdown]
# ## The replication age sets the share of cells with one copy
#
# Say that the gene is copied at age $f$, the parameter `replication_age`. It comes from the gene's
# place on the chromosome, and not from the counts. Younger cells have one copy and older ones have
# two, so by [Equation](#eq-younger) the share with one copy, and the mean number of copies, are
#
# $$
# \phi = C(f) = 2\,(1 - 2^{-f}), \qquad \phi + 2\,(1 - \phi) = 2 - \phi = 2^{1 - f} .
# $$ (eq-one-copy)

# %%
phi = 2 * (1 - 2**-replication_age)

# %% tags=["prose"]
page.say(rf"""With $f$ = {replication_age:.3f}, $\phi$ = {phi:.4f} and a cell has {2 - phi:.3f}
copies on average. Had all ages been equally common, we would have said {replication_age:.3f}, and
{2 - replication_age:.3f} copies.""")

# %% tags=["lesson", "prose"]
page.say(f"In the simulated culture, the share is {np.mean(ages[30] < replication_age):.3f}.")

# %% [markdown]
# ## Area can stand in for age, at the price of some mistakes
#
# A cell on a slide does not show its age, but it shows its size, and cells grow as they age. If a
# larger cell were always an older one, the smallest share $\phi$ of the cells would be exactly
# those with one copy. So the threshold is the $\phi$ *quantile* of area. This uses only the order
# of the areas. It needs no law of growth, and no units.
#
# The order is not perfect, because cells are born at different sizes. Mistakes are likeliest near
# the threshold, so we leave a gap. Cells below the quantile at $C(f - \delta)$ are *small*, those
# at or above the quantile at $C(f + \delta)$ are *large*, and the *middle* ones are set aside. The
# half-width $\delta$ is the parameter `margin`.

# %% [markdown] tags=["lesson"]
# Try the rule where we know the truth. Take cells whose ages follow
# [Powell's distribution](#term-powell-s-distribution) exactly, so that any mistake is the rule's
# own. Give each an area that doubles over its cycle, times a random factor for its size at birth.
# The *scatter* is the standard deviation of that factor's logarithm.

# %% tags=["lesson"]
age = rng.permutation(powell.age_at((np.arange(20_000) + 0.5) / 20_000))  # evenly spaced quantiles
luck = rng.normal(size=len(age))
has_two = age >= replication_age


def classify(scatter, margin):
    size = 2**age * np.exp(scatter * luck)
    below, above = np.quantile(size, powell.cdf(replication_age + np.array([-margin, margin])))
    return size, size < below, size >= above


size, small, large = classify(scatter=0.1, margin=margin)
assert np.array_equal(large, powell.copies(size, replication_age, margin) == 2)

# %% tags=["lesson", "hide-input"]
shown = slice(500)
assert (classify(scatter=0, margin=0)[2] != has_two).sum() <= 1  # the cell on the threshold


def background(ax):
    ax.axvline(replication_age, label="replication", **style.TRUTH)
    ax.set(xlabel="True age (cell cycles)", ylabel="Area / typical area at birth")


def draw(ax, scatter, margin):
    size, small, large = classify(scatter, margin)
    groups = {"small": small, "middle": ~small & ~large, "large": large}
    colours = plots.CLASS_COLOURS[1], style.BLACK, plots.CLASS_COLOURS[2]
    for (name, chosen), colour in zip(groups.items(), colours, strict=True):
        points = age[shown][chosen[shown]], size[shown][chosen[shown]]
        ax.plot(*points, label=name, **style.DATA | {"color": colour, "markersize": 2.5})
    ax.set_title(
        f"wrong: {has_two[small].mean():.0%} of small, {1 - has_two[large].mean():.0%} of large"
    )


room = min(replication_age, 1 - replication_age)
page.explore(
    draw,
    background=background,
    sliders={
        "scatter": page.Slider("Scatter of size", [0, 0.025, 0.05, 0.1, 0.15, 0.2], start=0.1),
        "margin": page.Slider("Margin", room * np.array([0, 0.15, 0.3, 0.45, 0.6]), start=margin),
    },
    stills=[{}, {"scatter": 0}],
    label="fig-explore",
    caption="""The rule at work on simulated cells. A small cell to the right of the dashed line has
    two copies, and a large one to its left has one. Widen the margin to buy purer classes with
    fewer cells.""",
    alt="Simulated areas against true age, coloured by class, with the replication age marked.",
)

# %% tags=["lesson", "prose"]
_, all_small, all_large = classify(0.1, 0)
wrong = (has_two & small | ~has_two & large).sum() / (small | large).sum()
page.say(f"""With no scatter the rule is exact. With a scatter of 10% and no margin, it gets
{np.mean(has_two != all_large):.0%} of the cells wrong. A margin of {margin:g} sets aside
{np.mean(~small & ~large):.0%} of them, and gets {wrong:.0%} of the rest wrong:
{has_two[small].mean():.0%} of the small cells have two copies, and {1 - has_two[large].mean():.0%}
of the large cells have one. The classes are [*impure*](#term-impure-classes), which draws their
means together. If two copies made exactly twice the mRNA, they would differ by a factor of only
{(1 + has_two[large].mean()) / (1 + has_two[small].mean()):.2f}.""")

# %% [markdown] tags=["lesson"]
# Now the measured cells.

# %% tags=["hide-input"]
if areas is None:
    page.say("Your file gives each cell's copy number, so it needs no threshold on area.")
else:
    cuts = powell.thresholds(areas, replication_age, margin)
    if not data:
        page.say(f"""The study measured the areas of {len(areas):,} cells, apart from its controls,
        across all its strains. We take the quantiles from all of them.""")
    page.figure(
        plots.areas_figure(areas, cuts, phi, area_label),
        label="fig-areas",
        caption=r"""The cumulative distribution of cell area. Go across from $\phi$ to the curve,
        and down to the threshold. The cells in the shaded band are set aside.""",
        alt="The cumulative distribution of area, with a threshold and a band around it.",
    )
    below, middle, above = map(page.number, cuts)
    page.say(f"""The threshold is {middle}{"" if data else " pixels"}. Small cells have an area
    below {below}, and large cells one of {above} or more.""")
if not data:
    published = powell.thresholds(areas)
    changed = (
        "" if np.array_equal(cuts, published) else "**The classes do not follow your values.** "
    )
    page.say(f"""{changed}The table of counts records each cell's class, cut at {published[0]:.0f}
    and {published[2]:.0f} pixels, and not its area. So it cannot be cut again at another threshold.
    To see the counts change with `replication_age` or `margin`, give this chapter a file that has
    an area for each cell.""")
else:
    page.say(page.replication_check(cells, replication_age, margin))
if area:
    page.figure(
        plots.ages_figure(cells["count"], powell.ages_from_area(cells["area"]), replication_age),
        caption="""The result without a replication age: the mean count, with its 95% interval, in
        groups of cells of similar area. Copying the gene would show as a step, and a dependence on
        size alone as a steady slope.""",
        alt="Mean mRNA count against the age inferred from area, with the assumed age marked.",
    )

# %% [markdown]
# ## Mixing two kinds of cell adds noise of its own
#
# What does it cost to ignore all this? Let cells with one and two copies have means
# $\langle m \rangle_1$ and $\langle m \rangle_2$, and variances $\sigma_1^2$ and $\sigma_2^2$. A
# class's mean square is $\sigma_i^2 + \langle m \rangle_i^2$. In a mixture, both the mean and the
# mean square are averages with the weights $\phi$ and $1 - \phi$. Subtracting the squared mean
# gives the *law of total variance*:
#
# $$
# \begin{aligned}
# \text{variance} &= \phi\,\sigma_1^2 + (1 - \phi)\,\sigma_2^2 \\
#                 &\quad + \phi\,(1 - \phi)\,(\langle m \rangle_2 - \langle m \rangle_1)^2 .
# \end{aligned}
# $$ (eq-total-variance)
#
# The first line is the variance *within* the classes, and the second that *between* them. The
# second has nothing to do with bursts. It would be there even if each class were Poisson.

# %%
one, two = classes[1], classes[2]  # the counts in each class
share = len(one) / (len(one) + len(two)) if copies else phi  # counted if we can, else predicted
within = share * one.var() + (1 - share) * two.var()
between = share * (1 - share) * (two.mean() - one.mean()) ** 2

# %% tags=["prose"]
mixed_mean = share * one.mean() + (1 - share) * two.mean()
gap = (
    " Leaving out the middle class exaggerates this a little." if "Middle" in summary.index else ""
)
page.say(f"""Mix our two classes in the {"file's proportions" if copies else "predicted shares"},
and the difference between them makes up {between / (within + between):.0%} of the variance. It
raises the Fano factor from {page.number(within / mixed_mean)} to
{page.number((within + between) / mixed_mean)}.{gap} A one-promoter fit has only switching with
which to explain such noise. [Chapter 4](04_multi_promoter.py) puts the second promoter into the
model.""")

# %% tags=["example-only", "prose"]
by_class = summary.loc[["Small", "Middle", "Large"]].to_numpy()
comparison = {
    "Copies per cell": ["1.66", f"{2 - phi:.3f}"],
    "Small cells: number": ["842", f"{by_class[0, 0]:,.0f}"],
    "mean ± s.d.": ["13.26 ± 6.98", "{1:.2f} ± {2:.2f}".format(*by_class[0])],
    "Large cells: number": ["1,219", f"{by_class[2, 0]:,.0f}"],
    "mean ± s.d. ": ["22.48 ± 8.88", "{1:.2f} ± {2:.2f}".format(*by_class[2])],
}
page.say("## Where we differ from the source")
page.table(
    pd.DataFrame(comparison, index=["Published", "Ours"]).T,
    label="tab-source",
    caption="""The source's figures for *lacUV5* beside ours. Our table of counts was read off its
    histograms, so the agreement of the classes checks that reading and nothing more.""",
)
page.say(f"""We make three **corrections**.

- The source's 1.66 copies per cell is $2 - f$, which takes all ages to be equally common. Powell's
  distribution, which it uses for the threshold, gives {2 - phi:.3f}.
- It classifies cells as large at {cuts[2]:.0f} pixels or more, but its fit selects those above
  {cuts[2]:.0f}, and so loses 19 of them. We use one rule throughout.
- Its histograms stop short of the largest count. Ours hold every cell.

The areas also carry a warning. The standard deviation of their logarithm is
{np.log(areas).std():.3f}, yet an area that doubled over each cycle would give
{np.log(2) * age.std():.3f} with no scatter at all. So these areas do not simply double from
birth to division. The rule survives, because it uses only their order, but
our simulation cannot tell us how impure the real classes are.""")

# %% [markdown]
# ## What this does not show
#
# - A class cut by area has not had its genes counted. Large cells also have more polymerases and
#   more room, so a higher count does not by itself prove a second copy.
# - The [replication age](#term-replication-age) is an input. It depends on the gene's place on the
#   chromosome and on the growth rate. Bacteria that grow fast overlap their rounds of replication,
#   and can have four copies or more.
# - Powell's distribution holds in steady exponential growth, with division into equal halves. It
#   does not describe a tissue, a starved culture or a synchronised one.
# - We treat each class as being in a [steady state](#term-steady-state). That needs an mRNA whose
#   lifetime is much shorter than the cell cycle, as [Exercise](#ex-mrna-takes-time-to-catch-up)
#   shows.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: the typical cell
#
# Find the median age and the mean age of a steadily growing culture, in cell cycles. Call them
# `median_age` and `mean_age`, and compare them with the culture that we grew, `ages[30]`.

# %% [markdown] tags=["solution"]
# By [Equation](#eq-younger) the median solves $2\,(1 - 2^{-\tau}) = 1/2$, so it is $\log_2(4/3)$.
# Integrating by parts, the mean is the integral of $1 - C(\tau) = 2^{1 - \tau} - 1$ from 0 to 1,
# which is $1/\ln 2 - 1$.

# %% tags=["solution"]
median_age, mean_age = np.log2(4 / 3), 1 / np.log(2) - 1
print(f"The median is {median_age:.3f} and the mean {mean_age:.3f}.")
print(f"The simulation gives {np.median(ages[30]):.4f} and {ages[30].mean():.4f}.")

# %% tags=["check"]
middle, average = powell.age_at(0.5), integrate.quad(lambda t: t * powell.density(t), 0, 1)[0]
even = {"Young cells are commoner than old ones.": 0.5}
page.check(median_age, middle, wrong=even | {"That is the mean.": average})
page.check(mean_age, average, wrong=even | {"That is the median.": middle})

# %% [markdown] tags=["exercise"]
# ### Exercise: bursts that are not there
#
# A promoter never switches. Each copy gives a Poisson count with mean 50, and a share `phi` of the
# cells has one copy. Find the Fano factor of the whole culture, `false_fano`. What burst size would
# someone report who assumed one copy and the [bursty limit](#term-bursty-limit)? How does it depend
# on the mean?

# %% [markdown] tags=["solution"]
# Within each class the variance equals the mean, so the first line of
# [Equation](#eq-total-variance) is the overall mean, $50\,(2 - \phi)$. The second is
# $50^2\,\phi\,(1 - \phi)$. The apparent burst size is the Fano factor less one. It grows in
# proportion to the mean, so strong genes suffer most.

# %% tags=["solution"]
false_fano = 1 + 50 * phi * (1 - phi) / (2 - phi)
print(f"The Fano factor is {false_fano:.2f}: apparent bursts of {false_fano - 1:.2f} mRNAs.")

# %% tags=["check"]
never_bursts = rng.poisson(50 * (1 + (rng.random(10**6) > phi)))
expected = never_bursts.var() / never_bursts.mean()
page.check(
    false_fano,
    expected,
    rtol=0.03,
    wrong={
        "Add the variance within the classes.": expected - 1,
        "Divide by the mean of the whole culture.": expected * (2 - phi),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: mRNA takes time to catch up
#
# After replication the mean count does not double at once. In units of one copy's steady level it
# obeys $dm/d\tau = (g - m)/L$, where $g$ is the number of copies and $L$ is the mRNA's lifetime in
# cell cycles. At division $m$ halves. Find the cycle that repeats itself. Then write
# `class_ratio(L)`, the mean count of cells older than `replication_age` over that of younger ones.
# Try a bacterial mRNA ($L = 0.05$) and a long-lived mammalian one ($L = 0.5$).

# %% [markdown] tags=["solution"]
# The equation is linear, so $m$ is the sum of three parts: the first copy's level, what is left of
# the departure from it at birth, and the second copy's growing share:
#
# $$
# m(\tau) = 1 + (m_0 - 1)\,e^{-\tau/L} + \left(1 - e^{-\max(\tau - f,\,0)/L}\right) .
# $$
#
# Here $m_0$ is the level at birth. The cycle repeats if $m(1) = 2 m_0$, which gives
# $m_0 - 1 = -e^{-(1 - f)/L}/(2 - e^{-1/L})$. Average over each class with Powell's weights. Even
# perfect classes need not differ twofold.


# %% tags=["solution"]
def class_ratio(L):
    f, t = replication_age, np.linspace(0, 1, 10_001)
    at_birth = -np.exp(-(1 - f) / L) / (2 - np.exp(-1 / L))
    m = 2 + at_birth * np.exp(-t / L) - np.exp(-np.maximum(t - f, 0) / L)
    young, old = (np.average(m[part], weights=powell.density(t[part])) for part in (t < f, t >= f))
    return old / young


for L in (0.05, 0.5):
    print(f"For L = {L}, the ratio is {class_ratio(L):.3f}.")

# %% tags=["check"]
steps = (np.arange(2000) + 0.5) / 2000
level, course = 1.0, []
for t in np.tile(steps, 6):
    level += (1 + (t > replication_age) - level) / 0.5 / len(steps)
    course.append(level)
    level /= 2 if t == steps[-1] else 1
weighted, older = course[-len(steps) :] * powell.density(steps), steps > replication_age
by_steps = weighted[older].sum() / (1 - phi) / (weighted[~older].sum() / phi)
last = np.array(course[-len(steps) :])
page.check(
    class_ratio(0.5),
    by_steps,
    wrong={
        "Weight each age by Powell's density.": last[older].mean() / last[~older].mean(),
        "The count lags behind the number of copies.": 2,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: let the counts find the replication age
#
# Give each simulated cell a Poisson count with a mean of 10 per copy, using `has_two`. Sort the
# cells by `size`, their area with 10% scatter. Find the split into two groups that leaves the least
# sum of squares about the groups' own means. Turn the share of cells below it into an age,
# `found_age`. Then repeat with counts that are proportional to area and owe nothing to replication.
# What does the method report, and how would you know not to believe it? Compare
# `txkin.find_replication_age(counts, size)`.

# %% [markdown] tags=["solution"]
# Subtract the overall mean. If the first $k$ of $n$ counts then add up to $S_k$, a split there
# explains a sum of squares $S_k^2\,n/[k\,(n - k)]$. A best split always exists, even on a smooth
# slope, so it means something only if it fits better than the slope does. The library's
# `txkin.find_replication_age` makes that comparison, and returns `None` unless the step wins.
# Scatter blurs a true step, and draws the estimate towards the median age.


# %% tags=["solution"]
def best_split(y):
    n, k = len(y), np.arange(1, len(y))
    sums = np.cumsum(y[np.argsort(size)] - y.mean())[:-1]
    return powell.age_at(k[np.argmax(sums**2 / (k * (n - k)))] / n)


found_age = best_split(rng.poisson(10 * (1 + has_two)))
smooth = rng.poisson(10 * size)
print(f"With a true step at {replication_age:.3f}, the method finds {found_age:.3f}.")
print(f"With no step at all, it still finds {best_split(smooth):.3f}.")
print("For those counts the library returns", txkin.find_replication_age(smooth, size))

# %% tags=["check"]
# Without Poisson noise, the best split is where the sorted copy numbers differ most.
below = np.arange(1, len(size)) / len(size)
excess = np.cumsum(has_two[np.argsort(size)] - has_two.mean())[:-1]
split = below[np.argmax(excess**2 / (below * (1 - below)))]
page.check(
    found_age,
    powell.age_at(split),
    atol=0.05,  # four times the scatter that Poisson noise gives the split
    wrong={"That is the share of cells below the split. Turn it into an age.": split},
)
