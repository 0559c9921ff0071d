"""How an analysis tells its caller how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    """`fraction` runs from 0 to 1. `finished` is the work done so far, as an incomplete result."""

    stage: str
    fraction: float = 0.0
    facts: tuple[tuple[str, str], ...] = ()
    finished: Any = None


OnProgress = Callable[[Progress], None]


def unwatched(progress: Progress) -> None:
    """The callback of a caller who doesn't care."""
