"""Greedy steps up the loopless neutral models, from a priority queue of links.

A link's gain is I(A; B | S), where S is their common neighbours. So a step changes only the gains
of pairs that it gives a new common neighbour (Petitjean and Webb 2015, SIAM Data Mining).
"""

import heapq
import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.errors import TooLargeError
from engine.lattice.neighbourhoods import Bond, Chordal
from engine.lattice.open_links import OpenLinks
from engine.lattice.system import Structure
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ints
from engine.search.levels import Point
from engine.search.measures import Scale
from engine.search.neutral_scoring import LooplessScorer

_MOST_PATIENCE = 60
_PAIRS_AT_ONCE = 1000


class Link(NamedTuple):
    """What the criterion loses by it, its variables' places, S, and its information."""

    loss: float
    first: int
    second: int
    given: int
    bits: float

    @property
    def bond(self) -> Bond:
        return 1 << self.first, 1 << self.second, self.given


class LinkQueue:
    """The links that are `open` to a model, by their loss. `tried` counts those scored."""

    open: OpenLinks

    def __init__(self, scorer: LooplessScorer, scale: Scale, criterion: str) -> None:
        self._scorer, self._system = scorer, scorer.margins.system
        self._per_bit, self._per_df = scale.statistic(1), scale.penalty(criterion)
        self._up, self.tried = Chordal(self._system, 1, up=True), 0

    def start_at(self, model: Structure) -> None:
        self.open, self._heap, self._pairs_queued = OpenLinks(model), list[Link](), 0
        self._push(self.open.within_islands())

    def best(self, within: float) -> list[Link]:
        """The best link, and any others whose loss is within so much of its own."""
        found, most = list[Link](), math.inf
        while (link := self._first()) and (not found or link.loss < most):
            found.append(heapq.heappop(self._heap))
            most = min(most, link.loss + within)
        for link in found:
            heapq.heappush(self._heap, link)
        return found

    def add(self, link: Link) -> None:
        self._push(self.open.add(link.bond))

    def stepped(self, point: Point, link: Link) -> Point:
        (added,) = self._up.df_changes(point.model, [bond := link.bond])
        return Point(self._up.apply(point.model, bond), point.entropy - link.bits, point.df + added)

    def steps(self, point: Point) -> Iterator[Point]:
        """Add the best link, until a run of them hasn't helped.

        A link that costs a little may be the chord that lets a much better one in.
        """
        self.start_at(point.model)
        behind, since, patience = 0.0, 0, min(len(self._system.variables), _MOST_PATIENCE)
        while since < patience and (link := self._first()):
            yield (point := self.stepped(point, link))
            behind, since = (behind + link.loss, since + 1) if behind + link.loss > 0 else (0.0, 0)
            self.add(link)

    def _first(self) -> Link | None:
        """The best link that is still open. Unconditional ones are queued as they come near."""
        heap, (losses, *columns) = self._heap, self._unconditional
        while True:
            start = self._pairs_queued
            more = self.open.between_islands and start < len(losses)
            if more and (not heap or heap[0].loss >= losses[start]):
                self._pairs_queued = stop = start + _PAIRS_AT_ONCE
                for link in map(Link, *(each[start:stop].tolist() for each in (losses, *columns))):
                    if link.bond in self.open:
                        heapq.heappush(heap, link)
            elif heap and heap[0].bond not in self.open:
                heapq.heappop(heap)
            else:
                return heap[0] if heap else None

    def _push(self, bonds: list[Bond]) -> None:
        self.tried += len(bonds)
        information = self._scorer.information(bonds).tolist()
        scored = zip(bonds, information, self._up.df_changes((), bonds), strict=True)
        for (a, b, given), bits, df in scored:
            loss = round(df * self._per_df - bits * self._per_bit, 7)
            link = Link(loss, a.bit_length() - 1, b.bit_length() - 1, given, bits)
            heapq.heappush(self._heap, link)

    @cached_property
    def _unconditional(self) -> list[Floats | Ints]:
        """The links with no common neighbour, best first: in an array for each field of a Link."""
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
        order = np.argsort(losses := losses.round(7), kind="stable")
        return [each[order] for each in (losses, firsts, seconds, np.zeros_like(firsts), bits)]
