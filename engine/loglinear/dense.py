"""A warm start for fits of very many small components, by Newton's method on the dense Hessian.

Such components overlap so much that conjugate gradients converge slowly, yet each has only a slot
or two, so the Hessian is small enough to factor. `solve` then confirms the result, or finishes it.
"""

import numpy as np

from engine.loglinear.clique_tree import CliqueTree, distribute
from engine.loglinear.solver import SLOW, Accuracy, extend_step, line_search, rounding_error, solve
from engine.runtime.arrays import Floats
from engine.runtime.blas import one_blas_thread

_LEAST_COMPONENTS = 24
_MOST_SLOTS_EACH = 4
_MOST_ENTRIES = 20_000_000
_STEPS = 60


def solve_with_warm_start(tree: CliqueTree, fit: Floats, unfitted: int, accuracy: Accuracy) -> bool:
    """Like `solve`, after dense Newton steps if they suit the model. Returns `converged`."""
    components, slots = len(tree.bounds) - 1, int(tree.bounds[-1])
    many = components >= _LEAST_COMPONENTS and slots <= _MOST_SLOTS_EACH * components
    if many and len(tree.cliques) == 1 and max(len(fit), slots) * slots <= _MOST_ENTRIES:
        with one_blas_thread():
            unfitted = 0 if _newton(tree, fit, accuracy) else unfitted
    return solve(tree, fit, unfitted, accuracy)[1]


def _newton(tree: CliqueTree, fit: Floats, accuracy: Accuracy) -> float:
    from scipy.linalg import lapack

    slots = int(tree.bounds[-1])
    links = tree.links.reshape(len(fit), -1)
    separators, margins = links[:, 0], links[:, 1:]
    groups = separators - slots
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    design = np.zeros((len(fit), slots))
    np.put_along_axis(design, margins, 1, axis=1)

    def hessian(columns: Floats, shares: Floats, sizes: Floats) -> Floats:
        centred = columns - np.add.reduceat(shares[:, None] * columns, starts)[groups]
        centred *= np.sqrt(shares * sizes)[:, None]
        return centred.T @ centred

    uniform = 1 / np.bincount(groups)[groups]
    _, order, rank, _ = lapack.dpstrf(hessian(design, uniform, np.ones(len(fit))), tol=1e-9)
    independent = order[:rank] - 1
    design, sizes = np.ascontiguousarray(design[:, independent]), tree.observed[separators]
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    noise = rounding_error(tree)
    gain, last_gap, direction = 0.0, np.inf, np.zeros(slots)
    for _ in range(_STEPS if rank else 0):
        distribute(tree, fit, fitted, unused)
        gradient = (tree.observed - fitted)[:slots]
        if (gap := np.abs(gradient).sum()) <= max(accuracy.gap, noise):
            break
        information = hessian(design, fit, sizes)
        information[np.diag_indices(rank)] += 1e-14 * information.diagonal().max()
        _, direction[independent], failed = lapack.dposv(information, gradient[independent])
        if failed:
            break
        gained, full_step = line_search(tree, fit, direction, noise)
        gain += gained
        if full_step and gap > SLOW * last_gap:
            gain += extend_step(tree, fit, direction)
        last_gap = gap
    return gain
