"""How a child process shares split work: by asking its supervisor, who has the database.

A helper runs the job from its start, with the outcomes that are kept, until it comes to the split
that it is there for. So a part needs nothing but its numbers.
"""

import json
import time
import zlib
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from engine.runtime.parts import Crew, Outcome, Plain, Split
from engine.runtime.threads import sharing

# Parts outlast an upgrade. Raise this when an outcome's form or meaning changes.
_FORMAT = 1
_QUICK_SECONDS = 2.0  # before which nothing is worth keeping
_SECONDS_BETWEEN_KEEPS = 1.0


class Call(NamedTuple):
    """From a child: outcomes that it has `finished`, parts that it offers, or a wish for one."""

    split: str
    finished: bytes = b""
    offered: Sequence[list[int]] = ()
    takes: bool = False


class Reply(NamedTuple):
    """To a call that takes: a part, if there is one, and the others' new outcomes."""

    numbers: Sequence[int] = ()
    news: Sequence[bytes] = ()


class Dismissed(BaseException):
    """Ends a helper's run of the analysis."""


class _Linked(Crew):
    def __init__(self, kept: Mapping[str, Sequence[bytes]], call: Callable[[Call], Reply]) -> None:
        super().__init__()
        self._kept, self._call = kept, call

    def key_of(self, name: str) -> str:
        return f"{_FORMAT} {super().key_of(name)}"

    def earlier(self, key: str) -> Mapping[int, Plain]:
        return _unpacked(self._kept.get(key, ()))


class Lead(_Linked):
    """The crew of the process that has the job, and merges its outcomes."""

    worth_sharing, part_seconds = 4.0, 0.5

    def __init__(self, kept: Mapping[str, Sequence[bytes]], call: Callable[[Call], Reply]) -> None:
        super().__init__(kept, call)
        self._unsent: dict[str, dict[int, Callable[[], Plain]]] = {}
        self._due = time.monotonic() + _QUICK_SECONDS

    def keep(self, key: str, number: int, plain: Callable[[], Plain]) -> None:
        self._unsent.setdefault(key, {})[number] = plain
        if time.monotonic() > self._due:
            self._send()

    def offer(self, key: str, split: Split[Any], parts: list[list[int]]) -> bool:
        self._send()  # which spares the helpers that work
        self._call(Call(key, offered=parts))
        return True

    def take(self, key: str) -> tuple[Sequence[int], Mapping[int, Plain]]:
        reply = self._call(Call(key, self._packed(key), takes=True))
        return reply.numbers, _unpacked(reply.news)

    def _send(self) -> None:
        for key in list(self._unsent):
            self._call(Call(key, self._packed(key)))

    def _packed(self, key: str) -> bytes:
        unsent = self._unsent.pop(key, {})
        self._due = max(self._due, time.monotonic() + _SECONDS_BETWEEN_KEEPS)
        return _packed({number: plain() for number, plain in unsent.items()}) if unsent else b""


class Helper(_Linked):
    """The crew of a process that only helps with one `split`."""

    def __init__(
        self, kept: Mapping[str, Sequence[bytes]], call: Callable[[Call], Reply], split: str
    ) -> None:
        super().__init__(kept, call)
        self._split = split

    def outcomes(self, key: str, split: Split[Outcome]) -> Generator[Outcome, None, None]:
        if key != self._split:
            return super().outcomes(key, split)
        finished = b""
        while numbers := self._call(Call(self._split, finished, takes=True)).numbers:
            with sharing(1):  # it has one of its worker's cores
                finished = _packed({number: split.plain(split.run(number)) for number in numbers})
        raise Dismissed


def _packed(outcomes: Mapping[int, Plain]) -> bytes:
    return zlib.compress(json.dumps(list(outcomes.items())).encode(), 1)


def _unpacked(parts: Iterable[bytes]) -> dict[int, Plain]:
    return dict(entry for part in parts for entry in json.loads(zlib.decompress(part)))
