"""Starting and ending child processes from a worker's threads."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

if sys.platform == "win32":
    _context = multiprocessing.get_context("spawn")
else:
    _context = multiprocessing.get_context("forkserver")
    _context.set_forkserver_preload(["jobs.preload"])

# Process.start polls every other child, and so races with a join in another thread.
_bookkeeping = threading.Lock()


@contextmanager
def child_process(target: Callable[..., object], *arguments: Any) -> Iterator[Connection]:
    """Run `target(*arguments, pipe)`, and yield the pipe's other end. Leaving kills the child."""
    ours, theirs = _context.Pipe(duplex=False)
    process = _context.Process(target=target, args=(*arguments, theirs), daemon=True)
    with ours:
        with theirs, _bookkeeping:
            process.start()
        try:
            yield ours
        finally:
            with _bookkeeping:
                if process.is_alive():
                    process.kill()
            wait([process.sentinel])
            with _bookkeeping:
                process.join()
                process.close()


def start_fork_server() -> None:
    """Wait until the kernels are compiled and loaded, which the first job would otherwise do."""
    with child_process(id):
        pass
