"""Kernels that turn a block of rows into columns of codes, in one pass over its bytes."""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Bytes, Codes, Ids, Ints
from engine.runtime.compiled import kernel

_NEWLINE, _QUOTE, _COLON = b'\n":'

# What a byte means to the scanner.
_TEXT, _SEPARATOR, _END = 0, 1, 2
_MEANING = np.full(256, _TEXT, np.uint8)
_MEANING[list(b" \t,\v\f")] = _SEPARATOR
_MEANING[list(b"\n#")] = _END

_NO_CODE = 0xFFFF
SKIPPED = -1
LABEL_FIELDS = range(4)  # what `Scan.labels` holds for each distinct state
COLUMN, START, STOP, CODE = LABEL_FIELDS


class Scan(NamedTuple):
    """What the scanner fills in. Codes number a column's states as they first appear."""

    codes: Codes
    widths: Ids  # the fields in each row
    offsets: Ints  # where each row starts in the text
    labels: Ints
    weight_text: Bytes  # each row's extra field, and a newline


@kernel
def scan_rows(text: Bytes, start: int, columns: Ints, scan: Scan) -> tuple[int, int, int, int]:
    """Read rows up to the next directive, from text that ends in a newline.

    `columns` gives each field's column in `scan.codes`, or SKIPPED. Returns the numbers of rows,
    labels and bytes of weights, and the offset reached. Stops early if `scan.labels` fills up, or
    after a row with too few fields when `scan` has no room for more rows.
    """
    codes, widths, offsets, labels, weight_text = scan
    states = np.zeros(len(codes), np.int64)
    one_byte = np.full((len(columns), 256), _NO_CODE, np.uint16)  # most states are one character
    slots = np.full(2 * len(labels), -1, np.int32)
    rows = label_count = weight_bytes = 0
    at = start
    while at < len(text) and rows < len(widths) and label_count + len(codes) < len(labels):
        line = at
        while _MEANING[text[at]] == _SEPARATOR:
            at += 1
        quoted = text[at] == _QUOTE
        if text[at + quoted] == _COLON:
            return rows, label_count, weight_bytes, line
        last = len(text)
        if quoted and len(columns) > 1:
            at, last = _unwrap_single_cell(text, at)

        field = 0
        while at < last:
            # The commonest field by far: a character that its column had before, and a separator.
            while field < len(columns) and at < last:
                code = one_byte[np.uintp(field), text[np.uintp(at)]]
                if code == _NO_CODE or _MEANING[text[np.uintp(at + 1)]] != _SEPARATOR:
                    break
                codes[np.uintp(columns[np.uintp(field)]), np.uintp(rows)] = code
                at, field = at + 2, field + 1
            if at >= last:
                break
            byte = text[np.uintp(at)]
            if _MEANING[byte] != _TEXT:
                if _MEANING[byte] == _END:
                    break
                at += 1
                continue
            first = at
            if byte == _QUOTE:
                first, stop, at = _quoted_field(text, at)
                if first == stop:
                    continue
            else:
                at += 1
                while _MEANING[text[np.uintp(at)]] == _TEXT and at < last:
                    at += 1
                stop = at

            if field < len(columns) and columns[np.uintp(field)] != SKIPPED:
                column = np.uintp(columns[np.uintp(field)])
                code = one_byte[np.uintp(field), text[np.uintp(first)]]
                if code == _NO_CODE or stop - first > 1:
                    slot = _find_slot(text, first, stop, columns[field], slots, labels)
                    if slots[slot] < 0:
                        slots[slot] = label_count
                        labels[label_count, COLUMN] = column
                        labels[label_count, CODE] = states[column]
                        labels[label_count, START], labels[label_count, STOP] = first, stop
                        label_count += 1
                        states[column] += 1
                    code = np.uint16(labels[slots[slot], CODE])
                    if stop - first == 1:
                        one_byte[field, text[first]] = code
                codes[column, np.uintp(rows)] = code
            elif field == len(columns):
                for offset in range(first, stop):
                    weight_text[weight_bytes] = text[offset]
                    weight_bytes += 1
                weight_text[weight_bytes] = _NEWLINE
                weight_bytes += 1
            field += 1

        while text[at] != _NEWLINE:
            at += 1
        at += 1
        if field:
            widths[rows], offsets[rows] = field, line
            rows += 1
    return rows, label_count, weight_bytes, at


@kernel
def _closing_quote(text: Bytes, opening: int) -> int:
    """Where a quoted cell ends: at its quote, or at a comment or the end of the line."""
    at = opening + 1
    while _MEANING[text[at]] != _END and (text[at] != _QUOTE or text[at + 1] == _QUOTE):
        at += 2 if text[at] == _QUOTE else 1
    return at


@kernel
def _quoted_field(text: Bytes, opening: int) -> tuple[int, int, int]:
    """The start and stop of the text within quotes, and where to read on."""
    closing = _closing_quote(text, opening)
    first, stop = opening + 1, closing
    while first < stop and _MEANING[text[first]] == _SEPARATOR:
        first += 1
    while first < stop and _MEANING[text[stop - 1]] == _SEPARATOR:
        stop -= 1
    return first, stop, closing + (text[closing] == _QUOTE)


@kernel
def _unwrap_single_cell(text: Bytes, opening: int) -> tuple[int, int]:
    """The part of the line to read. A spreadsheet quotes a whole row that it held in one cell."""
    _, stop, after = _quoted_field(text, opening)
    while _MEANING[text[after]] == _SEPARATOR:
        after += 1
    alone = _MEANING[text[after]] == _END or (text[after] == _QUOTE and text[after + 1] == ord("#"))
    return (opening + 1, stop) if alone else (opening, len(text))


@kernel
def _find_slot(text: Bytes, first: int, stop: int, column: int, slots: Ids, labels: Ints) -> int:
    """The slot of the hash table that holds this state of this column, or that it would take."""
    hashed = np.uint64(column + 1)
    for at in range(first, stop):
        hashed = (hashed * np.uint64(257) + text[at]) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(hashed >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot] >= 0:
        label = slots[slot]
        other = labels[label, START]
        if labels[label, COLUMN] == column and labels[label, STOP] - other == stop - first:
            same = 0
            while first + same < stop and text[other + same] == text[first + same]:
                same += 1
            if first + same == stop:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@kernel
def recode(column: Codes, new_codes: Codes, out: Codes) -> None:
    """Map a column's codes into `out`, which may overlap the column if it starts no later."""
    for row in range(len(out)):
        out[row] = new_codes[column[row]]
