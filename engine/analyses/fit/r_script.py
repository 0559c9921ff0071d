"""What a Fit's script for R checks besides its likelihood ratios: effects, and structural zeros."""

import math
from collections.abc import Iterator, Mapping, Sequence

from engine.analyses.fit.effects import Standardised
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


def effect_checks(
    system: System, found: Logistic, names: Mapping[str, str], with_errors: bool
) -> Iterator[str]:
    """Check each standardised risk, and the odds ratio of each term that holds throughout."""
    if any(map(math.isnan, found.coefficients.values)):
        return
    if with_errors:
        yield "model <- with_covariance(model)"
    for each in found.standardised:
        for outcome in found.outcomes:
            yield from _risk_checks(system, each, outcome, names, with_errors)
    yield from _odds_checks(system, found, names, with_errors)


def _risk_checks(
    system: System, risks: Standardised, outcome: int, names: Mapping[str, str], with_errors: bool
) -> Iterator[str]:
    dv, variable = system.variables[system.dv or 0], system.variables[risks.place]
    cases = [
        f"model, x, training, {string(names[variable.name])}, {string(x)}" for x in variable.states
    ]
    gradients = [f"risk_gradient({each}, {outcome + 1})" for each in cases]
    ours, base = risks.risks[:, outcome].tolist(), risks.reference
    for at, state in enumerate(variable.states):
        what = f"Risk of {dv.states[outcome]} with {in_state(variable.name, state)}"
        yield f"check({string(what)}, mean_risks({cases[at]})[{outcome + 1}], {ours[at]!r}, 1e-4)"
        if not with_errors:
            continue
        own, other = gradients[at], gradients[base]
        scales = {"log odds": (risks.log_odds, f"{own} / {ours[at] * (1 - ours[at])!r}")}
        if at != base:
            scales["log ratio"] = (
                risks.log_ratios,
                f"{own} / {ours[at]!r} - {other} / {ours[base]!r}",
            )
            scales["difference"] = risks.differences, f"{own} - {other}"
        for scale, (estimates, gradient) in scales.items():
            yield from _error_check(f"{what}, {scale}", gradient, estimates.errors[at, outcome])


def _odds_checks(
    system: System, found: Logistic, names: Mapping[str, str], with_errors: bool
) -> Iterator[str]:
    dv = system.variables[system.dv or 0]
    logs, errors = (x.reshape(len(found.outcomes), -1).T.tolist() for x in found.coefficients[:2])
    for at, (pins, contrast) in enumerate(found.terms):
        if len(pins) != 1 or not contrast or contrast.when or not contrast.against:
            continue
        ((place, code),), variable = pins, system.variables[pins[0][0]]
        states = [variable.states[x] for x in (code, contrast.against[place][0])]
        cases = f"model, x, training, {string(names[variable.name])}, {vector(states)}"
        for outcome, value, error in zip(found.outcomes, logs[at], errors[at], strict=True):
            what = (
                f"Log odds ratio of {dv.states[outcome]} with {in_state(variable.name, states[0])}"
            )
            compared = f"{cases}, {vector([outcome + 1, found.baseline + 1])}"
            yield f"check({string(what)}, log_odds_ratio({compared}), {value!r}, 1e-3)"
            if with_errors:
                yield from _error_check(what, f"odds_gradient({compared})", error)


def _error_check(what: str, gradient: str, error: float) -> Iterator[str]:
    if math.isfinite(error):
        label = string(f"{what}, standard error")
        yield f"check({label}, standard_error(model, {gradient}), {float(error)!r}, 1e-3)"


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
