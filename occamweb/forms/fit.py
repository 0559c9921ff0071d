"""The forms of Fit and SB-Fit."""

import re
from typing import Any, ClassVar

from engine.analyses.fit.options import DecisionOptions
from engine.data.lags import lags_of
from engine.lattice.formulas import is_formula, quoted
from occamweb.forms.dataset import OUTPUT, DatasetForm
from occamweb.forms.fields import MOST_TO_TICK, checkbox
from occamweb.forms.layout import IN_SIGHT, Fieldset


def _names_in(line: str) -> list[str]:
    """A formula takes a whole line. Names may share one."""
    if is_formula(line):
        return [line.strip()]
    joined = ":".join(part.strip(" ") for part in line.split(":"))
    return re.findall(r"(?:\{[^{}\n]*+\}|\S)+", joined)


class FitForm(DatasetForm):
    analysis = "fit"
    menu_name = "Fit"
    menu_hint = "Examine one model."
    help_page = "fit"
    introduction = (
        "Examine a model: what it predicts, how well it fits, and its graph. A Search report "
        "leads here from each model's name."
    )
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models"]), Fieldset(DecisionOptions.shown())],
        "More fit settings": [
            Fieldset(["baselines", "impossible", "default_model", "searched_from"]),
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
        """The options, with the text of the models split into their names and formulas."""
        chosen = super().chosen()
        lines = chosen.get("models", "").splitlines()
        return chosen | {"models": [name for line in lines for name in _names_in(line)]}

    @property
    def variables(self) -> list[tuple[str, str]]:
        """The prepared data's variables, each with its name in a formula, to build a model of."""
        recipe = self.prepared_recipe
        lags = lags_of(recipe.variables, recipe.lags or 0) if recipe.time else {}
        names = [*(recipe.iv or ()), *(name for name in lags if name not in recipe.ignore)]
        return [(name, quoted(name)) for name in names] if len(names) <= MOST_TO_TICK else []

    @property
    def formula_start(self) -> str:
        dv = self.prepared_recipe.dv
        return f"{quoted(dv)} ~" if dv else "~"


class StateFitForm(FitForm):
    analysis = "sb-fit"
    menu_name = "SB-Fit"
    menu_hint = "Examine a state-based model."
    help_page = "state-based"
    introduction = (
        "Examine a state-based model, whose components may name single states. An SB-Search "
        "report leads here from each model's name."
    )
