"""What the forms of all analyses share: the data, the mail, and the way to a job and back."""

from typing import Any, ClassVar

from django import forms
from django.db import IntegrityError
from django.http import HttpRequest

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, OptionError
from jobs.models import Job, Upload
from jobs.models.upload import Kind
from jobs.submitting import store, submit
from occamweb.forms.fields import checkbox, data_file
from occamweb.owners import ensure_owner, own_uploads

_SOURCES = ("upload", "second_upload", "cached", "refr", "testrefr")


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
    """`refusal` is a limit that it ran into, and `failed` the job whose error it shows."""

    analysis: ClassVar[str]
    field_of_option: ClassVar[dict[str, str]]  # for options that one field gives
    our_words: ClassVar[dict[str, dict[str, Any]]] = {}  # for an option, OCCAM's values and ours
    parts: ClassVar[dict[str, tuple[str, ...]]]  # the fields in each part of the page
    takes: ClassVar[tuple[Kind, ...]] = (Kind.FILE, Kind.JOINED)
    bound_field_class = _BoundField

    data = data_file(  # type: ignore[assignment]  # Django moves fields out of the class
        "Data File",
        "A table with a row of column names (CSV, Excel, SPSS or Stata), or a file in "
        "OCCAM's format.",
    )
    upload = earlier_file("Or an earlier file")
    format = checkbox("Return data in CSV format", "Download the CSV as soon as the job finishes.")
    printoptions = checkbox("Print option settings", "List the settings in the report.", True)
    batchOutput = forms.EmailField(
        label="Run in Background, Email Results To",
        help_text="The CSV and any graphs, with a link to the report. You can close the page.",
        required=False,
        max_length=254,
    )
    emailSubject = forms.CharField(
        label="Subject line for email",
        help_text="Blank: the file's name.",
        required=False,
        max_length=200,
    )

    def __init__(
        self, request: HttpRequest, values: Any = None, files: Any = None, initial: Any = None
    ) -> None:
        super().__init__(values, files, initial=initial, label_suffix="")
        self.request = request
        self.kept: Upload | None = None
        self.stored: list[Upload] = []
        self.cached_names: list[list[str]] = []
        self.refusal: OccamError | None = None
        self.failed: Job | None = None
        self.recipe: dict[str, Any] | None = None  # in place of the upload's own
        self.quote = ""  # the line of the file that an error is about
        self.offer_earlier_files()

    @classmethod
    def refilled(cls, request: HttpRequest, job: Job) -> "AnalysisForm":
        """As the job was submitted, and with what was wrong beside its field."""
        form = cls(request, (job.typed or cls.defaults()) | {"upload": job.upload_id})
        form.full_clean()
        if job.error and not job.report_file:
            error = OccamError(**job.error)
            field = form.field_of(error.option or "")
            form.add_error(
                field, f"Line {error.line}: {error.cause}" if error.line else error.cause
            )
            form.failed, form.quote = job, error.quote or ""
        return form

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: field.initial for name, field in cls.base_fields.items()}

    @classmethod
    def values_for(cls, options: dict[str, Any]) -> dict[str, Any]:
        """What to fill in for those of these options that it has a field for."""
        values = {}
        for option in options.keys() & cls.field_of_option.keys():
            words = (
                word
                for word, ours in cls.our_words.get(option, {}).items()
                if ours == options[option]
            )
            values[cls.field_of_option[option]] = next(words, options[option])
        return values

    @classmethod
    def with_defaults(cls, request: HttpRequest, upload: Upload, **changes: Any) -> "AnalysisForm":
        return cls(request, cls.defaults() | changes | {"upload": upload.id})

    @property
    def groups(self) -> dict[str, Group]:
        parts = self.parts | {
            "source": self.source_fields(),
            "mail": ("batchOutput", "emailSubject"),
        }
        return {part: Group(self[name] for name in names) for part, names in parts.items()}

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

    @property
    def needs_preparing(self) -> bool:
        """A file that is sent again shows its recipe, which the sender may have forgotten."""
        if not self.is_valid() or not self.kept:
            return False
        upload = self.kept.prepared
        if upload in self.stored:
            return upload.is_table or bool(upload.recipe)
        return upload.is_table and "iv" not in (upload.recipe or {}) and self.recipe is None

    @property
    def typed(self) -> dict[str, Any]:
        """What it takes to fill the form in again, less its files."""
        return {
            name: self.cleaned_data[name]
            for name, field in self.fields.items()
            if name not in _SOURCES and not isinstance(field, forms.FileField)
        }

    def field_of(self, option: str) -> str:
        return self.field_of_option.get(option, "data")

    def check_option(self, option: str, value: Any) -> None:
        ANALYSES[self.analysis].options(**{option: value})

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
            self._refuse(error, "data")
        self.offer_earlier_files()  # a first file has made the browser an owner
        if self.kept:
            self.show_instead(**dict.fromkeys(_SOURCES) | {"upload": self.kept.id})
        elif not self.errors.keys() & {"data", "decls", *_SOURCES}:
            self.add_error("data", stale or "Choose a data file, or try an example.")
        for option, value in self.chosen().items():
            try:
                self.check_option(option, value)
            except OptionError as error:
                self.add_error(self.field_of_option[option], error.cause)

    def show_instead(self, **values: object) -> None:
        """Change what the form shows if it comes back."""
        sent: Any = self.data  # the values, though a field has the same name
        vars(self)["data"] = changed = sent.copy()  # a field may have several values
        for name, value in values.items():
            changed[name] = value

    def source(self) -> Upload | None:
        return self.new_or_earlier("data", "upload")

    def new_or_earlier(self, new: str, earlier: str) -> Upload | None:
        if file := self.cleaned_data.get(new):
            return self.store(file)
        upload: Upload | None = self.cleaned_data.get(earlier)
        return upload

    def store(self, file: Any, **fields: object) -> Upload:
        self.stored.append(store(ensure_owner(self.request), file, **fields))
        return self.stored[-1]

    def chosen(self) -> dict[str, Any]:
        """The options of `field_of_option`, less those left blank."""
        chosen = {}
        for option, field in self.field_of_option.items():
            value: Any = self.cleaned_data.get(field)
            if option in self.our_words:
                value = self.our_words[option].get(value, value)
            if value not in (None, "", []):
                chosen[option] = value
        return chosen

    def options(self) -> dict[str, Any]:
        """The analysis's options. Those left out take their defaults."""
        return self.chosen() | {"print_settings": self.cleaned_data["printoptions"]}

    def reading(self) -> dict[str, Any]:
        """A script on the old protocol gets its file as it sent it."""
        stored = self.kept and not hasattr(self.request, "is_script") and self.kept.prepared.recipe
        recipe = stored if self.recipe is None else self.recipe
        if (seed := self.cleaned_data.get("seed")) is not None:  # on a form that has one
            recipe = (recipe or {}) | {"seed": seed}
        return {"recipe": recipe} if recipe else {}

    def submit(self) -> Job | None:
        """None if the form has errors, or is refused."""
        if not self.is_valid() or not self.kept:
            return None
        ensure_owner(self.request)
        typed = self.typed
        mail = typed["batchOutput"], typed["emailSubject"]
        try:
            return submit(self.kept, self.analysis, self.reading(), self.options(), typed, *mail)
        except OccamError as error:
            self._refuse(error, None)
        except IntegrityError:
            self.add_error("data", "The file was deleted just now. Choose it again.")
        return None

    def _refuse(self, error: OccamError, field: str | None) -> None:
        self.refusal = error
        self.add_error(field, error.cause)
