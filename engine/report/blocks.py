"""A Report: a few kinds of block, whose cells keep their types and full precision."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from engine import __version__

Kind = Literal["text", "model", "integer", "number", "flag"]


def shown(value: object, number_format: str = ".10g") -> str:
    """A cell as text. Integers stay exact, and nothing is shown as minus zero."""
    if isinstance(value, float):
        return format(value, "z" + number_format)
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Note:
    """Lines of prose. An answer's first line is its headline."""

    kind: ClassVar[str] = "note"
    key: str
    lines: Sequence[str]
    tone: Literal["plain", "answer", "notice"] = "plain"
    title: str = ""

    def __bool__(self) -> bool:
        return bool(self.lines)


@dataclass(frozen=True)
class Fact:
    label: str
    value: str | int | float

    @property
    def text(self) -> str:
        return shown(self.value)


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    key: str
    title: str
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Column:
    """A hidden column is in JSON only. `starred_by` names a flag that adds an asterisk to this."""

    key: str
    label: str
    kind: Kind = "text"
    number_format: str = ".10g"
    help: str = ""
    hidden: bool = False
    starred_by: str | None = None

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "number")


@dataclass(frozen=True)
class Table:
    """`headings` is what CSV and text put with the rows: the columns' labels above them, or above
    and below, or only the title.
    """

    kind: ClassVar[str] = "table"
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    highlighted: Sequence[int] = ()
    headings: Literal["above", "around", "title"] = "above"
    sortable: bool = True

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def visible(self) -> list[Column]:
        return [column for column in self.columns if not column.hidden]

    def texts(self, row: Sequence[Any]) -> list[str]:
        """A row's visible cells, as text."""
        cells = {column.key: cell for column, cell in zip(self.columns, row, strict=True)}
        return [
            shown(cells[column.key], column.number_format)
            + ("*" if cells.get(column.starred_by or "") else "")
            for column in self.visible
        ]


class Point(NamedTuple):
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Plot:
    """Points joined by lines. `path` lists points to pick out, starting with the one labelled."""

    kind: ClassVar[str] = "plot"
    key: str
    title: str
    caption: str
    x_label: str
    y_label: str
    points: Sequence[Point]
    lines: Sequence[Sequence[int]]
    path: Sequence[int] = ()
    path_label: str = ""


Block = Note | Facts | Table | Plot


@dataclass(frozen=True)
class Report:
    """Blocks, and two orders to read them in, as lists of keys.

    A page leads with the answer, and folds its `details` away. CSV and text follow `sheet`, which
    is OCCAM's order.
    """

    analysis: str
    title: str
    blocks: Sequence[Block]
    page: Sequence[str]
    details: Sequence[str]
    sheet: Sequence[str]
    complete: bool = True
    program: str = field(default=f"occamweb {__version__}")

    @property
    def headline(self) -> str:
        answers = (b for b in self.blocks if isinstance(b, Note) and b.tone == "answer")
        return next((answer.lines[0] for answer in answers if answer), "")

    def select(self, keys: Sequence[str]) -> list[Block]:
        """These blocks, less the empty ones."""
        by_key = {block.key: block for block in self.blocks}
        return [by_key[key] for key in keys if by_key.get(key)]
