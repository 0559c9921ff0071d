"""The elementary components of a system. There may be millions, so each is only a number."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from engine.lattice.graph import junction_tree
from engine.lattice.sets import maximal, members, union
from engine.lattice.states.model import Component, Items, StateModel, free_components
from engine.lattice.states.names import component_name
from engine.lattice.system import System
from engine.runtime.arrays import Flags, Ids, Ints

_BLOCK = 4096  # components


def dv_states(system: System) -> int:
    """How many components share their IVs' states. A two-state DV is whole, and stands for one."""
    outcomes = system.size(system.outcome)
    return outcomes if outcomes > 2 else 1


def counts_by_order(system: System, order: int) -> list[int]:
    """The K-th is the number of components that name K variables besides the DV, up to `order`."""
    counts = [1]
    for place in members(system.free):
        k = system.cardinalities[place]
        counts = [a + k * b for a, b in zip([*counts, 0], [0, *counts], strict=True)][: order + 1]
    least = 2 - system.outcome.bit_count()  # a component has two variables or more
    return [count * dv_states(system) if k >= least else 0 for k, count in enumerate(counts)]


def scopes_up_to(system: System, order: int) -> Iterator[tuple[int, ...]]:
    dv = members(system.outcome)
    for size in range(2 - len(dv), order + 1):
        yield from ((*scope, *dv) for scope in combinations(members(system.free), size))


class Elementary:
    """A *scope* lists a component's variables, any DV last. The last variable is its *target*.

    A scope's components are numbered from its `firsts`, with the target's state changing fastest.
    `scopes` is padded on the left with −1, and so is `items`, which has each component's states.
    """

    def __init__(self, system: System, scopes: Sequence[tuple[int, ...]]) -> None:
        self.system = system
        self.numbering = Items(system)
        self._whole_dv = system.outcome if dv_states(system) == 1 else 0
        width = max(map(len, scopes), default=1)
        padded = [(-1,) * (width - len(scope)) + scope for scope in scopes]
        self.scopes: Ints = np.array(padded, np.int64).reshape(-1, width)
        self.radices: Ints = np.array([*system.cardinalities, 1])
        self.radices[members(self._whole_dv)] = 1
        sizes = self.radices[self.scopes].prod(axis=1)
        self.firsts: Ints = np.append(0, np.cumsum(sizes))
        self.scope_of: Ints = np.repeat(np.arange(len(scopes)), sizes)

        self.items: Ids = np.empty((len(self), width), np.int32)
        left = np.arange(len(self)) - self.firsts[self.scope_of]
        first_items = np.array([*self.numbering.first[:-1], -1])
        for at in reversed(range(width)):
            variables = self.scopes[self.scope_of, at]
            left, states = np.divmod(left, self.radices[variables])
            self.items[:, at] = first_items[variables] + states
        self._pins = [(v, s) for v, k in enumerate(system.cardinalities) for s in range(k)]
        self._ranks = cache(self._text_ranks)

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def component(self, number: int) -> Component:
        pins = sorted(self._pins[item] for item in self.items[number].tolist() if item >= 0)
        variables = sum(1 << place for place, _ in pins)
        return Component(variables, tuple(pin for pin in pins if not self._whole_dv >> pin[0] & 1))

    def apart_from(self, model: StateModel) -> Flags:
        """Which share no variable but the DV with the model's free components."""
        used = union(each.variables for each in free_components(model)) & self.system.free
        apart: Flags = (np.isin(self.scopes, members(used)).sum(axis=1) == 0)[self.scope_of]
        return apart

    def keeping_loopless(self, model: StateModel) -> Flags:
        """Which close no loop in a loopless neutral model.

        Two of a component's states close one if the model joins them only by way of others, unless
        the component also has the whole of a separator between them in the junction tree.
        """
        free, loopless = free_components(model), np.ones(len(self), np.bool_)
        named = members(union(each.variables for each in free))
        sets = [self.numbering.of(each) for each in [*free, *(Component(1 << v) for v in named)]]
        tree = junction_tree(maximal(sets) or (0,))
        sides = np.zeros((self.numbering.first[-1] + 1, len(tree)), np.int8)
        in_separator, beyond = np.zeros_like(sides), [clique for clique, _ in tree]
        sides[members(union(beyond))] = -1
        for edge, (clique, parent) in reversed(list(enumerate(tree))[1:]):
            beyond[parent] |= beyond[edge]
            separator = members(clique & tree[parent][0])
            sides[members(beyond[edge]), edge] = 1
            sides[separator, edge], in_separator[separator, edge] = 0, 1
        for start in range(0, len(self), _BLOCK):
            items = self.items[start : start + _BLOCK].T
            whole = in_separator[items].sum(axis=0) == in_separator.sum(axis=0)
            for one, other in combinations(sides[items], 2):
                between = one * other < 0
                loopless[start : start + _BLOCK] &= ~between.any(axis=1) | (between & whole).any(1)
        return loopless

    def runs_by_name(self, model: StateModel, numbers: Ints) -> Iterator[Ints]:
        """The components by the name of the model with one added: a run for each place in it."""
        scopes, inverse = np.unique(self.scope_of[numbers], return_inverse=True)
        listed = [sorted(v for v in scope if v >= 0) for scope in self.scopes[scopes].tolist()]
        places = np.zeros(len(numbers), np.int64)
        for component in model:
            own, text = members(component.variables), component_name(self.system, component)
            sides = np.array([(own < scope) - (scope < own) for scope in listed])[inverse]
            same = np.flatnonzero(sides == 0)
            places += sides > 0
            places[same] += self._texts[numbers[same]] > text
        for place in np.unique(places):
            run = numbers[places == place]
            yield run[np.argsort(self._ranks(":" if place < len(model) else "")[run])]

    @cached_property
    def _texts(self) -> np.ndarray:
        words = [
            component_name(
                self.system, Component(1 << v, () if self._whole_dv >> v & 1 else ((v, s),))
            )
            for v, s in self._pins
        ]
        known = np.array([*words, ""], np.dtypes.StringDType())
        texts: np.ndarray = known[np.full(len(self), -1)]
        for column in np.sort(self.items).T:
            texts = np.strings.add(texts, known[column])
        return texts

    def _text_ranks(self, ending: str) -> Ints:
        return np.argsort(np.argsort(np.strings.add(self._texts, ending), kind="stable"))
