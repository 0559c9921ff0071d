"""Which state of an outcome is the negative one, and when the other is predicted."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.cases import Cases
from engine.data.dataset import MISSING, NUMBER, Dataset, outcome_of
from engine.data.lookup import no_such_state, required_state
from engine.data.study import Study
from engine.data.unicode import normalized
from engine.errors import OptionError, listing, shorten

_WORDS_FOR_NO = ("no", "n", "false", "control", "negative", "absent", "none")
LARGEST_VALUE = 1e100  # its square is still a float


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


def has_bins(study: Study) -> bool:
    """Whether every state of the outcome is a bin of a number."""
    labels = study.view.variables[outcome_of(study.view)].labels
    return study.recipe.dv in study.recipe.bins and MISSING not in labels


def state_values(study: Study) -> tuple[float, ...]:
    """What each label of the outcome stands for: its number, or the mean of its bin's cases."""
    dv = study.view.variables[outcome_of(study.view)]
    if has_bins(study):
        means = _bin_means(study, study.test) | _bin_means(study, study.training)
        values = tuple(means[label] for label in dv.labels)
    else:
        values = tuple(
            float(each) if re.fullmatch(NUMBER, each) else math.inf for each in dv.labels
        )
    if wrong := [a for a, v in zip(dv.labels, values, strict=True) if abs(v) > LARGEST_VALUE]:
        raise OptionError(
            f"An expected DV needs states that are numbers or their bins, and {shorten(dv.name)} "
            f"has {listing(wrong)}.",
            option="expected_dv",
        )
    return values


def _bin_means(study: Study, cases: Cases) -> dict[str, float]:
    dv = str(study.recipe.dv)
    column = study.table.columns[dv].take(cases.rows)
    bins = study.coders[dv].relabel(column)
    values = column.numbers.values.clip(-2 * LARGEST_VALUE, 2 * LARGEST_VALUE)
    sizes, sums = (bins.tally(cases.weights * each)[1:].tolist() for each in (1, values))
    return {
        label: x / size for label, size, x in zip(bins.labels, sizes, sums, strict=True) if size
    }


def quantities(study: Study, asked: bool) -> Sequence[float]:
    """The values of the outcome's training states, if it is binned or they are `asked` for."""
    try:
        values = state_values(study) if asked or has_bins(study) else ()
    except OptionError:  # too vast to average
        return ()
    return values[: len(study.coders[str(study.recipe.dv)].states)]


def event_state(data: Dataset, dv: int, typed: str | None) -> int:
    """The event's code: the state typed, or else the positive of two, or the last of more."""
    outcome = data.variables[dv]
    if typed is None:
        two = outcome.cardinality == 2
        return 1 - likely_negative(data, dv) if two else outcome.cardinality - 1
    return required_state(outcome.name, outcome.states, typed, "event")
