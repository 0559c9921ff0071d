"""A Report: a few kinds of block, whose cells keep their types and full precision."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

from engine import __version__
from engine.errors import counted
from engine.runtime import limits

_PRINTED_BITS = int(limits.PRINTED_DIGITS * math.log2(10))

Kind = Literal["text", "state", "name", "model", "integer", "number", "flag"]
"""A "model" can be fitted to the report's data. A "name" is that of any other model."""

Layout = Literal["Fruchterman-Reingold", "Kamada-Kawai", "Reingold-Tilford", "Sugiyama"]


def printable(value: Any) -> Any:
    """The value, or for an integer with too many digits to print, its size in words."""
    is_vast = isinstance(value, int) and value.bit_length() > _PRINTED_BITS
    return counted(value) if is_vast else value


def shown(value: object, number_format: str = ".10g") -> str:
    """A cell as text. Integers stay exact, and nothing is shown as minus zero."""
    if isinstance(value, float):
        return format(value, "z" + number_format).removesuffix(".")
    return "" if value is None else str(printable(value))


@dataclass(frozen=True)
class Note:
    """Lines of prose. An answer's first line is its headline. `model` is one to examine next.

    A CSV gives `split` lines a cell for each comma, as OCCAM's has.
    """

    kind: ClassVar[str] = "note"
    key: str
    lines: Sequence[str]
    tone: Literal["plain", "answer", "notice"] = "plain"
    title: str = ""
    model: str = ""
    split: bool = False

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

    @classmethod
    def of(cls, key: str, title: str, values: Mapping[str, str | int | float | None]) -> Self:
        """A fact for each label whose value is not None."""
        facts = [Fact(label, value) for label, value in values.items() if value is not None]
        return cls(key, title, facts)


@dataclass(frozen=True)
class Grid:
    """Rows of text that OCCAM's CSV has in no regular table. Pages show the numbers otherwise."""

    kind: ClassVar[str] = "grid"
    key: str
    title: str
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Column:
    """A table's column, and how its cells are shown. A hidden one is in JSON only.

    `starred_by` names a flag column that adds an asterisk to this one. A `group` is the caption of
    this column and those after it. `absent` is shown for None, and `zero` for a 0 that is a number
    too small for a float. A page uses any `page_format`, where a CSV has more digits.
    """

    key: str
    label: str
    kind: Kind = "text"
    number_format: str = ".10g"
    help: str = ""
    hidden: bool = False
    starred_by: str | None = None
    group: str = ""
    absent: str = ""
    page_format: str = ""
    zero: str = ""

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "number")

    def text(self, cell: Any, page: bool = True) -> str:
        if cell is None:
            return self.absent
        if self.zero and cell == 0:
            return self.zero
        return shown(cell, (page and self.page_format) or self.number_format)


class LazyRows(Sequence[Sequence[Any]]):
    """The rows of a stored table, which are read as they are asked for."""

    @abstractmethod
    def cells(self, place: int) -> Sequence[Any]:
        """A column of models, or of counts of cases."""

    @abstractmethod
    def ranks(self, place: int) -> Any:
        """The array that sorts it by a visible column."""


@dataclass(frozen=True)
class TableBlock:
    """A table of typed cells. A cell in a column of numbers may be a few words.

    `headings` is what CSV and text put with the rows: the columns' labels above them, or above and
    below, or only the title, or both title and labels. "distinct" is both, with no bars between
    groups of columns: programs take a barred row of a Fit for one of OCCAM's. `totals` is a closing
    row, and `footers` are more, as the visible cells' text. `file_name` names its download, if its
    key shouldn't.
    """

    kind: ClassVar[str] = "table"
    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    highlighted: Sequence[int] = ()
    headings: Literal["above", "around", "title", "both", "distinct"] = "above"
    sortable: bool = True
    totals: Sequence[Any] = ()
    caption: str = ""
    file_name: str = ""
    footers: Sequence[Sequence[str]] = ()

    def __bool__(self) -> bool:
        return bool(self.rows or self.totals or self.file_name)

    @cached_property
    def visible(self) -> list[Column]:
        return [column for column in self.columns if not column.hidden]

    @property
    def stands_alone(self) -> bool:
        """Whether CSV and text give it its title, its labels and its caption."""
        return self.headings in ("both", "distinct")

    @property
    def labels(self) -> list[str]:
        """The visible columns' labels, for CSV and text."""
        if self.headings == "distinct":
            return distinct_labels(self.visible)
        return [column.label for column in self.visible]

    @cached_property
    def places(self) -> dict[str, int]:
        return {column.key: place for place, column in enumerate(self.columns)}

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.places, row, strict=True)) for row in self.rows]

    def cells(self, place: int) -> Sequence[Any]:
        rows = self.rows
        return rows.cells(place) if isinstance(rows, LazyRows) else [row[place] for row in rows]

    def blanked(self, *keys: str) -> Self:
        """The table with nothing in the columns of these keys, which are then hidden."""
        places = {self.places[key] for key in keys if key in self.places}
        return replace(
            self,
            columns=[replace(c, hidden=True) if c.key in keys else c for c in self.columns],
            rows=[[None if at in places else x for at, x in enumerate(row)] for row in self.rows],
        )

    def texts(self, row: Sequence[Any], page: bool = False) -> list[str]:
        """A row's visible cells, as text. An asterisk follows a number, and precedes a state."""
        texts = []
        for column in self.visible:
            text = column.text(row[self.places[column.key]], page)
            if column.starred_by in self.places and row[self.places[column.starred_by]]:
                text = text + "*" if column.numeric else "*" + text
            texts.append(text)
        return texts

    def barred(self, texts: Sequence[str]) -> list[str]:
        """A row's texts with a bar before each group of columns, as OCCAM's CSV has."""
        if self.headings == "distinct":
            return list(texts)
        cells = zip(self.visible, texts, strict=True)
        return [
            cell for column, text in cells for cell in (["|", text] if column.group else [text])
        ]


def distinct_labels(columns: Sequence[Column]) -> list[str]:
    """The columns' labels, with its group before any that repeats."""
    repeats, labels, group = Counter(column.label for column in columns), [], ""
    for column in columns:
        group = column.group or group
        repeated = repeats[column.label] > 1
        labels.append(f"{group} {column.label}".strip() if repeated else column.label)
    return labels


@dataclass(frozen=True)
class _Captioned:
    key: str
    title: str
    caption: str


@dataclass(frozen=True)
class _Chart(_Captioned):
    x_label: str
    y_label: str


class Point(NamedTuple):
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Plot(_Chart):
    """Points joined by lines. `path` lists points to pick out, starting with the one labelled."""

    kind: ClassVar[str] = "plot"
    points: Sequence[Point]
    lines: Sequence[Sequence[int]]
    path: Sequence[int] = ()
    path_label: str = ""


@dataclass(frozen=True)
class Scatter(_Chart):
    """A scatter plot. `legend` names the points that are `filled`, and then the others."""

    kind: ClassVar[str] = "scatter"
    points: Sequence[Point]
    filled: Sequence[bool]
    legend: Sequence[str]


class Curve(NamedTuple):
    label: str
    xs: Sequence[float]
    ys: Sequence[float]


@dataclass(frozen=True)
class Curves(_Chart):
    """Curves in the unit square, over its diagonal. If `marked`, each point is drawn too."""

    kind: ClassVar[str] = "curves"
    curves: Sequence[Curve]
    marked: bool = False


@dataclass(frozen=True)
class Histogram(_Chart):
    """A histogram, with one value marked on its axis."""

    kind: ClassVar[str] = "histogram"
    edges: Sequence[float]
    counts: Sequence[int]
    mark: float
    mark_label: str


@dataclass(frozen=True)
class Bars(_Captioned):
    """A bar chart of percentages, against named `bands` that each start at a percentage."""

    kind: ClassVar[str] = "bars"
    x_label: str
    labels: Sequence[str]
    values: Sequence[float]
    bands: Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Map(_Captioned):
    """A grid with a row per label and a column per width. Cells count into `legend`; 0 is blank."""

    kind: ClassVar[str] = "map"
    x_label: str
    labels: Sequence[str]
    widths: Sequence[float]
    cells: Sequence[Sequence[int]]
    legend: Sequence[str]


class Series(NamedTuple):
    """Estimates, with the ends of their intervals if they have any."""

    label: str
    values: Sequence[float]
    lows: Sequence[float] = ()
    highs: Sequence[float] = ()


@dataclass(frozen=True)
class Profile(_Chart):
    """Curves with their bands. Each has a value at each of `xs`, and then for each of `others`."""

    kind: ClassVar[str] = "profile"
    xs: Sequence[float]
    others: Sequence[str]
    series: Sequence[Series]


@dataclass(frozen=True)
class Effects(_Captioned):
    """Bars from zero, with a row for each label. The `faint` rows are grey."""

    kind: ClassVar[str] = "effects"
    x_label: str
    labels: Sequence[str]
    series: Sequence[Series]
    faint: Sequence[int] = ()


@dataclass(frozen=True)
class Forest(_Captioned):
    """Ratios with their intervals on a log scale, with a row for each label. 0 stands for none."""

    kind: ClassVar[str] = "forest"
    x_label: str
    labels: Sequence[str]
    series: Sequence[Series]


@dataclass(frozen=True)
class Mosaic(_Captioned):
    """A tile for each combination of the variables' `states`, in which the last varies fastest."""

    kind: ClassVar[str] = "mosaic"
    variables: Sequence[str]
    states: Sequence[Sequence[str]]
    counts: Sequence[float]
    residuals: Sequence[float]


class Panel(NamedTuple):
    """The rows of a heat map. None is a cell with no cases."""

    label: str
    cells: Sequence[Sequence[float | None]]


@dataclass(frozen=True)
class HeatMap(_Chart):
    """Grids of values on one scale of colours: about zero, or else in `percent` and written in."""

    kind: ClassVar[str] = "heat_map"
    scale_label: str
    columns: Sequence[str]
    rows: Sequence[str]
    panels: Sequence[Panel]
    percent: bool = False


class Branch(NamedTuple):
    """A node of an Outline. Only a leaf has a `share`."""

    depth: int
    label: str
    remark: str
    share: float | None


@dataclass(frozen=True)
class Outline(_Captioned):
    """A tree, with each node before its branches. The shares are set against the `overall` one."""

    kind: ClassVar[str] = "outline"
    share_label: str
    branches: Sequence[Branch]
    overall: float


class Node(NamedTuple):
    label: str
    role: Literal["variable", "dv", "hyperedge"]


@dataclass(frozen=True)
class Graph(_Captioned):
    """A diagram of nodes and edges. An edge has the places of two nodes.

    Sizes are in pixels, and a width or height of 0 is as much as it needs.
    """

    kind: ClassVar[str] = "graph"
    nodes: Sequence[Node]
    edges: Sequence[Sequence[int]]
    layout: Layout
    width: int
    height: int
    font_size: int
    node_size: int
    file_name: str
    weights: Sequence[float] = ()  # of the edges


Figure = (
    Plot
    | Scatter
    | Curves
    | Histogram
    | Bars
    | Map
    | Profile
    | Effects
    | Forest
    | Mosaic
    | HeatMap
    | Outline
    | Graph
)
Block = Note | Facts | Grid | TableBlock | Figure


@dataclass(frozen=True)
class Folded:
    """Blocks that a page folds away under one title."""

    title: str
    keys: Sequence[str]


@dataclass(frozen=True)
class Report:
    """Blocks, and two orders to read them in, as lists of keys.

    A `page` leads with the answer. CSV and text follow `sheet`, which is OCCAM's order. The
    tables of a report on `function_values` count no cases.
    """

    analysis: str
    title: str
    blocks: Sequence[Block]
    page: Sequence[str | Folded]
    sheet: Sequence[str]
    complete: bool = True
    function_values: bool = False
    program: str = field(default=f"occamweb {__version__}")

    @property
    def headline(self) -> str:
        answers = (b for b in self.blocks if isinstance(b, Note) and b.tone == "answer")
        return next((answer.lines[0] for answer in answers if answer), "")

    @property
    def answer_model(self) -> str:
        """The model that the answer is about, if it names one to examine."""
        answer = self.by_key.get("answer")
        return answer.model if isinstance(answer, Note) else ""

    @cached_property
    def by_key(self) -> dict[str, Block]:
        """The blocks that are not empty."""
        return {block.key: block for block in self.blocks if block}

    @cached_property
    def tables(self) -> dict[str, TableBlock]:
        return {key: block for key, block in self.by_key.items() if isinstance(block, TableBlock)}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return {key: block for key, block in self.by_key.items() if isinstance(block, Figure)}

    @cached_property
    def models(self) -> list[str]:
        """The distinct names in all columns of kind "model"."""
        names = (
            name
            for table in self.tables.values()
            for place, column in enumerate(table.columns)
            if column.kind == "model"
            for name in table.cells(place)
        )
        return list(dict.fromkeys(names))

    def facts(self, key: str) -> dict[str, str | int | float]:
        block = self.by_key.get(key)
        return {each.label: each.value for each in block.facts} if isinstance(block, Facts) else {}

    def select(self, keys: Sequence[str]) -> list[Block]:
        return [self.by_key[key] for key in keys if key in self.by_key]
