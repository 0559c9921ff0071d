"""What the templates need to show a report with no server behind it."""

from base64 import b64encode
from typing import Any

from engine.report.blocks import Figure, Report
from engine.report.figures.drawing import draw
from engine.report.view import TableView, contents, parts
from engine.runtime.assets import ASSETS

PAGE_STYLES = ("vendor/pico/pico.blue.min.css", "site.css", "report.css")
_MOST_ROWS = 1000


def context(
    report: Report, styles: tuple[str, ...] = PAGE_STYLES, rows: int | None = _MOST_ROWS
) -> dict[str, Any]:
    """Long tables are cut to so many `rows`, since a browser stalls on many megabytes."""
    shown = parts(report, lambda table: TableView(table, page_size=rows), _inline, links={})
    return {
        "report": report,
        "parts": shown,
        "contents": contents(shown),
        "styles": "".join(map(static, styles)),
    }


def static(name: str) -> str:
    return (ASSETS / "static" / name).read_text("utf-8")


def _inline(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(draw(figure, "svg")).decode()
