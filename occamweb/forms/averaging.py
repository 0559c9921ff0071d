"""The forms of model averaging and of logistic averaging."""

from typing import ClassVar

from occamweb.forms.base import AnalysisForm
from occamweb.forms.dataset import DatasetForm
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.search import STEERING

WINDOW = ("odds", "window", "strict", "budget")
STATES = Fieldset(["state_based", "max_order", "reference_model"])
COLUMNS = ("event", "categorical", "numeric", "baselines")
PRIORS = ("force", "prior", "priors")


class AverageForm(DatasetForm):
    analysis = "average"
    menu_name = "Average"
    menu_hint = "Weigh all the good models."
    help_page = "averaging"
    verb = "Average"
    introduction = (
        "A search names one best model even when ten nearly tie. This weighs them all, and says "
        "how sure each variable and relation is."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models", "exhaustive", "complete_window"])],
        "Occam's window": [Fieldset(WINDOW)],
        "Search settings": [Fieldset(["width", "levels", *STEERING, "inverse_notation"]), STATES],
    }


class LogisticForm(AnalysisForm):
    analysis = "logistic"
    menu_name = "Logistic"
    menu_hint = "Average logistic regressions."
    help_page = "averaging"
    verb = "Average"
    introduction = (
        "How sure is each predictor of a two-state outcome, and how large is its effect? This "
        "averages the logistic regressions on every subset of them, with measurements used as "
        "they are."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(COLUMNS)],
        "Priors and forced predictors": [Fieldset(PRIORS)],
        "Occam's window and stepwise selection": [Fieldset([*WINDOW, "stepwise"])],
    }
