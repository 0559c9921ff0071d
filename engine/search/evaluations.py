"""Which models have been evaluated, so that strategies can follow one another without repeats."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from engine.runtime.arrays import Flags, Floats
from engine.search.plan import Plan
from engine.search.scoring import Scorer

LARGEST_BATCH = 500


class Collector(Protocol):
    """Is given each distinct model that is scored, and keeps what it needs."""

    def wants(self, entropy_bounds: Floats, dfs: Sequence[int]) -> Flags: ...

    def add(
        self, entropies: Floats, dfs: Sequence[int], model: Callable[[int], Any], level: int | None
    ) -> None: ...


class Evaluations:
    """A model is *evaluated* once it is scored, or ruled out by a bound.

    As a beam's Observer, this learns of that search's models too.
    """

    def __init__(self, plan: Plan, scorer: Scorer[Any, Any], collector: Collector) -> None:
        self.lattice, self.scorer = plan.lattice(), scorer
        self.repeats = 0  # among the beam's candidates
        self._up, self._collector = plan.up, collector
        self._known: set[Hashable] = set()
        self._expanded: dict[Any, int] = {}

    def is_new(self, model: Any) -> bool:
        if self.lattice.key(model) in self._known:
            return False
        return not self.lattice.is_step_from(model, self._expanded, self._up)

    def note_expanded(self, models: Iterable[Any]) -> None:
        """Note that the beam evaluated every step from these models."""
        self._expanded = {model: self.lattice.df(model) for model in models}

    def score(self, models: list[Any], level: int | None = None) -> None:
        """Score models that are new and distinct."""
        self._known.update(map(self.lattice.key, models))
        dfs = list(map(self.lattice.df, models))
        self._collector.add(self._entropies(models), dfs, models.__getitem__, level)

    def wants(self, entropy_bounds: Floats, dfs: Sequence[int]) -> Flags:
        return self._collector.wants(entropy_bounds, dfs)

    def see(
        self, entropies: Floats | None, dfs: Sequence[int], model: Callable[[int], Any], level: int
    ) -> None:
        if not self.lattice.graded:  # such candidates come one at a time
            if (key := self.lattice.key(own := model(0))) in self._known:
                self.repeats += 1
                return
            self._known.add(key)
            model = [own].__getitem__
        if entropies is None:
            entropies = self._entropies(list(map(model, range(len(dfs)))))
        self._collector.add(entropies, dfs, model, level)

    def _entropies(self, models: list[Any]) -> Floats:
        return np.array(self.scorer.entropies(models) if models else [])
