"""The highest interaction of one small table of predictors by an outcome."""

import math

import numpy as np

from engine.loglinear.counting import conditional_entropy
from engine.loglinear.logistic import fit_logistic, logistic_tree
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Floats

_ACCURACY = Accuracy(gap=1e-7, steps=200)


def interaction_of(counts: Floats) -> tuple[float, int]:
    """The likelihood ratio of the whole table against all its lower terms, and the estimable DF.

    The last axis is the outcome's.
    """
    *shape, outcomes = counts.shape
    table = counts.reshape(-1, outcomes)
    seen = np.flatnonzero(table.any(axis=1))
    table = np.ascontiguousarray(table[seen][:, table.any(axis=0)])
    states, margins = np.unravel_index(seen, shape), []
    for dropped in range(len(shape)):
        others = [at for at in range(len(shape)) if at != dropped]
        keys = np.ravel_multi_index([states[at] for at in others], [shape[at] for at in others])
        margins.append(np.unique(keys, return_inverse=True)[1])
    if len(seen) == math.prod(shape):
        df = math.prod(size - 1 for size in shape)
    else:
        design = np.hstack([np.eye(cells.max() + 1)[cells] for cells in margins])
        df = len(seen) - int(np.linalg.matrix_rank(design.T @ design, hermitian=True))
    if not df or table.shape[1] < 2:
        return 0.0, 0
    tree = logistic_tree(np.array(margins, np.int32), np.full(len(margins), -1), table)
    fit = np.full(table.shape, 1 / table.shape[1])
    bits = fit_logistic(tree, table, fit, len(margins), _ACCURACY)[0] - conditional_entropy(table)
    return max(0.0, 2 * math.log(2) * float(table.sum()) * bits), df * (table.shape[1] - 1)
