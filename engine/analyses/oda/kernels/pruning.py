"""Pruning classification trees, and trying every pair of branches under one root.

A tree is an array with a row for each node, in post-order. The row has the `SIZE` of its subtree,
its split's `P`, and from `CONFUSION` on the 2 × 2 confusion table that it would have as a leaf.
"""

import math

import numpy as np

from engine.runtime.arrays import Flags, Floats, Ints
from engine.runtime.compiled import kernel

SIZE, P, CONFUSION = range(3)
ESS_TIE = 1e-15
_P_TIE = 1e-12  # relative


@kernel
def sidak(alpha: float, tests: int) -> float:
    """The per-test level that gives a familywise `alpha` (Šidák 1967, JASA 62)."""
    return alpha if tests <= 1 else -math.expm1(math.log1p(-alpha) / tests)


@kernel
def meets(p: float, limit: float) -> bool:
    return p <= limit * (1 + _P_TIE)


@kernel
def pruned(tree: Floats, alpha: float, pruning: bool) -> tuple[Flags, float, int]:
    """Prune by a step-down Šidák test, then drop the splits that add no ESS, from the leaves up.

    Returns which nodes still split, the tree's ESS/100, and its number of leaves.
    """
    splits = tree[:, SIZE] > 1
    if pruning:
        ps = np.sort(tree[:, P][splits])
        for rank, p in enumerate(ps):
            if not meets(p, sidak(alpha, len(ps) - rank)):
                for node in np.flatnonzero(splits & (tree[:, P] >= p * (1 - _P_TIE))):
                    splits[node + 1 - int(tree[node, SIZE]) : node + 1] = False
                break
    tables = tree[:, CONFUSION:].copy()
    for node in np.flatnonzero(splits):
        _add_branches(tree, tables, int(node))
    whole = tables[-1].copy()
    for node in np.flatnonzero(splits[:-1] & pruning):
        _add_branches(tree, tables, int(node))
        without = whole - tables[node] + tree[node, CONFUSION:]
        if _ess(without) >= _ess(whole) - ESS_TIE:
            whole, tables[node] = without, tree[node, CONFUSION:]
            splits[node + 1 - int(tree[node, SIZE]) : node + 1] = False
    return splits, _ess(whole), int(splits.sum()) + 1


@kernel
def best_pair(
    root: Floats,
    firsts: Floats,
    first_ends: Ints,
    seconds: Floats,
    second_ends: Ints,
    alpha: float,
    pruning: bool,
) -> tuple[int, int]:
    """Pick a subtree from each packed list to maximise pruned ESS. Ties go to fewer leaves."""
    best, highest, fewest = (0, 0), -np.inf, 0
    for a in range(len(first_ends) - 1):
        for b in range(len(second_ends) - 1):
            first = firsts[first_ends[a] : first_ends[a + 1]]
            second = seconds[second_ends[b] : second_ends[b + 1]]
            tree = np.concatenate((first, second, root))
            tree[-1, SIZE] = len(tree)
            _, ess, leaves = pruned(tree, alpha, pruning)
            simpler_tie = ess >= highest - ESS_TIE and leaves < fewest
            if leaves > 1 and (ess > highest + ESS_TIE or simpler_tie):
                best, highest, fewest = (a, b), ess, leaves
    return best


@kernel
def _add_branches(tree: Floats, tables: Floats, node: int) -> None:
    first = node - 1 - int(tree[node - 1, SIZE])
    for cell in range(4):
        tables[node, cell] = tables[first, cell] + tables[node - 1, cell]


@kernel
def _ess(table: Floats) -> float:
    """ESS/100: sensitivity + specificity − 1. A class with no cases counts as always missed."""
    tn, fp, fn, tp = table
    return float(tn / max(1, tn + fp) + tp / max(1, fn + tp) - 1)
