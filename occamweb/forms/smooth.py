"""The form of the smoothed model."""

from typing import ClassVar

from occamweb.forms.base import AnalysisForm
from occamweb.forms.layout import IN_SIGHT, Fieldset


class SmoothForm(AnalysisForm):
    analysis = "smooth"
    menu_name = "Smooth"
    menu_hint = "Predict as well as possible."
    help_page = "smoothing"
    verb = "Fit"
    introduction = (
        "Predict new cases as well as possible, with a model that you can still read: a curve for "
        "each measurement, bars for states, and a heat map for each interaction."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["event", "largest_table"])],
        "More settings": [Fieldset(["categorical", "expected_dv", "cross_validate"])],
    }
