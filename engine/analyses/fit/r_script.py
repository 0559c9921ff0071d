"""What a Fit's script for R checks besides its likelihood ratios: effects, and structural zeros."""

import math
from collections.abc import Iterator, Mapping, Sequence

from engine.analyses.fit.intervals import Logistic
from engine.analyses.fit.log_linear import every_cell, possible_cells
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.plan import FitPlan
from engine.data.preparation import recoded
from engine.data.study import Study
from engine.lattice.states.model import free_components
from engine.lattice.system import System
from engine.report.export.r_data import RData
from engine.report.export.r_script import Files, script, term_of
from engine.report.export.r_syntax import string, vector
from engine.report.prose import in_state


def effect_checks(system: System, found: Logistic, names: Mapping[str, str]) -> Iterator[str]:
    """Check each standardised risk, and the odds ratio of each term that holds throughout."""
    dv, is_finite = (
        system.variables[system.dv or 0],
        not any(map(math.isnan, found.coefficients.values)),
    )
    for each in found.standardised if is_finite else ():
        variable = system.variables[each.place]
        for state, risks in zip(variable.states, each.risks.tolist(), strict=True):
            mean = (
                f"mean_risks(model, x, training, {string(names[variable.name])}, {string(state)})"
            )
            for outcome in found.outcomes:
                what = string(f"Risk of {dv.states[outcome]} with {in_state(variable.name, state)}")
                yield f"check({what}, {mean}[{outcome + 1}], {risks[outcome]!r}, 1e-4)"
    logs = found.coefficients.values.reshape(len(found.outcomes), -1).T.tolist()
    for (pins, contrast), own in zip(found.terms, logs, strict=True) if is_finite else ():
        if len(pins) == 1 and contrast and not contrast.when and contrast.against:
            ((place, code),), variable = pins, system.variables[pins[0][0]]
            states = [variable.states[x] for x in (code, contrast.against[place][0])]
            compared = f"{string(names[variable.name])}, {vector(states)}"
            term = in_state(variable.name, states[0])
            for outcome, value in zip(found.outcomes, own, strict=True):
                what = string(f"Log odds ratio of {dv.states[outcome]} with {term}")
                ends = vector([outcome + 1, found.baseline + 1])
                ratio = f"log_odds_ratio(model, x, training, {compared}, {ends})"
                yield f"check({what}, {ratio}, {value!r}, 1e-3)"


def of_incomplete(study: Study, plan: FitPlan, condition: str, fits: Sequence[ModelFit]) -> Files:
    """Fit the models to the possible cells in R, and check each against the top."""
    system, coders = plan.family.system, list(study.coders.values())
    possible = every_cell(system, system.free).chosen(possible_cells(study, system, condition))
    export = RData(plain := recoded(study), [coder.name for coder in coders])
    names, columns = [export.names[coder.name] for coder in coders], []
    for name, variable, codes in zip(names, system.variables, possible.states, strict=True):
        columns.append(f"  {name} = {vector(variable.states)}[{vector((codes + 1).tolist())}]")
    lines = [
        *export.opening(),
        "",
        f"x <- {export.coded([plain.coders[coder.name] for coder in coders], plain.bases)}",
        "cells <- data.frame(\n" + ",\n".join(columns) + "\n)",
        "keys <- function(x) do.call(paste, c(x, sep = '\\n'))",
        "cells$count <- tapply(training, factor(keys(x), keys(cells)), sum, default = 0)",
    ]
    for model, fit in zip(plan.models, fits, strict=False):
        joined = (
            term_of(x, coders, export.names) for x in free_components(plan.family.components(model))
        )
        varying = (
            x for x, own in zip(names, possible.states, strict=True) if own.min() < own.max()
        )
        formula = " + ".join(["1", *varying, *filter(None, joined)])
        lines += [
            f"model <- glm(count ~ {formula}, quasipoisson, cells, maxit = 200)",
            f"check({string(fit.name + ' LR')}, deviance(model), {fit.top.lr!r}, 1e-3)",
            f"check({string(fit.name + ' DF')}, df.residual(model), {fit.top.ddf}, 0)",
        ]
    return {"analysis.R": script(lines), **export.files()}
