"""A logistic average as data and a script for R. Which models it keeps is written out."""

import math
from collections.abc import Mapping, Sequence

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate
from engine.data.study import Study
from engine.lattice.sets import members
from engine.report.export.r_data import RData
from engine.report.export.r_script import BEST_CHECKED, Files, script
from engine.report.export.r_syntax import string, vector


def of_logistic(
    study: Study,
    design: Design,
    bics: Sequence[tuple[Estimate, float]],
    inclusion: Mapping[str, float],
    effect: float,
) -> Files:
    """Fit the models kept in R, and check their BICs and each predictor's inclusion."""
    export = RData(study, list(study.coders))
    names = [export.names[each.name] for each in design.predictors]
    lines = [
        *export.opening(),
        "",
        f"x <- {export.coded(list(study.coders.values()), study.bases)}",
        *export.imputed(list(study.coders)),
    ]
    for name, each in zip(names, design.predictors, strict=True):
        if each.states:
            levels = [each.states[state] for state in (each.baseline, *each.contrasts)]
            lines.append(f"x${name} <- factor(x${name}, {vector(levels)})")
    outcome, event = export.names[design.outcome.name], design.outcome.states[design.event]
    formulas, priors = [], []
    for model, _ in bics:
        terms = " + ".join(names[at] for at in members(model.subset)) or "1"
        formulas.append(f"  {outcome} == {string(event)} ~ {terms}")
        chances = (design.predictors[at].prior for at in members(model.subset & ~design.forced))
        priors.append(2 * math.fsum(math.log(prior / (1 - prior)) for prior in chances))
    lines += [
        "formulas <- list(\n" + ",\n".join(formulas) + "\n)",
        f"average <- average_logistic(x, training, formulas, {vector(priors)}, {effect!r})",
        "print(summary(average$fits[[1]], dispersion = average$dispersion)$coefficients)",
    ]
    for rank, (model, bic) in enumerate(bics[:BEST_CHECKED], 1):
        within = 1e-4 if model.separation == "none" else 0.01
        lines.append(f'check("Model {rank} BIC", average$bic[{rank}], {bic!r}, {within})')
    for name, (label, percent) in zip(names, inclusion.items(), strict=True):
        what = string(f"{label} probne0")
        lines.append(f"check({what}, average$probne0({string(name)}), {percent!r}, 0.01)")
    return {"analysis.R": script(lines), **export.files()}
