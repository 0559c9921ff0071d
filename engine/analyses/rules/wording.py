"""Patterns and their tests, in words."""

import math

from engine.analyses.rules.options import MINIMUMS
from engine.analyses.rules.patterns import Counted
from engine.analyses.rules.result import Discovery
from engine.errors import shorten
from engine.report.prose import listed, quantity

TESTS = {
    "positive": "That the two sides are positively correlated.",
    "improvement": "That it improves on every more general rule, or on every split in two.",
    "partial": "That it still holds without the cases of a surviving, more specific rule.",
    "self-sufficient": "That it still holds without the cases of its surviving supersets.",
    **{name: f"That its {name} is above the minimum." for name in MINIMUMS},
}
_LONGEST_LABEL = 60


def p_text(log_p: float) -> str:
    """A p to three digits, from its logarithm, however small it is."""
    if log_p > -600 or math.isinf(log_p):
        return f"{math.exp(log_p):.3g}"
    exponent = math.floor(log_p / math.log(10))
    digits, shift = f"{math.exp(log_p - exponent * math.log(10)):.2e}".split("e")
    return f"{digits}e{exponent + int(shift)}"


def sentence(result: Discovery, counts: Counted) -> str:
    """A pattern and its evidence, in one sentence."""
    labels = [shorten(label, _LONGEST_LABEL) for label in result.labels(counts.pattern)]
    covered = quantity(counts.coverage, "case")
    if not labels:
        return f"All {counts.cases:,} cases have the empty set."
    if not counts.improvement:
        return f"{covered} of {counts.cases:,} {_have(counts.coverage)} {labels[0]}."
    more = f"{abs(counts.leverage):,.1f} {'fewer' if counts.leverage < 0 else 'more'}"
    p = f" (p = {p_text(counts.improvement.log_p)})" if result.is_tested else ""
    everyone = (
        "all cases" if counts.cases == result.plan.cases else "all with none of these missing"
    )
    if counts.pattern.right is None:
        return (
            f"{covered} {_have(counts.coverage)} {listed(labels)} together: {more} than "
            f"if {'they' if len(labels) == 2 else 'two parts of that set'} were "
            f"independent{p}."
        )
    return (
        f"Of the {covered} with {listed(labels)}, {counts.support:,} "
        f"({counts.support / counts.coverage:.1%}) {_have(counts.support)} "
        f"{shorten(result.label(counts.pattern.right), _LONGEST_LABEL)}, against "
        f"{counts.right / counts.cases:.1%} of {everyone}: {more} than by chance{p}."
    )


def _have(count: int) -> str:
    return "has" if count == 1 else "have"
