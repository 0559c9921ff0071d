"""Which elementary components give equivalent models when added to the same one.

Two do if their remainders, after taking out the model's span, are multiples of each other. Each
remainder is a polynomial, and is evaluated at three random points modulo a prime. Equivalent
components always get the same key. Two others do with a chance of about 1e-18.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.lattice.states.elementary import Elementary
from engine.lattice.states.model import StateModel
from engine.lattice.states.span import Spans
from engine.runtime.arrays import Flags, Ids, Ints
from engine.runtime.compiled import kernel
from engine.runtime.threads import spread

_PRIME = 2**31 - 1
_POINTS = 3


class _Items(NamedTuple):
    """The states of all variables. `values` has each one's indicator at each point."""

    variables: Ints
    is_reference: Flags
    values: Ints


class _Rows(NamedTuple):
    """A basis. The i-th row's pivot is the product of `items[bounds[i]:bounds[i + 1]]`."""

    items: Ints
    bounds: Ints
    values: Ints


class Equivalence:
    def __init__(self, spans: Spans, elementary: Elementary) -> None:
        self._spans = spans
        self._elementary = elementary
        system, self._first = spans.system, elementary.numbering.first
        values = np.random.default_rng(0).integers(_PRIME, size=(self._first[-1], _POINTS))
        references = np.add(self._first[:-1], spans.references)
        values[references] = 0
        constants = (np.arange(len(references)) != system.dv)[:, None]
        values[references] = (constants - np.add.reduceat(values, self._first[:-1])) % _PRIME
        variables = np.repeat(np.arange(len(references)), system.cardinalities)
        self._items = _Items(variables, np.isin(np.arange(len(values)), references), values)

    def keys(self, model: StateModel, numbers: Ints) -> Ints:
        """A key for each component, which is 0 if the model already contains it."""
        rows, items = self._rows(model), self._elementary.items

        def work(batch: Sequence[int]) -> Ints:
            return _keys(items[numbers[batch[0] : batch[-1] + 1]], self._items, rows)

        batches = spread(work, range(len(numbers)), 10 + len(rows.values))
        return np.concatenate([np.empty(0, np.int64), *batches])

    def _rows(self, model: StateModel) -> _Rows:
        basis, at_points = self._spans.basis(model), self._items.values.T.tolist()

        def items_of(monomial: int) -> list[int]:
            return [self._first[place] + state for place, state in self._spans.pins(monomial)]

        pivots, values = [], []
        for pivot in basis.pivots:
            terms = [
                (items_of(monomial), times.numerator * pow(times.denominator, -1, _PRIME))
                for monomial, times in {pivot: 1, **basis.tails.get(pivot, {})}.items()
            ]
            pivots.append(terms[0][0])
            values += [
                sum(times * math.prod(point[item] for item in items) for items, times in terms)
                % _PRIME
                for point in at_points
            ]
        return _Rows(
            np.array([item for pivot in pivots for item in pivot], np.int64),
            np.cumsum([0, *map(len, pivots)]),
            np.array(values, np.int64).reshape(-1, _POINTS),
        )


@kernel
def _keys(components: Ids, items: _Items, rows: _Rows) -> Ints:
    """The ratios between each remainder's three values, packed into one number."""
    values = _remainders(components, items, rows)
    # All the inverses for the price of one (Montgomery 1987, Math. Comp. 48, section 10.3.1).
    leads, before = np.ones(len(values), np.int64), np.ones(len(values) + 1, np.int64)
    for at in range(len(values)):
        for point in range(_POINTS):
            leads[at] = values[at, point] or leads[at]
        before[at + 1] = before[at] * leads[at] % _PRIME
    inverse, square = 1, before[-1]
    for bit in range(31):
        if (_PRIME - 2) >> bit & 1:
            inverse = inverse * square % _PRIME
        square = square * square % _PRIME
    keys = np.zeros(len(values), np.int64)
    for at in range(len(values) - 1, -1, -1):
        own, inverse = inverse * before[at] % _PRIME, inverse * leads[at] % _PRIME
        if values[at, 0] or values[at, 1] or values[at, 2]:
            keys[at] = 1 + values[at, 0] * own % _PRIME * _PRIME + values[at, 1] * own % _PRIME
    return keys


@kernel
def _remainders(components: Ids, items: _Items, rows: _Rows) -> Ints:
    """Each component, less each row of the basis times the component's share of its pivot.

    That share is a product over variables: 1 where both have the same state, 1 or −1 where the
    component has the reference state and the pivot lacks or has the variable, and otherwise 0.
    """
    values = np.ones((len(components), _POINTS), np.int64)
    held = np.full(items.variables[-1] + 1, -1)
    for at in range(len(components)):
        needed = 0
        for item in components[at]:
            if item >= 0:
                held[items.variables[item]] = item
                needed += not items.is_reference[item]
                for point in range(_POINTS):
                    values[at, point] = values[at, point] * items.values[item, point] % _PRIME
        for row in range(len(rows.values)):
            share, matched = 1, 0
            for place in range(rows.bounds[row], rows.bounds[row + 1]):
                own = held[items.variables[rows.items[place]]]
                if own == rows.items[place]:
                    matched += 1
                elif own >= 0 and items.is_reference[own]:
                    share = -share
                else:
                    share = 0
                    break
            if share and matched == needed:
                for point in range(_POINTS):
                    values[at, point] = (
                        values[at, point] - share * rows.values[row, point]
                    ) % _PRIME
        for item in components[at]:
            if item >= 0:
                held[items.variables[item]] = -1
    return values
