"""Finding the best neighbours of some models, without fitting those that a bound rules out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from engine.runtime.arrays import Flags, Floats, Ints
from engine.search.measures import Scale
from engine.search.plan import Plan
from engine.search.ranking import Score
from engine.search.scoring import Fitted

AnyLattice = TypeVar("AnyLattice")
AnyScorer = TypeVar("AnyScorer")

Announce = Callable[[int, int], None]
"""Reports so many of so many models as tried in this level."""


class Chosen(NamedTuple):
    fitted: Fitted[Any]
    df: int
    parents: list[int]  # their places in the level before


class Observer(Protocol):
    """Is shown each candidate that is scored, and can ask for more than the beam needs."""

    def wants(self, entropy_bounds: Floats, dfs: Sequence[int]) -> Flags:
        """Which candidates to fit, given lower bounds on their entropies."""

    def see(
        self, entropies: Floats | None, dfs: Sequence[int], model: Callable[[int], Any], level: int
    ) -> None:
        """`model` makes the one at a place. A search by percent correct has no entropies."""


def screen(
    order: Ints, could_matter: Callable[[int], bool], size: int, grow: Callable[[int], int]
) -> Iterator[Ints]:
    """Yield growing batches of candidates to fit, until the next one's bound rules it out.

    `order` has the best bound first, so the rest are ruled out too. `could_matter` is asked only
    once the batches before have been fitted.
    """
    start = 0
    while start < len(order) and could_matter(order[start]):
        yield order[start : start + size]
        start, size = start + size, grow(size)


@dataclass(eq=False)
class Screening(ABC, Generic[AnyLattice, AnyScorer]):
    """One step from the `parents`. `earlier` has every model kept so far, theirs included.

    A candidate whose bound is under the `floor` may be left out, even if the beam has room.
    Once the scorer's work passes the `allowance`, the less hopeful ones are too: it is `cut_short`.
    """

    plan: Plan
    lattice: AnyLattice
    scorer: AnyScorer
    scale: Scale
    parents: list[Chosen]
    earlier: list[Any]
    level: int
    announce: Announce
    observer: Observer | None = None
    floor: float = -math.inf
    allowance: float = math.inf
    cut_short: bool = False
    candidates: int = 0
    tried: int = 0

    @abstractmethod
    def best(self) -> list[Chosen]:
        """As many as the plan's width, in order. This also counts the `candidates`."""

    def _merit(self, score: float, df: int) -> Score:
        """The exact value by which a candidate is ranked. The larger is the better."""
        plan = self.plan
        value = score if plan.by_percent_correct else self.scale.exactly(plan.sort_by, score, df)
        return value if plan.prefer_larger else -value

    def _show(
        self, observer: Observer, scores: Floats, dfs: Sequence[int], model: Callable[[int], Any]
    ) -> None:
        observer.see(None if self.plan.by_percent_correct else scores, dfs, model, self.level)

    def _advance(self, count: int) -> None:
        self.tried += count
        self.announce(self.tried, self.candidates)
