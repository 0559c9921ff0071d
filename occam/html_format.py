"""Reports as HTML that needs no server, from the same templates as the site's pages."""

from base64 import b64encode
from typing import Any

from engine.assets import ASSETS
from engine.report.blocks import Figure, Report
from engine.report.figures.drawing import draw
from engine.report.view import TableView, parts

_ROWS_IN_NOTEBOOK = 60


def to_html(report: Report) -> str:
    styles = _static("vendor/pico/pico.blue.min.css") + _static("site.css") + _static("report.css")
    return _render("report/standalone.html", report, None, styles=styles, script=_static("sort.js"))


def to_notebook_html(report: Report) -> str:
    return _render("report/notebook.html", report, _ROWS_IN_NOTEBOOK, styles=_static("report.css"))


def _render(template: str, report: Report, rows: int | None, **extra: Any) -> str:
    from django.template import Context, Engine  # a bare Engine needs no Django settings

    shown = parts(report, lambda table: TableView(table, page_size=rows), _inline, links={})
    context = {"report": report, "parts": shown}
    loaded = Engine(dirs=[str(ASSETS / "templates")]).get_template(template)
    return loaded.render(Context(context | extra, use_l10n=False, use_tz=False))


def _inline(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(draw(figure, "svg")).decode()


def _static(name: str) -> str:
    return (ASSETS / "static" / name).read_text("utf-8")
