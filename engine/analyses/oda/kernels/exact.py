"""The exact permutation p of an optimal rule, for two classes with prior weights.

A rule's *excess* is its ESS/100 times the product of the classes' sizes, a whole number. Only sums
of positive terms are taken, so a p keeps its digits down to 1e-300.
"""

import math

import numpy as np

from engine.loglinear.exact_tests import log_binomial, log_fisher
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_UNDERFLOW = 1e-305
MOST_STEPS = 3e9  # of an inner loop
TOO_COSTLY = -1.0
_BELOW, _ABOVE = range(2)  # a count's distance down from floor(expected), or up from one more


@kernel
def exact_p(table: Ints, excess: int, ordered: bool, direction: int, most_steps: float) -> float:
    """P(excess ≥ the observed) over all permutations, or TOO_COSTLY.

    `direction` is +1 if the second class is to lie high, −1 if low, and 0 for a two-sided test.
    Only a table of two rows, or an ordered one, may have a direction.
    """
    sizes, others, events = table[:, 0] + table[:, 1], table[:, 0].sum(), table[:, 1].sum()
    cases = others + events
    if excess <= 0 and not direction:
        return 1.0
    if len(table) == 2:
        low = rule_p(sizes[0], events, cases, excess) if direction != 1 else 0.0
        high = rule_p(sizes[1], events, cases, excess) if direction != -1 else 0.0
        return min(1.0, low + high)
    if ordered:
        band = min(others, events, 20 * math.sqrt(cases), 2 * abs(excess) / cases + sizes.max())
        steps = cases * (band if not direction else min(others, events, 20 * math.sqrt(cases)))
        return _ordered_p(sizes, events, excess, direction) if steps <= most_steps else TOO_COSTLY
    # Past this surplus the terms, which are log-concave, no longer count.
    deviation = math.sqrt(others * events / cases)
    surplus = int(excess / cases + (12 + math.sqrt(len(table))) * deviation) + 30
    length = min(others, events, surplus) + len(table)
    sizes, sets, run = np.sort(sizes)[::-1].copy(), 1.0, 0
    for at in range(len(sizes)):
        run = run + 1 if at and sizes[at] == sizes[at - 1] else 1
        sets *= (run + 1) / run
    if 2 * sets * length * (4 + min(length, cases / len(table))) > most_steps:
        return TOO_COSTLY
    return _categorical_p(sizes, events, excess, length)


@kernel
def rule_p(size: int, events: int, cases: int, excess: int) -> float:
    """The chance of this excess for one fixed rule, which gives `size` cases to the events."""
    critical = -(-(excess + size * events) // cases)
    if critical > min(size, events):
        return 0.0
    return math.exp(log_fisher(critical, size, events, cases))


@kernel
def _ordered_p(sizes: Ints, events: int, excess: int, direction: int) -> float:
    """The two-sample Kolmogorov–Smirnov test, with ties (Schröer and Trenkler 1995, CSDA 20).

    It tracks the probability of each count of events, over lattice paths still within the boundary.
    """
    cases = sizes.sum()
    mass, next_mass = np.zeros(events + 2), np.zeros(events + 2)
    mass[0], low, high, seen, crossed = 1.0, 0, 0, 0, 0.0
    for size in sizes[:-1]:
        for _ in range(size):
            remaining = cases - seen
            per_case, old, new = 1 / remaining, mass[low : high + 1], next_mass[low : high + 2]
            new[0] = 0.0
            for at in range(len(old)):
                new[at + 1] = old[at] * (events - low - at) * per_case
            for at in range(len(old)):
                new[at] += old[at] * (remaining - events + low + at) * per_case
            mass, next_mass, high, seen = next_mass, mass, min(high + 1, events), seen + 1
            while low < high and mass[low] < _UNDERFLOW:
                low += 1
            while low < high and mass[high] < _UNDERFLOW:
                high -= 1
        while low <= high and direction >= 0 and seen * events - low * cases >= excess:
            crossed, low = crossed + mass[low], low + 1
        while low <= high and direction <= 0 and high * cases - seen * events >= excess:
            crossed, high = crossed + mass[high], high - 1
        if low > high:
            break
    return min(1.0, crossed)


@kernel
def _categorical_p(sizes: Ints, events: int, excess: int, length: int) -> float:
    """For each set of categories that lie above expectation, convolve the counts on each side.

    Independent binomial counts, given their total, follow the multivariate hypergeometric law.
    The `sizes` are sorted. Of categories that have the same size, only the number above matters.
    """
    cases, count = sizes.sum(), len(sizes)
    share, rest, expected = events / cases, (cases - events) / cases, sizes * events // cases
    mass, lengths = np.zeros((count, 2, length)), np.empty((count, 2), np.int64)
    for at in range(count):
        lengths[at, _BELOW] = min(length, expected[at] + 1)
        lengths[at, _ABOVE] = min(length, sizes[at] - expected[at])
        for side in range(2):
            for step in range(lengths[at, side]):
                hits = expected[at] + 1 + step if side == _ABOVE else expected[at] - step
                chance = math.exp(log_binomial(hits, sizes[at], share, rest))
                mass[at, side, step] = chance if chance > _UNDERFLOW else 0.0
    sums, total, spare = np.zeros((count + 1, 2, length)), 0.0, events - expected.sum()
    sums[0, :, 0] = 1.0
    sides, first = np.full(count, _BELOW), 0  # of equal categories, those above come first
    while first >= 0:
        for at in range(first, count):
            side = sides[at]
            sums[at + 1, 1 - side] = sums[at, 1 - side]
            _convolve(sums[at, side], mass[at, side, : lengths[at, side]], sums[at + 1, side])
        number = hits = size = 0
        for at in range(count):
            if sides[at] == _ABOVE:
                number, hits, size = number + 1, hits + expected[at] + 1, size + sizes[at]
        needed, chance = -(-(excess + size * events) // cases) - hits, 0.0
        for surplus in range(max(0, needed, spare - number), min(length, length + spare - number)):
            chance += sums[count, _ABOVE, surplus] * sums[count, _BELOW, surplus + number - spare]
        total += chance * _arrangements(sizes, sides)
        first = _next_set(sizes, sides)
    return min(1.0, total / math.exp(log_binomial(events, cases, share, rest)))


@kernel
def _arrangements(sizes: Ints, sides: Ints) -> float:
    """The number of sets that have as many categories of each size above."""
    ways, place, below = 1.0, 0, 0
    for at in range(len(sizes)):
        if at and sizes[at] != sizes[at - 1]:
            place = below = 0
        place += 1
        if sides[at] == _BELOW:
            below += 1
            ways = ways * place / below
    return ways


@kernel
def _next_set(sizes: Ints, sides: Ints) -> int:
    """Step to the next set, like an odometer. Returns the first place that changed, or −1."""
    for at in range(len(sides) - 1, -1, -1):
        if sides[at] == _BELOW and (not at or sizes[at] != sizes[at - 1] or sides[at - 1]):
            sides[at], sides[at + 1 :] = _ABOVE, _BELOW
            return at
    return -1


@kernel
def _convolve(these: Floats, those: Floats, out: Floats) -> None:
    out[:], used = 0.0, len(these)
    while used and these[used - 1] < _UNDERFLOW:
        used -= 1
    for shift, factor in enumerate(those):
        part = out[shift : shift + used]
        for at in range(len(part)):
            part[at] += factor * these[at]
