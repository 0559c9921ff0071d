"""Reports as aligned text, for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from engine.report.blocks import Block, Facts, Grid, Note, Report, TableBlock


def to_text(report: Report) -> str:
    blocks = report.select(report.sheet)
    # Tables with the same columns line up, since some of them have no headings of their own.
    widths: dict[tuple[str, ...], list[int]] = {}
    for table in (block for block in blocks if isinstance(block, TableBlock)):
        labels = _labels(table)
        known = widths.get(labels, list(map(len, labels)))
        lengths = (list(map(len, row)) for row in _rows(table))
        widths[labels] = [max(column) for column in zip(known, *lengths, strict=True)]
    paragraphs = [[f"{report.title} ({report.program})"]]
    paragraphs += [list(_lines(block, widths)) for block in blocks]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs) + "\n"


def _lines(block: Block, widths: dict[tuple[str, ...], list[int]]) -> Iterator[str]:
    match block:
        case Note():
            if block.title:
                yield f"{block.title}:"
            yield from (
                f"Notice: {line}" if block.tone == "notice" else line for line in block.lines
            )
        case Facts():
            width = max(len(fact.label) for fact in block.facts)
            yield from (f"{fact.label:{width}}  {fact.text}" for fact in block.facts)
        case Grid():
            if block.title:
                yield block.title
            sizes = [max(map(len, column)) for column in zip_longest(*block.rows, fillvalue="")]
            yield from ("  ".join(map(str.ljust, row, sizes)).rstrip() for row in block.rows)
        case TableBlock():
            rows = _rows(block)
            if block.stands_alone or block.headings == "title":
                yield f"{block.title}:"
            if block.headings != "title":
                rows.insert(0, list(_labels(block)))
            sizes = widths[_labels(block)]
            for row in rows:
                cells = zip(block.visible, row, sizes, strict=True)
                padded = [t.rjust(w) if c.numeric else t.ljust(w) for c, t, w in cells]
                yield "  ".join(block.barred(padded)).rstrip()
            if block.stands_alone and block.caption:
                yield block.caption


def _rows(table: TableBlock) -> list[Sequence[str]]:
    rows = [*table.rows, table.totals] if table.totals else table.rows
    return [*(_texts(table, row) for row in rows), *table.footers]


def _labels(table: TableBlock) -> tuple[str, ...]:
    labelled = zip(table.visible, table.labels, strict=True)
    return tuple(f"{label} " if column.starred_by else label for column, label in labelled)


def _texts(table: TableBlock, row: Sequence[Any]) -> list[str]:
    """A row's cells as text, with room for an asterisk so that the digits line up."""
    return [
        text + " " if column.starred_by and not text.endswith("*") else text
        for column, text in zip(table.visible, table.texts(row), strict=True)
    ]


def _printable(line: str) -> str:
    """The line with spaces for its control codes, so that data can't steer the terminal."""
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)
