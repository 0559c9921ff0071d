"""What a strategy is told: which models to search, and how to rank them."""

from dataclasses import dataclass
from typing import Any

from engine.lattice.families import ModelFamily
from engine.lattice.lattices import Lattice
from engine.lattice.system import System


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`models` names a class. `start` and `reference` are models of the family's kind.

    A `thorough` search goes on after its levels, until its criterion no longer improves, or its
    scorer's `work` exceeds the `effort`.
    """

    family: ModelFamily[Any]
    models: str
    max_order: int | None = None
    up: bool
    start: Any
    reference: Any
    width: int
    levels: int
    sort_by: str
    prefer_larger: bool
    alpha_threshold: float
    thorough: bool = False
    effort: float = 1.0

    @property
    def system(self) -> System:
        return self.family.system

    @property
    def by_percent_correct(self) -> bool:
        """Whether a candidate's score is its %C(Data), and not its entropy."""
        return self.sort_by == "pct-correct"

    @property
    def can_screen(self) -> bool:
        """Whether bounds can be used. For equal DF, a better fit must always rank higher."""
        if self.sort_by == "alpha":
            if self.prefer_larger:
                return self.reference in (self.family.top, None if self.up else self.start)
            return self.reference in (self.family.bottom, self.start if self.up else None)
        return self.prefer_larger and not self.by_percent_correct

    def lattice(self) -> Lattice[Any]:
        return self.family.lattice(self.models, self.max_order, self.can_screen or not self.up)
