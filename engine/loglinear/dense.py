"""A warm start by Newton's method on the whole Hessian, where that is small enough to factor.

Very many small components overlap so much that conjugate gradients converge slowly. And where a few
slots serve very many cells, the Hessian costs less than the passes that they make for each step.
If the steps don't converge, `solve` finishes the fit.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.loglinear.clique_tree import CliqueTree, distribute
from engine.loglinear.solver import (
    SLOW,
    Accuracy,
    extend_step,
    has_stalled,
    line_search,
    rounding_error,
    solve,
)
from engine.runtime.arrays import Floats, Ints
from engine.runtime.blas import one_blas_thread
from engine.runtime.compiled import kernel

_LEAST_COMPONENTS = 24
_MOST_SLOTS_EACH = 4
_MOST_ENTRIES = 20_000_000
_FAST = 0.1  # a step that leaves less than this share of the gap lets its Hessian serve again
_TALL, _CELLS_FOR_EACH_SLOT = 8000, 20  # cells
_MOST_SLOTS_IF_TALL, _MOST_LINKS_OF_GROUP = 600, 80


class Hessian(NamedTuple):
    """That of these `slots` at a fit. It takes a `ridge`, and serves for so many `steps`."""

    slots: Ints
    at: Callable[[Floats], Floats]
    ridge: float
    steps: int


def solve_with_warm_start(tree: CliqueTree, fit: Floats, unfitted: int, accuracy: Accuracy) -> bool:
    """Like `solve`, after dense Newton steps if they suit the model. Returns `converged`."""
    components, slots = len(tree.bounds) - 1, int(tree.bounds[-1])
    many = components >= _LEAST_COMPONENTS and slots <= _MOST_SLOTS_EACH * components
    many = many and max(len(fit), slots) * slots <= _MOST_ENTRIES
    tall = len(fit) >= max(_TALL, _CELLS_FOR_EACH_SLOT * slots) and slots <= _MOST_SLOTS_IF_TALL
    tall = tall and len(fit) * components <= _MOST_LINKS_OF_GROUP * (len(tree.observed) - slots)
    if len(tree.cliques) == 1 and (many or tall):
        with one_blas_thread():
            hessian = (
                _hessian_of_design(tree, len(fit)) if many else hessian_of_links(tree, len(fit))
            )
            gain, converged = _newton(tree, fit, hessian, accuracy)
        if converged:
            return True
        unfitted = 0 if gain else unfitted
    return solve(tree, fit, unfitted, accuracy)[1]


def _hessian_of_design(tree: CliqueTree, cells: int) -> Hessian:
    from scipy.linalg import lapack

    slots = int(tree.bounds[-1])
    links = tree.links.reshape(cells, -1)
    separators, margins = links[:, 0], links[:, 1:]
    groups = separators - slots
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    design = np.zeros((cells, slots))
    np.put_along_axis(design, margins, 1, axis=1)

    def hessian(columns: Floats, sizes: Floats, shares: Floats) -> Floats:
        centred = columns - np.add.reduceat(shares[:, None] * columns, starts)[groups]
        centred *= np.sqrt(shares * sizes)[:, None]
        return centred.T @ centred

    uniform = 1 / np.bincount(groups)[groups]
    _, order, rank, _ = lapack.dpstrf(hessian(design, np.ones(cells), uniform), tol=1e-9)
    independent = order[:rank] - 1
    design, sizes = np.ascontiguousarray(design[:, independent]), tree.observed[separators]
    return Hessian(independent, partial(hessian, design, sizes), 1e-14, 60)


def hessian_of_links(tree: CliqueTree, cells: int) -> Hessian:
    columns = _columns(tree, cells)
    return Hessian(np.flatnonzero(columns >= 0), partial(_linked_hessian, tree, columns), 1e-10, 20)


@kernel
def _columns(tree: CliqueTree, cells: int) -> Ints:
    """Number the slots. A baseline gets −1: only groups' first cells have it, and the slots of the
    other cells of those groups can make up for it, since no other group has them.
    """
    links, used = tree.links.reshape(cells, -1), np.zeros(tree.bounds[-1], np.int64)
    baseline_of, first = np.full(len(used), -1), 0
    for cell in range(cells):
        if links[cell, 0] != links[first, 0]:
            first = cell
        for link in range(1, links.shape[1] if cell > first else 0):
            slot, baseline = links[cell, link], links[first, link]
            if baseline_of[slot] >= 0 and baseline_of[slot] != baseline:
                used[baseline] = used[baseline_of[slot]] = 1
            used[slot], baseline_of[slot] = 1, baseline
    columns: Ints = np.cumsum(used) * used - 1
    return columns


@kernel
def _linked_hessian(tree: CliqueTree, columns: Ints, fit: Floats) -> Floats:
    """Add up each group's multinomial covariance, for each pair of its links."""
    links, size = tree.links.reshape(len(fit), -1), columns.max() + 1
    half, count, group = np.zeros((size, size)), 0, -1
    seen, shares = np.empty(links.size, np.uint32), np.empty(links.size)
    for cell in range(len(fit)):
        if links[cell, 0] != group:
            count, group = 0, links[cell, 0]
        weight, earlier = tree.observed[group] * fit[cell], count
        variance = weight * (1 - fit[cell])
        for link in range(1, links.shape[1]):
            column = columns[np.uint32(links[cell, link])]
            if column >= 0:
                line = half[column]
                for at in range(np.uintp(earlier)):
                    line[seen[at]] -= weight * shares[at]
                for at in range(np.uintp(earlier), np.uintp(count)):
                    line[seen[at]] += variance
                line[column] += variance / 2
                seen[count], shares[count] = column, fit[cell]
                count += 1
    return half + half.T


def _newton(
    tree: CliqueTree, fit: Floats, hessian: Hessian, accuracy: Accuracy
) -> tuple[float, bool]:
    from scipy.linalg import lapack

    slots, free = int(tree.bounds[-1]), hessian.slots
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    noise = rounding_error(tree)
    gain, last_gap, direction, factor = 0.0, np.inf, np.zeros(slots), None
    for _ in range(hessian.steps if len(free) else 0):
        distribute(tree, fit, fitted, unused)
        gradient = (tree.observed - fitted)[:slots]
        gap = np.abs(gradient).sum()
        if gap <= max(accuracy.gap, noise) or has_stalled(tree, gap, last_gap):
            return gain, True
        if factor is None or gap > _FAST * last_gap:
            information = hessian.at(fit)
            tree.visits[0] += len(tree.links) * len(tree.bounds) // 2 + len(free) ** 3 // 30
            information[np.diag_indices(len(free))] += hessian.ridge * information.diagonal().max()
            factor, failed = lapack.dpotrf(information)
            if failed:
                break
        direction[free] = lapack.dpotrs(factor, gradient[free])[0]
        gained, full_step = line_search(tree, fit, direction, noise)
        gain += gained
        if full_step and gap > SLOW * last_gap:
            gain += extend_step(tree, fit, direction)
        last_gap = gap
    return gain, False
