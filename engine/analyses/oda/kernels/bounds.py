"""Whether an ordered attribute's best rule reaches a score, mostly without finding that rule.

Finding it takes time in 2 to the power of the classes. Let a class have any number of intervals,
at a price for each, and it takes one pass. Whatever the prices, that bounds the score from above
(Lagrangian relaxation: Fisher 1981, Management Science 27). The order in which the classes then
come gives a rule, which bounds it from below.
"""

import numpy as np

from engine.analyses.oda.kernels.best_rule import Scoring, best_score
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_FEW_CLASSES = 4  # whose best rule is found as quickly
_ROUNDING = 1e-9
_ROUNDS_PER_CLASS = 4


@kernel
def reaches(table: Ints, scoring: Scoring, score: int, best: Ints, prices: Floats) -> bool:
    """`best` is a workspace. The `prices` of a like table save time, and are brought up to date."""
    width = table.shape[1]
    if scoring.ordered and width > _FEW_CLASSES and not len(scoring.fixed):
        gains = table * (scoring.weights / max(1, score))  # so that the score to reach is 1
        uses, places = np.empty(width), np.empty(width)
        margin = _ROUNDING + scoring.slack / max(1, score)
        for _ in range(min(_ROUNDS_PER_CLASS * width, 1 << width - 3)):
            most = _priced(gains, prices, uses, places)
            if most < 1 - margin:
                return False
            if _in_order(gains, np.argsort(places)) > 1 + margin:
                return True
            # Polyak's step along the subgradient, aimed a little past the score.
            step = (most - 0.98) / max(1.0, ((uses - 1) ** 2).sum())
            prices += step * (uses - 1)
    return best_score(table, scoring, best) >= score - scoring.slack


@kernel
def _priced(gains: Floats, prices: Floats, uses: Floats, places: Floats) -> float:
    """The upper bound. Each class gets its number of intervals, and the place of its best."""
    rows, width = gains.shape
    running, begun = np.full(width, -np.inf), np.zeros(width, np.int64)
    tops, lasts, starts = np.zeros(rows + 1), np.empty(rows, np.int64), np.empty(rows, np.int64)
    nearest = np.full(width, -np.inf)
    for row in range(rows):
        top, last = -np.inf, 0
        for k in range(width):
            if tops[row] - prices[k] > running[k]:
                running[k], begun[k] = tops[row] - prices[k], row
            running[k] += gains[row, k]
            if running[k] > top:
                top, last = running[k], k
        tops[row + 1], lasts[row], starts[row] = top, last, begun[last]
        for k in range(width):  # a class with no interval goes where it came nearest to one
            if running[k] - top > nearest[k]:
                nearest[k], places[k] = running[k] - top, (begun[k] + row) / 2
    uses[:], stop = 0, rows
    while stop:
        k, start = lasts[stop - 1], starts[stop - 1]
        if not uses[k] or tops[stop] - tops[start] > nearest[k]:
            nearest[k], places[k] = tops[stop] - tops[start], (start + stop - 1) / 2
        uses[k] += 1
        stop = start
    return float(tops[rows] + prices.sum())


@kernel
def _in_order(gains: Floats, order: Ints) -> float:
    """The best score of intervals whose classes come in this order."""
    running = np.full(len(order), -np.inf)
    running[0] = gains[0, order[0]]
    for row in range(1, len(gains)):
        for at in range(len(order) - 1, 0, -1):
            running[at] = max(running[at], running[at - 1]) + gains[row, order[at]]
        running[0] += gains[row, order[0]]
    return float(running[-1])
