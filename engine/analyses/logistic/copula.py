"""What a regression's missing predictors are likely to be, given a case's others.

Numbers follow a Gaussian copula (their normal scores are jointly normal), so that a skewed one
keeps its shape. A category's chances are linear in the known columns.
"""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from engine.runtime.arrays import Flags, Floats, Ints

DRAWS = 64
_SCORES = np.linspace(-3, 3, 41)
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])
_COLLINEAR = 1e-10
_RIDGE = 1e-8  # since a category's columns sum to 1
_MOMENTS = ("means", "deviations", "correlations")


@dataclass(frozen=True, eq=False)
class Copula:
    """A Gaussian copula of a regression's columns: one per number, and one per category's state.

    `owners` has each column's variable. A number has its `quantiles` at fixed normal scores, and
    its moments are those of its scores.
    """

    owners: Ints
    quantiles: dict[int, Floats]
    means: Floats
    deviations: Floats
    correlations: Floats

    @classmethod
    def measured(cls, columns: Floats, weights: Floats, states: list[int]) -> Self:
        """Estimate it from `columns`, with a row per case. A number has 0 `states`."""
        owners, shares = _owners(states), weights / weights.sum()
        quantiles = {
            at: np.quantile(columns[:, at], _SHARES, weights=weights, method="inverted_cdf")
            for at in np.flatnonzero(np.array(states)[owners] == 0).tolist()
        }
        centred = (scores := _scores(columns, quantiles)) - (means := shares @ scores)
        covariance = (centred.T * shares) @ centred
        spreads = np.sqrt(np.where(covariance.diagonal() > _COLLINEAR, covariance.diagonal(), 1))
        return cls(owners, quantiles, means, spreads, covariance / np.outer(spreads, spreads))

    def draws(self, columns: Floats, lacking: Flags) -> Floats:
        """Impute the columns of the variables that these cases all lack, by case and by draw.

        The draws are the same evenly spread quantiles for every case, so no case affects another.
        """
        known = ~(unknown := lacking[self.owners])
        among, across = (self.correlations[np.ix_(known, part)] for part in (known, unknown))
        slopes = np.linalg.solve(among + _RIDGE * np.eye(len(among)), across)
        standard = (_scores(columns, self.quantiles) - self.means) / self.deviations
        expected, places = standard[:, known] @ slopes, np.flatnonzero(unknown)
        variances, directions = np.linalg.eigh(
            self.correlations[np.ix_(unknown, unknown)] - across.T @ slopes
        )
        root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
        shares, normals = _latin_hypercube(len(places))
        noise, drawn = normals @ root, np.empty((len(columns), DRAWS, len(places)))
        for variable in np.flatnonzero(lacking).tolist():
            slots = np.flatnonzero(self.owners[places] == variable)
            first, at = slots[0], places[slots]
            if (quantiles := self.quantiles.get(int(at[0]))) is not None:
                scores = expected[:, slots] + noise[:, first]
                drawn[:, :, first] = np.interp(scores, _SCORES, quantiles)
            else:
                chances = self.means[at] + self.deviations[at] * expected[:, slots]
                passed = np.cumsum(np.clip(chances, 0, None), axis=1)
                states = (shares[:, first, None] * passed[:, None, -1:] > passed[:, None]).sum(2)
                drawn[:, :, slots] = states[:, :, None] == np.arange(len(slots))
        return drawn

    def as_dict(self) -> dict[str, Any]:
        moments = {name: getattr(self, name).tolist() for name in _MOMENTS}
        return moments | {"quantiles": [each.tolist() for each in self.quantiles.values()]}

    @classmethod
    def of(cls, stored: dict[str, Any], states: list[int]) -> Self:
        owners = _owners(states)
        numbers = np.flatnonzero(np.array(states)[owners] == 0).tolist()
        quantiles = np.array(stored["quantiles"], np.float64).reshape(len(numbers), len(_SCORES))
        moments = [np.array(stored[name], np.float64) for name in _MOMENTS]
        if not (
            [each.shape for each in moments] == [owners.shape, owners.shape, owners.shape * 2]
            and all(np.isfinite(each).all() for each in (*moments, quantiles))
            and (moments[1] > 0).all()
            and np.linalg.eigvalsh(moments[2]).min() > -_COLLINEAR
        ):
            raise ValueError("The copula doesn't fit the model.")
        return cls(owners, dict(zip(numbers, quantiles, strict=True)), *moments)


def _owners(states: list[int]) -> Ints:
    return np.repeat(np.arange(len(states)), [each or 1 for each in states])


def _scores(columns: Floats, quantiles: dict[int, Floats]) -> Floats:
    """The columns with each number as its normal score. Tied quantiles share their mean score."""
    scores = columns.copy()
    for at, knots in quantiles.items():
        values, of_knot = np.unique(knots, return_inverse=True)
        density = np.exp(-(_SCORES**2) / 2)
        means = np.bincount(of_knot, density * _SCORES) / np.bincount(of_knot, density)
        scores[:, at] = np.interp(columns[:, at], values, means)
    return scores


@cache
def _latin_hypercube(dimensions: int) -> tuple[Floats, Floats]:
    """A Latin hypercube whose draws come in opposite pairs: as shares, and as normal scores."""
    rng, half = np.random.default_rng(0), (np.arange(DRAWS // 2) + 0.5) / DRAWS
    lower = np.column_stack([rng.permutation(half) for _ in range(dimensions)])
    first = np.where(rng.random(lower.shape) < 0.5, lower, 1 - lower)
    shares = np.vstack([first, 1 - first])
    return shares, np.vectorize(NormalDist().inv_cdf)(shares)
