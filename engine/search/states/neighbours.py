"""A level's new models: the neighbours of the models kept, with equivalents merged."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from engine.analyses.search.plan import SearchPlan
from engine.errors import TooLargeError, counted
from engine.lattice.states import moves
from engine.lattice.states.elementary import Elementary, counts_by_order, scopes_up_to
from engine.lattice.states.model import StateModel, bottom, free_components, top
from engine.lattice.states.span import Span, Spans
from engine.runtime import limits
from engine.runtime.arrays import Ints
from engine.search.states.equivalence import Equivalence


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


def first_form(plan: SearchPlan, df: int, forms: Callable[[], list[StateModel]]) -> StateModel:
    """The one that a model goes by, of its equivalents."""
    if df == math.prod(plan.system.cardinalities) - 1:
        return top(plan.system)
    return min(forms(), key=plan.family.name)


class Neighbours:
    def __init__(self, plan: SearchPlan, screened: bool) -> None:
        self._plan = plan
        self._system = system = plan.system
        self._screened = screened
        self._order = min(plan.max_order or len(system.variables), system.free.bit_count())
        self.spans = Spans(system)

    @cached_property
    def elementary(self) -> Elementary:
        self._check_count()
        return Elementary(self._system, list(scopes_up_to(self._system, self._order)))

    @cached_property
    def _equivalence(self) -> Equivalence:
        return Equivalence(self.spans, self.elementary)

    def of(
        self, parents: dict[Span, StateModel], earlier: dict[Span, StateModel]
    ) -> tuple[dict[Span, Listed], list[Additions]]:
        """`earlier` has every model kept so far."""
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
                    form = models[parent] | {self.elementary.component(number)}
                    note(parent, self.spans.of(form), form)
                additions[parent] = Additions(parent, own.numbers[apart], own.keys[apart])
        new = {span: each for span, each in listed.items() if span not in earlier}
        return new, [own for own in additions if len(own.keys)]

    def one_by_one(self, model: StateModel, df: int) -> Iterator[tuple[Span, StateModel]]:
        """For a caller who may stop early. A model can come under several of its names."""
        forms = (model | {self.elementary.component(int(n))} for n in self._addable(model))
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
        kind, directed = self._plan.models, self._system.directed
        if not self._plan.up or (kind == "loopless" and directed and free_components(model)):
            return np.empty(0, np.int64)
        if kind == "disjoint":
            return np.flatnonzero(self.elementary.apart_from(model))
        if kind == "loopless" and not directed and len(self.elementary):
            return np.flatnonzero(self.elementary.keeping_loopless(model))
        return np.arange(len(self.elementary))

    def _changes(self, model: StateModel, df: int) -> Iterator[tuple[Span, StateModel]]:
        system, kind = self._system, self._plan.models
        forms: Collection[StateModel] = ()
        if self._plan.up and kind != "all":
            forms = set(moves.widenings(system, model, self._order))
        elif not self._plan.up:
            forms = set(
                moves.omissions(self.spans, model)
                if kind == "all"
                else moves.narrowings(system, model)
            )
        for form in sorted(forms, key=sorted):
            if moves.is_of_class(system, form, kind):
                span = self.spans.of(form)
                if span.df > df if self._plan.up else span.df < df:
                    yield span, form

    def _end(self, df: int) -> Iterator[tuple[Span, StateModel]]:
        """The neighbour of a model that has no other."""
        end = top(self._system) if self._plan.up else bottom(self._system)
        allowed = not self._plan.up or self._order == self._system.free.bit_count()
        if allowed and (span := self.spans.of(end)).df != df:
            yield span, end

    def _check_count(self) -> None:
        screened = self._screened and self._system.directed
        limit = limits.ELEMENTARY_SCREENED if screened else limits.ELEMENTARY_FITTED
        counts = counts_by_order(self._system)
        count = sum(counts[: self._order + 1])
        if count <= limit:
            return
        cause = f"A step has {counted(count)} components to try, and the limit is {limit:,}. "
        order = max(order for order in range(self._order) if sum(counts[: order + 1]) <= limit)
        if not (fewer := sum(counts[: order + 1])):
            raise TooLargeError(cause + "Skip some variables with type 0, or merge their states.")
        raise TooLargeError(
            f"{cause}A maximum order of {order} would leave {fewer:,}.",
            option="max_order",
            suggestion=order,
        )
