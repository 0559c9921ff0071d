"""How many variable-based models a class has."""

import math
from itertools import accumulate

# For 0, 1, 2, … variables. The OEIS has them as A014466, A006126 and A058862.
_DIRECTED = (1, 2, 5, 19, 167, 7_580, 7_828_353, 2_414_682_040_997)
_NEUTRAL = (1, 1, 2, 9, 114, 6_894, 7_785_062, 2_414_627_396_434)
_CHORDAL = (1, 1, 2, 8, 61, 822, 18_154, 617_675, 30_888_596, 2_192_816_760)
_MOST_PARTITIONED = 300


def directed_class_size(ivs: int, models: str) -> int | None:
    if models == "disjoint":  # the IVs that a model lacks are one more part
        return _partitions(ivs + 1) if ivs <= _MOST_PARTITIONED else None
    if models == "chain":
        return _chains(ivs)
    return 1 << ivs if models == "loopless" else _known(_DIRECTED, ivs)


def neutral_class_size(variables: int, models: str) -> int | None:
    if models == "disjoint":
        return _partitions(variables) if variables <= _MOST_PARTITIONED else None
    if models == "chain":
        return _chains(variables)
    return _known(_CHORDAL if models == "loopless" else _NEUTRAL, variables)


def _known(sizes: tuple[int, ...], count: int) -> int | None:
    return sizes[count] if count < len(sizes) else None


def _chains(count: int) -> int:
    """The chains, and the model that their search starts from."""
    return math.factorial(count) // 2 + 1


def _partitions(count: int) -> int:
    """Bell's number, by his triangle."""
    row = [1]
    for _ in range(count):
        row = list(accumulate(row, initial=row[-1]))
    return row[0]
