"""Keeping BLAS to one thread, for matrices so small that its threads would only contend."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_users: list[None] = []
_limit = ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is global, so the first thread to enter sets it, and the last to leave lifts it."""
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  # slow to import, but must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
