"""Components with pinned variables, and the models made of them (Zwick and Johnson 2004,
State-based reconstructability analysis, Kybernetes 33).
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from engine.lattice.graph import is_loopless
from engine.lattice.sets import maximal, members, singles, within_any
from engine.lattice.system import Structure, System


class Component(NamedTuple):
    """`pins` has a place and a state for each pinned variable, in order. The others are whole."""

    variables: int
    pins: tuple[tuple[int, int], ...] = ()

    @property
    def whole(self) -> int:
        return self.variables - sum(1 << place for place, _ in self.pins)

    def state(self, place: int) -> int | None:
        return next((state for pinned, state in self.pins if pinned == place), None)

    def without(self, place: int) -> "Component":
        return Component(self.variables & ~(1 << place), self.widened(place).pins)

    def widened(self, place: int) -> "Component":
        return Component(self.variables | 1 << place, tuple(p for p in self.pins if p[0] != place))

    def pinned(self, place: int, state: int) -> "Component":
        return Component(self.variables, tuple(sorted([*self.pins, (place, state)])))


StateModel = frozenset[Component]
"""A directed model's IV component goes without saying, and all its others hold the DV."""


def bottom(system: System) -> StateModel:
    """The base components."""
    return frozenset(map(Component, singles(system.outcome or system.free)))


def top(system: System) -> StateModel:
    return frozenset([Component(system.free | system.outcome)])


def state_model(system: System, model: Structure) -> StateModel:
    """A variable-based model is a state-based one with no pins."""
    return frozenset(Component(part | system.outcome) for part in model)


def free_components(model: StateModel) -> list[Component]:
    return sorted(each for each in model if each.pins or each.variables.bit_count() > 1)


def is_elementary(system: System, component: Component) -> bool:
    whole = system.outcome if system.size(system.outcome) <= 2 else 0
    return component.whole == whole and component.variables.bit_count() > 1


def is_disjoint(system: System, model: StateModel) -> bool:
    used = [place for c in free_components(model) for place in members(c.variables & system.free)]
    return len(used) == len(set(used))


class Items:
    """A number for each state of each variable."""

    def __init__(self, system: System) -> None:
        self.first = [0, *accumulate(system.cardinalities)]

    def of(self, component: Component) -> int:
        """As a set: one item of a pinned variable, and all those of a whole one."""
        first = self.first
        whole = sum((1 << first[v + 1]) - (1 << first[v]) for v in members(component.whole))
        return whole + sum(1 << first[place] + state for place, state in component.pins)

    def has_loops(self, components: Iterable[Component]) -> bool:
        return not is_loopless(maximal(map(self.of, components)))


def adjusted(system: System, model: StateModel) -> StateModel:
    """The model with the system's adjustment, in place of any components that lie within that."""
    parts = [part | system.outcome for part in system.adjustment]
    base = bottom(system)
    rest = [x for x in model if x in base or not within_any(x.variables, parts)]
    return frozenset(rest).union(Component(x) for x in parts if all(x & ~c.whole for c in rest))
