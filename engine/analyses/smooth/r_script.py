"""A smoothed model as data and a script for R, which predicts from its tables."""

import numpy as np

from engine.analyses.smooth.predictor import Component, Margin, Smoothed
from engine.data.dataset import outcome_of
from engine.data.study import Study
from engine.prediction.predictor import Inputs
from engine.report.export.r_data import RData
from engine.report.export.r_script import Files, script
from engine.report.export.r_syntax import string, vector


def of_smoothed(study: Study, model: Smoothed) -> Files:
    """Write out the tables, predict the training cases in R, and check the results."""
    data, coders = study.view, study.coders
    outcome = data.variables[outcome_of(data)]
    used = [*model.variables, outcome.name]
    export = RData(study, used)

    def margin(each: Margin) -> str:
        states = coders[each.variable].states
        key = (
            f"states = {vector(states)}"
            if each.cuts is None
            else f"cuts = as.numeric({vector(each.cuts.tolist())})"
        )
        levels = vector((each.levels + 1).tolist())
        return (
            f"list(variable = {string(export.names[each.variable])}, {key},\n    levels = {levels})"
        )

    def table(each: Component) -> str:
        cells, margins = vector(each.log_odds.ravel().tolist()), map(margin, each.margins)
        log_odds = f"matrix({cells}, {len(each.log_odds)}, byrow = TRUE)"
        return f"  list(margins = list({', '.join(margins)}),\n    log_odds = {log_odds})"

    lines = [
        *export.opening(),
        "",
        f"x <- {export.coded([coders[name] for name in used], study.bases)}",
        "tables <- list(\n" + ",\n".join(map(table, model.components)) + "\n)",
        f"p <- predict_smoothed(x, tables, {vector(model.thresholds.tolist())}, {model.cases!r})",
        f"colnames(p) <- {vector(outcome.states)}",
        f"own <- p[cbind(seq_len(nrow(x)), match(x${export.names[outcome.name]}, colnames(p)))]",
    ]
    rows, codes = study.training.rows, dict(zip(coders, data.training.codes, strict=True))
    columns = {name: study.table.columns[name].take(rows) for name in model.variables}
    risks = model.predict(Inputs(len(rows), codes, columns)).probabilities
    shares = study.training.weights / study.training.weights.sum()
    loss = float(shares @ -np.log(risks[np.arange(len(rows)), codes[outcome.name]]))
    lines.append(f'check("Log loss", weighted.mean(-log(own), training), {loss!r}, 1e-9)')
    for at, (state, mean) in enumerate(
        zip(outcome.states, (shares @ risks).tolist(), strict=True), 1
    ):
        what = string(f"Mean probability of {state}")
        lines.append(f"check({what}, weighted.mean(p[, {at}], training), {mean!r}, 1e-9)")
    return {"analysis.R": script(lines), **export.files()}
