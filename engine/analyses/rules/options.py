"""The options of Rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from engine.errors import OptionError
from engine.options import PROBABILITY, Option, Options, between, one_of, whole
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
MINIMUMS = ("coverage", "support", "strength", "lift", "leverage")
_OF_RULES = ("lhs", "rhs", "contrast", "m", "min_support", "min_strength", "min_lift")
_OF_ITEMSETS = ("leverage", "coverage", "improvement", "self-sufficient")
_SHARE_OR_COUNT = "Below 1 a share of the cases, and otherwise a count."
_TESTS = {
    test: f"Minimum {test}" if test in MINIMUMS else test.capitalize() for test in get_args(Test)
} | {"positive": "Positive correlation"}


@dataclass(frozen=True)
class RulesOptions(Options):
    itemsets: Annotated[
        bool,
        Option(
            "Find",
            "Itemsets are values that go together. A rule says: if these, then that.",
            labels={False: "Rules", True: "Itemsets"},
            words={False: "rules", True: "itemsets"},
        ),
    ] = False
    rank_by: Annotated[
        RankBy,
        Option("Rank By", "Leverage is the cases beyond chance. Itemsets take it or coverage."),
    ] = "leverage"
    top: Annotated[
        int,
        whole(1, limits.PATTERNS),
        Option("How Many", "The best ones to find. No minimum support is needed."),
    ] = 100
    max_size: Annotated[
        int,
        whole(1, limits.ITEMS_PER_PATTERN),
        Option("Most Items", "The most on a rule's left side, or in a set."),
    ] = 4
    filter: Annotated[
        Filter,
        Option(
            "Filter Out",
            "Insignificant keeps p ≤ α. Unsound also corrects for the size of the search.",
            labels={"insignificant": "Insignificant", "unsound": "Unsound", "none": "Nothing"},
        ),
    ] = "insignificant"
    contrast: Annotated[
        Sequence[str],
        Option(
            "Contrast",
            "A variable, or items, to tell apart. They alone go on the right.",
            metavar="NAME",
        ),
    ] = ()
    lhs: Annotated[
        Sequence[str],
        Option(
            "Allowed on the Left",
            "Items or whole variables for the left, such as age or smoker=yes.",
            metavar="NAME",
            usual="all",
        ),
    ] = ()
    rhs: Annotated[
        Sequence[str],
        Option("Allowed on the Right", "The same for the right.", metavar="NAME", usual="all"),
    ] = ()
    items: Annotated[
        Sequence[str],
        Option("Allowed Anywhere", "The same for both, or a set.", metavar="NAME", usual="all"),
    ] = ()
    min_coverage: Annotated[
        float | None, between(0, 1e9), Option("Minimum Coverage", _SHARE_OR_COUNT, usual=1)
    ] = None
    min_support: Annotated[
        float | None, between(0, 1e9), Option("Minimum Support", _SHARE_OR_COUNT)
    ] = None
    min_strength: Annotated[
        float | None, between(0, 1), Option("Minimum Strength", "From 0 to 1.")
    ] = None
    min_lift: Annotated[
        float | None, between(0, 1e9), Option("Minimum Lift", "1 is independence.")
    ] = None
    min_leverage: Annotated[
        float | None, between(-1e9, 1e9), Option("Minimum Leverage", _SHARE_OR_COUNT)
    ] = None
    m: Annotated[
        float | None,
        between(0, 1e6),
        Option(
            "m-estimate",
            f"Shrinks strength and lift towards chance. Use {USUAL_M} when ranking by either.",
            usual="off",
        ),
    ] = None
    alpha: Annotated[float, PROBABILITY, Option("Alpha", "The significance level.")] = 0.05
    time_limit: Annotated[
        float | None,
        between(0.001, 1e9),
        Option("Time Limit", "In seconds. It then gives the best so far.", metavar="SECONDS"),
    ] = None
    holdout: Annotated[
        bool, Option("Hold some cases out", "Search some cases, and test on the rest.")
    ] = False
    holdout_share: Annotated[
        float | None,
        PROBABILITY,
        Option("Share Held Out", "The share to draw at random.", usual=DEFAULT_HOLDOUT_SHARE),
    ] = None
    tests: Annotated[
        Sequence[Test],
        Option(
            "Tests",
            "What a pattern must pass on the holdout cases.",
            usual="positive correlation for rules, and improvement for itemsets",
            labels=_TESTS,
        ),
    ] = ()
    basket: Annotated[
        str | None,
        Option(
            "Basket Column",
            "The orders, if the table has a row for each order and item.",
            metavar="COLUMN",
        ),
    ] = None
    no_is_item: Annotated[
        bool, Option("A no is an item too", "In a table of only yes and no, count each no.")
    ] = False

    def __post_init__(self) -> None:
        for test in self.tests:
            if test in MINIMUMS and test not in self.minimums:
                raise OptionError(f"The test of {test} needs a minimum {test}.", option="tests")
        if self.contrast and self.rhs:
            raise OptionError("A contrast sets the right side itself.", option="rhs")
        self._check_kind()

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
        for option in _OF_RULES:
            if getattr(self, option):
                raise OptionError("This applies to rules, and not to itemsets.", option=option)
        one_of("rank_by", self.rank_by, _OF_ITEMSETS[:2])
        for test in self.tests:
            one_of("tests", test, _OF_ITEMSETS)
