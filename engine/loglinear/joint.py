"""A fitted neutral distribution, held as its margins on the cliques of a junction tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.lattice.graph import junction_tree
from engine.lattice.sets import maximal, members, union
from engine.loglinear.cells import Cells
from engine.runtime.arrays import Floats, Ids, Ints


@dataclass(frozen=True, eq=False)
class _Clique:
    """A clique's cells, each with its `group` in `separators` and its probability `given` that."""

    cells: Cells
    parent: int
    separators: Cells
    group: Ids
    given: Floats


class Joint:
    """The product of each clique given its parent (Lauritzen 1996, section 4.4)."""

    def __init__(self, margins: Iterable[tuple[Cells, Floats]], widths: Ints) -> None:
        self._margins = {c.variables: (c.chosen(w > 0), w[w > 0]) for c, w in margins}
        self._widths = widths
        self.variables = union(self._margins)
        self._cliques: list[_Clique] = []
        tree = junction_tree(maximal(self._margins))
        for clique, parent in tree:
            cells, weights = self._margins[clique]
            shared = clique & tree[parent][0] if parent >= 0 else 0
            group, firsts = cells.grouping(shared, widths)
            given = weights / np.bincount(group, weights)[group]
            separators = cells.on(shared).chosen(firsts)
            self._cliques.append(_Clique(cells, parent, separators, group, given))

    def on(self, variables: int) -> "Joint":
        """The margin on some variables, which must be independent of the others."""
        kept = (margin for scope, margin in self._margins.items() if not scope & ~variables)
        return Joint(kept, self._widths)

    def logs(self, cells: Cells) -> Floats:
        """The log-probability of each cell, since the probability itself may underflow."""
        logs = np.zeros(len(cells))
        for clique in self._cliques:
            found = cells.places_in(clique.cells, self._widths)
            logs += np.append(np.log(clique.given), -np.inf)[found]
        return logs

    def size(self) -> float:
        """The number of cells of positive probability."""
        return self._sum_of_products(np.ones(len(each.cells)) for each in self._cliques)

    def mean_lift(self, singles: list[Floats]) -> float:
        """Σ q²/q0 over all cells where q0, the product of each variable's shares, is positive."""

        def terms(clique: _Clique) -> Floats:
            cells, terms = clique.cells, clique.given**2
            for place in members(cells.variables ^ clique.separators.variables):
                shares = singles[place][cells.states[cells.row(1 << place)]]
                terms = np.divide(terms, shares, out=np.zeros(len(terms)), where=shares > 0)
            return terms

        return self._sum_of_products(map(terms, self._cliques))

    def support(self) -> tuple[Cells, Floats]:
        """The cells of positive probability, and their probabilities."""
        cells, probabilities = Cells(0, np.empty((0, 1), np.uint16)), np.ones(1)
        for clique in self._cliques:
            sizes = np.append(np.bincount(clique.group), 0)
            group = cells.places_in(clique.separators, self._widths)
            # Each cell so far is repeated for each of the clique's cells with its separator.
            repeats = sizes[group]
            old = np.repeat(np.arange(len(cells)), repeats)
            shifts = (np.cumsum(sizes) - sizes)[group] - (np.cumsum(repeats) - repeats)
            new = np.argsort(clique.group, kind="stable")[np.arange(len(old)) + shifts[old]]
            variables = cells.variables | clique.cells.variables
            states = np.empty((variables.bit_count(), len(old)), np.uint16)
            for row, place in enumerate(members(variables)):
                source, at = (cells, old) if cells.variables >> place & 1 else (clique.cells, new)
                states[row] = source.states[source.row(1 << place)][at]
            cells, probabilities = Cells(variables, states), probabilities[old] * clique.given[new]
        return cells, probabilities

    def _sum_of_products(self, terms: Iterator[Floats]) -> float:
        """Sum the product of the cliques' terms over all cells, by passing sums to the root."""
        with np.errstate(over="ignore", invalid="ignore"):
            sums = list(terms)
            for at in range(len(sums) - 1, 0, -1):
                clique = self._cliques[at]
                message = np.append(np.bincount(clique.group, sums[at]), 0.0)
                parent = self._cliques[clique.parent].cells
                sums[clique.parent] *= message[parent.places_in(clique.separators, self._widths)]
            return float(sums[0].sum())
