"""Reading an item list: a case on each line, with commas, tabs or spaces between its items."""

import re
from functools import partial
from itertools import pairwise

import numpy as np

from engine.data.baskets import NO_ITEM, Baskets, Item
from engine.errors import DataError, listing
from engine.io.text import error_at, plain_text
from engine.runtime.arrays import Bytes, Ids, Ints
from engine.runtime.compiled import kernel
from engine.runtime.threads import each, thread_count

_NEWLINE, _TAB, _QUOTE, _SPACE = b'\n\t" '
_BLANK, _ABSENT = -1, -2
# The headings that pandas and R write, and a printed list or set.
_NOT_A_CASE = re.compile(rb',0,1\b|("",)?"?V1"?,"?V2\b|\{[^}\n]*\}\n|\[[^]\n]*\]\n')


def read_item_list(content: bytes, name: str, encoding: str | None = None) -> Baskets:
    told: list[str] = []
    text = plain_text(content, encoding, told)
    text = text if text.endswith(b"\n") else text + b"\n"
    if _NOT_A_CASE.match(text):
        raise error_at(text, 0, "Give the items alone, with no headings, row numbers or brackets.")
    delimiter, lines = _delimiter(text), 0
    places: dict[str, int] = {}
    absent, lengths, parts = set[str](), [], []
    for labels, cells, ends in each(partial(_cells, text, ord(delimiter)), _runs(text), len(text)):
        numbers = [
            _BLANK if not x else _ABSENT if x in NO_ITEM else places.setdefault(x, len(places))
            for x in labels
        ]
        starts, members = _rows(cells, ends, np.array(numbers, np.int32), len(places))
        absent.update(x for x in labels if x in NO_ITEM)
        lengths.append(np.diff(starts))
        parts.append(members)
        lines += len(ends)
    starts, members = np.cumsum(np.concatenate([[0], *lengths])), np.concatenate(parts)
    if not (np.diff(starts) > 1).any():
        raise DataError("No line has two items. Put commas or tabs between a case's items.")
    if delimiter == b" ":
        told.append("No line has a comma, a tab or a semicolon, so spaces separate the items.")
    if absent:
        told.append(f"Read as no item: {listing(sorted(absent))}.")
    weights = np.ones(len(starts) - 1, np.int64)
    if blank := lines - len(weights):
        told.append(f"Blank lines skipped: {blank:,}. Write ? for a case that has no items.")
    return Baskets(name, list(map(Item, places)), starts, members, weights, tuple(told))


def _delimiter(text: bytes) -> bytes:
    """Besides the tab. Where Excel writes semicolons, an item may well hold a comma."""
    if b";" not in text:
        return b"," if b"," in text or b"\t" in text else b" "
    semicolons, others = (len(re.findall(mark + rb".*", text)) for mark in (b";", b"[,\t]"))
    return b";" if semicolons > others else b","


def _runs(text: bytes) -> list[tuple[int, int]]:
    """Of whole lines, one for each thread."""
    count = thread_count()
    ends = {text.index(b"\n", (len(text) - 1) * (at + 1) // count) + 1 for at in range(count)}
    return list(pairwise([0, *sorted(ends)]))


def _cells(text: bytes, delimiter: int, run: tuple[int, int]) -> tuple[list[str], Ids, Ints]:
    """The different cells, each cell's place among them, and where each line's cells end."""
    cells, ends, spans, unclosed = _split(np.frombuffer(text, np.uint8)[slice(*run)], delimiter)
    if unclosed >= 0:
        raise error_at(text, run[0] + unclosed, "A quote opens an item here, and is not closed.")
    written = (text[start:stop].decode().strip() for start, stop in (spans + run[0]).tolist())
    return list(map(_unquoted, written)), cells, ends


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip() if quoted else cell


@kernel
def _split(text: Bytes, delimiter: int) -> tuple[Ids, Ints, Ints, int]:
    """Each cell's number, where each line's cells end, and where each number was first written.

    The last is the place of a quote that is not closed, or −1.
    """
    lines = count = 0
    for byte in text:
        lines += byte == _NEWLINE
        count += (byte == delimiter) | (byte == _TAB)
    cells, ends = np.empty(count + lines, np.int32), np.empty(lines, np.int64)
    # The slots, at most a quarter full, point to rows of `known`: a hash, a start and a stop.
    slots, known = np.full(4096, -1, np.int32), np.empty((1024, 3), np.int64)
    at = lines = count = distinct = 0
    while at < len(text):
        while text[at] == _SPACE:
            at += 1
        start, key = at, 0
        if text[at] == _QUOTE:
            at = _past_quotes(text, at)
            if at < 0:
                return cells, ends, known, start
            for byte in text[start:at]:
                key = key * 31 + byte
        while text[at] != delimiter and text[at] != _NEWLINE and text[at] != _TAB:
            key = key * 31 + text[at]
            at += 1
        slot = _first_slot(key, len(slots))
        while slots[slot] >= 0:
            other, size = known[slots[slot], 1], at - start
            if known[slots[slot], 0] == key and known[slots[slot], 2] - other == size:
                differences = 0
                for offset in range(size):
                    differences |= text[other + offset] ^ text[start + offset]
                if not differences:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], known[distinct] = distinct, (key, start, at)
            distinct += 1
        cells[count] = slots[slot]
        count += 1
        if distinct == len(known):
            slots, known = _doubled(known)
        if text[at] == _NEWLINE:
            ends[lines] = count
            lines += 1
        at += 1
    return cells[:count], ends, known[:distinct, 1:].copy(), -1


@kernel
def _past_quotes(text: Bytes, at: int) -> int:
    while text[at] == _QUOTE:  # a doubled one closes the quotation, and opens it again
        at += 1
        while text[at] != _QUOTE:
            if text[at] == _NEWLINE:
                return -1
            at += 1
        at += 1
    return at


@kernel
def _first_slot(key: int, slots: int) -> int:
    """By Fibonacci hashing (Knuth, The Art of Computer Programming, section 6.4)."""
    return (key * -0x61C8864680B583EB >> 32) & (slots - 1)


@kernel
def _doubled(known: Ints) -> tuple[Ids, Ints]:
    slots = np.full(8 * len(known), -1, np.int32)
    for number in range(len(known)):
        slot = _first_slot(known[number, 0], len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots, np.concatenate((known, known))


@kernel
def _rows(cells: Ids, ends: Ints, numbers: Ids, items: int) -> tuple[Ints, Ids]:
    """Less blank lines, and repeats within a line."""
    starts, members = np.zeros(len(ends) + 1, np.int64), np.empty(len(cells), np.int32)
    last_seen = np.full(items, -1)
    rows = count = at = 0
    for line, end in enumerate(ends):
        blank = True
        for cell in cells[at:end]:
            item = numbers[cell]
            blank = blank and item == _BLANK
            if item >= 0 and last_seen[item] != line:
                last_seen[item], members[count] = line, item
                count += 1
        at, rows = end, rows + (not blank)
        starts[rows] = count
    return starts[: rows + 1], members[:count]
