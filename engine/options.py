"""Declaring options. Flags, form fields, the API's schema and the manual's tables come from this.

An option is a field of a frozen dataclass:

    width: int = option(3, "Search Width", "Models kept at each level.", bounds=whole(1))

`Options.of` checks users' values, with pydantic. The engine makes and changes options directly, so
no fold pays for that, and nor does `import occam`.
"""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    Self,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from annotated_types import Interval

from engine.errors import OptionError, shorten

_LARGEST = 10**15  # which a float and a kernel's integer both hold
PROBABILITY = Interval(gt=0, lt=1)
YES_OR_NO = {True: "Yes", False: "No"}


def whole(least: int, most: int = _LARGEST) -> Interval:
    return Interval(ge=least, le=most)


def between(least: float, most: float) -> Interval:
    return Interval(ge=least, le=most)


def split_entry(text: str, last: bool = False) -> tuple[str, str]:
    """Read one entry of a mapping, from "name = value", split at the first sign or the `last`."""
    name, _, value = map(str.strip, text.rpartition("=") if last else text.partition("="))
    if not name or not value:
        raise OptionError(f'"{shorten(text)}" must be a column, then "=" and a value.')
    return name, value


class Tick(NamedTuple):
    """The checkbox that puts one value in an option's list."""

    field: str
    label: str
    help: str


@dataclass(frozen=True, eq=False)
class Option:
    """How an option is shown and spelt. A field that has none is for the API and the engine."""

    label: str  # empty if no form has it
    help: str
    bounds: Interval | None = None
    field: str = ""  # on the form, if OCCAM's name is another than ours
    flag: str = ""  # on the command line, if it is not the option's name
    metavar: str = ""
    usual: object = None  # what leaving it blank comes to, where the default doesn't tell
    in_file: bool = False  # whether a data file's own setting comes before the usual one
    labels: Mapping[Any, str] | None = None  # of a menu's values, in its order
    words: Mapping[Any, str] | None = None  # that the form sends, where they aren't our values
    negated: bool = False  # whether ticking OCCAM's box turns it off
    ticks: Mapping[Any, Tick] | None = None
    rows: int = 1  # of its box on the form; with more, each line is an entry
    parse: Callable[[str], Any] = split_entry  # one entry's text
    spell: Callable[[str, Any], str] = "{} = {}".format  # the reverse, for a mapping
    presentation: bool = False  # whether it changes only the report, and not the model


def option(default: Any, label: str, help: str, **more: Any) -> Any:
    """Declare a field of an Options class. `more` has any other attributes of an Option."""
    metadata = {Option: Option(label, help, **more)}
    if default == {}:
        return dataclasses.field(default_factory=dict, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


class OptionField(NamedTuple):
    """A declared option. `kind`, `choices` and `bounds` are those of one value, or one item."""

    name: str
    option: Option
    default: Any
    shape: Literal["one", "list", "mapping"]
    kind: Any
    choices: tuple[Any, ...]
    bounds: Interval | None
    optional: bool

    @classmethod
    def of(cls, field: "dataclasses.Field[Any]") -> Self:
        kind, declared = cast(Any, field.type), field.metadata.get(Option, _UNSHOWN)
        optional = get_origin(kind) in (Union, UnionType) and NoneType in get_args(kind)
        kind = get_args(kind)[0] if optional else kind
        shape = _SHAPES.get(get_origin(kind), "one")
        kind, more = (kind, ()) if shape == "one" else _unwrapped(get_args(kind)[-1])
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        bounds = more[0] if more else declared.bounds
        default = {} if field.default is dataclasses.MISSING else field.default
        return cls(field.name, declared, default, shape, kind, choices, bounds, optional)

    @property
    def flag(self) -> str:
        return "--" + (self.option.flag or self.name).replace("_", "-")

    @property
    def form_field(self) -> str:
        return self.option.field or self.name

    @property
    def usual(self) -> str:
        """What it comes to if it is not given, in words. Empty if that is nothing."""
        value: Any = self.default if self.option.usual is None else self.option.usual
        if isinstance(value, bool):
            return "on" if value else ""
        if isinstance(value, int | float):
            return f"{value:,.10g}"
        return value if isinstance(value, str) else ", ".join(value or ())

    @property
    def when_blank(self) -> str:
        return f"the file's, else {self.usual}" if self.option.in_file else self.usual

    def accepted(self, value: object = None) -> str:
        """What one value or item must be, in words. A huge `value` is told the largest too."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        if not (bounds := self.bounds):
            return _KINDS.get(self.kind, "as the manual has it")
        least, most = bounds.ge, bounds.le
        if least is None:
            return f"between {bounds.gt:g} and {bounds.lt:g}" if bounds.lt else "more than 0"
        if self.kind is not int:
            return f"a number from {least:,g} to {most:,.10g}"
        if most is None or (most == _LARGEST and not (isinstance(value, int) and value > _LARGEST)):
            return f"a whole number, {least} or more"
        return f"a whole number, from {least} to {most:,}"


_UNSHOWN = Option("", "")
_SHAPES: dict[Any, Literal["one", "list", "mapping"]] = {
    Sequence: "list",
    Mapping: "mapping",
    dict: "mapping",
}
_KINDS = {bool: "True or False", str: "text", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class Options:
    """A group of options. `__post_init__` is the place for checks that involve several."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Make the options from users' values. Raises `OptionError` for the first wrong one."""
        return cls(**{name: cls.checked(name, value) for name, value in given.items()})

    @classmethod
    def checked(cls, name: str, value: Any) -> Any:
        """Check one option's value, strictly: "false" is no truth, and "3" no number."""
        from pydantic import ValidationError

        if name not in (fields := cls.fields()):
            one_of("options", name, fields)
        try:
            return _adapter(cast(Any, cls), name).validate_python(value, strict=True)
        except ValidationError as error:
            field, first = fields[name], error.errors()[0]
            is_whole = field.shape != "one" and not first["loc"]
            wanted = f"a {field.shape}" if is_whole else field.accepted(first["input"])
            raise _refusal(name, first["input"], wanted) from None

    def as_dict(self) -> dict[str, Any]:
        """For JSON, less what is at its default."""
        values = ((field, getattr(self, name)) for name, field in self.fields().items())
        return {
            field.name: _listed(value)
            for field, value in values
            if _listed(value) != _listed(field.default)
        }

    @classmethod
    def fields(cls) -> dict[str, OptionField]:
        return _fields(cast(Any, cls))

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        from pydantic import Field, create_model

        fields: dict[str, Any] = {
            name: (_bounded(cls, name), Field(own.default, description=own.option.help or None))
            for name, own in cls.fields().items()
        }
        return create_model(cls.__name__, **fields).model_json_schema()  # type: ignore[no-any-return]

    @classmethod
    def shown(cls) -> dict[str, OptionField]:
        """The options that commands, forms and Python functions offer."""
        return {name: own for name, own in cls.fields().items() if own.option is not _UNSHOWN}


def one_of(name: str, value: object, accepted: Collection[str]) -> None:
    if not isinstance(value, str) or value not in accepted:
        raise _refusal(name, value, f"one of {', '.join(accepted)}")


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _refusal(name: str, value: object, wanted: str) -> OptionError:
    return OptionError(f"Must be {wanted}, not {shorten(repr(value))}.", option=name)


def _unwrapped(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[0], get_args(annotation)[1:]
    return annotation, ()


@cache
def _fields(options: Any) -> dict[str, OptionField]:
    return {field.name: OptionField.of(field) for field in dataclasses.fields(options)}


@cache
def _adapter(options: Any, name: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(_bounded(options, name))


def _bounded(options: Any, name: str) -> Any:
    """An option's type with its bounds, as pydantic takes it."""
    kind = get_type_hints(options, include_extras=True)[name]
    bounds = options.fields()[name].option.bounds
    return Annotated[kind, bounds] if bounds else kind
