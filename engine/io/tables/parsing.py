"""Having pandas parse the rows of a delimited file, a run of them at a time on all cores."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.data import numerals
from engine.data.columns import Categorical, Numeric, TableColumn, stacked
from engine.data.gaps import MISSING_SPELLINGS
from engine.data.recipe import Reading
from engine.io.tables.layout import Written
from engine.io.tables.scanning import padded_columns
from engine.io.tables.short_cells import short_columns
from engine.runtime import limits
from engine.runtime.arrays import Ints
from engine.runtime.threads import each, spread

_NUMBERS = "numbers"  # in place of a dtype
_PLAIN = {mark: re.compile(rf"-?[0-9]*(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?") for mark in ".,"}
_WORD = re.compile(r"(?!true|false|inf|nan)[^\W\d]", re.IGNORECASE)
_LONGEST_EXACT = 1e15  # a whole number of more digits is a code


class RowRuns(NamedTuple):
    """A file's rows. Row i is `text[bounds[i]:bounds[i + 1]]`, with `width` cells or blank."""

    text: bytes
    bounds: Ints
    delimiter: str
    width: int


def parse_columns(
    rows: RowRuns, sample: Sequence[Sequence[str]], names: Sequence[str], reading: Reading
) -> Written:
    """Parse each column as Categorical text or, where that hides nothing, as Numeric.

    Columns of a few short states don't need pandas. For the others of a long file, the sample
    suggests types that are quicker to parse. A column for which they don't hold, or would hide how
    a cell was written, is parsed again as text. Raises ValueError if pandas sees other rows.
    """
    columns, gaps = dict[int, TableColumn](short_columns(*rows)), dict[int, str]()
    places = [at for at in range(rows.width) if at not in columns]
    usual_mark, shown = "," if rows.delimiter == ";" else ".", set[str]()
    if places and len(rows.bounds) - 1 > len(sample):
        full = [row[: rows.width] for row in sample if len(row) >= rows.width]
        written = {at: {row[at] for row in full} for at in places}
        spellings = {at: cells & MISSING_SPELLINGS for at, cells in written.items()}
        labels = {at: list(set(map(str.strip, written[at])) - MISSING_SPELLINGS) for at in places}
        free = [at for at in places if not reading.is_text(names[at])]
        shown = shown.union(*(numerals.marks_shown(labels[at]) for at in free))
        mark = reading.decimal or (min(shown) if len(shown) == 1 else usual_mark)
        types = dict.fromkeys(places, "object") | {
            at: _quick_type(labels[at], len(full), mark)
            for at in free
            if len(spellings[at]) < 2
            # Whether 1.250 is in another mark than the usual one takes the whole file to tell.
            and (mark == usual_mark or len(numerals.marks_that_fit(labels[at])) < 2)
            and not reading.values("not_missing", names[at]) & MISSING_SPELLINGS
        }
        numeric = [at for at in places if types[at] == _NUMBERS]
        usual = Counter(x for at in numeric for x in sorted(spellings[at])).most_common(1)
        gaps = {at: min(spellings[at], default=usual[0][0] if usual else "") for at in numeric}
        columns |= _parse(rows, types, gaps, mark)
        parsed = {at: column for at, column in columns.items() if isinstance(column, Numeric)}
        lost = each(
            lambda at: _needs_its_text(names[at], parsed[at], mark), list(parsed), len(rows.bounds)
        )
        for at in [at for at, needs in zip(parsed, lost, strict=True) if needs]:
            del columns[at], parsed[at]
        shown = set[str]().union(*(numerals.marks_shown(labels[at]) for at in parsed))
    if again := {at: "object" for at in places if at not in columns}:
        columns |= _parse(rows, again, {}, ".")
    spelt = {at: spelling for at, spelling in gaps.items() if at not in again}
    return Written([columns[at] for at in range(rows.width)], usual_mark, shown, spelt)


def _quick_type(labels: list[str], rows: int, mark: str) -> str:
    """The quickest type for pandas to parse that suits a column's sampled labels."""
    plain = (_PLAIN[mark].fullmatch(x) and not numerals.CODE.fullmatch(x) for x in labels)
    if labels and (numerals.are_ordinary(labels, mark) or all(plain)):
        few = len(labels) <= limits.MOST_STATES_UNBINNED
        return "category" if few and not all(map(str.isdigit, labels)) else _NUMBERS
    return "category" if 4 * len(labels) < rows and any(map(_WORD.match, labels)) else "object"


def _parse(
    rows: RowRuns, types: Mapping[int, str], gaps: Mapping[int, str], mark: str
) -> dict[int, TableColumn]:
    """The columns at the places in `types`, less those that their type doesn't suit."""
    import pandas

    headings = (rows.delimiter.join(map(str, range(rows.width))) + "\n").encode()
    padded = f"{rows.delimiter} ".encode()
    settings: dict[str, Any] = {
        "sep": rows.delimiter,
        "decimal": mark,
        "usecols": list(types),
        "dtype": {str(at): kind for at, kind in types.items() if kind != _NUMBERS},
        "na_values": {str(at): [spelling] for at, spelling in gaps.items()},
        **dict.fromkeys(["index_col", "keep_default_na", "skip_blank_lines", "low_memory"], False),
    }

    def parse_run(numbers: Sequence[int]) -> list[TableColumn | None]:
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
        zero_padded = padded_columns(np.frombuffer(text, np.uint8), ord(rows.delimiter), rows.width)
        return [
            None if kind == _NUMBERS and zero_padded[at] else _column(series, kind)
            for (at, kind), (_, series) in zip(types.items(), frame.items(), strict=True)
        ]

    def joined(parts: Sequence[TableColumn | None]) -> TableColumn | None:
        suited = [part for part in parts if part is not None]
        return stacked(suited) if len(suited) == len(parts) else None

    # pandas takes a while over each column of each run, so runs are long however wide the rows.
    # But it also takes memory for each cell that it skips.
    steps = max(min(rows.width, 250), (rows.width - len(types)) // 10)
    runs = list(spread(parse_run, range(len(rows.bounds) - 1), steps))
    if not runs:
        return dict.fromkeys(types, Categorical.of([]))
    columns = each(joined, list(zip(*runs, strict=True)), len(rows.bounds))
    return {at: column for at, column in zip(types, columns, strict=True) if column is not None}


def _column(series: Any, expected: str) -> TableColumn | None:
    if expected == _NUMBERS:
        return Numeric(series.to_numpy(np.float64)) if series.dtype.kind in "if" else None
    if expected == "category":
        codes, labels = series.array.codes, series.array.categories
        if len(labels) and labels.inferred_type != "string":
            return None  # pandas took the words for something else
    else:
        codes, labels = series.factorize()
    return Categorical(codes.astype(np.int32), tuple(labels.tolist()))


def _needs_its_text(name: str, column: Numeric, mark: str) -> bool:
    """Whether it may have codes such as 250.10 or 1,2, or more digits than a float holds."""
    values = column.values
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= _LONGEST_EXACT:
        return True
    if not numerals.could_be_codes(name, values) and not (
        mark == "," and np.fmax.reduce(values) <= numerals.MOST_OPTIONS
    ):
        return False
    return bool((values > np.floor(values)).any())
