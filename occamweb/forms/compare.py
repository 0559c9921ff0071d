"""The Compare form."""

from typing import Any, ClassVar

from engine.analyses.compare.options import CompareOptions
from engine.errors import DataError
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.submitting import pair
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import checkbox, choice, data_file
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.search import levels_field, models_field, width_field
from occamweb.forms.source import earlier_file

_SELECTIONS = {
    "min(H)": "min-h",
    "max(DF)": "max-df",
    "min(dAIC)": "min-daic",
    "min(dBIC)": "min-dbic",
}
_COLUMNS = {
    "DF(data)": ("df-data", "Degrees of freedom of the top."),
    "H(data)": ("h-data", "Entropy of the data."),
    "dAIC(model)": ("aic", "Fit less a light charge for complexity."),
    "dBIC(model)": ("bic", "Fit less a heavier charge."),
    "DF(model)": ("df-model", "Degrees of freedom."),
    "H(model)": ("h-model", "Entropy of the fit."),
    "Absolute dist": ("absolute", "Sum of the cells' differences."),
    "Euclidean dist": ("euclidean", "Root of the sum of their squares."),
    "Maximum dist": ("maximum", "The largest of them."),
    "Hellinger dist": ("hellinger", "Between the probabilities' roots."),
    "Kullback-Leibler dist": ("kullback-leibler", "From the selected model to the other."),
}


class CompareForm(AnalysisForm):
    analysis = "compare"
    menu_name = "Compare"
    help_page = "compare"
    introduction = "Find the best model of each of two samples, and measure how far apart they are."
    takes = (Kind.FILE, Kind.JOINED, Kind.PAIR)
    field_of_option: ClassVar = {
        "models": "type",
        "direction": "direction",
        "width": "width",
        "levels": "levels",
        "sort_by": "sort by",
        "select": "selection function",
    }
    our_words: ClassVar = {
        "direction": {"bottom up": "up", "top down": "down"},
        "sort_by": {"BIC": "bic", "AIC": "aic"},
        "select": _SELECTIONS,
    }
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["type", "width", "levels"])],
        "More search settings": [Fieldset(["direction", "sort by", "selection function"])],
        "Report settings": [
            Fieldset([name for name in _COLUMNS if "(data)" in name], "Data statistics"),
            Fieldset([name for name in _COLUMNS if "(model)" in name], "Model statistics"),
            Fieldset([name for name in _COLUMNS if "dist" in name], "Distances between models"),
            Fieldset(["format", "printoptions"], "Output"),
        ],
    }

    data = data_file(  # type: ignore[assignment]
        "Data File (zipped datafile pairs)",
        "A zip in which the names of a pair differ in their last character, as eastA.txt and "
        "eastB.txt do. Or the first of two plain files.",
    )
    second = data_file("Second File", "Only if the first is a plain file.")
    second_upload = earlier_file("Or an earlier second file")
    type = models_field()
    width = width_field()
    levels = levels_field()
    direction = choice(
        "Starting Model and Search Direction",
        "Models are measured against the bottom either way.",
        {"bottom up": "Bottom, up", "top down": "Top, down"},
        "bottom up",
    )
    format = checkbox(
        "Return data in spreadsheet format", "Download the CSV as soon as the job finishes."
    )

    def source_fields(self) -> tuple[str, ...]:
        first = super().source_fields()
        return (*first, "second", "second_upload") if "upload" in first else (*first, "second")

    def source(self) -> Upload | None:
        first, second = super().source(), self.new_or_earlier("second", "second_upload")
        if first and second and Kind.PAIR in (first.kind, second.kind):
            raise DataError("One of the two is a pair already. Choose a plain file.")
        return pair(first.owner, first, second) if first and second else first

    def options(self) -> dict[str, Any]:
        columns = [column for name, (column, _) in _COLUMNS.items() if self.cleaned_data[name]]
        return super().options() | {"columns": columns}


# These names are OCCAM's, and can't be those of attributes.
CompareForm.base_fields |= {
    "sort by": choice(
        "During Search, Sort By",
        "The measure by which a model is best.",
        {"BIC": "dBIC", "AIC": "dAIC"},
        "BIC",
    ),
    "selection function": choice(
        "Pairwise selection function",
        "Picks the model from which the Kullback-Leibler distance is taken.",
        {name: name for name in _SELECTIONS},
        "min(H)",
    ),
    **{
        name: checkbox(name, explanation, column in CompareOptions.columns)
        for name, (column, explanation) in _COLUMNS.items()
    },
}
