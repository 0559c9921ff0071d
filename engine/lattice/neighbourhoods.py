"""The moves from a model to its neighbours, for each class of model and each direction.

A search looks at far more neighbours than it keeps. So a *move* is a small value that can be
scored by itself, and a model is built from it only when needed.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, partial
from itertools import combinations, compress, pairwise, permutations, product
from typing import Generic, TypeVar

from engine.lattice.degrees_of_freedom import sum_over_terms, term_freedom
from engine.lattice.graph import connected_components, graph_of, is_loopless
from engine.lattice.sets import maximal, singles, union, within_any
from engine.lattice.system import Structure, System

Move = TypeVar("Move", bound=Hashable)

Bond = tuple[int, int, int]
"""(A, B, S): the dependence between the sets A and B, given S, that a step adds or removes."""


class Neighbourhood(ABC, Generic[Move]):
    """A term of a part has `per_term` times the degrees of freedom that it would have alone."""

    def __init__(self, system: System, per_term: int, up: bool) -> None:
        self.system = system
        self.per_term = per_term
        self.up = up
        self.sign = 1 if up else -1

    def admits(self, model: Structure) -> bool:
        """Whether the model is of this class."""
        return True

    def count(self, model: Structure) -> int | None:
        """The number of moves, in classes where there can be too many to list."""
        return None

    @abstractmethod
    def moves(self, model: Structure) -> list[Move]: ...

    @abstractmethod
    def apply(self, model: Structure, move: Move) -> Structure: ...

    @abstractmethod
    def df_changes(self, model: Structure, moves: Sequence[Move]) -> list[int]: ...

    def added(self, move: Move) -> int:
        """The part that a move up adds, in classes where it is just one."""
        raise NotImplementedError

    def shared_moves(
        self, parents: list[Structure], moves: list[list[Move]]
    ) -> list[Iterable[int]]:
        """For each parent, the places of moves that might lead where another parent's do."""
        return [range(len(each)) for each in moves]

    def keep(self, model: Structure, move: Move, among: list[Move]) -> None:
        """Note how a model was reached, so that its moves can be derived from its parent's."""


class AllModels(Neighbourhood[int]):
    """A move is the term to add, or the part to remove."""

    def __init__(self, system: System, per_term: int, up: bool) -> None:
        super().__init__(system, per_term, up)
        self._origins: dict[Structure, tuple[list[int], int]] = {}
        scale = self.sign * per_term
        self._df_change = cache(lambda term: scale * term_freedom(system, term))

    def moves(self, model: Structure) -> list[int]:
        if not self.up:
            parts = (part for part in model if part not in self.system.adjustment)
            return [part for part in parts if (part | self.system.outcome).bit_count() > 1]
        if model in self._origins:
            terms, added = self._origins.pop(model)
            terms = _terms_after_adding(terms, added, model)
        else:
            terms = self.system.singles_outside(0)
            for count, part in enumerate(model, 1):
                terms = _terms_after_adding(terms, part, model[:count])
        return terms

    def added(self, move: int) -> int:
        return move

    def keep(self, model: Structure, move: int, among: list[int]) -> None:
        if self.up:
            self._origins[model] = among, move

    def apply(self, model: Structure, move: int) -> Structure:
        if self.up:
            return tuple(sorted([part for part in model if part & ~move] + [move], reverse=True))
        others = [part for part in model if part != move]
        smaller = [move ^ variable for variable in singles(move)]
        return tuple(
            sorted(others + [s for s in smaller if not within_any(s, others)], reverse=True)
        )

    def df_changes(self, model: Structure, moves: Sequence[int]) -> list[int]:
        return list(map(self._df_change, moves))

    def shared_moves(self, parents: list[Structure], moves: list[list[int]]) -> list[Iterable[int]]:
        if not self.up:
            return super().shared_moves(parents, moves)
        # Two parents meet only where each adds the one term that the other has over it.
        parts = {part for parent in parents for part in parent}
        return [[at for at, term in enumerate(each) if term in parts] for each in moves]


def _terms_after_adding(terms: list[int], added: int, model: Structure) -> list[int]:
    """The least sets that are not terms, once `model` has gained the part `added`.

    One step of Berge's method for minimal transversals: a set that has become a term gives way to
    itself with one more variable, wherever all the other subsets of that are terms.
    """
    after = [term for term in terms if term & ~added]
    for term in terms:
        if not term & ~added:
            extensions = ~added
            for variable in singles(term):
                rest = term ^ variable
                extensions &= union(part for part in model if part & rest == rest)
            after += [term | variable for variable in singles(extensions)]
    return after


class OnePredictor(Neighbourhood[int]):
    """Directed loopless models. A move is the IV to add or remove."""

    def admits(self, model: Structure) -> bool:
        return len(model) == 1

    def moves(self, model: Structure) -> list[int]:
        return self.system.singles_outside(model[0]) if self.up else singles(model[0])

    def apply(self, model: Structure, move: int) -> Structure:
        return (model[0] ^ move,)

    def df_changes(self, model: Structure, moves: Sequence[int]) -> list[int]:
        before = self.per_term * self.system.size(model[0])
        sizes = (self.system.cardinalities[iv.bit_length() - 1] for iv in moves)
        return [(before * size if self.up else before // size) - before for size in sizes]

    def shared_moves(self, parents: list[Structure], moves: list[list[int]]) -> list[Iterable[int]]:
        # Two parents meet only by way of an IV that one has and the other lacks.
        varies = union(part ^ parents[0][0] for (part,) in parents)
        return [[at for at, iv in enumerate(each) if iv & varies] for each in moves]


class BondMoves(Neighbourhood[Bond]):
    """Classes in which a step swaps the parts AS and BS for ABS, or the reverse."""

    def __init__(self, system: System, per_term: int, up: bool) -> None:
        super().__init__(system, per_term, up)
        self._df_change = cache(partial(_bond_freedom, system, self.sign * per_term))

    def apply(self, model: Structure, move: Bond) -> Structure:
        a, b, given = move
        whole = a | b | given
        others = [part for part in model if part & ~whole]
        if self.up:
            others.append(whole)
        else:
            others += [part for part in {a | given, b | given} if not within_any(part, others)]
        return tuple(sorted(others, reverse=True))

    def added(self, move: Bond) -> int:
        return union(move)

    def df_changes(self, model: Structure, moves: Sequence[Bond]) -> list[int]:
        return list(map(self._df_change, moves))


def _bond_freedom(system: System, scale: int, bond: Bond) -> int:
    a, b, given = bond
    size = system.size
    return scale * (size(a) - 1) * (size(b) - 1 if b else 1) * size(given)


class Chordal(BondMoves):
    """Neutral loopless models: one edge at a time, keeping the graph chordal.

    The tests for an edge are those of Deshpande, Garofalakis and Jordan (2001), Efficient stepwise
    selection in decomposable models.
    """

    def admits(self, model: Structure) -> bool:
        return is_loopless(model)

    def moves(self, model: Structure) -> list[Bond]:
        return self._additions(model) if self.up else self._removals(model)

    def _additions(self, model: Structure) -> list[Bond]:
        """Two variables can be joined if their common neighbours separate them."""
        graph = graph_of(model)
        variables = sorted(graph)
        found: list[Bond] = []
        for whole, _ in connected_components(graph, self.system.free):
            apart = [b for b in variables if not b & whole]
            for a in singles(whole):
                found += product((a,), apart[bisect(apart, a) :], (0,))
                for island, border in (
                    connected_components(graph, whole & ~graph[a]) if whole > 2 * a else ()
                ):
                    partners = island & -a  # those declared after a
                    for neighbour in singles(border):
                        partners &= graph[neighbour]
                    found += [(a, b, border) for b in singles(partners)]
        return found

    def _removals(self, model: Structure) -> list[Bond]:
        """An edge can go if it lies in one clique only."""
        found: list[Bond] = []
        for clique in model:
            overlaps = [clique & other for other in model if other != clique and clique & other]
            for a in singles(clique):
                shared = union(overlap for overlap in overlaps if overlap & a) | a
                found += [(a, b, clique ^ a ^ b) for b in singles(clique & ~shared & -a)]
        return found

    def shared_moves(
        self, parents: list[Structure], moves: list[list[Bond]]
    ) -> list[Iterable[int]]:
        # Two parents meet only by way of an edge that one has and the other lacks.
        first, *others = (graph_of(parent) for parent in parents)
        varies = {a: union(graph[a] ^ near for graph in others) for a, near in first.items()}
        edges = [(a, b) for a, near in varies.items() for b in singles(near & -a)]
        places: list[Iterable[int]] = []
        for graph, own in zip([first, *others], moves, strict=True):
            bonds = {(a, b, graph[a] & graph[b] & ~(a | b)) for a, b in edges}
            places.append(list(compress(range(len(own)), map(bonds.__contains__, own))))
        return places


class Disjoint(BondMoves):
    """Merging two parts, or splitting one."""

    def admits(self, model: Structure) -> bool:
        return sum(model) == union(model)

    def count(self, model: Structure) -> int:
        if self.up:
            return math.comb(len(model), 2)
        return sum((1 << part.bit_count() - 1) - 1 for part in model if part)

    def moves(self, model: Structure) -> list[Bond]:
        if self.up:
            return [(a, b, 0) for a, b in combinations(model, 2)]
        return [bond for part in model for bond in self._splits(part)]

    def _splits(self, part: int) -> Iterable[Bond]:
        rest = half = part & (part - 1)
        while half:
            yield half, part ^ half, 0
            half = (half - 1) & rest


class DirectedDisjoint(Disjoint):
    """An IV can also enter or leave as a part of its own. That is a bond with B empty."""

    def count(self, model: Structure) -> int:
        if self.up:
            return super().count(model) + (self.system.free ^ union(model)).bit_count()
        return super().count(model) + sum(part.bit_count() == 1 for part in model)

    def moves(self, model: Structure) -> list[Bond]:
        entering = self.system.singles_outside(union(model)) if self.up else []
        return [(iv, 0, 0) for iv in entering] + super().moves(model)

    def _splits(self, part: int) -> Iterable[Bond]:
        return [(part, 0, 0)] if part.bit_count() == 1 else super()._splits(part)

    def apply(self, model: Structure, move: Bond) -> Structure:
        a, b, _ = move
        if not self.up and not b:
            return tuple(part for part in model if part != a) or (0,)
        return super().apply(model, move)


class Chains(Neighbourhood[Structure]):
    """Every chain is a neighbour of the start, so a move is the chain itself."""

    def count(self, model: Structure) -> int:
        return math.factorial(self.system.free.bit_count()) // 2

    def moves(self, model: Structure) -> list[Structure]:
        orders = (
            order for order in permutations(singles(self.system.free)) if order[0] < order[-1]
        )
        chains = (tuple(sorted([a | b for a, b in pairwise(o)], reverse=True)) for o in orders)
        return [chain for chain in chains if chain != model]

    def apply(self, model: Structure, move: Structure) -> Structure:
        return move

    def df_changes(self, model: Structure, moves: Sequence[Structure]) -> list[int]:
        system = self.system
        pairs = {part: term_freedom(system, part) for part in set().union(*moves)}
        unlinked = sum_over_terms(system, maximal(singles(system.free)))
        change = unlinked - sum_over_terms(system, model)
        return [self.per_term * (change + sum(map(pairs.__getitem__, chain))) for chain in moves]

    def shared_moves(
        self, parents: list[Structure], moves: list[list[Structure]]
    ) -> list[Iterable[int]]:
        return [() for _ in parents]
