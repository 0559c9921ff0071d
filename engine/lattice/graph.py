"""A model's graph, which joins variables that share a part."""

from collections.abc import Iterator

from engine.lattice.sets import overlap, singles, union, within_any
from engine.lattice.system import Structure

Graph = dict[int, int]
"""Each variable, as a set of one, with the set of itself and its neighbours."""


def graph_of(model: Structure) -> Graph:
    graph: Graph = {}
    for part in model:
        for variable in singles(part):
            graph[variable] = graph.get(variable, 0) | part
    return graph


def connected_components(graph: Graph, within: int) -> Iterator[tuple[int, int]]:
    """Each connected set among the variables `within`, and its neighbours outside them."""
    left = within
    while left:
        unvisited = left & -left
        island = reach = 0
        while unvisited:
            variable = unvisited & -unvisited
            island |= variable
            reach |= graph[variable]
            unvisited = reach & left & ~island
        left ^= island
        yield island, reach ^ island


def island_of_each(graph: Graph, within: int) -> dict[int, int]:
    """The connected set of each variable `within`."""
    return {
        variable: own for own, _ in connected_components(graph, within) for variable in singles(own)
    }


def restrict(model: Structure, variables: int) -> Structure:
    """The model with only these variables."""
    # A part that loses no variable can't come to lie within another.
    kept = [part for part in model if part and not part & ~variables]
    for cut in sorted({part & variables for part in model if part & ~variables}, reverse=True):
        if cut and not within_any(cut, kept):
            kept.append(cut)
    return tuple(sorted(kept, reverse=True))


def is_loopless(model: Structure) -> bool:
    """Graham's reduction: drop variables found in one part only, and parts within another."""
    while len(model) > 1:
        shared = overlap(model)
        if shared == union(model):
            return False
        model = restrict(model, shared)
    return True


def junction_tree(cliques: Structure) -> list[tuple[int, int]]:
    """Join the cliques of a chordal graph, and list each with its parent's index, parents first.

    The tree is a maximum spanning tree of their overlaps (Jensen and Jensen 1994).
    """
    root, *others = cliques
    tree = [(root, -1)]
    best = {clique: ((clique & root).bit_count(), 0) for clique in others}
    while best:
        joined = max(best, key=best.__getitem__)
        tree.append((joined, best.pop(joined)[1]))
        for clique in best:
            best[clique] = max(best[clique], ((clique & joined).bit_count(), len(tree) - 1))
    return tree
