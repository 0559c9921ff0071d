"""The options of a classification tree."""

from dataclasses import dataclass
from typing import Literal

from annotated_types import Interval

from engine.analyses.oda.options import AttributeOptions
from engine.analyses.search.options import MOST_EFFORT
from engine.options import YES_OR_NO, option, whole
from engine.runtime import limits

Growth = Literal["enumerated", "greedy"]


@dataclass(frozen=True)
class CtaOptions(AttributeOptions):
    growth: Growth = option(
        "enumerated",
        "Growth",
        "Greedy splits on the highest ESS. Enumerated tries every eligible attribute at the "
        "top two levels, and keeps the best tree.",
    )
    effort: float = option(
        1.0,
        "Effort",
        "An enumeration is cut short after several seconds' work. This multiplies that allowance.",
        bounds=Interval(gt=0, le=MOST_EFFORT),
    )
    min_leaf: int = option(
        1, "Minimum Leaf", "The fewest cases on a side of a split.", bounds=whole(1)
    )
    max_depth: int = option(
        limits.TREE_DEPTH,
        "Maximum Depth",
        "The most splits on a path.",
        bounds=whole(1, limits.TREE_DEPTH),
    )
    prune: bool = option(True, "Prune", "Removes doubtful and useless splits.", labels=YES_OR_NO)
    stable: bool = option(
        False, "Only stable splits", "Those that keep their ESS when each case is left out."
    )
