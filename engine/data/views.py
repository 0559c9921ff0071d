"""Coding a table's cases: the view of a Study that analyses take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from engine.data.binning import Coder, learn_coder
from engine.data.cases import Cases
from engine.data.dataset import Dataset, FileSettings, Rows, Variable
from engine.data.recipe import Recipe
from engine.data.table import Table, column_names, is_numbered
from engine.runtime.arrays import Codes, Flags, Ints
from engine.runtime.threads import each_column


class Imputation(Protocol):
    """The gaps of a view's training rows, and other ways to fill them. Sets are bit masks."""

    @property
    def origins(self) -> Ints:
        """Each row's place among the training cases. A row of several cases may have been split."""

    @property
    def lacking(self) -> int:
        """The variables that had gaps."""

    def complete(self, variables: int) -> Flags:
        """Flag the rows that had all these variables."""

    def tables(self, components: Sequence[int]) -> Iterator[Codes]:
        """Fill these components' variables several times, by a model that contains them."""

    def views(self, components: Sequence[int], count: int) -> Iterator[Dataset]:
        """Fill all the variables so many times, likewise."""


class Coding(NamedTuple):
    """A view, how each of its variables was made of a column, and any filling of its gaps."""

    data: Dataset
    coders: dict[str, Coder]
    imputation: Imputation | None = None


def code_cases(
    table: Table, names: Sequence[str], recipe: Recipe, training: Cases, test: Cases
) -> Coding:
    """Learn each column's states from the training cases, and code both sets of cases."""
    weights = [block.weights.copy() for block in (training, test)]
    codes = [np.empty((len(names), len(block.rows)), np.uint16) for block in (training, test)]
    whole = len(training.rows) == len(table)

    def code(place: int) -> tuple[Coder, Variable]:
        name, column = names[place], table.columns[names[place]]
        learned_from = column if whole else column.take(training.rows)
        coder, codes[0][place] = learn_coder(name, learned_from, weights[0], recipe)
        test_only: tuple[str, ...] = ()
        if len(test.rows):
            codes[1][place], test_only = coder.encode(column.take(test.rows))
        states, description = tuple(coder.states), table.descriptions.get(name, "")
        return coder, Variable(name, coder.abbreviation, states, test_only, description)

    coders, variables = zip(*each_column(code, range(len(names)), len(table), 20), strict=True)
    data = Dataset(
        name=table.name,
        variables=variables,
        dv=names.index(recipe.dv) if recipe.dv else None,
        training=Rows(codes[0], weights[0]),
        test=Rows(codes[1], weights[1]) if len(weights[1]) else None,
        settings=table.declared.settings if table.declared else FileSettings(),
        as_declared=False,
    )
    return Coding(data, dict(zip(names, coders, strict=True)))


def with_new_groups_spread(data: Dataset, place: int) -> Dataset:
    """Share each test row of a group that training lacks among the training groups, by size."""
    variable, test = data.variables[place], data.test
    if not test or not variable.test_only:
        return data
    shares = np.bincount(data.training.codes[place], data.training.weights) / data.training.total
    is_new = test.codes[place] >= variable.cardinality
    codes = np.repeat(test.codes[:, is_new], len(shares), axis=1)
    codes[place] = np.tile(np.arange(len(shares)), np.count_nonzero(is_new))
    spread = Rows(
        np.ascontiguousarray(np.hstack([test.codes[:, ~is_new], codes])),
        np.append(test.weights[~is_new], np.outer(test.weights[is_new], shares)),
    )
    variables = tuple(replace(x, test_only=()) if x is variable else x for x in data.variables)
    return replace(data, variables=variables, test=spread)


def declared_coding(coded: Dataset) -> Coding:
    """The codes of a file in OCCAM's format, as they are."""
    coders = {
        name: Coder(name, own.abbreviation, own.states, is_text=not is_numbered(own))
        for name, own in zip(column_names(coded), coded.variables, strict=True)
    }
    return Coding(coded, coders)
