"""Baskets: cases as sets of items."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from engine.data.dataset import MISSING, Dataset, Rows, Variable
from engine.errors import DataError
from engine.runtime.arrays import Flags, Ids, Ints

NO_ITEM = ("?", ".", "NA", "NaN")  # with which programs pad short rows
_NO_STATE = (MISSING, "?", "")
_YES = frozenset({"1", "yes", "y", "true", "t", "x", "✓"})
_NO = frozenset({"0", "no", "n", "false", "f"})
_FEWEST_TICKED = 3  # columns; two questions of yes and no are not a shop
_INTERVAL = re.compile(r"([(\[])(.+),(.+)([)\]])")


class Item(NamedTuple):
    """An item: a variable's state, or a label of an item list, which has no `variable`."""

    label: str
    variable: str | None = None
    state: str | None = None


@dataclass(frozen=True, eq=False)
class Baskets:
    """Row i is `weights[i]` cases, whose items are `members[starts[i]:starts[i + 1]]`.

    `gaps` flags the rows that lack each variable, if those are to be left out of its patterns.
    """

    name: str
    items: Sequence[Item]
    starts: Ints
    members: Ids
    weights: Ints
    notices: tuple[str, ...] = ()
    gaps: Mapping[str, Flags] = field(default_factory=dict)

    @classmethod
    def of_lists(cls, name: str, cases: Iterable[Iterable[str]]) -> Self:
        places: dict[str, int] = {}
        rows = [{places.setdefault(label, len(places)) for label in case} for case in cases]
        members = np.array([place for row in rows for place in row], np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        return cls(name, list(map(Item, places)), starts, members, np.ones(len(rows), np.int64))

    @classmethod
    def of_rows(cls, data: Dataset, rows: Rows, intervals: Collection[str], ticks: bool) -> Self:
        """The baskets of coded rows. Variables in `intervals` have ranges as states, as (18,65].

        With `ticks`, each variable is one item, which the cases with a yes have.
        """
        if (rows.weights != np.rint(rows.weights)).any() or data.function_values:
            raise DataError("Rules count cases, so every weight must be a whole number.")
        items, table = list[Item](), np.empty(rows.codes.shape[::-1], np.int32)
        for place, (variable, codes) in enumerate(zip(data.variables, rows.codes, strict=True)):
            numbers = np.full(len(variable.labels), -1, np.int32)
            for code, state in enumerate(variable.labels):
                if state.casefold() in _YES if ticks else state not in _NO_STATE:
                    numbers[code] = len(items)
                    label = _label(variable.name, state, variable.name in intervals)
                    items.append(Item(variable.name if ticks else label, variable.name, state))
            table[:, place] = numbers[codes]
        present = table >= 0
        starts = np.append(0, np.cumsum(present.sum(axis=1)))
        weights = np.minimum(rows.weights, 2.0**40).astype(np.int64)
        columns = zip(data.variables, present.T, strict=True) if data.imputes and not ticks else ()
        gaps = {variable.name: ~has for variable, has in columns if not has.all()}
        return cls(data.name, items, starts, table[present], weights, data.notices, gaps)

    @property
    def cases(self) -> int:
        return int(self.weights.sum())

    @property
    def is_yes_no_table(self) -> bool:
        """Whether the first case is headings, and the others have only such items as yes and no."""
        if len(self.weights) < 2 or (headings := int(self.starts[1])) < _FEWEST_TICKED:
            return False
        below = (self.items[place].label.casefold() for place in range(headings, len(self.items)))
        # Items are numbered as they first appear, so the headings have the lowest numbers.
        only_below = bool((self.members[headings:] >= headings).all())
        return only_below and all(x in _YES | _NO for x in below)

    def with_items(self, items: Sequence[Item]) -> Self:
        """The baskets renumbered for another list of items, which must include all of theirs."""
        places = {item: place for place, item in enumerate(items)}
        numbers = np.array([places[item] for item in self.items], np.int32)
        return replace(self, items=items, members=numbers[self.members])


def are_ticks(variables: Sequence[Variable]) -> bool:
    """Whether each says only if a case has something: by yes and no, or by a mark and a blank."""

    def is_tick(labels: Sequence[str]) -> bool:
        others = [label for label in labels if label.casefold() not in _YES]
        return len(labels) - 1 <= len(others) <= 1 and all(
            label == MISSING or label.casefold() in _NO for label in others
        )

    return len(variables) >= _FEWEST_TICKED and all(is_tick(each.labels) for each in variables)


def _label(name: str, state: str, interval: bool) -> str:
    if interval and (found := _INTERVAL.fullmatch(state)):
        opening, low, high, closing = found.groups()
        above, below = "<" if opening == "(" else "<=", "<" if closing == ")" else "<="
        return f"{low}{above}{name}{below}{high}"
    return name + state if interval and state[0] in "<>" else f"{name}={state}"
