"""Fits of neutral models. Each margin is counted, and each loop fitted, once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel
from engine.lattice.system import Structure
from engine.loglinear.boundary import cell_weights, vanishing
from engine.loglinear.cells import Cells
from engine.loglinear.clique_tree import CliqueTree, tilt
from engine.loglinear.decomposition import Decomposition, decompose, decompose_states
from engine.loglinear.joint import Joint
from engine.loglinear.junction import Layout
from engine.loglinear.logistic import cross_entropy
from engine.loglinear.margins import Margins
from engine.loglinear.presolve import fit_table
from engine.loglinear.solver import Accuracy, solve
from engine.runtime.arrays import Floats
from engine.runtime.threads import each

_CELLS_WORTH_KEEPING = 5000
_LOOPS_KEPT = 100


class Entropy(NamedTuple):
    bits: float
    converged: bool


class NeutralFitter:
    def __init__(self, margins: Margins, accuracy: Accuracy) -> None:
        self.margins = margins
        self.accuracy = accuracy
        self._loops: dict[tuple[Component, ...], Entropy] = {}
        self._small_table = cache(margins.table)
        self._loop_tables: dict[tuple[Component, ...], list[tuple[Cells, Floats]]] = {}

    def entropies(self, models: Iterable[Structure]) -> list[Entropy]:
        return self._entropies([decompose(model) for model in models])

    def state_entropies(self, models: Iterable[StateModel]) -> list[Entropy]:
        return self._entropies([decompose_states(self.margins.system, model) for model in models])

    def joint(self, model: StateModel) -> tuple[Joint, Entropy]:
        """The fitted distribution itself."""
        system = self.margins.system
        pieces = decompose_states(system, model)
        tables = [self._table(margin) for margin in pieces.margins]
        for place in members(pieces.uniform):
            states = np.arange(system.cardinalities[place], dtype=np.uint16)
            tables.append((Cells(1 << place, states[None]), np.ones(len(states))))
        for loop in pieces.loops:
            tables += self._fitted_cliques(loop)
        return Joint(tables, self.margins.widths), self._entropies([pieces])[0]

    def clique_tables(self, model: Structure) -> dict[int, tuple[Cells, Floats]] | None:
        """The fit's margins on the cliques of a triangulation. None if it doesn't converge."""
        pieces = decompose(model)
        tables = [self._table(margin) for margin in pieces.margins]
        for loop in pieces.loops:
            # Put last, so that the first is the one longest unused.
            self._loop_tables[loop] = self._loop_tables.pop(loop, []) or self._tables_of(loop)
            tables += self._loop_tables[loop]
            if len(self._loop_tables) > _LOOPS_KEPT:
                del self._loop_tables[next(iter(self._loop_tables))]
            if not self._loops[loop].converged:
                return None
        return {cells.variables: (cells, weights) for cells, weights in tables}

    def _entropies(self, decompositions: list[Decomposition]) -> list[Entropy]:
        self.margins.prepare(s for each in decompositions for s in each.margins + each.separators)
        loops = sorted(
            {loop for each in decompositions for loop in each.loops} - self._loops.keys()
        )
        # Laying a loop out holds the GIL, so threads gain only where there is much to solve.
        sizes = (self.margins.system.size(union(c.variables for c in loop)) for loop in loops)
        found = each(self._loop_entropy, loops, 50 * max(sizes, default=0))
        self._loops.update(zip(loops, found, strict=True))
        return [self._sum(decomposition) for decomposition in decompositions]

    def _sum(self, decomposition: Decomposition) -> Entropy:
        known = self.margins.known
        loops = [self._loops[loop] for loop in decomposition.loops]
        bits = math.fsum(
            [known[margin] for margin in decomposition.margins]
            + [-known[separator] for separator in decomposition.separators]
            + [loop.bits for loop in loops]
            + [math.log2(self.margins.system.size(decomposition.uniform))]
        )
        return Entropy(bits, all(loop.converged for loop in loops))

    def _table(self, variables: int) -> tuple[Cells, Floats]:
        """Large tables are kept for one fit only, or a search downward would fill the memory."""
        small = self.margins.system.size(variables) <= _CELLS_WORTH_KEEPING
        return self._small_table(variables) if small else self.margins.table(variables)

    def _loop_entropy(self, loop: Sequence[Component]) -> Entropy:
        layout = Layout(self.margins, cache(self._table), loop)
        return self._solved(layout, layout.tree())[1]

    def _tables_of(self, loop: tuple[Component, ...]) -> list[tuple[Cells, Floats]]:
        layout = Layout(self.margins, cache(self._table), loop)
        tree = layout.tree()
        fit, self._loops[loop] = self._solved(layout, tree)
        weights = np.split(cell_weights(tree, fit), tree.cliques[1:, 0])
        return list(zip(layout.cells, weights, strict=True))

    def _fitted_cliques(self, loop: tuple[Component, ...]) -> Iterator[tuple[Cells, Floats]]:
        layout = Layout(self.margins, cache(self._table), loop)
        tree = layout.tree()
        fit, self._loops[loop] = self._solved(layout, tree)
        observed = np.concatenate([layout.counts(at) > 0 for at in range(len(layout.cells))])

        def evened() -> CliqueTree:
            return Layout(
                self.margins, cache(partial(self.margins.table, weighted=False)), loop
            ).tree()

        weights = cell_weights(tree, fit)
        weights[vanishing(tree, fit, observed, evened, self.accuracy)] = 0.0
        return zip(layout.cells, np.split(weights, tree.cliques[1:, 0]), strict=True)

    def _solved(self, layout: Layout, tree: CliqueTree) -> tuple[Floats, Entropy]:
        fit, components = np.ones(tree.cliques[:, 1].sum()), len(tree.bounds) - 1
        uniform = -tilt(tree, fit, np.ones(len(tree.observed)), fit)
        if len(layout.cells) == 1:
            counts = layout.counts(0)
            converged = fit_table(tree, counts, fit, components, self.accuracy)
            return fit, Entropy(cross_entropy(counts[None], fit[None]), converged)
        gain, converged = solve(tree, fit, components, self.accuracy)
        return fit, Entropy(-(uniform + gain) / (self.margins.total * math.log(2)), converged)
