"""The patterns that were found."""

import math
from dataclasses import dataclass
from functools import cached_property

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps
from engine.analyses.results import Result
from engine.analyses.rules.holdout import Evaluation, evaluate
from engine.analyses.rules.inputs import HoldoutSplit
from engine.analyses.rules.kernels.bounds import ITEMS, RIGHT_SIDE, SIZE
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.top_k import P_TIE
from engine.analyses.rules.patterns import Counted, Pattern
from engine.analyses.rules.plan import RulesPlan
from engine.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Discovery(Result):
    """The best patterns, or the best so far, as `rows` with the columns named in `bounds`.

    The search is of those with up to `size` items.
    """

    split: HoldoutSplit
    plan: RulesPlan
    covers: Covers
    held_out: Covers | None
    rows: Ints
    size: int
    complete: bool

    @cached_property
    def patterns(self) -> list[Counted]:
        """The patterns with their counts, best first."""
        return [Counted.of(self.pattern(at), self.covers) for at in range(len(self.rows))]

    def pattern(self, place: int) -> Pattern:
        row = self.rows[place].tolist()
        right = None if self.plan.options.itemsets else row[RIGHT_SIDE]
        return Pattern(tuple(row[ITEMS : ITEMS + row[SIZE]]), right)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        patterns = [counted.pattern for counted in self.patterns]
        return evaluate(patterns, self.held_out, self.plan) if self.held_out else None

    @property
    def is_tested(self) -> bool:
        """Whether Fisher's test holds for these cases. If not, it only filters."""
        return not self.split.study or self.split.study.is_simple_sample

    def is_sound(self, counted: Counted) -> bool | None:
        """Whether it survives the correction for the size of the search. None if it has no p."""
        if not counted.improvement or not self.is_tested:
            return None
        critical = self.plan.critical_values[len(counted.pattern.items)]
        return counted.improvement.log_p <= math.log(critical) + P_TIE

    def labels(self, pattern: Pattern) -> list[str]:
        """The labels of a rule's left side, or of an itemset."""
        return [self.label(item) for item in pattern.items]

    def label(self, item: int) -> str:
        return self.split.discovery.items[item].label

    def name(self, pattern: Pattern) -> str:
        left = " & ".join(self.labels(pattern))
        if pattern.right is None:
            return left or "(no items)"
        return f"{left or '(any case)'} → {self.label(pattern.right)}"

    def follow_ups(self) -> FollowUps:
        label, reason = "Test on a holdout", "Find out which could be chance."
        holdout = FollowUp("change", label, reason, "rules", {"holdout": True})
        itemsets = not self.plan.options.itemsets
        label = "Find itemsets" if itemsets else "Find rules"
        reason = "Rules have a direction, and itemsets have none."
        other_kind = FollowUp("fill in", label, reason, "rules", {"itemsets": itemsets})
        steps = [other_kind, follow_ups.SEARCH]
        if self.size < self.plan.options.largest:
            label, reason = f"Search up to {self.size + 1} items", "This may take a while."
            steps.insert(0, FollowUp("change", label, reason, "rules", {"max_size": self.size + 1}))
        return FollowUps(steps if self.held_out else [holdout, *steps])
