"""What logistic averaging found."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps, ModelOffer
from engine.analyses.logistic.design import Design, membership
from engine.analyses.logistic.estimates import Estimate, Moments, estimate, moments, pooled
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.predictor import Regressions
from engine.analyses.logistic.r_script import of_logistic
from engine.analyses.logistic.stepwise import Path
from engine.analyses.logistic.subsets import Found
from engine.analyses.posterior.window import Window, occams_window
from engine.analyses.results import LearnedResult
from engine.runtime.arrays import Floats
from engine.runtime.threads import each


@dataclass(frozen=True, eq=False)
class LogisticAverage(LearnedResult):
    """The `design` has the weights divided by any design `effect`.

    If gaps were imputed, the models and their probabilities are pooled over the `imputations`, and
    `in_complete` is the average of the complete cases alone.
    """

    design: Design
    options: LogisticOptions
    found: Found
    effect: float = 1.0
    path: Path | None = None
    imputations: tuple["LogisticAverage", ...] = ()
    in_complete: "LogisticAverage | None" = None

    @cached_property
    def window(self) -> Window:
        design, subsets = self.design, self.found.subsets.tolist()
        return occams_window(
            self.found.scores,
            self.options,
            lambda at: (design.coefficients(subsets[at]), design.name(subsets[at])),
            lambda at, other: not subsets[other] & ~subsets[at],
        )

    @property
    def models(self) -> list[Estimate]:
        """The models kept, best first."""
        return self._kept[0]

    @property
    def probabilities(self) -> Floats:
        return self._kept[1]

    @cached_property
    def _kept(self) -> tuple[list[Estimate], Floats]:
        if self.imputations:
            return pooled([(each.models, each.probabilities) for each in self.imputations])
        subsets, steps = self.found.subsets[self.window.places], self.design.cases.columns.size
        fitted = each(partial(estimate, self.design), subsets.tolist(), steps)
        return list(fitted), self.window.probabilities

    @property
    def is_proved(self) -> bool:
        return all(each.found.proved for each in self.imputations or [self])

    @property
    def share(self) -> float:
        """The window's share of the probability of all the models that were fitted."""
        scores = self.found.scores
        return min(1.0, self.window.mass / float(np.exp((scores.min() - scores) / 2).sum()))

    @cached_property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's probability of inclusion (probne0), in percent."""
        subsets, predictors = np.array([x.subset for x in self.models]), self.design.predictors
        members = membership(subsets, len(predictors))
        percents = 100 * np.minimum(self.probabilities @ members, 1)
        percents[members.all(axis=0)] = 100  # exactly, whatever the rounding
        return dict(zip([p.name for p in predictors], percents.tolist(), strict=True))

    @cached_property
    def overall(self) -> Moments:
        return moments(self.models, self.probabilities[:, None])

    @cached_property
    def conditional(self) -> Moments:
        """Each term's moments over only the models that have it."""
        present = [model.present for model in self.models]
        return moments(self.models, self.probabilities[:, None] * present)

    def bic(self, model: Estimate) -> float:
        """BIC as R's BMA package has it: against a model with a parameter for each case."""
        cases = self.design.data.training.total
        return model.deviance - (cases - self.design.coefficients(model.subset)) * math.log(cases)

    def learned_by(self) -> tuple[str, LogisticOptions]:
        return "logistic", self.options

    def predictor(self) -> Regressions:
        return Regressions.averaged(self.design, self.models, self.probabilities)

    def r_files(self) -> dict[str, bytes]:
        one = replace(self, imputations=())  # R is given the one filled table
        bics = [(model, one.bic(model)) for model in one.models]
        return of_logistic(self.study, self.design, bics, one.inclusion, self.effect)

    def follow_ups(self) -> FollowUps:
        label, reason = "Look for interactions", "Average the models of RA."
        interactions = FollowUp("fill in", label, reason, "average")
        if not self.found.complete:
            return FollowUps([interactions])
        procedure = self.procedure()
        files = [follow_ups.save_model(procedure), follow_ups.export_to_r(procedure)]
        steps = [follow_ups.cross_validate(procedure), interactions, *files]
        return FollowUps(steps, model=ModelOffer.of(self.study, procedure))
