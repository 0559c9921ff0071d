"""How much less a clustered sample says about the predictors' effects."""

from collections.abc import Sequence

import numpy as np

from engine.inference.design import Design
from engine.runtime.arrays import Floats, Ints
from engine.smoothing.axes import Axis
from engine.smoothing.terms import product, smooth_side


def design_effect(design: Design, axes: Sequence[Axis], outcome: Axis, weights: Floats) -> float:
    """The most that the clusters multiply the variance of any predictor's score, and at least 1.

    For each it is the mean of the generalised design effects (Rao and Scott 1984). That is large
    for a predictor of whole clusters, and near 1 for one that varies freely within them.
    """
    of_outcome, effects = smooth_side(0, outcome, 3), [1.0]
    rows: Ints = np.arange(len(weights))
    for side in (smooth_side(0, axis, 3) for axis in axes if len(axis.sizes) > 1):
        scores = product([side.basis, of_outcome.basis])
        cells = side.cells.astype(np.int64) * len(of_outcome.basis) + of_outcome.cells
        sizes = np.bincount(cells, weights, len(scores))
        scores = scores - sizes @ scores / sizes.sum()
        clustered = design.totals(rows, cells, weights, len(scores)).covariance(scores).trace()
        if (independent := (sizes @ scores**2).sum()) > 1e-9:
            effects.append(float(clustered / independent))
    return max(effects)
