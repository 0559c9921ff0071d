"""The form of the scan for interactions."""

from typing import ClassVar

from occamweb.forms.base import AnalysisForm
from occamweb.forms.layout import IN_SIGHT, Fieldset


class InteractionsForm(AnalysisForm):
    analysis = "interactions"
    menu_name = "Interactions"
    menu_hint = "Scan all pairs or triples."
    help_page = "interactions"
    verb = "Scan"
    introduction = (
        "Scan every pair or triple of predictors for an effect that they have only together."
    )
    page: ClassVar = {IN_SIGHT: [Fieldset(["order", "top", "permutations"])]}
