"""The role that each column seems to have, and why."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data import type_inference
from engine.data.columns import Numeric, TableColumn
from engine.data.recipe import NO_RECIPE, SINGLE_ROLES, Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.roles import settle
from engine.data.table import Table
from engine.errors import OccamError
from engine.runtime import limits

_OUTCOME = {"outcome", "target", "dv"}
_LAST_OUTCOME = {"class", "label", "response"}  # elsewhere, a class may be a passenger's
_EVENT = {"case", "dead", "death", "died", "event", "phenotype", "survived"}
_NAMING_COLUMNS = (
    "iv",
    "adjust",
    "outcomes",
    "ignore",
    "keep",
    "bins",
    "merge",
    "pool",
    "drop_missing",
)


class Proposal(NamedTuple):
    role: str
    reason: str = ""


def proposals(table: Table) -> dict[str, Proposal]:
    """Propose each column's role. It is a predictor unless another role is hardly in doubt."""
    plain = roughly_settled(table, NO_RECIPE)
    roles = dict.fromkeys(table.columns, Proposal("left out", "It looks like an identifier."))
    for name in plain.iv or ():
        remark = "" if table.declared else _remark(name, table.columns[name])
        roles[name] = Proposal("predictor", remark)
    if plain.dv:
        roles[plain.dv] = Proposal("outcome", "The file has it as the outcome.")
    if plain.weight:
        roles[plain.weight] = Proposal("weight", "It gives each row's number of cases.")
    if plain.group:
        roles[plain.group] = Proposal("group", "It is an identifier that repeats.")
    if table.declared:
        return roles
    among = list(plain.iv or ())
    groups = [name for name in among if type_inference.looks_like_group(name, table.columns[name])]
    if len(groups) == 1 and not plain.group and len(among) > 2:
        reason = "Its name suggests groups, which validation should keep together."
        roles[groups[0]] = Proposal("group", reason)
    outcomes = [] if plain.dv else list(_named_like_outcomes(table, among))
    if len(outcomes) == 1 and len(among) > 1:
        roles[outcomes[0]] = Proposal("outcome", "Its name suggests an outcome.")
    return roles


def with_proposals(recipe: Recipe, proposed: dict[str, Proposal]) -> Recipe:
    """The proposed roles, in place of any that were chosen for other columns."""
    if recipe.iv is not None:
        by_column = (*SINGLE_ROLES.values(), *_NAMING_COLUMNS)
        recipe = replace(recipe, **{name: getattr(NO_RECIPE, name) for name in by_column})
    # What is there still came from answers to questions, and holds.
    taken = {*recipe.keep, *(getattr(recipe, option) for option in SINGLE_ROLES.values())}
    holder = {proposal.role: name for name, proposal in proposed.items() if name not in taken}
    return replace(
        recipe, dv=recipe.dv or holder.get("outcome"), group=recipe.group or holder.get("group")
    )


def roughly_settled(table: Table, recipe: Recipe) -> Recipe:
    """The columns' roles and bins as far as they can be told, whatever else is wrong."""
    if recipe.iv is not None:
        return recipe
    given = {x: getattr(recipe, x) for x in (*SINGLE_ROLES.values(), "ignore", "keep")}
    roles = Recipe(**given, bins={EVERY_NUMERIC: "none"})
    try:
        return settle(table, roles, [], [])
    except OccamError:
        return replace(recipe, iv=list(table.columns))


def _remark(name: str, column: TableColumn) -> str:
    if isinstance(column, Numeric) and not type_inference.words_in(name).isdisjoint({"year", "yr"}):
        years = column.values[~column.missing]
        if len(years) and ((years >= 1900) & (years <= 2100) & (years == np.rint(years))).all():
            return "It looks like a year, whose effect may not last into later cases."
    if type_inference.is_measurement(column):
        return f"It is numeric, with over {limits.MOST_STATES_UNBINNED} values."
    return ""


def _named_like_outcomes(table: Table, among: list[str]) -> Iterator[str]:
    most = limits.MOST_STATES_UNBINNED
    for name in among:
        plain = name.casefold()
        if plain in _OUTCOME | _LAST_OUTCOME | _EVENT or "outcome" in type_inference.words_in(name):
            states = type_inference.distinct(table.columns[name], most)
            placed = plain not in _LAST_OUTCOME or name == among[-1]
            likely = plain in _OUTCOME or (1 < states <= most and placed)
            if states == 2 if plain in _EVENT else likely:
                yield name
