"""A report as a document to edit: its answer and methods, then what its page shows unfolded."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.report.blocks import Block, Facts, Figure, Note, Report, TableBlock
from engine.report.figures.drawing import draw
from engine.report.view import TableView

_MOST_ROWS, _MOST_COLUMNS = 80, 16
_WIDEST, _TALLEST, _MARGIN = 7.0, 7.8, 0.75  # inches
_SMALLEST_UPRIGHT = 6  # points
_PADDING, _LETTER = 16, 0.64  # a cell's margins in points, and a letter's width in ems
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_docx(report: Report) -> bytes:
    import docx  # slow to import
    from docx.shared import Inches, RGBColor

    document = docx.Document()
    properties, (section,) = document.core_properties, document.sections
    properties.author, properties.comments, properties.title = (
        report.program,
        "",
        _plain(report.title)[:255],
    )
    section.left_margin = section.right_margin = Inches(_MARGIN)
    document.styles["Normal"].font.name = "Arial"
    caption = document.styles["Caption"]
    caption.font.bold, caption.font.color.rgb = False, RGBColor(0x40, 0x40, 0x40)
    caption.paragraph_format.space_before = Inches(0.06)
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
        _turn(document, sideways=False)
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
        _turn(document, sideways=False)
        document.add_heading(_plain(block.title), 2)
        _add_table(document, [], [[fact.label, fact.text] for fact in block.facts], [False, False])
    elif isinstance(block, TableBlock):
        _add_block(document, block)
    elif isinstance(block, Figure):
        _turn(document, sideways=False)
        document.add_heading(_plain(block.title), 2)
        picture = document.add_picture(io.BytesIO(draw(block, "png")))
        scale = min(1, Inches(_WIDEST) / picture.width, Inches(_TALLEST) / picture.height)
        picture.width, picture.height = int(scale * picture.width), int(scale * picture.height)
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        document.add_paragraph(_plain(block.caption), "Caption")


def _turn(document: Any, sideways: bool) -> None:
    """Start a page that lies sideways or upright, unless this one does."""
    from docx.enum.section import WD_ORIENT

    orientation = WD_ORIENT.LANDSCAPE if sideways else WD_ORIENT.PORTRAIT
    if document.sections[-1].orientation != orientation:
        page = document.add_section()
        page.orientation = orientation
        page.page_width, page.page_height = page.page_height, page.page_width


def _add_block(document: Any, table: TableBlock) -> None:
    """A table, unless it is too wide for paper. Of a long one, only the first rows."""
    if len(table.visible) > _MOST_COLUMNS or len(table.rows) > 10 * _MOST_ROWS:
        return
    view = TableView(table, page_size=_MOST_ROWS)
    rows = [[cell.text for cell in row.cells] for row in (*view.rows(), *view.closing)]
    headings = [[(column.label, 1) for column in table.visible]]
    _turn(
        document,
        sideways=_fitted([x.label for x in table.visible], rows, _WIDEST)[0] < _SMALLEST_UPRIGHT,
    )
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
    """Each heading spans so many columns, and is repeated on every page."""
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Pt

    table = document.add_table(0, len(numeric), "Light Shading")
    table.autofit = False
    without_stripes = {qn("w:noHBand"): "1", qn("w:val"): "0620"}
    table._tbl.tblPr.xpath("w:tblLook")[0].attrib.update(without_stripes)
    labels = [label for label, _ in headings[-1]] if headings else [""] * len(numeric)
    page = document.sections[-1]
    points, widths = _fitted(labels, rows, page.page_width.inches - 2 * _MARGIN)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    for number, line in enumerate([*headings, *([(text, 1) for text in row] for row in rows)]):
        row, heads = table.add_row(), number < len(headings)
        for flag in ("w:cantSplit", "w:tblHeader")[: 1 + heads]:
            row._tr.get_or_add_trPr().append(OxmlElement(flag))
        cells, at = row.cells, 0
        for text, span in line:
            cell = cells[at].merge(cells[at + span - 1]) if span > 1 else cells[at]
            paragraph = cell.paragraphs[0]
            run = paragraph.add_run(_plain(text) or "\xa0")  # an empty cell keeps the larger type
            run.font.size, run.bold = Pt(points), heads
            paragraph.paragraph_format.keep_with_next = number <= len(headings) < len(rows)
            if span > 1 or numeric[at]:
                paragraph.alignment = (
                    WD_ALIGN_PARAGRAPH.CENTER if span > 1 else WD_ALIGN_PARAGRAPH.RIGHT
                )
            at += span


def _fitted(labels: list[str], rows: list[list[str]], inches: float) -> tuple[float, list[float]]:
    """The type size, and each column's width, in points. Lines break between words if they must."""
    columns = list(zip(labels, *rows, strict=True))
    words = np.array([max(map(len, " ".join(x).split()), default=1) for x in columns]).clip(1, 20)
    lines = np.maximum(words, [min(32, max(map(len, x[1:]), default=1)) for x in columns])
    room = 72 * inches - _PADDING * len(columns)
    points = float(np.clip(np.floor(2 * room / (_LETTER * words.sum())) / 2, 5, 9))
    spare = (room / (_LETTER * points) - words.sum()) / max(1, (lines - words).sum())
    letters = words + np.clip(spare, 0, 1) * (lines - words)
    return points, (_PADDING + letters * min(_LETTER * points, room / letters.sum())).tolist()


def _plain(text: str) -> str:
    return _NOT_XML.sub(" ", text)
