"""What every analysis's command does: read, show progress, write the report, explain errors."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer

from engine.data.dataset import Dataset
from engine.errors import OccamError
from engine.progress import OnProgress, Progress, unwatched
from occam.functions import read
from occam.results import Reported

Format = Literal["text", "csv", "json", "html"]

DataFile = Annotated[Path, typer.Argument(help="Data in OCCAM's format; may be zipped or gzipped.")]
FunctionValues = Annotated[
    bool, typer.Option("--function-values", help="The weights are a function's values, not counts.")
]
FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="By default text, or as --output ends."),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write the report to this file."),
]


def run(
    analyse: Callable[[Dataset, OnProgress], Reported],
    file: Path,
    function_values: bool,
    file_format: Format | None,
    output: Path | None,
) -> None:
    file, output = file.expanduser(), output and output.expanduser()
    suffix = output.suffix.lower()[1:] if output else ""
    written_as = file_format or (suffix if suffix in ("csv", "json", "html") else "text")
    try:
        if output:
            _check_output(output, file)
        file.open("rb").close()  # a wrong path shouldn't wait for the compiler
        _compile_if_needed()
        with _progress_bar() as on_progress:
            result = analyse(read(file, function_values=function_values), on_progress)
        report = getattr(result, f"to_{written_as}")(output)
    except OccamError as error:
        option = f"--{error.option.replace('_', '-')}: " if error.option else ""
        fail(option + error.cause if option else f"{file}: {error}")
    except OSError as error:
        fail(f"{error.filename or file}: {error.strerror}.")
    except MemoryError:
        fail("This machine has too little memory for the analysis.")
    if not output:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.write(report)


def fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    raise typer.Exit(1)


def _check_output(output: Path, file: Path) -> None:
    """Before the analysis, which may take hours."""
    if output.exists() and output.samefile(file):
        fail("--output: The report would overwrite the data file.")
    if output.suffix.lower() in (".xlsx", ".xls", ".pdf", ".docx"):
        fail(f"--output: A report can be .txt, .csv, .json or .html, but not {output.suffix}.")
    if output.is_dir() or not output.parent.is_dir():
        fail(f"--output: {output} must be a file in a folder that exists.")


def _compile_if_needed() -> None:
    from engine.analyses.warm_up import is_compiled, warm_up

    if not is_compiled():
        print("Compiling the kernels, once. This takes about half a minute.", file=sys.stderr)
        warm_up()


@contextmanager
def _progress_bar() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading the data", total=1)

        def show(now: Progress) -> None:
            facts = "".join(f" · {label}: {value[:30]}" for label, value in now.facts)
            bar.update(task, completed=now.fraction, description=now.stage + facts)

        yield show
