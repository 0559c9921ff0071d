"""Which job a worker takes next, so that long jobs never keep a quick one waiting.

Nobody knows beforehand how long a job will take. Each starts as a quick one. One that outlasts that
goes on, at a low priority, only if its worker has a slot for long jobs; otherwise it goes back to
the queue to wait for one. A worker has more threads than slots, and one owner never gets them all.
"""

import threading
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Count, QuerySet

from jobs.models import Job
from jobs.models.job import State

QUICK_SECONDS = 5.0
_EACH_OWNER = 2  # quick jobs at once
_CANDIDATES = 10  # others may claim the first few meanwhile


@cache
def long_slots() -> threading.BoundedSemaphore:
    return threading.BoundedSemaphore(settings.LONG_JOBS)


def claim_next() -> Job | None:
    """A job that is `long` holds a slot, which the caller must release."""
    if long_slots().acquire(blocking=False):
        job = None
        try:
            job = _claim(long=True)
        finally:
            if not job:
                long_slots().release()
        if job:
            return job
    return _claim(long=False)


def is_long(seconds: float, cpu_seconds: float) -> bool:
    """On a busy machine a quick job is slow too, so the clock alone decides only much later."""
    return min(seconds, cpu_seconds) > QUICK_SECONDS or seconds > 12 * QUICK_SECONDS


def take_long_slot(job: Job) -> bool:
    waiting = claimable(long=True).exists()  # and they were first
    if waiting or _busy(True).filter(owner=job.owner_id).exists():
        return False
    return long_slots().acquire(blocking=False)


def claimable(long: bool) -> QuerySet[Job]:
    queued = Job.objects.filter(state=State.QUEUED, long=long)
    return queued.exclude(owner__in=_busy(long).values("owner")).order_by("created")


def _claim(long: bool) -> Job | None:
    ids = claimable(long).values_list("id", flat=True)[:_CANDIDATES]
    return next(filter(None, (Job.claim(job_id, long) for job_id in ids)), None)


def _busy(long: bool) -> QuerySet[Any, Any]:
    """The owners who run as many jobs of this length as they may."""
    most = settings.LONG_JOBS_EACH if long else _EACH_OWNER
    running = Job.objects.filter(state=State.RUNNING, long=long).order_by().values("owner")
    return running.annotate(count=Count("id")).filter(count__gte=most)
