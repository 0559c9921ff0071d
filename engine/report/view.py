"""A report laid out for a page: in parts, with each table sorted and shown a page at a time."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import urlencode

from engine.errors import shorten
from engine.report.blocks import Block, Column, Figure, Folded, Note, Report, TableBlock
from engine.report.ordering import order_of

_LONGEST_ENTRY = 50
_TITLES_OF_LONG_PAGE = 5
_LONGEST_PHRASE = 45  # longer text gets a wide column, or its rows would be tall on a phone
_LONGEST_NAME, _START_OF_NAME = 88, 35  # a longer name is folded behind its start


class Cell(NamedTuple):
    column: Column
    text: str
    link: str = ""

    @property
    def html(self) -> str:
        column, content = self.column, escape(self.text)
        if column.kind in ("model", "name"):
            content = self._name(content)
        classes = " starred" * bool(column.starred_by) + " barred" * bool(column.group)
        classes += " prose" * (column.kind == "text" and len(self.text) > _LONGEST_PHRASE)
        return f'<td class="{escape(column.kind)}{classes}">{content}</td>'

    def _name(self, name: str) -> str:
        def linked(label: str) -> str:
            return f'<a href="{escape(self.link)}" rel="nofollow">{label}</a>'

        if len(self.text) <= _LONGEST_NAME:
            return f"<span>{linked(name) if self.link else name}</span>"
        summary = f"<summary>{escape(self.text[:_START_OF_NAME])}…</summary>"
        return f"<details>{summary}<span>{name}</span></details>" + linked("Fit") * bool(self.link)


class Row(NamedTuple):
    cells: list[Cell]
    highlighted: bool = False

    @property
    def html(self) -> str:
        """Made here, since a template is slow over a page's thousands of cells."""
        cells = "".join(cell.html for cell in self.cells)
        return f'<tr class="highlighted">{cells}</tr>' if self.highlighted else f"<tr>{cells}</tr>"


@dataclass(frozen=True)
class TableView:
    """One page of a table, sorted by the column whose key is `sort`, if there is one.

    `links` has an address for some models' names.
    """

    table: TableBlock
    sort: str = ""
    descending: bool = False
    page: int = 1
    page_size: int | None = None
    links: Mapping[str, str] = field(default_factory=dict)

    @property
    def pages(self) -> int:
        return math.ceil(len(self.table.rows) / self.page_size) if self.page_size else 1

    @property
    def order(self) -> str:
        return "descending" if self.descending else "ascending"

    @property
    def headings(self) -> Iterator[tuple[Column, str]]:
        """Each column, with the query that sorts by it, or that turns its order."""
        for column in self.table.visible:
            descending = not self.descending if column.key == self.sort else column.numeric
            order = "descending" if descending else "ascending"
            yield (
                column,
                "?" + urlencode({"table": self.table.key, "sort": column.key, "order": order}),
            )

    @property
    def explained(self) -> list[Column]:
        return [column for column in self.table.visible if column.help]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each caption above the columns' labels, with the number of columns under it."""
        columns = self.table.visible
        starts = [at for at, column in enumerate(columns) if column.group or not at]
        spans = [(columns[a].group, b - a) for a, b in pairwise([*starts, len(columns)])]
        return spans if any(caption for caption, _ in spans) else []

    @property
    def closing(self) -> list[Row]:
        table = self.table
        totals = [Row(self._cells(table.totals))] if table.totals else []
        return totals + [Row(list(map(Cell, table.visible, texts))) for texts in table.footers]

    def rows(self) -> Iterator[Row]:
        table = self.table
        places: Any = range(len(table.rows))
        if table.sortable and any(column.key == self.sort for column in table.visible):
            places = order_of(table, table.places[self.sort], self.descending)
        size = self.page_size or len(places)
        for place in places[(self.page - 1) * size : self.page * size]:
            yield Row(self._cells(table.rows[place]), place in table.highlighted)

    def _cells(self, row: Sequence[Any]) -> list[Cell]:
        texts = self.table.texts(row, page=True)
        return [
            Cell(column, text, self.links.get(text, "") if column.kind == "model" else "")
            for column, text in zip(self.table.visible, texts, strict=True)
        ]


@dataclass(frozen=True)
class Section:
    block: Block
    view: TableView | None = None
    image: str = ""  # the address of a figure's picture
    link: str = ""  # the address of a note's model


@dataclass(frozen=True)
class ReportPart:
    """Sections that are folded away under a title, or else one that is in plain sight."""

    title: str
    sections: list[Section]

    @property
    def keys(self) -> list[str]:
        return [section.block.key for section in self.sections]


def parts(
    report: Report,
    view: Callable[[TableBlock], TableView],
    image: Callable[[Figure], str],
    links: Mapping[str, str],
) -> list[ReportPart]:
    """The report's page in parts. `view` pages a table, and `image` gives a figure's address."""

    def section(block: Block) -> Section:
        return Section(
            block,
            replace(view(block), links=links) if isinstance(block, TableBlock) else None,
            image(block) if isinstance(block, Figure) else "",
            links.get(block.model, "") if isinstance(block, Note) else "",
        )

    groups = (each if isinstance(each, Folded) else Folded("", [each]) for each in report.page)
    laid_out = (ReportPart(x.title, list(map(section, report.select(x.keys)))) for x in groups)
    return [part for part in laid_out if part.sections]


def contents(laid_out: Sequence[ReportPart]) -> list[tuple[str, str]]:
    """The keys and titles of what is in plain sight, and of the methods, if they need a list."""
    listed = (part for part in laid_out if not part.title or "methods" in part.keys)
    entries = ((part.keys[0], part.title or part.sections[0].block.title) for part in listed)
    titled = [(key, shorten(title, _LONGEST_ENTRY)) for key, title in entries if title]
    return titled if len(titled) >= _TITLES_OF_LONG_PAGE else []
