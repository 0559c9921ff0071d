"""How many variable-based models a class has."""

import math
from itertools import accumulate

from engine.lattice.system import System

# For 0, 1, 2, … variables. The OEIS has them as A014466, A006126 and A058862.
_DIRECTED = (1, 2, 5, 19, 167, 7_580, 7_828_353, 2_414_682_040_997)
_NEUTRAL = (1, 1, 2, 9, 114, 6_894, 7_785_062, 2_414_627_396_434)
_CHORDAL = (1, 1, 2, 8, 61, 822, 18_154, 617_675, 30_888_596, 2_192_816_760)
_MOST_PARTITIONED = 300


def class_size(system: System, models: str) -> int | None:
    """None where it is vast, and not known here. The chains come with the start of their search."""
    count = system.free.bit_count()
    if models == "chain":
        return math.factorial(count) // 2 + 1
    if models == "disjoint":  # the IVs that a directed model lacks are one more part
        return _partitions(count + system.directed) if count <= _MOST_PARTITIONED else None
    if models == "loopless" and system.directed:
        return 1 << count
    known = _CHORDAL if models == "loopless" else _DIRECTED if system.directed else _NEUTRAL
    return known[count] if count < len(known) else None


def _partitions(count: int) -> int:
    """Bell's number, by his triangle."""
    row = [1]
    for _ in range(count):
        row = list(accumulate(row, initial=row[-1]))
    return row[0]
