"""Exact linear algebra on sparse vectors."""

from collections.abc import Iterable
from fractions import Fraction

Vector = dict[int, int | Fraction]
"""The coordinates that are not zero."""


class Basis:
    """A subspace in reduced row echelon form, which is the same however it was spanned.

    Each row is 1 at its *pivot*, its largest coordinate. Most rows are that alone; `tails` has the
    rest of the others.
    """

    def __init__(self, vectors: Iterable[Vector] = ()) -> None:
        self.pivots: set[int] = set()
        self.tails: dict[int, Vector] = {}
        for vector in vectors:
            self.add(vector)

    def __len__(self) -> int:
        return len(self.pivots)

    def __contains__(self, vector: Vector) -> bool:
        return not self._remainder(vector)

    def add(self, vector: Vector) -> bool:
        """Returns whether that raised the rank."""
        tail = self._remainder(vector)
        if not tail:
            return False
        pivot = max(tail)
        lead = tail.pop(pivot)
        scale = lead if lead in (1, -1) else 1 / Fraction(lead)
        tail = {at: value * scale for at, value in tail.items()}
        for other in self.tails.values():
            if pivot in other:
                _subtract(other, other.pop(pivot), tail)
        self.pivots.add(pivot)
        if tail:
            self.tails[pivot] = tail
        return True

    def _remainder(self, vector: Vector) -> Vector:
        left = {at: value for at, value in vector.items() if at not in self.pivots}
        for pivot in vector.keys() & self.tails.keys():
            _subtract(left, vector[pivot], self.tails[pivot])
        return left


def _subtract(vector: Vector, times: int | Fraction, other: Vector) -> None:
    for at, value in other.items():
        if left := vector.get(at, 0) - times * value:
            vector[at] = left
        else:
            del vector[at]
