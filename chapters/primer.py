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
# # A primer on master equations and inference
#
# **How do we get from reactions to probabilities, and from counts back to rates?**
#
# The book uses two sets of tools. A [*master equation*](#term-master-equation) turns a list of
# reactions into the probability of each count. *Inference* runs the other way, from counts to rates
# and to the choice of a model. This page shows both on examples small enough to do by hand. It
# assumes calculus, conditional probability and some Python. If you can do the exercises, go
# straight to [Chapter 1](01_peccoud_ycart.py).

# %% tags=["parameters"]
n_cells = 60  # cells in each simulated experiment
seed = 0  # seed of the random numbers

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from scipy import integrate, optimize, special, stats

from txkin import InputError, page
from txkin.inference import diagnostics
from txkin.plots import style

style.use()
rng = np.random.default_rng(seed)
K_ON = r"Switching on, $k_\mathrm{on}$ (per lifetime)"
if not 30 <= n_cells <= 300:
    raise InputError(f"The grids on this page suit 30 to 300 cells, not {n_cells:,}.")

# %% [markdown]
# ## A master equation balances flows of probability
#
# A gene makes mRNAs at the rate $r$, and each one decays at the rate $\gamma$. A *rate* is a
# probability per unit time: in a short time $dt$, a cell with $m$ mRNAs gains one with probability
# $r\,dt$ and loses one with probability $\gamma m\,dt$. The wait for the next event of either kind
# is then exponential, with mean $1/(r + \gamma m)$, and the event is a birth with probability
# $r/(r + \gamma m)$. That is all we need to simulate a cell.

# %%
r, gamma = 5.0, 1.0
times, counts = [0.0], [0]
while times[-1] < 2000:
    total = r + gamma * counts[-1]
    times.append(times[-1] + rng.exponential(1 / total))
    counts.append(counts[-1] + (1 if rng.random() < r / total else -1))

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 2.8), sharey=True, width_ratios=[2, 1])
early = np.searchsorted(times, 20)
left.step(times[:early], counts[:early], where="post", color=style.BLACK, linewidth=1)
left.set(xlabel="Time (mRNA lifetimes)", ylabel="mRNAs, $m$", yticks=range(0, 20, 5))
share = np.bincount(counts[:-1], np.diff(times)) / times[-1]
m = np.arange(len(share))
right.barh(m, share, label="simulated", **style.DATA_BARS)
right.plot(stats.poisson.pmf(m, r / gamma), m, label="Poisson", **style.FIT)
right.set(xlabel="Share of time")
right.legend(loc="upper right")
page.figure(
    fig,
    label="fig-birth-death",
    caption="""One cell's count never settles (left), but the share of time that it spends at each
    value does (right). The curve is [Equation](#eq-poisson).""",
    alt="A jagged trace of the count against time, beside its histogram and a Poisson curve.",
)

# %% [markdown]
# Let $P(m, t)$ be the probability of $m$ mRNAs at time $t$. A cell arrives at $m$ by a birth from
# $m - 1$ or a death from $m + 1$, and leaves by either event. Gains less losses give the *master
# equation*, with $P(-1, t) = 0$:
#
# $$
# \frac{dP(m)}{dt} = r\,P(m-1) + \gamma\,(m+1)\,P(m+1) - (r + \gamma m)\,P(m) .
# $$ (eq-master)
#
# At [*steady state*](#term-steady-state) no probability changes, including that of having $m$ mRNAs
# or fewer. The only way out of that range is from $m$ to $m + 1$, so this flow must equal the flow
# back: $r\,P(m) = \gamma\,(m+1)\,P(m+1)$. With $\mu = r/\gamma$, each step up multiplies $P$ by
# $\mu/(m+1)$, and $P(m) = P(0)\,\mu^m/m!$. The probabilities add up to one, which fixes $P(0)$:
#
# $$
# P(m) = \frac{\mu^m e^{-\mu}}{m!} .
# $$ (eq-poisson)
#
# This is the *Poisson distribution*, whose mean and variance are both $\mu$. Only the ratio
# $r/\gamma$ appears. A snapshot has no clock in it, which is why Part I measures time in mRNA
# lifetimes, $1/\gamma$.
#
# ## The likelihood scores each value of a parameter
#
# Now count the mRNAs in $n$ independent cells, and find $m_i$ in cell $i$. The probability of the
# whole data set is the product of the cells' probabilities. Read as a function of $\mu$, with the
# data fixed, it is the [*likelihood*](#term-likelihood) $L(\mu)$. We work with its logarithm:
#
# $$
# \ell(\mu) = \sum_i \ln P(m_i \mid \mu) = S \ln \mu - n\mu + \text{constant},
# \qquad S = \sum_i m_i .
# $$
#
# Setting $d\ell/d\mu = 0$ gives the *maximum-likelihood estimate*, $\hat\mu = S/n$. Values nearby
# explain the data almost as well. How far may we go? With enough data, $\ell$ is a parabola near
# its peak, $\ell(\mu) \approx \ell(\hat\mu) - (\mu - \hat\mu)^2/2\sigma^2$, and from one experiment
# to the next $\hat\mu$ is normal about the truth with that same $\sigma$. (Here the curvature gives
# $\sigma^2 = \hat\mu/n$, which is indeed the variance of an average of $n$ Poisson counts.) The
# estimate falls within $1.96\,\sigma$ in 95% of experiments. So the values with $\ell$ within
# $1.96^2/2 = 1.92$ of the peak form a *95% confidence interval*. We can test that promise.

# %%
S = rng.poisson(r / gamma, (10_000, n_cells)).sum(axis=1)
mu_hat, mu = S / n_cells, r / gamma
fall = S * np.log(mu_hat / mu) - n_cells * (mu_hat - mu)  # from the peak down to the true mean

# %% tags=["prose"]
page.say(f"""In {len(S):,} simulated experiments of {n_cells} cells, the interval holds the true
mean {(fall < 1.92).mean():.1%} of the time. This share is called its *coverage*.""")

# %% [markdown]
# ## A profile deals with the other parameters
#
# Many genes make mRNA in bursts. Let a promoter turn on at the rate $k_\mathrm{on}$, make $Y$ mRNAs
# on average, and turn off again at once. The count then has a
# [*negative binomial*](#term-negative-binomial) distribution, with mean $k_\mathrm{on} Y$ and a
# variance $1 + Y$ times that. [Chapter 1](01_peccoud_ycart.py) derives it. Now there are two
# unknowns, and a change in one can be offset by a change in the other. The
# [*profile likelihood*](#term-profile-likelihood) of $k_\mathrm{on}$ allows for that: at each of
# its values, take the best $Y$,
#
# $$
# \ell_\mathrm{p}(k_\mathrm{on}) = \max_Y\, \ell(k_\mathrm{on}, Y) ,
# $$
#
# and apply the rule of 1.92 to this curve. If it never falls that far on one side, the interval is
# open, and we say that the parameter is [*not identified*](#term-identified).

# %%
k_true, Y_true = 2.0, 4.0
data = rng.negative_binomial(k_true, 1 / (1 + Y_true), n_cells)
values, cells = np.unique(data, return_counts=True)


def log_likelihood(k_on, Y):
    log_P = stats.nbinom.logpmf(values, k_on[..., None], 1 / (1 + Y[..., None]))
    return log_P @ cells  # each count's ln P, times the cells that have it


k_on, Y = np.geomspace(0.1, 40, 300), np.geomspace(0.1, 80, 300)
surface = log_likelihood(k_on, Y[:, None])  # Y in rows, k_on in columns
profile = surface.max(axis=0) - surface.max()
interval = k_on[profile > -1.92][[0, -1]]

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3), sharex=True)
left.contour(
    k_on, Y, surface.max() - surface, [1.92, 6, 15], colors=style.BLUE, linewidths=[2, 1, 0.5]
)
left.plot(k_true, Y_true, "x", color=style.BLACK)
left.set(
    xscale="log", yscale="log", xlim=(0.4, 12), ylim=(0.6, 25), ylabel="Burst size, $Y$ (mRNAs)"
)
right.plot(k_on, profile, **style.FIT)
right.fill_between(k_on, -1.92, profile, where=profile > -1.92, **style.BAND)
right.axvline(k_true, **style.TRUTH)
right.set(ylim=(-6, 0.4), ylabel="Log-likelihood − maximum")
for axis in (left.xaxis, left.yaxis):
    axis.set_ticks([1, 3, 10], ["1", "3", "10"])
for ax in (left, right):
    ax.set_xlabel(K_ON)
page.figure(
    fig,
    label="fig-profile",
    caption="""Left: contours of the log-likelihood, 1.92, 6 and 15 below its peak, with the truth
    as a cross. They form a ridge, because the data fix the mean better than either factor.
    Right: the profile is that ridge seen from the side, and the interval (shaded) is the width of
    the innermost contour. The dashed line is the truth.""",
    alt="Elongated contours of the likelihood in two parameters, beside the profile of one.",
)
page.say(f"""The estimated rate is {k_on[profile.argmax()]:.2f}, with the 95% profile interval
{interval[0]:.2f} to {interval[1]:.2f}. The truth is {k_true:g}.""")

# %% [markdown]
# ## A prior turns the likelihood into a probability
#
# The likelihood is not a probability distribution for the parameters, $\theta$. To get one, we must
# say what we believed before the experiment, as a [*prior*](#term-prior) density $\pi(\theta)$. The
# joint probability of parameters and data can be written in two ways,
# $p(\theta \mid \text{data})\,p(\text{data}) = p(\text{data} \mid \theta)\,\pi(\theta)$. On the
# right is the likelihood. Dividing by $Z = p(\text{data})$ gives *Bayes' theorem* for the
# [*posterior*](#term-posterior):
#
# $$
# p(\theta \mid \text{data}) = \frac{L(\theta)\,\pi(\theta)}{Z}, \qquad
# Z = \int L(\theta)\,\pi(\theta)\,d\theta .
# $$ (eq-bayes)
#
# Where the likelihood is sharp, the prior hardly matters. Where it is flat, the posterior *is* the
# prior. No prior is neutral: one that is flat in a rate gives the range 10 to 100 ten times the
# weight of 1 to 10, and one that is flat in its logarithm gives them the same. We take
# $\theta = (\ln k_\mathrm{on}, \ln Y)$, with independent normal priors. For the posterior of
# $k_\mathrm{on}$ alone, we *integrate* over $Y$, where the profile maximised.


# %%
def log_prior(log_k, log_Y):
    return stats.norm.logpdf(log_k, 0, 2) + stats.norm.logpdf(log_Y, 1, 2)


log_joint = surface + log_prior(np.log(k_on), np.log(Y)[:, None])
marginal = special.softmax(log_joint).sum(axis=0)  # softmax: exponentiate, and scale the sum to 1

# %% [markdown]
# ## A random walk can stand in for the integral
#
# A grid of 300 points a side needs $300^d$ of them for $d$ parameters.
# [*Markov chain Monte Carlo*](#term-mcmc) (MCMC) draws samples from the posterior instead. In its
# simplest form, the Metropolis algorithm, we propose a random step from $\theta$ to $\theta'$, as
# likely as its reverse, and accept it with probability
# $\min[1,\, p(\theta' \mid \text{data})/p(\theta \mid \text{data})]$. Otherwise we stay, and count
# $\theta$ again. The unknown $Z$ cancels in the ratio.
#
# It works because flows balance, as in the steady state of [Equation](#eq-master). If walkers are
# spread as the posterior is, the flow from $\theta$ to $\theta'$ is proportional to the density at
# $\theta$ times the chance of accepting. That product is the smaller of the two densities. So is
# the flow back, and the spread stays as it is.


# %%
def log_posterior(theta):
    return log_likelihood(*np.exp(theta.T)) + log_prior(*theta.T)


theta = rng.normal(1, 1, (16, 2))  # 16 independent walkers
height, path = log_posterior(theta), []
for _ in range(5000):
    proposal = theta + rng.normal(0, 1.5 / np.sqrt(n_cells), theta.shape)
    new = log_posterior(proposal)
    accept = np.log(rng.random(len(theta))) < new - height
    theta, height = np.where(accept[:, None], proposal, theta), np.where(accept, new, height)
    path.append(np.exp(theta[:, 0]))
chains = np.transpose(path)[:, 500:]  # the first steps still remember the start

# %% tags=["hide-input"]
low, high = diagnostics.hpd(chains)
fig, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3))
left.semilogy(np.array(path)[:400, :4], linewidth=0.7)
left.yaxis.set_major_formatter("{x:g}")
left.yaxis.set_minor_formatter("")
left.set(xlabel="Step", ylabel=K_ON)
reach = np.quantile(chains, [0, 0.999]) * [0.8, 1.25]
right.hist(chains.ravel(), 50, range=reach, density=True, label="MCMC", **style.DATA_BARS)
right.plot(k_on, marginal / np.gradient(k_on), label="grid", **style.FIT)
right.axvspan(low, high, label="95% HPD", zorder=0, **style.BAND)
right.set(xlabel=K_ON, ylabel="Posterior density", xlim=reach)
right.legend(loc="upper right")
page.figure(
    fig,
    label="fig-walkers",
    caption="""Left: four walkers forget where they began. Right: the later steps of all the walkers
    reproduce the posterior that the grid gave.""",
    alt="Traces of four random walks, beside a histogram of their draws under the exact posterior.",
)
r_hat = diagnostics.r_hat(chains)
page.say(rf"""The posterior's median is {np.median(chains):.2f}. The shortest interval that
holds 95% of the posterior, its *highest posterior density* (HPD) interval, is {low:.2f} to
{high:.2f}. The posterior's peak is the *maximum a posteriori* ([MAP](#term-map)) estimate. It and
the HPD interval depend on whether we work in the rate or its logarithm; the median does not
([Figure](02_thermodynamic_prior.py#fig-jacobian) shows why).

Successive steps are alike, so these {chains.size:,} draws are worth only
{diagnostics.effective_samples(chains):,.0f} independent ones: their
[*effective sample size*](#term-effective-sample-size). The
statistic $\hat R$ compares the spread of all the draws with the spread within each walker, and
should be below 1.01. Here it is
{r_hat:.3f}{"" if r_hat < 1.01 else ", so the walk should be longer"}.""")

# %% [markdown]
# The two kinds of interval answer different questions. A profile interval uses no prior, and its
# 95% is a share of repeated experiments. An HPD interval's 95% is a degree of belief, given the
# prior. When they differ much, the prior is usually doing the work.
#
# ## The evidence charges a model for its freedom
#
# The constant $Z$ in [Equation](#eq-bayes) is the probability of the data under the model as a
# whole, and is called the [*evidence*](#term-evidence). It is the likelihood *averaged* over the
# prior, where a fit takes the maximum. Roughly,
#
# $$
# Z \approx L(\hat\theta) \times \frac{\text{width of the posterior}}{\text{width of the prior}} ,
# $$ (eq-occam)
#
# with one such fraction for each parameter. A parameter that has to be tuned finely must repay that
# cost with a better fit. The ratio of two models' evidences, the *Bayes factor*, multiplies the
# odds that we gave them beforehand. A difference of 3 in $\ln Z$ is a factor of 20. We compare
# bursts with the Poisson, giving $\ln \mu$ a normal prior of mean 1 and standard deviation 2.

# %%
box = np.log(k_on[1] / k_on[0]) * np.log(Y[1] / Y[0])  # the area of one box of the grid
log_Z_bursts = special.logsumexp(log_joint) + np.log(box)

log_mu, step = np.linspace(-3, 5, 2000, retstep=True)
poisson = stats.poisson.logpmf(values, np.exp(log_mu)[:, None]) @ cells
log_Z_poisson = special.logsumexp(poisson + stats.norm.logpdf(log_mu, 1, 2)) + np.log(step)

# %% tags=["prose"]
gain = log_Z_bursts - log_Z_poisson
verdict = "favour bursts" if gain > 3 else "favour the Poisson" if gain < -3 else "do not decide"
page.say(rf"""Bursts raise the maximum log-likelihood by {surface.max() - poisson.max():.1f} over
the Poisson, and $\ln Z$ by {gain:.1f}. These counts {verdict}.""")

# %% [markdown]
# ## None of this shows that a model is right
#
# Intervals assume the model, and the evidence only ranks the models that we thought of. It also
# depends on the width of each prior, however many cells there are. So the book always does two more
# things. It fits simulated data, where the truth is known. And it compares the fit with the real
# data, asking how often the model itself would give so large a mismatch: that chance is the
# [*$p$-value*](#term-p-value) of a test of fit.

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise: how fast does the mean settle?
#
# Multiply [Equation](#eq-master) by $m$ and sum over $m$ to get an equation for the mean. Starting
# from no mRNA, how many lifetimes does the mean take to reach 90% of its final value? Call it
# `t_90`.

# %% [markdown] tags=["solution"]
# Shift the index in each gain term, so that every sum is over $P(m)$. Births leave
# $r\,[(m + 1) - m] = r$, and deaths $\gamma m\,[(m - 1) - m] = -\gamma m$. So
# $d\langle m \rangle/dt = r - \gamma \langle m \rangle$, and
# $\langle m \rangle = \mu\,(1 - e^{-\gamma t})$. The time is set by decay alone, whatever $r$ is.

# %% tags=["solution"]
t_90 = np.log(10)
mean = integrate.solve_ivp(lambda t, m: r - gamma * m, (0, t_90), [0], rtol=1e-6).y[0, -1]
print(f"After {t_90:.2f} lifetimes, the mean is {mean / (r / gamma):.0%} of its final value.")

# %% tags=["check"]
page.check(
    t_90,
    2.303,
    wrong={
        "That is when it has come a tenth of the way.": -np.log(0.9),
        "That is in half-lives, and a lifetime is longer.": np.log2(10),
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: what do ten empty cells say?
#
# Ten cells hold no mRNA at all. For the Poisson model, find the upper end of the 95% posterior
# interval for $\mu$ that starts at zero, with a prior that is flat in $\mu$. Call it `upper`.
# Compare it with the rule of 1.92. What happens with a prior that is flat in $\ln \mu$?

# %% [markdown] tags=["solution"]
# The likelihood is $e^{-10\mu}$, so the posterior is exponential and 5% of it lies beyond
# $\ln(20)/10$. The rule of 1.92 gives $0.192$, but its parabola is no guide when the peak is at an
# edge. A prior flat in $\ln \mu$ has the density $1/\mu$, and $e^{-10\mu}/\mu$ has an infinite
# integral near zero: there is no posterior. With so little data, the assumptions decide.

# %% tags=["solution"]
upper = optimize.brentq(lambda mu: np.exp(-10 * mu) - 0.05, 0, 5)
print(f"The upper end is {upper:.3f} mRNAs per cell.")

# %% tags=["check"]
page.check(
    upper,
    np.log(20) / 10,
    wrong={
        "That is the rule of 1.92. Integrate the posterior instead.": 0.192,
        "The interval starts at zero, so all of the 5% lies above it.": np.log(40) / 10,
    },
)

# %% [markdown] tags=["exercise"]
# ### Exercise: a vague prior is not harmless
#
# Make the prior on $\ln \mu$ in the Poisson model a hundred times wider. Predict the change in
# $\ln Z$ and in the posterior mean of $\mu$, then compute both. Set `change` to the new $\ln Z$
# less the old.

# %% [markdown] tags=["solution"]
# The prior is nearly constant across the likelihood's peak, so the posterior hardly moves. But by
# [Equation](#eq-occam) the evidence is about a hundred times smaller, so $\ln Z$ falls by about
# $\ln 100$ (a little less, since the peak was not at the narrow prior's centre). A vague prior is
# safe for estimating a parameter, and unsafe for comparing models.

# %% tags=["solution"]
narrow, wide = (poisson + stats.norm.logpdf(log_mu, 1, width) for width in (2, 200))
change = special.logsumexp(wide) - special.logsumexp(narrow)
before, after = special.softmax([narrow, wide], axis=1) @ np.exp(log_mu)
print(f"The mean goes from {before:.3f} to {after:.3f}, and ln Z changes by {change:.2f}.")

# %% tags=["check"]
expected = (np.log(data.mean()) - 1) ** 2 / 8 - np.log(100)
page.check(
    change,
    expected,
    atol=0.02,
    wrong={
        "Take the old value from the new one.": -expected,
        "That is the rough prediction. Now compute it.": -np.log(100),
    },
)
