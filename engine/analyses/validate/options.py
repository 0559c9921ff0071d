"""The options of Validate, with their defaults and checks."""

from dataclasses import dataclass
from typing import Literal, get_args

from engine.analyses import checks
from engine.analyses.procedure import Procedure
from engine.data.recipe import Recipe
from engine.runtime import limits

Validated = Literal["search", "average", "logistic", "cta"]
FoldMethod = Literal["stratified", "random", "group", "in-turn"]

DEFAULT_FOLDS = 7
USUAL_PERMUTATIONS = 199


@dataclass(frozen=True)
class ValidateOptions(Procedure):
    """A `seed` is for the folds and the shuffles, in place of the recipe's.

    With groups there is a fold for each, unless `folds` is given. Otherwise there are seven.
    """

    folds: int | None = None
    fold_method: FoldMethod | None = None
    permutations: int = 0
    seed: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole_number("folds", self.folds, 2, limits.FOLDS)
        checks.one_of("fold_method", self.fold_method, get_args(FoldMethod))
        checks.whole_number("permutations", self.permutations, 0, limits.PERMUTATIONS)
        checks.whole_number("seed", self.seed, 0)

    def seed_in(self, recipe: Recipe) -> int:
        return recipe.seed if self.seed is None else int(self.seed)
