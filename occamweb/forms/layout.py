"""How a form's fields are laid out on its page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django import forms

IN_SIGHT = ""


class Fieldset(NamedTuple):
    """The names of options, or of fields, that stand side by side."""

    names: Iterable[str]
    legend: str = ""


Layout = Mapping[str, Sequence[Fieldset]]
"""The parts that are `IN_SIGHT`, and those that are folded away under each title."""


class Group(list[forms.BoundField]):
    """A form's fields that stand side by side."""

    def __init__(self, fields: Iterable[forms.BoundField], legend: str = "") -> None:
        super().__init__(fields)
        self.legend = legend

    @property
    def noteworthy(self) -> bool:
        """Whether it should be unfolded, because a field is wrong or not at its default."""
        return any(
            each.errors or (each.value() or None) != (each.field.initial or None) for each in self
        )


class Disclosure(NamedTuple):
    """Groups that are folded away under a title, or in sight if that is empty."""

    title: str
    groups: list[Group]

    @property
    def noteworthy(self) -> bool:
        return any(group.noteworthy for group in self.groups)
