"""The order of a table's rows by one of its columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.data.dataset import bin_ends, state_order
from engine.report.blocks import Column, LazyRows, TableBlock
from engine.runtime.arrays import Ids, Ints

_BLANK = -1


def order_of(table: TableBlock, place: int, descending: bool) -> Ints:
    """The rows' places. Equal ones keep their order, and blank ones come last."""
    if isinstance(table.rows, LazyRows):
        ranks = table.rows.ranks(place)
    else:
        ranks = ranks_of(table.columns[place], table.cells(place))
    keys = np.where(ranks == _BLANK, len(ranks), -ranks if descending else ranks).astype(np.int64)
    return np.sort(keys * len(keys) + np.arange(len(keys))) % max(1, len(keys))


def ranks_of(column: Column, cells: Sequence[Any]) -> Ids:
    """Each cell's rank among the different ones. Words among numbers are blank."""
    if column.kind == "number":
        numbers = np.array([None if isinstance(x, str) else x for x in cells], float)
        ranks = np.unique(numbers, return_inverse=True)[1]
        return np.where(np.isnan(numbers), _BLANK, ranks).astype(np.int32)
    blank = str | None if column.numeric else type(None)
    different = [cell for cell in dict.fromkeys(cells) if not isinstance(cell, blank)]
    different.sort(key=_reading_order if column.kind == "state" else None)
    rank = {cell: at for at, cell in enumerate(different)}
    return np.array([rank.get(cell, _BLANK) for cell in cells], np.int32)


def _reading_order(state: str) -> tuple[int, float, str]:
    """A sort key for states. Bins go by their cuts, and of two at one cut the lower is first."""
    if ends := bin_ends(state):
        low, high = ends
        return 1, float(low or high), "above" if low else ""
    return state_order(state)
