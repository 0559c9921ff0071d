"""The design matrix of some terms, which is never written out.

A row of it is each term's basis at that row's cell. So its products are tallies by cell, and a
block of the Hessian is a two-way table of weights between two bases.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Bytes, Floats, Ints
from engine.runtime.compiled import kernel, kernel_summing_freely
from engine.runtime.threads import spread
from engine.smoothing.terms import Term

_AT_ONCE = 4  # tables that one pass fills, so that no addition waits for the one before


class Design(NamedTuple):
    """Each term's cell for each row, its number of cells, and where its basis and columns start."""

    cells: Bytes
    sizes: Ints
    bases: Floats
    basis_starts: Ints
    starts: Ints


def design_of(terms: Sequence[Term], rows: int) -> Design:
    cells = np.empty((len(terms), rows), np.uint8)
    for at, term in enumerate(terms):
        cells[at] = term.cells(rows)
    sizes, widths = np.array([term.basis.shape for term in terms], np.int64).T.copy()
    bases = np.concatenate([term.basis.ravel() for term in terms])
    return Design(cells, sizes, bases, _starts(sizes * widths), _starts(widths))


def _starts(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths)])


def times(design: Design, coefficients: Floats) -> Floats:
    """X·b, for each row b of the coefficients."""
    terms, rows = design.cells.shape
    sums, coefficients = np.zeros((len(coefficients), rows)), np.ascontiguousarray(coefficients)

    def add(span: Sequence[int]) -> None:
        _add_tables(design, coefficients, span[0], span[-1] + 1, sums)

    list(spread(add, range(rows), terms * len(sums) // 2))
    return sums


def transposed_times(design: Design, values: Floats) -> Floats:
    """Xᵀ·v, for each row v of the values."""
    sums, values = np.zeros((len(values), design.starts[-1])), np.ascontiguousarray(values)

    def add(span: Sequence[int]) -> None:
        _add_tallies(design, values, span[0], span[-1] + 1, sums)

    list(spread(add, range(len(design.cells)), values.size // 2))
    return sums


def crossed(left: Design, right: Design, weights: Floats) -> Floats:
    """Lᵀ·diag(weights)·R."""
    blocks, weights = np.zeros((left.starts[-1], right.starts[-1])), np.ascontiguousarray(weights)
    symmetric = left is right

    def add(span: Sequence[int]) -> None:
        for term in span:
            _add_blocks(
                left, term, right, term + 1 if symmetric else len(right.cells), weights, blocks
            )

    list(spread(add, range(len(left.cells)), right.cells.size // 4))
    return np.where(np.tri(len(blocks), dtype=np.bool_), blocks, blocks.T) if symmetric else blocks


@kernel
def _basis(design: Design, term: int) -> Floats:
    flat = design.bases[design.basis_starts[term] : design.basis_starts[term + 1]]
    return flat.reshape(design.sizes[term], design.starts[term + 1] - design.starts[term])


@kernel_summing_freely
def _add_tables(design: Design, coefficients: Floats, first: int, end: int, sums: Floats) -> None:
    table = np.empty(256)
    for term in range(len(design.cells)):
        basis, cells = _basis(design, term), design.cells[term, first:end]
        for contrast in range(len(sums)):
            own, out = coefficients[contrast, design.starts[term] :], sums[contrast, first:end]
            for cell in range(len(basis)):
                total = 0.0
                for column in range(basis.shape[1]):
                    total += basis[cell, column] * own[column]
                table[cell] = total
            for row in range(len(cells)):
                out[row] += table[cells[row]]


@kernel
def tally(cells: Bytes, values: Floats, size: int) -> Floats:
    """Sum the values by cell."""
    tables = np.zeros((_AT_ONCE, size))
    whole = len(cells) - len(cells) % _AT_ONCE
    for block in range(whole // _AT_ONCE):
        for lane in range(_AT_ONCE):
            row = np.uint64(block * _AT_ONCE + lane)
            tables[lane, cells[row]] += values[row]
    for last in range(whole, len(cells)):
        tables[0, cells[last]] += values[last]
    for lane in range(1, _AT_ONCE):
        for cell in range(size):
            tables[0, cell] += tables[lane, cell]
    sums: Floats = tables[0]
    return sums


@kernel
def _add_tallies(design: Design, values: Floats, first: int, end: int, sums: Floats) -> None:
    for term in range(first, end):
        basis = _basis(design, term)
        for contrast in range(len(sums)):
            table = tally(design.cells[term], values[contrast], len(basis))
            own = sums[contrast, design.starts[term] :]
            for cell in range(len(basis)):
                for column in range(basis.shape[1]):
                    own[column] += table[cell] * basis[cell, column]


@kernel_summing_freely
def _add_blocks(
    left: Design, term: int, right: Design, others: int, weights: Floats, blocks: Floats
) -> None:
    """Fill in the blocks between one term of the left and the first `others` of the right."""
    cells, basis, height = left.cells[term], _basis(left, term), left.sizes[term]
    half = np.zeros((height, right.starts[others]))  # the tables, times the right's bases
    for first in range(0, others, _AT_ONCE):
        last = min(first + _AT_ONCE, others) - 1
        tables = np.zeros((height, _AT_ONCE, right.sizes[first : last + 1].max()))
        a, b = right.cells[first], right.cells[min(first + 1, last)]
        c, d = right.cells[min(first + 2, last)], right.cells[last]
        for row in range(len(cells)):
            cell, weight = cells[row], weights[row]
            tables[cell, 0, a[row]] += weight
            tables[cell, 1, b[row]] += weight
            tables[cell, 2, c[row]] += weight
            tables[cell, 3, d[row]] += weight
        for other in range(first, last + 1):
            theirs, start = _basis(right, other).T.copy(), right.starts[other]
            for cell in range(height):
                for column in range(len(theirs)):
                    total = 0.0
                    for their_cell in range(theirs.shape[1]):
                        total += (
                            tables[cell, other - first, their_cell] * theirs[column, their_cell]
                        )
                    half[cell, start + column] = total
    for cell in range(height):
        for column in range(basis.shape[1]):
            value = basis[cell, column]
            if value != 0:
                out = blocks[left.starts[term] + column]
                for their_column in range(half.shape[1]):
                    out[their_column] += value * half[cell, their_column]
