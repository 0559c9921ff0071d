"""Telling the cells of a fit whose limit is zero from those that are merely small."""

from collections.abc import Callable

import numpy as np

from engine.loglinear.clique_tree import CliqueTree, spread_weight, tilt
from engine.loglinear.dense import head_start
from engine.loglinear.solver import Accuracy, solve
from engine.runtime.arrays import Flags, Floats

_SMALL = 1e-9  # of the total weight; a fit stops far closer than this
_AGREEMENT = 1e-5


def cell_weights(tree: CliqueTree, fit: Floats) -> Floats:
    """The fitted weight of each cell of each clique."""
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    spread_weight(tree, fit, fitted, unused)
    separators = [
        tree.links[first : first + cells * width : width]
        for _, cells, first, width, _, _ in tree.cliques
    ]
    return fit * fitted[np.concatenate(separators)]


def vanishing(
    tree: CliqueTree,
    fit: Floats,
    observed: Flags,
    evened: Callable[[], CliqueTree],
    accuracy: Accuracy,
) -> Flags:
    """The cells on their way to zero, which no observed cell is.

    Which they are depends only on where the data is zero, so `evened` gives the same tree with the
    same weight in each observed row. There, vanishing cells stop wherever the solver happens to
    leave them, while all others have one right value. So it is fitted from two starts, and small
    cells that come out differently vanish.
    """
    weights = cell_weights(tree, fit)
    small: Flags = ~observed & _small(tree, weights)
    if weights[small].any():
        even, rng = evened(), np.random.default_rng(0)
        first, second = (_refitted(even, len(fit), rng, accuracy) for _ in range(2))
        small &= _small(even, first) & (np.abs(first - second) >= _AGREEMENT * first)
    return small


def _small(tree: CliqueTree, weights: Floats) -> Flags:
    small: Flags = weights < _SMALL * tree.observed[: tree.bounds[1]].sum()
    return small


def _refitted(tree: CliqueTree, cells: int, rng: np.random.Generator, accuracy: Accuracy) -> Floats:
    fit = np.ones(cells)
    tilt(tree, fit, rng.uniform(0.8, 1.25, len(tree.observed)), fit)
    total = tree.observed[: tree.bounds[1]].sum()
    accuracy = Accuracy(float(_SMALL * total / 1000), accuracy.steps)
    solve(tree, fit, 0 if head_start(tree, fit, accuracy) else len(tree.bounds) - 1, accuracy)
    return cell_weights(tree, fit)
