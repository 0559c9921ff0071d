"""Reports as CSV: whole in OCCAM's layout, one block after another, or a table at a time."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from engine.report.blocks import (
    Block,
    Facts,
    Grid,
    Note,
    Report,
    TableBlock,
    distinct_labels,
    shown,
)

FILE_ENCODING = "utf-8-sig"  # without the mark, Excel garbles names such as "région"

# Some spreadsheets also end a cell at a semicolon or a tab, whatever the quotes say.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-+=@])")
_STARTS_FORMULA = frozenset("-+=@")
_HARMLESS = re.compile(r"[-+]+|[-+]?[0-9.]+(?:e[-+]?[0-9]+)?%?")


def to_csv(report: Report, heading: Sequence[Sequence[str]] = ()) -> str:
    """The whole report in OCCAM's layout, with any lines of `heading` under the title."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([inert(report.title), report.program])
    writer.writerows(map(inert, row) for row in heading)
    for block in report.select(report.sheet):
        writer.writerow([])
        writer.writerows([inert(cell) for cell in row] for row in _rows(block))
    return text.getvalue()


def table_csv(table: TableBlock) -> str:
    """A table alone, for R, pandas or Gephi: distinct headings, then rows at full precision."""
    stars = {column.starred_by for column in table.visible}
    columns = [column for column in table.columns if not column.hidden or column.key in stars]
    places = [table.places[column.key] for column in columns]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, distinct_labels(columns)))
    writer.writerows([inert(shown(row[place], "")) for place in places] for row in table.rows)
    return text.getvalue()


def _rows(block: Block) -> Iterator[list[str]]:
    """A block's rows. Some titles and lines are split at commas, as OCCAM leaves them unquoted."""
    match block:
        case Note(tone="plain"):
            if block.title:
                yield [f"{block.title}:"]
            yield from (line.split(",") if block.split else [line] for line in block.lines)
        case Note():
            yield from ([block.tone.capitalize(), line] for line in block.lines)
        case Facts():
            yield from ([fact.label, fact.text] for fact in block.facts)
        case Grid():
            if block.title:
                yield [block.title]
            yield from map(list, block.rows)
        case TableBlock():
            labels = block.barred(block.labels)
            if block.stands_alone:
                yield [block.title]
            yield f"{block.title}:".split(",") if block.headings == "title" else labels
            for row in [*block.rows, block.totals] if block.totals else block.rows:
                yield block.barred(block.texts(row))
            yield from map(block.barred, block.footers)
            if block.headings == "around":
                yield labels
            if block.stands_alone and block.caption:
                yield [block.caption]


def inert(cell: str) -> str:
    """Keep a spreadsheet from running the user's text as a formula."""
    is_safe = _STARTS_FORMULA.isdisjoint(cell) or _HARMLESS.fullmatch(cell)
    return cell if is_safe else _FORMULA.sub(r"\1'", cell)
