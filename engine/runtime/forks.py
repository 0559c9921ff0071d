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

_PATIENCE = 20  # a child times out after this many times (1 s + the parent's slowest item)


def forked(
    work: Callable[[Item], Outcome], items: Sequence[Item]
) -> Generator[Outcome, None, None]:
    """Yield `work` of each item, in order, sharing the items with forked children.

    If a child fails, or hangs on a lock that another thread held at the fork, the parent does its
    items instead. So an error is raised here, in its turn. Only Linux is safe to fork.
    """
    processes = max(1, min(thread_count(), len(items))) if sys.platform == "linux" else 1
    pipes: dict[int, Connection] = {}
    children, slowest = [], 0.0
    try:
        for share in range(1, processes):
            pipes[share], child_end = Pipe()
            with child_end, suppress(OSError), warnings.catch_warnings(action="ignore"):
                if not (child := os.fork()):
                    _serve(map(work, items[share::processes]), child_end, pipes.values())
                children.append(child)
        for at, item in enumerate(items):
            if pipe := pipes.get(at % processes):
                if received := _receive(pipe, _PATIENCE * (1 + slowest)):
                    yield received[0]
                    continue
                pipes.pop(at % processes).close()
            began = time.monotonic()
            with sharing(thread_count() // processes):
                outcome = work(item)
            slowest = max(slowest, time.monotonic() - began)
            yield outcome
    finally:
        for pipe in pipes.values():
            pipe.close()
        for child in children:
            with suppress(ChildProcessError, ProcessLookupError):  # the caller may reap them itself
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _receive(pipe: Connection, timeout: float) -> list[Any]:
    """The next outcome in a list, or an empty list if the child has died or timed out."""
    with suppress(EOFError, OSError):
        if pipe.poll(timeout):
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
