"""A dataset's margins and their entropies, each computed once."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.data.dataset import Dataset
from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear import counting
from engine.loglinear.cells import Cells
from engine.loglinear.groups import Grouping, one_group, pack, refine
from engine.loglinear.strata import Strata, stratify
from engine.runtime.arrays import Codes, Floats, Ints
from engine.runtime.threads import spread

_MOST_STATES_IN_BITSETS = 16  # they then take no more memory than the column
_GROUPINGS_KEPT = 8  # a kept model's grouping serves its own fit, then its children's


def places(variables: int) -> Ints:
    return np.array(members(variables), np.int64)


def packed(sets: Sequence[int]) -> tuple[Ints, Ints]:
    """Flatten sets of variables for a kernel: all their members, and each set's offset."""
    variables: list[int] = []
    bounds = [0]
    for each in sets:
        variables += members(each)
        bounds.append(len(variables))
    return np.array(variables, np.int64), np.array(bounds, np.int64)


class Margins:
    """Counts margins of the training rows, and keeps their entropies in `known`.

    `widths` has each variable's number of codes, those found only in test rows included.
    """

    def __init__(self, data: Dataset, system: System) -> None:
        self.system = system
        self.total = data.training.total
        self.sample, self.known = _sample(data, system)
        self.widths = np.array([len(variable.labels) for variable in data.variables], np.int64)
        self.cells = Cells(system.free | system.outcome, self.sample.codes)
        self.rows = len(self.sample.weights)
        self.grouping = lru_cache(_GROUPINGS_KEPT)(partial(_grouping, self.sample))

    def entropy(self, variables: int) -> float:
        self.prepare([variables])
        return self.known[variables]

    def prepare(self, sets: Iterable[int]) -> None:
        """Put these margins' entropies into `known`, using all cores."""
        missing = list(set(sets).difference(self.known))
        if not missing:
            return
        small = any(self.system.size(each) <= counting.BITSET_CELLS for each in missing[:50])
        bitsets = self.bitsets if small and len(missing) > 4 else self._no_bitsets

        def work(batch: Sequence[int]) -> Floats:
            return counting.entropies(self.sample, bitsets, *packed(batch))

        found = np.concatenate(list(spread(work, missing, self.rows)))
        self.known.update(zip(missing, found.tolist(), strict=True))

    def entropies_of(self, sets: Ints) -> Floats:
        """The entropies of many small margins, each a row of places. They are not kept."""

        def work(batch: Sequence[int]) -> Floats:
            own = sets[batch[0] : batch[-1] + 1]
            bounds = np.arange(0, own.size + 1, sets.shape[1])
            return counting.entropies(self.sample, bitsets, own.flatten(), bounds)

        bitsets = self.bitsets
        return np.concatenate([np.empty(0), *spread(work, range(len(sets)), self.rows // 8)])

    def table(self, variables: int, weighted: bool = True) -> tuple[Cells, Floats]:
        """A margin's observed cells, with their weights or else their numbers of rows."""
        of_row, first_rows = self.grouping(variables)
        cells = Cells(variables, self.sample.codes[np.ix_(places(variables), first_rows)])
        if not weighted:
            return cells, np.bincount(of_row).astype(np.float64)
        return cells, counting.tally(of_row, len(first_rows), self.sample.weights)

    def strata(self, variables: int, target: int) -> Strata:
        return stratify(self.sample, self.bitsets, self.grouping(variables), target)

    @cached_property
    def _no_bitsets(self) -> counting.Bitsets:
        return counting.Bitsets(np.empty((0, 0), np.uint64), np.full(len(self.sample.codes), -1))

    @cached_property
    def bitsets(self) -> counting.Bitsets:
        codes, cardinalities, weights = self.sample
        if (weights != 1).any():
            return self._no_bitsets
        states = np.where(cardinalities <= _MOST_STATES_IN_BITSETS, cardinalities, 0)
        words = np.empty((states.sum(), -(-self.rows // 64)), np.uint64)
        bitsets = counting.Bitsets(words, np.where(states > 0, np.cumsum(states) - states, -1))
        counting.fill_bitsets(codes, cardinalities, bitsets)
        return bitsets


def _grouping(sample: counting.CodedRows, variables: int) -> Grouping:
    codes, cardinalities, weights = sample
    return refine(codes, cardinalities, places(variables), one_group(len(weights)))


def _sample(data: Dataset, system: System) -> tuple[counting.CodedRows, dict[int, float]]:
    """Drop rows of weight 0, and merge equal rows where that pays.

    Also returns the entropies of the two widest margins, which finding equal rows gives cheaply.
    """
    codes, weights = data.training.codes, data.training.weights
    cardinalities = np.array(system.cardinalities, np.int64)
    if not weights.all():
        codes, weights = _frozen(codes.compress(weights > 0, axis=1), weights[weights > 0])
    known = {0: 0.0}
    if (weights == 1).all() and len(weights) < system.size(system.free | system.outcome) < 2**62:
        # Sorting is cache-friendly, unlike numbering a million rows by a lookup table.
        order = np.append(places(system.free), places(system.outcome))
        keys = pack(codes, cardinalities, order)
        keys.sort()
        for added in (0, system.outcome):
            runs = counting.run_lengths(keys, system.size(system.outcome ^ added))
            known[system.free | added] = counting.conditional_entropy(runs[None])
        if len(runs) > len(weights) // 3:
            return counting.CodedRows(codes, cardinalities, weights), known
    grouping = one_group(len(weights))
    for added in (system.free, system.outcome):
        grouping = refine(codes, cardinalities, places(added), grouping)
        merged = counting.tally(grouping.of_row, len(grouping.first_rows), weights)
        known[system.free | added] = counting.conditional_entropy(merged[None])
    if len(merged) <= len(weights) // 3:
        codes, weights = _frozen(codes.take(grouping.first_rows, axis=1), merged)
    return counting.CodedRows(codes, cardinalities, weights), known


def _frozen(codes: Codes, weights: Floats) -> tuple[Codes, Floats]:
    """Make the arrays read-only like a Dataset's, or Numba would compile every kernel twice."""
    codes.flags.writeable = weights.flags.writeable = False
    return codes, weights
