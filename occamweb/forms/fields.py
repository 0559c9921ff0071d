"""The kinds of field that the forms are made of."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import ProhibitNullCharactersValidator

from jobs.limits import MEGABYTE

MOST_TO_TICK = 500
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


class _TickedOrTyped(forms.TextInput):
    """Gives the text that was typed, or a list if any names were ticked."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        ticked = data.getlist(f"{name}-ticked") if hasattr(data, "getlist") else []
        return [*ticked, *_split(data.get(name))] if ticked else data.get(name)


class NamesField(forms.CharField):
    """A list of names, which are ticked among those `offered`, or else typed with semicolons.

    If they can be `other` things than columns, they can always be typed too.
    """

    def __init__(self, label: str, explanation: str, other: bool) -> None:
        widget = _TickedOrTyped(_UNCORRECTED)
        super().__init__(label=label, help_text=explanation, required=False, widget=widget)
        self.other = other
        self.offered: Sequence[str] = ()

    def prepare_value(self, value: Any) -> Any:
        if self.offered:
            return self.names(value)
        return "; ".join(value) if isinstance(value, list | tuple) else value

    def names(self, value: Any) -> list[str]:
        return list(value) if isinstance(value, list | tuple) else _split(value)

    def to_python(self, value: Any) -> Any:
        # Django's own check would see only the list's repr, which hides a NUL.
        ProhibitNullCharactersValidator()("".join(names := self.names(value)))
        return names or None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return set(self.names(initial)) != set(self.names(data))


def _split(text: str | None) -> list[str]:
    return [each.strip() for each in (text or "").split(";") if each.strip()]
