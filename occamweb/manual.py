"""The manual: the Markdown files of docs/, as HTML."""

import re
from functools import cache
from typing import NamedTuple

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors.index import anchors_plugin

from engine.runtime.assets import ASSETS

CONTENTS = {
    "Starting": ("ra", "tutorial", "recipes", "site", "from-occam"),
    "Data": ("tables", "gaps-and-designs", "time", "reading", "input-format"),
    "Analyses": (
        *("search", "fit", "state-based", "compare"),
        *("averaging", "smoothing", "interactions", "rules", "oda", "validation", "prediction"),
    ),
    "Scripts": ("scripting", "api"),
    "Running it": ("deployment", "performance", "architecture"),
}
PAGES = [name for names in CONTENTS.values() for name in names]


class Page(NamedTuple):
    name: str
    title: str
    html: SafeString


@cache
def page(name: str) -> Page:
    """Render a page. Headings get GitHub's anchors, so that one link serves both places."""
    parser = MarkdownIt("js-default").use(anchors_plugin, min_level=2, max_level=4)
    tokens = parser.parse((ASSETS / "docs" / f"{name}.md").read_text("utf-8"))
    for token in (child for each in tokens for child in each.children or ()):
        address = str(token.attrGet("href"))
        if link := re.fullmatch(r"([\w-]+)\.md(#.*)?", address):
            token.attrSet("href", reverse("help", args=[link[1]]) + (link[2] or ""))
        elif link := re.fullmatch(r"\.\./examples/(.+)", address):
            token.attrSet("href", reverse("example", args=[link[1]]))
    html = parser.renderer.render(tokens, parser.options, {})
    # What scrolls sideways on a phone must be within a keyboard's reach.
    html = re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)
    return Page(name, tokens[1].content, mark_safe(html))
