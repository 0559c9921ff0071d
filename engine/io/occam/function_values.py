"""Weights that are the values of a function, and not counts."""

import numpy as np

from engine.data.dataset import Rows

_TOLERANCE = 1e-9


def are_proportions(rows: Rows) -> bool:
    """Whether the weights sum to 1, or, as rounded proportions do, to too little for two cases."""
    return abs(rows.total - 1) <= _TOLERANCE or (0 < rows.total < 2 and rows.weights.min() >= 0)


def raised(rows: Rows, least: float) -> Rows:
    """Merge equal rows, and add `least` to each value, or more if one would stay negative."""
    codes, combination = np.unique(rows.codes, axis=1, return_inverse=True)
    values = np.bincount(combination.ravel(), rows.weights)
    added = max(least, -float(values.min()))
    return Rows(np.ascontiguousarray(codes), np.add(values, added, dtype=np.float64), added=added)


def scaled(rows: Rows) -> Rows:
    return Rows(rows.codes, rows.weights / rows.total, rows.total, rows.added)
