"""How an analysis tells its caller how far it has come."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

Item = TypeVar("Item")

_SECONDS_REMEMBERED, _FEWEST_STEPS = 5, 3
_QUIET_SECONDS = 0.3  # after which the steps within a stage are worth telling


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


@dataclass(eq=False)
class _Steps:
    label: str
    count: int
    began: float
    done: int = 0

    def fact(self) -> tuple[str, str]:
        spent = time.monotonic() - self.began
        left = spent * (self.count - self.done) / self.done if self.done else 0
        text = f"{self.done + 1:,}" + f" of {self.count:,}" * (self.count > 0)
        return self.label, text + f", {left:,.0f} s left" * (left >= 1)


class _Watch:
    """Passes on an analysis's progress, and between its own reports that of its inner steps."""

    def __init__(self, on_progress: OnProgress, latest: Progress) -> None:
        self._on_progress, self._latest, self._told = on_progress, latest, time.monotonic()
        self.loops: list[_Steps] = []  # from the outermost, whose end is the one awaited

    def __call__(self, progress: Progress) -> None:
        self._latest, self._told = progress, time.monotonic()
        self._on_progress(progress)

    def tell_if_quiet(self) -> None:
        if time.monotonic() - self._told > _QUIET_SECONDS:
            self._told = time.monotonic()
            outermost = [each.fact() for each in self.loops if each.count != 1][:1]
            facts = (*self._latest.facts, *outermost)
            self._on_progress(replace(self._latest, facts=facts))


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched(on_progress: OnProgress, stage: Progress) -> Iterator[OnProgress]:
    """Let `tracked` tell this callback, as of the `stage` or any later one told to that yielded."""
    if isinstance(on_progress, _Watch):
        yield on_progress
        return
    watch = None if on_progress is unwatched else _Watch(on_progress, stage)
    outer = _watch.set(watch)
    try:
        yield watch or unwatched
    finally:
        _watch.reset(outer)


def tracked(label: str, items: Iterable[Item], count: int = 0) -> Iterator[Item]:
    """Yield the items, and if they are slow tell whoever watches this thread which is at hand."""
    if not (watch := _watch.get()):
        yield from items
        return
    steps = _Steps(label, len(items) if isinstance(items, Collection) else count, time.monotonic())
    watch.loops.append(steps)
    try:
        for item in items:
            watch.tell_if_quiet()
            yield item
            steps.done += 1
    finally:
        watch.loops.remove(steps)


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
