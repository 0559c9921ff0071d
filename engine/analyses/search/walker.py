"""Taking a variable-based Search from one level to the next."""

from typing import Any

from engine.analyses.search.beam import Announce, Chosen, Watcher, check_dfs
from engine.analyses.search.candidates import Candidates
from engine.analyses.search.contest import Contest
from engine.analyses.search.directed_scoring import DirectedScorer
from engine.analyses.search.measures import Scale
from engine.analyses.search.neutral_scoring import ChainScorer, LooplessScorer, TermScorer
from engine.analyses.search.plan import Plan
from engine.analyses.search.result import Kept
from engine.analyses.search.scoring import Fitted, Scorer
from engine.data.dataset import Dataset
from engine.fitting.directed import DirectedFitter
from engine.fitting.margins import Margins
from engine.fitting.neutral import NeutralFitter
from engine.fitting.prediction import Predictor
from engine.fitting.solver import Accuracy
from engine.lattice.neighbours import Steps, steps_for
from engine.lattice.system import Model


class VariableWalker:
    def __init__(
        self, data: Dataset, plan: Plan, margins: Margins, watcher: Watcher | None = None
    ) -> None:
        self._plan, self._watcher = plan, watcher
        self._steps = steps_for(plan.system, plan.models, plan.up)
        self.scorer = scorer_for(data, plan, self._steps, margins)
        self._fitted: dict[Model, Fitted[Model]] = {}
        self.unconverged = self.scorer.unconverged

    def fit(self, models: list[Model]) -> list[Fitted[Model]]:
        return self._remembered(self.scorer.fit(models))

    def step(
        self, scale: Scale, parents: list[Kept], level: int, announce: Announce
    ) -> tuple[int, list[Chosen]]:
        candidates = Candidates(self._steps, [parent.model for parent in parents], level)
        if not len(candidates):
            return 0, []
        added: list[int] = []  # DF, less the reference's
        for parent, moves in zip(parents, candidates.moves, strict=True):
            before = parent.df - scale.reference_df
            added += [before + change for change in self._steps.df_changes(parent.model, moves)]
        check_dfs(scale, [scale.reference_df + max(added)])
        fits = [self._fitted[parent.model] for parent in parents]
        contest = Contest(self._plan, scale, self.scorer, fits, candidates, added, announce)
        chosen, scores = contest.winners(), contest.scores
        if self._watcher:
            contest.show(self._watcher, level)
        models = [candidates.model(number) for number in chosen]
        fitted = self._remembered(self.scorer.keep(models, scores[chosen].tolist()))
        return len(candidates), [
            Chosen(fit, scale.reference_df + added[number], candidates.keep(number))
            for number, fit in zip(chosen, fitted, strict=True)
        ]

    def _remembered(self, fitted: list[Fitted[Model]]) -> list[Fitted[Model]]:
        """Their children start from these fits."""
        self._fitted = {each.model: each for each in fitted}
        return fitted


def scorer_for(data: Dataset, plan: Plan, steps: Steps[Any], margins: Margins) -> Scorer:
    accuracy = Accuracy.wanted(data.settings, margins.total)
    if data.dv is not None:
        fitter = DirectedFitter(margins, data.dv, accuracy)
        return DirectedScorer(plan, steps, fitter, Predictor(data, margins, data.dv))
    kinds: dict[str, type[TermScorer | LooplessScorer]] = {"all": TermScorer, "chain": ChainScorer}
    return kinds.get(plan.models, LooplessScorer)(steps, NeutralFitter(margins, accuracy))
