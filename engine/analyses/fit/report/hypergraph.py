"""A model's hypergraph, as a figure and as Gephi's two tables."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.report.chapter import Chapter
from engine.inference.nested import TermTest
from engine.lattice.names import abbreviations
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import StateModel
from engine.lattice.system import System
from engine.report.blocks import Column, Graph, Node, Note, TableBlock
from engine.report.zip_format import file_stem

_MOST_IN_KEY = 30


def hypergraph(
    system: System,
    model: StateModel,
    name: str,
    options: FitOptions,
    tests: Sequence[TermTest] = (),
) -> Chapter:
    """The graph's blocks. A node is a set: one variable, or the component of a hyperedge."""
    chapter = Chapter()
    drawn = options.graph or (options.graph_only and not options.gephi)
    links = sorted(
        {c.variables for c in model if c.variables.bit_count() > 1} - {system.inputs}, key=members
    )
    shown = union(links) if options.hide_isolated else system.free | system.outcome
    variables = singles(shown & ~system.outcome if options.hide_dv else shown)
    if not variables:
        why = "The model links no variables, so its graph is empty."
        chapter.add(Note("no_graph", (why,) if drawn or options.gephi else ()))
        return chapter
    nodes = variables + [link for link in links if link.bit_count() > 2]
    places = {node: place for place, node in enumerate(nodes)}
    statistics = {test.term.variables: 0.0 for test in tests}
    for test in tests:
        statistics[test.term.variables] += test.statistic
    linked = [
        ([places[end] for end in ends], statistics.get(link, 0.0))
        for link in links
        for ends in ([[v, link] for v in singles(link)] if link in places else [singles(link)])
        if all(end in places for end in ends)
    ]
    edges = [edge for edge, _ in linked]
    if drawn:
        figure = _figure(system, nodes, edges, name, options)
        if any(weights := [weight for _, weight in linked]):
            caption = f"{figure.caption} The thicker a line, the greater its term's LR χ²."
            figure = replace(figure, weights=weights, caption=caption)
        chapter.add(figure, sheet=False)
    if options.gephi:
        chapter.add(*_gephi(system, nodes, edges, name))
    return chapter


def _figure(
    system: System, nodes: list[int], edges: list[list[int]], name: str, options: FitOptions
) -> Graph:
    def node(variables: int) -> Node:
        if variables.bit_count() > 1:
            return Node("", "hyperedge")
        variable = system.variables[members(variables)[0]]
        label = variable.name if options.full_names else variable.abbreviation
        return Node(
            label,
            "dv"
            if variables == system.outcome or (system.inputs and not variables & system.inputs)
            else "variable",
        )

    shown = [system.variables[members(each)[0]] for each in nodes if each.bit_count() == 1]
    caption = "A line joins two related variables"
    caption += ", and a dot joins three or more." if len(shown) < len(nodes) else "."
    if not options.full_names and len(shown) <= _MOST_IN_KEY:
        caption += " " + "; ".join(f"{each.abbreviation}: {each.name}" for each in shown) + "."
    return Graph(
        "graph",
        "Graph",
        caption,
        nodes=list(map(node, nodes)),
        edges=edges,
        layout=options.layout,
        width=int(options.graph_width or 0),
        height=int(options.graph_height or 0),
        font_size=int(options.font_size),
        node_size=int(options.node_size),
        file_name=file_stem(name),
    )


def _gephi(system: System, nodes: list[int], edges: list[list[int]], name: str) -> list[TableBlock]:
    def table(part: str, columns: list[Column], rows: Sequence[Sequence[object]]) -> TableBlock:
        title, file = f"Gephi {part} table", f"{file_stem(name)}.{part}_table"
        return TableBlock(f"gephi_{part}", title, columns, rows, headings="both", file_name=file)

    ids = [abbreviations(system, node) for node in nodes]
    node_rows = [
        (node_id, node_id, "HyperEdge", 4)
        if node.bit_count() > 1
        else (node_id, system.variables[members(node)[0]].name, "Variable", 10)
        for node, node_id in zip(nodes, ids, strict=True)
    ]
    edge_rows = [(ids[source], ids[target]) for source, target in edges]
    described = [Column(label.lower(), label) for label in ("ID", "Label", "Type")]
    return [
        table("nodes", [*described, Column("size", "Size", "integer")], node_rows),
        table("edges", [Column("source", "Source"), Column("target", "Target")], edge_rows),
    ]
