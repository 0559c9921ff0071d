"""Where a command's report goes, and in which format."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from occam.cli.errors import fail
from occam.reported import Written

Format = Literal["text", "csv", "json", "html", "zip", "docx", "methods"]
Save = Annotated[
    Path | None, typer.Option(metavar="MODEL.json", help="Save the model, for occam predict.")
]
ExportR = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write the data and a script for R; also as a .zip."),
]


@dataclass(frozen=True)
class Writing:
    """The flags that say where a report goes, and in which format."""

    file_format: Annotated[
        Format | None,
        typer.Option(
            "--format",
            help="By default text, or as --output ends. A zip has the CSV, the figures and each "
            "table. docx is a document to edit, and methods a paragraph for a paper.",
        ),
    ] = None
    table: Annotated[
        str | None,
        typer.Option("--table", metavar="KEY", help="Give only this table, as a plain CSV."),
    ] = None
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the report to this file.")
    ] = None

    def check(self, files: list[Path]) -> None:
        output = self.output
        if self.table and self._format not in ("text", "csv"):
            fail(f"--table: A table alone is always CSV, not {self._format}.")
        if self._format in ("zip", "docx") and not output:
            fail(f"--format: A {self._format} file needs --output.")
        check_destination(output, files, "--output")
        if output and output.suffix.lower() in (".xlsx", ".xls", ".pdf", ".svg", ".png"):
            fail(
                "--output: A report can be .txt, .csv, .json, .html, .docx or .zip, but not "
                f"{output.suffix}. The zip has the figures."
            )

    def written(self, result: Written) -> Any:
        """The report or its one table, which also goes to any output file."""
        if self.table:
            return result.table_csv(self.table, self.output)
        return getattr(result, f"to_{self._format}")(self.output)

    @property
    def _format(self) -> str:
        suffix = self.output.suffix.lower()[1:] if self.output else ""
        return self.file_format or (suffix if suffix in get_args(Format) else "text")


def emit(text: str) -> None:
    """Write to standard output in UTF-8, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)
    sys.stdout.flush()


def check_destination(
    path: Path | None, files: list[Path], flag: str, folder: bool = False
) -> None:
    """Refuse a path that can't or mustn't be written, before an analysis that may take hours."""
    if not path:
        return
    path = path.expanduser()
    for file in (each.expanduser() for each in files):
        both_exist = path.exists() and file.exists()
        if path.samefile(file) if both_exist else path.resolve() == file.resolve():
            fail(f"{flag}: That would overwrite {file}.")
    if (path.is_dir() and not folder) or not path.parent.is_dir():
        fail(f"{flag}: {path} must be {'' if folder else 'a file '}in a folder that exists.")
