"""Kernels that count cases in margins, and take their entropies in bits."""

from typing import NamedTuple

import numpy as np

from engine.loglinear.groups import Grouping, one_group, refine
from engine.runtime.arrays import Bits, Codes, Floats, Ids, Ints
from engine.runtime.compiled import kernel

# A popcount covers 64 rows of one cell, so bitsets beat a pass over rows up to about this size.
BITSET_CELLS = 250


class CodedRows(NamedTuple):
    """The training rows of positive weight."""

    codes: Codes
    cardinalities: Ints
    weights: Floats


class Bitsets(NamedTuple):
    """A bitset of the rows in each state of each variable, 64 rows to a word.

    A variable's bitsets start at `words[first[variable]]`. `first` is -1 for a variable with too
    many states, and for all if rows have weights.
    """

    words: Bits
    first: Ints


@kernel
def fill_bitsets(codes: Codes, cardinalities: Ints, bitsets: Bitsets) -> None:
    rows = codes.shape[1]
    for variable in range(len(codes)):
        for state in range(cardinalities[variable] if bitsets.first[variable] >= 0 else 0):
            words = bitsets.words[bitsets.first[variable] + state]
            for at in range(len(words)):
                block = codes[variable, 64 * at : min(64 * at + 64, rows)]
                word = np.uint64(0)
                for bit in range(len(block)):
                    word |= np.uint64(block[bit] == state) << np.uint64(bit)
                words[at] = word


@kernel
def popcount(word: np.uint64) -> np.uint64:
    """Count set bits (Warren, Hacker's Delight, section 5-1). LLVM makes it one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def shared_rows(these: Bits, this: int, those: Bits, that: int) -> float:
    """How many rows are in both of two bitsets."""
    count = np.uint64(0)
    for at in range(these.shape[1]):
        count += popcount(these[this, at] & those[that, at])
    return float(count)


@kernel
def _count_by_bitsets(bitsets: Bitsets, cardinalities: Ints, variables: Ints, cells: int) -> Floats:
    """Count a margin's cells in order, reusing the AND of each prefix of the variables."""
    words, last = bitsets.words, len(variables) - 1
    prefixes = np.full((last + 1, words.shape[1]), ~np.uint64(0))
    states = np.zeros(last + 1, np.int64)
    counts = np.empty(cells)
    changed = 0
    for cell in range(cells):
        for depth in range(changed, last):
            state = bitsets.first[variables[depth]] + states[depth]
            for at in range(words.shape[1]):
                prefixes[depth + 1, at] = prefixes[depth, at] & words[state, at]
        state = bitsets.first[variables[last]] + states[last]
        counts[cell] = shared_rows(prefixes, last, words, state)
        changed = last
        while changed > 0 and states[changed] + 1 == cardinalities[variables[changed]]:
            states[changed] = 0
            changed -= 1
        states[changed] += 1
    return counts


@kernel
def tally(of_row: Ids, count: int, weights: Floats) -> Floats:
    """The total weight in each of `count` groups."""
    totals = np.zeros(count)
    for row in range(len(weights)):
        totals[np.uintp(of_row[row])] += weights[row]
    return totals


@kernel
def run_lengths(keys: Ints, step: int) -> Floats:
    """The lengths of the runs of equal `key // step` in the sorted keys."""
    lengths, count, stop = np.zeros(len(keys)), 0, 0
    for key in keys:
        if key >= stop:
            count, stop = count + 1, key - key % step + step
        lengths[count - 1] += 1
    return lengths[:count]


@kernel
def conditional_entropy(counts: Floats) -> float:
    """The entropy of a table's columns, given its rows.

    The sum is compensated (Kahan 1965), so that the order of the cells can't break a tie.
    """
    total = nats = compensation = ratio = log = 0.0
    for row in range(len(counts)):
        size = 0.0
        for column in range(counts.shape[1]):
            size += counts[row, column]
        total += size
        for column in range(counts.shape[1]):
            count = counts[row, column]
            if 0 < count < size:
                if size / count != ratio:  # in a wide margin, most cells have one case
                    ratio, log = size / count, np.log(size / count)
                term = count * log - compensation
                compensation = ((nats + term) - nats) - term
                nats += term
    return float(nats / (total * np.log(2.0)))


@kernel
def _in_order(sample: CodedRows, variables: Ints, rows: Ids, counts: Floats, cells: int) -> Floats:
    """The counts of these rows' cells as bitsets list them, so that both give the same last bit."""
    ordered = np.zeros(cells)
    for at, row in enumerate(rows):
        cell = 0
        for variable in variables:
            cell = cell * sample.cardinalities[variable] + sample.codes[variable, row]
        ordered[cell] = counts[at]
    return ordered


@kernel
def entropies(sample: CodedRows, bitsets: Bitsets, variables: Ints, bounds: Ints) -> Floats:
    """The entropy of each margin. The i-th is over `variables[bounds[i]:bounds[i + 1]]`."""
    codes, cardinalities, weights = sample
    found = np.empty(len(bounds) - 1)
    for margin in range(len(found)):
        chosen = variables[bounds[margin] : bounds[margin + 1]]
        cells, in_bitsets = 1, True
        for variable in chosen:
            cells = min(cells * cardinalities[variable], BITSET_CELLS + 1)
            in_bitsets &= bitsets.first[variable] >= 0
        if cells <= BITSET_CELLS and in_bitsets:
            counts = _count_by_bitsets(bitsets, cardinalities, chosen, cells)
        else:
            of_row, first_rows = refine(codes, cardinalities, chosen, one_group(len(weights)))
            counts = tally(of_row, len(first_rows), weights)
            if cells <= BITSET_CELLS:
                counts = _in_order(sample, chosen, first_rows, counts, cells)
        found[margin] = conditional_entropy(counts.reshape(1, len(counts)))
    return found


@kernel
def cross_with_dv(
    sample: CodedRows, dv: int, grouping: Grouping, added: Ints
) -> tuple[Ids, Floats]:
    """Split the groups by the added IVs. Returns each new group's first row and DV counts."""
    codes, cardinalities, weights = sample
    outcomes, rows = cardinalities[dv], len(weights)
    of_row, first_rows = refine(codes, cardinalities, added, grouping)
    counts, outcome = np.zeros((len(first_rows), outcomes)), codes[dv]
    for row in range(rows):
        counts[np.uintp(of_row[row]), outcome[row]] += weights[row]
    return first_rows, counts
