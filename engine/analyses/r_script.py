"""An analysis as data and a script for base R, which ends by checking its numbers against ours."""

import math
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from engine import __version__
from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import make_plan
from engine.analyses.learning import studied
from engine.analyses.validate.result import Validation
from engine.data.binning import Coder
from engine.data.dataset import Dataset
from engine.errors import OptionError, TooLargeError, shorten
from engine.lattice.families import ModelFamily, StateBased, VariableBased
from engine.lattice.graph import connected_components, graph_of
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel, bottom, free_components
from engine.lattice.system import System
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.prediction.log_linear import LogLinear
from engine.prediction.pipeline import Pipeline
from engine.report.export.r_data import RData, numbers_csv
from engine.report.export.r_syntax import string
from engine.runtime import limits

Files = dict[str, bytes]


def of_models(data: Dataset, names: Sequence[str], state_based: bool) -> Files:
    data, origin = studied(data)
    system, coders = System.of(data), list(origin.coders.values())
    family: ModelFamily[Any] = StateBased(system) if state_based else VariableBased(system)
    models = make_plan(data, FitOptions(models=names), family).models
    if not models:
        raise OptionError("Name a model to export.", option="models")
    parts = {model: free_components(family.components(model)) for model in models}
    joined = union(each.variables for own in parts.values() for each in own) | system.outcome
    used = [coders[place] for place in members(joined or 1)]
    export = RData(origin.study, [coder.name for coder in used])
    lines = [*export.opening(), "", f"x <- {export.coded(used, origin.bases)}"]
    margins = Margins(data, system)
    accuracy = Accuracy.wanted(data.settings, margins.total)

    def entropy(model: StateModel) -> float:
        if data.dv is None:
            return NeutralFitter(margins, accuracy).state_entropies([model])[0].bits
        return ConditionalFitter(margins, data.dv, accuracy).fit(model).entropy

    for model, own in parts.items():
        name = family.name(model)
        if not family.contains(model, family.bottom):
            raise OptionError(
                f"{shorten(name, 80)} doesn't contain the bottom model, which R's check "
                "is against.",
                option="models",
            )
        if data.dv is None:
            fit = _neutral(system, own, coders, export.names, name)
        else:
            fit = _directed(own, coders, data.dv, export.names, "training")
        bits = entropy(bottom(system)) - entropy(family.components(model))
        df = family.df(model) - family.df(family.bottom)
        lr = 2 * margins.total * math.log(2) * bits
        lines += [
            "",
            f"model <- {fit}",
            f"check_fit({string(name)}, model, lr = {lr!r}, df = {df})",
        ]
    return {"analysis.R": script(lines), "data.csv": export.csv()}


def of_validation(result: Validation) -> Files:
    if not isinstance(result.model.predictor, LogLinear):
        raise OptionError(
            "Only a search's or a model's validation can be exported, though an average "
            "itself can.",
            option="export_r",
        )
    models = [each.model for each in result.folds]
    used = [name for model in models for name in model.predictor.variables]
    export = RData(result.study, used)
    lines = [*export.opening(), 'folds <- read.csv("folds.csv")', "losses <- 0"]
    for number, model in enumerate(models, 1):
        lines += ["", f"# Fold {number}: the cuts and the model that the other folds gave"]
        lines += _fold(export, model, number, result.held_out.states)
    lines += ["", "losses <- losses / sum(folds$weight)"]
    for row, (kind, found) in enumerate(
        (("Model", result.held_out.model), ("Empty", result.held_out.empty)), 1
    ):
        for column, (loss, value) in enumerate(found._asdict().items(), 1):
            lines.append(f'check("{kind} {loss}", losses[{row}, {column}], {value!r}, 1e-4)')
    folds = {
        "fold": np.concatenate(
            [np.full(len(t.determined), float(n)) for n, t in enumerate(result.folds, 1)]
        ),
        "row": np.concatenate([each.fold.cases.rows + 1.0 for each in result.folds]),
        "weight": np.concatenate([each.fold.cases.weights for each in result.folds]),
        "determined": np.concatenate([each.determined * 1.0 for each in result.folds]),
        "partial": np.concatenate([each.partial * 1.0 for each in result.folds]),
    }
    held_out = np.concatenate([each.scored.probabilities for each in result.folds])
    for at, column in enumerate(held_out.T, 1):
        folds[f"p{at}"] = np.where(folds["partial"], column, np.nan)
    return {"analysis.R": script(lines), "data.csv": export.csv(), "folds.csv": numbers_csv(folds)}


def _fold(export: RData, model: Pipeline, number: int, states: Sequence[str]) -> Iterator[str]:
    assert isinstance(model.predictor, LogLinear), "only these are exported"
    coders = [*model.coders.values(), model.outcome]
    own = free_components(frozenset(model.predictor.components))
    yield f"x <- {export.coded(coders, model.bases)}"
    yield f"fold <- folds[folds$fold == {number}, ]"
    yield f"model <- {_directed(own, coders, len(coders) - 1, export.names, 'without(fold)')}"
    above = ""
    if model.threshold is not None and model.positive is not None:
        above = f", {string(model.outcome.states[model.positive])}, {float(model.threshold)!r}"
    every = ", ".join(map(string, states))
    yield f"losses <- losses + score(model, x, fold, states = c({every}){above})"


def _directed(
    components: list[Component],
    coders: Sequence[Coder],
    dv: int,
    names: dict[str, str],
    weights: str,
) -> str:
    """With two states, a component that pins the outcome is one that doesn't."""
    outcome, states = names[coders[dv].name], coders[dv].states
    targeted = len(states) > 2 and any(each.state(dv) is not None for each in components)
    terms = [_term(each if targeted else each.without(dv), coders, names) for each in components]
    formula = " + ".join(filter(None, [outcome if targeted else "1", *terms])).removeprefix("1 + ")
    order = ", ".join(map(string, states))
    return f"fit_directed(x, {weights}, {string(outcome)}, c({order}),\n  ~ {formula})"


def _neutral(
    system: System,
    components: list[Component],
    coders: Sequence[Coder],
    names: dict[str, str],
    name: str,
) -> str:
    """Sets of variables that the model doesn't join are fitted apart."""
    scopes, formulas = tuple(each.variables for each in components), []
    for island, _ in connected_components(graph_of(scopes), union(scopes)):
        if system.size(island) > limits.CELLS_TO_LIST:
            raise TooLargeError(
                f"R would fit {shorten(name, 80)} on a table of over {limits.CELLS_TO_LIST:,} "
                "cells, which is too big for it."
            )
        own = [each for each in components if each.variables & island]
        alone = [Component(1 << place) for place in members(island) if any(c.pins for c in own)]
        if terms := list(filter(None, (_term(each, coders, names) for each in alone + own))):
            formulas.append(f",\n  ~ {' + '.join(terms)}")
    return f"fit_neutral(x, training{''.join(formulas)})"


def _term(component: Component, coders: Sequence[Coder], names: dict[str, str]) -> str:
    """R has no contrasts for a variable of one state, which adds nothing anyway."""
    varying = [coders[place] for place in members(component.whole) if len(coders[place].states) > 1]
    whole = " * ".join(names[coder.name] for coder in varying)
    if not component.pins:
        return whole
    tests = (
        f"{names[coders[v].name]} %in% {string(coders[v].states[s])}" for v, s in component.pins
    )
    indicator = f"I(0 + ({' & '.join(tests)}))"
    return f"{indicator} / ({whole})" if whole else indicator


def script(lines: list[str]) -> bytes:
    heading = (
        f"# Written by occamweb {__version__}. Run it in this folder: Rscript analysis.R\n"
        "# The analysis itself follows these functions, under the line of dashes.\n"
    )
    functions = files("engine.report.export").joinpath("functions.R").read_text()
    closing = [
        "",
        'if (disagreements > 0) stop("R and occamweb disagree.")',
        'cat("R agrees with occamweb.\\n")',
    ]
    parts = [heading, functions, "# " + "-" * 90, "", *lines, *closing, ""]
    return "\n".join(parts).encode("ascii")
