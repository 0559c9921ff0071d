"""Seeing one claimed job through: its child's news go to the row, and a stop goes to the child."""

import logging
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from engine.errors import OccamError
from jobs import child
from jobs.models.job import Job, State
from jobs.processes import child_process

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
HEARTBEAT_SECONDS = 2
CRASHED = "The analysis failed through a fault in occamweb. The server's log has the details."
KILLED = "The analysis was ended by the system, probably because it ran out of memory."

shutting_down = threading.Event()


def supervise(job: Job) -> None:
    order = child.Order(
        job.analysis,
        job.upload.file.path,
        job.upload.name,
        job.request["reading"],
        job.request["options"],
    )
    watch = _Watch(job)
    with child_process(child.run, order) as pipe:
        last = watch.until_the_end(pipe)
    report, headline = watch.report, watch.headline
    if last is None and job.is_wanted():  # the worker is shutting down
        job.release()
    elif last is None:
        job.end(State.STOPPED, report, headline)
    elif last.crash:
        logger.error("Job %s crashed:\n%s", job.id, last.crash)
        job.end(State.FAILED, report, headline, OccamError(CRASHED).as_dict())
    else:
        job.end(State.FAILED if last.error else State.FINISHED, report, headline, last.error)


class _Watch:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.report = self.headline = ""

    def until_the_end(self, pipe: Connection) -> child.News | None:
        """The child's last news, or None if it must be interrupted."""
        progress: dict[str, Any] = {}
        beaten = time.monotonic()
        while self._job.is_wanted() and not shutting_down.is_set():
            try:
                news: child.News = pipe.recv() if pipe.poll(POLL_SECONDS) else child.News()
            except (EOFError, OSError):
                # A signal to the whole service reaches the child a moment before the worker.
                killed = child.News(error=OccamError(KILLED).as_dict())
                return None if shutting_down.wait(1) else killed
            if news.report:
                self.report, self.headline = news.report, news.headline
            if news.last:
                return news
            if news.progress or time.monotonic() - beaten > HEARTBEAT_SECONDS:
                progress, beaten = news.progress or progress, time.monotonic()
                self._job.beat(progress)
        return None
