"""What the forms of all analyses share: the data file, and the way to a job and back."""

from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.http import HttpRequest

from engine.errors import OccamError
from jobs.models import Job, Upload
from jobs.tasks import submit
from occamweb.owners import ensure_owner, own_uploads


def checkbox(label: str, explanation: str = "", ticked: bool = False) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=explanation, initial=ticked, required=False)


def choice(
    label: str, explanation: str, choices: dict[str, str], initial: str = ""
) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, help_text=explanation, choices=choices, initial=initial, required=False
    )


class Group(list[forms.BoundField]):
    @property
    def noteworthy(self) -> bool:
        """Whether it should be unfolded, because a field is wrong or not at its default."""
        return any(
            field.errors
            or (field.form.is_bound and (field.value() or None) != (field.initial or None))
            for field in self
        )


class AnalysisForm(forms.Form):
    analysis: ClassVar[str]
    field_of_option: ClassVar[dict[str, str]]
    layout: ClassVar[dict[str, tuple[str, ...]]]  # the fields in each part of the page

    data = forms.FileField(  # type: ignore[assignment]  # Django moves fields out of the class
        label="Data File",
        help_text="Variables and rows in OCCAM's format: a text file, which may be zipped.",
        required=False,
        widget=forms.FileInput({"data-max-bytes": settings.MAX_UPLOAD_BYTES}),
    )
    upload = forms.ModelChoiceField(
        Upload.objects.none(),
        required=False,
        widget=forms.HiddenInput,
        error_messages={"invalid_choice": "The earlier file is not available. Choose it again."},
    )
    functionvalues = checkbox(
        "Weights are function values", "The last column holds a function's values, not counts."
    )
    format = checkbox("Return data in CSV format", "Download the CSV as soon as the job finishes.")
    printoptions = checkbox(
        "Print option settings", "List settings and variables in the report.", True
    )
    skipnominal = checkbox("(but don't print variable definitions)")

    def __init__(self, request: HttpRequest, values: Any = None, files: Any = None) -> None:
        super().__init__(values, files, label_suffix="")
        self.request = request
        self.kept: Upload | None = None
        self.quote = ""  # the line of the file that an error is about
        self.fields["upload"].queryset = own_uploads(request)  # type: ignore[attr-defined]

    @classmethod
    def refilled(cls, request: HttpRequest, job: Job) -> "AnalysisForm":
        """As the job was submitted, and with what was wrong beside its field."""
        form = cls(request, job.typed | {"upload": job.upload_id})
        form.full_clean()
        if job.error and not job.report_file:
            error = OccamError(**job.error)
            field = cls.field_of_option.get(error.option or "", "data")
            form.add_error(
                field, f"Line {error.line}: {error.cause}" if error.line else error.cause
            )
            form.quote = error.quote or ""
        return form

    @classmethod
    def with_defaults(cls, request: HttpRequest, upload: Upload, **changes: str) -> "AnalysisForm":
        values = {name: field.initial for name, field in cls.base_fields.items()}
        return cls(request, values | changes | {"upload": upload.id})

    @property
    def file_field(self) -> forms.BoundField:
        return self["data"]

    @property
    def groups(self) -> dict[str, Group]:
        return {part: Group(self[name] for name in names) for part, names in self.layout.items()}

    def clean(self) -> None:
        """Keep a new file even if another field is wrong, so that it needn't be sent again."""
        file, self.kept = self.cleaned_data.get("data"), self.cleaned_data.get("upload")
        stale = self.errors.pop("upload", None)
        if file and file.size > settings.MAX_UPLOAD_BYTES:
            self.add_error(
                "data", f"The limit is {settings.MAX_UPLOAD_BYTES:,} bytes. Zip the file."
            )
        elif file:
            self.kept = Upload.store(ensure_owner(self.request), file.name, file)
        elif not self.kept and "data" not in self.errors:
            self.add_error("data", stale or "Choose a data file, or try an example.")

    def options(self) -> dict[str, Any]:
        """The analysis's options. Those left out take their defaults."""
        raise NotImplementedError

    def submit(self) -> Job:
        assert self.kept, "only a valid form can be submitted"
        ensure_owner(self.request)
        typed = {k: v for k, v in self.cleaned_data.items() if k not in ("data", "upload")}
        reading = {"function_values": typed["functionvalues"]}
        return submit(self.kept, self.analysis, reading, self.options(), typed)
