"""The kinds of field that the forms are made of."""

from django import forms
from django.conf import settings

from jobs.limits import MEGABYTE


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
    attributes = {"spellcheck": "false", "autocapitalize": "off"}
    widget = (
        forms.Textarea({"rows": rows, **attributes}) if rows > 1 else forms.TextInput(attributes)
    )
    return forms.CharField(label=label, help_text=explanation, required=False, widget=widget)


def data_file(label: str, explanation: str) -> forms.FileField:
    widget = forms.FileInput({"data-max-bytes": int(settings.LIMITS.upload_mb * MEGABYTE)})
    return forms.FileField(label=label, help_text=explanation, required=False, widget=widget)
