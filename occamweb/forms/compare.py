"""The Compare form."""

from typing import ClassVar

from engine.analyses.compare.options import CompareOptions
from engine.errors import DataError
from engine.io.pairs import holds_pairs
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.submitting import pair
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import checkbox, data_file
from occamweb.forms.layout import IN_SIGHT, Fieldset
from occamweb.forms.option_fields import form_fields
from occamweb.forms.source import earlier_file

_BOXES = list(form_fields(CompareOptions.fields()["columns"]))


class CompareForm(AnalysisForm):
    analysis = "compare"
    menu_name = "Compare"
    menu_hint = "Compare two samples."
    help_page = "compare"
    introduction = "Find the best model of each of two samples, and measure how far apart they are."
    takes = (Kind.FILE, Kind.JOINED, Kind.PAIR)
    page: ClassVar = {
        IN_SIGHT: [Fieldset(["models", "width", "levels"])],
        "More search settings": [Fieldset(["beam", "direction", "sort_by", "select"])],
        "Report settings": [
            Fieldset([name for name in _BOXES if "(data)" in name], "Data statistics"),
            Fieldset([name for name in _BOXES if "(model)" in name], "Model statistics"),
            Fieldset([name for name in _BOXES if "dist" in name], "Distances between models"),
            Fieldset(["format", "print_settings"], "Output"),
        ],
    }

    data = data_file(  # type: ignore[assignment]
        "Data File (zipped datafile pairs)",
        "A zip in which the names of a pair differ in their last character, as eastA.txt and "
        "eastB.txt do. Or the first of two plain files.",
    )
    second = data_file("Second File", "Only if the first is a plain file.")
    second_upload = earlier_file("Or an earlier second file")
    format = checkbox(
        "Return data in spreadsheet format", "Download the CSV as soon as the job finishes."
    )

    def source_fields(self) -> tuple[str, ...]:
        return (*super().source_fields(), "second", *self.if_offered("second_upload"))

    def source(self) -> Upload | None:
        if (file := self.cleaned_data.get("data")) and holds_pairs(file):
            self.cleaned_data["second_upload"] = None  # it replaces both files of an earlier run
        first, second = super().source(), self.new_or_earlier("second", "second_upload")
        if first and second and Kind.PAIR in (first.kind, second.kind):
            raise DataError("One of the two is a pair already. Choose a plain file.")
        return pair(first.owner, first, second) if first and second else first
