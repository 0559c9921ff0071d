"""The Celery tasks. A message names no job: it tells a worker to look for one, so a message that is
repeated does no harm, and the sweeper makes up for one that is lost. Celery closes the
thread's connection to the database before and after each task.
"""

import logging
import threading

from celery import Task, bootsteps
from celery.signals import worker_shutting_down
from django.db import transaction
from kombu.exceptions import OperationalError

from jobs import scheduling
from jobs.celery import app
from jobs.models import Mail
from jobs.sending import send_next
from jobs.supervisor import shutting_down, supervise

logger = logging.getLogger(__name__)
_sending = threading.Lock()


@app.task
def run_job() -> None:
    if shutting_down.is_set():
        return
    with scheduling.next_job() as job:
        if not job:
            return
        supervise(job, on_room=call_for_work)
    call_for_work()


@app.task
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


class _Interrupting(bootsteps.StartStopStep):
    def close(self, parent: object) -> None:
        """A worker that stops through an error sends no signal before it waits."""
        _interrupt_jobs()


app.steps["worker"].add(_Interrupting)
