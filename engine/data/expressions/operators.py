"""The operators of expressions. A missing value follows three-valued logic."""

import numpy as np

from engine.data.columns import Categorical, Numeric
from engine.data.expressions.values import MISPLACED_LIST, Context, Misuse, Value, known, result
from engine.data.scales import steps_on_a_scale
from engine.errors import listing, shorten
from engine.runtime.arrays import Floats

_MOST_LISTED = 8
_ARITHMETIC = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "%%": np.mod, "%/%": np.floor_divide,
}  # fmt: skip
_COMPARISONS = {
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater,
    ">=": np.greater_equal,
}  # fmt: skip


def operate(context: Context, sign: str, left: Value, right: Value | None = None) -> Value:
    if left.shape == "list" or (right and right.shape == "list" and sign != "%in%"):
        raise Misuse(MISPLACED_LIST)
    if right is None:
        if sign == "!":
            return result(1 - left.truth, left, logical=True)
        return result(-left.numbers if sign == "-" else left.numbers, left)
    if sign == ":":
        first, last = left.numbers[0], right.numbers[0]
        return Value(Numeric(np.linspace(first, last, int(abs(last - first)) + 1).round()), "list")
    if sign in _ARITHMETIC:
        return result(_ARITHMETIC[sign](left.numbers, right.numbers), left, right)
    if sign in ("&", "|"):
        a, b, decisive = left.truth, right.truth, float(sign == "|")
        truth = np.where((a == decisive) | (b == decisive), decisive, a * b)
        return result(truth, left, right, logical=True)

    if sign in ("==", "!=", "%in%"):
        _note_unknown_states(context, left, right)
    elif left.is_text != right.is_text:
        raise Misuse("Text can't be ordered against a number. as.numeric() converts it.")
    elif any(v.source and v.is_text and _has_an_order(v.column.words) for v in (left, right)):
        raise Misuse('These states have their own order. List them: x %in% c("mid", "high").')
    a, b = _comparable(context, left, right)
    if sign == "%in%":  # as in R, this is never missing
        return result(np.isin(a, b) | (np.isnan(a) & np.isnan(b).any()), left, logical=True)
    truth = known(_COMPARISONS[sign](a, b), np.isnan(a) | np.isnan(b))
    return result(truth, left, right, logical=True)


def _has_an_order(column: Categorical) -> bool:
    return column.ordered or bool(steps_on_a_scale(column.labels))


def _comparable(context: Context, left: Value, right: Value) -> tuple[Floats, Floats]:
    """Both sides as floats that compare alike: text becomes its rank by code point."""
    if not left.is_text and not right.is_text:
        return left.numbers, right.numbers
    both = context.text(left), context.text(right)
    context.spend(sum(len(words.labels) for words in both) // 2)
    rank = {label: place for place, label in enumerate(sorted({*both[0].labels, *both[1].labels}))}
    a, b = (np.array([*map(rank.__getitem__, w.labels), np.nan])[w.codes] for w in both)
    return a, b


def _note_unknown_states(context: Context, *sides: Value) -> None:
    """Warn of a comparison with a state that the column lacks, which would match no row."""
    for column, constant in (sides, sides[::-1]):
        if column.source and column.is_text and constant.shape != "rows":
            states = column.column.words.labels
            if unknown := sorted(set(context.text(constant).labels).difference(states)):
                # Many states may be identifiers, and a report can be shared.
                hint = f" Its states are {listing(states)}." if len(states) <= _MOST_LISTED else ""
                lacking = f"{shorten(column.source)} has no state {listing(unknown, 3)}."
                context.notices.append(lacking + hint)
