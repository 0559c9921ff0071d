"""From a public function's keywords to declared options, and to its docstring."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from engine.errors import OptionError
from engine.options import OptionField, Options

Names = str | Sequence[str]
State = str | float
Function = TypeVar("Function", bound=Callable[..., Any])


def plain_options(declared: type[Options], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords, with Python's conveniences spelt out.

    One name will do for a list, a state or a column may be a number, NumPy's scalars are Python's,
    and None is an empty list or dict.
    """
    fields = declared.shown()
    if unknown := keywords.keys() - fields.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = ((fields[name], value) for name, value in keywords.items())
    return {own.name: _plain(own, x) for own, x in given if x is not None or own.shape == "one"}


def split_keywords(
    declared: type[Options], keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split off an analysis's options, and check them now, before a long file is read."""
    own = plain_options(declared, {x: keywords[x] for x in keywords if x in declared.shown()})
    declared.of(own)
    return own, {name: keywords[name] for name in keywords if name not in declared.shown()}


def _plain(field: OptionField, value: Any) -> Any:
    if field.shape == "list":
        names = listed(value)
        return " ".join(names).replace(",", " ").split() if field.choices else names
    if field.shape == "mapping":
        if not hasattr(value, "items"):
            raise OptionError("Must be a dict, with columns as its keys.", option=field.name)
        return {str(name): _entry(field.kind, own) for name, own in value.items()}
    if value is not None and field.option.metavar == "COLUMN":
        return _only_column(field, value)
    return str(value) if value is not None and field.option.metavar == "STATE" else _scalar(value)


def _entry(kind: Any, value: Any) -> Any:
    if kind in (str, float):
        return str(value) if kind is str else _scalar(value)
    return {str(a): str(b) for a, b in value.items()} if hasattr(value, "items") else listed(value)


def _scalar(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _only_column(field: OptionField, value: object) -> str | None:
    names = list(dict.fromkeys(listed(value)))
    if names[1:]:
        role = "outcome" if field.name == "dv" else field.name.replace("_", " ")
        advice = " Analyse each in turn, or cross them with a formula." if role == "outcome" else ""
        raise OptionError(f"Only one column can be the {role}.{advice}", option=field.name)
    return names[0] if names else None


def is_one(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def listed(value: Any) -> list[str]:
    """One value or several, as a list of text."""
    return list(map(str, [value] if is_one(value) else value))


def documenting(declared: type[Options], *skipped: str) -> Callable[[Function], Function]:
    """Make a decorator that lists these options under a docstring's `**options` or `**recipe`."""

    def document(function: Function) -> Function:
        lines = []
        for name, field in declared.shown().items():
            if name not in skipped:
                values = f" Values: {', '.join(field.choices)}." if field.choices else ""
                default = f" Default: {field.when_blank}." if field.usual else ""
                lines.append(f"\n    - {name}: {field.option.help}{values}{default}")
        before, *after = re.split(r"(?=\n\n(?:Raises|Examples)\n)", inspect.getdoc(function) or "")
        function.__doc__ = "".join([before, "\n", *lines, *after])
        return function

    return document
