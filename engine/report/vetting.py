"""Reading a report that comes from elsewhere. Ours are trusted to be as we wrote them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError

from engine.errors import DataError
from engine.report.blocks import Block, Figure, Folded, Graph, HeatMap, Report, TableBlock
from engine.report.json_format import as_json, from_json, to_json
from engine.report.zip_format import file_stem

_KEY = re.compile(r"[-\w]{1,200}", re.ASCII)
_NUMBER_FORMAT = re.compile(r"(#?,?\.\d\d?[efg%])?")
_LONGEST_FIGURE = 2_000_000  # characters of JSON
_MOST_LABELS, _MOST_PIXELS = 5_000, 10_000
_LISTS = ("labels", "nodes", "branches", "rows", "columns", "panels", "series", "curves", "counts")


def vetted(text: bytes) -> Report:
    """The report, if every part has its proper type, and none could take long to show."""
    report = from_json(text)
    try:
        to_json(report).encode()
        _adapter(tuple[str, str, bool, bool, str, list[str], list[str | Folded]]).validate_json(
            as_json(
                [
                    report.analysis,
                    report.title,
                    report.complete,
                    report.function_values,
                    report.program,
                    report.sheet,
                    report.page,
                ]
            ),
            strict=True,
        )
        if all(all(_requirements(block)) for block in report.blocks):
            return report
    except (RecursionError, TypeError, ValueError, ValidationError):
        pass
    raise DataError("A report is not as occamweb writes them.")


def _requirements(block: Block) -> Iterator[bool]:
    _adapter(cast(Any, type(block))).validate_json(written := as_json(block), strict=True)
    yield bool(_KEY.fullmatch(block.key))
    yield (name := getattr(block, "file_name", "")) == file_stem(name)
    if isinstance(block, TableBlock):
        yield from _of_table(block)
    if isinstance(block, Figure):
        yield len(written) <= _LONGEST_FIGURE
        yield all(len(getattr(block, name, ())) <= _MOST_LABELS for name in _LISTS)
    if isinstance(block, Graph):
        yield (
            max(block.width, block.height, 50 * block.font_size, 10 * block.node_size)
            <= _MOST_PIXELS
        )
    if isinstance(block, HeatMap):
        yield len(block.panels) <= 100


def _of_table(table: TableBlock) -> Iterator[bool]:
    yield len(table.totals) in (0, len(table.columns))
    yield all(len(row) <= len(table.visible) for row in table.footers)
    for at, column in enumerate(table.columns):
        yield all(_NUMBER_FORMAT.fullmatch(x) for x in (column.number_format, column.page_format))
        kinds = str | int | float | None if column.numeric or column.kind == "flag" else str | None
        yield column.hidden or all(isinstance(row[at], kinds) for row in table.rows)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
