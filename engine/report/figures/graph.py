"""Drawing a Graph. Lengths are in pixels, of which an inch has 96."""

import math
import random
import textwrap

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle
from matplotlib.textpath import text_to_path

from engine.errors import shorten
from engine.report.blocks import Graph
from engine.report.figures.style import BLUE, INK, ORANGE
from engine.runtime.arrays import Floats

_DOT = 5.0  # a hyperedge's radius
_GAP = 10.0  # between circles, and around the picture
_LETTERS_PER_LINE = 14
_MOST_GROWTH = 8
_COLOURS = {"variable": ("#e6f1f8", BLUE), "dv": ("#fdf0e5", ORANGE), "hyperedge": (INK, INK)}


def graph_figure(graph: Graph) -> Figure:
    labels = [_wrapped(node.label) for node in graph.nodes]
    radius = max(graph.node_size / 2, *(_radius_for(label, graph.font_size) for label in labels))
    radii = np.array([_DOT if node.role == "hyperedge" else radius for node in graph.nodes])
    centres, size = _placed(_layout(graph), radii, np.array([graph.width, graph.height], float))

    figure = Figure(figsize=(size[0] / 96, size[1] / 96))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(size[1], 0))
    axes.set_axis_off()
    lines = [centres[list(edge)] for edge in graph.edges]
    axes.add_collection(LineCollection(lines, colors="#7b8794", linewidths=1.1, zorder=1))
    for node, label, (x, y), node_radius in zip(graph.nodes, labels, centres, radii, strict=True):
        face, rim = _COLOURS[node.role]
        axes.add_artist(Circle((x, y), node_radius, facecolor=face, edgecolor=rim, zorder=2))
        if label:
            axes.text(x, y, label, ha="center", va="center", fontsize=0.75 * graph.font_size)
    return figure


def _wrapped(label: str) -> str:
    short = shorten(label, 56)
    broken = max(map(len, short.split()), default=0) > 1.5 * _LETTERS_PER_LINE
    return textwrap.fill(short, _LETTERS_PER_LINE, break_long_words=broken)


def _radius_for(label: str, font_size: int) -> float:
    font, lines = FontProperties(size=font_size), label.split("\n")
    width = max(text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)
    return math.hypot(width, 1.2 * font_size * len(lines)) / 2 + 4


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
    if graph.layout in ("Reingold-Tilford", "Sugiyama"):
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


def _placed(positions: Floats, radii: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The nodes' centres and the picture's size, which grows where circles would overlap."""
    spans = np.ptp(positions, axis=0)
    spread = spans > 1e-2 * spans.max()
    shares = np.where(spread, (positions - positions.min(axis=0)) / np.where(spread, spans, 1), 0.5)
    margin = radii.max() + _GAP
    inner = np.maximum(size - 2 * margin, 1)
    first, second = np.triu_indices(len(positions), 1)
    gaps = ((shares[first] - shares[second]) * inner) ** 2
    wanted = (radii[first] + radii[second] + _GAP) ** 2

    def growth(axes: Floats) -> Floats:
        """The least stretch along these axes that parts all the circles."""
        squares = (wanted - gaps @ (1 - axes)) / np.maximum(gaps @ axes, 1e-9)
        return np.where(axes, math.sqrt(squares.max(initial=1)), 1.0)

    least = min(map(growth, np.array([[1.0, 0], [0, 1], [1, 1]])), key=lambda each: each.sum())
    inner *= np.minimum(least, _MOST_GROWTH)
    return margin + shares * inner, inner + 2 * margin
