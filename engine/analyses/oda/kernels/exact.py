"""The exact chance that shuffled classes give as good a rule: for two classes, with prior weights.

A rule's *excess* is its ESS/100 times the product of the classes' sizes, a whole number. Only sums
of positive terms are taken, so a p keeps its digits down to 1e-300.
"""

import math

import numpy as np

from engine.analyses.rules.kernels.exact import log_binomial, log_fisher
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled import kernel

_VANISHING = 1e-305
_AFFORDABLE = 3e9  # steps of an inner loop


def exact_p(table: Ints, excess: int, ordered: bool, direction: int) -> float | None:
    """None if unaffordable. `direction` is +1 if the second class is to lie high, −1 if low.

    With 0 either will do. Only a table of two rows, or an ordered one, may have a direction.
    """
    sizes, (others, events) = table.sum(axis=1), table.sum(axis=0).tolist()
    cases = others + events
    if excess <= 0 and not direction:
        return 1.0
    if len(table) == 2:
        ends = [
            size for size, sign in zip(sizes.tolist(), (-1, 1), strict=True) if direction != -sign
        ]
        needs = [(-(-(excess + size * events) // cases), size) for size in ends]
        tails = (
            log_fisher(hits, size, events, cases)
            for hits, size in needs
            if hits <= min(size, events)
        )
        return min(1.0, math.fsum(map(math.exp, tails)))
    if ordered:
        band = min(others, events, 20 * math.sqrt(cases))
        return _paths(sizes, events, excess, direction) if cases * band <= _AFFORDABLE else None
    # Past this surplus the terms, which are log-concave, no longer count.
    spread = math.sqrt(others * events / cases)
    length = min(
        others, events, int(excess / cases + (12 + math.sqrt(len(table))) * spread) + 30
    ) + len(table)
    work = 2.0 ** min(len(table) + 1, 100) * length * (4 + min(length, cases / len(table)))
    return (
        _subsets(np.sort(sizes)[::-1].copy(), events, excess, length)
        if work <= _AFFORDABLE
        else None
    )


@kernel
def _paths(sizes: Ints, events: int, excess: int, direction: int) -> float:
    """The two-sample Kolmogorov–Smirnov test, with ties (Schröer and Trenkler 1995, CSDA 20).

    It follows the chance of each number of events so far, among paths that have not yet won.
    """
    cases = sizes.sum()
    chances, following = np.zeros(events + 2), np.zeros(events + 2)
    chances[0], low, high, seen, won = 1.0, 0, 0, 0, 0.0
    for size in sizes[:-1]:
        for _ in range(size):
            left = cases - seen
            per_case, old, new = 1 / left, chances[low : high + 1], following[low : high + 2]
            new[0] = 0.0
            for at in range(len(old)):
                new[at + 1] = old[at] * (events - low - at) * per_case
            for at in range(len(old)):
                new[at] += old[at] * (left - events + low + at) * per_case
            chances, following, high, seen = following, chances, min(high + 1, events), seen + 1
            while low < high and chances[low] < _VANISHING:
                low += 1
            while low < high and chances[high] < _VANISHING:
                high -= 1
        while low <= high and direction >= 0 and seen * events - low * cases >= excess:
            won, low = won + chances[low], low + 1
        while low <= high and direction <= 0 and high * cases - seen * events >= excess:
            won, high = won + chances[high], high - 1
        if low > high:
            break
    return min(1.0, won)


@kernel
def _subsets(sizes: Ints, events: int, excess: int, length: int) -> float:
    """For each set of categories that lie above expectation, convolve the counts on each side.

    Independent binomial counts, given their total, follow the multivariate hypergeometric law.
    """
    cases, count = sizes.sum(), len(sizes)
    share, rest, usual = events / cases, (cases - events) / cases, sizes * events // cases
    # Side 0 is by how far a count falls short of `usual`, and side 1 by how far it passes one more.
    own, lengths = np.zeros((count, 2, length)), np.empty((count, 2), np.int64)
    for at in range(count):
        lengths[at, 0], lengths[at, 1] = (
            min(length, usual[at] + 1),
            min(length, sizes[at] - usual[at]),
        )
        for side in range(2):
            for step in range(lengths[at, side]):
                hits = usual[at] + 1 + step if side else usual[at] - step
                chance = math.exp(log_binomial(hits, sizes[at], share, rest))
                own[at, side, step] = chance if chance > _VANISHING else 0.0
    sums, total, spare = np.zeros((count + 1, 2, length)), 0.0, events - usual.sum()
    sums[0, :, 0] = 1.0
    for above in range(1 << count):  # the last category's bit changes fastest
        first = 0 if above == 0 else count - 1 - int(np.log2(above ^ (above - 1)))
        for at in range(first, count):
            side = above >> count - 1 - at & 1
            sums[at + 1, 1 - side] = sums[at, 1 - side]
            _convolve(sums[at, side], own[at, side, : lengths[at, side]], sums[at + 1, side])
        number = hits = size = 0
        for at in range(count):
            if above >> count - 1 - at & 1:
                number, hits, size = number + 1, hits + usual[at] + 1, size + sizes[at]
        needed = -(-(excess + size * events) // cases) - hits
        for surplus in range(max(0, needed, spare - number), min(length, length + spare - number)):
            total += sums[count, 1, surplus] * sums[count, 0, surplus + number - spare]
    return min(1.0, total / math.exp(log_binomial(events, cases, share, rest)))


@kernel
def _convolve(these: Floats, those: Floats, out: Floats) -> None:
    out[:], used = 0.0, len(these)
    while used and these[used - 1] < _VANISHING:
        used -= 1
    for shift, times in enumerate(those):
        part = out[shift : shift + used]
        for at in range(len(part)):
            part[at] += times * these[at]
