"""Reading new cases as the cases that a model learned from were read."""

from collections.abc import Collection
from dataclasses import replace

from engine.data.recipe import Recipe
from engine.data.tables.gaps import DASHES, DOUBTFUL
from engine.data.tables.table import DataTable


def as_read(recipe: Recipe, table: DataTable, columns: Collection[str]) -> Recipe:
    """The recipe, stating which of these columns were text, and where such as NA was a state."""
    text = [name for name in table.text_columns if name in columns]
    states = (
        f"{name}={label}"
        for name in text
        for label in sorted(DOUBTFUL.intersection(table.columns[name].words.labels))
    )
    return replace(
        recipe, text=text, not_missing=list(dict.fromkeys([*recipe.not_missing, *states]))
    )


def for_new_cases(learned: Recipe, given: Recipe) -> Recipe:
    """How to read another file, by what `as_read` gave and what is said of this one.

    Its own habits don't decide what is missing, or a case would depend on those beside it. A dash
    is left for the model, which knows whether it is a state.
    """
    return replace(
        given,
        encoding=given.encoding or learned.encoding,
        decimal=given.decimal or learned.decimal,
        missing=[*learned.missing, *given.missing, *sorted(DOUBTFUL - DASHES)],
        not_missing=[*learned.not_missing, *given.not_missing],
        zero=[*learned.zero, *given.zero],
        text=[*learned.text, *given.text],
    )


def like(first: DataTable, recipe: Recipe) -> Recipe:
    """How to read a second file from the same source as a table that this recipe read."""
    headless = Recipe(header_row=0) if recipe.header_row == 0 else Recipe()
    return for_new_cases(as_read(recipe, first, first.columns), headless)
