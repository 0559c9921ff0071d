"""The process that runs one analysis. It can be killed mid-kernel, and knows nothing of Django."""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from engine.analyses.analysis import Analysis
from engine.analyses.registry import ANALYSES
from engine.analyses.results import Attachment, Result
from engine.errors import OccamError, TooLargeError, shorten
from engine.report.packed import packed
from engine.report.redaction import Secrets, redacted
from engine.runtime import limits
from engine.runtime.parts import working_with
from engine.runtime.progress import Pace, Progress, unwatched, watched
from jobs import sources
from jobs.crews import Call, Dismissed, Helper, Lead, Reply

_READING = Progress("Reading the data")
_SECONDS_BETWEEN_MESSAGES = 0.1
_RESERVED_BY_THREADS = 2**28  # for each core: stacks and arenas count as data, though untouched


@dataclass(frozen=True)
class JobSpec:
    """All that the child needs to know of a job.

    `model` is the address of the model stored with the job that this one follows, if there is one.
    A limit of 0 leaves the engine's own. `kept` has the outcomes of finished parts, and `helping`
    names the split that a helper is for.
    """

    analysis: str
    source: sources.StoredUpload
    reading: dict[str, Any]
    options: dict[str, Any]
    model: str
    scratch: str
    unpacked_bytes: int
    variables: int
    memory_bytes: int
    kept: Mapping[str, Sequence[bytes]] = field(default_factory=dict)
    helping: str = ""


class WrittenReport(NamedTuple):
    """A report as it is stored. `reached` is the share of the work that it covers.

    `public` is the copy for share links and mail, if that differs. `model` is the saved Pipeline.
    """

    report: bytes
    headline: str
    reached: float
    public: bytes = b""
    follow_ups: dict[str, Any] | None = None
    model: str = ""

    @property
    def offers_model(self) -> bool:
        return bool(self.follow_ups and self.follow_ups["model"])


@dataclass(frozen=True)
class Message:
    """A message to the supervisor. A report is complete only in the last one, with no error."""

    progress: dict[str, Any] | None = None
    lines: list[str] = field(default_factory=list)
    parsed: list[sources.Parsed] = field(default_factory=list)
    written: WrittenReport | None = None
    attachment: Attachment | None = None
    error: dict[str, Any] | None = None
    crash: str = ""
    last: bool = False


def run(spec: JobSpec, pipe: Connection) -> None:
    """Run the job, and send Messages. After the last comes any model that its report offers."""
    _settle_in(spec)
    analysis, link = ANALYSES[spec.analysis], _Link(pipe)
    reporter = _Reporter(link, analysis)
    try:
        _apply_limits(spec)
        request = sources.request_of(spec.source, spec.reading, Path(spec.scratch), reporter.parsed)
        if spec.model:
            with suppress(OSError):  # its job was deleted just now, so it is learned again
                request = request._replace(model=sources.fetched(spec.model))
        with watched(reporter.note, _READING) as note:
            reporter.data = data = analysis.input(request)
            note(Progress("Fitting the first model"))
            with working_with(Lead(spec.kept, link.call)):
                result = analysis.run(data, spec.options, note)
            written = reporter.written(result, 1.0)
        message = Message(written=written, attachment=result.attachment())
    except OccamError as error:
        message = Message(error=error.as_dict())
    except MemoryError:
        message = Message(error=TooLargeError(out_of_memory(spec.memory_bytes)).as_dict())
    except Exception as error:
        message = Message(crash=without_data(error))
    reporter.finish(message)
    if message.written and message.written.offers_model:
        from engine.analyses.saved_models import model_json  # loads Numba, unlike this module

        # A job that needs a missing model learns it again, and that job reports any failure.
        with suppress(Exception):
            pipe.send(model_json(result.pipeline()))


def help_with(spec: JobSpec, pipe: Connection) -> None:
    """Do parts of another worker's job. After a failure, that worker does them and reports it."""
    _settle_in(spec)
    analysis = ANALYSES[spec.analysis]
    with suppress(Dismissed, Exception):
        _apply_limits(spec)
        data = analysis.input(sources.request_of(spec.source, spec.reading, Path(spec.scratch), []))
        with working_with(Helper(spec.kept, _Link(pipe).call, spec.helping)):
            analysis.run(data, spec.options, unwatched)


def _settle_in(spec: JobSpec) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C the worker decides what happens
    threading.Thread(target=_die_with_parent, args=[spec.scratch], daemon=True).start()
    tempfile.tempdir = spec.scratch  # which is erased even if the job is killed


def out_of_memory(limit: int) -> str:
    if not limit:
        return "The analysis ran out of memory."
    return f"The job needed more memory than the limit of {limit / 1e6:,g} MB."


def without_data(error: BaseException) -> str:
    """A traceback for the log, less the message, which may quote the user's data."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__


def _apply_limits(spec: JobSpec) -> None:
    limits.UNPACKED_BYTES = spec.unpacked_bytes or limits.UNPACKED_BYTES
    limits.VARIABLES = spec.variables or limits.VARIABLES
    if spec.memory_bytes and sys.platform == "linux":
        import resource

        # The supervisor watches resident memory. This stops what would grow between two looks.
        cores = os.cpu_count() or 1
        reserved = psutil.Process().memory_info().data + _RESERVED_BY_THREADS * cores
        resource.setrlimit(resource.RLIMIT_DATA, (spec.memory_bytes + reserved,) * 2)


def _die_with_parent(scratch: str) -> None:
    """Exit when the worker dies, which would otherwise leave this computing, and data about."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


class _Link:
    """The pipe to the supervisor, which the analysis and the reporter's thread both write to."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock = pipe, threading.Lock()

    def send(self, message: Message | Call) -> None:
        with self._lock:
            self._pipe.send(message)

    def call(self, call: Call) -> Reply:
        self.send(call)
        return self._pipe.recv() if call.takes else Reply()


class _Reporter:
    """Passes on the latest progress from a thread, so that a long kernel holds nothing back."""

    def __init__(self, link: _Link, analysis: Analysis) -> None:
        self._analysis = analysis
        self.parsed: list[sources.Parsed] = []
        self.data: Any = None
        self._secrets: Secrets | None = None
        self._link = link
        self._latest = _READING
        self._lines: list[str] = []
        self._sent: Progress | None = None
        self._pace = Pace()
        self._left: float | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self._thread.start()

    def note(self, progress: Progress) -> None:
        if progress.stage != self._latest.stage:
            self._end_stage()
        self._latest = progress

    def written(self, result: Result, reached: float) -> WrittenReport:
        from engine.analyses.privacy import secrets_of  # loads Numba, unlike this module

        self._secrets = self._secrets or secrets_of(self.data, result)
        public = redacted(report := self._analysis.report(result), self._secrets)
        copy = b"" if public is report else packed(public)
        follow_ups = result.follow_ups().as_dict()
        return WrittenReport(packed(report), report.headline, min(reached, 1.0), copy, follow_ups)

    def finish(self, message: Message) -> None:
        self._done.set()
        self._thread.join()
        self._end_stage()
        if message.error or message.crash:
            self._send_latest()
        self._link.send(replace(message, lines=self._lines, parsed=self.parsed, last=True))

    def _end_stage(self) -> None:
        facts = "".join(f"; {label}: {shorten(value, 80)}" for label, value in self._latest.facts)
        self._lines.append(self._latest.stage + facts)

    def _keep_sending(self) -> None:
        pause = _SECONDS_BETWEEN_MESSAGES
        while not self._done.wait(pause):
            began = time.monotonic()
            with suppress(BrokenPipeError):  # the worker died, and this process is about to
                self._send_latest()
            # A long table takes a while to write, and that mustn't crowd out the analysis.
            pause = max(_SECONDS_BETWEEN_MESSAGES, 5 * (time.monotonic() - began))

    def _send_latest(self) -> None:
        now, before = self._latest, self._sent
        left = self._pace.seconds_left(now.fraction, time.monotonic())
        if now is before and left == self._left:
            return
        shown = {
            "stage": now.stage,
            "fraction": now.fraction,
            "facts": now.facts,
            "seconds_left": left,
        }
        unsent = now.finished if not before or now.finished is not before.finished else None
        lines = [self._lines.pop(0) for _ in range(len(self._lines))]
        written = self.written(unsent, now.fraction) if unsent else None
        self._link.send(Message(shown, lines, self.parsed[:], written))
        self._sent, self._left = now, left
