"""Reports as aligned text, for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine.report.blocks import Block, Facts, Note, Report, Table


def to_text(report: Report) -> str:
    blocks = report.select(report.sheet)
    # Tables with the same columns line up, since some of them have no headings of their own.
    widths: dict[tuple[str, ...], list[int]] = {}
    for table in (block for block in blocks if isinstance(block, Table)):
        labels = _labels(table)
        known = widths.get(labels, list(map(len, labels)))
        lengths = ([len(text) for text in _texts(table, row)] for row in table.rows)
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
        case Table():
            rows = [_texts(block, row) for row in block.rows]
            if block.headings == "title":
                yield f"{block.title}:"
            else:
                rows.insert(0, list(_labels(block)))
            for row in rows:
                cells = zip(block.visible, row, widths[_labels(block)], strict=True)
                yield "  ".join(
                    t.rjust(w) if c.numeric else t.ljust(w) for c, t, w in cells
                ).rstrip()


def _labels(table: Table) -> tuple[str, ...]:
    return tuple(column.label + " " * bool(column.starred_by) for column in table.visible)


def _texts(table: Table, row: Sequence[Any]) -> list[str]:
    """With room for an asterisk, so that the digits line up."""
    return [
        text + " " if column.starred_by and not text.endswith("*") else text
        for column, text in zip(table.visible, table.texts(row), strict=True)
    ]


def _printable(line: str) -> str:
    """The user's text must not steer the terminal."""
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)
