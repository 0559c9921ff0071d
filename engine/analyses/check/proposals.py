"""The role that each column seems to have, and why."""

from dataclasses import replace
from typing import NamedTuple

from engine import limits
from engine.data.preparing import guesses
from engine.data.preparing.roles import settle
from engine.data.recipe import EVERY_NUMERIC, NO_RECIPE, SINGLE_ROLES, Recipe
from engine.data.tables.table import DataTable
from engine.errors import OccamError

_MOST_PERIODS = 30  # each is a fold


class Proposal(NamedTuple):
    role: str
    reason: str = ""


_GROUP = Proposal("group", "Its name suggests groups, which validation should keep together.")
_PERIOD = Proposal("group", "It looks like a time, whose periods validation should keep together.")
_TIME = Proposal("left out", "It looks like a time, whose effect may not last into later cases.")


def proposals(table: DataTable) -> dict[str, Proposal]:
    """What a file in OCCAM's format declares is not doubted."""
    plain = roughly_settled(table, NO_RECIPE)
    found = dict.fromkeys(table.columns, Proposal("left out", "It looks like an identifier."))
    for name in plain.iv or ():
        measured = not table.declared and guesses.is_measurement(table.columns[name])
        reason = f"It is numeric, with over {limits.MOST_STATES_UNBINNED} values."
        found[name] = Proposal("predictor", reason * measured)
    counts = (x for x in _predictors(found) if guesses.may_count_cases(table, x))
    if weight := not table.declared and (plain.weight or next(counts, None)):
        found[weight] = Proposal("weight", "It looks like each row's number of cases.")
    if plain.dv:
        return found | {plain.dv: Proposal("outcome", "The file declares it as the DV.")}
    if not table.declared:
        found |= _groups_and_times(table, _predictors(found))
    among = _predictors(found)
    if outcome := len(among) > 1 and guesses.likely_outcome(table, among):
        found[outcome[0]] = Proposal("outcome", outcome[1])
    return found


def with_proposals(recipe: Recipe, proposed: dict[str, Proposal]) -> Recipe:
    """In place of all that it said about particular columns."""
    by_column = (*SINGLE_ROLES.values(), "iv", "bins", "merge", "pool", "drop_missing")
    holder = {own.role: name for name, own in proposed.items()}
    return replace(
        replace(recipe, **{name: getattr(NO_RECIPE, name) for name in by_column}),
        dv=holder.get("outcome"),
        group=holder.get("group"),
        weight=holder.get("weight"),
        ignore=[name for name, own in proposed.items() if own == _TIME],
    )


def roughly_settled(table: DataTable, recipe: Recipe) -> Recipe:
    """The columns' roles and bins as far as they can be told, whatever else is wrong."""
    if recipe.iv is not None:
        return recipe
    given = {option: getattr(recipe, option) for option in ("dv", "group", "weight", "ignore")}
    roles = Recipe(**given, bins={EVERY_NUMERIC: "none"})
    try:
        return settle(table, roles, [])
    except OccamError:
        return replace(recipe, iv=list(table.columns))


def _groups_and_times(table: DataTable, among: list[str]) -> dict[str, Proposal]:
    """None, if that would leave nothing to relate."""
    columns = table.columns
    found = {name: _TIME for name in among if guesses.looks_like_time(name, columns[name])}
    most = min(_MOST_PERIODS, len(table) // 2)
    if group := next((x for x in among if guesses.looks_like_group(x, columns[x])), None):
        found[group] = _GROUP
    elif period := next((x for x in found if 1 < guesses.distinct(columns[x], most) <= most), None):
        found[period] = _PERIOD
    return found if len(among) - len(found) > 1 else {}


def _predictors(found: dict[str, Proposal]) -> list[str]:
    return [name for name, own in found.items() if own.role == "predictor"]
