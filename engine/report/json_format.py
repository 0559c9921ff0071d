"""Reports as versioned JSON: the form in which they are stored, and given to programs."""

import json
from dataclasses import fields, is_dataclass, replace
from typing import Any, get_args

from engine.errors import DataError
from engine.report import blocks
from engine.report.blocks import Block, Column, Fact, Facts, Folded, Report, TableBlock, printable

VERSION = 1
_CLASSES: dict[str, Any] = {each.kind: each for each in get_args(Block)}
# The fields of figures that hold named tuples, which JSON stores as plain lists.
_TUPLES: dict[str, Any] = {
    "points": blocks.Point,
    "curves": blocks.Curve,
    "branches": blocks.Branch,
    "series": blocks.Series,
    "panels": blocks.Panel,
    "nodes": blocks.Node,
}


def to_json(report: Report) -> str:
    written = {block.key: _written(block) for block in report.blocks}
    whole = {"version": VERSION, **_fields(report), "blocks": written}
    return as_json(whole) + "\n"


def as_json(value: object) -> str:
    return json.dumps(value, default=_fields, ensure_ascii=False, allow_nan=False)


def from_json(text: str | bytes) -> Report:
    try:
        whole = json.loads(text)
        if whole.pop("version") == VERSION:
            return _report(whole)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise DataError("The report is not one that occamweb stored, or it is damaged.") from error
    raise DataError("The report was stored by a later occamweb. Upgrade to read it.")


def _report(whole: dict[str, Any]) -> Report:
    read = [_read(key, block) for key, block in whole.pop("blocks").items()]
    page = [each if isinstance(each, str) else Folded(**each) for each in whole.pop("page")]
    report = Report(**whole, blocks=read, page=page)
    if "function_values" not in whole and "data" in report.by_key:
        return replace(report, function_values=cases_in_first_release(report) is None)
    return report


def cases_in_first_release(report: Report) -> float | None:
    """The sample size of a report that release 0.1.0 stored, which has it only under a label."""
    cases = report.facts("data").get("Sample Size")
    return None if cases is None else float(cases)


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
        for key in (column.key for column in block.columns if column.kind == "integer"):
            for row in written["rows"]:
                row[key] = printable(row[key])
        written["totals"] = dict(zip(keys, block.totals, strict=False))
    elif isinstance(block, Facts):
        written["facts"] = [Fact(fact.label, printable(fact.value)) for fact in block.facts]
    return written


def _read(key: str, stored: dict[str, Any]) -> Block:
    kind = stored.pop("kind")
    if kind == TableBlock.kind:
        columns = stored["columns"] = [Column(**column) for column in stored["columns"]]
        stored["rows"] = [[row[column.key] for column in columns] for row in stored["rows"]]
        stored["totals"] = list(stored["totals"].values())
    elif kind == Facts.kind:
        stored["facts"] = [Fact(**fact) for fact in stored["facts"]]
    for name in stored.keys() & _TUPLES:
        stored[name] = [_TUPLES[name](*values) for values in stored[name]]
    block: Block = _CLASSES[kind](key, **stored)
    return block
