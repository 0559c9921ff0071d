"""The process that runs one analysis. It can be killed mid-kernel, and knows nothing of Django."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.errors import OccamError, TooLargeError
from engine.progress import Progress, Result
from engine.report.json_format import to_json

_SECONDS_BETWEEN_NEWS = 0.1


@dataclass(frozen=True)
class Order:
    analysis: str
    path: str
    name: str
    reading: dict[str, Any]
    options: dict[str, Any]


@dataclass(frozen=True)
class News:
    """A message to the supervisor. A report is complete only in the last one, with no error."""

    progress: dict[str, Any] | None = None
    report: str = ""
    headline: str = ""
    error: dict[str, Any] | None = None
    crash: str = ""
    last: bool = False


def run(order: Order, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl+C the worker decides what happens
    threading.Thread(target=_die_with_parent, daemon=True).start()
    reporter = _Reporter(pipe)
    try:
        analysis = ANALYSES[order.analysis]
        data = analysis.read(Path(order.path).read_bytes(), order.name, order.reading)
        reporter.note(Progress("Fitting the first model"))
        result = analysis.run(data, order.options, reporter.note)
        news = News(**_written(result), last=True)
    except OccamError as error:
        news = News(error=error.as_dict(), last=True)
    except MemoryError:
        news = News(error=TooLargeError("The analysis ran out of memory.").as_dict(), last=True)
    except Exception:
        news = News(crash=traceback.format_exc(), last=True)
    reporter.finish(news)


def _die_with_parent() -> None:
    """A killed worker would otherwise leave its child computing for nobody."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _written(result: Result) -> dict[str, Any]:
    report = result.report()
    return {"report": to_json(report), "headline": report.headline}


class _Reporter:
    """Passes on the latest progress from a thread, so that a long kernel holds nothing back."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._latest = Progress("Reading the data")
        self._sent: Progress | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self._thread.start()

    def note(self, progress: Progress) -> None:
        self._latest = progress

    def finish(self, news: News) -> None:
        self._done.set()
        self._thread.join()
        if news.error or news.crash:
            self._send_latest()
        self._pipe.send(news)

    def _keep_sending(self) -> None:
        pause = _SECONDS_BETWEEN_NEWS
        while not self._done.wait(pause):
            began = time.monotonic()
            self._send_latest()
            # A long table takes a while to write, and that mustn't crowd out the analysis.
            pause = max(_SECONDS_BETWEEN_NEWS, 5 * (time.monotonic() - began))

    def _send_latest(self) -> None:
        now, before = self._latest, self._sent
        if now is before:
            return
        shown = {"stage": now.stage, "fraction": now.fraction, "facts": now.facts}
        unsent = now.finished if not before or now.finished is not before.finished else None
        self._pipe.send(News(shown, **(_written(unsent) if unsent else {})))
        self._sent = now
