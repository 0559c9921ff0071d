"""Taking a variable-based Search from one level to the next."""

import numpy as np

from engine.analyses.search.beam import Announce, Chosen, check_dfs, run_beam
from engine.analyses.search.candidates import Candidates
from engine.analyses.search.measures import Scale
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import Plan, make_plan
from engine.analyses.search.ranking import Score, first_few, shortlist, tolerance
from engine.analyses.search.result import Kept, SearchResult
from engine.analyses.search.scoring import Fitted, scorer_for
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.margins import Margins
from engine.lattice.neighbours import steps_for
from engine.lattice.system import Model
from engine.progress import OnProgress, unwatched


def search(
    data: Dataset, options: SearchOptions, on_progress: OnProgress = unwatched
) -> SearchResult:
    plan = make_plan(data, options)
    margins = Margins(data, plan.system)
    return run_beam(data, options, plan, margins, VariableWalker(data, plan, margins), on_progress)


class VariableWalker:
    def __init__(self, data: Dataset, plan: Plan, margins: Margins) -> None:
        self._plan = plan
        self._steps = steps_for(plan.system, plan.models, plan.up)
        self._scorer = scorer_for(data, plan, self._steps, margins)
        self._fitted: dict[Model, Fitted[Model]] = {}
        self.unconverged = self._scorer.unconverged

    def fit(self, models: list[Model]) -> list[Fitted[Model]]:
        return self._remembered(self._scorer.fit(models))

    def step(
        self, scale: Scale, parents: list[Kept], level: int, announce: Announce
    ) -> tuple[int, list[Chosen]]:
        candidates = Candidates(self._steps, [parent.model for parent in parents], level)
        dfs = [
            parent.df + change
            for parent, moves in zip(parents, candidates.moves, strict=True)
            for change in self._steps.df_changes(parent.model, moves)
        ]
        if not dfs:
            return 0, []
        check_dfs(scale, dfs)
        scores = self._score(parents, candidates, announce)
        chosen = self._choose(scale, candidates, scores, dfs)
        models = [candidates.model(number) for number in chosen]
        fitted = self._remembered(self._scorer.keep(models, scores[chosen].tolist()))
        return len(candidates), [
            Chosen(fit, dfs[number], candidates.keep(number))
            for number, fit in zip(chosen, fitted, strict=True)
        ]

    def _remembered(self, fitted: list[Fitted[Model]]) -> list[Fitted[Model]]:
        """Their children start from these fits."""
        self._fitted = {each.model: each for each in fitted}
        return fitted

    def _score(self, parents: list[Kept], candidates: Candidates, announce: Announce) -> Floats:
        batches, done = [], 0
        for parent, moves in zip(parents, candidates.moves, strict=True):
            for batch in self._scorer.score(self._fitted[parent.model], moves) if moves else ():
                batches.append(batch)
                done += len(batch)
                announce(done, len(candidates))
        return np.concatenate(batches)

    def _choose(
        self, scale: Scale, candidates: Candidates, scores: Floats, dfs: list[int]
    ) -> list[int]:
        """The numbers of the best candidates, in order."""
        plan = self._plan
        measure, within, sign = (
            plan.sort_by,
            tolerance(plan.sort_by),
            1 if plan.prefer_larger else -1,
        )
        rough = scores if measure == "pct-correct" else scale.roughly(measure, scores, dfs)

        def exact(number: int) -> Score:
            if measure in ("bic", "aic"):
                return sign * scale.criterion(measure, scores[number], dfs[number])
            return sign * float(rough[number])

        return first_few(
            shortlist(sign * rough, plan.width, within),
            plan.width,
            exact,
            within,
            lambda number: plan.notation.name(candidates.model(number)),
        )
