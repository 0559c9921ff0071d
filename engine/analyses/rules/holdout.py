"""Testing the patterns found on cases that had no part in finding them (Webb 2007)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.top_k import P_TIE
from engine.analyses.rules.options import MINIMUMS
from engine.analyses.rules.patterns import Counted, Pattern, Verdict
from engine.analyses.rules.plan import RulesPlan
from engine.loglinear.exact_tests import log_binomial_tail, log_fisher


class Tested(NamedTuple):
    """`verdicts` has those of the chosen tests that apply."""

    counted: Counted
    verdicts: dict[str, Verdict]

    @property
    def log_p(self) -> float:
        return max((verdict.log_p for verdict in self.verdicts.values()), default=-math.inf)

    def failed(self, critical: float) -> dict[str, Verdict]:
        limit = math.log(critical) + P_TIE
        return {test: own for test, own in self.verdicts.items() if own.log_p > limit}


class Evaluation(NamedTuple):
    """In the order of the patterns. One passes if no test's p is above the `critical` value."""

    cases: int
    tested: list[Tested]
    critical: float


def evaluate(patterns: Sequence[Pattern], covers: Covers, plan: RulesPlan) -> Evaluation:
    """The patterns that survive the other tests decide those against more specific ones."""
    tests, alpha = plan.options.holdout_tests, plan.options.alpha
    counts = (Counted.of(pattern, covers) for pattern in patterns)
    tested = [Tested(own, dict(_verdicts(own, tests, plan))) for own in counts]
    critical = holm([own.log_p for own in tested], alpha)
    if test := next((each for each in tests if each in ("partial", "self-sufficient")), None):
        wider = _specialisations(own.counted for own in tested if not own.failed(critical))
        for own, verdicts in tested:
            if rivals := wider.get(own.pattern):
                verdict = (
                    _partial(own, rivals) if test == "partial" else _alone(own, rivals, covers)
                )
                verdicts.update({test: verdict} if verdict else {})
        critical = holm([own.log_p for own in tested], alpha)
    return Evaluation(covers.cases, tested, critical)


def holm(log_ps: list[float], alpha: float) -> float:
    """The first limit that is missed, or α (Holm 1979, Scand. J. Statist. 6)."""
    limits = (alpha / left for left in range(len(log_ps), 0, -1))
    pairs = zip(sorted(log_ps), limits, strict=True)
    return next((limit for log_p, limit in pairs if log_p > math.log(limit) + P_TIE), alpha)


def _verdicts(own: Counted, tests: list[str], plan: RulesPlan) -> Iterator[tuple[str, Verdict]]:
    n, c, s = own.cases, own.coverage, own.support
    for test in tests:
        if test == "positive":
            yield test, Verdict(log_fisher(s, c, own.right, n))
        elif test == "improvement" and own.improvement:
            yield test, own.improvement
        elif test in MINIMUMS and (test != "leverage" or len(own.counts) > 2):
            least = plan.options.minimums[test]
            if test in ("strength", "lift"):
                hits, trials, chance = s, c, least * (own.right / n if test == "lift" else 1)
            else:
                by_chance = Fraction(own.product, n * n) if test == "leverage" else 0
                hits, trials = c if test == "coverage" else s, n
                chance = float(plan.share(least) + by_chance)
            yield test, Verdict(log_binomial_tail(hits, trials, float(chance)))


def _specialisations(surviving: Iterable[Counted]) -> dict[Pattern, list[Counted]]:
    wider: dict[Pattern, list[Counted]] = {}
    for own in surviving:
        items, right = own.pattern
        for fewer in (part for size in range(1, len(items)) for part in combinations(items, size)):
            wider.setdefault(Pattern(fewer, right), []).append(own)
    return wider


def _partial(own: Counted, rivals: list[Counted]) -> Verdict:
    """The rule, among the cases that a more specific one doesn't cover."""

    def without(other: Counted) -> Verdict:
        s, c = other.support, other.coverage
        log_p = log_fisher(own.support - s, own.coverage - c, own.right - s, own.cases - c)
        return Verdict(log_p, (other.pattern,))

    return max(map(without, rivals))


def _alone(own: Counted, rivals: list[Counted], covers: Covers) -> Verdict | None:
    """The itemset, among the cases that lack what each superset adds to it."""
    within = covers.bits[-1].copy()
    for rival in rivals:
        added = sorted(set(rival.pattern.items).difference(own.pattern.items))
        within &= ~np.bitwise_and.reduce(covers.bits[added])
    verdict = Counted.of(own.pattern, covers, within).improvement
    return verdict and Verdict(verdict.log_p, tuple(rival.pattern for rival in rivals))
