"""Undoing what a spreadsheet does to a file: quotes, padding, semicolons, decimal commas."""

import re

from engine.errors import shorten
from engine.io.text import error_at

# A # starts a comment, but not that of C# where a rebinning names that state.
_COMMENT = re.compile(r"(?<![^\W\d])#|#(?![,;)\]]|[\t\n\"]*+$)")
_QUOTED_CELL = re.compile(r'(?:^|(?<=[\t,;])) *+"((?:[^"]|"")*+)"?')
_PADDED_WITH_SEMICOLONS = re.compile(rb'[ \t"]*:\w+[ \t"]*;')
_SEVERAL_CELLS = re.compile(rb"^[^#;\n]*+;++[^#;\s]", re.MULTILINE)
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(rb";[1-9]\d{0,2}(?:\.\d{3})++;*+$", re.MULTILINE)
_DECIMAL_POINT = re.compile(rb"\.(?:\d{1,2}\b|\d{4})|\b0\.\d")


def bare_line(line: str) -> str:
    """A line above the data, less its comment, its cells' quotes and its padding."""
    uncommented = _COMMENT.split(line, 1)[0]
    unquoted = _QUOTED_CELL.sub(lambda cell: cell[1].replace('""', '"'), uncommented)
    return unquoted.strip().strip(",; \t")


def with_plain_rows(text: bytes, data_line: int) -> bytes:
    """The file, with the rows from the `:data` line on separated as the format asks.

    Where the decimal mark is a comma, a spreadsheet's CSV has semicolons between cells. It pads
    short lines with them too, which tells such a file from one with a semicolon in a state.
    Every byte keeps its offset.
    """
    if not _PADDED_WITH_SEMICOLONS.match(text, data_line):
        return text
    rows = text[data_line:]
    if _SEVERAL_CELLS.search(rows):
        if (number := _THOUSANDS.search(rows)) and not _DECIMAL_POINT.search(rows):
            written = shorten(number[0].strip(b";").decode())
            raise error_at(
                text,
                data_line + number.start(),
                f'In "{written}", the dot could mark thousands or '
                "decimals. Save the file with no thousands separator, or with tabs between the "
                "cells.",
            )
        rows = _DECIMAL_COMMA.sub(b".", rows)
    return text[:data_line] + rows.replace(b";", b"\t")
