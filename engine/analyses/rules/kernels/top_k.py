"""Collecting the patterns at one node of the search that qualify for the top k."""

from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.bounds import (
    LIFT,
    STRENGTH,
    Bar,
    Requirements,
    comes_before,
    compare,
    ratios,
    write_row,
)
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.walk import (
    COUNT,
    FREQUENCY,
    ITEM,
    TARGETS,
    WITH_TARGET,
    Walk,
    subset_count,
)
from engine.loglinear.exact_tests import log_fisher
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

P_TIE = 1e-12  # in ln p, so that a p of exactly α passes


class Finds(NamedTuple):
    """Found patterns, in the columns that `bounds` names, and any ratio that ranks them.

    During the search, the last row holds the k-th best pattern so far.
    """

    rows: Ints
    merits: Floats


@kernel
def collect(
    covers: Covers, spec: Requirements, bar: Bar, walk: Walk, depth: int, finds: Finds, found: int
) -> tuple[int, int]:
    """Add the node's patterns that beat the bar. Returns the new `found`, and the tests made."""
    n, count, size, tests = covers.cases, walk.nodes[depth, COUNT], depth + spec.itemsets, 0
    limit = walk.limits[size] + P_TIE if spec.filtered else np.inf
    targets, counts = walk.targets[depth], covers.counts
    for place in range(walk.nodes[depth, TARGETS]):
        target, s = targets[ITEM, place], targets[FREQUENCY, place]
        c, r = s if spec.itemsets else count, counts[target]
        leverage = n * s - count * r
        if compare(spec, bar, s, c, r, leverage, size) < 0:
            continue
        walk.path[depth] = target
        walk.subsets[WITH_TARGET, : 1 << depth] = -1
        if spec.itemsets:
            tests += 1 << depth
            leverage = _leverage_of_itemset(covers, spec, bar, walk, depth, s)
        row = finds.rows[found]
        write_row(spec, walk.path, depth, s, c, leverage, row)
        rank = compare(spec, bar, s, c, r, leverage, size)
        if rank < 0 or (rank == 0 and not comes_before(row, finds.rows[-1])):
            continue
        log_p, made = _log_p(covers, spec, walk, depth, s, limit) if limit < np.inf else (0.0, 0)
        tests += made
        if log_p <= limit:
            strength, lift = ratios(spec, s, c, r)
            ratio = strength if spec.measure == STRENGTH else lift if spec.measure == LIFT else 0.0
            finds.merits[found] = ratio
            found += 1
    return found, tests


@kernel
def _leverage_of_itemset(
    covers: Covers, spec: Requirements, bar: Bar, walk: Walk, depth: int, count: int
) -> int:
    """The least leverage over all splits in two. Stops early once it is too low to qualify."""
    every, leverage = (1 << depth) - 1, covers.cases * count
    for part in range(every, 0, -1):
        rest = subset_count(covers, walk, depth, 1 << depth | every ^ part)
        expected = subset_count(covers, walk, depth, part) * rest
        leverage = min(leverage, covers.cases * count - expected)
        if compare(spec, bar, count, count, 1, leverage, depth + 1) < 0:
            break
    return leverage


@kernel
def _log_p(
    covers: Covers, spec: Requirements, walk: Walk, depth: int, s: int, limit: float
) -> tuple[float, int]:
    """The largest ln p of a pattern's tests, and how many were made. Stops once over `limit`."""
    every, largest, c = (1 << depth) - 1, -np.inf, walk.nodes[depth, COUNT]
    # The empty subset comes first, then the largest, since their tests are the likeliest to fail.
    for made in range(every):
        part = every - made if made else 0
        others = subset_count(covers, walk, depth, 1 << depth | part)
        if spec.itemsets:
            rest = subset_count(covers, walk, depth, every ^ part)
            log_p = log_fisher(s, rest, others, covers.cases)
        else:
            log_p = log_fisher(s, c, others, subset_count(covers, walk, depth, part))
        largest = max(largest, log_p)
        if largest > limit:
            return largest, made + 1
    return largest, every
