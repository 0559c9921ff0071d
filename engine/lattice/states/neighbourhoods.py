"""The moves from a state-based model to its neighbours, with equivalent models merged."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from engine.errors import TooLargeError, counted
from engine.lattice.states import moves
from engine.lattice.states.elementary import Elementary, counts_by_order, scopes_up_to
from engine.lattice.states.model import (
    Items,
    StateModel,
    adjusted,
    bottom,
    free_components,
    is_disjoint,
    top,
)
from engine.lattice.states.span import Span, Spans
from engine.runtime.arrays import Ints

if TYPE_CHECKING:
    from engine.lattice.states.equivalence import Equivalence

StateMove = int | StateModel
"""The number of an elementary component to add, or else the neighbour itself."""

_VAST_ORDER = 256  # whose components alone are too many to give as a number
_NONE: Ints = np.empty(0, np.int64)


@dataclass
class Listed:
    """One new model under each of its equivalent names, and the places of its parents."""

    forms: list[StateModel] = field(default_factory=list)
    parents: set[int] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Additions:
    """Elementary components that lead from one parent to models that no other step leads to.

    Those with equal keys give equivalent models.
    """

    parent: int
    numbers: Ints
    keys: Ints

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(np.diff(np.sort(self.keys), prepend=0)))


class StateNeighbourhood(ABC):
    """`most` is the limit on the number of elementary components that a step may try."""

    def __init__(
        self, spans: Spans, models: str, max_order: int | None, most: int, up: bool
    ) -> None:
        self.spans, self.up = spans, up
        self._system = system = spans.system
        self._models, self._most = models, most
        self._order = min(max_order or len(system.variables), system.free.bit_count())

    @abstractmethod
    def _is_loopless(self, model: StateModel) -> bool: ...

    @abstractmethod
    def _loopless_additions(self, model: StateModel) -> Ints: ...

    def admits(self, model: StateModel) -> bool:
        """Whether the model is of this class."""
        if self._models == "disjoint":
            return is_disjoint(self._system, model)
        return self._models == "all" or self._is_loopless(model)

    def apply(self, model: StateModel, move: StateMove) -> StateModel:
        return model | {self.elementary.component(move)} if isinstance(move, int) else move

    @cached_property
    def elementary(self) -> Elementary:
        self._check_count()
        return Elementary(self._system, list(scopes_up_to(self._system, self._order)))

    @cached_property
    def _equivalence(self) -> "Equivalence":
        from engine.lattice.states.equivalence import Equivalence  # Numba is slow to import

        return Equivalence(self.spans, self.elementary)

    def candidates(
        self, parents: dict[Span, StateModel], earlier: dict[Span, StateModel]
    ) -> tuple[dict[Span, Listed], list[Additions]]:
        """The parents' distinct neighbours, less those `earlier`, which has the parents too."""
        listed: dict[Span, Listed] = {}

        def note(parent: int, span: Span, model: StateModel) -> None:
            listed.setdefault(span, Listed()).forms.append(model)
            listed[span].parents.add(parent)

        models, dfs = list(parents.values()), [span.df for span in parents]
        additions = [self._additions(parent, model) for parent, model in enumerate(models)]
        for parent, (model, df) in enumerate(zip(models, dfs, strict=True)):
            found = list(self._changes(model, df))
            for span, form in found if found or len(additions[parent].keys) else self._end(df):
                note(parent, span, form)

        # Two steps lead to one model only if what one adds lies in the span of the other's result,
        # or of its parent. Such additions are few, and are told apart by their whole spans.
        known = earlier | {span: each.forms[0] for span, each in listed.items()}
        for parent, (own, df) in enumerate(zip(additions, dfs, strict=True)):
            rivals = [model for span, model in known.items() if span.df == df + 1]
            rivals += [model for model, other in zip(models, dfs, strict=True) if other == df]
            if len(rivals) > 1 and len(own.keys):
                apart = self._equivalence.keys(frozenset().union(*rivals), own.numbers) != 0
                for number in own.numbers[~apart].tolist():
                    form = self.apply(models[parent], number)
                    note(parent, self.spans.of(form), form)
                additions[parent] = Additions(parent, own.numbers[apart], own.keys[apart])
        new = {span: each for span, each in listed.items() if span not in earlier}
        return new, [own for own in additions if len(own.keys)]

    def neighbours(self, model: StateModel, df: int) -> Iterator[tuple[Span, StateModel]]:
        """Yield the neighbours lazily. A model can come under several of its names."""
        forms = (self.apply(model, int(n)) for n in self._addable(model))
        added = (
            each for each in ((self.spans.of(form), form) for form in forms) if each[0].df > df
        )
        others = chain(self._changes(model, df), added)
        yield from chain([first], others) if (first := next(others, None)) else self._end(df)

    def adds_up_to(self, parent: StateModel, model: StateModel) -> bool:
        """Whether one elementary component leads to the model, which has one more DF."""
        if not self.spans.contains(model, parent):
            return False
        numbers = self._additions(0, parent).numbers
        return bool(len(numbers) and (self._equivalence.keys(model, numbers) == 0).any())

    def _additions(self, parent: int, model: StateModel) -> Additions:
        numbers = self._addable(model)
        keys = self._equivalence.keys(model, numbers) if len(numbers) else numbers
        return Additions(parent, numbers[keys != 0], keys[keys != 0])

    def _addable(self, model: StateModel) -> Ints:
        if not self.up:
            return _NONE
        if self._models == "disjoint":
            return np.flatnonzero(self.elementary.apart_from(model))
        if self._models == "loopless":
            return self._loopless_additions(model)
        return np.arange(len(self.elementary))

    def _changes(self, model: StateModel, df: int) -> Iterator[tuple[Span, StateModel]]:
        system, kind = self._system, self._models
        forms: Collection[StateModel] = ()
        if self.up and kind != "all":
            forms = set(moves.widenings(system, model, self._order))
        elif not self.up:
            forms = set(
                moves.omissions(self.spans, model)
                if kind == "all"
                else moves.narrowings(system, model)
            )
            forms = {adjusted(system, form) for form in forms} if system.adjusted else forms
        for form in sorted(forms, key=sorted):
            if self.admits(form):
                span = self.spans.of(form)
                if span.df > df if self.up else span.df < df:
                    yield span, form

    def _end(self, df: int) -> Iterator[tuple[Span, StateModel]]:
        """The neighbour of a model that has no other."""
        end = top(self._system) if self.up else adjusted(self._system, bottom(self._system))
        allowed = not self.up or self._order == self._system.free.bit_count()
        if allowed and (span := self.spans.of(end)).df != df:
            yield span, end

    def _check_count(self) -> None:
        limit, counts = self._most, counts_by_order(self._system, min(self._order, _VAST_ORDER))
        count = sum(counts[: self._order + 1])
        if count <= limit:
            return
        cause = f"A step has {counted(count)} components to try, and the limit is {limit:,}. "
        order = max(order for order in range(len(counts)) if sum(counts[: order + 1]) <= limit)
        if not (fewer := sum(counts[: order + 1])):
            raise TooLargeError(cause + "Skip some variables with type 0, or merge their states.")
        raise TooLargeError(
            f"{cause}A maximum order of {order} would leave {fewer:,}.",
            option="max_order",
            suggestion=order,
        )


class DirectedStateNeighbourhood(StateNeighbourhood):
    def _is_loopless(self, model: StateModel) -> bool:
        return len(free_components(model)) <= 1

    def _loopless_additions(self, model: StateModel) -> Ints:
        return _NONE if free_components(model) else np.arange(len(self.elementary))


class NeutralStateNeighbourhood(StateNeighbourhood):
    def _is_loopless(self, model: StateModel) -> bool:
        return not Items(self._system).has_loops(model)

    def _loopless_additions(self, model: StateModel) -> Ints:
        elementary = self.elementary
        return np.flatnonzero(elementary.keeping_loopless(model)) if len(elementary) else _NONE
