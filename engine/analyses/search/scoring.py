"""Scoring a parent's moves, by the cheapest exact way that each kind of search allows.

In a directed system every entropy here is that of the DV given the IVs. H(IVs) is the same for all
models, and is added only when a result is reported.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from engine.analyses.search.plan import Plan
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.decomposition import branches
from engine.fitting.directed import DirectedFit, DirectedFitter
from engine.fitting.margins import Margins
from engine.fitting.neutral import NeutralFitter
from engine.fitting.prediction import Hits, Predictor
from engine.fitting.solver import Accuracy
from engine.lattice.graph import graph_of, islands, restrict
from engine.lattice.neighbours import Bond, Steps
from engine.lattice.notation import Kind
from engine.lattice.sets import singles, union
from engine.lattice.system import Model
from engine.threads import each, spread

_MOVES_PER_BATCH = 500


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    model: Kind
    entropy: float
    hits: Hits | None = None
    fit: DirectedFit | None = None


class Scorer(ABC):
    def __init__(self, steps: Steps[Any]) -> None:
        self.steps = steps
        self.unconverged: set[Model] = set()

    @abstractmethod
    def fit(self, models: list[Model]) -> list[Fitted[Model]]: ...

    @abstractmethod
    def score(self, parent: Fitted[Model], moves: list[Any]) -> Iterator[Floats]:
        """In batches, the entropy after each move; or its %C(Data), when ranking by that."""

    def keep(self, models: list[Model], scores: list[float]) -> list[Fitted[Model]]:
        return self.fit(models)


class DirectedScorer(Scorer):
    def __init__(self, plan: Plan, steps: Steps[Any], fitter: DirectedFitter, predictor: Predictor):
        super().__init__(steps)
        self._fitter = fitter
        self._predictor = predictor
        self._by_hits = plan.sort_by == "pct-correct"
        self._extending = plan.models == "loopless" and plan.up and not self._by_hits

    def fit(self, models: list[Model]) -> list[Fitted[Model]]:
        def work(model: Model) -> Fitted[Model]:
            fit = self._noted(self._fitter.fit(model))
            return Fitted(model, fit.entropy, self._predictor.hits(fit), fit)

        return list(each(work, models, self._steps_each(models[0])))

    def score(self, parent: Fitted[Model], moves: list[Any]) -> Iterator[Floats]:
        fitter, predictors = self._fitter, union(parent.model)
        if self._extending:
            return fitter.extensions(predictors, moves)
        grouping = fitter.margins.grouping(predictors)
        below = parent.fit if self.steps.up else None

        def score(move: Any) -> float:
            model = self.steps.apply(parent.model, move)
            if predictors & ~union(model):
                fit = fitter.fit(model)
            else:
                fit = fitter.fit_within(model, grouping, union(model) & ~predictors, below)
            self._noted(fit)
            return self._predictor.percent_correct(fit) if self._by_hits else fit.entropy

        steps_each = self._steps_each(self.steps.apply(parent.model, moves[0]))
        return spread(lambda batch: np.array([score(move) for move in batch]), moves, steps_each)

    def _steps_each(self, model: Model) -> int:
        passes = 50 if len(model) > 1 else 1
        return self._fitter.margins.rows + passes * self._fitter.links(model)

    def _noted(self, fit: DirectedFit) -> DirectedFit:
        if not fit.converged:
            self.unconverged.add(fit.model)
        return fit


class NeutralScorer(Scorer):
    def __init__(self, steps: Steps[Any], fitter: NeutralFitter) -> None:
        super().__init__(steps)
        self.fitter = fitter

    def fit(self, models: list[Model]) -> list[Fitted[Model]]:
        found = list(zip(models, self.fitter.entropies(models), strict=True))
        self.unconverged.update(model for model, entropy in found if not entropy.converged)
        return [Fitted(model, entropy.bits) for model, entropy in found]


class LooplessScorer(NeutralScorer):
    """A bond changes H by the conditional mutual information I(A; B | S), whatever the parent."""

    def __init__(self, steps: Steps[Any], fitter: NeutralFitter) -> None:
        super().__init__(steps, fitter)
        self._information: dict[Bond, float] = {}

    def score(self, parent: Fitted[Model], moves: list[Bond]) -> Iterator[Floats]:
        yield parent.entropy - self.steps.sign * self.information(moves)

    def information(self, bonds: Sequence[Bond]) -> Floats:
        known, margins = self._information, self.fitter.margins
        new = [bond for bond in bonds if bond not in known]
        margins.prepare(s for a, b, g in new for s in (a | g, b | g, a | b | g, g))
        h = margins.known
        for a, b, given in new:
            known[a, b, given] = (h[a | given] + h[b | given]) - (h[a | b | given] + h[given])
        return np.fromiter(map(known.__getitem__, bonds), np.float64, len(bonds))

    def keep(self, models: list[Model], scores: list[float]) -> list[Fitted[Model]]:
        return [Fitted(model, score) for model, score in zip(models, scores, strict=True)]


class ChainScorer(LooplessScorer):
    """A chain's H is bottom's, less the mutual information of each of its pairs."""

    def score(self, parent: Fitted[Model], moves: list[Any]) -> Iterator[Floats]:
        pairs = list(set().union(*moves))
        bonds = [(a, b, 0) for a, b in map(singles, pairs)]
        shared = dict(zip(pairs, self.information(bonds).tolist(), strict=True))
        bottom = self.fit([self.steps.system.bottom])[0].entropy
        yield bottom - np.array([sum(map(shared.__getitem__, chain)) for chain in moves])


class TermScorer(NeutralScorer):
    """A term changes H only within its region: the model less the branches that it doesn't touch.

    So a move's score is reused for as long as its region is unchanged.
    """

    def __init__(self, steps: Steps[Any], fitter: NeutralFitter) -> None:
        super().__init__(steps, fitter)
        self._changes: dict[tuple[int, Model], float] = {}

    def score(self, parent: Fitted[Model], moves: list[int]) -> Iterator[Floats]:
        regions = _Regions(parent.model)
        for start in range(0, len(moves), _MOVES_PER_BATCH):
            local = [
                (term, regions.around(term)) for term in moves[start : start + _MOVES_PER_BATCH]
            ]
            new = [key for key in local if key not in self._changes]
            stepped = [self.steps.apply(region, term) for term, region in new]
            found = self.fitter.entropies(stepped + [region for _, region in new])
            for key, after, before in zip(new, found, found[len(new) :], strict=False):
                self._changes[key] = after.bits - before.bits
                if not after.converged:
                    self.unconverged.add(self.steps.apply(parent.model, key[0]))
            yield parent.entropy + np.array([self._changes[key] for key in local])


class _Regions:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._branches = branches(model)
        connected = [island for island, _ in islands(graph_of(model), union(model))]
        self._island_of = {variable: island for island in connected for variable in singles(island)}
        self._restricted: dict[int, Model] = {}

    def around(self, term: int) -> Model:
        first = term & -term
        if term & ~self._island_of[first]:  # a pair that joins two islands closes no loop
            return term ^ first, first
        untouched = 0
        for island, separator in self._branches:
            # Without the term, a branch that hangs on it would no longer split off.
            if not island & term and separator != term:
                untouched |= island
        if untouched not in self._restricted:
            self._restricted[untouched] = restrict(self._model, ~untouched)
        return self._restricted[untouched]


def scorer_for(data: Dataset, plan: Plan, steps: Steps[Any], margins: Margins) -> Scorer:
    accuracy = Accuracy.wanted(data.settings, margins.total)
    if data.dv is not None:
        fitter = DirectedFitter(margins, data.dv, accuracy)
        return DirectedScorer(plan, steps, fitter, Predictor(data, margins, data.dv))
    kinds: dict[str, type[TermScorer | LooplessScorer]] = {"all": TermScorer, "chain": ChainScorer}
    return kinds.get(plan.models, LooplessScorer)(steps, NeutralFitter(margins, accuracy))
