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
    """A design matrix, with the outcome as `signs`: +1 for an event, and otherwise −1.

    `columns` are standardised, and the first is the intercept's. Predictor p has those from
    `starts[p]` up to `starts[p + 1]`.
    """

    columns: Floats
    starts: Ints
    signs: Floats
    weights: Floats


class Solution(NamedTuple):
    """A fit: the coefficient `values` of its `columns`, and each case's 1 − P(y) in `misses`.

    Once `converged`, the deviance is at its limit. Once `settled`, so are the coefficients, which
    are then finite. A `regular` solution is also well conditioned.
    """

    columns: Ints
    values: Floats
    covariance: Floats
    misses: Floats
    deviance: float
    converged: bool
    settled: bool
    regular: bool
    steps: int


@kernel
def deviance_tolerance(total: float) -> float:
    """How near to its least deviance a fit with this total weight comes."""
    return 1e-10 + 1e-14 * total


@kernel
def fit(cases: Observations, predictors: int, known: Ints, start: Floats) -> Solution:
    """Fit the predictors, from a `start` for the `known` columns. If separated, to the limit."""
    columns, values = _starting_values(cases, predictors, known, start)
    found = _newton(cases, columns, values)
    if found.converged or len(known) == 1:
        return found
    return _newton(cases, columns, np.zeros(len(columns)))  # a separated fit can be a poor start


@kernel
def _newton(cases: Observations, columns: Ints, values: Floats) -> Solution:
    table, signs, weights, rows = cases.columns, cases.signs, cases.weights, len(cases.signs)
    step, gradient = np.empty(len(values)), np.empty(len(values))
    logits, change, misses = np.empty(rows), np.empty(rows), np.empty(rows)
    variances, residuals, total = np.empty(rows), np.empty(rows), dot(weights, table[0])
    combine(table, columns, values, logits)
    deviance_at_zero = 2 * math.log(2) * total
    if _max_abs(logits) > 10 and not _deviance(cases, logits, logits, 0.0) < deviance_at_zero:
        values[:], logits[:] = 0.0, 0.0
    tolerance, was_close = deviance_tolerance(total), False
    for count in range(1, _MOST_STEPS + 1):
        for row in range(rows):
            misses[row] = miss = 1 / (1 + math.exp(min(signs[row] * logits[row], 700.0)))
            variances[row] = weights[row] * miss * max(1 - miss, 1e-16)
            residuals[row] = weights[row] * miss * signs[row]
        covariance = cross_products(table, columns, variances)
        invert(covariance)
        for at in range(len(columns)):
            gradient[at] = dot(table[columns[at]], residuals)
        for at in range(len(columns)):
            step[at] = dot(covariance[at], gradient)
        combine(table, columns, step, change)
        decrement, largest = abs(dot(step, gradient)), _max_abs(change)
        converged = decrement < (tolerance if was_close else 1e-6 * tolerance)
        if converged or count == _MOST_STEPS or not math.isfinite(decrement):
            break
        was_close = decrement < tolerance
        # A step that moves no log odds by over 1 always gains (Bach 2010, Electron. J. Stat. 4).
        length = 1.0
        if largest > 1:
            before = _deviance(cases, logits, change, 0.0)
            while length * largest > 1 and not _deviance(cases, logits, change, length) <= before:
                length /= 2
        for at in range(len(columns)):
            values[at] += length * step[at]
        for row in range(rows):
            logits[row] += length * change[row]
    regular = settled = converged and largest < _SETTLED_STEP
    for at in range(len(columns)):
        regular = regular and covariance[at, at] * total < LOOSE_VARIANCE
    deviance = _deviance(cases, logits, change, 0.0)
    return Solution(
        columns, values, covariance, misses, deviance, converged, settled, regular, count
    )


@kernel
def _starting_values(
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
def _deviance(cases: Observations, logits: Floats, change: Floats, length: float) -> float:
    total = 0.0
    for row in range(len(logits)):
        margin = cases.signs[row] * (logits[row] + length * change[row])
        total += cases.weights[row] * (math.log1p(math.exp(-abs(margin))) + max(-margin, 0.0))
    return 2 * total


@kernel
def _max_abs(values: Floats) -> float:
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    return largest
