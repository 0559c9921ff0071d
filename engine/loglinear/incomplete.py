"""Neutral models of an incomplete table: one with structural zeros, which can have no cases.

See Bishop, Fienberg and Holland (1975, Discrete Multivariate Analysis, chapter 5).
"""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from engine.lattice.degrees_of_freedom import term_freedom
from engine.lattice.sets import maximal, singles, union
from engine.lattice.states.model import Component, StateModel
from engine.lattice.system import Structure, System
from engine.loglinear.cells import every_cell
from engine.loglinear.clique_tree import CliqueTree
from engine.loglinear.conditional import cells_of
from engine.loglinear.logistic import cross_entropy
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import Entropy
from engine.loglinear.presolve import fit_table
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Flags, Floats, Ints


class PossibleCells:
    """The `cells` that can have cases. `flags` marks them among `every_cell`."""

    def __init__(self, system: System, flags: Flags) -> None:
        self.system, self.flags = system, flags
        self.cells = every_cell(system, system.free).chosen(flags)
        self._widths, table = np.array(system.cardinalities), flags.reshape(system.cardinalities)
        self._deciding = union(
            1 << axis for axis in range(table.ndim) if np.diff(table, axis=axis).any()
        )
        self._slots: dict[Component, Ints] = {}
        self._ranks: dict[Structure, int] = {}

    def slots(self, component: Component) -> Ints:
        """Each cell's place in the component's margin. Those that lack its pins share one."""
        if component not in self._slots:
            numbers = cells_of(self.cells, component, self._widths)
            self._slots[component] = np.unique(numbers, return_inverse=True)[1]
        return self._slots[component]

    def df(self, model: StateModel) -> int:
        """The rank of the model's design on these cells, less 1.

        Variables that decide no cell's possibility are crossed with the others in full. So each of
        their terms only multiplies the rank of what it is joined to, in a much smaller table.
        """
        if any(each.pins for each in model):
            return self._rank(model) - 1
        joined: dict[int, list[int]] = {}
        for part in (each.variables for each in model):
            for term in _subsets(part & ~self._deciding):
                joined.setdefault(term, []).append(part & self._deciding)
        copies = Counter[Structure]()
        for term, parts in joined.items():
            copies[maximal(parts)] += term_freedom(self.system, term)
        for new in copies.keys() - self._ranks.keys():
            self._ranks[new] = self._rank(map(Component, new))
        return sum(count * self._ranks[parts] for parts, count in copies.items()) - 1

    def _rank(self, components: Iterable[Component]) -> int:
        slots = np.unique([self.slots(each) for each in components], axis=1)
        if len(slots) == 1:
            return int(slots.shape[1])
        design = np.hstack([own[:, None] == np.arange(own.max() + 1) for own in slots]).astype(
            float
        )
        return int(np.linalg.matrix_rank(design.T @ design, hermitian=True))


def _subsets(variables: int) -> list[int]:
    each = singles(variables)
    return [union(some) for size in range(len(each) + 1) for some in combinations(each, size)]


class IncompleteFitter:
    """Fits models to the `counts` of the possible cells. `links` measures the work done."""

    def __init__(self, possible: PossibleCells, margins: Margins, accuracy: Accuracy) -> None:
        self.possible, self.margins, self.accuracy = possible, margins, accuracy
        table, weights = margins.table(possible.system.free)
        self.counts = np.append(weights, 0.0)[possible.cells.places_in(table, margins.widths)]
        self.visits = 0
        self._entropies: dict[StateModel, Entropy] = {}

    def entropy(self, model: StateModel) -> Entropy:
        return self._entropies.get(model) or self.fit(model)[1]

    def fit(self, model: StateModel) -> tuple[Floats, Entropy]:
        """The cells' probabilities, and their entropy."""
        slots = [self.possible.slots(each) for each in sorted(model)]
        bounds = np.cumsum([0, *(own.max() + 1 for own in slots)])
        whole = np.full(len(self.counts), bounds[-1])
        links = np.column_stack([whole, *map(np.add, bounds, slots)]).astype(np.int32)
        observed = np.bincount(links.ravel(), self.counts.repeat(links.shape[1])).astype(float)
        clique = [0, len(links), 0, links.shape[1], bounds[-1], len(observed)]
        tree = CliqueTree(
            np.array([clique]), links.ravel(), bounds, observed, np.zeros(1, np.int64)
        )
        shares = np.full(len(links), 1 / len(links))
        converged = fit_table(tree, self.counts, shares, len(slots), self.accuracy)
        self.visits += int(tree.visits[0])
        self._entropies[model] = Entropy(cross_entropy(self.counts[None], shares[None]), converged)
        return shares, self._entropies[model]

    def without(self, cells: Flags) -> "IncompleteFitter":
        """The same, as if these of the possible cells were impossible too."""
        flags = self.possible.flags.copy()
        flags[flags] = ~cells
        possible = PossibleCells(self.possible.system, flags)
        return IncompleteFitter(possible, self.margins, self.accuracy)
