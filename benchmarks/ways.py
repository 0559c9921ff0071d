"""Timing one analysis of one file through Python, the command line and the site."""

import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from engine.analyses.analysis import Request
from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import OccamError
from engine.io.sources import FileSource
from engine.report.csv_format import to_csv
from engine.runtime.progress import Progress, watched

_MOST_QUESTIONS = 12
_MOST_BYTES = 4 * 2**30


class Run(NamedTuple):
    analysis: str
    file: Path
    recipe: dict[str, Any]
    options: dict[str, Any]

    @property
    def files(self) -> list[Path]:
        return [self.file] * (2 if self.analysis == "compare" else 1)


class Timed(NamedTuple):
    """`silence` is the longest time with no progress. `recipe` has any questions' answers."""

    seconds: float
    outcome: str = "done"
    silence: float = 0.0
    recipe: dict[str, Any] | None = None
    model: str = ""


def in_python(run: Run, limit: float) -> Timed:
    """In a fork of this process, which has the kernels loaded, so that it can be cut off."""
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=_send_time, args=(run, theirs))
    child.start()
    theirs.close()
    try:
        timed: Timed = ours.recv() if ours.poll(limit) else Timed(limit, "cut off")
    except EOFError:
        timed = Timed(0, "crashed")
    child.kill()
    child.join()
    return timed


def _send_time(run: Run, pipe: Connection) -> None:
    """A file's questions get their first answers."""
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    analysis, recipe = ANALYSES[run.analysis], Recipe.of(run.recipe)
    sources = [FileSource(file.name, stored=file.read_bytes()) for file in run.files]
    times, outcome, model = list[float](), "refused", ""
    for _ in range(_MOST_QUESTIONS):
        times[:] = [time.perf_counter()]
        try:
            with watched(lambda _: times.append(time.perf_counter()), Progress("Reading")) as watch:
                given = analysis.input(Request(sources, recipe))
                to_csv(report := analysis.report(analysis.run(given, run.options, watch)))
            outcome, model = "done", report.answer_model
        except OccamError as error:
            if error.questions:
                recipe = recipe.answered(error.questions[0]["answers"][0]["settings"])
                continue
        break
    times.append(time.perf_counter())
    silence = max(later - earlier for earlier, later in pairwise(times))
    pipe.send(Timed(times[-1] - times[0], outcome, silence, recipe.as_dict(), model))


def by_command(run: Run, limit: float) -> Timed:
    options = dict(run.options)
    models = options.pop("models") if run.analysis.endswith("fit") else []
    flags = [f"--{name}={value}" for name, value in options.items()]
    with tempfile.TemporaryDirectory() as folder:
        (recipe := Path(folder, "recipe.json")).write_text(json.dumps(run.recipe))
        arguments: list[Any] = [run.analysis, *run.files, *models, *flags, "--recipe", recipe]
        command = [sys.executable, "-m", "occam", *arguments, "-o", Path(folder, "report.html")]
        began = time.perf_counter()
        try:
            failed = subprocess.run(command, capture_output=True, timeout=limit).returncode
        except subprocess.TimeoutExpired:
            return Timed(limit, "cut off")
        return Timed(time.perf_counter() - began, "refused" if failed else "done")


def on_site(user: Any, run: Run, limit: float) -> Timed:
    """From the start of the upload to the report's page."""
    began, sent = time.perf_counter(), {"file": (run.file.name, run.file.read_bytes())}
    uploads = [user.api("POST", "uploads", files=sent).json()["id"] for _ in run.files]
    asked = dict(zip(("upload", "second_upload"), uploads, strict=False))
    asked |= {"analysis": run.analysis, "recipe": run.recipe, "options": run.options}
    job = user.api("POST", "jobs", json=asked).json()
    while not job["ended"] and time.perf_counter() - began < limit:
        time.sleep(0.05)
        job = user.api("GET", f"jobs/{job['id']}").json()
    user.get(f"/jobs/{job['id']}/").raise_for_status()
    seconds = time.perf_counter() - began
    for upload in uploads:
        user.api("DELETE", f"uploads/{upload}")
    return Timed(seconds, {"finished": "done", "failed": "refused"}.get(job["state"], "cut off"))
