"""A head start for fits of very many small components, by Newton's method on the whole Hessian.

Such components overlap so much that conjugate gradients crawl, yet each has only a slot or two, so
the Hessian is small enough to factor. The usual solver then confirms the result, or finishes it.
"""

import threading
from functools import cache
from typing import Any

import numpy as np

from engine.loglinear.clique_tree import CliqueTree, spread_weight
from engine.loglinear.solver import Accuracy, follow, rounding, step_along
from engine.runtime.arrays import Floats

_LEAST_COMPONENTS = 24
_MOST_SLOTS_EACH = 4
_MOST_ENTRIES = 20_000_000
_STEPS = 60
_blas_lock = threading.Lock()  # the limit on threads is global


def head_start(tree: CliqueTree, fit: Floats, accuracy: Accuracy) -> float:
    """Improve a fit of one clique in place, if it is of that kind. Returns the gain."""
    components, slots = len(tree.bounds) - 1, int(tree.bounds[-1])
    many = components >= _LEAST_COMPONENTS and slots <= _MOST_SLOTS_EACH * components
    if not many or len(tree.cliques) > 1 or max(len(fit), slots) * slots > _MOST_ENTRIES:
        return 0.0
    # NumPy and SciPy each have a pool of threads, and on matrices this small they only fight.
    with _blas_lock, _blas().limit(limits=1):
        return _newton(tree, fit, accuracy)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  # slow to import, but must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _newton(tree: CliqueTree, fit: Floats, accuracy: Accuracy) -> float:
    from scipy.linalg import lapack

    slots = int(tree.bounds[-1])
    links = tree.links.reshape(len(fit), -1)
    groups = links[:, 0] - slots
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    design = np.zeros((len(fit), slots))
    np.put_along_axis(design, links[:, 1:], 1, axis=1)

    def hessian(columns: Floats, shares: Floats, sizes: Floats) -> Floats:
        centred = columns - np.add.reduceat(shares[:, None] * columns, starts)[groups]
        centred *= np.sqrt(shares * sizes)[:, None]
        return centred.T @ centred

    even = 1 / np.bincount(groups)[groups]
    _, order, rank, _ = lapack.dpstrf(hessian(design, even, np.ones(len(fit))), tol=1e-9)
    independent = order[:rank] - 1
    design, sizes = np.ascontiguousarray(design[:, independent]), tree.observed[links[:, 0]]
    fitted, unused = np.empty(len(tree.observed)), np.empty(len(tree.observed))
    noise = rounding(tree)
    gain, last_gap, direction = 0.0, np.inf, np.zeros(slots)
    for _ in range(_STEPS if rank else 0):
        spread_weight(tree, fit, fitted, unused)
        errors = (tree.observed - fitted)[:slots]
        if (gap := np.abs(errors).sum()) <= max(accuracy.gap, noise):
            break
        curvature = hessian(design, fit, sizes)
        curvature[np.diag_indices(rank)] += 1e-14 * curvature.diagonal().max()
        _, direction[independent], failed = lapack.dposv(curvature, errors[independent])
        if failed:
            break
        gained, whole = step_along(tree, fit, direction, noise)
        gain += gained
        if whole and gap > 0.2 * last_gap:
            gain += follow(tree, fit, direction)
        last_gap = gap
    return gain
