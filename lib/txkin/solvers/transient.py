"""The counts of any promoter over time, when its rates change in steps.

Counts above some level are cut off, and the probability that passes it is kept track of (the finite
state projection, Munsky and Khammash 2006). A cell that has passed it can hold a wanted count again
only if enough of its mRNAs decay in time. That bounds the error, and the level is raised until the
bound is met. `stepping` carries the distribution from each time to the next.
"""

from typing import Any, NamedTuple

import numpy as np

from txkin import simd
from txkin.compiled import hot, kernel
from txkin.simd import LN2, WIDTH, Lanes
from txkin.solvers import stepping
from txkin.solvers.resolvent import ascend, descend, factorise
from txkin.solvers.scaled import ROW, add_copies, eight, log_row, put_row

#: The logarithm of the smallest probability that can be resolved.
DEEPEST = -900.0
#: The highest `Wanted.fineness`.
FINEST = 5
# Probabilities are held times 2^700, which leaves room for far tails.
_POWER = 700.0
SCALE, LOG_SCALE = 2.0**_POWER, _POWER * LN2
# Each step, and the cut, may move a probability by the lesser of these: an amount that a
# log-likelihood of 10,000 cells cannot feel, and a share of the smallest that is wanted.
_LOG_ABSOLUTE, _LOG_RELATIVE = np.log(1e-12), np.log(1e-6)
# The floor is set this much lower than seems needed, so that a second try is rare.
_MARGIN = 1.0
_GROWTH = 1.6
# However much error is allowed, a step is held to a ten-thousandth of each probability.
_MOST_SLACK = np.log(1e4)
# The rate that ends a wait so long that it reaches the steady state.
_NEVER = 1e-150


class Wanted(NamedTuple):
    """The counts whose probabilities are wanted at each of some times."""

    #: In rising order.
    times: np.ndarray
    #: Time j wants m[first[j] : first[j + 1]], which rise.
    first: np.ndarray
    m: np.ndarray
    #: Independent gene copies in each cell.
    copies: int
    #: Below this ln P, a probability need not be accurate. It is reported as this at least.
    deepest: float
    #: The most levels, and the most updates of a level in all, before a set of rates is given up.
    most_levels: int
    most_work: float
    #: The logarithm of how many times the usual error is allowed.
    slack: float = 0.0
    #: How many times `finer` has been applied. A model with a quadrature of its own adds nodes.
    fineness: int = 0

    def finer(self, fineness: int) -> "Wanted":
        """Returns the same request, with steps halved and errors cut tenfold so many times."""
        if not fineness:
            return self
        # The solver stops at every time, even one at which no count is wanted.
        places = np.arange((len(self.times) << fineness) + 1) / 2**fineness
        return self._replace(
            times=np.interp(places[1:], np.arange(len(self.first)), np.append(0, self.times)),
            first=self.first[places.astype(np.int64)],
            most_work=self.most_work * 2**fineness,
            slack=self.slack - fineness * np.log(10),
            fineness=fineness,
        )


@hot
def log_returning(levels: Any, top: int, decays: Lanes) -> Lanes:
    """Returns Chernoff's bound on ln P(at most `top` of `levels` mRNAs outlast `decays`)."""
    decays = simd.maximum(simd.minimum(decays, 50), 1e-12)
    kept, share = simd.exp(0 - decays), simd.full(top + 0.5) / levels
    gap = share * (simd.log(share) + decays) + (1 - share) * simd.log((1 - share) / (1 - kept))
    return simd.if_less(share, kept, 0 - gap * levels, 0)


@hot
def _levels(states: Any, rates: np.ndarray, top: int, log_floor: Lanes) -> Lanes:
    """A guess at the levels that hold all but the floor, if `top` lies in these rates' tail."""
    n, fastest, burst = len(states), simd.full(0), simd.full(0)
    decay = simd.load(rates, n * n * WIDTH)
    for j in range(n):
        r, leaving = simd.load(rates, j * (n + 1) * WIDTH), decay + 1e-300
        for i in range(n):
            if i != j:
                leaving += simd.load(rates, (j * n + i) * WIDTH)
        fastest, burst = simd.maximum(r / decay, fastest), simd.maximum(r / leaving, burst)
    # The highest of a sample's counts has a probability near e^-10, and the tail falls from there.
    depth = -10 - log_floor
    bursty = top + depth * (1 + burst) + 0.25 * simd.sqrt(depth * top * (1 + burst))
    # No tail is heavier than that of a promoter that stays in its fastest state.
    steady = fastest + simd.sqrt(0 - 2 * log_floor * fastest) - log_floor
    return simd.maximum(simd.minimum(steady, bursty), top + 2)


@hot
def _rest(
    states: Any, sources: Any, rates: np.ndarray, levels: int, p: np.ndarray, space: np.ndarray
) -> Lanes:
    """Fill p with the steady state. Returns the log of about how much would lie past its top."""
    n, s = len(states), simd.full(_NEVER)
    falling, stays = space, space[(levels + 1) * n * WIDTH :]
    for at in range((levels + 1) * n):
        simd.store(p, at * WIDTH, simd.full(0 if at else SCALE))
    factorise(states, rates, s, levels, 0.0, stays)
    # Each wait leaves a trace of its start, in the ratio of `_NEVER` to the slowest rate.
    for _ in range(4):
        descend(states, rates, s, levels, stays, p, falling)
        ascend(states, sources, rates, s, levels, stays, falling, p, None)
    blocked = simd.full(0)
    for j in range(n):
        made = simd.load(rates, j * (n + 1) * WIDTH)
        blocked += simd.load(p, ((levels - 1) * n + j) * WIDTH) * made
    # In the steady state, what crosses the top upwards is what decays from just above it.
    above = blocked / simd.load(rates, n * n * WIDTH)
    return simd.log(simd.maximum(above, 1e-250)) - LOG_SCALE


@hot
def _cut(states: Any, held: int, levels: int, p: np.ndarray) -> None:
    """Turn the first `held` levels of p into `levels` of them, and what lies past those."""
    n, past = len(states), simd.full(0)
    for at in range(levels * n, held * n):
        past += simd.load(p, at * WIDTH)
    for at in range(min(held, levels) * n, (levels + 1) * n):
        simd.store(p, at * WIDTH, simd.full(0))
    simd.store(p, levels * n * WIDTH, past)


@hot
def put_counts(states: Any, p: np.ndarray, copies: int, m: np.ndarray, work: np.ndarray) -> None:
    """Fill a table of `scaled` with P(m) for the sum of some copies, each distributed as p."""
    n = len(states)
    for count in range(m[-1] + 1):
        total = simd.full(0)
        for i in range(n):
            total += simd.load(p, (count * n + i) * WIDTH)
        put_row(work, count, simd.maximum(total, 1e-250), simd.full(-_POWER))
    if copies > 1:
        add_copies(work, m[-1], copies, m)


@hot
def log_cut(states: Any, p: np.ndarray, levels: int, top: int, decays: Lanes) -> Lanes:
    """Returns the log of the most that the cut has taken from P(0…top), in so many lifetimes."""
    past = simd.log(simd.maximum(stepping.lost(states, levels, p), 1e-250)) - LOG_SCALE
    return past + log_returning(levels, top, decays)


@hot
def _read(
    states: Any, p: np.ndarray, wanted: Wanted, j: int, work: np.ndarray, out: np.ndarray
) -> Lanes:
    """Write ln P of the counts that time j wants to `out`, and return the least."""
    least = simd.full(0)
    first, last = wanted.first[j], wanted.first[j + 1]
    if first == last:
        return least
    m = wanted.m[first:last]
    put_counts(states, p, wanted.copies, m, work)
    for i in range(len(m)):
        log_p = simd.minimum(simd.maximum(log_row(work, m[i]), wanted.deepest), 0)
        simd.store(out, (first + i) * WIDTH, log_p)
        least = simd.minimum(log_p, least)
    return least


@hot
def follow(
    states: Any,
    sources: Any,
    rates: np.ndarray,
    begins: np.ndarray,
    wanted: Wanted,
    levels: int,
    log_floor: Lanes,
    live: Lanes,
    p: np.ndarray,
    space: np.ndarray,
    out: np.ndarray,
) -> tuple[Lanes, Lanes]:
    """Carry p through the wanted times, and fill `out` with eight ln P for each wanted count.

    Phase k has the k-th `rates` and starts at the k-th eight `begins`, after which comes infinity.
    Lanes that are not `live` stay still. Returns the least ln P, which is NaN in lanes that took
    too much work, and the logarithm of the bound on the error of the cut.
    """
    each, least, failed = (len(states) ** 2 + 1) * WIDTH, simd.full(0), simd.full(0)
    errors = (
        stepping.TOLERANCE * np.exp(min(max(wanted.slack, 0.0), _MOST_SLACK)),
        simd.exp(log_floor + LOG_SCALE),
    )
    passes = wanted.most_work / levels
    decays, log_error = simd.full(0), simd.full(-np.inf)
    for j in range(len(wanted.times)):
        before = wanted.times[j - 1] if j else -np.inf
        for k in range(len(rates) // each):
            begin, end = simd.load(begins, k * WIDTH), simd.load(begins, (k + 1) * WIDTH)
            since = simd.maximum(begin, before)
            duration = simd.maximum(simd.minimum(end, wanted.times[j]) - since, 0)
            duration = simd.if_less(failed, live, duration, 0)
            if simd.largest(duration) > 0:
                own, settled = rates[k * each : (k + 1) * each], since - begin
                passes, gave_up = stepping.advance(
                    states, sources, own, duration, settled, levels, errors, passes, p, space
                )
                failed += gave_up
                decays += duration * simd.load(own, each - WIDTH)
        least = simd.minimum(_read(states, p, wanted, j, space, out), least)
        if wanted.first[j] < wanted.first[j + 1]:
            top = wanted.m[wanted.first[j + 1] - 1]
            log_error = simd.maximum(log_cut(states, p, levels, top, decays), log_error)
    return least + failed, log_error


@hot
def needed_floor(least: Lanes) -> Lanes:
    """Returns the log of the absolute error that is harmless beside a probability of exp(least)."""
    return simd.minimum(least + _LOG_RELATIVE + simd.log(1 - least), _LOG_ABSOLUTE)


@hot
def first_levels(
    states: Any,
    rates: np.ndarray,
    begins: np.ndarray,
    end: float,
    top: int,
    held: Lanes,
    log_floor: Lanes,
) -> Lanes:
    """Returns a guess at the levels that `follow` needs to give counts up to `top` until `end`.

    The start has `held` levels.
    """
    each, guess, decays = (len(states) ** 2 + 1) * WIDTH, simd.maximum(held, top + 2), simd.full(0)
    for k in range(len(rates) // each):
        guess = simd.maximum(_levels(states, rates[k * each :], top, log_floor), guess)
        lasts = simd.minimum(simd.load(begins, (k + 1) * WIDTH), end) - simd.load(begins, k * WIDTH)
        decays += simd.maximum(lasts, 0) * simd.load(rates, (k + 1) * each - WIDTH)
    # With this many, hardly a cell can decay from past them to the top in time.
    kept = simd.exp(0 - simd.minimum(decays, 50))
    depth = (kept - 1) * log_floor
    return simd.minimum((top + 2 + simd.sqrt(2 * depth * top) + 1.5 * depth) / kept, guess)


@hot
def room_for(n: int, levels: int, top: int) -> tuple[int, int]:
    """Returns the numbers in a distribution, and in that and its scratch space together."""
    size = (levels + 1) * n * WIDTH
    return size, size + max(size * (stepping.COPIES + n), 3 * (top + 1) * ROW)


def usual_room(n: int, top: int) -> int:
    """Returns the scratch space that is usually enough for n states and counts up to `top`."""
    return room_for(n, 3 * top + 200, top)[1]


@kernel
def log_course(
    states: Any,
    sources: Any,
    rates: np.ndarray,
    begins: np.ndarray,
    start: np.ndarray,
    wanted: Wanted,
    room: np.ndarray,
) -> np.ndarray:
    """Returns ln P for each set of rates and each wanted count. A row is NaN if it is out of reach.

    Args:
        rates: By phase, entry (as in `resolvent`) and set.
        begins: When each phase starts, by phase and set.
        start: The distribution when the first phase starts, by count, state and set. With no
            counts, it is the steady state of that phase.
        room: Scratch space, which is used if it is large enough.
    """
    n, (phases, each, sets), top = len(states), rates.shape, wanted.m.max()
    resting, most = int(len(start) == 0), wanted.most_levels
    own, when = np.empty(phases * each * WIDTH), np.full((phases + 1) * WIDTH, np.inf)
    # From its own steady state, the first phase changes nothing.
    moving, moves = own[resting * each * WIDTH :], when[resting * WIDTH :]
    logs, table = np.empty(len(wanted.m) * WIDTH), np.full((sets, len(wanted.m)), np.nan)
    usual_floor = _LOG_ABSOLUTE + wanted.slack - _MARGIN
    for first in range(0, sets, WIDTH):
        for k in range(phases):
            simd.store(when, k * WIDTH, eight(begins[k], first))
            for at in range(each):
                simd.store(own, (k * each + at) * WIDTH, eight(rates[k, at], first))
        live, log_floor = simd.full(1), simd.full(usual_floor)
        levels, held = simd.full(0), simd.full(len(start))
        while simd.largest(live) > 0:
            if resting:
                held = simd.minimum(simd.maximum(_levels(states, own, top, log_floor), held), most)
            guess = first_levels(states, moving, moves, wanted.times[-1], top, held, log_floor)
            levels = simd.minimum(simd.maximum(guess, levels), most)
            high, tall = int(simd.largest(levels * live)), int(simd.largest(held * live))
            size, total = room_for(n, max(high, tall), top)
            if len(room) < total:
                room = np.empty(total + total // 4)
            p, space = room[:size], room[size:]

            log_blocked = (
                _rest(states, sources, own, tall, p, space) if resting else simd.full(-1e9)
            )
            for at in range(len(start) * n):
                simd.store(p, at * WIDTH, eight(start[at // n, at % n], first) * SCALE)
            _cut(states, tall, high, p)
            started = simd.if_less(log_floor, log_blocked, 0, live)
            least, log_error = follow(
                states, sources, moving, moves, wanted, high, log_floor, started, p, space, logs
            )

            needed = simd.if_less(0, started, needed_floor(least) + wanted.slack, log_floor)
            enough = simd.if_less(needed, simd.maximum(log_error, log_blocked), 0, started)
            done = simd.if_less(needed, log_floor, 0, simd.if_less(least, 1, enough, 0))
            for i in range(min(WIDTH, sets - first)):
                if simd.lane(done, i):
                    table[first + i] = logs[i::WIDTH]
                    # The next sets of rates are usually near these.
                    usual_floor = simd.lane(needed, i) - _MARGIN
            # A lane that misses its own floor needs more levels, and is given up if it has the
            # most.
            short, low = simd.if_less(log_floor, log_error, started, 0), live - started
            live = simd.if_less(least, 1, live - done, 0)
            live = simd.if_less(short * high + low * tall, most, live, 0)
            levels = simd.maximum(short * (high * _GROWTH + 8), levels)
            held = simd.maximum(low * (tall * _GROWTH + 8), held)
            # A probability below the floor is no guide to how much lower it truly lies.
            log_floor = simd.minimum(simd.maximum(needed - _MARGIN, 3 * log_floor), log_floor)
    return table
