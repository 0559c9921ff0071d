"""Settling which items may go where, what a pattern must achieve, and the critical values."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property

import numpy as np

from engine.analyses.rules.kernels import bounds
from engine.analyses.rules.kernels.bounds import Requirements
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.options import RulesOptions
from engine.data.baskets import Item
from engine.data.unicode import normalized
from engine.errors import OptionError, shorten
from engine.runtime.arrays import Flags, Floats, Ints

_MOST_SEARCHED = 2000  # for a name that is nearly right


@dataclass(frozen=True, eq=False)
class RulesPlan:
    """What to search. `left` and `right` flag the items allowed, the same ones for itemsets.

    Items with one of the `groups` are states of one variable.
    """

    options: RulesOptions
    cases: int
    incomplete: int
    groups: Ints
    left: Flags
    right: Flags

    @cached_property
    def layers(self) -> dict[int, int]:
        """The number of patterns of each size that the allowed items could form, if any."""
        options, left = self.options, Counter(self.groups[self.left].tolist())
        ways = [1] + [0] * options.largest  # of choosing items from so many different groups
        for states, groups in Counter(left.values()).items():
            terms = [math.comb(groups, size) * states**size for size in range(len(ways))]
            ways = [
                sum(ways[size - k] * terms[k] for k in range(size + 1)) for size in range(len(ways))
            ]
        totals = [0, 0, *ways[2:]] if options.itemsets else [0] * len(ways)
        rights = [] if options.itemsets else self.groups[self.right].tolist()
        for states, items in Counter(left[group] for group in rights).items():
            without = 1  # the ways that leave the right side's own group out
            for size in range(1, len(ways)):
                without = ways[size] - states * without
                totals[size] += items * without
        return {size: total for size, total in enumerate(totals) if total}

    @cached_property
    def critical_values(self) -> dict[int, float]:
        """Each size's critical value, for a familywise α (Webb 2008, Mach. Learn. 71)."""
        alpha = self.options.alpha
        return {size: alpha / (len(self.layers) * total) for size, total in self.layers.items()}

    @cached_property
    def m(self) -> Fraction:
        return _exactly(self.options.m or 0)

    def share(self, minimum: float) -> Fraction:
        """A minimum as a share of the cases, whether it was given as a share or as a count."""
        return _exactly(minimum) / (1 if abs(minimum) < 1 else self.cases)

    def log_limits(self) -> Floats:
        """The largest ln p that passes the filter, for each size of pattern."""
        sizes, alpha = range(self.options.largest + 1), self.options.alpha
        if self.options.filter != "unsound":
            return np.full(len(sizes), math.log(alpha))
        return np.log([self.critical_values.get(size, 1e-300) for size in sizes])

    def goal(self) -> Requirements:
        options, cases = self.options, self.cases
        least = Fraction(-1) if options.min_leverage is None else self.share(options.min_leverage)
        leverage = min(max(least, Fraction(-1)), Fraction(1))
        return Requirements(
            itemsets=bool(options.itemsets),
            measure=getattr(bounds, options.rank_by.upper()),
            cases=cases,
            m_above=float(self.m.numerator),
            m_below=float(self.m.denominator),
            coverage=max(1, math.ceil(self.share(options.min_coverage or 0) * cases)),
            support=math.ceil(self.share(options.min_support or 0) * cases),
            leverage=math.ceil(leverage * cases**2),
            strength=float(options.min_strength or 0),
            lift=float(options.min_lift or 0),
            incomplete=self.incomplete,
            filtered=options.filter != "none",
        )


def make_plan(items: Sequence[Item], covers: Covers, options: RulesOptions) -> RulesPlan:
    """Settle which items may go on each side. An item that no case has may go on neither."""
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(item.variable or item, len(numbers)) for item in items]
    index, counts = _ItemIndex(items), covers.counts
    usable = index.chosen(options.items, "items") & (counts > 0)
    left, right = (usable & index.chosen(getattr(options, side), side) for side in ("lhs", "rhs"))
    if options.contrast:
        right = index.chosen(options.contrast, "contrast") & (counts > 0)
        left &= ~np.isin(groups, np.array(groups)[right])
    return RulesPlan(
        options, covers.cases, covers.incomplete, np.array(groups, np.int64), left, right
    )


def _exactly(number: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is a tenth, and 2 / 3 is two thirds."""
    written = Fraction(str(number))
    return written.limit_denominator(10**9) or written


class _ItemIndex:
    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items

    def chosen(self, typed: Sequence[str], option: str) -> Flags:
        """Flag the items named, or all if none is. One text may list several, with commas."""
        flags = np.full(len(self._items), not typed)
        for text in typed:
            parts = [text] if self._matches(text) else list(filter(str.strip, text.split(",")))
            for part in parts or [text]:
                flags[self._matches(part) or self._refuse(part, option)] = True
        return flags

    @cached_property
    def _names(self) -> tuple[dict[str, list[int]], dict[str, set[str]]]:
        """The items under each exact name, and the exact names under each loose one."""
        exact: dict[str, list[int]] = {}
        for place, (label, variable, state) in enumerate(self._items):
            for name in {label, variable or label, f"{variable}={state}" if variable else label}:
                exact.setdefault(name, []).append(place)
        loose: dict[str, set[str]] = {}
        for name in exact:
            loose.setdefault(_loosely(name), set()).add(name)
        return exact, loose

    def _matches(self, text: str) -> list[int]:
        exact, loose = self._names
        name = normalized(text).strip()
        alike = loose.get(_loosely(name), ())
        return exact.get(name) or (exact[min(alike)] if len(alike) == 1 else [])

    def _refuse(self, text: str, option: str) -> list[int]:
        close = get_close_matches(text.strip()[:100], list(self._names[0])[:_MOST_SEARCHED], 1)
        hint = f' Did you mean "{shorten(close[0])}"?' if close else ""
        raise OptionError(
            f'No item or variable is called "{shorten(text.strip())}".{hint}', option=option
        )


def _loosely(name: str) -> str:
    return "".join(name.split()).casefold()
