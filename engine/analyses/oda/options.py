"""The options of UniODA, and those that trees share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.analyses.predictor_options import PredictorOptions
from engine.data.recipe import OWN_SEED
from engine.data.recipe_syntax import merges_text, parse_merges
from engine.errors import OptionError, shorten
from engine.options import PROBABILITY, YES_OR_NO, option, whole
from engine.runtime import limits

Direction = list[str] | dict[str, str]
"""The classes from the lowest values up, or each category's class.

A category that it leaves out goes to the class of its own name.
"""

DEFAULT_ALPHA = 0.05
DEFAULT_SHUFFLES = 25_000
_SAME = "same"


def parse_direction(text: str) -> tuple[str, Direction]:
    """From "age: no < yes", "dept: yes = A | B; no = C" or "type: same"."""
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


@dataclass(frozen=True)
class AttributeOptions(PredictorOptions):
    attributes: Sequence[str] = option(
        (),
        "Attributes",
        "The predictors to use.",
        flag="attribute",
        metavar="COLUMN",
        usual="every predictor",
    )
    ordered: Sequence[str] = option(
        (), "Ordered Columns", "Words whose states have an order, as numbers do.", metavar="COLUMN"
    )
    alpha: float = option(DEFAULT_ALPHA, "Alpha", "The significance level.", bounds=PROBABILITY)
    shuffles: int = option(
        DEFAULT_SHUFFLES,
        "Shuffles",
        "The most for a p that can't be exact.",
        bounds=whole(100, limits.SHUFFLES),
    )


@dataclass(frozen=True)
class OdaOptions(AttributeOptions):
    range_test: bool = option(
        False, "Range test", "Rank each attribute's categories, for two classes."
    )
    prior_weighting: bool = option(
        True,
        "Maximise",
        "ESS weighs each class equally. Overall accuracy favours the larger.",
        labels={True: "ESS", False: "Overall accuracy"},
    )
    directions: Mapping[str, Direction] = option(
        {},
        "Directional Hypotheses",
        'Made beforehand: "age: no < yes", "dept: yes = A | B; no = C", or "type: same" for '
        "each category's namesake.",
        flag="direction",
        metavar="'COLUMN: RULE'",
        rows=2,
        parse=parse_direction,
        spell=direction_text,
    )
    leave_one_out: bool = option(
        True, "Leave One Out", "Checks each rule's stability.", labels=YES_OR_NO
    )
    monte_carlo: bool = option(False, "Always shuffle", "Shuffle, even where p could be exact.")
    stop_early: bool = option(False, "Stop shuffling early", "Stop once the verdict is 99.9% sure.")
    seed: int | None = OWN_SEED(None)
