"""Declaring a command's options, and passing their values on."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.errors import OptionError, shorten

Texts = list[str] | None


def option(explanation: str, default: object = None) -> Any:
    """`default` describes what an option left at None comes to."""
    return typer.Option(help=explanation + (f"  [default: {default}]" if default else ""))


def flag(name: str, explanation: str) -> Any:
    return typer.Option(name, help=explanation)


def named_option(metavar: str | None, explanation: str) -> Any:
    return typer.Option(metavar=metavar, help=explanation, show_default=False)


DataFile = Annotated[
    Path, typer.Argument(help="CSV, Excel, SPSS, Stata, SAS, ARFF or OCCAM's format.")
]
FunctionValues = Annotated[
    bool, typer.Option("--function-values", help="The weights are a function's values, not counts.")
]
PrintSettings = Annotated[bool, typer.Option(help="Echo the settings.")]
PrintVariables = Annotated[bool, typer.Option(help="Echo the variables.")]

Categorical = Annotated[
    Texts, named_option("COLUMN", "Take its numbers, or its bins, as categories.")
]


def taking(**groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these dataclasses' options too. It gets each group as one parameter."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = {name: inspect.signature(group).parameters for name, group in groups.items()}
        others = (parameter for group in added.values() for parameter in group.values())
        everything = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *others)]

        @wraps(command)
        def extended(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{option: given.pop(option) for option in added[name]})
            command(**given)

        extended.__signature__ = inspect.Signature(everything)  # type: ignore[attr-defined]
        extended.__annotations__ = {each.name: each.annotation for each in everything}
        return extended

    return decorate


def options_among(given: dict[str, Any], options: Any) -> dict[str, Any]:
    """Those of a command's values that belong to the options dataclass."""
    found = {field.name: given[field.name] for field in fields(options) if field.name in given}
    if "columns" in found:
        found["columns"] = found["columns"].replace(",", " ").split()
    return found


def only_given(options: dict[str, Any]) -> dict[str, Any]:
    """The others are left to the analysis, which refuses any that don't apply to it."""
    return {name: value for name, value in options.items() if value not in (None, [], {})}


def split_setting(text: str, mark: str, option: str) -> tuple[str, str]:
    name, _, rest = text.partition(mark)
    if not name.strip() or not rest.strip():
        raise OptionError(
            f'"{shorten(text)}" must be a name, then "{mark}" and more.', option=option
        )
    return name.strip(), rest.strip()
