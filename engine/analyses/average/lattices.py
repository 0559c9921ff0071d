"""A class of models of either kind, with all that has been evaluated in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from engine.analyses.average.scored_models import ScoredModels
from engine.analyses.posterior.options import WindowOptions
from engine.analyses.search.plan import SearchPlan
from engine.data.dataset import Dataset
from engine.errors import TooLargeError, counted
from engine.lattice.counts import class_size
from engine.lattice.neighbourhoods import neighbourhood_of
from engine.lattice.states.model import StateModel
from engine.lattice.states.span import Span
from engine.lattice.system import Structure
from engine.loglinear.margins import Margins
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats
from engine.search.states.neighbours import Neighbours, first_form
from engine.search.states.walker import StateWalker
from engine.search.walker import VariableWalker


class Lattice(ABC):
    """It is the Watcher of its `walker`. Equivalent models have one *key*.

    A model has been *evaluated* if it was scored, or shown by a bound to lie outside the window.
    """

    walker: VariableWalker | StateWalker

    def __init__(self, plan: SearchPlan, margins: Margins, options: WindowOptions) -> None:
        self.plan, self.margins, self._reach = plan, margins, options.reach
        self.scored = ScoredModels(margins.total, options)
        self.repeats = 0  # among the search's candidates
        self._known: set[Hashable] = set()
        self._expanded: dict[Any, int] = {}

    @abstractmethod
    def key(self, model: Any) -> Hashable: ...

    @abstractmethod
    def df(self, model: Any) -> int: ...

    @abstractmethod
    def steps(self, model: Any, up: bool) -> Iterator[Any]: ...

    @abstractmethod
    def _was_candidate(self, model: Any) -> bool: ...

    @property
    def size(self) -> int | None:
        """The models in the class, if that is known."""
        plan = self.plan
        return None if plan.family.state_based else class_size(plan.system, plan.models)

    def neighbours(self, model: Any) -> Iterator[Any]:
        return chain(self.steps(model, up=False), self.steps(model, up=True))

    def is_new(self, model: Any) -> bool:
        return self.key(model) not in self._known and not self._was_candidate(model)

    def note_expanded(self, models: Iterable[Any]) -> None:
        """The search took every step from these."""
        self._expanded = {model: self.df(model) for model in models}

    def score(self, models: list[Any], level: int | None = None) -> None:
        """These must be new, and distinct."""
        self._known.update(map(self.key, models))
        dfs = list(map(self.df, models))
        self.scored.add(self.entropies(models), dfs, models.__getitem__, level)

    def entropies(self, models: list[Any]) -> Floats:
        return np.array(self.walker.scorer.entropies(models) if models else [])

    def wants(self, floors: Floats, dfs: Sequence[int]) -> Flags:
        return self.scored.gaps(floors, dfs) < self._reach

    def see(
        self, entropies: Floats | None, dfs: Sequence[int], model: Callable[[int], Any], level: int
    ) -> None:
        if entropies is None:
            entropies = self.entropies(list(map(model, range(len(dfs)))))
        self.scored.add(entropies, dfs, model, level)


class VariableLattice(Lattice):
    """Each step changes a model's rank by one, so no search meets a model at two levels."""

    def __init__(
        self, data: Dataset, plan: SearchPlan, margins: Margins, options: WindowOptions
    ) -> None:
        super().__init__(plan, margins, options)
        self.walker = VariableWalker(data, plan, margins, self)
        self._steps = {up: neighbourhood_of(plan.system, plan.models, up) for up in (False, True)}

    def key(self, model: Structure) -> Structure:
        return model

    def df(self, model: Structure) -> int:
        return self.plan.family.df(model)

    def steps(self, model: Structure, up: bool) -> Iterator[Structure]:
        steps = self._steps[up]
        if (count := steps.count(model) or 0) > limits.MODELS_PER_LEVEL:
            raise TooLargeError(
                f"A model has {counted(count)} neighbours, and the limit is "
                f"{limits.MODELS_PER_LEVEL:,}.",
                option="complete_window",
            )
        yield from (steps.apply(model, move) for move in steps.moves(model))

    def _was_candidate(self, model: Structure) -> bool:
        if self.plan.models == "chain":
            return bool(self._expanded)
        return any(each in self._expanded for each in self.steps(model, not self.plan.up))


class StateLattice(Lattice):
    def __init__(
        self, data: Dataset, plan: SearchPlan, margins: Margins, options: WindowOptions
    ) -> None:
        super().__init__(plan, margins, options)
        self.walker = walker = StateWalker(data, plan, margins, self)
        opposite = Neighbours(replace(plan, up=not plan.up), screened=True)
        self._steps = {plan.up: walker.neighbours, not plan.up: opposite}
        self._spans: dict[StateModel, Span] = {}

    def key(self, model: StateModel) -> Span:
        if model not in self._spans:
            self._spans[model] = self._steps[True].spans.of(model)
        return self._spans[model]

    def df(self, model: StateModel) -> int:
        return self.key(model).df

    def steps(self, model: StateModel, up: bool) -> Iterator[StateModel]:
        for span, form in self._steps[up].one_by_one(model, self.df(model)):
            own = first_form(self.plan, span.df, [form].copy)
            self._spans[own] = span
            yield own

    def see(
        self, entropies: Floats | None, dfs: Sequence[int], model: Callable[[int], Any], level: int
    ) -> None:
        """They come one at a time. A widening may reach what an earlier level had, and left."""
        if (span := self.key(own := model(0))) in self._known:
            self.repeats += 1
        else:
            self._known.add(span)
            super().see(entropies, dfs, lambda _: own, level)

    def _was_candidate(self, model: StateModel) -> bool:
        """Only additions are ever screened out. The other candidates are known."""
        below = (each for each, df in self._expanded.items() if df + 1 == self.df(model))
        return self.plan.up and any(self._steps[True].adds_up_to(each, model) for each in below)
