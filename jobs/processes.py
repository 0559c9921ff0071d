"""Starting and ending child processes from a worker's threads."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

import psutil

if sys.platform == "win32":
    _context = multiprocessing.get_context("spawn")
else:
    _context = multiprocessing.get_context("forkserver")
    _context.set_forkserver_preload(["jobs.preload"])

# Process.start polls every other child, and so races with a join in another thread.
_bookkeeping = threading.Lock()


@contextmanager
def child_process(
    target: Callable[..., object], *arguments: Any
) -> Iterator[tuple[Connection, int]]:
    """Run `target(*arguments, pipe)`, and yield the other end and the pid. Leaving kills it."""
    ours, theirs = _context.Pipe()
    with ours:
        with theirs, _bookkeeping:
            _replace_lost_fork_server()
            process = _context.Process(target=target, args=(*arguments, theirs), daemon=True)
            process.start()
        try:
            yield ours, process.pid or 0
        finally:
            with _bookkeeping:
                if process.is_alive():
                    process.kill()
            wait([process.sentinel])
            with _bookkeeping:
                process.join()
                process.close()


def _replace_lost_fork_server() -> None:
    """Have the next child start another, if a cleaner of temporary files removed this one's socket.

    multiprocessing has no public way to do that. The old server ends with its last child.
    """
    if sys.platform == "win32":
        return
    server: Any = import_module("multiprocessing.forkserver")._forkserver
    if server._forkserver_address and not Path(server._forkserver_address).exists():
        os.close(server._forkserver_alive_fd)
        server._forkserver_address = server._forkserver_alive_fd = server._forkserver_pid = None
        cast(Any, multiprocessing.current_process())._config.pop("tempdir", None)


def start_fork_server() -> None:
    """Wait until the kernels are compiled and loaded, which the first job would otherwise do."""
    # It runs as `python -c`, which would look for modules in the current folder first.
    os.environ |= {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    with child_process(id):
        pass


class Gauge:
    """Measures a child's use of CPU and memory. Once the child has ended, all readings are 0."""

    def __init__(self, pid: int) -> None:
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(pid)
            self._process.cpu_percent()

    def cpu(self) -> float:
        """The CPU use since the last call, in percent of one core."""
        with suppress(psutil.Error):
            return self._process.cpu_percent() if self._process else 0.0
        return 0.0

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            if self._process:
                times = self._process.cpu_times()
                return float(times.user + times.system)
        return 0.0

    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(self._process.memory_info().rss) if self._process else 0
        return 0

    def lower_priority(self) -> None:
        """Renice the child, its children and, since Linux has a priority for each, its threads."""
        if self._process and sys.platform != "win32":
            with suppress(psutil.Error):
                threads = self._process.threads() if sys.platform == "linux" else []
                processes = [self._process, *self._process.children()]
                for pid in [*(each.pid for each in processes), *(each.id for each in threads)]:
                    with suppress(OSError):
                        os.setpriority(os.PRIO_PROCESS, pid, 19)
