"""The questions of "Which analysis?", whose answers become a recipe."""

from dataclasses import replace
from typing import Any, cast

from django import forms

from engine.analyses.check.advice import GOALS
from engine.data.recipe import SINGLE_ROLES, Recipe
from engine.errors import shorten
from engine.report.blocks import Report
from jobs.models import Job

MOST_OFFERED = 500  # Django takes 1,000 fields; the columns after these keep their roles
_WEIGHTS = ("weight", "sampling weight")
_GOAL_REASONS = {
    True: "The first is proposed, since the data seems to have an outcome.",
    False: "The third is proposed, since the data names no outcome.",
}
_UNPROPOSED = {
    "outcome": "No column looks like one.",
    "group": "No column looks like a site, a subject or a period.",
}


class QuestionsForm(forms.Form):
    """It starts from the roles in a check's report, which are proposed unless its job had them."""

    goal = forms.ChoiceField(
        label="What do you want to know?",
        choices={name: goal.question for name, goal in GOALS.items()},
        widget=forms.RadioSelect,
    )
    outcome = forms.ChoiceField(label="Which column is the outcome?", required=False)
    predictors = forms.MultipleChoiceField(label="Which columns may be used?", required=False)
    group = forms.ChoiceField(label="Do the rows come in groups?", required=False)

    def __init__(self, job: Job, check: Report, values: Any = None) -> None:
        super().__init__(values, label_suffix="")
        recipe, goal = job.recipe, job.typed["goal"]
        self.recipe, self.is_table = recipe, job.upload.is_table
        self.columns = {each["name"]: each for each in check.tables["columns"].records}
        self.weights = [each for each in self.columns.values() if each["role"] in _WEIGHTS]
        names = [name for name, each in self.columns.items() if each["role"] not in _WEIGHTS]
        own = [name for name in names if name not in recipe.predicted]
        self.offered = names[:MOST_OFFERED]
        self.unoffered = [n for n in names[MOST_OFFERED:] if self._is_used(n)]
        outcome, group = self._holder("outcome"), self._holder("group")
        self._offer("outcome", {"": "None"} | {name: shorten(name, 80) for name in own})
        self._offer("group", {"": "No"} | {name: f"By {shorten(name, 80)}" for name in own})
        self._offer("predictors", {name: name for name in self.offered})
        self.initial = {
            "goal": goal or ("predict" if outcome else "structure"),
            "outcome": job.typed.get("outcome", outcome or self._holder("outcome", "proposed")),
            "predictors": [name for name in self.offered if self._is_used(name)],
            "group": group,
        }
        self.fields["goal"].help_text = "" if goal else _GOAL_REASONS[bool(outcome)]
        for role, otherwise in _UNPROPOSED.items():
            name = self._holder(role, "proposed")
            reason = f"Proposed: {shorten(name)}. {self.columns[name]['reason']}" if name else ""
            self.fields[role].help_text = reason or otherwise

    @property
    def candidates(self) -> list[dict[str, Any]]:
        ticked = set(self["predictors"].value() or ())
        return [self.columns[name] | {"ticked": name in ticked} for name in self.offered]

    def clean(self) -> None:
        if self.errors:
            return
        typed, needs = self.cleaned_data, GOALS[self.cleaned_data["goal"]].outcome
        outcome, group = "" if needs is False else typed["outcome"], typed["group"]
        used = {*typed["predictors"], *self.unoffered} - {outcome, group}
        if needs and not outcome:
            self.add_error("outcome", "That question needs an outcome.")
        elif outcome and outcome == group:
            self.add_error("group", "The outcome can't also be the group.")
        elif len(used) + bool(outcome) < 2:
            self.add_error("predictors", "Tick two columns or more, or one besides the outcome.")
        else:
            self.answered = self._recipe(outcome, used, group)

    def _recipe(self, outcome: str, used: set[str], group: str) -> Recipe:
        before = {name for name, each in self.columns.items() if each["role"] == "predictor"}
        unchanged = (outcome, used, group) == (
            self._holder("outcome"),
            before,
            self._holder("group"),
        )
        if unchanged and not self.is_table:
            return self.recipe  # so a file in OCCAM's format stays as it is
        weights: dict[str, Any] = {
            SINGLE_ROLES[each["role"]]: each["name"] for each in self.weights
        }
        taken = {*used, outcome, group, *weights.values()}
        return replace(
            self.recipe,
            dv=outcome or None,
            iv=[name for name in self.columns if name in used],
            group=group or None,
            # Or a file in OCCAM's format would get its own DV back.
            ignore=[] if outcome else [name for name in self.columns if name not in taken],
            bins={name: each["bins"] for name, each in self.columns.items() if each["bins"]},
            **weights,
        )

    def _is_used(self, name: str) -> bool:
        return self.columns[name]["role"] in ("predictor", "outcome")

    def _holder(self, role: str, key: str = "role") -> str:
        return next((name for name, each in self.columns.items() if each[key] == role), "")

    def _offer(self, field: str, choices: dict[str, str]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = choices.items()
