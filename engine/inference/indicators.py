"""A design matrix of indicators, held as the column that each row has in each component."""

from collections.abc import Sequence

import numpy as np

from engine.runtime.arrays import Floats, Ids, Places
from engine.runtime.compiled import kernel


class Indicators:
    """`cells` has, for each component, each row's cell, or −1 if the row has none there."""

    def __init__(self, cells: Sequence[Ids]) -> None:
        self.bounds = np.cumsum([0, *(int(each.max()) + 1 for each in cells)])
        self.width = int(self.bounds[-1])
        # A row with no cell gets one more column, which is left out of every result.
        self._columns = np.empty((len(cells[0]), len(cells)), np.uint32)
        for at, each in enumerate(cells):
            self._columns[:, at] = np.where(each < 0, self.width, each + self.bounds[at])

    def cross_products(self, weights: Floats) -> Floats:
        """XᵀWX, for these weights of the rows."""
        return _cross_products(self._columns, np.ascontiguousarray(weights), self.width)

    def times(self, coefficients: Floats) -> Floats:
        """The product with an array that has a first axis for the columns."""
        flat = coefficients.reshape(self.width, -1)
        padded = np.vstack([flat, np.zeros((1, flat.shape[1]))])
        return _sums(self._columns, padded).reshape(len(self._columns), *coefficients.shape[1:])


@kernel
def _cross_products(columns: Places, weights: Floats, width: int) -> Floats:
    half = np.zeros((width + 1, width + 1))
    for row in range(len(columns)):
        own, weight = columns[row], weights[row]
        for at in range(np.uintp(len(own))):
            line = half[own[at]]
            line[own[at]] += weight / 2
            for earlier in range(at):
                line[own[earlier]] += weight
    return (half + half.T)[:width, :width]


@kernel
def _sums(columns: Places, coefficients: Floats) -> Floats:
    found = np.zeros((len(columns), coefficients.shape[1]))
    for row in range(len(columns)):
        for column in columns[row]:
            for at in range(coefficients.shape[1]):
                found[row, at] += coefficients[column, at]
    return found
