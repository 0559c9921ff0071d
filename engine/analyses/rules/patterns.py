"""A pattern in one sample: its counts, its measures, and its test against its own parts."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.analyses.rules.kernels.covers import Covers, keep_complete, subset_counts
from engine.loglinear.exact_tests import log_fisher
from engine.runtime.arrays import Bits


class Pattern(NamedTuple):
    """A rule's left `items` and its `right` side, or an itemset, which has no right side."""

    items: tuple[int, ...]
    right: int | None = None


class Verdict(NamedTuple):
    """A test's ln p. It is `against` another rule, the parts of a split, or supersets."""

    log_p: float
    against: tuple[Pattern, ...] = ()


@dataclass(frozen=True, eq=False)
class Counted:
    """A pattern with the `counts` of each subset of its items, indexed by bit mask.

    A rule's right side is the highest bit. Only cases with all its variables are counted.
    """

    pattern: Pattern
    counts: list[int]

    @classmethod
    def of(cls, pattern: Pattern, covers: Covers, within: Bits | None = None) -> "Counted":
        items = pattern.items if pattern.right is None else (*pattern.items, pattern.right)
        cases, chosen = (
            (covers.bits[-1] if within is None else within).copy(),
            np.array(items, np.int64),
        )
        keep_complete(covers, chosen, cases)
        return cls(pattern, subset_counts(covers, chosen, cases).tolist())

    @property
    def cases(self) -> int:
        return self.counts[0]

    @property
    def coverage(self) -> int:
        return self.counts[self._every]

    @property
    def support(self) -> int:
        return self.counts[-1]

    @property
    def right(self) -> int:
        return self.counts[self._every + 1]

    @cached_property
    def product(self) -> int:
        """n times the support under independence: for an itemset, the most of any split."""
        if self.pattern.right is not None:
            return self.coverage * self.right
        products = (self.counts[part] * self.counts[rest] for part, rest in self._splits())
        return max(products, default=self.support * self.cases)

    @property
    def leverage(self) -> float:
        """The cases beyond those that independence would give."""
        return (self.support * self.cases - self.product) / max(1, self.cases)

    def strength(self, m: Fraction) -> float | None:
        return self._m_estimate(m, self.cases)

    def lift(self, m: Fraction) -> float | None:
        return self._m_estimate(m, self.right)

    def _m_estimate(self, m: Fraction, divisor: int) -> float | None:
        """(support × n + m × right)/((coverage + m) × divisor), in one exact division."""
        above = m.denominator * self.support * self.cases + m.numerator * self.right
        below = (m.denominator * self.coverage + m.numerator) * divisor
        return above / below if below else None

    @cached_property
    def improvement(self) -> Verdict | None:
        """The largest p against any more general rule, or of any split, if there is one."""
        counts, s, right = self.counts, self.support, self.pattern.right
        if right is not None:
            log_p, part = max(
                (log_fisher(s, self.coverage, counts[self._every + 1 + part], counts[part]), part)
                for part in range(self._every)
            )
            return Verdict(log_p, (Pattern(self._items(part), right),))
        tests = [(log_fisher(s, counts[a], counts[b], self.cases), a, b) for a, b in self._splits()]
        if not tests:
            return None
        log_p, *parts = max(tests)
        return Verdict(log_p, tuple(Pattern(self._items(int(part))) for part in parts))

    @property
    def _every(self) -> int:
        return (1 << len(self.pattern.items)) - 1

    def _splits(self) -> list[tuple[int, int]]:
        return [(part, self._every ^ part) for part in range(1, self._every, 2)]

    def _items(self, part: int) -> tuple[int, ...]:
        return tuple(item for at, item in enumerate(self.pattern.items) if part >> at & 1)
