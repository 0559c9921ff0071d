"""Submitting jobs, and the one Celery task that runs them all."""

from typing import Any

from celery.signals import worker_shutting_down
from django.db import transaction
from django.db.models.functions import Now

from jobs.celery import app
from jobs.models.job import REQUEST_VERSION, Job
from jobs.models.upload import Upload
from jobs.supervisor import shutting_down, supervise


def submit(
    upload: Upload,
    analysis: str,
    reading: dict[str, Any],
    options: dict[str, Any],
    typed: dict[str, Any],
) -> Job:
    request = {"version": REQUEST_VERSION, "reading": reading, "options": options}
    job = Job.objects.create(
        owner=upload.owner,
        upload=upload,
        analysis=analysis,
        request=request,
        typed=typed,
        sent=Now(),
    )
    transaction.on_commit(lambda: run_job.delay(str(job.id)))
    return job


@app.task
def run_job(job_id: str) -> None:
    """A second copy of the message finds the job claimed, and does nothing."""
    if not shutting_down.is_set() and (job := Job.claim(job_id)):
        supervise(job)


@worker_shutting_down.connect
def _interrupt_jobs(**_: object) -> None:
    """The threads pool waits for its tasks, which could take days."""
    shutting_down.set()
