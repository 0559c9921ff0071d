"""Reading one file as another was read: new cases as training was, and two samples alike."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import TypeVar

from engine.data.columns import Numeric
from engine.data.gaps import DASHES, DOUBTFUL
from engine.data.recipe import Reading, Recipe
from engine.data.table import Table
from engine.runtime import limits

AnyReading = TypeVar("AnyReading", bound=Reading)


def as_read(reading: AnyReading, table: Table, columns: Collection[str]) -> AnyReading:
    """The reading, stating for these columns what the table's own habits decided.

    That is which were text, and in those which words were missing and which were states. What it
    says of other columns goes, since it may quote their values.
    """
    text = [name for name in table.columns if name in columns and table.is_text(name)]
    states = {name: DOUBTFUL.intersection(table.columns[name].words.labels) for name in text}
    gaps = {name: table.gap_spellings.get(name, ()) for name in text}

    def stated(entries: Iterable[str], more: dict[str, Collection[str]]) -> list[str]:
        kept = (x for x in entries if table.lookup(x.partition("=")[0]) in (None, *columns))
        added = (f"{name}={value}" for name, values in more.items() for value in sorted(values))
        return list(dict.fromkeys([*kept, *added]))

    return replace(
        reading,
        text=text,
        missing=stated(reading.missing, dict(gaps)),
        not_missing=stated(reading.not_missing, dict(states)),
        zero=stated(reading.zero, {}),
    )


def for_new_cases(learned: Recipe, given: Recipe, columns: Iterable[str]) -> Recipe:
    """How to read these columns of another file, by what `as_read` gave and what is `given`.

    The file's own habits don't decide what is missing, or a case would depend on those beside it.
    A dash that training never had is left to the model.
    """
    return replace(
        given,
        encoding=given.encoding or learned.encoding,
        decimal=given.decimal or learned.decimal,
        missing=[*learned.missing, *given.missing, *sorted(DOUBTFUL - DASHES)],
        not_missing=[*learned.not_missing, *given.not_missing],
        zero=[*learned.zero, *given.zero],
        text=[*learned.text, *given.text],
        numbers=[*given.numbers, *(name for name in columns if not learned.is_text(name))],
    )


def like(first: Table, recipe: Recipe) -> Recipe:
    """How to read a second file from the same source as a table that this recipe read."""
    headless = Recipe(header_row=0) if recipe.header_row == 0 else Recipe()
    return for_new_cases(as_read(recipe, first, first.columns), headless, first.columns)


def read_alike(
    a: Table, b: Table, reading: AnyReading, again: Callable[[int, AnyReading], Table]
) -> tuple[Table, Table]:
    """Two samples, read `again`, by their place, if their habits decided a column differently.

    A measurement in either is numbers in both. Otherwise text in either is text in both, and a
    word that is a state in either is one in both.
    """
    if a.declared or b.declared:
        return a, b
    text, numbers, missing, states = list[str](), list[str](), list[str](), list[str]()
    for name, other in ((name, b.lookup(name)) for name in a.columns):
        if other is None:
            continue
        both = (a.columns[name], b.columns[other])
        taken = {*a.gap_spellings.get(name, ()), *b.gap_spellings.get(other, ())}
        numeric = [column for column in both if isinstance(column, Numeric)]
        if len(numeric) == 1 and len(numeric[0].words.labels) > limits.MOST_STATES_UNBINNED:
            numbers.append(name)
        elif len(numeric) < 2:
            labels = {label for column in both for label in column.words.labels}
            states += [f"{name}={word}" for word in sorted(labels & taken)]
            if numeric and not numeric[0].missing.all():
                text.append(name)
                missing += [f"{name}={word}" for word in sorted(taken)]
    if not (text or numbers or states):
        return a, b
    shared = replace(
        reading,
        text=[*reading.text, *text],
        numbers=[*reading.numbers, *numbers],
        missing=[*reading.missing, *missing],
        not_missing=[*reading.not_missing, *states],
    )
    return again(0, shared), again(1, shared)
