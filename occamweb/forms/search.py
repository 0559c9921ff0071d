"""The forms of Search and SB-Search."""

from typing import ClassVar

from engine.analyses.search.options import EXTRA_COLUMNS
from occamweb.forms.dataset import OUTPUT, DatasetForm
from occamweb.forms.layout import IN_SIGHT, Fieldset

STEERING = ("beam", "start", "direction", "reference", "sort_by", "prefer")
_TABLE = [Fieldset(["report_sort", "report_order"]), Fieldset(["columns"], "Include in Report")]


class SearchForm(DatasetForm):
    analysis = "search"
    menu_name = "Search"
    menu_hint = "Find the best models."
    help_page = "search"
    introduction = (
        "Find the simplest model that explains your categorical data, by Reconstructability "
        "Analysis."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models", "width", "levels"])],
        "More search settings": [
            Fieldset([*STEERING, "effort", "bootstrap", "alpha_threshold"]),
            Fieldset(["impossible", "functionvalues"]),
        ],
        "Report settings": [*_TABLE, Fieldset(["inverse_notation", *OUTPUT], "Output")],
    }


class StateSearchForm(DatasetForm):
    analysis = "sb-search"
    menu_name = "SB-Search"
    menu_hint = "Find the states that matter."
    help_page = "state-based"
    introduction = (
        "A state-based search: find the particular states, and combinations of states, that matter."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models", "max_order", "width", "levels"])],
        "More search settings": [
            Fieldset(
                [
                    *STEERING,
                    "effort",
                    "bootstrap",
                    "alpha_threshold",
                    "functionvalues",
                    "reference_model",
                ]
            )
        ],
        "Report settings": [*_TABLE, Fieldset(OUTPUT, "Output")],
    }


for _box, _ticked in StateSearchForm.values_for({"columns": EXTRA_COLUMNS}).items():
    StateSearchForm.base_fields[_box].initial |= _ticked  # as on OCCAM's form
