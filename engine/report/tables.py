"""Building tables: a row for each record, or a column at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from engine.report.blocks import Column, TableBlock

Record = TypeVar("Record")
Cells = list[tuple[Column, Callable[[Record], Any]]]
"""A table's columns, each with the function that gives its cell for one record."""

MOST_STATES_CROSSED = 50  # in a confusion table
SMALLEST_P = 1e-300  # a float loses its digits just below this


def titled_table(
    key: str,
    title: str,
    columns: Sequence[Column],
    rows: Sequence[Sequence[Any]],
    caption: str = "",
    sortable: bool = True,
) -> TableBlock:
    """A table that CSV and text head with both its title and its columns' labels."""
    return TableBlock(
        key, title, columns, rows, headings="both", sortable=sortable, caption=caption
    )


def table_of(
    key: str,
    title: str,
    cells: Cells[Record],
    records: Iterable[Record],
    caption: str = "",
    sortable: bool = True,
) -> TableBlock:
    """A titled table with a row for each record."""
    rows = [tuple(cell(record) for _, cell in cells) for record in records]
    return titled_table(key, title, [column for column, _ in cells], rows, caption, sortable)


def p_column(explanation: str, key: str = "p", label: str = "p") -> Column:
    """A column of p-values, in which 0 stands for one below SMALLEST_P."""
    return Column(key, label, "number", ".6g", explanation, page_format=".3g", zero="<1e-300")


class Columns:
    """A table that is built a column at a time, so that each is declared beside its cells."""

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
