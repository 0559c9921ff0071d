"""What a column of time adds to a recipe: formulas for the lags, and the order that each follows.

Each lag names its time, its group and its step. So it is replayed on new cases like any formula.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from engine.data.expressions.functions import SHIFTS
from engine.data.expressions.syntax import ExpressionError, quoted, tokens_of
from engine.data.formulas import formulas_for, with_formulas
from engine.data.recipe import SINGLE_ROLES, Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.roles import settle
from engine.data.table import Table
from engine.data.timeline import period_of
from engine.errors import TooLargeError
from engine.runtime import limits

Setting = TypeVar("Setting")

_LAG = re.compile(r"lag\(.+, [0-9]+\)")


def is_lag(name: str) -> bool:
    """Whether it is named like a variable that `lags` adds."""
    return bool(_LAG.fullmatch(name))


def lags_of(names: Iterable[str], count: int) -> dict[str, str]:
    """The names of the variables' lags, each with its variable."""
    own = (name for name in names if not is_lag(name))
    return {f"lag({quoted(name)}, {k})": name for name in own for k in range(1, count + 1)}


def with_time(source: Table, asked: Recipe) -> Recipe:
    """The recipe with its lags as formulas, and with every lag and lead spelled out."""
    if not asked.time:
        return asked
    plain = with_formulas(source, formulas_for([asked.time, asked.group or ""], asked.derive), [])
    time, group = plain.find(asked.time, "time"), asked.group and plain.find(asked.group, "group")
    by = f", by = {quoted(group)}" if group else ""
    order = f', time = {quoted(time)}{by}, step = "{period_of(plain.columns[time])}"'
    recipe = replace(
        asked,
        derive={name: _spelled(text, order) for name, text in asked.derive.items()},
        where=_spelled(asked.where, order),
        test_where=_spelled(asked.test_where, order),
    )
    table = with_formulas(source, recipe.derive, [])
    lags = _offered(table, recipe, time, asked.lags) if asked.lags else {}
    derive = {**recipe.derive, **{name: _spelled(name, order) for name in lags}}
    return _with_lags(table, replace(recipe, derive=derive, lags=None), lags)


def _real(table: Table, names: Iterable[str]) -> list[str]:
    """The names less those of lags that are not columns yet."""
    return [name for name in names if table.lookup(name) or not is_lag(name)]


def _offered(table: Table, recipe: Recipe, time: str, count: int) -> dict[str, str]:
    """The new lags of the variables that would be in use without them."""
    roles = {option: getattr(recipe, option) for option in SINGLE_ROLES.values()}
    roles |= {x: _real(table, getattr(recipe, x)) for x in ("ignore", "keep", "adjust", "outcomes")}
    # The time stands in for a predictor, since a series may have none but its own lags.
    roles |= {"time": None, "keep": [*roles["keep"], time]}
    if recipe.iv is not None:
        roles["iv"] = [*(x for x in _real(table, recipe.iv) if x not in recipe.predicted), time]
    unlagged = Recipe(**roles, derive=recipe.derive, bins={EVERY_NUMERIC: "none"})
    names = [name for name in settle(table, unlagged, [], []).variables if name != time]
    if len(names) * count > limits.FORMULAS:
        raise TooLargeError(f"The limit is {limits.FORMULAS:,} lags in all.", option="lags")
    return {lag: name for lag, name in lags_of(names, count).items() if not table.lookup(lag)}


def _with_lags(table: Table, recipe: Recipe, lags: Mapping[str, str]) -> Recipe:
    """A lag is binned and merged as its variable is. Settings of lags that are gone go too."""

    def exists(name: str) -> bool:
        return name in lags or bool(_real(table, [name]))

    def inherited(settings: Mapping[str, Setting]) -> dict[str, Setting]:
        own = {table.lookup(x) or x: value for x, value in settings.items()}
        of_lags = {lag: own[name] for lag, name in lags.items() if name in own}
        return of_lags | {name: value for name, value in own.items() if exists(name)}

    added = [name for name in lags if name not in recipe.ignore]
    return replace(
        recipe,
        iv=None if recipe.iv is None else [*_real(table, recipe.iv), *added],
        ignore=list(filter(exists, recipe.ignore)),
        bins=inherited(recipe.bins),
        merge=inherited(recipe.merge),
        pool=inherited(recipe.pool),
    )


def _spelled(text: str, order: str) -> str:
    """The expression with this `order` added to each lag and lead that names no time."""
    try:
        tokens = tokens_of(text)
    except ExpressionError:  # it is explained when it is computed
        return text
    calls, places = list[bool](), []  # for each open bracket, whether it lacks its order
    for before, token in zip([tokens[-1], *tokens], tokens, strict=False):
        if token[:2] == ("sign", "("):
            calls.append(before.kind == "name" and before.text in SHIFTS)
        elif token[:2] == ("sign", "=") and before.text == "time" and calls:
            calls[-1] = False
        elif token[:2] == ("sign", ")") and calls and calls.pop():
            places.append(token.at)
    for place in reversed(places):
        text = text[:place] + order + text[place:]
    return text
