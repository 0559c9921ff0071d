"""What every analysis's command does: read, show progress, write the report, explain errors."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, get_args

import typer

from engine.errors import OccamError
from engine.progress import OnProgress, Progress, unwatched
from occam.cli.snapshots import Snapshots
from occam.reported import Reported

Format = Literal["text", "csv", "json", "html", "zip", "methods"]
_FLAGS = {
    "baselines": "baseline",
    "priors": "prior",
    "window": "no_window",
    "attributes": "attribute",
    "directions": "direction",
}

DataFile = Annotated[Path, typer.Argument(help="CSV, TSV, Excel, SPSS, Stata or OCCAM's format.")]
FunctionValues = Annotated[
    bool, typer.Option("--function-values", help="The weights are a function's values, not counts.")
]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        help="By default text, or as --output ends. A zip has the CSV, the figures and each table. "
        "methods is a paragraph for a paper.",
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
Save = Annotated[
    Path | None, typer.Option(metavar="MODEL.json", help="Save the model, for occam predict.")
]
ExportR = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write the data and a script for R; also as a .zip."),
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
    with_snapshots: bool = False,
) -> None:
    """`given` has the command's values. `arguments` are the options that have no flag."""
    files = [file.expanduser() for file in files]
    output, table = given["output"] and given["output"].expanduser(), given["table"]
    written_as = given["file_format"] or format_for(output)
    _check_output(output, files, written_as, table)
    extras = {name: given[name].expanduser() for name in ("save", "export_r") if given.get(name)}
    for name, path in extras.items():
        others = [*files, *filter(None, [output])]
        check_destination(path, others, f"--{name.replace('_', '-')}", folder=name == "export_r")

    def write(result: Reported) -> None:
        writer = partial(result.table_csv, table) if table else getattr(result, f"to_{written_as}")
        report = writer(output)
        for name, path in extras.items():
            getattr(result, name)(path)
        if not output:
            emit(report)
        if table and not result._report.complete:
            print("Incomplete: the table has only what was found so far.", file=sys.stderr)

    snapshots = Snapshots(files[0].name, write)
    with explaining(files, arguments):
        try:
            with _progress_bar() as on_progress:
                result = analyse(snapshots.watching(on_progress) if with_snapshots else on_progress)
        except KeyboardInterrupt:
            if snapshots.latest:
                write(snapshots.latest)
            raise
        write(result)


@contextmanager
def explaining(files: list[Path], arguments: tuple[str, ...] = ()) -> Iterator[None]:
    """Get ready to work on these files, and end with a message if that fails."""
    try:
        for file in files:
            file.expanduser().open("rb").close()  # a wrong path shouldn't wait for the compiler
        _compile_if_needed()
        yield
    except OccamError as error:
        fail(_explained(error, files, arguments))
    except BrokenPipeError:
        raise  # the reader has had enough, which Typer takes calmly
    except OSError as error:
        fail(f"{error.filename or files[0]}: {error.strerror}.")
    except MemoryError:
        fail("This machine has too little memory for the analysis.")


def emit(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)
    sys.stdout.flush()


def format_for(output: Path | None) -> str:
    suffix = output.suffix.lower()[1:] if output else ""
    return suffix if suffix in get_args(Format) else "text"


def check_destination(
    path: Path | None, files: list[Path], flag: str, folder: bool = False
) -> None:
    """Before the analysis, which may take hours."""
    if not path:
        return
    path = path.expanduser()
    for file in (each.expanduser() for each in files):
        if (
            path.samefile(file)
            if path.exists() and file.exists()
            else path.resolve() == file.resolve()
        ):
            fail(f"{flag}: That would overwrite {file}.")
    if (path.is_dir() and not folder) or not path.parent.is_dir():
        fail(f"{flag}: {path} must be {'' if folder else 'a file '}in a folder that exists.")


def _explained(error: OccamError, files: list[Path], arguments: tuple[str, ...]) -> str:
    if not error.option:
        return f"{files[0]}: {error}" if len(files) == 1 else str(error)
    name = f"--{_FLAGS.get(error.option, error.option).replace('_', '-')}"
    if error.suggestion is not None:
        return f"{error.cause} Run it with {name} {error.suggestion}."
    if error.option in arguments:
        return error.cause
    return f"{name}: {replace(error, option=None)}"


def fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    raise typer.Exit(1)


def _check_output(
    output: Path | None, files: list[Path], written_as: str, table: str | None
) -> None:
    if table and written_as not in ("text", "csv"):
        fail(f"--table: A table alone is always CSV, not {written_as}.")
    if not output:
        if written_as == "zip":
            fail("--format: A zip archive needs --output.")
        return
    check_destination(output, files, "--output")
    if output.suffix.lower() in (".xlsx", ".xls", ".pdf", ".svg", ".png", ".docx"):
        fail(
            f"--output: A report can be .txt, .csv, .json, .html or .zip, but not {output.suffix}. "
            "The zip has the figures."
        )


def _compile_if_needed() -> None:
    from engine.analyses.warm_up import is_compiled, warm_up

    if not is_compiled():
        print("Compiling the kernels, once. This takes a minute or two.", file=sys.stderr)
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
