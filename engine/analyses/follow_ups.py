"""What can be done next with a result, as records that are stored beside its report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from engine.data.dataset import Dataset
from engine.data.study import Study

MANY_PREDICTORS = 10
_MOST_STATES_OFFERED = 30

Procedure = dict[str, Any]
"""An analysis and its options, by those keys."""


@dataclass(frozen=True)
class FollowUp:
    """A next step on the same data.

    It is "run" at once, or its form is opened: a new one to "fill in", or the report's own to
    "change". A "file" is made and downloaded. `key` ends its address, and `recipe` has what it
    changes in the data's. A step on one of two samples has that one's place as its `sample`.
    """

    how: Literal["run", "fill in", "change", "file"]
    label: str
    reason: str
    analysis: str
    options: Mapping[str, Any] = field(default_factory=dict)
    key: str = ""
    recipe: Mapping[str, Any] = field(default_factory=dict)
    sample: int | None = None


@dataclass(frozen=True)
class ModelOffer:
    """A model that can predict new cases, and become a variable.

    `abbreviations` has those of the variables that its procedure can use, the outcome's too.
    """

    procedure: Procedure
    outcome: str
    states: Sequence[str]
    abbreviations: Mapping[str, str]
    has_stages: bool = False

    @classmethod
    def of(
        cls,
        study: Study,
        procedure: Procedure,
        used: Sequence[str] | None = None,
        has_stages: bool = False,
    ) -> Self:
        """For a procedure that can use these predictors, or any."""
        outcome, short = str(study.recipe.dv), study.recipe.abbreviations
        names = [x for x in study.variables if used is None or x in (*used, outcome)]
        states = study.coders[outcome].states[:_MOST_STATES_OFFERED]
        return cls(procedure, outcome, states, {name: short[name] for name in names}, has_stages)


@dataclass(frozen=True)
class Standing:
    """A model with its dBIC against the bottom. Only those of one `basis` can be compared."""

    name: str
    formula: str
    bic: float
    basis: str

    @classmethod
    def of(cls, data: Dataset, name: str, formula: str, lr: float, df: int, bottom: float) -> Self:
        """The same number of cases, with the same entropy at the `bottom`, is the same basis."""
        size = data.training.total
        return cls(
            name, formula, lr - min(df, 10**300) * math.log(size), f"{size:.9g} {bottom:.7f}"
        )


@dataclass(frozen=True)
class FollowUps:
    """`examiner` is the analysis to which the names of models in the report lead. They were
    `searched_from` that model, unless they were chosen beforehand. Some options are `carried`
    to it.

    `problem` has the fields of an error that the result describes, for its owner to put right.
    """

    steps: Sequence[FollowUp] = ()
    examiner: str = ""
    model: ModelOffer | None = None
    problem: Mapping[str, Any] | None = None
    searched_from: str | None = "bottom"
    carried: Mapping[str, Any] = field(default_factory=dict)
    best: Standing | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        steps = [FollowUp(**step) for step in stored.get("steps", ())]
        model = ModelOffer(**stored["model"]) if stored.get("model") else None
        return cls(
            steps,
            stored.get("examiner", ""),
            model,
            stored.get("problem"),
            stored.get("searched_from"),
            stored.get("carried", {}),
            Standing(**stored["best"]) if stored.get("best") else None,
        )


def cross_validate(procedure: Procedure) -> FollowUp:
    reason = "See how it predicts cases that it never saw."
    return FollowUp("run", "Cross-validate", reason, "validate", procedure, "validate")


def allow_loops(analysis: str) -> FollowUp:
    reason = "Tell separate effects from joint ones."
    return FollowUp("change", "Allow loops", reason, analysis, {"models": "all"})


def save_model(procedure: Procedure) -> FollowUp:
    reason = "To predict with it from a script."
    return FollowUp("file", "Save the model", reason, "save-model", procedure, "make/save-model")


def export_to_r(procedure: Procedure) -> FollowUp:
    reason = "A script that repeats these numbers."
    return FollowUp("file", "Export to R", reason, "export", procedure, "make/export")


def conversion(study: Study) -> list[FollowUp]:
    """Nothing for a file that is in OCCAM's format already."""
    label, reason = "Data in OCCAM's format", "As it was prepared here."
    return (
        []
        if study.recipe.outcomes or (study.source.declared and study.asked.is_blank)
        else [FollowUp("file", label, reason, "convert", {}, "make/convert")]
    )


def particular_states(has_outcome: bool) -> FollowUp:
    """From a model of whole variables to the states that matter."""
    if not has_outcome:
        reason = "The particular values that occur together."
        return FollowUp("fill in", "Find itemsets", reason, "rules", {"itemsets": True})
    label, reason = "Look for particular states", "An effect may lie in one combination."
    return FollowUp("fill in", label, reason, "sb-search", {"models": "all", "max_order": 2})


SEARCH = FollowUp("fill in", "Search for a model", "Take all the variables together.", "search")
