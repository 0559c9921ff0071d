"""What the forms of all analyses share: the data file, and the way to a job and back."""

from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.core.files import File
from django.http import HttpRequest

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, OptionError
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


def number(placeholder: float | str, **attributes: object) -> forms.NumberInput:
    """The default is only a placeholder, so that the file's own setting applies."""
    return forms.NumberInput({"placeholder": placeholder, **attributes})


def exact_text(label: str, explanation: str, rows: int = 1) -> forms.CharField:
    """For names of models and states, which a phone must not correct."""
    attributes = {"spellcheck": "false", "autocapitalize": "off"}
    widget = (
        forms.Textarea({"rows": rows, **attributes}) if rows > 1 else forms.TextInput(attributes)
    )
    return forms.CharField(label=label, help_text=explanation, required=False, widget=widget)


def data_file(label: str, explanation: str) -> forms.FileField:
    widget = forms.FileInput({"data-max-bytes": settings.MAX_UPLOAD_BYTES})
    return forms.FileField(label=label, help_text=explanation, required=False, widget=widget)


class _BoundField(forms.BoundField):
    @property
    def auto_id(self) -> str:
        """Some of OCCAM's field names have spaces, which an id can't."""
        return super().auto_id.replace(" ", "-")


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
    field_of_option: ClassVar[dict[str, str]]  # for options that one field gives
    our_words: ClassVar[dict[str, dict[str, str]]] = {}  # for an option, OCCAM's values and ours
    parts: ClassVar[dict[str, tuple[str, ...]]]  # the fields in each part of the page
    bound_field_class = _BoundField

    data = data_file(  # type: ignore[assignment]  # Django moves fields out of the class
        "Data File", "Variables and rows in OCCAM's format: a text file, which may be zipped."
    )
    upload = forms.ModelChoiceField(
        Upload.objects.none(),
        required=False,
        widget=forms.HiddenInput,
        error_messages={"invalid_choice": "The earlier file is not available. Choose it again."},
    )
    format = checkbox("Return data in CSV format", "Download the CSV as soon as the job finishes.")
    printoptions = checkbox("Print option settings", "List the settings in the report.", True)

    def __init__(self, request: HttpRequest, values: Any = None, files: Any = None) -> None:
        super().__init__(values, files, label_suffix="")
        self.request = request
        self.kept: Upload | None = None
        self.failed: Job | None = None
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
            form.failed, form.quote = job, error.quote or ""
        return form

    @classmethod
    def with_defaults(cls, request: HttpRequest, upload: Upload, **changes: Any) -> "AnalysisForm":
        values = {name: field.initial for name, field in cls.base_fields.items()}
        return cls(request, values | changes | {"upload": upload.id})

    @property
    def file_field(self) -> forms.BoundField:
        return self["data"]

    @property
    def groups(self) -> dict[str, Group]:
        return {part: Group(self[name] for name in names) for part, names in self.parts.items()}

    @property
    def suggestion(self) -> str:
        """The setting with which the job that was refused would run, as the page words it."""
        error = OccamError(**self.failed.error) if self.failed and self.failed.error else None
        if not error or not error.option or error.suggestion is None:
            return ""
        return f"{self[self.field_of_option[error.option]].label} {error.suggestion}"

    @property
    def download(self) -> str | None:
        """The suffix of the report to download as soon as the job finishes."""
        return "csv" if self.cleaned_data["format"] else None

    def clean(self) -> None:
        self._clean_file()
        for option, value in self.chosen().items():
            try:
                ANALYSES[self.analysis].options(**{option: value})
            except OptionError as error:
                self.add_error(self.field_of_option[option], error.cause)

    def chosen(self) -> dict[str, Any]:
        """The options of `field_of_option`, less those left blank."""
        chosen = {}
        for option, field in self.field_of_option.items():
            value: Any = self.cleaned_data.get(field)
            value = self.our_words.get(option, {}).get(value, value)
            if value not in (None, ""):
                chosen[option] = value
        return chosen

    def options(self) -> dict[str, Any]:
        """The analysis's options. Those left out take their defaults."""
        return self.chosen() | {"print_settings": self.cleaned_data["printoptions"]}

    def reading(self) -> dict[str, Any]:
        return {}

    def new_file(self) -> "File[bytes] | None":
        file: File[bytes] | None = self.cleaned_data.get("data")
        return file

    def submit(self) -> Job:
        assert self.kept, "only a valid form can be submitted"
        ensure_owner(self.request)
        typed = {
            name: self.cleaned_data[name]
            for name, field in self.fields.items()
            if name != "upload" and not isinstance(field, forms.FileField)
        }
        return submit(self.kept, self.analysis, self.reading(), self.options(), typed)

    def _clean_file(self) -> None:
        """Keep a new file even if another field is wrong, so that it needn't be sent again."""
        self.kept = self.cleaned_data.get("upload")
        stale, file = self.errors.pop("upload", None), self.new_file()
        if file and file.size > settings.MAX_UPLOAD_BYTES:
            self.add_error(
                "data", f"The limit is {settings.MAX_UPLOAD_BYTES:,} bytes. Zip the file."
            )
        elif file:
            self.kept = Upload.store(ensure_owner(self.request), file.name or "", file)
        elif not self.kept and "data" not in self.errors:
            self.add_error("data", stale or "Choose a data file, or try an example.")


class DatasetForm(AnalysisForm):
    """For an analysis of one file."""

    functionvalues = checkbox(
        "Weights are function values", "The last column holds a function's values, not counts."
    )
    skipnominal = checkbox("(but don't print variable definitions)")

    def options(self) -> dict[str, Any]:
        typed = self.cleaned_data
        listed = typed["printoptions"] and not typed["skipnominal"]
        return super().options() | {"print_variables": listed}

    def reading(self) -> dict[str, Any]:
        return {"function_values": self.cleaned_data["functionvalues"]}
