"""How the sum of the tables gives the outcome's probabilities: multinomial, or cumulative.

The sums have a row for each contrast and a column for each case. A likelihood may also have
parameters of its own, which no term holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from engine.runtime.arrays import Floats, Ints

_TINY = 1e-300


class Slopes(NamedTuple):
    """The log likelihood, with its derivatives by the sums and by its own parameters.

    `information` is the diagonal of minus the second derivatives by the sums. `curvature`
    multiplies a change of both by minus all the second derivatives, and `own_step` divides by
    those of its own parameters.
    """

    log_likelihood: float
    by_sums: Floats
    by_own: Floats
    information: Floats
    curvature: Callable[[Floats, Floats], tuple[Floats, Floats]]
    own_step: Callable[[Floats], Floats]


class Likelihood(Protocol):
    @property
    def weights(self) -> Floats: ...

    def start(self) -> tuple[Floats, Floats]:
        """The intercepts and own parameters of the empty model."""

    def at(self, sums: Floats, own: Floats) -> Slopes: ...


def softmax(log_odds: Floats) -> Floats:
    """Probabilities, from an array whose first index is the outcome's state.

    Unlike SciPy's it makes just one array, and this is in the inner loop.
    """
    odds: Floats = log_odds - log_odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds


def expit(log_odds: Floats) -> Floats:
    risks: Floats = 1 / (1 + np.exp(-log_odds.clip(-700, 700)))
    return risks


class Multinomial:
    """The log odds of the states are `contrasts` times the sums.

    No state is a baseline: each difference between two has the same prior. The contrasts are those
    whose estimates are uncorrelated in the empty model, so each can be treated nearly by itself.
    """

    def __init__(self, outcomes: Ints, weights: Floats) -> None:
        self.weights, self._sizes = weights, np.bincount(outcomes, weights)
        self._observed = outcomes * len(outcomes) + np.arange(len(outcomes))
        shares = self._sizes / self._sizes.sum()
        directions = np.linalg.eigh(np.diag(shares) - np.outer(shares, shares))[1][:, :0:-1]
        # With two states, the sum is then the log odds of the second.
        self.contrasts: Floats = directions * np.where(directions[-1] < 0, -1, 1) / np.sqrt(2)
        self._scores = np.ascontiguousarray(self.contrasts[outcomes].T)

    def start(self) -> tuple[Floats, Floats]:
        return 2 * np.log(self._sizes) @ self.contrasts, np.zeros(0)

    def at(self, sums: Floats, own: Floats) -> Slopes:
        contrasts, weights = self.contrasts, self.weights
        risks = softmax(np.dot(contrasts, sums))
        means = contrasts.T @ risks
        information = weights * np.maximum((contrasts**2).T @ risks - means**2, 0)

        def curvature(change: Floats, of_own: Floats) -> tuple[Floats, Floats]:
            if len(change) == 1:
                return information * change, of_own
            moved = risks * (contrasts @ change)
            return weights * (contrasts.T @ moved - means * moved.sum(axis=0)), of_own

        log_likelihood = float(weights @ np.log(risks.take(self._observed) + _TINY))
        by_sums = weights * (self._scores - means)
        return Slopes(log_likelihood, by_sums, own, information, curvature, lambda slope: slope)


@dataclass(frozen=True, eq=False)
class Cumulative:
    """The log odds of lying above each cut are the sum less a threshold (McCullagh 1980).

    With many cuts this assumes nothing of the outcome's distribution (Liu, Shepherd, Li and Harrell
    2017, Stat. Med. 36). The thresholds are its own parameters.
    """

    outcomes: Ints
    weights: Floats

    def start(self) -> tuple[Floats, Floats]:
        below = np.cumsum(np.bincount(self.outcomes, self.weights))
        return np.zeros(1), np.log(below[:-1] / (below[-1] - below[:-1]))

    def at(self, sums: Floats, own: Floats) -> Slopes:
        # A bin's probability is expit(upper)·expit(−lower)·(1 − exp(lower − upper)), where the last
        # factor is the same for all its cases. Written so, it can't cancel to zero.
        bins, weights = self.outcomes, self.weights
        ends, sizes = np.concatenate([[-np.inf], own, [np.inf]]), np.bincount(bins, weights)
        widths = np.diff(ends).clip(_TINY**0.25, 300)
        over, under = expit(sums[0] - ends[1:][bins]), expit(ends[:-1][bins] - sums[0])
        at_upper, at_lower = weights * over * (1 - over), weights * under * (1 - under)
        apart = sizes / np.expm1(widths)
        stiffness = apart / -np.expm1(-widths)

        def by_threshold(of_upper: Floats, of_lower: Floats) -> Floats:
            totals = np.bincount(bins, of_upper)[:-1] + np.bincount(bins, of_lower)[1:]
            return np.asarray(totals, np.float64)

        differences = np.diff(np.eye(len(ends)), axis=0)[:, 1:-1]
        of_widths = differences.T @ (stiffness[:, None] * differences)
        among_own = of_widths + np.diag(by_threshold(at_upper, at_lower))

        def curvature(change: Floats, of_own: Floats) -> tuple[Floats, Floats]:
            moved = np.concatenate([[0], of_own, [0]])
            upper = at_upper * (change[0] - moved[1:][bins])
            lower = at_lower * (change[0] - moved[:-1][bins])
            return (upper + lower)[None], of_widths @ of_own - by_threshold(upper, lower)

        within = np.log((1 - over) * (1 - under) + _TINY)
        return Slopes(
            float(weights @ within + sizes @ np.log(-np.expm1(-widths))),
            (weights * (under - over))[None],
            by_threshold(weights * over, -weights * under) - np.diff(apart),
            (at_upper + at_lower)[None],
            curvature,
            lambda slope: np.linalg.solve(among_own, slope),
        )
