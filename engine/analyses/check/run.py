"""Describing each column, and what the recipe makes of it. A faulty recipe is only reported."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.analyses.predicting.learning import dataset_of
from engine.analyses.registry import CheckOptions
from engine.data.dataset import MISSING, Dataset
from engine.data.preparing import guesses
from engine.data.preparing.cases import rows_text
from engine.data.preparing.findings import Finding, findings, mostly_missing
from engine.data.preparing.roles import settle
from engine.data.preparing.study import make_study
from engine.data.recipe import DEFAULT_BINS, EVERY_NUMERIC, NO_RECIPE, SINGLE_ROLES, Recipe
from engine.data.tables.columns import Column as TableColumn
from engine.data.tables.table import DataTable
from engine.errors import OccamError, shorten
from engine.progress import OnProgress, unwatched
from engine.report.blocks import Block, Column, Fact, Facts, Note, Report, Table

_BARS = 16
_STATES_LISTED = 8
_COLUMNS = (
    Column("name", "Column"),
    Column("role", "Role"),
    Column("abbreviation", "Abbreviation"),
    Column("pct_missing", "% Missing", "number", ".1f"),
    Column("values", "Values"),
    Column("states", "States, with their training cases"),
    Column("numeric", "Numeric", "flag", hidden=True),
    Column("bins", "Bins", hidden=True),
    Column("bars", "Distribution", hidden=True),
    Column("reason", "Reason", hidden=True),
)


@dataclass(frozen=True, eq=False)
class Check:
    """`recipe` is settled as far as it could be. With a `problem` there is no `data`."""

    table: DataTable
    asked: Recipe
    recipe: Recipe
    reasons: dict[str, str]
    data: Dataset | None
    problem: OccamError | None

    def report(self) -> Report:
        data, found = self.data, findings(self.data) if self.data else []
        told = (
            (("Option", self.problem.option or ""), ("Cause", _cause(self.problem)))
            if self.problem
            else ()
        )
        blocks: list[Block] = [
            Note("answer", self._answer(found), "answer"),
            Note("notices", data.notices if data else self.table.notices, "notice"),
            Table(
                "checks",
                "Checks before fitting",
                (Column("check", "Check"), Column("column", "Column"), Column("detail", "Detail")),
                found,
                headings="both",
            ),
            Table("columns", "Columns", _COLUMNS, self._columns(), headings="both"),
        ]
        keys = [block.key for block in blocks]
        unlisted: list[Block] = [
            Facts("problem", "Problem", [Fact(*each) for each in told]),
            Note("mostly_missing", self._mostly_missing()),
        ]
        return Report("check", f"Check of {self.table.name}", [*blocks, *unlisted], keys, keys)

    def _answer(self, found: list[Finding]) -> list[str]:
        size = f"The table has {len(self.table):,} rows and {len(self.table.columns):,} columns."
        if not (data := self.data):
            return ["The table can't be analysed like this.", _cause(self.problem), size]
        count = len(data.variables) - (data.dv is not None)
        outcome = "" if data.dv is None else shorten(data.variables[data.dv].name)
        task = "predictor{} of {}" if outcome else "variable{} and no outcome"
        task = f"{count:,} {task.format('s' * (count > 1), outcome)}"
        tested = f" {data.test.total:,.8g} more are kept for testing." if data.test else ""
        return [f"{data.training.total:,.10g} cases, with {task}.", size + tested]

    def _columns(self) -> list[tuple[Any, ...]]:
        recipe, origin = self.recipe, self.data and self.data.origin
        table = origin.study.table if origin else self.table
        roles = dict.fromkeys(recipe.iv or (), "predictor")
        roles |= {getattr(recipe, option): role for role, option in SINGLE_ROLES.items()}
        rows = []
        for name in dict.fromkeys([*table.columns, *recipe.derive, *recipe.predicted]):
            column = self.table.columns.get(name, table.columns.get(name))
            bars, values, missing = _distribution(column) if column is not None else ([], "", 0.0)
            numeric = column is None or not column.numbers.missing.all()
            role, short = roles.get(name, "left out"), recipe.abbreviations.get(name, "")
            measured = column is not None and guesses.is_measurement(column) and not table.declared
            bins = self.asked.bins.get(name, str(DEFAULT_BINS) * measured)
            reason = self.reasons.get(name, "")
            rows.append(
                (
                    name,
                    role,
                    short,
                    missing,
                    values,
                    self._states(name),
                    numeric,
                    bins,
                    bars,
                    reason,
                )
            )
        return rows

    def _states(self, name: str) -> str:
        if not (data := self.data) or name not in self.recipe.abbreviations or not data.origin:
            return ""
        place, states = list(data.origin.coders).index(name), data.origin.coders[name].states
        sizes = np.bincount(data.training.codes[place], data.training.weights).tolist()
        shown = [
            f"{'missing' if state == MISSING else shorten(state)}: {size:,.8g}"
            for state, size in zip(states[:_STATES_LISTED], sizes, strict=False)
        ]
        more = len(states) - len(shown)
        return "; ".join(shown) + (f"; and {more:,} more" if more else "")

    def _mostly_missing(self) -> list[str]:
        if not self.data or not self.data.origin:
            return []
        listed = np.zeros(len(self.table), np.bool_)
        listed[self.data.origin.study.training.rows] = mostly_missing(self.data)
        return [rows_text(listed)] if listed.any() else []


def check(
    given: tuple[DataTable, Recipe], options: CheckOptions, on_progress: OnProgress = unwatched
) -> Check:
    table, recipe = given
    reasons: dict[str, str] = {}
    if options.propose and not table.declared and not _has_roles(table, recipe):
        recipe = _proposed(table, recipe, reasons)
    try:
        study = make_study(table, recipe)
        return Check(table, recipe, study.recipe, reasons, dataset_of(study), None)
    except OccamError as problem:
        return Check(table, recipe, _roughly_settled(table, recipe), reasons, None, problem)


def _has_roles(table: DataTable, recipe: Recipe) -> bool:
    """For these columns: another sheet, or another line of headings, may have been read before."""
    named = {*(recipe.iv or ()), *(getattr(recipe, option) for option in SINGLE_ROLES.values())}
    return recipe.iv is not None and named <= {
        None,
        *table.columns,
        *recipe.derive,
        *recipe.predicted,
    }


def _proposed(table: DataTable, recipe: Recipe, reasons: dict[str, str]) -> Recipe:
    """With an outcome and a group, where the table suggests them."""
    by_column = (*SINGLE_ROLES.values(), "iv", "ignore", "bins", "merge", "pool", "drop_missing")
    recipe = replace(recipe, **{name: getattr(NO_RECIPE, name) for name in by_column})
    rough = _roughly_settled(table, recipe)
    ivs = list(rough.iv or ())
    reasons |= {name: "It looks like an identifier." for name in table.columns if name not in ivs}
    if rough.weight:
        reasons[rough.weight] = "It looks like each row's number of cases."
    if group := next((n for n in ivs if guesses.looks_like_group(n, table.columns[n])), None):
        reasons[group] = "Its name suggests groups, which validation should keep together."
        ivs.remove(group)
    dv, reason = (len(ivs) > 1 and guesses.likely_outcome(table, ivs)) or (None, "")
    reasons[dv or ""] = reason
    return replace(recipe, dv=dv, group=group)


def _roughly_settled(table: DataTable, recipe: Recipe) -> Recipe:
    """The columns' roles and bins as far as they can be told, whatever else is wrong."""
    if recipe.iv is not None:
        return recipe
    roles = Recipe(dv=recipe.dv, group=recipe.group, bins={EVERY_NUMERIC: "none"})
    try:
        return settle(table, roles, [])
    except OccamError:
        return replace(recipe, iv=list(table.columns))


def _distribution(column: TableColumn) -> tuple[list[float], str, float]:
    """Bars to draw, the values in words, and the percentage missing."""
    missing = 100 * float(column.missing.mean())
    if guesses.is_measurement(column):
        values = column.numbers.values[~column.missing]
        low, high = float(values.min()), float(values.max())
        places = np.minimum((values / 2 - low / 2) / (high / 2 - low / 2) * _BARS, _BARS - 1)
        words = f"{low:.6g} to {high:.6g}, median {np.median(values):.6g}"
        return np.bincount(places.astype(np.int64)).tolist(), words, missing
    states = column.words
    sizes = dict(zip(states.labels, states.tally()[1:].tolist(), strict=True))
    if guesses.is_identifier("", column) or len(sizes) > 1000:
        return [], f"{len(sizes):,} different values", missing
    few = len(sizes) <= _BARS
    order = states.in_order(sizes) if few else sorted(sizes, key=lambda x: -sizes[x])[:_BARS]
    more = f" and {len(sizes) - 4:,} more" if len(sizes) > 5 else ""
    listed = ", ".join(shorten(label, 20) for label in order[: 4 if more else 5]) + more
    return [sizes[label] for label in order], listed, missing


def _cause(problem: OccamError | None) -> str:
    return "" if not problem else f"Line {problem.line}: " * bool(problem.line) + problem.cause
