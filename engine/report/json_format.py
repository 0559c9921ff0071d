"""Reports as versioned JSON: the form in which they are stored, and given to programs."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from engine.errors import DataError
from engine.report.blocks import (
    Bars,
    Block,
    Branch,
    Column,
    Curve,
    Curves,
    Fact,
    Facts,
    Folded,
    Graph,
    Grid,
    Histogram,
    Map,
    Node,
    Note,
    Outline,
    Plot,
    Point,
    Report,
    Scatter,
    TableBlock,
)

VERSION = 1
_PLAIN: dict[str, Callable[..., Block]] = {
    each.kind: each for each in (Note, Grid, Histogram, Bars, Map)
}


def to_json(report: Report) -> str:
    blocks = {block.key: _written(block) for block in report.blocks}
    whole = {"version": VERSION, **_fields(report), "blocks": blocks}
    return json.dumps(whole, default=_fields, ensure_ascii=False, allow_nan=False) + "\n"


def from_json(text: str | bytes) -> Report:
    try:
        whole = json.loads(text)
        if whole.pop("version") == VERSION:
            return _report(whole)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise DataError("The report is not one that occamweb stored, or it is damaged.") from error
    raise DataError("The report was stored by a later occamweb. Upgrade to read it.")


def _report(whole: dict[str, Any]) -> Report:
    blocks = [_read(key, block) for key, block in whole.pop("blocks").items()]
    page = [each if isinstance(each, str) else Folded(**each) for each in whole.pop("page")]
    return Report(**whole, blocks=blocks, page=page)


def _fields(value: Any) -> dict[str, Any]:
    if not is_dataclass(value):
        raise TypeError(f"A report can't hold {type(value)}")
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _written(block: Block) -> dict[str, Any]:
    written = {"kind": block.kind, **_fields(block)}
    del written["key"]
    if isinstance(block, TableBlock):
        keys = [column.key for column in block.columns]
        written["rows"] = [dict(zip(keys, row, strict=True)) for row in block.rows]
        written["totals"] = dict(zip(keys, block.totals, strict=False))
    return written


def _read(key: str, block: dict[str, Any]) -> Block:
    match kind := block.pop("kind"):
        case TableBlock.kind:
            columns = [Column(**column) for column in block.pop("columns")]
            rows = [[row[column.key] for column in columns] for row in block.pop("rows")]
            totals = list(block.pop("totals").values())
            return TableBlock(key, columns=columns, rows=rows, totals=totals, **block)
        case Facts.kind:
            return Facts(key, facts=[Fact(**fact) for fact in block.pop("facts")], **block)
        case Plot.kind | Scatter.kind:
            points = [Point(*point) for point in block.pop("points")]
            return (Plot if kind == Plot.kind else Scatter)(key, points=points, **block)
        case Curves.kind:
            return Curves(key, curves=[Curve(*curve) for curve in block.pop("curves")], **block)
        case Outline.kind:
            return Outline(key, branches=[Branch(*own) for own in block.pop("branches")], **block)
        case Graph.kind:
            return Graph(key, nodes=[Node(*node) for node in block.pop("nodes")], **block)
    return _PLAIN[kind](key, **block)
