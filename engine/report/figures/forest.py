"""Drawing a Forest."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from engine.report.blocks import Forest
from engine.report.figures.style import BLUE, INK, name_rows, wrapped

_STYLES = ((BLUE, "s", BLUE), ("#7b8794", "o", "white"))


def forest_figure(block: Forest) -> Figure:
    labels, count = [wrapped(label, 36) for label in block.labels], len(block.series)
    row = 0.36 if count > 1 or any("\n" in label for label in labels) else 0.26
    figure = Figure(
        figsize=(7.0, 0.8 + 0.3 * (count > 1) + row * len(labels)), layout="constrained"
    )
    axes = figure.add_subplot(xscale="log")
    for at, (series, (colour, marker, inside)) in enumerate(
        zip(block.series, _STYLES, strict=False)
    ):
        values, lows, highs = (np.where(series.values, own, np.nan) for own in series[1:])
        places = np.arange(len(labels)) + 0.3 * (at - (count - 1) / 2)
        axes.hlines(places, lows, highs, colour, linewidth=1.2)
        axes.plot(
            values, places, marker, color=colour, mfc=inside, markersize=5, label=series.label
        )
    axes.axvline(1, color=INK, linewidth=0.6)
    decades = np.ptp(np.log10(axes.get_xlim()))
    steps = (
        (1,)
        if decades > 3
        else (1, 3)
        if decades > 1.8
        else (1, 2, 5)
        if decades > 0.9
        else (1, 1.5, 2, 3, 5, 7)
    )
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=7))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="x", color="#edf0f3")
    name_rows(axes, labels, wrapped(block.x_label, 44))
    axes.tick_params("y", labelsize=9)
    beside, (_, *first) = axes.secondary_yaxis("right"), block.series[0]
    texts = [
        f"{_rounded(x)} ({_rounded(low)}–{_rounded(high)})"
        for x, low, high in zip(*first, strict=True)
    ]
    beside.set_yticks(range(len(labels)), texts, color=INK, fontsize=9)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    if count > 1:
        figure.legend(loc="outside upper right", ncols=count, frameon=False, fontsize=9)
    return figure


def _rounded(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"
