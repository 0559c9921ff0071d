"""Drawing a Scatter."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from engine.report.blocks import Scatter
from engine.report.figures.plot import label_points
from engine.report.figures.style import BLUE, ORANGE, finish_axes

_WIDE_RANGE = 30
_LABELLED = 25


def scatter_figure(block: Scatter) -> Figure:
    figure = Figure(figsize=(7.6, 4.0))
    axes = figure.add_axes((0.1, 0.14, 0.88, 0.76))
    for filled, label, colour in zip((True, False), block.legend, (BLUE, ORANGE), strict=True):
        flagged = zip(block.points, block.filled, strict=True)
        if points := [point for point, flag in flagged if flag == filled]:
            xs, ys, _ = zip(*points, strict=True)
            inside = colour if filled else "none"
            axes.plot(xs, ys, "o", color=colour, mfc=inside, markersize=5, alpha=0.8, label=label)
    xs, ys, _ = zip(*block.points, strict=True)
    labels = []
    for axis, set_scale, values, label in (
        (axes.xaxis, axes.set_xscale, xs, block.x_label),
        (axes.yaxis, axes.set_yscale, ys, block.y_label),
    ):
        if wide := max(values) > _WIDE_RANGE * min(values) > 0:
            set_scale("log")
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_minor_formatter(NullFormatter())
        else:
            locator = MaxNLocator(8, steps=(1, 2, 5), integer=values is xs, min_n_ticks=1)
            axis.set_major_locator(locator)
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        labels.append(f"{label} (log scale)" if wide else label)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=2, frameon=False)
    finish_axes(axes, *labels)
    axes.margins(0.06, 0.08)
    axes.autoscale_view()
    label_points(axes, block.points[:_LABELLED], ())
    return figure
