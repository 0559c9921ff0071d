"""Taking an SB-Search from one level to the next."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from engine.analyses.search.plan import SearchPlan, can_screen
from engine.analyses.search.result import Kept
from engine.data.dataset import Dataset
from engine.lattice.states.model import StateModel
from engine.lattice.states.span import Span
from engine.loglinear.classification import Classifier
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Floats, Ints
from engine.search.beam import Announce, Chosen, Observer
from engine.search.measures import Scale
from engine.search.ranking import Score, first_few, tolerance
from engine.search.scoring import Fitted
from engine.search.states.neighbours import Additions, Listed, Neighbours, first_form
from engine.search.states.scoring import (
    DirectedStateScorer,
    NeutralStateScorer,
    StateScorer,
)

_LARGEST_BATCH = 128


@dataclass(frozen=True)
class _Candidate:
    score: Score
    df: int
    parents: list[int]
    forms: Callable[[], list[StateModel]]


class StateWalker:
    def __init__(
        self, data: Dataset, plan: SearchPlan, margins: Margins, observer: Observer | None = None
    ) -> None:
        accuracy = Accuracy.wanted(data.settings, margins.total)
        self.plan, self.observer = plan, observer
        self.screened = can_screen(plan)
        self.neighbours = Neighbours(plan, self.screened)
        self.scorer: StateScorer
        if data.dv is None:
            self.scorer = NeutralStateScorer(NeutralFitter(margins, accuracy))
        else:
            fitter = ConditionalFitter(margins, data.dv, accuracy)
            predictor = Classifier(data, margins, data.dv)
            self.scorer = DirectedStateScorer(fitter, predictor, plan.sort_by == "pct-correct")
        self.unconverged = self.scorer.unconverged
        self._earlier: dict[Span, StateModel] = {}

    def fit(self, models: list[StateModel]) -> list[Fitted[StateModel]]:
        return self.scorer.fit(models)

    def step(
        self, scale: Scale, parents: list[Kept], level: int, announce: Announce
    ) -> tuple[int, list[Chosen]]:
        by_span = {self.neighbours.spans.of(parent.model): parent.model for parent in parents}
        self._earlier |= by_span
        listed, additions = self.neighbours.of(by_span, self._earlier)
        total = len(listed) + sum(each.distinct for each in additions)
        screening = _Contest(self, scale, parents, level, lambda done: announce(done, total))
        for span, each in listed.items():
            screening.enter(span.df, each)
        for own in additions:
            screening.enter_additions(own)
        winners = screening.winners()
        fitted = self.fit([model for model, _ in winners])
        return total, [
            Chosen(fit, each.df, each.parents)
            for fit, (_, each) in zip(fitted, winners, strict=True)
        ]


class _Contest:
    """The candidates of one level that could be among the best."""

    def __init__(
        self,
        walker: StateWalker,
        scale: Scale,
        parents: list[Kept],
        level: int,
        report: Callable[[int], None],
    ) -> None:
        self._walker, self._plan, self._scale = walker, walker.plan, scale
        self._parents, self._level = parents, level
        self._report = report
        self._done = 0
        self._candidates: list[_Candidate] = []
        self._best: list[Score] = []  # a heap, with the last that would be kept on top
        self._margin = Fraction(2 * tolerance(self._plan.sort_by))

    def enter(self, df: int, listed: Listed) -> None:
        parents = sorted(listed.parents)
        (value,) = self._walker.scorer.score(listed.forms[:1], self._parents[parents[0]].model)
        self._consider(value, df, parents, lambda: listed.forms)
        self._advance(1)

    def enter_additions(self, own: Additions) -> None:
        """Fit them from the highest bound down, until no bound is high enough."""
        parent, elementary = self._parents[own.parent], self._walker.neighbours.elementary
        bounds, df, tried = self._bounds(own), parent.df + 1, set[int]()
        per_nat = 1 / (self._scale.sample_size * math.log(2))

        def forms(key: int) -> list[StateModel]:
            numbers = own.numbers[own.keys == key].tolist()
            return [parent.model | {elementary.component(number)} for number in numbers]

        def consider(value: float, key: int) -> None:
            self._consider(value, df, [own.parent], partial(forms, key))

        def floor(bound: float) -> float:
            return max(self._scale.top_entropy, parent.entropy - bound * per_nat)

        def is_wanted(bound: float) -> bool:
            observer = self._walker.observer
            return bool(observer and observer.wants(np.array([floor(bound)]), [df])[0])

        def could_enter(bound: float) -> bool:
            screened = self._walker.screened
            return (
                not screened
                or self._within_reach(self._score(floor(bound), df))
                or is_wanted(bound)
            )

        order = np.flatnonzero(bounds)
        order, start, size = order[np.argsort(-bounds[order])], 0, 2
        while start < len(order) and could_enter(bounds[order[start]]):
            places = order[start : start + size]
            batch = dict(zip(own.keys[places].tolist(), own.numbers[places].tolist(), strict=True))
            keys = [key for key in batch if key not in tried]
            models = [parent.model | {elementary.component(batch[key])} for key in keys]
            values = self._walker.scorer.score(models, parent.model)
            for key, value in zip(keys, values, strict=True):
                consider(value, key)
            tried.update(keys)
            self._advance(len(keys))
            start, size = start + size, min(size + 1 + size // 4, _LARGEST_BATCH)
        unfitted = own.distinct - len(tried)
        if len(order) < len(bounds) and could_enter(0.0):
            idle = np.flatnonzero(bounds == 0)
            tied = (
                set(own.keys[idle].tolist()) if is_wanted(0.0) else self._first_of_ties(own, idle)
            )
            for key in sorted(tied - tried):
                consider(parent.entropy, key)
        self._advance(unfitted)

    def winners(self) -> list[tuple[StateModel, _Candidate]]:
        chosen = first_few(
            (each for each in self._candidates if self._within_reach(each.score)),
            self._plan.width,
            lambda each: each.score,
            tolerance(self._plan.sort_by),
            lambda each: self._plan.family.name(self._form(each)),
        )
        return [(self._form(each), each) for each in chosen]

    def _form(self, candidate: _Candidate) -> StateModel:
        return first_form(self._plan, candidate.df, candidate.forms)

    def _bounds(self, own: Additions) -> Floats:
        walker = self._walker
        if not walker.screened:
            return np.full(len(own.numbers), np.inf)
        elementary = walker.neighbours.elementary
        scopes = np.flatnonzero(np.bincount(elementary.scope_of[own.numbers]))
        model = self._parents[own.parent].model
        return walker.scorer.bounds(model, elementary, scopes)[own.numbers]

    def _first_of_ties(self, own: Additions, places: Ints) -> set[int]:
        """Components that gain nothing all tie, so only the first few by name can be kept."""
        keys: set[int] = set()
        model, elementary = self._parents[own.parent].model, self._walker.neighbours.elementary
        for run in elementary.runs_by_name(model, own.numbers[places]):
            ordered = own.keys[np.searchsorted(own.numbers, run)]
            firsts = np.sort(np.unique(ordered, return_index=True)[1])
            keys.update(ordered[firsts[: self._plan.width]].tolist())
        return keys

    def _score(self, value: float, df: int) -> Score:
        measure = self._plan.sort_by
        score = value if measure == "pct-correct" else self._scale.exactly(measure, value, df)
        return score if self._plan.prefer_larger else -score

    def _within_reach(self, score: Score) -> bool:
        return len(self._best) < self._plan.width or score + self._margin >= self._best[0]

    def _consider(
        self, value: float, df: int, parents: list[int], forms: Callable[[], list[StateModel]]
    ) -> None:
        candidate = _Candidate(self._score(value, df), df, parents, forms)
        if observer := self._walker.observer:
            entropies = None if self._plan.sort_by == "pct-correct" else np.array([value])
            observer.see(entropies, [df], lambda _: self._form(candidate), self._level)
        if self._within_reach(candidate.score):
            self._candidates.append(candidate)
            heapq.heappush(self._best, candidate.score)
            if len(self._best) > self._plan.width:
                heapq.heappop(self._best)

    def _advance(self, count: int) -> None:
        self._done += count
        self._report(self._done)
