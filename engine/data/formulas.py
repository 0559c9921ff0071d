"""Variables that are computed from others."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from engine.data.columns import TableColumn
from engine.data.expressions.evaluate import columns_in, derived, is_shifted, names_in
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.table import Table
from engine.errors import OptionError, TooLargeError, shorten
from engine.runtime import limits


def with_formulas(table: Table, formulas: Mapping[str, str], notices: list[str]) -> Table:
    """The table with a column for each formula. Adds `notices` of rows that get no value."""
    if len(formulas) > limits.FORMULAS:
        raise OptionError(f"The limit is {limits.FORMULAS:,} formulas and lags.", option="derive")
    if len(formulas) * len(table) > limits.TABLE_CELLS:
        raise TooLargeError(
            f"The formulas would make over {limits.TABLE_CELLS:,} cells.", option="derive"
        )
    given, made = table, dict[str, TableColumn]()
    for name, text in _in_order(formulas).items():
        check_new_name(table, name, "derive")
        try:
            column = derived(text, table, notices)
        except OptionError as error:
            raise replace(error, cause=f"In {shorten(name)}: {error.cause}") from None
        lost = column.missing.copy()
        for source in columns_in(text, table):
            lost &= ~table.columns[source].missing
        if lost.any() and not is_shifted(text):
            notices.append(
                f"Rows in which the formula of {shorten(name)} gives no value: {lost.sum():,}."
            )
        table = given.with_columns(made := made | {name: column})
    return table


def check_new_name(table: Table, name: str, option: str) -> None:
    if name != " ".join(name.split()) or not name or name == EVERY_NUMERIC:
        raise OptionError(f'"{shorten(name)}" can\'t be the name of a variable.', option=option)
    if any(name.casefold() == other.casefold() for other in table.columns):
        raise OptionError(f'There is a column "{shorten(name)}" already.', option=option)


def formulas_for(names: Sequence[str], formulas: Mapping[str, str]) -> dict[str, str]:
    """The formulas that these variables need, each after those that it uses."""
    wanted, needed = {name.casefold() for name in names}, []
    for name in reversed(_in_order(formulas)):
        if name.casefold() in wanted:
            needed.append(name)
            wanted.update(each.casefold() for each in names_in(formulas[name]))
    return {name: formulas[name] for name in reversed(needed)}


def named_by_rows(recipe: Recipe) -> list[str]:
    """The variables by which a recipe chooses its rows, as they are typed."""
    return [*(names_in(recipe.where) if recipe.where.strip() else ()), *recipe.drop_missing]


def sources(names: Sequence[str], formulas: Mapping[str, str]) -> list[str]:
    """The columns that these variables are, or are made from."""
    needed = formulas_for(names, formulas)
    made = {name.casefold() for name in needed}
    typed = [*names, *(each for text in needed.values() for each in names_in(text))]
    return [name for name in dict.fromkeys(typed) if name.casefold() not in made]


def _in_order(formulas: Mapping[str, str]) -> dict[str, str]:
    """Sort formulas after those that they use, since PostgreSQL doesn't keep their order."""
    named = {name.casefold(): name for name in formulas}
    sorter = TopologicalSorter[str](dict.fromkeys(formulas, ()))
    for name, text in formulas.items():
        with suppress(OptionError):  # it is explained when it is computed
            used = (named.get(each.casefold(), name) for each in names_in(text))
            sorter.add(name, *(other for other in used if other != name))
    return {name: formulas[name] for name in dependency_order(sorter, "formula", "derive")}


def dependency_order(sorter: TopologicalSorter[str], noun: str, option: str) -> list[str]:
    """Each name after those that it depends on. Raises `OptionError` for a cycle."""
    try:
        return list(sorter.static_order())
    except CycleError as cycle:
        path = " → ".join(map(shorten, cycle.args[1]))
        raise OptionError(f"A {noun} can't depend on itself: {path}.", option=option) from None
