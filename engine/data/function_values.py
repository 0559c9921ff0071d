"""Weights that are the values of a function, and not counts."""

import numpy as np

from engine.data.dataset import Rows

_SUM_TOLERANCE = 1e-9


def sums_to_one(rows: Rows) -> bool:
    return abs(rows.total - 1) <= _SUM_TOLERANCE


def raised(blocks: list[Rows], constant: float) -> tuple[list[Rows], float]:
    """Add the constant to each listed combination, and more if that leaves any below 0.

    Returns the blocks, with a row for each combination, and the amount added.
    """
    merged = []
    for rows in blocks:
        codes, combination = np.unique(rows.codes, axis=1, return_inverse=True)
        merged.append((np.ascontiguousarray(codes), np.bincount(combination.ravel(), rows.weights)))
    added = max(constant, -min(float(values.min()) for _, values in merged))
    return [Rows(codes, np.add(values, added, dtype=np.float64)) for codes, values in merged], added


def scaled(rows: Rows) -> Rows:
    return Rows(rows.codes, rows.weights / rows.total, rows.total)
