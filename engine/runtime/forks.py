"""Spreading work over processes, where it is mostly Python and threads would only take turns."""

import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, NoReturn, TypeVar

from engine.runtime.threads import sharing, thread_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_PATIENCE = 20  # times as long as this process took over an item, and as many seconds more


def forked(
    work: Callable[[Item], Outcome], items: Sequence[Item]
) -> Generator[Outcome, None, None]:
    """Yield `work` of each item, in order. Copies of this process do their share.

    If a copy fails, or hangs on a lock that another thread held at the fork, this process does its
    items instead. So an error is raised here, in its turn. Only Linux is safe to fork.
    """
    processes = max(1, min(thread_count(), len(items))) if sys.platform == "linux" else 1
    pipes: dict[int, Connection] = {}
    copies, seconds = [], 0.0
    try:
        for share in range(1, processes):
            pipes[share], theirs = Pipe()
            with theirs, suppress(OSError), warnings.catch_warnings(action="ignore"):
                if not (copy := os.fork()):
                    _serve(map(work, items[share::processes]), theirs, pipes.values())
                copies.append(copy)
        for at, item in enumerate(items):
            if pipe := pipes.get(at % processes):
                if heard := _next_from(pipe, _PATIENCE * (1 + seconds)):
                    yield heard[0]
                    continue
                pipes.pop(at % processes).close()
            began = time.monotonic()
            with sharing(thread_count() // processes):
                outcome = work(item)
            seconds = max(seconds, time.monotonic() - began)
            yield outcome
    finally:
        for pipe in pipes.values():
            pipe.close()
        for copy in copies:
            with suppress(ChildProcessError, ProcessLookupError):  # the caller may reap them itself
                os.kill(copy, signal.SIGKILL)
                os.waitpid(copy, 0)


def _next_from(pipe: Connection, seconds: float) -> list[Any]:
    with suppress(EOFError, OSError):
        if pipe.poll(seconds):
            return [pipe.recv()]
    return []


def _serve(outcomes: Iterable[object], pipe: Connection, others: Iterable[Connection]) -> NoReturn:
    def die_with_parent() -> None:
        pipe.poll(None)
        os._exit(1)

    try:
        for other in others:
            other.close()
        Thread(target=die_with_parent, daemon=True).start()
        with sharing(1):
            for outcome in outcomes:
                pipe.send(outcome)
    finally:
        os._exit(0)
