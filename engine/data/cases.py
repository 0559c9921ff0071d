"""Sets of cases, and dealing them out at random."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.errors import OptionError, TooLargeError, shorten
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats, Ints


class Cases(NamedTuple):
    """Rows of a table in ascending order, each with its weight, which is positive.

    If they are `counted`, a row of weight f is f cases. Otherwise it is one, whatever it weighs.
    """

    rows: Ints
    weights: Floats
    counted: bool

    @property
    def counts(self) -> Ints:
        return self.weights.astype(np.int64) if self.counted else np.ones(len(self.rows), np.int64)

    @property
    def number(self) -> int:
        return int(self.weights.sum()) if self.counted else len(self.rows)

    @property
    def nobody(self) -> "Cases":
        """The empty set of cases."""
        return self.where(np.empty(0, np.int64))

    def where(self, which: Flags | Ints) -> "Cases":
        return Cases(self.rows[which], self.weights[which], self.counted)

    def less(self, others: "Cases") -> "Cases":
        remaining = self.weights.copy()
        remaining[np.searchsorted(self.rows, others.rows)] -= others.weights
        return Cases(self.rows, remaining, self.counted).where(remaining > 0)

    def by(self, codes: Ints) -> list["Cases"]:
        """Split by a code for each of these rows, in the codes' order."""
        order = np.argsort(codes, kind="stable")
        return list(map(self.where, np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)))

    def deal(self, sizes: Sequence[int], rng: np.random.Generator) -> list["Cases"]:
        """Random samples of these sizes, drawn without replacement."""
        if self.number == len(self.rows):
            hands = np.split(rng.permutation(len(self.rows)), np.cumsum(sizes))[:-1]
            return [self.where(np.sort(hand)) for hand in hands]
        if self.number > limits.CASES_TO_SPLIT:
            raise TooLargeError(f"At most {limits.CASES_TO_SPLIT:,} cases can be split at random.")
        remaining, dealt = self.counts, []
        for size in sizes:
            drawn = rng.multivariate_hypergeometric(remaining, size)
            dealt.append(Cases(self.rows, drawn.astype(np.float64), True).where(drawn > 0))
            remaining = remaining - drawn
        return dealt


def together(parts: Sequence[Cases]) -> Cases:
    """The union of sets of cases that share no row."""
    rows = np.concatenate([part.rows for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    return Cases(rows, weights, parts[0].counted).where(np.argsort(rows, kind="stable"))


def rows_listed(text: str, rows: int, option: str) -> Flags:
    """Flag the rows that a text such as "3, 7-12" lists. Rows count from 1, under the headings."""
    ranges = []
    for item in re.split(r"[,;\s]+", "-".join(map(str.strip, re.split("[-–:]", text)))):
        bounds = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", item)
        if item and not (bounds and 1 <= int(bounds[1]) <= int(bounds[2] or bounds[1]) <= rows):
            raise OptionError(
                f'"{shorten(item)}" is not a row from 1 to {rows:,}, or a range such as 7-12.',
                option=option,
            )
        if bounds:
            ranges.append((int(bounds[1]) - 1, int(bounds[2] or bounds[1])))
    listed, reached = np.zeros(rows, np.bool_), 0
    for start, stop in sorted(ranges):  # no row is marked twice, however they overlap
        listed[max(start, reached) : stop] = True
        reached = max(reached, stop)
    return listed


def rows_text(listed: Flags) -> str:
    """The flagged rows as `rows_listed` reads them."""
    edges = np.flatnonzero(np.diff(listed, prepend=False, append=False)).reshape(-1, 2)
    return ", ".join(
        str(stop) if stop == first + 1 else f"{first + 1}-{stop}" for first, stop in edges
    )
