"""The search for the best patterns: in slices, on all cores."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels import bounds
from engine.analyses.rules.kernels.bounds import (
    ITEMS,
    ITS_LEVERAGE,
    JOINT_COUNT,
    LEFT_COUNT,
    MERIT,
    RIGHT_SIDE,
    SIZE,
    Bar,
    Requirements,
)
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.opus import advance
from engine.analyses.rules.kernels.top_k import Finds
from engine.analyses.rules.kernels.walk import EXTRAS, NEXT, Walk, start_walk
from engine.analyses.rules.plan import RulesPlan
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import each, thread_count

_FIRST_SLICE, _LONGEST_SLICE = 2**21, 2**30  # in words of a straight pass
_EFFORT_UNASKED = 80_000_000_000  # for one size; some seconds
_BRANCHES_PER_TRIAL, _FEWEST_TRIED = 32, 4


class Standing(NamedTuple):
    """The search's progress. `best` has a row per pattern, and is a new array only on a change.

    In the last one, `size` is the most items that were covered.
    """

    best: Ints
    tried: int
    size: int
    fraction: float


def search(covers: Covers, plan: RulesPlan) -> Iterator[Standing]:
    """Search in slices, yielding after each. Small patterns go first, to raise the bar cheaply.

    Unless the most items were given, it stops before a size that would take long.
    """
    options, walker, tried = plan.options, _Walker(covers, plan), 0
    leaders, threads, covered = walker.leaders, thread_count(), options.largest
    yield Standing(leaders.rows, tried, 0, 0.0)
    for depth in range(1, options.largest - options.itemsets + 1):
        if depth > 1 and not options.max_size and not walker.is_quick(depth):
            covered = depth - 1 + options.itemsets
            break
        walks, effort = [walker.start(depth, at, threads) for at in range(threads)], _FIRST_SLICE
        while going := [walk for walk in walks if walk.depth[0] >= 0]:
            slices = list(each(partial(walker.slice, effort, leaders), going, effort // 8))
            leaders.admit([finds for finds, _, _ in slices])
            tried += sum(count for _, count, _ in slices)
            effort = min(2 * effort, _LONGEST_SLICE)
            done = min(walk.nodes[0, NEXT] for walk in walks) / max(1, walks[0].nodes[0, EXTRAS])
            fraction = min(1.0, done) ** depth  # later branches have more items
            yield Standing(leaders.rows, tried, depth + options.itemsets, float(fraction))
    yield Standing(leaders.rows, tried, covered, 1.0)


class _Walker:
    def __init__(self, covers: Covers, plan: RulesPlan) -> None:
        self._covers, self._plan, self._goal = covers, plan, plan.goal()
        left, self._right = np.flatnonzero(plan.left), np.flatnonzero(plan.right)
        self._left = left[np.argsort(-covers.counts[left], kind="stable")]
        self.leaders = _Leaders(plan.options.top, plan.options.largest)
        if plan.options.itemsets and plan.options.filter == "none":
            width = self.leaders.rows.shape[1]
            self.leaders.admit([_without_splits(covers, self._goal, self._left, width)])

    def start(self, depth: int, first: int, stride: int) -> Walk:
        limits = self._plan.log_limits()
        return start_walk(self._covers, self._left, self._right, limits, depth, first, stride)

    def slice(self, effort: int, leaders: "_Leaders", walk: Walk) -> tuple[Finds, int, int]:
        """What a walk finds with this much effort, the patterns tried, and the effort spent."""
        room = len(self._right) + self._plan.options.top // 2 + 8
        finds = Finds(np.empty((room, leaders.rows.shape[1]), np.int64), np.empty(room))
        finds.rows[-1] = leaders.rows[-1] if len(leaders.rows) else 0
        found, tried, spent = advance(
            self._covers, self._plan.groups, self._goal, leaders.bar, walk, finds, effort
        )
        return Finds(finds.rows[:found], finds.merits[:found]), tried, spent

    def is_quick(self, depth: int) -> bool:
        """Try evenly spaced branches on one thread, so that every machine decides alike."""
        stride = max(1, min(_BRANCHES_PER_TRIAL, len(self._left) // _FEWEST_TRIED))
        walk, leaders = self.start(depth, stride // 2, stride), copy(self.leaders)
        allowed = _EFFORT_UNASKED // stride
        while walk.depth[0] >= 0 and allowed > 0:
            finds, _, spent = self.slice(min(allowed, _LONGEST_SLICE), leaders, walk)
            leaders.admit([finds])
            allowed -= spent
        return allowed > 0


class _Leaders:
    """The top k patterns so far, and the `bar` that another must pass to join them."""

    def __init__(self, top: int, max_size: int) -> None:
        self._top = top
        columns = ITEMS + max_size + len((RIGHT_SIDE, LEFT_COUNT, JOINT_COUNT))
        self.rows: Ints = np.empty((0, columns), np.int64)
        self._merits: Floats = np.empty(0)
        self.bar = Bar(-np.inf, -1, -(2**62), 0)

    def admit(self, finds: list[Finds]) -> None:
        if not any(len(new.rows) for new in finds):
            return
        rows = np.vstack([self.rows, *(new.rows for new in finds)])
        merits = np.concatenate([self._merits, *(new.merits for new in finds)])
        ties = rows[:, SIZE:LEFT_COUNT].T[::-1]  # by size, then items, then right side
        keys = (*ties, -rows[:, ITS_LEVERAGE], -rows[:, MERIT], -merits)
        order = np.lexsort(keys)[: self._top]
        self.rows, self._merits = rows[order], merits[order]
        if len(order) == self._top:
            self.bar = Bar(float(self._merits[-1]), *self.rows[-1, :ITEMS].tolist())


def _without_splits(covers: Covers, goal: Requirements, items: Ints, width: int) -> Finds:
    """The empty set and the single items, whose leverage is 0."""
    counts = np.append(covers.counts[items], covers.cases)
    rows = np.full((len(counts), width), -1)
    rows[:, MERIT] = counts if goal.measure == bounds.COVERAGE else 0
    rows[:, ITS_LEVERAGE], rows[:-1, SIZE], rows[-1, SIZE], rows[:-1, ITEMS] = 0, 1, 0, items
    rows[:, LEFT_COUNT] = rows[:, JOINT_COUNT] = counts
    rows = rows[(counts >= goal.coverage) & (goal.leverage <= 0)]
    return Finds(rows, np.zeros(len(rows)))
