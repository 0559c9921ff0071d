"""What a search asks of the fits: a parent's moves, scored in the cheapest exact way.

In a directed system every entropy here is that of the DV given the IVs. H(IVs) is the same for all
models, and is added only when a result is reported.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from engine.arrays import Floats
from engine.fitting.directed import DirectedFit
from engine.fitting.prediction import Hits
from engine.lattice.neighbours import Steps
from engine.lattice.notation import Kind
from engine.lattice.system import Model

# Bounds assume that the parent's fit is exact. These are a thousand times its errors.
_SLACK_IN_NATS = 1e-5
_SLACK_IN_BITS = 1e-9


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    model: Kind
    entropy: float
    hits: Hits | None = None
    fit: DirectedFit | None = None


Families = list[tuple[Fitted[Model], list[Any]]]
"""Parents, each with some of its moves."""


class Scorer(ABC):
    def __init__(self, steps: Steps[Any], total: float) -> None:
        self.steps = steps
        self.unconverged: set[Model] = set()
        self._total = total

    @abstractmethod
    def fit(self, models: list[Model]) -> list[Fitted[Model]]: ...

    def entropies(self, models: list[Model]) -> list[float]:
        return [each.entropy for each in self.fit(models)]

    @abstractmethod
    def score(self, families: Families) -> Iterator[Floats]:
        """In batches, the entropy after each move; or its %C(Data), when ranking by that."""

    def gain_bounds(self, parent: Fitted[Model], moves: list[Any]) -> Floats | None:
        """The most log-likelihood that each move could add. None if scoring them is as quick."""
        return None

    def floors(self, parent: Fitted[Model], moves: list[Any]) -> Floats | None:
        """The least entropy that each move could lead to."""
        if (nats := self.gain_bounds(parent, moves)) is None:
            return None
        bits = (nats + _SLACK_IN_NATS) / (self._total * math.log(2)) + _SLACK_IN_BITS
        return parent.entropy - bits

    def keep(self, models: list[Model], scores: list[float]) -> list[Fitted[Model]]:
        return self.fit(models)
