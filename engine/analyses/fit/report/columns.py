"""The columns of states with which a table of cells begins."""

from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.report.blocks import Column
from engine.report.tables import Columns


def state_columns(system: System, cells: Cells, full_names: bool = False) -> Columns:
    """A column for each variable. Its key is its abbreviation, whose capital no other key has."""
    columns = Columns()
    for place, codes in zip(members(cells.variables), cells.states, strict=True):
        variable = system.variables[place]
        key, name = variable.abbreviation, variable.name
        column = Column(key, name, "state") if full_names else Column(key, key, "state", help=name)
        columns.add(column, map(variable.labels.__getitem__, codes.tolist()))
    return columns
