"""The space that a state-based model's constraints span: its exact rank, and its identity.

A constraint is a product of indicators, one for each variable. Take one state of each variable as
its *reference*, whose indicator is 1 less the others'. Products of the other indicators, the
*monomials*, are then a basis of all functions of the cells, and a constraint is a short sum of
them however large the state space. In a directed model the IV component spans every monomial that
lacks the DV, so those are left out.

A monomial is a number, with a digit for each variable: 0 if it lacks the variable.
"""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from engine.errors import TooLargeError, counted
from engine.lattice.sets import members, union
from engine.lattice.states.basis import Basis, Vector
from engine.lattice.states.model import Component, StateModel
from engine.lattice.system import System
from engine.runtime import limits

_PRIME = 2**127 - 1
_WORTH_SPLITTING = 200  # vectors in one component


class Span(NamedTuple):
    """Equivalent models have equal spans.

    The fingerprint is the exact echelon form, read as a polynomial and evaluated at a random point.
    Two different forms agree there with a chance below 1e-33 (Schwartz 1980, J. ACM 27).
    """

    df: int
    fingerprint: int


class Spans:
    def __init__(self, system: System, references: Sequence[int] | None = None) -> None:
        self.system = system
        self.references = references or [k - 1 for k in system.cardinalities]
        self._strides = [1, *accumulate(system.cardinalities, mul)]
        self._random = cache(self._draw)
        self._point = lru_cache(200_000)(self._monomial_at_point)
        self.vectors = lru_cache(5_000)(self._vectors)

    @classmethod
    def suiting(cls, system: System, *models: StateModel) -> "Spans":
        """With the references that these models pin least, which keeps their vectors short."""
        pins = Counter(pin for model in models for each in model for pin in each.pins)
        counts = enumerate(system.cardinalities)
        return cls(system, [min(range(k), key=lambda s: pins[place, s]) for place, k in counts])

    def of(self, model: StateModel) -> Span:
        rank = fingerprint = 0
        for family, (times, weight) in self._split(self._with_total(model)).items():
            basis = self._basis(family)
            rank += times * len(basis)
            for pivot in basis.pivots:
                fingerprint += weight * self._point(0, pivot) * self._row_at_point(basis, pivot)
        return Span(self._df(rank), fingerprint % _PRIME)

    def df(self, model: StateModel) -> int:
        families = self._split(self._with_total(model)).items()
        return self._df(sum(times * len(self._basis(family)) for family, (times, _) in families))

    def contains(self, model: StateModel, other: StateModel) -> bool:
        return self.df(model | other) == self.df(model)

    def basis(self, model: StateModel) -> Basis:
        return self._basis(self._with_total(model))

    def pins(self, monomial: int) -> Iterator[tuple[int, int]]:
        """The indicators whose product this is."""
        found = []
        while monomial:
            place = bisect_right(self._strides, monomial) - 1
            digit, monomial = divmod(monomial, self._strides[place])
            found.append(
                (place, (self.references[place] + digit) % self.system.cardinalities[place])
            )
        return reversed(found)

    def _row_at_point(self, basis: Basis, pivot: int) -> int:
        value = self._point(1, pivot)
        for monomial, times in basis.tails.get(pivot, {}).items():
            value += self._point(1, monomial) * times.numerator * pow(times.denominator, -1, _PRIME)
        return value

    def _df(self, rank: int) -> int:
        return rank - 1 + (self.system.size(self.system.free) if self.system.directed else 0)

    def _with_total(self, model: StateModel) -> StateModel:
        return model if self.system.directed else model | {Component(0)}

    def _basis(self, family: Iterable[Component]) -> Basis:
        # Whole components first: their vectors are single monomials, which shorten the others.
        ordered = sorted(family, key=lambda each: len(each.pins))
        return Basis(vector for each in ordered for vector in self.vectors(each))

    def _split(self, model: StateModel) -> dict[StateModel, tuple[int, int]]:
        """Smaller families of components, each with its multiplicity and its fingerprint's weight.

        Unless a variable's reference is pinned, no vector mixes its digits, and the span is a
        direct sum over them. So a component with 20 whole variables is never written out.
        """
        system = self.system
        large = union(c.whole for c in model if system.size(c.whole) > _WORTH_SPLITTING)
        families = {model: (1, 1)}
        for place in members(large & system.free):
            reference, k = self.references[place], system.cardinalities[place]
            if any(each.state(place) == reference for each in model):
                continue
            smaller: dict[StateModel, tuple[int, int]] = {}
            for family, (times, weight) in families.items():
                for state in range(k):
                    part = frozenset(
                        each.without(place)
                        for each in family
                        if each.whole >> place & 1
                        or each.state(place) == (None if state == reference else state)
                    )
                    factor = self._random(0, place, state) * self._random(1, place, state)
                    so_far = smaller.get(part, (0, 0))
                    smaller[part] = so_far[0] + times, (so_far[1] + weight * factor) % _PRIME
            families = smaller
            _check_terms(sum(map(len, families)))
        return families

    def _vectors(self, component: Component) -> list[Vector]:
        pins = dict(component.pins)
        factors = [self._factor(place, pins.get(place)) for place in members(component.variables)]
        _check_terms(math.prod(sum(map(len, factor)) for factor in factors))
        vectors: list[Vector] = [{0: 1}]
        for factor in factors:
            vectors = [
                {a + b: x * y for a, x in vector.items() for b, y in other.items()}
                for vector in vectors
                for other in factor
            ]
        return vectors

    def _factor(self, place: int, state: int | None) -> list[dict[int, int]]:
        """The vectors of one variable, whole or pinned."""
        stride, k = self._strides[place], self.system.cardinalities[place]
        digits = range(place == self.system.dv, k)
        if state is None:
            return [{digit * stride: 1} for digit in digits]
        if digit := (state - self.references[place]) % k:
            return [{digit * stride: 1}]
        return [{digit * stride: -1 if digit else 1 for digit in digits}]

    def _monomial_at_point(self, point: int, monomial: int) -> int:
        return math.prod(self._random(point, *pin) for pin in self.pins(monomial)) % _PRIME

    def _draw(self, point: int, place: int, state: int) -> int:
        if state == self.references[place]:
            return 1
        return random.Random(f"{point} {place} {state}").randrange(_PRIME)


def _check_terms(count: int) -> None:
    if count > limits.TERMS_PER_RANK:
        raise TooLargeError(
            f"Finding a model's degrees of freedom takes at least {counted(count)} terms, and the "
            f"limit is {limits.TERMS_PER_RANK:,}. Use components with fewer variables."
        )
