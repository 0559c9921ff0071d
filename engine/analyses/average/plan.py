"""Settling the data, the class of models, and whether that is enumerated or searched."""

from dataclasses import replace
from typing import Any, NamedTuple

from engine.analyses.average.options import BEAM_OPTIONS, AverageOptions
from engine.analyses.average.scored_models import ScoredModels
from engine.analyses.search.options import StateSearchOptions
from engine.analyses.search.plan import SearchPlan, make_plan, make_state_plan
from engine.data.dataset import Dataset, Rows, refuse_several_outcomes
from engine.errors import DataError, OptionError, TooLargeError, counted, listing, shorten
from engine.runtime import limits
from engine.search.evaluations import Evaluations
from engine.search.exhaustive import all_models
from engine.search.scorers import scorer_for

_MODELS_WORTH_LISTING = 10_000
_CELLS_WORTH_FITTING = 50_000_000  # over all those models
_STATE_DF_WORTH_TRYING = 5


class ScoredLattice(NamedTuple):
    """A class of models, with what is known of them so far."""

    plan: SearchPlan
    evaluations: Evaluations
    scored: ScoredModels


def make_lattice(data: Dataset, options: AverageOptions) -> ScoredLattice:
    refuse_several_outcomes(data.outcomes)
    search = options.of_search()
    if isinstance(search, StateSearchOptions):
        plan = make_state_plan(data, search)
    else:
        plan = make_plan(data, search)
    scorer = scorer_for(data, plan)
    scored = ScoredModels(scorer.margins.total, options)
    return ScoredLattice(plan, Evaluations(plan, scorer, scored), scored)


def without_constants(data: Dataset) -> Dataset:
    """Drop variables of one state. They cost no DF, so each model would count several times."""
    if data.function_values:
        raise DataError("Function values have no sample size, so their models have no BIC.")
    if data.training.total <= 1:
        raise DataError("The weights sum to 1 or less, so they can't be numbers of cases.")
    kept = [at for at, variable in enumerate(data.variables) if variable.cardinality > 1]
    if data.dv is not None and data.dv not in kept:
        raise DataError(
            f"The outcome, {shorten(data.variables[data.dv].name)}, has only one state."
        )
    if len(kept) < 2:
        raise DataError("Fewer than two variables vary, so there is only one model.")
    if len(kept) == len(data.variables):
        return data
    dropped = [variable.name for variable in data.variables if variable.cardinality == 1]
    return replace(
        data,
        variables=tuple(data.variables[at] for at in kept),
        dv=None if data.dv is None else kept.index(data.dv),
        training=Rows(data.training.codes[kept], data.training.weights),
        test=data.test and Rows(data.test.codes[kept], data.test.weights),
        notices=(*data.notices, f"Left out of the average as constant: {listing(dropped)}."),
    )


def whole_class(lattice: ScoredLattice, options: AverageOptions) -> list[Any] | None:
    """Every model, from the simplest up; or None if the class is to be searched."""
    plan, evaluations = lattice.plan, lattice.evaluations
    given = [option for option in BEAM_OPTIONS if getattr(options, option) is not None]
    if options.exhaustive and given:
        raise OptionError("This has no use when every model is enumerated.", option=given[0])
    if options.exhaustive is False or given or plan.models == "chain":
        return None
    state_based, size = plan.family.state_based, plan.family.class_size(plan.models)
    most = limits.STATE_MODELS_TO_ENUMERATE if state_based else limits.MODELS_TO_ENUMERATE
    if not options.exhaustive:
        return all_models(plan, evaluations.lattice, most) if _is_small(plan, evaluations) else None
    within = state_based or (size and size <= most)
    if within and (models := all_models(plan, evaluations.lattice, most)):
        return models
    raise TooLargeError(
        f"The class has {counted(size) if size else 'too many'} models, and at most "
        f"{most:,} can be enumerated. Search it, and complete the window.",
        option="exhaustive",
    )


def _is_small(plan: SearchPlan, evaluations: Evaluations) -> bool:
    """Whether the class is cheap enough to enumerate without being asked to."""
    family, system = plan.family, plan.system
    cells = system.size(system.free | system.outcome)
    if family.state_based:
        return cells - 1 - evaluations.lattice.df(family.bottom) <= _STATE_DF_WORTH_TRYING
    size, rows = family.class_size(plan.models), evaluations.scorer.margins.rows
    work = max(rows, 0 if system.directed or plan.models != "all" else cells)
    return bool(size and size <= min(_MODELS_WORTH_LISTING, _CELLS_WORTH_FITTING // work))
