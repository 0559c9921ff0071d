"""Laying a neutral loop out as a CliqueTree: its triangulation, and its possible cells."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from engine.errors import TooLargeError, shorten
from engine.lattice.graph import graph_of, junction_tree, restrict
from engine.lattice.sets import maximal, singles, union
from engine.lattice.states.model import Component
from engine.lattice.states.names import component_name, in_order
from engine.lattice.system import Structure, System
from engine.loglinear.cells import Cells
from engine.loglinear.clique_tree import CliqueTree
from engine.loglinear.groups import number_together
from engine.loglinear.margins import Margins, places
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids

_ONE_TABLE = 400  # cells; below this a tree costs more to build than it saves
_MOST_PIECES = 30_000

Piece = TypeVar("Piece")
Tables = Callable[[int], tuple[Cells, Floats]]


def triangulate(system: System, loop: Structure) -> list[tuple[int, int]]:
    """The loop's junction tree, by greedy elimination, smallest table first (Kjærulff 1990)."""
    if system.size(union(loop)) <= _ONE_TABLE:
        return [(union(loop), -1)]
    graph = graph_of(loop)
    eliminated = []
    while graph:
        variable = min(graph, key=lambda each: (system.size(graph[each]), each))
        eliminated.append(clique := graph.pop(variable))
        for neighbour in singles(clique ^ variable):
            graph[neighbour] = (graph[neighbour] | clique) ^ variable
    return junction_tree(maximal(eliminated))


class Pieces:
    """The cells and slots of small cliques, which the loops of a search have largely in common."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def get(self, key: Hashable, size: int, make: Callable[[], Piece]) -> Piece:
        if (piece := self._known.get(key)) is None:
            piece = make()
            if len(self._known) >= _MOST_PIECES:
                self._known.clear()
            if size <= _ONE_TABLE:
                self._known[key] = piece
        return piece


class Layout:
    """Builds the CliqueTree of one loop. `cells` has those of each clique, in the tree's order."""

    def __init__(
        self,
        margins: Margins,
        tables: Tables,
        loop: Sequence[Component],
        pieces: Pieces | None = None,
    ) -> None:
        self._pieces = pieces or Pieces()
        self._system = margins.system
        self._widths = margins.widths
        self._tables = tables
        self._loop = loop
        self._whole = maximal(each.variables for each in loop if not each.pins)
        self._cliques = triangulate(self._system, tuple(each.variables for each in loop))
        self._keys = [(clique, restrict(self._whole, clique)) for clique, _ in self._cliques]
        self.cells = [
            self._pieces.get(key, self._system.size(key[0]), partial(self._possible_cells, *key))
            for key in self._keys
        ]

    def tree(self) -> CliqueTree:
        cliques, cells = self._cliques, self.cells
        links: list[list[Ids]] = [[] for _ in cliques]
        weights, bounds = [], [0]
        for component in self._loop:
            home = next(at for at, (c, _) in enumerate(cliques) if not component.variables & ~c)
            make = partial(self._slots, cells[home], component)
            of_cell, of_slot = self._piece(home, component, make)
            links[home].append(bounds[-1] + of_cell)
            weights.append(of_slot)
            bounds.append(bounds[-1] + len(of_slot))

        slots = bounds[-1]
        separators = [(slots, slots + 1)]
        links[0].insert(0, np.full(len(cells[0]), slots, np.int32))
        for at, (clique, parent) in enumerate(cliques[1:], 1):
            shared, slots = clique & cliques[parent][0], separators[-1][1]
            size = max(len(cells[at]), len(cells[parent]))
            make_both = partial(self._separator, cells[at], cells[parent], shared)
            key = self._keys[at], self._keys[parent]
            of_child, of_parent, count = self._pieces.get(key, size, make_both)
            links[at].insert(0, slots + of_child)
            links[parent].append(slots + of_parent)
            separators.append((slots, slots + count))

        layout, first_cell, first_link = [], 0, 0
        for clique_cells, clique_links, separator in zip(cells, links, separators, strict=True):
            layout.append(
                (first_cell, len(clique_cells), first_link, len(clique_links), *separator)
            )
            first_cell += len(clique_cells)
            first_link += len(clique_cells) * len(clique_links)
        observed = np.zeros(separators[-1][1])
        observed[: bounds[-1] + 1] = np.concatenate([*weights, [weights[0].sum()]])
        flat = np.concatenate([np.array(clique_links).T.ravel() for clique_links in links])
        return CliqueTree(np.array(layout), flat, np.array(bounds), observed, np.zeros(1, np.int64))

    def counts(self, clique: int) -> Floats:
        """The observed count in each cell of the clique with this index."""
        return self._piece(clique, "counts", partial(self._counts, self.cells[clique]))

    def _piece(self, clique: int, which: Hashable, make: Callable[[], Piece]) -> Piece:
        return self._pieces.get((self._keys[clique], which), len(self.cells[clique]), make)

    def _counts(self, cells: Cells) -> Floats:
        table, weights = self._tables(cells.variables)
        return np.append(weights, 0.0)[cells.places_in(table, self._widths)]

    def _separator(self, child: Cells, parent: Cells, shared: int) -> tuple[Ids, Ids, int]:
        """Each cell's slot among the states of the shared variables, and the number of those."""
        states = child.on(shared).states, parent.on(shared).states
        return number_together(*states, self._widths[places(shared)])

    def _slots(self, cells: Cells, component: Component) -> tuple[Ids, Floats]:
        """Each cell's slot in a component, and each slot's weight.

        With pins there are two more slots: for matching cells that are empty, and for all the rest.
        """
        table, weights = self._tables(component.variables)
        if not component.pins:
            return cells.places_in(table, self._widths), weights
        fixed = table.matching(component)
        slots = cells.places_in(table.chosen(fixed), self._widths)
        slots += ~cells.matching(component)
        return slots, np.concatenate([weights[fixed], [0.0, weights[~fixed].sum()]])

    def _possible_cells(self, clique: int, overlaps: Structure) -> Cells:
        """The cells that fall in no empty cell of any whole component's margin.

        They grow from the widest margin's observed states, a variable at a time, so with sparse
        data they are far fewer than the clique's states.
        """
        cells = self._tables(max(overlaps, key=self._system.size, default=0))[0]
        while cells.variables != clique:
            nearest = max(
                (each for each in overlaps if each & ~cells.variables),
                key=lambda each: (each & cells.variables).bit_count(),
                default=clique,
            )
            variable = singles(nearest & ~cells.variables)[0]
            cells = self._extended(cells, variable, len(overlaps))
            for overlap in restrict(overlaps, cells.variables):
                table = self._tables(overlap)[0] if overlap & variable else None
                if table and len(table) < self._system.size(overlap):
                    cells = cells.chosen(cells.places_in(table, self._widths) < len(table))
        return cells

    def _extended(self, cells: Cells, variable: int, overlaps: int) -> Cells:
        system, variables = self._system, cells.variables | variable
        states, pinned = system.size(variable), sum(bool(each.pins) for each in self._loop)
        entries = len(cells) * states * max(overlaps + pinned, variables.bit_count())
        if entries > limits.LINKS_PER_FIT:
            names = ":".join(component_name(system, each) for each in in_order(system, self._loop))
            advice = "Loopless models have no such limit."
            if pinned:
                advice = "Use components with fewer variables, or skip some with type 0."
            raise TooLargeError(
                f"Fitting {shorten(names, 80)} takes at least {entries:,} table entries, "
                f"and the limit is {limits.LINKS_PER_FIT:,}. {advice}"
            )
        row = cells.row(variable)
        grown = np.empty((len(cells.states) + 1, len(cells), states), np.uint16)
        grown[:row] = cells.states[:row, :, None]
        grown[row] = np.arange(states)
        grown[row + 1 :] = cells.states[row:, :, None]
        return Cells(variables, grown.reshape(len(grown), -1))
