"""The links that would keep a neutral model loopless, kept up to date as links are added.

Two variables can be linked if their common neighbours S separate them. A shortest path that avoids
S lies among the neighbours of all of S, or it would close a cycle with no chord. So the test is
local. A new link closes only those with its own S (Deshpande, Garofalakis and Jordan 2001).
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from engine.lattice.graph import graph_of, island_of_each
from engine.lattice.neighbourhoods import Bond
from engine.lattice.sets import singles, union
from engine.lattice.system import Structure


class OpenLinks:
    """A link is a Bond of two single variables, the earlier first. Some are `between_islands`."""

    def __init__(self, model: Structure) -> None:
        self._graph = graph = graph_of(model)
        self._islands = island_of_each(graph, union(model))
        sizes = [island.bit_count() for island in set(self._islands.values())]
        self.between_islands = math.comb(sum(sizes), 2) - sum(math.comb(n, 2) for n in sizes)
        self._pairs, self._within_islands = defaultdict[int, set[tuple[int, int]]](set), 0
        self._open(
            (a, b)
            for a, near in graph.items()
            for b in singles(union(graph[x] for x in singles(near)) & ~near & -a)
        )

    def __len__(self) -> int:
        return self.between_islands + self._within_islands

    def __contains__(self, bond: Bond) -> bool:
        a, b, given = bond
        return (a, b) in self._pairs[given] if given else not self._islands[a] & b

    def within_islands(self) -> list[Bond]:
        """Those whose ends are connected already."""
        return [(a, b, given) for given, pairs in self._pairs.items() for a, b in pairs]

    def add(self, bond: Bond) -> list[Bond]:
        """Add an open link to the model. Returns those that this opens."""
        (a, b, given), graph = bond, self._graph
        if given:
            ours, theirs = self._side(a, given), self._side(b, given)
            across = {(min(x, y), max(x, y)) for x in singles(ours) for y in singles(theirs)}
            closed = self._pairs[given] & across
            self._pairs[given] -= closed
            self._within_islands -= len(closed)
        else:
            first, second = self._islands[a], self._islands[b]
            self.between_islands -= first.bit_count() * second.bit_count()
            self._islands.update(dict.fromkeys(singles(first | second), first | second))
        graph[a], graph[b] = graph[a] | b, graph[b] | a
        near = graph[a] | graph[b]
        return self._open((end, x) for end in (a, b) for x in singles(near & ~graph[end]))

    def _open(self, pairs: Iterable[tuple[int, int]]) -> list[Bond]:
        side = cache(self._side)  # a variable has the same common neighbours with many others
        bonds = [(a, b, self._graph[a] & self._graph[b]) for a, b in pairs]
        opened = [(min(a, b), max(a, b), given) for a, b, given in bonds if not side(a, given) & b]
        for a, b, given in opened:
            self._pairs[given].add((a, b))
        self._within_islands += len(opened)
        return opened

    def _side(self, start: int, given: int) -> int:
        """The neighbours of all of `given` that one of them reaches without passing it."""
        graph, within = self._graph, ~given
        for variable in singles(given):
            within &= graph[variable]
        reached = unvisited = start
        while unvisited:
            variable = unvisited & -unvisited
            new = graph[variable] & within & ~reached
            reached, unvisited = reached | new, unvisited ^ variable | new
        return reached
