"""Lending a worker's idle cores to jobs that have split their work.

A helper is a child like a job's, at a low priority. It takes one part after another, and gives way
between two to a job that needs its core, or to a user who has fewer helpers.
"""

import threading
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from jobs import child, scheduling
from jobs.crews import Call, Reply
from jobs.limits import MEGABYTE
from jobs.models import Job, Part
from jobs.models.job import State
from jobs.parsed_copies import scratch_folder
from jobs.patience import patiently, shutting_down
from jobs.processes import Gauge, child_process
from jobs.supervisor import BEAT_SECONDS, POLL_SECONDS, spec_of

_SECONDS_BETWEEN_LOOKS = 0.25


def keep_helping() -> None:
    """Start helpers while there are idle cores and parts for them, until the worker shuts down."""
    while not shutting_down.wait(_SECONDS_BETWEEN_LOOKS):
        try:
            while scheduling.idle_cores() > 0 and (stint := _Stint.claimed()):
                threading.Thread(target=stint.run, daemon=True).start()
        except Error:  # the sweeper logs it
            connection.close()


class _Stint:
    """One helper, from the first part that it holds to the last."""

    def __init__(self, token: uuid.UUID, part: Part) -> None:
        self._token, self._part = token, part
        scheduling.helpers.add(token)

    @classmethod
    def claimed(cls) -> "_Stint | None":
        job, token = _next_to_help(), uuid.uuid4()
        part = job and Part.claim(Part.open_to_help().filter(job=job), token)
        return cls(token, part) if part else None

    def run(self) -> None:
        try:
            job = Job.objects.select_related("upload", "owner").get(id=self._part.job_id)
            with scratch_folder(self._token) as scratch:
                spec = replace(spec_of(job, str(scratch)), helping=self._part.split)
                with child_process(child.help_with, spec) as (pipe, pid):
                    self._watch(job, pipe, Gauge(pid))
        # Its part stays as it is. The job's own worker does that in the end, and meets any error.
        except (EOFError, Error, Job.DoesNotExist, OSError):
            pass
        finally:
            scheduling.helpers.discard(self._token)
            connection.close()

    def _watch(self, job: Job, pipe: Connection, gauge: Gauge) -> None:
        gauge.lower_priority()
        beaten, most = time.monotonic(), settings.LIMITS.job_memory_mb * MEGABYTE
        while not shutting_down.is_set():
            if pipe.poll(POLL_SECONDS) and not self._answered(job, pipe):
                return
            if time.monotonic() - beaten > BEAT_SECONDS:
                usage, beaten = {"cpu": gauge.cpu(), "memory": gauge.memory()}, time.monotonic()
                with suppress(Error):  # the database may be restarting
                    if 0 < most < usage["memory"] or not self._wanted().update(
                        heartbeat=Now(), **usage
                    ):
                        return
        self._held().update(state=State.QUEUED, helper=None)

    def _answered(self, job: Job, pipe: Connection) -> bool:
        """Store a finished part, and send the next. Returns False if there is to be none."""
        call: Call = pipe.recv()
        if call.finished:
            finished = {"state": State.FINISHED, "outcomes": call.finished, "is_news": True}
            patiently(lambda: self._held().update(**finished))
            if scheduling.idle_cores(long_only=True) < 0 or _is_anothers_turn(job):
                return False
            if not (
                part := Part.claim(
                    Part.open_to_help().filter(job=job, split=call.split), self._token
                )
            ):
                return False
            self._part = part
        pipe.send(Reply(self._part.numbers))
        return True

    def _held(self) -> QuerySet[Part]:
        return Part.objects.filter(id=self._part.id, state=State.RUNNING, helper=self._token)

    def _wanted(self) -> QuerySet[Part]:
        return self._held().filter(job__state=State.RUNNING, job__stop_requested=False)


def _next_to_help() -> Job | None:
    """Of the jobs whose memory allows another helper, one of the user who has the fewest."""
    if not (
        jobs := list(
            Job.objects.filter(id__in=Part.open_to_help().values("job")).select_related("owner")
        )
    ):
        return None
    of_job, of_party = _helpers()
    most = settings.LIMITS.job_memory_mb * MEGABYTE

    def has_room(job: Job) -> bool:
        each: float = job.progress.get("memory", 0) / (1 + job.progress.get("helpers", 0))
        return not most or 0 < each * (2 + of_job[job.id]) <= most

    return min(
        filter(has_room, jobs),
        key=lambda x: (of_party[x.owner.party], of_job[x.id], x.created),
        default=None,
    )


def _is_anothers_turn(job: Job) -> bool:
    """For a helper that is between two parts, and so is not counted."""
    if not Part.open_to_help().exclude(job=job).exists() or not (other := _next_to_help()):
        return False
    of_party = _helpers()[1]
    return of_party[other.owner.party] < of_party[job.owner.party]


def _helpers() -> tuple[Counter[uuid.UUID], Counter[str]]:
    helped = Part.with_helpers().values_list("job", "job__owner__party")
    return Counter(job for job, _ in helped), Counter(party for _, party in helped)
