"""Small dense matrices. BLAS would bring its own threads, which only fight with ours."""

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel, kernel_summing_freely

# Keeps the information invertible where separation has taken all the weight off some direction.
_RIDGE = 1e-13
_ROWS_IN_CACHE = 1024


@kernel_summing_freely
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@kernel_summing_freely
def combine(table: Floats, columns: Ints, times: Floats, out: Floats) -> None:
    """The sum of these columns, each times its number."""
    out[:] = 0.0
    fours = len(columns) // 4 * 4
    for at in range(0, fours, 4):
        a, b, c, d = (
            table[columns[at]],
            table[columns[at + 1]],
            table[columns[at + 2]],
            table[columns[at + 3]],
        )
        ta, tb, tc, td = times[at], times[at + 1], times[at + 2], times[at + 3]
        for row in range(len(out)):
            out[row] += ta * a[row] + tb * b[row] + tc * c[row] + td * d[row]
    for at in range(fours, len(columns)):
        a, ta = table[columns[at]], times[at]
        for row in range(len(out)):
            out[row] += ta * a[row]


@kernel_summing_freely
def cross_products(table: Floats, columns: Ints, weights: Floats) -> Floats:
    """X'WX. Two columns meet four at a time, so that each number loaded is used several times."""
    count, last = len(columns), len(columns) - 1
    sums = np.zeros((count + 1, count + 3))
    for start in range(0, len(weights), _ROWS_IN_CACHE):
        span = slice(start, start + _ROWS_IN_CACHE)
        w = weights[span]
        for i in range(0, count, 2):
            x, y = table[columns[i]][span], table[columns[min(i + 1, last)]][span]
            for j in range(0, min(i + 2, count), 4):
                a, b = table[columns[j]][span], table[columns[min(j + 1, last)]][span]
                c = table[columns[min(j + 2, last)]][span]
                d = table[columns[min(j + 3, last)]][span]
                xa = xb = xc = xd = ya = yb = yc = yd = 0.0
                for row in range(len(w)):
                    wx, wy = w[row] * x[row], w[row] * y[row]
                    xa, xb, xc, xd = (
                        xa + wx * a[row],
                        xb + wx * b[row],
                        xc + wx * c[row],
                        xd + wx * d[row],
                    )
                    ya, yb, yc, yd = (
                        ya + wy * a[row],
                        yb + wy * b[row],
                        yc + wy * c[row],
                        yd + wy * d[row],
                    )
                for at, (of_x, of_y) in enumerate(((xa, ya), (xb, yb), (xc, yc), (xd, yd))):
                    sums[i, j + at] += of_x
                    sums[i + 1, j + at] += of_y
    products = np.empty((count, count))
    for i in range(count):
        for j in range(i + 1):
            products[i, j] = products[j, i] = sums[i, j]
    return products


@kernel
def invert(matrix: Floats) -> None:
    """In place, by sweeping each pivot (Goodnight 1979, The American Statistician 33)."""
    size = len(matrix)
    ridges = _RIDGE * np.diag(matrix) + 1e-100
    for at in range(size):
        matrix[at, at] += ridges[at]
    for at in range(size):
        pivot, own = 1 / max(matrix[at, at], ridges[at]), matrix[at]
        own[at] = 1.0
        for j in range(size):
            own[j] *= pivot
        for i in range(size):
            if i != at:
                other, times = matrix[i], matrix[i, at]
                other[at] = 0.0
                for j in range(size):
                    other[j] -= times * own[j]


@kernel
def restricted(values: Floats, covariance: Floats, first: int, stop: int) -> float:
    """Hold these coefficients at zero in a quadratic deviance, in place. Returns what that adds.

    It is their Wald statistic (Lawless and Singhal 1978, Biometrics 34).
    """
    added = 0.0
    for at in range(first, stop):
        own = covariance[at]
        if own[at] > 0:
            added += values[at] ** 2 / own[at]
            for i in range(len(values)):
                if i != at and covariance[i, at]:
                    other, times = covariance[i], covariance[i, at] / own[at]
                    values[i] -= times * values[at]
                    for j in range(len(values)):
                        other[j] -= times * own[j]
        values[at] = 0.0
        own[:] = 0.0
        covariance[:, at] = 0.0
    return added
