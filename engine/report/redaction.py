"""A Report less certain values, for readers who may not see them."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from engine.errors import WITHHELD
from engine.report.blocks import Block, Grid, Note, Report, TableBlock
from engine.report.phrases import Phrases
from engine.runtime.limits import FEW_CASES

NOTE_KEY = "withheld"
SURELY_SHOWN = 40  # characters of a name
_QUOTED = re.compile(r'"([^"]*)"')
_MARK = re.escape(WITHHELD)
_RUN = re.compile(rf"{_MARK}(?:(?:,| or| and| \|) {_MARK})+")
_ONE_STATE = re.compile(rf"[^=;]+ ?= ?{_MARK}(?: ×.*)?|.* × [^=;]+ = {_MARK}")
_ROWS_OF_PROSE = 1000
_NOT_TEXT = {"key", "kind", "tone", "headings", "layout", "role", "starred_by"}
_NOT_TEXT |= {"number_format", "page_format"}
_CASE_COUNTS = {"cases", "freq", "test_freq", "observed_freq", "coverage_count", "support_count"}


def naming(name: str) -> str:
    """A pattern for a column's name as a whole word, or for as much of it as a message shows."""
    ending = r"(?!\w)" if len(name) <= SURELY_SHOWN else ""
    return rf"(?<!\w){re.escape(name[:SURELY_SHOWN])}{ending}"


class Nearby:
    """A variable's secret values that others have too, such as 7: struck only near its name."""

    def __init__(self, name: str, abbreviation: str, values: Iterable[str]) -> None:
        self.headings, self.values = {name, abbreviation} - {""}, Phrases(values)
        named = naming(name)
        short = re.escape(abbreviation) or "(?!)"
        self._mention = re.compile(rf"{named}|{short}(?![a-z])")
        self._rest_of_sentence = re.compile(rf"(?s)({named}|{short}(?=[\d{{]))(.*?)(?=\. |\Z)")

    def is_mentioned_in(self, row: Sequence[Any]) -> bool:
        return any(isinstance(cell, str) and self._mention.search(cell) for cell in row)

    def struck_from(self, text: str) -> str:
        return self._rest_of_sentence.sub(lambda m: m[1] + self.values.struck_from(m[2]), text)


@dataclass(frozen=True)
class Secrets:
    """What to withhold.

    `values` are struck wherever they stand, and `rewritten` maps longer texts to their stand-ins.
    `is_secret_quote` is asked about each quotation, with the text that holds it.
    """

    rewritten: Mapping[str, str]
    values: Phrases | None = None
    nearby: Sequence[Nearby] = ()
    is_secret_quote: Callable[[str, str], bool] = lambda quote, text: False

    def masked(self, text: str) -> str:
        for old, new in self.rewritten.items():
            text = text.replace(old, new)
        if '"' in (whole := text):
            text = _QUOTED.sub(
                lambda m: WITHHELD if self.is_secret_quote(m[1], whole) else m[0], text
            )
        for finder in filter(None, (self.values, *self.nearby)):
            text = finder.struck_from(text)
        return _collapsed(text)


def redacted(report: Report, secrets: Secrets) -> Report:
    """The report less its secrets and with a note that says so, or itself if it has none.

    A row about a secret value is dropped whole, since its place would give the value away. So is a
    table that has a column for one.
    """
    blocks = [_redacted_block(block, secrets) for block in report.blocks]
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
    if report.function_values:
        return 0
    few = 0
    for table in report.tables.values():
        if "row" in table.places:  # each is one case
            few += len(table.rows)
        else:
            columns = map(table.cells, counting_places(table))
            few += len({at for x in columns for at, n in enumerate(x) if n and 0 < n < FEW_CASES})
    return few


def counting_places(table: TableBlock) -> list[int]:
    """The places of its columns that count cases."""
    counts = _CASE_COUNTS | ({"count"} if table.key.endswith("risks") else set())
    return [place for name, place in table.places.items() if name in counts]


def _redacted_block(block: Block, secrets: Secrets) -> Block:
    """The block less its secrets, or the very same block if it has none."""
    if isinstance(block, TableBlock | Grid):
        if not secrets.values and not secrets.nearby and len(block.rows) > _ROWS_OF_PROSE:
            return block  # quotes and conditions stand in prose, never in a long table
        columns = block.columns if isinstance(block, TableBlock) else []
        if secrets.values and any(secrets.values.struck_from(c.label) != c.label for c in columns):
            return Note(block.key, [])
        homes = [
            (place, nearby.values)
            for place, column in enumerate(columns)
            for nearby in secrets.nearby
            if column.label in nearby.headings
        ]
        rows = [_redacted_row(row, secrets, homes) for row in block.rows]
        frame = replace(block, rows=())  # the rest of it, so that no row is searched twice
        masked_frame: TableBlock | Grid = _map_texts(frame, secrets.masked)
        if masked_frame is frame and all(map(operator.is_, rows, block.rows)):
            return block
        if isinstance(masked_frame, TableBlock) and None in rows:
            masked_frame = replace(masked_frame, highlighted=())
        return replace(masked_frame, rows=[row for row in rows if row is not None])
    masked: Block = _map_texts(block, secrets.masked)
    return masked


def _redacted_row(row: Sequence[Any], secrets: Secrets, homes: list[tuple[int, Phrases]]) -> Any:
    """The row less its secrets, or None if it is about one. `homes` has the Nearby columns."""
    if any(row[place] in values for place, values in homes):
        return None
    if secrets.values and any(cell in secrets.values for cell in row):
        return None
    masked = _map_texts(row, secrets.masked)
    if any(isinstance(cell, str) and _ONE_STATE.fullmatch(cell) for cell in masked):
        return None
    for nearby in secrets.nearby:
        if nearby.is_mentioned_in(row):
            masked = _map_texts(masked, nearby.values.struck_from)
    return masked if masked is row else _map_texts(masked, _collapsed)


def _collapsed(text: str) -> str:
    return _RUN.sub(WITHHELD, text) if WITHHELD in text else text


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Apply a change to each text nested in a value. If none differs, return the same object."""
    if isinstance(value, str):
        return value if (text := change(value)) == value else text
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        pairs = list(value.items())
        return value if (changed := _map_texts(pairs, change)) is pairs else dict(changed)
    if is_dataclass(value):
        parts = {each.name: getattr(value, each.name) for each in fields(value)}
    elif hasattr(value, "_asdict"):
        parts = value._asdict()
    else:
        items = [_map_texts(item, change) for item in value]
        return value if all(map(operator.is_, items, value)) else items
    texts = {name: _map_texts(parts[name], change) for name in parts if name not in _NOT_TEXT}
    same = all(texts[name] is parts[name] for name in texts)
    kind: Any = type(value)
    return value if same else kind(**parts | texts)
