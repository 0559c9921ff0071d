"""Having pandas parse the rows of a delimited file, a run of them at a time on all cores."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.data.tables.cells import CODE, MISSING_SPELLINGS, are_ordinary, marks_that_fit
from engine.data.tables.columns import Column, Numbers, Words, stacked
from engine.data.tables.layout import blanks
from engine.threads import each, spread

_PLAIN = {mark: re.compile(rf"-?[0-9]*(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?") for mark in ".,"}
_WORD = re.compile(r"(?!true|false|inf|nan)[^\W\d]", re.IGNORECASE)


class Rows(NamedTuple):
    """The i-th row is `text[bounds[i]:bounds[i + 1]]`, and has `width` cells or is blank."""

    text: bytes
    bounds: Ints
    delimiter: str
    width: int


def parse_columns(
    rows: Rows, sample: Sequence[Sequence[str]], mark: str, as_text: list[bool]
) -> list[Column]:
    """Raises ValueError if pandas sees other rows.

    In a long file, the sample suggests types that are quicker to parse. If they don't hold, all
    cells are taken as they were written.
    """
    if len(rows.bounds) - 1 > len(sample):
        full = [row[: rows.width] for row in sample if len(row) >= rows.width]
        written = list(zip(*full, strict=True)) or [()] * rows.width
        cells = [list(set(map(str.strip, own)) - MISSING_SPELLINGS) for own in written]
        shown = {min(marks) for own in cells if len(marks := marks_that_fit(own)) == 1}
        mark = shown.pop() if len(shown) == 1 else mark
        quick = (_quick_type(own, len(full), mark) for own in cells)
        types = ["object" if text else own for own, text in zip(quick, as_text, strict=True)]
        with suppress(ValueError):
            columns = _parse(rows, types, mark)
            if not _hides_something(columns, rows):
                return columns
    return _parse(rows, ["object"] * rows.width, mark)


def _quick_type(labels: list[str], rows: int, mark: str) -> str:
    plain = (_PLAIN[mark].fullmatch(x) and not CODE.fullmatch(x) for x in labels)
    if labels and (are_ordinary(labels, mark) or all(plain)):
        values = {label.rstrip("0").rstrip(mark) if mark in label else label for label in labels}
        return "float64" if len(values) == len(labels) else "object"
    return "category" if 4 * len(labels) < rows and any(map(_WORD.match, labels)) else "object"


def _parse(rows: Rows, types: list[str], mark: str) -> list[Column]:
    import pandas

    places = list(range(rows.width))
    headings = (rows.delimiter.join(map(str, places)) + "\n").encode()
    padded = f"{rows.delimiter} ".encode()
    settings: dict[str, Any] = {
        "sep": rows.delimiter,
        "decimal": mark,
        "usecols": places,
        "dtype": dict(enumerate(types)),
        "na_values": {at: MISSING_SPELLINGS for at in places if types[at] == "float64"},
        **dict.fromkeys(["index_col", "keep_default_na", "skip_blank_lines", "low_memory"], False),
    }

    def run(numbers: Sequence[int]) -> list[Column]:
        start, stop = rows.bounds[[numbers[0], numbers[-1] + 1]]
        text = b"".join([headings, memoryview(rows.text)[start:stop]])
        # Skipping spaces slows pandas by a quarter. Only before a quote does it change a cell.
        spaced = (
            rows.delimiter == " "
            or padded in rows.text[start : start + 1000]
            or (b'"' in text and b' "' in text)
        )
        frame = pandas.read_csv(io.BytesIO(text), skipinitialspace=spaced, **settings)
        if len(frame) != len(numbers):
            raise ValueError("The two parsers differ.")
        return [_column(series) for _, series in frame.items()]

    # pandas takes a while over each column of each run, so runs are long however wide the rows.
    runs = list(spread(run, range(len(rows.bounds) - 1), min(rows.width, 250)))
    parts = list(zip(*runs, strict=True))
    return list(each(stacked, parts, len(rows.bounds))) or [Words.of([])] * rows.width


def _column(series: Any) -> Column:
    if series.dtype == np.float64:
        return Numbers(series.to_numpy())
    if series.dtype == "category":
        codes, labels = series.array.codes, series.array.categories
        if len(labels) and labels.inferred_type != "string":
            raise ValueError("pandas took the words for something else.")
    else:
        codes, labels = series.factorize()
    return Words(codes.astype(np.int32), tuple(labels.tolist()))


def _hides_something(columns: list[Column], rows: Rows) -> bool:
    """An identifier's digits that no float holds, or a row of NAs that would pass for blank."""
    if any(isinstance(c, Numbers) and (c.values > 2**53).any() for c in columns):
        return True
    empty = np.arange(len(rows.bounds) - 1)
    for column in columns:
        empty = empty[blanks(column.take(empty))]
    padding = f' "\n{rows.delimiter}'.encode()
    return any(rows.text[rows.bounds[at] : rows.bounds[at + 1]].strip(padding) for at in empty)
