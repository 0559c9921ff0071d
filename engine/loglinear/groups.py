"""Numbering rows by the states of some variables: margins by refinement.

Only combinations that occur get a number, so the cost follows the rows and not the state space.
"""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Codes, Ids, Ints
from engine.runtime.compiled import kernel

_BLOCK = 2048  # rows whose keys stay in the nearest cache


class Grouping(NamedTuple):
    """A partition of the rows. Groups are numbered in order of first appearance."""

    of_row: Ids
    first_rows: Ids


@kernel
def one_group(rows: int) -> Grouping:
    return Grouping(np.zeros(rows, np.int32), np.zeros(min(rows, 1), np.int32))


@kernel
def refine(codes: Codes, cardinalities: Ints, variables: Ints, grouping: Grouping) -> Grouping:
    """Split each group by the states of more variables.

    As many variables as fit are packed into one key per row before the keys are numbered.
    """
    rows = codes.shape[1]
    taken = 0
    while taken < len(variables) and len(grouping.first_rows) < rows:
        keys = grouping.of_row.astype(np.int64)
        span = len(grouping.first_rows)
        while taken < len(variables) and span <= 2**62 // cardinalities[variables[taken]]:
            column = codes[variables[taken]]
            for row in range(rows):
                keys[row] += span * column[row]
            span *= cardinalities[variables[taken]]
            taken += 1
        grouping = _number_directly(keys, span) if span <= 8 * rows else _number_by_hash(keys)
    return grouping


@kernel
def pack(codes: Codes, cardinalities: Ints, variables: Ints) -> Ints:
    """Each row's mixed-radix index among the variables' combinations, which must fit in a word."""
    keys = np.zeros(codes.shape[1], np.int64)
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK]
        for variable in variables:
            column, states = codes[variable, start : start + _BLOCK], cardinalities[variable]
            for row in range(len(block)):
                block[row] = block[row] * states + column[row]
    return keys


@kernel
def split(grouping: Grouping, labels: Ids) -> Grouping:
    """Split each group by a label for each row, which is −1 or more."""
    count = len(grouping.first_rows)
    keys = np.empty(len(labels), np.int64)
    largest = 0
    for row in range(len(labels)):
        keys[row] = grouping.of_row[row] + count * (labels[row] + 1)
        largest = max(largest, keys[row])
    return _number_directly(keys, largest + 1) if largest < 8 * len(keys) else _number_by_hash(keys)


@kernel
def _number_directly(keys: Ints, span: int) -> Grouping:
    group_of_key = np.full(span, -1, np.int32)
    of_row = np.empty(len(keys), np.int32)
    first_rows = np.empty(min(span, len(keys)), np.int32)
    count = 0
    for row in range(len(keys)):
        key = np.uintp(keys[row])
        if group_of_key[key] < 0:
            group_of_key[key], first_rows[count] = count, row
            count += 1
        of_row[row] = group_of_key[key]
    return Grouping(of_row, first_rows[:count])


@kernel
def _number_by_hash(keys: Ints) -> Grouping:
    """Open addressing with Fibonacci hashing (Knuth, TAOCP 3, section 6.4)."""
    bits = 1
    while 1 << bits < 3 * len(keys):
        bits += 1
    row_in_slot = np.full(1 << bits, -1, np.int32)
    of_row = np.empty(len(keys), np.int32)
    first_rows = np.empty(len(keys), np.int32)
    count = 0
    for row in range(len(keys)):
        hashed = np.uint64(keys[row]) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(hashed >> np.uint64(64 - bits))
        while row_in_slot[slot] >= 0 and keys[row_in_slot[slot]] != keys[row]:
            slot = (slot + 1) & (len(row_in_slot) - 1)
        if row_in_slot[slot] < 0:
            row_in_slot[slot], first_rows[count], of_row[row] = row, row, count
            count += 1
        else:
            of_row[row] = of_row[row_in_slot[slot]]
    return Grouping(of_row, first_rows[:count])


@kernel
def number_together(first: Codes, second: Codes, cardinalities: Ints) -> tuple[Ids, Ids, int]:
    """Number the rows of two tables of the same variables alike, the first table's first.

    Returns both tables' numbers, and how many there are.
    """
    rows = first.shape[1]
    both = np.empty((len(first), rows + second.shape[1]), np.uint16)
    for variable in range(len(both)):
        for row in range(rows):
            both[variable, row] = first[variable, row]
        for row in range(second.shape[1]):
            both[variable, rows + row] = second[variable, row]
    grouping = refine(both, cardinalities, np.arange(len(both)), one_group(both.shape[1]))
    return grouping.of_row[:rows], grouping.of_row[rows:], len(grouping.first_rows)
