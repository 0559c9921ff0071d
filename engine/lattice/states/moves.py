"""The neighbours of a state-based model, other than those that add an elementary component."""

import math
from collections.abc import Iterator
from itertools import combinations

from engine.errors import TooLargeError, counted
from engine.lattice.sets import maximal, members
from engine.lattice.states.elementary import Elementary, dv_states
from engine.lattice.states.model import (
    Component,
    StateModel,
    bottom,
    free_components,
    is_elementary,
)
from engine.lattice.states.names import component_name
from engine.lattice.states.span import Spans
from engine.lattice.system import System
from engine.runtime import limits


def widenings(system: System, model: StateModel, max_order: int) -> Iterator[StateModel]:
    """Make one more variable whole in a free component."""
    for component in free_components(model):
        for place in members(system.free & ~component.whole):
            wider = component.widened(place)
            if (wider.variables & system.free).bit_count() <= max_order:
                yield model - {component} | {wider}


def narrowings(system: System, model: StateModel) -> Iterator[StateModel]:
    """Pin or delete a whole variable of a free component, or drop an elementary one."""
    pinnable = system.free | (system.outcome if dv_states(system) > 1 else 0)
    for component in free_components(model):
        others = (model | bottom(system)) - {component}
        for place in members(component.whole & pinnable):
            for state in range(system.cardinalities[place]):
                yield others | {component.pinned(place, state)}
            if place != system.dv and component.variables.bit_count() > 2:
                yield others | {component.without(place)}
        if is_elementary(system, component):
            yield others


def omissions(spans: Spans, model: StateModel) -> Iterator[StateModel]:
    """Rewrite the model in independent elementary components, and leave out each in turn."""
    system, base = spans.system, bottom(spans.system)
    _check_omissions(spans.df(model) - spans.df(base))
    elementary = Elementary(system, _scopes_within(system, model))
    ordered = sorted(
        map(elementary.component, range(len(elementary))),
        key=lambda each: (each.variables.bit_count(), component_name(system, each)),
    )
    whole, so_far = spans.basis(model), spans.basis(base)
    taken: list[Component] = []
    for component in ordered:
        if any(vector in whole and so_far.add(vector) for vector in spans.vectors(component)):
            taken.append(component)
    rewritten = base.union(taken)
    return (rewritten - {component} for component in taken)


def _scopes_within(system: System, model: StateModel) -> list[tuple[int, ...]]:
    parts = list(map(members, maximal(each.variables & system.free for each in model)))
    count = sum(math.prod(system.cardinalities[v] + 1 for v in part) for part in parts)
    if count > limits.ELEMENTARY_SCREENED:
        raise TooLargeError(
            f"Taking this model apart means trying {counted(count)} components, and the limit is "
            f"{limits.ELEMENTARY_SCREENED:,}. Search loopless or disjoint models.",
            option="models",
        )
    dv = members(system.outcome)
    return sorted(
        {
            (*scope, *dv)
            for part in parts
            for size in range(2 - len(dv), len(part) + 1)
            for scope in combinations(part, size)
        }
    )


def _check_omissions(count: int) -> None:
    if count > limits.ELEMENTARY_DROPPED:
        raise TooLargeError(
            f"A step down has {counted(count)} models to try, each with as many components. The "
            f"limit is {limits.ELEMENTARY_DROPPED:,}. Search up, or start from a smaller model.",
            option="direction",
        )
