"""An analysis as data and a script for base R, which ends by checking its numbers against ours."""

from collections.abc import Callable, Collection, Iterable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from engine import __version__
from engine.data.binning import Coder
from engine.data.preparation import recoded
from engine.data.study import Study
from engine.errors import OptionError, TooLargeError, shorten
from engine.lattice.families import ModelFamily, StateBased, VariableBased
from engine.lattice.graph import connected_components, graph_of
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import Component, StateModel, bottom, free_components
from engine.lattice.system import System
from engine.loglinear.chi_square import likelihood_ratio
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.incomplete import PossibleCells
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.report.export.r_data import RData
from engine.report.export.r_syntax import string
from engine.runtime import limits

Files = dict[str, bytes]
Checks = Callable[[int, RData], Iterable[str]]
"""The lines that follow the fit of the model of a number."""
BEST_CHECKED = 20  # of the models of an average


def of_models(
    study: Study,
    names: Sequence[str],
    state_based: bool,
    more: Checks | None = None,
    others: Collection[str] = (),
) -> Files:
    """Fit these models in R, and check each one's likelihood ratio, its DF, and any `more`.

    Those may use the `others` of the variables, which no model joins.
    """
    study = recoded(study)
    data, coders = study.view, list(study.coders.values())
    system = System.of(data)
    family: ModelFamily[Any] = StateBased(system) if state_based else VariableBased(system)
    models = [family.parse(name, []) for name in names]
    if not models:
        raise OptionError("Name a model to export.", option="models")
    parts = {model: free_components(family.components(model)) for model in models}
    joined = (
        union(each.variables for components in parts.values() for each in components)
        | system.outcome
    )
    joined |= union(1 << place for place, coder in enumerate(coders) if coder.name in others)
    used = [coders[place] for place in members(joined or 1)]
    export = RData(study, [coder.name for coder in used])
    lines = [*export.opening(), "", f"x <- {export.coded(used, study.bases)}"]
    lines += export.imputed([coder.name for coder in used])
    margins = Margins(data, system)
    accuracy = Accuracy.wanted(data.settings, margins.total)

    def entropy(model: StateModel) -> float:
        if data.dv is None:
            return NeutralFitter(margins, accuracy).state_entropies([model])[0].bits
        return ConditionalFitter(margins, data.dv, accuracy).fit(model).entropy

    for model, components in parts.items():
        name = family.name(model)
        if not family.contains(model, family.bottom):
            cause = "doesn't contain the bottom model, which R's check is against."
            raise OptionError(f"{shorten(name, 80)} {cause}", option="models")
        if data.dv is None:
            fit = _neutral(system, components, coders, export.names, name)
        else:
            fit = directed_fit(components, coders, data.dv, export.names, "training")
        # R's neutral fits are against independence, even if the predictors are one component.
        plainest = tuple(singles(system.free)) if system.inputs else family.bottom
        bits = entropy(bottom(system)) - entropy(family.components(model))
        df = family.df(model) - family.df(plainest)
        lr = likelihood_ratio(bits, margins.total)
        check = f"check_fit({string(name)}, model, lr = {lr!r}, df = {df})"
        lines += ["", f"model <- {fit}", check]
        lines += more(models.index(model), export) if more else ()
    return {"analysis.R": script(lines, with_effects=bool(more)), **export.files()}


class IncompleteFit(NamedTuple):
    """A model's likelihood ratio against the top, and the degrees of freedom that are left."""

    name: str
    components: StateModel
    lr: float
    df: int


def of_incomplete(
    study: Study, possible: PossibleCells, fits: Sequence[IncompleteFit], more: Checks
) -> Files:
    """Fit models to the possible cells in R, and check each against the top."""
    coders, plain, cells = list(study.coders.values()), recoded(study), possible.cells
    export = RData(plain, [coder.name for coder in coders])
    lines = [
        *export.opening(),
        "",
        f"x <- {export.coded([plain.coders[coder.name] for coder in coders], plain.bases)}",
        f"possible <- {export.listed(possible.system, cells)}",
        "training <- training * keys(x) %in% keys(possible)",
        "possible$count <- c(tapply(training, factor(keys(x), keys(possible)), sum, default = 0))",
    ]
    varying = [
        export.names[x.name] for x, own in zip(coders, cells.states, strict=True) if np.ptp(own)
    ]
    for number, (name, components, lr, df) in enumerate(fits):
        joined = (term_of(x, coders, export.names) for x in free_components(components))
        formula = " + ".join(["1", *varying, *filter(None, joined)])
        lines += [
            "",
            f"model <- glm(count ~ {formula}, quasipoisson, possible, maxit = 200)",
            f"check({string(name + ' LR')}, deviance(model), {lr!r}, 1e-3)",
            f"check({string(name + ' DF')}, nrow(possible) - rank_of(model), {df}, 0)",
            *more(number, export),
        ]
    return {"analysis.R": script(lines, with_effects=True), **export.files()}


def directed_fit(
    components: list[Component],
    coders: Sequence[Coder],
    dv: int,
    names: dict[str, str],
    weights: str,
    cases: str = "x",
) -> str:
    """The R call that fits a directed model. With two states, pins on the outcome are dropped."""
    outcome, states = names[coders[dv].name], coders[dv].states
    targeted = len(states) > 2 and any(each.state(dv) is not None for each in components)
    terms = [term_of(each if targeted else each.without(dv), coders, names) for each in components]
    formula = " + ".join(filter(None, [outcome if targeted else "1", *terms])).removeprefix("1 + ")
    order = ", ".join(map(string, states))
    return f"fit_directed({cases}, {weights}, {string(outcome)}, c({order}),\n  ~ {formula})"


def _neutral(
    system: System,
    components: list[Component],
    coders: Sequence[Coder],
    names: dict[str, str],
    name: str,
) -> str:
    """The R call that fits a neutral model, with a formula for each connected set of variables."""
    scopes, formulas = tuple(each.variables for each in components), []
    for connected, _ in connected_components(graph_of(scopes), union(scopes)):
        if system.size(connected) > limits.CELLS_TO_LIST:
            raise TooLargeError(
                f"R would fit {shorten(name, 80)} on a table of over {limits.CELLS_TO_LIST:,} "
                "cells, which is too big for it."
            )
        inside = [each for each in components if each.variables & connected]
        alone = [
            Component(1 << place) for place in members(connected) if any(c.pins for c in inside)
        ]
        if terms := list(filter(None, (term_of(each, coders, names) for each in alone + inside))):
            formulas.append(f",\n  ~ {' + '.join(terms)}")
    return f"fit_neutral(x, training{''.join(formulas)})"


def term_of(component: Component, coders: Sequence[Coder], names: dict[str, str]) -> str:
    """A component as a term of a formula, less variables of one state, which R can't contrast."""
    varying = [coders[place] for place in members(component.whole) if len(coders[place].states) > 1]
    whole = " * ".join(names[coder.name] for coder in varying)
    if not component.pins:
        return whole
    tests = (
        f"{names[coders[v].name]} %in% {string(coders[v].states[s])}" for v, s in component.pins
    )
    indicator = f"I(0 + ({' & '.join(tests)}))"
    return f"{indicator} / ({whole})" if whole else indicator


def script(lines: list[str], with_effects: bool = False) -> bytes:
    heading = (
        f"# Written by occamweb {__version__}. Run it in this folder: Rscript analysis.R\n"
        "# The analysis itself follows these functions, under the line of dashes.\n"
    )
    sources = ["functions.R", "effects.R"] if with_effects else ["functions.R"]
    functions = [files("engine.report.export").joinpath(name).read_text() for name in sources]
    closing = [
        "",
        'if (disagreements > 0) stop("R and occamweb disagree.")',
        'cat("R agrees with occamweb.\\n")',
    ]
    parts = [heading, *functions, "# " + "-" * 90, "", *lines, *closing, ""]
    return "\n".join(parts).encode("ascii")
