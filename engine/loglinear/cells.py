"""Lists of cells: combinations of some variables' states."""

from dataclasses import dataclass

import numpy as np

from engine.lattice.sets import members, singles
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.loglinear.groups import Grouping, number_together, one_group, refine
from engine.runtime.arrays import Codes, Flags, Ids, Ints


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells over a set of variables. `states` is indexed by [variable, cell]."""

    variables: int
    states: Codes

    def __len__(self) -> int:
        return int(self.states.shape[1])

    def row(self, variable: int) -> int:
        """The row of `states` that holds this variable."""
        return (self.variables & (variable - 1)).bit_count()

    def on(self, variables: int) -> "Cells":
        return Cells(variables, self.states[[self.row(each) for each in singles(variables)]])

    def chosen(self, which: Ids | Ints | Flags) -> "Cells":
        return Cells(self.variables, np.ascontiguousarray(self.states[:, which]))

    def matching(self, component: Component) -> Flags:
        """Whether each cell has the component's pinned states."""
        matches = np.ones(len(self), np.bool_)
        for place, state in component.pins:
            matches &= self.states[self.row(1 << place)] == state
        return matches

    def grouping(self, variables: int, widths: Ints) -> Grouping:
        """Group the cells by some variables. `widths` has every variable's number of codes."""
        states = self.on(variables).states
        order = np.arange(len(states))
        return refine(states, widths[members(variables)], order, one_group(len(self)))

    def places_in(self, table: "Cells", widths: Ints) -> Ids:
        """Each cell's index in a table of distinct cells, or `len(table)` if it isn't there."""
        states = self.on(table.variables).states
        found = number_together(table.states, states, widths[members(table.variables)])[1]
        return np.minimum(found, len(table))


def every_cell(system: System, variables: int) -> Cells:
    """All the combinations of these variables' states. The last varies fastest."""
    shape = [system.cardinalities[place] for place in members(variables)]
    return Cells(variables, np.indices(shape, np.uint16).reshape(len(shape), -1))
