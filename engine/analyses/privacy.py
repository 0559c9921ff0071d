"""What a report may not show to anybody but its owner: the values of nearly unique columns.

Those of a column that is analysed may stand anywhere. Those of another can only be quoted by a
notice, or be a literal in a condition or a formula.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from engine.analyses.compare.inputs import SamplePairs
from engine.analyses.inputs import ModelInput
from engine.analyses.rules.inputs import Given
from engine.data.baskets import Baskets
from engine.data.columns import Categorical, number_in
from engine.data.dataset import Dataset, bin_ends
from engine.data.expressions.literals import is_distinctive, withheld_in
from engine.data.formulas import with_formulas
from engine.data.recipe import NO_RECIPE, Recipe
from engine.data.study import Study
from engine.data.table import Table, declared_states
from engine.data.type_inference import NEARLY_UNIQUE, names_rows
from engine.data.uniqueness import identifying_values, is_nearly_unique, is_personal
from engine.errors import OccamError
from engine.report.phrases import Phrases
from engine.report.redaction import SURELY_SHOWN, Nearby, Secrets, naming
from engine.runtime import limits
from engine.runtime.arrays import Floats


class _States(NamedTuple):
    """The states of a variable that a report may list, and those of them that are `secret`.

    An outcome's stand in headings and prose with no name beside them, as items do.
    """

    name: str
    abbreviation: str
    labels: Sequence[str]
    secret: Sequence[str]
    unnamed: bool = False


def secrets_of(given: Any, result: Any) -> Secrets:
    """Collect what a shared report must withhold, from an analysis's input and its result."""
    parts = list(_parts(given, result))
    tables = [part for part in parts if isinstance(part, _Table)]
    variables = [part for part in parts if isinstance(part, _States)]
    variables += [states for table in tables for states in table.states()]
    public = {x for each in variables if not each.secret for x in (each.name, *each.labels)}
    values, nearby = set[str](), []
    for name, abbreviation, _, secret, unnamed in variables:
        # A value that could turn up by chance is withheld only beside its variable's name.
        common = set() if unnamed else {x for x in secret if x in public or not is_distinctive(x)}
        values.update(set(secret) - common)
        if common:
            nearby.append(Nearby(name, abbreviation, common))
    return Secrets(
        {k: v for x in tables for k, v in withheld_in(x.recipe, x.is_private).items()},
        Phrases(values) if values else None,
        nearby,
        lambda quote, text: any(table.has_private(quote, text) for table in tables),
    )


class _Table:
    """A table with its formulas. `analysed` has the columns in its report, with any states."""

    def __init__(
        self,
        table: Table,
        recipe: Recipe,
        analysed: Mapping[str, Sequence[str]],
        cases: Floats | None,
    ) -> None:
        self.recipe, self._table, self._analysed = recipe, table, analysed
        self._cases = np.ones(len(table)) if cases is None else cases
        self._private: dict[str, bool] = {}

    @classmethod
    def unprepared(cls, table: Table, recipe: Recipe, analysed: bool) -> "_Table":
        with suppress(OccamError):  # a check reports on a faulty recipe too
            table = with_formulas(table, recipe.derive, [])
        cases = table.declared.weights if table.declared else None
        return cls(table, recipe, dict.fromkeys(table.columns if analysed else (), ()), cases)

    def is_private(self, typed: str) -> bool:
        if (name := self._table.lookup(typed)) is None:
            return True  # a slip of the pen may hide which column is meant
        if name not in self._private:
            self._private[name] = is_nearly_unique(name, self._table.columns[name], self._cases)
        return self._private[name]

    def states(self) -> Iterator[_States]:
        for name, shown in self._analysed.items():
            if (column := self._table.columns.get(name)) is None:
                continue  # a prediction
            if name in self.recipe.bins and shown:
                secret = self._telling_cuts(name, shown)
            elif isinstance(column, Categorical):
                secret = identifying_values(name, column, self._cases)
                secret += self._borrowed(column) if name in self.recipe.derive else []
            else:
                continue
            short = self.recipe.abbreviations.get(name, "")
            yield _States(name, short, shown or column.words.labels, secret, name == self.recipe.dv)

    def _telling_cuts(self, name: str, bins: Sequence[str]) -> list[str]:
        """The cuts that give a case's value away: an identifier's, or those of thin bins."""
        thin = limits.MOST_STATES_UNBINNED < len(bins) > self._cases.sum() / limits.FEW_CASES
        if not ((thin or is_personal(name)) and self.is_private(name)):
            return []
        cuts = [end for label in bins for end in bin_ends(label) or () if end]
        return [*cuts, *bins] if thin else list(filter(is_distinctive, cuts))

    def _borrowed(self, made: Categorical) -> list[str]:
        """Those of a formula's states that are values of a private column."""
        labels = [label for label in made.labels if is_distinctive(label)]
        numbers, borrowed = np.array(list(map(number_in, labels))), set[str]()
        for name, column in self._table.columns.items() if labels else ():
            if isinstance(column, Categorical):
                shared = set(labels).intersection(column.labels)
            else:
                shared = set(compress(labels, np.isin(numbers, column.values)))
            if shared and column is not made and self.is_private(name):
                borrowed |= shared
        return sorted(borrowed)

    def has_private(self, quote: str, text: str) -> bool:
        """Whether this is a value of a private column that the text names, as a notice does."""
        for name, column in self._table.columns.items():
            if name[:SURELY_SHOWN] not in text or not re.search(naming(name), text):
                continue
            if isinstance(column, Categorical):
                opening = quote.removesuffix("…")
                cut = opening != quote and any(x.startswith(opening) for x in column.labels)
                has = cut or quote in column.labels
            else:
                has = not np.isnan(number := number_in(quote)) and (column.values == number).any()
            if has and self.is_private(name):
                return True
        return False


def _parts(given: Any, result: Any) -> Iterator[_Table | _States]:
    """The tables in an analysis's input, and the variables in it that have no table."""
    match given:
        case Study(verbatim=True):
            yield from _declared_states(given.observed)
        case Study():
            shown = {x.name: x.labels for x in given.observed.variables}
            yield _Table(given.table, given.recipe, shown, given.frequencies)
        case Baskets():
            yield _States("", "", (), _lone_items(given), unnamed=True)
        case SamplePairs():
            for pair in given.pairs:
                for study in pair.studies:
                    yield from _parts(study, result)
        case Given():
            tables = (x for x in given.samples if isinstance(x, Table) and not x.coded)
            yield from (_Table.unprepared(x, given.recipe, analysed=False) for x in tables)
            yield from _parts(result.split.study or result.split.discovery, result)
        case (Table() as table, Recipe() as recipe):
            yield _Table.unprepared(table, recipe, analysed=True)
        case ModelInput(study, new, _):
            yield from _parts(study, result)
            yield from [_Table.unprepared(new, NO_RECIPE, analysed=False)] if new else ()
        case _:
            raise TypeError(f"It is not known what a {type(given).__name__} may give away.")


def _declared_states(data: Dataset) -> Iterator[_States]:
    """The variables of a file in OCCAM's format. Function values are no cases."""
    cases = np.concatenate([block.weights for block in (data.training, data.test) if block])
    for place, variable in enumerate(data.variables):
        few = len(variable.labels) <= limits.MOST_STATES_UNBINNED < NEARLY_UNIQUE * len(cases)
        secret = []
        if not data.function_values and (not few or names_rows(variable.name)):
            secret = identifying_values(variable.name, declared_states(data, place), cases)
        yield _States(
            variable.name, variable.abbreviation, variable.labels, secret, place == data.dv
        )


def _lone_items(baskets: Baskets) -> list[str]:
    """The items that only one basket has, if nearly every basket has such an item, as a name."""
    lone = np.flatnonzero(np.bincount(baskets.members, minlength=len(baskets.items)) == 1)
    if len(lone) < NEARLY_UNIQUE * len(baskets.weights):
        return []
    return [baskets.items[at].state or baskets.items[at].label for at in lone.tolist()]
