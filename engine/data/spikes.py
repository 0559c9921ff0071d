"""Finding codes for no answer, such as 999 or −9, among a column's numbers."""

from collections.abc import Set
from itertools import takewhile

import numpy as np

from engine.runtime import limits
from engine.runtime.arrays import Floats, Ints

_HIGH_CODES = frozenset(
    {9, 77, 88, 97, 98, 99, 99.9, 99.99, 777, 888, 997, 998, 999, 999.9, 999.99}
    | {7777, 8888, 9998, *(10**digits - 1 for digits in range(4, 11))}
)
_LOW_CODES = frozenset({-code for code in _HIGH_CODES} | {-8, -7})
CODES = _HIGH_CODES | _LOW_CODES
_VALUES_AT_THE_EDGE = 10
_TIMES_THE_WIDEST_STEP = 3
_SHARE_OF_THE_RANGE = 0.15


def spikes(values: Floats) -> list[float]:
    """The customary codes for no answer that lie apart from the other values, at either end."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else ()
    if CODES.isdisjoint(ends):
        return []
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    high = _codes_at_the_top(distinct, sizes, _HIGH_CODES, _LOW_CODES)
    mirrored = {-code for code in _LOW_CODES}, {-code for code in _HIGH_CODES}
    low = _codes_at_the_top(-distinct[::-1], sizes[::-1], *mirrored)
    return sorted([*high, *(-code for code in low)])


def _codes_at_the_top(
    distinct: Floats, sizes: Ints, codes: Set[float], opposite: Set[float]
) -> list[float]:
    """The `codes` that lie apart at the top of ascending values, ignoring `opposite` ones below."""
    start = sum(1 for _ in takewhile(opposite.__contains__, distinct))
    first = len(distinct) - sum(1 for _ in takewhile(codes.__contains__, distinct[::-1]))
    for cut in range(max(first, start + 2), len(distinct)):
        others, code = distinct[start:cut] / 2, distinct[cut] / 2  # halved against overflow
        if _lies_apart(others, sizes[start:cut], code, int(sizes[cut:].sum())):
            apart: list[float] = distinct[cut:].tolist()
            # Among a few values a 9 is as likely a count, and is a state of its own anyway.
            few = cut - start <= limits.MOST_STATES_UNBINNED
            return [] if few and apart == [9] and _HIGH_CODES is codes else apart
    return []


def _lies_apart(others: Floats, sizes: Ints, code: float, cases: int) -> bool:
    """Whether a code is far above the other values. The fewer its cases, the farther it must be."""
    gap, extent = code - others[-1], others[-1] - others[0]
    widest = np.diff(others[-_VALUES_AT_THE_EDGE:]).max()
    if others[-1] <= 0 < code and cases > 1:  # it alone has that sign
        return bool(gap > widest)
    least = _SHARE_OF_THE_RANGE if cases > 2 else 0.5 if cases == 2 else 3
    if cases >= _TIMES_THE_WIDEST_STEP * max(2, sizes[-_VALUES_AT_THE_EDGE:].max()):
        least = 0  # it towers over its neighbours
    return bool(gap > least * extent and gap > _TIMES_THE_WIDEST_STEP * widest)
