"""Waiting for a job within a request, which only some of the web threads may do at once."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.http import HttpRequest

from jobs.models import Job
from jobs.models.job import ACTIVE

_LONGEST_PAUSE = 0.5
_waiting: Counter[str] = Counter()
_lock = threading.Lock()


@contextmanager
def seat(party: str) -> Iterator[bool]:
    """Yield whether a request may wait. Two thirds of the threads may, and a party half of them."""
    seats = 2 * settings.WEB_THREADS // 3
    with _lock:
        if taken := _waiting.total() < seats and _waiting[party] < seats // 2:
            _waiting[party] += 1
    try:
        yield taken
    finally:
        with _lock:
            if taken:
                _waiting[party] -= 1
            if not _waiting[party]:
                del _waiting[party]


def ended(request: HttpRequest, job: Job) -> Job | None:
    """Wait for the job to end, and return it; or None if it was deleted or the script hung up."""
    hung_up, pause = request.META.get("waitress.client_disconnected", bool), 0.02
    while Job.objects.filter(id=job.id, state__in=ACTIVE).exists():
        if hung_up():
            return None
        if pause == _LONGEST_PAUSE:
            connection.close()
        time.sleep(pause)
        pause = min(1.2 * pause, _LONGEST_PAUSE)
    return Job.objects.filter(id=job.id).first()
