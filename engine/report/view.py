"""A report as a reader has it before them: each table in some order, and a page at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.report.blocks import Block, Column, Plot, Report, Table


class Row(NamedTuple):
    cells: list[tuple[Column, str]]
    highlighted: bool


@dataclass(frozen=True)
class TableView:
    """`sort` is a column's key; any other text leaves the rows as they are."""

    table: Table
    sort: str = ""
    descending: bool = False
    page: int = 1
    page_size: int | None = None

    @property
    def pages(self) -> int:
        return math.ceil(len(self.table.rows) / self.page_size) if self.page_size else 1

    @property
    def order(self) -> str:
        return "descending" if self.descending else "ascending"

    @property
    def explained(self) -> list[Column]:
        return [column for column in self.table.visible if column.help]

    def rows(self) -> Iterator[Row]:
        table = self.table
        places = list(range(len(table.rows)))
        for at, column in enumerate(table.columns):
            if column.key == self.sort:
                cells = [row[at] for row in table.rows]
                places.sort(key=cells.__getitem__, reverse=self.descending)
        size = self.page_size or len(places)
        for place in places[(self.page - 1) * size : self.page * size]:
            texts = table.texts(table.rows[place])
            yield Row(list(zip(table.visible, texts, strict=True)), place in table.highlighted)


@dataclass(frozen=True)
class Section:
    block: Block
    view: TableView | None = None
    image: str = ""  # the address of a plot's picture


def sections(
    report: Report,
    keys: Sequence[str],
    view: Callable[[Table], TableView],
    image: Callable[[Plot], str],
) -> list[Section]:
    return [
        Section(
            block,
            view(block) if isinstance(block, Table) else None,
            image(block) if isinstance(block, Plot) else "",
        )
        for block in report.select(keys)
    ]
