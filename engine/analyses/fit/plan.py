"""Settling what a Fit will do. Every name and option is checked before any model is fitted."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analyses.checks import no_such_state
from engine.analyses.fit.options import FitOptions
from engine.data.dataset import MISSING, NUMBER, Dataset, Variable
from engine.data.unicode import normalized
from engine.errors import DataError, OptionError, listing, shorten
from engine.lattice.families import AnyModel, ModelFamily

_WORDS_FOR_NO = ("no", "n", "false", "control", "negative", "absent", "none")
_LARGEST_VALUE = 1e100  # its square is still a float


@dataclass(frozen=True)
class Outcome:
    """How to read the DV.

    `negative` is the state that confusion matrices set against the rest, if there are to be any.
    A two-state DV always has a `positive` state. `values` has each label as a number.
    """

    negative: int | None = None
    positive: int | None = None
    threshold: float | None = None
    values: tuple[float, ...] | None = None


@dataclass(frozen=True)
class FitPlan:
    family: ModelFamily[Any]
    models: tuple[AnyModel, ...]
    default_model: AnyModel | None
    outcome: Outcome
    notices: tuple[str, ...]


def make_plan(data: Dataset, options: FitOptions, family: ModelFamily[Any]) -> FitPlan:
    notices: list[str] = []
    models = [_parsed(family, name, "models", notices, options) for name in options.models]
    if not models and (name := data.settings.model) and name.lower() != "default":
        try:
            models = [family.parse(name, notices)]
        except OptionError as error:
            raise DataError(error.cause, line=data.settings.model_line, quote=name) from None
    default, outcome = None, Outcome()
    if data.dv is not None:
        outcome = read_outcome(data, data.dv, options, notices)
        if options.default_model:
            default = _parsed(family, options.default_model, "default_model", notices, options)
    return FitPlan(family, tuple(models), default, outcome, tuple(notices))


def _parsed(
    family: ModelFamily[Any], name: str, option: str, notices: list[str], options: FitOptions
) -> Any:
    try:
        return family.parse(normalized(name), notices)
    except OptionError as error:
        which = f"In {shorten(name)}: " if option == "models" and len(options.models) > 1 else ""
        raise OptionError(which + error.cause, option=option) from None


def read_outcome(data: Dataset, place: int, options: FitOptions, notices: list[str]) -> Outcome:
    dv = data.variables[place]
    name, negative = shorten(dv.name), None
    if options.threshold is not None and dv.cardinality != 2:
        raise OptionError(
            f"A threshold needs a DV with two states, and {name} has {dv.cardinality}.",
            option="threshold",
        )
    if options.negative_state is not None:
        label = normalized(str(options.negative_state)).strip()
        unknown = no_such_state(dv.name, dv.states, label, "negative_state")
        if label in dv.states:
            negative = dv.states.index(label)
        elif options.threshold is not None:
            raise unknown
        else:
            notices.append(
                f"{unknown.cause} So there are no confusion matrices, and the option is unused."
            )
    if MISSING in dv.labels:
        notices.append(
            f'{name} is missing (".") in some rows, which counts as an outcome of its own, and as '
            "positive in a confusion matrix."
        )
    elif dv.test_only and (negative is not None or options.threshold is not None):
        notices.append(f"Confusion matrices count {listing(dv.test_only)} of {name} as positive.")
    positive = None
    if dv.cardinality == 2:
        positive = 1 - (likely_negative(data, place) if negative is None else negative)
        negative = negative if options.threshold is None else 1 - positive
    return Outcome(
        negative, positive, options.threshold, _values(dv) if options.expected_dv else None
    )


def likely_negative(data: Dataset, place: int) -> int:
    """Of two states: a word for no, else the smaller number, else the commoner."""
    states = data.variables[place].states
    words = [label.casefold() in _WORDS_FOR_NO for label in states]
    if sum(words) == 1:
        return words.index(True)
    if all(re.fullmatch(NUMBER, label) for label in states):
        return 0
    return int(np.bincount(data.training.codes[place], data.training.weights).argmax())


def _values(dv: Variable) -> tuple[float, ...]:
    values = tuple(float(each) if re.fullmatch(NUMBER, each) else math.inf for each in dv.labels)
    if wrong := [a for a, v in zip(dv.labels, values, strict=True) if abs(v) > _LARGEST_VALUE]:
        raise OptionError(
            f"An expected DV needs states that are numbers, and {shorten(dv.name)} has "
            f"{listing(wrong)}.",
            option="expected_dv",
        )
    return values
