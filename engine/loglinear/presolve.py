"""Fitting a single table, after removing the cells that its margins fix at their own counts.

Among the cells still free, a slot that has just one fixes that one, and a slot that has no cases
fixes all its cells at zero. Each can set off others, as in the presolve of a linear program
(Andersen and Andersen 1995, Mathematical Programming 71). On sparse data this finds most of the
zeros that an iteration would approach only slowly, and often leaves nothing to iterate on.
"""

import numpy as np

from engine.loglinear.clique_tree import ROOT, WIDTH, CliqueTree
from engine.loglinear.dense import solve_with_warm_start
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Flags, Floats, Ids, Ints
from engine.runtime.compiled import kernel

_MOST_SWEEPS = 100  # cells left free are fitted by iteration


def fit_table(
    tree: CliqueTree, counts: Floats, fit: Floats, unfitted: int, accuracy: Accuracy
) -> bool:
    """Improve the fit of a CliqueTree of one clique in place. Returns whether it converged.

    `counts` has each cell's cases. `fit` and `unfitted` are as `solve` takes them.
    """
    free = free_cells(tree, counts)
    if free.all():
        return solve_with_warm_start(tree, fit, unfitted, accuracy)
    fields, core_fit = _core(tree, counts, fit, free)
    core = CliqueTree(*fields, tree.visits)
    converged = not len(core_fit) or solve_with_warm_start(core, core_fit, unfitted, accuracy)
    _postsolve(tree, counts, free, core, core_fit, fit)
    return converged


@kernel
def free_cells(tree: CliqueTree, counts: Floats) -> Flags:
    links = tree.links.reshape(len(counts), -1)
    cells, occupied = np.zeros(len(tree.observed), np.int32), np.zeros(len(tree.observed), np.int32)
    for cell in range(len(links)):
        for link in range(links.shape[1]):
            cells[np.uint32(links[cell, link])] += 1
            occupied[np.uint32(links[cell, link])] += counts[cell] > 0
    free = np.ones(len(links), np.bool_)
    for _ in range(_MOST_SWEEPS):
        changed = False
        for cell in range(len(links)):
            fixed = False
            for link in range(links.shape[1] if free[cell] else 0):
                slot = np.uint32(links[cell, link])
                fixed |= (cells[slot] == 1) | (occupied[slot] == 0)
            if fixed:
                free[cell], changed = False, True
                for link in range(links.shape[1]):
                    cells[np.uint32(links[cell, link])] -= 1
                    occupied[np.uint32(links[cell, link])] -= counts[cell] > 0
        if not changed:
            break
    return free


@kernel
def _core(
    tree: CliqueTree, counts: Floats, fit: Floats, free: Flags
) -> tuple[tuple[Ints, Ids, Ints, Floats], Floats]:
    """Restrict the tree and the fit to the free cells, and to the slots that they are in."""
    links, cells = tree.links.reshape(len(counts), -1), np.flatnonzero(free)
    width = links.shape[1]
    renumbered: Ids = np.zeros(len(tree.observed) + 1, np.int32)  # a count of earlier kept slots
    for cell in cells:
        for link in range(width):
            renumbered[links[cell, link] + 1] = 1
    for slot in range(len(tree.observed)):
        renumbered[slot + 1] += renumbered[slot]
    bounds = np.empty(len(tree.bounds), np.int64)
    for component in range(len(bounds)):
        bounds[component] = renumbered[tree.bounds[component]]

    kept = np.empty(len(cells) * width, np.int32)
    observed, shares = np.zeros(renumbered[-1]), np.zeros(renumbered[-1])
    for at, cell in enumerate(cells):
        for link in range(width):
            kept[at * width + link] = renumbered[links[cell, link]]
            observed[kept[at * width + link]] += counts[cell]
        shares[kept[at * width]] += fit[cell]
    core_fit = np.empty(len(cells))
    for at, cell in enumerate(cells):
        core_fit[at] = fit[cell] / shares[kept[at * width]]
    cliques = np.array([[0, len(cells), 0, width, bounds[-1], len(observed)]])
    return (cliques, kept, bounds, observed), core_fit


@kernel
def _postsolve(
    tree: CliqueTree, counts: Floats, free: Flags, core: CliqueTree, core_fit: Floats, fit: Floats
) -> None:
    """Fill `fit` from the core's fit in the free cells, and from the counts in the others."""
    width, at = tree.cliques[ROOT, WIDTH], 0
    for cell in range(len(fit)):
        weight = counts[cell]
        if free[cell]:
            weight = core_fit[at] * core.observed[core.links[at * width]]
            at += 1
        fit[cell] = weight / tree.observed[tree.links[cell * width]]
