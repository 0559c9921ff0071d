"""Recovering jobs whose worker died, making up for lost messages, and deleting what has expired."""

import logging
import time
from datetime import timedelta
from pathlib import Path

from django.db import close_old_connections
from django.db.models.functions import Now

from engine.errors import OccamError
from jobs.deletion import erase_expired
from jobs.models import Part
from jobs.models.job import ACTIVE, Job, State
from jobs.parsed_copies import erase_abandoned_scratch
from jobs.patience import shutting_down
from jobs.tasks import call_for_work
from jobs.unclaimed import sweep_unclaimed_files

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=15)  # many heartbeats
MOST_ATTEMPTS = 3
GAVE_UP = f"The server stopped unexpectedly {MOST_ATTEMPTS} times while it ran this job."
_SECONDS_BETWEEN_SWEEPS = 2
_SECONDS_BETWEEN_ERASURES = 3600


def sweep() -> None:
    """Requeue the jobs whose heartbeat has ceased, or end those stopped or tried too often.

    The parts of jobs that have ended are dropped.
    """
    silent = Job.objects.filter(state=State.RUNNING, heartbeat__lt=Now() - SILENCE)
    silent.filter(stop_requested=True).update(state=State.STOPPED, token=None, ended=Now())
    silent.filter(attempts__gte=MOST_ATTEMPTS).update(
        state=State.FAILED, token=None, ended=Now(), error=OccamError(GAVE_UP).as_dict()
    )
    silent.update(state=State.QUEUED, token=None, progress={})
    Part.objects.exclude(job__state__in=ACTIVE).delete()


def keep_sweeping(health_file: Path | None = None) -> None:
    """Sweep until the worker shuts down, touching `health_file` after each success."""
    last_sweep, last_erasure = time.time(), 0.0
    while not shutting_down.is_set():
        # After a laptop wakes or the database returns, every heartbeat looks old for a moment.
        just_woke = time.time() - last_sweep > SILENCE.total_seconds() / 2
        try:
            if not just_woke:
                sweep()
            call_for_work()
            last_sweep = time.time()
            if last_sweep - last_erasure > _SECONDS_BETWEEN_ERASURES:
                last_erasure = last_sweep
                erase_expired()
                erase_abandoned_scratch()
                sweep_unclaimed_files()
            if health_file:
                health_file.touch()
        except Exception:  # nothing else would recover lost jobs, so this thread must live on
            logger.exception("The sweep failed, and will be tried again.")
        close_old_connections()
        shutting_down.wait(_SECONDS_BETWEEN_SWEEPS)
