"""The columns with which a table of cells begins."""

from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.report.blocks import Column
from engine.report.tables import Columns
from engine.runtime.arrays import Floats


def state_columns(system: System, cells: Cells, full_names: bool = False) -> Columns:
    """A column for each variable. Its key is its abbreviation, whose capital no other key has."""
    columns = Columns()
    for place, codes in zip(members(cells.variables), cells.states, strict=True):
        variable = system.variables[place]
        key, name = variable.abbreviation, variable.name
        column = Column(key, name, "state") if full_names else Column(key, key, "state", help=name)
        columns.add(column, map(variable.labels.__getitem__, codes.tolist()))
    return columns


def add_unweighted(columns: Columns, cases: Floats | None, with_total: bool = True) -> None:
    """Append the numbers of cases, if sampling weights make those differ from the frequencies."""
    if cases is not None:
        column = Column("n", "Unweighted n", "number", ".10g", "The cases, whatever they weigh.")
        columns.add(column, cases, cases.sum() if with_total else None)
