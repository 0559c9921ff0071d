"""What UniODA found for each attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses.oda.attributes import Attribute, Sample
from engine.analyses.oda.measures import Confusion
from engine.analyses.oda.options import OdaOptions
from engine.analyses.oda.range_test import Ranking
from engine.analyses.oda.unioda import Significance, UniOda
from engine.report.blocks import Report


class Analysed(NamedTuple):
    attribute: Attribute
    fit: UniOda
    significance: Significance
    left_out: Confusion | None
    ranking: Ranking | None


@dataclass(frozen=True, eq=False)
class OdaResult:
    """`limit` is Šidák's, for all the attributes that have a rule. `ruleless` names the others."""

    sample: Sample
    options: OdaOptions
    limit: float
    tests: int
    analysed: Sequence[Analysed]
    ruleless: Sequence[str]

    @property
    def complete(self) -> bool:
        return len(self.analysed) == self.tests

    def report(self) -> Report:
        from engine.analyses.oda.report import oda_report  # which imports this module

        return oda_report(self)
