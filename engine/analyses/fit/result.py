"""What a Fit found."""

from dataclasses import dataclass

from engine.analyses.description import Entropies
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.neutral import NeutralDetail
from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import FitPlan
from engine.data.dataset import Dataset
from engine.report.blocks import Report


@dataclass(frozen=True, eq=False)
class Examined:
    measures: ModelFit
    detail: DirectedDetail | NeutralDetail
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FitResult:
    """`examined` follows the plan's models as far as the work went, which for graphs is nowhere."""

    data: Dataset
    options: FitOptions
    plan: FitPlan
    entropies: Entropies
    examined: tuple[Examined, ...] = ()

    @property
    def complete(self) -> bool:
        return self.options.graph_only or len(self.examined) == len(self.plan.models)

    @property
    def notices(self) -> list[str]:
        own = [notice for each in self.examined for notice in each.notices]
        return [*self.data.notices, *self.plan.notices, *own]

    def report(self) -> Report:
        from engine.analyses.fit.report.whole import fit_report  # which imports this module

        return fit_report(self)
