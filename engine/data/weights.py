"""The weights of a table's rows."""

import numpy as np

from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.errors import OptionError, QuestionError, shorten
from engine.runtime.arrays import Floats

_WEIGHTS = (1e-100, 1e100)


def effective(weights: Floats) -> Floats:
    """Sampling weights, scaled to sum to the effective sample size (Kish 1965)."""
    return weights * float(weights.sum() / (weights * weights).sum()) if len(weights) else weights


def weights_of(table: Table, recipe: Recipe) -> Floats:
    """Each row's weight: from the recipe's column, or the file's own, or else 1."""
    if not (name := recipe.weight or recipe.sampling_weight):
        return table.declared.weights if table.declared else np.ones(len(table))
    option = "weight" if recipe.weight else "sampling_weight"
    if table.declared and (table.declared.weights != 1).any():
        raise OptionError("The file's rows have weights already.", option=option)
    column = table.columns[name := table.find(name, option)]
    if name in table.questions:
        raise QuestionError.of(table.questions[name])
    weights = column.numbers.values
    if name in recipe.drop_missing:
        weights = np.where(column.missing, 0, weights)
    valid = (weights == 0) | ((weights >= _WEIGHTS[0]) & (weights <= _WEIGHTS[1]))
    if not valid.all():
        row = int(valid.argmin())
        cell = column.take(np.array([row])).words.texts()[0]
        written = f'"{shorten(cell)}"' if cell else "nothing"
        raise table.error(row, f"The weight {shorten(name)} must be 0 or more, but has {written}.")
    return weights


def frequencies(table: Table, recipe: Recipe, weights: Floats) -> Floats:
    """The cases in each row: its weight, or 1 if the weights are sampling weights."""
    return np.ones(len(table)) if recipe.sampling_weight else weights
