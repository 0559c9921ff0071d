"""A fitted distribution held as a tree of tables, and the passes over it.

Each table (a *clique*) lists cells, and the distribution is each cell's probability given its
*separator*: the states that it shares with its parent. One structure serves every fit with loops:

- A directed model is one clique. Its cells are the observed states of the predicting IVs crossed
  with the DV, and its separator is those IVs, whose weights are fixed.
- A small neutral piece is one clique with an empty separator.
- A large neutral piece is the junction tree of its triangulation (Jiroušek and Přeučil 1995, On
  the effective implementation of the iterative proportional fitting procedure).

A *slot* is a cell of a component's margin or a state of a separator. The margins' slots come
first. A cell's *links* are its separator's slot, then its slot in each component that the clique
holds and in each child's separator.
"""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.compiled import kernel


class CliqueTree(NamedTuple):
    """Cliques are listed root first, and parents before children.

    `cliques` has for each: its first cell, its number of cells, its first link, the links in
    each cell, and the first and past-the-last slots of its separator. The i-th component's
    slots are `bounds[i]:bounds[i + 1]`. `observed` has the weight of each slot of a component or
    of the root's separator.
    """

    cliques: Ints
    links: Ids
    bounds: Ints
    observed: Floats


@kernel
def tilt(tree: CliqueTree, fit: Floats, factors: Floats, tilted: Floats) -> float:
    """Multiply the fit by a factor for each of the components' slots, and normalise it again.

    Works from the leaves up: a clique's sums over its separator become factors of its parent.
    Returns the log-likelihood that normalising took away.
    """
    links = tree.links
    factors[tree.bounds[-1] :] = 0.0
    log_scale = 0.0
    for clique in range(len(tree.cliques) - 1, -1, -1):
        first, cells, first_link, width, low, high = tree.cliques[clique]
        for cell in range(cells):
            at = np.uintp(first_link + cell * width)
            value = fit[np.uintp(first + cell)]
            for link in range(np.uintp(1), np.uintp(width)):
                value *= factors[np.uint32(links[at + link])]
            tilted[np.uintp(first + cell)] = value
            factors[np.uint32(links[at])] += value
        for cell in range(cells):
            total = factors[np.uint32(links[np.uintp(first_link + cell * width)])]
            if total > 0:
                tilted[np.uintp(first + cell)] /= total
        if clique > 0:  # rescaled, or a long chain of cliques would overflow
            largest = factors[low:high].max()
            log_scale += np.log(largest)
            for slot in range(low, high):
                factors[slot] /= largest
    taken = 0.0
    for slot in range(tree.cliques[0, 4], tree.cliques[0, 5]):
        taken += tree.observed[slot] * (np.log(factors[slot]) + log_scale)
    return taken


@kernel
def spread_weight(tree: CliqueTree, fit: Floats, fitted: Floats, variances: Floats) -> None:
    """From the root down, find each slot's fitted weight and (roughly) its variance."""
    links = tree.links
    for slot in range(len(fitted)):
        fitted[slot] = tree.observed[slot] if slot >= tree.bounds[-1] else 0.0
        variances[slot] = 0.0
    for clique in range(len(tree.cliques)):
        first, cells, first_link, width, _, _ = tree.cliques[clique]
        for cell in range(cells):
            at = np.uintp(first_link + cell * width)
            share = fit[np.uintp(first + cell)]
            weight = share * fitted[np.uint32(links[at])]
            variance = weight * (1 - share) if len(tree.cliques) == 1 else weight
            for link in range(np.uintp(1), np.uintp(width)):
                fitted[np.uint32(links[at + link])] += weight
                variances[np.uint32(links[at + link])] += variance


@kernel
def curvature(
    tree: CliqueTree, fit: Floats, fitted: Floats, direction: Floats, scores: Floats, change: Floats
) -> None:
    """How fast each slot's fitted weight changes as the log-factors move in a direction.

    This is the Hessian times that direction: the derivative of `tilt`, then of `spread_weight`.
    The separators' part of `direction`, and `scores`, are scratch space.
    """
    links = tree.links
    direction[tree.bounds[-1] :] = 0.0
    for clique in range(len(tree.cliques) - 1, -1, -1):
        first, cells, first_link, width, _, _ = tree.cliques[clique]
        for cell in range(cells):
            at = np.uintp(first_link + cell * width)
            score = 0.0
            for link in range(np.uintp(1), np.uintp(width)):
                score += direction[np.uint32(links[at + link])]
            scores[np.uintp(first + cell)] = score
            direction[np.uint32(links[at])] += fit[np.uintp(first + cell)] * score
    change[:] = 0.0
    for clique in range(len(tree.cliques)):
        first, cells, first_link, width, _, _ = tree.cliques[clique]
        for cell in range(cells):
            at = np.uintp(first_link + cell * width)
            separator = np.uint32(links[at])
            excess = scores[np.uintp(first + cell)] - direction[separator]
            rate = fit[np.uintp(first + cell)] * (fitted[separator] * excess + change[separator])
            for link in range(np.uintp(1), np.uintp(width)):
                change[np.uint32(links[at + link])] += rate
