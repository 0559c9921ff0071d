"""What a pattern must achieve, and whether one does or any extension of it could.

Of n cases, c have the *left* items, r the *last* one, and s both. For a rule the last is its right
side. Leverage is held as a whole number, n² times its share. The measures and bounds are those of
Webb (2007, Machine Learning 68; 2008, Machine Learning 71), and of Webb and Vreeken (2014, ACM
Transactions on Knowledge Discovery from Data 8) for itemsets.
"""

from typing import NamedTuple

from engine.analyses.rules.kernels.exact import log_choose
from engine.runtime.compiled import kernel

LEVERAGE, COVERAGE, SUPPORT, STRENGTH, LIFT = range(5)

# A found pattern is a row: these, then its sorted items, with −1 for none, and a rule's right side.
MERIT, ITS_LEVERAGE, SIZE, ITEMS = range(4)


class Requirements(NamedTuple):
    """m is `m_above`/`m_below`.

    This and the Bar hold no arrays, whose reference counts would slow every call many times over.
    """

    itemsets: bool
    measure: int
    cases: int
    m_above: float
    m_below: float
    coverage: int
    support: int
    leverage: int
    strength: float
    lift: float
    filtered: bool


class Bar(NamedTuple):
    """The k-th best pattern so far. It is ranked by a `ratio`, by its `cases`, or by leverage."""

    ratio: float
    cases: int
    leverage: int
    size: int


@kernel
def ratios(goal: Requirements, s: int, c: int, r: int) -> tuple[float, float]:
    """Strength and lift. Each is one division of whole numbers, so equal ones come out equal."""
    above, below = goal.m_below * s * goal.cases + goal.m_above * r, goal.m_below * c + goal.m_above
    return above / (below * goal.cases), above / (below * r)


@kernel
def standing(goal: Requirements, bar: Bar, s: int, c: int, r: int, leverage: int, size: int) -> int:
    """Below 0 if it misses a minimum or the bar, and 0 if only its items can tell."""
    return _standing(goal, bar, s, c, c, r, leverage, size)


@kernel
def may_reach(goal: Requirements, bar: Bar, s: int, c: int, r: int, size: int) -> bool:
    """Whether a pattern of this size or more, with at most these s and c, could qualify.

    At best it loses no support, and keeps no other case. For an itemset, r is any item's count.
    """
    leanest = max(s, goal.coverage)
    return _standing(goal, bar, s, c, leanest, r, s * (goal.cases - r), size) >= 0


@kernel
def _standing(
    goal: Requirements, bar: Bar, s: int, c: int, c_in_ratios: int, r: int, leverage: int, size: int
) -> int:
    if s < goal.support or c < goal.coverage or leverage < goal.leverage:
        return -1
    if goal.measure >= STRENGTH or goal.strength > 0 or goal.lift > 0:
        strength, lift = ratios(goal, s, c_in_ratios, r)
        if strength < goal.strength or lift < goal.lift:
            return -1
        merit = strength if goal.measure == STRENGTH else lift
        if goal.measure >= STRENGTH and merit != bar.ratio:
            return 1 if merit > bar.ratio else -1
    if goal.measure == COVERAGE or goal.measure == SUPPORT:
        count = c if goal.measure == COVERAGE else s
        if count != bar.cases:
            return 1 if count > bar.cases else -1
    if leverage != bar.leverage:
        return 1 if leverage > bar.leverage else -1
    return bar.size - size


@kernel
def may_pass(goal: Requirements, s: int, c: int, r: int, log_p: float) -> bool:
    """Whether an extension could have so small a p."""
    limit = log_p + 1e-9 + 1e-13 * goal.cases
    if s == 0 or (s == c and not goal.itemsets):
        return False
    # Each of the s cases multiplies the first bound by at most r/n, and 1 − r/n ≤ −ln(r/n).
    if s * (r / goal.cases - 1) > limit and log_choose(r, s) - log_choose(goal.cases, s) > limit:
        return False
    return goal.itemsets or min(s, c - s) * 0.69 > -limit or -log_choose(c, s) <= limit
