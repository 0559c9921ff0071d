"""Which cases a logistic model predicts perfectly, and what it can then still estimate.

A model is separated if some direction b has (2y − 1)·xb ≥ 0 in every case, and > 0 in one (Albert
and Anderson 1984, Biometrika 71). Its limit is the fit to the other cases.
"""

from typing import Any, NamedTuple

import numpy as np

from engine.analyses.logistic.kernels.newton import Observations, Solution, deviance_tolerance
from engine.runtime.arrays import Flags, Floats

_NULL = 1e-10  # of the largest singular value
_TOLERANCE = 1e-7


class Limit(NamedTuple):
    """A fit's limit. Its coefficients may diverge along the columns of `undetermined`."""

    separated: Flags
    undetermined: Floats
    covariance: Floats


def limit_of(cases: Observations, solution: Solution) -> Limit:
    separated, size = np.zeros(len(cases.signs), np.bool_), len(solution.columns)
    if solution.regular:
        return Limit(separated, np.empty((size, 0)), solution.covariance)
    design = cases.columns[solution.columns].T
    negligible = 1e4 * deviance_tolerance(float(cases.weights.sum()))
    suspects = cases.weights * solution.misses < negligible  # as every separated case's loss is
    units = design / np.linalg.norm(design, axis=1, keepdims=True)  # so that no outlier dominates
    null_space = _row_and_null_spaces(units[~suspects])[1]
    margins = cases.signs[suspects, None] * (units[suspects] @ null_space)
    separated[suspects] = _can_be_positive(margins, solution.values @ null_space)
    basis, undetermined = _row_and_null_spaces(units[~separated])
    variances = (cases.weights * solution.misses * (1 - solution.misses))[~separated]
    triangle = np.linalg.qr(np.sqrt(variances)[:, None] * (design[~separated] @ basis), mode="r")
    root = basis @ np.linalg.pinv(triangle, rtol=0) if basis.size else basis
    return Limit(separated, undetermined, root @ root.T)


def _row_and_null_spaces(rows: Floats) -> tuple[Floats, Floats]:
    padded = np.vstack([rows, np.zeros((rows.shape[1],) * 2)])
    _, singular_values, directions = np.linalg.svd(np.linalg.qr(padded, mode="r"))
    nonzero = singular_values > _NULL * singular_values[0]
    return directions[nonzero].T, directions[~nonzero].T


def _can_be_positive(margins: Floats, guess: Floats) -> Flags:
    """Flag each row that some direction makes positive, while it makes none negative."""
    lengths = np.linalg.norm(margins, axis=1)
    positive: Flags = lengths > _TOLERANCE
    rows = margins[positive] / lengths[positive, None]
    if (rows @ guess > 1e-12 * np.linalg.norm(guess)).all():
        return positive
    from scipy import optimize, sparse  # slow to import, and seldom needed

    distinct, of_row = np.unique(rows.round(12), axis=0, return_inverse=True)
    count, size = distinct.shape
    # As many margins as possible are pushed to their cap of 1 (Konis 2007, Oxford thesis, ch. 4).
    constraints: Any = sparse.hstack([sparse.coo_array(-distinct), sparse.eye_array(count)])
    solved = optimize.linprog(
        np.r_[np.zeros(size), -np.ones(count)],
        constraints,
        np.zeros(count),
        bounds=[(None, None)] * size + [(0, 1)] * count,
    )
    positive[positive] = (solved.x[size:] > 0.5)[of_row.ravel()] if solved.x is not None else True
    return positive
