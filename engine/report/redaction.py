"""A Report less certain values, for readers who may not see them."""

import operator
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from engine.errors import WITHHELD, shorten
from engine.limits import FEW_CASES
from engine.report.blocks import Block, Grid, Note, Report, Table

NOTE_KEY = "withheld"
_TOKEN = re.compile(r"[^\W\d]+|\d+(?:\.\d+)?|\S")
_QUOTED = re.compile(r'"([^"]*)"')
_MARK = re.escape(WITHHELD)
_RUN = re.compile(rf"{_MARK}(?:(?:,| or| and| \|) {_MARK})+")
_CUT = "…"
_LONGEST_CUT = 300  # that `shorten` is ever given
_ROWS_OF_PROSE = 1000
_NOT_TEXT = {"key", "kind", "tone", "headings", "layout", "role", "starred_by"}
_NOT_TEXT |= {"number_format", "page_format"}
_COUNTS_OF_CASES = {
    "cases",
    "freq",
    "test_freq",
    "observed_freq",
    "coverage_count",
    "support_count",
}


@dataclass(frozen=True)
class Secrets:
    """What to withhold.

    `values` go wherever they stand as whole words, and `rewritten` has what to put for each of some
    longer texts. `is_secret_quote` is asked about each quotation, with the text that holds it.
    """

    values: frozenset[str] = frozenset()
    rewritten: Mapping[str, str] = field(default_factory=dict)
    is_secret_quote: Callable[[str, str], bool] = lambda quote, text: False

    def masked(self, text: str) -> str:
        for old, new in self.rewritten.items():
            text = text.replace(old, new)
        if '"' in text:
            whole = text
            text = _QUOTED.sub(
                lambda m: WITHHELD if self.is_secret_quote(m[1], whole) else m[0], text
            )
        if self.values:
            text = WITHHELD.join(map(self._without_values, text.split(WITHHELD)))
        return _RUN.sub(WITHHELD, text) if WITHHELD in text else text

    def _without_values(self, text: str) -> str:
        tokens = list(_TOKEN.finditer(text))
        ends, kept, done = {token.end() for token in tokens}, [], 0
        for token in tokens:
            if (start := token.start()) >= done:
                stops = (start + length for length in self._lengths.get(token[0], ()))
                whole = (at for at in stops if at in ends and text[start:at] in self._spellings)
                if stop := max(next(whole, 0), self._end_of_cut_value(text, start)):
                    kept += [text[done:start], WITHHELD]
                    done = stop
        return "".join([*kept, text[done:]])

    def _end_of_cut_value(self, text: str, start: int) -> int:
        """Where a value ends that starts here and was shortened, or 0."""
        if (cut := text.find(_CUT, start + 1, start + _LONGEST_CUT + 1)) < 0:
            return 0
        at = bisect_left(self._in_order, opening := text[start:cut])
        return cut + 1 if any(x.startswith(opening) for x in self._in_order[at : at + 1]) else 0

    @cached_property
    def _spellings(self) -> set[str]:
        own = {value.strip() for value in self.values} - {""}
        return own | {shorten(value, len(value)) for value in own}

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._spellings)

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """For each first token, the lengths of the values that it starts, longest first."""
        found: dict[str, set[int]] = {}
        for value in self._spellings:
            if first := _TOKEN.match(value):
                found.setdefault(first[0], set()).add(len(value))
        return {token: sorted(lengths, reverse=True) for token, lengths in found.items()}


def redacted(report: Report, secrets: Secrets) -> Report:
    """The report itself if it has nothing to withhold, and otherwise one that says so.

    A row that belongs to a secret value goes whole, since its place would give the value away. So
    does a table that has a column for one.
    """
    blocks = [_redacted(block, secrets) for block in report.blocks]
    if all(new is old for new, old in zip(blocks, report.blocks, strict=True)):
        return report
    line = (
        "This copy leaves out the values of columns that could single out a case, with any rows "
        "that are about them. The owner's report is whole."
    )
    return with_note(replace(report, blocks=blocks), line)


def with_note(report: Report, line: str) -> Report:
    """The report with a notice of what is withheld, after its answer."""

    def placed(keys: Sequence[Any]) -> list[Any]:
        after = keys.index("answer") + 1 if "answer" in keys else 0
        return [*keys[:after], NOTE_KEY, *keys[after:]]

    blocks = [*report.blocks, Note(NOTE_KEY, [line], "notice")]
    return replace(report, blocks=blocks, page=placed(report.page), sheet=placed(report.sheet))


def rows_with_few_cases(report: Report) -> int:
    """The number of its tables' rows that describe some cases, but under five."""
    if "data" in report.by_key and "Sample Size" not in report.facts("data"):
        return 0  # function values
    few = 0
    for key, table in report.tables.items():
        counts = _COUNTS_OF_CASES | ({"count"} if key.endswith("risks") else set())
        places = [place for name, place in table.places.items() if name in counts]
        if "row" in table.places:  # each is one case
            few += len(table.rows)
        elif places:
            few += sum(any(0 < (row[at] or 0) < FEW_CASES for at in places) for row in table.rows)
    return few


def _redacted(block: Block, secrets: Secrets) -> Block:
    """The block itself if it has no secret."""
    if isinstance(block, Table | Grid):
        if not secrets.values:  # quotes and conditions stand in prose, never in a long table
            return block if len(block.rows) > _ROWS_OF_PROSE else _masked(block, secrets)
        if isinstance(block, Table) and any(
            secrets.masked(column.label) != column.label for column in block.columns
        ):
            return Note(block.key, [])
        rows = [row for row in block.rows if not _is_about(row, secrets)]
        if len(rows) < len(block.rows):
            block = replace(block, rows=rows)
            block = replace(block, highlighted=()) if isinstance(block, Table) else block
    masked: Block = _masked(block, secrets)
    return masked


def _is_about(row: Sequence[Any], secrets: Secrets) -> bool:
    return any(isinstance(cell, str) and cell in secrets.values for cell in row)


def _masked(value: Any, secrets: Secrets) -> Any:
    """The value itself, and not a copy, if nothing in it changes."""
    if isinstance(value, str):
        return value if (text := secrets.masked(value)) == value else text
    if is_dataclass(value) and not isinstance(value, type):
        parts = {each.name: getattr(value, each.name) for each in fields(value)}
    elif hasattr(value, "_asdict"):
        parts = value._asdict()
    elif isinstance(value, list | tuple):
        items = [_masked(item, secrets) for item in value]
        return value if all(map(operator.is_, items, value)) else items
    elif isinstance(value, dict):
        pairs = list(value.items())
        return value if (masked := _masked(pairs, secrets)) is pairs else dict(masked)
    elif value is None or isinstance(value, int | float):
        return value
    else:
        raise TypeError(f"A report can't hold {type(value)}")
    texts = {name: _masked(own, secrets) for name, own in parts.items() if name not in _NOT_TEXT}
    same = all(own is parts[name] for name, own in texts.items())
    return value if same else type(value)(**parts | texts)
