"""The form of an analysis of one dataset, which may come in cached parts."""

from collections.abc import Sequence
from typing import Any

from django import forms

from jobs.models import Upload
from jobs.models.upload import Kind
from occamweb.cached import cache_rows, find_rows
from occamweb.forms.base import AnalysisForm
from occamweb.forms.fields import checkbox, data_file, exact_text
from occamweb.forms.source import earlier_file
from occamweb.owners import current_owner, ensure_owner

OUTPUT = ("format", "print_settings", "print_variables")
_PARTS = (("data", "refr", "Cached Data Name:"), ("test", "testrefr", "Cached Test Name:"))


class DatasetForm(AnalysisForm):
    functionvalues = checkbox(
        "Weights are function values", "The last column holds a function's values, not counts."
    )
    cached = forms.BooleanField(required=False, widget=forms.HiddenInput)
    decls = data_file("Variable Declarations File", "All that comes before :data.")
    decls_upload = earlier_file("Or earlier declarations")
    refr = exact_text("Or Cached Data Name", "Of rows that you sent before. A file comes first.")
    test = data_file("Test File", "Optional: the rows under :test.")
    testrefr = exact_text("Or Cached Test Name", "Of test rows, likewise.")

    @property
    def is_cached(self) -> bool:
        return bool(self["cached"].value())

    def source_fields(self) -> tuple[str, ...]:
        if not self.is_cached:
            return super().source_fields()
        self["data"].help_text = "The rows under :data."
        return ("decls", *self.if_offered("decls_upload"), "data", "refr", "test", "testrefr")

    def offer_earlier_files(self) -> None:
        super().offer_earlier_files()
        declarations = (x for x in self.uploads if x.has_cached_rows or x.kind == Kind.DECLARATIONS)
        self.offer_declarations("decls_upload", declarations)

    def shown_for(self, upload: Upload) -> dict[str, Any]:
        if not upload.has_cached_rows:
            return super().shown_for(upload)
        names = zip(("refr", "testrefr"), (x.cached_name for x in upload.parts), strict=False)
        return {"cached": True, "decls_upload": upload.id, **dict(names)}

    def file_fields(self) -> Sequence[str]:
        return ("decls", "data", "test") if self.is_cached else super().file_fields()

    def source(self) -> Upload | None:
        if not self.is_cached:
            return super().source()
        typed = self.cleaned_data
        declarations = typed.get("decls") or typed.get("decls_upload")
        if not declarations and "decls" not in self.errors:
            self.add_error("decls", "Choose the file of declarations.")
        if not typed.get("data") and not typed.get("refr") and "data" not in self.errors:
            self.add_error("data", "Choose a data file, or give a cached data name.")
        rows = [self._rows(*part) for part in _PARTS]
        if declarations and rows[0] and not self.errors.keys() & {"refr", "test", "testrefr"}:
            return self.joined(declarations, rows[0], rows[1])
        if file := typed.get("decls"):  # so that they needn't be chosen again
            self.show_instead(decls_upload=self.store(file, kind=Kind.DECLARATIONS).id)
        return None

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
        if file:
            rows, name = cache_rows(ensure_owner(self.request), file)
            self.show_instead(**{name_field: name})
        elif name and not (rows := find_rows(current_owner(self.request), name)):
            self.add_error(
                name_field, "You have no cached rows of that name. They may have expired."
            )
        if rows:
            self.cached_names.append([label, str(name)])
        return rows
