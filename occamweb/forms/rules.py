"""The form of Rules."""

from typing import Any, ClassVar, get_args

from django import forms

from engine.analyses.rules.options import (
    DEFAULT_HOLDOUT_SHARE,
    MINIMUMS,
    USUAL_M,
    RankBy,
    RulesOptions,
    Test,
)
from engine.data.recipe import Recipe
from engine.errors import DataError, OptionError
from engine.io.formats import OF_ITEM_LISTS, as_names_file, is_for_rules_only
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.submitting import pair
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import (
    NamesField,
    checkbox,
    choice,
    count_field,
    data_file,
    exact_text,
    number_field,
    seed_field,
)
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.source import earlier_file

_MAIN = ("itemsets", "rank_by", "top", "max_size", "filter", "contrast")
_LIMITS = ("lhs", "rhs", "items", *(f"min_{name}" for name in MINIMUMS), "m", "alpha", "time_limit")
_TABLES = ("basket", "no_is_item")
_HOLDOUT = ("holdout", "holdout_share", "tests")
_SHARE_OR_COUNT = "Below 1 a share of the cases, and otherwise a count."


class RulesForm(AnalysisForm):
    analysis = "rules"
    menu_name = "Rules"
    help_page = "rules"
    verb = "Find"
    introduction = (
        "Find which particular values go together: the best association rules or itemsets, with "
        "those that could be chance marked."
    )
    takes = (Kind.FILE, Kind.JOINED, Kind.PAIR)
    field_of_option: ClassVar = {name: name for name in (*_MAIN, *_LIMITS, *_HOLDOUT, *_TABLES)}
    our_words: ClassVar = {"itemsets": {"rules": False, "itemsets": True}}
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["item_list", "basket", "names"]), Fieldset(_MAIN)],
        "Items, minimums and estimates": [Fieldset([*_LIMITS, "no_is_item"])],
        "Holdout evaluation": [
            Fieldset(["holdout", "holdout_share", "seed", "second", "second_upload"]),
            Fieldset(["tests"]),
        ],
    }

    data = data_file(  # type: ignore[assignment]
        "Data File",
        "A table, a file in OCCAM's format, or an item list with one case's items on each line.",
    )
    item_list = checkbox("It is an item list", "A file that ends in .itl always is.")
    names = data_file("Names File", "Only for data with no headings, whose columns it declares.")
    basket = exact_text(
        "Basket Column", "The orders, if the table has a row for each order and item."
    )
    no_is_item = checkbox("A no is an item too", "In a table that has only yes and no.")
    itemsets = choice(
        "Find",
        "A rule says: if these, then that.",
        {"rules": "Rules", "itemsets": "Itemsets"},
        "rules",
    )
    rank_by = choice(
        "Rank By",
        "Leverage is the number of cases beyond chance. Itemsets take the first two.",
        {name: name.capitalize() for name in get_args(RankBy)},
        RulesOptions.rank_by,
    )
    top = count_field("How Many", "The best ones. No minimum support is needed.", RulesOptions.top)
    max_size = count_field(
        "Most Items", "On a rule's left side, or in a set.", RulesOptions.max_size
    )
    filter = choice(
        "Filter Out",
        "Unsound also corrects for the size of the search.",
        {"insignificant": "Insignificant", "unsound": "Unsound", "none": "Nothing"},
        RulesOptions.filter,
    )
    contrast = NamesField(
        "Contrast", "A variable, or items, to tell apart. They go only on the right."
    )
    lhs = NamesField("Allowed on the Left", "Items or variables, such as: age; smoker=yes.")
    rhs = NamesField("Allowed on the Right", "Blank: all.")
    items = NamesField("Allowed Anywhere", "Also for itemsets. Blank: all.")
    min_coverage = number_field("Minimum Coverage", _SHARE_OR_COUNT, 1)
    min_support = number_field("Minimum Support", _SHARE_OR_COUNT)
    min_leverage = number_field("Minimum Leverage", _SHARE_OR_COUNT)
    min_strength = number_field("Minimum Strength", "From 0 to 1.")
    min_lift = number_field("Minimum Lift", "1 is independence.")
    m = number_field("m-estimate", f"Use {USUAL_M} when ranking by strength or lift.", "Off")
    alpha = number_field("Alpha", "The significance level.", RulesOptions.alpha)
    time_limit = number_field("Time Limit", "In seconds. It then gives the best so far.")
    holdout = checkbox("Hold some cases out", "Search the others, and test on these.")
    holdout_share = number_field("Share Held Out", "Drawn at random.", DEFAULT_HOLDOUT_SHARE)
    seed = seed_field("Blank: the preparation's, else 1. A test set stays as it was prepared.")
    second = data_file("Or a Holdout File", "Other cases, in the same form.")
    second_upload = earlier_file("Or an earlier one")
    tests = forms.MultipleChoiceField(
        label="Tests",
        help_text="With none ticked: positive correlation for rules, and improvement for itemsets.",
        choices={
            name: f"Minimum {name}" if name in MINIMUMS else name.capitalize()
            for name in get_args(Test)
        }
        | {"positive": "Positive correlation"},
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    @property
    def needs_preparing(self) -> bool:
        return super().needs_preparing and not self._has_no_recipe and not self["basket"].value()

    def clean(self) -> None:
        """Options that are right alone may not suit each other."""
        super().clean()
        try:
            RulesOptions(**self.chosen())
        except OptionError as error:
            if (field := self.field_of(error.option or "")) not in self.errors:
                self.add_error(field, error.cause)

    def check_option(self, option: str, value: Any) -> None:
        if option != "tests":
            super().check_option(option, value)

    def source(self) -> Upload | None:
        first, second = super().source(), self.new_or_earlier("second", "second_upload")
        names = self.cleaned_data.get("names")
        if first and (
            (names and first.parts) or (second and Kind.PAIR in (first.kind, second.kind))
        ):
            raise DataError("That has several files already. Choose a plain one.")
        if first and names:
            names.name = as_names_file(names.name)
            first = self.store(names, kind=Kind.JOINED, first=first)
        return pair(first.owner, first, second) if first and second else first

    def options(self) -> dict[str, Any]:
        return self.chosen()

    def reading(self) -> dict[str, Any]:
        recipe = super().reading().get("recipe", {})
        if self._has_no_recipe:
            recipe = {name: recipe[name] for name in recipe.keys() & OF_ITEM_LISTS}
        if (seed := self.cleaned_data["seed"]) is not None and not Recipe.of(recipe).draws_test_set:
            recipe = recipe | {"seed": seed}
        return {"recipe": recipe, "item_list": self.cleaned_data["item_list"]}

    @property
    def _has_no_recipe(self) -> bool:
        name = self.kept.prepared.name if self.kept else ""
        return bool(self.cleaned_data["item_list"]) or is_for_rules_only(name)
