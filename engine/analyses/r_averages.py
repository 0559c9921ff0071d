"""An average as data and a script for R. Which models it keeps is written out."""

import math

from engine.analyses.average.result import Average
from engine.analyses.learning import studied
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.r_script import Files, of_models, script
from engine.lattice.sets import members
from engine.report.export.r_data import RData
from engine.report.export.r_syntax import string, vector

_BEST_CHECKED = 20


def of_average(result: Average) -> Files:
    family = result.plan.family
    names = list(map(family.name, result.kept.models[:_BEST_CHECKED]))
    return of_models(result.data, names, family.state_based)


def of_logistic(result: LogisticAverage) -> Files:
    design, origin = result.design, studied(result.design.data)[1]
    export = RData(origin.study, list(origin.coders))
    names = [export.names[each.name] for each in design.predictors]
    lines = [
        *export.opening(),
        "",
        f"x <- {export.coded(list(origin.coders.values()), origin.bases)}",
    ]
    for name, each in zip(names, design.predictors, strict=True):
        if each.states:
            levels = [each.states[state] for state in (each.baseline, *each.contrasts)]
            lines.append(f"x${name} <- factor(x${name}, {vector(levels)})")
    outcome, event = export.names[design.outcome.name], design.outcome.states[design.event]
    formulas, priors = [], []
    for model in result.models:
        terms = " + ".join(names[at] for at in members(model.subset)) or "1"
        formulas.append(f"  {outcome} == {string(event)} ~ {terms}")
        own = (design.predictors[at].prior for at in members(model.subset & ~design.forced))
        priors.append(2 * math.fsum(math.log(prior / (1 - prior)) for prior in own))
    lines += [
        "formulas <- list(\n" + ",\n".join(formulas) + "\n)",
        f"average <- average_logistic(x, training, formulas, {vector(priors)})",
        "print(summary(average$fits[[1]], dispersion = average$dispersion)$coefficients)",
    ]
    for rank, model in enumerate(result.models[:_BEST_CHECKED], 1):
        within = 1e-4 if model.separation == "none" else 0.01
        lines.append(
            f'check("Model {rank} BIC", average$bic[{rank}], {result.bic(model)!r}, {within})'
        )
    for name, (label, percent) in zip(names, result.inclusion.items(), strict=True):
        what = string(f"{label} probne0")
        lines.append(f"check({what}, average$probne0({string(name)}), {percent!r}, 0.01)")
    return {"analysis.R": script(lines), "data.csv": export.csv()}
