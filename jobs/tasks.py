"""The Celery tasks. A message names no job: it tells a worker to look for one, so a message that is
repeated does no harm, and the sweeper makes up for one that is lost.
"""

import logging
import threading
from collections.abc import Callable
from functools import wraps

from celery import Task
from celery.signals import worker_shutting_down
from django.db import close_old_connections, connection, transaction
from kombu.exceptions import OperationalError

from jobs import scheduling
from jobs.celery import app
from jobs.models import Mail
from jobs.sending import send_next
from jobs.supervisor import shutting_down, supervise

logger = logging.getLogger(__name__)
_sending = threading.Lock()


def _with_fresh_connection(work: Callable[[], None]) -> Callable[[], None]:
    @wraps(work)
    def task() -> None:
        if not connection.in_atomic_block:
            close_old_connections()
        if not shutting_down.is_set():
            work()

    return task


@app.task
@_with_fresh_connection
def run_job() -> None:
    with scheduling.next_job() as job:
        if not job:
            return
        supervise(job, on_room=call_for_work)
    call_for_work()


@app.task
@_with_fresh_connection
def send_mail() -> None:
    """One thread at a time, or a mail server that hangs would take them all from the jobs."""
    if _sending.acquire(blocking=False):
        try:
            while not shutting_down.is_set() and send_next():
                pass
        finally:
            _sending.release()


def call_for_work() -> None:
    if any(scheduling.claimable(long).exists() for long in (False, True)):
        call(run_job)
    if Mail.due().exists():
        call(send_mail)


def call(task: "Task[[], None]") -> None:
    def send() -> None:
        try:
            task.apply_async(retry=False)
        except OperationalError:
            logger.warning("The broker can't be reached. The sweeper will call a worker later.")

    transaction.on_commit(send)


@worker_shutting_down.connect
def _interrupt_jobs(**_: object) -> None:
    """The threads pool waits for its tasks, which could take days."""
    shutting_down.set()
