"""A stored report, packed so that a page of a long table can be read without the rest.

One with no long table is just its JSON. Any other is a zip of `report.json`, in which those tables
have only their first rows; `long.json`, with their keys and lengths; and a folder for each, with
its rows in pieces, the ranks that sort it by each column, and the columns that pages look through.
"""

import io
import json
import weakref
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import numpy as np

from engine.errors import DataError
from engine.report.blocks import LazyRows, Report, TableBlock, printable
from engine.report.json_format import as_json, from_json, to_json
from engine.report.ordering import ranks_of
from engine.report.redaction import counting_places
from engine.runtime.arrays import Ids

_LONG, _PIECE = 500, 100  # rows
_ZIP_START = b"PK"


def packed(report: Report) -> bytes:
    long = {key: table for key, table in report.tables.items() if len(table.rows) > _LONG}
    if not long:
        return to_json(report).encode()
    blocks = [
        replace(long[x.key], rows=long[x.key].rows[:_PIECE]) if x.key in long else x
        for x in report.blocks
    ]
    with zipfile.ZipFile(
        content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("report.json", to_json(replace(report, blocks=blocks)))
        archive.writestr("long.json", as_json({key: len(x.rows) for key, x in long.items()}))
        for folder, table in enumerate(long.values()):
            for name, member in _members(table):
                archive.writestr(f"{folder}/{name}", member)
    return content.getvalue()


def suffix_of(content: bytes) -> str:
    return "zip" if content.startswith(_ZIP_START) else "json"


def unpacked(file: IO[bytes]) -> Report:
    """The report. The file is closed once nothing more can be read from it."""
    if suffix_of(start := file.read(len(_ZIP_START))) == "json":
        with file:
            return from_json(start + file.read())
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        file.close()
        raise DataError("The report is damaged.") from error
    weakref.finalize(archive, file.close)
    report, whole = from_json(archive.read("report.json")), {}
    for folder, (key, length) in enumerate(json.loads(archive.read("long.json")).items()):
        table = report.tables[key]
        whole[key] = replace(table, rows=_PackedRows(archive, folder, length, table.rows))
    return replace(report, blocks=[whole.get(block.key, block) for block in report.blocks])


def _members(table: TableBlock) -> Iterator[tuple[str, str | bytes]]:
    columns = [
        list(map(printable, cells)) if column.kind == "integer" else cells
        for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True)
    ]
    rows = list(zip(*columns, strict=True))
    for start in range(_PIECE, len(rows), _PIECE):
        yield f"rows/{start // _PIECE}", as_json(rows[start : start + _PIECE])
    for place, (column, cells) in enumerate(zip(table.columns, columns, strict=True)):
        if table.sortable and not column.hidden:
            yield f"ranks/{place}", ranks_of(column, cells).astype("<i4").tobytes()
        if column.kind == "model" or place in counting_places(table):
            yield f"cells/{place}", as_json(cells)


class _PackedRows(LazyRows):
    def __init__(
        self, archive: zipfile.ZipFile, folder: int, length: int, first: Sequence[Sequence[Any]]
    ) -> None:
        self._archive, self._folder, self._length = archive, folder, length
        self._first, self._latest = first, (0, first)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[each] for each in range(self._length)[at]]
        number, place = divmod(range(self._length)[at], _PIECE)
        if self._latest[0] != number:
            self._latest = number, self._piece(number)
        return self._latest[1][place]

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return chain.from_iterable(map(self._piece, range(-(-self._length // _PIECE))))

    def cells(self, place: int) -> Sequence[Any]:
        cells: list[Any] = json.loads(self._read(f"cells/{place}"))
        return cells

    def ranks(self, place: int) -> Ids:
        return np.frombuffer(self._read(f"ranks/{place}"), "<i4")

    def _piece(self, number: int) -> Sequence[Sequence[Any]]:
        return json.loads(self._read(f"rows/{number}")) if number else self._first

    def _read(self, name: str) -> bytes:
        return self._archive.read(f"{self._folder}/{name}")
