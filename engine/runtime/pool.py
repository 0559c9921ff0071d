"""Sharing parts with a pool of processes, where threads would only take turns at Python's lock.

The pool is loky's: its processes are started afresh, and unlike those of multiprocessing they don't
run the user's script again.
"""

import multiprocessing
import signal
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

from engine.runtime.parts import Crew, Outcome, Plain, Split, chosen_crew
from engine.runtime.threads import thread_count

_IDLE_SECONDS = 10  # after which a process ends, even if its parent was killed
_split: list[Split[Any]] = []  # in a process of the pool


def outcomes(split: Split[Outcome]) -> Generator[Outcome, None, None]:
    """Each outcome in order, by the crew that the caller works with, or else by a pool."""
    crew = chosen_crew() or Pool()
    return crew.outcomes(crew.key_of(split.name), split)


class Pool(Crew):
    worth_sharing, part_seconds = 3.0, 0.1  # a process takes over a second to start

    def __init__(self) -> None:
        super().__init__()
        self._parts: dict[Future[dict[int, Plain]], list[int]] = {}
        self._closing = ExitStack()

    def offer(self, key: str, split: Split[Any], parts: list[list[int]]) -> bool:
        others = min(thread_count(), len(parts)) - 1
        if (
            not others
            or split.steps
            or split.has_threads
            or multiprocessing.current_process().daemon
        ):
            return False
        from loky import ProcessPoolExecutor

        one_thread = {"OCCAM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        pool = ProcessPoolExecutor(
            others, timeout=_IDLE_SECONDS, initializer=_begin, initargs=(split,), env=one_thread
        )
        self._closing.callback(pool.shutdown, kill_workers=True)
        self._parts = {pool.submit(_run, part): part for part in parts}
        return True

    def take(self, key: str) -> tuple[Sequence[int], Mapping[int, Plain]]:
        news: dict[int, Plain] = {}
        for future in list(self._parts):
            if future.done() or future.cancel():
                part = self._parts.pop(future)
                if future.cancelled() or future.exception():  # whose error then arises here
                    return part, news
                news |= future.result()
        return (), news

    def dismiss(self) -> None:
        self._closing.close()


def _begin(split: Split[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C the parent ends the pool
    _split.append(split)


def _run(part: list[int]) -> dict[int, Plain]:
    (split,) = _split
    return {number: split.plain(split.run(number)) for number in part}
