"""The options of UniODA, and those that trees share, with their defaults and checks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from engine.analyses import checks
from engine.data.recipe import merges_text, parse_merges
from engine.errors import OptionError, shorten
from engine.runtime import limits

Direction = list[str] | dict[str, str]
"""The classes from the lowest values up, or each category's class."""

DEFAULT_ALPHA = 0.05
DEFAULT_SHUFFLES = 25_000
_SAME = "same"


@dataclass(frozen=True)
class AttributeOptions:
    """With no `attributes`, every predictor is one. Numbers are ordered, and other columns are
    categorical, unless they are listed otherwise. Shares are those of the class `event`.

    `shuffles` is the most that a Monte Carlo p takes.
    """

    attributes: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Sequence[str] = ()
    event: str | None = None
    alpha: float = DEFAULT_ALPHA
    shuffles: int = DEFAULT_SHUFFLES

    def __post_init__(self) -> None:
        checks.probability("alpha", self.alpha or 0)
        checks.whole_number("shuffles", self.shuffles or 0, 100, limits.SHUFFLES)


@dataclass(frozen=True)
class OdaOptions(AttributeOptions):
    """A category that a direction leaves out goes to the class of its own name.

    A `seed` is for the shuffles, in place of the data's.
    """

    prior_weighting: bool = True
    directions: Mapping[str, Direction] = field(default_factory=dict)
    monte_carlo: bool = False
    stop_early: bool = False
    leave_one_out: bool = True
    range_test: bool = False
    seed: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole_number("seed", self.seed, 0)


def parse_direction(text: str) -> tuple[str, Direction]:
    """From "age: no < yes", "dept: yes = A | B; no = C" or "type: same"."""
    if "\0" in text:  # no file has one, and PostgreSQL can't store it
        raise OptionError("Must be text without a NUL.", option="directions")
    name, _, rest = (part.strip() for part in text.partition(":"))
    if name and " < " in rest:
        return name, [each.strip() for each in rest.split(" < ")]
    with suppress(OptionError):
        if name and rest:
            return name, {} if rest.lower() == _SAME else parse_merges(rest)
    raise OptionError(
        f'"{shorten(text)}" must be like "age: no < yes", "dept: yes = A | B; no = C" '
        'or "type: same".',
        option="directions",
    )


def direction_text(name: str, direction: Direction) -> str:
    told = " < ".join(direction) if isinstance(direction, list) else merges_text(direction)
    return f"{name}: {told or _SAME}"
