"""The options of a tree, with their defaults and checks."""

from dataclasses import dataclass
from typing import Literal, get_args

from engine.analyses import checks
from engine.analyses.oda.options import AttributeOptions
from engine.runtime import limits

Growth = Literal["enumerated", "greedy"]


@dataclass(frozen=True)
class CtaOptions(AttributeOptions):
    """With `stable`, a split must keep its ESS when each case is left out."""

    growth: Growth = "enumerated"
    prune: bool = True
    min_leaf: int = 1
    max_depth: int = limits.TREE_DEPTH
    stable: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("growth", str(self.growth), get_args(Growth))
        checks.whole_number("min_leaf", self.min_leaf or 0, 1)
        checks.whole_number("max_depth", self.max_depth or 0, 1, limits.TREE_DEPTH)
