"""Scoring moves in a directed system."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.analyses.search.plan import SearchPlan
from engine.lattice.neighbourhoods import Neighbourhood
from engine.lattice.sets import union
from engine.lattice.system import Structure
from engine.loglinear.classification import Classifier
from engine.loglinear.directed import DirectedFit, DirectedFitter
from engine.runtime.arrays import Floats
from engine.runtime.threads import each, spread
from engine.search.scoring import Families, Fitted, Scorer


class DirectedScorer(Scorer):
    def __init__(
        self,
        plan: SearchPlan,
        steps: Neighbourhood[Any],
        fitter: DirectedFitter,
        predictor: Classifier,
    ):
        super().__init__(steps, fitter.margins.total)
        self._fitter = fitter
        self._predictor = predictor
        self._by_hits = plan.sort_by == "pct-correct"
        self._extending = plan.models == "loopless" and plan.up and not self._by_hits
        self._bounded = plan.models in ("all", "disjoint")

    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]:
        def work(model: Structure) -> Fitted[Structure]:
            fit = self._noted(self._fitter.fit(model))
            return Fitted(model, fit.entropy, self._predictor.hits(fit), fit)

        return list(each(work, models, self._steps_each(models[0])))

    def entropies(self, models: list[Structure]) -> list[float]:
        fits = each(self._fitter.fit, models, self._steps_each(models[0]))
        return [self._noted(fit).entropy for fit in fits]

    def score(self, families: Families) -> Iterator[Floats]:
        if self._extending:
            for parent, moves in families:
                yield from self._fitter.extensions(union(parent.model), moves)
        else:
            tries = [(parent, move) for parent, moves in families for move in moves]
            first = self.steps.apply(tries[0][0].model, tries[0][1])
            yield from spread(self._score_each, tries, self._steps_each(first))

    def gain_bounds(self, parent: Fitted[Structure], moves: list[Any]) -> Floats | None:
        if not self._bounded or not parent.fit:
            return None
        if not self.steps.up:
            return np.full(len(moves), 0.0 if parent.fit.converged else np.inf)
        return self._fitter.gain_bounds(parent.fit, list(map(self.steps.added, moves)))

    def _score_each(self, tries: Sequence[tuple[Fitted[Structure], Any]]) -> Floats:
        fitter, scores = self._fitter, []
        for parent, move in tries:
            model, predictors = self.steps.apply(parent.model, move), union(parent.model)
            if predictors & ~union(model):
                fit = fitter.fit(model)
            else:
                grouping, added = fitter.margins.grouping(predictors), union(model) & ~predictors
                below = parent.fit if self.steps.up else None
                fit = fitter.fit_within(model, grouping, added, below)
            self._noted(fit)
            scores.append(self._predictor.percent_correct(fit) if self._by_hits else fit.entropy)
        return np.array(scores)

    def _steps_each(self, model: Structure) -> int:
        passes = 50 if len(model) > 1 else 1
        return self._fitter.margins.rows + passes * self._fitter.links(model)

    def _noted(self, fit: DirectedFit) -> DirectedFit:
        if not fit.converged:
            self.unconverged.add(fit.model)
        return fit
