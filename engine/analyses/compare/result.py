"""What Compare found."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses import follow_ups
from engine.analyses.compare.options import CompareOptions
from engine.analyses.follow_ups import FollowUp, FollowUps
from engine.analyses.results import Result
from engine.data.study import Study
from engine.errors import shorten


class Selection(NamedTuple):
    """A rule that selects, of two BestModels, the one with the greater `sign` × `measure`."""

    label: str
    measure: str
    sign: int


SELECTIONS = {
    "min-h": Selection("min(H)", "h_model", -1),
    "max-df": Selection("max(DF)", "df_model", 1),
    "min-daic": Selection("min(dAIC)", "aic", -1),
    "min-dbic": Selection("min(dBIC)", "bic", -1),
}


@dataclass(frozen=True)
class BestModel:
    """One file's best model. `aic` and `bic` are against the bottom.

    `meaning` is the model in words, and `claim` as much of that as has passed its tests.
    """

    file: str
    sample_size: float
    name: str
    meaning: str
    df_data: int
    df_model: int
    h_data: float
    h_model: float
    aic: float
    bic: float
    claim: str


@dataclass(frozen=True)
class Distances:
    """The distances between two fitted distributions; docs/compare.md defines each.

    `left_out` is the share of the selected fit to which the other gives no probability. If there
    is any, the Kullback-Leibler distance is infinite.
    """

    absolute: float
    euclidean: float
    hellinger: float
    kullback_leibler: float
    maximum: float
    left_out: float


@dataclass(frozen=True)
class Comparison:
    """One pair's best models, and how far apart they are. `selected` is "A" or "B".

    `distances` is None if the state space is too large to list. The last two need a DV: the mean
    distance between the predictions, and the share of cases whose IV combination is in both files.
    """

    name: str
    a: BestModel
    b: BestModel
    selected: str
    distances: Distances | None
    prediction_distance: float | None = None
    overlap: float | None = None


@dataclass(frozen=True)
class CompareResult(Result):
    name: str
    options: CompareOptions
    count: int
    pairs: tuple[Comparison, ...] = ()
    notices: tuple[str, ...] = ()
    samples: tuple[Study, ...] = ()  # if there is just one pair

    def follow_ups(self) -> FollowUps:
        steps = [follow_ups.allow_loops("compare")] if self.options.models == "loopless" else []
        for place, study in enumerate(self.samples):
            label = f"Search {shorten(study.table.name)}"
            steps.append(
                FollowUp("fill in", label, "That sample by itself.", "search", sample=place)
            )
        return FollowUps(steps)
