"""A smoothed model that was fitted, with its performance."""

from dataclasses import dataclass
from functools import cached_property

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps, ModelOffer
from engine.analyses.results import LearnedResult
from engine.analyses.smooth.comparison import Comparison
from engine.analyses.smooth.learning import Learned
from engine.analyses.smooth.predictor import Smoothed
from engine.analyses.smooth.r_script import of_smoothed
from engine.analyses.smooth_options import SmoothOptions
from engine.prediction.metrics import Performance, performance


@dataclass(frozen=True, eq=False)
class Smoothing(LearnedResult):
    """`unvalidated` says why there is no `comparison`, if one was asked for."""

    options: SmoothOptions
    learned: Learned
    comparison: Comparison | None = None
    unvalidated: str = ""
    complete: bool = True

    @cached_property
    def test(self) -> Performance | None:
        study, cases, model = self.study, self.study.test, self.pipeline()
        if not len(cases.rows):
            return None
        outcomes = study.table.columns[model.outcome.name].take(cases.rows)
        predictions = model.predict(study.table, cases.rows)
        return performance(model, predictions, outcomes, study.weights(cases))

    def learned_by(self) -> tuple[str, SmoothOptions]:
        return "smooth", self.options

    def predictor(self) -> Smoothed:
        return self.learned.model

    def r_files(self) -> dict[str, bytes]:
        return of_smoothed(self.study, self.learned.model)

    def follow_ups(self) -> FollowUps:
        procedure, reason = self.procedure(), "For the simplest account, with tests."
        unvalidated = procedure | {"options": procedure["options"] | {"cross_validate": False}}
        steps = [
            follow_ups.cross_validate(procedure),
            FollowUp("fill in", "Search for a model", reason, "search", {"models": "all"}),
            follow_ups.save_model(procedure),
            follow_ups.export_to_r(unvalidated),
        ]
        return FollowUps(steps, model=ModelOffer.of(self.study, procedure))
