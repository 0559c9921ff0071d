"""Drawing a Plot."""

import statistics
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from engine.errors import shorten
from engine.report.blocks import Plot, Point
from engine.report.figures.style import BLUE, GREY, ORANGE, finish_axes

_LABEL_SPACE = (22, 13)  # pixels that a point's label needs to itself
_LABEL_STYLE: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "right",
    "va": "center",
    "fontsize": 8,
    "zorder": 1.5,  # over the lines, and under the points
    "bbox": {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.75, "linewidth": 0},
}


def plot_figure(plot: Plot) -> Figure:
    figure = Figure(figsize=(7.6, 4.0))
    axes = figure.add_axes((0.1, 0.14, 0.88, 0.76))
    _draw_points(axes, plot)
    _draw_axes(axes, plot)
    label_points(axes, plot.points, plot.path)
    return figure


def _draw_points(axes: Axes, plot: Plot) -> None:
    xs, ys = [point.x for point in plot.points], [point.y for point in plot.points]
    segments = [[(xs[end], ys[end]) for end in line] for line in plot.lines]
    axes.add_collection(LineCollection(segments, colors=GREY, linewidths=1, zorder=1))
    axes.plot(xs, ys, "o", color=BLUE, markersize=5 if len(xs) < 200 else 2.5)
    if plot.path:
        path_x, path_y = [xs[at] for at in plot.path], [ys[at] for at in plot.path]
        axes.plot(path_x, path_y, "o-", color=ORANGE, markersize=5, linewidth=2)
        label = shorten(plot.path_label, 60)
        axes.plot(path_x[0], path_y[0], "*", color=ORANGE, markersize=15, label=label)
        axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), frameon=False, handletextpad=0.1)


def _draw_axes(axes: Axes, plot: Plot) -> None:
    xs = [point.x for point in plot.points]
    positive = [x for x in xs if x > 0] or [1.0]
    logarithmic = max(positive) > 6 * statistics.median(positive)
    if logarithmic:
        axes.set_xscale("symlog", linthresh=min(positive), linscale=0.3)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(nbins=8, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x:,.0f}" if x < 1e7 else f"{x:.3g}")
    )
    axes.ticklabel_format(axis="y", useOffset=False)
    finish_axes(axes, plot.x_label + (" (log scale)" if logarithmic else ""), plot.y_label)
    axes.margins(0.05, 0.08)
    axes.autoscale_view()


def label_points(axes: Axes, points: Sequence[Point], first: Sequence[int]) -> None:
    """Label each point that has room, starting with those listed `first`."""
    taken: list[tuple[float, float]] = []
    pixels = axes.transData.transform([(point.x, point.y) for point in points]).tolist()
    for at in dict.fromkeys([*first, *range(len(points))]):
        (x, y), point = pixels[at], points[at]
        if all(abs(x - a) > _LABEL_SPACE[0] or abs(y - b) > _LABEL_SPACE[1] for a, b in taken):
            taken.append((x, y))
            axes.annotate(point.label, (point.x, point.y), (-7, 1), **_LABEL_STYLE)
