"""What a Fit found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from engine.analyses import follow_ups
from engine.analyses.description import Entropies
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.intervals import Estimates
from engine.analyses.fit.log_linear import LogLinearTable
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.neighbours import Neighbour
from engine.analyses.fit.neutral import NeutralDetail
from engine.analyses.fit.options import FitOptions
from engine.analyses.fit.plan import FitPlan
from engine.analyses.fit.r_script import EffectChecks
from engine.analyses.fit.terms import TestedTerms
from engine.analyses.follow_ups import FollowUps, ModelOffer, Standing
from engine.analyses.results import LearnedResult
from engine.data.dataset import Dataset
from engine.errors import OptionError
from engine.inference.samples import Samples
from engine.lattice.sets import members, union
from engine.lattice.system import Structure
from engine.loglinear.chi_square import likelihood_ratio
from engine.loglinear.incomplete import PossibleCells
from engine.loglinear.margins import Margins
from engine.prediction.joint import JointOutcomes
from engine.prediction.log_linear import LogLinear
from engine.report.export.r_data import RData
from engine.report.export.r_script import IncompleteFit, of_incomplete, of_models
from engine.report.prose import short_formula


@dataclass(frozen=True, eq=False)
class Examined:
    """Function values have no tests of their `terms`.

    Only a directed model has `estimates`, and only a small neutral one a `log_linear` table.
    """

    measures: ModelFit
    detail: DirectedDetail | NeutralDetail
    notices: tuple[str, ...]
    terms: TestedTerms | None = None
    estimates: Estimates | None = None
    log_linear: LogLinearTable | None = None
    neighbours: Sequence[Neighbour] = ()


@dataclass(frozen=True, eq=False)
class FitResult(LearnedResult):
    """The plan's models, `examined` as far as the work went. A graph alone examines none.

    With structural zeros, only some cells are `possible`.
    """

    options: FitOptions
    plan: FitPlan
    entropies: Entropies
    possible: PossibleCells | None
    examined: tuple[Examined, ...] = ()

    @property
    def data(self) -> Dataset:
        return self.study.view

    @property
    def complete(self) -> bool:
        return self.options.graph_only or len(self.examined) == len(self.plan.models)

    @property
    def notices(self) -> list[str]:
        per_model = [notice for each in self.examined for notice in each.notices]
        return [*self.data.notices, *self.plan.notices, *per_model]

    def learned_by(self) -> tuple[str, FitOptions]:
        names = list(map(self.plan.family.name, self.plan.models))
        negative, threshold = self.options.negative_state, self.options.threshold
        options = FitOptions(models=names, negative_state=negative, threshold=threshold)
        options = replace(
            options, impossible=self.options.impossible, baselines=self.options.baselines
        )
        return "sb-fit" if self.plan.family.state_based else "fit", options

    def predictor(self) -> LogLinear | JointOutcomes:
        if self.data.outcomes and len(self.plan.models) == 1:
            return JointOutcomes.fitted(
                self.data, self.plan.family, cast(Structure, self.plan.models[0])
            )
        return only_predictor(self.data, self.plan)

    def r_files(self) -> dict[str, bytes]:
        family = self.plan.family
        if self.possible:
            fits = [
                IncompleteFit(x.name, family.components(model), float(x.top.lr or 0), x.top.ddf)
                for model, x in zip(
                    self.plan.models, (x.measures for x in self.examined), strict=False
                )
            ]
            return of_incomplete(self.study, self.possible, fits, self._checks_in_r)
        tabled = union(x.log_linear.cells.variables for x in self.examined if x.log_linear)
        others = [self.data.variables[place].name for place in members(tabled)]
        models = self.learned_by()[1].models
        return of_models(self.study, models, family.state_based, self._checks_in_r, others)

    def _checks_in_r(self, number: int, export: RData) -> Iterator[str]:
        if number >= len(self.examined):
            return
        family, examined = self.plan.family, self.examined[number]
        margins, model = Margins(self.data, family.system), self.plan.models[number]
        checks = EffectChecks(
            Samples(self.study, margins, family.components(model)), export, number
        )
        if examined.estimates and examined.estimates.logistic:
            yield from checks.of_logistic(examined.estimates.logistic)
        if examined.log_linear:
            yield from checks.of_log_linear(examined.log_linear)

    def follow_ups(self) -> FollowUps:
        if self.data.function_values:
            return FollowUps()
        family, directed, model = self.plan.family, self.data.dv is not None, None
        steps = [
            follow_ups.SEARCH if family.state_based else follow_ups.particular_states(directed)
        ]
        if self.possible:
            steps = [replace(follow_ups.SEARCH, options={"impossible": self.options.impossible})]
        if directed and len(self.examined) == len(self.plan.models) == 1:
            model = ModelOffer.of(self.study, self.procedure(), self.predictor().variables)
            steps = [follow_ups.cross_validate(model.procedure), *steps]
            steps.append(follow_ups.save_model(model.procedure))
        elif self.data.outcomes and len(self.examined) == len(self.plan.models) == 1:
            model = ModelOffer(self.procedure(), " × ".join(self.data.outcomes), (), {})
            steps = [follow_ups.save_model(model.procedure)]
        if self.examined:
            steps.append(follow_ups.export_to_r(self.procedure()))
        examiner = "" if family.state_based else "fit"
        steps += follow_ups.conversion(self.study)
        best = max(self._standings(), key=lambda each: each.bic, default=None)
        return FollowUps(steps, examiner, model, searched_from=None, best=best)

    def _standings(self) -> Iterator[Standing]:
        for model, examined in zip(self.plan.models, self.examined, strict=False):
            fit = examined.measures
            if fit.bottom and (lr := fit.bottom.lr) is not None:
                bottom = (
                    fit.h - self.entropies.ivs + lr / likelihood_ratio(1, self.data.training.total)
                )
                formula = short_formula(self.plan.family, model)
                yield Standing.of(self.data, fit.name, formula, lr, fit.bottom.ddf, bottom)


def only_predictor(data: Dataset, plan: FitPlan) -> LogLinear:
    if len(plan.models) != 1:
        raise OptionError("Name exactly one model.", option="models")
    return LogLinear.fitted(data, plan.family, plan.models[0])
