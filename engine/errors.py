"""The one family of exceptions for anything that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

_LONGEST_QUOTE = 160


@dataclass(eq=False)
class OccamError(ValueError):
    """A fault in the input.

    `line` counts from 1, as a text editor does, and `quote` is that line's text. `option` names
    the setting to change, if it is not the file that is at fault, and `suggestion` is a value of
    it that would work.
    """

    cause: str
    line: int | None = None
    quote: str | None = None
    option: str | None = None
    suggestion: int | None = None

    def __post_init__(self) -> None:
        self.args = (self.cause,)
        if self.quote is not None:
            self.quote = shorten(self.quote.strip(), _LONGEST_QUOTE)

    def __str__(self) -> str:
        place = f"Line {self.line}: " if self.line else f"{self.option}: " if self.option else ""
        return place + self.cause + (f"\n    {self.quote}" if self.quote else "")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class DataError(OccamError):
    """The file can't be read in exactly one way."""


class OptionError(OccamError):
    """A setting is invalid, or doesn't suit the data."""


class TooLargeError(OccamError):
    """The work is past a stated limit, and was refused before it began."""


def shorten(text: str, length: int = 40) -> str:
    """The user's text, made fit for a message: short, and with no terminal control codes."""
    shown = "".join(c if c.isprintable() or c == "\t" else "\ufffd" for c in text[:length])
    return shown + "…" if len(text) > length else shown


def counted(count: int) -> str:
    """A number of things to do, which may have thousands of digits."""
    return f"{count:,}" if count < 10**18 else f"over 10^{int((count.bit_length() - 1) * 0.30102)}"


def listing(labels: list[str] | tuple[str, ...], most: int = 8) -> str:
    shown = ", ".join(f'"{shorten(label)}"' for label in labels[:most])
    return shown + (f" and {len(labels) - most:,} more" if len(labels) > most else "")


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Say which file of several an error is about."""
    try:
        yield
    except OccamError as error:
        raise replace(error, cause=f"In {shorten(file, 80)}: {error.cause}") from None
