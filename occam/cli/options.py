"""Making a command's flags from declared options, and reading their values back."""

import inspect
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from engine.errors import OccamError, OptionError
from engine.options import OptionField
from occam.cli.errors import explained, fail

Command = Callable[..., None]


class Flags:
    """Some options as a command's parameters. Each is None unless it is given.

    A parameter has its option's name, unless that is `taken` by other flags of the command.
    """

    def __init__(self, fields: Iterable[OptionField], taken: Container[str] = ()) -> None:
        self.fields = {f"own_{x.name}" if x.name in taken else x.name: x for x in fields}

    def parameters(self) -> list[inspect.Parameter]:
        """A parameter for each flag. Where two options share a flag, it is the later one's."""
        by_flag = {field.flag: (name, field) for name, field in self.fields.items()}
        return [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_flag(field)
            )
            for name, field in by_flag.values()
        ]

    def __call__(self, **typed: Any) -> dict[str, Any]:
        """The options that were given, as the Python functions take them."""
        given: dict[str, Any] = {}
        for name, value in typed.items():
            field = self.fields[name]
            if value is None or value == []:
                continue
            if field.shape == "mapping":
                # Of --prior 0.3 and --prior age=0.9, the first is the option that has no names.
                if (shared := field.option.flag) in self.fields:
                    given.update((shared, _number(text)) for text in value if "=" not in text)
                    value = [text for text in value if "=" in text]
                value = _entries(field, value)
            given[field.name] = value
        return {name: value for name, value in given.items() if value != {}}


def taking(*omitted: str, **groups: Flags | type) -> Callable[[Command], Command]:
    """Give a command these options too, or a dataclass's. It gets each group as one argument.

    Its `omitted` parameters get no flag, and keep their defaults.
    """

    def decorate(command: Command) -> Command:
        own = [p for p in _parameters(command) if p.name not in (*omitted, *groups)]
        added = {name: _parameters(group) for name, group in groups.items()}
        others = (parameter for group in added.values() for parameter in group)
        everything = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *others)]

        @wraps(command)
        def extended(**typed: Any) -> None:
            try:
                made = {
                    name: group(**{each.name: typed.pop(each.name) for each in added[name]})
                    for name, group in groups.items()
                }
            except OccamError as error:
                fail(explained(error))
            command(**typed, **made)

        extended.__signature__ = inspect.Signature(everything)  # type: ignore[attr-defined]
        extended.__annotations__ = {each.name: each.annotation for each in everything}
        return extended

    return decorate


def _parameters(group: Flags | Callable[..., Any]) -> list[inspect.Parameter]:
    if isinstance(group, Flags):
        return group.parameters()
    return list(inspect.signature(group).parameters.values())


def _flag(field: OptionField) -> Any:
    """The annotation from which Typer makes an option's flag."""
    flag, explanation, metavar = field.flag, field.option.help, field.option.metavar
    kind: Any = field.kind
    if kind is bool and field.default is not False:
        flag += f"/--no-{flag[2:]}"
    elif field.shape == "list" and field.choices:
        kind, metavar = str, "LIST"
        explanation += f" Any of {', '.join(field.choices)}."
    elif field.shape != "one" or metavar == "COLUMN":  # so that a second is never dropped
        kind = list[str]
    elif field.choices:
        kind = Literal[field.choices]
    if field.usual:
        explanation += f"  [default: {field.when_blank}]"
    option = typer.Option(
        flag, help=explanation, metavar=metavar or None, show_default=False, case_sensitive=False
    )
    return Annotated[kind | None, option]


def _entries(field: OptionField, texts: list[str]) -> Mapping[str, Any]:
    """A mapping from its flag's values. The merges of one column add up."""
    entries: dict[str, Any] = {}
    try:
        for name, value in map(field.option.parse, texts):
            both = isinstance(value, dict) and isinstance(entries.get(name), dict)
            entries[name] = entries[name] | value if both else value
    except OptionError as error:
        raise replace(error, option=field.name) from None
    return {name: _number(x) for name, x in entries.items()} if field.kind is float else entries


def _number(text: str) -> float | str:
    """The number, or else the text itself, which the option's check will refuse."""
    with suppress(ValueError):
        return float(text)
    return text
