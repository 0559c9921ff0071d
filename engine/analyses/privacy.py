"""What a report may not show to anybody but its owner: the values of nearly unique columns.

Those of a column that is analysed may stand anywhere. Those of another can only be quoted by a
notice, or be a literal in a condition or a formula.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from engine import limits
from engine.analyses.rules.inputs import Given
from engine.arrays import Floats
from engine.data.conditions.literals import withheld_in
from engine.data.dataset import MISSING, Dataset
from engine.data.items.baskets import Baskets
from engine.data.pairs import Pairs
from engine.data.preparing.formulas import with_formulas
from engine.data.preparing.guesses import NEARLY_UNIQUE, names_rows
from engine.data.preparing.uniqueness import is_nearly_unique
from engine.data.recipe import NO_RECIPE, Recipe
from engine.data.tables.columns import Words, number_in
from engine.data.tables.table import DataTable
from engine.errors import OccamError
from engine.report.redaction import Secrets

_SURELY_SHOWN = 40  # characters of a name


def secrets_of(given: Any, result: Any) -> Secrets:
    """From what an analysis was given, and any result of it."""
    values, rewritten, literals, tables = set[str](), dict[str, str](), set[str](), list[_Table]()
    for part in _parts(given, result):
        if isinstance(part, _Table):
            texts, quotes = withheld_in(part.recipe, part.is_private)
            values.update(part.analysed_values())
            rewritten |= texts
            literals |= quotes
            tables.append(part)
        else:
            values.update(_lone_items(part) if isinstance(part, Baskets) else _rare_states(part))

    def is_secret_quote(quote: str, text: str) -> bool:
        return quote in literals or any(table.has_private(quote, text) for table in tables)

    return Secrets(frozenset(values), rewritten, is_secret_quote)


class _Table:
    """A table with its formulas. `analysed` are the columns whose states a report may list."""

    def __init__(
        self,
        table: DataTable,
        recipe: Recipe,
        analysed: Collection[str],
        cases: Floats | None = None,
    ) -> None:
        self.recipe, self._table, self._analysed = recipe, table, analysed
        self._cases = np.ones(len(table)) if cases is None else cases
        self._private: dict[str, bool] = {}

    @classmethod
    def unprepared(cls, table: DataTable, recipe: Recipe, analysed: bool) -> "_Table":
        with suppress(OccamError):  # a check reports on a faulty recipe too
            table = with_formulas(table, recipe.derive, [])
        cases = table.declared.weights if table.declared else None
        return cls(table, recipe, list(table.columns) if analysed else (), cases)

    def is_private(self, typed: str) -> bool:
        if (name := self._table.lookup(typed)) is None:
            return True  # a slip of the pen may hide which column is meant
        if name not in self._private:
            self._private[name] = is_nearly_unique(name, self._table.columns[name], self._cases)
        return self._private[name]

    def analysed_values(self) -> Iterator[str]:
        """With those of the text that a formula's states are made from."""
        columns, made = self._table.columns, set[str]()
        for name in self.recipe.derive.keys() & set(self._analysed):
            if isinstance(words := columns.get(name), Words) and not words.ordered:
                made.update(words.labels)
        for name, column in columns.items():
            if isinstance(column, Words) and (made or name in self._analysed):
                own = column.labels if name in self._analysed else made.intersection(column.labels)
                yield from own if own and self.is_private(name) else ()

    def has_private(self, quote: str, text: str) -> bool:
        """Whether this is a value of a private column that the text names, as a notice does."""
        for name, column in self._table.columns.items():
            if name[:_SURELY_SHOWN] not in text:
                continue
            if isinstance(column, Words):
                opening = quote.removesuffix("…")
                cut = opening != quote and any(x.startswith(opening) for x in column.labels)
                has = cut or quote in column.labels
            else:
                has = not np.isnan(number := number_in(quote)) and (column.values == number).any()
            if has and self.is_private(name):
                return True
        return False


def _parts(given: Any, result: Any) -> Iterator["_Table | Dataset | Baskets"]:
    """The tables in an analysis's input, and the data in it that has no table."""
    match given:
        case Dataset(origin=None) | Baskets():
            yield given
        case Dataset(origin=origin) if origin:
            study = origin.study
            analysed = [name for name in study.variables if name not in study.recipe.bins]
            yield _Table(study.table, study.recipe, set(analysed), study.frequencies)
        case Pairs():
            for pair in given.pairs:
                yield from _parts(pair.a, result)
                yield from _parts(pair.b, result)
        case Given():
            tables = (own for own in given.samples if isinstance(own, DataTable))
            yield from (_Table.unprepared(own, given.recipe, analysed=False) for own in tables)
            yield from _parts(result.split.data or result.split.discovery, result)
        case (DataTable() as table, Recipe() as recipe):
            yield _Table.unprepared(table, recipe, analysed=True)
        case (Dataset() as data, new):
            yield from _parts(data, result)
            yield from [_Table.unprepared(new, NO_RECIPE, analysed=False)] if new else ()
        case _:
            raise TypeError(f"It is not known what a {type(given).__name__} may give away.")


def _rare_states(data: Dataset) -> Iterator[str]:
    """The states of the nearly unique variables of a file in OCCAM's format."""
    if data.function_values:
        return
    blocks = [data.training, *filter(None, [data.test])]
    cases = np.concatenate([block.weights for block in blocks])
    for place, variable in enumerate(data.variables):
        few = len(variable.labels) <= limits.MOST_STATES_UNBINNED < NEARLY_UNIQUE * len(cases)
        if few and not names_rows(variable.name):
            continue
        codes = np.concatenate([block.codes[place] for block in blocks]).astype(np.int32)
        labels = [None if label == MISSING else label for label in variable.labels]
        if is_nearly_unique(
            variable.name, words := Words(codes, variable.labels).renamed(labels), cases
        ):
            yield from words.labels


def _lone_items(baskets: Baskets) -> list[str]:
    """The items that only one basket has, if nearly every basket has such an item, as a name."""
    lone = np.flatnonzero(np.bincount(baskets.members, minlength=len(baskets.items)) == 1)
    if len(lone) < NEARLY_UNIQUE * len(baskets.weights):
        return []
    return [baskets.items[at].state or baskets.items[at].label for at in lone.tolist()]
