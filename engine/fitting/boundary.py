"""Telling the cells of a fit whose limit is zero from those that are merely small."""

import numpy as np

from engine.arrays import Flags, Floats
from engine.fitting.solver import Accuracy, solve
from engine.fitting.tree import Tree, spread_weight, tilt

_SMALL = 1e-9  # of the total weight; a fit stops far closer than this
_AGREEMENT = 1e-5


def cell_weights(tree: Tree, fit: Floats) -> Floats:
    """The fitted weight of each cell of each clique."""
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    spread_weight(tree, fit, fitted, unused)
    separators = [
        tree.links[first : first + cells * width : width]
        for _, cells, first, width, _, _ in tree.cliques
    ]
    return fit * fitted[np.concatenate(separators)]


def vanishing(tree: Tree, fit: Floats, observed: Flags, accuracy: Accuracy) -> Flags:
    """The cells on their way to zero, which no observed cell is.

    They stop wherever the solver happened to leave them, while all others have one right value.
    So the fit is repeated from another start, and small cells that come out differently vanish.
    """
    weights = cell_weights(tree, fit)
    small: Flags = ~observed & (weights < _SMALL * tree.observed[: tree.bounds[1]].sum())
    if weights[small].any():
        again = np.ones(len(fit))
        factors = np.random.default_rng(0).uniform(0.5, 2, len(tree.observed))
        tilt(tree, again, factors, again)
        solve(tree, again, len(tree.bounds) - 1, accuracy)
        small &= np.abs(cell_weights(tree, again) - weights) >= _AGREEMENT * weights
    return small
