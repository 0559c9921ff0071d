"""The forms of Search and SB-Search."""

from typing import Any, ClassVar

from django import forms

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions
from occamweb.forms.dataset import OUTPUT, DatasetForm
from occamweb.forms.fields import checkbox, choice, exact_text, number
from occamweb.forms.layout import IN_SIGHT, Fieldset

_MEASURES = {"bic": "dBIC", "aic": "dAIC", "information": "Information", "alpha": "Alpha"}
_OUR_WORD = {"default": "", "starting": "start", "pct_correct_data": "pct-correct"}
_PREFER = {"descending": "larger", "ascending": "smaller"}
_COLUMN_OF_FIELD = {
    "show_h": "h",
    "show_dlr": "dlr",
    "show_alpha": "alpha",
    "show_pct_dh": "pct-dh",
    "show_aic": "aic",
    "show_bic": "bic",
    "show_incr_a": "inc-alpha",
    "show_pct": "pct-correct",
    "show_pct_cover": "pct-cover",
    "show_pct_miss": "pct-miss",
}
_TABLE = [Fieldset(["sortreportby", "sortdir"]), Fieldset(_COLUMN_OF_FIELD, "Include in Report")]
STEERING = ("model", "searchdir", "refmodel", "sortby", "searchsortdir")


def width_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Search Width",
        help_text=f"Models kept at each level. Blank: the file's, else {defaults.DEFAULT_WIDTH}.",
        required=False,
        widget=number(defaults.DEFAULT_WIDTH, min=1),
    )


def levels_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Search Levels",
        help_text=f"Steps beyond the start. Blank: the file's, else {defaults.DEFAULT_LEVELS}.",
        required=False,
        widget=number(defaults.DEFAULT_LEVELS, min=0),
    )


def models_field(initial: str = SearchOptions.models) -> forms.ChoiceField:
    return choice(
        "Models to Consider",
        "Loopless is quickest, and picks out the variables that matter. All also tells separate "
        "effects from joint ones.",
        {"loopless": "Loopless", "all": "All", "disjoint": "Disjoint", "chain": "Chain"},
        initial,
    )


class SearchForm(DatasetForm):
    analysis = "search"
    menu_name = "Search"
    help_page = "search"
    introduction = (
        "Find the simplest model that explains your categorical data, by Reconstructability "
        "Analysis."
    )
    field_of_option: ClassVar = {
        "models": "searchtype",
        "direction": "searchdir",
        "start": "model",
        "reference": "refmodel",
        "width": "searchwidth",
        "levels": "searchlevels",
        "sort_by": "sortby",
        "prefer": "searchsortdir",
        "alpha_threshold": "alpha-threshold",
        "report_sort": "sortreportby",
        "report_order": "sortdir",
    }
    our_words: ClassVar = {
        **dict.fromkeys(["direction", "reference", "sort_by", "report_sort"], _OUR_WORD),
        "prefer": _PREFER,
    }
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["searchtype", "searchwidth", "searchlevels"])],
        "More search settings": [Fieldset([*STEERING, "alpha-threshold", "functionvalues"])],
        "Report settings": [*_TABLE, Fieldset(["inversenotation", *OUTPUT], "Output")],
    }

    searchtype = models_field()
    searchwidth = width_field()
    searchlevels = levels_field()
    model = exact_text(
        "Starting Model",
        "A name such as IV:AZ, or top or bottom. Blank: the file's, else bottom going up and top "
        "going down.",
    )
    searchdir = choice(
        "Search Direction",
        "Up adds terms, and down removes them. Default: the file's, else up.",
        {"default": "Default", "up": "Up", "down": "Down"},
        "default",
    )
    refmodel = choice(
        "Reference Model",
        "What models are measured against. Default: the file's, else bottom going up and top "
        "going down.",
        {"default": "Default", "top": "Top", "bottom": "Bottom", "starting": "Starting Model"},
        "default",
    )
    sortby = choice(
        "During Search, Sort By",
        "The measure that decides which models are kept.",
        _MEASURES | {"pct_correct_data": "% Correct"},
        SearchOptions.sort_by,
    )
    searchsortdir = choice(
        "When Searching, Prefer",
        "Automatic prefers larger values, but a smaller Alpha unless the reference is top.",
        {"": "Automatic", "descending": "Larger Values", "ascending": "Smaller Values"},
    )
    sortreportby = choice(
        "In Report, Sort By",
        "The order of the table, which also sets the models' IDs.",
        _MEASURES | {"ddf": "dDF", "level": "Level", "pct_correct_data": "% Correct"},
        SearchOptions.report_sort,
    )
    sortdir = choice(
        "In Report, Sort",
        "Descending puts the largest value first.",
        {"descending": "Descending", "ascending": "Ascending"},
        SearchOptions.report_order,
    )
    show_h = checkbox("H", "Entropy of the fit.")
    show_dlr = checkbox("dLR", "Likelihood-ratio chi-square.")
    show_alpha = checkbox("Alpha", "p-value against the reference.", True)
    show_pct_dh = checkbox("% dH(DV)", "Uncertainty removed from the DV.", True)
    show_aic = checkbox("dAIC", "Fit less a light charge for complexity.", True)
    show_bic = checkbox("dBIC", "Fit less a heavier charge.", True)
    show_incr_a = checkbox("Incremental Alpha", "p-value of the last step.", True)
    show_pct = checkbox("% Correct", "Cases predicted correctly.", True)
    show_pct_cover = checkbox("% Coverage of Data", "Combinations that occur.", True)
    show_pct_miss = checkbox("% Missing in Test", "Test cases never seen in training.", True)
    inversenotation = checkbox(
        "Use inverse notation for models", "Name each component by the variables that it lacks."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["alpha-threshold"] = forms.FloatField(  # a name that no attribute can have
            label="Alpha Threshold",
            help_text="The significance level that earns a step its asterisk. Blank: the file's, "
            f"else {defaults.DEFAULT_ALPHA_THRESHOLD}.",
            required=False,
            widget=number(defaults.DEFAULT_ALPHA_THRESHOLD, min=0, max=1),
        )

    def options(self) -> dict[str, Any]:
        typed = self.cleaned_data
        return super().options() | {
            "inverse_notation": typed.get("inversenotation", False),
            "columns": [column for field, column in _COLUMN_OF_FIELD.items() if typed[field]],
        }


class StateSearchForm(SearchForm):
    analysis = "sb-search"
    menu_name = "SB-Search"
    help_page = "state-based"
    introduction = (
        "A state-based search: find the particular states, and combinations of states, that matter."
    )
    field_of_option: ClassVar = SearchForm.field_of_option | {
        "max_order": "maxorder",
        "reference_model": "specificrefmodel",
    }
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["searchtype", "maxorder", "searchwidth", "searchlevels"])],
        "More search settings": [
            Fieldset([*STEERING, "alpha-threshold", "functionvalues", "specificrefmodel"])
        ],
        "Report settings": [*_TABLE, Fieldset(OUTPUT, "Output")],
    }

    specificrefmodel = exact_text(
        "Specific Reference Model", "Any model to measure against, in place of the Reference Model."
    )
    searchtype = choice(
        "Models to Consider",
        "All adds one combination of states at each level. Loopless and disjoint also widen "
        "components to whole variables.",
        {"loopless": "Loopless", "all": "All", "disjoint": "Disjoint"},
        SearchOptions.models,
    )
    maxorder = forms.IntegerField(
        label="Maximum Order",
        help_text="The most variables besides the DV that a new component may name.",
        required=False,
        widget=number("No limit", min=1),
    )
    model = exact_text(
        "Starting Model",
        "A name such as IV:A1Z:Z, or top or bottom. Blank: the file's, else bottom going up and "
        "top going down.",
    )
    show_h = checkbox("H", "Entropy of the fit.", True)
    show_dlr = checkbox("dLR", "Likelihood-ratio chi-square.", True)
    inversenotation = None  # type: ignore[assignment]  # how Django drops an inherited field
