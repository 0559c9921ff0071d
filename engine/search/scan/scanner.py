"""Running the scan's kernels over all prefixes, in rounds between which the demand can rise."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.data.dataset import Rows
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import each, thread_count
from engine.search.scan import kernels
from engine.search.scan.kernels import BLOCK, WORDS_AT_ONCE, Cases, Demand, Planes

_MOST_STATES_IN_BITS = 8
_PREFIXES_AT_ONCE = 32
_STEPS_PER_ROW, _STEPS_PER_CELL = 4, 2  # in words counted
_STEPS_PER_ROUND = 3_000_000_000  # under a second, after which the threads wait for each other


class Candidate(NamedTuple):
    """Predictors, by their places in the view, with bounds on their statistic and its DF."""

    variables: tuple[int, ...]
    bound: float
    fewest_df: int


class Round(NamedTuple):
    """Some sets that could meet the demand, once so many of all the sets are `done`."""

    candidates: list[Candidate]
    done: int


class Scanner:
    """Scans the predictors at these places of the rows' codes, against the outcome at `dv`."""

    def __init__(
        self, rows: Rows, cardinalities: Sequence[int], predictors: Sequence[int], dv: int
    ) -> None:
        used = np.flatnonzero(rows.weights > 0)
        most = _MOST_STATES_IN_BITS if (rows.weights[used] == 1).all() else 0
        # Those that are counted by rows go first, so that they are in no other's sets.
        self.predictors = predictors = sorted(predictors, key=lambda at: cardinalities[at] <= most)
        self._by_rows = sum(cardinalities[at] > most for at in predictors)
        codes = rows.codes[[*predictors, dv]]
        codes = codes if len(used) == len(rows.weights) else codes.take(used, axis=1)
        weights, sizes = rows.weights[used], np.array([cardinalities[at] for at in predictors])
        shares = np.bincount(codes[-1], weights)
        shares = shares[shares > 0]
        base = float(shares @ np.log(shares / shares.sum()))
        self.cases = Cases(codes[:-1], sizes, codes[-1].copy(), cardinalities[dv], weights, base)
        self._listed: dict[int, tuple[Ints, Ints]] = {}
        self._round_sizes: dict[int, int] = {}  # from which the next block goes on

    def count(self, order: int) -> int:
        return math.comb(len(self.predictors), order)

    def steps(self, order: int) -> int:
        """Roughly the work of a scan, in words counted, of which a core does a billion a second."""
        by_bits = math.comb(len(self.predictors) - self._by_rows, order)
        of_rows = (self.count(order) - by_bits) * self._steps_each(order, by_bits=False)
        return of_rows + (by_bits and by_bits * self._steps_each(order, by_bits=True))

    def most_df(self, order: int) -> int:
        widest = sorted(self.cases.sizes.tolist())[-order:]
        return max(1, math.prod(size - 1 for size in widest) * (self.cases.outcomes - 1))

    @cached_property
    def singles(self) -> Floats:
        """Each predictor's likelihood ratio against the outcome alone."""
        return kernels.joint_of_singles(self.cases)

    def blocks(self, order: int) -> list[tuple[range, int]]:
        """Ranges of the prefixes, each about a round's work, with the sets up to its end."""
        prefixes, passed = self._prefixes(order)
        by_rows, stops = bisect_left(prefixes[:, 0], self._by_rows), [0]
        while (start := stops[-1]) < len(prefixes):
            sets = _STEPS_PER_ROUND // self._steps_each(order, by_bits=start >= by_rows)
            stop = max(
                start + 1, int(np.searchsorted(passed, (passed[start - 1] if start else 0) + sets))
            )
            stops.append(stop if start >= by_rows else min(stop, by_rows))
        return [(range(start, stop), int(passed[stop - 1])) for start, stop in pairwise(stops)]

    def rounds(
        self, order: int, least: Callable[[], Floats], by_excess: bool, block: range | None = None
    ) -> Iterator[Round]:
        """Scan all sets, or a block's. Before each round, ask for the `least` statistic by DF."""
        pairs = self._pairs if order == 3 else np.empty((0, 0))
        return self._rounds(order, lambda: Demand(least(), self.singles, pairs, by_excess), block)

    @cached_property
    def _pairs(self) -> Floats:
        pairs = np.zeros((len(self.predictors),) * 2)
        nothing = Demand(np.full(2, np.inf), self.singles, pairs, False)
        for _ in self._rounds(2, lambda: nothing):
            pass
        return pairs

    def _prefixes(self, order: int) -> tuple[Ints, Ints]:
        """All but the last variable of each set, and the number of sets up to each one's end."""
        if order not in self._listed:
            variables = len(self.predictors)
            if order == 2:
                prefixes = np.arange(variables - 1)[:, None]
            else:
                prefixes = np.column_stack(np.triu_indices(variables - 1, 1))
            self._listed[order] = prefixes, np.cumsum(variables - 1 - prefixes[:, -1])
        return self._listed[order]

    def _rounds(
        self, order: int, demand: Callable[[], Demand], block: range | None = None
    ) -> Iterator[Round]:
        prefixes, passed = self._prefixes(order)
        start, end = (block.start, block.stop) if block else (0, len(prefixes))
        # The first rounds are short, since nearly everything meets the first demand.
        sets = self._round_sizes.get(order, 100) if block else 100
        first_by_bits = bisect_left(prefixes[:, 0], self._by_rows)
        while start < end:
            done = int(passed[start - 1]) if start else 0
            stop = min(end, max(start + 1, int(np.searchsorted(passed, done + sets))))
            planes = self._planes if start >= first_by_bits else None
            stop = stop if planes else min(stop, first_by_bits)
            these, steps = prefixes[start:stop], self._steps_each(order, by_bits=bool(planes))
            size = max(1, min(_PREFIXES_AT_ONCE, len(these) // thread_count()))
            tasks = [these[at : at + size].copy() for at in range(0, len(these), size)]
            found = each(
                partial(self._scanned, planes, demand()), tasks, sets * steps // len(tasks)
            )
            yield Round([x for part in found for x in part], int(passed[stop - 1]))
            start = stop
            sets = self._round_sizes[order] = min(8 * sets, max(1, _STEPS_PER_ROUND // steps))

    def _scanned(self, planes: Planes | None, demand: Demand, prefixes: Ints) -> list[Candidate]:
        if planes:
            found = kernels.scan_by_bits(self.cases, planes, demand, prefixes)
        else:
            found = kernels.scan_by_rows(self.cases, demand, prefixes)
        places, firsts = self.predictors, prefixes.tolist()
        return [
            Candidate(tuple(sorted(places[at] for at in (*firsts[number], last))), bound, df)
            for number, last, bound, df in found
        ]

    def _steps_each(self, order: int, by_bits: bool) -> int:
        cases = self.cases
        states = float(cases.sizes[self._by_rows if by_bits else 0 :].mean())
        cells = _STEPS_PER_CELL * states**order * (cases.outcomes + 1)
        if not by_bits:
            return int(_STEPS_PER_ROW * len(cases.weights) + 10 * cells)
        words = len(cases.weights) / 64 + cases.outcomes * WORDS_AT_ONCE / 2
        widest = cases.sizes[self._by_rows :][-BLOCK:].max()  # a block is counted as its widest
        return int((states ** (order - 1) - 1) * (widest - 1) * words + cells)

    @cached_property
    def _planes(self) -> Planes:
        cases, bits = self.cases, 64 * WORDS_AT_ONCE
        counts = np.bincount(cases.outcome, minlength=cases.outcomes)
        starts = np.append(0, np.cumsum(-(-counts // bits) * WORDS_AT_ONCE))
        order = np.argsort(cases.outcome, kind="stable")
        places = np.empty(len(order), np.int64)
        gaps = 64 * starts[:-1] - (np.cumsum(counts) - counts)
        places[order] = np.arange(len(order)) + np.repeat(gaps, counts)
        blocks, states = -(-len(cases.codes) // BLOCK), int(cases.sizes[self._by_rows :].max())
        width = min(BLOCK, len(cases.codes))
        numbers = np.arange(len(order) + 1.0)
        planes = Planes(
            words=np.zeros((blocks, states, starts[-1], width), np.uint64),
            starts=starts,
            margins=np.zeros((blocks, cases.outcomes, states, width), np.int32),
            n_log_n=numbers * np.log(np.maximum(numbers, 1)),
        )
        kernels.fill_planes(cases, places, planes)
        return planes
