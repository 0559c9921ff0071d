"""What OCCAM leaves its users to work out: risks and the ROC curve."""

import math
from functools import partial

import numpy as np
from scipy.special import expit

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.intervals import Estimates
from engine.analyses.fit.report.columns import add_unweighted, state_columns
from engine.lattice.states.model import free_components
from engine.lattice.system import System
from engine.report.blocks import Column, Curve, Curves, TableBlock
from engine.report.prose import in_state


def risk_table(
    system: System, table: Conditional, estimates: Estimates, positive: int | None
) -> TableBlock:
    """The risk of the positive state in each seen row, or of every state if none is positive."""
    dv, risks = system.variables[system.dv or 0], estimates.risks
    log_odds = estimates.logistic.rows if estimates.logistic else None
    seen, shown = risks.rows, risks.states
    rows, states = np.repeat(seen, len(shown)), np.tile(shown, len(seen))
    cases, events = np.repeat(risks.cases, len(shown)), risks.events.ravel()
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
    add_unweighted(columns, None if table.unweighted is None else table.unweighted[rows], False)
    counted = partial(Column, kind="number", page_format="" if (cases % 1 == 0).all() else ".1f")
    columns.add(counted("count", "Count", group="Observed"), cases)
    columns.add(counted("events", "With outcome"), events)
    risk = percent("risk", "Risk %", "The share of the row's cases with the outcome.")
    columns.add(risk, 100 * events / np.where(cases > 0, cases, np.nan))
    wilson_help = "Under Observed, Wilson's interval, from the row's own cases."
    columns.add(percent("lower", "95% from", wilson_help), 100 * risks.lower.ravel())
    columns.add(percent("upper", "95% to"), 100 * risks.upper.ravel())
    free = free_components(table.fit.model)
    if len(free) > 1 or any(each.pins for each in free) or not table.fit.model:
        fitted = percent("fitted", "Risk %", "Under Model, the risk that the model fits.", "Model")
        own = expit(log_odds.values[rows]) if log_odds else np.nan * cases
        columns.add(fitted, 100 * np.where(np.isnan(own), table.fitted[rows, states], own))
        if log_odds:
            wald_help = (
                "Under Model, Wald's interval on the log-odds, which draws on all the rows. "
                "There is none where the fit is 0 or 100%."
            )
            lower, upper = expit(log_odds.ends[:, rows])
            columns.add(percent("fitted_lower", "95% from", wald_help), 100 * lower)
            columns.add(percent("fitted_upper", "95% to"), 100 * upper)
    rules = [dv.states[each] for each in table.rules[rows]]
    columns.add(Column("rule", "Predicted", "state", group="Rule"), rules)
    return columns.table("risks", f"Risk of {outcome}")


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
