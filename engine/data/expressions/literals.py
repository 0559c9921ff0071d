"""Withholding the literals that an expression compares with certain columns."""

import re
from collections.abc import Callable
from typing import NamedTuple

from engine.data.dataset import NUMBER
from engine.data.expressions.evaluate import is_column
from engine.data.expressions.syntax import COMPARISONS, ExpressionError, Step, parse, token_end
from engine.data.recipe import Recipe
from engine.errors import WITHHELD, shorten

_LONGEST_COMMON = 3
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
    stack, withheld = list[_Operand](), list[Step]()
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
            withheld += [x for x in literals if private and not (spared and x.kind == "number")]
            private, literals = False, []
        stack.append(_Operand(private, literals))
    return withheld


def without_literals(text: str, literals: list[Step]) -> str:
    for at in sorted((literal.at for literal in literals), reverse=True):
        text = text[:at] + WITHHELD + text[token_end(text, at) :]
    return text


def withheld_in(recipe: Recipe, is_private: Callable[[str], bool]) -> dict[str, str]:
    """Map each text of a recipe that has private literals to what may be printed for it.

    A formula keeps its thresholds, which define a variable as cuts do. The longest text is first.
    """
    conditions = [recipe.where, recipe.test_where]
    conditions += [base.recipe.where for base in recipe.predicted.values()]
    rewritten, quoted = {}, list[str]()
    for text in filter(None, map(str.strip, [*conditions, *recipe.derive.values()])):
        try:
            literals = private_literals(text, is_private, text in map(str.strip, conditions))
        except ExpressionError:
            rewritten[text] = WITHHELD
            continue
        if literals:
            rewritten[text] = without_literals(text, literals)
            quoted += [literal.text for literal in literals]
    for entry in recipe.missing:  # a notice counts each
        column, _, value = entry.rpartition("=")
        value = value.strip()
        if is_distinctive(value) and (is_private(column) if column else not value.isalpha()):
            quoted.append(value)
    rewritten |= {f'"{shorten(text)}"': WITHHELD for text in quoted}
    return dict(sorted(rewritten.items(), key=lambda pair: -len(pair[0])))


def is_distinctive(value: str) -> bool:
    """Whether it is too long to turn up in a report by chance, as 7, 0.25 or "no" would."""
    if re.fullmatch(NUMBER, value):
        return bool(re.search("^[0-9]{5}", value))
    return len(value) > _LONGEST_COMMON or not value.isascii()
