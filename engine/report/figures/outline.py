"""Drawing an Outline: a tree with a row for each node, which stays narrow however deep it is."""

import re
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from engine.errors import shorten
from engine.report.blocks import Branch, Outline
from engine.report.figures.style import BLUE, GREY, INK

# In points
_WIDTH, _MARGIN, _HEADING = 600, 8, 24
_INDENT, _LINE, _GAP, _CHARACTER = 17, 13, 9, 6.1
_BAR_LEFT, _BAR = 450, 100


def outline_figure(block: Outline) -> Figure:
    rows = [_lines(branch) for branch in block.branches]
    height = _HEADING + sum(_LINE * (len(label) + len(remark)) + _GAP for label, remark in rows)
    figure = Figure(figsize=(_WIDTH / 72, height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    _write_at_right(axes, 10, f"Share of {shorten(block.share_label, 60)}")
    y, above = float(_HEADING + _LINE / 2), dict[int, float]()
    for branch, (label, remark) in zip(block.branches, rows, strict=True):
        x = _MARGIN + _INDENT * branch.depth
        if branch.depth:
            parent_x, parent_y = x - _INDENT, above[branch.depth - 1]
            axes.plot([parent_x, parent_x, x], [parent_y, y, y], color=GREY, zorder=1)
        above[branch.depth] = y
        if branch.share is None:
            axes.plot(x, y, "o", color=INK, mfc="white", ms=6)
        else:
            axes.plot(x, y, "s", color=BLUE, mfc=BLUE, ms=6)
            _draw_bar(axes, y, branch.share, block.overall)
        for at, line in enumerate([*label, *remark]):
            size, colour = (10, INK) if at < len(label) else (8.5, "#565f6c")
            axes.text(x + 9, y, line, va="center", size=size, color=colour)
            y += _LINE
        y += _GAP
    return figure


def _lines(branch: Branch) -> tuple[list[str], list[str]]:
    room = int((_BAR_LEFT - 2 * _MARGIN - _INDENT * (branch.depth + 1)) / _CHARACTER)
    return _wrapped(branch.label, room), _wrapped(branch.remark, room * 6 // 5)


def _wrapped(text: str, room: int) -> list[str]:
    """Wrap text to this many characters, keeping a comparison such as x < 5 on one line."""
    joined = re.sub(r" ([=<>≤]) (?=-?\d)", "\u00a0\\1\u00a0", text)
    return [line.replace("\u00a0", " ") for line in textwrap.wrap(joined, room)]


def _draw_bar(axes: Axes, y: float, share: float, overall: float) -> None:
    for width, colour in ((1, "#e4e8ed"), (share, BLUE)):
        axes.add_patch(Rectangle((_BAR_LEFT, y - 5), _BAR * width, 10, color=colour, linewidth=0))
    axes.plot([_BAR_LEFT + _BAR * overall] * 2, [y - 9, y + 9], ":", color=INK, linewidth=1)
    _write_at_right(axes, y, f"{share:.1%}")


def _write_at_right(axes: Axes, y: float, text: str) -> None:
    axes.text(_WIDTH - _MARGIN, y, text, ha="right", va="center", size=9)
