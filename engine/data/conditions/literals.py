"""Withholding the literals that an expression compares with certain columns."""

from collections.abc import Callable
from typing import NamedTuple

from engine.data.conditions.evaluate import is_column
from engine.data.conditions.syntax import COMPARISONS, Step, parse, token_end
from engine.errors import WITHHELD

_THRESHOLDS = ("<", "<=", ">", ">=")
_TESTS = (*COMPARISONS, "%in%", "startsWith", "endsWith", "&", "|", "!", "xor")


class _Operand(NamedTuple):
    """Whether it is made from a private column, and its literals that are not yet judged."""

    private: bool
    literals: list[Step]


def private_literals(text: str, is_private: Callable[[str], bool], thresholds: bool) -> list[Step]:
    """The literals in each test of a private column: the 7042 of `mrn != 7042 & age > 18`.

    A number in an inequality is one only with `thresholds`.
    """
    stack, found = list[_Operand](), list[Step]()
    for step in parse(text):
        operands = [stack.pop() for _ in range(step.takes)]
        literals = [literal for each in operands for literal in each.literals]
        private = any(each.private for each in operands)
        if is_column(step.kind, step.text):
            private = is_private(step.text)
        elif step.kind in ("number", "text"):
            literals = [step]
        elif step.text in _TESTS:
            spared = step.text in _THRESHOLDS and not thresholds
            found += [x for x in literals if private and not (spared and x.kind == "number")]
            private, literals = False, []
        stack.append(_Operand(private, literals))
    return found


def without_literals(text: str, literals: list[Step]) -> str:
    for at in sorted((literal.at for literal in literals), reverse=True):
        text = text[:at] + WITHHELD + text[token_end(text, at) :]
    return text
