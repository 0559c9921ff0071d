"""Fitting state-based models, and bounding the gain of each component that could be added.

As in a variable-based search, a directed model's entropy is that of the DV given the IVs.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from engine.lattice.graph import graph_of, island_of_each
from engine.lattice.sets import union
from engine.lattice.states.elementary import Elementary
from engine.lattice.states.model import StateModel, free_components
from engine.lattice.states.neighbourhoods import StateNeighbourhood
from engine.loglinear.cells import Cells
from engine.loglinear.classification import Classifier
from engine.loglinear.conditional import ConditionalFitter, cells_of
from engine.loglinear.groups import one_group, split
from engine.loglinear.margins import Margins, places
from engine.loglinear.neutral import NeutralFitter
from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.threads import spread
from engine.search.scoring import Batch, Fitted, Scorer
from engine.search.states.bounds import Classes, gain_bounds, observed_weights

_CELLS_WORTH_LISTING = 600_000


class StateScorer(Scorer[StateModel, StateNeighbourhood]):
    def __init__(self, margins: Margins) -> None:
        super().__init__(margins)
        self._observed = lru_cache(1)(self._count)

    def score(
        self, neighbourhood: StateNeighbourhood, batch: Batch[StateModel]
    ) -> Iterator[Floats]:
        for parent, moves in batch:
            models = [neighbourhood.apply(parent.model, move) for move in moves]
            yield np.array(self._scores(models, parent.model))

    def gain_bounds(
        self, neighbourhood: StateNeighbourhood, parent: Fitted[StateModel], moves: Ints
    ) -> Floats:
        """The moves must add elementary components. A bound of 0 is exact."""
        elementary = neighbourhood.elementary
        scopes = np.flatnonzero(np.bincount(elementary.scope_of[moves]))
        return self._bounds(parent.model, elementary, scopes)[moves]

    def _scores(self, models: list[StateModel], parent: StateModel) -> list[float]:
        return self.entropies(models)

    @abstractmethod
    def _bounds(self, model: StateModel, elementary: Elementary, wanted: Ints) -> Floats:
        """A bound for every component, which is infinite outside the wanted scopes."""

    def _count(self, elementary: Elementary) -> Floats:
        def work(batch: Sequence[int]) -> Floats:
            scopes = elementary.scopes[batch[0] : batch[-1] + 1]
            return observed_weights(self.margins.sample, scopes, elementary.radices)

        return np.concatenate(list(spread(work, range(len(elementary.scopes)), self.margins.rows)))

    def _fill(
        self, bounds: Floats, elementary: Elementary, scopes: Ints, rows: Cells, classes: Classes
    ) -> None:
        """Write the scopes' bounds. They must share a target, and lie in the rows' variables."""
        observed, firsts = self._observed(elementary), elementary.firsts
        outcomes = int(elementary.radices[elementary.scopes[scopes[0], -1]])
        row_of = np.full(len(elementary.radices), -1)
        row_of[places(rows.variables)] = np.arange(len(rows.states))

        def work(batch: Sequence[int]) -> None:
            own = scopes[batch[0] : batch[-1] + 1]
            sizes = firsts[own + 1] - firsts[own]
            numbers = np.arange(sizes.sum()) + np.repeat(firsts[own + 1] - np.cumsum(sizes), sizes)
            variables = row_of[elementary.scopes[own, :-1]]
            bounds[numbers] = gain_bounds(classes, variables, outcomes, observed[numbers])

        list(spread(work, range(len(scopes)), 4 * len(rows)))

    def _classes(self, rows: Cells, weights: Floats, of_row: Ids, fitted: Floats) -> Classes:
        """`fitted` has each class's weight in each state of the target."""
        order, sizes = np.argsort(of_row, kind="stable"), fitted.sum(axis=1)
        cardinalities = self.margins.sample.cardinalities[places(rows.variables)]
        shares = fitted / sizes[:, None]
        return Classes(
            rows.chosen(order).states, cardinalities, weights[order], of_row[order], sizes, shares
        )


class DirectedStateScorer(StateScorer):
    def __init__(
        self, fitter: ConditionalFitter, classifier: Classifier, by_percent_correct: bool
    ) -> None:
        super().__init__(fitter.margins)
        self._fitter = fitter
        self._classifier = classifier
        self._by_percent_correct = by_percent_correct
        self._fit = lru_cache(8)(fitter.fit)

    def fit(self, models: list[StateModel]) -> list[Fitted[StateModel]]:
        fits = [self._fitter.by_predictors(self._fit(model)) for model in models]
        found = list(zip(models, fits, strict=True))
        self.unconverged.update(model for model, fit in found if not fit.converged)
        return [Fitted(model, fit.entropy, self._classifier.hits(fit)) for model, fit in found]

    def _scores(self, models: list[StateModel], parent: StateModel) -> list[float]:
        scores = []
        for model in models:
            fit = self._fitter.fit(model, self._fit(parent) if model > parent else None)
            if not fit.converged:
                self.unconverged.add(model)
            scores.append(
                self._classifier.percent_correct(fit) if self._by_percent_correct else fit.entropy
            )
        return scores

    def _bounds(self, model: StateModel, elementary: Elementary, wanted: Ints) -> Floats:
        fit, margins = self._fitter.limit(model), self.margins
        fitted = fit.counts.sum(axis=1, keepdims=True) * fit.probabilities
        classes = self._classes(margins.cells, margins.sample.weights, fit.classes.of_row, fitted)
        bounds = np.full(len(elementary), np.inf)
        self._fill(bounds, elementary, wanted, margins.cells, classes)
        return bounds


class NeutralStateScorer(StateScorer):
    def __init__(self, fitter: NeutralFitter) -> None:
        super().__init__(fitter.margins)
        self._fitter = fitter

    @property
    def _own_work(self) -> float:
        return self._fitter.work

    def fit(self, models: list[StateModel]) -> list[Fitted[StateModel]]:
        found = list(zip(models, self._fitter.state_entropies(models), strict=True))
        self.unconverged.update(model for model, entropy in found if not entropy.converged)
        return [Fitted(model, entropy.bits) for model, entropy in found]

    def _bounds(self, model: StateModel, elementary: Elementary, wanted: Ints) -> Floats:
        """The rows are the fit's own cells, over the islands of variables that a scope touches."""
        system, widths = self.margins.system, self.margins.widths
        joint, bounds = self._fitter.joint(model)[0], np.full(len(elementary), np.inf)
        for region, by_target in self._regions(model, elementary, wanted).items():
            if system.size(region) > _CELLS_WORTH_LISTING:
                continue
            rows, probabilities = joint.on(region).support()
            weights = probabilities * self.margins.total
            for target, scopes in by_target.items():
                grouping = one_group(len(rows))
                for component in free_components(model):
                    if component.variables >> target & 1:
                        grouping = split(
                            grouping, cells_of(rows, component.without(target), widths)
                        )
                fitted = np.zeros((len(grouping.first_rows), system.cardinalities[target]))
                np.add.at(fitted, (grouping.of_row, rows.states[rows.row(1 << target)]), weights)
                classes = self._classes(rows, weights, grouping.of_row, fitted)
                self._fill(bounds, elementary, np.array(scopes), rows, classes)
        return bounds

    def _regions(
        self, model: StateModel, elementary: Elementary, wanted: Ints
    ) -> dict[int, dict[int, list[int]]]:
        graph = graph_of(tuple(each.variables for each in model))
        island_of = island_of_each(graph, self.margins.system.free)
        regions: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, scope in zip(wanted.tolist(), elementary.scopes[wanted].tolist(), strict=True):
            regions[union(island_of[1 << v] for v in scope if v >= 0)][scope[-1]].append(number)
        return regions
