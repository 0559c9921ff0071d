"""OPUS search: depth-first branch and bound over sets of items, a slice of work at a time.

A node is a set of left items. Its *extras* may be added to it, and its *targets* may complete it:
as a rule's right side, or as an itemset's last item. Extras are tried from the commonest down, and
each one's branch has only those before it, so the largest branches are the easiest to prune (Webb
1995, OPUS, Journal of Artificial Intelligence Research 3).
"""

import numpy as np

from engine.analyses.rules.kernels.bounds import STRENGTH, Bar, Requirements, may_pass, may_reach
from engine.analyses.rules.kernels.covers import Covers, count_each, intersect
from engine.analyses.rules.kernels.top_k import Finds, collect
from engine.analyses.rules.kernels.walk import (
    COUNT,
    EXTRAS,
    FREQUENCY,
    ITEM,
    NEXT,
    TARGETS,
    Walk,
    subset_count,
)
from engine.runtime.arrays import Ints
from engine.runtime.compiled import kernel, kernel_borrowing

_PER_TEST = 2000  # costs, in words of a sequential pass over a bitset
_PER_ITEM = 30


@kernel_borrowing
def advance(
    covers: Covers,
    groups: Ints,
    goal: Requirements,
    bar: Bar,
    walk: Walk,
    finds: Finds,
    effort: int,
) -> tuple[int, int, int]:
    """Continue the search until the effort is spent or `finds` is nearly full.

    Returns the numbers of patterns found and tried, and the effort spent. Items of one group never
    share a pattern.
    """
    depth, nodes = walk.depth[0], walk.nodes
    found, tried, allowed = 0, 0, effort
    while depth >= 0 and effort > 0 and found + nodes[0, TARGETS] < len(finds.rows):
        at = nodes[depth, NEXT]
        if at >= nodes[depth, EXTRAS]:
            depth -= 1
            continue
        nodes[depth, NEXT] += 1 if depth else walk.stride
        item, count = walk.extras[depth, ITEM, at], walk.extras[depth, FREQUENCY, at]
        walk.path[depth], nodes[depth + 1, COUNT] = item, count
        effort -= _PER_ITEM * (1 + nodes[depth, TARGETS])
        if not _inherit_targets(covers, groups, goal, bar, walk, depth, at):
            continue
        intersect(walk.covers[depth], covers.bits[item], walk.covers[depth + 1])
        walk.subsets[:, : 2 << depth] = -1
        if goal.filtered and not goal.itemsets and _has_redundant_item(covers, walk, depth + 1):
            continue
        depth += 1
        effort -= _count_candidates(covers, groups, goal, walk, depth, at)
        if depth == walk.size:
            tried += nodes[depth, TARGETS]
            found, tests = collect(covers, goal, bar, walk, depth, finds, found)
            effort -= tests * (_PER_TEST + depth * len(covers.shifts))
        if depth == walk.size or not _prune(covers, goal, bar, walk, depth):
            depth -= 1
    walk.depth[0] = depth
    return found, tried, allowed - effort


@kernel_borrowing
def _inherit_targets(
    covers: Covers, groups: Ints, spec: Requirements, bar: Bar, walk: Walk, depth: int, at: int
) -> bool:
    """Give a child its parent's viable targets (extras, for itemsets). Returns whether any are."""
    item, count, kept = walk.path[depth], walk.nodes[depth + 1, COUNT], 0
    size = walk.size + spec.itemsets
    source = walk.extras[depth] if spec.itemsets else walk.targets[depth]
    counts, targets = covers.counts, walk.targets[depth + 1, ITEM]
    for place in range(at if spec.itemsets else walk.nodes[depth, TARGETS]):
        target, s = source[ITEM, place], min(count, source[FREQUENCY, place])
        c, r = s if spec.itemsets else count, counts[target]
        if groups[target] != groups[item] and may_reach(spec, bar, s, c, r, size):
            targets[kept] = target
            kept += 1
    walk.nodes[depth + 1, TARGETS] = kept
    return kept > 0


@kernel_borrowing
def _has_redundant_item(covers: Covers, walk: Walk, size: int) -> bool:
    """Whether some left item excludes no case, which gives all rules here and below a p of 1."""
    every = (1 << size) - 1
    for at in range(size):
        if subset_count(covers, walk, size, every ^ 1 << at) == walk.nodes[size, COUNT]:
            return True
    return False


@kernel_borrowing
def _count_candidates(
    covers: Covers, groups: Ints, spec: Requirements, walk: Walk, depth: int, at: int
) -> int:
    """Count the node's targets, and its extras if it may have children. Returns the cost."""
    nodes, counts, wanted = walk.nodes, walk.counts, walk.wanted
    targets, extras, total, kept = walk.targets[depth], walk.extras[depth], nodes[depth, TARGETS], 0
    for place in range(total):
        wanted[place] = targets[ITEM, place]
    if depth < walk.size and not spec.itemsets:
        earlier = walk.extras[depth - 1, ITEM, :at]
        for item in earlier:
            counts[item] = -1
        for item in wanted[:total]:
            counts[item] = 0
        for item in earlier:
            if groups[item] != groups[walk.path[depth - 1]]:
                extras[ITEM, kept] = item
                kept += 1
                if counts[item]:
                    wanted[total] = item
                    total += 1
    work = count_each(covers, walk.covers[depth], wanted[:total], counts, walk.words)
    for place in range(nodes[depth, TARGETS]):
        targets[FREQUENCY, place] = counts[targets[ITEM, place]]
    for place in range(kept):
        extras[FREQUENCY, place] = counts[extras[ITEM, place]]
    nodes[depth, EXTRAS] = kept
    return int(work + _PER_ITEM * total)


@kernel
def _prune(covers: Covers, spec: Requirements, bar: Bar, walk: Walk, depth: int) -> bool:
    """Drop the targets and extras that no extension can use. Returns whether any are left."""
    nodes, targets, extras = walk.nodes, walk.targets[depth], walk.extras[depth]
    count, size, commonest = nodes[depth, COUNT], walk.size + spec.itemsets, 0
    for item in walk.path[: depth if spec.itemsets else 0]:
        commonest = max(commonest, covers.counts[item])
    kept, most, rarest = 0, 0, covers.cases
    counts, limit = covers.counts, walk.limits[size]
    for place in range(nodes[depth, TARGETS]):
        target, s = targets[ITEM, place], targets[FREQUENCY, place]
        c, r = s if spec.itemsets else count, max(commonest, counts[target])
        reachable = may_reach(spec, bar, s, c, r, size)
        if reachable and (not spec.filtered or may_pass(spec, s, c, r, limit)):
            targets[ITEM, kept], targets[FREQUENCY, kept] = target, s
            kept, most, rarest = kept + 1, max(most, s), min(rarest, r)
    nodes[depth, TARGETS] = kept
    if spec.itemsets:
        extras[:, :kept] = targets[:, :kept]
    elif kept:
        kept = 0
        for place in range(nodes[depth, EXTRAS]):
            item, c = extras[ITEM, place], extras[FREQUENCY, place]
            # An m-estimate of strength rises with r, so there the rarest target bounds nothing.
            if spec.m_above and (spec.measure == STRENGTH or spec.strength > 0):
                viable = c >= max(spec.coverage, spec.support)
            else:
                viable = may_reach(spec, bar, min(c, most), c, rarest, size)
            if viable and not (spec.filtered and c == count):
                extras[ITEM, kept], extras[FREQUENCY, kept] = item, c
                kept += 1
    if kept > 1:
        order = np.argsort(-extras[FREQUENCY, :kept])
        extras[ITEM, :kept] = extras[ITEM][order]
        extras[FREQUENCY, :kept] = extras[FREQUENCY][order]
    nodes[depth, EXTRAS], nodes[depth, NEXT] = kept, 0
    return kept > 0
