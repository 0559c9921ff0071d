"""Choosing the scorer for a family and a class of models."""

from typing import Any

from engine.data.dataset import Dataset
from engine.loglinear.classification import Classifier
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.directed import DirectedFitter
from engine.loglinear.incomplete import IncompleteFitter
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.search.directed_scoring import DirectedScorer
from engine.search.incomplete import Incomplete, IncompleteScorer
from engine.search.neutral_scoring import ChainScorer, LooplessScorer, TermScorer
from engine.search.plan import Plan
from engine.search.scoring import Scorer
from engine.search.states.scoring import DirectedStateScorer, NeutralStateScorer


def scorer_for(data: Dataset, plan: Plan) -> Scorer[Any, Any]:
    margins = Margins(data, plan.system)
    accuracy = Accuracy.wanted(data.settings, margins.total)
    if isinstance(plan.family, Incomplete):
        return IncompleteScorer(IncompleteFitter(plan.family.possible, margins, accuracy))
    if data.dv is None:
        neutral = NeutralFitter(margins, accuracy)
        if plan.family.state_based:
            return NeutralStateScorer(neutral)
        if plan.models == "all":
            return TermScorer(neutral)
        return ChainScorer(neutral) if plan.models == "chain" else LooplessScorer(neutral)
    classifier = Classifier(data, margins, data.dv)
    if plan.family.state_based:
        conditional = ConditionalFitter(margins, data.dv, accuracy)
        return DirectedStateScorer(conditional, classifier, plan.by_percent_correct)
    directed = DirectedFitter(margins, data.dv, accuracy)
    return DirectedScorer(directed, classifier, plan.by_percent_correct)
