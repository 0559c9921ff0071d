"""The measures of a pattern, and optimistic bounds on those of its extensions.

Of n cases, c have the *left* items, r the *last* one, and s both. For a rule the last is its right
side. Leverage is held as a whole number, n² times its share. The measures and bounds are those of
Webb (2007, Machine Learning 68; 2008, Machine Learning 71), and of Webb and Vreeken (2014, ACM
Transactions on Knowledge Discovery from Data 8) for itemsets.
"""

from typing import NamedTuple

from engine.loglinear.exact_tests import log_choose
from engine.runtime.arrays import Ints
from engine.runtime.compiled import kernel, kernel_borrowing

LEVERAGE, COVERAGE, SUPPORT, STRENGTH, LIFT = range(5)

# The columns of a found pattern. From ITEMS on are its sorted items, padded with −1. It ends with
# a rule's right side, c and s.
MERIT, ITS_LEVERAGE, SIZE, ITEMS = range(4)
RIGHT_SIDE, LEFT_COUNT, JOINT_COUNT = range(-3, 0)


class Requirements(NamedTuple):
    """The ranking measure and the minimum values. An m-estimate's m is `m_above`/`m_below`.

    A pattern may lose any of the `incomplete` cases, so bounds take its r as that much smaller.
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
    incomplete: int
    filtered: bool


class Bar(NamedTuple):
    """The k-th best pattern so far, ranked by `ratio` or `cases`, then leverage, then size."""

    ratio: float
    cases: int
    leverage: int
    size: int


@kernel
def among(spec: Requirements, cases: int) -> Requirements:
    """The requirements of a pattern that only so many cases can show."""
    itemsets, measure, _, m_above, m_below, coverage, support, leverage, strength, lift = spec[:10]
    return Requirements(
        itemsets, measure, cases, m_above, m_below, coverage, support, leverage, strength, lift, 0,
        spec.filtered,
    )  # fmt: skip


@kernel
def ratios(spec: Requirements, s: int, c: int, r: int) -> tuple[float, float]:
    """Strength and lift. Each is one division of whole numbers, so equal ones come out equal."""
    numerator = spec.m_below * s * spec.cases + spec.m_above * r
    denominator = spec.m_below * c + spec.m_above
    return numerator / (denominator * spec.cases), numerator / (denominator * r)


@kernel
def compare(spec: Requirements, bar: Bar, s: int, c: int, r: int, leverage: int, size: int) -> int:
    """Negative if a pattern misses a minimum or the bar, 0 if it ties the bar, else positive."""
    return _compare(spec, bar, s, c, c, r, leverage, size)


@kernel
def may_reach(spec: Requirements, bar: Bar, s: int, c: int, r: int, size: int) -> bool:
    """Whether a pattern of this size or more, with at most these s and c, could qualify.

    At best it keeps all s cases and covers no others. For an itemset, r is any item's count.
    """
    least_c, r = max(s, spec.coverage), max(1, r - spec.incomplete)
    return _compare(spec, bar, s, c, least_c, r, s * (spec.cases - r), size) >= 0


@kernel
def _compare(
    spec: Requirements, bar: Bar, s: int, c: int, c_in_ratios: int, r: int, leverage: int, size: int
) -> int:
    if s < spec.support or c < spec.coverage or leverage < spec.leverage:
        return -1
    if spec.measure >= STRENGTH or spec.strength > 0 or spec.lift > 0:
        strength, lift = ratios(spec, s, c_in_ratios, r)
        if spec.incomplete:  # then the right side may be any share of the cases left
            strength = ratios(spec, s, c_in_ratios, spec.cases)[0]
        if strength < spec.strength or lift < spec.lift:
            return -1
        merit = strength if spec.measure == STRENGTH else lift
        if spec.measure >= STRENGTH and merit != bar.ratio:
            return 1 if merit > bar.ratio else -1
    if spec.measure == COVERAGE or spec.measure == SUPPORT:
        count = c if spec.measure == COVERAGE else s
        if count != bar.cases:
            return 1 if count > bar.cases else -1
    if leverage != bar.leverage:
        return 1 if leverage > bar.leverage else -1
    return bar.size - size


@kernel
def may_pass(spec: Requirements, s: int, c: int, r: int, log_p: float) -> bool:
    """Whether an extension could reach a Fisher's exact ln p of `log_p` or less."""
    limit, r = log_p + 1e-9 + 1e-13 * spec.cases, max(s, r - spec.incomplete)
    if s == 0 or (s == c and not spec.itemsets):
        return False
    # Each of the s cases multiplies the first bound by at most r/n, and 1 − r/n ≤ −ln(r/n).
    if s * (r / spec.cases - 1) > limit and log_choose(r, s) - log_choose(spec.cases, s) > limit:
        return False
    return spec.itemsets or min(s, c - s) * 0.69 > -limit or -log_choose(c, s) <= limit


@kernel
def is_surely_chance(s: int, c: int, r: int, n: int, most_chi_square: float) -> bool:
    """Whether Pearson's χ² is under −ln(n × limit), so that Fisher's p can't meet that limit.

    The table's own chance is at least exp(−G²/2)/n (Ash 1965, Information Theory, lemma 4.7.1), and
    G²/2 ≤ χ².
    """
    surplus = float(n) * s - float(c) * r
    return surplus * surplus * n < most_chi_square * c * r * (n - c) * (n - r)


@kernel_borrowing
def write_row(
    spec: Requirements, path: Ints, depth: int, s: int, c: int, leverage: int, row: Ints
) -> None:
    size = depth + spec.itemsets
    row[MERIT] = c if spec.measure == COVERAGE else s if spec.measure == SUPPORT else 0
    row[ITS_LEVERAGE], row[SIZE], row[ITEMS:] = leverage, size, -1
    for count, item in enumerate(path[:size]):
        at = ITEMS + count
        while at > ITEMS and row[at - 1] > item:
            row[at] = row[at - 1]
            at -= 1
        row[at] = item
    row[RIGHT_SIDE] = -1 if spec.itemsets else path[depth]
    row[LEFT_COUNT], row[JOINT_COUNT] = c, s


@kernel_borrowing
def comes_before(these: Ints, those: Ints) -> bool:
    """Whether one pattern's items come lexicographically before another's."""
    for at in range(ITEMS, len(these) + LEFT_COUNT):
        if these[at] != those[at]:
            return bool(these[at] < those[at])
    return False
