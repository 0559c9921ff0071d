"""The coefficients behind a fit of multinomial rows, with their covariance under any design.

A logistic regression has a row for each combination of the predictors. A log-linear model of no
outcome has just one, whose states are all the cells.
"""

from functools import cached_property

import numpy as np
from scipy.special import softmax

from engine.inference.design import Totals
from engine.inference.rubin import NO_LIMIT
from engine.loglinear.parameters import Parameters
from engine.runtime.arrays import Floats

NO_CASES = 1e-5  # expected in an empty cell, whose fit then only approaches 0
_MOST_STEPS, _LONGEST_STEP = 200, 4.0


class Regression:
    """The log of each row's `fitted` shares is its `design` times the `values`, and a constant.

    The design is indexed by row, state and coefficient. Under separation some cells are fitted as
    exactly 0, and say nothing about the size of any coefficient. What the others determine is still
    estimable (Geyer 2009, Electron. J. Statist. 3).
    """

    def __init__(
        self, design: Floats, counts: Floats, fitted: Floats, totals: Totals | None
    ) -> None:
        self.design, self.counts, self._totals = design, counts, totals
        sizes = counts.sum(axis=1, keepdims=True)
        kept = np.where((counts == 0) & (fitted * sizes < NO_CASES), 0, fitted)
        self.fitted: Floats = kept / kept.sum(axis=1, keepdims=True)
        inside, logs = self.fitted > 0, np.log(np.where(self.fitted > 0, self.fitted, 1))
        logs -= (self.fitted * logs).sum(axis=1, keepdims=True)
        self.scores = _centred(design, self.fitted)
        weights = (sizes * self.fitted)[inside]
        self.parameters = Parameters(self.scores[inside], logs[inside], weights)

    @classmethod
    def solved(cls, design: Floats, counts: Floats, totals: Totals | None = None) -> "Regression":
        """The regression whose fit is not known yet."""
        values = likeliest_values(design, counts, np.zeros(design.shape[2]))
        return cls(design, counts, softmax(design @ values, axis=1), totals)

    @cached_property
    def covariance(self) -> Floats:
        """The inverse of the information, or under a design the sandwich (Binder 1983)."""
        bread = self.parameters.covariance
        return (
            self._totals.covariance(self.scores.reshape(-1, len(bread)) @ bread)
            if self._totals
            else bread
        )

    @property
    def df(self) -> float:
        rank = self.design.shape[2] - self.parameters.undetermined.shape[1]
        return self._totals.residual_df(rank) if self._totals else NO_LIMIT

    def estimates(self, combinations: Floats) -> tuple[Floats, Floats]:
        """These combinations of the coefficients, or NaN if not estimable, and their variances."""
        solved = self.parameters
        values = np.where(solved.determines(combinations), combinations @ solved.values, np.nan)
        return values, self.variances(combinations)

    def variances(self, gradients: Floats) -> Floats:
        """The variance of each function that has one of these gradients: the delta method."""
        if not self._totals:
            return self.parameters.errors(gradients) ** 2
        found: Floats = np.maximum(0, (gradients @ self.covariance * gradients).sum(axis=1))
        return found


def _centred(design: Floats, shares: Floats) -> Floats:
    centred: Floats = design - shares[:, None, :] @ design
    return centred


def likeliest_values(design: Floats, counts: Floats, start: Floats) -> Floats:
    """Newton's method, with steps that are short enough not to overshoot."""
    values, sizes = start.copy(), counts.sum(axis=1, keepdims=True)
    for _ in range(_MOST_STEPS):
        shares = softmax(design @ values, axis=1)
        scores = _centred(design, shares).reshape(-1, len(values))
        expected = (sizes * shares).ravel()
        gradient = (counts.ravel() - expected) @ scores
        information = scores.T * expected @ scores
        information += np.eye(len(values)) * 1e-13 * (1 + information.trace())
        step = np.linalg.solve(information, gradient)
        if gradient @ step < NO_CASES * 1e-4:
            return np.asarray(values + step / max(1, np.abs(step).max()))
        values += step / max(1, np.abs(scores @ step).max() / _LONGEST_STEP)
    return values
