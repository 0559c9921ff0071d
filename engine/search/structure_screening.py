"""Screening variable-based models. All the parents' moves are bounded and ranked together."""

from typing import Any

import numpy as np

from engine.lattice.lattices import StructureLattice
from engine.lattice.neighbourhoods import Neighbourhood
from engine.lattice.system import Structure
from engine.runtime.arrays import Floats, Ints
from engine.search.candidates import Candidates
from engine.search.ranking import Score, cutoff, first_few, shortlist, tolerance
from engine.search.scoring import Batch, Scorer
from engine.search.screening import Chosen, Observer, Screening, screen

_LARGEST_BATCH = 2000


class StructureScreening(Screening[StructureLattice, Scorer[Structure, Neighbourhood[Any]]]):
    def best(self) -> list[Chosen]:
        self._neighbourhood = neighbourhood = self.lattice.going[self.plan.up]
        models = [parent.fitted.model for parent in self.parents]
        self._candidates = candidates = Candidates(neighbourhood, models, self.level)
        self.candidates = len(candidates)
        if not self.candidates:
            return []
        added: list[int] = []  # each one's DF, less the reference's
        for parent, moves in zip(self.parents, candidates.moves, strict=True):
            before = parent.df - self.scale.reference_df
            changes = self.lattice.df_changes(parent.fitted.model, moves, self.plan.up)
            added += [before + df for df in changes]
        self.scale.check_df(self.scale.reference_df + max(added))
        self._added, self._roughly_added = added, np.array(added, np.float64)
        self._scores = np.full(self.candidates, np.nan)

        pairs = zip(self.parents, candidates.moves, strict=True)
        everything = [(parent.fitted, moves) for parent, moves in pairs if moves]
        if (bounds := self._entropy_bounds(everything)) is None:
            self._score(scored := np.arange(self.candidates), everything)
        else:
            scored = self._screen(bounds)
            if not len(scored):
                return []
        winners = self._winners(scored)
        if self.observer:
            self._serve(self.observer, scored, bounds)
        fits = self.scorer.keep(
            list(map(candidates.model, winners)), self._scores[winners].tolist()
        )
        return [
            Chosen(fit, self._df(number), candidates.keep(number))
            for number, fit in zip(winners, fits, strict=True)
        ]

    def _entropy_bounds(self, batch: Batch[Structure]) -> Floats | None:
        if not self.plan.can_screen or self.candidates <= self.plan.width:
            return None
        found = []
        for parent, moves in batch:
            if (bounds := self.scorer.entropy_bounds(self._neighbourhood, parent, moves)) is None:
                return None
            found.append(bounds)
        return np.concatenate(found)

    def _screen(self, entropy_bounds: Floats) -> Ints:
        """Fit candidates in order of their upper bounds, until no bound can enter the beam.

        Returns the numbers of those fitted.
        """
        plan, scale = self.plan, self.scale
        # Alpha measures a distance either way, so a bound must not pass a reference that is above.
        above = plan.sort_by == "alpha" and plan.prefer_larger
        least = np.maximum(entropy_bounds, scale.reference_entropy if above else scale.top_entropy)
        bounds = self._merits(np.arange(self.candidates), least)
        order, largest = np.argsort(-bounds, kind="stable"), np.abs(bounds).max()
        best, needed, work_before = np.empty(0), self.floor, self.scorer.work

        def could_enter(number: int) -> bool:
            return bool(bounds[number] >= needed)

        def grown(size: int) -> int:
            """Twice the size, or what the allowance has room for at the cost so far."""
            cost = (self.scorer.work - work_before) / max(1, self.tried)
            room = (self.allowance - self.scorer.work) / cost if cost else _LARGEST_BATCH
            return int(max(plan.width, min(2 * size, _LARGEST_BATCH, room)))

        for batch in screen(order, could_enter, plan.width, grown):
            if self.tried and self.scorer.work > self.allowance:
                self.cut_short = True
                break
            numbers = np.sort(batch[bounds[batch] >= needed])
            self._score_these(numbers)
            merits = self._merits(numbers, self._scores[numbers])
            best = np.sort(np.append(best, merits))[-plan.width :]
            needed = max(needed, cutoff(best, plan.width, tolerance(plan.sort_by), largest))
        self.announce(self.candidates, self.candidates)
        return np.sort(order[: self.tried])

    def _winners(self, numbers: Ints) -> list[int]:
        """The best of these candidates, in order."""
        plan, within = self.plan, tolerance(self.plan.sort_by)
        merits = self._merits(numbers, self._scores[numbers])
        rough = {int(numbers[at]): merits[at] for at in shortlist(merits, plan.width, within)}

        def exact(number: int) -> Score:
            if plan.sort_by in ("bic", "aic"):
                return self._merit(self._scores[number], self._df(number))
            return float(rough[number])

        def name(number: int) -> str:
            return plan.family.name(self._candidates.model(number))

        return first_few(rough, plan.width, exact, within, name)

    def _serve(self, observer: Observer, scored: Ints, bounds: Floats | None) -> None:
        """Show the candidates that were scored, then fit and show any others that are wanted."""
        dfs = [self.scale.reference_df + added for added in self._added]

        def show(numbers: Ints) -> None:
            own = [dfs[number] for number in numbers.tolist()]
            scores, model = self._scores[numbers], self._candidates.model
            self._show(observer, scores, own, lambda at: model(int(numbers[at])))

        show(scored)
        if bounds is not None:
            wanted = observer.wants(np.maximum(bounds, self.scale.top_entropy), dfs)
            if len(numbers := np.flatnonzero(wanted & np.isnan(self._scores))):
                self._score_these(numbers)
                show(numbers)

    def _score_these(self, numbers: Ints) -> None:
        moves = self._candidates.by_parent(numbers.tolist())
        self._score(numbers, [(self.parents[at].fitted, own) for at, own in moves.items()])

    def _score(self, numbers: Ints, batch: Batch[Structure]) -> None:
        found = []
        for scores in self.scorer.score(self._neighbourhood, batch):
            found.append(scores)
            self._advance(len(scores))
        self._scores[numbers] = np.concatenate(found)

    def _df(self, number: int) -> int:
        return self.scale.reference_df + self._added[number]

    def _merits(self, numbers: Ints, scores: Floats) -> Floats:
        """`_merit` for many candidates, to within rounding."""
        if not self.plan.by_percent_correct:
            scores = self.scale.roughly(self.plan.sort_by, scores, self._roughly_added[numbers])
        return scores if self.plan.prefer_larger else -scores
