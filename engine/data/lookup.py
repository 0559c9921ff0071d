"""Finding the predictors and states that options name."""

from collections.abc import Iterable, Sequence

from engine.data.columns import number_in
from engine.data.study import Study
from engine.data.unicode import normalized
from engine.errors import OptionError, listing, shorten


def no_such_state(name: str, states: Sequence[str], typed: object, option: str) -> OptionError:
    return OptionError(
        f'{shorten(name)} has no state "{shorten(str(typed))}". Its states are '
        f"{listing(tuple(states))}.",
        option=option,
    )


def predictors_named(study: Study, typed: Iterable[str], option: str) -> list[str]:
    names = [study.table.find(each, option) for each in typed]
    if others := [name for name in names if name not in (study.recipe.iv or ())]:
        raise OptionError(f"{shorten(others[0])} is not one of the predictors.", option=option)
    return names


def state_named(states: Sequence[str], typed: object) -> int | None:
    """The place of the one state that was typed, if any. 1.0 will do for 1, and True for TRUE."""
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
