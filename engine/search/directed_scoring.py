"""Scoring moves in a directed system."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.lattice.neighbourhoods import AllModels, Disjoint, Neighbourhood, OnePredictor
from engine.lattice.sets import union
from engine.lattice.system import Structure
from engine.loglinear.classification import Classifier
from engine.loglinear.directed import DirectedFit, DirectedFitter
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.runtime.threads import each, spread
from engine.search.scoring import Batch, Fitted, Scorer


class DirectedScorer(Scorer[Structure, Neighbourhood[Any]]):
    def __init__(self, fitter: DirectedFitter, classifier: Classifier, by_percent_correct: bool):
        super().__init__(fitter.margins)
        self._fitter = fitter
        self._classifier = classifier
        self._by_percent_correct = by_percent_correct
        self._visits = set[tuple[Structure, int]]()  # not one total, since threads add to it

    @property
    def _own_work(self) -> float:
        return sum(visits for _, visits in self._visits) / limits.VISITS_UNASKED

    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]:
        def work(model: Structure) -> Fitted[Structure]:
            fit = self._noted(self._fitter.fit(model))
            return Fitted(model, fit.entropy, self._classifier.hits(fit), fit)

        return list(each(work, models, self._cost(models[0])))

    def entropies(self, models: list[Structure]) -> list[float]:
        fits = each(self._fitter.fit, models, self._cost(models[0]))
        return [self._noted(fit).entropy for fit in fits]

    def score(self, neighbourhood: Neighbourhood[Any], batch: Batch[Structure]) -> Iterator[Floats]:
        adds_predictor = isinstance(neighbourhood, OnePredictor) and neighbourhood.up
        if adds_predictor and not self._by_percent_correct:
            for parent, ivs in batch:
                yield from self._fitter.extensions(union(parent.model), ivs)
        else:
            pairs = [(parent, move) for parent, moves in batch for move in moves]
            parent, move = pairs[0]
            cost = self._cost(neighbourhood.apply(parent.model, move))
            yield from spread(partial(self._score_each, neighbourhood), pairs, cost)

    def gain_bounds(
        self, neighbourhood: Neighbourhood[Any], parent: Fitted[Structure], moves: list[Any]
    ) -> Floats | None:
        if not isinstance(neighbourhood, AllModels | Disjoint) or not parent.fit:
            return None
        if not neighbourhood.up:
            return np.full(len(moves), 0.0 if parent.fit.converged else np.inf)
        return self._fitter.gain_bounds(parent.fit, list(map(neighbourhood.added, moves)))

    def _score_each(
        self, neighbourhood: Neighbourhood[Any], pairs: Sequence[tuple[Fitted[Structure], Any]]
    ) -> Floats:
        fitter, scores = self._fitter, []
        for parent, move in pairs:
            model, predictors = neighbourhood.apply(parent.model, move), union(parent.model)
            if predictors & ~union(model):
                fit = fitter.fit(model)
            else:
                grouping, added = self.margins.grouping(predictors), union(model) & ~predictors
                below = parent.fit if neighbourhood.up else None
                fit = fitter.fit_within(model, grouping, added, below)
            self._noted(fit)
            scores.append(
                self._classifier.percent_correct(fit) if self._by_percent_correct else fit.entropy
            )
        return np.array(scores)

    def _cost(self, model: Structure) -> int:
        """Roughly the steps of a kernel's inner loop that a fit takes."""
        passes = 50 if len(model) > 1 else 1
        return self.margins.rows + passes * self._fitter.links(model)

    def _noted(self, fit: DirectedFit) -> DirectedFit:
        if len(fit.model) > 1:
            self._visits.add((fit.model, fit.visits))
        if not fit.converged:
            self.unconverged.add(fit.model)
        return fit
