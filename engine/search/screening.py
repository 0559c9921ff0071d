"""Finding the best of a level's candidates, without fitting those that are bound to lose."""

import numpy as np

from engine.analyses.search.plan import SearchPlan, can_screen
from engine.lattice.system import Structure
from engine.runtime.arrays import Floats, Ints
from engine.search.beam import Announce, Observer
from engine.search.candidates import Candidates
from engine.search.measures import Scale
from engine.search.ranking import Score, cutoff, first_few, shortlist, tolerance
from engine.search.scoring import Families, Fitted, Scorer

_LARGEST_BATCH = 2000


class Screening:
    """`added` has each candidate's DF, less the reference's. `scores` has those found so far."""

    def __init__(
        self,
        plan: SearchPlan,
        scale: Scale,
        scorer: Scorer,
        parents: list[Fitted[Structure]],
        candidates: Candidates,
        added: list[int],
        announce: Announce,
    ) -> None:
        self._plan, self._scale, self._scorer = plan, scale, scorer
        self._parents, self._candidates = parents, candidates
        self._added, self._roughly_added = added, np.array(added, np.float64)
        self._announce, self._done = announce, 0
        self._sign, self._within = 1 if plan.prefer_larger else -1, tolerance(plan.sort_by)
        self.scores = np.full(len(candidates), np.nan)
        self._least_entropies: Floats | None = None

    def winners(self) -> list[int]:
        """The numbers of the best candidates, in order."""
        plan, scale, candidates = self._plan, self._scale, self._candidates
        numbers = self._score_contenders()
        merits = self._merits(numbers, self.scores[numbers])
        rough = {int(numbers[at]): merits[at] for at in shortlist(merits, plan.width, self._within)}

        def exact(number: int) -> Score:
            if plan.sort_by not in ("bic", "aic"):
                return float(rough[number])
            df = scale.reference_df + self._added[number]
            return self._sign * scale.criterion(plan.sort_by, self.scores[number], df)

        def name(number: int) -> str:
            return plan.family.name(candidates.model(number))

        return first_few(rough, plan.width, exact, self._within, name)

    def show(self, observer: Observer, level: int) -> None:
        """Once the winners are known. Those that were screened out are fitted if it wants them."""
        dfs = [self._scale.reference_df + added for added in self._added]

        def see(numbers: Ints) -> None:
            entropies = None if self._plan.sort_by == "pct-correct" else self.scores[numbers]
            own = [dfs[number] for number in numbers.tolist()]
            observer.see(entropies, own, lambda at: self._candidates.model(int(numbers[at])), level)

        unscored = np.isnan(self.scores)
        see(np.flatnonzero(~unscored))
        if self._least_entropies is not None:
            wanted = np.flatnonzero(unscored & observer.wants(self._least_entropies, dfs))
            if len(wanted):
                self._score_these(wanted)
                see(wanted)

    def _score_contenders(self) -> Ints:
        everyone = np.arange(len(self._candidates))
        families = [
            each for each in zip(self._parents, self._candidates.moves, strict=True) if each[1]
        ]
        floors = self._floors(families)
        if floors is None:
            self._score(everyone, families)
            return everyone
        self._least_entropies = np.maximum(floors, self._scale.top_entropy)
        # Alpha measures a distance either way, so a floor must not pass a reference that is above.
        above = self._plan.sort_by == "alpha" and self._plan.prefer_larger
        least = self._scale.reference_entropy if above else self._scale.top_entropy
        return self._screen(self._merits(everyone, np.maximum(floors, least)))

    def _floors(self, families: Families) -> Floats | None:
        if not can_screen(self._plan) or len(self._candidates) <= self._plan.width:
            return None
        found = []
        for parent, moves in families:
            if (floors := self._scorer.floors(parent, moves)) is None:
                return None
            found.append(floors)
        return np.concatenate(found)

    def _screen(self, hopes: Floats) -> Ints:
        """Score from the highest hope down, until no hope is high enough. Returns those scored."""
        width, largest = self._plan.width, np.abs(hopes).max()
        order, best = np.argsort(-hopes, kind="stable"), np.empty(0)
        size, least = width, -np.inf
        while len(batch := order[self._done : self._done + size]) and hopes[batch[0]] >= least:
            batch = np.sort(batch[hopes[batch] >= least])
            self._score_these(batch)
            best = np.sort(np.append(best, self._merits(batch, self.scores[batch])))[-width:]
            size, least = min(2 * size, _LARGEST_BATCH), cutoff(best, width, self._within, largest)
        self._announce(len(order), len(order))
        return np.sort(order[: self._done])

    def _score_these(self, numbers: Ints) -> None:
        moves = self._candidates.by_parent(numbers.tolist())
        self._score(numbers, [(self._parents[at], own) for at, own in moves.items()])

    def _score(self, numbers: Ints, families: Families) -> None:
        found = []
        for batch in self._scorer.score(families):
            found.append(batch)
            self._done += len(batch)
            self._announce(self._done, len(self._candidates))
        self.scores[numbers] = np.concatenate(found)

    def _merits(self, numbers: Ints, scores: Floats) -> Floats:
        """To within rounding, and the larger the better."""
        if self._plan.sort_by != "pct-correct":
            scores = self._scale.roughly(self._plan.sort_by, scores, self._roughly_added[numbers])
        return self._sign * scores
