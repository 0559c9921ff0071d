"""Progress, shown on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from engine.runtime.progress import OnProgress, Progress, unwatched


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("left"),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading the data", total=1)

        def show(now: Progress) -> None:
            facts = "".join(f" · {label}: {value[:30]}" for label, value in now.facts)
            bar.update(task, completed=now.fraction, description=now.stage + facts)

        yield show
