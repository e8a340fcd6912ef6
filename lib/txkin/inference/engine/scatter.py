"""Intervals and tests that allow for the scatter between replicates.

This is a random-effects meta-analysis with Student's t in place of the normal (Hartung and Knapp
2001), and for equal replicates it is the t-test. It is joined to a likelihood's own interval by
adding variances (the method of variance estimates recovery, Zou and Donner 2008). Arrays have the
replicates along their last axis, and any leading axes are so many separate analyses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from txkin import rules
from txkin.inference.engine.likelihood import Evaluate
from txkin.inference.engine.newton import derivatives, stencil

#: The 97.5% point of the normal.
Z = 1.959963984540054
#: Replicates are weighted as if their true values scattered by this much, as is usual for slides.
#: A weight estimated from two or three of them would be mostly noise.
USUAL = 0.2
# A coordinate that one replicate cannot fix is taken to lie about this near that of them all.
_NEAR_THE_REST = 0.5
# The step of the finite differences: long enough that second differences are not lost in rounding.
_STEP = 3e-3
# Scatter is borrowed from no fewer analyses than this, and is worth no more degrees of freedom than
# that, since a few of any thousand scatter far more than the rest.
_FEWEST_LENDERS, _MOST_BORROWED = 20, 10.0


class Replicates(NamedTuple):
    """Each replicate's own estimate less the joint one, and its variance. NaN if it has none."""

    offset: np.ndarray
    variance: np.ndarray


class Scatter(NamedTuple):
    """What the replicates say about one estimate or one difference."""

    #: What weighing the replicates, and not the cells, adds to the estimate.
    shift: np.ndarray
    #: Its variance as the replicates show it, and that variance's degrees of freedom.
    seen: np.ndarray
    df: np.ndarray
    #: Its variance if they differed only by chance, and the part that a joint fit has counted.
    chance: np.ndarray
    counted: np.ndarray
    #: What a variance of 1 between the replicates would add to it.
    unit: np.ndarray | float = 0.0


class Prior(NamedTuple):
    """An expected variance between replicates, and the degrees of freedom that it is worth."""

    between: float
    df: float


def one_step(
    likelihood: Evaluate, x: np.ndarray, datasets: np.ndarray, cells: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns each replicate's quantities and their variances, after one Newton step from x.

    A replicate with few cells may have no finite maximum of its own. One step of scoring from the
    joint fit always exists, and to first order is as good (Le Cam's one-step estimator).

    Args:
        x: The starts, by analysis, replicate and coordinate.
        datasets: The data set of each analysis and replicate.
        cells: The cells of each, in proportion to which they share the joint curvature.
        free: The coordinates that every replicate fixes well, and that need no help.

    Returns:
        Two arrays, by analysis, quantity and replicate.
    """
    n, replicates, d = x.shape
    steps = _STEP * stencil(d)
    ll, quantities = likelihood((x[:, :, None] + steps).reshape(-1, d), datasets.repeat(len(steps)))
    ll = ll.reshape(n * replicates, -1)
    usable = np.isfinite(ll).all(axis=1) & (cells.ravel() > 0)
    score, hessian = derivatives(np.where(usable[:, None], ll, 0), np.full((len(ll), d), _STEP))
    curvature, axes = np.linalg.eigh(-hessian.reshape(n, replicates, d, d).sum(axis=1))
    joint = (axes * np.abs(curvature)[:, None]) @ axes.swapaxes(1, 2)
    information = (cells / cells.sum(axis=1, keepdims=True))[..., None, None] * joint[:, None]
    quantities = quantities.reshape(n, replicates, len(steps), -1)
    slope = (quantities[:, :, 1 : d + 1] - quantities[:, :, d + 1 : 2 * d + 1]) / (2 * _STEP)
    own, variance = scored(score.reshape(n, replicates, d), information, slope, free)
    own += quantities[:, :, 0]
    own[~usable.reshape(n, replicates)] = np.nan
    return own.swapaxes(1, 2), variance.swapaxes(1, 2)


def scored(
    score: np.ndarray, information: np.ndarray, slope: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns how far one step of scoring moves each quantity, and the variance of that.

    `slope` holds the quantities' gradients, with the coordinates and then the quantities last.
    """
    restraint = np.diag(np.where(free, 1e-6, _NEAR_THE_REST**-2))
    gain = np.linalg.solve(information + restraint, slope)
    return (score[..., None] * gain).sum(axis=-2), (gain * (information @ gain)).sum(axis=-2)


def of_one(replicates: Replicates) -> Scatter:
    """Returns the scatter of one group's estimate."""
    return of_groups([replicates])[0]


def of_groups(groups: Sequence[Replicates]) -> list[Scatter]:
    """Returns the scatter of each group's estimate, which all the groups measure together."""
    return _regress(groups, _membership(groups), np.eye(len(groups)))


def of_differences(
    groups: Sequence[Replicates], pairs: Sequence[np.ndarray] | None
) -> list[Scatter]:
    """Returns the scatter of each later group's estimate less the first's.

    `pairs` numbers each group's replicates. Those of one number share an effect, wherever that
    leaves a difference that can be estimated and some scatter to judge it against.
    """
    design, contrasts = _membership(groups), np.eye(len(groups))[1:] - np.eye(len(groups))[0]
    apart = _regress(groups, design, contrasts)
    if pairs is None:
        return apart
    labels = np.concatenate(pairs)
    together = _regress(
        groups, np.hstack([design, labels[:, None] == np.unique(labels)]), contrasts
    )
    return [_where(a.df > 0, a, b) for a, b in zip(together, apart, strict=True)]


def moderated(scatter: Scatter, prior: Prior | None) -> Scatter:
    """Returns a scatter drawn towards a prior, and surer for it (Smyth 2004)."""
    if prior is None:
        return scatter
    added, expected = prior.df * (scatter.df > 0), scatter.chance + prior.between * scatter.unit
    seen = scatter.seen + (expected - scatter.seen) * added / np.maximum(scatter.df + added, 1)
    return scatter._replace(seen=seen, df=scatter.df + added)


def steadied(scatter: Scatter) -> Scatter:
    """Returns a scatter with the stated prior, wherever it has too few degrees of freedom."""
    with_prior = moderated(scatter, Prior(rules.PRIOR_SCATTER**2, rules.PRIOR_DF))
    return _where(scatter.df <= rules.FEW_DF, with_prior, scatter)


def learned(scatter: Scatter) -> Prior | None:
    """Returns the prior that many analyses suggest, from the moments of their log variances."""
    _, seen, df, chance, _, unit = np.array(scatter)[:, (scatter.df > 0) & (scatter.seen > 0)]
    if len(df) < _FEWEST_LENDERS:
        return None
    logs = np.log(seen) - special.digamma(df / 2) + np.log(df / 2)
    between = np.append(0, np.geomspace(1e-4, 10, 200))
    ratios = logs - np.log(chance + between[:, None] * unit)
    spread = (
        ratios[np.abs(ratios.mean(axis=1)).argmin()].var() - special.polygamma(1, df / 2).mean()
    )
    worth = np.linspace(0.5, _MOST_BORROWED, 96)
    prior_df = worth[np.abs(special.polygamma(1, worth / 2) - spread).argmin()]
    due = np.log(prior_df / 2) - special.digamma(prior_df / 2)
    return Prior(between[np.abs(ratios.mean(axis=1) - due).argmin()], prior_df)


def draws(scatter: Scatter, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Returns random offsets that add to a posterior the scatter that its fit has not counted."""
    df = np.maximum(scatter.df, 1)
    variance = (scatter.seen * df / rng.chisquare(df, shape) - scatter.counted).clip(min=0)
    return np.where(scatter.df > 0, scatter.shift + np.sqrt(variance) * rng.normal(size=shape), 0)


def shrunk(replicates: Replicates) -> tuple[np.ndarray, np.ndarray]:
    """Returns the replicates' true offsets from their mean, and the variance among those.

    The offsets are empirical Bayes estimates, which are all zero if chance explains the scatter.
    """
    scatter = of_one(replicates)
    known = np.isfinite(replicates.offset) & np.isfinite(replicates.variance)
    between = np.maximum(scatter.seen - scatter.chance, 0) * known.sum(axis=-1) * (scatter.df > 0)
    with np.errstate(invalid="ignore"):
        share = between[..., None] / (between[..., None] + replicates.variance)
    return np.nan_to_num(share * (replicates.offset - scatter.shift[..., None])), between


def widened(table: np.ndarray, scatter: Scatter) -> np.ndarray:
    """Returns (estimate, low, high) along the last axis, with the scatter allowed for.

    With no degrees of freedom there is no scatter to see, and nothing changes.
    """
    estimate, low, high = np.moveaxis(table, -1, 0)
    between = _between(scatter, Z)
    ends = []
    with np.errstate(invalid="ignore"):
        for side, end in ((-1, low), (1, high)):
            # An estimate at a limit is no place to measure from, so the end itself serves.
            centre = np.where(np.isfinite(estimate), estimate, end)
            rest = np.maximum((end - centre) ** 2 - Z**2 * scatter.counted, 0)
            ends.append(np.where(np.isinf(end), end, centre + side * np.sqrt(between + rest)))
        wide = np.stack([estimate, *ends], axis=-1) + scatter.shift[..., None]
    return np.where((scatter.df > 0)[..., None], wide, table)


def p_value(distance: np.ndarray, chi2: np.ndarray, scatter: Scatter) -> np.ndarray:
    """Returns the level at which the interval of `widened` would just reach the null value.

    Args:
        distance: The joint fit's estimate less the null value.
        chi2: That fit's likelihood ratio statistic against the null.
    """
    plain = special.chdtrc(1, chi2)
    with np.errstate(divide="ignore", invalid="ignore"):
        # An estimate at a limit is at least as far out as its test says.
        far = np.sign(distance) * np.sqrt(chi2 * scatter.counted)
        distance = np.where(np.isfinite(distance), distance, np.nan_to_num(far))
        rest = np.maximum(np.where(chi2 > 0, distance**2 / chi2, np.inf) - scatter.counted, 0)
        p = p_at(distance + scatter.shift, rest, scatter)
    return np.where((scatter.df > 0) & ~np.isnan(chi2), p, plain)


def p_at(distance: np.ndarray, rest: np.ndarray | float, scatter: Scatter) -> np.ndarray:
    """Returns the p-value of a distance, whose variance is the scatter's and `rest` besides."""
    # Bisect for the normal score. Past 37, a p-value cannot be told from zero.
    low, high = np.zeros(distance.shape), np.full(distance.shape, 37.0)
    for _ in range(30):
        z = (low + high) / 2
        inside = _between(scatter, z) + z**2 * rest < distance**2
        low, high = np.where(inside, z, low), np.where(inside, high, z)
    return 2 * special.ndtr(-low)


def _between(scatter: Scatter, z: np.ndarray | float) -> np.ndarray:
    """The squared half-width at a normal score: the t interval's, but no less than chance gives."""
    t = special.stdtrit(np.maximum(scatter.df, 1), special.ndtr(-z)).clip(-1e100, 1e100)
    return np.maximum(t**2 * scatter.seen, z**2 * scatter.chance)


def _counted(replicates: Replicates) -> np.ndarray:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / np.where(np.isnan(replicates.offset), 0, 1 / replicates.variance).sum(axis=-1)


def _where(chosen: np.ndarray, this: Scatter, other: Scatter) -> Scatter:
    return Scatter(*np.where(chosen, np.array(this), np.array(other)))


def _membership(groups: Sequence[Replicates]) -> np.ndarray:
    return np.eye(len(groups)).repeat([group.offset.shape[-1] for group in groups], axis=0)


def _regress(
    groups: Sequence[Replicates], design: np.ndarray, contrasts: np.ndarray
) -> list[Scatter]:
    """Weighted least squares for some contrasts of the groups, which are the first columns."""
    replicates = [np.concatenate(parts, axis=-1) for parts in zip(*groups, strict=True)]
    known = np.isfinite(replicates[0] + replicates[1])
    y, variance = (np.where(known, values, 0)[..., None, :] for values in replicates)
    root = known[..., None, :] / np.sqrt(variance + USUAL**2)
    weighted = root.mT * design
    inverse = np.linalg.pinv(weighted, rtol=1e-10)
    leverage = np.vecdot(weighted, inverse.mT)[..., None, :]
    residual = root * y - (root * y) @ inverse.mT @ weighted.mT
    df = np.round(known.sum(axis=-1, keepdims=True) - leverage.sum(axis=-1))
    # DerSimonian and Laird's moment estimate. It may be negative, as the t-test needs it to be.
    free, squares = root**2 * (1 - leverage), np.vecdot(residual, residual)
    between = (squares - np.vecdot(free, variance)) / np.where(df > 0, free.sum(axis=-1), np.inf)
    lever = contrasts @ inverse[..., : len(groups), :]
    weights = lever * root
    chance, unit = np.vecdot(weights**2, variance), np.vecdot(weights, weights)
    # Hartung and Knapp's own estimate is the same for equal replicates. For unequal ones either can
    # be far too small, so the larger is taken.
    seen = np.maximum(
        chance + between * unit, squares / np.maximum(df, 1) * np.vecdot(lever, lever)
    )
    # A difference that the design confounds, as with no pair in common, has no estimate.
    wanted = np.pad(contrasts, [(0, 0), (0, design.shape[1] - len(groups))])
    df = df * (np.abs(weights @ design - wanted).max(axis=-1) < 1e-6)
    each = np.stack([_counted(group) for group in groups], axis=-1)[..., None, :]
    counted = np.where(contrasts != 0, each, 0).sum(axis=-1)
    fields = np.array([np.vecdot(weights, y), seen, df, chance, counted, unit])
    return [Scatter(*own) for own in np.moveaxis(fields, -1, 0)]
