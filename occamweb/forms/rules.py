"""The form of Rules."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django import forms

from engine.analyses.oda.options import OdaOptions
from engine.analyses.rules.options import MINIMUMS
from engine.data.recipe import Recipe
from engine.errors import DataError, OptionError
from engine.io.formats import OF_ITEM_LISTS, as_names_file, is_for_rules_only
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.submitting import pair
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import checkbox, data_file
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.option_fields import form_fields
from occamweb.forms.source import earlier_file

_MAIN = ("itemsets", "rank_by", "top", "max_size", "filter", "contrast")
_LIMITS = ("lhs", "rhs", "items", *(f"min_{name}" for name in MINIMUMS), "m", "alpha", "time_limit")


class RulesForm(AnalysisForm):
    analysis = "rules"
    menu_name = "Rules"
    menu_hint = "Find what occurs together."
    help_page = "rules"
    verb = "Find"
    introduction = (
        "Find which particular values go together: the best association rules or itemsets, with "
        "those that could be chance marked."
    )
    takes = (Kind.FILE, Kind.JOINED, Kind.PAIR)
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["item_list", "basket", "names", "names_upload"]), Fieldset(_MAIN)],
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
    names_upload = earlier_file("Or an earlier names file")
    seed = form_fields(OdaOptions.fields()["seed"])["seed"]
    second = data_file("Or a Holdout File", "Other cases, in the same form.")
    second_upload = earlier_file("Or an earlier one")

    @property
    def needs_preparing(self) -> bool:
        return super().needs_preparing and not self._has_no_recipe and not self["basket"].value()

    def clean_seed(self) -> int | None:
        """Check the seed, which goes into the recipe and so is none of the analysis's options."""
        try:
            seed: int | None = OdaOptions.checked("seed", self.cleaned_data["seed"])
        except OptionError as error:
            raise forms.ValidationError(error.cause) from None
        return seed

    def source(self) -> Upload | None:
        first, second = super().source(), self.new_or_earlier("second", "second_upload")
        if names := self.cleaned_data.get("names"):
            names.name = as_names_file(names.name)
        names = names or self.cleaned_data.get("names_upload")
        if first and (
            (names and first.parts) or (second and Kind.PAIR in (first.kind, second.kind))
        ):
            raise DataError("That has several files already. Choose a plain one.")
        if first and names:
            first = self.joined(names, first)
        return pair(first.owner, first, second) if first and second else first

    def offer_earlier_files(self) -> None:
        super().offer_earlier_files()
        self.offer_declarations("names_upload", filter(_has_names, self.uploads))

    def shown_for(self, upload: Upload) -> dict[str, Any]:
        if _has_names(upload):
            return {"upload": upload.first_id, "names_upload": upload.id}
        return super().shown_for(upload)

    def file_fields(self) -> Sequence[str]:
        names = ["names"] if self.kept and _has_names(self.kept.prepared) else []
        return [*names, *super().file_fields()]

    @property
    def columns(self) -> list[str]:
        return [*self.prepared_recipe.every_outcome, *super().columns]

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


def _has_names(upload: Upload) -> bool:
    return upload.kind == Kind.JOINED and not upload.has_cached_rows
