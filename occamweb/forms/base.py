"""What the forms of all analyses share: the mail, and the way to a job and back."""

from typing import Any, ClassVar

from django import forms
from django.db import IntegrityError
from django.http import HttpRequest
from django.urls import reverse

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, OptionError
from jobs.models import Job, Upload
from jobs.submitting import submit
from occamweb.forms.fields import NamesField, checkbox
from occamweb.forms.layout import Disclosure, Fieldset, Layout, folds_of
from occamweb.forms.source import SOURCES, SourceForm
from occamweb.owners import ensure_owner

_MAIL = ("batchOutput", "emailSubject")


class AnalysisForm(SourceForm):
    """`failed` is the job whose error it shows."""

    analysis: ClassVar[str]
    menu_name: ClassVar[str]
    help_page: ClassVar[str]  # in docs/
    introduction: ClassVar[str]
    verb: ClassVar[str] = ""  # on its button, if not the analysis's title
    field_of_option: ClassVar[dict[str, str]]  # for options that one field gives
    our_words: ClassVar[dict[str, dict[str, Any]]] = {}  # for an option, OCCAM's values and ours
    page: ClassVar[Layout]

    format = checkbox("Return data in CSV format", "Download the CSV as soon as the job finishes.")
    printoptions = checkbox("Print option settings", "List the settings in the report.", True)
    batchOutput = forms.EmailField(
        label="Run in Background, Email Results To",
        help_text="The CSV and any graphs, with a link to the report. They show the columns' "
        "states and counts of cases, but no values of nearly unique columns, such as names. The "
        "mail and the job's page say how many rows describe under five cases.",
        required=False,
        max_length=254,
    )
    emailSubject = forms.CharField(
        label="Subject line for email",
        help_text="Blank: the file's name.",
        required=False,
        max_length=200,
    )

    def __init__(self, request: HttpRequest, values: Any = None, files: Any = None) -> None:
        super().__init__(request, values, files)
        self.cached_names: list[list[str]] = []
        self.failed: Job | None = None
        self.recipe: dict[str, Any] | None = None  # in place of the upload's own
        self.quote = ""  # the line of the file that an error is about

    @classmethod
    def refilled(cls, request: HttpRequest, job: Job) -> "AnalysisForm":
        """As the job was submitted, but for the address's values, and with what was wrong."""
        values = (job.typed or cls.defaults()) | cls._in_address(request)
        form = cls(request, values | {"upload": job.upload_id})
        form.full_clean()
        if job.error and not job.report_file and not job.error.get("questions"):  # shown apart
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

    @classmethod
    def address(cls, upload: Upload, options: dict[str, Any] | None = None) -> str:
        """Of the form, with this data chosen and these options filled in."""
        values = {name: each for name, each in cls.values_for(options or {}).items() if each}
        return reverse(cls.analysis, query={"upload": upload.id, **values})

    @classmethod
    def at_address(cls, request: HttpRequest) -> "AnalysisForm":
        form = cls(request)
        form.initial = cls._in_address(request)
        return form

    @classmethod
    def _in_address(cls, request: HttpRequest) -> dict[str, Any]:
        """A link can't say where the results are mailed."""
        several = NamesField | forms.MultipleChoiceField
        return {
            name: request.GET.getlist(name) if isinstance(field, several) else request.GET[name]
            for name, field in cls.base_fields.items()
            if name in request.GET and name not in _MAIL
        }

    @property
    def folds_shown(self) -> list[Disclosure]:
        return folds_of(self, {**self.page, "Email the results": [Fieldset(_MAIL)]})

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
            if name not in SOURCES and not isinstance(field, forms.FileField)
        }

    def field_of(self, option: str) -> str:
        return self.field_of_option.get(option, "data")

    def check_option(self, option: str, value: Any) -> None:
        ANALYSES[self.analysis].options(**{option: value})

    def clean(self) -> None:
        super().clean()
        for option, value in self.chosen().items():
            try:
                self.check_option(option, value)
            except OptionError as error:
                self.add_error(self.field_of_option[option], error.cause)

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
        stored = self.kept and self.kept.prepared.recipe
        recipe = stored if self.recipe is None else self.recipe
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
            self.refuse(error, None)
        except IntegrityError:
            self.add_error("data", "The file was deleted just now. Choose it again.")
        return None
