"""A report as a document to edit: its answer and methods, then what its page shows unfolded."""

import io
import re
from collections.abc import Sequence
from typing import Any

from engine.report.blocks import Block, Facts, Figure, Note, Report, TableBlock
from engine.report.figures.drawing import draw
from engine.report.view import TableView

_MOST_ROWS, _MOST_COLUMNS = 80, 16
_WIDEST, _TALLEST = 6.5, 8.3  # inches
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_docx(report: Report) -> bytes:
    import docx  # slow to import
    from docx.shared import Inches

    document = docx.Document()
    properties, (section,) = document.core_properties, document.sections
    properties.author, properties.comments, properties.title = (
        report.program,
        "",
        _plain(report.title)[:255],
    )
    section.left_margin = section.right_margin = Inches(1)
    document.add_heading(_plain(report.title), 0)
    shown = report.select([each for each in report.page if isinstance(each, str)])
    opening = next((at for at, x in enumerate(shown) if not isinstance(x, Note)), len(shown))
    for block in shown[:opening]:
        _add(document, block)
    if isinstance(methods := report.by_key.get("methods"), Note):
        document.add_heading("Methods", 1)
        document.add_paragraph(_plain(methods.lines[0]))
    document.add_heading("Results", 1)
    for block in shown[opening:]:
        _add(document, block)
    if isinstance(methods, Note) and methods.lines[1:]:
        document.add_heading("References", 1)
        for line in methods.lines[1:]:
            document.add_paragraph(_plain(line))
    document.save(written := io.BytesIO())
    return written.getvalue()


def _add(document: Any, block: Block) -> None:
    from docx.shared import Inches

    if isinstance(block, Note):
        for at, line in enumerate(block.lines):
            document.add_paragraph().add_run(_plain(line)).bold = block.tone == "answer" and not at
    elif isinstance(block, Facts):
        document.add_heading(_plain(block.title), 2)
        _add_table(document, [], [[fact.label, fact.text] for fact in block.facts], [False, False])
    elif isinstance(block, TableBlock):
        _add_block(document, block)
    elif isinstance(block, Figure):
        document.add_heading(_plain(block.title), 2)
        picture = document.add_picture(io.BytesIO(draw(block, "png")))
        scale = min(1, Inches(_WIDEST) / picture.width, Inches(_TALLEST) / picture.height)
        picture.width, picture.height = int(scale * picture.width), int(scale * picture.height)
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        document.add_paragraph(_plain(block.caption), "Caption")


def _add_block(document: Any, table: TableBlock) -> None:
    """A table, unless it is too wide for paper. Of a long one, only the first rows."""
    if len(table.visible) > _MOST_COLUMNS or len(table.rows) > 10 * _MOST_ROWS:
        return
    view = TableView(table, page_size=_MOST_ROWS)
    rows = [[cell.text for cell in row.cells] for row in (*view.rows(), *view.closing)]
    headings = [[(column.label, 1) for column in table.visible]]
    document.add_heading(_plain(table.title), 2)
    _add_table(
        document,
        [*filter(None, [view.groups]), *headings],
        rows,
        [x.numeric for x in table.visible],
    )
    cut = (
        f" These are the first {_MOST_ROWS} of {len(table.rows):,} rows." if view.pages > 1 else ""
    )
    if caption := (table.caption + cut).strip():
        document.add_paragraph(_plain(caption), "Caption")


def _add_table(
    document: Any,
    headings: Sequence[Sequence[tuple[str, int]]],
    rows: list[list[str]],
    numeric: list[bool],
) -> None:
    """Each heading spans so many columns. Columns share the width by their longest texts."""
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Inches, Pt

    table = document.add_table(0, len(numeric), "Light Shading")
    table.autofit = False
    labels = (
        [max(label.split(), key=len, default="") for label, _ in headings[-1]] if headings else []
    )
    lengths = [
        min(24, max(map(len, x))) + 3 for x in zip(*filter(None, [labels]), *rows, strict=True)
    ]
    points = min(9.0, max(6.0, _WIDEST * 130 / sum(lengths)))
    widths = [Inches(min(_WIDEST / sum(lengths), 0.09) * length) for length in lengths]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for number, line in enumerate([*headings, *([(text, 1) for text in row] for row in rows)]):
        cells, at = table.add_row().cells, 0
        for text, span in line:
            cell = cells[at].merge(cells[at + span - 1]) if span > 1 else cells[at]
            run = (paragraph := cell.paragraphs[0]).add_run(_plain(text))
            run.font.size, run.bold = Pt(round(2 * points) / 2), number < len(headings)
            if span > 1 or numeric[at]:
                paragraph.alignment = (
                    WD_ALIGN_PARAGRAPH.CENTER if span > 1 else WD_ALIGN_PARAGRAPH.RIGHT
                )
            at += span


def _plain(text: str) -> str:
    return _NOT_XML.sub(" ", text)
