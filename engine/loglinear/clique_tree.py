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

# The columns of `CliqueTree.cliques`. WIDTH is the number of links in each cell, and the
# separator's slots run from SEPARATOR_START up to SEPARATOR_STOP.
FIRST_CELL, CELLS, FIRST_LINK, WIDTH, SEPARATOR_START, SEPARATOR_STOP = range(6)
ROOT = 0


class CliqueTree(NamedTuple):
    """A model's structure and observed margins. `cliques` lists parents before their children.

    The i-th component's slots are `bounds[i]:bounds[i + 1]`. `observed` has the weight of each slot
    of a component or of the root's separator. The passes count their `visits` to links, which a
    search holds to its allowance of work.
    """

    cliques: Ints
    links: Ids
    bounds: Ints
    observed: Floats
    visits: Ints


@kernel
def total_weight(tree: CliqueTree) -> float:
    return float(tree.observed[: tree.bounds[1]].sum())


@kernel
def tilt(tree: CliqueTree, fit: Floats, factors: Floats, tilted: Floats) -> float:
    """Multiply the fit by a factor for each of the components' slots, and normalise it again.

    This is the collect pass: a clique's sums over its separator become factors of its parent.
    Returns the log normalising constant, summed over the cases.
    """
    links = tree.links
    tree.visits[0] += len(links)
    factors[tree.bounds[-1] :] = 0.0
    log_scale = 0.0
    for clique in range(len(tree.cliques) - 1, -1, -1):
        first, cells, first_link, width, start, stop = tree.cliques[clique]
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
        if clique > ROOT:  # rescaled, or a long chain of cliques would overflow
            largest = factors[start:stop].max()
            log_scale += np.log(largest)
            for slot in range(start, stop):
                factors[slot] /= largest
    log_normaliser = 0.0
    for slot in range(tree.cliques[ROOT, SEPARATOR_START], tree.cliques[ROOT, SEPARATOR_STOP]):
        log_normaliser += tree.observed[slot] * (np.log(factors[slot]) + log_scale)
    return log_normaliser


@kernel
def distribute(tree: CliqueTree, fit: Floats, fitted: Floats, variances: Floats) -> None:
    """The distribute pass: find each slot's fitted weight and (roughly) its variance."""
    links = tree.links
    tree.visits[0] += len(links)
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
def hessian_product(
    tree: CliqueTree,
    fit: Floats,
    fitted: Floats,
    direction: Floats,
    scores: Floats,
    product: Floats,
) -> None:
    """Put the Hessian times `direction`, a change in the log-factors, into `product`.

    That is the rate of change of the fitted weights: the derivative of `tilt`, then `distribute`.
    The separators' part of `direction`, and `scores`, are scratch space.
    """
    links = tree.links
    tree.visits[0] += 2 * len(links)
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
    product[:] = 0.0
    for clique in range(len(tree.cliques)):
        first, cells, first_link, width, _, _ = tree.cliques[clique]
        for cell in range(cells):
            at = np.uintp(first_link + cell * width)
            separator = np.uint32(links[at])
            centred = scores[np.uintp(first + cell)] - direction[separator]
            rate = fit[np.uintp(first + cell)] * (fitted[separator] * centred + product[separator])
            for link in range(np.uintp(1), np.uintp(width)):
                product[np.uint32(links[at + link])] += rate
