"""Holding on to work through a pause of the database, or through a long call of another server."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from django.db import Error, InterfaceError, OperationalError, connection

Outcome = TypeVar("Outcome")

shutting_down = threading.Event()

_SECONDS_OF_PATIENCE = 3600
_SECONDS_BETWEEN_TRIES = 0.5  # well within the time that a sweeper allows once the database is back


def patiently(query: Callable[[], Outcome]) -> Outcome:
    """Try until the database or the bucket answers, the worker shuts down, or an hour is up."""
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while True:
        try:
            return query()
        except (ConnectionError, InterfaceError, OperationalError):
            connection.close()
            if time.monotonic() > deadline or shutting_down.wait(_SECONDS_BETWEEN_TRIES):
                raise


@contextmanager
def pulsing(beat: Callable[[], object], seconds: float) -> Iterator[None]:
    """Renew a claim from another thread every so many seconds, while this one is kept waiting."""
    done = threading.Event()

    def pulse() -> None:
        while not done.wait(seconds):
            with suppress(Error):
                beat()
            connection.close()

    thread = threading.Thread(target=pulse, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
