"""Finding a node's split: the attribute with the highest ESS, of those that are significant."""

import math
from typing import NamedTuple

import numpy as np

from engine.analyses.oda.kernels.best_rule import Scoring, best_rule, tabulate
from engine.analyses.oda.kernels.exact import MOST_STEPS, TOO_COSTLY, exact_p, rule_p
from engine.analyses.oda.kernels.pruning import meets
from engine.analyses.oda.kernels.shuffles import as_good
from engine.loglinear.exact_tests import log_binomial_tail
from engine.runtime.arrays import Flags, Floats, Ids, Ints
from engine.runtime.compiled import kernel

AS_GOOD_TO_STOP = 50
_STEPS_OF_CATEGORIES = 3e7  # for an exact p; about as long as all the shuffles take
_STEPS_UNSCREENED = 1e5
_FIRST_SHUFFLES, _MOST_SCREENING = 16, 256
_LOG_WRONGLY_SCREENED = math.log(1e-6)


class Cases(NamedTuple):
    """`codes` has a row for each attribute, and `values` the number of codes that each has."""

    codes: Ids
    values: Ints
    ordered: Flags
    truth: Ids
    weights: Ints


class Demands(NamedTuple):
    """What a split must meet, and how its p is found. A p under `surely_enough` meets any limit.

    `shuffled` counts the rows of all the tables that are shuffled.
    """

    alpha: float
    surely_enough: float
    min_leaf: int
    shuffles: int
    seed: int
    log_factorials: Floats
    shuffled: Ints


@kernel
def by_strength(cases: Cases, rows: Ints) -> Ints:
    """The attributes whose ESS is above 0, by falling ESS and then in the columns' order."""
    strengths, table = np.zeros(len(cases.codes)), np.empty((8 * len(rows) + 64, 2), np.int64)
    truth, weights = cases.truth[rows], cases.weights[rows]
    for attribute, values in enumerate(cases.values):
        codes = cases.codes[attribute]
        if values < len(table):
            table[: values + 1] = 0
            for at in range(len(rows)):
                table[codes[rows[at]] + 1, truth[at]] += weights[at]  # the missing ones come first
            own = table[1 : values + 1]
        else:
            _, own = tabulate(codes, cases.truth, cases.weights, rows, values, 2)
        excess, others, events = _excess(own, cases.ordered[attribute])
        strengths[attribute] = excess / (others * events) if excess else 0.0
    return np.argsort(-strengths, kind="mergesort")[: np.count_nonzero(strengths)]


@kernel
def first_eligible(
    cases: Cases, rows: Ints, attributes: Ints, demands: Demands
) -> tuple[int, float, Ints, Ints, Ints]:
    """The place of the first attribute that qualifies, or −1; its p, codes, table and rule.

    The p may be a bound that is surely enough: Hoeffding's (1963, JASA 58, theorem 4), summed over
    all the rules.
    """
    for place, attribute in enumerate(attributes):
        codes, ordered, values = cases.codes[attribute], cases.ordered[attribute], cases.values
        present, table = tabulate(codes, cases.truth, cases.weights, rows, values[attribute], 2)
        excess, others, events = _excess(table, ordered)
        rule, total = best_rule(table, _scoring(others, events, ordered)), others + events
        size = ((table[:, 0] + table[:, 1]) * rule).sum()
        if min(size, total - size) < demands.min_leaf:
            continue
        rules = math.log(2 * len(table)) if ordered else len(table) * math.log(2)
        p = math.exp(min(0.0, rules - 2 * (excess / total) ** 2 / min(others, events)))
        if p >= demands.surely_enough:
            if not meets(rule_p(size, events, total, excess), demands.alpha):
                continue  # the best of all rules does at least as well as this one
            p = exact_p(table, excess, ordered, 0, MOST_STEPS if ordered else _STEPS_UNSCREENED)
        if p == TOO_COSTLY:
            if _is_hopeless(table, ordered, demands):
                continue
            p = significance(table, ordered, demands)[0]
        if meets(p, demands.alpha):
            return place, p, present, table, rule
    return -1, 1.0, rows[:0], np.empty((0, 2), np.int64), rows[:0]


@kernel
def significance(table: Ints, ordered: bool, demands: Demands) -> tuple[float, int, int]:
    """A split's p, the shuffles that were as good, and all the shuffles: none if p is exact.

    Shuffling stops once enough were as good (Besag and Clifford 1991, Biometrika 78).
    """
    most_steps = MOST_STEPS if ordered else _STEPS_OF_CATEGORIES
    p = exact_p(table, _excess(table, ordered)[0], ordered, 0, most_steps)
    if p != TOO_COSTLY:
        return p, 0, 0
    good = done = 0
    while good < AS_GOOD_TO_STOP and done < demands.shuffles:
        stop = min(done + AS_GOOD_TO_STOP - good, demands.shuffles)
        good, done = good + _as_good(table, ordered, demands, done, stop), stop
    return good / done, good, done


@kernel
def branches(codes: Ids, present: Ints, rule: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The rows that a rule gives to each class. Those that lack the attribute go to neither."""
    sides = np.full(present[-1] + 2, -1, np.int8)
    sides[present + 1] = rule
    of_row = sides[codes[rows] + 1]
    return rows[of_row == 0], rows[of_row == 1]


@kernel
def _is_hopeless(table: Ints, ordered: bool, demands: Demands) -> bool:
    """Whether a few shuffles leave a significant attribute less than a chance in a million."""
    good = 0
    for done in range(_FIRST_SHUFFLES, _MOST_SCREENING + 1, _FIRST_SHUFFLES):
        good += _as_good(table, ordered, demands, done - _FIRST_SHUFFLES, done)
        if log_binomial_tail(good, done, demands.alpha) < _LOG_WRONGLY_SCREENED - math.log(16):
            return True
    return False


@kernel
def _as_good(table: Ints, ordered: bool, demands: Demands, first: int, stop: int) -> int:
    excess, others, events = _excess(table, ordered)
    scoring, score = _scoring(others, events, ordered), excess + others * events
    demands.shuffled[0] += (stop - first) * len(table)
    return as_good(table, scoring, score, demands.log_factorials, demands.seed, first, stop)


@kernel
def _scoring(others: int, events: int, ordered: bool) -> Scoring:
    return Scoring(np.array([events, others]), 0, ordered, np.empty(0, np.int64))


@kernel
def _excess(table: Ints, ordered: bool) -> tuple[int, int, int]:
    """The best rule's excess, and the sizes of the two classes."""
    others = events = 0
    for row in range(len(table)):
        others, events = others + table[row, 0], events + table[row, 1]
    best = running = 0
    for row in range(len(table)):
        surplus = table[row, 1] * others - table[row, 0] * events
        running += surplus
        best = max(best, abs(running)) if ordered else best + max(surplus, 0)
    return best, others, events
