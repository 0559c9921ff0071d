"""Patterns and their tests, in words."""

import math

from engine.analyses.rules.options import MINIMUMS
from engine.analyses.rules.patterns import Counted
from engine.analyses.rules.result import Discovery
from engine.errors import shorten
from engine.report.prose import listed

TESTS = {
    "positive": "That the two sides are positively correlated.",
    "improvement": "That it improves on every more general rule, or on every split in two.",
    "partial": "That it still holds without the cases of a surviving, more specific rule.",
    "self-sufficient": "That it still holds without the cases of its surviving supersets.",
    **{name: f"That its {name} is above the minimum." for name in MINIMUMS},
}
_LONGEST_LABEL = 60


def p_text(log_p: float) -> str:
    """To three digits, however small."""
    if log_p > -600 or math.isinf(log_p):
        return f"{math.exp(log_p):.3g}"
    exponent = math.floor(log_p / math.log(10))
    digits, shift = f"{math.exp(log_p - exponent * math.log(10)):.2e}".split("e")
    return f"{digits}e{exponent + int(shift)}"


def sentence(result: Discovery, own: Counted) -> str:
    labels = [shorten(label, _LONGEST_LABEL) for label in result.labels(own.pattern)]
    if not labels:
        return f"All {own.cases:,} cases have the empty set."
    if not own.improvement:
        return f"{_cases(own.coverage)} of {own.cases:,} {_have(own.coverage)} {labels[0]}."
    more = f"{abs(own.leverage):,.1f} {'fewer' if own.leverage < 0 else 'more'}"
    p = p_text(own.improvement.log_p)
    if own.pattern.right is None:
        return (
            f"{_cases(own.coverage)} {_have(own.coverage)} {listed(labels)} together: {more} than "
            f"if {'they' if len(labels) == 2 else 'two parts of that set'} were "
            f"independent (p = {p})."
        )
    return (
        f"Of the {_cases(own.coverage)} with {listed(labels)}, {own.support:,} "
        f"({own.support / own.coverage:.1%}) {_have(own.support)} "
        f"{shorten(result.label(own.pattern.right), _LONGEST_LABEL)}, against "
        f"{own.right / own.cases:.1%} of all cases: {more} than by chance (p = {p})."
    )


def _cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"


def _have(count: int) -> str:
    return "has" if count == 1 else "have"
