"""Which state of an outcome is the negative one, and when the other is predicted."""

import math
import re
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import MISSING, NUMBER, Dataset, Variable
from engine.data.lookup import no_such_state, required_state
from engine.data.unicode import normalized
from engine.errors import OptionError, listing, shorten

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


def read_outcome(
    data: Dataset,
    place: int,
    negative_state: str | None,
    threshold: float | None,
    notices: list[str],
) -> Outcome:
    """Settle the DV's negative and positive states, adding to `notices` what may surprise."""
    dv = data.variables[place]
    name, negative = shorten(dv.name), None
    if threshold is not None and dv.cardinality != 2:
        raise OptionError(
            f"A threshold needs a DV with two states, and {name} has {dv.cardinality}.",
            option="threshold",
        )
    if negative_state is not None:
        label = normalized(str(negative_state)).strip()
        unknown = no_such_state(dv.name, dv.states, label, "negative_state")
        if label in dv.states:
            negative = dv.states.index(label)
        elif threshold is not None:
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
    elif dv.test_only and (negative is not None or threshold is not None):
        notices.append(f"Confusion matrices count {listing(dv.test_only)} of {name} as positive.")
    positive = None
    if dv.cardinality == 2:
        positive = 1 - (likely_negative(data, place) if negative is None else negative)
        negative = negative if threshold is None else 1 - positive
    return Outcome(negative, positive, threshold)


def likely_negative(data: Dataset, place: int) -> int:
    """Guess the negative of two states: a word for no, the smaller number, or the commoner."""
    states = data.variables[place].states
    words = [label.casefold() in _WORDS_FOR_NO for label in states]
    if sum(words) == 1:
        return words.index(True)
    if all(re.fullmatch(NUMBER, label) for label in states):
        return 0
    return int(np.bincount(data.training.codes[place], data.training.weights).argmax())


def state_values(dv: Variable) -> tuple[float, ...]:
    """Each label as a number, for the expected DV."""
    values = tuple(float(each) if re.fullmatch(NUMBER, each) else math.inf for each in dv.labels)
    if wrong := [a for a, v in zip(dv.labels, values, strict=True) if abs(v) > _LARGEST_VALUE]:
        raise OptionError(
            f"An expected DV needs states that are numbers, and {shorten(dv.name)} has "
            f"{listing(wrong)}.",
            option="expected_dv",
        )
    return values


def event_state(data: Dataset, dv: int, typed: str | None) -> int:
    """The event's code: the state typed, or else the positive of two, or the last of more."""
    outcome = data.variables[dv]
    if typed is None:
        two = outcome.cardinality == 2
        return 1 - likely_negative(data, dv) if two else outcome.cardinality - 1
    return required_state(outcome.name, outcome.states, typed, "event")
