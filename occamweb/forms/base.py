"""What the forms of all analyses share: the mail, and the way to a job and back."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from django import forms
from django.db import IntegrityError
from django.forms.forms import DeclarativeFieldsMetaclass
from django.http import HttpRequest
from django.urls import reverse

from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import OccamError, OptionError
from engine.options import OptionField, Options
from jobs.models import Job, Upload
from jobs.models.job import Purpose
from jobs.submitting import submit
from occamweb.checking import cause_of
from occamweb.forms.fields import MOST_TO_TICK, NamesField, checkbox
from occamweb.forms.layout import Disclosure, Fieldset, Group, Layout
from occamweb.forms.option_fields import form_fields, form_values, option_value
from occamweb.forms.source import SOURCES, SourceForm
from occamweb.owners import ensure_owner, once_of, own_jobs
from occamweb.preparing import changes, has_present_recipe, stored_recipe

_MAIL = ("batchOutput", "emailSubject")


class _WithOptionFields(DeclarativeFieldsMetaclass):
    """Gives a form the fields of the options that its layout names."""

    def __init__(self: Any, *args: Any) -> None:
        super().__init__(*args)
        if not hasattr(self, "analysis"):
            return
        named = {name for parts in self.page.values() for part in parts for name in part.names}
        self.option_fields, made = {}, dict[str, forms.Field]()
        for name, field in self.declared_options().shown().items():
            if not named.isdisjoint([name, *(own := form_fields(field))]):
                self.option_fields[name] = field
                made |= own
        self.base_fields = self.declared_fields | made


class AnalysisForm(SourceForm, metaclass=_WithOptionFields):
    """A form is its `page`: a layout of options, and of any fields of its own, by name.

    `repeated` is the job that it was filled in from, and `failed` one whose error it shows.
    """

    analysis: ClassVar[str]
    menu_name: ClassVar[str]
    menu_hint: ClassVar[str]
    help_page: ClassVar[str]  # in docs/
    introduction: ClassVar[str]
    verb: ClassVar[str] = ""  # on its button, if not the analysis's title
    page: ClassVar[Layout]
    option_fields: ClassVar[dict[str, OptionField]]

    format = checkbox("Return data in CSV format", "Download the CSV as soon as the job finishes.")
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
    recipe_of = forms.UUIDField(required=False)  # a job whose recipe is used, and not the data's

    def __init__(self, request: HttpRequest, values: Any = None, files: Any = None) -> None:
        super().__init__(request, values, files)
        self.cached_names: list[list[str]] = []
        self.failed: Job | None = None
        self.repeated: Job | None = None
        self.recipe: dict[str, Any] | None = None  # in place of the upload's own
        self.quotes: dict[
            str, str
        ] = {}  # for a field, the line of the file that its error is about

    @classmethod
    def refilled(cls, request: HttpRequest, job: Job) -> "AnalysisForm":
        """The job's form as it was sent, with any values in the address, and with its error."""
        values = cls.values_of(job) | cls._in_address(request) | {"upload": job.upload_id}
        form = cls(request, values | {"recipe_of": job.id if job.has_own_recipe else None})
        form.repeated = job
        form.full_clean()
        if (error := job.problem) and not job.report_file and not error.questions:  # shown apart
            form.add_error(field := form.field_at_fault(error), cause_of(error))
            form.failed, form.quotes = job, {field: error.quote or ""}
        return form

    @classmethod
    def values_of(cls, job: Job) -> dict[str, Any]:
        """What was typed for a job; or for a script's, what would have been."""
        if job.typed:
            return dict(job.typed)
        reading, values = (
            job.request["reading"],
            cls.defaults() | cls.values_for(job.request["options"]),
        )
        values |= {
            "functionvalues": reading.get("function_values"),
            "item_list": reading.get("item_list"),
        }
        if hasattr(job, "mail"):
            values |= dict(zip(_MAIL, (job.mail.address, job.mail.subject), strict=True))
        return values

    @classmethod
    def repeating(
        cls, request: HttpRequest, job: Job, options: Mapping[str, Any], recipe: Recipe
    ) -> "AnalysisForm":
        """The job's form, ready to send again with these options changed and this recipe."""
        form = cls(
            request, cls.values_of(job) | cls.values_for(options) | {"upload": job.upload_id}
        )
        form.recipe = recipe.as_dict()
        return form

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: field.initial for name, field in cls.base_fields.items()}

    @classmethod
    def declared_options(cls) -> type[Options]:
        return ANALYSES[cls.analysis].options

    @classmethod
    def values_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """What to fill in for those of these options that it has a field for."""
        values: dict[str, Any] = {}
        for name in (name for name in options if name in cls.option_fields):
            values |= form_values(cls.option_fields[name], options[name])
        return values

    @classmethod
    def with_defaults(cls, request: HttpRequest, upload: Upload, **changes: Any) -> "AnalysisForm":
        return cls(request, cls.defaults() | changes | {"upload": upload.id})

    @classmethod
    def address(cls, upload: Upload, options: Mapping[str, Any] | None = None) -> str:
        """The form's address, with this data chosen and these options filled in."""
        values = {name: each for name, each in cls.values_for(options or {}).items() if each}
        return reverse(cls.analysis, query={"upload": upload.id, **values})

    @classmethod
    def at_address(cls, request: HttpRequest) -> "AnalysisForm":
        form = cls(request)
        form.initial = cls._in_address(request)
        with suppress(forms.ValidationError):
            if upload := form.fields["upload"].clean(form.initial.get("upload")):
                form.initial |= form.shown_for(upload)
        return form

    @classmethod
    def _in_address(cls, request: HttpRequest) -> dict[str, Any]:
        """The values in the request's address. A link can't say where the results are mailed."""
        several = NamesField | forms.MultipleChoiceField
        return {
            name: request.GET.getlist(name) if isinstance(field, several) else request.GET[name]
            for name, field in cls.base_fields.items()
            if name in request.GET and name not in _MAIL
        }

    @property
    def folds_shown(self) -> list[Disclosure]:
        """The layout, with the fields that its names stand for."""

        columns = self.columns
        for own in self.fields.values():
            if isinstance(own, NamesField):
                own.offered = columns if len(columns) <= MOST_TO_TICK else ()

        def fields_of(name: str) -> list[forms.BoundField]:
            if isinstance(self.fields.get(name), forms.ModelChoiceField) and not self.if_offered(
                name
            ):
                return []
            field = self.option_fields.get(name)
            return [self[each] for each in (form_fields(field) if field else [name])]

        def group(part: Fieldset) -> Group:
            return Group((field for name in part.names for field in fields_of(name)), part.legend)

        layout = {**self.page, "Email the results": [Fieldset(_MAIL)]}
        return [Disclosure(title, list(map(group, parts))) for title, parts in layout.items()]

    @property
    def prepared_recipe(self) -> Recipe:
        return stored_recipe(upload) if (upload := self.chosen_data) else Recipe()

    @property
    def columns(self) -> list[str]:
        """The chosen data's predictors, as far as they are known."""
        recipe, upload = self.prepared_recipe, self.chosen_data
        if recipe.iv is not None or not upload or not upload.columns:
            return list(recipe.iv or ())
        declared = (x["name"] for x in (upload.summary or {})["variables"] if x.get("dv"))
        unused = {*declared, *recipe.every_outcome, *recipe.ignore}
        return [name for name in upload.columns if name not in unused]

    @property
    def sources(self) -> Group:
        """When other data is chosen, htmx fetches the parts of the page that depend on it."""
        lists = (
            self[x].auto_id + "-list"
            for x, own in self.fields.items()
            if isinstance(own, NamesField)
        )
        parts = ",".join(f"#{each}" for each in ("of-data", *lists))
        asking = {"hx-get": reverse(self.analysis), "hx-swap": "none", "hx-select-oob": parts}
        self.fields["upload"].widget.attrs |= asking
        return super().sources

    @property
    def other_recipe(self) -> str:
        """How the data's recipe differs from that of the job which is repeated."""
        if (job := self.repeated) and job.has_own_recipe and not has_present_recipe(job):
            return "This job brought a preparation of its own."
        return changes(job) if job else ""

    @property
    def suggestion(self) -> str:
        """The setting with which the job that was refused would run, as the page words it."""
        error = self.failed.problem if self.failed else None
        if not error or not error.option or error.suggestion is None:
            return ""
        return f"{self[self.field_of(error.option)].label} {error.suggestion}"

    @property
    def download(self) -> str | None:
        """The suffix of the report to download as soon as the job finishes."""
        return "csv" if self.cleaned_data["format"] else None

    @property
    def needs_preparing(self) -> bool:
        """Whether the preparation page comes first, as it does for a table that has no roles yet.

        A file that is sent again shows its recipe too, which the sender may have forgotten.
        """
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
            if name not in (*SOURCES, "recipe_of") and not isinstance(field, forms.FileField)
        }

    def field_of(self, option: str) -> str:
        """The field beside which an error about this option is shown."""
        field = self.option_fields.get(option)
        return field.form_field if field and field.form_field in self.fields else "data"

    def field_at_fault(self, error: OccamError) -> str:
        files = self.file_fields()
        if error.option in self.option_fields or error.file is None or error.file >= len(files):
            return self.field_of(error.option or "")
        return files[error.file]

    def clean(self) -> None:
        """Check each option alone, so that every wrong field is shown, and then all together."""
        super().clean()
        if self.kept and (job_id := self.cleaned_data.get("recipe_of")):
            self.repeated = own_jobs(self.request).filter(id=job_id, upload=self.kept).first()
            self.recipe = self.repeated.recipe.as_dict() if self.repeated else self.recipe
        for option, value in self.chosen().items():
            try:
                self.declared_options().checked(option, value)
            except OptionError as error:
                self.add_error(self.field_of(option), error.cause)
        try:
            ANALYSES[self.analysis].options.of(self.options())
        except OptionError as error:
            if (field := self.field_of(error.option or "")) not in self.errors:
                self.add_error(field, error.cause)

    def chosen(self) -> dict[str, Any]:
        """The options that its fields give, less those left blank."""
        values = {x: option_value(own, self.cleaned_data) for x, own in self.option_fields.items()}
        return {name: value for name, value in values.items() if value is not None}

    def options(self) -> dict[str, Any]:
        """The analysis's options. Those left out take their defaults."""
        return self.chosen()

    def reading(self) -> dict[str, Any]:
        """How the job is to read and prepare its data."""
        stored = self.kept and self.kept.prepared.recipe
        recipe = stored if self.recipe is None else self.recipe
        return {"recipe": recipe} if recipe else {}

    def submit(self) -> Job | None:
        """Queue the job and return it, or None if the form has errors or is refused."""
        if not self.is_valid() or not self.kept:
            return None
        ensure_owner(self.request)
        typed = self.typed
        mail = typed["batchOutput"], typed["emailSubject"]
        request = self.analysis, self.reading(), self.options()
        try:
            return submit(
                self.kept, *request, typed, *mail, purpose=Purpose.FORM, once=once_of(self.request)
            )
        except OccamError as error:
            self.refuse(error, None)
        except IntegrityError:
            self.add_error("data", "The file was deleted just now. Choose it again.")
        return None
