"""The Monte Carlo permutation test: random tables with the observed margins.

Each shuffle has its own stream of SplitMix64 (Steele, Lea and Flood 2014, OOPSLA), so the result
doesn't depend on how they are shared among threads.
"""

import math

import numpy as np

from engine.analyses.oda.kernels.best_rule import NO_RULE, Scoring, workspace
from engine.analyses.oda.kernels.bounds import reaches
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FEW_DRAWS = 6  # which are quicker one by one
_SMALL_ROWS = 40  # cases in a row, on average, up to which two classes are dealt case by case


@kernel
def as_good(
    table: Ints, scoring: Scoring, score: int, logs: Floats, seed: int, first: int, stop: int
) -> int:
    """Count the shuffles `first:stop` whose best rule reaches `score`. `logs[k]` is ln k!."""
    states = np.empty(stop - first, np.uint64)
    for at in range(len(states)):
        states[at] = _mixed(_mixed(np.uint64(seed)) + np.uint64(first + at) * _GOLDEN)
    sizes, totals = table.sum(axis=1), table.sum(axis=0)
    if scoring.ordered and len(totals) == 2 and sizes.sum() <= _SMALL_ROWS * len(sizes):
        return _as_good_in_lockstep(sizes, totals, scoring, score, states)
    shuffled, remaining, count = np.empty_like(table), totals.copy(), 0
    best, prices = workspace(table, scoring), np.zeros(len(totals))
    for state in states:
        remaining[:], cases = totals, sizes.sum()
        for row in range(len(sizes)):
            draws, pool = sizes[row], cases
            for label in range(len(remaining)):
                drawn, state = _hypergeometric(remaining[label], pool, draws, logs, state)
                shuffled[row, label], draws, pool = drawn, draws - drawn, pool - remaining[label]
                remaining[label] -= drawn
            cases -= sizes[row]
        count += reaches(shuffled, scoring, score, best, prices)
    return count


@kernel
def _as_good_in_lockstep(
    sizes: Ints, totals: Ints, scoring: Scoring, score: int, states: np.ndarray
) -> int:
    """`as_good` for two ordered classes. All shuffles deal each case together, so it vectorises."""
    (others, events), (low, high), fixed = totals, scoring.weights, scoring.fixed
    events_left = np.full(len(states), events)
    rising, falling = np.full(len(states), NO_RULE), np.full(len(states), NO_RULE)
    seen = 0
    for size in sizes[:-1]:
        for _ in range(size):
            pool = float(others + events - seen)
            for at in range(len(states)):
                states[at] += _GOLDEN
                events_left[at] -= _uniform(states[at]) * pool < events_left[at]
            seen += 1
        for at in range(len(states)):
            correct = (seen - events + events_left[at]) * low + events_left[at] * high
            rising[at] = max(rising[at], correct)
            falling[at] = max(falling[at], others * low + events * high - correct)
    best = np.maximum(rising, falling) if not len(fixed) else falling if fixed[0] else rising
    return int((best >= score - scoring.slack).sum())


@kernel
def _hypergeometric(
    good: int, pool: int, draws: int, logs: Floats, state: np.uint64
) -> tuple[int, np.uint64]:
    """Draw by inversion, outward from the mode (Patefield 1981, Applied Statistics 30, AS 159)."""
    bad = pool - good
    least, most = max(0, draws - bad), min(draws, good)
    if least == most:
        return most, state
    if draws <= _FEW_DRAWS:
        hits = 0
        for drawn in range(draws):
            state += _GOLDEN
            hits += _uniform(state) * (pool - drawn) < good - hits
        return hits, state
    low = high = min(most, max(least, (draws + 1) * (good + 1) // (pool + 2)))
    log_mass = 0.0
    for sign, whole, part in ((1, good, low), (1, bad, draws - low), (-1, pool, draws)):
        if pool < len(logs):
            log_mass += sign * (logs[whole] - logs[part] - logs[whole - part])
        else:
            ways = math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
            log_mass += sign * ways
    state += _GOLDEN
    below = above = math.exp(log_mass)
    u, mode = _uniform(state) - above, low
    while u >= 0 and below + above > 1e-18:
        above *= float(good - high) * (draws - high) / (float(high + 1) * (bad - draws + high + 1))
        below *= float(low) * (bad - draws + low) / (float(good - low + 1) * (draws - low + 1))
        low, high = low - 1, high + 1
        if u < above + below:
            return high if u < above else low, state
        u -= above + below
    return mode, state


@kernel
def _uniform(state: np.uint64) -> float:
    return float(np.int64(_mixed(state) >> np.uint64(11))) * 2.0**-53


@kernel
def _mixed(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)
