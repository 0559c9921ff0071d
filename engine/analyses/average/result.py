"""What model averaging found, and how much of the lattice it saw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.analyses import follow_ups
from engine.analyses.average.kept import WindowModels
from engine.analyses.average.options import BEAM_OPTIONS, AverageOptions
from engine.analyses.average.predictor import Mixture
from engine.analyses.description import Entropies
from engine.analyses.follow_ups import FollowUp, FollowUps, ModelOffer
from engine.analyses.results import LearnedResult
from engine.analyses.search.plan import SearchPlan
from engine.data.dataset import Dataset
from engine.data.table import column_names
from engine.report.export.r_script import BEST_CHECKED, of_models
from engine.runtime import limits
from engine.search.measures import Scale


class Completion(NamedTuple):
    """What completing the window did: `added` probability, and the largest `change`, in points."""

    models: int
    added: float
    change: float
    changed: int


class Coverage(NamedTuple):
    """How much of the class was seen. Models `evaluated` but not `scored` failed a bound.

    `levels` is the number searched, or None for an enumeration. `open` counts the kept models that
    have a neighbour which was not evaluated.
    """

    evaluated: int
    scored: int
    class_size: int | None
    levels: int | None
    open: int = 0
    completion: Completion | None = None

    @property
    def exhaustive(self) -> bool:
        return self.evaluated == self.class_size


@dataclass(frozen=True, eq=False)
class Average(LearnedResult):
    """An average over log-linear models. `data` is the view, less any constant variables.

    `scale` has the bottom as its reference. `unconverged` has places among the models kept.
    The data's weights are divided by the design `effect`. If gaps were imputed, `in_complete` has
    the probabilities of inclusion from the complete cases alone.
    """

    data: Dataset
    options: AverageOptions
    plan: SearchPlan
    entropies: Entropies
    scale: Scale
    kept: WindowModels
    coverage: Coverage
    unconverged: Sequence[int]
    complete: bool
    effect: float
    in_complete: Mapping[int, float] | None = None

    def learned_by(self) -> tuple[str, AverageOptions]:
        return "average", self.options

    def predictor(self) -> Mixture:
        return Mixture.averaged(self.data, self.kept)

    def r_files(self) -> dict[str, bytes]:
        family = self.plan.family
        names = list(map(family.name, self.kept.models[:BEST_CHECKED]))
        return of_models(self.study, names, family.state_based)

    def follow_ups(self) -> FollowUps:
        procedure, steps, model = self.procedure(), list(self._wider_averages()), None
        if self.complete and self.data.dv is not None:
            model = ModelOffer.of(self.study, procedure, column_names(self.data))
            steps = [follow_ups.cross_validate(procedure), *steps, follow_ups.save_model(procedure)]
        steps += [follow_ups.export_to_r(procedure)] if self.complete else []
        examiner = "sb-fit" if self.options.state_based else "fit"
        return FollowUps([*steps, *follow_ups.conversion(self.study)], examiner, model)

    def _wider_averages(self) -> Iterator[FollowUp]:
        options, coverage = self.options.as_dict(), self.coverage
        if coverage.open and not self.options.complete_window:
            label, reason = "Complete the window", "Try the neighbours of the models kept."
            completed = options | {"complete_window": True}
            yield FollowUp("run", label, reason, "average", completed, "average/complete")
        size = coverage.class_size
        if size and size <= limits.MODELS_TO_ENUMERATE and not coverage.exhaustive:
            label, reason = "Enumerate every model", "Then none can be missed."
            whole = {x: options[x] for x in options if x not in BEAM_OPTIONS} | {"exhaustive": True}
            yield FollowUp("run", label, reason, "average", whole, "average/exhaustive")
