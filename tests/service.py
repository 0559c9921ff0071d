"""The real service, started as a user starts it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

# Another installation can be put to the same tests by naming its command.
INSTALLED = os.environ.get("OCCAM_TEST_COMMAND")
OCCAM = [INSTALLED] if INSTALLED else [sys.executable, "-m", "occam"]
PATIENCE = 60  # seconds; only a hang should ever use it up
_TO_START = 600  # a new installation first compiles every kernel


def eventually(check, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (outcome := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return outcome


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Service:
    def __init__(self, folder, **environment):
        self.environment = os.environ | environment
        self.folder = Path(folder)
        self.log = self.folder / "log.txt"
        self.port = 0

    def __enter__(self):
        arguments = ["serve", "--port", str(self.port), "--data-dir", "data"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*OCCAM, *arguments], cwd=self.folder, stdout=log, stderr=log, env=self.environment
            )

        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://127\.0\.0\.1:(\d+)", self.log.read_text())

        found = eventually(address, _TO_START)
        self.url, self.port = found[0], int(found[1])
        return self

    def __exit__(self, *_):
        self.end(signal.SIGTERM)

    def end(self, how):
        """Signal the service, and wait until it and all that it started are gone."""
        if self.process.poll() is None:
            descendants = psutil.Process(self.process.pid).children(recursive=True)
            self.process.send_signal(how)
            self.process.wait(PATIENCE)
            eventually(lambda: all(map(has_ended, descendants)))

    def children(self):
        return analyses_under(self.process.pid)


def analyses_under(pid):
    """The children of a worker's fork server."""
    helpers = psutil.Process(pid).children()
    return [child for helper in helpers for child in helper.children() if not has_ended(child)]
