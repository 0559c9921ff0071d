"""Systems of variables, and the models of a system."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from engine.data.dataset import Dataset, Variable
from engine.lattice.sets import maximal, members, singles, union

Structure = tuple[int, ...]
"""A model's *parts*, as `sets.maximal` orders them.

In a neutral system the parts are the components. In a directed one they are the predicting
components less the DV, and the IV component goes without saying: `IV:AZ:BZ` is (B, A), and
bottom has one part, which is empty. Most of the lattice's logic then serves both kinds.
"""


@dataclass(frozen=True, eq=False)
class System:
    variables: tuple[Variable, ...]
    dv: int | None
    adjusted: int = 0  # the variables that every model adjusts for
    inputs: int = 0  # with several outcomes, the predictors, which every model has as one component
    _sizes: dict[int, int] = field(default_factory=dict, repr=False)
    _spellings: dict[int, tuple[list[int], str]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, data: Dataset) -> "System":
        places = (at for at, each in enumerate(data.variables) if each.name in data.adjusted)
        inputs = (at for at, each in enumerate(data.variables) if each.name not in data.outcomes)
        adjusted = union(1 << at for at in places)
        return cls(
            data.variables,
            data.dv,
            adjusted,
            union(1 << at for at in inputs) if data.outcomes else 0,
        )

    @property
    def directed(self) -> bool:
        return self.dv is not None

    @cached_property
    def cardinalities(self) -> list[int]:
        return [variable.cardinality for variable in self.variables]

    @cached_property
    def outcome(self) -> int:
        """The set that holds the DV alone; empty in a neutral system."""
        return 0 if self.dv is None else 1 << self.dv

    @cached_property
    def free(self) -> int:
        """The variables that parts are made of: all but the DV."""
        return (1 << len(self.variables)) - 1 - self.outcome

    def singles_outside(self, variables: int) -> list[int]:
        """Each free variable that is not among these. The sets are shared, as they can be large."""
        found = self._singles.copy()
        for place in members(variables & self.free):
            del found[place]
        return list(found.values())

    @cached_property
    def _singles(self) -> dict[int, int]:
        return {place: 1 << place for place in range(len(self.variables)) if place != self.dv}

    @property
    def top(self) -> Structure:
        return (self.free,)

    @cached_property
    def bottom(self) -> Structure:
        if self.inputs:
            return maximal([self.inputs, *singles(self.free & ~self.inputs)])
        return (0,) if self.directed else tuple(reversed(singles(self.free)))

    @cached_property
    def adjustment(self) -> Structure:
        """The parts that adjust: each such variable, in a neutral system with each other one."""
        partners = [0] if self.directed else singles(self.free & ~self.adjusted & ~self.inputs)
        joined = [own | other for own in singles(self.adjusted) for other in partners]
        return maximal([*joined, *filter(None, [self.inputs])])

    def spelling(self, variables: int) -> tuple[list[int], str]:
        """Their places, by which components are sorted, and their abbreviations run together."""
        if (found := self._spellings.get(variables)) is None:
            places = members(variables)
            text = "".join([self.variables[place].abbreviation for place in places])
            found = self._spellings[variables] = places, text
        return found

    def size(self, variables: int) -> int:
        """The number of combinations of these variables' states."""
        if variables.bit_count() == 1:  # not kept, since powers of two share 61 hashes
            return self.cardinalities[variables.bit_length() - 1]
        if variables not in self._sizes:
            self._sizes[variables] = math.prod(self.cardinalities[v] for v in members(variables))
        return self._sizes[variables]
