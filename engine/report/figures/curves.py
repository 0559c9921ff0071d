"""Drawing Curves."""

from itertools import cycle

from matplotlib.figure import Figure

from engine.report.blocks import Curves
from engine.report.figures.style import BLUE, GREY, ORANGE, finish_axes


def curves_figure(block: Curves) -> Figure:
    figure = Figure(figsize=(4.4, 4.2))
    axes = figure.add_axes((0.14, 0.12, 0.82, 0.86), aspect="equal")
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for curve, (colour, dashes) in zip(block.curves, cycle([(BLUE, "-"), (ORANGE, "--")])):
        style = f"{dashes}o" if block.marked else dashes
        axes.plot(curve.xs, curve.ys, style, color=colour, label=curve.label, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="lower right", frameon=False)
    finish_axes(axes, block.x_label, block.y_label)
    return figure
