"""A table of one variable's counts given others, and the fits and ranks of its logistic models."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import xlogy

from engine.inference.design import Totals
from engine.inference.indicators import Indicators
from engine.inference.samples import Sample, Samples
from engine.lattice.sets import union
from engine.lattice.states.model import Component, StateModel
from engine.loglinear.conditional import cells_of
from engine.loglinear.logistic import logistic_tree
from engine.loglinear.presolve import fit_table
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Floats, Ids
from engine.runtime.blas import one_blas_thread
from engine.runtime.threads import each_column

Item = TypeVar("Item")
Found = TypeVar("Found")

_MOST_COLUMNS = 1500  # of a design matrix whose rank is found
_CELLS_AT_ONCE = 1000  # of small tables, which alone would take less to fit than to lay out


class LogisticTable:
    """The response's `counts` for each combination of a sample's other variables that has cases.

    There is a column for each of the response's `states` that has cases. Under a design, `totals`
    has the cells' weights by unit.
    """

    def __init__(self, samples: Samples, sample: Sample, response: int, accuracy: Accuracy) -> None:
        margins, variables = samples.margins, sample.cells.variables
        self.cardinalities, self._widths = margins.system.cardinalities, margins.widths
        self._response, self._accuracy = response, accuracy
        cells, weights, of_view = sample
        row, firsts = cells.grouping(variables & ~(1 << response), self._widths)
        self.rows, responses = cells.chosen(firsts), cells.states[cells.row(1 << response)]
        seen = np.bincount(responses) > 0
        self.states = np.flatnonzero(seen)
        self._columns = {state: at for at, state in enumerate(self.states.tolist())}
        shape = len(firsts), len(self._columns)
        slots = row * np.int64(shape[1]) + (np.cumsum(seen) - 1)[responses]
        self.counts = np.bincount(slots, weights, math.prod(shape)).astype(float).reshape(shape)
        self.totals: Totals | None = None
        if samples.design and of_view is not None:
            self.totals = samples.design.totals(of_view, slots, weights, self.counts.size)
        self.sizes: Floats = self.counts.sum(axis=1)
        self.is_complete = self.counts.size == margins.system.size(variables)
        self.has_counts = bool((self.counts % 1 == 0).all()) and weights.sum() < 2**53
        self._cells: dict[Component, Ids] = {}
        self._fits: dict[StateModel, tuple[float, Floats]] = {}
        self._ranks: dict[StateModel, int | None] = {}

    def cells(self, component: Component) -> Ids:
        """Each row's cell in the component, or −1 if it lacks a pinned state."""
        if component not in self._cells:
            predictors = component.without(self._response)
            self._cells[component] = cells_of(self.rows, predictors, self._widths)
        return self._cells[component]

    def observed_fit(self, model: StateModel) -> tuple[float, Floats]:
        """−2 times the log-likelihood, and each row's probabilities."""
        if model not in self._fits:
            fit = self.fit(model, self._accuracy)
            self._fits[model] = float(_deviances(self.counts[None], fit[None])[0]), fit
        return self._fits[model]

    def fit(self, model: StateModel, accuracy: Accuracy) -> Floats:
        """Each row's probabilities."""
        found: Floats = self._fitted(model, self.counts[None], accuracy)[0]
        return found

    def _fitted(self, model: StateModel, tables: Floats, accuracy: Accuracy) -> Floats:
        """Fit several tables of counts as one, in which each has cells of its own."""
        count, _, outcomes = tables.shape
        if (widest := Component(union(each.variables for each in model))) in model:
            return self._shares_within(self.cells(widest), tables)
        fit = np.full(tables.shape, 1 / outcomes)
        if outcomes > 1 and (components := self._in_use(model)):
            cells = np.array([self.cells(each) for each in components])[:, None]
            if count > 1:
                each_has = cells.max(axis=2, keepdims=True) + 1
                shifts = np.arange(count, dtype=np.int32)[:, None] * each_has
                cells = np.where(cells < 0, cells, cells + shifts)
            counts = tables.reshape(-1, outcomes)
            targets = np.array(list(map(self._target, components)))
            tree = logistic_tree(cells.reshape(len(components), -1), targets, counts)
            fit_table(tree, counts.ravel(), fit.ravel(), len(components), accuracy)
        return fit

    @staticmethod
    def _shares_within(cells: Ids, tables: Floats) -> Floats:
        """The fit if one component, with these cells, holds the rest: it is that margin's."""
        if cells.max() + 1 < len(cells):
            order = np.argsort(cells, kind="stable")
            firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
            tables = np.add.reduceat(tables[:, order], firsts, axis=1)[:, cells]
        shares: Floats = tables / tables.sum(axis=2, keepdims=True)
        return shares

    def deviances(self, model: StateModel, draws: Floats, accuracy: Accuracy) -> Floats:
        """−2 times the log-likelihood of each of many tables of counts."""
        step = max(1, _CELLS_AT_ONCE // self.counts.size)
        some = (draws[start : start + step] for start in range(0, len(draws), step))
        return np.concatenate([_deviances(x, self._fitted(model, x, accuracy)) for x in some])

    def rank(self, model: StateModel) -> int | None:
        """The number of parameters that can be estimated. None if the design is too large."""
        if model not in self._ranks:
            self._ranks[model] = self._rank(model)
        return self._ranks[model]

    def design(self, *models: StateModel) -> tuple[Indicators, list[Floats]] | None:
        """The indicators of the models' components, or None if they are too many.

        Each model gets a map from its parameters, with an axis for indicators, logits and those.
        """
        used, logits = list(map(self._in_use, models)), self.counts.shape[1] - 1
        if max(sum(self._widths_of(own)) for own in used) * logits > _MOST_COLUMNS:
            return None
        every = sorted(set[Component]().union(*used))
        indicators = Indicators(list(map(self.cells, every)))
        blocks = np.split(np.eye(indicators.width), indicators.bounds[1:-1], axis=1)
        maps = {x: np.kron(own, self._contrasts(x)) for x, own in zip(every, blocks, strict=True)}
        stacked = (np.hstack([maps[x] for x in own]) for own in used)
        return indicators, [x.reshape(indicators.width, logits, x.shape[1]) for x in stacked]

    def _rank(self, model: StateModel) -> int | None:
        components, logits = self._in_use(model), self.counts.shape[1] - 1
        if logits < 1:
            return 0
        widths, ones = self._widths_of(components), np.ones(len(self.counts))
        if logits > 1 and any(self._target(each) >= 0 for each in components):
            if not (design := self.design(model)):
                return None
            indicators, (own,) = design
            products = np.tensordot(indicators.cross_products(ones), own, 1)
            return _rank_of(np.tensordot(own, products, ([0, 1], [0, 1])))
        # Unless a component pins one of several logits, each logit has the same design.
        if len(widths) < 2 or len(ones) in widths:
            return max(widths, default=0) * logits
        if sum(widths) > _MOST_COLUMNS:
            return None
        return _rank_of(Indicators(list(map(self.cells, components))).cross_products(ones)) * logits

    def _widths_of(self, components: list[Component]) -> list[int]:
        return [int(self.cells(each).max()) + 1 for each in components]

    def _contrasts(self, component: Component) -> Floats:
        """How the component's parameters move each state's log odds against the first."""
        states = np.eye(self.counts.shape[1])
        target = self._target(component)
        moved: Floats = states[1:] - states[0]
        return moved[:, 1:] if target < 0 else moved[:, [target]]

    def _target(self, component: Component) -> int:
        """The column of the response's state that the component pins, or −1."""
        state = component.state(self._response)
        return -1 if state is None else self._columns[state]

    def _in_use(self, model: StateModel) -> list[Component]:
        return sorted(x for x in model if x.state(self._response) in (None, *self._columns))


def _rank_of(products: Floats) -> int:
    return int(np.linalg.matrix_rank(products, hermitian=True))


def _deviances(tables: Floats, shares: Floats) -> Floats:
    found: Floats = -2 * xlogy(tables, shares).sum(axis=(1, 2))
    return found


def each_imputation(
    work: Callable[[Item], Found], items: Sequence[Item], like: LogisticTable
) -> list[Found]:
    """The work on each imputation's item, on all cores if their tables are long."""
    with one_blas_thread():
        return list(each_column(work, items, like.counts.size, steps_per_row=100))
