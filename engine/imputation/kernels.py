"""Scoring a variable's possible predictors, and drawing its gaps given those chosen."""

from typing import NamedTuple

import numpy as np

from engine.loglinear.groups import one_group, refine
from engine.runtime.arrays import Codes, Flags, Floats, Ints, Places
from engine.runtime.compiled import kernel

_MOST_PASSES = 30
_SETTLED = 0.15  # a cell's misfit, in standard errors
_PRIOR_CASES = 1.0  # in each cell of each term, which keeps a separated fit finite
_LARGEST_TABLE = 1_000_000


class Equation(NamedTuple):
    """A multinomial logistic model of the `target` variable, with a table for each term.

    Term t has the variables `members[bounds[t]:bounds[t + 1]]`. The odds by which its cells
    multiply each state are in the rows of `factors` from `offsets[t]`.
    """

    target: int
    members: Ints
    bounds: Ints
    offsets: Ints
    factors: Floats


@kernel
def evidence(
    codes: Codes, gaps: Flags, sizes: Ints, weights: Floats, target: int, others: Ints
) -> Floats:
    """The dBIC of the target's link with each other variable, in the cases that have both."""
    found, own = np.full(len(others), -np.inf), codes[target]
    present = np.where(gaps[target], 0.0, weights)
    for at, other in enumerate(others):
        if other == target or sizes[target] * sizes[other] > _LARGEST_TABLE:
            continue
        counts, theirs, absent = np.zeros((sizes[target], sizes[other])), codes[other], gaps[other]
        for row in range(len(own)):
            counts[own[row], theirs[row]] += 0.0 if absent[row] else present[row]
        rows, columns, statistic = counts.sum(axis=1), counts.sum(axis=0), 0.0
        total = rows.sum()
        for i in range(len(rows)):
            for j in range(len(columns)):
                if counts[i, j] > 0:
                    ratio = counts[i, j] / rows[i] * total / columns[j]
                    statistic += 2 * counts[i, j] * np.log(ratio)
        if total > 1:
            found[at] = statistic - (len(rows) - 1) * (len(columns) - 1) * np.log(total)
    return found


@kernel
def redraw(
    codes: Codes,
    gaps: Flags,
    sizes: Ints,
    weights: Floats,
    equation: Equation,
    terms: Ints,
    used: Ints,
    bootstrap: bool,
    rng: np.random.Generator,
) -> None:
    """Fit these terms, of the variables `used`, to the cases that have the target. Draw its gaps.

    With `bootstrap` the fit is to a Bayesian bootstrap of the cases (Rubin 1981, Ann. Statist. 9),
    which makes the imputation proper.
    """
    target, members, bounds, offsets, factors = equation
    own, absent, states = codes[target], gaps[target], sizes[target]
    of_row, firsts = refine(codes, sizes, used, one_group(len(own)))
    counts = np.zeros((len(firsts), states))
    for row in range(len(own)):
        if not absent[row]:
            counts[of_row[row], own[row]] += weights[row]
    cells = np.zeros((len(terms), len(firsts)), np.uint32)
    for at, term in enumerate(terms):
        of_group = cells[at]
        for variable in members[bounds[term] : bounds[term + 1]]:
            column, size = codes[variable], sizes[variable]
            for group in range(len(firsts)):
                of_group[group] = of_group[group] * size + column[np.uintp(firsts[group])]
        for group in range(len(firsts)):
            of_group[group] += offsets[term]
    for group in range(len(counts) if bootstrap else 0):
        for state in range(states):
            if counts[group, state] > 0:
                counts[group, state] = rng.standard_gamma(counts[group, state])
    fit = _fitted(counts, cells, terms, offsets, factors)
    for row in range(len(own)):
        if absent[row]:
            state, left = 0, rng.random() - fit[of_row[row], 0]
            while left > 0 and state + 1 < states:
                state += 1
                left -= fit[of_row[row], state]
            own[row] = state


@kernel
def _fitted(counts: Floats, cells: Places, terms: Ints, offsets: Ints, factors: Floats) -> Floats:
    """Each group's probabilities, by proportional fitting from the `factors`, which it updates."""
    groups, states = counts.shape
    totals, shares = counts.sum(axis=1), counts.sum(axis=0) + _PRIOR_CASES / states
    shares /= shares.sum()
    odds, observed = np.empty(counts.shape), np.zeros(factors.shape)
    for group in range(groups):
        for state in range(states):
            odds[group, state] = shares[state]
    for of_group in cells:
        for group in range(groups):
            cell = of_group[group]
            for state in range(np.uintp(states)):
                odds[group, state] *= factors[cell, state]
                observed[cell, state] += counts[group, state]
    steps, expected = np.ones(factors.shape), np.empty(factors.shape)
    for _ in range(_MOST_PASSES):
        misfit = 0.0
        for at, term in enumerate(terms):
            expected[offsets[term] : offsets[term + 1]] = 0
            _step_and_add_up(odds, totals, cells[at - 1], steps, cells[at], expected)
            for cell in range(offsets[term], offsets[term + 1]):
                mean = 0.0
                for state in range(states):
                    mean += shares[state] * factors[cell, state]
                for state in range(states):
                    prior = _PRIOR_CASES * shares[state]
                    wanted = observed[cell, state] + prior
                    got = expected[cell, state] + prior * factors[cell, state] / mean
                    misfit = max(misfit, (wanted - got) ** 2 / wanted)
                    steps[cell, state] = wanted / got / mean
                    factors[cell, state] *= steps[cell, state]
        if misfit < _SETTLED**2:
            break
    for group in range(groups):
        total = 0.0
        for state in range(states):
            odds[group, state] *= steps[cells[-1, group], state]
            total += odds[group, state]
        for state in range(states):
            odds[group, state] /= total
    return odds


@kernel
def _step_and_add_up(
    odds: Floats, totals: Floats, stepped: Places, steps: Floats, added: Places, expected: Floats
) -> None:
    """In one pass, take the steps of one term's cells, and add up the fit in those of the next."""
    states = np.uintp(odds.shape[1])
    for group in range(np.uintp(len(odds))):
        before, after, total = stepped[group], added[group], 0.0
        for state in range(states):
            odds[group, state] *= steps[before, state]
            total += odds[group, state]
        scale = totals[group] / total
        for state in range(states):
            expected[after, state] += scale * odds[group, state]
