"""Drawing a Graph. Lengths are in pixels, of which an inch has 96."""

import math
import random
import textwrap

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path

from engine.errors import shorten
from engine.report.blocks import Graph
from engine.report.figures.style import BLUE, INK, ORANGE
from engine.runtime.arrays import Floats

_DOT = 5.0  # a hyperedge's radius
_GAP = 10.0  # between nodes, and around the picture
_LETTERS_PER_LINE = 14
_AREA_EACH, _LONGEST_EDGE, _PUSHES = 4, 170, 400
_MOST_ENLARGED = 2
_IN_ROWS = ("Reingold-Tilford", "Sugiyama")
_COLOURS = {"variable": ("#e6f1f8", BLUE), "dv": ("#fdf0e5", ORANGE), "hyperedge": (INK, INK)}


def graph_figure(graph: Graph) -> Figure:
    labels = [_wrapped(node.label) for node in graph.nodes]
    boxes = np.array([_box_for(label, graph) if label else (2 * _DOT,) * 2 for label in labels])
    centres, size = _placed(_layout(graph), boxes, graph)

    figure = Figure(figsize=(size[0] / 96, size[1] / 96))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(size[1], 0))
    axes.set_axis_off()
    lines, strongest = [centres[list(edge)] for edge in graph.edges], max(graph.weights, default=0)
    widths = [0.6 + 4.4 * math.sqrt(x / strongest) for x in graph.weights] if strongest else 1.1
    axes.add_collection(LineCollection(lines, colors="#7b8794", linewidths=widths, zorder=1))
    for node, label, (x, y), (width, height) in zip(
        graph.nodes, labels, centres, boxes, strict=True
    ):
        (face, rim), corner = _COLOURS[node.role], (x - width / 2, y - height / 2)
        rounded = f"round,pad=0,rounding_size={min(width / 2, height / 2, 12)}"
        axes.add_artist(FancyBboxPatch(corner, width, height, rounded, fc=face, ec=rim, zorder=2))
        if label:
            axes.text(x, y, label, ha="center", va="center", fontsize=0.75 * graph.font_size)
    return figure


def _wrapped(label: str) -> str:
    short = shorten(label, 56)
    broken = max(map(len, short.split()), default=0) > 1.5 * _LETTERS_PER_LINE
    return textwrap.fill(short, _LETTERS_PER_LINE, break_long_words=broken)


def _box_for(label: str, graph: Graph) -> tuple[float, float]:
    font, lines = FontProperties(size=graph.font_size), label.split("\n")
    width = max(text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)
    return max(graph.node_size, width + 14), max(
        graph.node_size, 1.2 * graph.font_size * len(lines) + 8
    )


def _layout(graph: Graph) -> Floats:
    """Each node's position, on any scale. Trees and layers hang from the DV."""
    import igraph  # slow to import, and only this needs it

    network = igraph.Graph(len(graph.nodes), graph.edges)
    roles, degrees = [node.role for node in graph.nodes], network.degree()
    roots = [
        max(component, key=lambda n: (roles[n] == "dv", roles[n] != "hyperedge", degrees[n]))
        for component in network.connected_components()
    ]
    igraph.set_random_number_generator(random.Random(0))
    try:
        if graph.layout == "Reingold-Tilford":
            layout = network.layout_reingold_tilford(mode="all", root=roots)
        elif graph.layout == "Sugiyama":
            layers = np.min(network.distances(roots), 0).astype(int).tolist()
            layout = network.layout_sugiyama(layers)
        elif graph.layout == "Kamada-Kawai":
            layout = network.layout_kamada_kawai()
        else:
            layout = network.layout_fruchterman_reingold()
    finally:
        igraph.set_random_number_generator(random)
    positions = np.array(layout.coords[: len(graph.nodes)], np.float64)
    if graph.layout in _IN_ROWS:
        return _with_rows_bent(positions, graph)
    centred = positions - positions.mean(axis=0)
    longest_across: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return longest_across


def _with_rows_bent(positions: Floats, graph: Graph) -> Floats:
    """Bend each row that has an edge within it, which would run through the nodes between."""
    xs, ys = positions.T.copy()
    for y in {ys[a] for a, b in graph.edges if ys[a] == ys[b]}:
        row = ys == y
        across = 2 * (xs[row] - xs[row].min()) / np.ptp(xs[row]) - 1
        positions[row, 1] += 0.45 * (1 - across**2)
    return positions


def _placed(positions: Floats, boxes: Floats, graph: Graph) -> tuple[Floats, Floats]:
    """The nodes' centres, and the picture's size, which grows if they would be crowded."""
    spans, padded = np.ptp(positions, axis=0), boxes + _GAP
    room = np.array([graph.width or 640, graph.height or 480], float)
    room = np.maximum(
        room * math.sqrt(max(1, _AREA_EACH * padded.prod(axis=1).sum() / room.prod()))
        - padded.max(axis=0)
        - _GAP,
        1,
    )
    scales = np.where(spans > 1e-2 * spans.max(), room / np.maximum(spans, 1e-9), np.inf)
    if graph.layout not in _IN_ROWS:  # whose distances mean the same in any direction
        is_asked = graph.width or graph.height
        scales[:] = min(
            *scales, np.inf if is_asked else _LONGEST_EDGE / _usual_edge(positions, graph)
        )
        if not is_asked and spans.all():
            scales *= _roomier(positions * scales, padded)
    centres = _parted(
        positions * np.where(np.isinf(scales), 0, scales), padded, graph.layout in _IN_ROWS
    )
    centres -= (centres - padded / 2).min(axis=0) - _GAP / 2
    needed = (centres + padded / 2).max(axis=0) + _GAP / 2
    size = np.maximum(needed.round(6), [graph.width, graph.height])
    return centres + (size - needed) / 2, size


def _usual_edge(positions: Floats, graph: Graph) -> float:
    lengths = [math.dist(positions[a], positions[b]) for a, b in graph.edges]
    return float(np.median(lengths or [0])) or 1e-9


def _roomier(centres: Floats, boxes: Floats) -> float:
    """The enlargement that frees most boxes. Pushed into stacks, they would hide their links."""
    first, second = np.triu_indices(len(centres), 1)
    apart = np.abs(centres[second] - centres[first]) / ((boxes[first] + boxes[second]) / 2)
    closest = np.sort(apart.max(axis=1))[len(centres) // 10 :]
    return float(1 / np.clip(closest[:1].min(initial=1), 1 / _MOST_ENLARGED, 1))


def _parted(centres: Floats, boxes: Floats, sideways: bool) -> Floats:
    """Push each two boxes that overlap apart, along the shorter way out or else `sideways`."""
    first, second = np.triu_indices(len(centres), 1)
    wanted = (boxes[first] + boxes[second]) / 2
    for attempt in range(_PUSHES if len(first) < 200_000 else _PUSHES // 20):
        apart = centres[second] - centres[first]
        overlaps = wanted - np.abs(apart)
        if not len(clashes := np.flatnonzero((overlaps > 1).all(axis=1))):
            break
        ways = np.zeros(len(clashes), np.int64) if sideways else overlaps[clashes].argmin(axis=1)
        pushes = np.where(apart[clashes, ways] < 0, -1, 1) * (overlaps[clashes, ways] / 2 + 0.5)
        np.add.at(centres, (second[clashes], ways), pushes)
        np.subtract.at(centres, (first[clashes], ways), pushes)
        centres *= 1.03 if attempt % 10 == 9 else 1  # a jam needs more room
    return centres
