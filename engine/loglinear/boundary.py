"""Fits on the boundary: telling cells whose limit is zero from those that are merely small."""

from collections.abc import Callable

import numpy as np

from engine.loglinear.clique_tree import CliqueTree, distribute, tilt, total_weight
from engine.loglinear.dense import solve_with_warm_start
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Flags, Floats

_SMALL = 1e-9  # of the total weight; a fit stops far closer than this
_AGREEMENT = 1e-5


def cell_weights(tree: CliqueTree, fit: Floats) -> Floats:
    """The fitted weight of each cell of each clique."""
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    distribute(tree, fit, fitted, unused)
    separators = [
        tree.links[first : first + cells * width : width]
        for _, cells, first, width, _, _ in tree.cliques
    ]
    return fit * fitted[np.concatenate(separators)]


def vanishing(
    tree: CliqueTree,
    fit: Floats,
    observed: Flags,
    unweighted: Callable[[], CliqueTree],
    accuracy: Accuracy,
) -> Flags:
    """Flag the unobserved cells whose fitted weight tends to zero.

    That depends only on where the data is zero, so the test uses `unweighted`, the same tree with
    equal weight in each observed row. It is fitted from two random starts. A vanishing cell stops
    wherever the solver leaves it, so the two fits differ there, and agree on all other cells.
    """
    weights = cell_weights(tree, fit)
    small: Flags = ~observed & (weights < _SMALL * total_weight(tree))
    if weights[small].any():
        reference, rng = unweighted(), np.random.default_rng(0)
        first, second = (_refitted(reference, len(fit), rng, accuracy) for _ in range(2))
        small &= first < _SMALL * total_weight(reference)
        small &= np.abs(first - second) >= _AGREEMENT * first
    return small


def _refitted(tree: CliqueTree, cells: int, rng: np.random.Generator, accuracy: Accuracy) -> Floats:
    fit = np.ones(cells)
    tilt(tree, fit, rng.uniform(0.8, 1.25, len(tree.observed)), fit)
    accuracy = Accuracy(_SMALL * total_weight(tree) / 1000, accuracy.steps)
    solve_with_warm_start(tree, fit, len(tree.bounds) - 1, accuracy)
    return cell_weights(tree, fit)
