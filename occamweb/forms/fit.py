"""The forms of Fit and SB-Fit."""

import re
from typing import Any, ClassVar

from engine.analyses.fit.options import DecisionOptions
from occamweb.forms.dataset import OUTPUT, DatasetForm
from occamweb.forms.fields import checkbox
from occamweb.forms.layout import IN_SIGHT, Fieldset


class FitForm(DatasetForm):
    analysis = "fit"
    menu_name = "Fit"
    help_page = "fit"
    introduction = (
        "Examine a model: what it predicts, how well it fits, and its graph. A Search report "
        "leads here from each model's name."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models"]), Fieldset(DecisionOptions.shown())],
        "More fit settings": [
            Fieldset(["default_model", "searched_from"]),
            Fieldset(["expected_dv", "full_table", "ivi_tables", "functionvalues"]),
        ],
        "Graph settings": [
            Fieldset(["graph", "gephi", "graph_only", "hide_isolated", "hide_dv", "full_names"]),
            Fieldset(["layout", "graph_width", "graph_height", "font_size", "node_size"]),
        ],
        "Report settings": [Fieldset(OUTPUT)],
    }

    format = checkbox(
        "Return data in CSV format",
        "Download it as soon as the job finishes: in a zip, if there are graphs or Gephi files.",
    )

    @property
    def download(self) -> str | None:
        graphs = any(self.cleaned_data[name] for name in ("gfx", "gephi", "onlyGfx"))
        return "zip" if graphs and super().download else super().download

    def chosen(self) -> dict[str, Any]:
        """The options, with the text of the models split into their names."""
        chosen = super().chosen()
        parts = chosen.get("models", "").split(":")
        joined = ":".join(part.strip(" ") for part in parts)
        return chosen | {"models": re.findall(r"(?:\{[^{}\n]*+\}|\S)+", joined)}


class StateFitForm(FitForm):
    analysis = "sb-fit"
    menu_name = "SB-Fit"
    help_page = "state-based"
    introduction = (
        "Examine a state-based model, whose components may name single states. An SB-Search "
        "report leads here from each model's name."
    )
