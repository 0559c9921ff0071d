"""What a scan for interactions found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses.follow_ups import SEARCH, FollowUp, FollowUps
from engine.analyses.interactions.options import InteractionOptions
from engine.analyses.results import Result
from engine.data.study import Study
from engine.lattice.families import VariableBased
from engine.runtime.arrays import Floats


class Scanned(NamedTuple):
    """One pair or triple. `pct_dh` is the uncertainty that its whole table removes, in percent.

    It is `supported` if `p_family` is at most 0.05, also once thin cells are allowed for. `counts`
    has its cases by each predictor's state, and then by outcome.
    """

    variables: tuple[int, ...]
    name: str
    pct_dh: float
    statistic: float
    df: int
    p: float
    p_family: float
    supported: bool
    counts: Floats


@dataclass(frozen=True, eq=False)
class Scan(Result):
    """The best of the sets `done`, out of `count`, corrected by so many `shuffles` if any."""

    study: Study
    options: InteractionOptions
    family: VariableBased
    rows: Sequence[Scanned]
    count: int
    done: int
    shuffles: int

    @property
    def complete(self) -> bool:
        return self.done == self.count

    def follow_ups(self) -> FollowUps:
        label, reason = "Scan triples", "Three may act together where no two do."
        triples = FollowUp("change", label, reason, "interactions", {"order": 3})
        has_three = len(self.study.view.variables) - len(self.study.adjusted_for) > 3
        return FollowUps(
            [triples, SEARCH] if self.options.order == 2 and has_three else [SEARCH], "fit"
        )
