"""The merged cells of an OpenDocument spreadsheet, which calamine doesn't report."""

import io
import zipfile
from xml.etree import ElementTree

from engine.io.archive import is_zip

Range = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")


def is_opendocument(content: bytes) -> bool:
    return is_zip(content) and "content.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist()


def merged_ranges(content: bytes, sheet: str, height: int, width: int) -> list[Range]:
    """The first and last cell, from 0, of each merged range that starts within this size."""
    document = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
    if b"-spanned" not in document:
        return []
    ranges, top, wanted = list[Range](), 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(document), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            top, wanted = 0, element.get(f"{_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows = range(top, top := top + _count(element, "rows-repeated"))
            if wanted:
                ranges += _in_row(element, rows[: max(0, height - rows.start)], width)
            element.clear()
    return ranges


def _in_row(row: ElementTree.Element, tops: range, width: int) -> list[Range]:
    ranges, left = list[Range](), 0
    for cell in (each for each in row if each.tag in _CELLS):
        down, across = (_count(cell, f"{way}-spanned") - 1 for way in ("rows", "columns"))
        lefts = range(left, min(width, left := left + _count(cell, "columns-repeated")))
        if down or across:
            ranges += [((top, x), (top + down, x + across)) for top in tops for x in lefts]
    return ranges


def _count(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))
