"""How an analysis tells its caller how far it has come."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_SECONDS_REMEMBERED, _FEWEST_STEPS = 5, 3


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


class Pace:
    """Estimates the time left from the last few seconds, since a job's stages differ in speed."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, float]] = deque()

    def seconds_left(self, fraction: float, now: float) -> float | None:
        """Note how far the job has come by now. None until it has been seen to move for a while."""
        seen = self._seen
        if not seen or fraction > seen[-1][1]:
            seen.append((now, fraction))
        while len(seen) > _FEWEST_STEPS and seen[-1][0] - seen[1][0] > _SECONDS_REMEMBERED:
            seen.popleft()
        (began, done_then), (moved, done) = seen[0], seen[-1]
        if len(seen) < _FEWEST_STEPS or moved - began < 1:
            return None
        left = (1 - done) * (moved - began) / (done - done_then) - (now - moved)
        return left if left > 0 else None
