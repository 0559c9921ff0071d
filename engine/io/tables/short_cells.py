"""Coding the columns that have a few short states, such as genotypes, in one pass over the bytes.

pandas spends half a millisecond on each column of a wide file, and eight bytes on each cell.
"""

from collections.abc import Sequence

import numpy as np

from engine.data.columns import Categorical
from engine.runtime.arrays import Bits, Bytes, Ids, Ints
from engine.runtime.compiled import kernel
from engine.runtime.threads import spread

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_MOST_STATES = 32
_LONGEST = 8  # bytes, which make one key
_ROWS_TRIED = 100
_CELLS_AT_ONCE = 10_000_000


def short_columns(text: bytes, bounds: Ints, delimiter: str, width: int) -> dict[int, Categorical]:
    """Such columns by place, with their cells as written. Row i starts at `bounds[i]`.

    There are none unless at least half are such, and every row is plain and of this width.
    """
    content, rows = np.frombuffer(text, np.uint8), len(bounds) - 1

    def coded(run: Sequence[int]) -> tuple[Bytes, Bits, Ints]:
        return _coded(content, bounds[run[0] : run[-1] + 2], ord(delimiter), width)

    if not rows or 2 * np.count_nonzero(coded(range(rows)[:_ROWS_TRIED])[2] > 0) < width:
        return {}
    runs = list(spread(coded, range(rows), min(width, 1000)))
    keys, sizes = np.zeros((width, _MOST_STATES), np.uint64), np.zeros(width, np.int64)
    for _, own_keys, own_sizes in runs:
        _unite(keys, sizes, own_keys, own_sizes)
    places = np.flatnonzero(sizes > 0)
    columns = {}
    for some in np.array_split(places, 1 + len(places) * rows // _CELLS_AT_ONCE):
        codes, start = np.empty((len(some), rows), np.int32), 0
        for own_codes, own_keys, own_sizes in runs:
            _recode(own_codes, own_keys, own_sizes, keys, some, codes, start)
            start += len(own_codes)
        cells = keys[some].astype(">u8").view("S8").tolist()
        for at, column, own in zip(some.tolist(), codes, cells, strict=True):
            labels = tuple(cell.lstrip(b"\0").decode() for cell in own[: sizes[at]])
            columns[at] = Categorical(column, labels)
    return columns


@kernel
def _coded(text: Bytes, bounds: Ints, delimiter: int, width: int) -> tuple[Bytes, Bits, Ints]:
    """The codes by row and column, each column's keys, and their number: −1 if it isn't short."""
    codes = np.empty((len(bounds) - 1, width), np.uint8)
    keys, sizes = np.zeros((width, _MOST_STATES), np.uint64), np.zeros(width, np.int64)
    # By a key's last bits, the code that it had last time. That spares a search that mispredicts.
    hints = np.zeros((width, 16), np.uint8)
    for row in range(len(codes)):
        at = np.uintp(bounds[row])
        for column in range(width):
            while text[at] == _SPACE:
                at += np.uintp(1)
            quoted, key, length = text[at] == _QUOTE, np.uint64(0), 0
            at += np.uintp(quoted)
            ending = _QUOTE if quoted else delimiter
            while text[at] != ending and text[at] != _NEWLINE and text[at] != _QUOTE:
                key, length = key << np.uint64(8) | np.uint64(text[at]), length + 1
                at += np.uintp(1)
            if quoted and text[at] == _QUOTE:
                at += np.uintp(1)
            elif quoted or (delimiter == _SPACE and not length):
                return codes, keys, np.full(width, -1)
            if text[at] != (delimiter if column + 1 < width else _NEWLINE):
                return codes, keys, np.full(width, -1)
            at += np.uintp(1)
            if sizes[column] < 0 or length > _LONGEST:
                sizes[column] = -1
                continue
            code = hints[column, key & np.uint64(15)]
            if code >= sizes[column] or keys[column, code] != key:
                code = hints[column, key & np.uint64(15)] = _code_of(key, keys, sizes, column)
            codes[row, column] = code
    return codes, keys, sizes


@kernel
def _code_of(key: np.uint64, keys: Bits, sizes: Ints, column: int) -> np.uint8:
    """The key's place among the column's, to which it is added if there is room."""
    size = sizes[column]
    for code in range(size):
        if keys[column, code] == key:
            return np.uint8(code)
    if size == _MOST_STATES:
        sizes[column] = -1
        return np.uint8(0)
    keys[column, size], sizes[column] = key, size + 1
    return np.uint8(size)


@kernel
def _unite(keys: Bits, sizes: Ints, more: Bits, counts: Ints) -> None:
    """Add a run's keys to each column's, in ascending order."""
    for column in range(len(keys)):
        if counts[column] < 0:
            sizes[column] = -1
        for key in more[column, : max(0, counts[column])]:
            if sizes[column] >= 0:
                at = np.int64(_code_of(key, keys, sizes, column))
                while at and keys[column, at - 1] > key:
                    keys[column, at], keys[column, at - 1] = keys[column, at - 1], key
                    at -= 1


@kernel
def _recode(
    run: Bytes, own: Bits, counts: Ints, keys: Bits, places: Ints, codes: Ids, start: int
) -> None:
    """Write a run's codes of the columns at these places, from row `start`, by the united keys."""
    new = np.empty(_MOST_STATES, np.int32)
    for number, column in enumerate(places):
        for code in range(counts[column]):
            new[code] = 0
            while keys[column, new[code]] != own[column, code]:
                new[code] += 1
        into = codes[number, start:]
        for row in range(len(run)):
            into[row] = new[run[row, column]]
