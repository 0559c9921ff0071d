"""What UniODA found for each attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses import follow_ups
from engine.analyses.follow_ups import FollowUp, FollowUps
from engine.analyses.oda.attributes import Attribute, Sample
from engine.analyses.oda.measures import Confusion
from engine.analyses.oda.options import OdaOptions
from engine.analyses.oda.range_test import Ranking
from engine.analyses.oda.unioda import Significance, UniOda
from engine.analyses.results import Result


class Analysed(NamedTuple):
    attribute: Attribute
    fit: UniOda
    significance: Significance
    left_out: Confusion | None
    ranking: Ranking | None


@dataclass(frozen=True, eq=False)
class OdaResult(Result):
    """UniODA of the attributes that have a rule, at Šidák's `limit`. The rest are `ruleless`."""

    sample: Sample
    options: OdaOptions
    limit: float
    tests: int
    analysed: Sequence[Analysed]
    ruleless: Sequence[str]

    @property
    def complete(self) -> bool:
        return len(self.analysed) == self.tests

    def follow_ups(self) -> FollowUps:
        tree = FollowUp("fill in", "Grow a tree", "Combine the best thresholds.", "cta")
        two_classes = len(self.sample.classes) == 2
        return FollowUps([tree, follow_ups.SEARCH] if two_classes else [follow_ups.SEARCH])
