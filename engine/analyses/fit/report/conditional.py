"""OCCAM's conditional table of a directed model, and that of its default model."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.report.columns import add_unweighted, state_columns
from engine.data.dataset import Variable
from engine.lattice.system import System
from engine.loglinear.chi_square import NO_EVIDENCE
from engine.report.blocks import Column, TableBlock
from engine.report.tables import Columns
from engine.runtime.arrays import Floats

_HELP = {
    "freq": "The row's training cases.",
    "rule": "The state predicted. An asterisk marks a tie, or a row that training never saw.",
    "correct": "Training cases in the rule's state.",
    "pct_correct": "The same, in percent.",
    "expected": "The mean of the DV under the model, reading its states as numbers.",
    "mse": "The mean squared difference between the cases' DV and E(DV).",
    "p_rule": "The p-value of the model's probabilities against equal ones.",
    "p_margin": "The p-value of the model's probabilities against the DV's overall shares.",
    "test_by_rule": "Percent of test cases that the rule gets right.",
    "test_best": "Percent of test cases in the row's commonest state, which no rule can beat.",
}


def conditional_table(
    system: System, table: Conditional, values: Sequence[float] | None, with_p: bool, fitted: bool
) -> TableBlock:
    """The table of p(DV | IVs). `values` are the DV's, for E(DV); `fitted` adds the model's."""
    dv, sizes, total = system.variables[system.dv or 0], table.sizes, table.sizes.sum()
    columns = state_columns(system, table.rows)
    add_unweighted(columns, table.unweighted)
    columns.add(_number("freq", "freq", group="Data"), sizes, total)
    _add_observed(columns, dv, "observed", table.training)
    if fitted:
        _add_percentages(columns, dv, "fitted", table.fitted, table.margin, "Model")
    rule = Column("rule", "rule", "state", help=_HELP["rule"], starred_by="asterisk")
    columns.add(rule, [dv.states[each] for each in table.rules], dv.states[table.default_rule])
    columns.add(Column("asterisk", "Asterisk", "flag", hidden=True), table.starred)
    correct = table.correct(table.training)
    columns.add(_number("correct", "#correct"), correct, correct.sum())
    _add_share(columns, _number("pct_correct", "%correct"), 100 * correct, sizes)
    if values:
        numbers = np.array(values[: dv.cardinality])
        means = table.predicted @ numbers
        columns.add(_number("expected", "E(DV)"), means, table.margin @ numbers)
        _add_share(
            columns, _number("mse", "MSE"), _squared_errors(table.training, numbers, means), sizes
        )
    nulls = {"rule": np.full(dv.cardinality, 1 / dv.cardinality), "margin": table.margin}
    for name, null in nulls.items():
        p_values = _p_values(table, null) if with_p else [None] * len(sizes)
        columns.add(_number(f"p_{name}", f"p({name})"), p_values)
    if (test := table.test) is not None:
        tested = test.sum(axis=1)
        columns.add(_number("test_freq", "freq", group="Test Data"), tested, tested.sum())
        _add_observed(columns, dv, "test", test)
        _add_share(columns, _number("test_by_rule", "by rule"), 100 * table.correct(test), tested)
        _add_share(columns, _number("test_best", "best"), 100 * test.max(axis=1), tested)
        if values:
            squares = _squared_errors(test, np.array(values), means)
            _add_share(columns, _number("test_mse", "MSE"), squares, tested)
    title = f"Conditional DV (%) for {table.name}"
    return columns.table("conditional", title, headings="both")


def default_table(system: System, table: Conditional) -> TableBlock:
    dv, seen = system.variables[system.dv or 0], table.sizes > 0
    columns = state_columns(system, table.rows.chosen(seen))
    _add_percentages(columns, dv, "fitted", table.fitted[seen], table.margin, "Model")
    rules = [dv.states[each] for each in table.rules[seen]]
    columns.add(Column("rule", "rule", "state"), rules, dv.states[table.default_rule])
    return columns.table("default", f"Default model {table.name}", headings="both")


def _number(key: str, label: str, group: str = "") -> Column:
    return Column(key, label, "number", ".3f", help=_HELP.get(key, ""), group=group)


def _add_share(columns: Columns, column: Column, parts: Floats, wholes: Floats) -> None:
    columns.add(column, _ratio(parts, wholes), parts.sum() / wholes.sum())


def _add_observed(columns: Columns, dv: Variable, key: str, counts: Floats) -> None:
    shares = _ratio(counts, counts.sum(axis=1, keepdims=True))
    _add_percentages(columns, dv, key, shares, counts.sum(axis=0) / counts.sum())


def _add_percentages(
    columns: Columns, dv: Variable, key: str, shares: Floats, overall: Floats, group: str = ""
) -> None:
    for state, label in enumerate(dv.states):
        column = _number(f"{key}:{label}", f"{dv.abbreviation}={label}", "" if state else group)
        columns.add(column, 100 * shares[:, state], 100 * overall[state])


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    """parts / wholes, and 0 where the whole is 0."""
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


def _squared_errors(counts: Floats, values: Floats, means: Floats) -> Floats:
    squares: Floats = (counts * (values - means[:, None]) ** 2).sum(axis=1)
    return squares


def _p_values(table: Conditional, null: Floats) -> Floats:
    """Each row's p-value by Pearson's chi-square, of its fitted probabilities against `null`."""
    statistics = table.sizes * _ratio((table.fitted - null) ** 2, null).sum(axis=1)
    return np.where(statistics < NO_EVIDENCE, 1.0, chdtrc(len(null) - 1, statistics))
