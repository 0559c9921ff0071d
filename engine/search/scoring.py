"""What a strategy asks of the data: the entropies of models and of moves, and bounds on them.

In a directed system every entropy here is that of the DV given the IVs. H(IVs) is the same for all
models, and is added only when a result is reported.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from engine.lattice.lattices import Kind
from engine.loglinear.classification import Hits
from engine.loglinear.directed import DirectedFit
from engine.loglinear.margins import Margins
from engine.runtime.arrays import Floats

Moves = TypeVar("Moves")  # the kind of neighbourhood that a scorer understands

# Bounds assume that the parent's fit is exact. These are a thousand times its errors.
_SLACK_IN_NATS = 1e-5
_SLACK_IN_BITS = 1e-9


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    model: Kind
    entropy: float
    hits: Hits | None = None
    fit: DirectedFit | None = None


Batch = list[tuple[Fitted[Kind], list[Any]]]
"""Parents, each with some of its moves."""


class Scorer(ABC, Generic[Kind, Moves]):
    """Scores the moves of one class of models, in either direction."""

    def __init__(self, margins: Margins) -> None:
        self.margins = margins
        self.unconverged: set[Kind] = set()
        self.earlier_work = 0.0  # of a search that this one resumes

    @property
    def work(self) -> float:
        """What it has done, where 1 is as much as a search may that nobody gave a length."""
        return self.earlier_work + self._own_work

    @property
    def _own_work(self) -> float:
        return 0.0

    def top_entropy(self) -> float:
        """The saturated model's entropy, which is the least that any model has."""
        system, entropy = self.margins.system, self.margins.entropy
        joint = entropy(system.free | system.outcome)
        return joint - entropy(system.free) if system.directed else joint

    @abstractmethod
    def fit(self, models: list[Kind]) -> list[Fitted[Kind]]: ...

    def entropies(self, models: list[Kind]) -> list[float]:
        return [each.entropy for each in self.fit(models)]

    def keep(self, models: list[Kind], scores: list[float]) -> list[Fitted[Kind]]:
        """Prepare models that have been scored to be parents."""
        return self.fit(models)

    @abstractmethod
    def score(self, neighbourhood: Moves, batch: Batch[Kind]) -> Iterator[Floats]:
        """Yield, some at a time, the entropy after each move; or %C(Data), if ranking by that."""

    def gain_bounds(self, neighbourhood: Moves, parent: Fitted[Kind], moves: Any) -> Floats | None:
        """Upper bounds on each move's gain in log-likelihood. None if scoring is as quick."""
        return None

    def entropy_bounds(
        self, neighbourhood: Moves, parent: Fitted[Kind], moves: Any
    ) -> Floats | None:
        """Lower bounds on the entropy after each move."""
        if (nats := self.gain_bounds(neighbourhood, parent, moves)) is None:
            return None
        bits = (nats + _SLACK_IN_NATS) / (self.margins.total * math.log(2)) + _SLACK_IN_BITS
        return parent.entropy - bits
