"""Comparing two logistic models that differ by a term, in one table or in several imputations."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.inference import rao_scott
from engine.inference.design import Totals
from engine.inference.logistic_table import LogisticTable, each_imputation
from engine.inference.rubin import NO_LIMIT, pooled_df
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel
from engine.loglinear.chi_square import log_tail
from engine.loglinear.solver import Accuracy
from engine.runtime import limits
from engine.runtime.arrays import Floats

_FEW_UNITS = 10  # in a cell of a term, whose own residuals then understate its variance
_TABLES_FOR_DESIGN = 5  # of the imputations, whose design effects are averaged
_MOST_SCORES = 20_000_000  # of cells and parameters
_THIN_SHARE = 0.2  # of cells with few expected cases (Cochran 1954)
_MOST_BIAS = 0.25  # of the statistic's mean, in standard deviations
MOST_INFLATION = 1.5  # of the statistic's mean by thin cells, which is 2 ln 2 for single cases
_FEW_PARAMETERS = 12
_EXCEEDANCES, _FEWEST_DRAWS, _DRAWS_IF_CLEAR, _MOST_DRAWS = 50, 39, 99, 1999
_CLEAR = math.log(1e-6)
_WORK_OF_DRAWS = 2_000_000  # cells, times the square of the number of components
_BATCH = 50
_TIE = 1e-3
ROUGH = Accuracy(gap=1e-4, steps=100)  # which gives a statistic to about that many decimals
_TO_A_CASE = Accuracy(gap=1.0, steps=8)  # which is enough to tell thin cells


class TermTest(NamedTuple):
    """The likelihood ratio of a term. Its p is from χ², or if cells are `thin` from `draws`.

    Under a design or imputation the statistic is divided by the mean inflation of its variance.
    """

    term: Component
    statistic: float
    df: int
    log_p: float
    thin: bool = False
    draws: int = 0


def are_thin(expected: Floats, df: int) -> bool:
    """Whether χ² can't be trusted, by the cases that the null expects in a term's cells.

    Each cell adds about 1/(6m) to the statistic's mean (Williams 1976, Biometrika 63).
    """
    bias = (1 / (6 * np.maximum(expected, 1))).sum()
    few = (expected < limits.FEW_CASES).mean()
    return bool(few > _THIN_SHARE or bias > _MOST_BIAS * math.sqrt(2 * df))


class Nested:
    """Two logistic models of one table, which differ by a term."""

    def __init__(
        self,
        table: LogisticTable,
        full: StateModel,
        reduced: StateModel,
        term: Component,
        seed: int,
    ) -> None:
        self.table, self.term = table, term
        self._full, self._reduced, self._seed = full, reduced, seed

    @property  # and not cached, since in Python 3.11 all threads would wait on one lock
    def statistic(self) -> float:
        deviances = [self.table.observed_fit(model)[0] for model in (self._reduced, self._full)]
        return max(0.0, deviances[0] - deviances[1])

    def test(self, statistic: float | None = None) -> TermTest:
        """The test, or that of the joint model's `statistic`, which has the same null."""
        is_joint = statistic is not None
        statistic = self.statistic if statistic is None else statistic
        if not self.df:
            return TermTest(self.term, statistic, 0, 0.0)
        if self.table.totals:
            return self._rao_scott(self.table.totals, cautious=False)
        if is_joint and not self._most_draws:  # so neither of this large table's fits is needed
            thin = self._is_thin_at(partial(self.table.fit, self._reduced, _TO_A_CASE))
            log_p = log_tail(statistic / (MOST_INFLATION if thin else 1), self.df)
            return TermTest(self.term, statistic, self.df, log_p, thin)
        if not self.is_thin:
            return TermTest(self.term, statistic, self.df, log_tail(statistic, self.df))
        log_p, draws = self.monte_carlo(self.statistic)
        return TermTest(self.term, statistic, self.df, log_p, True, draws)

    def passes(self, log_critical: float) -> bool:
        """Whether p is at most a critical value, by χ² and, if cells are thin, by Monte Carlo too.

        A clear case needs no draws. A term of many parameters is given them all, to spare its rank.
        """
        if self.table.totals:
            return bool(self.df) and self._rao_scott(self.table.totals, True).log_p <= log_critical
        if log_tail(self.statistic / MOST_INFLATION, self._nominal_df) <= log_critical:
            return self._nominal_df > 0
        df = self.df if self._nominal_df <= _FEW_PARAMETERS and self.statistic > 3 else 0
        if log_tail(self.statistic, df or self._nominal_df) > log_critical:
            return False
        return self.test().log_p <= log_critical

    @cached_property
    def _nominal_df(self) -> int:
        """As if every cell had cases. For a term with pins it is an upper bound."""
        sizes = [self.table.cardinalities[place] for place in members(self.term.whole)]
        return math.prod(sizes if self.term.pins else (size - 1 for size in sizes))

    @cached_property
    def df(self) -> int:
        """The parameters that the term adds, and that the data can estimate."""
        table = self.table
        if table.is_complete and not any(each.pins for each in self._full):
            return self._nominal_df
        ranks = table.rank(self._full), table.rank(self._reduced)
        return self._nominal_df if ranks[0] is None or ranks[1] is None else ranks[0] - ranks[1]

    @cached_property
    def is_thin(self) -> bool:
        return self._is_thin_at(lambda: self._null_fit)

    def _is_thin_at(self, null_fit: Callable[[], Floats]) -> bool:
        table = self.table
        if not table.has_counts and not table.totals:
            return False
        cells = table.cells(self.term) + 1  # a pinned term has the other rows as one more cell
        fitted = null_fit() * table.sizes[:, None]
        expected = np.array([np.bincount(cells, column) for column in fitted.T], float)
        return are_thin(expected[:, np.bincount(cells) > 0], self.df)

    def _rao_scott(self, totals: Totals, cautious: bool) -> TermTest:
        effects = self.design_effects(cautious)
        log_p = rao_scott.log_p(self.statistic, effects, self.residual_df(totals))
        statistic = self.statistic / float(effects.mean()) if effects.any() else 0.0
        return TermTest(self.term, statistic, self.df, log_p, self.is_thin)

    def design_effects(self, cautious: bool) -> Floats:
        """Those at the full fit. To be `cautious`, or if units are few, the null's if greater.

        Thin cells can't be drawn under a design, so are allowed the most that they can add.
        """
        table, totals = self.table, self.table.totals
        assert totals, "there is a design"
        design = table.design(self._full, self._reduced)
        if (
            not design or table.counts.size * self.df > _MOST_SCORES
        ):  # as if a unit's cases were copies (Kish 1965)
            sizes = totals.by_unit.sum(axis=1)
            effects = np.full(self.df, max(1, sizes @ sizes / table.sizes.sum()))
        else:
            at_fit = partial(rao_scott.design_effects, *design, table.sizes)
            effects = at_fit(table.observed_fit(self._full)[1], totals)
            separated = len(effects) < self.df  # the full fit then has no information on some
            if cautious or separated or self.is_thin or self._has_few_units(totals):
                null = at_fit(self._null_fit, totals)
                effects = np.maximum(effects, null) if len(effects) == len(null) else null
        return np.maximum(effects, 1) * MOST_INFLATION if self.is_thin else effects

    def residual_df(self, totals: Totals) -> float:
        return totals.residual_df(self.table.rank(self._full) or 1)

    def _has_few_units(self, totals: Totals) -> bool:
        units, slots = totals.by_unit.nonzero()
        cells = self.table.cells(self.term)[slots // self.table.counts.shape[1]] + 1
        pairs = np.unique(cells * np.int64(totals.by_unit.shape[0]) + units)
        counts = np.bincount(pairs // totals.by_unit.shape[0])
        return bool(counts[counts > 0].min() < min(_FEW_UNITS, totals.df / 2))

    @property
    def _null_fit(self) -> Floats:
        return self.table.observed_fit(self._reduced)[1]

    def monte_carlo(self, observed: float) -> tuple[float, int]:
        """The log of p by a parametric bootstrap, and the number of draws.

        It stops once enough draws are as extreme (Besag and Clifford 1991, Biometrika 78). If none
        is, the tail is that of a χ² scaled to the draws. A model too large to fit so often gets the
        tail of a χ² scaled by the most that thin cells can add, and no draws.
        """
        cautious = log_tail(observed / MOST_INFLATION, self.df)
        if not (most := self._most_draws):
            return cautious, 0
        most = min(most, _DRAWS_IF_CLEAR) if cautious < _CLEAR else most
        drawn, extreme = [], 0
        for statistic in islice(self._null_statistics(), most):
            drawn.append(statistic)
            extreme += statistic >= observed - _TIE
            if extreme == _EXCEEDANCES:
                return math.log(extreme / len(drawn)), len(drawn)
        log_p, mean = math.log((extreme + 1) / (most + 1)), float(np.mean(drawn))
        if not extreme and mean > _TIE:
            scale = max(float(np.var(drawn, ddof=1)) / (2 * mean), mean / self.df)
            log_p = min(log_p, log_tail(observed / scale, mean / scale))
        return log_p, most

    @property
    def _most_draws(self) -> int:
        most = _WORK_OF_DRAWS // (self.table.counts.size * len(self._full) ** 2)
        return min(most, _MOST_DRAWS) if most >= _FEWEST_DRAWS else 0

    def _null_statistics(self) -> Iterator[float]:
        table, rng = self.table, np.random.default_rng([self._seed, 3])
        sizes, null = table.sizes.astype(np.int64), self._null_fit
        null = null / null.sum(axis=1, keepdims=True)
        while True:
            draws = rng.multinomial(sizes, null, (_BATCH, len(sizes))).astype(np.float64)
            reduced, full = (table.deviances(x, draws, ROUGH) for x in (self._reduced, self._full))
            yield from np.maximum(0, reduced - full).tolist()


class PooledNested:
    """The same two models in each imputation, and in their mean.

    The test is D4 of Chan and Meng (2022, Statistica Sinica 32). Under a design, the variance
    between imputations adds to the design effects.
    """

    def __init__(self, mean: Nested, imputations: Sequence[Nested]) -> None:
        self._mean, self._imputations = mean, imputations

    def test(self) -> TermTest:
        return self._test(cautious=False)

    def passes(self, log_critical: float) -> bool:
        first = self._imputations[0]
        if not first.table.totals and log_tail(self._mean.statistic, 1) > log_critical:
            return False
        return self._test(cautious=True, log_critical=log_critical).log_p <= log_critical

    def _test(self, cautious: bool, log_critical: float = 0.0) -> TermTest:
        first, count = self._imputations[0], len(self._imputations)
        if not (df := first.df):
            return TermTest(first.term, self._mean.statistic, 0, 0.0)
        pairs = [self._mean, *self._imputations]
        statistic, *statistics = each_imputation(lambda x: x.statistic, pairs, first.table)
        excess = float(np.mean(statistics)) - statistic
        between = max(0.0, (count + 1) / (count - 1) * excess / df)
        effects, residual = np.ones(df), NO_LIMIT
        if totals := first.table.totals:
            some = each_imputation(
                lambda x: x.design_effects(cautious),
                self._imputations[:_TABLES_FOR_DESIGN],
                first.table,
            )
            effects = np.mean([each for each in some if len(each) == len(some[0])], axis=0)
            residual = first.residual_df(totals)
        if not len(effects) or not (inflation := float(effects.mean()) + between):
            return TermTest(first.term, statistic, df, 0.0)
        below = float(pooled_df(np.array(between / inflation), df * (count - 1), residual))
        log_p, draws = rao_scott.log_p(statistic, effects + between, below), 0
        if first.is_thin and not totals and log_p <= log_critical:
            drawn, draws = first.monte_carlo(statistic / inflation)
            log_p = max(log_p, drawn)
        return TermTest(first.term, statistic / inflation, df, log_p, first.is_thin, draws)
