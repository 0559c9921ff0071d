"""The questions of "Which analysis?", whose answers become a recipe."""

from dataclasses import replace
from typing import Any, cast

from django import forms

from engine.analyses.profile.advice import GOALS
from engine.data.default_roles import made_into
from engine.data.recipe import Recipe
from engine.errors import shorten
from engine.report.blocks import Report
from jobs.models import Job

MOST_OFFERED = 500  # Django takes 1,000 fields; the columns after these keep their roles
_GOAL_REASON = "The first is proposed, since the data seems to have an outcome."
_UNPROPOSED = {
    "outcome": "Choose it, if your question has one.",
    "group": "No column looks like a site or a subject.",
    "weight": "No column looks like counts.",
}


class QuestionsForm(forms.Form):
    """The advisor's questions, filled in with the roles that a check found or proposes."""

    goal = forms.ChoiceField(
        label="What do you want to know?",
        choices={name: goal.question for name, goal in GOALS.items()},
        widget=forms.RadioSelect,
    )
    outcome = forms.ChoiceField(label="Which is the outcome?", required=False)
    predictors = forms.MultipleChoiceField(label="Which columns may be used?", required=False)
    group = forms.ChoiceField(label="Do the rows come in groups?", required=False)
    weight = forms.ChoiceField(label="Do the rows have counts?", required=False)

    def __init__(self, job: Job, check: Report, values: Any = None) -> None:
        super().__init__(values, label_suffix="")
        recipe, goal = job.recipe, job.typed["goal"]
        self.recipe, self.is_table = recipe, job.upload.is_table
        self.columns = {each["name"]: each for each in check.tables["columns"].records}
        names = [name for name, each in self.columns.items() if each["role"] != "sampling weight"]
        # In a wide table, an outcome or a group comes first or last.
        listed = {*names[:MOST_OFFERED], *names[-MOST_OFFERED:]}
        listed |= {self._holder(x, key) for x in _UNPROPOSED for key in ("role", "proposed")}
        listed |= {job.typed.get("outcome")}
        own = {x: shorten(x, 80) for x in names if x in listed and x not in recipe.predicted}
        self.offered = names[:MOST_OFFERED]
        self.unoffered = [name for name in names[MOST_OFFERED:] if self._is_used(name)]
        self._offer("outcome", {"": "None"} | own)
        self._offer("group", {"": "No"} | {name: f"By {text}" for name, text in own.items()})
        self._offer("predictors", {name: name for name in self.offered})
        numeric = {name: text for name, text in own.items() if self.columns[name]["numeric"]}
        self._offer("weight", {"": "No"} | {x: f"Yes, in {text}" for x, text in numeric.items()})
        if not self.is_table or recipe.sampling_weight:
            del self.fields["weight"]
        outcome = self._holder("outcome")
        self.initial = {
            "goal": goal or ("predict" if outcome else "" if self.is_table else "structure"),
            "outcome": outcome or job.typed.get("outcome") or self._holder("outcome", "proposed"),
            "predictors": [name for name in self.offered if self._is_used(name)],
            "group": self._holder("group"),
            "weight": self._holder("weight"),
        }
        if goal:
            self.initial["outcome"] = job.typed["outcome"]
        self.fields["goal"].help_text = _GOAL_REASON if outcome and not goal else ""
        for role in _UNPROPOSED.keys() & self.fields.keys():
            name = self._holder(role, "proposed")
            reason = f"Proposed: {shorten(name)}. {self.columns[name]['reason']}" if name else ""
            self.fields[role].help_text = reason or (_UNPROPOSED[role] if self.is_table else "")

    @property
    def candidates(self) -> list[dict[str, Any]]:
        ticked = set(self["predictors"].value() or ())
        return [self.columns[name] | {"ticked": name in ticked} for name in self.offered]

    def clean(self) -> None:
        if self.errors:
            return
        typed, needs = self.cleaned_data, GOALS[self.cleaned_data["goal"]].outcome
        outcome, group = "" if needs is False else typed["outcome"], typed["group"]
        weight = typed.get("weight", self.recipe.weight or "")
        used = {*typed["predictors"], *self.unoffered} - {outcome, group, weight}
        if outcome != self.recipe.dv:
            used -= set(made_into(outcome, list(used), self.recipe.derive))
        if needs and not outcome:
            self.add_error("outcome", "That question needs an outcome.")
        elif outcome and outcome == group:
            self.add_error("group", "The outcome can't also be the group.")
        elif weight and weight in (outcome, group):
            self.add_error(None, "The counts can't also be the outcome or the group.")
        elif len(used) + bool(outcome) < 2:
            self.add_error("predictors", "Tick two columns or more, or one besides the outcome.")
        else:
            self.answered = self._recipe(used, outcome, group, weight)

    def _recipe(self, used: set[str], outcome: str, group: str, weight: str) -> Recipe:
        old = self.recipe
        before = {name for name, each in self.columns.items() if each["role"] == "predictor"}
        same = (used, outcome, group) == (before, self._holder("outcome"), self._holder("group"))
        if same and not self.is_table:
            return old  # so a file in OCCAM's format stays as it is
        taken = {*used, outcome, group, weight, old.sampling_weight, old.strata}
        return replace(
            old,
            dv=outcome or None,
            iv=[name for name in self.columns if name in used],
            group=group or None,
            weight=weight or None,
            open_roles=False,
            # Or a file in OCCAM's format would get its own DV back.
            ignore=[] if outcome else [name for name in self.columns if name not in taken],
            bins={name: each["bins"] for name, each in self.columns.items() if each["bins"]},
            drop_missing=[name for name in old.drop_missing if name in {*used, weight} - {old.dv}],
        )

    def _is_used(self, name: str) -> bool:
        return self.columns[name]["role"] in ("predictor", "outcome")

    def _holder(self, role: str, key: str = "role") -> str:
        """The column that has this role or, by the key "proposed", is proposed for it."""
        return next((name for name, each in self.columns.items() if each[key] == role), "")

    def _offer(self, field: str, choices: dict[str, str]) -> None:
        cast(forms.ChoiceField, self.fields[field]).choices = choices.items()
