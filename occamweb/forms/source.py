"""The part of a form that chooses the data: a new file, or an earlier one."""

from contextlib import suppress
from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest

from engine.errors import OccamError
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.submitting import store
from occamweb.forms.fields import data_file
from occamweb.forms.layout import Group
from occamweb.owners import ensure_owner, own_uploads

SOURCES = ("upload", "second_upload", "cached", "refr", "testrefr")


def earlier_file(label: str) -> forms.ModelChoiceField:  # type: ignore[type-arg]
    return forms.ModelChoiceField(
        Upload.objects.none(),
        label=label,
        help_text="It is not sent or read again. A file chosen above comes first.",
        required=False,
        empty_label="None",
        error_messages={"invalid_choice": "The earlier file is not available. Choose it again."},
    )


class _BoundField(forms.BoundField):
    @property
    def auto_id(self) -> str:
        """The id, without the spaces that some of OCCAM's field names have."""
        return super().auto_id.replace(" ", "-")


class SourceForm(forms.Form):
    """A form that chooses data. `kept` is that data, and `refusal` a limit that it ran into."""

    takes: ClassVar[tuple[Kind, ...]] = (Kind.FILE, Kind.JOINED)
    bound_field_class = _BoundField

    data = data_file(  # type: ignore[assignment]  # Django moves fields out of the class
        "Data File",
        "A table with a row of column names (CSV, Excel, SPSS, Stata, SAS or ARFF), a zipped "
        "PLINK set, or a file in OCCAM's format.",
    )
    upload = earlier_file("Or an earlier file")

    def __init__(self, request: HttpRequest, values: Any = None, files: Any = None) -> None:
        super().__init__(values, files, label_suffix="")
        self.request = request
        self.kept: Upload | None = None
        self.stored: list[Upload] = []
        self.refusal: OccamError | None = None
        self.offer_earlier_files()

    @property
    def sources(self) -> Group:
        return Group(self[name] for name in self.source_fields())

    @property
    def prepared(self) -> Upload | None:
        """The earlier file that is chosen, if it has a recipe."""
        chosen: Upload | None = None
        with suppress(forms.ValidationError):
            chosen = self.fields["upload"].clean(self["upload"].value())
        return chosen.prepared if chosen and chosen.prepared.recipe else None

    @property
    def is_resent(self) -> bool:
        """Whether the file was sent again, and has a recipe from before."""
        upload = self.kept and self.kept.prepared
        return bool(upload and upload in self.stored and upload.recipe and upload.jobs.exists())

    def offer_earlier_files(self) -> None:
        self.earlier = own_uploads(self.request).filter(kind__in=self.takes)
        for field in self.fields.values():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = self.earlier

    def source_fields(self) -> tuple[str, ...]:
        return ("data", "upload") if self.earlier.exists() else ("data",)

    def clean(self) -> None:
        """Keep a new file even if another field is wrong, so that it needn't be sent again."""
        stale = self.errors.pop("upload", None)
        try:
            self.kept = self.source()
        except OccamError as error:
            self.refuse(error, "data")
        self.offer_earlier_files()  # a first file has made the browser an owner
        if self.kept:
            self.show_instead(**dict.fromkeys(SOURCES) | {"upload": self.kept.id})
        elif not self.errors.keys() & {"data", "decls", *SOURCES}:
            self.add_error("data", stale or "Choose a data file, or try an example.")

    def show_instead(self, **values: object) -> None:
        """Change what the form shows if it comes back."""
        sent: Any = self.data  # the values, though a field has the same name
        vars(self)["data"] = changed = sent.copy()  # a field may have several values
        for name, value in values.items():
            changed[name] = value

    def source(self) -> Upload | None:
        """The data that the fields choose. A new file is stored now."""
        return self.new_or_earlier("data", "upload")

    def new_or_earlier(self, new: str, earlier: str) -> Upload | None:
        if file := self.cleaned_data.get(new):
            return self.store(file)
        upload: Upload | None = self.cleaned_data.get(earlier)
        return upload

    def store(self, file: Any, **fields: object) -> Upload:
        self.stored.append(store(ensure_owner(self.request), file, **fields))
        return self.stored[-1]

    def refuse(self, error: OccamError, field: str | None) -> None:
        self.refusal = error
        self.add_error(field, error.cause)
