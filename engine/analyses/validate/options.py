"""The options of Validate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from engine.analyses.average.options import AverageOptions
from engine.analyses.cta.options import CtaOptions
from engine.analyses.fit.options import DecisionOptions
from engine.analyses.learners import LEARNERS
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.procedure import Procedure
from engine.analyses.search.options import ALPHA_THRESHOLD, EFFORT, MODELS, Models
from engine.analyses.smooth_options import SmoothOptions
from engine.data.recipe import OWN_SEED, Recipe
from engine.errors import OptionError
from engine.options import OptionField, Options, option, whole
from engine.runtime import limits

Validated = Literal["search", "average", "logistic", "smooth", "cta"]
FoldMethod = Literal["stratified", "random", "group", "in-turn", "forward"]

DEFAULT_FOLDS = 7
USUAL_PERMUTATIONS = 199


@dataclass(frozen=True)
class FoldOptions(Options):
    folds: int | None = option(
        None,
        "Folds",
        "The number of folds.",
        bounds=whole(2, limits.FOLDS),
        usual=f"{DEFAULT_FOLDS}, or one for each group",
    )
    fold_method: FoldMethod | None = option(
        None,
        "Make Folds",
        "How cases are dealt to the folds.",
        field="foldmethod",
        usual="forward in any time, else by any group, else stratified by the outcome",
        labels={
            None: "Automatic",
            "stratified": "Stratified",
            "random": "At random",
            "group": "By group",
            "in-turn": "In turn",
            "forward": "Forward in time",
        },
    )
    permutations: int = option(
        0,
        "Permutations",
        f"Shuffles of the outcome, for a p-value. {USUAL_PERMUTATIONS} is usual.",
        bounds=whole(0, limits.PERMUTATIONS),
    )
    group: str | None = option(
        None,
        "Group Column",
        "Such as a site or a subject, which each fold keeps whole.",
        flag="fold-group",
        metavar="COLUMN",
        usual="the preparation's",
    )
    seed: int | None = OWN_SEED(None)


@dataclass(frozen=True)
class ValidateOptions(FoldOptions, Procedure):
    def seed_in(self, recipe: Recipe) -> int:
        return recipe.seed if self.seed is None else self.seed


@dataclass(frozen=True)
class ValidateChoices(
    CtaOptions, SmoothOptions, LogisticOptions, AverageOptions, DecisionOptions, FoldOptions
):
    """Validate's options as its form, command and function have them: beside every learner's."""

    analysis: Validated = option(
        "search",
        "Validate",
        "What to validate, with its own options.",
        field="validated",
        labels={
            "search": "A search",
            "average": "Model averaging",
            "logistic": "Logistic averaging",
            "smooth": "A smoothed model",
            "cta": "A classification tree",
        },
    )
    model: str | None = option(
        None,
        "Model to Validate",
        "One model, in place of a search. That is optimistic if you chose it on these data.",
        field="fixed",
        metavar="MODEL",
    )
    models: Models | None = MODELS(
        None, help="The class of models.", usual="loopless, or all for an average"
    )  # type: ignore[assignment]  # each learner has its own default
    effort: float = EFFORT(1.0)
    alpha_threshold: float | None = ALPHA_THRESHOLD(None)
    budget: int | None = option(None, "Budget", "As for either average by itself.", bounds=whole(1))  # type: ignore[assignment]

    @classmethod
    def shown(cls) -> dict[str, OptionField]:
        return {name: own for name, own in super().shown().items() if not own.option.presentation}


def learner_of(choices: Mapping[str, Any]) -> str:
    """The analysis that some `ValidateChoices` ask to have validated."""
    analysis: str = ValidateChoices.checked("analysis", choices.get("analysis", "search"))
    if analysis != "search":
        return analysis
    kind = "fit" if choices.get("model") else "search"
    state_based = ValidateChoices.checked("state_based", choices.get("state_based", False))
    return f"sb-{kind}" if state_based else kind


def nested(choices: Mapping[str, Any]) -> dict[str, Any]:
    """`ValidateOptions` from `ValidateChoices`. An option that the learner lacks is refused."""
    learner, own = learner_of(choices), FoldOptions.fields()
    inner = {name: value for name, value in choices.items() if name not in (*own, "analysis")}
    if choices.get("analysis", "search") == "search" or not inner.get("state_based"):
        inner.pop("state_based", None)
    model = inner.pop("model", None)
    known = LEARNERS[learner].options.fields().keys() - ({"models"} if model else set())
    if model and LEARNERS[learner].chooses:
        cause = "Validate either this model or another analysis, not both."
        raise OptionError(cause, option="model")
    if unfit := sorted(inner.keys() - known):
        raise OptionError(f"This doesn't apply to {LEARNERS[learner].title}.", option=unfit[0])
    inner |= {"models": [model]} if model else {}
    return {"analysis": learner, "options": inner} | {x: choices[x] for x in own if x in choices}


def flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `nested`."""
    learner, choices = options.get("analysis", "search"), {**options, **options.get("options", {})}
    choices.pop("options", None)
    choices.setdefault("state_based", learner.startswith("sb-"))
    if learner.endswith("fit"):
        return choices | {"analysis": "search", "models": None, "model": choices["models"][0]}
    return choices | {"analysis": learner.removeprefix("sb-")}
