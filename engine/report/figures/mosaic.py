"""Drawing a Mosaic (Friendly 1994, JASA 89). Its variables split it across and down in turn."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from engine.errors import shorten
from engine.report.blocks import Mosaic
from engine.report.figures.style import BLUE, INK, ORANGE, wrapped
from engine.runtime.arrays import Floats

_SHADES = {
    "under −4": ORANGE,
    "−4 to −2": "#f3c4a0",
    "within 2": "#eceff2",
    "2 to 4": "#a3cde4",
    "over 4": BLUE,
}
_GAPS = (0.014, 0.014, 0.005, 0.005)
_ROOM = 0.035  # that a label needs along its side


def mosaic_figure(block: Mosaic) -> Figure:
    shape = [len(states) for states in block.states]
    counts, residuals = np.reshape(block.counts, shape), np.reshape(block.residuals, shape)
    figure = Figure(figsize=(6.4, 5.8), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.005, 1.005), ylim=(1.005, -0.005))
    boxes = dict(_split(counts, (), np.array([[0.0, 0], [1, 1]])))
    for cell in (each for each in boxes if len(each) == len(shape) and counts[each]):
        shade = list(_SHADES.values())[int(np.digitize(residuals[cell], [-4, -2, 2, 4]))]
        (x, y), (width, height) = boxes[cell]
        axes.add_patch(
            Rectangle((x, y), width, height, facecolor=shade, edgecolor=INK, linewidth=0.4)
        )
    axes.set(xticks=[], yticks=[], frame_on=False)
    for depth, (name, states) in enumerate(zip(block.variables, block.states, strict=True)):
        way, is_inner = depth % 2, depth > 1
        # Labels follow the tiles at their edge: the first for outer variables, else the last.
        edge = {at: (shape[at] - 1) * is_inner for at in range(depth) if at % 2 != way}
        touching = [
            x for x in boxes if len(x) == depth + 1 and all(x[at] == edge[at] for at in edge)
        ]
        ticks: dict[float, str] = {}
        for cell in sorted(touching, key=lambda each: -boxes[each][1, way]):
            middle = float(boxes[cell][0, way] + boxes[cell][1, way] / 2)
            if all(abs(middle - other) > _ROOM for other in ticks):
                ticks[middle] = shorten(states[cell[-1]], 22)
        side = (
            axes.secondary_yaxis("right" if is_inner else "left")
            if way
            else axes.secondary_xaxis("bottom" if is_inner else "top")
        )
        closest = np.diff(sorted(ticks)).min(initial=1)
        upright = not way and max(map(len, ticks.values()), default=0) > 62 * closest
        side.set_ticks(
            list(ticks), list(ticks.values()), fontsize=8, color=INK, rotation=90 * upright
        )
        side.tick_params(length=0)
        side.spines[:].set_visible(False)
        (side.set_ylabel if way else side.set_xlabel)(wrapped(name, 56), color=INK)
    keys = [
        Patch(facecolor=shade, edgecolor=INK, linewidth=0.4, label=x)
        for x, shade in _SHADES.items()
    ]
    figure.legend(
        handles=keys,
        loc="outside lower center",
        ncols=5,
        frameon=False,
        fontsize=9,
        title="Standardised residual",
    )
    return figure


def _split(
    counts: Floats, cell: tuple[int, ...], box: Floats
) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """Each part of this box, and theirs in turn. A box has its corner, and then its size."""
    if len(cell) == counts.ndim:
        return
    way, own = len(cell) % 2, counts[cell]
    sizes = own.reshape(len(own), -1).sum(axis=1)
    gap = min(_GAPS[len(cell)], box[1, way] / 4 / len(sizes))
    lengths = (box[1, way] - gap * (len(sizes) - 1)) * sizes / (sizes.sum() or 1)
    starts = box[0, way] + np.cumsum(lengths + gap) - lengths - gap
    for state, ends in enumerate(zip(starts, lengths, strict=True)):
        part = box.copy()
        part[:, way] = ends
        yield (*cell, state), part
        yield from _split(counts, (*cell, state), part)
