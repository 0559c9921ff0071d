"""Sets of variables as integers: bit i stands for the i-th active variable."""

from collections.abc import Iterable
from functools import reduce
from operator import or_


def members(variables: int) -> list[int]:
    """The variables' places, in declaration order."""
    places = []
    while variables:
        lowest = variables & -variables
        places.append(lowest.bit_length() - 1)
        variables ^= lowest
    return places


def singles(variables: int) -> list[int]:
    """Each variable as a set of its own."""
    found = []
    while variables:
        found.append(variables & -variables)
        variables &= variables - 1
    return found


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def overlap(sets: Iterable[int]) -> int:
    """The variables that are in two or more of the sets."""
    seen = shared = 0
    for each in sets:
        shared |= seen & each
        seen |= each
    return shared


def within_any(variables: int, sets: Iterable[int]) -> bool:
    return variables in map(variables.__and__, sets)


def maximal(sets: Iterable[int]) -> tuple[int, ...]:
    """The sets that lie within no other, in a fixed order."""
    kept: list[int] = []
    for candidate in sorted(set(sets), reverse=True):  # a superset is the larger number
        for other in kept:
            if candidate & other == candidate:
                break
        else:
            kept.append(candidate)
    return tuple(kept)
