"""Degrees of freedom, as exact integers (Krippendorff 1986, Information Theory, ch. 10)."""

import math
from collections import Counter

from engine.lattice.graph import restrict
from engine.lattice.sets import members, overlap, union
from engine.lattice.system import Structure, System


def term_freedom(system: System, term: int) -> int:
    return math.prod(system.cardinalities[v] - 1 for v in members(term))


def sum_over_terms(system: System, model: Structure) -> int:
    """The sum of `term_freedom` over all subsets of the parts, the empty one included.

    A part of 100 variables has too many subsets to list. Instead take each variable in turn: the
    terms either lack it, or are it joined to a term of the parts that hold it. A single part's
    sum is its number of states, and a part that overlaps no other adds that less 1.
    """
    shared = overlap(model)
    total = sum(system.size(part) - 1 for part in model if not part & shared)
    linked = tuple(part for part in model if part & shared)
    pending = Counter({linked: 1})
    for place in members(union(linked)):
        variable = 1 << place
        remaining: Counter[Structure] = Counter()
        for parts, times in pending.items():
            if len(parts) == 1:
                total += times * system.size(parts[0])
            elif holding := [part ^ variable for part in parts if part & variable]:
                remaining[restrict(parts, ~variable)] += times
                remaining[tuple(holding)] += times * (system.cardinalities[place] - 1)
            else:
                remaining[parts] += times
        pending = remaining
    return total + sum(pending.values())
