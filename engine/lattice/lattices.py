"""The lattice of one class of models, such as the loopless ones, as a search moves through it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

from engine.errors import TooLargeError, counted
from engine.lattice.neighbourhoods import Chains, Neighbourhood
from engine.lattice.states.model import StateModel, bottom, top
from engine.lattice.states.names import state_model_name
from engine.lattice.states.neighbourhoods import StateNeighbourhood
from engine.lattice.states.span import Span, Spans
from engine.lattice.system import Structure
from engine.runtime import limits

Kind = TypeVar("Kind", Structure, StateModel)


class Lattice(ABC, Generic[Kind]):
    graded: bool
    """Whether every step changes the rank by one, so that no search meets a model twice."""

    @abstractmethod
    def as_start(self, model: Kind) -> Kind | None:
        """The form in which a search starts from the model, or None if it is of another class."""

    @abstractmethod
    def key(self, model: Kind) -> Hashable:
        """A value that equivalent models share."""

    @abstractmethod
    def df(self, model: Kind) -> int: ...

    @abstractmethod
    def adjacent(self, model: Kind, up: bool) -> Iterator[Kind]:
        """The models one step above, or one step below."""

    @abstractmethod
    def is_step_from(self, model: Kind, parents: Mapping[Kind, int], up: bool) -> bool:
        """Whether a move of a kind that can be screened out leads to the model from a parent.

        `parents` has each one's degrees of freedom.
        """

    def neighbours(self, model: Kind) -> Iterator[Kind]:
        return chain(self.adjacent(model, up=False), self.adjacent(model, up=True))


class StructureLattice(Lattice[Structure]):
    graded = True

    def __init__(
        self, neighbourhood: Callable[[bool], Neighbourhood[Any]], df: Callable[[Structure], int]
    ) -> None:
        self._df = df
        self.going = {up: neighbourhood(up) for up in (False, True)}
        # These are told of no kept model, so the order of their moves depends on no search.
        self._unvisited = {up: neighbourhood(up) for up in (False, True)}

    def as_start(self, model: Structure) -> Structure | None:
        return model if self.going[True].admits(model) else None

    def key(self, model: Structure) -> Structure:
        return model

    def df(self, model: Structure) -> int:
        return self._df(model)

    def df_changes(self, model: Structure, moves: Sequence[Any], up: bool) -> list[int]:
        return self.going[up].df_changes(model, moves)

    def adjacent(self, model: Structure, up: bool) -> Iterator[Structure]:
        neighbourhood = self._unvisited[up]
        if (count := neighbourhood.count(model) or 0) > limits.MODELS_PER_LEVEL:
            raise TooLargeError(
                f"A model has {counted(count)} neighbours, and the limit is "
                f"{limits.MODELS_PER_LEVEL:,}.",
                option="complete_window",
            )
        yield from (neighbourhood.apply(model, move) for move in neighbourhood.moves(model))

    def is_step_from(self, model: Structure, parents: Mapping[Structure, int], up: bool) -> bool:
        if isinstance(self.going[up], Chains):
            return bool(parents)
        return any(each in parents for each in self.adjacent(model, not up))


class StateLattice(Lattice[StateModel]):
    graded = False  # a widening may reach a model that an earlier level had

    def __init__(self, neighbourhood: Callable[[bool], StateNeighbourhood]) -> None:
        self.going = {up: neighbourhood(up) for up in (False, True)}
        self._spans = self.going[True].spans
        self._system = self._spans.system
        self._keys: dict[StateModel, Span] = {}

    def as_start(self, model: StateModel) -> StateModel | None:
        start = model | bottom(self._system)
        if not self.going[True].admits(start):
            return None
        return self.canonical(Spans.suiting(self._system, start).df(start), lambda: [start])

    def key(self, model: StateModel) -> Span:
        if model not in self._keys:
            self._keys[model] = self._spans.of(model)
        return self._keys[model]

    def df(self, model: StateModel) -> int:
        return self.key(model).df

    def canonical(self, df: int, forms: Callable[[], list[StateModel]]) -> StateModel:
        """Of a model's equivalent forms, the one that it goes by: the top, or the first by name."""
        if df == math.prod(self._system.cardinalities) - 1:
            return top(self._system)
        return min(forms(), key=lambda form: state_model_name(self._system, form))

    def adjacent(self, model: StateModel, up: bool) -> Iterator[StateModel]:
        for span, form in self.going[up].neighbours(model, self.df(model)):
            own = self.canonical(span.df, [form].copy)
            self._keys[own] = span
            yield own

    def is_step_from(self, model: StateModel, parents: Mapping[StateModel, int], up: bool) -> bool:
        """Only the addition of an elementary component is ever screened out."""
        below = (each for each, df in parents.items() if df + 1 == self.df(model))
        return up and any(self.going[True].adds_up_to(each, model) for each in below)
