"""The options of Rules, with their defaults and checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from engine.analyses import checks
from engine.errors import OptionError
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


@dataclass(frozen=True)
class RulesOptions:
    """`lhs`, `rhs`, `items` and `contrast` name items or whole variables.

    A minimum coverage, support or leverage is a share if it is below 1, and otherwise a count.
    `holdout` draws cases to test on, unless the data has a test set or a second file.
    `basket` is the column that says which rows are one case's items. With `no_is_item`, a table of
    yes and no has an item for each no too.
    """

    itemsets: bool = False
    top: int = 100
    max_size: int = 4
    rank_by: RankBy = "leverage"
    filter: Filter = "insignificant"
    alpha: float = 0.05
    m: float | None = None
    lhs: Sequence[str] = ()
    rhs: Sequence[str] = ()
    items: Sequence[str] = ()
    contrast: Sequence[str] = ()
    min_coverage: float | None = None
    min_support: float | None = None
    min_leverage: float | None = None
    min_strength: float | None = None
    min_lift: float | None = None
    holdout: bool = False
    holdout_share: float | None = None
    tests: Sequence[Test] = ()
    time_limit: float | None = None
    basket: str | None = None
    no_is_item: bool = False

    def __post_init__(self) -> None:
        checks.whole_number("top", self.top or 0, 1, limits.PATTERNS)
        checks.whole_number("max_size", self.max_size or 0, 1, limits.ITEMS_PER_PATTERN)
        checks.one_of("rank_by", str(self.rank_by), get_args(RankBy))
        checks.one_of("filter", str(self.filter), get_args(Filter))
        checks.probability("alpha", self.alpha or 0)
        checks.probability("holdout_share", self.holdout_share)
        for option, least, most in (
            ("m", 0, 1e6),
            ("min_coverage", 0, 1e9),
            ("min_support", 0, 1e9),
            ("min_leverage", -1e9, 1e9),
            ("min_strength", 0, 1),
            ("min_lift", 0, 1e9),
            ("time_limit", 0.001, 1e9),
        ):
            checks.number(option, getattr(self, option), least, most)
        for test in self.tests:
            checks.one_of("tests", test, get_args(Test))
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
        checks.one_of("rank_by", self.rank_by, _OF_ITEMSETS[:2])
        for test in self.tests:
            checks.one_of("tests", test, _OF_ITEMSETS)
