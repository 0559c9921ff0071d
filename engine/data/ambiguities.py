"""Rows that the format's rules would read, but not as whoever saved the file meant them."""

import re

from engine.data.block import Block
from engine.data.header import Header
from engine.data.text import error_at, line_at
from engine.errors import shorten

_ROWS_SAMPLED = 100
# Such as #N/A and #DIV/0!, in any language of Excel's.
_ERROR_CELL = re.compile(
    rb'\n[ \t"]*+(#(?:N/[ABD]\b|(?:NULL|DIV/0|VALUE|REF|NUM|NAME)[!?]'
    rb'|(?:NV|[A-Z/0]++[!?])(?=["\t,;])))'
)
_HASH_IN_CELL = re.compile(
    rb'^(?:[^#"\n]|"[^#"\n]*+")*+("(?!# )[^#"\n]*+#[^"\n]*+")[ \t,;"]*+[^\n]', re.MULTILINE
)
_PADDED = re.compile(rb'[ "]*+:\w++"?[\t,]')
_CELL = re.compile(r'"[^"]*+"')


def check_comments(text: bytes, data_line: int) -> None:
    """A # in a cell would hide the rest of its row."""
    if text.find(b"#", data_line) < 0:
        return
    cell = _ERROR_CELL.search(text, data_line)
    if not cell and text.find(b'"', data_line) >= 0:
        cell = _HASH_IN_CELL.search(text, data_line)
    if cell:
        raise error_at(
            text,
            cell.start(1),
            f"The # of {shorten(cell[1].decode())} would hide the rest of the row as a comment. "
            "Write states without #, and a missing value as a dot.",
        )


def check_headings(block: Block) -> None:
    """Column headings left above the rows could pass for a case."""
    if len(block.weights) < 2 or len(block.variables) < 2:
        return
    named = all(
        labels[0].lower() in (variable.name.lower(), variable.abbreviation.lower())
        for variable, labels in zip(block.variables, block.labels, strict=True)
    )
    if named and block.codes[:, 1:].all():
        raise block.error(0, "The row holds the columns' headings. Put a # before it.")


def check_columns(block: Block, header: Header) -> None:
    """A column that splits in two, or is empty, shifts the others in every row alike.

    No row is then the odd one out: the last state passes for a count, or the count for a state.
    """
    rows = [_row_text(block, int(offset)) for offset in block.offsets[:_ROWS_SAMPLED]]
    if not rows:
        return
    declared = len(header.declarations)
    from_sheet = bool(_PADDED.match(block.text, header.data_line))
    mark = "\t" if "\t" in rows[0] else ","
    cells = [row.split(mark) for row in rows]
    if block.weighted and declared > 1 and all(len(each) == declared for each in cells):
        split = next((cell for cell in cells[0] if re.search("[ ,]", cell.strip())), "")
        constant = any(
            len(labels) == 1 < min(variable.cardinality, len(rows))
            for variable, labels in zip(block.variables, block.labels, strict=True)
        )
        if split and (from_sheet or constant or re.fullmatch(r"-?\d+,\d+", split)):
            raise block.error(
                0,
                f'"{shorten(split)}" could be one state or two values. Put it in double quotes if '
                "it is one, or separate all the values alike if it is two.",
            )
    gaps = all(len(each) == declared + 1 and "" in each for each in cells)
    if gaps and not block.weighted and not header.no_frequency and (from_sheet or mark == ","):
        raise block.error(0, "The row has an empty cell. Write a missing value as a dot.")


def _row_text(block: Block, offset: int) -> str:
    """Less its comment and padding, and with a stand-in for each quoted cell."""
    return _CELL.sub("…", line_at(block.text, offset).partition("#")[0]).rstrip(" \t,")
