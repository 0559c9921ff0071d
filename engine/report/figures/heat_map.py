"""Drawing a HeatMap."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from engine.errors import shorten
from engine.report.blocks import HeatMap
from engine.report.figures.style import BLUE, INK, ORANGE, wrapped

_COLOURS = LinearSegmentedColormap.from_list("effects", [BLUE, "#f4f4f4", ORANGE])
_RISKS = LinearSegmentedColormap.from_list("risks", ["#fdf6f0", ORANGE])
_ACROSS = 3


def heat_map_figure(block: HeatMap) -> Figure:
    across = min(len(block.panels), _ACROSS if len(block.columns) <= 8 else 2)
    down = -(-len(block.panels) // across)
    rows, columns = [wrapped(x, 28) for x in block.rows], [shorten(x, 24) for x in block.columns]
    upright = sum(len(label) + 2 for label in columns) * across > 48
    row = 0.3 if any("\n" in label for label in rows) else 0.2
    below = 0.065 * max(map(len, columns)) * upright
    height = 1.0 + below + down * (max(row * len(rows), 1.3) + 0.3)
    figure = Figure(figsize=(6.4, height), layout="constrained")
    grids = np.array([panel.cells for panel in block.panels], np.float64)
    farthest = np.abs(np.nan_to_num(grids)).max() or 1
    colours = _RISKS if block.percent else _COLOURS
    places = figure.subplots(down, across, squeeze=False).ravel()
    for at, (axes, grid, panel) in enumerate(zip(places, grids, block.panels, strict=False)):
        axes.patch.set(hatch="////", edgecolor="#dde2e7")
        mesh = axes.pcolormesh(
            grid, cmap=colours, vmin=0 if block.percent else -farthest, vmax=farthest
        )
        for (down_at, across_at), value in np.ndenumerate(grid) if block.percent else ():
            if not np.isnan(value):
                ink = "white" if value > 0.7 * farthest else INK
                text = f"{value:.0f}" if farthest >= 20 else f"{value:.2g}"
                axes.text(
                    across_at + 0.5,
                    down_at + 0.5,
                    text,
                    ha="center",
                    va="center",
                    color=ink,
                    fontsize=9,
                )
        is_left, is_lowest = at % across == 0, at + across >= len(grids)
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows if is_left else [])
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, columns if is_lowest else [], rotation=90 * upright
        )
        axes.tick_params(length=0, labelsize=8, labelcolor=INK)
        axes.spines[:].set_visible(False)
        axes.set_title(wrapped(panel.label, 60 // across), fontsize=9)
    for axes in places[len(grids) :]:
        axes.remove()
    bar = figure.colorbar(mesh, ax=places[: len(grids)], aspect=25)
    figure.suptitle(block.scale_label, x=0.99, ha="right", fontsize=9)
    for strip in bar.ax.collections:
        strip.set(rasterized=False, edgecolor="face")
    figure.supxlabel(wrapped(block.x_label, 64), fontsize=10)
    figure.supylabel(wrapped(block.y_label, int(12 * height)), fontsize=10)
    return figure
