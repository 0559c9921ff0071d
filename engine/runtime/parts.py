"""Work that an analysis repeats, and how it is shared out in parts.

An analysis declares a Split, and merges its `outcomes`, which come in order. Each depends on its
number alone, so the result is the same whoever computes which. A part is a list of numbers, and it
travels, like its outcomes, as plain data.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Generic, TypeVar

from engine.runtime.threads import each

Outcome = TypeVar("Outcome")
Plain = Any  # what JSON holds

_MOST_PARTS = 2000
_SECONDS_TO_JUDGE = 0.2  # of work, from which the pace of the rest is estimated
_TRUSTED_GUESS = 3.0  # seconds; a shorter first run may be mostly the loading of code
_SECONDS_BETWEEN_LOOKS = 0.03


@dataclass(frozen=True)
class Split(Generic[Outcome]):
    """`work` gives the outcome of each number below `count`, and may be pickled.

    Work that is mostly in kernels says how many `steps` each takes, and threads then share it; or
    it `has_threads` of its own. `seconds` is how long something like it has just taken.
    """

    name: str
    count: int
    work: Callable[[int], Outcome]
    plain: Callable[[Outcome], Plain] = lambda outcome: outcome
    of_plain: Callable[[int, Plain], Outcome] = lambda number, plain: plain
    steps: int = 0
    has_threads: bool = False
    seconds: float = 0.0

    def run(self, number: int) -> Outcome:
        with working_with(Crew()):
            return self.work(number)


class Crew:
    """Whoever shares the work. This one is a process alone, and keeps nothing.

    Work of over `worth_sharing` seconds is offered in parts of about `part_seconds`.
    """

    worth_sharing, part_seconds = math.inf, 0.0

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def key_of(self, name: str) -> str:
        """What tells this use of a name from others in the same run."""
        self._uses[name] += 1
        return f"{name} {self._uses[name]}"

    def earlier(self, key: str) -> Mapping[int, Plain]:
        """The outcomes that an earlier attempt kept."""
        return {}

    def keep(self, key: str, number: int, plain: Callable[[], Plain]) -> None:
        """Keep an outcome of this process, if that is worth asking for its plain form."""

    def offer(self, key: str, split: Split[Any], parts: list[list[int]]) -> bool:
        """Let others take these parts. Returns whether any might."""
        return False

    def take(self, key: str) -> tuple[Sequence[int], Mapping[int, Plain]]:
        """The first part that nobody has taken, if any, and the others' new outcomes."""
        return (), {}

    def dismiss(self) -> None:
        """Let the others go."""

    def outcomes(self, key: str, split: Split[Outcome]) -> Generator[Outcome, None, None]:
        return _Sharing(self, key, split).outcomes()


_crew: ContextVar[Crew | None] = ContextVar("crew", default=None)


@contextmanager
def working_with(crew: Crew) -> Iterator[None]:
    outer = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(outer)


def chosen_crew() -> Crew | None:
    return _crew.get()


class Journal:
    """The steps of work that can't be split, kept so that it can resume after the last."""

    def __init__(self, name: str) -> None:
        self._crew = _crew.get() or Crew()
        self._key = self._crew.key_of(name)

    def earlier(self) -> list[Plain]:
        kept = self._crew.earlier(self._key)
        return [kept[number] for number in takewhile(kept.__contains__, range(len(kept)))]

    def note(self, number: int, step: Callable[[], Plain]) -> None:
        self._crew.keep(self._key, number, step)


class _Sharing(Generic[Outcome]):
    """One split, as the process that merges it sees it through. It begins alone."""

    def __init__(self, crew: Crew, key: str, split: Split[Outcome]) -> None:
        self._crew, self._key, self._split = crew, key, split
        self._others = dict(crew.earlier(self._key))
        self._todo = [number for number in range(split.count) if number not in self._others]
        self._own: dict[int, Outcome | Exception] = {}
        self._wanted, self._patience = 0, 0.0

    def outcomes(self) -> Generator[Outcome, None, None]:
        with closing(self._advancing()) as advancing:
            for number in range(self._split.count):
                self._wanted = number
                while number not in self._own and number not in self._others:
                    next(advancing)
                if number not in self._own:
                    yield self._split.of_plain(number, self._others.pop(number))
                elif isinstance(outcome := self._own.pop(number), Exception):
                    raise outcome  # in its turn, as it would be with no sharing
                else:
                    yield outcome

    def _advancing(self) -> Generator[None, None, None]:
        try:
            yield from self._alone()
            yield from self._together()
        finally:
            self._crew.dismiss()

    def _alone(self) -> Iterator[None]:
        """Work on the numbers in turn, until the rest is seen to be worth offering."""
        split, todo, began, is_judged = self._split, self._todo, time.monotonic(), False
        if split.seconds > _TRUSTED_GUESS and self._offered(todo, split.seconds):
            return
        found = each(split.run, todo, split.steps) if split.steps else (split.run(x) for x in todo)
        with closing(found):
            for done, (number, outcome) in enumerate(zip(todo, found, strict=True), 1):
                self._finished(number, outcome)
                yield
                spent, left = time.monotonic() - began, len(todo) - done
                if (
                    not is_judged
                    and spent > _SECONDS_TO_JUDGE
                    and spent / done * left > self._crew.worth_sharing
                ):
                    if self._offered(todo[done:], spent / done):
                        return
                    is_judged = True

    def _offered(self, numbers: list[int], pace: float) -> bool:
        crew = self._crew
        if len(numbers) < 2 or pace * len(numbers) <= crew.worth_sharing:
            return False
        size = max(math.ceil(crew.part_seconds / pace), math.ceil(len(numbers) / _MOST_PARTS), 1)
        self._patience = 1 + 2 * size * pace
        parts = [numbers[at : at + size] for at in range(0, len(numbers), size)]
        return crew.offer(self._key, self._split, parts)

    def _together(self) -> Iterator[None]:
        """Take parts like the others. An overdue one is done here too: its worker may be dead."""
        heard = time.monotonic()
        while True:
            part, news = self._crew.take(self._key)
            self._others |= news
            if part or news:
                heard = time.monotonic()
            elif time.monotonic() - heard > self._patience:
                part = [self._wanted]
            else:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            for number in part:
                try:
                    self._finished(number, self._split.run(number))
                except Exception as error:
                    self._own[number] = error
                yield
            yield

    def _finished(self, number: int, outcome: Outcome) -> None:
        self._own[number] = outcome
        self._crew.keep(self._key, number, lambda: self._split.plain(outcome))
