"""Building a table a column at a time, so that each column is declared beside its cells."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from engine.report.blocks import Column, TableBlock


class Columns:
    def __init__(self) -> None:
        self._columns: list[Column] = []
        self._cells: list[list[Any]] = []
        self._totals: list[float | str | None] = []

    def add(self, column: Column, cells: Iterable[Any], total: float | str | None = None) -> None:
        """Append a column. NaN and infinity, in an array or as the total, become None."""
        if column.kind == "number" and isinstance(cells, np.ndarray):
            finite, cells = np.isfinite(cells), cells.astype(np.float64).astype(object)
            cells[~finite] = None
        if column.kind == "number" and total is not None:
            total = float(total) if math.isfinite(float(total)) else None
        self._columns.append(column)
        self._cells.append(cells.tolist() if isinstance(cells, np.ndarray) else list(cells))
        self._totals.append(total)

    def add_fields(self, columns: Iterable[Column], records: Sequence[object]) -> None:
        """Append columns whose keys name attributes of the records."""
        for column in columns:
            self.add(column, [getattr(record, column.key) for record in records])

    def table(self, key: str, title: str, **settings: Any) -> TableBlock:
        totals = self._totals if any(total is not None for total in self._totals) else ()
        rows = list(zip(*self._cells, strict=True))
        return TableBlock(key, title, self._columns, rows, totals=totals, **settings)
