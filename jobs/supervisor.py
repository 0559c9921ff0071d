"""Seeing one claimed job through: the child's messages go to the row, and a stop to the child."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from django.conf import settings
from django.db import Error, connection

from engine.errors import OccamError
from jobs import child, scheduling
from jobs.crews import Call
from jobs.desk import Desk, kept_parts
from jobs.limits import MEGABYTE
from jobs.models.job import Job, State
from jobs.parsed_copies import scratch_folder, source_of, store_parsed
from jobs.patience import patiently, pulsing, shutting_down
from jobs.processes import Gauge, child_process
from jobs.sources import Parsed
from jobs.storage import address_of

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
BEAT_SECONDS = 0.3
KEEP_SECONDS = 1.0
MODEL_SECONDS = 5.0  # well short of the silence that the sweeper takes for a dead worker
CRASHED = "The analysis failed through a fault in occamweb. The server's log has the details."
KILLED = "The system ended the analysis. It probably ran out of memory, or the file is damaged."
NOT_STORED = (
    "The result could not be stored, probably because the server's storage is full or down."
)
_MOST_LINES = 200
_SECONDS_BETWEEN_PULSES = 3.0


def supervise(job: Job, on_room: Callable[[], None]) -> None:
    """Run a claimed job in a child, and store how it ended.

    `on_room` is called when the job turns out to be long, and so leaves room for a quick one.
    """
    watch = _Watch(job, on_room)
    # Storing a large file, or starting a lost fork server, may outlast the sweeper's patience.
    with pulsing(job.beat, _SECONDS_BETWEEN_PULSES):
        with scratch_folder(job.token) as scratch:
            with child_process(child.run, spec_of(job, str(scratch))) as (pipe, pid):
                last = watch.until_the_end(pipe, Gauge(pid))
            with suppress(Error):  # they are only a cache
                store_parsed(watch.parsed)
        try:
            patiently(lambda: _end(job, watch, last))
        except OSError:  # the sweeper would run it all again
            logger.exception("The result of job %s could not be stored.", job.id)
            job.end(State.FAILED, error=OccamError(NOT_STORED).as_dict())


def spec_of(job: Job, scratch: str) -> child.JobSpec:
    limits = settings.LIMITS
    earlier = job.earlier
    return child.JobSpec(
        job.analysis,
        source_of(job.upload),
        job.request["reading"],
        job.request["options"],
        address_of(earlier.model_file.name) if earlier else "",
        scratch,
        unpacked_bytes=int(limits.unpacked_mb * MEGABYTE),
        variables=int(limits.variables),
        memory_bytes=int(limits.job_memory_mb * MEGABYTE),
        kept=kept_parts(job),
    )


def _end(job: Job, watch: "_Watch", last: child.Message | None) -> None:
    if last is None and patiently(job.is_wanted):
        why = "its worker shut down" if shutting_down.is_set() else "to wait its turn as a long job"
        watch.keep()
        job.release(long=job.long, lines=[*job.lines, f"Put back in the queue: {why}"])
    elif last is None:
        job.end(State.STOPPED, watch.unkept)
    elif last.crash:
        logger.error("Job %s crashed:\n%s", job.id, last.crash)
        job.end(State.FAILED, watch.unkept, OccamError(CRASHED).as_dict())
    else:
        state = State.FAILED if last.error else State.FINISHED
        job.end(state, watch.unkept, last.error, last.attachment)


class _Watch:
    """Follows a running child. `unkept` is its latest report, until that is stored."""

    def __init__(self, job: Job, on_room: Callable[[], None]) -> None:
        self._job = job
        self._on_room = on_room
        self._desk = Desk(job)
        self._progress: dict[str, Any] = {}
        self._began = self._beaten = self._kept = time.monotonic()
        self.unkept: child.WrittenReport | None = None
        self.parsed: list[Parsed] = []

    def until_the_end(self, pipe: Connection, gauge: Gauge) -> child.Message | None:
        """The child's last message, or None if it must be interrupted."""
        if self._job.long:
            gauge.lower_priority()
        while not shutting_down.is_set():
            try:
                message = self._received(pipe, POLL_SECONDS)
            except (EOFError, OSError):
                # A signal to the whole service reaches the child a moment before the worker.
                killed = child.Message(error=OccamError(KILLED).as_dict())
                return None if shutting_down.wait(1) else killed
            self._hear(message)
            if message.last:
                self._await_model(pipe)
                return message
            if cause := self._past_limit(gauge):
                with suppress(EOFError, OSError):  # a level finished just now is on its way
                    self._hear(self._received(pipe, 2 * POLL_SECONDS))
                return child.Message(error=OccamError(cause).as_dict())
            try:
                if not self._may_go_on(gauge):
                    return None
            except Error:  # the database may be restarting, which needn't cost a day's work
                connection.close()
        return None

    def keep(self) -> None:
        """Store the latest report, so that it outlives this worker. A full disk needn't end it."""
        if self.unkept:
            with suppress(OSError):
                self._job.keep(self.unkept)
                self.unkept = None
        self._kept = time.monotonic()

    def _received(self, pipe: Connection, seconds: float) -> child.Message:
        """The next message, which is empty if there is none, or if it was a call to answer."""
        received: child.Message | Call = pipe.recv() if pipe.poll(seconds) else child.Message()
        if not isinstance(received, Call):
            return received
        reply = self._desk.answer(received)
        if received.takes:
            pipe.send(reply)
        return child.Message()

    def _hear(self, message: child.Message) -> None:
        self._progress = message.progress or self._progress
        self.parsed = message.parsed or self.parsed
        self._job.lines = [*self._job.lines, *message.lines][-_MOST_LINES:]
        self.unkept = message.written or self.unkept

    def _await_model(self, pipe: Connection) -> None:
        """Add its model to a finished report, which does without one that is late or fails."""
        with suppress(EOFError, OSError):
            if self.unkept and self.unkept.offers_model and pipe.poll(MODEL_SECONDS):
                self.unkept = self.unkept._replace(model=pipe.recv())

    def _past_limit(self, gauge: Gauge) -> str:
        limits = settings.LIMITS
        if 0 < limits.job_seconds < time.monotonic() - self._began:
            return f"The job ran past the time limit of {limits.job_seconds:,g} seconds."
        if 0 < (most := int(limits.job_memory_mb * MEGABYTE)) < gauge.memory():
            return child.out_of_memory(most)
        return ""

    def _may_go_on(self, gauge: Gauge) -> bool:
        """Whether the job is still wanted and has a slot. If so, its progress is stored."""
        job, now = self._job, time.monotonic()
        if not job.is_wanted():
            return False
        if not job.long and scheduling.is_long(now - self._began, gauge.cpu_seconds()):
            has_slot, job.long = scheduling.take_long_slot(job), True
            if not has_slot:
                return False
            gauge.lower_priority()
            self._on_room()
        if self.unkept and now - self._kept > KEEP_SECONDS:
            self.keep()
        if now - self._beaten > BEAT_SECONDS:
            store_parsed(self.parsed)
            usage = self._desk.usage()
            usage["cpu"] += gauge.cpu()
            usage["memory"] += gauge.memory()
            job.beat(progress=self._progress | usage, lines=job.lines)
            self._beaten = now
        return True
