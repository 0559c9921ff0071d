"""Rows that the format's rules would read, but not as whoever saved the file meant them."""

import re

from engine.errors import shorten
from engine.io.occam.block import Block
from engine.io.occam.header import Header
from engine.io.text import line_at

_ROWS_SAMPLED = 100
_PADDED = re.compile(rb'[ "]*+:\w++"?[\t,]')
_CELL = re.compile(r'"[^"]*+"')


def check_headings(block: Block) -> None:
    """Refuse a first row that holds the columns' headings, which could pass for a case."""
    if len(block.weights) < 2 or len(block.variables) < 2:
        return
    named = all(
        labels[0].lower() in (variable.name.lower(), variable.abbreviation.lower())
        for variable, labels in zip(block.variables, block.labels, strict=True)
    )
    if named and block.codes[:, 1:].all():
        raise block.error(0, "The row holds the columns' headings. Put a # before it.")


def check_columns(block: Block, header: Header) -> None:
    """Refuse a column that splits in two or is empty, and so shifts the others in every row.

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
    """A row's line, less its comment and padding, and with a stand-in for each quoted cell."""
    return _CELL.sub("…", line_at(block.text, offset).partition("#")[0]).rstrip(" \t,")
