"""What model averaging found, and how much of the lattice it saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses.average.kept import WindowModels
from engine.analyses.average.options import AverageOptions
from engine.analyses.description import Entropies
from engine.analyses.search.plan import SearchPlan
from engine.data.dataset import Dataset
from engine.report.blocks import Report
from engine.search.measures import Scale


class Completion(NamedTuple):
    """`added` is the new models' share of the probability. `change` is in percentage points."""

    models: int
    added: float
    change: float
    changed: int


class Coverage(NamedTuple):
    """Of those `evaluated`, the ones not `scored` were ruled out by a bound.

    `levels` is the number searched, or None for an enumeration. `open` counts the kept models that
    have a neighbour which was not evaluated.
    """

    evaluated: int
    scored: int
    class_size: int | None
    levels: int | None
    open: int = 0
    completion: Completion | None = None

    @property
    def exhaustive(self) -> bool:
        return self.evaluated == self.class_size


@dataclass(frozen=True, eq=False)
class Average:
    """`scale` has the bottom as its reference. `unconverged` has places among the models kept."""

    data: Dataset
    options: AverageOptions
    plan: SearchPlan
    entropies: Entropies
    scale: Scale
    kept: WindowModels
    coverage: Coverage
    unconverged: Sequence[int]
    complete: bool

    def report(self) -> Report:
        from engine.analyses.average.report import average_report  # which imports this module

        return average_report(self)
