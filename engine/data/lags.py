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
    derive = {name: _spelled(text, order) for name, text in asked.derive.items()}
    conditions = {x: _spelled(getattr(asked, x), order) for x in ("where", "test_where")}
    recipe = replace(
        asked,
        derive=derive,
        lags=None,
        where=conditions["where"],
        test_where=conditions["test_where"],
    )
    table = with_formulas(source, derive, [])

    def real(names: Iterable[str]) -> list[str]:
        return [name for name in names if table.lookup(name) or not is_lag(name)]

    lags: dict[str, str] = {}
    if asked.lags:
        roles = {option: getattr(asked, option) for option in SINGLE_ROLES.values()}
        roles |= {x: real(getattr(asked, x)) for x in ("ignore", "keep", "adjust", "outcomes")}
        listed = (
            None if asked.iv is None else [x for x in real(asked.iv) if x not in asked.predicted]
        )
        # The time stands in for a predictor, since a series may have none but its own lags.
        roles |= {"time": None, "iv": listed and [*listed, time], "keep": [*roles["keep"], time]}
        roles["iv"] = [time] if listed == [] else roles["iv"]
        first = Recipe(**roles, derive=derive, bins={EVERY_NUMERIC: "none"})
        names = [name for name in settle(table, first, [], []).variables if name != time]
        if len(names) * asked.lags > limits.FORMULAS:
            raise TooLargeError(f"The limit is {limits.FORMULAS:,} lags in all.", option="lags")
        lags = {x: own for x, own in lags_of(names, asked.lags).items() if not table.lookup(x)}

    def inherited(settings: Mapping[str, Setting]) -> dict[str, Setting]:
        """A lag is binned and merged as its variable is. Settings of lags that are gone go too."""
        own = {table.lookup(x) or x: value for x, value in settings.items()}
        of_lags = {lag: own[name] for lag, name in lags.items() if name in own}
        return of_lags | {x: own[x] for x in own if x in lags or real([x])}

    added = [name for name in lags if name not in asked.ignore]
    return replace(
        recipe,
        derive=derive | {name: _spelled(name, order) for name in lags},
        iv=None if asked.iv is None else [*real(asked.iv), *added],
        ignore=[name for name in asked.ignore if name in lags or real([name])],
        bins=inherited(asked.bins),
        merge=inherited(asked.merge),
        pool=inherited(asked.pool),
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
