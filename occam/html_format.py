"""Reports as HTML that needs no server, from the same templates as the site's pages."""

from typing import Any

from engine.report import standalone
from engine.report.blocks import Report
from engine.runtime.assets import ASSETS

_ROWS_IN_NOTEBOOK = 60


def to_html(report: Report) -> str:
    script = {"script": standalone.static("sort.js")}
    return _render("report/standalone.html", standalone.context(report) | script)


def to_notebook_html(report: Report) -> str:
    context = standalone.context(report, ("report.css",), _ROWS_IN_NOTEBOOK)
    return _render("report/notebook.html", context)


def _render(template: str, context: dict[str, Any]) -> str:
    from django.template import Context, Engine  # a bare Engine needs no Django settings

    loaded = Engine(dirs=[str(ASSETS / "templates")]).get_template(template)
    return loaded.render(Context(context, use_l10n=False, use_tz=False))
