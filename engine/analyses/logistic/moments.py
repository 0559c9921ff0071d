"""The training cases' means and correlations, which say what a gap is likely to hold."""

from typing import Any, NamedTuple, Self

import numpy as np

from engine.arrays import Flags, Floats

_COLLINEAR = 1e-10


class ColumnMoments(NamedTuple):
    """Of a regression's columns: one for each number, and one for each state of the others."""

    means: Floats
    deviations: Floats
    correlations: Floats

    @classmethod
    def measured(cls, columns: Floats, weights: Floats) -> Self:
        """`columns` has a row for each case."""
        shares = weights / weights.sum()
        sizes = np.maximum(np.abs(columns).max(axis=0), 1e-300)  # so that no square overflows
        centred = columns / sizes - (means := shares @ (columns / sizes))
        covariance = (centred.T * shares) @ centred
        spreads = np.where(covariance.diagonal() > 0, np.sqrt(covariance.diagonal()), 1.0)
        return cls(means * sizes, spreads * sizes, covariance / np.outer(spreads, spreads))

    def given(self, columns: Floats, known: Flags) -> tuple[Floats, Floats]:
        """The other columns' linear prediction in each case, and a root of their covariance.

        These are the conditional moments of a normal (Anderson 2003, An Introduction to
        Multivariate Statistical Analysis, section 2.5).
        """
        among, across = (self.correlations[np.ix_(known, own)] for own in (known, ~known))
        slopes = np.linalg.pinv(among, _COLLINEAR, hermitian=True) @ across
        scores = (columns[:, known] - self.means[known]) / self.deviations[known]
        left = self.correlations[np.ix_(~known, ~known)] - across.T @ slopes
        variances, directions = np.linalg.eigh(left)
        root = self.deviations[~known, None] * directions * np.sqrt(np.maximum(variances, 0))
        return self.means[~known] + self.deviations[~known] * (scores @ slopes), root

    @classmethod
    def of(cls, stored: dict[str, Any], width: int) -> Self:
        found = cls(*(np.array(stored[name], np.float64) for name in cls._fields))
        if not (
            [each.shape for each in found] == [(width,), (width,), (width, width)]
            and all(np.isfinite(each).all() for each in found)
            and (found.deviations > 0).all()
            and (np.abs(found.correlations) < 2).all()
        ):
            raise ValueError("The moments don't fit the model.")
        return found
