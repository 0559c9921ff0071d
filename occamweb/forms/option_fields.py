"""Making form fields from declared options, and turning values into options and back."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator

from engine.errors import OptionError
from engine.options import OptionField
from occamweb.forms.fields import NamesField, checkbox, choice, exact_text

_WORDS = {None: "", True: "yes", False: "no"}


def form_fields(field: OptionField) -> dict[str, forms.Field]:
    """The fields that give an option, by name: one, or a checkbox for each item of its list."""
    if ticks := field.option.ticks:
        return {
            x.field: checkbox(x.label, x.help, key in field.default) for key, x in ticks.items()
        }
    return {field.form_field: _form_field(field)}


def option_value(field: OptionField, cleaned: Mapping[str, Any]) -> Any:
    """The option that a form's cleaned values give. None if it is blank or wrong."""
    option = field.option
    if option.ticks:
        return [item for item, tick in option.ticks.items() if cleaned.get(tick.field)]
    if (value := cleaned.get(field.form_field)) in (None, "", []):
        return None
    if field.shape == "one" and (labels := _labels(field)):
        return next(ours for ours in labels if _word(field, ours) == value)
    return not value if option.negated else value


def form_values(field: OptionField, value: Any) -> dict[str, Any]:
    """What to fill in to give an option this value."""
    if ticks := field.option.ticks:
        return {tick.field: item in value for item, tick in ticks.items()}
    if field.shape == "one" and _labels(field):
        return {field.form_field: _word(field, value)}
    if field.option.rows > 1 and isinstance(value, list | tuple):
        return {field.form_field: "\n".join(value)}
    return {field.form_field: not value if field.option.negated else value}


def _form_field(field: OptionField) -> forms.Field:
    option, labels = field.option, _labels(field)
    label, explanation = option.label, option.help
    if field.shape == "list" and labels:
        return forms.MultipleChoiceField(
            label=label,
            help_text=f"{explanation} With none ticked: {field.usual}.",
            choices=labels,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
    if labels:
        told = f" {labels[None]}: {field.when_blank}." if None in labels and field.usual else ""
        menu = {_word(field, value): text for value, text in labels.items()}
        return choice(label, explanation + told, menu, _word(field, field.default))
    if field.kind is bool:
        return checkbox(label, explanation, field.default != option.negated)
    is_names = field.shape == "list" and option.rows == 1
    if field.shape != "one" and not is_names:
        how = "several on a line each" if option.rows > 1 else "a semicolon between several"
        explanation += f" Put {how}."
    if option.in_file or isinstance(option.usual, str):
        explanation += f" Blank: {field.when_blank}."
    if field.shape == "one" and field.kind in (int, float):
        kind = forms.IntegerField if field.kind is int else forms.FloatField
        return kind(label=label, help_text=explanation, required=False, widget=_number(field))
    if field.shape == "mapping":
        return _EntriesField(field, explanation)
    if is_names:
        return NamesField(label, explanation, other=option.metavar != "COLUMN")
    text = exact_text(label, explanation, option.rows)
    text.widget.attrs |= {"list": "column-names"} if option.metavar == "COLUMN" else {}
    return text


def _number(field: OptionField) -> forms.NumberInput:
    """An input whose arrows stop at the bounds. The default is a placeholder, not a value."""
    bounds = field.bounds
    ends = {"min": bounds.ge or bounds.gt or 0, "max": bounds.le or bounds.lt} if bounds else {}
    usual = "" if isinstance(field.option.usual, str) else field.usual
    limits = {name: end for name, end in ends.items() if end is not None}
    return forms.NumberInput({"placeholder": usual, **limits})


def _labels(field: OptionField) -> Mapping[Any, str]:
    """Each value of a menu, with its label. Empty if the field is no menu."""
    blank = {None: "Automatic"} if field.choices and field.optional else {}
    return field.option.labels or {**blank, **{x: x.capitalize() for x in field.choices}}


def _word(field: OptionField, value: Any) -> str:
    """What the form sends for a value of a menu."""
    word: str = {**_WORDS, **(field.option.words or {})}.get(value, value)
    return word


class _EntriesField(forms.CharField):
    """Entries such as "race = white; site = north", as a dict, with which it is filled in again."""

    def __init__(self, field: OptionField, explanation: str) -> None:
        widget = exact_text("", "", field.option.rows).widget
        label = field.option.label
        super().__init__(label=label, help_text=explanation, required=False, widget=widget)
        self._option, self._is_numbers = field.option, field.kind is float
        self._between = "\n" if field.option.rows > 1 else "; "

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._between.join(self._option.spell(*entry) for entry in value.items())
        return value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, dict):
            return value or None
        # Django's own check would see only the dict's repr, which hides a NUL.
        ProhibitNullCharactersValidator()(value)
        try:
            texts = filter(str.strip, (value or "").split(self._between[0]))
            entries = dict(self._option.parse(text.strip()) for text in texts)
        except OptionError as error:
            raise forms.ValidationError(error.cause) from None
        if self._is_numbers:
            entries = {name: forms.FloatField().clean(text) for name, text in entries.items()}
        return entries or None
