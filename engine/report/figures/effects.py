"""Drawing Effects."""

import numpy as np
from matplotlib.figure import Figure

from engine.report.blocks import Effects
from engine.report.figures.style import COLOURS, GREY, INK, name_rows, name_series, wrapped


def effects_figure(block: Effects) -> Figure:
    labels, count = [wrapped(label, 38) for label in block.labels], len(block.series)
    row = max(0.36 if any("\n" in label for label in labels) else 0.24, 0.11 * count + 0.08)
    height = 1.15 + row * len(labels) + (0.3 * -(-count // 3) if count > 1 else 0)
    figure = Figure(figsize=(6.4, height), layout="constrained")
    axes, thickness = figure.add_subplot(), 0.72 / count
    for at, (series, colour) in enumerate(zip(block.series, COLOURS, strict=False)):
        places = np.arange(len(labels)) + (at - (count - 1) / 2) * thickness
        colours = [GREY if place in block.faint else colour for place in range(len(labels))]
        axes.barh(places, series.values, thickness, color=colours)
        if series.lows:
            axes.hlines(places, series.lows, series.highs, INK, linewidth=0.9)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.grid(axis="x", color="#edf0f3")
    axes.set_axisbelow(True)
    name_rows(axes, labels, wrapped(block.x_label, 48))
    axes.set_title(wrapped(block.title, 44), loc="left", fontsize=10)
    axes.tick_params("y", labelsize=9)
    name_series(figure, [series.label for series in block.series])
    return figure
