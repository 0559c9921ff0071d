"""The patterns that were found."""

import math
from dataclasses import dataclass
from functools import cached_property

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps
from engine.analyses.results import Result
from engine.analyses.rules.holdout import Evaluation, evaluate
from engine.analyses.rules.inputs import HoldoutSplit
from engine.analyses.rules.kernels.bounds import ITEMS, SIZE
from engine.analyses.rules.kernels.covers import Covers
from engine.analyses.rules.kernels.top_k import P_TIE
from engine.analyses.rules.patterns import Counted, Pattern
from engine.analyses.rules.plan import RulesPlan
from engine.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Discovery(Result):
    """`rows` are as the search gives them. One that is not `complete` has the best so far."""

    split: HoldoutSplit
    plan: RulesPlan
    covers: Covers
    held_out: Covers | None
    rows: Ints
    complete: bool

    @cached_property
    def patterns(self) -> list[Counted]:
        """Best first."""
        return [Counted.of(self.pattern(at), self.covers) for at in range(len(self.rows))]

    def pattern(self, place: int) -> Pattern:
        row = self.rows[place].tolist()
        right = None if self.plan.options.itemsets else row[-3]
        return Pattern(tuple(row[ITEMS : ITEMS + row[SIZE]]), right)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        patterns = [own.pattern for own in self.patterns]
        return evaluate(patterns, self.held_out, self.plan) if self.held_out else None

    def is_sound(self, own: Counted) -> bool | None:
        """Whether it survives the correction for the size of the search. None if it has no p."""
        if not own.improvement:
            return None
        critical = self.plan.critical_values[len(own.pattern.items)]
        return own.improvement.log_p <= math.log(critical) + P_TIE

    def labels(self, pattern: Pattern) -> list[str]:
        """Of the left side, or of the itemset."""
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
        steps = [
            FollowUp("fill in", label, reason, "rules", {"itemsets": itemsets}),
            follow_ups.SEARCH,
        ]
        return FollowUps(steps if self.held_out else [holdout, *steps])
