"""Drawing a Profile."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from engine.report.blocks import Profile
from engine.report.figures.style import COLOURS, INK, finish_axes, name_series, wrapped

_SKEWED = 12  # times the median bin's distance from the lowest, that the highest may be


def profile_figure(block: Profile) -> Figure:
    count, known = len(block.series), len(block.xs)
    figure = Figure(figsize=(6.4, 3.3 if count > 1 else 2.9), layout="constrained")
    widths = [7, *[1] * bool(block.others)]
    axes, *aside = figure.subplots(1, len(widths), sharey=True, width_ratios=widths, squeeze=False)[
        0
    ]
    for at, (series, colour) in enumerate(zip(block.series, COLOURS, strict=False)):
        _, values, lows, highs = series
        axes.fill_between(block.xs, lows[:known], highs[:known], color=colour, alpha=0.18, lw=0)
        axes.plot(block.xs, values[:known], ".-" if known <= 40 else "-", color=colour, ms=4)
        for beside in aside:
            places = np.arange(len(block.others)) + (at - (count - 1) / 2) * 0.12
            beside.vlines(places, lows[known:], highs[known:], colour, linewidth=1)
            beside.plot(places, values[known:], "o", color=colour, markersize=4)
    scale = " (log scale)" if _spread_out(axes, np.array(block.xs)) else ""
    finish_axes(axes, wrapped(block.x_label, 64) + scale, wrapped(block.y_label, 32))
    for beside in aside:
        finish_axes(beside, "", "")
        beside.set_xticks(range(len(block.others)), block.others)
        beside.set_xlim(-0.6, len(block.others) - 0.4)
    for each in (axes, *aside):
        each.axhline(0, color=INK, linewidth=0.6)
    name_series(figure, [series.label for series in block.series])
    return figure


def _spread_out(axes: Axes, xs: np.ndarray) -> bool:
    """Take a log scale if a long tail would squeeze most of the bins together."""
    has_tail = xs[-1] - xs[0] > _SKEWED * (np.median(xs) - xs[0])
    is_skewed = bool(has_tail and xs[0] >= 0 and xs[-1] > 30 * xs[1])
    if is_skewed:
        least = xs[0] or xs[1]
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.3)
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: f"{x:z,.8g}" if abs(x) >= 1e4 else f"{x:z.8g}")
    )
    axes.margins(x=0.02)
    axes.autoscale_view()
    return is_skewed
