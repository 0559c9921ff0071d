"""Depth-first branch and bound over sets of items, a slice of work at a time.

A node is a set of left items. Its *extras* may be added to it, and its *targets* may complete it:
as a rule's right side, or as an itemset's last item. Extras are tried from the commonest down, and
each one's branch has only those before it, so the largest branches are the easiest to prune (Webb
1995, OPUS, Journal of Artificial Intelligence Research 3).
"""

import numpy as np

from engine.analyses.rules.kernels.bounds import (
    STRENGTH,
    Bar,
    Requirements,
    may_pass,
    may_reach,
)
from engine.analyses.rules.kernels.covers import Covers, count_each, intersect
from engine.analyses.rules.kernels.top_k import Finds, report
from engine.analyses.rules.kernels.walk import COUNT, EXTRAS, NEXT, TARGETS, Walk, subset_count
from engine.runtime.arrays import Ints
from engine.runtime.compiled import kernel

_PER_TEST = 2000  # about its time, in words of a straight pass
_PER_ITEM = 30


@kernel
def advance(
    covers: Covers,
    groups: Ints,
    goal: Requirements,
    bar: Bar,
    walk: Walk,
    finds: Finds,
    effort: int,
) -> tuple[int, int]:
    """Until the effort is spent or `finds` is nearly full. Returns the patterns found and tried.

    Items in one group never meet in a pattern.
    """
    depth, nodes = walk.depth[0], walk.nodes
    found = tried = 0
    while depth >= 0 and effort > 0 and found + nodes[0, TARGETS] < len(finds.rows):
        at = nodes[depth, NEXT]
        if at >= nodes[depth, EXTRAS]:
            depth -= 1
            continue
        nodes[depth, NEXT] += 1 if depth else walk.stride
        item, count = walk.extras[depth, 0, at], walk.extras[depth, 1, at]
        walk.path[depth], nodes[depth + 1, COUNT] = item, count
        effort -= _PER_ITEM * (1 + nodes[depth, TARGETS])
        if not _inherit_targets(covers, groups, goal, bar, walk, depth, at):
            continue
        intersect(walk.covers[depth], covers.bits[item], walk.covers[depth + 1])
        walk.subsets[:, : 2 << depth] = -1
        if goal.filtered and not goal.itemsets and _has_idle_item(covers, walk, depth + 1):
            continue
        depth += 1
        effort -= _count(covers, groups, goal, walk, depth, at)
        if depth >= walk.smallest:
            tried += nodes[depth, TARGETS]
            found, tests = report(covers, goal, bar, walk, depth, finds, found)
            effort -= tests * (_PER_TEST + depth * len(covers.shifts))
        if depth == walk.largest or not _narrow(covers, goal, bar, walk, depth):
            depth -= 1
    walk.depth[0] = depth
    return found, tried


@kernel
def _inherit_targets(
    covers: Covers, groups: Ints, goal: Requirements, bar: Bar, walk: Walk, depth: int, at: int
) -> bool:
    """Those of the parent that are still worth counting. An itemset's are its earlier extras."""
    item, count, kept = walk.path[depth], walk.nodes[depth + 1, COUNT], 0
    size = max(depth + 1, walk.smallest) + goal.itemsets
    source = walk.extras[depth] if goal.itemsets else walk.targets[depth]
    counts, targets = covers.counts, walk.targets[depth + 1, 0]
    for place in range(at if goal.itemsets else walk.nodes[depth, TARGETS]):
        target, s = source[0, place], min(count, source[1, place])
        c, r = s if goal.itemsets else count, counts[target]
        if groups[target] != groups[item] and may_reach(goal, bar, s, c, r, size):
            targets[kept] = target
            kept += 1
    walk.nodes[depth + 1, TARGETS] = kept
    return kept > 0


@kernel
def _has_idle_item(covers: Covers, walk: Walk, size: int) -> bool:
    """One that removes no case gives every rule here and below a p of 1."""
    every = (1 << size) - 1
    for at in range(size):
        if subset_count(covers, walk, size, every ^ 1 << at) == walk.nodes[size, COUNT]:
            return True
    return False


@kernel
def _count(
    covers: Covers, groups: Ints, goal: Requirements, walk: Walk, depth: int, at: int
) -> int:
    """The node's targets, and its extras if it may have children. Returns the work."""
    nodes, counts, wanted = walk.nodes, walk.counts, walk.wanted
    targets, extras, total, kept = walk.targets[depth], walk.extras[depth], nodes[depth, TARGETS], 0
    wanted[:total] = targets[0, :total]
    if depth < walk.largest and not goal.itemsets:
        earlier = walk.extras[depth - 1, 0, :at]
        for item in earlier:
            counts[item] = -1
        for item in wanted[:total]:
            counts[item] = 0
        for item in earlier:
            if groups[item] != groups[walk.path[depth - 1]]:
                extras[0, kept] = item
                kept += 1
                if counts[item]:
                    wanted[total] = item
                    total += 1
    work = count_each(covers, walk.covers[depth], wanted[:total], counts, walk.words)
    for place in range(nodes[depth, TARGETS]):
        targets[1, place] = counts[targets[0, place]]
    for place in range(kept):
        extras[1, place] = counts[extras[0, place]]
    nodes[depth, EXTRAS] = kept
    return int(work + _PER_ITEM * total)


@kernel
def _narrow(covers: Covers, goal: Requirements, bar: Bar, walk: Walk, depth: int) -> bool:
    """Drop the targets and extras that no extension can use. Returns whether any are left."""
    nodes, targets, extras = walk.nodes, walk.targets[depth], walk.extras[depth]
    count, size, commonest = nodes[depth, COUNT], depth + 1 + goal.itemsets, 0
    for item in walk.path[: depth if goal.itemsets else 0]:
        commonest = max(commonest, covers.counts[item])
    kept, most, rarest = 0, 0, covers.cases
    counts, loosest = covers.counts, walk.limits[size:].max()
    for place in range(nodes[depth, TARGETS]):
        target, s = targets[0, place], targets[1, place]
        c, r = s if goal.itemsets else count, max(commonest, counts[target])
        if may_reach(goal, bar, s, c, r, size) and (
            not goal.filtered or may_pass(goal, s, c, r, loosest)
        ):
            targets[0, kept], targets[1, kept] = target, s
            kept, most, rarest = kept + 1, max(most, s), min(rarest, r)
    nodes[depth, TARGETS] = kept
    if goal.itemsets:
        extras[:, :kept] = targets[:, :kept]
    elif kept:
        kept = 0
        for place in range(nodes[depth, EXTRAS]):
            item, c = extras[0, place], extras[1, place]
            # An m-estimate of strength rises with r, so there the rarest target bounds nothing.
            if goal.m_above and (goal.measure == STRENGTH or goal.strength > 0):
                hopeful = c >= max(goal.coverage, goal.support)
            else:
                hopeful = may_reach(goal, bar, min(c, most), c, rarest, size)
            if hopeful and not (goal.filtered and c == count):
                extras[0, kept], extras[1, kept] = item, c
                kept += 1
    if kept > 1:
        order = np.argsort(-extras[1, :kept])
        extras[0, :kept], extras[1, :kept] = extras[0][order], extras[1][order]
    nodes[depth, EXTRAS], nodes[depth, NEXT] = kept, 0
    return kept > 0
