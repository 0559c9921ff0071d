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
_HASH, _START, _STOP = range(3)  # the columns of `known`, which has a row for each distinct cell
# The headings that pandas and R write, and a printed list or set.
_NOT_A_CASE = re.compile(rb',0,1\b|("",)?"?V1"?,"?V2\b|\{[^}\n]*\}\n|\[[^]\n]*\]\n')


def read_item_list(content: bytes, name: str, encoding: str | None = None) -> Baskets:
    notices: list[str] = []
    text = plain_text(content, encoding, notices)
    text = text if text.endswith(b"\n") else text + b"\n"
    if _NOT_A_CASE.match(text):
        raise error_at(text, 0, "Give the items alone, with no headings, row numbers or brackets.")
    delimiter, lines = _delimiter(text), 0
    places: dict[str, int] = {}
    absent, lengths, parts = set[str](), [], []
    split = partial(_cells, text, ord(delimiter))
    for labels, cells, ends in each(split, _line_runs(text), len(text)):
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
        notices.append("No line has a comma, a tab or a semicolon, so spaces separate the items.")
    if absent:
        notices.append(f"Read as no item: {listing(sorted(absent))}.")
    weights = np.ones(len(starts) - 1, np.int64)
    if blank := lines - len(weights):
        notices.append(f"Blank lines skipped: {blank:,}. Write ? for a case that has no items.")
    return Baskets(name, list(map(Item, places)), starts, members, weights, tuple(notices))


def _delimiter(text: bytes) -> bytes:
    """The delimiter besides the tab. Where Excel writes semicolons, an item may hold a comma."""
    if b";" not in text:
        return b"," if b"," in text or b"\t" in text else b" "
    semicolons, others = (len(re.findall(mark + rb".*", text)) for mark in (b";", b"[,\t]"))
    return b";" if semicolons > others else b","


def _line_runs(text: bytes) -> list[tuple[int, int]]:
    """The start and stop of a run of whole lines for each thread."""
    count = thread_count()
    ends = {text.index(b"\n", (len(text) - 1) * (run + 1) // count) + 1 for run in range(count)}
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
    """Split lines into cells, and number the distinct ones.

    Returns each cell's number, where each line's cells end, the start and stop of each number's
    text, and the offset of a quote that is not closed, or −1.
    """
    lines = count = 0
    for byte in text:
        lines += byte == _NEWLINE
        count += (byte == delimiter) | (byte == _TAB)
    cells, ends = np.empty(count + lines, np.int32), np.empty(lines, np.int64)
    # The slots, at most a quarter full, point to rows of `known`.
    slots, known = np.full(4096, -1, np.int32), np.empty((1024, _STOP + 1), np.int64)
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
            other, size = known[slots[slot], _START], at - start
            if known[slots[slot], _HASH] == key and known[slots[slot], _STOP] - other == size:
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
    return cells[:count], ends, known[:distinct, _START:].copy(), -1


@kernel
def _past_quotes(text: Bytes, at: int) -> int:
    """The offset after a quotation, or −1 if its line ends first."""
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
    """A key's slot, by Fibonacci hashing (Knuth, The Art of Computer Programming, 6.4)."""
    return (key * -0x61C8864680B583EB >> 32) & (slots - 1)


@kernel
def _doubled(known: Ints) -> tuple[Ids, Ints]:
    """The hash table, rebuilt with room for twice as many distinct cells."""
    slots = np.full(8 * len(known), -1, np.int32)
    for number in range(len(known)):
        slot = _first_slot(known[number, _HASH], len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number
    return slots, np.concatenate((known, known))


@kernel
def _rows(cells: Ids, ends: Ints, numbers: Ids, items: int) -> tuple[Ints, Ids]:
    """Where each case's items start, and the items, less blank lines and repeats in a line."""
    starts, members = np.zeros(len(ends) + 1, np.int64), np.empty(len(cells), np.int32)
    last_seen = np.full(items, -1)
    rows = count = start = 0
    for line, end in enumerate(ends):
        blank = True
        for cell in cells[start:end]:
            item = numbers[cell]
            blank = blank and item == _BLANK
            if item >= 0 and last_seen[item] != line:
                last_seen[item], members[count] = line, item
                count += 1
        start, rows = end, rows + (not blank)
        starts[rows] = count
    return starts[: rows + 1], members[:count]
