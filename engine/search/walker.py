"""Taking a variable-based Search from one level to the next."""

from typing import Any

from engine.analyses.search.plan import SearchPlan
from engine.analyses.search.result import Kept
from engine.data.dataset import Dataset
from engine.lattice.neighbourhoods import Neighbourhood, neighbourhood_of
from engine.lattice.system import Structure
from engine.loglinear.classification import Classifier
from engine.loglinear.directed import DirectedFitter
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.search.beam import Announce, Chosen, Observer, check_dfs
from engine.search.candidates import Candidates
from engine.search.directed_scoring import DirectedScorer
from engine.search.measures import Scale
from engine.search.neutral_scoring import ChainScorer, LooplessScorer, TermScorer
from engine.search.scoring import Fitted, Scorer
from engine.search.screening import Screening


class VariableWalker:
    def __init__(
        self, data: Dataset, plan: SearchPlan, margins: Margins, observer: Observer | None = None
    ) -> None:
        self._plan, self._observer = plan, observer
        self._steps = neighbourhood_of(plan.system, plan.models, plan.up)
        self.scorer = scorer_for(data, plan, self._steps, margins)
        self._fitted: dict[Structure, Fitted[Structure]] = {}
        self.unconverged = self.scorer.unconverged

    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]:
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
        screening = Screening(self._plan, scale, self.scorer, fits, candidates, added, announce)
        chosen, scores = screening.winners(), screening.scores
        if self._observer:
            screening.show(self._observer, level)
        models = [candidates.model(number) for number in chosen]
        fitted = self._remembered(self.scorer.keep(models, scores[chosen].tolist()))
        return len(candidates), [
            Chosen(fit, scale.reference_df + added[number], candidates.keep(number))
            for number, fit in zip(chosen, fitted, strict=True)
        ]

    def _remembered(self, fitted: list[Fitted[Structure]]) -> list[Fitted[Structure]]:
        """Their children start from these fits."""
        self._fitted = {each.model: each for each in fitted}
        return fitted


def scorer_for(
    data: Dataset, plan: SearchPlan, steps: Neighbourhood[Any], margins: Margins
) -> Scorer:
    accuracy = Accuracy.wanted(data.settings, margins.total)
    if data.dv is not None:
        fitter = DirectedFitter(margins, data.dv, accuracy)
        return DirectedScorer(plan, steps, fitter, Classifier(data, margins, data.dv))
    kinds: dict[str, type[TermScorer | LooplessScorer]] = {"all": TermScorer, "chain": ChainScorer}
    return kinds.get(plan.models, LooplessScorer)(steps, NeutralFitter(margins, accuracy))
