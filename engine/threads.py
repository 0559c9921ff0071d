"""Spreading independent pieces of work over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Handing work to a thread costs about as much as this many steps of a kernel's inner loop.
_STEPS_PER_BATCH = 500_000
_BATCHES_AHEAD = 512  # a level may have millions, and each one queued takes kilobytes


def thread_count() -> int:
    if chosen := os.environ.get("OCCAM_THREADS"):
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Sequence[Item]], Outcome], items: Sequence[Item], steps_each: int
) -> Iterator[Outcome]:
    """Yield `work` of each batch of the items, in order, whatever the number of threads."""
    size = max(1, _STEPS_PER_BATCH // max(1, steps_each))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    threads = min(thread_count(), len(batches))
    if threads < 2:
        yield from map(work, batches)
        return
    # No pool outlives its work, so the process stays safe to fork.
    pool = ThreadPoolExecutor(threads)
    try:
        under_way = deque(pool.submit(work, batch) for batch in batches[:_BATCHES_AHEAD])
        for batch in batches[_BATCHES_AHEAD:]:
            yield under_way.popleft().result()
            under_way.append(pool.submit(work, batch))
        for future in under_way:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def each(
    work: Callable[[Item], Outcome], items: Sequence[Item], steps_each: int
) -> Iterator[Outcome]:
    """Yield `work` of each item, in order, computed on all cores."""
    for outcomes in spread(lambda batch: [work(item) for item in batch], items, steps_each):
        yield from outcomes
