"""The functions of expressions. Each takes the context, then arguments named as in R."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from engine.data.columns import Categorical, Numeric, stacked
from engine.data.expressions.values import Context, Misuse, Value, known, result
from engine.data.timeline import period_of, shifted
from engine.runtime.arrays import Floats

Function = Callable[..., Value]

_ZERO, _SIX, _FALSE = (Value(Numeric(np.array([number]))) for number in (0.0, 6.0, 0.0))
_SPACE, _NOTHING, _DOT = (Value(Categorical.of([text])) for text in (" ", "", "."))


def _numeric(function: Callable[[Floats], Floats]) -> Function:
    return lambda _, x: result(function(x.numbers), x)


def _textual(function: Callable[[str], str]) -> Function:
    def apply(context: Context, x: Value) -> Value:
        return result(context.by_distinct(lambda s: s and function(s), context.text(x)), x)

    return apply


def _affix(test: Callable[[str, str], bool], context: Context, x: Value, affix: Value) -> Value:
    def answer(text: str | None, part: str | None) -> str | None:
        return None if text is None or part is None else str(int(test(text, part)))

    matches = context.by_distinct(answer, context.text(x), context.text(affix))
    return result(matches.numbers, x, affix, logical=True)


def _log(_: Context, x: Value, base: Value | None = None) -> Value:
    if base is None:
        return result(np.log(x.numbers), x)
    exact = {10.0: np.log10, 2.0: np.log2}.get(base.numbers[0]) if base.shape == "one" else None
    return result(exact(x.numbers) if exact else np.log(x.numbers) / np.log(base.numbers), x, base)


def _rounded(numbers: Floats, places: Floats) -> Floats:
    """Round to so many decimal places. Halves go to the even digit, after scaling."""
    scale = 10.0 ** np.abs(places)
    up, down = np.rint(numbers * scale) / scale, np.rint(numbers / scale) * scale
    rounded = np.where(places >= 0, up, down)
    return np.where(np.isfinite(rounded) | np.isnan(places), rounded, numbers)


def _round(_: Context, x: Value, digits: Value = _ZERO) -> Value:
    """Round as R 4 documents it: to the nearer candidate as a float, or else the even one."""
    size, scale = np.abs(x.numbers), 10.0 ** np.floor(digits.numbers + 0.5)
    steps = np.floor(size * scale)
    low, high = steps / scale, np.ceil(size * scale) / scale
    down = (size - low < high - size) | ((size - low == high - size) & (steps % 2 == 0))
    rounded = np.copysign(np.where(down, low, high), x.numbers)
    return result(np.where(np.isfinite(rounded) | np.isnan(scale), rounded, x.numbers), x, digits)


def _as_numeric(context: Context, x: Value) -> Value:
    if lost := np.count_nonzero(x.column.numbers.missing & ~x.column.missing):
        context.notices.append(
            f"as.numeric() found no number in {lost:,} of the rows, which became missing."
        )
    return result(x.column.numbers, x)


def _signif(_: Context, x: Value, digits: Value = _SIX) -> Value:
    size = np.floor(np.log10(np.abs(x.numbers), out=np.zeros(len(x.numbers)), where=x.numbers != 0))
    places = np.maximum(1, np.rint(digits.numbers)) - 1 - size
    return result(_rounded(x.numbers, places), x, digits)


def _extreme(pick: np.ufunc, skipping: np.ufunc) -> Function:
    def apply(_: Context, x: Value, *more: Value, na_rm: Value = _FALSE) -> Value:
        chosen = skipping if na_rm.truth[0] == 1 else pick
        return result(reduce(chosen, (each.numbers for each in (x, *more))), x, *more)

    return apply


def _ifelse(context: Context, test: Value, yes: Value, no: Value) -> Value:
    both = _combined(context, yes, no)
    rows, first = np.arange(max(len(v.column) for v in (test, yes, no))), len(yes.column)
    places = np.where(test.truth == 1, rows % first, first + rows % len(no.column))
    nothing = Categorical.of([None]) if both.is_text else Numeric(np.array([np.nan]))
    chosen = stacked([both.column, nothing]).take(np.where(test.column.missing, -1, places))
    return result(chosen, test, yes, no, logical=both.logical)


def _combined(context: Context, x: Value, *more: Value) -> Value:
    parts = (x, *more)
    as_text = any(each.is_text for each in parts)
    columns = [context.text(each) if as_text else each.column for each in parts]
    return Value(stacked(columns), "list", all(each.logical for each in parts))


def _list(context: Context, x: Value, *more: Value) -> Value:
    if any(each.shape == "rows" for each in (x, *more)):
        raise Misuse('c() lists values, not columns. A state goes in quotes: c("a", "b").')
    return _combined(context, x, *more)


def _paste(context: Context, x: Value, *more: Value, sep: Value = _SPACE) -> Value:
    def join(between: str | None, *texts: str | None) -> str:
        return (between or "").join("NA" if text is None else text for text in texts)

    parts = (sep, x, *more)
    return result(context.by_distinct(join, *map(context.text, parts)), *parts)


def _interaction(context: Context, x: Value, *more: Value, sep: Value = _DOT) -> Value:
    pasted = _paste(context, x, *more, sep=sep)
    missing = reduce(np.logical_or, (each.column.missing for each in (x, *more)))
    words = pasted.column.words
    return result(Categorical(np.where(missing, -1, words.codes), words.labels), pasted)


def _substr(context: Context, x: Value, start: Value, stop: Value) -> Value:
    def cut(text: str | None, first: str | None, last: str | None) -> str | None:
        if text is None or first is None or last is None:
            return None
        return text[max(0, int(first) - 1) : int(last)]

    ends = (Numeric(np.clip(np.trunc(end.numbers), 0, 1e9)).words for end in (start, stop))
    return result(context.by_distinct(cut, context.text(x), *ends), x, start, stop)


def _nchar(context: Context, x: Value) -> Value:
    words = context.text(x)
    return result(np.array([*map(len, words.labels), np.nan])[words.codes], x)


def _xor(_: Context, x: Value, y: Value) -> Value:
    missing = x.column.missing | y.column.missing
    return result(known(x.truth != y.truth, missing), x, y, logical=True)


def _cases(context: Context, *arguments: Value) -> tuple[Floats, Floats]:
    """The values that are not missing, and their frequencies."""
    values = np.concatenate([each.numbers for each in arguments])
    weights = np.concatenate(
        [context.weights if v.shape == "rows" else np.ones(len(v.column)) for v in arguments]
    )
    present = ~np.isnan(values) & (weights > 0)
    return values[present], weights[present]


def _summary(function: Callable[[Floats, Floats], float], several: bool = True) -> Function:
    def apply(context: Context, x: Value, *more: Value, na_rm: Value = _FALSE) -> Value:
        if more and not several:
            raise Misuse("This takes one column, or one list.")
        return result(np.array([function(*_cases(context, x, *more))]))

    return apply


def _quantile_of(share: float, values: Floats, weights: Floats) -> float:
    """A weighted quantile, as if each case were a row: R's type 7 (Hyndman and Fan, 1996)."""
    if not len(values):
        return np.nan
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    whole, part = divmod(max(0.0, cumulative[-1] - 1) * share, 1)
    places = np.minimum(np.searchsorted(cumulative, [whole, whole + 1], "right"), len(values) - 1)
    low, high = values[order[places]]
    return float(low if low == high or not part else (1 - part) * low + part * high)


def _quantile(context: Context, x: Value, probs: Value, *, na_rm: Value = _FALSE) -> Value:
    if probs.shape != "one" or not 0 <= probs.numbers[0] <= 1:
        raise Misuse("A quantile needs one number from 0 to 1, as in quantile(x, 0.9).")
    return result(np.array([_quantile_of(probs.numbers[0], *_cases(context, x))]))


def _mean(values: Floats, weights: Floats) -> float:
    """The weighted mean. A second pass makes it exact where all the values are equal."""
    rough = (values * weights).sum() / weights.sum()
    refined = rough + ((values - rough) * weights).sum() / weights.sum()
    return float(refined if np.isfinite(rough) else rough)


def _group_mean(context: Context, x: Value, g: Value) -> Value:
    """The mean of x within each row's group, in two passes as `_mean`. Missing is a group."""
    if x.shape != "rows" or g.shape != "rows":
        raise Misuse("This needs two columns, as in group_mean(weight, site).")
    groups = context.text(g).codes + 1
    weights = np.where(x.column.missing, 0, context.weights)
    sizes, means = np.bincount(groups, weights), np.zeros(len(groups))
    for _ in range(2):
        excess = np.where(weights > 0, x.numbers - means, 0) * weights
        means += (np.bincount(groups, excess) / sizes)[groups]
    return result(means, x)


_ONE = result(np.ones(1))


def _shift(sign: int) -> Function:
    def apply(
        context: Context,
        x: Value,
        k: Value = _ONE,
        *,
        time: Value | None = None,
        by: Value | None = None,
        step: Value | None = None,
    ) -> Value:
        if time is None:
            raise Misuse("This needs a column with the role of time.")
        if any(each.shape != "rows" for each in (x, time, by or x)):
            raise Misuse("This needs a column, as in lag(sales, 7).")
        if k.shape != "one" or not 0 <= k.numbers[0] < 2**31 or k.numbers[0] % 1:
            raise Misuse("The number of periods must be whole, as in lag(sales, 7).")
        period = context.text(step).texts()[0] if step else period_of(time.column)
        periods = sign * int(k.numbers[0])
        return replace(
            x,
            column=shifted(x.column, periods, time.column, by.column if by else None, period),
            source="",
        )

    return apply


SHIFTS = {"lag": _shift(-1), "lead": _shift(1)}
SUMMARIES: dict[str, Function] = {
    "group_mean": _group_mean,
    "max": _summary(lambda values, _: values.max(initial=-np.inf)),
    "mean": _summary(_mean, several=False),
    "median": _summary(partial(_quantile_of, 0.5), several=False),
    "min": _summary(lambda values, _: values.min(initial=np.inf)),
    "quantile": _quantile,
    "sum": _summary(lambda values, weights: (values * weights).sum()),
}
FUNCTIONS: dict[str, Function] = {
    "abs": _numeric(np.abs),
    "as.character": lambda context, x: result(context.text(x), x),
    "as.numeric": _as_numeric,
    "c": _list,
    "ceiling": _numeric(np.ceil),
    "endsWith": lambda context, x, suffix: _affix(str.endswith, context, x, suffix),
    "exp": _numeric(np.exp),
    "floor": _numeric(np.floor),
    "ifelse": _ifelse,
    "interaction": _interaction,
    "is.na": lambda _, x: result(x.column.missing, x, logical=True),
    "log": _log,
    "log10": _numeric(np.log10),
    "log1p": _numeric(np.log1p),
    "log2": _numeric(np.log2),
    "nchar": _nchar,
    "paste": _paste,
    "paste0": lambda context, x, *more: _paste(context, x, *more, sep=_NOTHING),
    "pmax": _extreme(np.maximum, np.fmax),
    "pmin": _extreme(np.minimum, np.fmin),
    "round": _round,
    "signif": _signif,
    "sqrt": _numeric(np.sqrt),
    "startsWith": lambda context, x, prefix: _affix(str.startswith, context, x, prefix),
    "substr": _substr,
    "tolower": _textual(str.lower),
    "toupper": _textual(str.upper),
    "trimws": _textual(str.strip),
    "trunc": _numeric(np.trunc),
    "xor": _xor,
    **SHIFTS,
    **SUMMARIES,
}
