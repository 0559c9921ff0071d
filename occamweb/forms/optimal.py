"""The forms of UniODA and of a tree."""

from typing import ClassVar

from occamweb.forms.base import AnalysisForm
from occamweb.forms.layout import IN_SIGHT, Fieldset


class OdaForm(AnalysisForm):
    analysis = "oda"
    menu_name = "UniODA"
    menu_hint = "Find the best threshold."
    help_page = "oda"
    verb = "Analyse"
    introduction = (
        "Find the threshold, or the grouping of categories, that best tells the classes apart. "
        "Its p-value holds however thin the cells are."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["attributes", "categorical", "range_test"])],
        "The rule": [Fieldset(["ordered", "event", "prior_weighting", "directions"])],
        "The tests": [
            Fieldset(["alpha", "shuffles", "seed", "leave_one_out", "monte_carlo", "stop_early"])
        ],
    }


class CtaForm(AnalysisForm):
    analysis = "cta"
    menu_name = "Tree"
    menu_hint = "Grow a readable tree."
    help_page = "oda"
    verb = "Grow"
    introduction = (
        "Grow a tree that anyone can read, for an outcome with two states. Each split is the most "
        "accurate one, and is significant."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["attributes", "categorical", "min_leaf"])],
        "More settings": [
            Fieldset(
                [
                    "growth",
                    "prune",
                    "max_depth",
                    "ordered",
                    "event",
                    "alpha",
                    "shuffles",
                    "effort",
                    "stable",
                ]
            )
        ],
    }
