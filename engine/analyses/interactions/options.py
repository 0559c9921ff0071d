"""The options of the scan for interactions."""

from dataclasses import dataclass

from engine.options import Options, option, whole
from engine.runtime import limits


@dataclass(frozen=True)
class InteractionOptions(Options):
    order: int = option(2, "Order", "2 scans every pair, and 3 every triple.", bounds=whole(2, 3))
    top: int = option(
        50, "Number to List", "Those with the smallest p.", bounds=whole(1, 10_000), metavar="K"
    )
    permutations: int = option(
        0,
        "Permutations",
        "Correct p by so many scans of a shuffled outcome, which is kinder to linked predictors.",
        bounds=whole(0, limits.PERMUTATIONS),
        usual="Bonferroni's correction",
    )
