"""UniODA and the range test by brute force, in fractions.

A case is a pair of a value and a class, and the classes are 0, 1, and so on. A `direction` is the
classes from the lowest values up, or a dict of each category's class.
"""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product
from math import factorial, prod
from typing import NamedTuple


class Method(NamedTuple):
    classes: int
    ordered: bool
    priors: bool = True
    direction: object = None


class Intervals(NamedTuple):
    cuts: tuple
    order: tuple

    def get(self, value):
        return self.order[sum(value > cut for cut in self.cuts)]


def every_rule(values, method):
    """In the order that breaks ties."""
    classes = range(method.classes)
    if method.ordered:
        middles = [(Fraction(low) + Fraction(high)) / 2 for low, high in pairwise(values)]
        orders = [tuple(method.direction)] if method.direction else list(permutations(classes))
        cuts = combinations(middles, method.classes - 1)
        return [Intervals(*each) for each in product(cuts, orders)]
    if method.direction:
        return [method.direction]
    return [dict(zip(values, own, strict=True)) for own in product(classes, repeat=len(values))]


def weights(cases, method):
    """In proportion to 1/size, with priors."""
    sizes = Counter(own for _, own in cases)
    whole = prod(sizes.values())
    return {own: whole // size if method.priors else 1 for own, size in sizes.items()}


def score(rule, cells, weight):
    return sum(n * weight[own] for (value, own), n in cells.items() if rule.get(value) == own)


def values_of(cases):
    return sorted({value for value, _ in cases})


def best_rule(cases, method):
    """None if there is no model."""
    weight, cells = weights(cases, method), Counter(cases)
    if len(weight) < method.classes:
        return None
    rules = every_rule(values_of(cases), method)
    return max(rules, key=lambda rule: score(rule, cells, weight), default=None)


def confusion(cases, predictions, classes):
    pairs = Counter(zip((own for _, own in cases), predictions, strict=True))
    return [[pairs[actual, given] for given in range(classes)] for actual in range(classes)]


def training(cases, method):
    rule = best_rule(cases, method)
    return confusion(cases, [rule.get(value) for value, _ in cases], method.classes)


def ess(table):
    rates = [Fraction(100 * row[at], sum(row) or 1) for at, row in enumerate(table)]
    chance = Fraction(100, len(table))
    return 100 * (sum(rates) / len(table) - chance) / (100 - chance)


def esp(table):
    return ess(list(zip(*table, strict=True)))


def leaving_one_out(cases, method):
    predictions = {}
    for value, own in set(cases):
        rest = list(cases)
        rest.remove((value, own))
        sizes = Counter(each for _, each in rest)
        rule = best_rule(rest, method)
        if isinstance(method.direction, dict):  # which needs no cases
            rule = method.direction
        given = rule.get(value) if rule else None
        largest = max(range(method.classes), key=sizes.__getitem__)
        predictions[value, own] = largest if given is None else given
    return confusion(cases, [predictions[case] for case in cases], method.classes)


def dealings(sizes, totals):
    """Every table with these margins."""
    if not sizes:
        yield []
        return
    for row in product(*(range(min(total, sizes[0]) + 1) for total in totals)):
        if sum(row) == sizes[0]:
            left = [total - taken for total, taken in zip(totals, row, strict=True)]
            yield from ([row, *rest] for rest in dealings(sizes[1:], left))


def exact_p(cases, method):
    """Over all orders of the labels. Those that give the same table are counted together."""
    values, weight = values_of(cases), weights(cases, method)
    rules = [{value: rule.get(value) for value in values} for rule in every_rule(values, method)]
    observed = score(best_rule(cases, method), Counter(cases), weight)
    sizes = [sum(value == each for each, _ in cases) for value in values]
    totals = [sum(own == each for _, each in cases) for own in range(method.classes)]
    good = 0
    for table in dealings(sizes, totals):
        cells = {
            (value, own): n
            for value, row in zip(values, table, strict=True)
            for own, n in enumerate(row)
            if n
        }
        if any(score(rule, cells, weight) >= observed for rule in rules):
            good += prod(map(factorial, sizes + totals)) // prod(map(factorial, cells.values()))
    return Fraction(good, factorial(len(cases)))


def range_test(cases, alpha):
    """The tests, as (step, categories, p, limit); and the groups that were not separated."""
    tests, final, groups, step = [], [], [values_of(cases)], 0
    while groups:
        final += [group for group in groups if len(group) == 1]
        tested, groups, step = [group for group in groups if len(group) > 1], [], step + 1
        limit = 1 - (1 - alpha) ** (1 / (len(tests) + len(tested)))
        for group in tested:
            own, method = [case for case in cases if case[0] in group], Method(2, False)
            rule = best_rule(own, method)
            p = exact_p(own, method) if rule else 1
            tests.append((step, group, float(p), limit))
            if p <= limit:
                groups += [[value for value in group if rule[value] == side] for side in (0, 1)]
            else:
                final.append(group)
    return tests, final
