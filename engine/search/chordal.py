"""Greedy steps up the loopless neutral models, from a priority queue of links.

A link's gain is I(A; B | S), where S is their common neighbours. So a step changes only the gains
of pairs that it gives a new common neighbour (Petitjean and Webb 2015, SIAM Data Mining).
"""

import heapq
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from engine.errors import TooLargeError
from engine.lattice.graph import Graph, graph_of, island_of_each
from engine.lattice.neighbourhoods import Bond, Chordal
from engine.lattice.sets import singles
from engine.lattice.system import Structure
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.search.levels import Point
from engine.search.measures import Scale
from engine.search.neutral_scoring import LooplessScorer

_MOST_PATIENCE = 60

_Entry = tuple[float, int, int, int, float]
"""A link's loss by the criterion, its two variables' places, S, and its information."""


class LinkQueue:
    """`tried` counts the links that were scored."""

    def __init__(self, scorer: LooplessScorer, scale: Scale, criterion: str) -> None:
        self._scorer, self._system = scorer, scorer.margins.system
        self._per_bit, self._per_df = scale.statistic(1), scale.penalty(criterion)
        self._up = Chordal(self._system, 1, up=True)
        self._patience, self.tried = min(len(self._system.variables), _MOST_PATIENCE), 0

    def steps(self, point: Point) -> Iterator[Point]:
        """Add the best link that keeps the model loopless, until a run of them hasn't helped.

        A link that costs a little may be the chord that lets a much better one in.
        """
        graph = graph_of(point.model)
        islands, queue = island_of_each(graph, self._system.free), list(self._unconditional)
        near = {
            (a, b)
            for a in graph
            for x in singles(graph[a])
            for b in singles(graph[x] & ~graph[a] & -a)
        }
        queue += self._entries([(a, b, graph[a] & graph[b]) for a, b in sorted(near)])
        heapq.heapify(queue)
        behind, patience, since = 0.0, self._patience, 0
        while queue and since < patience:
            loss, first, second, given, information = heapq.heappop(queue)
            a, b = 1 << first, 1 << second
            if graph[a] & b or graph[a] & graph[b] != given:
                continue  # it was scored again since
            if islands[a] & b and not (given and self._separates(graph, a, b, given, islands[a])):
                continue  # further links can't undo that, unless they add to S
            if not given:
                whole = islands[a] | islands[b]
                islands.update(dict.fromkeys(singles(whole), whole))
            point = self._stepped(point, (a, b, given), information)
            yield point
            behind, since = (behind + loss, since + 1) if behind + loss > 0 else (0.0, 0)
            changed = [(a, x) for x in singles(graph[b] & ~graph[a] & ~b)]
            changed += [(b, x) for x in singles(graph[a] & ~graph[b] & ~a)]
            graph[a], graph[b] = graph[a] | b, graph[b] | a
            bonds = [(min(x, y), max(x, y), graph[x] & graph[y]) for x, y in changed]
            for entry in self._entries(bonds):
                heapq.heappush(queue, entry)

    def _stepped(self, point: Point, bond: Bond, information: float) -> Point:
        model: Structure = point.model
        (added,) = self._up.df_changes(model, [bond])
        return Point(self._up.apply(model, bond), point.entropy - information, point.df + added)

    def _entries(self, bonds: list[Bond]) -> list[_Entry]:
        self.tried += len(bonds)
        information = self._scorer.information(bonds).tolist()
        scored = zip(bonds, information, self._up.df_changes((), bonds), strict=True)
        return [
            (round(df * self._per_df - bits * self._per_bit, 7), _place(a), _place(b), given, bits)
            for (a, b, given), bits, df in scored
        ]

    @cached_property
    def _unconditional(self) -> list[_Entry]:
        """The best entries of pairs with no common neighbour: in arrays, since they are many."""
        margins, sizes = self._scorer.margins, np.array(self._system.cardinalities, np.float64)
        if math.comb(len(sizes), 2) > limits.MODELS_PER_LEVEL:
            raise TooLargeError(
                f"There are {math.comb(len(sizes), 2):,} links to try, and the limit is "
                f"{limits.MODELS_PER_LEVEL:,}. Name an outcome, or leave some variables out."
            )
        firsts, seconds = np.triu_indices(len(sizes), 1)
        self.tried += len(firsts)
        alone: Floats = margins.entropies_of(np.arange(len(sizes))[:, None])
        bits = alone[firsts] + alone[seconds] - margins.entropies_of(np.c_[firsts, seconds])
        losses = (sizes[firsts] - 1) * (sizes[seconds] - 1) * self._per_df - bits * self._per_bit
        wanted = np.argsort(losses, kind="stable")[: np.count_nonzero(losses < 0) + self._patience]
        columns = (losses.round(7), firsts, seconds, np.zeros_like(firsts), bits)
        return list(zip(*(column[wanted].tolist() for column in columns), strict=True))

    @staticmethod
    def _separates(graph: Graph, a: int, b: int, given: int, island: int) -> bool:
        """Whether every path from a to b passes through the variables `given`."""
        within, reached, unvisited = island & ~given, a, a
        while unvisited:
            variable = unvisited & -unvisited
            new = graph[variable] & within & ~reached
            if new & b:
                return False
            reached, unvisited = reached | new, unvisited ^ variable | new
        return True


def _place(variable: int) -> int:
    return variable.bit_length() - 1
