"""Two reports side by side, as a report of what differs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from engine.report.blocks import Block, Column, Facts, Note, Report, TableBlock
from engine.report.prose import listed, quantity
from engine.report.tables import titled_table

_SIDES = ("First", "Second")
_NUMBERING = ("id", "progenitor", "rank")  # which differ whenever another row does


class Side(NamedTuple):
    """A report, under a name. Any `settings` stand in for those that it lists itself."""

    name: str
    report: Report
    settings: Mapping[str, str] | None = None

    @property
    def listed_settings(self) -> Mapping[str, str]:
        return _texts(self.report, "settings") if self.settings is None else self.settings

    @property
    def answer(self) -> Sequence[str]:
        return next(
            (x.lines for x in self.report.blocks if isinstance(x, Note) and x.tone == "answer"), ()
        )


def differences(first: Side, second: Side) -> Report:
    a, b = first.report, second.report
    settings = _differing(
        "settings",
        "Settings that differ",
        first.listed_settings,
        second.listed_settings,
        "(default)",
    )
    facts = _differing("facts", "Measures that differ", _measures(a), _measures(b))
    shown = [
        [key for key in report.page if isinstance(key, str) and key in report.tables]
        for report in (a, b)
    ]
    shared = [key for key in shown[0] if key in b.tables]
    tables = {key: _beside(a.tables[key], b.tables[key]) for key in shared}
    remarks = {
        "The same in both": [a.tables[key].title for key in shared if not tables[key]],
        "Only in the first": [a.tables[key].title for key in shown[0] if key not in b.tables],
        "Only in the second": [b.tables[key].title for key in shown[1] if key not in a.tables],
    }
    answers = list(zip_longest(first.answer, second.answer, fillvalue=""))
    verdict = "The answers agree" if a.headline == b.headline else "The answers differ"
    counts = (
        quantity(len(settings.rows), "setting"),
        quantity(sum(map(bool, tables.values())), "table"),
    )
    lines = [f"{verdict}.", f"The reports differ in {counts[0]} and {counts[1]} of results."]
    names = dict(zip(_SIDES, (first.name, second.name), strict=True))
    blocks: list[Block] = [
        Note("answer", lines, "answer"),
        Facts.of("sides", "", names),
        settings,
        titled_table("answers", "Answers", _pair(Column("", "")), answers, sortable=False),
        facts,
        *tables.values(),
        Note(
            "others",
            [f"{x}: {listed(own, most=None)}." for x, own in remarks.items() if own],
            title="Other tables",
        ),
    ]
    keys = [block.key for block in blocks]
    return Report("differences", "Side by side", blocks, keys, keys, a.complete and b.complete)


def _texts(report: Report, key: str) -> dict[str, str]:
    block = report.by_key.get(key)
    return {fact.label: fact.text for fact in block.facts} if isinstance(block, Facts) else {}


def _measures(report: Report) -> dict[str, str]:
    blocks = (x for x in report.blocks if isinstance(x, Facts) and x.key != "settings")
    return {
        f"{x.title}: {fact.label}".removeprefix(": "): fact.text for x in blocks for fact in x.facts
    }


def _differing(
    key: str, title: str, a: Mapping[str, str], b: Mapping[str, str], absent: str = ""
) -> TableBlock:
    rows = [(x, a.get(x, absent), b.get(x, absent)) for x in {**a, **b} if a.get(x) != b.get(x)]
    return titled_table(
        key, title, [Column("what", "What"), *_pair(Column("", ""))], rows, sortable=False
    )


def _pair(column: Column) -> list[Column]:
    """The column for each side, under its own label."""
    first, second = (
        replace(_plain(column), key=f"{column.key}_{x.lower()}".lstrip("_"), label=x)
        for x in _SIDES
    )
    return [replace(first, group=column.label), second]


def _plain(column: Column) -> Column:
    kind = "name" if column.kind == "model" else column.kind
    return replace(column, kind=kind, starred_by=None, group="", help="", absent="")


def _beside(a: TableBlock, b: TableBlock) -> TableBlock:
    """The rows that differ or that one table lacks, with each column that differs twice."""
    columns = [x for x in a.visible if x.key in b.places and x.key not in _NUMBERING]
    labels = _identifying(columns, a, b)
    first, second = (dict(_by_label(table, labels)) for table in (a, b))
    both = first.keys() & second.keys()

    def differs(column: Column, label: tuple[Any, ...]) -> bool:
        return column.text(first[label][column.key]) != column.text(second[label][column.key])

    others = [x for x in columns if x not in labels]
    changed = [x for x in others if any(differs(x, label) for label in both)]
    rows = [
        x for x in {**first, **second} if x not in both or any(differs(own, x) for own in changed)
    ]
    compared = changed or others
    cells = [
        [
            *label[:-1],
            *(side.get(label, {}).get(x.key) for x in compared for side in (first, second)),
        ]
        for label in rows
    ]
    headings = [*map(_plain, labels), *(own for column in compared for own in _pair(column))]
    caption = "The rows that differ." + " A blank side lacks the row." * any(
        x not in both for x in rows
    )
    return TableBlock(f"of_{a.key}", a.title, headings, cells, headings="distinct", caption=caption)


def _identifying(columns: Sequence[Column], *tables: TableBlock) -> list[Column]:
    """The first columns of words, as many as it takes to tell the rows apart."""
    words = [x for x in columns if not x.numeric and x.kind != "flag"]
    words = words[:1] if words[1:] and words[1].kind == "model" else words  # which is a result
    for count in range(1, len(words)):
        if not any(label[-1] for table in tables for label, _ in _by_label(table, words[:count])):
            return words[:count]
    return words


def _by_label(
    table: TableBlock, columns: Sequence[Column]
) -> Iterator[tuple[tuple[Any, ...], dict[str, Any]]]:
    """Each row under its cells in these columns, and the number of earlier rows that had them."""
    seen = Counter[tuple[Any, ...]]()
    for record in table.records:
        label = tuple(record[column.key] for column in columns)
        yield (*label, seen[label]), record
        seen[label] += 1
