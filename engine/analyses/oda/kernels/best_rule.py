"""The most accurate rule for one attribute (Yarnold and Soltysik 2005, Optimal Data Analysis).

A table has a row for each value that occurs, in order, and a column for each class. A rule gives
each row a class. Its *score* is the summed weight of the cases that it gets right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.compiled import kernel

NO_RULE = -(2**62)
_ROOM = 2**61  # for a score


class Scoring(NamedTuple):
    """`weights` has that of a case of each class. Scores within the `slack` tie.

    A directional hypothesis has `fixed`: each interval's class if `ordered`, or else each row's.
    """

    weights: Ints
    slack: int
    ordered: bool
    fixed: Ints


def class_weights(sizes: Sequence[int], priors: bool) -> tuple[Ints, int]:
    """Whole numbers in proportion to 1/size, and their slack: 0 unless they were rounded."""
    if not priors:
        return np.ones(len(sizes), np.int64), 0
    common = math.lcm(*filter(None, sizes))
    whole = min(common, _ROOM // len(sizes))
    return np.array([whole // max(1, size) for size in sizes]), sum(sizes) * (whole < common)


@kernel
def tabulate(
    codes: Ids, classes: Ids, weights: Ints, rows: Ints, values: int, width: int
) -> tuple[Ints, Ints]:
    """The codes that these rows have, and their table. A code below 0 is missing."""
    own = codes[rows]
    if values > 8 * len(rows) + 64:
        present = np.unique(own[own >= 0]).astype(np.int64)
        own = np.where(own < 0, -1, np.searchsorted(present, own)).astype(np.int32)
    else:
        present = np.arange(values)
    table, used = np.zeros((len(present), width), np.int64), np.zeros(len(present), np.bool_)
    for at, row in enumerate(rows):
        if own[at] >= 0:
            table[own[at], classes[row]] += weights[row]
            used[own[at]] = True
    return present[used], table[used]


@kernel
def workspace(table: Ints, scoring: Scoring) -> Ints:
    return np.empty((1 << table.shape[1] if scoring.ordered else 0, len(table) + 1), np.int64)


@kernel
def best_score(table: Ints, scoring: Scoring, best: Ints) -> int:
    """Or NO_RULE. If ordered, `best[classes, row]` gets their best score from that row on."""
    rows, width, weights, fixed = len(table), table.shape[1], scoring.weights, scoring.fixed
    if not scoring.ordered:
        total = 0
        for row in range(rows):
            most = 0
            for own in range(width):
                if not len(fixed) or fixed[row] == own:
                    most = max(most, table[row, own] * weights[own])
            total += most
        return total
    best[:] = NO_RULE
    best[0, rows] = 0
    for classes in range(1, 1 << width):
        for own in range(width):
            if classes >> own & 1 and _may_lead(fixed, width, classes, own):
                others, running = classes ^ 1 << own, NO_RULE
                for row in range(rows - 1, -1, -1):
                    running = max(running, best[others, row + 1]) + table[row, own] * weights[own]
                    best[classes, row] = max(best[classes, row], running)
    return int(best[-1, 0]) if best[-1, 0] >= 0 else NO_RULE


@kernel
def best_rule(table: Ints, scoring: Scoring) -> Ints:
    """Each row's class; or nothing, if there is no rule. Ties go to the first class."""
    rows, width = table.shape
    if scoring.ordered:
        return _best_intervals(table, scoring) if rows >= width else np.empty(0, np.int64)
    if len(scoring.fixed):
        return scoring.fixed.copy()
    rule, weights = np.zeros(rows, np.int64), scoring.weights
    for row in range(rows):
        for own in range(1, width):
            if (
                table[row, own] * weights[own]
                > table[row, rule[row]] * weights[rule[row]] + scoring.slack
            ):
                rule[row] = own
    return rule


@kernel
def _best_intervals(table: Ints, scoring: Scoring) -> Ints:
    """Ties go to the lowest cuts, and then to the first order of the classes."""
    best, (rows, width) = workspace(table, scoring), table.shape
    best_score(table, scoring, best)
    # For each set of classes left at the latest cut, the first order that leads there, as digits.
    orders = np.full(1 << width, -1)
    orders[-1], start, stops = 0, 0, np.empty(width, np.int64)
    for interval in range(width):
        reached, gains, stop = np.full(1 << width, -1), np.zeros(width, np.int64), start
        sets, found = np.flatnonzero(orders >= 0), False
        while not found and stop < rows:
            for own in range(width):
                gains[own] += table[stop, own] * scoring.weights[own]
            stop += 1
            for classes in sets:
                for own in range(width):
                    left, order = classes ^ 1 << own, orders[classes] * width + own
                    if (
                        classes >> own & 1
                        and gains[own] + best[left, stop] >= best[classes, start] - scoring.slack
                        and _may_lead(scoring.fixed, width, int(classes), own)
                        and not 0 <= reached[left] < order
                    ):
                        reached[left], found = order, True
        orders, start, stops[interval] = reached, stop, stop
    rule, order = np.empty(rows, np.int64), orders[0]
    for interval in range(width - 1, -1, -1):
        rule[: stops[interval]], order = order % width, order // width
    return rule


@kernel
def _may_lead(fixed: Ints, width: int, classes: int, own: int) -> bool:
    """Whether a hypothesis lets this class come next, when these are left."""
    if not len(fixed):
        return True
    placed = 0
    for other in range(width):
        placed += 1 - (classes >> other & 1)
    return bool(fixed[placed] == own)


@kernel
def left_out(
    table: Ints, values: Floats, scoring: Scoring, own: int, first: int, stop: int
) -> Ints:
    """How the cases of one class in these rows are classified, each by a rule made without it.

    `scoring` has the weights without such a case. With no rule, it gets the largest class.
    """
    sizes, counts = table.sum(axis=0), np.zeros(table.shape[1], np.int64)
    sizes[own] -= 1
    for row in range(first, stop):
        if not table[row, own]:
            continue
        verdict, vanishes = sizes.argmax(), table[row].sum() == 1
        if not scoring.ordered and len(scoring.fixed):
            verdict = scoring.fixed[row]
        elif sizes[own] and (scoring.ordered or not vanishes):
            rest = table.copy() if scoring.ordered else table[row : row + 1].copy()
            at = row if scoring.ordered else 0
            rest[at, own] -= 1
            rule = best_rule(
                np.concatenate((rest[:at], rest[at + 1 :])) if vanishes else rest, scoring
            )
            if len(rule):
                verdict = rule[_nearer(values, row) if vanishes else at]
        counts[verdict] += table[row, own]
    return counts


@kernel
def _nearer(values: Floats, row: int) -> int:
    """Among the other rows. One that is midway, as far as decimals go, falls to the left."""
    if row == 0 or row == len(values) - 1:
        return max(0, row - 1)
    low, value, high = values[row - 1] / 2, values[row] / 2, values[row + 1] / 2
    return row - 1 if value - low <= high - value + 1e-15 * max(abs(low), abs(high)) else row
