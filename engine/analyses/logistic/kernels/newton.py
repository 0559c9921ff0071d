"""One model's maximum likelihood, by Newton's method (McCullagh and Nelder 1989, section 4.4)."""

import math
from typing import NamedTuple

import numpy as np

from engine.analyses.logistic.kernels.algebra import combine, cross_products, dot, invert
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_MOST_STEPS = 300
_SETTLED_STEP = 1e-4  # in any case's log odds
LOOSE_VARIANCE = 1e5  # of a coefficient, per case: it diverges, or its column is nearly collinear


class Observations(NamedTuple):
    """`columns` are standardised, and the first is the intercept's. `signs` is +1 for an event.

    Predictor p has the columns from `starts[p]` up to `starts[p + 1]`.
    """

    columns: Floats
    starts: Ints
    signs: Floats
    weights: Floats


class Solution(NamedTuple):
    """`values` go with `columns`. `misses` has each case's probability of the other outcome.

    Once `converged`, the deviance is at its limit. Once `settled`, so are the coefficients, which
    are then finite. A `steady` solution is also well conditioned.
    """

    columns: Ints
    values: Floats
    covariance: Floats
    misses: Floats
    deviance: float
    converged: bool
    settled: bool
    steady: bool
    steps: int


@kernel
def closeness(total: float) -> float:
    """How near its least deviance a fit of so many cases comes."""
    return 1e-10 + 1e-14 * total


@kernel
def fit(cases: Observations, predictors: int, known: Ints, start: Floats) -> Solution:
    """From a `start` for the `known` columns. A separated model ends at its limiting deviance."""
    columns, values = _started(cases, predictors, known, start)
    found = _solved(cases, columns, values)
    if found.converged or len(known) == 1:
        return found
    return _solved(cases, columns, np.zeros(len(columns)))  # a separated fit can be a poor start


@kernel
def _solved(cases: Observations, columns: Ints, values: Floats) -> Solution:
    table, signs, weights, rows = cases.columns, cases.signs, cases.weights, len(cases.signs)
    step, slopes = np.empty(len(values)), np.empty(len(values))
    odds, change, misses = np.empty(rows), np.empty(rows), np.empty(rows)
    variances, residuals, total = np.empty(rows), np.empty(rows), dot(weights, table[0])
    combine(table, columns, values, odds)
    if _largest(odds) > 10 and not _deviance(cases, odds, odds, 0.0) < 2 * math.log(2) * total:
        values[:], odds[:] = 0.0, 0.0
    close, was_close = closeness(total), False
    for count in range(1, _MOST_STEPS + 1):
        for row in range(rows):
            misses[row] = miss = 1 / (1 + math.exp(min(signs[row] * odds[row], 700.0)))
            variances[row] = weights[row] * miss * max(1 - miss, 1e-16)
            residuals[row] = weights[row] * miss * signs[row]
        covariance = cross_products(table, columns, variances)
        invert(covariance)
        for at in range(len(columns)):
            slopes[at] = dot(table[columns[at]], residuals)
        for at in range(len(columns)):
            step[at] = dot(covariance[at], slopes)
        combine(table, columns, step, change)
        promised, largest = abs(dot(step, slopes)), _largest(change)
        converged = promised < (close if was_close else 1e-6 * close)
        if converged or count == _MOST_STEPS or not math.isfinite(promised):
            break
        was_close = promised < close
        # A step that moves no log odds by over 1 always gains (Bach 2010, Electron. J. Stat. 4).
        share = 1.0
        if largest > 1:
            before = _deviance(cases, odds, change, 0.0)
            while share * largest > 1 and not _deviance(cases, odds, change, share) <= before:
                share /= 2
        for at in range(len(columns)):
            values[at] += share * step[at]
        for row in range(rows):
            odds[row] += share * change[row]
    steady = settled = converged and largest < _SETTLED_STEP
    for at in range(len(columns)):
        steady = steady and covariance[at, at] * total < LOOSE_VARIANCE
    deviance = _deviance(cases, odds, change, 0.0)
    return Solution(
        columns, values, covariance, misses, deviance, converged, settled, steady, count
    )


@kernel
def _started(
    cases: Observations, predictors: int, known: Ints, start: Floats
) -> tuple[Ints, Floats]:
    given = np.zeros(len(cases.columns))
    for at, column in enumerate(known):
        given[column] = start[at]
    columns, count = np.zeros(len(given), np.int64), 1
    for predictor in range(len(cases.starts) - 1):
        if predictors >> predictor & 1:
            for column in range(cases.starts[predictor], cases.starts[predictor + 1]):
                columns[count], given[count] = column, given[column]
                count += 1
    return columns[:count], given[:count]


@kernel
def _deviance(cases: Observations, odds: Floats, change: Floats, share: float) -> float:
    total = 0.0
    for row in range(len(odds)):
        margin = cases.signs[row] * (odds[row] + share * change[row])
        total += cases.weights[row] * (math.log1p(math.exp(-abs(margin))) + max(-margin, 0.0))
    return 2 * total


@kernel
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    return largest
