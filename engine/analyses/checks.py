"""Checks that options dataclasses share. None stands for an option that was not given."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real

from engine.errors import OptionError, listing, shorten

_LARGEST = 10**15  # which a float and a kernel's integer both hold


def one_of(option: str, value: object, accepted: Collection[str]) -> None:
    if value is not None and value not in accepted:
        raise _refusal(option, value, f"one of {', '.join(accepted)}")


def whole_number(option: str, value: object, least: int, most: int | None = None) -> None:
    if value is None:
        return
    if not most and isinstance(value, Integral) and int(value) > _LARGEST:
        most = _LARGEST
    if not (isinstance(value, Integral) and least <= int(value) <= (most or int(value))):
        wanted = f"from {least} to {most:,}" if most else f"{least} or more"
        raise _refusal(option, value, f"a whole number, {wanted}")


def probability(option: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1):
        raise _refusal(option, value, "between 0 and 1")


def number(option: str, value: object, least: float, most: float) -> None:
    if value is not None and not (isinstance(value, Real) and least <= float(value) <= most):
        raise _refusal(option, value, f"a number from {least:,g} to {most:,.10g}")


def no_such_state(name: str, states: Sequence[str], typed: object, option: str) -> OptionError:
    return OptionError(
        f'{shorten(name)} has no state "{shorten(str(typed))}". Its states are '
        f"{listing(tuple(states))}.",
        option=option,
    )


def _refusal(option: str, value: object, wanted: str) -> OptionError:
    return OptionError(f"Must be {wanted}, not {shorten(repr(value))}.", option=option)
