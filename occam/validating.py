"""Cross-validation: its function, and its result."""

from typing import TYPE_CHECKING, Any

from engine.analyses.learners import LEARNERS
from engine.analyses.registry import ANALYSES
from engine.analyses.validate.options import (
    FoldMethod,
    FoldOptions,
    ValidateChoices,
    Validated,
    learner_of,
    nested,
)
from engine.runtime.progress import OnProgress, unwatched
from occam.dataset import Dataset, study_of
from occam.keywords import documenting, plain_options
from occam.predictive import Predictive

if TYPE_CHECKING:
    from engine.analyses.validate.result import Validation
    from engine.prediction.metrics import Performance


class ValidationResult(Predictive):
    """A cross-validation. Its model is the one learned from all the training cases."""

    _result: "Validation"

    @property
    def held_out(self) -> "Performance":
        """The performance over all folds: `model`, `empty` and `gain` each have three losses."""
        return self._result.held_out

    @property
    def training(self) -> "Performance":
        """The final model's performance on its own cases, which is optimistic."""
        return self._result.apparent

    @property
    def test(self) -> "Performance | None":
        return self._result.test

    @property
    def p_value(self) -> float | None:
        """The p-value of the permutation test, if one was asked for."""
        return self._result.p_value


@documenting(FoldOptions)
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
    """Cross-validate an analysis, redoing all that it learns in each fold; or one fixed model.

    Parameters
    ----------
    data
        From `occam.read`.
    model
        The one model to validate, in place of a search.
    analysis
        What to validate.
    state_based
        Whether the models are state-based.
    on_progress
        Is called with each `occam.Progress`.
    **options
        Those of the analysis's own function, or with a model those of `fit`; and these:

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> round(occam.validate(data, models="all").held_out.gain.brier, 2)
    0.17
    """
    named = {"analysis": analysis, "model": model, "state_based": state_based, "group": group}
    folding = {"folds": folds, "fold_method": fold_method, "permutations": permutations}
    choices = plain_options(ValidateChoices, {**named, **folding, "seed": seed})
    declared = LEARNERS[learner_of(choices)].options
    own = {name: options.pop(name) for name in options.keys() & declared.shown()}
    chosen = nested(choices | plain_options(declared, own) | options)  # which refuses the others
    result = ANALYSES["validate"].run(study_of(data), chosen, on_progress)
    return ValidationResult("validate", result, data.name)
