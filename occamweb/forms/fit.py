"""The forms of Fit and SB-Fit."""

import re
from typing import Any, ClassVar, get_args

from django import forms

from engine.analyses.fit.options import FitOptions
from engine.report.blocks import Layout
from occamweb.forms.dataset import OUTPUT, DatasetForm
from occamweb.forms.fields import checkbox, choice, exact_text, number
from occamweb.forms.layout import IN_SIGHT, Fieldset

_SEVERAL = "Several may be given, a line each. Blank: the file's."


def _pixels(label: str, explanation: str, default: int) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=explanation, required=False, widget=number(default)
    )


class FitForm(DatasetForm):
    analysis = "fit"
    menu_name = "Fit"
    help_page = "fit"
    introduction = (
        "Examine a model: what it predicts, how well it fits, and its graph. A Search report "
        "leads here from each model's name."
    )
    field_of_option: ClassVar = {
        "models": "model",
        "default_model": "defaultmodel",
        "negative_state": "negativeDVforConfusion",
        "threshold": "threshold",
        "expected_dv": "calcExpectedDV",
        "graph": "gfx",
        "gephi": "gephi",
        "graph_only": "onlyGfx",
        "layout": "layout",
        "hide_isolated": "hideIsolated",
        "hide_dv": "hideDV",
        "full_names": "fullVarNames",
        "graph_width": "graphWidth",
        "graph_height": "graphHeight",
        "font_size": "graphFontSize",
        "node_size": "graphNodeSize",
    }
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["model"]), Fieldset(["negativeDVforConfusion", "threshold"])],
        "More fit settings": [
            Fieldset(["defaultmodel"]),
            Fieldset(["calcExpectedDV", "skipresiduals", "skipivitables", "functionvalues"]),
        ],
        "Graph settings": [
            Fieldset(["gfx", "gephi", "onlyGfx", "hideIsolated", "hideDV", "fullVarNames"]),
            Fieldset(["layout", "graphWidth", "graphHeight", "graphFontSize", "graphNodeSize"]),
        ],
        "Report settings": [Fieldset(OUTPUT)],
    }

    model = exact_text("Model to Fit", f"A name such as IV:AZ:BZ or AB:BC. {_SEVERAL}", rows=2)
    negativeDVforConfusion = exact_text(
        'Default ("negative") DV state',
        "The state that counts as no. It adds confusion matrices, and risks are those of the other "
        "state.",
    )
    threshold = forms.FloatField(
        label="Threshold",
        help_text="For a rare outcome: predict it where its probability is above this. Blank: "
        "predict the likelier state.",
        required=False,
        widget=number("", min=0, max=1),
    )
    defaultmodel = exact_text(
        "Optional default model",
        "A simpler model, which decides ties and rows that training never saw.",
    )
    calcExpectedDV = checkbox("Calculate expected DV", "For a DV whose states are numbers.")
    skipresiduals = checkbox(
        "Omit table showing all states for entire model", "In a neutral system.", True
    )
    skipivitables = checkbox(
        "also omit tables for IVI variables", "Those that are in no relation.", True
    )
    gfx = checkbox("Generate graph images", "SVG in the page, and PDF to download.", True)
    gephi = checkbox("Generate Gephi files", "Tables of the nodes and edges.")
    onlyGfx = checkbox("Only generate hypergraph", "Don't fit the model.")
    hideIsolated = checkbox("Hide IV/IVI components", "Variables that no edge touches.", True)
    hideDV = checkbox("Hide the DV", "And its edges.")
    fullVarNames = checkbox("Use full variable names in graph labels")
    layout = choice(
        "Hypergraph Layout Style",
        "Reingold-Tilford draws a tree, and Sugiyama layers.",
        {name: name for name in get_args(Layout)},
        FitOptions.layout,
    )
    graphWidth = _pixels("Graph Width", "In pixels; more if crowded.", FitOptions.graph_width)
    graphHeight = _pixels("Graph Height", "In pixels; more if crowded.", FitOptions.graph_height)
    graphFontSize = _pixels("Font Size", "Of the labels.", FitOptions.font_size)
    graphNodeSize = _pixels("Node Size", "Enlarged to hold the labels.", FitOptions.node_size)
    format = checkbox(
        "Return data in CSV format",
        "Download it as soon as the job finishes: in a zip, if there are graphs or Gephi files.",
    )

    @property
    def download(self) -> str | None:
        graphs = any(self.cleaned_data[name] for name in ("gfx", "gephi", "onlyGfx"))
        return "zip" if graphs and super().download else super().download

    def chosen(self) -> dict[str, Any]:
        chosen = super().chosen()
        parts = chosen.get("models", "").split(":")
        joined = ":".join(part.strip(" ") for part in parts)
        return chosen | {"models": re.findall(r"(?:\{[^{}\n]*+\}|\S)+", joined)}

    def options(self) -> dict[str, Any]:
        typed = self.cleaned_data
        tables = {
            "full_table": not typed["skipresiduals"],
            "ivi_tables": not typed["skipivitables"],
        }
        return super().options() | tables


class StateFitForm(FitForm):
    analysis = "sb-fit"
    menu_name = "SB-Fit"
    help_page = "state-based"
    introduction = (
        "Examine a state-based model, whose components may name single states. An SB-Search "
        "report leads here from each model's name."
    )

    model = exact_text(
        "Model to Fit",
        f"A name such as IV:A1B2Z:Z. A state that is a word goes in braces: Co{{red}}Z. {_SEVERAL}",
        rows=2,
    )
