"""An average of logistic regressions as a Rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.posterior.blocks import average_name, supported
from engine.analyses.predicting.rule import Answer, Inputs
from engine.arrays import Flags, Floats

_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Regressions:
    """`values` has a row for each model: its intercept, and then each variable's coefficients.

    A variable has one for each of its `states`, which is 0 at the baseline. A number has no states,
    and one coefficient. They are for the log odds of the outcome's second state, and `sizes` has
    the training cases in both.
    """

    variables: Sequence[str]
    states: Sequence[int]
    probabilities: Floats
    uses: Flags
    values: Floats
    sizes: Floats
    kind = "logistic average"

    @classmethod
    def averaged(cls, result: LogisticAverage) -> Self:
        design, models = result.design, result.models
        places = range(len(design.predictors))
        uses = np.array([[each.subset >> at & 1 for at in places] for each in models], np.bool_)
        used = np.flatnonzero(uses.any(axis=0)).tolist()
        fitted = np.array([each.values for each in models]) * (1 if design.event else -1)
        columns = [fitted[:, :1]]
        for at in used:
            own, predictor = fitted[:, design.owners == at], design.predictors[at]
            columns.append(np.insert(own, predictor.baseline, 0, 1) if predictor.states else own)
        training = design.data.training
        return cls(
            variables=[design.predictors[at].name for at in used],
            states=[len(design.predictors[at].states) for at in used],
            probabilities=result.window.probabilities,
            uses=uses[:, used],
            values=np.hstack(columns),
            sizes=np.bincount(training.codes[design.data.dv], training.weights).astype(np.float64),
        )

    @property
    def name(self) -> str:
        return average_name(len(self.probabilities), "logistic regression")

    @property
    def favoured(self) -> list[str]:
        return supported(self.variables, self.probabilities @ self.uses)

    def predict(self, cases: Inputs) -> Answer:
        """A case is predicted by those models for which it has every predictor."""
        size = max(1, _ENTRIES_AT_ONCE // max(self.values.shape))
        spans = (slice(start, start + size) for start in range(0, max(1, cases.rows), size))
        risks, lowest, highest = np.hstack([self._risks(cases, span) for span in spans])
        determined = ~np.isnan(risks)
        risks, lowest, highest = (
            np.where(determined, each, self.sizes[1] / self.sizes.sum())
            for each in (risks, lowest, highest)
        )
        return Answer(
            np.column_stack([1 - risks, risks]),
            self.sizes.sum() * determined,
            determined,
            (np.column_stack([1 - highest, lowest]), np.column_stack([1 - lowest, highest])),
        )

    def _risks(self, cases: Inputs, span: slice) -> Floats:
        """The mean, the lowest and the highest. The mean is NaN where no model can say."""
        rows = len(range(cases.rows)[span])
        columns, lacking = [np.ones((1, rows))], np.zeros((rows, len(self.variables)))
        for at, (name, states) in enumerate(zip(self.variables, self.states, strict=True)):
            if states:
                codes = cases.codes[name][span]
                lacking[:, at] = codes >= states
                columns.append(codes == np.arange(states)[:, None])
            else:
                numbers = cases.columns[name].numbers.values[span]
                lacking[:, at] = ~np.isfinite(numbers)
                columns.append(np.where(np.isfinite(numbers), numbers, 0)[None])
        able = lacking @ self.uses.T == 0
        with np.errstate(over="ignore", invalid="ignore"):
            risks = 1 / (1 + np.exp(-np.vstack(columns).T @ self.values.T))
            mean = np.where(able, risks, 0) @ self.probabilities / (able @ self.probabilities)
        lowest, highest = risks.min(1, where=able, initial=1), risks.max(1, where=able, initial=0)
        return np.array([np.clip(mean, lowest, highest), lowest, highest])

    def as_dict(self) -> dict[str, Any]:
        arrays = ("probabilities", "uses", "values", "sizes")
        own = {"variables": list(self.variables), "states": list(self.states)}
        return own | {name: getattr(self, name).tolist() for name in arrays}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        numbers = {n: np.array(stored[n], np.float64) for n in ("probabilities", "values", "sizes")}
        rule = cls(
            variables=list(map(str, stored["variables"])),
            states=list(map(int, stored["states"])),
            uses=np.array(stored["uses"], np.bool_),
            **numbers,
        )
        models, width = len(rule.probabilities), 1 + sum(each or 1 for each in rule.states)
        if not (
            all(np.isfinite(each).all() for each in numbers.values())
            and (rule.values.shape, rule.sizes.shape) == ((models, width), (2,))
            and rule.uses.shape == (models, len(rule.variables))
            and min(rule.probabilities.min(), rule.sizes.min()) >= 0
        ):
            raise ValueError("The model's parts don't agree.")
        return rule
