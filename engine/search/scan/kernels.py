"""Counting each later predictor against a *prefix* of one or two, and bounding their interaction.

A set's `joint` statistic is the likelihood ratio of its whole table against the outcome alone. Its
interaction can be no more than that, less the statistic of any of its parts.
"""

from typing import NamedTuple

import numpy as np

from engine.loglinear.counting import popcount
from engine.runtime.arrays import Bits, Codes, Floats, Ids, Ints
from engine.runtime.compiled import kernel

BLOCK = 256  # predictors whose bitsets stay in the cache while many prefixes pass
WORDS_AT_ONCE = 4
_MOST_PASSES = 40

Found = list[tuple[int, int, float, int]]
"""For each set: its prefix's place, its last predictor, a bound, and the fewest DF it may have."""


class Cases(NamedTuple):
    """The predictors' codes and numbers of states, and each row's outcome and weight.

    `base` is Σ n ln n over the outcome's states, less N ln N.
    """

    codes: Codes
    sizes: Ints
    outcome: Codes
    outcomes: int
    weights: Floats
    base: float


class Planes(NamedTuple):
    """Bitsets of cases. Those with outcome z fill the words from `starts[z]` to `starts[z + 1]`.

    `words` is indexed by block, state, word and the predictor's place in its block, so that one
    instruction counts several predictors. `margins` has each state's cases by block, outcome, state
    and place. `n_log_n` has n ln n for each count.
    """

    words: Bits
    starts: Ints
    margins: Ids
    n_log_n: Floats


class Demand(NamedTuple):
    """The least statistic that is wanted, for each number of degrees of freedom.

    `singles` and `pairs` have the joint statistics of the parts, and a scan of pairs fills `pairs`
    unless it is empty. With `by_excess` a set is wanted for how far its joint statistic exceeds
    the sum of its parts', and otherwise for its interaction.
    """

    least: Floats
    singles: Floats
    pairs: Floats
    by_excess: bool


@kernel
def fill_planes(cases: Cases, places: Ints, planes: Planes) -> None:
    """Set each row's bit, whose place among all the bits is given, in predictors of few states."""
    for variable in np.flatnonzero(cases.sizes <= planes.words.shape[1]):
        block, at, column = variable // BLOCK, variable % BLOCK, cases.codes[variable]
        own = np.zeros((cases.sizes[variable], planes.starts[-1]), np.uint64)
        for row, place in enumerate(places):
            own[column[row], place >> 6] |= np.uint64(1) << np.uint64(place & 63)
        for state in range(len(own)):
            for outcome in range(cases.outcomes):
                for word in range(planes.starts[outcome], planes.starts[outcome + 1]):
                    planes.words[block, state, word, at] = own[state, word]
                    planes.margins[block, outcome, state, at] += popcount(own[state, word])


@kernel
def joint_of_singles(cases: Cases) -> Floats:
    found, everyone = np.empty(len(cases.codes)), np.zeros(len(cases.weights), np.int64)
    for variable in range(len(found)):
        found[variable] = _joint(_tallied(cases, everyone, 1, variable), cases.base)
    return found


@kernel
def scan_by_rows(cases: Cases, demand: Demand, prefixes: Ints) -> Found:
    """The sets with these prefixes that could meet the demand."""
    found = [(0, 0, 0.0, 0)][:0]
    for number, prefix in enumerate(prefixes):
        cells, count = np.zeros(len(cases.weights), np.int64), 1
        for variable in prefix:
            column, states = cases.codes[variable], cases.sizes[variable]
            for row in range(len(cells)):
                cells[row] = cells[row] * states + column[row]
            count *= states
        for last in range(prefix[-1] + 1, len(cases.codes)):
            table = _tallied(cases, cells, count, last)
            joint = _joint(table, cases.base)
            if len(prefix) == 1 and len(demand.pairs):
                demand.pairs[prefix[0], last] = joint
            bound = joint - _of_parts(demand, prefix[0], prefix[-1], last)
            if bound >= demand.least[1]:
                bound, df = _tightened(demand, cases, prefix, table, bound)
                if df:
                    found.append((number, last, bound, df))
    return found


@kernel
def scan_by_bits(cases: Cases, planes: Planes, demand: Demand, prefixes: Ints) -> Found:
    """As `scan_by_rows`, for rows that are one case each."""
    found, outcomes, variables = [(0, 0, 0.0, 0)][:0], cases.outcomes, len(cases.codes)
    most = planes.words.shape[1]
    covers, sizes = _covers(cases, planes, prefixes)
    counts = np.empty((covers.shape[1], outcomes, most, BLOCK), np.int32)
    joints, pairs = np.empty(BLOCK), demand.pairs
    for block in range((prefixes[:, -1].min() + 1) // BLOCK, len(planes.words)):
        offset = block * BLOCK
        stop = min(BLOCK, variables - offset)
        states = min(most, cases.sizes[offset : offset + BLOCK].max())
        for number, prefix in enumerate(prefixes):
            first, second, cells = prefix[0], prefix[-1], 1
            start = max(0, second + 1 - offset)
            if start >= stop:
                continue
            for variable in prefix:
                cells *= cases.sizes[variable]
            own = counts[:cells]
            _count_block(planes, block, covers[number], sizes[number], states, start, stop, own)
            _joint_of_block(planes.n_log_n, own, states, start, stop, cases.base, joints)
            if len(prefix) == 1 and len(pairs):
                for at in range(start, stop):
                    pairs[first, offset + at] = joints[at]
            _less_parts(demand, first, second, offset, start, stop, joints)
            weakest = demand.least[1]
            for at in range(start, stop):
                if joints[at] >= weakest:
                    table = np.empty((cells, cases.sizes[offset + at], outcomes))
                    for cell, state, outcome in np.ndindex(cells, table.shape[1], outcomes):
                        table[cell, state, outcome] = own[cell, outcome, state, at]
                    bound, df = _tightened(demand, cases, prefix, table, joints[at])
                    if df:
                        found.append((number, offset + at, bound, df))
    return found


@kernel
def _covers(cases: Cases, planes: Planes, prefixes: Ints) -> tuple[Bits, Ids]:
    """The bitset of each cell of each prefix, and its cases by outcome."""
    words, starts, most = planes.words, planes.starts, planes.words.shape[1] ** prefixes.shape[1]
    covers = np.zeros((len(prefixes), most, starts[-1]), np.uint64)
    sizes = np.zeros((len(prefixes), most, cases.outcomes), np.int32)
    for number, prefix in enumerate(prefixes):
        a, b = prefix[0], prefix[-1]
        inner = cases.sizes[b] if a != b else 1
        for cell in range(cases.sizes[a] * inner):
            of_a = cell // inner
            of_b = cell % inner if a != b else of_a
            for outcome in range(cases.outcomes):
                for word in range(starts[outcome], starts[outcome + 1]):
                    both = words[a // BLOCK, of_a, word, a % BLOCK]
                    both &= words[b // BLOCK, of_b, word, b % BLOCK]
                    covers[number, cell, word] = both
                    sizes[number, cell, outcome] += popcount(both)
    return covers, sizes


@kernel
def _count_block(
    planes: Planes,
    block: int,
    covers: Bits,
    sizes: Ids,
    states: int,
    start: int,
    stop: int,
    counts: Ids,
) -> None:
    """Count by cell, outcome, state and predictor. The last cell and state are what is left."""
    words, starts, margins, last = planes.words, planes.starts, planes.margins, len(counts) - 1
    # Unsigned places spare the check for negative ones, which would keep the loops scalar.
    low, high = np.uintp(start), np.uintp(stop)
    for outcome in range(len(starts) - 1):
        for state in range(states - 1):
            for at in range(low, high):
                counts[last, outcome, state, at] = margins[block, outcome, state, at]
            for cell in range(last):
                for at in range(low, high):
                    counts[cell, outcome, state, at] = 0
                end = starts[outcome + 1] if sizes[cell, outcome] else 0
                for word in range(starts[outcome], end, WORDS_AT_ONCE):
                    w, x = covers[cell, word], covers[cell, word + 1]
                    y, z = covers[cell, word + 2], covers[cell, word + 3]
                    for at in range(low, high):
                        counts[cell, outcome, state, at] += np.int32(
                            popcount(w & words[block, state, word, at])
                            + popcount(x & words[block, state, word + 1, at])
                            + popcount(y & words[block, state, word + 2, at])
                            + popcount(z & words[block, state, word + 3, at])
                        )
                for at in range(low, high):
                    counts[last, outcome, state, at] -= counts[cell, outcome, state, at]
        for cell in range(last + 1):
            for at in range(low, high):
                counts[cell, outcome, states - 1, at] = sizes[cell, outcome]
            for state in range(states - 1):
                for at in range(low, high):
                    counts[cell, outcome, states - 1, at] -= counts[cell, outcome, state, at]


@kernel
def _joint_of_block(
    n_log_n: Floats, counts: Ids, states: int, start: int, stop: int, base: float, joints: Floats
) -> None:
    low, high, outcomes = np.uintp(start), np.uintp(stop), counts.shape[1]
    for at in range(low, high):
        joints[at] = -base
    for cell in range(len(counts)):
        for state in range(states):
            if outcomes == 2:
                for at in range(low, high):
                    no, yes = (
                        np.uint32(counts[cell, 0, state, at]),
                        np.uint32(counts[cell, 1, state, at]),
                    )
                    joints[at] += n_log_n[no] + n_log_n[yes] - n_log_n[no + yes]
                continue
            for at in range(low, high):
                total = 0
                for outcome in range(outcomes):
                    total += counts[cell, outcome, state, at]
                    joints[at] += n_log_n[counts[cell, outcome, state, at]]
                joints[at] -= n_log_n[total]
    for at in range(low, high):
        joints[at] *= 2


@kernel
def _less_parts(
    demand: Demand, first: int, second: int, offset: int, start: int, stop: int, joints: Floats
) -> None:
    _, singles, pairs, by_excess = demand
    for at in range(start, stop):
        joints[at] -= _best_of(singles, pairs, by_excess, first, second, offset + at)


@kernel
def _of_parts(demand: Demand, first: int, second: int, last: int) -> float:
    return _best_of(demand.singles, demand.pairs, demand.by_excess, first, second, last)


@kernel
def _best_of(singles: Floats, pairs: Floats, summed: bool, a: int, b: int, c: int) -> float:
    """The statistic of a set's best part, or that of its best split in two. In a pair, b is a."""
    if a == b:
        return float(singles[a] + singles[c] if summed else max(singles[a], singles[c]))
    if summed:
        ab, ac, bc = pairs[a, b] + singles[c], pairs[a, c] + singles[b], pairs[b, c] + singles[a]
        return float(max(ab, ac, bc))
    return float(max(pairs[a, b], pairs[a, c], pairs[b, c]))


@kernel
def _tallied(cases: Cases, cells: Ints, count: int, variable: int) -> Floats:
    table, column = np.zeros((count, cases.sizes[variable], cases.outcomes)), cases.codes[variable]
    outcome, weights = cases.outcome, cases.weights
    for row in range(len(cells)):
        table[np.uintp(cells[row]), column[row], outcome[row]] += weights[row]
    return table


@kernel
def _joint(table: Floats, base: float) -> float:
    total = -base
    for cell, state in np.ndindex(table.shape[0], table.shape[1]):
        size = 0.0
        for outcome in range(table.shape[2]):
            count = table[cell, state, outcome]
            if count > 0:
                size, total = size + count, total + count * np.log(count)
        if size:
            total -= size * np.log(size)
    return float(2 * total)


@kernel
def _tightened(
    demand: Demand, cases: Cases, prefix: Ints, table: Floats, bound: float
) -> tuple[float, int]:
    """A closer bound on a set's statistic, and its fewest DF; or 0 if it can't meet the demand."""
    cells, states, outcomes = table.shape
    df, empty = states - 1, 0
    for variable in prefix:
        df *= cases.sizes[variable] - 1
    if not df or outcomes < 2:
        return 0.0, 0
    for cell, state in np.ndindex(cells, states):
        size = 0.0
        for outcome in range(outcomes):
            size += table[cell, state, outcome]
        empty += size == 0
    # An empty cell takes away at most one degree of freedom from each logit.
    df = max(1, df if demand.by_excess else df - empty) * (outcomes - 1)
    least = demand.least[min(df, len(demand.least) - 1)]
    if bound >= least and not demand.by_excess:
        bound = min(bound, _without_interaction(table, cells // cases.sizes[prefix[0]], least))
    return bound, df if bound >= least else 0


@kernel
def _without_interaction(table: Floats, inner: int, least: float) -> float:
    """The deviance of all the lower terms, by proportional fitting, which approaches it from above.

    A cell of the prefix is its first state times `inner`, plus any second. This stops early once
    the deviance is under the `least` that is wanted.
    """
    cells, states, outcomes = table.shape
    parts, rows = 2 if inner == 1 else 3, cells * states
    counts, slots = table.reshape(rows, outcomes), np.empty((parts, rows), np.int64)
    fit, sizes, whole = np.full((rows, outcomes), 1 / outcomes), np.zeros(rows), 0.0
    observed, steps = np.zeros((parts, rows, outcomes)), np.empty((rows, outcomes))
    for row in range(rows):
        cell, state = divmod(row, states)
        slots[0, row], slots[1, row] = cell, cell % inner * states + state
        slots[-1, row] = slots[1, row] if inner == 1 else cell // inner * states + state
        for outcome in range(outcomes):
            sizes[row] += counts[row, outcome]
            for part in range(parts):
                observed[part, slots[part, row], outcome] += counts[row, outcome]
        for outcome in range(outcomes):
            if counts[row, outcome]:
                whole += counts[row, outcome] * np.log(counts[row, outcome] / sizes[row])
    deviance = np.inf
    for _ in range(_MOST_PASSES):
        for part in range(parts):
            steps[:] = 0
            for row in range(rows):
                for outcome in range(outcomes):
                    steps[slots[part, row], outcome] += sizes[row] * fit[row, outcome]
            for row in range(rows):
                slot, total = slots[part, row], 0.0
                for outcome in range(outcomes if sizes[row] else 0):
                    if steps[slot, outcome]:
                        fit[row, outcome] *= observed[part, slot, outcome] / steps[slot, outcome]
                    total += fit[row, outcome]
                for outcome in range(outcomes if total else 0):
                    fit[row, outcome] /= total
        before, deviance = deviance, 2 * whole
        for row in range(rows):
            for outcome in range(outcomes):
                if counts[row, outcome]:
                    deviance -= 2 * counts[row, outcome] * np.log(fit[row, outcome])
        if deviance < least or before - deviance < 1e-3:
            break
    return deviance
