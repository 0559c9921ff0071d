"""Slow, obvious twins of the engine, on whole state spaces. They import none of it.

A model here is a frozenset of components, each a frozenset of variables' places.
"""

import math
from functools import cache
from itertools import chain, combinations, pairwise, permutations

import numpy as np
from scipy.optimize import linprog


def subsets(variables):
    sizes = range(1, len(variables) + 1)
    return [frozenset(c) for c in chain.from_iterable(combinations(variables, k) for k in sizes)]


@cache
def terms(model):
    return frozenset(term for component in model for term in subsets(component))


def reduced(components):
    components = {frozenset(c) for c in components}
    return frozenset(c for c in components if c and not any(c < other for other in components))


def df(model, shape):
    return sum(math.prod(shape[v] - 1 for v in term) for term in terms(model))


def loopless(model):
    while len(model) > 1:
        alone = {v for c in model for v in c if sum(v in other for other in model) == 1}
        if not alone:
            return False
        model = reduced(c - alone for c in model)
    return True


def bottom(count, dv):
    everything = set(range(count))
    return reduced([{v} for v in everything] if dv is None else [everything - {dv}, {dv}])


def top(count):
    return reduced([range(count)])


@cache
def lattice(count, dv, kind):
    """Every model of a class."""
    if kind == "chain":
        ivs = [v for v in range(count) if v != dv]
        extra = set() if dv is None else {dv}
        return {
            reduced([*bottom(count, dv), *({a, b} | extra for a, b in pairwise(order))])
            for order in permutations(ivs)
        }
    if kind == "loopless":
        return {model for model in lattice(count, dv, "all") if loopless(model)}
    if kind == "disjoint":
        return {model for model in lattice(count, dv, "all") if _disjoint(model, dv)}
    found = {bottom(count, dv)}
    for component in subsets(range(count)):
        found |= {reduced([*model, component]) for model in found}
    return found


def _disjoint(model, dv):
    parts = [c - {dv} for c in model if dv is None or dv in c]
    return all(not a & b for a, b in combinations(parts, 2))


@cache
def neighbours(model, count, dv, kind, up):
    """The members of the class directly above or below, with no member between."""
    if kind == "chain":
        return lattice(count, dv, kind) - {model}

    def beyond(a, b):
        return terms(b) < terms(a) if up else terms(a) < terms(b)

    further = [other for other in lattice(count, dv, kind) if beyond(other, model)]
    return {other for other in further if not any(beyond(other, each) for each in further)}


def entropy(table):
    p = table[table > 0] / table.sum()
    return float(-(p * np.log2(p)).sum())


def margin(table, variables):
    return table.sum(tuple(set(range(table.ndim)) - set(variables)), keepdims=True)


def fit(table, model):
    """Proportional fitting, on just the cells that some table with these margins can fill."""
    q = _support(table, model) * 1.0
    for _ in range(200_000):
        gap = 0.0
        for component in model:
            want, have = margin(table, component), margin(q, component)
            gap = max(gap, np.abs(want - have).max())
            q = q * np.divide(want, have, out=np.zeros_like(want), where=have > 0)
        if gap < 1e-14 * table.sum():
            return q
    raise AssertionError("the twin did not converge")


def _support(table, model):
    if table.all() or loopless(model):
        return np.ones(table.shape, bool)
    states = np.indices(table.shape).reshape(table.ndim, -1)
    rows = []
    for component in model:
        key = np.unique(states[sorted(component)], axis=1, return_inverse=True)[1].ravel()
        rows += [key == value for value in range(key.max() + 1)]
    return facial_set(table, np.array(rows, float))


def facial_set(table, design):
    """By linear programming (Fienberg and Rinaldo 2012, Ann. Statist. 40)."""
    cells = table.size
    # A table u + v with a multiple of these margins, with as many u as possible at their cap of 1.
    solution = linprog(
        np.r_[-np.ones(cells), np.zeros(cells + 1)],
        A_eq=np.c_[design, design, -design @ (table.ravel() > 0)],
        b_eq=np.zeros(len(design)),
        bounds=[(0, 1)] * cells + [(0, None)] * (cells + 1),
    )
    return (solution.x[:cells] > 0.5).reshape(table.shape)


def percent_correct(table, q, model, dv, judged=None):
    """How much of `judged` the rules get right, and how much of it was never seen."""
    judged = table if judged is None else judged
    kept = frozenset().union(*(c for c in model if dv in c))
    seen, fitted, cases = (
        np.moveaxis(margin(each, kept), dv, -1).reshape(-1, table.shape[dv])
        for each in (table, q, judged)
    )
    right = 0.0
    for row, counts in zip(fitted, cases, strict=True):
        shares = row / row.sum() if row.sum() else row
        likeliest = [z for z in range(len(row)) if shares[z] >= shares.max() - 1e-7]
        right += counts[min(likeliest, key=lambda z: (-seen[:, z].sum(), str(z)))]
    return 100 * right / judged.sum(), 100 * cases[seen.sum(axis=1) == 0].sum() / judged.sum()
