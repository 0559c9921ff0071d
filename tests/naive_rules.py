"""A slow, obvious twin of rule discovery, which lists every pattern. It imports no engine.

A case is a set of labels. Those with the same text before "=" are states of one variable.
"""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import NamedTuple


@cache
def fisher(s, c, r, n):
    ways = sum(math.comb(r, i) * math.comb(n - r, c - i) for i in range(s, min(c, r) + 1))
    return Fraction(ways, math.comb(n, c))


def binomial(k, n, q):
    q = min(max(Fraction(q), 0), 1)
    return sum(math.comb(n, i) * q**i * (1 - q) ** (n - i) for i in range(k, n + 1))


def parts(items, sizes):
    return [own for size in sizes for own in combinations(items, size)]


class Measured(NamedTuple):
    """Coverage, support and leverage are counts. `p` is None if nothing can be tested."""

    items: tuple
    right: str | None
    coverage: int
    support: int
    leverage: Fraction
    strength: Fraction | None
    lift: Fraction | None
    p: Fraction | None


def variable_of(label):
    return label.partition("=")[0]


class Sample:
    """With `skips_gaps`, a pattern is measured among the cases that have all its variables."""

    def __init__(self, cases, skips_gaps=False):
        self.cases, self.n, self.skips_gaps = cases, len(cases), skips_gaps
        self.having = cache(
            lambda names: Sample([x for x in cases if names <= set(map(variable_of, x))])
        )
        kinds = Counter(map(frozenset, cases))
        self.count = cache(lambda *own: sum(n for case, n in kinds.items() if case >= set(own)))

    def measured(self, items, right=None, m=0):
        if self.skips_gaps:
            own = self.having(frozenset(map(variable_of, filter(None, (*items, right)))))
            return own.measured(items, right, m) if own.n else Measured(items, right, *[0] * 6)
        n, count, c = self.n, self.count, self.count(*items)
        if right is None:
            halves = [
                (count(*half), count(*(x for x in items if x not in half)))
                for half in parts(items, range(1, len(items)))
            ]
            leverage = c - max((Fraction(a * b, n) for a, b in halves), default=c)
            p = max((fisher(c, a, b, n) for a, b in halves), default=None)
            return Measured(items, None, c, c, leverage, None, None, p)
        s, r = count(*items, right), count(right)
        strength = (s + m * Fraction(r, n)) / (c + m) if c + m else None
        general = parts(items, range(len(items)))
        p = max(fisher(s, c, count(*each, right), count(*each)) for each in general)
        lift = strength * n / r if r and c + m else None
        return Measured(items, right, c, s, s - Fraction(c * r, n), strength, lift, p)


def possible(sample, options):
    """Whether or not they occur."""
    labels = sorted(set().union(*sample.cases))

    def allowed(option):
        named = options.get(option)
        return {x for x in labels if not named or x in named or x.partition("=")[0] in named}

    def apart(items):
        return len({label.partition("=")[0] for label in items}) == len(items)

    left, right = allowed("items") & allowed("lhs"), allowed("items") & allowed("rhs")
    if options.get("contrast"):
        right = allowed("contrast")
        left = {x for x in left if all(x != y and apart([x, y]) for y in right)}
    sizes = range(0 if options.get("itemsets") else 1, options["max_size"] + 1)
    sides = [None] if options.get("itemsets") else sorted(right)
    return [
        (own, y)
        for own in parts(sorted(left), sizes)
        for y in sides
        if apart([*own, y] if y else own)
    ]


def layers(sample, options):
    least = 2 if options.get("itemsets") else 1
    return Counter(len(own) for own, _ in possible(sample, options) if len(own) >= least)


def best(sample, options):
    def exact(name, default=0):
        return Fraction(str(options.get(name, default)))

    def minimum(name, default):
        least = exact(f"min_{name}", default)
        return least * sample.n if abs(least) < 1 else least

    def leverage(own):
        """To the nth part of a case, which is exact unless the pattern has fewer cases."""
        return Fraction(math.floor(own.leverage * sample.n), sample.n)

    def merit(own):
        return (
            leverage(own) if options["rank_by"] == "leverage" else getattr(own, options["rank_by"])
        )

    sizes, alpha, found = layers(sample, options), exact("alpha", 0.05), []
    for items, right in possible(sample, options):
        own = sample.measured(items, right, exact("m"))
        if (
            own.coverage < max(1, minimum("coverage", 1))
            or (right and own.lift is None)
            or own.support < minimum("support", 0)
            or leverage(own) < minimum("leverage", -sample.n)
            or (right and (own.strength < exact("min_strength") or own.lift < exact("min_lift")))
        ):
            continue
        correction = len(sizes) * sizes[len(items)] if options["filter"] == "unsound" else 1
        if options["filter"] == "none" or (own.p is not None and own.p <= alpha / correction):
            found.append(own)
    found.sort(key=lambda x: (-merit(x), -leverage(x), len(x.items), x.items, x.right))
    return found[: options["top"]]


def holm(ps, alpha):
    for place, p in enumerate(sorted(ps)):
        if p > alpha / (len(ps) - place):
            return alpha / (len(ps) - place)
    return alpha


def evaluated(found, holdout, tests, minimums, alpha):
    """Each pattern's p in each test that applies, and the critical value. Minimums are shares."""
    n, counted = holdout.n, [holdout.measured(own.items, own.right) for own in found]

    def first_tests(own):
        c, s, r = own.coverage, own.support, holdout.count(own.right)
        t = {
            name: minimums.get(name, 0)
            for name in ("coverage", "support", "strength", "lift", "leverage")
        }
        ps = {
            "positive": own.right and fisher(s, c, r, n),
            "improvement": own.p,
            "coverage": binomial(c, n, t["coverage"]),
            "support": binomial(s, n, t["support"]),
            "strength": binomial(s, c, t["strength"]),
            "lift": binomial(s, c, t["lift"] * Fraction(r, n)),
            "leverage": None
            if own.p is None
            else binomial(s, n, t["leverage"] + (s - own.leverage) / n),
        }
        return {test: ps[test] for test in tests if ps.get(test) is not None}

    ps = list(map(first_tests, counted))
    critical = holm([max(own.values(), default=0) for own in ps], alpha)
    surviving = [
        x for x, own in zip(counted, ps, strict=True) if max(own.values(), default=0) <= critical
    ]
    for x, own in zip(counted, ps, strict=True):
        wider = [z for z in surviving if z.right == x.right and set(z.items) > set(x.items)]
        if wider and "partial" in tests:
            r = holdout.count(x.right)
            own["partial"] = max(
                fisher(
                    x.support - z.support, x.coverage - z.coverage, r - z.support, n - z.coverage
                )
                for z in wider
            )
        if wider and "self-sufficient" in tests and x.p is not None:
            added = [set(z.items) - set(x.items) for z in wider]
            left = [case for case in holdout.cases if not any(case >= each for each in added)]
            own["self-sufficient"] = Sample(left).measured(x.items).p if left else 1
    return ps, holm([max(own.values(), default=0) for own in ps], alpha)
