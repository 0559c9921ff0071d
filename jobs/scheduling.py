"""Which job a worker takes next, so that long jobs don't keep a quick one waiting.

Nobody knows beforehand how long a job will take. Each starts as a quick one. One that outlasts that
goes on, at a low priority, only if its worker has a slot for long jobs; otherwise it goes back to
the queue to wait for one. A worker has more threads than slots, and users take turns at both.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Max, QuerySet
from django.db.models.functions import Now

from engine.runtime.threads import thread_count
from jobs.models import Job
from jobs.models.job import State

QUICK_SECONDS = 5.0
_CLAIM_LOCK = 0x0CCB
_RECENT = timedelta(minutes=10)

_lock = threading.Lock()
_is_long: dict[UUID | None, bool] = {}  # of each job on this worker, by its token
helpers: set[UUID] = set()  # on this worker, likewise


@contextmanager
def next_job() -> Iterator[Job | None]:
    """Claim the next job, if there is one, and hold its slot on this worker until it is done."""
    job = None
    try:
        with _one_at_a_time():
            job = (_has_long_slot() and _claim(long=True)) or _claim(long=False)
            if job:
                _is_long[job.token] = job.long
        yield job
    finally:
        if job:
            with _lock:
                _is_long.pop(job.token, None)


def idle_cores(long_only: bool = False) -> int:
    """Those of this worker that have no helper and no job; or no long one, as quick ones pass."""
    with _lock:
        jobs = sum(_is_long.values()) if long_only else len(_is_long)
    return thread_count() - jobs - len(helpers)


def is_long(seconds: float, cpu_seconds: float) -> bool:
    """Whether a job has run too long to count as quick."""
    # On a busy machine a quick job is slow too, so the clock alone decides only much later.
    return min(seconds, cpu_seconds) > QUICK_SECONDS or seconds > 12 * QUICK_SECONDS


def take_long_slot(job: Job) -> bool:
    """Move a running job to a slot for long jobs, and return whether it could have one."""
    with _one_at_a_time():
        if claimable(long=True).exists() or not _has_long_slot():  # those that wait were first
            return False
        if _busy_owners(long=True).filter(owner=job.owner_id).exists():
            return False
        job.beat(long=True)
        _is_long[job.token] = True
        return True


def claimable(long: bool) -> QuerySet[Job]:
    queued = Job.objects.filter(state=State.QUEUED, long=long)
    return queued.exclude(owner__in=_busy_owners(long).values("owner"))


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Lock out all other workers, or two could each give an owner its last place."""
    with _lock, transaction.atomic():
        if connection.vendor == "postgresql":  # SQLite has one writer anyway
            connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [_CLAIM_LOCK])
        yield


def _has_long_slot() -> bool:
    return bool(sum(_is_long.values()) < settings.LONG_JOBS)


def _claim(long: bool) -> Job | None:
    """Claim the oldest job of whoever was served longest ago: by client address, then by owner."""
    waiting = list(claimable(long).values_list("owner__party", "owner", "created", "id"))
    if not waiting:
        return None
    started = Job.objects.filter(owner__party__in={party for party, *_ in waiting})
    if long:
        started = started.filter(long=True, started__isnull=False).exclude(state=State.QUEUED)
    else:
        started = started.filter(started__gt=Now() - _RECENT)
    served: dict[Any, float] = {}
    for party, owner, last in started.values_list("owner__party", "owner").annotate(Max("started")):
        served[owner], served[party] = last.timestamp(), max(served.get(party, 0), last.timestamp())

    def turn(job: tuple[str, UUID, datetime, UUID]) -> tuple[float, float, datetime]:
        party, owner, created, _ = job
        return served.get(party, 0), served.get(owner, 0), created

    *_, job_id = min(waiting, key=turn)
    return Job.claim(job_id, long)


def _busy_owners(long: bool) -> QuerySet[Any, Any]:
    """The owners who run as many jobs of this length as they may.

    A second quick job is allowed only while half of this worker's threads for those are free.
    """
    crowded = 2 * list(_is_long.values()).count(False) >= settings.QUICK_JOBS
    most = settings.LONG_JOBS_EACH if long else 1 if crowded else 2
    running = Job.objects.filter(state=State.RUNNING, long=long).order_by().values("owner")
    return running.annotate(count=Count("id")).filter(count__gte=most)
