"""Reading CSV and its relatives: the delimiter, the headings, and where each row lies."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from engine.arrays import Bytes, Ints
from engine.compiled import kernel
from engine.data.recipe import Reading
from engine.data.tables import layout
from engine.data.tables.parsing import Rows, parse_columns
from engine.data.tables.table import DataTable
from engine.errors import DataError
from engine.threads import spread

_DELIMITERS = (
    "\t;|,"  # of two that split the rows equally well, the earlier is less likely in a cell
)
_NEWLINE, _QUOTE = b'\n"'
_ROWS_SAMPLED = 500
_UNCLOSED = "A quote opens a cell in this row, and is not closed where the cell ends."


def read_delimited(text: bytes, name: str, reading: Reading) -> DataTable:
    """From UTF-8 with LF line ends."""
    text = text if text.endswith(b"\n") else text + b"\n"
    delimiter = _delimiter(text, spaces=not name.lower().endswith(".csv"))
    sample = list(islice(_records(text, delimiter), _ROWS_SAMPLED))
    starts, rows = [line for line, _ in sample], [row for _, row in sample]
    at = layout.find_headings(rows, starts, reading)
    headings = rows[at]
    first_line = starts[at] + 1 + sum(cell.count("\n") for cell in headings)
    body, lines = _rows(text, first_line, delimiter, len(headings))
    layout.check_size(len(lines), len(headings))
    mark = "," if delimiter == ";" else "."
    try:
        columns = parse_columns(
            body, rows[at + 1 :], reading.decimal or mark, list(map(reading.is_text, headings))
        )
    except ValueError:
        raise DataError(_UNCLOSED, line=int(lines[-1])) from None
    title = layout.skipped_title(rows[:at], starts[at])
    return layout.assemble(name, headings, columns, lines, reading, mark, title)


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
    """The one that splits the most of the first rows into equally many cells."""

    def regular_rows(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        try:
            for _, row in islice(_records(text, delimiter), _ROWS_SAMPLED):
                widths[len(row)] += bool(row)
        except DataError:
            pass
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if 2 * most >= widths[1] else 0

    counts = {delimiter: regular_rows(delimiter) for delimiter in _DELIMITERS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else " " if spaces and regular_rows(" ") else ","


def _rows(text: bytes, first_line: int, delimiter: str, width: int) -> tuple[Rows, Ints]:
    """With the line of each. Also checks that none is ragged, which pandas doesn't."""
    content = np.frombuffer(text, np.uint8)
    starts = _line_starts(content)

    def regular(run: Sequence[int]) -> bool:
        return _are_rows(content, starts[run[0] - 1 : run[-1] + 1], ord(delimiter), width)

    if delimiter != " " and all(spread(regular, range(first_line, len(starts)), width)):
        lines = np.arange(first_line, len(starts))
    else:
        lines = _checked_lines(text, first_line, delimiter, width)
    return Rows(text, np.append(starts[lines - 1], len(text)), delimiter, width), lines


@kernel
def _line_starts(text: Bytes) -> Ints:
    """And then the end of the text."""
    count = 1
    for byte in text:
        count += byte == _NEWLINE
    starts = np.zeros(count, np.int64)
    line, words = 1, text[: len(text) // 8 * 8].view(np.uint64)
    for word in range(len(words) + 1):
        if word == len(words) or _has_newline(words[word]):
            for at in range(8 * word, min(8 * word + 8, len(text))):
                if text[at] == _NEWLINE:
                    starts[line] = at + 1
                    line += 1
    return starts


@kernel
def _are_rows(text: Bytes, starts: Ints, delimiter: int, width: int) -> bool:
    """Whether each of these lines is empty, or a whole row of this width."""
    regular = True
    for line in range(1, len(starts)):
        row = text[starts[line - 1] : starts[line] - 1]
        cells, quotes = 1, 0
        for byte in row:
            cells += byte == delimiter
            quotes += byte == _QUOTE
        quoted = False
        for byte in row[: len(row) if quotes else 0]:
            quoted ^= byte == _QUOTE
            cells -= quoted & (byte == delimiter)
        regular &= (cells == width or len(row) == 0) and not quoted
    return regular


@kernel
def _has_newline(word: np.uint64) -> bool:
    """Among eight bytes at once (Warren, Hacker's Delight, section 6-1)."""
    ones = np.uint64(0x0101010101010101)
    word ^= ones * np.uint64(_NEWLINE)
    return bool((word - ones) & ~word & (ones << np.uint64(7)))


def _checked_lines(text: bytes, first_line: int, delimiter: str, width: int) -> Ints:
    lines, note = [], None
    for line, cells in _records(text, delimiter):
        if line < first_line:
            continue
        lines.append(line)
        if any("\n" in cell and cell.count(delimiter) >= max(1, width - 1) for cell in cells):
            raise DataError(_UNCLOSED, line=line)
        if not any(map(str.strip, cells[1:])):  # blank, or perhaps a note under the table
            short = len(cells) < width and any(map(str.strip, cells))
            note = note or (_ragged(line, cells, delimiter, width) if short else None)
        elif note or len(cells) < width or any(map(str.strip, cells[width:])):
            raise note or _ragged(line, cells, delimiter, width)
    return np.array(lines, np.int64)


def _ragged(line: int, cells: list[str], delimiter: str, width: int) -> DataError:
    advice = (
        "Leave a missing value's cell empty, or write NA."
        if len(cells) < width
        else f"Name every column, and put a value that holds {delimiter!r} in double quotes."
    )
    values = "1 value" if len(cells) == 1 else f"{len(cells)} values"
    cause = f"The row has {values}, but the headings name {width}. {advice}"
    return DataError(cause, line=line, quote=delimiter.join(cells))
