"""What logistic averaging found."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate, Moments, estimate, moments
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.stepwise import Path
from engine.analyses.logistic.subsets import Found, membership
from engine.analyses.posterior.window import Window, inclusion, occams_window
from engine.report.blocks import Report
from engine.runtime.arrays import Floats
from engine.runtime.threads import each


@dataclass(frozen=True, eq=False)
class LogisticAverage:
    design: Design
    options: LogisticOptions
    found: Found
    path: Path | None = None

    @cached_property
    def window(self) -> Window:
        design, subsets = self.design, self.found.subsets.tolist()
        return occams_window(
            self.found.scores,
            self.options,
            lambda at: (design.coefficients(subsets[at]), design.name(subsets[at])),
            lambda at, other: not subsets[other] & ~subsets[at],
        )

    @cached_property
    def models(self) -> list[Estimate]:
        """Those kept, best first."""
        subsets = self.found.subsets[self.window.places].tolist()
        return list(each(partial(estimate, self.design), subsets, self.design.cases.columns.size))

    @property
    def share(self) -> float:
        """The window's, of the probability of all the models that were fitted."""
        scores = self.found.scores
        return min(1.0, self.window.mass / float(np.exp((scores.min() - scores) / 2).sum()))

    @cached_property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's probne0."""
        subsets, predictors = self.found.subsets[self.window.places], self.design.predictors
        members = membership(subsets, len(predictors))
        percents = inclusion(self.window.probabilities, members).tolist()
        return {own.name: percent for own, percent in zip(predictors, percents, strict=True)}

    @cached_property
    def overall(self) -> Moments:
        return moments(self.models, self._weights)

    @cached_property
    def conditional(self) -> Moments:
        """Over the models that have the term."""
        return moments(self.models, self._weights * [own.present for own in self.models])

    def bic(self, model: Estimate) -> float:
        """As R's BMA package has it: against a model with a parameter for each case."""
        cases = self.design.data.training.total
        return model.deviance - (cases - self.design.coefficients(model.subset)) * math.log(cases)

    def report(self) -> Report:
        from engine.analyses.logistic.report import logistic_report  # which imports this module

        return logistic_report(self)

    @property
    def _weights(self) -> Floats:
        return self.window.probabilities[:, None]
