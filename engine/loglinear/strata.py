"""Counting many variables, one at a time, against the same strata of the rows."""

from typing import NamedTuple

import numpy as np

from engine.loglinear.counting import (
    BITSET_CELLS,
    Bitsets,
    CodedRows,
    conditional_entropy,
    cross_with_dv,
    shared_rows,
)
from engine.loglinear.groups import Grouping
from engine.runtime.arrays import Bits, Floats, Ids, Ints
from engine.runtime.compiled import kernel


class Strata(NamedTuple):
    """Groups of rows crossed with the states of a target variable, empty strata included.

    If their `number` is small and the sample has bitsets, each has a bitset in `words` and a size.
    """

    grouping: Grouping
    target: int
    number: int
    of_row: Ids
    words: Bits
    sizes: Floats


def stratify(sample: CodedRows, bitsets: Bitsets, grouping: Grouping, target: int) -> Strata:
    return Strata(grouping, target, *_stratified(sample, bitsets, grouping, target))


@kernel
def _stratified(
    sample: CodedRows, bitsets: Bitsets, grouping: Grouping, target: int
) -> tuple[int, Ids, Bits, Floats]:
    column, states = sample.codes[target], sample.cardinalities[target]
    of_row, count = np.empty(len(column), np.int32), len(grouping.first_rows) * states
    for row in range(len(of_row)):
        of_row[row] = grouping.of_row[row] * states + column[row]
    few = bitsets.words.size > 0 and count <= BITSET_CELLS
    words = np.zeros((count if few else 0, bitsets.words.shape[1]), np.uint64)
    if few:
        for row in range(len(of_row)):
            words[np.uint32(of_row[row]), row >> 6] |= np.uint64(1) << np.uint64(row & 63)
    sizes = np.zeros(len(words))
    for stratum in range(len(words)):
        sizes[stratum] = shared_rows(words, stratum, words, stratum)
    return count, of_row, words, sizes


@kernel
def split_counts(sample: CodedRows, bitsets: Bitsets, strata: Strata, variable: int) -> Floats:
    """The cases in each state of the variable, by stratum."""
    states, first, count = sample.cardinalities[variable], bitsets.first[variable], strata.number
    counts = np.zeros((states, count))
    if first >= 0 and len(strata.words) and count * (states - 1) <= 2 * BITSET_CELLS:
        for stratum in range(count):
            rest = strata.sizes[stratum]  # so the last state needs no count
            for state in range(states - 1 if rest else 0):
                shared = shared_rows(strata.words, stratum, bitsets.words, first + state)
                counts[state, stratum] = shared
                rest -= shared
            counts[states - 1, stratum] = rest
    else:
        column, of_row, weights = sample.codes[variable], strata.of_row, sample.weights
        for row in range(len(weights)):
            counts[column[row], np.uint32(of_row[row])] += weights[row]
    return counts


@kernel
def extension_entropies(sample: CodedRows, bitsets: Bitsets, strata: Strata, ivs: Ints) -> Floats:
    """H(target | the groups and one more IV), for each of the IVs."""
    found = np.empty(len(ivs))
    for at, iv in enumerate(ivs):
        if len(strata.grouping.first_rows) * sample.cardinalities[iv] > 2 * len(sample.weights):
            counts = cross_with_dv(sample, strata.target, strata.grouping, ivs[at : at + 1])[1]
        else:
            outcomes = sample.cardinalities[strata.target]
            counts = split_counts(sample, bitsets, strata, iv).reshape(-1, outcomes)
        found[at] = conditional_entropy(counts)
    return found
