"""Reading one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from engine.data import archive
from engine.data.recipe import Reading
from engine.data.tables import layout
from engine.data.tables.columns import Column, Numbers, Words
from engine.data.tables.frames import cell_text
from engine.data.tables.table import DataTable
from engine.errors import DataError, OptionError, listing, shorten

_ROWS_SAMPLED = 500


def read_workbook(content: bytes, name: str, reading: Reading) -> DataTable:
    import python_calamine as calamine

    try:
        if archive.is_zip(content):
            entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
            archive.check_size(sum(entry.file_size for entry in entries))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [
            each.name
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible or reading.sheet
            if each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        merges = b"opendocument" not in content[:100]  # calamine doesn't know those of that format
        load = partial(book.get_sheet_by_name, load_merged_cells=merges)
        sheet, notices = _chosen(shown, load, reading)
        layout.check_size(sheet.total_height + 1, sheet.total_width + 1)
        rows = sheet.to_python(skip_empty_area=False)
    except (calamine.CalamineError, zipfile.BadZipFile):
        raise DataError(
            "The file is no workbook that can be read: it is damaged, has a password, or is "
            "another kind of document. Save the table as xlsx or CSV."
        ) from None
    sample = [list(map(cell_text, row)) for row in rows[:_ROWS_SAMPLED]]
    at = layout.find_headings(sample, range(1, len(sample) + 1), reading)
    notices += layout.skipped_title(sample[:at], at + 1)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        # Cells that are merged down a column show one value for all their rows.
        for row in rows[top + 1 : bottom + 1] if at < top and left < len(rows[at]) else ():
            row[left] = rows[top][left]
    columns = [_column([row[place] for row in rows[at + 1 :]]) for place in range(len(rows[at]))]
    lines = np.arange(at + 2, len(rows) + 1)
    return layout.assemble(name, sample[at], columns, lines, reading, notices=notices)


def _chosen(
    titles: list[str], load: Callable[[str], Any], reading: Reading
) -> tuple[Any, list[str]]:
    """Unless one is named, the sheet with the most cells: others often hold notes or a codebook."""
    if reading.sheet:
        for title in titles:
            if title.strip().casefold() == reading.sheet.strip().casefold():
                return load(title), []
        raise OptionError(f"The workbook's sheets are {listing(titles)}.", option="sheet")
    used = [sheet for title in titles if (sheet := load(title)).height]
    if not used:
        raise DataError("The workbook is empty.")
    largest = max(used, key=lambda sheet: sheet.height * sheet.width)
    others = [sheet.name for sheet in used if sheet is not largest]
    notice = f'The sheet "{shorten(largest.name)}" was read, and not {listing(others)}.'
    return largest, [notice] * bool(others)


def _column(cells: list[Any]) -> Column:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return Numbers(np.array([np.nan if cell == "" else cell for cell in cells], np.float64))
    return Words.of(map(cell_text, cells))
