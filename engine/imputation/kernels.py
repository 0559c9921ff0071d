"""Scoring a variable's possible predictors, and drawing its gaps given those chosen."""

from typing import NamedTuple

import numpy as np

from engine.loglinear.groups import one_group, refine
from engine.runtime.arrays import Codes, Flags, Floats, Ints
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
    cells = np.zeros((len(terms), len(firsts)), np.int64)
    for at, term in enumerate(terms):
        for group, row in enumerate(firsts):
            cell = 0
            for variable in members[bounds[term] : bounds[term + 1]]:
                cell = cell * sizes[variable] + codes[variable, row]
            cells[at, group] = offsets[term] + cell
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
def _fitted(counts: Floats, cells: Ints, terms: Ints, offsets: Ints, factors: Floats) -> Floats:
    """Each group's probabilities, by proportional fitting from the `factors`, which it updates."""
    groups, states = counts.shape
    totals, shares = counts.sum(axis=1), counts.sum(axis=0) + _PRIOR_CASES / states
    shares /= shares.sum()
    fit, observed = np.empty(counts.shape), np.zeros(factors.shape)
    for group in range(groups):
        for state in range(states):
            fit[group, state] = shares[state]
    for of_group in cells:
        _scale(fit, of_group, factors)
        for group in range(groups):
            for state in range(states):
                observed[of_group[group], state] += counts[group, state]
    steps = np.empty(factors.shape)
    for _ in range(_MOST_PASSES):
        misfit = 0.0
        for at, term in enumerate(terms):
            steps[offsets[term] : offsets[term + 1]] = 0
            for group in range(groups):
                for state in range(states):
                    steps[cells[at, group], state] += totals[group] * fit[group, state]
            for cell in range(offsets[term], offsets[term + 1]):
                mean = 0.0
                for state in range(states):
                    mean += shares[state] * factors[cell, state]
                for state in range(states):
                    prior = _PRIOR_CASES * shares[state]
                    wanted = observed[cell, state] + prior
                    expected = steps[cell, state] + prior * factors[cell, state] / mean
                    misfit = max(misfit, (wanted - expected) ** 2 / wanted)
                    steps[cell, state] = wanted / expected
                    factors[cell, state] *= steps[cell, state] / mean
            _scale(fit, cells[at], steps)
        if misfit < _SETTLED**2:
            break
    return fit


@kernel
def _scale(fit: Floats, cells: Ints, factors: Floats) -> None:
    for group in range(len(fit)):
        total = 0.0
        for state in range(fit.shape[1]):
            fit[group, state] *= factors[cells[group], state]
            total += fit[group, state]
        for state in range(fit.shape[1]):
            fit[group, state] /= total
