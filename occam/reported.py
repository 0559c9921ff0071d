"""What every result can do: give its report in each format, and its tables and figures."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.analyses.registry import ANALYSES
from engine.analyses.results import Result
from engine.errors import OptionError
from engine.options import one_of
from engine.report.blocks import Note, Report, TableBlock
from engine.report.csv_format import FILE_ENCODING, table_csv, to_csv
from engine.report.docx_format import to_docx
from engine.report.figures.drawing import draw
from engine.report.json_format import to_json
from engine.report.text_format import to_text
from engine.report.zip_format import table_bytes, to_zip
from occam.html_format import to_html, to_notebook_html

if TYPE_CHECKING:
    import pandas

Destination = str | os.PathLike[str] | None


class Written(ABC):
    """A report. Each `to_…` method returns all of it, and also writes it to any `path`."""

    _stem: str

    @property
    @abstractmethod
    def _report(self) -> Report: ...

    def to_csv(self, path: Destination = None) -> str:
        """The report as CSV, in OCCAM's layout."""
        return saved_text(to_csv(self._report), path, FILE_ENCODING)

    def to_json(self, path: Destination = None) -> str:
        """The report as JSON, with every column at full precision."""
        return saved_text(to_json(self._report), path)

    def to_html(self, path: Destination = None) -> str:
        """The report as one page that needs no other file."""
        return saved_text(to_html(self._report), path)

    def to_text(self, path: Destination = None) -> str:
        return saved_text(to_text(self._report), path)

    def to_zip(self, path: Destination = None) -> bytes:
        """An archive of the CSV, each figure as PDF, and each table as a plain CSV."""
        return saved_bytes(to_zip(self._report, self._stem), path)

    def to_docx(self, path: Destination = None) -> bytes:
        """A Word document with the answer, the methods, and the main tables and figures."""
        return saved_bytes(to_docx(self._report), path)

    @property
    def complete(self) -> bool:
        """False if a time limit, a budget or a request stopped the work before its end."""
        return self._report.complete

    @property
    def summary(self) -> list[str]:
        """The report's answer in words, and its notices."""
        notes = [block for block in self._report.blocks if isinstance(block, Note)]
        ordered = (note for tone in ("answer", "notice") for note in notes if note.tone == tone)
        return [line for note in ordered for line in note.lines]

    @property
    def methods(self) -> str:
        """A paragraph for a paper, and then the works that it cites."""
        note = self._report.by_key.get("methods")
        return "\n\n".join(note.lines) + "\n" if isinstance(note, Note) else ""

    def to_methods(self, path: Destination = None) -> str:
        return saved_text(self.methods, path)

    @property
    def tables(self) -> dict[str, str]:
        """The key and the title of each table in the report."""
        return {key: table.title for key, table in self._report.tables.items()}

    def table(self, key: str) -> "pandas.DataFrame":
        """One table at full precision, without its totals. Its columns are named as in JSON."""
        import pandas

        table = self._table(key)
        return pandas.DataFrame(list(table.rows), columns=[column.key for column in table.columns])

    def table_csv(self, key: str, path: Destination = None) -> str:
        """One table as a plain CSV, with the report's headings."""
        saved_bytes(table_bytes(self._table(key)), path)
        return table_csv(self._table(key))

    def save_figure(self, key: str, path: str | os.PathLike[str]) -> None:
        """Save a figure such as "graph", "roc" or "plot" as SVG or PDF, as the path ends."""
        one_of("figure", key, self._report.figures)
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".pdf"):
            raise OptionError("A figure's file must end in .svg or .pdf.", option="path")
        saved_bytes(draw(self._report.figures[key], "svg" if suffix == ".svg" else "pdf"), path)

    def _table(self, key: str) -> TableBlock:
        one_of("table", key, self._report.tables)
        return self._report.tables[key]

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{self._report.title}: {self._report.headline}>"

    def _repr_html_(self) -> str:
        return to_notebook_html(self._report)


class Reported(Written):
    """An analysis's result. A subclass narrows the type of `_result`, which is the engine's."""

    def __init__(self, analysis: str, result: Result, file_name: str) -> None:
        self._stem = Path(file_name.removesuffix(".gz")).stem
        self._analysis, self._result = ANALYSES[analysis], result

    @cached_property
    def _report(self) -> Report:
        return self._analysis.report(self._result)


def frame_of(rows: Sequence[Any]) -> "pandas.DataFrame":
    """Dataclasses as rows, with nested fields flattened and empty columns dropped."""
    import pandas

    flat = pandas.json_normalize([asdict(row) for row in rows], sep="_")
    return flat.dropna(axis="columns", how="all")


def saved_text(text: str, path: Destination, encoding: str = "utf-8") -> str:
    """Return the text, after writing it to `path` if there is one."""
    if path is not None:
        Path(path).expanduser().write_text(text, encoding)
    return text


def saved_bytes(content: bytes, path: Destination) -> bytes:
    if path is not None:
        Path(path).expanduser().write_bytes(content)
    return content
