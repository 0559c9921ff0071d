"""Drawing a Map."""

from itertools import accumulate, groupby, pairwise

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from engine.report.blocks import Map
from engine.report.figures.style import BLUE, INK, ORANGE, name_rows

_COLOURS = (BLUE, ORANGE, INK)
_WIDE_ENOUGH_TO_PART, _WIDE_ENOUGH_TO_NUMBER = 0.005, 0.024


def map_figure(block: Map) -> Figure:
    figure = Figure(figsize=(7.6, 1.25 + 0.26 * len(block.labels)), layout="constrained")
    axes, edges = figure.add_subplot(), [0.0, *accumulate(block.widths)]
    for row, cells in enumerate(block.cells):
        axes.barh(row, edges[-1], 0.86, color="#f1f4f7")
        for cell, run in groupby(range(len(cells)), cells.__getitem__):
            places = list(run)
            left, right = edges[places[0]], edges[places[-1] + 1]
            if cell:
                axes.barh(row, right - left, 0.86, left, color=_COLOURS[cell - 1])
    spans = list(pairwise(edges))
    for left, right in spans:
        if right - left > _WIDE_ENOUGH_TO_PART:
            axes.axvline(right, color="white", linewidth=0.8)
    middles = [(left + right) / 2 for left, right in spans if right - left > _WIDE_ENOUGH_TO_NUMBER]
    above = axes.secondary_xaxis("top")
    above.set_xticks(middles, [str(n + 1) for n in range(len(middles))], color=INK, fontsize=8)
    above.tick_params(length=0)
    above.spines[:].set_visible(False)
    used = sorted({cell - 1 for cells in block.cells for cell in cells if cell})
    keys = [Patch(color=_COLOURS[kind], label=block.legend[kind]) for kind in used]
    figure.legend(handles=keys, loc="outside upper right", ncols=3, frameon=False)
    axes.set_xlim(0, 1)
    name_rows(axes, block.labels, block.x_label)
    return figure
