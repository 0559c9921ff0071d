"""What every analysis's command does: read, show progress, write the report, explain errors."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, get_args

import typer

from engine.errors import OccamError
from engine.progress import OnProgress, Progress, unwatched
from occam.reported import Reported

Format = Literal["text", "csv", "json", "html", "zip"]

DataFile = Annotated[Path, typer.Argument(help="Data in OCCAM's format; may be zipped or gzipped.")]
FunctionValues = Annotated[
    bool, typer.Option("--function-values", help="The weights are a function's values, not counts.")
]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        help="By default text, or as --output ends. A zip has the CSV, the figures and each table.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write the report to this file."),
]
TableOption = Annotated[
    str | None,
    typer.Option("--table", metavar="KEY", help="Give only this table, as a plain CSV."),
]
PrintSettings = Annotated[bool, typer.Option(help="Echo the settings.")]
PrintVariables = Annotated[bool, typer.Option(help="Echo the variables.")]


def option(explanation: str, default: object = None) -> Any:
    """`default` describes what an option left at None comes to."""
    return typer.Option(help=explanation + (f"  [default: {default}]" if default else ""))


def flag(name: str, explanation: str) -> Any:
    return typer.Option(name, help=explanation)


def options_among(given: dict[str, Any], options: Any) -> dict[str, Any]:
    """Those of a command's values that belong to the options dataclass."""
    found = {field.name: given[field.name] for field in fields(options) if field.name in given}
    if "columns" in found:
        found["columns"] = found["columns"].replace(",", " ").split()
    return found


def run(
    analyse: Callable[[OnProgress], Reported],
    files: list[Path],
    given: dict[str, Any],
    arguments: tuple[str, ...] = (),
) -> None:
    """`given` has the command's values. `arguments` are the options that have no flag."""
    files = [file.expanduser() for file in files]
    output, table = given["output"] and given["output"].expanduser(), given["table"]
    suffix = output.suffix.lower()[1:] if output else ""
    written_as = given["file_format"] or (suffix if suffix in get_args(Format) else "text")
    try:
        _check_output(output, files, written_as, table)
        for file in files:
            file.open("rb").close()  # a wrong path shouldn't wait for the compiler
        _compile_if_needed()
        with _progress_bar() as on_progress:
            result = analyse(on_progress)
        write = partial(result.table_csv, table) if table else getattr(result, f"to_{written_as}")
        report = write(output)
    except OccamError as error:
        fail(_explained(error, files, arguments))
    except OSError as error:
        fail(f"{error.filename or files[0]}: {error.strerror}.")
    except MemoryError:
        fail("This machine has too little memory for the analysis.")
    if not output:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.write(report)


def _explained(error: OccamError, files: list[Path], arguments: tuple[str, ...]) -> str:
    if not error.option:
        return f"{files[0]}: {error}" if len(files) == 1 else str(error)
    name = f"--{error.option.replace('_', '-')}"
    if error.suggestion is not None:
        return f"{error.cause} Run it with {name} {error.suggestion}."
    return error.cause if error.option in arguments else f"{name}: {error.cause}"


def fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    raise typer.Exit(1)


def _check_output(
    output: Path | None, files: list[Path], written_as: str, table: str | None
) -> None:
    """Before the analysis, which may take hours."""
    if table and written_as not in ("text", "csv"):
        fail(f"--table: A table alone is always CSV, not {written_as}.")
    if not output:
        if written_as == "zip":
            fail("--format: A zip archive needs --output.")
        return
    if output.exists() and any(map(output.samefile, files)):
        fail("--output: The report would overwrite the data file.")
    if output.suffix.lower() in (".xlsx", ".xls", ".pdf", ".svg", ".png", ".docx"):
        fail(
            f"--output: A report can be .txt, .csv, .json, .html or .zip, but not {output.suffix}. "
            "The zip has the figures."
        )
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
