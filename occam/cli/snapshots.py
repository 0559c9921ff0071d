"""The best so far of a running search: on SIGUSR1, and when Ctrl+C stops it."""

import signal
import sys
from collections.abc import Callable
from types import FrameType

from engine.runtime.progress import OnProgress, Progress
from occam.reported import Reported


class Snapshots:
    """Watches a search for rules, and passes its progress on."""

    def __init__(self, name: str, write: Callable[[Reported], None]) -> None:
        self._name, self._write = name, write
        self._asked = False
        self.latest: Reported | None = None

    def watching(self, on_progress: OnProgress) -> OnProgress:
        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, self._ask)

        def note(now: Progress) -> None:
            on_progress(now)
            if now.finished:
                self.latest = Reported("rules", now.finished, self._name)
            if self._asked and self.latest:
                self._asked = False
                self._write(self.latest)
                print("Wrote a snapshot.", file=sys.stderr)

        return note

    def _ask(self, number: int, frame: FrameType | None) -> None:
        self._asked = True
