"""The form of Validate: what to learn in each fold, and how to make the folds."""

from dataclasses import fields
from typing import Any, ClassVar

from django import forms

from engine.analyses.average.options import STATE_OPTIONS, AverageOptions
from engine.analyses.registry import ANALYSES
from engine.analyses.validate.options import DEFAULT_FOLDS, USUAL_PERMUTATIONS, ValidateOptions
from occamweb.forms.averaging import (
    STATES,
    AverageForm,
    LatticeFields,
    LogisticForm,
    RegressionFields,
    budget_field,
)
from occamweb.forms.fields import choice, exact_text, number, seed_field
from occamweb.forms.fit import FitForm
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.optimal import CtaForm, TreeFields
from occamweb.forms.search import STEERING, SearchForm, StateSearchForm

_OF_SEARCH = {
    option: field
    for option, field in StateSearchForm.field_of_option.items()
    if not option.startswith("report_")
}
_OF_FIT = {"negative_state": "negativeDVforConfusion", "threshold": "threshold"}
_OF_FOLDS = {"fold_method": "foldmethod"} | {
    x: x for x in ("folds", "permutations", "group", "seed")
}
_OF_OTHERS = AverageForm.field_of_option | LogisticForm.field_of_option | CtaForm.field_of_option
_SHARED = ("event", "categorical")
_UNUSED = ("stepwise", "inverse_notation")


class ValidateForm(LatticeFields, RegressionFields, TreeFields, SearchForm):
    analysis = "validate"
    menu_name = "Validate"
    help_page = "validation"
    verb = "Validate"
    introduction = (
        "Measure how well a search, an average or a tree predicts cases that it never saw. The "
        "bins, and all else that is learned, are found afresh in each fold."
    )
    field_of_option: ClassVar = {
        option: field
        for option, field in (_OF_SEARCH | _OF_OTHERS | _OF_FIT | _OF_FOLDS).items()
        if option not in _UNUSED
    }
    our_words: ClassVar = AverageForm.our_words | CtaForm.our_words
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["validated", "searchtype", "permutations"])],
        "Folds": [Fieldset(["folds", "foldmethod", "group", "seed"])],
        "Settings of a search": [
            Fieldset(["searchwidth", "searchlevels", *STEERING, "alpha-threshold"]),
            STATES,
        ],
        "Settings of an average": [
            Fieldset(["exhaustive", "completewindow", "odds", "window", "strict", "budget"]),
            Fieldset(
                [*_SHARED, "numeric", "baselines", "force", "prior", "priors"],
                "Logistic averaging; the first two also for a tree",
            ),
        ],
        "Settings of a tree": [
            Fieldset([name for name in CtaForm.field_of_option if name not in _SHARED])
        ],
        "Validate one model instead": [Fieldset(["fixed", *_OF_FIT.values()])],
    }

    validated = choice(
        "Validate",
        "Its own settings are folded away below.",
        {
            "search": "A search",
            "average": "Model averaging",
            "logistic": "Logistic averaging",
            "cta": "A classification tree",
        },
        "search",
    )
    searchtype = choice(
        "Models to Consider",
        "Automatic is loopless for a search, and all for an average.",
        {
            "": "Automatic",
            "loopless": "Loopless",
            "all": "All",
            "disjoint": "Disjoint",
            "chain": "Chain",
        },
    )
    budget = budget_field("As on the average's own form.", "")
    folds = forms.IntegerField(
        label="Folds",
        help_text=f"Blank: {DEFAULT_FOLDS}, or one for each group.",
        required=False,
        widget=number(DEFAULT_FOLDS, min=2),
    )
    foldmethod = choice(
        "Make Folds",
        "Automatic is by group if there is one, else stratified by the outcome.",
        {
            "": "Automatic",
            "stratified": "Stratified",
            "random": "At random",
            "group": "By group",
            "in-turn": "In turn",
        },
    )
    group = exact_text("Group Column", "Such as a site or a subject. Blank: the preparation's.")
    permutations = forms.IntegerField(
        label="Permutations",
        help_text=f"Shuffles of the outcome, for a p-value. {USUAL_PERMUTATIONS} is usual.",
        required=False,
        widget=number(0, min=0),
    )
    seed = seed_field("For the folds, and not the test set. Blank: the preparation's, else 1.")
    fixed = exact_text(
        "Model to Validate",
        "In place of a search. The result is optimistic if you chose it on these data.",
    )
    negativeDVforConfusion = FitForm.base_fields["negativeDVforConfusion"]
    threshold = FitForm.base_fields["threshold"]

    @classmethod
    def values_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        analysis, inner = options.get("analysis", "search"), options.get("options", {})
        own = {"statebased": analysis.startswith("sb-")} | super().values_for(options | inner)
        if analysis.endswith("fit"):
            return own | {"searchtype": "", "fixed": inner["models"][0]}
        return own | {"validated": analysis.removeprefix("sb-")}

    def field_of(self, option: str) -> str:
        if option == "models" and self["fixed"].value():
            return "fixed"
        return super().field_of(option)

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("fixed") and self.cleaned_data.get("validated") not in (
            "",
            "search",
        ):
            self.add_error("fixed", "Validate either this model or another analysis, not both.")

    def check_option(self, option: str, value: Any) -> None:
        if option in _OF_FOLDS:
            ValidateOptions(**{option: value})
        elif option in self._inner_options():
            kind = ANALYSES[self._learner()].options
            beside = (
                {"state_based": True} if option in STATE_OPTIONS and kind is AverageOptions else {}
            )
            kind(**beside, **{option: value})

    def options(self) -> dict[str, Any]:
        inner = self._inner_options()
        own = {name: value for name, value in self.chosen().items() if name in _OF_FOLDS}
        fixed = {"models": [self.cleaned_data["fixed"]]} if self.cleaned_data["fixed"] else {}
        return {"analysis": self._learner(), "options": inner | fixed, **own}

    def _learner(self) -> str:
        typed = self.cleaned_data
        if (validated := typed.get("validated") or "search") != "search":
            return str(validated)
        return "sb-" * bool(typed["statebased"]) + ("fit" if typed.get("fixed") else "search")

    def _inner_options(self) -> dict[str, Any]:
        """Those chosen that the learner has."""
        learner = self._learner()
        known = {each.name for each in fields(ANALYSES[learner].options)}
        known -= {"models"} if learner.endswith("fit") else set()
        known -= set() if self.cleaned_data["statebased"] else set(STATE_OPTIONS)
        return {name: value for name, value in self.chosen().items() if name in known}
