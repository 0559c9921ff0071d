"""Recovering jobs whose worker died, or whose message was lost."""

import logging
import time
from datetime import timedelta

from django.db import DatabaseError, close_old_connections
from django.db.models import Q
from django.db.models.functions import Now

from engine.errors import OccamError
from jobs.models.job import Job, State
from jobs.supervisor import shutting_down
from jobs.tasks import run_job

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=15)  # several heartbeats
RESEND_AFTER = timedelta(seconds=60)
MOST_ATTEMPTS = 3
GAVE_UP = f"The server stopped unexpectedly {MOST_ATTEMPTS} times while it ran this job."
_SECONDS_BETWEEN_SWEEPS = 3


def sweep() -> None:
    silent = Job.objects.filter(state=State.RUNNING, heartbeat__lt=Now() - SILENCE)
    silent.filter(stop_requested=True).update(state=State.STOPPED, token=None, ended=Now())
    silent.filter(attempts__gte=MOST_ATTEMPTS).update(
        state=State.FAILED, token=None, ended=Now(), error=OccamError(GAVE_UP).as_dict()
    )
    silent.update(state=State.QUEUED, token=None, sent=None, progress={})

    unsent = Job.objects.filter(Q(sent=None) | Q(sent__lt=Now() - RESEND_AFTER), state=State.QUEUED)
    for job_id in list(unsent.order_by("created").values_list("id", flat=True)):
        if unsent.filter(id=job_id).update(sent=Now()):
            run_job.delay(str(job_id))


def forget_messages() -> None:
    """Have every queued job sent again, because the broker starts empty."""
    Job.objects.filter(state=State.QUEUED).update(sent=None)


def keep_sweeping() -> None:
    last = time.time()
    while not shutting_down.is_set():
        # After a laptop wakes, every heartbeat looks old until its worker has had a turn.
        just_woke, last = time.time() - last > SILENCE.total_seconds() / 2, time.time()
        try:
            if not just_woke:
                sweep()
        except DatabaseError:
            logger.exception("The sweep failed, and will be tried again.")
        close_old_connections()
        shutting_down.wait(_SECONDS_BETWEEN_SWEEPS)
