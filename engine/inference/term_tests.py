"""Testing one term of a model against the model without it, as R's drop1 does.

The test is that of a logistic model: of the outcome, or in a neutral system of one of the term's
variables, given its neighbours in the irreducible piece that holds the term. It needs only their
table, however large the model, and is the joint model's own test unless that piece has a loop.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.data.study import Study
from engine.inference import rao_scott
from engine.inference.groups import with_groups
from engine.inference.logistic_table import LogisticTable
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.system import System
from engine.loglinear.chi_square import log_tail
from engine.loglinear.decomposition import decompose_states
from engine.loglinear.margins import Margins
from engine.loglinear.solver import Accuracy
from engine.runtime import limits

_THIN_SHARE = 0.2  # of cells with few expected cases (Cochran 1954)
_MOST_BIAS = 0.25  # of the statistic's mean, in standard deviations
_MOST_INFLATION = 1.5  # of the statistic's mean by thin cells, which is 2 ln 2 for single cases
_FEW_PARAMETERS = 12
_EXCEEDANCES, _FEWEST_DRAWS, _DRAWS_IF_CLEAR, _MOST_DRAWS = 50, 39, 99, 1999
_CLEAR = math.log(1e-6)
_WORK_OF_DRAWS = 2_000_000  # cells, times the square of the number of components
_BATCH = 50
_TIE = 1e-3
ROUGH = Accuracy(gap=1e-4, steps=100)  # which gives a statistic to about that many decimals


class TermTest(NamedTuple):
    """The likelihood ratio of a term. Its p is from χ², or if cells are `thin` from `draws`."""

    term: Component
    statistic: float
    df: int
    log_p: float
    thin: bool = False
    draws: int = 0


def without_term(system: System, model: StateModel, term: Component) -> StateModel:
    """The model less a term. One of whole variables leaves the terms just below it."""
    rest = model - {term}
    below = () if term.pins else map(term.without, members(term.variables & system.free))
    return rest.union(each for each in below if not is_implied(each, rest))


def is_implied(term: Component, model: StateModel) -> bool:
    """Whether the model has this term, or a table of whole variables that holds it."""
    return term in model or any(not term.variables & ~each.whole for each in model)


class TermTester:
    """Tests the terms of any model of one Study. Tables and fits are shared among the tests.

    Few groups are adjusted for, and many are clusters. `margins` spares counting the view again.
    """

    def __init__(self, study: Study, accuracy: Accuracy, margins: Margins | None = None) -> None:
        data, self.groups = with_groups(study)
        self.system, self.cases = System.of(study.view), data.training.total
        self._margins = margins if margins and not self.groups else Margins(data, System.of(data))
        self._accuracy, self._seed = accuracy, data.seed
        self._tables: dict[tuple[int, int, int], LogisticTable] = {}
        self._pieces: dict[StateModel, list[int]] = {}

    def compare(self, model: StateModel, term: Component, known: int = 0) -> "Nested":
        """The model with the term and without, in the cases that have the `known` variables."""
        system = self.system
        response = system.dv
        if response is None:
            response = min(members(term.variables), key=system.cardinalities.__getitem__)
            model = self._collapsed(model, term)
        full, reduced = (
            frozenset(each for each in own if each.variables >> response & 1)
            for own in (model, without_term(system, model, term))
        )
        group = 1 << len(system.variables) if self.groups else 0
        clusters = Component(group) if self.groups and self.groups.are_clusters else None
        if group and not clusters:
            adjustment = {Component(1 << response | group)}
            full, reduced = full | adjustment, reduced | adjustment
        key = union(each.variables for each in full) | group, response, known
        if key not in self._tables:
            self._tables[key] = LogisticTable(self._margins, *key, self._accuracy)
        return Nested(self._tables[key], full, reduced, term, self._seed, clusters)

    def _collapsed(self, model: StateModel, term: Component) -> StateModel:
        """The part of a neutral model that bears on the term (Asmussen and Edwards 1983)."""
        if model not in self._pieces:
            found = decompose_states(self.system, frozenset(free_components(model)))
            loops = (union(each.variables for each in loop) for loop in found.loops)
            self._pieces[model] = [*found.margins, *loops]
        kept = union(piece for piece in self._pieces[model] if not term.variables & ~piece)
        near = (each for each in model if each.variables & kept)
        return frozenset(each._replace(variables=each.variables & kept) for each in near)


class Nested:
    """Two logistic models of one table, which differ by a term."""

    def __init__(
        self,
        table: LogisticTable,
        full: StateModel,
        reduced: StateModel,
        term: Component,
        seed: int,
        clusters: Component | None,
    ) -> None:
        self._table, self._full, self._reduced = table, full, reduced
        self._term, self._seed, self._clusters = term, seed, clusters
        deviance, self._null_fit = table.observed_fit(reduced)
        self._statistic = max(0.0, deviance - table.observed_fit(full)[0])

    def test(self, statistic: float | None = None) -> TermTest:
        """The test, or that of the joint model's `statistic`, which has the same null."""
        statistic = self._statistic if statistic is None else statistic
        if not self._df:
            return TermTest(self._term, statistic, 0, 0.0)
        if self._clusters:
            return self._rao_scott(self._clusters)
        if not self._is_thin():
            return TermTest(self._term, statistic, self._df, log_tail(statistic, self._df))
        log_p, draws = self._monte_carlo()
        return TermTest(self._term, statistic, self._df, log_p, True, draws)

    def passes(self, log_critical: float) -> bool:
        """Whether p is at most a critical value, by χ² and, if cells are thin, by Monte Carlo too.

        A clear case needs no draws. A term of many parameters is given them all, to spare its rank.
        """
        if self._clusters:
            return self.test().log_p <= log_critical
        if log_tail(self._statistic / _MOST_INFLATION, self._nominal_df) <= log_critical:
            return self._nominal_df > 0
        df = self._df if self._nominal_df <= _FEW_PARAMETERS and self._statistic > 3 else 0
        if log_tail(self._statistic, df or self._nominal_df) > log_critical:
            return False
        return self.test().log_p <= log_critical

    @cached_property
    def _nominal_df(self) -> int:
        """As if every cell had cases. For a term with pins it is an upper bound."""
        sizes = [self._table.cardinalities[place] for place in members(self._term.whole)]
        return math.prod(sizes if self._term.pins else (size - 1 for size in sizes))

    @cached_property
    def _df(self) -> int:
        """The parameters that the term adds, and that the data can estimate."""
        table = self._table
        if table.is_complete and not any(each.pins for each in self._full):
            return self._nominal_df
        ranks = table.rank(self._full), table.rank(self._reduced)
        return self._nominal_df if ranks[0] is None or ranks[1] is None else ranks[0] - ranks[1]

    def _is_thin(self) -> bool:
        """Whether χ² can't be trusted, by the cases that the null expects in the term's cells.

        Each cell adds about 1/(6m) to the statistic's mean (Williams 1976, Biometrika 63).
        """
        table = self._table
        if not table.has_counts:
            return False
        cells = table.cells(self._term) + 1  # a pinned term has the other rows as one more cell
        fitted = self._null_fit * table.sizes[:, None]
        expected = np.array([np.bincount(cells, column) for column in fitted.T])
        expected = expected[:, np.bincount(cells) > 0]
        bias = (1 / (6 * np.maximum(expected, 1))).sum()
        few = (expected < limits.FEW_CASES).mean()
        return bool(few > _THIN_SHARE or bias > _MOST_BIAS * math.sqrt(2 * self._df))

    def _rao_scott(self, variable: Component) -> TermTest:
        """The test of clustered cases. Thin cells can't be drawn, so are allowed their most."""
        table, thin = self._table, self._is_thin()
        clusters = table.cells(variable)
        sizes = np.bincount(clusters, table.sizes)
        full, reduced = table.design(self._full), table.design(self._reduced)
        if full is None or reduced is None:  # as if a cluster's cases were copies (Kish 1965)
            effects = np.full(self._df, max(1, sizes @ sizes / sizes.sum()))
        else:
            effects = rao_scott.design_effects(
                full, reduced, table.counts, self._null_fit, clusters
            )
        effects = np.maximum(effects, 1) * _MOST_INFLATION if thin else effects
        log_p = rao_scott.log_p(self._statistic, effects, len(sizes))
        return TermTest(self._term, self._statistic, self._df, log_p, thin)

    def _monte_carlo(self) -> tuple[float, int]:
        """The log of p by a parametric bootstrap, and the number of draws.

        It stops once enough draws are as extreme (Besag and Clifford 1991, Biometrika 78). If none
        is, the tail is that of a χ² scaled to the draws. A model too large to fit so often gets the
        tail of a χ² scaled by the most that thin cells can add, and no draws.
        """
        cautious = log_tail(self._statistic / _MOST_INFLATION, self._df)
        most = min(_MOST_DRAWS, _WORK_OF_DRAWS // (self._table.counts.size * len(self._full) ** 2))
        if most < _FEWEST_DRAWS:
            return cautious, 0
        most = min(most, _DRAWS_IF_CLEAR) if cautious < _CLEAR else most
        drawn, extreme = [], 0
        for statistic in islice(self._null_statistics(), most):
            drawn.append(statistic)
            extreme += statistic >= self._statistic - _TIE
            if extreme == _EXCEEDANCES:
                return math.log(extreme / len(drawn)), len(drawn)
        log_p, mean = math.log((extreme + 1) / (most + 1)), float(np.mean(drawn))
        if not extreme and mean > _TIE:
            scale = max(float(np.var(drawn, ddof=1)) / (2 * mean), mean / self._df)
            log_p = min(log_p, log_tail(self._statistic / scale, mean / scale))
        return log_p, most

    def _null_statistics(self) -> Iterator[float]:
        table, rng = self._table, np.random.default_rng([self._seed, 3])
        sizes, null = table.sizes.astype(np.int64), self._null_fit
        null = null / null.sum(axis=1, keepdims=True)
        while True:
            draws = rng.multinomial(sizes, null, (_BATCH, len(sizes))).astype(np.float64)
            reduced, full = (table.deviances(x, draws, ROUGH) for x in (self._reduced, self._full))
            yield from np.maximum(0, reduced - full).tolist()
