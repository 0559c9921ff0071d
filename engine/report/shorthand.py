"""Short ways to write what many reports have: titled tables, p-values and counts of things."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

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


def quantity(count: int, noun: str) -> str:
    """Such as "1 case" or "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
