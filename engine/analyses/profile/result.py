"""What a check found."""

from dataclasses import dataclass

from engine.analyses.profile.proposals import Proposal
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.errors import OccamError
from engine.report.blocks import Report


@dataclass(frozen=True, eq=False)
class Check:
    """`recipe` is settled as far as it could be. With a `problem` there is no `data`."""

    table: Table
    asked: Recipe
    recipe: Recipe
    proposed: dict[str, Proposal]
    data: Dataset | None
    problem: OccamError | None

    def report(self) -> Report:
        from engine.analyses.profile.report import check_report  # which imports this module

        return check_report(self)
