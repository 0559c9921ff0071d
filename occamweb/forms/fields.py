"""The kinds of field that the forms are made of."""

from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import ProhibitNullCharactersValidator

from engine.errors import shorten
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


def number(placeholder: float | str, **attributes: object) -> forms.NumberInput:
    """The default is only a placeholder, so that the file's own setting applies."""
    return forms.NumberInput({"placeholder": placeholder, **attributes})


def count_field(label: str, explanation: str, usual: int | str) -> forms.IntegerField:
    widget = number(usual, min=1)
    return forms.IntegerField(label=label, help_text=explanation, required=False, widget=widget)


def number_field(label: str, explanation: str, usual: float | str = "None") -> forms.FloatField:
    widget = number(usual)
    return forms.FloatField(label=label, help_text=explanation, required=False, widget=widget)


def seed_field(explanation: str) -> forms.IntegerField:
    return forms.IntegerField(
        label="Seed",
        help_text=explanation,
        required=False,
        min_value=0,
        max_value=2**53,
        widget=number(1),
    )


def exact_text(label: str, explanation: str, rows: int = 1) -> forms.CharField:
    """For names of models and states, which a phone must not correct."""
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


class SettingsField(NamesField):
    """Such as "race = white; site = north", as a dict whose values `inner` has cleaned."""

    def __init__(self, label: str, explanation: str, inner: forms.Field) -> None:
        super().__init__(label, explanation)
        self._inner = inner

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "; ".join(f"{name} = {own}" for name, own in value.items())
        return value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, dict):
            return value or None
        found = {}
        for clause in super().to_python(value) or ():
            name, _, own = (part.strip() for part in clause.partition("="))
            if not name or not own:
                raise forms.ValidationError(
                    f'"{shorten(clause)}" must be a column, then "=" and a value.'
                )
            found[name] = self._inner.clean(own)
        return found or None
