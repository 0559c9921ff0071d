"""What a search asks of the fits: a parent's moves, scored in the cheapest exact way.

In a directed system every entropy here is that of the DV given the IVs. H(IVs) is the same for all
models, and is added only when a result is reported.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

from engine.lattice.families import Kind
from engine.lattice.neighbourhoods import Neighbourhood
from engine.lattice.system import Structure
from engine.loglinear.classification import Hits
from engine.loglinear.directed import DirectedFit
from engine.runtime.arrays import Floats

# Bounds assume that the parent's fit is exact. These are a thousand times its errors.
_SLACK_IN_NATS = 1e-5
_SLACK_IN_BITS = 1e-9


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    model: Kind
    entropy: float
    hits: Hits | None = None
    fit: DirectedFit | None = None


Families = list[tuple[Fitted[Structure], list[Any]]]
"""Parents, each with some of its moves."""


class Scorer(ABC):
    def __init__(self, steps: Neighbourhood[Any], total: float) -> None:
        self.steps = steps
        self.unconverged: set[Structure] = set()
        self._total = total

    @abstractmethod
    def fit(self, models: list[Structure]) -> list[Fitted[Structure]]: ...

    def entropies(self, models: list[Structure]) -> list[float]:
        return [each.entropy for each in self.fit(models)]

    @abstractmethod
    def score(self, families: Families) -> Iterator[Floats]:
        """In batches, the entropy after each move; or its %C(Data), when ranking by that."""

    def gain_bounds(self, parent: Fitted[Structure], moves: list[Any]) -> Floats | None:
        """The most log-likelihood that each move could add. None if scoring them is as quick."""
        return None

    def floors(self, parent: Fitted[Structure], moves: list[Any]) -> Floats | None:
        """The least entropy that each move could lead to."""
        if (nats := self.gain_bounds(parent, moves)) is None:
            return None
        bits = (nats + _SLACK_IN_NATS) / (self._total * math.log(2)) + _SLACK_IN_BITS
        return parent.entropy - bits

    def keep(self, models: list[Structure], scores: list[float]) -> list[Fitted[Structure]]:
        return self.fit(models)
