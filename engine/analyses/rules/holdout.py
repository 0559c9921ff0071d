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
    """A pattern's holdout counts, and its verdict under each chosen test that applies to it."""

    counted: Counted
    verdicts: dict[str, Verdict]

    @property
    def log_p(self) -> float:
        return max((verdict.log_p for verdict in self.verdicts.values()), default=-math.inf)

    def failed(self, critical: float) -> dict[str, Verdict]:
        limit = math.log(critical) + P_TIE
        return {test: verdict for test, verdict in self.verdicts.items() if verdict.log_p > limit}


class Evaluation(NamedTuple):
    """The holdout tests of all patterns. One passes if no p is above the `critical` value."""

    cases: int
    tested: list[Tested]
    critical: float


def evaluate(patterns: Sequence[Pattern], covers: Covers, plan: RulesPlan) -> Evaluation:
    """Test the patterns on the holdout, and then against the more specific ones that survive."""
    tests, alpha = plan.options.holdout_tests, plan.options.alpha
    counts = (Counted.of(pattern, covers) for pattern in patterns)
    tested = [Tested(each, dict(_verdicts(each, tests, plan))) for each in counts]
    critical = holm([each.log_p for each in tested], alpha)
    if test := next((each for each in tests if each in ("partial", "self-sufficient")), None):
        specific = _specialisations(each.counted for each in tested if not each.failed(critical))
        for each, verdicts in tested:
            if rivals := specific.get(each.pattern):
                verdict = (
                    _partial(each, rivals) if test == "partial" else _alone(each, rivals, covers)
                )
                if verdict:
                    verdicts[test] = verdict
        critical = holm([each.log_p for each in tested], alpha)
    return Evaluation(covers.cases, tested, critical)


def holm(log_ps: list[float], alpha: float) -> float:
    """Holm's critical value: the first limit missed, or α (Holm 1979, Scand. J. Statist. 6)."""
    limits = (alpha / left for left in range(len(log_ps), 0, -1))
    pairs = zip(sorted(log_ps), limits, strict=True)
    return next((limit for log_p, limit in pairs if log_p > math.log(limit) + P_TIE), alpha)


def _verdicts(counted: Counted, tests: list[str], plan: RulesPlan) -> Iterator[tuple[str, Verdict]]:
    n, c, s = counted.cases, counted.coverage, counted.support
    for test in tests:
        if not n:
            yield test, Verdict(0.0)
        elif test == "positive":
            yield test, Verdict(log_fisher(s, c, counted.right, n))
        elif test == "improvement" and counted.improvement:
            yield test, counted.improvement
        elif test in MINIMUMS and (test != "leverage" or len(counted.counts) > 2):
            least = plan.options.minimums[test]
            if test in ("strength", "lift"):
                hits, trials, chance = s, c, least * (counted.right / n if test == "lift" else 1)
            else:
                by_chance = Fraction(counted.product, n * n) if test == "leverage" else 0
                hits, trials = c if test == "coverage" else s, n
                chance = float(plan.share(least) + by_chance)
            yield test, Verdict(log_binomial_tail(hits, trials, float(chance)))


def _specialisations(surviving: Iterable[Counted]) -> dict[Pattern, list[Counted]]:
    """For each more general pattern, the surviving patterns that add items to it."""
    specific: dict[Pattern, list[Counted]] = {}
    for counted in surviving:
        items, right = counted.pattern
        for fewer in (part for size in range(1, len(items)) for part in combinations(items, size)):
            specific.setdefault(Pattern(fewer, right), []).append(counted)
    return specific


def _partial(rule: Counted, rivals: list[Counted]) -> Verdict:
    """Test a rule among the cases that a more specific one doesn't cover, and keep the worst."""

    def without(other: Counted) -> Verdict:
        s, c = other.support, other.coverage
        log_p = log_fisher(rule.support - s, rule.coverage - c, rule.right - s, rule.cases - c)
        return Verdict(log_p, (other.pattern,))

    return max(map(without, rivals))


def _alone(itemset: Counted, rivals: list[Counted], covers: Covers) -> Verdict | None:
    """Test an itemset among the cases that lack what each superset adds to it."""
    within = covers.bits[-1].copy()
    for rival in rivals:
        added = sorted(set(rival.pattern.items).difference(itemset.pattern.items))
        within &= ~np.bitwise_and.reduce(covers.bits[added])
    verdict = Counted.of(itemset.pattern, covers, within).improvement
    return verdict and Verdict(verdict.log_p, tuple(rival.pattern for rival in rivals))
