"""Kernels that check what pandas doesn't, in a pass over a delimited file's bytes."""

import numpy as np

from engine.runtime.arrays import Bytes, Flags, Ints
from engine.runtime.compiled import kernel

_NEWLINE, _QUOTE, _SPACE, _ZERO, _NINE, _PLUS = b'\n" 09+'


@kernel
def line_starts(text: Bytes) -> Ints:
    """The offset at which each line starts, and then that of the text's end."""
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
def are_rows(text: Bytes, starts: Ints, delimiter: int, width: int) -> bool:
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
    """Whether any of these eight bytes is a newline (Warren, Hacker's Delight, section 6-1)."""
    ones = np.uint64(0x0101010101010101)
    word ^= ones * np.uint64(_NEWLINE)
    return bool((word - ones) & ~word & (ones << np.uint64(7)))


@kernel
def padded_columns(text: Bytes, delimiter: int, width: int) -> Flags:
    """The columns with a cell such as 007 or +7, whose spelling a number would lose."""
    padded, suspects = np.zeros(width, np.bool_), 0
    befores, bytes_, afters = text[:-2], text[1:-1], text[2:]
    for at in range(len(bytes_)):  # this loop is vectorized, and usually the only one
        suspects += _starts_padded(befores[at], bytes_[at], afters[at], delimiter)
    column, quoted = 0, False
    for at in range(len(bytes_) if suspects else 0):
        before, byte = befores[at], bytes_[at]
        if byte == _QUOTE and (quoted or _ends_cell(before, delimiter)):
            quoted = not quoted
        elif byte == _NEWLINE and not quoted:
            column = 0
        elif byte == delimiter and not quoted:
            column += byte != _SPACE or (before != _SPACE and before != _NEWLINE)
        elif column < width and _starts_padded(before, byte, afters[at], delimiter):
            padded[column] = True
    return padded


@kernel
def _starts_padded(before: int, byte: int, after: int, delimiter: int) -> bool:
    padding = ((byte == _ZERO) | (byte == _PLUS)) & (after >= _ZERO) & (after <= _NINE)
    return padding & _ends_cell(before, delimiter)


@kernel
def _ends_cell(byte: int, delimiter: int) -> bool:
    """Whether a cell's text can start after this byte."""
    return (byte == delimiter) | (byte == _NEWLINE) | (byte == _QUOTE) | (byte == _SPACE)
