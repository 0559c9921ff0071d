"""Linear algebra on small dense matrices, without BLAS, whose threads would contend with ours."""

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
def combine(table: Floats, columns: Ints, beta: Floats, out: Floats) -> None:
    """Put Xβ into `out`, for these columns of the table. They are taken four at a time."""
    out[:] = 0.0
    fours = len(columns) // 4 * 4
    for at in range(0, fours, 4):
        a, b = table[columns[at]], table[columns[at + 1]]
        c, d = table[columns[at + 2]], table[columns[at + 3]]
        beta_a, beta_b, beta_c, beta_d = beta[at], beta[at + 1], beta[at + 2], beta[at + 3]
        for row in range(len(out)):
            out[row] += beta_a * a[row] + beta_b * b[row] + beta_c * c[row] + beta_d * d[row]
    for at in range(fours, len(columns)):
        a, beta_a = table[columns[at]], beta[at]
        for row in range(len(out)):
            out[row] += beta_a * a[row]


@kernel_summing_freely
def cross_products(table: Floats, columns: Ints, weights: Floats) -> Floats:
    """X'WX, in blocks of 2 × 4 columns, so that each number loaded is used several times."""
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
                    xa, xb = xa + wx * a[row], xb + wx * b[row]
                    xc, xd = xc + wx * c[row], xd + wx * d[row]
                    ya, yb = ya + wy * a[row], yb + wy * b[row]
                    yc, yd = yc + wy * c[row], yd + wy * d[row]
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
    """Invert in place, by the sweep operator (Goodnight 1979, The American Statistician 33)."""
    size = len(matrix)
    ridges = _RIDGE * np.diag(matrix) + 1e-100
    for at in range(size):
        matrix[at, at] += ridges[at]
    for at in range(size):
        scale, pivot_row = 1 / max(matrix[at, at], ridges[at]), matrix[at]
        pivot_row[at] = 1.0
        for j in range(size):
            pivot_row[j] *= scale
        for i in range(size):
            if i != at:
                row, factor = matrix[i], matrix[i, at]
                row[at] = 0.0
                for j in range(size):
                    row[j] -= factor * pivot_row[j]


@kernel
def restricted(values: Floats, covariance: Floats, first: int, stop: int) -> float:
    """Constrain coefficients `first:stop` to zero, updating the others and `covariance` in place.

    Returns their Wald statistic, which is the quadratic approximation to the rise in deviance
    (Lawless and Singhal 1978, Biometrics 34).
    """
    wald = 0.0
    for at in range(first, stop):
        pivot_row = covariance[at]
        if pivot_row[at] > 0:
            wald += values[at] ** 2 / pivot_row[at]
            for i in range(len(values)):
                if i != at and covariance[i, at]:
                    row, factor = covariance[i], covariance[i, at] / pivot_row[at]
                    values[i] -= factor * values[at]
                    for j in range(len(values)):
                        row[j] -= factor * pivot_row[j]
        values[at] = 0.0
        pivot_row[:] = 0.0
        covariance[:, at] = 0.0
    return wald
