"""The cases that have each item, as bitsets, and counting with them.

A row of weight w has a bit in one *layer* for each 1 of w in binary. A word's `shift` says that
each of its bits stands for 2^shift cases.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.loglinear.counting import popcount
from engine.runtime.arrays import Bits, Flags, Ids, Ints
from engine.runtime.compiled import kernel, kernel_borrowing

# The cost of one listed item, and of one word read out of sequence, in words of a sequential pass.
_PER_LISTED_ITEM = 35
_PER_SCATTERED_WORD = 10


class Covers(NamedTuple):
    """Each item's cover, as a row of `bits`. The last row covers all cases.

    `rows` has each bit's data row, and data row i has the items `members[starts[i]:starts[i + 1]]`.
    The cases that have an item's variable are `known[known_of[item]]`, or all if that is −1. So
    many cases are `incomplete`.
    """

    bits: Bits
    shifts: Bits
    rows: Ints
    starts: Ints
    members: Ids
    counts: Ints
    cases: int
    known: Bits
    known_of: Ints
    incomplete: int


def covers_of(
    starts: Ints, members: Ids, weights: Ints, gaps: Sequence[Flags], known_of: Ints
) -> Covers:
    """`gaps` flags the rows that lack each of some variables, and `known_of` has each item's."""
    items = len(known_of)
    layers = [np.flatnonzero(weights >> at & 1) for at in range(int(weights.max()).bit_length())]
    padded = [np.append(layer, np.full(-len(layer) % 64, -1)) for layer in layers]
    shifts = np.repeat(
        np.arange(len(padded), dtype=np.uint64), [len(each) // 64 for each in padded]
    )
    bits, counts = np.zeros((items + 1, len(shifts)), np.uint64), np.zeros(items, np.int64)
    rows, cases = np.concatenate(padded), int(weights.sum())
    known, incomplete = np.zeros((len(gaps), len(shifts)), np.uint64), np.zeros(len(weights), bool)
    for words, flags in zip(known, gaps, strict=True):
        words[:] = np.packbits(~flags[rows], bitorder="little").view("<u8")
        incomplete |= flags
    lacking = int(weights[incomplete].sum())
    covers = Covers(bits, shifts, rows, starts, members, counts, cases, known, known_of, lacking)
    _fill(covers)
    return covers


@kernel_borrowing
def _fill(covers: Covers) -> None:
    for at, row in enumerate(covers.rows):
        if row >= 0:
            word, bit = at >> 6, np.uint64(1) << np.uint64(at & 63)
            weight = 1 << np.int64(covers.shifts[word])
            covers.bits[-1, word] |= bit
            for place in range(covers.starts[row], covers.starts[row + 1]):
                covers.bits[covers.members[place], word] |= bit
                covers.counts[covers.members[place]] += weight


@kernel_borrowing
def shared(covers: Covers, these: Bits, those: Bits) -> int:
    """The number of cases in both bitsets."""
    shifts, count = covers.shifts, np.uint64(0)
    if shifts[-1]:
        for at in range(len(these)):
            count += popcount(these[at] & those[at]) << shifts[at]
    else:
        for at in range(len(these)):
            count += popcount(these[at] & those[at])
    return int(np.int64(count))


@kernel_borrowing
def intersect(these: Bits, those: Bits, out: Bits) -> None:
    for at in range(len(out)):
        out[at] = these[at] & those[at]


@kernel_borrowing
def keep_complete(covers: Covers, items: Ints, cases: Bits) -> None:
    """Take from the cases those that lack a variable of these items."""
    for item in items:
        if covers.known_of[item] >= 0:
            intersect(cases, covers.known[covers.known_of[item]], cases)


@kernel_borrowing
def count_of(covers: Covers, items: Ints, chosen: int, within: Bits, scratch: Bits) -> int:
    """Count the cases `within` that have all the items which the bit mask `chosen` selects."""
    last, so_far = len(covers.counts), within
    for at, item in enumerate(items):
        if chosen >> at & 1:
            if last < len(covers.counts):
                intersect(so_far, covers.bits[last], scratch)
                so_far = scratch
            last = item
    return shared(covers, so_far, covers.bits[last])


@kernel
def subset_counts(covers: Covers, items: Ints, within: Bits) -> Ints:
    counts, scratch = np.empty(1 << len(items), np.int64), np.empty_like(within)
    for chosen in range(len(counts)):
        counts[chosen] = count_of(covers, items, chosen, within, scratch)
    return counts


@kernel_borrowing
def count_each(covers: Covers, cover: Bits, items: Ints, counts: Ints, used: Ints) -> int:
    """Count each item's cases within the cover, by the cheapest of three ways. Returns the cost.

    The counts of other items may change too. `used` is scratch.
    """
    words = rows = 0
    for at, word in enumerate(cover):
        used[words] = at
        words += word != 0
        rows += int(np.int64(popcount(word)))
    by_rows = rows * _PER_LISTED_ITEM * (1 + len(covers.members) // len(covers.starts))
    sparse, dense = len(items) * words * _PER_SCATTERED_WORD, len(items) * len(cover)
    if by_rows < min(sparse, dense):
        for item in items:
            counts[item] = 0
        _count_by_rows(covers, cover, used[:words], counts)
    elif sparse < dense:
        for item in items:
            bits, count = covers.bits[item], np.uint64(0)
            for at in used[:words]:
                count += popcount(cover[at] & bits[at]) << covers.shifts[at]
            counts[item] = count
    else:
        for item in items:
            counts[item] = shared(covers, cover, covers.bits[item])
    return min(by_rows, sparse, dense) + 4 * len(cover)


@kernel_borrowing
def _count_by_rows(covers: Covers, cover: Bits, used: Ints, counts: Ints) -> None:
    rows, starts, members = covers.rows, covers.starts, covers.members
    for at in used:
        word, weight = cover[at], 1 << np.int64(covers.shifts[at])
        while word:
            rest = word & (word - np.uint64(1))
            row = rows[64 * at + np.int64(popcount((word ^ rest) - np.uint64(1)))]
            for place in range(starts[row], starts[row + 1]):
                counts[members[place]] += weight
            word = rest
