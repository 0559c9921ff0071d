"""Cross-validation: its function, and its result."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, get_args

from engine.analyses import checks
from engine.analyses.registry import ANALYSES
from engine.analyses.validate.options import FoldMethod, Validated
from engine.data.dataset import Dataset
from engine.errors import OptionError
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import plain_options, run_analysis
from occam.models import Model
from occam.predictive import Predictive

if TYPE_CHECKING:
    from engine.analyses.validate.result import Validation
    from engine.prediction.metrics import Performance


class ValidationResult(Predictive):
    """Its model is the one learned from all the training cases."""

    def __init__(self, result: "Validation") -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def held_out(self) -> "Performance":
        """Pooled over the folds: `model`, `empty` and `gain` each have the three losses."""
        return self._result.held_out

    @property
    def training(self) -> "Performance":
        """Of the final model on its own cases, which is optimistic."""
        return self._result.apparent

    @property
    def test(self) -> "Performance | None":
        return self._result.test

    @property
    def p_value(self) -> float | None:
        """Of the permutation test."""
        return self._result.p_value

    def _learned(self) -> Model:
        return Model(self._result.model)

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.r_script import of_validation

        return of_validation(self._result)


def validate(
    data: Dataset,
    model: str | None = None,
    *,
    analysis: Validated = "search",
    state_based: bool = False,
    folds: int | None = None,
    fold_method: FoldMethod | None = None,
    group: str | None = None,
    permutations: int = 0,
    seed: int | None = None,
    on_progress: OnProgress = unwatched,
    **options: Any,
) -> ValidationResult:
    """Cross-validate an `analysis`, redoing all that it learns in each fold; or one fixed `model`.

    `options` are those of the analysis's own function, or with a model those of `fit`. `group` and
    `seed` replace the recipe's own for the folds, and leave its test set as it is. With
    `permutations`, the outcome is shuffled so many times for a p-value.
    """
    checks.one_of("analysis", analysis, get_args(Validated))
    if analysis == "search":
        learner = "sb-" * state_based + ("fit" if model else "search")
    else:
        learner, given = analysis, {"state_based": state_based, "model": model}
        options |= {name: value for name, value in given.items() if value}
    known = {each.name for each in fields(ANALYSES[learner].options)} - {"models" if model else ""}
    if unfit := sorted(options.keys() - known):
        raise OptionError(f"This doesn't apply to {ANALYSES[learner].title}.", option=unfit[0])
    options = plain_options(options) | ({"models": [model]} if model else {})
    settings: dict[str, Any] = {
        "folds": folds,
        "fold_method": fold_method,
        "permutations": permutations,
    }
    settings |= {"group": group, "seed": seed}
    return ValidationResult(
        run_analysis("validate", data, on_progress, analysis=learner, options=options, **settings)
    )
