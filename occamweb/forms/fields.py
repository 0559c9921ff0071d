"""The kinds of field that the forms are made of."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import ProhibitNullCharactersValidator

from jobs.limits import MEGABYTE

_UNCORRECTED = {"spellcheck": "false", "autocapitalize": "off"}


def checkbox(label: str, explanation: str = "", ticked: bool = False) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=explanation, initial=ticked, required=False)


def choice(
    label: str, explanation: str, choices: dict[str, str], initial: str = ""
) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, help_text=explanation, choices=choices, initial=initial, required=False
    )


def exact_text(label: str, explanation: str, rows: int = 1) -> forms.CharField:
    """A text field for names of models and states, which a phone must not correct."""
    area = forms.Textarea({"rows": rows, **_UNCORRECTED})
    widget = area if rows > 1 else forms.TextInput(_UNCORRECTED)
    return forms.CharField(label=label, help_text=explanation, required=False, widget=widget)


def data_file(label: str, explanation: str) -> forms.FileField:
    widget = forms.FileInput({"data-max-bytes": int(settings.LIMITS.upload_mb * MEGABYTE)})
    return forms.FileField(label=label, help_text=explanation, required=False, widget=widget)


class NamesField(forms.CharField):
    """Names with semicolons between them, as a list. A job's form is filled in with that again."""

    def __init__(self, label: str, explanation: str) -> None:
        widget = forms.TextInput(_UNCORRECTED)
        super().__init__(label=label, help_text=explanation, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return "; ".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(value) or None
        # Django's own check would see only the list's repr, which hides a NUL.
        ProhibitNullCharactersValidator()(value)
        return [each.strip() for each in (value or "").split(";") if each.strip()] or None
