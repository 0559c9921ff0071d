"""Drawing a Histogram."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from engine.report.blocks import Histogram
from engine.report.figures.style import BLUE, ORANGE, finish_axes


def histogram_figure(block: Histogram) -> Figure:
    figure = Figure(figsize=(6.4, 3.0), layout="constrained")
    axes = figure.add_subplot()
    axes.stairs(block.counts, block.edges, fill=True, color=BLUE)
    axes.axvline(block.mark, color=ORANGE, linestyle="--", label=block.mark_label)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper right", frameon=False)
    finish_axes(axes, block.x_label, block.y_label)
    return figure
