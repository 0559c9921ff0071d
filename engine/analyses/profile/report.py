"""A check as a Report, from which the preparation page and the advisor are made too."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from engine.analyses.profile.proposals import Proposal
from engine.analyses.profile.result import Check
from engine.data import type_inference
from engine.data.cases import rows_text
from engine.data.columns import Categorical, TableColumn, number_in
from engine.data.dataset import MISSING, Dataset
from engine.data.diagnostics import findings, mostly_missing
from engine.data.recipe import DEFAULT_BINS, SINGLE_ROLES
from engine.errors import OccamError, shorten
from engine.report.blocks import Block, Column, Fact, Facts, Note, Report
from engine.report.prose import listed, quantity
from engine.report.tables import titled_table

_BARS = 16
_STATES_LISTED = 8
_FINDINGS = (Column("check", "Check"), Column("column", "Column"), Column("detail", "Detail"))
_COLUMNS = (
    Column("name", "Column"),
    Column("role", "Role"),
    Column("abbreviation", "Abbreviation"),
    Column("pct_missing", "% Missing", "number", ".1f"),
    Column("values", "Values"),
    Column("states", "States, with their training cases"),
    Column("cardinality", "Cardinality", "integer", hidden=True),
    Column("numeric", "Numeric", "flag", hidden=True),
    Column("bins", "Bins", hidden=True),
    Column("bars", "Distribution", hidden=True),
    Column("proposed", "Proposed role", hidden=True),
    Column("reason", "Reason", hidden=True),
)
_GAPS = (
    Column("cases", "Cases", "number", ".8g"),
    Column("percent", "%", "number", ".1f"),
    Column("lacking", "They lack"),
)
_PATTERNS_LISTED = 8
_LABEL = Column("label", "Label")


def check_report(check: Check) -> Report:
    data, problem = check.data, check.problem
    label = replace(_LABEL, hidden=not check.table.descriptions)
    blocks: list[Block] = [
        Note("answer", _answer(check), "answer"),
        Note("notices", data.notices if data else check.table.notices, "notice"),
        titled_table("checks", "Checks before fitting", _FINDINGS, findings(data) if data else []),
        titled_table("columns", "Columns", (*_COLUMNS, label), list(_columns(check))),
        titled_table("gaps", "Patterns of missing values", _GAPS, list(_gap_patterns(data))),
    ]
    keys = [block.key for block in blocks]
    facts = (
        [Fact("Option", problem.option or ""), Fact("Cause", _cause(problem))] if problem else []
    )
    if problem and problem.questions:
        facts.append(Fact("Questions", json.dumps(problem.questions)))
    blocks += [Facts("problem", "Problem", facts), Note("mostly_missing", _mostly_missing(check))]
    return Report("check", f"Check of {check.table.name}", blocks, keys, keys)


def _answer(check: Check) -> list[str]:
    size = f"The table has {len(check.table):,} rows and {len(check.table.columns):,} columns."
    if check.problem and check.problem.questions:
        return ["The table can be read in several ways.", *str(check.problem).splitlines(), size]
    if not (data := check.data):
        return ["The table can't be analysed like this.", _cause(check.problem), size]
    count = len(data.variables) - (data.dv is not None)
    task = f"{quantity(count, 'variable')} and no outcome"
    if data.dv is not None and (outcome := shorten(data.variables[data.dv].name)):
        task = f"{quantity(count, 'predictor')} of {outcome}"
    if data.outcomes:
        outcomes = listed(list(map(shorten, data.outcomes)))
        task = f"{quantity(count - len(data.outcomes), 'predictor')} of {outcomes}"
    tested = f" {data.test.total:,.8g} more are kept for testing." if data.test else ""
    return [f"{data.training.total:,.10g} cases, with {task}.", size + tested]


def _columns(check: Check) -> Iterator[tuple[Any, ...]]:
    recipe, table = check.recipe, check.study.table if check.study else check.table
    roles = dict.fromkeys(recipe.iv or (), "predictor")
    roles |= dict.fromkeys(recipe.outcomes, "one of several outcomes")
    roles |= dict.fromkeys(recipe.adjust, "adjusted for")
    roles |= {getattr(recipe, option): role for role, option in SINGLE_ROLES.items()}
    states = _states(check)
    for name in dict.fromkeys([*table.columns, *recipe.derive, *recipe.predicted]):
        column = check.table.columns.get(name, table.columns.get(name))
        bars, values, missing = _distribution(column) if column is not None else ([], "", 0.0)
        measured = column is not None and type_inference.is_measurement(column)
        yield (
            name,
            roles.get(name, "left out"),
            recipe.abbreviations.get(name, ""),
            missing,
            values,
            *states.get(name, ("", 0)),
            column is None or _has_numbers(column),
            check.asked.bins.get(
                name, str(DEFAULT_BINS) if measured and not table.declared else ""
            ),
            bars,
            *check.proposed.get(name, Proposal("")),
            check.table.descriptions.get(name, ""),
        )


def _has_numbers(column: TableColumn) -> bool:
    if isinstance(column, Categorical):  # as numbers, a wide table would take a gigabyte
        return not all(math.isnan(number_in(label)) for label in column.labels)
    return not column.missing.all()


def _states(check: Check) -> dict[str, tuple[str, int]]:
    """Each variable's first states with their cases, and how many it has."""
    if not (data := check.data) or not check.study:
        return {}
    summaries = {}
    for codes, (name, coder) in zip(data.training.codes, check.study.coders.items(), strict=True):
        sizes = np.bincount(codes, data.training.weights).tolist()
        shown = [
            f"{'missing' if state == MISSING else shorten(state)}: {size:,.8g}"
            for state, size in zip(coder.states[:_STATES_LISTED], sizes, strict=False)
        ]
        if more := len(coder.states) - len(shown):
            shown.append(f"and {more:,} more")
        summaries[name] = "; ".join(shown), len(coder.states)
    return summaries


def _gap_patterns(data: Dataset | None) -> Iterator[tuple[float, float, str]]:
    """The commonest sets of variables that cases lack, with their cases; and then all others."""
    gappy = [at for at, x in enumerate(data.variables) if MISSING in x.states] if data else []
    if not data or not gappy:
        return
    rows = data.training
    lacks = np.array([rows.codes[at] == data.variables[at].states.index(MISSING) for at in gappy])
    packed = np.ascontiguousarray(np.packbits(lacks, axis=0).T)
    _, firsts, patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    cases = np.bincount(patterns, rows.weights)
    order = np.argsort(-cases, kind="stable")
    for at in order[:_PATTERNS_LISTED]:
        names = [shorten(data.variables[x].name) for x in compress(gappy, lacks[:, firsts[at]])]
        described = listed(names) if names else "nothing"
        yield float(cases[at]), float(100 * cases[at] / rows.total), described
    if len(rest := order[_PATTERNS_LISTED:]):
        others = float(cases[rest].sum())
        yield others, 100 * others / rows.total, quantity(len(rest), "other pattern")


def _mostly_missing(check: Check) -> list[str]:
    if not check.data or not check.study:
        return []
    flagged = np.zeros(len(check.table), np.bool_)
    flagged[check.study.training.rows] = mostly_missing(check.data)
    return [rows_text(flagged)] if flagged.any() else []


def _distribution(column: TableColumn) -> tuple[list[float], str, float]:
    """Bars to draw, the values in words, and the percentage missing."""
    missing = 100 * float(column.missing.mean())
    if type_inference.is_measurement(column):
        values = column.numbers.values[~column.missing]
        low, high = float(values.min()), float(values.max())
        places = np.minimum((values / 2 - low / 2) / (high / 2 - low / 2) * _BARS, _BARS - 1)
        words = f"{low:.6g} to {high:.6g}, median {np.median(values):.6g}"
        return np.bincount(places.astype(np.int64)).tolist(), words, missing
    states = column.words
    sizes = dict(zip(states.labels, states.tally()[1:].tolist(), strict=True))
    if type_inference.is_identifier("", column) or len(sizes) > 1000:
        return [], f"{len(sizes):,} different values", missing
    few = len(sizes) <= _BARS
    order = states.in_order(sizes) if few else sorted(sizes, key=lambda x: -sizes[x])[:_BARS]
    more = f" and {len(sizes) - 4:,} more" if len(sizes) > 5 else ""
    words = ", ".join(shorten(label, 20) for label in order[: 4 if more else 5]) + more
    return [sizes[label] for label in order], words, missing


def _cause(problem: OccamError | None) -> str:
    if not problem:
        return ""
    return f"Line {problem.line}: {problem.cause}" if problem.line else problem.cause
