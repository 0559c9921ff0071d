"""The options of Rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from engine.errors import OptionError
from engine.options import PROBABILITY, Options, between, one_of, option, whole
from engine.runtime import limits

RankBy = Literal["leverage", "coverage", "support", "strength", "lift"]
Filter = Literal["none", "insignificant", "unsound"]
Test = Literal[
    "positive",
    "improvement",
    "partial",
    "self-sufficient",
    "coverage",
    "support",
    "strength",
    "lift",
    "leverage",
]

DEFAULT_HOLDOUT_SHARE = 0.5
USUAL_M = 2
USUAL_SIZE = 4
MINIMUMS = ("coverage", "support", "strength", "lift", "leverage")
_OF_RULES = ("lhs", "rhs", "contrast", "m", "min_support", "min_strength", "min_lift")
_OF_ITEMSETS = ("leverage", "coverage", "improvement", "self-sufficient")
_SHARE_OR_COUNT = "Below 1 a share of the cases, and otherwise a count."
_TESTS = {
    test: f"Minimum {test}" if test in MINIMUMS else test.capitalize() for test in get_args(Test)
} | {"positive": "Positive correlation"}


@dataclass(frozen=True)
class RulesOptions(Options):
    itemsets: bool = option(
        False,
        "Find",
        "Itemsets are values that go together. A rule says: if these, then that.",
        labels={False: "Rules", True: "Itemsets"},
        words={False: "rules", True: "itemsets"},
    )
    rank_by: RankBy = option(
        "leverage", "Rank By", "Leverage is the cases beyond chance. Itemsets take it or coverage."
    )
    top: int = option(
        100,
        "How Many",
        "The best ones to find. No minimum support is needed.",
        bounds=whole(1, limits.PATTERNS),
    )
    max_size: int | None = option(
        None,
        "Most Items",
        "The most on a rule's left side, or in a set.",
        bounds=whole(1, limits.ITEMS_PER_PATTERN),
        usual=f"{USUAL_SIZE}, or as many as can be searched in seconds",
    )
    filter: Filter = option(
        "unsound",
        "Filter Out",
        "Insignificant keeps p ≤ α. Unsound also corrects for the size of the search.",
        labels={"insignificant": "Insignificant", "unsound": "Unsound", "none": "Nothing"},
    )
    contrast: Sequence[str] = option(
        (),
        "Contrast",
        "A variable, or items, to tell apart. They alone go on the right.",
        metavar="NAME",
    )
    lhs: Sequence[str] = option(
        (),
        "Allowed on the Left",
        "Items or whole variables for the left, such as age or smoker=yes.",
        metavar="NAME",
        usual="all",
    )
    rhs: Sequence[str] = option(
        (), "Allowed on the Right", "The same for the right.", metavar="NAME", usual="all"
    )
    items: Sequence[str] = option(
        (), "Allowed Anywhere", "The same for both, or a set.", metavar="NAME", usual="all"
    )
    min_coverage: float | None = option(
        None, "Minimum Coverage", _SHARE_OR_COUNT, bounds=between(0, 1e9), usual=1
    )
    min_support: float | None = option(
        None, "Minimum Support", _SHARE_OR_COUNT, bounds=between(0, 1e9)
    )
    min_strength: float | None = option(
        None, "Minimum Strength", "From 0 to 1.", bounds=between(0, 1)
    )
    min_lift: float | None = option(
        None, "Minimum Lift", "1 is independence.", bounds=between(0, 1e9)
    )
    min_leverage: float | None = option(
        None, "Minimum Leverage", _SHARE_OR_COUNT, bounds=between(-1e9, 1e9)
    )
    m: float | None = option(
        None,
        "m-estimate",
        f"Shrinks strength and lift towards chance. Use {USUAL_M} when ranking by either.",
        bounds=between(0, 1e6),
        usual="off",
    )
    alpha: float = option(0.05, "Alpha", "The significance level.", bounds=PROBABILITY)
    time_limit: float | None = option(
        None,
        "Time Limit",
        "In seconds. It then gives the best so far.",
        bounds=between(0.001, 1e9),
        metavar="SECONDS",
    )
    holdout: bool = option(False, "Hold some cases out", "Search some cases, and test on the rest.")
    holdout_share: float | None = option(
        None,
        "Share Held Out",
        "The share to draw at random.",
        bounds=PROBABILITY,
        usual=DEFAULT_HOLDOUT_SHARE,
    )
    tests: Sequence[Test] = option(
        (),
        "Tests",
        "What a pattern must pass on the holdout cases.",
        usual="positive correlation for rules, and improvement for itemsets",
        labels=_TESTS,
    )
    basket: str | None = option(
        None,
        "Basket Column",
        "The orders, if the table has a row for each order and item.",
        metavar="COLUMN",
    )
    no_is_item: bool = option(
        False, "A no is an item too", "In a table of only yes and no, count each no."
    )

    def __post_init__(self) -> None:
        for test in self.tests:
            if test in MINIMUMS and test not in self.minimums:
                raise OptionError(f"The test of {test} needs a minimum {test}.", option="tests")
        if self.contrast and self.rhs:
            raise OptionError("A contrast sets the right side itself.", option="rhs")
        self._check_kind()

    @property
    def largest(self) -> int:
        return int(self.max_size or USUAL_SIZE)

    @property
    def holdout_tests(self) -> list[str]:
        usual: Test = "improvement" if self.itemsets else "positive"
        return [test for test in get_args(Test) if test in (self.tests or [usual])]

    @property
    def minimums(self) -> dict[str, float]:
        """Those that were given."""
        every = {name: getattr(self, f"min_{name}") for name in MINIMUMS}
        return {name: least for name, least in every.items() if least is not None}

    def _check_kind(self) -> None:
        if not self.itemsets:
            if "self-sufficient" in self.tests:
                raise OptionError("Self-sufficiency is a test of itemsets.", option="tests")
            return
        for name in _OF_RULES:
            if getattr(self, name):
                raise OptionError("This applies to rules, and not to itemsets.", option=name)
        one_of("rank_by", self.rank_by, _OF_ITEMSETS[:2])
        for test in self.tests:
            one_of("tests", test, _OF_ITEMSETS)
