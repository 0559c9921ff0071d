"""Scoring subsets by a quadratic approximation of the deviance, with no pass over the cases.

This is how R's BMA chooses what to fit (Lawless and Singhal 1978, Biometrics 34).
"""

import numpy as np

from engine.analyses.logistic.kernels.algebra import dot
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel


@kernel
def approximate_deviances(information: Floats, z: Floats, starts: Ints, subsets: Ints) -> Floats:
    """For each subset, the least of β'Iβ − 2β'z over its own coefficients, by Cholesky's method."""
    found, size = np.empty(len(subsets)), len(z)
    lower, solved, columns = np.empty((size, size)), np.empty(size), np.zeros(size, np.int64)
    for at, subset in enumerate(subsets):
        count = 1
        for predictor in range(len(starts) - 1):
            for column in range(starts[predictor], starts[predictor + 1]):
                if subset >> predictor & 1:
                    columns[count], count = column, count + 1
        for i in range(count):
            row, given = lower[i], information[columns[i]]
            for j in range(i):
                row[j] = (given[columns[j]] - dot(row[:j], lower[j, :j])) / lower[j, j]
            row[i] = np.sqrt(max(given[columns[i]] - dot(row[:i], row[:i]), 1e-12))
            solved[i] = (z[columns[i]] - dot(row[:i], solved[:i])) / row[i]
        found[at] = -dot(solved[:count], solved[:count])
    return found
