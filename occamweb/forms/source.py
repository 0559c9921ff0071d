"""The part of a form that chooses the data: a new file, or an earlier one."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar
from uuid import UUID

from django import forms
from django.core.files import File
from django.core.files.base import ContentFile
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.errors import OccamError
from jobs.deletion import discard_upload, jobs_using
from jobs.models import Upload
from jobs.models.upload import Kind
from jobs.parsed_copies import source_of
from jobs.submitting import store
from occamweb.data_sets import version_labels
from occamweb.forms.fields import data_file
from occamweb.forms.layout import Group
from occamweb.owners import ensure_owner, own_uploads
from occamweb.preparing import carry_recipe

SOURCES = ("upload", "second_upload", "decls_upload", "names_upload", "cached", "refr", "testrefr")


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
        """The data that is chosen, if it has a recipe."""
        return chosen if (chosen := self.chosen_data) and chosen.recipe else None

    @property
    def chosen_data(self) -> Upload | None:
        """The data that the form shows as chosen; or of two, the first."""
        chosen = self.kept
        with suppress(forms.ValidationError):
            chosen = chosen or self.fields["upload"].clean(self["upload"].value())
        return chosen.prepared if chosen else None

    @property
    def is_resent(self) -> bool:
        """Whether the file was sent again, and has a recipe from before."""
        upload = self.kept and self.kept.prepared
        return bool(upload and upload in self.stored and upload.recipe and upload.jobs.exists())

    def offer_earlier_files(self) -> None:
        """A pair is taken, as links name one, but only its two files are ever offered."""
        own = own_uploads(self.request)
        self.uploads = list(own.defer("recipe", "summary", "first__recipe", "first__summary"))
        for name in {"upload", "second_upload"} & self.fields.keys():
            self.offer(name, own.filter(kind__in=self.takes), version_labels(self.uploads))

    def offer(self, name: str, taken: QuerySet[Upload], labels: Mapping[UUID, str]) -> None:
        field: Any = self.fields[name]
        field.queryset, field.choices = taken, [("", "None"), *labels.items()]

    def offer_declarations(self, name: str, offered: Iterable[Upload]) -> None:
        labels = {x.id: f"{x.name}, for {x.title}" if x.first else x.name for x in offered}
        self.offer(
            name,
            own_uploads(self.request).filter(kind__in=(Kind.JOINED, Kind.DECLARATIONS)),
            labels,
        )

    def if_offered(self, name: str) -> tuple[str, ...]:
        """The name of a field of earlier files, if it has any."""
        field: Any = self.fields[name]
        return (name,) if field.choices[1:] else ()

    def source_fields(self) -> tuple[str, ...]:
        return ("data", *self.if_offered("upload"))

    def shown_for(self, upload: Upload) -> dict[str, Any]:
        """The values that choose this data, with each of its files apart."""
        if upload.kind == Kind.PAIR and "second_upload" in self.fields:
            return self.shown_for(upload.parts[0]) | {"second_upload": upload.parts[1].id}
        return {"upload": upload.id}

    def file_fields(self) -> Sequence[str]:
        """The field of each of the kept data's files, in the order in which they are read."""
        return ("data", "second") if "second" in self.fields else ("data",)

    def clean(self) -> None:
        """Keep a new file even if another field is wrong, so that it needn't be sent again."""
        stale = self.errors.pop("upload", None)
        try:
            self.kept = self.source()
        except OccamError as error:
            self.refuse(error, "data")
        self.offer_earlier_files()  # a first file has made the browser an owner
        if self.kept:
            self.show_instead(**dict.fromkeys(SOURCES) | self.shown_for(self.kept))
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
        """The new file, if there is one. It gets the recipe of an earlier one that it corrects."""
        chosen: Upload | None = self.cleaned_data.get(earlier)
        if not (file := self.cleaned_data.get(new)):
            return chosen
        upload = self.store(file)
        self.show_instead(**{earlier: upload.id})
        if chosen and (chosen.name == upload.name or _has_just_failed(chosen)):
            carry_recipe(chosen, upload)
        return upload

    def joined(
        self, declarations: "File[bytes] | Upload", first: Upload, second: Upload | None = None
    ) -> Upload:
        """These declarations, new or earlier, with this data."""
        parts = {"kind": Kind.JOINED, "first": first, "second": second}
        if not isinstance(declarations, Upload):
            return self.store(declarations, **parts)
        if declarations.parts == [first, *filter(None, [second])]:
            return declarations
        upload = self.store(
            ContentFile(source_of(declarations).content(), declarations.name), **parts
        )
        if declarations.kind == Kind.DECLARATIONS:
            discard_upload(declarations)
        return upload

    def store(self, file: Any, **fields: object) -> Upload:
        self.stored.append(store(ensure_owner(self.request), file, **fields))
        return self.stored[-1]

    def refuse(self, error: OccamError, field: str | None) -> None:
        self.refusal = error
        self.add_error(field, error.cause)


def _has_just_failed(upload: Upload) -> bool:
    last = jobs_using([upload]).first()
    return bool(last and last.error)
