"""Checks of values that users name."""

from collections.abc import Sequence

from engine.errors import OptionError, listing, shorten
from engine.options import one_of as one_of


def no_such_state(name: str, states: Sequence[str], typed: object, option: str) -> OptionError:
    return OptionError(
        f'{shorten(name)} has no state "{shorten(str(typed))}". Its states are '
        f"{listing(tuple(states))}.",
        option=option,
    )
