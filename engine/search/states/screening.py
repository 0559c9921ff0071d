"""Screening state-based models, a parent at a time. Equivalent candidates are fitted once."""

import heapq
import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.lattice.lattices import StateLattice
from engine.lattice.states.model import StateModel
from engine.lattice.states.neighbourhoods import Additions, StateMove
from engine.runtime.arrays import Ints
from engine.search.ranking import Score, first_few, tolerance
from engine.search.screening import Chosen, Screening, screen
from engine.search.states.scoring import StateScorer

_LARGEST_BATCH = 128
_FITS_ONCE_SPENT = 12  # for each parent, of its most promising additions


class _Contender(NamedTuple):
    merit: Score
    df: int
    parents: list[int]
    model: Callable[[], StateModel]


class StateScreening(Screening[StateLattice, StateScorer]):
    def best(self) -> list[Chosen]:
        plan, key = self.plan, self.lattice.key
        self._neighbourhood = self.lattice.going[plan.up]
        self._contenders: list[_Contender] = []
        self._best: list[Score] = []  # a heap, with the last that would be kept on top
        self._margin = Fraction(2 * tolerance(plan.sort_by))
        listed, additions = self._neighbourhood.candidates(
            {key(parent.fitted.model): parent.fitted.model for parent in self.parents},
            {key(model): model for model in self.earlier},
        )
        self.candidates = len(listed) + sum(each.distinct for each in additions)
        for span, each in listed.items():
            parents = sorted(each.parents)
            (score,) = self._score(parents[0], [each.forms[0]])
            self._consider(score, span.df, parents, each.forms.copy)
            self._advance(1)
        for own in additions:
            self._screen(own)
        winners = first_few(
            (each for each in self._contenders if self._could_enter(each.merit)),
            plan.width,
            lambda each: each.merit,
            tolerance(plan.sort_by),
            lambda each: plan.family.name(each.model()),
        )
        fits = self.scorer.fit([each.model() for each in winners])
        return [Chosen(fit, each.df, each.parents) for fit, each in zip(fits, winners, strict=True)]

    def _screen(self, own: Additions) -> None:
        """Fit additions in order of their upper bounds, until no bound can enter the beam."""
        parent, df = self.parents[own.parent].fitted, self.parents[own.parent].df + 1
        screened, bits_per_nat = self.plan.can_screen, 1 / (self.scale.sample_size * math.log(2))
        if screened:
            bounds = self.scorer.gain_bounds(self._neighbourhood, parent, own.numbers)
        else:
            bounds = np.full(len(own.numbers), np.inf)

        def forms(key: int) -> list[StateModel]:
            numbers = own.numbers[own.keys == key].tolist()
            return [self._neighbourhood.apply(parent.model, number) for number in numbers]

        def least_entropy(at: int) -> float:
            return max(self.scale.top_entropy, parent.entropy - float(bounds[at]) * bits_per_nat)

        def is_wanted(at: int) -> bool:
            observer = self.observer
            return bool(observer and observer.wants(np.array([least_entropy(at)]), [df])[0])

        def could_matter(at: int) -> bool:
            if len(fitted) >= _FITS_ONCE_SPENT and self._is_spent:
                return False
            return (
                not screened
                or self._could_enter(self._merit(least_entropy(at), df))
                or is_wanted(at)
            )

        gaining, fitted = np.flatnonzero(bounds), set[int]()
        order = gaining[np.argsort(-bounds[gaining])]
        for batch in screen(order, could_matter, 2, lambda n: min(n + 1 + n // 4, _LARGEST_BATCH)):
            moves = dict(zip(own.keys[batch].tolist(), own.numbers[batch].tolist(), strict=True))
            keys = [key for key in moves if key not in fitted]
            scores = self._score(own.parent, [moves[key] for key in keys])
            for key, score in zip(keys, scores, strict=True):
                self._consider(score, df, [own.parent], partial(forms, key))
            fitted.update(keys)
            self._advance(len(keys))
        # Those that gain nothing have their parent's entropy, and need no fit.
        if len(idle := np.flatnonzero(bounds == 0)) and could_matter(idle[0]):
            all_wanted = is_wanted(idle[0])
            tied = set(own.keys[idle].tolist()) if all_wanted else self._first_by_name(own, idle)
            for key in sorted(tied - fitted):
                self._consider(parent.entropy, df, [own.parent], partial(forms, key))
        self._advance(own.distinct - len(fitted))

    @property
    def _is_spent(self) -> bool:
        """Whether a thorough search has used its allowance, and so is cut short."""
        return self.plan.thorough and self.scorer.work > self.plan.effort

    def _first_by_name(self, own: Additions, places: Ints) -> set[int]:
        """Of additions that all tie, the keys of those whose names could win the tie."""
        keys: set[int] = set()
        model = self.parents[own.parent].fitted.model
        for run in self._neighbourhood.elementary.runs_by_name(model, own.numbers[places]):
            ordered = own.keys[np.searchsorted(own.numbers, run)]
            firsts = np.sort(np.unique(ordered, return_index=True)[1])
            keys.update(ordered[firsts[: self.plan.width]].tolist())
        return keys

    def _score(self, parent: int, moves: list[StateMove]) -> list[float]:
        found = self.scorer.score(self._neighbourhood, [(self.parents[parent].fitted, moves)])
        return [score for scores in found for score in scores.tolist()]

    def _could_enter(self, merit: Score) -> bool:
        return len(self._best) < self.plan.width or merit + self._margin >= self._best[0]

    def _consider(
        self, score: float, df: int, parents: list[int], forms: Callable[[], list[StateModel]]
    ) -> None:
        merit, model = self._merit(score, df), partial(self.lattice.canonical, df, forms)
        if self.observer:
            self._show(self.observer, np.array([score]), [df], lambda _: model())
        if self._could_enter(merit):
            self._contenders.append(_Contender(merit, df, parents, model))
            heapq.heappush(self._best, merit)
            if len(self._best) > self.plan.width:
                heapq.heappop(self._best)
