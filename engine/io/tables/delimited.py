"""Reading CSV and its relatives: the delimiter, the headings, and where each row lies."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from engine.data.footers import MOST_NOTES
from engine.data.recipe import Reading
from engine.data.table import Table
from engine.errors import DataError
from engine.io.tables import layout, scanning
from engine.io.tables.headings import ROWS_SAMPLED, Headings, find_headings, lacks_first_heading
from engine.io.tables.parsing import RowRuns, parse_columns
from engine.runtime.arrays import Ints
from engine.runtime.threads import spread

# Of two that split the rows equally well, the earlier is less likely in a cell.
_DELIMITERS = "\t;|,"
_QUOTED_WITH_SPACES = re.compile(rb'"[^"\n]*+" "')  # as R's write.table starts a file
_UNCLOSED = "A quote opens a cell in this row, and is not closed where the cell ends."


def read_delimited(text: bytes, name: str, reading: Reading, notices: list[str]) -> Table:
    """Read a delimited table from UTF-8 with LF line ends."""
    text = text if text.endswith(b"\n") else text + b"\n"
    delimiter = _delimiter(text, spaces=not name.lower().endswith(".csv"))
    sample = list(islice(_records(text, delimiter), ROWS_SAMPLED))
    starts, rows = [line for line, _ in sample], [row for _, row in sample]
    headings = _headings(rows, starts, reading)
    width = len(headings.names)
    starts.append(starts[-1] + 1 + sum(cell.count("\n") for cell in rows[-1]))
    body, lines, ragged = _rows(text, starts[headings.body], reading.last_row, delimiter, width)
    layout.check_size(len(lines), width)
    try:
        written = parse_columns(body, rows[headings.body :], headings.names, reading)
    except ValueError:
        raise next(iter(ragged.values()), DataError(_UNCLOSED, line=int(lines[-1]))) from None
    headings = headings._replace(notices=[*notices, *headings.notices])
    return layout.assemble(name, headings, written, lines, reading, ragged)


def _headings(rows: list[list[str]], lines: list[int], reading: Reading) -> Headings:
    given = lines.index(reading.header_row) if reading.header_row in lines else None
    first = next((at for at, row in enumerate(rows) if row), 0) if given is None else given
    if rows and reading.header_row != 0 and lacks_first_heading(rows, first):
        rows = [*rows[:first], ["", *rows[first]], *rows[first + 1 :]]
    return find_headings(rows, lines, reading)


def _records(text: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    lines = (line.decode() for line in io.BytesIO(text))
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:  # a cell outgrew the module's limit
        raise DataError(f"A cell is too long. {_UNCLOSED}", line=line) from None


def _delimiter(text: bytes, spaces: bool) -> str:
    """The delimiter that splits the most of the first rows into equally many cells."""

    def regular_rows(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        try:
            for _, row in islice(_records(text, delimiter), ROWS_SAMPLED):
                widths[len(row)] += bool(row)
        except DataError:
            pass
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if 2 * most >= widths[1] else 0

    if _QUOTED_WITH_SPACES.match(text):
        return " "
    counts = {x: regular_rows(x) if x.encode() in text else 0 for x in _DELIMITERS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else " " if spaces and regular_rows(" ") else ","


def _rows(
    text: bytes, first_line: int, last_line: int | None, delimiter: str, width: int
) -> tuple[RowRuns, Ints, dict[int, DataError]]:
    """The rows, the line of each, and the errors of any ragged ones at the end.

    Those may be notes. Any other is refused, since pandas would fill it or cut it silently.
    """
    content = np.frombuffer(text, np.uint8)
    starts = scanning.line_starts(content)
    stop = min(len(starts), (last_line or len(starts)) + 1)
    while stop > first_line and starts[stop - 1] - starts[stop - 2] == 1:
        stop -= 1  # an empty line would cost a column of numbers its quick parse

    def regular(run: Sequence[int]) -> bool:
        return scanning.are_rows(content, starts[run[0] - 1 : run[-1] + 1], ord(delimiter), width)

    if delimiter != " " and all(spread(regular, range(first_line, stop), width)):
        bounds, ragged = np.arange(first_line, max(stop, first_line) + 1), dict[int, DataError]()
    else:
        bounds, ragged = _checked_lines(text, starts, range(first_line, stop), delimiter, width)
    offsets = starts[np.minimum(bounds, len(starts)) - 1]
    return RowRuns(text, offsets, delimiter, width), bounds[:-1], ragged


def _checked_lines(
    text: bytes, starts: Ints, wanted: range, delimiter: str, width: int
) -> tuple[Ints, dict[int, DataError]]:
    """The line of each row and then the line after them, and the errors of ragged rows."""
    lines, ragged, end, since_ragged = list[int](), dict[int, DataError](), wanted.start, 0
    for line, cells in _records(text, delimiter):
        if line >= wanted.stop:
            break
        if line < wanted.start:
            continue
        lines.append(line)
        end = line + 1 + "".join(cells).count("\n")
        if end > line + 1:
            record = text[starts[line - 1] : starts[min(end, len(starts)) - 1]]
            _check_quotes(record, line, delimiter)
        if any(map(str.strip, cells)):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                ragged[line] = _ragged_error(line, cells, delimiter, width)
            if ragged and (since_ragged := since_ragged + 1) > MOST_NOTES:
                raise next(iter(ragged.values()))
    return np.array([*lines, end], np.int64), ragged


def _check_quotes(record: bytes, line: int, delimiter: str) -> None:
    """Refuse a row of several lines unless its quotes are CSV's, and not strays or ditto marks."""
    lines = io.StringIO(record.decode())
    try:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise DataError(_UNCLOSED, line=line) from None
    ends = (delimiter, "\n")
    for cell in (each for each in cells if each.startswith(ends) and each.endswith(ends)):
        if 0 < cell.count(delimiter) == (len(cells) - 1) * cell.count("\n"):
            raise DataError(_UNCLOSED, line=line)


def _ragged_error(line: int, cells: list[str], delimiter: str, width: int) -> DataError:
    advice = (
        "Leave a missing value's cell empty, or write NA."
        if len(cells) < width
        else f"Name every column, and put a value that holds {delimiter!r} in double quotes."
    )
    values = "1 value" if len(cells) == 1 else f"{len(cells)} values"
    cause = f"The row has {values}, but the headings name {width}. {advice}"
    return DataError(cause, line=line, quote=delimiter.join(cells))
