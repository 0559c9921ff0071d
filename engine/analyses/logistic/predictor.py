"""An average of logistic regressions as a Predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.analyses.logistic.copula import DRAWS, Copula
from engine.analyses.logistic.design import Design, membership
from engine.analyses.logistic.estimates import Estimate
from engine.analyses.posterior.blocks import average_name, supported
from engine.data.columns import Numeric
from engine.data.dataset import Dataset
from engine.loglinear.unknowns import by_pattern
from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Flags, Floats

_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Regressions:
    """Logistic regressions for the log odds of the outcome's second state, with their weights.

    `values` has a row for each model: its intercept, and then each variable's coefficients. A
    variable has one for each of its `states`, which is 0 at the baseline. A number has no states,
    and one coefficient. `sizes` has the training cases in both states of the outcome. Files of the
    first release have no `copula`.
    """

    variables: Sequence[str]
    states: Sequence[int]
    probabilities: Floats
    uses: Flags
    values: Floats
    sizes: Floats
    copula: Copula | None
    kind = "logistic average"

    @classmethod
    def averaged(cls, design: Design, models: Sequence[Estimate], probabilities: Floats) -> Self:
        uses = membership(np.array([each.subset for each in models]), len(design.predictors)) > 0
        used = np.flatnonzero(uses.any(axis=0)).tolist()
        fitted = np.array([each.values for each in models]) * (1 if design.event else -1)
        columns = [fitted[:, :1]]
        for at in used:
            slopes, predictor = fitted[:, design.owners == at], design.predictors[at]
            if predictor.states:
                slopes = np.insert(slopes, predictor.baseline, 0, axis=1)
            columns.append(slopes)
        training = design.data.training
        variables = [design.predictors[at].name for at in used]
        states = [len(design.predictors[at].states) for at in used]
        cases, _ = _columns(_training_inputs(design.data), variables, states, slice(None))
        return cls(
            variables=variables,
            states=states,
            probabilities=probabilities,
            uses=uses[:, used],
            values=np.hstack(columns),
            sizes=np.bincount(training.codes[design.data.dv], training.weights).astype(np.float64),
            copula=Copula.measured(cases, training.weights, states) if used else None,
        )

    @property
    def name(self) -> str:
        return average_name(len(self.probabilities), "logistic regression")

    @property
    def favoured(self) -> list[str]:
        return supported(self.variables, self.probabilities @ self.uses)

    def predict(self, cases: Inputs) -> Forecast:
        """A case that lacks some predictors is averaged over what they are likely to be."""
        size = max(1, _ENTRIES_AT_ONCE // max(self.values.shape))
        spans = (slice(start, start + size) for start in range(0, max(1, cases.rows), size))
        risks, lowest, highest, lacks = np.hstack([self._risks(cases, span) for span in spans])
        determined = ~np.isnan(risks)
        risks, lowest, highest = (
            np.where(determined, each, self.sizes[1] / self.sizes.sum())
            for each in (risks, lowest, highest)
        )
        return Forecast(
            np.column_stack([1 - risks, risks]),
            self.sizes.sum() * determined,
            determined,
            determined & (lacks > 0),
            (np.column_stack([1 - highest, lowest]), np.column_stack([1 - lowest, highest])),
        )

    def _risks(self, cases: Inputs, span: slice) -> Floats:
        """Four rows: the mean risk (NaN if no model can say), its ends, and the count of gaps."""
        columns, lacking = _columns(cases, self.variables, self.states, span)
        gaps = lacking.sum(axis=1)
        able = lacking @ self.uses.T == 0
        with np.errstate(over="ignore", invalid="ignore"):
            log_odds = self.values[:, 0] + columns @ self.values[:, 1:].T
            risks = 1 / (1 + np.exp(-log_odds))
            if self.copula:
                rows = np.flatnonzero((gaps > 0) & (gaps < len(self.variables)))
                for pattern, alike in by_pattern(lacking, rows):
                    risks[alike] = self._averaged(
                        self.copula, columns[alike], log_odds[alike], pattern
                    )
                able[rows], able[gaps == len(self.variables)] = True, False
            mean = np.where(able, risks, 0) @ self.probabilities / (able @ self.probabilities)
        lowest, highest = risks.min(1, where=able, initial=1), risks.max(1, where=able, initial=0)
        return np.array([np.clip(mean, lowest, highest), lowest, highest, gaps])

    def _averaged(self, copula: Copula, columns: Floats, known: Floats, lacking: Flags) -> Floats:
        """Each model's mean risk over the draws, from the `known` part of its log odds."""
        slopes = self.values[:, 1:][:, lacking[copula.owners]].T
        risks, size = np.empty_like(known), max(1, _ENTRIES_AT_ONCE // DRAWS // max(slopes.shape))
        for span in (slice(start, start + size) for start in range(0, len(known), size)):
            log_odds = known[span, None] + copula.draws(columns[span], lacking) @ slopes
            risks[span] = (1 / (1 + np.exp(-log_odds))).mean(axis=1)
        return risks

    def as_dict(self) -> dict[str, Any]:
        arrays = ("probabilities", "uses", "values", "sizes")
        stored: dict[str, Any] = {"variables": list(self.variables), "states": list(self.states)}
        if self.copula:
            stored["copula"] = self.copula.as_dict()
        return stored | {name: getattr(self, name).tolist() for name in arrays}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        numbers = {n: np.array(stored[n], np.float64) for n in ("probabilities", "values", "sizes")}
        states = list(map(int, stored["states"]))
        width = 1 + sum(each or 1 for each in states)
        predictor = cls(
            variables=list(map(str, stored["variables"])),
            states=states,
            copula=Copula.of(stored["copula"], states) if "copula" in stored else None,
            uses=np.array(stored["uses"], np.bool_),
            **numbers,
        )
        models = len(predictor.probabilities)
        if not (
            all(np.isfinite(each).all() for each in numbers.values())
            and (predictor.values.shape, predictor.sizes.shape) == ((models, width), (2,))
            and predictor.uses.shape == (models, len(predictor.variables))
            and min(predictor.probabilities.min(), predictor.sizes.min()) >= 0
        ):
            raise ValueError("The model's parts don't agree.")
        return predictor


def _columns(
    cases: Inputs, variables: Sequence[str], states: Sequence[int], span: slice
) -> tuple[Floats, Flags]:
    """The cases' numbers and dummies, with 0 for a gap; and which variables each case lacks."""
    rows = len(range(cases.rows)[span])
    columns, lacking = [np.empty((rows, 0))], np.zeros((rows, len(variables)), np.bool_)
    for at, (name, count) in enumerate(zip(variables, states, strict=True)):
        if count:
            codes = cases.codes[name][span]
            lacking[:, at] = codes >= count
            columns.append(codes[:, None] == np.arange(count))
        else:
            numbers = cases.columns[name].numbers.values[span]
            lacking[:, at] = ~np.isfinite(numbers)
            columns.append(np.where(lacking[:, at], 0, numbers)[:, None])
    return np.hstack(columns), lacking


def _training_inputs(data: Dataset) -> Inputs:
    codes = {variable.name: data.training.codes[at] for at, variable in enumerate(data.variables)}
    numbers = {name: Numeric(values) for name, values in data.numbers.items()}
    return Inputs(len(data.training.weights), codes, numbers)
