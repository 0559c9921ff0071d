"""The state of one thread's search, and the counts of subsets of its path."""

from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.covers import Covers, count_of
from engine.runtime.arrays import Bits, Flags, Floats, Ints
from engine.runtime.compiled import kernel_borrowing

# The columns of `Walk.nodes`, which has a row for each depth: the node's cases, its numbers of
# extras and targets, and the next extra to try. The root's `NEXT` moves by `Walk.stride`.
COUNT, EXTRAS, TARGETS, NEXT = range(4)
ITEM, FREQUENCY = range(2)  # the rows of `Walk.extras[depth]` and `Walk.targets[depth]`
WITH_TARGET = 1  # the row of `Walk.subsets` whose subsets include the target


class Walk(NamedTuple):
    """One thread's depth-first search stack, kept in arrays so that the search can be resumed.

    It reports patterns with `size` left items. `limits` has ln of the largest p
    for each size of pattern. `depth` has one element, which is −1 at the end. If the pattern
    at hand `has_gaps`, only the `complete` cases count. The rest is scratch.
    """

    size: int
    stride: int
    limits: Floats
    depth: Ints
    nodes: Ints
    path: Ints
    extras: Ints
    targets: Ints
    covers: Bits
    counts: Ints
    wanted: Ints
    subsets: Ints
    words: Ints
    has_gaps: Flags
    complete: Bits


def start_walk(
    covers: Covers,
    extras: Ints,
    targets: Ints,
    limits: Floats,
    size: int,
    first: int,
    stride: int,
) -> Walk:
    """A walk over every `stride`-th of the root's extras, from the `first`."""
    items, words, depths = len(covers.counts), len(covers.shifts), size + 1
    walk = Walk(
        size=size,
        stride=stride,
        limits=limits,
        depth=np.zeros(1, np.int64),
        nodes=np.zeros((depths, 4), np.int64),
        path=np.zeros(depths, np.int64),
        extras=np.empty((depths, 2, items), np.int64),
        targets=np.empty((depths, 2, items), np.int64),
        covers=np.empty((depths + 1, words), np.uint64),
        counts=np.zeros(items, np.int64),
        wanted=np.empty(items, np.int64),
        subsets=np.empty((2, 1 << depths), np.int64),
        words=np.empty(words + 1, np.int64),
        has_gaps=np.zeros(1, np.bool_),
        complete=np.empty(words, np.uint64),
    )
    walk.nodes[0] = covers.cases, len(extras), len(targets), first
    walk.covers[0] = covers.bits[-1]
    for chosen, lists in ((extras, walk.extras), (targets, walk.targets)):
        lists[0, :, : len(chosen)] = chosen, covers.counts[chosen]
    return walk


@kernel_borrowing
def subset_count(covers: Covers, walk: Walk, depth: int, chosen: int) -> int:
    """Count the cases with the path's items in the mask `chosen`. Bit `depth` is the target."""
    if walk.has_gaps[0]:
        return count_of(covers, walk.path[: depth + 1], chosen, walk.complete, walk.covers[-1])
    has_target, left = chosen >> depth, chosen & (1 << depth) - 1
    if chosen & chosen - 1 == 0 and chosen:
        return int(covers.counts[walk.path[int(np.log2(chosen))]])
    if not has_target and left & left + 1 == 0:  # a prefix of the path, already counted
        return int(walk.nodes[int(np.log2(left + 1)), COUNT])
    if walk.subsets[has_target, left] < 0:
        items, everyone, scratch = walk.path[: depth + 1], covers.bits[-1], walk.covers[-1]
        walk.subsets[has_target, left] = count_of(covers, items, chosen, everyone, scratch)
    return int(walk.subsets[has_target, left])
