"""The range test: ranking an attribute's categories by splitting them again and again."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from engine.analyses.oda.kernels.pruning import meets, sidak
from engine.analyses.oda.unioda import Significance, Testing, UniOda
from engine.runtime.arrays import Ints


class Bisection(NamedTuple):
    """One test of splitting some `rows` of a table in two. With one class there is no `fit`."""

    step: int
    rows: list[int]
    fit: UniOda | None
    significance: Significance
    limit: float

    @property
    def splits(self) -> bool:
        two_sides = self.fit is not None and len(set(self.fit.rule.tolist())) > 1
        return two_sides and meets(self.significance.p, self.limit)


class Ranking(NamedTuple):
    """A range test's outcome: the `groups` of unseparated rows, by falling share of the event."""

    comparisons: list[Bisection]
    groups: list[list[int]]


def range_test(table: Ints, event: int, alpha: float, priors: bool, testing: Testing) -> Ranking:
    """Rank the rows of a two-class table. A step's limit is Šidák's, for all tests so far."""
    comparisons, final, fresh = list[Bisection](), [], [list(range(len(table)))]
    while fresh:
        final += [rows for rows in fresh if len(rows) < 2]
        groups, fresh = [rows for rows in fresh if len(rows) > 1], []
        step = comparisons[-1].step + 1 if comparisons else 1
        limit = sidak(alpha, len(comparisons) + len(groups))
        at_limit = testing._replace(target=testing.target and limit)
        for rows in groups:
            fit = UniOda.of(np.array(rows, np.float64), table[rows], ordered=False, priors=priors)
            significance = fit.significance(at_limit) if fit else Significance(1.0)
            bisection = Bisection(step, rows, fit, significance, limit)
            comparisons.append(bisection)
            if fit and bisection.splits:
                fresh += [np.array(rows)[fit.rule == side].tolist() for side in (0, 1)]
            else:
                final.append(rows)
    final.sort(
        key=lambda rows: (-Fraction(int(table[rows, event].sum()), int(table[rows].sum())), rows)
    )
    return Ranking(comparisons, final)
