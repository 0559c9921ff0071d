"""The forms of UniODA and of a tree, and the tree's fields that Validate shares."""

from typing import Any, ClassVar

from django import forms

from engine.analyses.cta.options import CtaOptions
from engine.analyses.oda.options import (
    DEFAULT_ALPHA,
    DEFAULT_SHUFFLES,
    direction_text,
    parse_direction,
)
from engine.errors import OptionError
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import (
    NamesField,
    checkbox,
    choice,
    count_field,
    exact_text,
    number_field,
    seed_field,
)
from occamweb.forms.layout import IN_SIGHT, Fieldset

_OF_ATTRIBUTES = ("attributes", "categorical", "ordered", "event", "alpha", "shuffles")
_YES_OR_NO = {"yes": True, "no": False}


class DirectionsField(forms.CharField):
    """A line for each, as a dict. A job's form is filled in with that again."""

    def prepare_value(self, value: Any) -> Any:
        return (
            "\n".join(direction_text(*each) for each in value.items())
            if isinstance(value, dict)
            else value
        )

    def to_python(self, value: Any) -> Any:
        if isinstance(value, dict):
            return value or None
        try:
            return dict(map(parse_direction, filter(str.strip, (value or "").splitlines()))) or None
        except OptionError as error:
            raise forms.ValidationError(error.cause) from None


class AttributeFields(forms.Form):
    attributes = NamesField("Attributes", "Such as: age; dose. Blank: every predictor.")
    categorical = NamesField(
        "Categorical Columns", "Numbers to take as categories, or in their bins."
    )
    ordered = NamesField("Ordered Columns", "Others whose states have an order, as numbers do.")
    event = exact_text(
        "Event", "The class whose shares are shown. Blank: of two, the same as in Fit."
    )
    alpha = number_field("Alpha", "The significance level.", DEFAULT_ALPHA)
    shuffles = count_field("Shuffles", "The most for a p that can't be exact.", DEFAULT_SHUFFLES)


class TreeFields(AttributeFields):
    growth = choice(
        "Growth",
        "Enumerated tries every attribute at the top two levels.",
        {"enumerated": "Enumerated", "greedy": "Greedy"},
        CtaOptions.growth,
    )
    min_leaf = count_field(
        "Minimum Leaf", "The fewest cases on a side of a split.", CtaOptions.min_leaf
    )
    max_depth = count_field("Maximum Depth", "The most splits on a path.", CtaOptions.max_depth)
    prune = choice(
        "Prune", "Removes doubtful and useless splits.", {"yes": "Yes", "no": "No"}, "yes"
    )
    stable = checkbox("Only stable splits", "Those that keep their ESS when each case is left out.")


class OdaForm(AttributeFields, AnalysisForm):
    analysis = "oda"
    menu_name = "UniODA"
    help_page = "oda"
    verb = "Analyse"
    introduction = (
        "Find the threshold, or the grouping of categories, that best tells the classes apart. "
        "Its p-value holds however thin the cells are."
    )
    field_of_option: ClassVar = {
        name: name
        for name in (
            *_OF_ATTRIBUTES,
            *("range_test", "prior_weighting", "directions"),
            *("monte_carlo", "stop_early", "leave_one_out", "seed"),
        )
    }
    our_words: ClassVar = {"prior_weighting": _YES_OR_NO, "leave_one_out": _YES_OR_NO}
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["attributes", "categorical", "range_test"])],
        "The rule": [Fieldset(["ordered", "event", "prior_weighting", "directions"])],
        "The tests": [
            Fieldset(["alpha", "shuffles", "seed", "leave_one_out", "monte_carlo", "stop_early"])
        ],
    }

    range_test = checkbox("Range test", "Rank each attribute's categories, for two classes.")
    prior_weighting = choice(
        "Maximise",
        "ESS weighs each class equally.",
        {"yes": "ESS", "no": "Overall accuracy"},
        "yes",
    )
    directions = DirectionsField(
        label="Directional Hypotheses",
        help_text='Made beforehand, one a line: "age: no < yes" or "dept: yes = A | B; no = C".',
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )
    leave_one_out = choice(
        "Leave One Out", "Checks each rule's stability.", {"yes": "Yes", "no": "No"}, "yes"
    )
    monte_carlo = checkbox("Always shuffle", "Even where p could be exact.")
    stop_early = checkbox("Stop shuffling early", "Once the verdict is 99.9% sure.")
    seed = seed_field("Blank: the preparation's, else 1.")

    def options(self) -> dict[str, Any]:
        return self.chosen()


class CtaForm(TreeFields, AnalysisForm):
    analysis = "cta"
    menu_name = "Tree"
    help_page = "oda"
    verb = "Grow"
    introduction = (
        "Grow a tree that anyone can read, for an outcome with two states. Each split is the most "
        "accurate one, and is significant."
    )
    field_of_option: ClassVar = {
        name: name
        for name in ("growth", "min_leaf", "max_depth", "prune", "stable", *_OF_ATTRIBUTES)
    }
    our_words: ClassVar = {"prune": _YES_OR_NO}
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["attributes", "categorical", "min_leaf"])],
        "More settings": [
            Fieldset(
                ["growth", "prune", "max_depth", "ordered", "event", "alpha", "shuffles", "stable"]
            )
        ],
    }

    def options(self) -> dict[str, Any]:
        return self.chosen()
