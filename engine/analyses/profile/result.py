"""What a check found."""

from dataclasses import dataclass

from engine.analyses.follow_ups import FollowUps
from engine.analyses.profile.proposals import Proposal
from engine.analyses.results import Result
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.study import Study
from engine.data.table import Table
from engine.errors import OccamError


@dataclass(frozen=True, eq=False)
class Check(Result):
    """A table under a recipe, settled as far as it goes. With a `problem` there is no Study."""

    table: Table
    asked: Recipe
    recipe: Recipe
    proposed: dict[str, Proposal]
    study: Study | None
    data: Dataset | None
    problem: OccamError | None

    def follow_ups(self) -> FollowUps:
        return FollowUps(problem=self.problem.as_dict() if self.problem else None)
