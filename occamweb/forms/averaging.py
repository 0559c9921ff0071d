"""The forms of model averaging and of logistic averaging, and the fields that Validate shares."""

from typing import Any, ClassVar

from django import forms

from engine.analyses.average.options import STATE_OPTIONS, AverageOptions
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.posterior.options import DEFAULT_ODDS
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import NamesField, SettingsField, checkbox, choice, exact_text, number
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.search import STEERING, SearchForm, StateSearchForm, models_field

_OF_WINDOW = {name: name for name in ("odds", "window", "strict", "budget")}
STATES = Fieldset(["statebased", "maxorder", "specificrefmodel"])
_OF_COLUMNS = ("event", "categorical", "numeric", "baselines")
_ON_OR_OFF = {"window": {"on": True, "off": False}}


def budget_field(explanation: str, default: int | str) -> forms.IntegerField:
    return forms.IntegerField(
        label="Budget", help_text=explanation, required=False, widget=number(default, min=1)
    )


class WindowFields(forms.Form):
    odds = forms.FloatField(
        label="Odds",
        help_text="A model is dropped if the best one is this many times as probable.",
        required=False,
        widget=number(f"{DEFAULT_ODDS:g}", min=1),
    )
    window = choice("Occam's Window", "Off keeps every model.", {"on": "On", "off": "Off"}, "on")
    strict = checkbox("Strict", "Also drop a model if one nested in it is more probable.")


class LatticeFields(WindowFields):
    exhaustive = choice(
        "Enumerate Every Model",
        "Automatic does if they are few, and you set no width, levels, start or direction.",
        {"": "Automatic", "yes": "Yes", "no": "No, search"},
    )
    completewindow = checkbox(
        "Complete the window", "After a search, go on to the parents and children of those kept."
    )
    statebased = checkbox("Use state-based models", "As in SB-Search and SB-Fit.")
    maxorder = StateSearchForm.base_fields["maxorder"]
    specificrefmodel = StateSearchForm.base_fields["specificrefmodel"]


class RegressionFields(WindowFields):
    event = exact_text(
        "Event", "The outcome's state whose odds are modelled. Blank: the same as in Fit."
    )
    categorical = NamesField(
        "Categorical Columns",
        "Numbers to take as categories, or in their bins, such as: race; site.",
    )
    numeric = NamesField(
        "Numeric Columns",
        "Up to ten whole values are categories. List any that should be a line, such as: visits.",
    )
    baselines = SettingsField(
        "Baselines",
        "Such as: race = white; site = north. Blank: each first state.",
        forms.CharField(),
    )
    force = NamesField("Forced Predictors", "Those that every model has, such as: age; sex.")
    prior = forms.FloatField(
        label="Prior Probability",
        help_text="That a predictor is in the model, before the data is seen.",
        required=False,
        widget=number(LogisticOptions.prior, min=0, max=1),
    )
    priors = SettingsField(
        "Other Priors", "Such as: age = 0.9; site = 0. A prior of 0 bars it.", forms.FloatField()
    )


class AverageForm(LatticeFields, SearchForm):
    analysis = "average"
    menu_name = "Average"
    help_page = "averaging"
    verb = "Average"
    introduction = (
        "A search names one best model even when ten nearly tie. This weighs them all, and says "
        "how sure each variable and relation is."
    )
    field_of_option: ClassVar = _OF_WINDOW | {
        "exhaustive": "exhaustive",
        "complete_window": "completewindow",
        "state_based": "statebased",
        "inverse_notation": "inversenotation",
        **{o: f for o, f in StateSearchForm.field_of_option.items() if hasattr(AverageOptions, o)},
    }
    our_words: ClassVar = (
        SearchForm.our_words | _ON_OR_OFF | {"exhaustive": {"yes": True, "no": False}}
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["searchtype", "exhaustive", "completewindow"])],
        "Occam's window": [Fieldset(_OF_WINDOW)],
        "Search settings": [
            Fieldset(["searchwidth", "searchlevels", *STEERING, "inversenotation"]),
            STATES,
        ],
    }

    searchtype = models_field(AverageOptions.models)
    searchtype.help_text = "Loopless models alone understate how probable a variable is."
    budget = budget_field(
        "The most models that completing the window may fit.", AverageOptions.budget
    )

    def check_option(self, option: str, value: Any) -> None:
        state_based = self.cleaned_data["statebased"] and option in (*STATE_OPTIONS, "models")
        AverageOptions(**{"state_based": state_based, option: value})

    def options(self) -> dict[str, Any]:
        return self.chosen()


class LogisticForm(RegressionFields, AnalysisForm):
    analysis = "logistic"
    menu_name = "Logistic"
    help_page = "averaging"
    verb = "Average"
    introduction = (
        "How sure is each predictor of a two-state outcome, and how large is its effect? This "
        "averages the logistic regressions on every subset of them, with measurements used as "
        "they are."
    )
    field_of_option: ClassVar = _OF_WINDOW | {
        name: name for name in (*_OF_COLUMNS, "force", "prior", "priors", "stepwise")
    }
    our_words: ClassVar = _ON_OR_OFF
    page: ClassVar = {
        IN_SIGHT: [Fieldset(_OF_COLUMNS)],
        "Priors and forced predictors": [Fieldset(["force", "prior", "priors"])],
        "Occam's window and stepwise selection": [Fieldset([*_OF_WINDOW, "stepwise"])],
    }

    stepwise = choice(
        "Stepwise AIC",
        "The selection that is shown beside the average.",
        {"backward": "Backward", "forward": "Forward", "both": "Both ways", "none": "None"},
        LogisticOptions.stepwise,
    )
    budget = budget_field(
        "The most passes over the data that the search may take.", LogisticOptions.budget
    )

    def options(self) -> dict[str, Any]:
        return self.chosen()
