"""Fitting a single table, after setting aside the cells whose fit can only be their own count.

Among the cells still open, a slot that has just one settles that one, and a slot that has no cases
settles all its cells at zero. Each can set off others, as in the presolve of a linear program
(Andersen and Andersen 1995, Mathematical Programming 71). On sparse data this finds most of the
zeros that an iteration would only creep towards, and often leaves nothing to iterate on.
"""

import numpy as np

from engine.loglinear.clique_tree import CliqueTree
from engine.loglinear.dense import head_start
from engine.loglinear.solver import Accuracy, solve
from engine.runtime.arrays import Flags, Floats, Ids
from engine.runtime.compiled import kernel

_MOST_SWEEPS = 100  # what is left open is still fitted


def fit_table(
    tree: CliqueTree, counts: Floats, fit: Floats, fresh: int, accuracy: Accuracy
) -> bool:
    """Improve the fit of a CliqueTree of one clique in place. Returns whether it converged.

    `counts` has each cell's cases. `fit` and `fresh` are as `solve` takes them.
    """
    is_open = open_cells(tree, counts)
    if is_open.all():
        return _iterate(tree, fit, fresh, accuracy)
    core, core_fit = _core(tree, counts, fit, is_open)
    converged = not len(core_fit) or _iterate(core, core_fit, fresh, accuracy)
    _put_back(tree, counts, is_open, core, core_fit, fit)
    return converged


def _iterate(tree: CliqueTree, fit: Floats, fresh: int, accuracy: Accuracy) -> bool:
    return solve(tree, fit, 0 if head_start(tree, fit, accuracy) else fresh, accuracy)[1]


@kernel
def open_cells(tree: CliqueTree, counts: Floats) -> Flags:
    links = tree.links.reshape(len(counts), -1)
    cells, occupied = np.zeros(len(tree.observed), np.int32), np.zeros(len(tree.observed), np.int32)
    for cell in range(len(links)):
        for link in range(links.shape[1]):
            cells[np.uint32(links[cell, link])] += 1
            occupied[np.uint32(links[cell, link])] += counts[cell] > 0
    is_open = np.ones(len(links), np.bool_)
    for _ in range(_MOST_SWEEPS):
        changed = False
        for cell in range(len(links)):
            settled = False
            for link in range(links.shape[1] if is_open[cell] else 0):
                slot = np.uint32(links[cell, link])
                settled |= (cells[slot] == 1) | (occupied[slot] == 0)
            if settled:
                is_open[cell], changed = False, True
                for link in range(links.shape[1]):
                    cells[np.uint32(links[cell, link])] -= 1
                    occupied[np.uint32(links[cell, link])] -= counts[cell] > 0
        if not changed:
            break
    return is_open


@kernel
def _core(
    tree: CliqueTree, counts: Floats, fit: Floats, is_open: Flags
) -> tuple[CliqueTree, Floats]:
    """The same model and fit on the open cells alone, with only the slots that they are in."""
    links, cells = tree.links.reshape(len(counts), -1), np.flatnonzero(is_open)
    width = links.shape[1]
    below: Ids = np.zeros(len(tree.observed) + 1, np.int32)  # how many kept slots precede each
    for cell in cells:
        for link in range(width):
            below[links[cell, link] + 1] = 1
    for slot in range(len(tree.observed)):
        below[slot + 1] += below[slot]
    bounds = np.empty(len(tree.bounds), np.int64)
    for component in range(len(bounds)):
        bounds[component] = below[tree.bounds[component]]

    kept = np.empty(len(cells) * width, np.int32)
    observed, shares = np.zeros(below[-1]), np.zeros(below[-1])
    for at, cell in enumerate(cells):
        for link in range(width):
            kept[at * width + link] = below[links[cell, link]]
            observed[kept[at * width + link]] += counts[cell]
        shares[kept[at * width]] += fit[cell]
    core_fit = np.empty(len(cells))
    for at, cell in enumerate(cells):
        core_fit[at] = fit[cell] / shares[kept[at * width]]
    cliques = np.array([[0, len(cells), 0, width, bounds[-1], len(observed)]])
    return CliqueTree(cliques, kept, bounds, observed), core_fit


@kernel
def _put_back(
    tree: CliqueTree,
    counts: Floats,
    is_open: Flags,
    core: CliqueTree,
    core_fit: Floats,
    fit: Floats,
) -> None:
    width, at = tree.cliques[0, 3], 0
    for cell in range(len(fit)):
        weight = counts[cell]
        if is_open[cell]:
            weight = core_fit[at] * core.observed[core.links[at * width]]
            at += 1
        fit[cell] = weight / tree.observed[tree.links[cell * width]]
