"""Settling what a Fit will do. Every name and option is checked before any model is fitted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from engine.analyses.fit.options import FitOptions
from engine.data.lookup import required_state
from engine.data.preparation import prepare
from engine.data.study import Study
from engine.data.unicode import normalized
from engine.errors import DataError, OptionError, shorten
from engine.lattice.families import AnyModel, ModelFamily, StateBased, VariableBased
from engine.lattice.formulas import SHIFT, is_formula, outcome_named
from engine.lattice.system import System
from engine.prediction.outcomes import Outcome, read_outcome, state_values

FamilyKind = type[VariableBased] | type[StateBased]


@dataclass(frozen=True)
class FitPlan:
    family: ModelFamily[Any]
    models: tuple[AnyModel, ...]
    default_model: AnyModel | None
    outcome: Outcome
    notices: tuple[str, ...]
    searched_from: AnyModel | None
    baselines: Mapping[int, int]


def as_its_formulas_say(study: Study, options: FitOptions) -> Study:
    """The Study with the outcome that the formulas name, if it had none, and with their lags."""
    asked, formulas = study.asked, list(filter(is_formula, options.models))
    named = {outcome_named(text, study.table) for text in formulas}
    if (
        not study.recipe.every_outcome
        and len(named) == len(formulas) - len(options.models) + 1 == 1
    ):
        asked = asked.answered({"dv": dv}) if (dv := named.pop()) else asked
    shifts = {" ".join(x.split()): None for text in formulas for x in re.findall(SHIFT, text)}
    known = {"".join(name.split()) for name in study.table.columns}
    if new := [name for name in shifts if "".join(name.split()) not in known]:
        asked = asked.answered({"derive": {name: name for name in new}, "keep": new})
    return study if asked is study.asked else prepare(study.source, asked, study.steps)


def make_plan(study: Study, options: FitOptions, kind: FamilyKind) -> FitPlan:
    data = study.view
    family: ModelFamily[Any] = kind(System.of(data))
    notices: list[str] = []

    def parsed(name: str, option: str) -> Any:
        try:
            return family.parse(normalized(name), notices)
        except OptionError as error:
            several = option == "models" and len(options.models) > 1
            which = f"In {shorten(name)}: " if several else ""
            raise OptionError(which + error.cause, option=option) from None

    models = [parsed(name, "models") for name in options.models]
    if not models and (name := data.settings.model) and name.lower() != "default":
        try:
            models = [family.parse(name, notices)]
        except OptionError as error:
            raise DataError(error.cause, line=data.settings.model_line, quote=name) from None
    models = list(map(family.adjusted, models))
    default, outcome, baselines = None, Outcome(), _baselines(study, options)
    if data.dv is not None:
        outcome = read_outcome(data, data.dv, options.negative_state, options.threshold, notices)
        if outcome.positive is not None and outcome.negative is None and data.dv in baselines:
            outcome = replace(outcome, positive=1 - baselines[data.dv])
        if options.expected_dv:
            outcome = replace(outcome, values=state_values(study))
        if options.default_model:
            default = parsed(options.default_model, "default_model")
    start = parsed(options.searched_from, "searched_from") if options.searched_from else None
    return FitPlan(family, tuple(models), default, outcome, tuple(notices), start, baselines)


def _baselines(study: Study, options: FitOptions) -> dict[int, int]:
    """The state to compare with, for each variable that is given one, by place."""
    places, found = {x.name: at for at, x in enumerate(study.view.variables)}, {}
    for typed, state in options.baselines.items():
        if (name := study.table.find(typed, "baselines")) not in places:
            raise OptionError(f"{shorten(name)} is not in use.", option="baselines")
        states = study.view.variables[places[name]].states
        found[places[name]] = required_state(name, states, state, "baselines")
    return found
