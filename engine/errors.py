"""The one family of exceptions for anything that the user can put right."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, TypedDict

WITHHELD = "[withheld]"
_LONGEST_QUOTE = 160


class Answer(TypedDict):
    """`settings` are the options that give it."""

    label: str
    settings: dict[str, Any]


class Question(TypedDict):
    """What a file leaves open, where the readings would give different results."""

    text: str
    line: int | None
    answers: list[Answer]


def answer(label: str, **settings: Any) -> Answer:
    return {"label": label, "settings": settings}


def as_keyword(option: str, value: Any) -> str:
    return f"{option}={value!r}"


@dataclass(eq=False)
class OccamError(ValueError):
    """A fault in the input.

    `line` counts from 1, as a text editor does, and `quote` is that line's text. `option` names
    the setting to change, if it is not the file that is at fault, and `suggestion` is a value of
    it that would work. If there are `questions`, the cause is the first of them. Of several
    files, `file` is the place of the one at fault, as an index.

    A cause puts any value from the data in double quotes, so that mail can leave it out.
    """

    cause: str
    line: int | None = None
    quote: str | None = None
    option: str | None = None
    suggestion: int | None = None
    questions: Sequence[Question] = ()
    file: int | None = None

    def __post_init__(self) -> None:
        self.args = (self.cause,)
        if self.quote is not None:
            self.quote = shorten(self.quote.strip(), _LONGEST_QUOTE)

    def __str__(self) -> str:
        return self.message(as_keyword)

    def message(self, spelling: Callable[[str, Any], str]) -> str:
        """The whole message, with each answer's options as `spelling` writes them."""
        option = f"{self.option}: " if self.option and not self.questions else ""
        place = f"Line {self.line}: " if self.line else option
        lines = [place + self.cause, *([f"    {self.quote}"] if self.quote else [])]
        for number, question in enumerate(self.questions):
            if number:
                place = f"Line {question['line']}: " if question["line"] else ""
                lines.append(place + question["text"])
            for each in question["answers"]:
                options = " ".join(spelling(*setting) for setting in each["settings"].items())
                lines.append(f"    {each['label']}: {shorten(options, 2000)}")
        return "\n".join(lines)

    @property
    def discreet(self) -> str:
        """The line and the cause, with nothing from the data. A value may hold quotes itself."""
        cause = re.sub(r'(?s)".*"', WITHHELD, self.cause)
        if self.questions:
            cause = "The file can be read in several ways, and the job's page asks which is meant."
        return f"Line {self.line}: {cause}" if self.line else cause

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class DataError(OccamError):
    """The file can't be read in exactly one way."""


class OptionError(OccamError):
    """A setting is invalid, or doesn't suit the data."""


class QuestionError(DataError, OptionError):
    """The file can be read in several ways, and an option says which is meant."""

    @classmethod
    def of(cls, *questions: Question) -> "QuestionError":
        first = questions[0]
        option = next(iter(first["answers"][0]["settings"]))
        return cls(first["text"], line=first["line"], option=option, questions=questions)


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
def naming(file: str, place: int | None = None) -> Iterator[None]:
    """Say which file of several an error is about.

    A line's number can't be the answer to a question then, since options hold for all the files.
    """
    try:
        yield
    except OccamError as error:
        cause = f"In {shorten(file, 80)}: {error.cause}"
        settings = (own["answers"][0]["settings"] for own in error.questions)
        if any(own.keys() & {"header_row", "last_row", "leave_out"} for own in settings):
            advice = "Edit that file, so that it has one row of headings and then only cases."
            raise DataError(f"{cause} {advice}", line=error.line, file=place) from None
        raise replace(error, cause=cause, file=place) from None
