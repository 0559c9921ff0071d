"""Random tables with given margins, and how many of them give as good a rule.

Each shuffle has its own stream of SplitMix64 (Steele, Lea and Flood 2014, OOPSLA), so the result
doesn't depend on how they are shared among threads.
"""

import math

import numpy as np

from engine.analyses.oda.kernels.best_rule import NO_RULE, Scoring, best_score, workspace
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FEW = 6  # draws, which are quicker one by one
_SMALL_ROWS = 40  # cases in a row, on average, up to which two classes are dealt case by case


@kernel
def as_good(
    table: Ints, scoring: Scoring, score: int, logs: Floats, seed: int, first: int, stop: int
) -> int:
    """Among the shuffles of these numbers. `logs` has ln k! for the first so many k."""
    states = np.empty(stop - first, np.uint64)
    for at in range(len(states)):
        states[at] = _mixed(_mixed(np.uint64(seed)) + np.uint64(first + at) * _GOLDEN)
    sizes, totals = table.sum(axis=1), table.sum(axis=0)
    if scoring.ordered and len(totals) == 2 and sizes.sum() <= _SMALL_ROWS * len(sizes):
        return _side_by_side(sizes, totals, scoring, score, states)
    shuffled, left, best, count = np.empty_like(table), totals.copy(), workspace(table, scoring), 0
    for state in states:
        left[:], cases = totals, sizes.sum()
        for row in range(len(sizes)):
            wanted, pool = sizes[row], cases
            for own in range(len(left)):
                drawn, state = _hypergeometric(left[own], pool, wanted, logs, state)
                shuffled[row, own], wanted, pool = drawn, wanted - drawn, pool - left[own]
                left[own] -= drawn
            cases -= sizes[row]
        count += best_score(shuffled, scoring, best) >= score - scoring.slack
    return count


@kernel
def _side_by_side(
    sizes: Ints, totals: Ints, scoring: Scoring, score: int, states: np.ndarray
) -> int:
    """All the shuffles take each case together, in vector instructions."""
    (others, events), (low, high), fixed = totals, scoring.weights, scoring.fixed
    left, rising, falling = (
        np.full(len(states), events),
        np.full(len(states), NO_RULE),
        np.full(len(states), NO_RULE),
    )
    seen = 0
    for size in sizes[:-1]:
        for _ in range(size):
            pool = float(others + events - seen)
            for at in range(len(states)):
                states[at] += _GOLDEN
                left[at] -= _uniform(states[at]) * pool < left[at]
            seen += 1
        for at in range(len(states)):
            right = (seen - events + left[at]) * low + left[at] * high
            rising[at] = max(rising[at], right)
            falling[at] = max(falling[at], others * low + events * high - right)
    best = np.maximum(rising, falling) if not len(fixed) else falling if fixed[0] else rising
    return int((best >= score - scoring.slack).sum())


@kernel
def _hypergeometric(
    good: int, pool: int, draws: int, logs: Floats, state: np.uint64
) -> tuple[int, np.uint64]:
    """By inversion, outward from the mode (Patefield 1981, Applied Statistics 30, AS 159)."""
    bad = pool - good
    least, most = max(0, draws - bad), min(draws, good)
    if least == most:
        return most, state
    if draws <= _FEW:
        hits = 0
        for drawn in range(draws):
            state += _GOLDEN
            hits += _uniform(state) * (pool - drawn) < good - hits
        return hits, state
    low = high = min(most, max(least, (draws + 1) * (good + 1) // (pool + 2)))
    chance = 0.0
    for sign, whole, part in ((1, good, low), (1, bad, draws - low), (-1, pool, draws)):
        if pool < len(logs):
            chance += sign * (logs[whole] - logs[part] - logs[whole - part])
        else:
            chance += sign * (
                math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
            )
    state += _GOLDEN
    below = above = math.exp(chance)
    left, mode = _uniform(state) - above, low
    while left >= 0 and below + above > 1e-18:
        above *= float(good - high) * (draws - high) / (float(high + 1) * (bad - draws + high + 1))
        below *= float(low) * (bad - draws + low) / (float(good - low + 1) * (draws - low + 1))
        low, high = low - 1, high + 1
        if left < above + below:
            return high if left < above else low, state
        left -= above + below
    return mode, state


@kernel
def _uniform(state: np.uint64) -> float:
    return float(np.int64(_mixed(state) >> np.uint64(11))) * 2.0**-53


@kernel
def _mixed(state: np.uint64) -> np.uint64:
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)
