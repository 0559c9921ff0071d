"""A sampling design, and the variance of a total under it.

Units are taken as drawn with replacement within their strata, as R's survey package takes them
(Binder 1983, International Statistical Review 51).
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from engine.data.study import Study
from engine.data.weights import weights_of
from engine.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ENTRIES_AT_ONCE = 5_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """The sampling unit of each row of a view, and the stratum of each unit.

    A unit stands for `copies` of itself if it is a row of several independent cases. `sizes` has
    the units of each stratum in the whole table, so that a subset of the rows is a domain.
    """

    units: Ints
    strata: Ints
    copies: Floats
    sizes: Floats

    @classmethod
    def of(cls, study: Study) -> Self | None:
        if not study.has_design:
            return None
        recipe, table, rows = study.recipe, study.table, study.rows_of_view
        sampled, strata = weights_of(table, recipe) > 0, study.strata()
        if study.groups_are != "clusters":
            cases = study.view.training.weights if study.training.counted else np.ones(len(rows))
            each_row = study.frequencies if study.training.counted else 1.0
            sizes = np.bincount(strata, sampled * each_row).astype(np.float64)
            return cls(np.arange(len(rows)), strata[rows], cases, sizes)
        units = study.units()
        firsts = np.unique(units, return_index=True)[1]
        sizes = np.bincount(strata[firsts], np.bincount(units, sampled) > 0).astype(np.float64)
        return cls(units[rows], strata[firsts], np.ones(len(firsts)), sizes)

    def totals(self, rows: Ints, cells: Ints, weights: Floats, count: int) -> "Totals":
        """The weight that each unit has in each of `count` cells, of these rows of the view."""
        from scipy.sparse import csr_array  # slow to import

        units, sizes = self.units[rows], self.sizes
        # A stratum's only unit is compared with the mean of all, which is cautious.
        factors = np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), 1)
        of_means = np.where(sizes > 1, factors / np.maximum(sizes, 1), 0)
        strata = self.strata[units]
        scaled = weights * np.sqrt(factors[strata] / self.copies[units])
        present = np.bincount(units, minlength=len(self.strata)) > 0
        return Totals(
            csr_array((scaled, (units, cells)), shape=(len(self.strata), count)),
            csr_array(
                (weights * np.sqrt(of_means[strata]), (strata, cells)), shape=(len(sizes), count)
            ),
            float(self.copies[present].sum()) - len(np.unique(self.strata[present])),
        )


@dataclass(frozen=True, eq=False)
class Totals:
    """Cells' weights by unit and by stratum, scaled so that their squares differ by a variance."""

    by_unit: "csr_array"
    by_stratum: "csr_array"
    df: float

    def covariance(self, scores: Floats) -> Floats:
        """The covariance of the totals of these scores, which have a row for each cell."""
        means, step = self.by_stratum @ scores, 1 + _ENTRIES_AT_ONCE // max(1, scores.shape[1])
        found: Floats = -means.T @ means
        for start in range(0, self.by_unit.shape[0], step):
            totals = self.by_unit[start : start + step] @ scores
            found += totals.T @ totals
        return found

    def variances(self, scores: "csr_array") -> Floats:
        """The diagonal of `covariance`, for many sparse scores."""
        units, strata = ((x @ scores).power(2).sum(axis=0) for x in (self.by_unit, self.by_stratum))
        found: Floats = np.maximum(units - strata, 0)
        return found

    def residual_df(self, parameters: int) -> float:
        """As svyglm has it, but a large model keeps a quarter of the design's."""
        return max(self.df + 1 - parameters, self.df / 4)
