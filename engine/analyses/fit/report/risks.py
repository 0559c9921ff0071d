"""What OCCAM leaves its users to work out: risks, odds ratios and the ROC curve."""

import math

import numpy as np

from engine.analyses.fit.contrasts import States
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.intervals import Logistic, Z, two_sided_p, wilson
from engine.analyses.fit.report.columns import state_columns
from engine.lattice.states.model import Component, free_components
from engine.lattice.system import System
from engine.report.blocks import Column, Curve, Curves, TableBlock
from engine.report.prose import in_state, listed, phrases
from engine.report.tables import Columns

_NOT_ESTIMABLE = "not estimable"
_NEVER_ALONE = "never alone, but only with other terms"


def risk_table(system: System, detail: DirectedDetail, positive: int | None) -> TableBlock:
    """The risk of the positive state in each seen row, or of every state if none is positive."""
    table, dv = detail.table, system.variables[system.dv or 0]
    shown = np.arange(dv.cardinality) if positive is None else np.array([positive])
    seen = np.flatnonzero(table.sizes)
    rows, states = np.repeat(seen, len(shown)), np.tile(shown, len(seen))
    cases, events = table.sizes[rows], table.training[rows, states]
    outcome = f"each state of {dv.name}"
    if positive is not None:
        outcome = in_state(dv.name, dv.states[positive])
    rarest = table.margin[shown][table.margin[shown] > 0].min(initial=1)
    decimals = max(2, -math.floor(math.log10(rarest)))

    def percent(key: str, label: str, explanation: str = "", group: str = "") -> Column:
        return Column(key, label, "number", f".{decimals}f", help=explanation, group=group)

    columns = state_columns(system, table.rows.chosen(rows), full_names=True)
    if positive is None:
        columns.add(Column("outcome", dv.name, "state"), [dv.states[each] for each in states])
    columns.add(Column("count", "Count", "number", group="Observed"), cases)
    columns.add(Column("events", "With outcome", "number"), events)
    risk = percent("risk", "Risk %", "The share of the row's cases with the outcome.")
    columns.add(risk, 100 * events / cases)
    lower, upper = wilson(events, cases)
    wilson_help = "Under Observed, Wilson's interval, from the row's own cases."
    columns.add(percent("lower", "95% from", wilson_help), 100 * lower)
    columns.add(percent("upper", "95% to"), 100 * upper)
    free = free_components(table.fit.model)
    if len(free) > 1 or any(each.pins for each in free) or not table.fit.model:
        fitted = percent("fitted", "Risk %", "Under Model, the risk that the model fits.", "Model")
        columns.add(fitted, 100 * table.fitted[rows, states])
        if regression := detail.logistic:
            wald_help = (
                "Under Model, Wald's interval on the log-odds, which draws on all the rows. "
                "There is none where the fit is 0 or 100%."
            )
            lower, upper = regression.lower[rows], regression.upper[rows]
            columns.add(percent("fitted_lower", "95% from", wald_help), 100 * lower)
            columns.add(percent("fitted_upper", "95% to"), 100 * upper)
    rules = [dv.states[each] for each in table.rules[rows]]
    columns.add(Column("rule", "Predicted", "state", group="Rule"), rules)
    return columns.table("risks", f"Risk of {outcome}")


def odds_table(system: System, regression: Logistic, positive: int) -> TableBlock:
    dv, terms = system.variables[system.dv or 0], regression.terms
    logs = np.array([term.log_odds_ratio for term in terms], np.float64)
    errors = np.array([term.error for term in terms], np.float64)
    names = [" × ".join(_words(system, t.states)) or "(baseline odds)" for t in terms]
    against = [_in_states(system, t.contrast.against) if t.contrast else "" for t in terms]
    conditions = [
        _in_states(system, t.contrast.when) if t.contrast else _NEVER_ALONE for t in terms
    ]
    columns = Columns()
    columns.add(Column("term", "Term"), names)
    if any(against):
        columns.add(Column("against", "Against"), against)
    if any(text for text, term in zip(conditions, terms, strict=True) if term.states):
        columns.add(Column("when", "Only when"), conditions)
    with np.errstate(over="ignore"):
        ratio = Column("odds_ratio", "Odds ratio", "number", "#.4g", absent=_NOT_ESTIMABLE)
        columns.add(ratio, np.exp(logs))
        columns.add(Column("lower", "95% from", "number", "#.4g"), np.exp(logs - Z * errors))
        columns.add(Column("upper", "95% to", "number", "#.4g"), np.exp(logs + Z * errors))
    columns.add(Column("p", "p", "number", ".3g"), np.array([*map(two_sided_p, logs, errors)]))
    columns.add(Column("log_odds_ratio", "Log odds ratio", "number", hidden=True), logs)
    columns.add(Column("standard_error", "Standard error", "number", hidden=True), errors)

    caption = "A term multiplies the odds of the cases that have all its states, other terms equal."
    if any(len(term.states) > 1 for term in terms):
        caption += " One with × comes on top of any of its parts that are listed."
    if np.isnan(logs).any():
        caption += (
            " A term is not estimable if its cases, or those it is compared with, are absent or "
            "all have one outcome (separation)."
        )
    caption += " Intervals and p-values are Wald's, and don't allow for a search for the model."
    title = f"Odds ratios for {in_state(dv.name, dv.states[positive])}"
    return columns.table("odds_ratios", title, caption=caption, sortable=False)


def _words(system: System, pins: tuple[tuple[int, int], ...]) -> list[str]:
    return phrases(system, Component(sum(1 << place for place, _ in pins), pins))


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


def roc_figure(detail: DirectedDetail) -> Curves:
    return Curves(
        "roc",
        "ROC curve",
        caption="Each corner is a threshold on the model's risk. AUC, the area under the curve, is "
        "the chance that a case with the outcome is given a higher risk than one without.",
        x_label="False positive rate (1 − specificity)",
        y_label="Sensitivity",
        curves=[
            Curve(
                f"{rows.capitalize()}: AUC {curve.area:.3f}",
                curve.false_positive_rates.tolist(),
                curve.sensitivities.tolist(),
            )
            for rows, curve in detail.curves.items()
        ],
    )


def roc_table(detail: DirectedDetail) -> TableBlock:
    return TableBlock(
        "thresholds",
        "Points of the ROC curve",
        (
            Column("data", "Data"),
            Column("risk", "Positive at this risk or more", "number", "#.4g"),
            Column("sensitivity", "Sensitivity", "number", ".4f"),
            Column("specificity", "Specificity", "number", ".4f"),
        ),
        [
            (rows.capitalize(), risk, sensitivity, 1 - rate)
            for rows, (risks, rates, sensitivities) in detail.curves.items()
            for risk, rate, sensitivity in zip(
                risks.tolist(), rates[1:].tolist(), sensitivities[1:].tolist(), strict=True
            )
        ],
    )
