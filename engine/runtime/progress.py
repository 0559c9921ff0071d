"""How an analysis tells its caller how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from engine.report.blocks import Report


class Result(Protocol):
    def report(self) -> Report: ...


class Attachment(NamedTuple):
    """A file that some results give by `attachment()`. It may hold cases, so it is never shared."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Progress:
    """`fraction` runs from 0 to 1. `finished` is the work done so far, as an incomplete result."""

    stage: str
    fraction: float = 0.0
    facts: tuple[tuple[str, str], ...] = ()
    finished: Result | None = None


OnProgress = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    """The callback of a caller who doesn't care."""
