"""The combinations of states that occur in the data, in the order that tables list them."""

from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset, Rows, state_order
from engine.lattice.sets import members
from engine.loglinear.cells import Cells
from engine.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ObservedCases:
    """Rows of positive weight. Function values are as they were before scaling."""

    cells: Cells
    weights: Floats

    @classmethod
    def of(cls, rows: Rows) -> "ObservedCases":
        every = Cells((1 << len(rows.codes)) - 1, rows.codes)
        kept = rows.weights > 0
        return cls(every if kept.all() else every.chosen(kept), rows.weights[kept] * rows.scale)

    @property
    def total(self) -> float:
        return float(self.weights.sum())


class Observed:
    def __init__(self, data: Dataset, widths: Ints, is_sampled: bool) -> None:
        self.training, self._is_sampled = ObservedCases.of(data.training), is_sampled
        self.test = ObservedCases.of(data.test) if data.test else None
        self._widths = widths
        # A table's states are in an order of their own, such as that of its bins.
        self._ranks = [
            _ranks(each.labels) if data.as_declared else np.arange(len(each.labels))
            for each in data.variables
        ]

    def combinations(self, variables: int, *blocks: ObservedCases) -> Cells:
        """The combinations that occur in any of the blocks, the leftmost variable slowest."""
        states = np.hstack([block.cells.on(variables).states for block in blocks])
        cells = Cells(variables, states)
        cells = cells.chosen(cells.grouping(variables, self._widths).first_rows)
        keys = [
            self._ranks[v][row] for v, row in zip(members(variables), cells.states, strict=True)
        ]
        return cells.chosen(np.lexsort(keys[::-1])) if keys else cells

    def frequencies(self, rows: Cells, block: ObservedCases, dv: int | None = None) -> Floats:
        """The block's weight in each row, with a column for each of the DV's labels."""
        columns = 1 if dv is None else int(self._widths[dv])
        slots = block.cells.places_in(rows, self._widths).astype(np.int64) * columns
        slots += 0 if dv is None else block.cells.states[dv]
        counts = np.bincount(slots, block.weights, len(rows) * columns)
        return counts.astype(np.float64).reshape(len(rows), columns)

    def unweighted(self, rows: Cells, block: ObservedCases) -> Floats | None:
        """The number of cases in each row, if the weights are sampling weights."""
        if not self._is_sampled:
            return None
        return self.frequencies(rows, ObservedCases(block.cells, np.ones(len(block.weights))))[:, 0]


def _ranks(labels: tuple[str, ...]) -> Ints:
    return np.argsort(sorted(range(len(labels)), key=lambda code: state_order(labels[code])))
