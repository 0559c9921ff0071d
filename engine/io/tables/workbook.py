"""Reading one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.recipe import Reading
from engine.data.table import Table
from engine.errors import DataError, OccamError, OptionError, listing, shorten
from engine.io import archive
from engine.io.tables import layout, opendocument
from engine.io.tables.frames import cell_text
from engine.io.tables.headings import ROWS_SAMPLED, find_headings


class Sheet(NamedTuple):
    rows: list[list[Any]]
    merged: list[opendocument.Range]
    notices: list[str]


def read_workbook(content: bytes, name: str, reading: Reading) -> Table:
    rows, merged, notices = read_sheet(content, reading)
    rows = rows[: reading.last_row]
    for (top, left), (bottom, _) in merged:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    sample = [list(map(cell_text, row)) for row in rows[:ROWS_SAMPLED]]
    headings = find_headings(sample, range(1, len(sample) + 1), reading)
    for (top, left), (bottom, right) in merged:
        for row in rows[max(top, headings.body) : bottom + 1] if right > left else ():
            # Alone in its row, such a cell is a note or a title.
            if sum(cell != "" for cell in row) > 1:
                row[left : right + 1] = row[left : left + 1] * len(row[left : right + 1])
    body = rows[headings.body :]
    columns = [_column([row[place] for row in body]) for place in range(len(headings.names))]
    lines = np.arange(headings.body + 1, len(rows) + 1)
    headings = headings._replace(notices=[*notices, *headings.notices])
    return layout.assemble(name, headings, layout.Written(columns), lines, reading)


def read_sheet(content: bytes, reading: Reading) -> Sheet:
    """The cells of the sheet that is asked for, or of the largest."""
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
        is_ods = opendocument.is_opendocument(content)
        load = partial(book.get_sheet_by_name, load_merged_cells=not is_ods)
        sheet, notices = _choose_sheet(shown, load, reading)
        layout.check_size(*(size := (sheet.total_height + 1, sheet.total_width + 1)))
        if is_ods:
            merged = opendocument.merged_ranges(content, sheet.name, *size)
        else:
            merged = sheet.merged_cell_ranges
        return Sheet(sheet.to_python(skip_empty_area=False), merged, notices)
    except OccamError:
        raise
    except (calamine.CalamineError, ParseError, *archive.FAULTS):
        raise DataError(
            "The file is no workbook that can be read: it is damaged, has a password, or is "
            "another kind of document. Save the table as xlsx or CSV."
        ) from None


def _choose_sheet(
    titles: list[str], load: Callable[[str], Any], reading: Reading
) -> tuple[Any, list[str]]:
    """The sheet that is named, or else the largest: others often hold notes or a codebook."""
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
    return largest, [notice] if others else []


def _column(cells: list[Any]) -> TableColumn:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return Numeric(np.array([np.nan if cell == "" else cell for cell in cells], np.float64))
    return Categorical.of(map(cell_text, cells))
