"""The Celery tasks.

A message names no job: it tells a worker to look for one. So a repeated message does no harm, and
the sweeper makes up for a lost one. Celery closes the database connection around each task.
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
from jobs.patience import shutting_down
from jobs.sending import send_next
from jobs.supervisor import supervise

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
    """Send all mail that is due."""
    # One thread at a time, or a mail server that hangs would take them all from the jobs.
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
    """Queue a task once the transaction commits."""

    def send() -> None:
        try:
            task.apply_async(retry=False)
        except OperationalError:
            logger.warning("The broker can't be reached. The sweeper will call a worker later.")

    transaction.on_commit(send)


@worker_shutting_down.connect
def _interrupt_jobs(**_: object) -> None:
    """Tell the running jobs to stop, since the pool would wait for them, perhaps for days."""
    shutting_down.set()


class _Interrupting(bootsteps.StartStopStep):
    def close(self, parent: object) -> None:
        """Interrupt the jobs of a worker that stops through an error, which sends no signal."""
        _interrupt_jobs()


app.steps["worker"].add(_Interrupting)
