"""The patterns of one node of the search that qualify, and beat the bar."""

from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.bounds import (
    COVERAGE,
    ITEMS,
    ITS_LEVERAGE,
    LIFT,
    MERIT,
    SIZE,
    STRENGTH,
    SUPPORT,
    Bar,
    Requirements,
    ratios,
    standing,
)
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.exact import log_fisher
from engine.analyses.rules.kernels.walk import COUNT, TARGETS, Walk, subset_count
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

P_TIE = 1e-12  # in ln p, so that a p of exactly α passes


class Finds(NamedTuple):
    """`rows` are as `judging` describes them, and then have c and s. `merits` has any ratio.

    During the search, the last row is the bar's.
    """

    rows: Ints
    merits: Floats


@kernel
def report(
    covers: Covers, goal: Requirements, bar: Bar, walk: Walk, depth: int, finds: Finds, found: int
) -> tuple[int, int]:
    """Add the node's patterns that beat the bar. Returns how many are found, and were tested."""
    n, count, size, tests = covers.cases, walk.nodes[depth, COUNT], depth + goal.itemsets, 0
    limit = walk.limits[size] + P_TIE if goal.filtered else np.inf
    targets, counts = walk.targets[depth], covers.counts
    for place in range(walk.nodes[depth, TARGETS]):
        target, s = targets[0, place], targets[1, place]
        c, r = s if goal.itemsets else count, counts[target]
        leverage = n * s - count * r
        if standing(goal, bar, s, c, r, leverage, size) < 0:
            continue
        walk.path[depth] = target
        walk.subsets[1, : 1 << depth] = -1
        if goal.itemsets:
            tests += 1 << depth
            leverage = _leverage_of_itemset(covers, goal, bar, walk, depth, s)
        row = finds.rows[found]
        _describe(goal, walk.path, depth, s, c, leverage, row)
        rank = standing(goal, bar, s, c, r, leverage, size)
        if rank < 0 or (rank == 0 and not _comes_before(row[ITEMS:-2], finds.rows[-1, ITEMS:-2])):
            continue
        log_p, made = _log_p(covers, goal, walk, depth, s, limit) if limit < np.inf else (0.0, 0)
        tests += made
        if log_p <= limit:
            strength, lift = ratios(goal, s, c, r)
            ratio = strength if goal.measure == STRENGTH else lift if goal.measure == LIFT else 0.0
            finds.merits[found] = ratio
            found += 1
    return found, tests


@kernel
def _describe(
    goal: Requirements, path: Ints, depth: int, s: int, c: int, leverage: int, row: Ints
) -> None:
    size = depth + goal.itemsets
    row[MERIT] = c if goal.measure == COVERAGE else s if goal.measure == SUPPORT else 0
    row[ITS_LEVERAGE], row[SIZE], row[ITEMS:] = leverage, size, -1
    for count, item in enumerate(path[:size]):
        at = ITEMS + count
        while at > ITEMS and row[at - 1] > item:
            row[at] = row[at - 1]
            at -= 1
        row[at] = item
    row[-3], row[-2], row[-1] = -1 if goal.itemsets else path[depth], c, s


@kernel
def _comes_before(these: Ints, those: Ints) -> bool:
    for at in range(len(these)):
        if these[at] != those[at]:
            return bool(these[at] < those[at])
    return False


@kernel
def _leverage_of_itemset(
    covers: Covers, goal: Requirements, bar: Bar, walk: Walk, depth: int, count: int
) -> int:
    """Or any value that is too low, once that is certain."""
    every, leverage = (1 << depth) - 1, covers.cases * count
    for part in range(every, 0, -1):
        rest = subset_count(covers, walk, depth, 1 << depth | every ^ part)
        leverage = min(
            leverage, covers.cases * count - subset_count(covers, walk, depth, part) * rest
        )
        if standing(goal, bar, count, count, 1, leverage, depth + 1) < 0:
            break
    return leverage


@kernel
def _log_p(
    covers: Covers, goal: Requirements, walk: Walk, depth: int, s: int, limit: float
) -> tuple[float, int]:
    """Or the first of its tests to pass the limit; and the number of tests made."""
    every, largest, c = (1 << depth) - 1, -np.inf, walk.nodes[depth, COUNT]
    # Without the left items, and then with nearly all, are the likeliest to fail.
    for made in range(every):
        part = every - made if made else 0
        others = subset_count(covers, walk, depth, 1 << depth | part)
        if goal.itemsets:
            log_p = log_fisher(
                s, subset_count(covers, walk, depth, every ^ part), others, covers.cases
            )
        else:
            log_p = log_fisher(s, c, others, subset_count(covers, walk, depth, part))
        largest = max(largest, log_p)
        if largest > limit:
            return largest, made + 1
    return largest, every
