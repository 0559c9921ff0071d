"""Spreading independent pieces of work over the cores."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from engine.runtime.progress import tracked

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Handing work to a thread costs about as much as this many steps of a kernel's inner loop.
_STEPS_PER_BATCH = 1_000_000
_ROWS_FOR_THREADS = 30_000

_share: ContextVar[int] = ContextVar("share", default=0)  # of the threads, within spread work


def thread_count() -> int:
    """The threads available here: a share set by `sharing`, else OCCAM_THREADS, else all cores."""
    if share := _share.get():
        return share
    if chosen := os.environ.get("OCCAM_THREADS"):
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def sharing(threads: int) -> Iterator[None]:
    """Limit the work spread within this block to so many threads, and at least one."""
    outer = _share.set(max(1, threads))
    try:
        yield
    finally:
        _share.reset(outer)


def spread(
    work: Callable[[Sequence[Item]], Outcome], items: Sequence[Item], steps_each: int
) -> Iterator[Outcome]:
    """Yield `work` of each batch of the items, in order, whatever the number of threads."""
    size = max(1, _STEPS_PER_BATCH // max(1, steps_each))
    starts = range(0, len(items), size)
    unclaimed, threads = iter(starts), thread_count()
    finished: SimpleQueue[tuple[int, Future[Outcome]]] = SimpleQueue()

    def run_batches(most: int | None) -> None:
        for start in islice(unclaimed, most):
            outcome: Future[Outcome] = Future()
            try:
                with sharing(threads // len(starts)):
                    outcome.set_result(work(items[start : start + size]))
            except Exception as error:  # raised in its turn
                outcome.set_exception(error)
            finished.put((start, outcome))

    # The caller works too, so a helper that is slow to wake delays nothing. None outlives the
    # work, so the fork server stays safe to fork.
    helpers = [Thread(target=run_batches, args=[None]) for _ in starts[1:threads]]
    for helper in helpers:
        helper.start()
    try:
        ready: dict[int, Future[Outcome]] = {}
        for start in tracked("Step", starts):
            while start not in ready:
                run_batches(1 if finished.empty() else 0)
                ready.update([finished.get()])
            yield ready.pop(start).result()
    finally:
        deque(unclaimed, maxlen=0)  # so that no helper starts another batch
        for helper in helpers:
            helper.join()


def each(
    work: Callable[[Item], Outcome], items: Sequence[Item], steps_each: int
) -> Generator[Outcome, None, None]:
    """Yield `work` of each item, in order, computed on all cores."""
    for outcomes in spread(lambda batch: [work(item) for item in batch], items, steps_each):
        yield from outcomes


def each_column(
    work: Callable[[Item], Outcome], items: Sequence[Item], rows: int, steps_per_row: int = 1
) -> Iterator[Outcome]:
    """As `each`, for NumPy's work on columns. On short ones, threads just fight for the lock."""
    if rows < _ROWS_FOR_THREADS:
        return map(work, tracked("Step", items))
    return each(work, items, steps_per_row * rows)
