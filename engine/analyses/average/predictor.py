"""An average of directed models as a Predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.analyses.average.cells import merged_on
from engine.analyses.average.kept import WindowModels
from engine.analyses.posterior.blocks import average_name, supported
from engine.data.dataset import Dataset
from engine.lattice.sets import union
from engine.prediction.log_linear import LogLinear
from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Mixture:
    models: Sequence[LogLinear]
    probabilities: Floats
    kind = "average"

    @classmethod
    def averaged(cls, data: Dataset, kept: WindowModels) -> Self:
        merged = merged_on(data, union(kept.holders) | kept.family.system.outcome)
        models = [LogLinear.fitted(merged, kept.family, model) for model in kept.models]
        return cls(models, kept.probabilities)

    @property
    def name(self) -> str:
        return average_name(len(self.models), "model")

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for model in self.models for name in model.variables))

    @property
    def favoured(self) -> list[str]:
        uses = [[name in model.variables for name in self.variables] for model in self.models]
        return supported(self.variables, self.probabilities @ np.array(uses))

    def predict(self, cases: Inputs) -> Forecast:
        """Average the forecasts. A case is seen, determined or partial by half of the weight."""
        shape = cases.rows, self.models[0].cardinalities[-1]
        mean, lowest, highest = np.zeros(shape), np.ones(shape), np.zeros(shape)
        support, seen, determined, partial = np.zeros((4, cases.rows))
        for model, weight in zip(self.models, self.probabilities, strict=True):
            forecast = model.predict(cases)
            mean += weight * forecast.probabilities
            np.minimum(lowest, forecast.probabilities, out=lowest)
            np.maximum(highest, forecast.probabilities, out=highest)
            support += weight * forecast.support
            seen += weight * (forecast.support > 0)
            determined += weight * forecast.determined
            partial += weight * forecast.partial
        mean = np.clip(mean, lowest, highest)
        support *= seen >= 0.5
        return Forecast(mean, support, determined >= 0.5, partial >= 0.5, (lowest, highest))

    def as_dict(self) -> dict[str, Any]:
        models = [model.as_dict() for model in self.models]
        return {"probabilities": self.probabilities.tolist(), "models": models}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        probabilities = np.array(stored["probabilities"], np.float64)
        if not (probabilities.min() >= 0 and abs(probabilities.sum() - 1) < 1e-9):
            raise ValueError("The probabilities don't sum to 1.")
        return cls([LogLinear.of(model) for model in stored["models"]], probabilities)
