"""Scoring many pairs of sides by the residuals, each pair as if it were the only term.

The scores are rough log Bayes factors, which only choose the candidates for the exact ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Bytes, Floats, Ints
from engine.runtime.compiled import kernel_summing_freely

_VARIANCES = (0.002, 0.02, 0.2)  # of a smooth term's coefficients; the best counts
QUADRANT_VARIANCE = 0.25


class Sides(NamedTuple):
    """Each side's level for each row, and its `columns` and `splits` as rows of padded arrays.

    `counts` has its numbers of levels, of columns and of splits. A split is 1 at the levels inside.
    """

    cells: Bytes
    columns: Floats
    splits: Floats
    counts: Ints


def sides_of(
    cells: Sequence[Bytes], bases: Sequence[Floats], splits: Sequence[Floats] = ()
) -> Sides:
    splits = splits or [np.zeros((0, len(basis))) for basis in bases]
    counts = np.array(
        [(*basis.shape, len(each)) for basis, each in zip(bases, splits, strict=True)]
    )
    levels, most_columns, most_splits = counts.max(axis=0)
    columns, padded = (np.zeros((len(cells), n, levels)) for n in (most_columns, most_splits))
    for at, (own_levels, own_columns, own_splits) in enumerate(counts):
        columns[at, :own_columns, :own_levels] = bases[at].T
        padded[at, :own_splits, :own_levels] = splits[at]
    return Sides(np.array(cells), columns, padded, counts)


@kernel_summing_freely
def score_pairs(
    left: Sides, right: Sides, pairs: Ints, residuals: Floats, information: Floats
) -> Floats:
    """For each pair: its score as a smooth term, that of its best quadrants, and their splits."""
    found, contrasts = np.zeros((len(pairs), 4)), len(residuals)
    tables = np.empty((contrasts, left.columns.shape[2], right.columns.shape[2], 2))
    room = max(left.columns.shape[2], right.columns.shape[2]) + 1
    half, sums = np.empty((room, room, 2)), np.empty((contrasts, room, room, 2))
    for at in range(len(pairs)):
        a, b = pairs[at]
        tables[:] = 0
        for contrast in range(contrasts):
            first, second, table = left.cells[a], right.cells[b], tables[contrast]
            own_residuals, own_information = residuals[contrast], information[contrast]
            for row in range(len(first)):
                i, j = first[row], second[row]
                residual, weight = own_residuals[row], own_information[row]
                table[i, j, 0] += residual
                table[i, j, 1] += weight
        (levels_a, columns_a, splits_a), (levels_b, columns_b, splits_b) = (
            left.counts[a],
            right.counts[b],
        )
        _project(
            tables,
            left.columns[a, :columns_a],
            right.columns[b, :columns_b],
            levels_a,
            levels_b,
            half,
            sums,
        )
        found[at, 0] = _smooth_score(sums, columns_a, columns_b)
        if splits_a and splits_b:
            _project(
                tables,
                left.splits[a, :splits_a],
                right.splits[b, :splits_b],
                levels_a,
                levels_b,
                half,
                sums,
            )
            found[at, 1], found[at, 2], found[at, 3] = _best_quadrants(
                sums, splits_a - 1, splits_b - 1
            )
    return found


@kernel_summing_freely
def _project(
    tables: Floats, left: Floats, right: Floats, height: int, width: int, half: Floats, sums: Floats
) -> None:
    """Put in `sums` the slope and the information of each product of a left and a right column."""
    for contrast in range(len(tables)):
        for i in range(height):
            for b in range(len(right)):
                slope = information = 0.0
                for j in range(width):
                    slope += tables[contrast, i, j, 0] * right[b, j]
                    information += tables[contrast, i, j, 1] * right[b, j] ** 2
                half[b, i, 0], half[b, i, 1] = slope, information
        for a in range(len(left)):
            for b in range(len(right)):
                slope = information = 0.0
                for i in range(height):
                    slope += half[b, i, 0] * left[a, i]
                    information += half[b, i, 1] * left[a, i] ** 2
                sums[contrast, a, b, 0], sums[contrast, a, b, 1] = slope, information


@kernel_summing_freely
def _smooth_score(sums: Floats, height: int, width: int) -> float:
    best = -np.inf
    for variance in _VARIANCES:
        score = 0.0
        for contrast in range(len(sums)):
            for a in range(height):
                widening = 1.0
                for b in range(width):
                    ratio = 1 + variance * sums[contrast, a, b, 1]
                    score += variance * sums[contrast, a, b, 0] ** 2 / ratio
                    widening *= ratio
                score -= np.log(widening)
        best = max(best, score / 2)
    return best


@kernel_summing_freely
def _best_quadrants(sums: Floats, all_a: int, all_b: int) -> tuple[float, int, int]:
    """The score and the splits of the best 2 × 2 table. The last split has every level inside."""
    best, best_a, best_b = -1.0, 0, 0
    for a in range(all_a):
        for b in range(all_b):
            gain = 0.0
            for contrast in range(len(sums)):
                for slope, information in _quadrants(sums, contrast, a, b, all_a, all_b):
                    gain += slope**2 / (information + 1 / QUADRANT_VARIANCE)
            if gain > best:
                best, best_a, best_b = gain, a, b
    for contrast in range(len(sums)):
        for _, information in _quadrants(sums, contrast, best_a, best_b, all_a, all_b):
            best -= np.log1p(QUADRANT_VARIANCE * max(information, 0.0))
    return best / 2, best_a, best_b


@kernel_summing_freely
def _quadrants(
    sums: Floats, contrast: int, a: int, b: int, all_a: int, all_b: int
) -> tuple[tuple[float, float], ...]:
    """The slope and the information in each quadrant."""
    slope, information = sums[contrast, a, b, 0], sums[contrast, a, b, 1]
    slope_a, information_a = sums[contrast, a, all_b, 0], sums[contrast, a, all_b, 1]
    slope_b, information_b = sums[contrast, all_a, b, 0], sums[contrast, all_a, b, 1]
    rest = (
        sums[contrast, all_a, all_b, 0] - slope_a - slope_b + slope,
        sums[contrast, all_a, all_b, 1] - information_a - information_b + information,
    )
    only_a = (slope_a - slope, information_a - information)
    return (slope, information), only_a, (slope_b - slope, information_b - information), rest
