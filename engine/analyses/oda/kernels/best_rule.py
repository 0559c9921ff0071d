"""The most accurate rule for one attribute (Yarnold and Soltysik 2005, Optimal Data Analysis).

A table has a row for each value that occurs, in order, and a column for each class. A rule gives
each row a class k. Its *score* is the summed weight of the cases that it gets right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.compiled import kernel

NO_RULE = -(2**62)
_LARGEST_SCORE = 2**61


class Scoring(NamedTuple):
    """How rules are scored: by a weight for each class. Scores within the `slack` tie.

    A directional hypothesis has `fixed`: each interval's class if `ordered`, or else each row's.
    """

    weights: Ints
    slack: int
    ordered: bool
    fixed: Ints


def class_weights(sizes: Sequence[int], priors: bool) -> tuple[Ints, int]:
    """Integer weights, ∝ 1/size with `priors`, and their slack: 0 unless they were rounded."""
    if not priors:
        return np.ones(len(sizes), np.int64), 0
    common = math.lcm(*filter(None, sizes))
    scale = min(common, _LARGEST_SCORE // len(sizes))
    return np.array([scale // max(1, size) for size in sizes]), sum(sizes) if scale < common else 0


@kernel
def tabulate(
    codes: Ids, classes: Ids, weights: Ints, rows: Ints, values: int, width: int
) -> tuple[Ints, Ints]:
    """Cross-tabulate these rows: the codes that occur, and their table. Below 0 is missing."""
    of_row = codes[rows]
    if values > 8 * len(rows) + 64:
        present = np.unique(of_row[of_row >= 0]).astype(np.int64)
        of_row = np.where(of_row < 0, -1, np.searchsorted(present, of_row)).astype(np.int32)
    else:
        present = np.arange(values)
    table, used = np.zeros((len(present), width), np.int64), np.zeros(len(present), np.bool_)
    for at, row in enumerate(rows):
        if of_row[at] >= 0:
            table[of_row[at], classes[row]] += weights[row]
            used[of_row[at]] = True
    return present[used], table[used]


@kernel
def workspace(table: Ints, scoring: Scoring) -> Ints:
    return np.empty((1 << table.shape[1] if scoring.ordered else 0, len(table) + 1), np.int64)


@kernel
def best_score(table: Ints, scoring: Scoring, best: Ints) -> int:
    """The optimal rule's score, or NO_RULE if there is none.

    An ordered attribute is solved by dynamic programming: `best[classes, row]` gets the best score
    from that row on, with one interval for each class in the set.
    """
    rows, width, weights, fixed = len(table), table.shape[1], scoring.weights, scoring.fixed
    if not scoring.ordered:
        total = 0
        for row in range(rows):
            most = 0
            for k in range(width):
                if not len(fixed) or fixed[row] == k:
                    most = max(most, table[row, k] * weights[k])
            total += most
        return total
    best[:] = NO_RULE
    best[0, rows] = 0
    for classes in range(1, 1 << width):
        for k in range(width):
            if classes >> k & 1 and _may_come_next(fixed, width, classes, k):
                others, running = classes ^ 1 << k, NO_RULE
                for row in range(rows - 1, -1, -1):
                    running = max(running, best[others, row + 1]) + table[row, k] * weights[k]
                    best[classes, row] = max(best[classes, row], running)
    return int(best[-1, 0]) if best[-1, 0] >= 0 else NO_RULE


@kernel
def best_rule(table: Ints, scoring: Scoring) -> Ints:
    """The optimal rule's class for each row, or empty if none. Ties go to the first class."""
    rows, width = table.shape
    if scoring.ordered:
        return _best_intervals(table, scoring) if rows >= width else np.empty(0, np.int64)
    if len(scoring.fixed):
        return scoring.fixed.copy()
    rule, weights = np.zeros(rows, np.int64), scoring.weights
    for row in range(rows):
        for k in range(1, width):
            leading = table[row, rule[row]] * weights[rule[row]]
            if table[row, k] * weights[k] > leading + scoring.slack:
                rule[row] = k
    return rule


@kernel
def _best_intervals(table: Ints, scoring: Scoring) -> Ints:
    """Trace back an ordered rule. Ties go to the lowest cuts, then the first order of classes."""
    best, (rows, width) = workspace(table, scoring), table.shape
    best_score(table, scoring, best)
    # For each set of classes left at the latest cut, the first order that leads there, as digits.
    orders = np.full(1 << width, -1)
    orders[-1], start, stops = 0, 0, np.empty(width, np.int64)
    for interval in range(width):
        reached, gains, stop = np.full(1 << width, -1), np.zeros(width, np.int64), start
        sets, found = np.flatnonzero(orders >= 0), False
        while not found and stop < rows:
            for k in range(width):
                gains[k] += table[stop, k] * scoring.weights[k]
            stop += 1
            for classes in sets:
                for k in range(width):
                    remaining, order = classes ^ 1 << k, orders[classes] * width + k
                    if (
                        classes >> k & 1
                        and gains[k] + best[remaining, stop] >= best[classes, start] - scoring.slack
                        and _may_come_next(scoring.fixed, width, int(classes), k)
                        and not 0 <= reached[remaining] < order
                    ):
                        reached[remaining], found = order, True
        orders, start, stops[interval] = reached, stop, stop
    rule, order = np.empty(rows, np.int64), orders[0]
    for interval in range(width - 1, -1, -1):
        rule[: stops[interval]], order = order % width, order // width
    return rule


@kernel
def _may_come_next(fixed: Ints, width: int, classes: int, k: int) -> bool:
    """Whether the hypothesis lets this class take the next interval, when `classes` remain."""
    if not len(fixed):
        return True
    placed = 0
    for other in range(width):
        placed += 1 - (classes >> other & 1)
    return bool(fixed[placed] == k)


@kernel
def left_out(
    table: Ints, values: Floats, scoring: Scoring, whole: Ints, own: int, first: int, stop: int
) -> Ints:
    """Leave-one-out: count the classes predicted for class `own`'s cases in rows `first:stop`.

    `scoring` has the weights without such a case, and `whole` is its rule for the whole table. That
    stays the best without a case that it gets wrong. With no rule, a case gets the largest class.
    """
    sizes, counts = table.sum(axis=0), np.zeros(table.shape[1], np.int64)
    sizes[own] -= 1
    for row in range(first, stop):
        if not table[row, own]:
            continue
        predicted, is_only_case = sizes.argmax(), table[row].sum() == 1
        if not scoring.ordered and len(scoring.fixed):
            predicted = scoring.fixed[row]
        elif sizes[own] and scoring.ordered and _is_spared(whole, row, own, is_only_case):
            nearest = _nearest_row(values, row)
            predicted = whole[nearest + (nearest >= row) if is_only_case else row]
        elif sizes[own] and (scoring.ordered or not is_only_case):
            rest = table.copy() if scoring.ordered else table[row : row + 1].copy()
            at = row if scoring.ordered else 0
            rest[at, own] -= 1
            rest = np.concatenate((rest[:at], rest[at + 1 :])) if is_only_case else rest
            rule = best_rule(rest, scoring)
            if len(rule):
                predicted = rule[_nearest_row(values, row) if is_only_case else at]
        counts[predicted] += table[row, own]
    return counts


@kernel
def _is_spared(rule: Ints, row: int, own: int, is_only_case: bool) -> bool:
    """Whether an ordered rule loses neither a hit nor an interval with a case of this row."""
    return bool(rule[row] != own and (not is_only_case or (rule == rule[row]).sum() > 1))


@kernel
def _nearest_row(values: Floats, row: int) -> int:
    """The nearest value's index once `row` is removed. A tie, within rounding, goes to the left."""
    if row == 0 or row == len(values) - 1:
        return max(0, row - 1)
    low, value, high = values[row - 1] / 2, values[row] / 2, values[row + 1] / 2
    return row - 1 if value - low <= high - value + 1e-15 * max(abs(low), abs(high)) else row
