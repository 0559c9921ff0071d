"""Reports as CSV, in OCCAM's layout: one block after another, not one table."""

import csv
import io
import re
from collections.abc import Iterator

from engine.report.blocks import Block, Facts, Note, Report, Table

FILE_ENCODING = "utf-8-sig"  # without the mark, Excel garbles names such as "région"

# Some spreadsheets also end a cell at a semicolon or a tab, whatever the quotes say.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-+=@])")
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9.]+(?:e[-+]?[0-9]+)?")


def to_csv(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([_inert(report.title), report.program])
    for block in report.select(report.sheet):
        writer.writerow([])
        writer.writerows([_inert(cell) for cell in row] for row in _rows(block))
    return text.getvalue()


def _rows(block: Block) -> Iterator[list[str]]:
    """Titles, and the lines under them, are split at commas: OCCAM writes them without quotes."""
    match block:
        case Note(tone="plain"):
            if block.title:
                yield [f"{block.title}:"]
            yield from (line.split(",") if block.title else [line] for line in block.lines)
        case Note():
            yield from ([block.tone.capitalize(), line] for line in block.lines)
        case Facts():
            yield from ([fact.label, fact.text] for fact in block.facts)
        case Table():
            labels = [column.label for column in block.visible]
            yield f"{block.title}:".split(",") if block.headings == "title" else labels
            yield from map(block.texts, block.rows)
            if block.headings == "around":
                yield labels


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running the user's text as a formula."""
    return cell if _PLAIN_NUMBER.fullmatch(cell) else _FORMULA.sub(r"\1'", cell)
