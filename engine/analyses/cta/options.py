"""The options of a classification tree."""

from dataclasses import dataclass
from typing import Annotated, Literal

from engine.analyses.oda.options import AttributeOptions
from engine.options import YES_OR_NO, Option, whole
from engine.runtime import limits

Growth = Literal["enumerated", "greedy"]


@dataclass(frozen=True)
class CtaOptions(AttributeOptions):
    growth: Annotated[
        Growth,
        Option(
            "Growth",
            "Greedy splits on the highest ESS. Enumerated tries every eligible attribute at the "
            "top two levels, and keeps the best tree.",
        ),
    ] = "enumerated"
    min_leaf: Annotated[
        int, whole(1), Option("Minimum Leaf", "The fewest cases on a side of a split.")
    ] = 1
    max_depth: Annotated[
        int, whole(1, limits.TREE_DEPTH), Option("Maximum Depth", "The most splits on a path.")
    ] = limits.TREE_DEPTH
    prune: Annotated[
        bool, Option("Prune", "Removes doubtful and useless splits.", labels=YES_OR_NO)
    ] = True
    stable: Annotated[
        bool,
        Option("Only stable splits", "Those that keep their ESS when each case is left out."),
    ] = False
