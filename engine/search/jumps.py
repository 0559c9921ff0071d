"""The pairs and triples of predictors that are worth adding to a model in one step."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from engine.data.dataset import Rows
from engine.lattice.sets import members, singles, union
from engine.loglinear.margins import Margins
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.search.scan.scanner import Candidate, Scanner

_FEW = 6  # predictors, every set of which is tried with no scan
_KEPT = 12  # of each order
_SHARE_OF_PENALTY = 0.5  # that a set's excess must pay, since the model may change the rest


class Jumps:
    """`parts` are the sets to try, out of so many `pairs` and `triples`, once `scan` has ended."""

    def __init__(self, margins: Margins, penalty: float) -> None:
        self._margins, self._penalty, system = margins, penalty, margins.system
        sizes = system.cardinalities
        self._predictors = [at for at in members(system.free & ~system.adjusted) if sizes[at] > 1]
        self.parts: list[int] = []
        self.pairs = self.triples = 0

    def scan(self) -> Iterator[float]:
        """Find the sets that say more together than apart. Yields the share done."""
        count, system = len(self._predictors), self._margins.system
        if count < 2 or system.size(system.outcome) < 2:
            return
        if count <= _FEW:
            every = singles(union(1 << at for at in self._predictors))
            self.parts = [
                union(x) for size in range(2, count + 1) for x in combinations(every, size)
            ]
            self.pairs, self.triples = math.comb(count, 2), math.comb(count, 3)
            return
        codes, _, weights = self._margins.sample
        few = [at for at in self._predictors if system.cardinalities[at] <= limits.STATES_TO_JUMP]
        if len(few) < 2:
            return
        scanner = Scanner(Rows(codes, weights), system.cardinalities, few, system.dv or 0)
        if scanner.steps(2) > limits.STEPS_OF_PAIRS:
            return
        self.pairs = scanner.count(2)
        self.triples = scanner.count(3) if scanner.steps(3) <= limits.STEPS_OF_TRIPLES else 0
        for order in (2, 3) if self.triples else (2,):
            yield from self._scanned(scanner, order)

    def _scanned(self, scanner: Scanner, order: int) -> Iterator[float]:
        price, best = _SHARE_OF_PENALTY * self._penalty, list[Candidate]()
        prices = price * np.maximum(np.arange(scanner.most_df(order) + 1), 1)

        def worth(candidate: Candidate) -> float:
            return candidate.bound - price * candidate.fewest_df

        def least() -> Floats:
            return prices + (worth(best[-1]) if len(best) == _KEPT else 0)

        for candidates, done in scanner.rounds(order, least, by_excess=True):
            best = sorted([*best, *candidates], key=lambda x: (-round(worth(x), 7), x.variables))
            del best[_KEPT:]
            yield done / scanner.count(order)
        self.parts += [union(1 << at for at in each.variables) for each in best]
