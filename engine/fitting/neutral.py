"""Entropies of neutral models. Each margin is counted, and each loop fitted, once."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Codes, Floats
from engine.fitting.decomposition import Decomposition, decompose
from engine.fitting.junction import Layout
from engine.fitting.margins import Margins
from engine.fitting.solver import Accuracy, solve
from engine.fitting.tree import tilt
from engine.lattice.sets import union
from engine.lattice.system import Model
from engine.threads import each

_CELLS_WORTH_KEEPING = 5000


class Entropy(NamedTuple):
    bits: float
    converged: bool


class NeutralFitter:
    def __init__(self, margins: Margins, accuracy: Accuracy) -> None:
        self.margins = margins
        self.accuracy = accuracy
        self._loops: dict[Model, Entropy] = {}
        self._small_table = cache(margins.table)

    def entropies(self, models: Iterable[Model]) -> list[Entropy]:
        decompositions = [decompose(model) for model in models]
        self.margins.prepare(s for each in decompositions for s in each.margins + each.separators)
        loops = sorted(
            {loop for each in decompositions for loop in each.loops} - self._loops.keys()
        )
        # Laying a loop out holds the GIL, so threads gain only where there is much to solve.
        cells = max((self.margins.system.size(union(loop)) for loop in loops), default=0)
        self._loops.update(zip(loops, each(self._fit, loops, 50 * cells), strict=True))
        return [self._sum(decomposition) for decomposition in decompositions]

    def _sum(self, decomposition: Decomposition) -> Entropy:
        known = self.margins.known
        loops = [self._loops[loop] for loop in decomposition.loops]
        bits = math.fsum(
            [known[margin] for margin in decomposition.margins]
            + [-known[separator] for separator in decomposition.separators]
            + [loop.bits for loop in loops]
        )
        return Entropy(bits, all(loop.converged for loop in loops))

    def _table(self, variables: int) -> tuple[Codes, Floats]:
        """Large tables are kept for one fit only, or a search downward would fill the memory."""
        small = self.margins.system.size(variables) <= _CELLS_WORTH_KEEPING
        return self._small_table(variables) if small else self.margins.table(variables)

    def _fit(self, loop: Model) -> Entropy:
        tree = Layout(self.margins, cache(self._table), loop).tree()
        fit = np.ones(tree.cliques[:, 1].sum())
        uniform = -tilt(tree, fit, np.ones(len(tree.observed)), fit)
        gain, converged = solve(tree, fit, len(loop), self.accuracy)
        return Entropy(-(uniform + gain) / (self.margins.total * math.log(2)), converged)
