"""What a cross-validation found."""

from dataclasses import dataclass, replace

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps, ModelOffer
from engine.analyses.learners import LEARNERS
from engine.analyses.results import Result
from engine.analyses.validate.folds import Tried
from engine.analyses.validate.options import USUAL_PERMUTATIONS, FoldMethod, ValidateOptions
from engine.analyses.validate.r_script import of_validation
from engine.data.dataset import Dataset
from engine.data.study import Study
from engine.prediction.metrics import Performance
from engine.prediction.pipeline import Pipeline

_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Validation(Result):
    """A cross-validation, with the final `model` and its `apparent` performance in training."""

    study: Study
    options: ValidateOptions
    method: FoldMethod
    folds: tuple[Tried, ...]
    held_out: Performance
    model: Pipeline
    apparent: Performance
    test: Performance | None
    shuffled_gains: tuple[float, ...] = ()

    @property
    def data(self) -> Dataset:
        return self.study.view

    @property
    def complete(self) -> bool:
        return len(self.shuffled_gains) == self.options.permutations

    @property
    def p_value(self) -> float | None:
        """The Brier gain's p, counting the data as one shuffle (Phipson and Smyth 2010)."""
        if not self.shuffled_gains:
            return None
        least = self.held_out.gain.brier - _TIE
        as_good = sum(gain >= least for gain in self.shuffled_gains)
        return (1 + as_good) / (len(self.shuffled_gains) + 1)

    def pipeline(self) -> Pipeline:
        return self.model

    def r_files(self) -> dict[str, bytes]:
        return of_validation(self.study, self.folds, self.held_out)

    def follow_ups(self) -> FollowUps:
        options, learner = self.options, LEARNERS[self.options.analysis]
        procedure = {"analysis": options.analysis, "options": options.options}
        procedure |= {"group": options.group} if options.group else {}
        label, reason = "Test against chance", "Shuffle the outcome, for a p-value."
        shuffles = {"permutations": USUAL_PERMUTATIONS}
        steps = [follow_ups.save_model(procedure)]
        if not options.permutations and not self.study.recipe.is_survey:
            steps.insert(0, FollowUp("change", label, reason, "validate", shuffles))
        if learner.gives == "model":
            unshuffled = replace(options, permutations=0).as_dict()
            steps.append(follow_ups.export_to_r({"analysis": "validate", "options": unshuffled}))
        steps += [] if learner.suited_by else follow_ups.conversion(self.study)
        used = None if learner.chooses else self.model.predictor.variables
        model = ModelOffer.of(self.study, procedure, used, has_stages=learner.gives == "tree")
        start = "bottom" if learner.chooses else None
        return FollowUps(steps, learner.examined_by, model, searched_from=start)
