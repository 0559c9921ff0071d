"""Drawing Bars."""

import math

from matplotlib.figure import Figure

from engine.report.blocks import Bars
from engine.report.figures.style import BLUE, GREY, INK, name_rows


def bars_figure(block: Bars) -> Figure:
    starts, names = [start for start, _ in block.bands], [name for _, name in block.bands]
    count, least = len(block.labels), starts[0] if starts else math.inf
    figure = Figure(figsize=(6.4, 0.95 + 0.26 * count), layout="constrained")
    axes = figure.add_subplot()
    colours = [BLUE if value >= least else GREY for value in block.values]
    axes.barh(range(count), block.values, 0.68, color=colours)
    for start in starts:
        axes.axvline(start, color=INK, linewidth=0.6, linestyle=":")
    above = axes.secondary_xaxis("top")
    above.set_xticks(starts, names, ha="left", color=INK, fontsize=9)
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(range(count), [f"{value:.1f}" for value in block.values], color=INK)
    for extra in (above, beside):
        extra.tick_params(length=0)
        extra.spines[:].set_visible(False)
    axes.set_xlim(0, 100)
    name_rows(axes, block.labels, block.x_label)
    return figure
