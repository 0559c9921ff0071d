"""A report as one archive: OCCAM's CSV, each figure, and each table alone."""

import io
import re
import zipfile
from collections.abc import Callable

from engine.report.blocks import Figure, Report, TableBlock
from engine.report.csv_format import FILE_ENCODING, table_csv, to_csv
from engine.report.figures.drawing import draw

_UNFIT_FOR_FILES = re.compile(r'[\x00-\x1f\\/:*?"<>|]')
_LONGEST_STEM = 100


def file_stem(name: str) -> str:
    """A name made safe and short enough for a file."""
    return _UNFIT_FOR_FILES.sub("_", name).lstrip(".")[:_LONGEST_STEM]


def download_name(block: TableBlock | Figure, stem: str) -> str:
    """The file name of a table or a figure, less its suffix. `stem` is that of the data file."""
    return getattr(block, "file_name", "") or f"{stem}-{block.key}"


def table_bytes(table: TableBlock) -> bytes:
    """A table's CSV file. One for Gephi has no byte order mark, which Gephi would read as text."""
    return table_csv(table).encode("utf-8" if table.file_name else FILE_ENCODING)


def graph_files(report: Report) -> dict[str, bytes]:
    """The files that OCCAM gives beside its CSV: each model's graph, and Gephi's tables."""
    return _files(report, "", lambda block: bool(getattr(block, "file_name", "")))


def to_zip(report: Report, stem: str) -> bytes:
    stem = file_stem(stem)
    whole = {f"{stem}.csv": to_csv(report).encode(FILE_ENCODING)}
    return zipped(whole | _files(report, stem, lambda _: True))


def zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _files(
    report: Report, stem: str, wanted: Callable[[TableBlock | Figure], bool]
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}

    def add(name: str, key: str, content: bytes) -> None:
        files[f"{key}-{name}" if name in files else name] = content

    for key, figure in report.figures.items():
        if wanted(figure):
            add(f"{download_name(figure, stem)}.pdf", key, draw(figure, "pdf"))
    for key, table in report.tables.items():
        if wanted(table):
            add(f"{table.file_name or f'tables/{key}'}.csv", key, table_bytes(table))
    return files
