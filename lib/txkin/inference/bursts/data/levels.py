"""Mean expression, and its fold change, which need no model of the promoter."""

from typing import NamedTuple

import numpy as np
from scipy import special

from txkin.inference.engine import scatter
from txkin.observations.cells import Cells

# Half a molecule keeps the logarithm of an empty sample finite (Jeffreys' prior for a Poisson).
_HALF = 0.5
# A normal prior of this variance keeps a slope finite where few cells express, and is otherwise
# idle.
_VAGUE = 9.0


class Levels(NamedTuple):
    """Sums over the cells of each replicate, along the last axis. Leading axes are genes."""

    cells: np.ndarray
    expressing: np.ndarray
    total: np.ndarray
    #: The sum of the cells' expected counts, relative to one copy in a cell of the reference size.
    exposure: np.ndarray
    #: The sum of squared differences between counts and their expectations.
    squares: np.ndarray
    #: The variance that fitted slopes, such as the exponent of size, add to the log of the mean.
    from_slopes: float = 0.0
    #: The standard error of each of those slopes.
    slope_errors: tuple[float, ...] = ()

    @property
    def log_means(self) -> np.ndarray:
        """The log of each replicate's mean count; NaN if it has no cells."""
        with np.errstate(divide="ignore"):
            return np.where(self.cells > 0, np.log((self.total + _HALF) / self.exposure), np.nan)

    def as_one_gene(self) -> "Levels":
        """Returns the same sums with a leading axis."""
        return self._replace(**{name: getattr(self, name)[None] for name in self._fields[:5]})

    @property
    def replicates(self) -> scatter.Replicates:
        """The same, with the variance of each."""
        fano = np.maximum(self.squares / np.maximum(self.total, 1), 1)
        return scatter.Replicates(self.log_means, fano / (self.total + _HALF))

    @property
    def factors(self) -> np.ndarray:
        """Each replicate's factor on transcription, with a geometric mean of about 1.

        The mean of a few cells is mostly chance, and a fit would take it for exact. So each is
        drawn towards the rest, as far as its error outweighs the scatter between replicates.
        """
        logs, variance = self.replicates
        known = ~np.isnan(logs)

        def average(values: np.ndarray) -> np.ndarray:
            total = np.nansum(values, axis=-1, keepdims=True)
            return total / np.maximum(known.sum(axis=-1, keepdims=True), 1)

        offsets = logs - average(logs)
        between = np.maximum(average(offsets**2 - variance), scatter.USUAL**2)
        return np.exp(np.nan_to_num(offsets * between / (between + variance)))


def measure(
    cells: Cells, replicate: np.ndarray, covariates: np.ndarray
) -> tuple[Levels, np.ndarray]:
    """Returns the sums of each replicate, and the slopes.

    Args:
        cells: Complete rows. Their exposure is copies × size, times the covariates' effect.
        replicate: The number of each row's replicate, from zero up.
        covariates: A column for each slope of ln(count), which is fitted within the replicates by
            Poisson regression. That is consistent whatever the promoter does.
    """
    counts, frequency, copies, size = cells

    def sums(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(replicate, frequency * values, minlength=1)

    total, slopes, from_slopes = sums(counts), np.zeros(covariates.shape[1]), 0.0
    errors = np.full(len(slopes), np.inf)
    for _ in range(50):
        exposure = copies * size * np.exp(covariates @ slopes)
        with np.errstate(invalid="ignore"):
            expected = exposure * (total / sums(exposure))[replicate]
        if not (len(slopes) and total.any()):
            break
        means = (
            np.column_stack([sums(exposure * x) for x in covariates.T]) / sums(exposure)[:, None]
        )
        centred = covariates - means[replicate]
        inverse = np.linalg.inv(
            (centred.T * (frequency * expected)) @ centred + np.eye(len(slopes)) / _VAGUE
        )
        step = inverse @ (centred.T @ (frequency * (counts - expected)) - slopes / _VAGUE)
        # Huber's sandwich, since counts vary far more than a Poisson's.
        lever = centred @ inverse @ (total @ means / total.sum())
        from_slopes = float(frequency @ (lever * (counts - expected)) ** 2)
        errors = np.sqrt((frequency * (counts - expected) ** 2) @ (centred @ inverse) ** 2)
        if np.abs(step).max() < 1e-8:
            break
        slopes += step.clip(-0.5, 0.5)
    squares = sums((counts - expected) ** 2)
    seen = sums(1), sums(counts > 0), total, sums(exposure), squares
    return Levels(*seen, from_slopes, tuple(errors.tolist())), slopes


def fold_change(first: Levels, second: Levels, spread: scatter.Scatter) -> np.ndarray:
    """Returns the second mean over the first, its 95% interval and the p-value of no change.

    Those four lie along the last axis. Where replicates give degrees of freedom, the fold is that
    of their geometric means, and it is judged against their `spread`.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        out = _between_samples(first, second)
        slopes = first.from_slopes + second.from_slopes
        half = np.sqrt(slopes) * scatter.Z
        spread = spread._replace(counted=0 * spread.counted)
        table = np.exp(
            scatter.widened(np.broadcast_to([0, -half, half], out[..., :3].shape), spread)
        )
        p = scatter.p_at(spread.shift, slopes, spread)
        # A group with no mRNA at all gives only a bound, and the looser of the two is kept.
        loose = np.stack(
            [
                out[..., 0],
                np.fmin(table, out[..., :3])[..., 1],
                np.fmax(table, out[..., :3])[..., 2],
            ],
            -1,
        )
        table = np.where(np.isfinite(np.log(out[..., :1])), table, loose)
        # The logarithm of an empty replicate is only a guess, so the totals must differ too.
        empty = [((own.total == 0) & (own.cells > 0)).any(axis=-1) for own in (first, second)]
        p = np.where(empty[0] | empty[1], np.maximum(p, out[..., 3]), p)
        replicated = np.concatenate([table, p[..., None]], axis=-1)
    return np.where((spread.df > 0)[..., None] & ~np.isnan(out[..., 3:]), replicated, out)


def _between_samples(first: Levels, second: Levels) -> np.ndarray:
    """Each total is a Poisson count of clumps, as large as its Fano factor (quasi-Poisson).

    The ratio of two such rates has a beta-prime distribution, which stays right down to no mRNA at
    all. Its tails are widened as Welch's t widens the normal's, since the clumps are estimated.
    """
    n, expressing, total, exposure, squares = (
        np.stack([a.sum(axis=-1), b.sum(axis=-1)])
        for a, b in zip(first[:5], second[:5], strict=True)
    )
    slopes = np.reshape([first.from_slopes, second.from_slopes], (2,) + (1,) * (n.ndim - 1))
    own = np.where(total > 0, squares * n / (n - 1) / total + total * slopes, 1.0).clip(min=1e-9)
    # A few expressing cells may all have missed the large bursts that the other group shows.
    clump = np.maximum(own, (expressing * own + own[::-1]) / (expressing + 1))
    clumps, scale = total / clump + _HALF, clump / exposure
    df = np.where(total > 0, np.minimum(n - 1, 2 * expressing), n - 1)
    df = (1 / clumps).sum(axis=0) ** 2 / (1 / (clumps**2 * df)).sum(axis=0)
    ratio, tail = scale[1] / scale[0], special.ndtr(special.stdtrit(df, 0.025))
    fold = total[1] * exposure[0] / (total[0] * exposure[1])
    low = ratio / (1 / special.betaincinv(clumps[1], clumps[0], tail) - 1)
    high = ratio * (1 / special.betaincinv(clumps[0], clumps[1], tail) - 1)
    below = special.betainc(clumps[1], clumps[0], 1 / (1 + ratio))
    above = special.betainc(clumps[0], clumps[1], ratio / (1 + ratio))
    p = 2 * special.stdtr(df, special.ndtri(np.minimum(below, above).clip(max=0.5)))
    out = np.stack(
        [fold, np.where(total[1] > 0, low, 0), np.where(total[0] > 0, high, np.inf), p], -1
    )
    return np.where(np.expand_dims((n >= 2).all(axis=0) & total.any(axis=0), -1), out, np.nan)
