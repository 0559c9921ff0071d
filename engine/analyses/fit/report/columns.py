"""Building a table a column at a time."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.report.blocks import Column, TableBlock
from engine.runtime.arrays import Floats


class Columns:
    def __init__(self) -> None:
        self._columns: list[Column] = []
        self._cells: list[list[Any]] = []
        self._totals: list[Any] = []

    def add(self, column: Column, cells: Iterable[Any], total: Any = None) -> None:
        """A number that is not finite becomes None."""
        listed = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
        if column.kind == "number":
            listed, total = list(map(_finite, listed)), _finite(total)
        self._columns.append(column)
        self._cells.append(listed)
        self._totals.append(total)

    def add_states(self, system: System, cells: Cells, full_names: bool = False) -> None:
        """Keys are abbreviations, whose capitals keep them apart from all other keys."""
        for place, codes in zip(members(cells.variables), cells.states, strict=True):
            variable = system.variables[place]
            short, name = variable.abbreviation, variable.name
            column = (
                Column(short, name, "state")
                if full_names
                else Column(short, short, "state", help=name)
            )
            self.add(column, map(variable.labels.__getitem__, codes.tolist()))

    def table(self, key: str, title: str, **settings: Any) -> TableBlock:
        totals = self._totals if any(total is not None for total in self._totals) else ()
        rows = list(zip(*self._cells, strict=True))
        return TableBlock(key, title, self._columns, rows, totals=totals, **settings)


def ratio(parts: Floats, wholes: Floats) -> Floats:
    """0 where the whole is."""
    return np.divide(
        parts, wholes, out=np.zeros(np.broadcast(parts, wholes).shape), where=wholes > 0
    )


def _finite(number: Any) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None
