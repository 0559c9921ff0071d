"""What every analysis's command does: check its files, show progress, and write the report."""

import sys
from collections.abc import Callable
from pathlib import Path

from engine.runtime.progress import OnProgress, Progress, watched
from occam.cli.errors import explaining
from occam.cli.progress_bar import progress_bar
from occam.cli.snapshots import Snapshots
from occam.cli.writing import Writing, check_destination, emit
from occam.predictive import Predictive
from occam.reported import Reported


def run(
    analyse: Callable[[OnProgress], Reported],
    files: list[Path],
    writing: Writing,
    save: Path | None = None,
    export_r: Path | None = None,
    arguments: tuple[str, ...] = (),
    with_snapshots: bool = False,
) -> None:
    """Check the destinations, run the analysis, and write its report and any other files.

    `arguments` are the options that have no flag, so that an error names none for them.
    """
    files = [file.expanduser() for file in files]
    writing.check(files)
    taken = [*files, *filter(None, [writing.output])]
    check_destination(save, taken, "--save")
    check_destination(export_r, taken, "--export-r", folder=True)

    def write(result: Reported) -> None:
        report = writing.written(result)
        if save and isinstance(result, Predictive):
            result.save(save)
        if export_r and isinstance(result, Predictive):
            result.export_r(export_r)
        if not writing.output:
            emit(report)
        if writing.table and not result.complete:
            print("Incomplete: the table has only what was found so far.", file=sys.stderr)

    snapshots = Snapshots(files[0].name, write)
    with explaining(files, arguments):
        try:
            with progress_bar() as shown, watched(shown, Progress("Reading the data")) as watch:
                result = analyse(snapshots.watching(watch) if with_snapshots else watch)
                watch(Progress("Writing the report", 1.0))
                _ = result.complete  # which builds the report, while the bar still shows
        except KeyboardInterrupt:
            if snapshots.latest:
                write(snapshots.latest)
            raise
        write(result)
