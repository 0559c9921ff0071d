"""The form of an analysis of one dataset, which may come in cached parts."""

from typing import Any

from django import forms

from jobs.models import Upload
from jobs.models.upload import Kind
from occamweb.cached import cache_rows, find_rows
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import checkbox, data_file, exact_text
from occamweb.owners import current_owner, ensure_owner

OUTPUT = ("format", "print_settings", "print_variables")
_PARTS = (("data", "refr", "Cached Data Name:"), ("test", "testrefr", "Cached Test Name:"))


class DatasetForm(AnalysisForm):
    functionvalues = checkbox(
        "Weights are function values", "The last column holds a function's values, not counts."
    )
    cached = forms.BooleanField(required=False, widget=forms.HiddenInput)
    decls = data_file("Variable Declarations File", "All that comes before :data.")
    refr = exact_text("Or Cached Data Name", "The name of rows that you sent before.")
    test = data_file("Test File", "Optional: the rows under :test.")
    testrefr = exact_text("Or Cached Test Name", "The name of test rows that you sent before.")

    @property
    def is_cached(self) -> bool:
        return bool(self["cached"].value())

    def source_fields(self) -> tuple[str, ...]:
        if not self.is_cached:
            return super().source_fields()
        self["data"].help_text = "The rows under :data."
        return ("decls", "data", "refr", "test", "testrefr")

    def source(self) -> Upload | None:
        if not self.is_cached:
            return super().source()
        typed = self.cleaned_data
        if not typed.get("decls") and "decls" not in self.errors:
            self.add_error("decls", "Choose the file of declarations.")
        if not typed.get("data") and not typed.get("refr") and "data" not in self.errors:
            self.add_error("data", "Choose a data file, or give a cached data name.")
        rows = [self._rows(*part) for part in _PARTS]
        if self.errors.keys() & {"decls", "data", "refr", "test", "testrefr"}:
            return None
        return self.store(typed["decls"], kind=Kind.JOINED, first=rows[0], second=rows[1])

    def options(self) -> dict[str, Any]:
        options = super().options()
        if not options.get("print_settings", True):  # OCCAM lists variables only along with these
            options["print_variables"] = False
        return options

    def reading(self) -> dict[str, Any]:
        return super().reading() | {"function_values": self.cleaned_data["functionvalues"]}

    def _rows(self, file_field: str, name_field: str, label: str) -> Upload | None:
        """The rows that are sent in one field, and now cached, or are named in the other."""
        file, name = self.cleaned_data.get(file_field), self.cleaned_data.get(name_field)
        rows = None
        if file and name:
            self.add_error(name_field, "Give a file or a cached name, but not both.")
        elif file:
            rows, name = cache_rows(ensure_owner(self.request), file)
            self.show_instead(**{name_field: name})
        elif name and not (rows := find_rows(current_owner(self.request), name)):
            self.add_error(
                name_field, "You have no cached rows of that name. They may have expired."
            )
        if rows:
            self.cached_names.append([label, str(name)])
        return rows
