"""Laying a neutral loop out as a Tree: its triangulation, and the cells that can have weight."""

from collections.abc import Callable

import numpy as np

from engine import limits
from engine.arrays import Codes, Floats, Ids
from engine.errors import TooLargeError, shorten
from engine.fitting.groups import number_together
from engine.fitting.margins import Margins, places
from engine.fitting.tree import Tree
from engine.lattice.graph import graph_of, restrict
from engine.lattice.names import abbreviations
from engine.lattice.sets import maximal, members, singles, union
from engine.lattice.system import Model, System

_ONE_TABLE = 400  # cells; below this a tree costs more to build than it saves

Tables = Callable[[int], tuple[Codes, Floats]]


def triangulate(system: System, loop: Model) -> list[tuple[int, int]]:
    """The cliques of a junction tree, each with its parent's place, parents first.

    Variables are eliminated greedily, smallest table first (Kjærulff 1990). Joining the cliques by
    their largest overlaps then gives a junction tree (Jensen and Jensen 1994).
    """
    if system.size(union(loop)) <= _ONE_TABLE:
        return [(union(loop), -1)]
    graph = graph_of(loop)
    eliminated = []
    while graph:
        variable = min(graph, key=lambda each: (system.size(graph[each]), each))
        eliminated.append(clique := graph.pop(variable))
        for neighbour in singles(clique ^ variable):
            graph[neighbour] = (graph[neighbour] | clique) ^ variable
    root, *others = maximal(eliminated)
    tree = [(root, -1)]
    best = {clique: ((clique & root).bit_count(), 0) for clique in others}
    while best:
        joined = max(best, key=best.__getitem__)
        tree.append((joined, best.pop(joined)[1]))
        for clique in best:
            best[clique] = max(best[clique], ((clique & joined).bit_count(), len(tree) - 1))
    return tree


class _Cells:
    """Combinations of some variables' states, a column for each."""

    def __init__(self, variables: int, states: Codes) -> None:
        self.variables = variables
        self.states = states

    def __len__(self) -> int:
        return int(self.states.shape[1])

    def on(self, variables: int) -> Codes:
        return self.states[[self.row(variable) for variable in singles(variables)]]

    def row(self, variable: int) -> int:
        return (self.variables & (variable - 1)).bit_count()


class Layout:
    """Builds the Tree of one loop."""

    def __init__(self, margins: Margins, tables: Tables, loop: Model) -> None:
        self._system = margins.system
        self._cardinalities = margins.sample.cardinalities
        self._total = margins.total
        self._tables = tables
        self._loop = loop

    def tree(self) -> Tree:
        cliques = triangulate(self._system, self._loop)
        cells = [self._possible_cells(clique) for clique, _ in cliques]
        links: list[list[Ids]] = [[] for _ in cliques]
        weights = [self._tables(component)[1] for component in self._loop]
        bounds = np.cumsum([0, *map(len, weights)])
        for component, first in zip(self._loop, bounds.tolist(), strict=False):
            home = next(at for at, (clique, _) in enumerate(cliques) if not component & ~clique)
            links[home].append(first + self._places_in_margin(cells[home], component))

        slots = int(bounds[-1])
        separators = [(slots, slots + 1)]
        links[0].insert(0, np.full(len(cells[0]), slots, np.int32))
        for at, (clique, parent) in enumerate(cliques[1:], 1):
            shared, slots = clique & cliques[parent][0], separators[-1][1]
            mine, theirs, count = number_together(
                cells[at].on(shared), cells[parent].on(shared), self._cardinalities[places(shared)]
            )
            links[at].insert(0, slots + mine)
            links[parent].append(slots + theirs)
            separators.append((slots, slots + count))

        layout, first_cell, first_link = [], 0, 0
        for own, listed, separator in zip(cells, links, separators, strict=True):
            layout.append((first_cell, len(own), first_link, len(listed), *separator))
            first_cell += len(own)
            first_link += len(own) * len(listed)
        observed = np.zeros(separators[-1][1])
        observed[: bounds[-1] + 1] = np.concatenate([*weights, [self._total]])
        flat = np.concatenate([np.array(listed).T.ravel() for listed in links])
        return Tree(np.array(layout), flat, bounds, observed)

    def _possible_cells(self, clique: int) -> _Cells:
        """The cells that fall in no empty cell of any component's margin.

        They grow from the widest margin's observed states, a variable at a time, so with sparse
        data they are far fewer than the clique's states.
        """
        overlaps = restrict(self._loop, clique)
        widest = max(overlaps, key=self._system.size)
        cells = _Cells(widest, self._tables(widest)[0])
        while cells.variables != clique:
            nearest = max(
                (each for each in overlaps if each & ~cells.variables),
                key=lambda each: (each & cells.variables).bit_count(),
            )
            variable = singles(nearest & ~cells.variables)[0]
            cells = self._extended(cells, variable, len(overlaps))
            for overlap in restrict(overlaps, cells.variables):
                if overlap & variable and len(self._tables(overlap)[1]) < self._system.size(
                    overlap
                ):
                    seen = self._places_in_margin(cells, overlap) < len(self._tables(overlap)[1])
                    cells.states = cells.states.compress(seen, axis=1)
        return cells

    def _extended(self, cells: _Cells, variable: int, components: int) -> _Cells:
        states, variables = self._system.size(variable), cells.variables | variable
        entries = len(cells) * states * max(components, variables.bit_count())
        if entries > limits.LINKS_PER_FIT:
            names = ":".join(
                abbreviations(self._system, c) for c in sorted(self._loop, key=members)
            )
            raise TooLargeError(
                f"Fitting the loop {shorten(names, 80)} takes at least {entries:,} table entries, "
                f"and the limit is {limits.LINKS_PER_FIT:,}. Loopless models have no such limit."
            )
        row = cells.row(variable)
        grown = np.empty((len(cells.states) + 1, len(cells), states), np.uint16)
        grown[:row] = cells.states[:row, :, None]
        grown[row] = np.arange(states)
        grown[row + 1 :] = cells.states[row:, :, None]
        return _Cells(variables, grown.reshape(len(grown), -1))

    def _places_in_margin(self, cells: _Cells, variables: int) -> Ids:
        """Each cell's place in the margin's table, or a place past its end."""
        cardinalities = self._cardinalities[places(variables)]
        return number_together(self._tables(variables)[0], cells.on(variables), cardinalities)[1]
