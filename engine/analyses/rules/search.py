"""The search for the best patterns: in slices, on all cores."""

from collections.abc import Iterator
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

_FIRST_SLICE, _LONGEST_SLICE = 2**21, 2**28  # in words of a straight pass


class Standing(NamedTuple):
    """The search's progress. `best` has a row per pattern, and is a new array only on a change."""

    best: Ints
    tried: int
    size: int
    fraction: float


def search(covers: Covers, plan: RulesPlan) -> Iterator[Standing]:
    """Search in slices, yielding after each. Small patterns go first, to raise the bar cheaply."""
    options, goal = plan.options, plan.goal()
    leaders, tried = _Leaders(options.top, options.max_size), 0
    left, right = np.flatnonzero(plan.left), np.flatnonzero(plan.right)
    left = left[np.argsort(-covers.counts[left], kind="stable")]
    if options.itemsets and options.filter == "none":
        leaders.admit([_without_splits(covers, goal, left, leaders.rows.shape[1])])
    yield Standing(leaders.rows, tried, 0, 0.0)

    def slice_of(effort: int, bar: Bar, walk: Walk) -> tuple[Finds, int]:
        room = len(right) + options.top // 2 + 8
        finds = Finds(np.empty((room, leaders.rows.shape[1]), np.int64), np.empty(room))
        finds.rows[-1] = leaders.rows[-1] if len(leaders.rows) else 0
        found, count = advance(covers, plan.groups, goal, bar, walk, finds, effort)
        return Finds(finds.rows[:found], finds.merits[:found]), count

    largest, threads = options.max_size - options.itemsets, thread_count()
    for sizes in filter(None, (range(1, min(largest, 1) + 1), range(2, largest + 1))):
        walks = [
            start_walk(covers, left, right, plan.log_limits(), sizes, at, threads)
            for at in range(threads)
        ]
        effort = _FIRST_SLICE
        while going := [walk for walk in walks if walk.depth[0] >= 0]:
            slices = list(each(partial(slice_of, effort, leaders.bar), going, effort // 8))
            leaders.admit([finds for finds, _ in slices])
            tried += sum(count for _, count in slices)
            effort = min(2 * effort, _LONGEST_SLICE)
            done = min(walk.nodes[0, NEXT] for walk in walks) / max(1, walks[0].nodes[0, EXTRAS])
            fraction = min(1.0, done) ** sizes[-1]  # later branches have more items
            yield Standing(leaders.rows, tried, sizes[-1] + options.itemsets, float(fraction))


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
