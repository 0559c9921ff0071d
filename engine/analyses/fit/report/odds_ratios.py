"""Odds ratios, as a table and as a forest plot."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.analyses.fit.contrasts import States
from engine.analyses.fit.indicators import Term
from engine.analyses.fit.intervals import Logistic
from engine.analyses.fit.log_linear import LogLinearTable
from engine.inference.rubin import Pooled
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.report.blocks import Column, Forest, Series, TableBlock
from engine.report.prose import in_state, listed, phrases
from engine.report.tables import Columns

NOT_ESTIMABLE = "not estimable"
_NEVER_ALONE = "never alone, but only with other terms"
_WALD = " Intervals and p-values are Wald's, and don't allow for a search for the model."
_MOST_IN_FOREST = 60


def odds_table(system: System, regression: Logistic) -> TableBlock:
    dv, terms = system.variables[system.dv or 0], list(regression.terms) * len(regression.outcomes)
    columns, title = Columns(), f"Odds ratios for {_compared(system, regression)}"
    if len(regression.outcomes) > 1:
        outcomes = [dv.states[state] for state in regression.outcomes for _ in regression.terms]
        columns.add(Column("outcome", dv.name, "state"), outcomes)
    _add_terms(columns, system, terms)
    add_ratios(columns, regression.coefficients, group="Adjusted" if regression.crude else "")
    if regression.complete:
        add_ratios(columns, regression.complete, "complete_", "Complete cases only")
    _add_logs(columns, regression.coefficients)
    if regression.crude:
        add_ratios(columns, regression.crude, "crude_", "Crude", absent="")

    caption = "A term multiplies the odds of the cases that have all its states, other terms equal."
    if any(len(term.states) > 1 for term in terms):
        caption += " One with × comes on top of any of its parts that are listed."
    if regression.crude:
        caption += " A crude ratio is that of its predictor alone."
    if np.isnan(regression.coefficients.values).any():
        caption += (
            " A term is not estimable if its cases, or those it is compared with, are absent or "
            "all have one outcome (separation)."
        )
    caption += _WALD + (
        " They are pooled over the imputations by Rubin's rules." if regression.complete else ""
    )
    return columns.table("odds_ratios", title, caption=caption, sortable=False, headings="distinct")


def conditional_odds_table(system: System, table: LogLinearTable) -> TableBlock:
    columns = Columns()
    _add_terms(columns, system, table.terms)
    add_ratios(columns, table.coefficients)
    _add_logs(columns, table.coefficients)
    caption = (
        "How many times the odds of one state are multiplied by the other, with the other "
        f"variables held. A term of three is the ratio of two such ratios.{_WALD}"
    )
    return columns.table(
        "odds_ratios",
        "Conditional odds ratios",
        caption=caption,
        sortable=False,
        headings="distinct",
    )


def forest(system: System, regression: Logistic) -> list[Forest]:
    dv, labels = system.variables[system.dv or 0], list[str]()
    for state in regression.outcomes:
        outcome = f"{dv.states[state]}: " if len(regression.outcomes) > 1 else ""
        labels += [outcome + term_in_words(system, x) if x.states else "" for x in regression.terms]
    series = {"Adjusted": regression.coefficients, "Crude": regression.crude}
    return _forest(labels, series, f"Odds ratio for {_compared(system, regression)}")


def conditional_forest(system: System, table: LogLinearTable) -> list[Forest]:
    labels = [term_in_words(system, term) for term in table.terms]
    return _forest(labels, {"Conditional": table.coefficients}, "Conditional odds ratio")


def _forest(labels: list[str], series: dict[str, Pooled | None], x_label: str) -> list[Forest]:
    """Rows with no label or no estimate are left out. Of too many, the clearest are kept."""
    given = {name: logs for name, logs in series.items() if logs}
    first = next(iter(given.values()))
    shown = np.flatnonzero(
        np.array(list(map(bool, labels)), np.bool_) & (np.abs(first.ends) < 20).all(axis=0)
    )
    caption = "Each odds ratio with its 95% interval. The table has the states compared with."
    if len(shown) > _MOST_IN_FOREST:
        shown = np.sort(shown[np.argsort(first.p[shown], kind="stable")[:_MOST_IN_FOREST]])
        caption += f" These are the {_MOST_IN_FOREST} with the smallest p."
    drawn = []
    for name, logs in given.items():
        ratios = np.exp(np.vstack([logs.values, logs.ends])[:, shown].clip(-20, 20))
        drawn.append(Series(name, *np.nan_to_num(ratios).tolist()))
    rows = [labels[at] for at in shown]
    return [Forest("forest", "Forest plot", caption, x_label, rows, drawn)] if rows else []


def _compared(system: System, regression: Logistic) -> str:
    dv = system.variables[system.dv or 0]
    if len(regression.outcomes) == 1:
        return in_state(dv.name, dv.states[regression.outcomes[0]])
    return f"each {dv.name} against {dv.states[regression.baseline]}"


def _add_terms(columns: Columns, system: System, terms: Sequence[Term]) -> None:
    against = [_in_states(system, t.contrast.against) if t.contrast else "" for t in terms]
    conditions = [
        _in_states(system, t.contrast.when) if t.contrast else _NEVER_ALONE for t in terms
    ]
    columns.add(
        Column("term", "Term"), [term_in_words(system, t) or "(baseline odds)" for t in terms]
    )
    if any(against):
        columns.add(Column("against", "Against"), against)
    if any(text for text, term in zip(conditions, terms, strict=True) if term.states):
        columns.add(Column("when", "Only when"), conditions)


def _add_logs(columns: Columns, logs: Pooled) -> None:
    errors = np.where(np.isnan(logs.values), np.nan, logs.errors)
    columns.add(Column("log_odds_ratio", "Log odds ratio", "number", hidden=True), logs.values)
    columns.add(Column("standard_error", "Standard error", "number", hidden=True), errors)


def add_ratios(
    columns: Columns, logs: Pooled, prefix: str = "", group: str = "", absent: str = NOT_ESTIMABLE
) -> None:
    number = partial(Column, kind="number", number_format="#.4g")
    with np.errstate(over="ignore"):
        ratios, (lower, upper) = np.exp(logs.values), np.exp(logs.ends)
    ratio = number(f"{prefix}odds_ratio", "Odds ratio", absent=absent, group=group)
    columns.add(ratio, ratios)
    columns.add(number(f"{prefix}lower", "95% from"), lower)
    columns.add(number(f"{prefix}upper", "95% to"), upper)
    columns.add(number(f"{prefix}p", "p", number_format=".3g", zero="<1e-300"), logs.p)


def term_in_words(system: System, term: Term) -> str:
    variables = sum(1 << place for place, _ in term.states)
    return " × ".join(phrases(system, Component(variables, term.states)))


def _in_states(system: System, allowed: States) -> str:
    clauses = []
    for place, states in allowed.items():
        variable = system.variables[place]
        if len(states) == 1:
            clauses.append(in_state(variable.name, variable.states[states[0]]))
        else:
            others = [label for at, label in enumerate(variable.states) if at not in states]
            clauses.append(f"{variable.name} is not {listed(others, ' or ', most=None)}")
    return "; ".join(clauses)
