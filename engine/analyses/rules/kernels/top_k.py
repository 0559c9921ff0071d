"""Collecting the patterns at one node of the search that qualify for the top k."""

from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.bounds import (
    LIFT,
    STRENGTH,
    Bar,
    Requirements,
    among,
    comes_before,
    compare,
    is_surely_chance,
    may_reach,
    ratios,
    write_row,
)
from engine.analyses.rules.kernels.covers import Covers, intersect, keep_complete, shared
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
from engine.runtime.compiled import kernel, kernel_borrowing

P_TIE = 1e-12  # in ln p, so that a p of exactly α passes


class Finds(NamedTuple):
    """Found patterns, in the columns that `bounds` names, and any ratio that ranks them.

    During the search, the last row holds the k-th best pattern so far.
    """

    rows: Ints
    merits: Floats


@kernel_borrowing
def collect(
    covers: Covers, spec: Requirements, bar: Bar, walk: Walk, depth: int, finds: Finds, found: int
) -> tuple[int, int]:
    """Add the node's patterns that beat the bar. Returns the new `found`, and the tests made."""
    count, size, tests = walk.nodes[depth, COUNT], depth + spec.itemsets, 0
    limit = walk.limits[size] + P_TIE if spec.filtered else np.inf
    most_chi_square = -limit - np.log(spec.cases)
    targets, counts, known_of = walk.targets[depth], covers.counts, covers.known_of
    of_all, path_has_gaps = among(spec, spec.cases), False
    for item in walk.path[: depth if spec.incomplete else 0]:
        path_has_gaps |= known_of[item] >= 0
    for place in range(walk.nodes[depth, TARGETS]):
        target, s = targets[ITEM, place], targets[FREQUENCY, place]
        own, left, r = of_all, count, counts[target]
        has_gaps = spec.incomplete > 0 and (path_has_gaps or known_of[target] >= 0)
        if has_gaps:
            if not may_reach(spec, bar, s, s if spec.itemsets else count, r, size):
                continue
            walk.path[depth], tests = target, tests + 1
            n, left, r = _complete_counts(covers, walk, depth)
            if not left or not r:
                continue
            own = among(spec, n)
        if is_surely_chance(s, left, r, own.cases, most_chi_square):
            continue
        c, leverage = s if spec.itemsets else left, _rescaled(spec, own, own.cases * s - left * r)
        if compare(own, bar, s, c, r, leverage, size) < 0:
            continue
        walk.path[depth], walk.has_gaps[0] = target, has_gaps
        walk.subsets[WITH_TARGET, : 1 << depth] = -1
        if spec.itemsets:
            tests += 1 << depth
            leverage = _leverage_of_itemset(covers, spec, own, bar, walk, depth, s)
        row = finds.rows[found]
        write_row(spec, walk.path, depth, s, c, leverage, row)
        rank = compare(own, bar, s, c, r, leverage, size)
        if rank < 0 or (rank == 0 and not comes_before(row, finds.rows[-1])):
            continue
        log_p, made = _log_p(covers, own, walk, depth, s, c, limit) if limit < np.inf else (0.0, 0)
        tests += made
        if log_p <= limit:
            strength, lift = ratios(own, s, c, r)
            ratio = strength if spec.measure == STRENGTH else lift if spec.measure == LIFT else 0.0
            finds.merits[found] = ratio
            found += 1
    walk.has_gaps[0] = False
    return found, tests


@kernel_borrowing
def _complete_counts(covers: Covers, walk: Walk, depth: int) -> tuple[int, int, int]:
    """Find the cases with all the path's variables. Returns their n, c and r."""
    complete, everyone = walk.complete, covers.bits[-1]
    intersect(everyone, everyone, complete)
    keep_complete(covers, walk.path[: depth + 1], complete)
    left, right = walk.covers[depth], covers.bits[walk.path[depth]]
    cases = shared(covers, complete, everyone)
    return cases, shared(covers, complete, left), shared(covers, complete, right)


@kernel
def _rescaled(spec: Requirements, own: Requirements, leverage: int) -> int:
    """Leverage in cases times a pattern's `own` n, as that times the whole n, rounded down."""
    if own.cases == spec.cases:
        return leverage
    whole, rest = divmod(leverage, own.cases)  # or the product could overflow
    return whole * spec.cases + rest * spec.cases // own.cases


@kernel_borrowing
def _leverage_of_itemset(
    covers: Covers,
    spec: Requirements,
    own: Requirements,
    bar: Bar,
    walk: Walk,
    depth: int,
    count: int,
) -> int:
    """The least leverage over all splits in two. Stops early once it is too low to qualify."""
    every, leverage = (1 << depth) - 1, covers.cases * count
    for part in range(every, 0, -1):
        rest = subset_count(covers, walk, depth, 1 << depth | every ^ part)
        expected = subset_count(covers, walk, depth, part) * rest
        leverage = min(leverage, _rescaled(spec, own, own.cases * count - expected))
        if compare(own, bar, count, count, 1, leverage, depth + 1) < 0:
            break
    return leverage


@kernel_borrowing
def _log_p(
    covers: Covers, spec: Requirements, walk: Walk, depth: int, s: int, c: int, limit: float
) -> tuple[float, int]:
    """The largest ln p of a pattern's tests, and how many were made. Stops once over `limit`."""
    every, largest = (1 << depth) - 1, -np.inf
    # The empty subset comes first, then the largest, since their tests are the likeliest to fail.
    for made in range(every):
        part = every - made if made else 0
        others = subset_count(covers, walk, depth, 1 << depth | part)
        if spec.itemsets:
            rest = subset_count(covers, walk, depth, every ^ part)
            log_p = log_fisher(s, rest, others, spec.cases)
        else:
            log_p = log_fisher(s, c, others, subset_count(covers, walk, depth, part))
        largest = max(largest, log_p)
        if largest > limit:
            return largest, made + 1
    return largest, every
