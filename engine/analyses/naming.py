"""Finding the predictors and states that options name."""

from collections.abc import Iterable, Sequence

from engine.analyses.checks import no_such_state
from engine.analyses.fit.plan import likely_negative
from engine.data.columns import number_in
from engine.data.dataset import Dataset
from engine.data.study import Study
from engine.data.unicode import normalized
from engine.errors import OptionError, shorten


def predictors_named(study: Study, typed: Iterable[str], option: str) -> list[str]:
    names = [study.table.find(each, option) for each in typed]
    if others := [name for name in names if name not in (study.recipe.iv or ())]:
        raise OptionError(f"{shorten(others[0])} is not one of the predictors.", option=option)
    return names


def state_named(states: Sequence[str], typed: object) -> int | None:
    """1.0 will do for 1, and True for TRUE."""
    label = normalized(str(typed)).strip()
    if label in states:
        return states.index(label)
    alike = [
        at
        for at, state in enumerate(states)
        if state.casefold() == label.casefold() or number_in(state) == number_in(label)
    ]
    return alike[0] if len(alike) == 1 else None


def required_state(name: str, states: Sequence[str], typed: object, option: str) -> int:
    if (found := state_named(states, typed)) is None:
        raise no_such_state(name, states, typed, option)
    return found


def event_state(data: Dataset, dv: int, typed: str | None) -> int:
    """The state that is named. Otherwise of two the one that Fit models, and of more the last."""
    outcome = data.variables[dv]
    if typed is None:
        two = outcome.cardinality == 2
        return 1 - likely_negative(data, dv) if two else outcome.cardinality - 1
    return required_state(outcome.name, outcome.states, typed, "event")
