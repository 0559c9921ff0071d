"""Settling what a Fit will do. Every name and option is checked before any model is fitted."""

from dataclasses import dataclass, replace
from typing import Any

from engine.analyses.fit.options import FitOptions
from engine.data.study import Study
from engine.data.unicode import normalized
from engine.errors import DataError, OptionError, shorten
from engine.lattice.families import AnyModel, ModelFamily, StateBased, VariableBased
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
    default, outcome = None, Outcome()
    if data.dv is not None:
        outcome = read_outcome(data, data.dv, options.negative_state, options.threshold, notices)
        if options.expected_dv:
            outcome = replace(outcome, values=state_values(study))
        if options.default_model:
            default = parsed(options.default_model, "default_model")
    start = parsed(options.searched_from, "searched_from") if options.searched_from else None
    return FitPlan(family, tuple(models), default, outcome, tuple(notices), start)
