"""Running an expression's steps on a table."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.expressions.functions import FUNCTIONS, SHIFTS, SUMMARIES
from engine.data.expressions.operators import operate
from engine.data.expressions.syntax import ExpressionError, Step, fault, parse
from engine.data.expressions.values import MISPLACED_LIST, Context, Misuse, Value
from engine.data.table import Table
from engine.errors import shorten
from engine.runtime.arrays import Flags, Floats

CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "NA": np.nan, "Inf": np.inf}
_MOST_CELLS = 500_000_000  # computed in all
_MOST_HELD = 60_000_000  # at one time


def rows_meeting(text: str, table: Table, weights: Floats, option: str) -> tuple[Flags, list[str]]:
    """The rows for which a condition is true, and what is odd about it."""
    context = Context(weights)
    with _blaming(text, option):
        value = _evaluate(parse(text), table, context)
        if value.is_text or not np.isin(value.numbers[~value.column.missing], (0, 1)).all():
            raise fault(0, "A condition must be true or false for each row, as age >= 25 is.")
    return np.broadcast_to(value.numbers == 1, len(table)), list(dict.fromkeys(context.notices))


def derived(text: str, table: Table, notices: list[str]) -> TableColumn:
    """A formula's value in each row. Outside its domain, that is missing."""
    context = Context(np.ones(len(table)), notices)
    with _blaming(text, "derive"):
        steps = parse(text)
        for step in steps:
            if step.kind == "call" and step.text in SUMMARIES:
                cause = "A summary would differ in new data and in each fold. Write its value."
                raise fault(step.at, cause)
        value = _evaluate(steps, table, context)
    column = value.column.take(np.arange(len(table)) % len(value.column))
    if value.logical:
        return context.text(replace(value, column=column))
    if isinstance(column, Categorical):
        keeps_order = column.ordered and steps[-1].text in SHIFTS
        return Categorical(column.codes, column.labels, keeps_order).renamed(
            [label if label.strip() not in ("", ".") else None for label in column.labels]
        )
    return Numeric(np.where(np.isinf(column.values), np.nan, column.values))


def columns_in(text: str, table: Table) -> list[str]:
    return list(dict.fromkeys(filter(None, map(table.lookup, names_in(text)))))


def names_in(text: str) -> list[str]:
    """The names of columns that an expression uses, as they are typed."""
    return [step.text for step in parse(text) if is_column(step.kind, step.text)]


def is_shifted(text: str) -> bool:
    """Whether an expression looks at other periods."""
    return any(step.kind == "call" and step.text in SHIFTS for step in parse(text))


def is_column(kind: str, text: str) -> bool:
    return kind == "column" or (kind == "name" and text not in CONSTANTS)


def is_logical(column: TableColumn) -> bool:
    return isinstance(column, Categorical) and column.is_logical


@contextmanager
def _blaming(text: str, option: str) -> Iterator[None]:
    """Add the option and its text to any ExpressionError."""
    try:
        yield
    except ExpressionError as error:
        raise replace(error, option=option, quote=text) from None


def _evaluate(steps: list[Step], table: Table, context: Context) -> Value:
    stack: list[Value] = []
    computed = 0
    for step in steps:
        operands = [stack.pop() for _ in range(step.takes)][::-1]
        try:
            with np.errstate(all="ignore"):
                stack.append(_step_value(step, operands, table, context))
        except Misuse as misuse:
            raise fault(step.at, str(misuse)) from None
        sorts = step.text in ("%in%", "median", "quantile")
        computed += sum(len(value.column) for value in operands) * (10 if sorts else 1)
        if computed > _MOST_CELLS or sum(len(value.column) for value in stack) > _MOST_HELD:
            raise fault(step.at, "This takes too much work for a table of this size.")
    if stack[0].shape == "list":
        raise fault(steps[-1].at, MISPLACED_LIST)
    return stack[0]


def _step_value(step: Step, operands: list[Value], table: Table, context: Context) -> Value:
    if is_column(step.kind, step.text):
        return _column(step.text, table)
    match step.kind:
        case "number":
            return Value(Numeric(np.array([float(step.text.rstrip("L"))])))
        case "text":
            return Value(Categorical.of([step.text]))
        case "name":
            return Value(Numeric(np.array([CONSTANTS[step.text]])), logical=step.text != "Inf")
        case "operator":
            return operate(context, step.text, *operands)
    return _call(step, operands, context)


def _column(typed: str, table: Table) -> Value:
    if (name := table.lookup(typed)) is None:
        raise Misuse(f"{table.no_column(typed)} A state goes in quotes.")
    column = table.columns[name]
    if is_logical(column):
        truth = np.where(column.missing, np.nan, column.words.has(["TRUE"]))
        return Value(Numeric(truth), "rows", logical=True)
    return Value(column, "rows", source=shorten(name))


def _call(step: Step, operands: list[Value], context: Context) -> Value:
    if step.text not in FUNCTIONS:
        raise Misuse(f'There is no function "{shorten(step.text)}". Use {", ".join(FUNCTIONS)}.')
    function, arguments = FUNCTIONS[step.text], list(zip(step.names, operands, strict=True))
    if step.text not in ("c", *SUMMARIES) and any(value.shape == "list" for value in operands):
        raise Misuse(MISPLACED_LIST)
    named = {name.replace(".", "_"): value for name, value in arguments if name}
    unnamed = [value for name, value in arguments if not name]
    try:
        bound = inspect.signature(function).bind(context, *unnamed, **named)
    except TypeError:
        raise Misuse(f"{step.text}() doesn't take these arguments.") from None
    return function(*bound.args, **bound.kwargs)
