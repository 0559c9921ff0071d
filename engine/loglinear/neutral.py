"""Fits of neutral models. Each margin is counted, and each loop fitted, once."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel
from engine.lattice.system import Structure
from engine.loglinear.boundary import cell_weights, vanishing
from engine.loglinear.cells import Cells
from engine.loglinear.clique_tree import CELLS, FIRST_CELL, CliqueTree, tilt
from engine.loglinear.decomposition import Decomposition, decompose, decompose_states
from engine.loglinear.joint import Joint
from engine.loglinear.junction import Layout, Pieces
from engine.loglinear.logistic import cross_entropy
from engine.loglinear.margins import Margins
from engine.loglinear.presolve import fit_table
from engine.loglinear.solver import Accuracy, solve
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.runtime.threads import each

_CELLS_WORTH_KEEPING = 5000
_LOOPS_KEPT = 100
# The visits that take as long as Python's work on one component, and on each variable beside it
_LAYING_OUT, _LAYING_OUT_BY_VARIABLE, _SPLITTING_BY_VARIABLE = 25_000, 1000, 150

Loop = tuple[Component, ...]
Table = tuple[Cells, Floats]


class Entropy(NamedTuple):
    bits: float
    converged: bool


class NeutralFitter:
    def __init__(self, margins: Margins, accuracy: Accuracy) -> None:
        self.margins = margins
        self.accuracy = accuracy
        self._loops: dict[Loop, Entropy] = {}
        self._visits: dict[Loop, int] = {}
        self._splitting = 0
        self._small_table = cache(margins.table)
        self._loop_tables: dict[Loop, list[Table]] = {}
        self._pieces = Pieces()

    @property
    def work(self) -> float:
        """The share of an open-ended search's limit that the loops fitted so far have used."""
        return (sum(self._visits.values()) + self._splitting) / limits.VISITS_UNASKED

    def entropies(self, models: Sequence[Structure]) -> list[Entropy]:
        pieces = {model: decompose(model) for model in dict.fromkeys(models)}
        looped = (model for model, own in pieces.items() if own.loops)
        self._splitting += _SPLITTING_BY_VARIABLE * sum(
            len(x) * union(x).bit_count() for x in looped
        )
        return self._entropies([pieces[model] for model in models])

    def state_entropies(self, models: Iterable[StateModel]) -> list[Entropy]:
        return self._entropies([decompose_states(self.margins.system, model) for model in models])

    def joint(self, model: StateModel) -> tuple[Joint, Entropy]:
        """The fitted distribution, with exact zeros where it tends to zero, and its entropy."""
        system = self.margins.system
        pieces = decompose_states(system, model)
        tables = [self._table(margin) for margin in pieces.margins]
        for place in members(pieces.uniform):
            states = np.arange(system.cardinalities[place], dtype=np.uint16)
            tables.append((Cells(1 << place, states[None]), np.ones(len(states))))
        for loop in pieces.loops:
            tables += self._limit_tables(loop)
        return Joint(tables, self.margins.widths), self._entropies([pieces])[0]

    def clique_tables(self, model: Structure) -> dict[int, Table] | None:
        """The fit's margins on the cliques of a triangulation. None if it doesn't converge."""
        pieces = decompose(model)
        tables = [self._table(margin) for margin in pieces.margins]
        for loop in pieces.loops:
            # Reinserted last, so that the least recently used is evicted first.
            self._loop_tables[loop] = self._loop_tables.pop(loop, []) or self._fitted_tables(loop)
            tables += self._loop_tables[loop]
            if len(self._loop_tables) > _LOOPS_KEPT:
                del self._loop_tables[next(iter(self._loop_tables))]
            if not self._loops[loop].converged:
                return None
        return {cells.variables: (cells, weights) for cells, weights in tables}

    def _entropies(self, decompositions: list[Decomposition]) -> list[Entropy]:
        self.margins.prepare(s for each in decompositions for s in each.margins + each.separators)
        loops = sorted({x for d in decompositions for x in d.loops if x not in self._loops})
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

    def _table(self, variables: int) -> Table:
        """A margin. Only small ones are cached, or a search downward would fill the memory."""
        small = self.margins.system.size(variables) <= _CELLS_WORTH_KEEPING
        return self._small_table(variables) if small else self.margins.table(variables)

    def _loop_entropy(self, loop: Loop) -> Entropy:
        return self._solve(loop)[-1]

    def _fitted_tables(self, loop: Loop) -> list[Table]:
        layout, tree, fit, self._loops[loop] = self._solve(loop)
        return _by_clique(layout, tree, cell_weights(tree, fit))

    def _limit_tables(self, loop: Loop) -> list[Table]:
        layout, tree, fit, self._loops[loop] = self._solve(loop)
        observed = np.concatenate([layout.counts(at) > 0 for at in range(len(layout.cells))])

        def unweighted() -> CliqueTree:
            tables = cache(partial(self.margins.table, weighted=False))
            return Layout(self.margins, tables, loop).tree()

        weights = cell_weights(tree, fit)
        weights[vanishing(tree, fit, observed, unweighted, self.accuracy)] = 0.0
        return _by_clique(layout, tree, weights)

    def _solve(self, loop: Loop) -> tuple[Layout, CliqueTree, Floats, Entropy]:
        layout = Layout(self.margins, cache(self._table), loop, self._pieces)
        tree = layout.tree()
        fit, components = np.ones(tree.cliques[:, CELLS].sum()), len(tree.bounds) - 1
        uniform = -tilt(tree, fit, np.ones(len(tree.observed)), fit)
        if len(layout.cells) == 1:
            counts = layout.counts(0)
            converged = fit_table(tree, counts, fit, components, self.accuracy)
            bits = cross_entropy(counts[None], fit[None])
        else:
            gain, converged = solve(tree, fit, components, self.accuracy)
            bits = -(uniform + gain) / (self.margins.total * math.log(2))
        variables = union(each.variables for each in loop).bit_count()
        laying_out = len(loop) * (_LAYING_OUT + _LAYING_OUT_BY_VARIABLE * variables)
        self._visits[loop] = int(tree.visits[0]) + laying_out
        return layout, tree, fit, Entropy(bits, converged)


def _by_clique(layout: Layout, tree: CliqueTree, weights: Floats) -> list[Table]:
    return list(zip(layout.cells, np.split(weights, tree.cliques[1:, FIRST_CELL]), strict=True))
