"""The form of Validate: a search's settings or one model, and how to make the folds."""

from dataclasses import fields, replace
from typing import Any, ClassVar

from django import forms

from engine.analyses.fit.options import FitOptions
from engine.analyses.search.options import StateSearchOptions
from engine.analyses.validate.options import DEFAULT_FOLDS, USUAL_PERMUTATIONS, ValidateOptions
from engine.data.recipe import Recipe
from occamweb.forms.fields import checkbox, choice, exact_text, number, seed_field
from occamweb.forms.fit import FitForm
from occamweb.forms.search import SearchForm, StateSearchForm

_OF_SEARCH = {
    option: field
    for option, field in StateSearchForm.field_of_option.items()
    if not option.startswith("report_")
}
_OF_FIT = {"negative_state": "negativeDVforConfusion", "threshold": "threshold"}
_OF_FOLDS = {"folds": "folds", "fold_method": "foldmethod", "permutations": "permutations"}


class ValidateForm(SearchForm):
    analysis = "validate"
    field_of_option: ClassVar = _OF_SEARCH | _OF_FIT | _OF_FOLDS
    parts: ClassVar = {
        "main": ("searchtype", "searchwidth", "searchlevels"),
        "folds": ("folds", "foldmethod", "group", "permutations", "seed"),
        "search": ("model", "searchdir", "refmodel", "sortby", "searchsortdir", "alpha-threshold"),
        "states": ("statebased", "maxorder", "specificrefmodel"),
        "fixed": ("fixed", *_OF_FIT.values()),
    }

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
    seed = seed_field("Blank: the preparation's, else 1.")
    statebased = checkbox("Use state-based models", "As in SB-Search and SB-Fit.")
    maxorder = StateSearchForm.base_fields["maxorder"]
    specificrefmodel = StateSearchForm.base_fields["specificrefmodel"]
    fixed = exact_text(
        "Model to Validate",
        "In place of a search. The result is optimistic if you chose it on these data.",
    )
    negativeDVforConfusion = FitForm.base_fields["negativeDVforConfusion"]
    threshold = FitForm.base_fields["threshold"]

    @classmethod
    def settings_for(cls, analysis: str, options: dict[str, Any]) -> dict[str, Any]:
        """The form's values that validate this analysis."""
        typed: dict[str, Any] = {"statebased": analysis.startswith("sb-")}
        for option, value in options.items():
            if option == "models" and analysis.endswith("fit"):
                typed["fixed"] = value[0]
            elif option in cls.field_of_option:
                theirs = {ours: word for word, ours in cls.our_words.get(option, {}).items()}
                typed[cls.field_of_option[option]] = theirs.get(value, value)
        return typed

    def field_of(self, option: str) -> str:
        if option == "models" and self["fixed"].value():
            return "fixed"
        return option if option in ("group", "seed") else super().field_of(option)

    def check_option(self, option: str, value: Any) -> None:
        if option in _OF_FOLDS:
            ValidateOptions(**{option: value})
        elif option in _OF_FIT:
            FitOptions(**{option: value})
        elif option != "models" or self.cleaned_data.get("statebased"):
            StateSearchOptions(**{option: value})

    def options(self) -> dict[str, Any]:
        chosen, typed = self.chosen(), self.cleaned_data
        if typed["fixed"]:
            inner = {name: chosen[name] for name in _OF_FIT if name in chosen}
            inner["models"] = [typed["fixed"]]
        else:
            unused = () if typed["statebased"] else ("max_order", "reference_model")
            known = {each.name for each in fields(StateSearchOptions)}.difference(unused)
            inner = {name: value for name, value in chosen.items() if name in known}
        analysis = "sb-" * typed["statebased"] + ("fit" if typed["fixed"] else "search")
        own = {name: chosen[name] for name in _OF_FOLDS if name in chosen}
        return {"analysis": analysis, "options": inner, **own}

    def reading(self) -> dict[str, Any]:
        recipe, typed = Recipe.of(super().reading().get("recipe", {})), self.cleaned_data
        if group := typed["group"]:
            ivs = recipe.iv and [name for name in recipe.iv if name.casefold() != group.casefold()]
            recipe = replace(recipe, group=group, iv=ivs)
        recipe = recipe if typed["seed"] is None else replace(recipe, seed=typed["seed"])
        return {"recipe": stored} if (stored := recipe.as_dict()) else {}
