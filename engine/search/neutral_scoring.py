"""Scoring moves in a neutral system, where each changes only a part of the model."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from engine.lattice.graph import graph_of, island_of_each, restrict
from engine.lattice.neighbourhoods import Bond, Neighbourhood
from engine.lattice.sets import members, singles, union
from engine.lattice.system import Structure
from engine.loglinear.decomposition import branches
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.pair_bounds import MOST_STATES, PairBounds
from engine.runtime.arrays import Floats
from engine.search.scoring import Batch, Fitted, Scorer

_MOVES_PER_BATCH = 500
_REGIONS_KEPT = 32


class NeutralScorer(Scorer[Structure, Neighbourhood[Any]]):
    def __init__(self, fitter: NeutralFitter) -> None:
        super().__init__(fitter.margins)
        self.fitter = fitter

    @property
    def _own_work(self) -> float:
        return self.fitter.work

    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]:
        found = list(zip(models, self.fitter.entropies(models), strict=True))
        self.unconverged.update(model for model, entropy in found if not entropy.converged)
        return [Fitted(model, entropy.bits) for model, entropy in found]


class LooplessScorer(NeutralScorer):
    """A bond changes H by the conditional mutual information I(A; B | S), whatever the parent."""

    def __init__(self, fitter: NeutralFitter) -> None:
        super().__init__(fitter)
        self._information: dict[Bond, float] = {}

    def score(self, neighbourhood: Neighbourhood[Any], batch: Batch[Structure]) -> Iterator[Floats]:
        for parent, bonds in batch:
            yield parent.entropy - neighbourhood.sign * self.information(bonds)

    def information(self, bonds: Sequence[Bond]) -> Floats:
        known, margins = self._information, self.margins
        found = np.fromiter(map(known.get, bonds, repeat(np.nan)), np.float64, len(bonds))
        new = {at: bonds[at] for at in np.flatnonzero(np.isnan(found)).tolist()}
        margins.prepare(s for a, b, g in new.values() for s in (a | g, b | g, a | b | g, g))
        h = margins.known
        for at, (a, b, g) in new.items():
            found[at] = known[a, b, g] = (h[a | g] + h[b | g]) - (h[a | b | g] + h[g])
        return found

    def keep(self, models: list[Structure], scores: list[float]) -> list[Fitted[Structure]]:
        return [Fitted(model, score) for model, score in zip(models, scores, strict=True)]


class ChainScorer(LooplessScorer):
    """A chain's H is bottom's, less the mutual information of each of its pairs."""

    def score(self, neighbourhood: Neighbourhood[Any], batch: Batch[Structure]) -> Iterator[Floats]:
        for _, chains in batch:
            pairs = list(set().union(*chains))
            bonds = [(a, b, 0) for a, b in map(singles, pairs)]
            shared = dict(zip(pairs, self.information(bonds).tolist(), strict=True))
            (bottom,) = self.entropies([self.margins.system.bottom])
            yield bottom - np.array([sum(map(shared.__getitem__, chain)) for chain in chains])


class TermScorer(NeutralScorer):
    """A term changes H only within its region: the model less the branches that it doesn't touch.

    So a move's score is reused for as long as its region is unchanged.
    """

    def __init__(self, fitter: NeutralFitter) -> None:
        super().__init__(fitter)
        self._changes: dict[tuple[int, Structure], float] = {}
        self._regions = lru_cache(_REGIONS_KEPT)(_Regions)
        self._place = cache(partial(_place_of_pair, len(self.margins.system.variables)))

    def gain_bounds(
        self, neighbourhood: Neighbourhood[Any], parent: Fitted[Structure], moves: list[int]
    ) -> Floats | None:
        if not neighbourhood.up:
            return np.full(len(moves), np.inf if parent.model in self.unconverged else 0.0)
        if sum(self.margins.system.cardinalities) > MOST_STATES:
            return None
        places = np.fromiter(map(self._place, moves), np.int64, len(moves))
        return self._pair_bounds.of(parent.model).take(places)

    @cached_property
    def _pair_bounds(self) -> PairBounds:
        return PairBounds(self.fitter)

    def score(self, neighbourhood: Neighbourhood[Any], batch: Batch[Structure]) -> Iterator[Floats]:
        for parent, terms in batch:
            yield from self._score(neighbourhood, parent, terms)

    def _score(
        self, neighbourhood: Neighbourhood[Any], parent: Fitted[Structure], moves: list[int]
    ) -> Iterator[Floats]:
        regions = self._regions(parent.model)
        for start in range(0, len(moves), _MOVES_PER_BATCH):
            local = [
                (term, regions.around(term)) for term in moves[start : start + _MOVES_PER_BATCH]
            ]
            new = [key for key in local if key not in self._changes]
            stepped = [neighbourhood.apply(region, term) for term, region in new]
            found = self.fitter.entropies(stepped + [region for _, region in new])
            for key, after, before in zip(new, found, found[len(new) :], strict=False):
                self._changes[key] = after.bits - before.bits
                if not after.converged:
                    self.unconverged.add(neighbourhood.apply(parent.model, key[0]))
            yield parent.entropy + np.array([self._changes[key] for key in local])


def _place_of_pair(variables: int, term: int) -> int:
    """A term's place in the table of bounds. Larger terms take the first, which has no bound."""
    a, b, *more = members(term)
    return 0 if more else a * variables + b


class _Regions:
    def __init__(self, model: Structure) -> None:
        self._model = model
        self._branches = set(branches(model, set()))
        self._island_of = island_of_each(graph_of(model), union(model))
        self._restricted: dict[int, Structure] = {}

    def around(self, term: int) -> Structure:
        first = term & -term
        if term & ~self._island_of[first]:  # a pair that joins two islands closes no loop
            return term ^ first, first
        untouched = 0
        for island, separator in self._branches:
            # Without the term, a branch that hangs on it would no longer split off.
            if not island & term and separator != term:
                untouched |= island
        if untouched not in self._restricted:
            self._restricted[untouched] = restrict(self._model, ~untouched)
        return self._restricted[untouched]
